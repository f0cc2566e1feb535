//! A reduction for each of many thresholds becomes one histogram, and running totals of its bins.

use rw_ir::{Clause, Comprehension, Extent, Op, Prim, Risk, Role, TermId, Type, Var};

use crate::Rewriter;

/// With fewer thresholds, comparing a row with each is as fast as finding its bin.
const MANY: f64 = 16.0;

/// A test of a row's value against a threshold that depends on an outer position.
struct Threshold {
    comparison: TermId,
    is_negated: bool,
    /// Which operand of the comparison the threshold is.
    side: usize,
    var: Var,
}

impl Rewriter<'_> {
    pub fn bin_by_thresholds(&mut self, root: TermId) -> TermId {
        self.rewrite_hot(root, |this, term| {
            let fold = this.terms.open_fold(term)?;
            // Each running total is a copy, which a list or a dictionary would make quadratic.
            if !fold.monoid.commutes() || !is_flat(this.terms.ty(term)) || !this.may_read_more(&fold) {
                return None;
            }
            let after = (0..fold.clauses.len()).find_map(|at| this.histogram(&fold, at))?;
            let after = if this.is_risky(term) { this.with_fallback(after, term) } else { after };
            this.step("histogram", term, after)
        })
    }

    fn threshold(&self, test: TermId, rows: &[Var]) -> Option<Threshold> {
        let (comparison, is_negated) = match self.terms.view(test) {
            (Op::Prim(Prim::Not), &[inner]) => (inner, true),
            _ => (test, false),
        };
        let (Op::Prim(Prim::Lt | Prim::Le), sides) = self.terms.view(comparison) else { return None };
        let side = (0..2).find(|&side| !self.terms.mentions_any(sides[side], rows))?;
        let is_many = |var: Var| {
            matches!(self.terms.role(var), Role::Index { .. })
                && self.trips(var) >= MANY
                && !self.terms.mentions(sides[1 - side], var)
        };
        let var = self.terms.free(sides[side]).iter().copied().rfind(|&var| is_many(var))?;
        Some(Threshold { comparison, is_negated, side, var })
    }

    fn histogram(&mut self, fold: &Comprehension, at: usize) -> Option<TermId> {
        let (Clause::If, test) = fold.clauses[at] else { return None };
        let Threshold { comparison, is_negated, side, var } = self.threshold(test, &fold.variables())?;
        let clauses = [&fold.clauses[..at], &fold.clauses[at + 1..]].concat();
        let rest = self.terms.fold(fold.monoid.clone(), &clauses, fold.body);
        let mut needed = [self.terms.free(rest), self.terms.free(self.terms.args(comparison)[1 - side])].concat();
        needed.extend(self.terms.free(comparison).iter().filter(|&&other| other != var));
        self.terms.add_enclosing_variables(&mut needed);
        if needed.contains(&var) || clauses[at..].iter().any(|&(_, operand)| self.terms.risk(operand) == Risk::Fault) {
            return None;
        }
        // In this order, the thresholds that a value passes come last. It passes no `nan`.
        let (threshold, position) = (self.terms.args(comparison)[side], self.terms.var(var));
        let is_number = self.terms.prim(Prim::Eq, &[threshold, threshold]);
        let sorted = self.sorted_over(var, &[is_number, threshold, position], &[false, side == 0]);
        let count = self.count_of(var);
        let bin = self.first_passing(count, |this, position| {
            let candidate = this.terms.add(Op::Index, &[sorted, position]);
            let mut sides = this.terms.args(comparison).to_vec();
            sides[side] = this.terms.field(candidate, 1);
            this.terms.with_args(comparison, &sides)
        });
        let entry = self.terms.add(Op::Entry, &[bin, fold.body]);
        let bins = self.terms.fold(fold.monoid.clone().by_key(), &clauses, entry);
        self.name(bins, "histogram");
        let totals = self.running_totals(fold, bins, count, is_negated);

        // Back in the order of the thresholds as they were given.
        let rank = self.terms.fresh_index(count, "rank");
        let (ranked, place) = (self.look_up(sorted, &[rank]), self.terms.var(rank));
        let place = if is_negated { self.counted_back(count, place) } else { place };
        let pair = [self.terms.field(ranked, 2), self.terms.at(totals, place)];
        let results = self.sorted_over(rank, &pair, &[false]);
        let result = self.look_up(results, &[var]);
        Some(self.terms.field(result, 1))
    }

    fn sorted_over(&mut self, var: Var, fields: &[TermId], descending: &[bool]) -> TermId {
        let element = self.terms.tuple(fields);
        let list = self.tabulate(&[var], element);
        self.terms.add(Op::Sort(descending.into()), &[list])
    }

    fn counted_back(&mut self, count: TermId, position: TermId) -> TermId {
        let one = self.terms.int(1);
        let last = self.terms.prim(Prim::Sub, &[count, one]);
        self.terms.prim(Prim::Sub, &[last, position])
    }

    /// A binary search for the first position below `count` that passes, or else `count`.
    fn first_passing(&mut self, count: TermId, passes: impl FnOnce(&mut Self, TermId) -> TermId) -> TermId {
        let [zero, one, two] = [0, 1, 2].map(|value| self.terms.int(value));
        let initial = self.terms.tuple(&[zero, count]);
        let (index, state) = self.terms.fresh_loop(None, initial, "halving", "bounds");
        let bounds = self.terms.var(state);
        let (low, high) = (self.terms.field(bounds, 0), self.terms.field(bounds, 1));
        let both = self.terms.prim(Prim::Add, &[low, high]);
        let middle = self.terms.prim(Prim::FloorDiv, &[both, two]);
        let (passes, above) = (passes(self, middle), self.terms.prim(Prim::Add, &[middle, one]));
        let next = [self.terms.if_else(passes, low, above), self.terms.if_else(passes, middle, high)];
        let (is_open, next) = (self.terms.prim(Prim::Lt, &[low, high]), self.terms.tuple(&next));
        let found = self.terms.add(Op::While { index, state }, &[initial, is_open, next]);
        self.terms.field(found, 0)
    }

    /// For each position below `count`, the bins up to it combined, or as many from the last one down.
    fn running_totals(&mut self, fold: &Comprehension, bins: TermId, count: TermId, from_last: bool) -> TermId {
        let none = self.identity(&fold.monoid, &self.terms.ty(fold.body).clone());
        let each = self.terms.fresh_index(count, "bin");
        let empty = self.terms.add(Op::Build(each, Extent::Any), &[count, none]);
        let initial = self.terms.tuple(&[none, empty]);
        let (index, state) = self.terms.fresh_loop(Some(count), initial, "bin", "running");
        let (position, running) = (self.terms.var(index), self.terms.var(state));
        let bin = if from_last { self.terms.prim(Prim::Sub, &[count, position]) } else { position };
        let parts = [self.terms.field(running, 0), self.found_or_identity(bins, bin, None, &fold.monoid)];
        let (total, totals) = (self.terms.add(Op::Combine(fold.monoid.clone()), &parts), self.terms.field(running, 1));
        let totals = self.terms.add(Op::Replace, &[totals, position, total]);
        let next = self.terms.tuple(&[total, totals]);
        let last = self.terms.add(Op::Loop { index, state }, &[count, initial, next]);
        self.terms.field(last, 1)
    }
}

fn is_flat(ty: &Type) -> bool {
    match ty {
        Type::List(element, extent) => extent.length().is_some() && is_flat(element),
        Type::Optional(payload) => is_flat(payload),
        Type::Dict(..) => false,
        _ => ty.fields().all(is_flat),
    }
}
