//! The meaning of each operation on scalars, over mathematical ints and reals.

use rw_ir::{Prim, Type};
use z3::ast::{Ast, Bool, Int, Real};

use super::{Outcome, Symbolic, Unsupported};
use crate::logic::{and, choose, folded, int, less, not, or, truth};

/// Whole powers up to this are written as products.
const LARGEST_POWER: u64 = 64;

pub fn real(value: f64) -> Result<Real, Unsupported> {
    // No binary fraction has more decimal places than this, so the text is exact.
    let digits = format!("{value:.1074}");
    let digits = digits.trim_end_matches('0').trim_end_matches('.');
    let exact = value.is_finite().then(|| Real::from_rational_str(digits, "1")).flatten();
    exact.ok_or(Unsupported("`inf` and `nan`"))
}

fn whole(value: i64) -> Real {
    Real::from_rational(value, 1)
}

/// An operation that has no formula is an unknown function of its name. It `fails` also where reals have no result.
pub fn apply(prim: Prim, operands: &[Symbolic], ty: &Type) -> Outcome {
    let opaque = || {
        let arguments: Vec<_> = operands.iter().flat_map(Symbolic::scalars).collect();
        Symbolic::unknown(&format!("#{prim:?}"), &arguments, ty, None)
    };
    let value = match (prim, operands, ty) {
        (Prim::Eq, [a, b], _) => Some(a.equals(b).into()),
        (Prim::Ne, [a, b], _) => Some(not(&a.equals(b)).into()),
        (Prim::Lt, [a, b], _) => Some(a.precedes(b).into()),
        (Prim::Le, [a, b], _) => Some(not(&b.precedes(a)).into()),
        (Prim::Min, [a, b], _) => Some(Symbolic::choose(&b.precedes(a), b, a)),
        (Prim::Max, [a, b], _) => Some(Symbolic::choose(&a.precedes(b), b, a)),
        (Prim::Not, [a], _) => Some(not(&a.bool()).into()),
        (Prim::BoolToInt, [a], _) => Some(choose(&a.bool(), &int(1), &int(0)).into()),
        (Prim::IntToReal, [a], _) => Some(folded(a.int().to_real()).into()),
        (Prim::RealToInt, [a], _) => {
            let (a, negative) = (a.real(), folded(a.real().lt(whole(0))));
            Some(choose(&negative, &folded(-folded(folded(-&a).to_int())), &folded(a.to_int())).into())
        }
        (_, _, Type::Int) => on_ints(prim, operands).map(|result| folded(result).into()),
        (_, _, Type::Real) => on_reals(prim, operands).map(|result| folded(result).into()),
        _ => None,
    };
    Outcome { value: value.unwrap_or_else(opaque), fails: is_undefined(prim, operands, ty) }
}

fn on_ints(prim: Prim, operands: &[Symbolic]) -> Option<Int> {
    let operands: Vec<_> = operands.iter().map(|operand| operand.scalar().as_int()).collect::<Option<_>>()?;
    // Z3 rounds so that the remainder is not negative, which is flooring for a positive divisor.
    let floored = |a: &Int, b: &Int| choose(&less(b, &int(0)), &folded(folded(-a).div(folded(-b))), &folded(a.div(b)));
    Some(match (prim, operands.as_slice()) {
        (Prim::Add, [a, b]) => a + b,
        (Prim::Sub, [a, b]) => a - b,
        (Prim::Mul, [a, b]) => a * b,
        (Prim::FloorDiv, [a, b]) => floored(a, b),
        (Prim::Mod, [a, b]) => a - folded(b * floored(a, b)),
        (Prim::Pow, [a, b]) => {
            let power = u64::try_from(b.as_i64()?).ok().filter(|&power| power <= LARGEST_POWER)?;
            (0..power).fold(int(1), |product, _| folded(product * a))
        }
        (Prim::Neg, [a]) => -a,
        (Prim::Abs, [a]) => choose(&less(a, &int(0)), &folded(-a), a),
        _ => return None,
    })
}

fn on_reals(prim: Prim, operands: &[Symbolic]) -> Option<Real> {
    let operands: Vec<_> = operands.iter().map(|operand| operand.scalar().as_real()).collect::<Option<_>>()?;
    let floor = |a: &Real| folded(folded(a.to_int()).to_real());
    let of = |prim: Prim, a: Real| apply(prim, &[a.into()], &Type::Real).value.real();
    Some(match (prim, operands.as_slice()) {
        (Prim::Add, [a, b]) => a + b,
        (Prim::Sub, [a, b]) => a - b,
        (Prim::Mul, [a, b]) => a * b,
        (Prim::Div, [a, b]) => a / b,
        (Prim::FloorDiv, [a, b]) => floor(&folded(a / b)),
        (Prim::Mod, [a, b]) => a - folded(b * floor(&folded(a / b))),
        (Prim::Pow, [a, b]) => {
            let Some(power) = whole_power(b) else {
                let other = Symbolic::unknown("#Pow", &[a.into(), b.into()], &Type::Real, None).real();
                return Some(choose(&folded(a.gt(whole(0))), &of(Prim::Exp, b * of(Prim::Log, a.clone())), &other));
            };
            let product = (0..power.unsigned_abs()).fold(whole(1), |product, _| folded(product * a));
            if power < 0 { whole(1) / product } else { product }
        }
        (Prim::Neg, [a]) => -a,
        (Prim::Abs, [a]) => choose(&folded(a.lt(whole(0))), &folded(-a), a),
        (Prim::Floor, [a]) => floor(a),
        (Prim::Ceil, [a]) => -floor(&folded(-a)),
        (Prim::Round, [a]) => {
            let raised = a + Real::from_rational(1, 2);
            let odd_tie = and(&raised.is_int(), &raised.to_int().modulo(int(2)).eq(int(1)));
            choose(&odd_tie, &(&raised - whole(1)), &floor(&raised)).simplify()
        }
        (Prim::Log1p, [a]) => of(Prim::Log, a + whole(1)),
        (Prim::Expm1, [a]) => of(Prim::Exp, a.clone()) - whole(1),
        _ => return None,
    })
}

fn whole_power(exponent: &Real) -> Option<i64> {
    let (power, 1) = exponent.as_rational()? else { return None };
    (power.unsigned_abs() <= LARGEST_POWER).then_some(power)
}

fn is_undefined(prim: Prim, operands: &[Symbolic], ty: &Type) -> Bool {
    let zero = Symbolic::zero(ty);
    match (prim, operands) {
        (Prim::Div | Prim::FloorDiv | Prim::Mod, [_, b]) => b.equals(&zero),
        (Prim::Pow, [_, b]) if *ty == Type::Int => b.precedes(&zero),
        (Prim::Pow, [a, b]) => {
            let root_of_negative = and(&a.precedes(&zero), &not(&folded(b.real().is_int())));
            or(&and(&a.equals(&zero), &b.precedes(&zero)), &root_of_negative)
        }
        (Prim::Sqrt, [a]) => a.precedes(&zero),
        (Prim::Log, [a]) => not(&zero.precedes(a)),
        (Prim::Log1p, [a]) => a.real().le(whole(-1)),
        (Prim::Asin | Prim::Acos, [a]) => or(&a.real().lt(whole(-1)), &a.real().gt(whole(1))),
        (Prim::Lgamma, [a]) => and(&not(&zero.precedes(a)), &a.real().is_int()),
        _ => truth(false),
    }
}
