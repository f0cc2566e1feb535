//! Reduction fusion: a reduction that needs the result of an earlier one over the same rows runs in the same scan.
//!
//! The rows are taken in blocks that fit in the cache. Each block is reduced with provisional values, which are those
//! of the earlier reductions on its own rows. Its partial results are then repaired, once, to the final values.

mod blocks;
mod candidates;
mod guards;
mod inverses;
mod mapper;
mod repair;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use rw_ir::{Comprehension, Mark, Monoid, Op, Prim, Risk, TermId, Terms, Var, print};

use crate::Rewriter;
use mapper::Mapper;
use repair::{Derived, Repair, Separated};

/// A reduction that can run block by block.
struct Member {
    term: TermId,
    fold: Comprehension,
    /// `None` if it needs no earlier result.
    derivation: Option<(Mapper, Separated)>,
}

/// Whether a term is one of the steps from a reduction to a value such as a mean.
fn is_arithmetic(terms: &Terms, term: TermId) -> bool {
    let (op, args) = terms.view(term);
    // What can fail might do so on a block's values alone.
    matches!(op, Op::Prim(_) | Op::If | Op::Unwrap | Op::IsSome)
        && terms.own_risk(op, args, terms.ty(term)) != Risk::Fault
}

impl Rewriter<'_> {
    pub fn fuse_reductions(&mut self, root: TermId) -> TermId {
        let split = self.split_dependent_sums(root);
        let mut root = self.reach(split);
        // Fusing some reductions rewrites those that use them, so they are looked for again each time.
        let mut tried = FxHashSet::default();
        while let Some(folds) = self.next_reductions(root, &mut tried) {
            let members = self.members(&folds);
            if members.iter().any(|member| member.derivation.is_some()) && self.allows("share_scan") {
                let fused = self.at_source_of(folds[0], |this| this.in_blocks(root, &members));
                root = self.reach(fused);
            }
        }
        for term in self.hot_terms(root).into_iter().sorted() {
            if self.journal.is_some() && !tried.contains(&term) && self.needs_earlier_reduction(term) {
                self.note_miss(
                    term,
                    "waits for an earlier scan: it or the result that it needs is of ints or a dictionary, or varies with two features",
                );
            }
        }
        root
    }

    fn members(&mut self, folds: &[TermId]) -> Vec<Member> {
        let mut members: Vec<Member> = Vec::new();
        for &term in folds {
            let Some(mut fold) = self.terms.comprehension(term) else { continue };
            let later = self.parts_after(folds, self.terms.args(term));
            if later.is_empty() {
                members.extend((!self.is_risky(term)).then_some(Member { term, fold, derivation: None }));
                continue;
            }
            let positions = [fold.variables(), self.features_served(term)].concat();
            for part in fold.clauses.iter_mut().skip(1).map(|(_, test)| test).chain([&mut fold.body]) {
                *part = self.with_elements(*part, &positions, &later);
            }
            let roots = fold.clauses.iter().map(|&(_, operand)| operand).chain([fold.body]).collect_vec();
            let later = self.parts_after(folds, &roots);
            let guarded = self.drop_guards(&mut fold, &later);
            let later = &later | &self.parts_after(folds, &[fold.body]);
            match self.derive(&fold, &guarded, &later, &members) {
                Ok(derivation) => members.push(Member { term, fold, derivation: Some(derivation) }),
                Err(why) => self.note_miss(term, &format!("waits for an earlier scan: {why}")),
            }
        }
        members
    }

    /// A term with the formula for each element that it reads, at one of these positions, from a list of `later` values.
    fn with_elements(&mut self, term: TermId, positions: &[Var], later: &FxHashSet<TermId>) -> TermId {
        self.rewrite(
            term,
            |terms, part| terms.mentions_any(part, positions),
            |this, _, part| {
                let (Op::At, &[list, position]) = this.terms.view(part) else { return None };
                let (&Op::Build(own, _), &[_, element]) = this.terms.view(list) else { return None };
                (later.contains(&list) && positions.contains(&this.terms.as_var(position)?)).then_some(())?;
                let element = this.terms.substitute(element, &[(own, position)]);
                Some(this.with_elements(element, positions, later))
            },
        )
    }

    /// The parts of some terms that need the result of any of these reductions.
    fn parts_after(&self, folds: &[TermId], roots: &[TermId]) -> FxHashSet<TermId> {
        let mut later = FxHashSet::default();
        for part in roots.iter().flat_map(|&root| self.terms.reachable(root)) {
            if folds.contains(&part) || self.terms.args(part).iter().any(|arg| later.contains(arg)) {
                later.insert(part);
            }
        }
        later
    }

    fn derive(
        &mut self,
        fold: &Comprehension,
        guarded: &[TermId],
        later: &FxHashSet<TermId>,
        known: &[Member],
    ) -> Derived<(Mapper, Separated)> {
        if fold.clauses.iter().any(|&(_, operand)| later.contains(&operand) || self.terms.risk(operand) == Risk::Fault)
        {
            return Err("its test depends on an earlier result, or can fail".into());
        }
        let body = match (&fold.monoid, self.terms.view(fold.body)) {
            (Monoid::Add, _) => fold.body,
            (Monoid::Min | Monoid::Max, (Op::Some, &[value])) => value,
            _ => return Err("only sums, minima and maxima are repaired".into()),
        };
        let mapper = self.mapper(body, guarded, fold.variables()[0], &|term| later.contains(&term));
        let mapper = mapper.ok_or("an earlier result meets its rows in more than arithmetic on reals")?;
        let parts = mapper
            .earlier
            .iter()
            .flat_map(|earlier| self.terms.reachable_through(earlier.term, |part| is_arithmetic(&self.terms, part)));
        let has_provisional = |part| {
            let op = self.terms.op(part);
            is_arithmetic(&self.terms, part)
                || matches!(op, Op::Fail(..) | Op::Mark(Mark::Cold))
                || known.iter().any(|member| member.term == part)
        };
        if !parts.filter(|part| later.contains(part)).all(has_provisional) {
            return Err("it needs a result that has no provisional value".into());
        }
        let mut separated = if fold.monoid == Monoid::Add {
            self.separate(&mapper)?
        } else {
            let mut separated = Separated::default();
            let leaf = self.repaired(mapper.body, &mapper, &mut separated.positive)?;
            separated.leaves.push(leaf);
            separated
        };
        for &value in &mapper.guarded {
            let value = self.repaired(value, &mapper, &mut separated.positive)?;
            separated.positive.extend((!separated.positive.contains(&value)).then_some(value));
        }
        match separated.rule() {
            rule if self.allows(rule) => Ok((mapper, separated)),
            rule => Err(format!("`{rule}` is disabled")),
        }
    }

    fn note_repair(&mut self, member: TermId, mapper: &Mapper, separated: &Separated) {
        let result = self.unknown("y");
        let mut repairs = Vec::new();
        for leaf in separated.leaves.iter().filter(|leaf| leaf.repair != Repair::None) {
            let repaired = self.apply_repair(leaf.repair, result);
            repairs.push(format!(
                "`{}` by `y => {}`",
                print::term(&self.terms, leaf.basis),
                print::term(&self.terms, repaired)
            ));
        }
        let moves = mapper.earlier.iter().map(|earlier| print::term(&self.terms, earlier.provisional)).join(", ");
        let sums = match separated.terms.len() {
            0 | 1 => String::new(),
            count => format!(", carrying {count} sums"),
        };
        let member = print::term(&self.terms, member);
        let repairs = if repairs.is_empty() {
            "it needs no repair".into()
        } else {
            format!("it repairs {}", repairs.join(" and "))
        };
        self.report.notes.push(format!(
            "`{member}` shares a scan with what it needs{sums}. From the provisional {moves}, {repairs}."
        ));
    }

    pub fn is_finite(&mut self, value: TermId) -> TermId {
        let (size, infinity) = (self.terms.prim(Prim::Abs, &[value]), self.terms.real(f64::INFINITY));
        self.terms.prim(Prim::Lt, &[size, infinity])
    }
}
