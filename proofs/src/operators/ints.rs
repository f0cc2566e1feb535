//! The laws of ints, stated over the mathematical integers.

use rw_ir::{Fault, Prim};
use z3::ast::Int;

use super::numbers::{AnyWord, fits};
use super::paths::decide;
use super::{Definitions, OperatorLaw};

pub const LAWS: &[OperatorLaw] = &[
    OperatorLaw::new("int_add_exact_or_overflows", |under| binary(under, Prim::Add, |a, b| a + b)),
    OperatorLaw::new("int_subtract_exact_or_overflows", |under| binary(under, Prim::Sub, |a, b| a - b)),
    OperatorLaw::new("int_multiply_exact_or_overflows", |under| binary(under, Prim::Mul, |a, b| a * b)),
    OperatorLaw::new("int_negate_exact_or_overflows", |under| unary(under, Prim::Neg, Int::unary_minus)),
    OperatorLaw::new("int_abs_exact_or_overflows", |under| {
        unary(under, Prim::Abs, |a| a.ge(a.unary_minus()).ite(a, &a.unary_minus()))
    }),
    OperatorLaw::new("division_floors", division_floors),
    OperatorLaw::new("remainder_follows_divisor", remainder_follows_divisor),
];

fn unary(under: &Definitions, prim: Prim, exact: fn(&Int) -> Int) -> bool {
    let a = AnyWord::input("a");
    exact_or_overflows(&exact(&a.0), (under.int_arithmetic)(prim, &[a]))
}

fn binary(under: &Definitions, prim: Prim, exact: fn(&Int, &Int) -> Int) -> bool {
    let [a, b] = ["a", "b"].map(AnyWord::input);
    exact_or_overflows(&exact(&a.0, &b.0), (under.int_arithmetic)(prim, &[a, b]))
}

fn exact_or_overflows(exact: &Int, result: Result<AnyWord, Fault>) -> bool {
    match result {
        Ok(result) => decide(fits(exact) & result.0.eq(exact)),
        Err(fault) => fault == Fault::Overflow && !decide(fits(exact)),
    }
}

/// Whether a value lies from zero up or down to a bound, which it does not reach.
pub fn short_of(value: &Int, bound: &Int) -> bool {
    let zero = Int::from_i64(0);
    decide((value.ge(&zero) & value.lt(bound)) | (value.le(&zero) & value.gt(bound)))
}

/// `q <= a / b < q + 1`, multiplied by `b`. Only a zero divisor fails, and the one quotient that does not fit.
fn division_floors(under: &Definitions) -> bool {
    let operands = ["a", "b"].map(AnyWord::input);
    let [a, b] = &operands;
    match (under.int_arithmetic)(Prim::FloorDiv, &operands) {
        Ok(quotient) => decide(fits(&quotient.0)) && short_of(&(&a.0 - &quotient.0 * &b.0), &b.0),
        Err(Fault::DivisionByZero) => *b == 0.into(),
        Err(fault) => fault == Fault::Overflow && *a == i64::MIN.into() && *b == (-1).into(),
    }
}

/// `a % b` has the sign of `b`, is smaller, and is what `a // b` leaves over.
fn remainder_follows_divisor(under: &Definitions) -> bool {
    let operands = ["a", "b"].map(AnyWord::input);
    let [a, b] = &operands;
    match [Prim::FloorDiv, Prim::Mod].map(|prim| (under.int_arithmetic)(prim, &operands)) {
        [Ok(quotient), Ok(rest)] => short_of(&rest.0, &b.0) && decide(a.0.eq(&quotient.0 * &b.0 + &rest.0)),
        [Err(Fault::Overflow), Ok(rest)] => rest == 0.into(),
        [Err(Fault::DivisionByZero), Err(Fault::DivisionByZero)] => *b == 0.into(),
        _ => false,
    }
}
