//! Values: what the interpreter computes with, and what every back end returns.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Fault, Name, Span};

/// A value, to be read with its [`Type`](crate::Type). `R` stands for the reals.
#[derive(Clone, Debug)]
pub enum Value<R = f64> {
    Bool(bool),
    /// An int, date or timestamp.
    Int(i64),
    Real(R),
    Text(Name),
    Optional(Option<Arc<Value<R>>>),
    /// A tuple or record.
    Fields(Arc<[Value<R>]>),
    /// The position of the tag, and the payload.
    Variant(usize, Arc<Value<R>>),
    List(Arc<Vec<Value<R>>>),
    Dict(Arc<BTreeMap<Value<R>, Value<R>>>),
}

/// The total order that reals have as keys.
pub trait KeyOrder: PartialOrd {
    /// Both zeros are one key. So are all NaNs, which come last.
    fn key_order(&self, other: &Self) -> Ordering {
        let is_nan = |real: &Self| real.partial_cmp(real).is_none();
        self.partial_cmp(other).unwrap_or_else(|| is_nan(self).cmp(&is_nan(other)))
    }
}

impl KeyOrder for f64 {}

/// The key order, extended to all values of one type. `null` comes last.
impl<R: KeyOrder> Ord for Value<R> {
    fn cmp(&self, other: &Self) -> Ordering {
        use Value::*;
        match (self, other) {
            (Bool(a), Bool(b)) => a.cmp(b),
            (Int(a), Int(b)) => a.cmp(b),
            (Real(a), Real(b)) => a.key_order(b),
            (Text(a), Text(b)) => a.cmp(b),
            (Optional(a), Optional(b)) => (a.is_none(), a).cmp(&(b.is_none(), b)),
            (Fields(a), Fields(b)) => a.cmp(b),
            (Variant(a, x), Variant(b, y)) => (a, x).cmp(&(b, y)),
            (List(a), List(b)) => a.cmp(b),
            (Dict(a), Dict(b)) => a.cmp(b),
            _ => unreachable!("only values of one type are compared"),
        }
    }
}

impl<R: KeyOrder> PartialOrd for Value<R> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<R: KeyOrder> PartialEq for Value<R> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<R: KeyOrder> Eq for Value<R> {}

/// A run that stopped, and where.
#[derive(Clone, Debug)]
pub struct Failure {
    pub fault: Fault,
    pub details: Vec<Value>,
    pub span: Span,
}

impl Failure {
    pub fn interruption() -> Failure {
        Failure { fault: Fault::Interrupted, details: Vec::new(), span: Span::default() }
    }

    pub fn message(&self) -> String {
        let template = match &self.fault {
            Fault::Overflow => "int overflow: the result does not fit in 64 bits",
            Fault::DivisionByZero => "an int is divided by zero",
            Fault::NegativeExponent => "an int is raised to a negative power",
            Fault::NotAnInt => "{} cannot be turned into an int",
            Fault::IndexOutOfRange => "index {} is out of range for a list of {} elements",
            Fault::LengthsDiffer => "these lists have different lengths, {} and {}",
            Fault::RepeatedKey => "a key is repeated in this dictionary",
            Fault::OutOfMemory if let [Value::Text(operation)] = &self.details[..] => {
                return format!("there is not enough memory for {operation}");
            }
            Fault::OutOfMemory => "there is not enough memory for this value",
            Fault::Interrupted => "interrupted",
            Fault::Stated { message, .. } => message,
        };
        let mut details = self.details.iter().map(|detail| match detail {
            Value::Bool(value) => value.to_string(),
            Value::Int(value) => value.to_string(),
            Value::Real(value) => crate::print::real(*value),
            Value::Text(value) => format!("{value:?}"),
            _ => "a value".into(),
        });
        let mut pieces = template.split("{}");
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |message, piece| message + &details.next().unwrap_or_default() + piece)
    }

    pub fn help(&self) -> Option<&str> {
        match &self.fault {
            Fault::Overflow => Some("use `real(…)` on an operand to compute with reals"),
            Fault::DivisionByZero => Some("test the divisor first, as in `if d != 0 then n // d else 0`"),
            Fault::NegativeExponent => Some("make the base a real, as in `2.0 ** n`"),
            Fault::NotAnInt => Some("filter out the values that are `nan` or infinite first"),
            Fault::IndexOutOfRange => Some("positions go from 0 to `len(xs) - 1`, and negative ones do not wrap"),
            Fault::RepeatedKey => {
                Some("to add the values of equal keys, use `sum({k: v} for …)`; to collect them, use `group`")
            }
            Fault::OutOfMemory => {
                Some("`--memory-limit` sets how much a run may take; by default, most of the machine's")
            }
            Fault::LengthsDiffer | Fault::Interrupted => None,
            Fault::Stated { help, .. } => help.as_deref(),
        }
    }
}
