//! Costly work that depends on a row only through some keys is done once for each key that occurs.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use rw_ir::{Clause, Mark, Monoid, Op, Risk, TermId, Type, Var};

use crate::Rewriter;
use crate::rewriter::Clauses;

/// Each key must be expected this often, and the work for one must have this many steps.
const REPEATS: f64 = 2.0;
const LEAST_STEPS: f64 = 16.0;

/// The clauses before some operand of a fold, and the variables around that operand.
struct Place<'c> {
    clauses: &'c Clauses,
    rows: &'c [Var],
    outer: &'c [Var],
}

impl Rewriter<'_> {
    pub fn memoise_by_key(&mut self, root: TermId) -> TermId {
        self.rewrite_hot(root, |this, term| {
            let (mut fold, scan) = this.open_scan(term)?;
            let written = fold.clone();
            let operands = fold.clauses.iter_mut().map(|(_, operand)| operand).chain([&mut fold.body]);
            for (at, operand) in operands.enumerate().skip(1) {
                let is_count = matches!(written.clauses.get(at), Some((Clause::For(_), _)));
                if !is_count {
                    let place = Place { clauses: &written.clauses[..at], rows: &scan.rows, outer: &scan.outer };
                    *operand = this.with_key_tables(*operand, &place, &mut FxHashMap::default());
                }
            }
            (fold != written).then_some(())?;
            let after = this.close_scan(term, &fold);
            // A table also has the keys of the rows that take another branch.
            let after = if this.terms.risk(term) == Risk::None { after } else { this.with_fallback(after, term) };
            this.step("memoise_by_key", term, after)
        })
    }

    fn with_key_tables(&mut self, term: TermId, place: &Place, done: &mut FxHashMap<TermId, TermId>) -> TermId {
        if !self.terms.mentions_any(term, place.rows)
            || !self.terms.loops(term)
            || *self.terms.op(term) == Op::Mark(Mark::Cold)
        {
            return term;
        }
        if let Some(&result) = done.get(&term) {
            return result;
        }
        let result = self.key_table(term, place).unwrap_or_else(|| {
            let args = self.terms.args(term).to_vec();
            let args = args.into_iter().map(|arg| self.with_key_tables(arg, place, done)).collect_vec();
            self.terms.with_args(term, &args)
        });
        done.insert(term, result);
        result
    }

    /// The values that a key takes under some clauses.
    pub(super) fn set_of(&mut self, key: TermId, clauses: &Clauses) -> TermId {
        let unit = self.terms.tuple(&[]);
        let entry = self.terms.add(Op::Entry, &[key, unit]);
        self.terms.fold(Monoid::Fields([].into()).by_key(), clauses, entry)
    }

    fn key_table(&mut self, term: TermId, place: &Place) -> Option<TermId> {
        let terms = &self.terms;
        let is_known = |part| terms.free(part).iter().all(|var| place.rows.contains(var) || place.outer.contains(var));
        let depends = |part| terms.mentions_any(part, place.rows);
        let is_read = |part| matches!(terms.op(part), Op::Cell(_) | Op::Var(_)) && is_known(part);
        if !is_known(term) || !terms.ty(term).is_key() {
            return None;
        }
        let parts = terms.reachable_through(term, |part| depends(part) && !is_read(part));
        let (keys, work): (Vec<_>, Vec<_>) =
            parts.into_iter().filter(|&part| depends(part)).partition(|&part| is_read(part));
        let is_costly = |&part: &TermId| terms.op(part).loops() && self.steps(part) >= LEAST_STEPS;
        // As keys, `0.0` and `-0.0` are one.
        let is_exact = |&key: &TermId| {
            terms.as_var(key).is_none() && *terms.ty(key) != Type::Real && *terms.ty(key) != Type::optional(Type::Real)
        };
        if !work.iter().any(is_costly) || !keys.iter().all(is_exact) || self.may_run_long(term, place.rows) {
            return None;
        }
        let distinct: f64 = keys.iter().map(|&key| self.estimator.distinct(terms, key)).product();
        (distinct * REPEATS <= self.passes(place.clauses).pop()?).then_some(())?;

        let key = self.terms.tuple(&keys);
        let set = self.set_of(key, place.clauses);
        let items = self.terms.add(Op::Items, &[set]);
        let count = self.terms.length(items);
        let var = self.terms.fresh_index(count, "key");
        let item = self.look_up(items, &[var]);
        let own_key = self.terms.field(item, 0);
        let value = self.rewrite(
            term,
            |terms, part| terms.mentions_any(part, place.rows),
            |this, original, _| keys.iter().position(|&key| key == original).map(|at| this.terms.field(own_key, at)),
        );
        let entry = self.terms.add(Op::Entry, &[own_key, value]);
        let table = self.terms.fold(Monoid::Disjoint, &[(Clause::For(var), count)], entry);
        self.name(table, "per_key");
        let found = self.terms.add(Op::Get, &[table, key]);
        Some(self.terms.add(Op::Unwrap, &[found]))
    }
}
