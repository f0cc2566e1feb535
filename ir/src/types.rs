//! The types of terms.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A field, tag, column or table name, or a text value.
pub type Name = Arc<str>;

/// Types are compared exactly: the IR converts nothing silently.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Type {
    /// The type with no values: the element of `[]`, the payload of a bare `null`. It takes no space.
    Never,
    Bool,
    Int,
    Real,
    Text,
    /// Days since 1970-01-01.
    Date,
    /// Microseconds since 1970-01-01T00:00:00 UTC.
    Timestamp,
    /// A type variable of a rule or an inverse, whose values can only be compared and passed on. No plan has one.
    Variable(char),
    Optional(Arc<Type>),
    Tuple(Arc<[Type]>),
    Record(Arc<[(Name, Type)]>),
    /// Tags in ascending order, each with its payload, which is the unit if there is none.
    Variant(Arc<[(Name, Type)]>),
    List(Arc<Type>, Extent),
    /// A set is a dictionary whose values are the unit.
    Dict(Arc<Type>, Arc<Type>),
}

/// What the type says of a list's length.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Extent {
    Any,
    Fixed(usize),
    /// A keyed vector: to users, a dictionary with these distinct keys, which need not be in order.
    Keys(Arc<[Name]>),
}

impl Extent {
    pub fn length(&self) -> Option<usize> {
        match self {
            Extent::Any => None,
            Extent::Fixed(length) => Some(*length),
            Extent::Keys(keys) => Some(keys.len()),
        }
    }
}

impl Type {
    pub fn unit() -> Type {
        Type::Tuple(Arc::new([]))
    }

    pub fn optional(payload: Type) -> Type {
        Type::Optional(Arc::new(payload))
    }

    pub fn list(element: Type, extent: Extent) -> Type {
        Type::List(Arc::new(element), extent)
    }

    pub fn dict(key: Type, value: Type) -> Type {
        Type::Dict(Arc::new(key), Arc::new(value))
    }

    pub fn is_unit(&self) -> bool {
        matches!(self, Type::Tuple(fields) if fields.is_empty())
    }

    pub fn is_scalar(&self) -> bool {
        matches!(
            self,
            Type::Bool | Type::Int | Type::Real | Type::Text | Type::Date | Type::Timestamp | Type::Variable(_)
        )
    }

    /// Whether values of this type can be dictionary keys, and so have the key order.
    pub fn is_key(&self) -> bool {
        match self {
            Type::Optional(payload) => payload.is_key(),
            Type::Tuple(_) | Type::Record(_) => self.fields().all(Type::is_key),
            other => other.is_scalar() || *other == Type::Never,
        }
    }

    /// The type of a tuple's or record's field.
    pub fn field(&self, position: usize) -> Option<&Type> {
        match self {
            Type::Tuple(fields) => fields.get(position),
            Type::Record(fields) => fields.get(position).map(|(_, ty)| ty),
            _ => None,
        }
    }

    /// The fields of a tuple or record. Other types have none.
    pub fn fields(&self) -> impl Iterator<Item = &Type> {
        (0..).map_while(|position| self.field(position))
    }

    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::List(element, _) => Some(element),
            _ => None,
        }
    }

    /// The length of a list, if the type fixes it.
    pub fn length(&self) -> Option<usize> {
        match self {
            Type::List(_, extent) => extent.length(),
            _ => None,
        }
    }
}

/// Types as users read them in messages.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn joined(parts: impl Iterator<Item = String>, separator: &str) -> String {
            parts.collect::<Vec<_>>().join(separator)
        }
        match self {
            Type::Never => out.write_str("nothing"),
            Type::Bool => out.write_str("bool"),
            Type::Int => out.write_str("int"),
            Type::Real => out.write_str("real"),
            Type::Text => out.write_str("string"),
            Type::Date => out.write_str("date"),
            Type::Timestamp => out.write_str("timestamp"),
            Type::Variable(letter) => write!(out, "{letter}"),
            Type::Optional(payload) if **payload == Type::Never => out.write_str("null"),
            Type::Optional(payload) => write!(out, "{payload}?"),
            Type::Tuple(fields) => write!(out, "({})", joined(fields.iter().map(Type::to_string), ", ")),
            Type::Record(fields) => {
                write!(out, "{{{}}}", joined(fields.iter().map(|(name, ty)| format!("{name}: {ty}")), ", "))
            }
            Type::Variant(tags) => {
                let tag =
                    |(tag, ty): &(Name, Type)| if ty.is_unit() { format!("@{tag}") } else { format!("@{tag}({ty})") };
                out.write_str(&joined(tags.iter().map(tag), " | "))
            }
            Type::List(value, Extent::Keys(_)) => write!(out, "dict[string, {value}]"),
            Type::List(element, _) => write!(out, "list[{element}]"),
            Type::Dict(key, value) if value.is_unit() => write!(out, "set[{key}]"),
            Type::Dict(key, value) => write!(out, "dict[{key}, {value}]"),
        }
    }
}
