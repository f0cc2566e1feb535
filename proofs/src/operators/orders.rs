//! The laws of comparison, of the key order, of `min` and `max`, and of missing values.

use rw_interp::Real;
use rw_ir::{Op, Prim, Type, Value};

use super::numbers::AnyReal;
use super::paths::decide;
use super::values::{AnyValue, is_nan, is_null, pair, same};
use super::{Definitions, OperatorLaw};

pub const LAWS: &[OperatorLaw] = &[
    OperatorLaw::new("comparison_is_total_order", comparison_is_total_order),
    OperatorLaw::new("comparison_with_nan_is_false", comparison_with_nan_is_false),
    OperatorLaw::new("key_order_is_total", |under| key_order_is_total(under, &Type::optional(Type::Real))),
    OperatorLaw::new("key_order_of_pairs_is_total", |under| key_order_is_total(under, &pair(Type::Real, Type::Real))),
    OperatorLaw::new("keys_ascend_then_nan_then_null", keys_ascend_then_nan_then_null),
    OperatorLaw::new("min_is_least_or_nan", |under| extreme(under, Prim::Min)),
    OperatorLaw::new("max_is_greatest_or_nan", |under| extreme(under, Prim::Max)),
    OperatorLaw::new("missing_value_unwraps_to_zero", missing_value_unwraps_to_zero),
    OperatorLaw::new("null_and_nan_are_keys", null_and_nan_are_keys),
];

fn comparison_is_total_order(under: &Definitions) -> bool {
    let [a, b, c] = &["a", "b", "c"].map(|name| under.any(name, &Type::Real, AnyReal::input));
    let is = |prim, a, b| under.test(Op::Prim(prim), &[a, b]);
    let exactly_one = [is(Prim::Lt, a, b), same(a, b), is(Prim::Lt, b, a)].iter().filter(|&&holds| holds).count() == 1;
    exactly_one
        && (!(is(Prim::Lt, a, b) && is(Prim::Lt, b, c)) || is(Prim::Lt, a, c))
        && is(Prim::Lt, a, b) == below(a, b)
        && is(Prim::Le, a, b) != is(Prim::Lt, b, a)
        && is(Prim::Eq, a, b) == same(a, b)
        && is(Prim::Ne, a, b) != same(a, b)
}

fn comparison_with_nan_is_false(under: &Definitions) -> bool {
    let [a, b] = &["a", "b"].map(|name| under.any(name, &Type::Real, AnyReal::input_or_nan));
    let results = || [Prim::Lt, Prim::Le, Prim::Eq, Prim::Ne].map(|prim| under.test(Op::Prim(prim), &[a, b]));
    !(is_nan(a) || is_nan(b)) || results() == [false, false, false, true]
}

fn key_order_is_total(under: &Definitions, ty: &Type) -> bool {
    let [a, b, c] = &["a", "b", "c"].map(|name| under.any(name, ty, AnyReal::input_or_nan));
    let order = under.key_order;
    let first = order(a, b);
    first == order(b, a).reverse()
        && first.is_eq() == same(a, b)
        && (first.is_gt() || order(b, c).is_gt() || order(a, c).is_le())
}

fn keys_ascend_then_nan_then_null(under: &Definitions) -> bool {
    let [a, b] = &["a", "b"].map(|name| under.any(name, &Type::optional(Type::Real), AnyReal::input_or_nan));
    let comes_first = match (a, b) {
        (Value::Optional(Some(a)), Value::Optional(Some(b))) => below(a, b) || (is_nan(b) && !is_nan(a)),
        _ => is_null(b) && !is_null(a),
    };
    (under.key_order)(a, b).is_lt() == comes_first
}

/// Mathematical `<`, which is false of anything but two numbers.
fn below(a: &AnyValue, b: &AnyValue) -> bool {
    let (Value::Real(a), Value::Real(b)) = (a, b) else { return false };
    a.term().zip(b.term()).is_some_and(|(a, b)| decide(a.lt(b)))
}

fn extreme(under: &Definitions, prim: Prim) -> bool {
    let [a, b] = &["a", "b"].map(|name| under.any(name, &Type::Real, AnyReal::input_or_nan));
    let result = &under.apply(Op::Prim(prim), &Type::Real, &[a, b]);
    let passes = |operand| if prim == Prim::Min { below(operand, result) } else { below(result, operand) };
    is_nan(result) == (is_nan(a) || is_nan(b)) && (same(result, a) || same(result, b)) && !passes(a) && !passes(b)
}

fn missing_value_unwraps_to_zero(under: &Definitions) -> bool {
    let optional = Type::optional(Type::Real);
    let a = &under.any("a", &Type::Real, AnyReal::input_or_nan);
    let (present, null) =
        (under.apply(Op::Some, &optional, &[a]), under.apply(Op::Zero(optional.clone()), &optional, &[]));
    let unwrap = |value| under.apply(Op::Unwrap, &Type::Real, &[value]);
    under.test(Op::IsSome, &[&present])
        && !under.test(Op::IsSome, &[&null])
        && same(&unwrap(&present), a)
        && same(&unwrap(&null), &Value::Real(AnyReal::from_int(0)))
}

/// A lookup finds an entry exactly if the keys are the same.
fn null_and_nan_are_keys(under: &Definitions) -> bool {
    let optional = Type::optional(Type::Real);
    let [key, sought] = &["key", "sought"].map(|name| under.any(name, &optional, AnyReal::input_or_nan));
    let value = under.any("value", &Type::Real, AnyReal::input);
    let entry = under.apply(Op::Entry, &Type::dict(optional.clone(), Type::Real), &[key, &value]);
    let expected = Value::Optional(same(key, sought).then(|| value.into()));
    same(&under.apply(Op::Get, &optional, &[&entry, sought]), &expected)
}
