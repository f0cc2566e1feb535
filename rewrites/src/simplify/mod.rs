//! The rules that always pay. They run to a fixed point, with no search.

mod clauses;
mod lists;
mod loops;
mod scalars;
mod sources;
mod state;

use rw_ir::TermId;

use crate::Rewriter;

/// A rule's name, and what applies it at the top of a term.
pub(crate) type Applier<'a> = (&'static str, fn(&mut Rewriter<'a>, TermId) -> Option<TermId>);

impl<'a> Rewriter<'a> {
    const SIMPLIFIERS: [Applier<'a>; 21] = [
        ("fold_constants", Self::fold_constants),
        ("power_to_product", Self::power_to_product),
        ("known_test", Self::known_test),
        ("project_branches", Self::project_branches),
        ("inline_cheap_element", Self::inline_cheap_element),
        ("row_length", Self::row_length),
        ("no_copy", Self::no_copy),
        ("unroll", Self::unroll),
        ("filter_early", Self::filter_early),
        ("merge_nested", Self::merge_nested),
        ("split_concatenation", Self::split_concatenation),
        ("sum_over_entries", Self::sum_over_entries),
        ("count", Self::count_cheaply),
        ("keep_row_numbers", Self::keep_row_numbers),
        ("keep_row_numbers", Self::group_row_numbers),
        ("keep_row_numbers", Self::keep_fewer_numbers),
        ("loop_to_sum", Self::loop_to_sum),
        ("loop_to_list", Self::loop_to_list),
        ("loop_over_one_row", Self::loop_over_one_row),
        ("unwrap_state", Self::unwrap_state),
        ("skip_idle_steps", Self::skip_idle_steps),
    ];

    pub fn simplify_program(&mut self, root: TermId) -> TermId {
        self.reach(root);
        // What is remembered from an exploration has left no steps.
        if self.journal.is_some() {
            self.simplified.clear();
        }
        let simplified = self.simplify(root);
        self.reach(simplified)
    }

    pub fn simplify(&mut self, term: TermId) -> TermId {
        if let Some(&done) = self.simplified.get(&term) {
            return done;
        }
        let mut args = self.terms.args(term).to_vec();
        for arg in &mut args {
            *arg = self.simplify(*arg);
        }
        let mut next = self.terms.with_args(term, &args);
        if next == term && !args.is_empty() {
            next = self.at_source_of(term, |this| this.apply_first(term)).unwrap_or(term);
        }
        let result = if next == term { term } else { self.simplify(next) };
        self.simplified.insert(term, result);
        result
    }

    fn apply_first(&mut self, term: TermId) -> Option<TermId> {
        Self::SIMPLIFIERS.into_iter().find_map(|(rule, apply)| {
            let after = apply(self, term).filter(|&after| after != term)?;
            self.step(rule, term, after)
        })
    }
}
