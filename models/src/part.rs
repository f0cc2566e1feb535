//! What a fit gives: its type as model files state it, and a way to read its parts.

use itertools::Itertools;
use rw_data::output::{self, Typed};
use rw_driver::{Blame, Error};
use rw_ir::{Extent, Type, Value};
use serde::{Deserialize, Serialize};

use crate::database::elements;
use crate::description::Kind;

/// Unlike the compiler's own types, this is part of the file format.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// What an empty collection may hold.
    Nothing,
    Record(Vec<(String, Shape)>),
    Tuple(Vec<Shape>),
    List(Box<Shape>),
    /// A dictionary whose keys are known at compile time, as the names of columns must be.
    Keyed(Vec<String>, Box<Shape>),
    Dict(Box<Shape>, Box<Shape>),
    #[serde(untagged)]
    Scalar(Kind),
}

impl Shape {
    pub fn of(ty: &Type) -> Result<Shape, Error> {
        let boxed = |ty| Shape::of(ty).map(Box::new);
        Ok(match ty {
            Type::Never => Shape::Nothing,
            Type::Record(fields) => Shape::Record(
                fields.iter().map(|(name, ty)| Shape::of(ty).map(|own| (name.to_string(), own))).try_collect()?,
            ),
            Type::Tuple(fields) => Shape::Tuple(fields.iter().map(Shape::of).try_collect()?),
            Type::List(value, Extent::Keys(keys)) => {
                Shape::Keyed(keys.iter().map(ToString::to_string).collect(), boxed(value)?)
            }
            Type::List(element, _) => Shape::List(boxed(element)?),
            Type::Dict(key, value) => Shape::Dict(boxed(key)?, boxed(value)?),
            _ => Shape::Scalar(Kind::of(ty).filter(|_| ty.is_scalar()).ok_or_else(|| {
                Error::new(Blame::Program, format!("a model file cannot hold a value of the type {ty}"), None)
            })?),
        })
    }

    /// Those of a record or a tuple.
    pub fn fields(&self) -> Vec<&Shape> {
        match self {
            Shape::Record(fields) => fields.iter().map(|(_, shape)| shape).collect(),
            Shape::Tuple(fields) => fields.iter().collect(),
            _ => Vec::new(),
        }
    }
}

/// A value with its shape. A part that is absent reads as empty, so one summary can serve several models.
#[derive(Clone, Copy)]
pub struct Part<'a>(Option<(&'a Value, &'a Shape)>);

impl<'a> Part<'a> {
    pub fn new(value: &'a Value, shape: &'a Shape) -> Part<'a> {
        Part(Some((value, shape)))
    }

    pub fn exists(self) -> bool {
        self.0.is_some()
    }

    /// A field of a record, or an entry of a dictionary.
    pub fn get(self, name: &str) -> Part<'a> {
        self.entries().into_iter().find(|(own, _)| own == name).map_or(Part(None), |(_, part)| part)
    }

    pub fn at(self, position: usize) -> Part<'a> {
        Part(self.0.and_then(|(value, shape)| {
            let shape = if let Shape::List(element) = shape { element } else { *shape.fields().get(position)? };
            Some((elements(value).get(position)?, shape))
        }))
    }

    /// Of a list or a tuple.
    pub fn items(self) -> Vec<Part<'a>> {
        (0..).map(|position| self.at(position)).take_while(|part| part.exists()).collect()
    }

    /// Of a record or a dictionary, in ascending order of keys.
    pub fn entries(self) -> Vec<(String, Part<'a>)> {
        let mut entries: Vec<_> = match self.0 {
            Some((value, Shape::Record(fields))) => fields
                .iter()
                .zip(elements(value))
                .map(|((name, shape), value)| (name.clone(), Part::new(value, shape)))
                .collect(),
            Some((value, Shape::Keyed(keys, shape))) => {
                keys.iter().zip(elements(value)).map(|(key, value)| (key.clone(), Part::new(value, shape))).collect()
            }
            Some((Value::Dict(entries), Shape::Dict(keys, shape))) => {
                entries.iter().map(|(key, value)| (Part::new(key, keys).text(), Part::new(value, shape))).collect()
            }
            _ => Vec::new(),
        };
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries
    }

    pub fn real(self) -> f64 {
        match self.0 {
            Some((Value::Real(real), _)) => *real,
            Some((Value::Int(int), _)) => *int as f64,
            _ => f64::NAN,
        }
    }

    pub fn count(self) -> u64 {
        self.real() as u64
    }

    pub fn is(self, truth: bool) -> bool {
        matches!(self.0, Some((Value::Bool(own), _)) if *own == truth)
    }

    /// A scalar, as results show it.
    pub fn text(self) -> String {
        let Some((value, Shape::Scalar(kind))) = self.0 else { return String::new() };
        match Typed::new(value, &kind.ty()).shape() {
            output::Shape::Scalar(scalar) => scalar.to_string(),
            _ => String::new(),
        }
    }

    pub fn texts(self) -> Vec<String> {
        self.items().into_iter().map(Part::text).collect()
    }
}
