//! Reductions over the same rows run in one scan, for all the positions of the short lists around them.

use indexmap::IndexMap;
use itertools::Itertools;
use rw_ir::{Clause, Comprehension, Monoid, Op, Prim, Role, TermId, Var};

use crate::Rewriter;

/// A list whose length only the data gives is short if this many positions are expected, and far more rows.
const SHORT: f64 = 64.0;
/// The most values that one reduction keeps at once.
const MOST_ACCUMULATORS: f64 = 65_536.0;

/// One level of a scan, outermost first.
#[derive(Clone, Copy)]
enum Level {
    Clause(Clause, TermId),
    /// A list, with a result for each value of an outer variable.
    Each(Var),
}

/// A reduction on its way into a shared scan.
struct Member {
    number: usize,
    levels: Vec<Level>,
    monoid: Monoid,
    body: TermId,
}

#[derive(Clone, Copy)]
enum Access {
    Field(usize),
    Element(Var),
}

/// Where each member's result is in that of the shared scan, innermost access first.
type Paths = Vec<(usize, Vec<Access>)>;

impl Rewriter<'_> {
    pub fn share_scans(&mut self, root: TermId) -> TermId {
        let scan_of = |this: &mut Self, term| {
            let fold = this.terms.comprehension(term)?;
            let &(Clause::For(row), count) = fold.clauses.first()? else { return None };
            // A search may stop early, and a sum over features is no scan.
            if fold.monoid.stops_early() || this.feature_count(row).is_some() {
                return None;
            }
            Some((count, this.outside_scan(term)))
        };
        self.rewrite_batches(root, scan_of, Self::share_scan)
    }

    /// The variables that a fold's shared scan mentions. Only folds with the same ones are in the same scopes.
    fn outside_scan(&self, fold: TermId) -> Vec<Var> {
        let (short, mut outer) = (self.short_variables(fold), self.terms.free(fold).to_vec());
        self.terms.add_enclosing_variables(&mut outer);
        outer.retain(|var| !short.contains(var));
        outer.sort_unstable();
        outer
    }

    /// The outer variables for all of whose values a fold is computed in one scan.
    fn short_variables(&self, fold: TermId) -> Vec<Var> {
        let rows = self.terms.args(fold)[0];
        let is_short = |var: Var| {
            let is_expected_short = self.trips(var) <= SHORT && self.size(rows) >= SHORT * self.trips(var);
            let is_index = matches!(self.terms.role(var), Role::Index { .. });
            is_index && !self.terms.mentions(rows, var) && (self.feature_count(var).is_some() || is_expected_short)
        };
        let (mut short, mut long): (Vec<_>, Vec<_>) = self.terms.free(fold).iter().partition(|&&var| is_short(var));
        // A variable stays outside if the count of one that stays outside mentions it.
        self.terms.add_enclosing_variables(&mut long);
        short.retain(|var| !long.contains(var));
        let cells: f64 = short.iter().map(|&var| self.trips(var)).product();
        let keeps_rows = matches!(self.terms.op(fold), Op::Fold(Monoid::Concat | Monoid::Disjoint, _));
        // The tests around a `while` are in its condition, but those around a count are not.
        let is_unbounded = self.dependent_parts(fold, &short).into_iter().any(|part| self.terms.is_unbounded(part));
        if cells > MOST_ACCUMULATORS || keeps_rows || is_unbounded || !self.allows("scan_once_for_all") {
            Vec::new()
        } else {
            short
        }
    }

    pub fn share_scan(&mut self, folds: &[TermId]) -> Option<Vec<TermId>> {
        let shorts: Vec<_> = folds.iter().map(|&fold| self.short_variables(fold)).collect();
        let may_share = self.allows("share_scan") && folds.iter().map(|&fold| self.outside_scan(fold)).all_equal();
        if folds.len() > 1 && !may_share {
            return Some(folds.iter().map(|&fold| self.share_scan(&[fold]).map_or(fold, |own| own[0])).collect());
        }
        if folds.len() == 1 && shorts[0].is_empty() {
            return None;
        }
        let members = (0..folds.len()).map(|number| self.member(number, folds[number], &shorts[number]));
        let members = members.collect::<Option<_>>()?;
        let (shared, paths) = self.merge_scans(members);
        let shared = self.close(&shared);
        self.name_after(shared, self.terms.args(folds[0])[0], "scan");
        // The scan also computes what the program might not have reached.
        let is_risky = folds.iter().any(|&fold| self.is_risky(fold));
        let mut results = folds.to_vec();
        for (at, path) in paths {
            let mut result = self.read_result(shared, &path, folds[at])?;
            if is_risky {
                result = self.with_fallback(result, folds[at]);
            }
            results[at] =
                self.step(if shorts[at].is_empty() { "share_scan" } else { "scan_once_for_all" }, folds[at], result)?;
        }
        Some(results)
    }

    /// One scan with a fold's result for each value of the variables, and those variables, outermost first.
    pub(super) fn for_all_positions(&mut self, fold: TermId, vars: &[Var]) -> Option<(TermId, Vec<Var>)> {
        let member = self.member(0, fold, vars)?;
        let order =
            member.levels.iter().filter_map(|level| if let Level::Each(var) = level { Some(*var) } else { None });
        let order = order.collect();
        let (scan, _) = self.merge_scans(vec![member]);
        Some((self.close(&scan), order))
    }

    /// Each variable's list starts as late as it can, so that a row which fails a test skips all that is inside it.
    fn member(&mut self, number: usize, fold: TermId, vars: &[Var]) -> Option<Member> {
        let Comprehension { monoid, clauses, body } = self.terms.open_fold(fold)?;
        let (mut waiting, mut levels) = (vars.to_vec(), Vec::new());
        self.sort_by_nesting(&mut waiting);
        for (clause, operand) in clauses {
            let mut needed = self.terms.free(operand).to_vec();
            self.terms.add_enclosing_variables(&mut needed);
            levels.extend(waiting.extract_if(.., |var| needed.contains(var)).map(Level::Each));
            levels.push(Level::Clause(clause, operand));
        }
        levels.extend(waiting.into_iter().map(Level::Each));
        Some(Member { number, levels, monoid, body })
    }

    fn read_result(&mut self, whole: TermId, path: &[Access], fold: TermId) -> Option<TermId> {
        let Some((&access, inner)) = path.split_last() else { return Some(whole) };
        let part = match access {
            Access::Field(position) => self.terms.field(whole, position),
            Access::Element(var) if self.terms.ty(whole).length().is_some() => self.look_up(whole, &[var]),
            // A sum of no lists is empty, whatever their length would have been.
            Access::Element(var) => {
                let (position, length) = (self.terms.var(var), self.terms.length(whole));
                let is_there = self.terms.prim(Prim::Lt, &[position, length]);
                let element = self.terms.add(Op::Index, &[whole, position]);
                let (monoid, ty) = (self.terms.comprehension(fold)?.monoid, self.terms.ty(fold).clone());
                let (value, none) = (self.read_result(element, inner, fold)?, self.identity(&monoid, &ty));
                return Some(self.terms.if_else(is_there, value, none));
            }
        };
        self.read_result(part, inner, fold)
    }

    /// One fold for many, which shares the levels that they start with.
    fn merge_scans(&mut self, members: Vec<Member>) -> (Comprehension, Paths) {
        #[derive(PartialEq, Eq, Hash)]
        enum Start {
            Operand(TermId),
            Each(Var),
            Body(Monoid, TermId),
        }
        let mut by_start: IndexMap<_, Vec<_>> = IndexMap::new();
        for member in members {
            let start = match member.levels.first() {
                Some(&Level::Clause(_, operand)) => Start::Operand(operand),
                Some(&Level::Each(var)) => Start::Each(var),
                None => Start::Body(member.monoid.clone(), member.body),
            };
            by_start.entry(start).or_default().push(member);
        }
        let mut branches: Vec<_> = by_start.into_values().map(|members| self.merge_branch(members)).collect();
        if branches.len() == 1 {
            return branches.remove(0);
        }
        let (mut monoids, mut fields, mut paths) = (Vec::new(), Vec::new(), Paths::new());
        for (position, (field, mut inner)) in branches.into_iter().enumerate() {
            fields.push(self.close(&field));
            monoids.push(field.monoid);
            inner.iter_mut().for_each(|(_, path)| path.push(Access::Field(position)));
            paths.extend(inner);
        }
        let body = self.terms.tuple(&fields);
        (Comprehension { monoid: Monoid::Fields(monoids.into()), clauses: Vec::new(), body }, paths)
    }

    /// Merges members that start alike.
    fn merge_branch(&mut self, mut members: Vec<Member>) -> (Comprehension, Paths) {
        let Some(&first) = members[0].levels.first() else {
            let leaf = Comprehension { monoid: members[0].monoid.clone(), clauses: Vec::new(), body: members[0].body };
            return (leaf, members.iter().map(|member| (member.number, Vec::new())).collect());
        };
        for member in &mut members {
            if let (Level::Clause(Clause::For(own), _), Level::Clause(Clause::For(shared), _)) =
                (member.levels.remove(0), first)
            {
                self.rename_row(member, own, shared);
            }
        }
        let (mut merged, mut paths) = self.merge_scans(members);
        match first {
            Level::Clause(clause, operand) => merged.clauses.insert(0, (clause, operand)),
            Level::Each(var) => {
                let element = self.close(&merged);
                merged = Comprehension {
                    monoid: merged.monoid.each(),
                    clauses: Vec::new(),
                    body: self.tabulate(&[var], element),
                };
                paths.iter_mut().for_each(|(_, path)| path.push(Access::Element(var)));
            }
        }
        (merged, paths)
    }

    fn rename_row(&mut self, member: &mut Member, own: Var, shared: Var) {
        let mut mapping = vec![(own, self.terms.var(shared))];
        for level in &mut member.levels {
            let Level::Clause(clause, operand) = level else { continue };
            *operand = self.terms.substitute(*operand, &mapping);
            if let Clause::For(var) = clause {
                let renamed = self.terms.fresh_index(*operand, &self.terms.var_name(*var).clone());
                mapping.push((std::mem::replace(var, renamed), self.terms.var(renamed)));
            }
        }
        member.body = self.terms.substitute(member.body, &mapping);
    }
}
