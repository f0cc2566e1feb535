//! The meaning of each operation on scalars.

use std::cmp::Ordering;

use rw_ir::Value::{Bool, Int};
use rw_ir::{Fault, Prim, Value};

use crate::{Real, int_arithmetic};

/// A fault and its details, before it has a place.
pub type Stop = (Fault, Vec<Value>);

pub fn apply<R: Real>(prim: Prim, operands: &[Value<R>]) -> Result<Value<R>, Stop> {
    if let Some(result) = crate::library::apply(prim, operands) {
        return Ok(result);
    }
    let on_ints = |ints: &[i64]| int_arithmetic(prim, ints).map(Int).map_err(|fault| (fault, Vec::new()));
    Ok(match (prim, operands) {
        (Prim::Eq, [a, b]) => Bool(compare(a, b) == Some(Ordering::Equal)),
        (Prim::Ne, [a, b]) => Bool(compare(a, b) != Some(Ordering::Equal)),
        (Prim::Lt, [a, b]) => Bool(compare(a, b).is_some_and(Ordering::is_lt)),
        (Prim::Le, [a, b]) => Bool(compare(a, b).is_some_and(Ordering::is_le)),
        (Prim::Min, [a, b]) => if beats(b, a, Ordering::Less) { b } else { a }.clone(),
        (Prim::Max, [a, b]) => if beats(b, a, Ordering::Greater) { b } else { a }.clone(),
        (Prim::Not, [Bool(a)]) => Bool(!a),
        (Prim::BoolToInt, [Bool(a)]) => Int(i64::from(*a)),
        (Prim::IntToReal, [Int(a)]) => Value::Real(R::from_int(*a)),
        (Prim::RealToInt, [Value::Real(a)]) if !a.to_f64().is_finite() => {
            return Err((Fault::NotAnInt, vec![Value::Real(a.to_f64())]));
        }
        (Prim::RealToInt, [Value::Real(a)]) => fitted(a.truncate())?,
        (_, [Value::Real(a)]) => Value::Real(R::unary(prim, a)),
        (_, [Value::Real(a), Value::Real(b)]) => Value::Real(R::binary(prim, a, b)),
        (Prim::Pow, [Int(_), Int(..0)]) => return Err((Fault::NegativeExponent, Vec::new())),
        // Past 64 only the parity matters: the bases 0, 1 and -1 survive, and all others overflow.
        (Prim::Pow, [Int(a), Int(b)]) => fitted(a.checked_pow((*b).min(64 + b % 2) as u32))?,
        (_, [Int(a)]) => on_ints(&[*a])?,
        (_, [Int(a), Int(b)]) => on_ints(&[*a, *b])?,
        _ => unreachable!("{prim:?} does not take {operands:?}"),
    })
}

/// An int result, or the overflow if there is none.
pub fn fitted<R>(result: Option<i64>) -> Result<Value<R>, Stop> {
    result.map(Int).ok_or((Fault::Overflow, Vec::new()))
}

/// The order of the comparison operators, in which `nan` is beside everything.
fn compare<R: Real>(a: &Value<R>, b: &Value<R>) -> Option<Ordering> {
    match (a, b) {
        (Value::Real(a), Value::Real(b)) => a.partial_cmp(b),
        _ => Some(a.cmp(b)),
    }
}

/// Whether a later key takes the place of an earlier one, when the least or the greatest is `wanted`.
pub fn beats<R: Real>(later: &Value<R>, earlier: &Value<R>, wanted: Ordering) -> bool {
    match (later, earlier) {
        (Value::Real(a), Value::Real(b)) if a.is_nan() || b.is_nan() => !b.is_nan(),
        (Value::Fields(a), Value::Fields(b)) => {
            a.iter().zip(b.iter()).find(|(a, b)| a != b).is_some_and(|(a, b)| beats(a, b, wanted))
        }
        (Value::Optional(Some(a)), Value::Optional(Some(b))) => beats(a, b, wanted),
        _ => later.cmp(earlier) == wanted,
    }
}
