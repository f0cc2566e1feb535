//! Ways to rewrite a whole graph, operands first.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use rw_ir::{Branches, Mark, Op, TermId, Terms, Var};

use crate::Rewriter;
use crate::batches::schedule;
use crate::branches::is_choice;

impl Rewriter<'_> {
    /// Rebuilds the terms that `enter` accepts. `rewrite` gets each as it was, and with its operands rewritten.
    pub fn rewrite(
        &mut self,
        root: TermId,
        enter: impl Fn(&Terms, TermId) -> bool,
        mut rewrite: impl FnMut(&mut Self, TermId, TermId) -> Option<TermId>,
    ) -> TermId {
        let mut done = FxHashMap::default();
        for term in self.terms.reachable_through(root, |term| enter(&self.terms, term)) {
            if enter(&self.terms, term) {
                let rebuilt = rebuilt(&mut self.terms, term, &done);
                let result = self.at_source_of(term, |this| rewrite(this, term, rebuilt));
                done.insert(term, result.unwrap_or(rebuilt));
            }
        }
        done.get(&root).copied().unwrap_or(root)
    }

    /// Replaces a term that mentions `var`. No binder shadows `var`, which must be fresh.
    pub fn replace(&mut self, root: TermId, var: Var, old: TermId, new: TermId) -> TermId {
        self.rewrite(root, |terms, term| terms.mentions(term, var), |_, term, _| (term == old).then_some(new))
    }

    /// The parts of a term that mention any of these variables.
    pub fn dependent_parts(&self, root: TermId, vars: &[Var]) -> Vec<TermId> {
        let depends = |term| self.terms.mentions_any(term, vars);
        self.terms.reachable_through(root, depends).into_iter().filter(|&term| depends(term)).collect()
    }

    /// The terms that are not only in fallbacks.
    pub fn hot_terms(&self, root: TermId) -> FxHashSet<TermId> {
        self.terms.reachable_through(root, |term| *self.terms.op(term) != Op::Mark(Mark::Cold)).into_iter().collect()
    }

    /// A pass over the hot terms that have loops.
    pub fn rewrite_hot(
        &mut self,
        root: TermId,
        mut rewrite: impl FnMut(&mut Self, TermId) -> Option<TermId>,
    ) -> TermId {
        let hot = self.hot_terms(root);
        let result = self.rewrite(root, Terms::loops, |this, original, term| {
            let result = if hot.contains(&original) { rewrite(this, term) } else { None };
            this.rewritten.insert(original, result.unwrap_or(term));
            result
        });
        self.rewritten.clear();
        result
    }

    /// Rewrites together the hot terms that have equal keys, as long as none needs the result of another.
    pub fn rewrite_batches<K: Hash + Eq>(
        &mut self,
        root: TermId,
        mut key_of: impl FnMut(&mut Self, TermId) -> Option<K>,
        mut rewrite: impl FnMut(&mut Self, &[TermId]) -> Option<Vec<TermId>>,
    ) -> TermId {
        let (hot, terms) = (self.hot_terms(root), self.terms.reachable(root));
        let mut kinds = IndexSet::new();
        let keyed = terms.iter().filter(|term| hot.contains(term));
        // Work that only one branch of a choice needs is not to be done for the others.
        let branches = Branches::of(&self.terms, root, is_choice);
        let kind = |&term| Some((term, kinds.insert_full((key_of(self, term)?, branches.around(term))).0));
        let kind_of = keyed.filter_map(kind).collect();
        let levels = schedule(&self.terms, terms, &kind_of, |term| self.steps(term));
        for level in levels {
            for batch in level.batches {
                let members: Vec<_> =
                    batch.iter().map(|&term| rebuilt(&mut self.terms, term, &self.rewritten)).collect();
                let results = self.at_source_of(members[0], |this| rewrite(this, &members));
                self.rewritten.extend(batch.into_iter().zip(results.unwrap_or(members)));
            }
            for term in level.others {
                let result = rebuilt(&mut self.terms, term, &self.rewritten);
                self.rewritten.insert(term, result);
            }
        }
        std::mem::take(&mut self.rewritten)[&root]
    }
}

fn rebuilt(terms: &mut Terms, term: TermId, done: &FxHashMap<TermId, TermId>) -> TermId {
    let args: Vec<_> = terms.args(term).iter().map(|arg| *done.get(arg).unwrap_or(arg)).collect();
    terms.with_args(term, &args)
}
