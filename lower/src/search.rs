//! A long `argmin` or `argmax` of reals that are cheap to read, as two loops that vectorise.

use rw_ir::{Monoid, TermId, Type};

use crate::code::{Binary, Effort, Expr, Reduction, Statement, Unary};
use crate::fold::Sink;
use crate::form::inner;
use crate::lowerer::Lowerer;

/// From this many steps on, the best candidate seldom changes.
const LONG_SEARCH: f64 = 64.0;
/// The most operations in a candidate that is computed twice.
const MOST_WORK: f64 = 12.0;

impl<'a> Lowerer<'a> {
    pub fn is_long_search(&self, fold: TermId) -> bool {
        let steps = self.terms.op(fold).binders().first().map(|&(var, _)| self.estimator.trips(self.terms, var));
        steps.is_some_and(|steps| steps >= LONG_SEARCH)
    }

    /// The steps of a fold that can decide its result: for such a search only the winner's, and else all of them.
    pub fn deciding_steps(&mut self, sink: &Sink<'a>, range: (Expr, Expr)) -> (Expr, Expr) {
        let (monoid, _, _, body) = self.fold_parts(sink.term);
        let order = match monoid {
            Monoid::MinBy => Monoid::Min,
            Monoid::MaxBy => Monoid::Max,
            _ => return range,
        };
        let is_cheap = !self.terms.loops(body) && self.estimator.work(self.terms, body) <= MOST_WORK;
        let is_suited = inner(sink.ty).field(0) == Some(&Type::Real) && self.is_long_search(sink.term);
        if !is_cheap || !is_suited || self.draft.effort != Effort::High || !self.streamed.is_empty() {
            return range;
        }
        // A step with no candidate ranks below all others. Both zeros rank alike, and so do all `nan`s.
        let rank_of_step = |this: &mut Self| {
            let candidate = this.borrow(body);
            let key = this.key_words(&candidate.part(1).part(0)).remove(0).unary(Unary::BitsToReal);
            candidate.part(0).word().select(this.rank(key, &order), i64::MIN)
        };
        let [best, earliest] = ["rank", "earliest"].map(|name| self.variable(name, i64::MIN));
        self.for_each(sink.term, range.clone(), false, |this, _| {
            let rank = rank_of_step(this);
            this.emit(Statement::Reduce(best, Reduction::Max, rank));
        });
        self.for_each(sink.term, range.clone(), false, |this, at| {
            let is_best = rank_of_step(this).equals(best);
            this.emit(Statement::Reduce(earliest, Reduction::Max, is_best.select(at.xor(-1), i64::MIN)));
        });
        let winner = self.define("winner", Expr::from(earliest).xor(-1).binary(Binary::Min, &range.1));
        let end = winner.plus(1).binary(Binary::Min, range.1);
        (winner, end)
    }
}
