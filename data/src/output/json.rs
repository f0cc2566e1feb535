//! A value as JSON.

use std::io::{self, Write};

use rw_ir::Type;
use serde::{Serialize, Serializer};

use super::rows::Rows;
use super::shape::{Scalar, Shape, Typed};
use crate::source::scalar;

pub(super) fn render(typed: &Typed<'_>) -> String {
    serde_json::to_string(typed).expect("every key is written as a string")
}

pub(super) fn write_line(typed: &Typed<'_>, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, typed)?;
    out.write_all(b"\n")
}

/// An object for each row.
pub(super) fn write_lines(rows: Rows<'_>, out: &mut impl Write) -> io::Result<()> {
    let columns = rows.columns();
    for row in rows.rows {
        let cells = columns.iter().map(|column| (&column.name, column.typed(&row)));
        serde_json::Serializer::new(&mut *out).collect_map(cells)?;
        out.write_all(b"\n")?;
    }
    Ok(())
}

impl Serialize for Typed<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.shape() {
            Shape::Scalar(Scalar::Null) => out.serialize_none(),
            Shape::Scalar(Scalar::Bool(value)) => out.serialize_bool(value),
            Shape::Scalar(Scalar::Int(value)) => out.serialize_i64(value),
            Shape::Scalar(Scalar::Real(value)) if value.is_finite() => out.serialize_f64(value),
            Shape::Scalar(other) => out.collect_str(&other),
            Shape::Record(fields) => out.collect_map(fields),
            Shape::Tuple(elements) | Shape::Sequence { elements, .. } => out.collect_seq(elements),
            Shape::Dict { key, entries, .. } if matches!(scalar(key), Type::Tuple(_) | Type::Record(_)) => {
                out.collect_seq(entries)
            }
            Shape::Dict { entries, .. } => {
                out.collect_map(entries.iter().map(|(key, value)| (super::grid::cell(key).to_string(), value)))
            }
            Shape::Variant(tag, payload) => out.collect_map([(tag, payload)]),
        }
    }
}
