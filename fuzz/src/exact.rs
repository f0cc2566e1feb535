//! Rationals, on which a right optimiser changes nothing at all.

use std::cell::Cell;
use std::cmp::Ordering;

use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};
use rw_interp::Real;
use rw_ir::{Inputs, KeyOrder, Op, Prim, Program};

use crate::ball::is_short;

/// Repeated squaring doubles a number's digits, so it is rounded once it has this many bits.
const MOST_BITS: u64 = 2048;

thread_local! {
    static HAS_ROUNDED: Cell<bool> = const { Cell::new(false) };
}

#[derive(Clone, Debug)]
enum Exact {
    Ratio(BigRational),
    /// What is not finite, or not known to be rational.
    Rounded(f64),
}

/// Whether a plan gives another result than the program as written, if that uses only rational arithmetic.
pub fn differs_on_rationals(written: &Program, plan: &Program, inputs: &dyn Inputs) -> Option<bool> {
    let ops = |program: &Program| {
        program.terms.reachable(program.root).into_iter().map(|term| program.terms.op(term).clone()).collect::<Vec<_>>()
    };
    let as_written = ops(written);
    // The kernels compute with floats, and so did the folding that made a new constant.
    let rounds = |op: &Op| match op {
        Op::Real(bits) => {
            let value = f64::from_bits(*bits);
            value.is_finite() && !is_short(value) && !as_written.contains(op)
        }
        other => matches!(other, Op::Dense(_)),
    };
    if as_written.iter().chain(&ops(plan)).any(rounds) {
        return None;
    }
    HAS_ROUNDED.set(false);
    let expected = rw_interp::evaluate::<Exact>(&written.terms, written.root, inputs).ok()?;
    if HAS_ROUNDED.get() {
        return None;
    }
    Some(rw_interp::evaluate::<Exact>(&plan.terms, plan.root, inputs).ok()? != expected)
}

fn rounded(value: f64) -> Exact {
    HAS_ROUNDED.set(true);
    Exact::Rounded(value)
}

impl Real for Exact {
    fn from_f64(value: f64) -> Exact {
        BigRational::from_float(value).map_or_else(|| rounded(value), Exact::Ratio)
    }

    fn from_int(value: i64) -> Exact {
        Exact::Ratio(BigRational::from_integer(value.into()))
    }

    fn to_f64(&self) -> f64 {
        match self {
            Exact::Ratio(ratio) => ratio.to_f64().unwrap_or(f64::NAN),
            Exact::Rounded(value) => *value,
        }
    }

    fn truncate(&self) -> Option<i64> {
        match self {
            Exact::Ratio(ratio) => ratio.to_integer().to_i64(),
            Exact::Rounded(value) => value.truncate(),
        }
    }

    fn unary(prim: Prim, a: &Exact) -> Exact {
        match (prim, a) {
            (Prim::Neg, Exact::Ratio(a)) => Exact::Ratio(-a),
            (Prim::Abs, Exact::Ratio(a)) => Exact::Ratio(a.abs()),
            (Prim::Floor, Exact::Ratio(a)) => Exact::Ratio(a.floor()),
            (Prim::Ceil, Exact::Ratio(a)) => Exact::Ratio(a.ceil()),
            _ => rounded(f64::unary(prim, &a.to_f64())),
        }
    }

    fn binary(prim: Prim, a: &Exact, b: &Exact) -> Exact {
        let ratio = match (prim, a, b) {
            (Prim::Add, Exact::Ratio(a), Exact::Ratio(b)) => Some(a + b),
            (Prim::Sub, Exact::Ratio(a), Exact::Ratio(b)) => Some(a - b),
            (Prim::Mul, Exact::Ratio(a), Exact::Ratio(b)) => Some(a * b),
            (Prim::Div, Exact::Ratio(a), Exact::Ratio(b)) if !b.is_zero() => Some(a / b),
            (Prim::Pow, Exact::Ratio(a), Exact::Ratio(b)) if b.is_integer() => {
                b.to_u8().map(|times| a.pow(times.into()))
            }
            _ => None,
        };
        let ratio = ratio.filter(|ratio| ratio.numer().bits().max(ratio.denom().bits()) <= MOST_BITS);
        ratio.map_or_else(|| rounded(f64::binary(prim, &a.to_f64(), &b.to_f64())), Exact::Ratio)
    }
}

impl PartialEq for Exact {
    fn eq(&self, other: &Exact) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Exact {
    fn partial_cmp(&self, other: &Exact) -> Option<Ordering> {
        match (self, other) {
            (Exact::Ratio(a), Exact::Ratio(b)) => Some(a.cmp(b)),
            _ => self.to_f64().partial_cmp(&other.to_f64()),
        }
    }
}

impl KeyOrder for Exact {
    fn key_order(&self, other: &Exact) -> Ordering {
        self.partial_cmp(other).unwrap_or_else(|| self.to_f64().key_order(&other.to_f64()))
    }
}

#[cfg(test)]
mod tests {
    use rw_interp::NoInputs;
    use rw_ir::Terms;

    use super::*;

    fn program(steps: &[(Prim, f64)]) -> Program {
        let mut terms = Terms::default();
        let one = terms.real(1.0);
        let root = steps.iter().fold(one, |value, &(prim, operand)| {
            let operand = terms.real(operand);
            terms.prim(prim, &[value, operand])
        });
        Program { terms, root }
    }

    #[test]
    fn rounding_is_no_difference_and_hides_none() {
        let differs = |written: &[_]| differs_on_rationals(&program(written), &program(&[]), &NoInputs);
        assert_eq!(differs(&[(Prim::Div, 49.0), (Prim::Mul, 49.0)]), Some(false));
        assert_eq!(differs(&[(Prim::Add, 1e-30)]), Some(true));
        assert_eq!(differs(&[(Prim::Pow, 0.5)]), None);
    }
}
