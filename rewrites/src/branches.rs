//! An `if` statement is elaborated to one choice for each variable that it assigns. Where one of those is a
//! collection, they become one choice again: otherwise its old value would be needed after it was changed, and copied.

use indexmap::IndexMap;
use rw_ir::{Mark, Monoid, Op, Prim, TermId, Terms, Var};

use crate::Rewriter;

/// Whether an `if` chooses between two pieces of work, and is not just a guard that is expected to pass, such as
/// the test that a list has elements.
pub(crate) fn is_choice(terms: &Terms, test: TermId) -> bool {
    let is_work =
        |&branch: &TermId| terms.loops(branch) && !matches!(terms.op(branch), Op::Fail(..) | Op::Mark(Mark::Cold));
    let (condition, branches) = (terms.args(test)[0], &terms.args(test)[1..]);
    let has_elements =
        matches!(terms.view(condition), (Op::Prim(Prim::Lt), &[zero, _]) if terms.is_identity(&Monoid::Add, zero));
    !has_elements && branches.iter().all(is_work)
}

impl Rewriter<'_> {
    pub fn merge_branches(&mut self, root: TermId) -> TermId {
        self.rewrite_hot(root, |this, term| {
            let (&Op::Loop { state, .. } | &Op::While { state, .. }) = this.terms.op(term) else { return None };
            let mut args = this.terms.args(term).to_vec();
            args[2] = this.with_branches_merged(args[2], state);
            let after = this.terms.with_args(term, &args);
            (after != term).then(|| this.step("merge_branches", term, after))?
        })
    }

    fn with_branches_merged(&mut self, step: TermId, state: Var) -> TermId {
        let terms = &self.terms;
        // Only what is sure to be evaluated may be evaluated together.
        let is_strict = |term| {
            terms.mentions(term, state)
                && terms.op(term).binders().is_empty()
                && !matches!(terms.op(term), Op::If | Op::Otherwise | Op::Mark(_))
        };
        let mut by_test: IndexMap<TermId, Vec<TermId>> = IndexMap::new();
        for term in terms.reachable_through(step, is_strict) {
            if let (Op::If, &[test, ..]) = terms.view(term)
                && terms.mentions(term, state)
            {
                let earlier = by_test.entry(test).or_default();
                let parts = self.dependent_parts(term, &[state]);
                earlier.extend((!earlier.iter().any(|choice| parts.contains(choice))).then_some(term));
            }
        }
        let has_collection =
            |choices: &[TermId]| choices.iter().any(|&choice| terms.loops(choice) && !terms.ty(choice).is_scalar());
        let Some((test, choices)) =
            by_test.into_iter().find(|(_, choices)| choices.len() > 1 && has_collection(choices))
        else {
            return step;
        };
        let [then, otherwise] = [1, 2].map(|branch| {
            let values: Vec<_> = choices.iter().map(|&choice| self.terms.args(choice)[branch]).collect();
            let values = self.terms.tuple(&values);
            self.with_branches_merged(values, state)
        });
        let merged = self.terms.if_else(test, then, otherwise);
        let step = self.rewrite(
            step,
            |terms, term| terms.mentions(term, state),
            |this, original, _| {
                choices.iter().position(|&choice| choice == original).map(|at| this.terms.field(merged, at))
            },
        );
        self.with_branches_merged(step, state)
    }
}
