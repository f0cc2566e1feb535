//! The meaning of arithmetic on ints, in terms of a machine's operations, so that it also runs on a solver's terms.

use rw_ir::{Fault, Prim};

/// A signed 64-bit word, with the operations that a processor has.
pub trait Word: Clone + PartialOrd + From<i64> {
    fn wrapping_add(&self, other: &Self) -> Self;
    fn wrapping_sub(&self, other: &Self) -> Self;
    /// The high and the low word of the product.
    fn wide_mul(&self, other: &Self) -> (Self, Self);
    /// The quotient, rounded towards zero, and the remainder. The divisor is neither 0 nor -1.
    fn truncating_div(&self, divisor: &Self) -> (Self, Self);
}

impl Word for i64 {
    fn wrapping_add(&self, other: &i64) -> i64 {
        i64::wrapping_add(*self, *other)
    }

    fn wrapping_sub(&self, other: &i64) -> i64 {
        i64::wrapping_sub(*self, *other)
    }

    fn wide_mul(&self, other: &i64) -> (i64, i64) {
        let product = i128::from(*self) * i128::from(*other);
        ((product >> 64) as i64, product as i64)
    }

    fn truncating_div(&self, divisor: &i64) -> (i64, i64) {
        (self / divisor, self % divisor)
    }
}

/// One of `+ - * // %`, negation or `abs`.
pub fn int_arithmetic<W: Word>(prim: Prim, operands: &[W]) -> Result<W, Fault> {
    let zero = W::from(0);
    let negative = |word: &W| *word < zero;
    let unless = |overflows: bool, result: W| if overflows { Err(Fault::Overflow) } else { Ok(result) };
    match (prim, operands) {
        (Prim::Add, [a, b]) => {
            let sum = a.wrapping_add(b);
            unless(negative(a) == negative(b) && negative(&sum) != negative(a), sum)
        }
        (Prim::Sub, [a, b]) => {
            let difference = a.wrapping_sub(b);
            unless(negative(a) != negative(b) && negative(&difference) != negative(a), difference)
        }
        (Prim::Mul, [a, b]) => {
            let (high, low) = a.wide_mul(b);
            unless(high != W::from(-i64::from(negative(&low))), low)
        }
        (Prim::Abs, [a]) if !negative(a) => Ok(a.clone()),
        (Prim::Neg | Prim::Abs, [a]) => int_arithmetic(Prim::Sub, &[zero, a.clone()]),
        (Prim::FloorDiv | Prim::Mod, [_, b]) if *b == zero => Err(Fault::DivisionByZero),
        (Prim::FloorDiv, [a, b]) if *b == W::from(-1) => int_arithmetic(Prim::Sub, &[zero, a.clone()]),
        (Prim::Mod, [_, b]) if *b == W::from(-1) => Ok(zero),
        (Prim::FloorDiv | Prim::Mod, [a, b]) => {
            let (mut quotient, mut remainder) = a.truncating_div(b);
            if remainder != zero && negative(&remainder) != negative(b) {
                (quotient, remainder) = (quotient.wrapping_sub(&W::from(1)), remainder.wrapping_add(b));
            }
            Ok(if prim == Prim::FloorDiv { quotient } else { remainder })
        }
        _ => unreachable!("{prim:?} does not take {} ints", operands.len()),
    }
}
