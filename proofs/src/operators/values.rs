//! Arbitrary values for a law to speak of, and what it means for two to be the same.

use std::sync::Arc;

use rw_ir::{Op, Type, Value};

use super::Definitions;
use super::numbers::AnyReal;
use super::paths::{decide, either, note_word, unmodelled};

pub type AnyValue = Value<AnyReal>;

/// A dictionary has any subset of this many keys, which are the same unknowns for all dictionaries.
pub const KEYS: usize = 2;

impl Definitions {
    /// An operator that the law expects not to fail. If it does, the law is not proved.
    pub fn apply(&self, op: Op, ty: &Type, operands: &[&AnyValue]) -> AnyValue {
        let operands = operands.iter().map(|&operand| operand.clone()).collect();
        (self.operate)(&op, ty, operands).unwrap_or_else(|(fault, _)| {
            unmodelled(&format!("the fault {fault:?}"));
            Value::Optional(None)
        })
    }

    pub fn test(&self, op: Op, operands: &[&AnyValue]) -> bool {
        matches!(self.apply(op, &Type::Bool, operands), Value::Bool(true))
    }

    /// Any value of a type. `real` makes its reals.
    pub fn any(&self, name: &str, ty: &Type, real: fn(&str) -> AnyReal) -> AnyValue {
        match ty {
            Type::Real => Value::Real(real(name)),
            Type::Bool => {
                let value = either();
                note_word(name, if value { "true" } else { "false" });
                Value::Bool(value)
            }
            Type::Optional(payload) if either() => Value::Optional(Some(self.any(name, payload, real).into())),
            Type::Optional(_) => {
                note_word(name, "null");
                Value::Optional(None)
            }
            Type::Dict(key, value) => (0..KEYS).fold(Value::Dict(Arc::default()), |entries, position| {
                if either() {
                    return entries;
                }
                let key_name = format!("key{position}");
                let value = self.any(&format!("{name}[{key_name}]"), value, real);
                self.apply(Op::Insert, ty, &[&entries, &self.any(&key_name, key, AnyReal::input), &value])
            }),
            _ => Value::Fields(
                ty.fields().enumerate().map(|(at, field)| self.any(&format!("{name}.{at}"), field, real)).collect(),
            ),
        }
    }
}

pub fn pair(first: Type, second: Type) -> Type {
    Type::Tuple([first, second].into())
}

/// Equality part by part, with `nan` the same as itself. It does not use the key order, of which it is the test.
pub fn same(a: &AnyValue, b: &AnyValue) -> bool {
    match (a, b) {
        (Value::Bool(a), Value::Bool(b)) => a == b,
        (Value::Real(a), Value::Real(b)) => match (a.term(), b.term()) {
            (Some(a), Some(b)) => decide(a.eq(b)),
            (a, b) => a.is_none() && b.is_none(),
        },
        (Value::Optional(Some(a)), Value::Optional(Some(b))) => same(a, b),
        (Value::Optional(None), Value::Optional(None)) => true,
        (Value::Fields(a), Value::Fields(b)) => a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same(a, b)),
        (Value::Dict(a), Value::Dict(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same(a.0, b.0) && same(a.1, b.1))
        }
        _ => false,
    }
}

pub fn is_nan(value: &AnyValue) -> bool {
    matches!(value, Value::Real(real) if real.term().is_none())
}

pub fn is_null(value: &AnyValue) -> bool {
    matches!(value, Value::Optional(None))
}
