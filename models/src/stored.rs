//! A model as a table of one row, and the expression that makes the model of that row again.
//!
//! Only the names of its fields and its static keys become source, so a model of any size is a small program.

use std::io::Write;
use std::sync::Arc;

use itertools::Itertools;
use rw_driver::Encoding;
use rw_ir::{Extent, Type, Value};

use crate::database::elements;
use crate::part::Shape;
use crate::words::quoted;

/// Writes an Arrow file, whose one column is `_0`.
pub fn write(value: &Value, shape: &Shape, out: &mut (dyn Write + Send)) -> std::io::Result<()> {
    let row = Value::Fields(Arc::new([plain(value, shape)]));
    Encoding::Arrow.write(&Value::List(Arc::new(vec![row])), &Type::list(record([shape]), Extent::Any), out)
}

/// Arrow has no column for a value that holds nothing, so a bool takes its place.
fn is_hollow(shape: &Shape) -> bool {
    match shape {
        Shape::Nothing => true,
        Shape::Record(_) | Shape::Tuple(_) => shape.fields().is_empty(),
        _ => false,
    }
}

fn record<'a>(fields: impl IntoIterator<Item = &'a Shape>) -> Type {
    Type::Record(
        fields.into_iter().enumerate().map(|(at, shape)| (format!("_{at}").into(), plain_type(shape))).collect(),
    )
}

fn plain_type(shape: &Shape) -> Type {
    match shape {
        _ if is_hollow(shape) => Type::Bool,
        Shape::Scalar(kind) => kind.ty(),
        Shape::List(element) | Shape::Keyed(_, element) => Type::list(plain_type(element), Extent::Any),
        Shape::Dict(key, value) => Type::list(record([&**key, value]), Extent::Any),
        _ => record(shape.fields()),
    }
}

fn plain(value: &Value, shape: &Shape) -> Value {
    let parts = elements(value).iter();
    match (value, shape) {
        _ if is_hollow(shape) => Value::Bool(false),
        (_, Shape::Scalar(_)) => value.clone(),
        (_, Shape::List(element) | Shape::Keyed(_, element)) => {
            Value::List(Arc::new(parts.map(|part| plain(part, element)).collect()))
        }
        (Value::Dict(entries), Shape::Dict(keys, values)) => {
            let entry = |(key, value)| Value::Fields(Arc::new([plain(key, keys), plain(value, values)]));
            Value::List(Arc::new(entries.iter().map(entry).collect()))
        }
        _ => Value::Fields(parts.zip(shape.fields()).map(|(part, shape)| plain(part, shape)).collect()),
    }
}

/// The expression for the value whose stored form is at `place`.
pub fn restored(place: &str, shape: &Shape) -> String {
    let field = |at, shape| restored(&format!("{place}._{at}"), shape);
    match shape {
        Shape::Nothing | Shape::Scalar(_) => place.into(),
        Shape::Record(fields) => format!(
            "{{{}}}",
            fields
                .iter()
                .enumerate()
                .map(|(at, (name, shape))| format!("{} = {}", quoted(name), field(at, shape)))
                .join(", ")
        ),
        Shape::Tuple(fields) => {
            format!("({})", fields.iter().enumerate().map(|(at, shape)| field(at, shape) + ",").join(" "))
        }
        Shape::List(element) if matches!(**element, Shape::Nothing) => "[]".into(),
        Shape::List(element) => format!("[{} for part in {place}]", restored("part", element)),
        Shape::Keyed(keys, _) if keys.is_empty() => "{key: 0.0 for key in []}".into(),
        Shape::Keyed(keys, shape) => {
            let mut entries = keys
                .iter()
                .enumerate()
                .map(|(at, key)| format!("{}: {}", quoted(key), restored(&format!("{place}[{at}]"), shape)));
            format!("{{{}}}", entries.join(", "))
        }
        Shape::Dict(key, _) if matches!(**key, Shape::Nothing) => "{}".into(),
        Shape::Dict(key, value) => {
            format!("{{{}: {} for part in {place}}}", restored("part._0", key), restored("part._1", value))
        }
    }
}
