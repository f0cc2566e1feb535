//! The laws of monoids and semirings, which the rules assume of folds.

use rw_interp::Real;
use rw_ir::{Monoid, Op, Prim, Type, Value};

use super::numbers::AnyReal;
use super::values::{AnyValue, KEYS, is_null, pair, same};
use super::{Definitions, OperatorLaw};

pub const LAWS: &[OperatorLaw] = &[
    OperatorLaw::new("reals_are_semiring", |under| semiring(under, &Type::Real, Monoid::Add, Monoid::Mul)),
    OperatorLaw::new("bools_are_semiring", |under| semiring(under, &Type::Bool, Monoid::Any, Monoid::All)),
    OperatorLaw::new("records_are_semiring", |under| {
        let [add, multiply] = [Monoid::Add, Monoid::Mul].map(|each| Monoid::Fields([each.clone(), each].into()));
        semiring(under, &pair(Type::Real, Type::Real), add, multiply)
    }),
    OperatorLaw::new("min_is_monoid", |under| choice(under, &Type::Real, Monoid::Min)),
    OperatorLaw::new("max_is_monoid", |under| choice(under, &Type::Real, Monoid::Max)),
    OperatorLaw::new("argmin_is_monoid", |under| choice(under, &pair(Type::Real, Type::Bool), Monoid::MinBy)),
    OperatorLaw::new("argmax_is_monoid", |under| choice(under, &pair(Type::Real, Type::Bool), Monoid::MaxBy)),
    OperatorLaw::new("dictionary_sum_is_monoid", |under| {
        let sum = Operation { under, ty: &totals(), monoid: Monoid::Add.by_key() };
        sum.is_monoid_on(&sum.operands(AnyReal::input))
    })
    .up_to(KEYS),
    OperatorLaw::new("lookup_distributes_over_sum", lookup_distributes_over_sum).up_to(KEYS),
];

struct Operation<'a> {
    under: &'a Definitions,
    ty: &'a Type,
    monoid: Monoid,
}

impl Operation<'_> {
    fn of(&self, a: &AnyValue, b: &AnyValue) -> AnyValue {
        self.under.apply(Op::Combine(self.monoid.clone()), self.ty, &[a, b])
    }

    fn identity(&self) -> AnyValue {
        self.under.apply(Op::Identity(self.monoid.clone(), self.ty.clone()), self.ty, &[])
    }

    fn operands(&self, real: fn(&str) -> AnyReal) -> [AnyValue; 3] {
        ["a", "b", "c"].map(|name| self.under.any(name, self.ty, real))
    }

    /// It must also commute if the optimiser believes so.
    fn is_monoid_on(&self, [a, b, c]: &[AnyValue; 3]) -> bool {
        same(&self.of(&self.of(a, b), c), &self.of(a, &self.of(b, c)))
            && same(&self.of(a, &self.identity()), a)
            && same(&self.of(&self.identity(), a), a)
            && (!self.monoid.commutes() || same(&self.of(a, b), &self.of(b, a)))
    }
}

fn totals() -> Type {
    Type::dict(Type::Real, Type::Real)
}

fn semiring(under: &Definitions, ty: &Type, add: Monoid, multiply: Monoid) -> bool {
    let [sum, product] = [add, multiply].map(|monoid| Operation { under, ty, monoid });
    let operands = sum.operands(AnyReal::input);
    let [a, b, c] = &operands;
    sum.is_monoid_on(&operands)
        && product.is_monoid_on(&operands)
        && same(&product.of(a, &sum.of(b, c)), &sum.of(&product.of(a, b), &product.of(a, c)))
        && same(&product.of(a, &sum.identity()), &sum.identity())
}

/// A monoid that picks one of its operands, which may be `nan` or `null`.
fn choice(under: &Definitions, candidate: &Type, monoid: Monoid) -> bool {
    let pick = Operation { under, ty: &Type::optional(candidate.clone()), monoid };
    let operands = pick.operands(AnyReal::input_or_nan);
    let [a, b, _] = &operands;
    pick.is_monoid_on(&operands) && is_null(&pick.identity()) && [a, b].iter().any(|one| same(&pick.of(a, b), one))
}

/// A key is in a sum if it is in either term, and `w * (a + b)[k] == w * a[k] + w * b[k]`, where an absent key gives 0.
fn lookup_distributes_over_sum(under: &Definitions) -> bool {
    let sum = Operation { under, ty: &totals(), monoid: Monoid::Add.by_key() };
    let [a, b] = &["a", "b"].map(|name| under.any(name, sum.ty, AnyReal::input));
    let (key, weight) = (under.any("key", &Type::Real, AnyReal::input), AnyReal::input("w"));
    let found =
        [a, b, &sum.of(a, b)].map(|entries| under.apply(Op::Get, &Type::optional(Type::Real), &[entries, &key]));
    let [in_a, in_b, in_sum] = found.each_ref().map(|found| match under.apply(Op::Unwrap, &Type::Real, &[found]) {
        Value::Real(value) => Some(AnyReal::binary(Prim::Mul, &weight, &value)),
        _ => None,
    });
    is_null(&found[2]) == (is_null(&found[0]) && is_null(&found[1]))
        && in_a.zip(in_b).is_some_and(|(a, b)| in_sum == Some(AnyReal::binary(Prim::Add, &a, &b)))
}
