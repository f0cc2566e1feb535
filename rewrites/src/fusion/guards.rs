//! Takes out tests such as `p > 0` that only underflow can fail.
//!
//! Signs decide which tests to take out. The result does not rest on them: the fused reduction is used only if the
//! least of each tested value turns out to be positive.

use rustc_hash::FxHashSet;
use rw_ir::{Comprehension, Monoid, Op, Prim, TermId, Terms};

use crate::Rewriter;

/// How far into a term its sign is looked for.
const DEEPEST: usize = 12;

/// Whether the form of a term shows that it is positive over the reals, provided that its sums have some terms.
fn is_positive(terms: &Terms, term: TermId, depth: usize) -> bool {
    let positive = |&part: &TermId| depth > 0 && is_positive(terms, part, depth - 1);
    match terms.view(term) {
        (Op::Prim(Prim::Exp), _) => true,
        (Op::Prim(Prim::Add | Prim::Mul | Prim::Div | Prim::Sqrt), operands) => operands.iter().all(positive),
        (Op::Prim(Prim::Pow), [part, _]) | (Op::Fold(Monoid::Add, _), [.., part]) => positive(part),
        (Op::At, [part, _]) | (Op::Build(..), [_, part]) => positive(part),
        _ => terms.as_real(term).is_some_and(|value| value > 0.0),
    }
}

/// The positive value that a test compares with zero, and how the test comes out.
fn settled(terms: &Terms, test: TermId) -> Option<(TermId, bool)> {
    let is_zero = |term| terms.as_real(term) == Some(0.0);
    let (value, outcome) = match terms.view(test) {
        (Op::Prim(Prim::Not), &[inner]) => return settled(terms, inner).map(|(value, outcome)| (value, !outcome)),
        (Op::Prim(Prim::Lt | Prim::Le | Prim::Ne), &[zero, value]) if is_zero(zero) => (value, true),
        (Op::Prim(Prim::Ne), &[value, zero]) if is_zero(zero) => (value, true),
        (Op::Prim(Prim::Lt | Prim::Le | Prim::Eq), &[value, zero]) if is_zero(zero) => (value, false),
        (Op::Prim(Prim::Eq), &[zero, value]) if is_zero(zero) => (value, false),
        _ => return None,
    };
    is_positive(terms, value, DEEPEST).then_some((value, outcome))
}

impl Rewriter<'_> {
    /// Takes such tests on `later` values out of a reduction. Gives the values, which must then be positive.
    pub(super) fn drop_guards(&mut self, fold: &mut Comprehension, later: &FxHashSet<TermId>) -> Vec<TermId> {
        let (row, mut values) = (fold.variables()[0], Vec::new());
        let is_mixed = |terms: &Terms, term| later.contains(&term) && terms.mentions(term, row);
        let guard = |terms: &Terms, test| settled(terms, test).filter(|_| is_mixed(terms, test));
        fold.clauses.retain(|&(_, test)| {
            let value = guard(&self.terms, test).filter(|&(_, outcome)| outcome);
            values.extend(value.map(|(value, _)| value));
            value.is_none()
        });
        let enter =
            |terms: &Terms, term| is_mixed(terms, term) && matches!(terms.op(term), Op::Prim(_) | Op::If | Op::Some);
        fold.body = self.rewrite(fold.body, enter, |this, original, rebuilt| {
            let (Op::If, &[_, then, otherwise]) = this.terms.view(rebuilt) else { return None };
            let (value, outcome) = guard(&this.terms, this.terms.args(original)[0])?;
            values.push(value);
            Some(if outcome { then } else { otherwise })
        });
        values
    }
}
