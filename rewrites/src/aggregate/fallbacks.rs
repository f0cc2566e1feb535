//! The direct sums behind failed accuracy tests share a scan too.

use rw_ir::{Clause, Mark, Monoid, Op, Risk, TermId};

use crate::Rewriter;

impl Rewriter<'_> {
    /// Nothing is hoisted out of a fallback, so one for each feature would scan the rows once for each. This tests
    /// all the features first, and falls back for all of them at once.
    pub fn share_fallbacks(&mut self, root: TermId) -> TermId {
        self.rewrite_hot(root, |this, term| {
            let (Op::If, &[accurate, expanded, fallback]) = this.terms.view(term) else { return None };
            let (Op::Mark(Mark::Cold), &[direct]) = this.terms.view(fallback) else { return None };
            let count = *this.terms.args(direct).first().filter(|_| this.terms.risk(term) != Risk::Fault)?;
            let features = this.feature_variables(term, this.terms.free(count));
            features.first()?;
            let (direct, features) = this.for_all_positions(direct, &features)?;
            let each: Vec<_> = features.iter().map(|&var| (Clause::For(var), this.count_of(var))).collect();
            let all_accurate = this.terms.fold(Monoid::All, &each, accurate);
            let (expanded, fallback) = (this.tabulate(&features, expanded), this.terms.mark(Mark::Cold, direct));
            let table = this.terms.if_else(all_accurate, expanded, fallback);
            this.name(table, "checked");
            let lookup = this.look_up(table, &features);
            this.step("scan_once_for_all", term, lookup)
        })
    }
}
