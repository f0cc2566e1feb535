//! The other proofs need one formula for all the paths, over ints that do not overflow, so their evaluator builds its
//! own. These laws hold its formulas to the interpreter's results.

use rw_ir::{Fault, Monoid, Op, Prim, Type, Value};

use super::ints::short_of;
use super::numbers::{AnyReal, AnyWord};
use super::paths::decide;
use super::values::{AnyValue, pair};
use super::{Definitions, OperatorLaw};
use crate::logic::truth;
use crate::symbolic::{Symbolic, apply, combine};

pub const LAWS: &[OperatorLaw] = &[
    OperatorLaw::new("prover_matches_int_arithmetic", int_arithmetic_matches),
    OperatorLaw::new("prover_division_floors", |_| division_floors()),
    OperatorLaw::new("prover_matches_comparison", comparison_matches),
    OperatorLaw::new("prover_matches_key_order", key_order_matches),
    OperatorLaw::new("prover_matches_monoids", monoids_match),
];

/// Each of the choices, on a path of its own.
fn one_of<T: Clone>(first: T, rest: &[T]) -> T {
    rest.iter().find(|_| super::paths::either()).cloned().unwrap_or(first)
}

/// A value that has no `nan` and no collection, in the evaluator's form.
fn formula(value: &AnyValue, ty: &Type) -> Symbolic {
    match (value, ty) {
        (Value::Bool(value), _) => truth(*value).into(),
        (Value::Real(real), _) if let Some(term) = real.term() => term.clone().into(),
        (Value::Optional(Some(payload)), Type::Optional(ty)) => Symbolic::some(formula(payload, ty)),
        (Value::Fields(fields), _) => {
            Symbolic::tuple(fields.iter().zip(ty.fields()).map(|(field, ty)| formula(field, ty)))
        }
        _ => Symbolic::zero(ty),
    }
}

fn int_arithmetic_matches(under: &Definitions) -> bool {
    let prim = one_of(Prim::Add, &[Prim::Sub, Prim::Mul, Prim::Neg, Prim::Abs]);
    let operands = ["a", "b"].map(AnyWord::input);
    let operands = &operands[..if matches!(prim, Prim::Neg | Prim::Abs) { 1 } else { 2 }];
    let stated = apply(prim, &operands.iter().map(|word| word.0.clone().into()).collect::<Vec<_>>(), &Type::Int);
    match (under.int_arithmetic)(prim, operands) {
        Ok(result) => !decide(stated.fails) && decide(stated.value.int().eq(&result.0)),
        Err(fault) => decide(stated.fails) == (fault != Fault::Overflow),
    }
}

/// The law that the interpreter's division obeys, and that only one quotient and remainder can.
fn division_floors() -> bool {
    let [a, b] = ["a", "b"].map(AnyWord::input);
    let operands = [a.0.clone().into(), b.0.clone().into()];
    let [quotient, rest] = [Prim::FloorDiv, Prim::Mod].map(|prim| apply(prim, &operands, &Type::Int));
    let by_zero = b == 0.into();
    let left_over = &a.0 - &b.0 * quotient.value.int();
    [quotient.fails, rest.fails].map(decide) == [by_zero; 2]
        && (by_zero || (short_of(&left_over, &b.0) && decide(rest.value.int().eq(&left_over))))
}

fn comparison_matches(under: &Definitions) -> bool {
    let prim = one_of(Prim::Eq, &[Prim::Ne, Prim::Lt, Prim::Le, Prim::Min, Prim::Max]);
    let ty = if matches!(prim, Prim::Min | Prim::Max) { &Type::Real } else { &Type::Bool };
    let operands = ["a", "b"].map(|name| under.any(name, &Type::Real, AnyReal::input));
    let stated = apply(prim, &operands.each_ref().map(|operand| formula(operand, &Type::Real)), ty);
    decide(stated.value.equals(&formula(&under.apply(Op::Prim(prim), ty, &operands.each_ref()), ty)))
}

fn key_order_matches(under: &Definitions) -> bool {
    let ty = &pair(Type::optional(Type::Real), Type::Bool);
    let [a, b] = &["a", "b"].map(|name| under.any(name, ty, AnyReal::input));
    (under.key_order)(a, b).is_lt() == decide(formula(a, ty).precedes(&formula(b, ty)))
}

fn monoids_match(under: &Definitions) -> bool {
    let candidate = Type::optional(pair(Type::Real, Type::Bool));
    let (monoid, ty) = &one_of(
        (Monoid::Fields([Monoid::Add, Monoid::Mul].into()), pair(Type::Real, Type::Real)),
        &[
            (Monoid::Fields([Monoid::Any, Monoid::All].into()), pair(Type::Bool, Type::Bool)),
            (Monoid::Min, candidate.clone()),
            (Monoid::Max, candidate.clone()),
            (Monoid::MinBy, candidate.clone()),
            (Monoid::MaxBy, candidate),
        ],
    );
    let [a, b] = &["a", "b"].map(|name| under.any(name, ty, AnyReal::input));
    let result = formula(&under.apply(Op::Combine(monoid.clone()), ty, &[a, b]), ty);
    combine(monoid, ty, &formula(a, ty), &formula(b, ty)).is_ok_and(|stated| decide(stated.value.equals(&result)))
}
