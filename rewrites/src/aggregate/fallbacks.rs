//! The direct sums behind failed accuracy tests share a scan too.

use rw_ir::{Clause, Mark, Monoid, Op, Risk, TermId, Terms};

use crate::Rewriter;

impl Rewriter<'_> {
    /// Nothing is hoisted out of a fallback, so one for each feature would scan the rows once for each. This tests
    /// all the features first, and falls back for all of them at once.
    pub fn share_fallbacks(&mut self, root: TermId) -> TermId {
        self.rewrite(root, Terms::loops, |this, _, term| {
            let (Op::If, &[accurate, expanded, fallback]) = this.terms.view(term) else { return None };
            let (Op::Mark(Mark::Cold), &[direct]) = this.terms.view(fallback) else { return None };
            let (count, _) = this.terms.args(direct).split_first().filter(|_| this.terms.risk(term) != Risk::Fault)?;
            let mut features = this.feature_variables(term, this.terms.free(*count));
            this.sort_by_nesting(&mut features);
            features.first()?;
            let direct = this.for_all_positions(direct, &features)?;
            let direct = this.close(&direct);
            let each: Vec<_> =
                features.iter().filter_map(|&var| Some((Clause::For(var), this.terms.bound_of(var)?))).collect();
            let all_accurate = this.terms.fold(Monoid::All, &each, accurate);
            let (expanded, fallback) = (this.tabulate(&features, expanded), this.terms.mark(Mark::Cold, direct));
            let table = this.terms.if_else(all_accurate, expanded, fallback);
            Some(this.look_up(table, &features))
        })
    }
}
