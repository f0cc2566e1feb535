//! Z3 terms as the interpreter's words and reals.

use std::cmp::Ordering;

use rw_interp::{Real, Word};
use rw_ir::{KeyOrder, Prim};
use z3::ast::{self, Bool, Int};

use super::paths::{assume, decide, either, note_term, note_word, unmodelled};

/// A word, as the integer that it stands for. Z3 cannot reason about products of 64-bit vectors.
#[derive(Clone, Debug)]
pub struct AnyWord(pub Int);

impl AnyWord {
    pub fn input(name: &str) -> AnyWord {
        let word = AnyWord::within_range(Int::new_const(name));
        note_term(name, &word.0);
        word
    }

    fn within_range(value: Int) -> AnyWord {
        assume(fits(&value));
        AnyWord(value)
    }

    /// An unknown that is named after its operands, so that the same operation gives the same term.
    fn result_with(&self, other: &AnyWord, part: &str) -> Int {
        Int::new_const(format!("{part}({}, {})", self.0, other.0))
    }

    /// The low word of an integer that is at most one modulus out of range.
    fn wrapped(value: Int) -> AnyWord {
        let nearer_zero = value.lt(Int::from_i64(0)).ite(&(&value + modulus()), &(&value - modulus()));
        AnyWord(fits(&value).ite(&value, &nearer_zero))
    }
}

pub fn fits(value: &Int) -> Bool {
    value.ge(Int::from_i64(i64::MIN)) & value.le(Int::from_i64(i64::MAX))
}

fn modulus() -> Int {
    Int::from_u64(u64::MAX) + Int::from_i64(1)
}

fn order(less: Bool, greater: Bool) -> Ordering {
    if decide(less) {
        Ordering::Less
    } else if decide(greater) {
        Ordering::Greater
    } else {
        Ordering::Equal
    }
}

impl From<i64> for AnyWord {
    fn from(value: i64) -> AnyWord {
        AnyWord(Int::from_i64(value))
    }
}

impl PartialEq for AnyWord {
    fn eq(&self, other: &AnyWord) -> bool {
        decide(self.0.eq(&other.0))
    }
}

impl PartialOrd for AnyWord {
    fn partial_cmp(&self, other: &AnyWord) -> Option<Ordering> {
        Some(order(self.0.lt(&other.0), self.0.gt(&other.0)))
    }

    fn lt(&self, other: &AnyWord) -> bool {
        decide(self.0.lt(&other.0))
    }
}

impl Word for AnyWord {
    fn wrapping_add(&self, other: &AnyWord) -> AnyWord {
        AnyWord::wrapped(&self.0 + &other.0)
    }

    fn wrapping_sub(&self, other: &AnyWord) -> AnyWord {
        AnyWord::wrapped(&self.0 - &other.0)
    }

    fn wide_mul(&self, other: &AnyWord) -> (AnyWord, AnyWord) {
        let [high, low] = ["high", "low"].map(|part| self.result_with(other, part));
        assume((&self.0 * &other.0).eq(&high * modulus() + &low) & low.ge(Int::from_i64(0)) & low.lt(modulus()));
        (AnyWord(high), AnyWord::wrapped(low))
    }

    fn truncating_div(&self, divisor: &AnyWord) -> (AnyWord, AnyWord) {
        let zero = AnyWord::from(0);
        if *divisor == zero || *divisor == AnyWord::from(-1) {
            unmodelled("a division that may trap");
            return (zero.clone(), zero);
        }
        let [quotient, remainder] =
            ["quotient", "remainder"].map(|name| AnyWord::within_range(self.result_with(divisor, name)));
        let signed_like = |sign: &AnyWord, value: &Int| if *sign < zero { value.unary_minus() } else { value.clone() };
        let size = signed_like(self, &remainder.0);
        assume(self.0.eq(&quotient.0 * &divisor.0 + &remainder.0));
        assume(size.ge(&zero.0) & size.lt(signed_like(divisor, &divisor.0)));
        (quotient, remainder)
    }
}

/// A mathematical real, or else `nan`. In comparisons that covers every double: the infinities are ordered as any two
/// reals beyond the rest would be, and the two zeros are equal.
#[derive(Clone, Debug)]
pub struct AnyReal(Option<ast::Real>);

impl AnyReal {
    pub fn input(name: &str) -> AnyReal {
        let real = ast::Real::new_const(name);
        note_term(name, &real);
        AnyReal(Some(real))
    }

    pub fn input_or_nan(name: &str) -> AnyReal {
        if either() {
            note_word(name, "nan");
            return AnyReal(None);
        }
        AnyReal::input(name)
    }

    /// The term, for a law to speak of without the interpreter's help.
    pub fn term(&self) -> Option<&ast::Real> {
        self.0.as_ref()
    }

    fn beyond_the_model(what: &str) -> AnyReal {
        unmodelled(what);
        AnyReal(None)
    }
}

impl PartialEq for AnyReal {
    fn eq(&self, other: &AnyReal) -> bool {
        self.term().zip(other.term()).is_some_and(|(a, b)| decide(a.eq(b)))
    }
}

impl PartialOrd for AnyReal {
    fn partial_cmp(&self, other: &AnyReal) -> Option<Ordering> {
        self.term().zip(other.term()).map(|(a, b)| order(a.lt(b), a.gt(b)))
    }
}

impl KeyOrder for AnyReal {}

impl Real for AnyReal {
    fn from_f64(_: f64) -> AnyReal {
        AnyReal::beyond_the_model("a double")
    }

    fn from_int(value: i64) -> AnyReal {
        AnyReal(Some(ast::Real::from_rational(value, 1)))
    }

    fn to_f64(&self) -> f64 {
        unmodelled("rounding");
        f64::NAN
    }

    fn truncate(&self) -> Option<i64> {
        unmodelled("truncation");
        None
    }

    fn unary(prim: Prim, a: &AnyReal) -> AnyReal {
        match prim {
            Prim::Neg => AnyReal(a.term().map(ast::Real::unary_minus)),
            _ => AnyReal::beyond_the_model(prim.name()),
        }
    }

    fn binary(prim: Prim, a: &AnyReal, b: &AnyReal) -> AnyReal {
        let both = a.term().zip(b.term());
        match prim {
            Prim::Add => AnyReal(both.map(|(a, b)| a + b)),
            Prim::Sub => AnyReal(both.map(|(a, b)| a - b)),
            Prim::Mul => AnyReal(both.map(|(a, b)| a * b)),
            _ => AnyReal::beyond_the_model(prim.name()),
        }
    }
}
