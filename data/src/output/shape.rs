//! A value as users think of it, whichever way the compiler stores it.

use std::fmt;

use rw_ir::{Extent, Name, Type, Value};

use crate::cell::{date_text, timestamp_text};

#[derive(Clone)]
pub struct Typed<'a> {
    pub(super) value: Value,
    pub ty: &'a Type,
}

pub enum Shape<'a> {
    Scalar(Scalar),
    Record(Vec<(&'a str, Typed<'a>)>),
    Tuple(Vec<Typed<'a>>),
    /// A list or a set.
    Sequence {
        element: &'a Type,
        elements: Vec<Typed<'a>>,
    },
    /// In ascending order of keys.
    Dict {
        key: &'a Type,
        value: &'a Type,
        entries: Vec<(Typed<'a>, Typed<'a>)>,
    },
    Variant(&'a str, Option<Typed<'a>>),
}

#[derive(Clone)]
pub enum Scalar {
    Null,
    Bool(bool),
    Int(i64),
    Real(f64),
    Text(Name),
    /// A date or timestamp, in ISO 8601.
    Time(String),
}

/// Every digit, and no quotes.
impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scalar::Null => out.write_str("null"),
            Scalar::Bool(value) => value.fmt(out),
            Scalar::Int(value) => value.fmt(out),
            Scalar::Real(value) => out.write_str(&rw_ir::print::real(*value)),
            Scalar::Text(text) => out.write_str(text),
            Scalar::Time(text) => out.write_str(text),
        }
    }
}

impl<'a> Typed<'a> {
    pub fn new(value: &Value, ty: &'a Type) -> Typed<'a> {
        Typed { value: value.clone(), ty }
    }

    pub fn shape(&self) -> Shape<'a> {
        match (&self.value, self.ty) {
            (Value::Optional(None), _) => Shape::Scalar(Scalar::Null),
            (Value::Optional(Some(value)), Type::Optional(ty)) => Typed::new(value, ty).shape(),
            (Value::Bool(value), _) => Shape::Scalar(Scalar::Bool(*value)),
            (Value::Int(days), Type::Date) => Shape::Scalar(Scalar::Time(date_text(*days))),
            (Value::Int(time), Type::Timestamp) => Shape::Scalar(Scalar::Time(timestamp_text(*time))),
            (Value::Int(value), _) => Shape::Scalar(Scalar::Int(*value)),
            (Value::Real(value), _) => Shape::Scalar(Scalar::Real(*value)),
            (Value::Text(text), _) => Shape::Scalar(Scalar::Text(text.clone())),
            (Value::Fields(values), Type::Record(fields)) => Shape::Record(
                fields.iter().zip(&**values).map(|((name, ty), value)| (&**name, Typed::new(value, ty))).collect(),
            ),
            (Value::Fields(values), Type::Tuple(types)) => {
                Shape::Tuple(values.iter().zip(&**types).map(|(value, ty)| Typed::new(value, ty)).collect())
            }
            (Value::Variant(position, payload), Type::Variant(tags)) => {
                let (tag, ty) = &tags[*position];
                Shape::Variant(tag, (!ty.is_unit()).then(|| Typed::new(payload, ty)))
            }
            (Value::List(values), Type::List(value, Extent::Keys(keys))) => {
                let mut pairs: Vec<_> = keys.iter().zip(&**values).collect();
                pairs.sort_by_key(|(key, _)| *key);
                let entry = |(key, element): (&Name, _)| {
                    (Typed { value: Value::Text(key.clone()), ty: &Type::Text }, Typed::new(element, value))
                };
                Shape::Dict { key: &Type::Text, value, entries: pairs.into_iter().map(entry).collect() }
            }
            (Value::List(values), Type::List(element, _)) => {
                Shape::Sequence { element, elements: values.iter().map(|value| Typed::new(value, element)).collect() }
            }
            (Value::Dict(set), Type::Dict(element, value)) if value.is_unit() => {
                Shape::Sequence { element, elements: set.keys().map(|key| Typed::new(key, element)).collect() }
            }
            (Value::Dict(dict), Type::Dict(key, value)) => {
                let entries = dict.iter().map(|(k, v)| (Typed::new(k, key), Typed::new(v, value))).collect();
                Shape::Dict { key, value, entries }
            }
            (value, ty) => unreachable!("{value:?} is not of type {ty}"),
        }
    }
}
