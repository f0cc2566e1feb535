//! The order of keys.

use rw_ir::Type;
use rw_runtime::Routine;
use rw_runtime::abi::Collation;

use crate::code::Expr;
use crate::lowerer::Lowerer;
use crate::val::Val;

/// How each word of a key compares, and whether it does so in reverse.
pub(crate) fn collations(key: &Type) -> Vec<(Collation, bool)> {
    match key {
        Type::Real => vec![(Collation::Real, false)],
        Type::Text => vec![(Collation::Text, false)],
        // `null` comes last, and its flag is 0.
        Type::Optional(payload) => [vec![(Collation::Int, true)], collations(payload)].concat(),
        _ if key.is_scalar() => vec![(Collation::Int, false)],
        _ => key.fields().flat_map(collations).collect(),
    }
}

/// Whether a later real takes the place of an earlier one, as the least or the greatest. The first `nan` beats all.
pub(crate) fn real_beats(later: &Expr, earlier: &Expr, least: bool) -> Expr {
    let (low, high) = if least { (earlier, later) } else { (later, earlier) };
    (!low.at_most(high)).and(!earlier.is_nan())
}

impl Lowerer<'_> {
    /// Two ints that compare as two texts do.
    pub fn text_order(&mut self, a: Expr, b: Expr) -> (Expr, Expr) {
        (self.call(Routine::CompareTexts, "order", &[a, b]), Expr::Int(0))
    }

    /// Whether a later key takes the place of an earlier one, as the least or the greatest.
    pub fn beats(&mut self, later: &Val, earlier: &Val, key: &Type, least: bool) -> Expr {
        let words = later.words().into_iter().zip(earlier.words()).zip(collations(key));
        words.rev().fold(Expr::Bool(false), |by_later_words, ((a, b), (collation, reversed))| {
            let (a, b) = (self.define("later", a.as_word()), self.define("earlier", b.as_word()));
            let (wins, ties) = if collation == Collation::Real {
                (real_beats(&a, &b, least), a.equals(&b).or(a.is_nan().and(b.is_nan())))
            } else {
                let (a, b) = if collation == Collation::Text { self.text_order(a, b) } else { (a, b) };
                (if least != reversed { a.less(&b) } else { b.less(&a) }, a.equals(&b))
            };
            wins.or(ties.and(by_later_words))
        })
    }
}
