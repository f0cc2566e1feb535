//! Finds the reductions that might share a scan.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use rw_ir::{Clause, Monoid, Op, Role, TermId, Type, Var};

use crate::Rewriter;

/// A list with fewer elements than this is still in the cache for its second pass.
const LONG: f64 = 8192.0;

impl Rewriter<'_> {
    /// The count of a reduction's rows, if they are many and it has no other loop.
    pub fn long_rows(&self, term: TermId) -> Option<TermId> {
        let (Op::Fold(_, clauses), &[count, ..]) = self.terms.view(term) else { return None };
        let is_long = match self.terms.op(count) {
            Op::Rows(_) => true,
            op => *op == Op::Len && self.size(count) >= LONG,
        };
        let [Clause::For(_), tests @ ..] = &**clauses else { return None };
        (is_long && tests.iter().all(|clause| *clause == Clause::If)).then_some(count)
    }

    pub(super) fn needs_earlier_reduction(&self, term: TermId) -> bool {
        let is_reduction = |part| !matches!(self.terms.op(part), Op::Fold(Monoid::Concat, _));
        self.long_rows(term).is_some_and(|rows| {
            // What a `for` or `while` loop gives is no result of one scan.
            let is_open = |part| !matches!(self.terms.op(part), Op::Loop { .. } | Op::While { .. });
            let mut parts = self.terms.reachable_through(term, is_open).into_iter();
            parts.any(|part| part != term && self.long_rows(part) == Some(rows) && is_reduction(part))
        })
    }

    /// The variables over features for all of whose values one scan gives a reduction.
    pub(super) fn features_served(&self, fold: TermId) -> Vec<Var> {
        let mut features = self.feature_variables(fold, self.terms.free(self.terms.args(fold)[0]));
        // The steps of a loop stay apart in a scan.
        features.retain(|&var| matches!(self.terms.role(var), Role::Index { .. }));
        features
    }

    /// Repairs are derived for numbers, so a sum of records or vectors that needs an earlier reduction is taken apart.
    pub(super) fn split_dependent_sums(&mut self, root: TermId) -> TermId {
        self.rewrite_hot(root, |this, term| {
            (!this.terms.ty(term).is_scalar() && this.needs_earlier_reduction(term)).then_some(())?;
            let (rule, split) = match this.sum_of_records(term) {
                Some(split) => ("sum_of_records", split),
                None => ("sum_of_vectors", this.sum_of_vectors(term)?),
            };
            this.step(rule, term, split)
        })
    }

    /// Some reductions of the same rows that have not been tried, earliest first.
    pub(super) fn next_reductions(&self, root: TermId, tried: &mut FxHashSet<TermId>) -> Option<Vec<TermId>> {
        let mut by_rows: IndexMap<_, Vec<_>> = IndexMap::new();
        for term in self.hot_terms(root).into_iter().filter(|term| !tried.contains(term)).sorted() {
            let Some(rows) = self.long_rows(term) else { continue };
            let (ty, features) = (self.terms.ty(term), self.features_served(term));
            let is_number = matches!(ty, Type::Real | Type::Int) || *ty == Type::optional(Type::Real);
            // A sum for each pair of features is a matrix product, and one for each key or threshold is a group-by.
            let mut clauses = self.terms.args(term).iter().dropping_back(1);
            if is_number && features.len() <= 1 && !clauses.any(|&clause| self.terms.mentions_any(clause, &features)) {
                let outer = self.terms.free(term).iter().filter(|var| !features.contains(var)).collect_vec();
                by_rows.entry((rows, outer)).or_default().push(term);
            }
        }
        let folds = by_rows.into_values().find(|folds| folds.len() > 1)?;
        tried.extend(&folds);
        Some(folds)
    }
}
