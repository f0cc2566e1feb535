//! A value as rows and columns. The type gives the columns, so that a result with no rows still has them.

use rw_ir::{Extent, Type};

use super::json;
use super::shape::{Scalar, Shape, Typed};
use crate::source::scalar;

pub(super) struct Grid {
    pub header: Vec<String>,
    pub rows: Vec<Vec<Scalar>>,
    /// Whether any column is named by the program.
    pub has_names: bool,
}

impl Grid {
    /// One row for each element or entry of a collection, and otherwise a single row.
    pub fn of(typed: &Typed<'_>) -> Grid {
        Grid::of_shape(typed, typed.shape())
    }

    /// Likewise, from a shape that may hold only the first rows.
    pub fn of_shape<'a>(typed: &Typed<'a>, shape: Shape<'a>) -> Grid {
        match shape {
            Shape::Sequence { element, elements } => Grid::matrix(&elements)
                .unwrap_or_else(|| Grid::new(&[("value", element)], elements.into_iter().map(|e| [e]))),
            Shape::Dict { key, value, entries } => {
                Grid::new(&[("key", key), ("value", value)], entries.into_iter().map(|(key, value)| [key, value]))
            }
            _ => Grid::new(&[("value", typed.ty)], [[typed.clone()]].into_iter()),
        }
    }

    /// Each of `parts` is a type, with a name for its columns if it does not name them itself.
    fn new<'a, const N: usize>(parts: &[(&str, &Type); N], rows: impl Iterator<Item = [Typed<'a>; N]>) -> Grid {
        let mut header = Vec::new();
        let mut has_names = false;
        for (role, ty) in parts {
            let is_named = matches!(scalar(ty), Type::Record(_) | Type::List(_, Extent::Keys(_)));
            has_names |= is_named;
            name_columns(if is_named { "" } else { role }, ty, &mut header);
        }
        let flatten = |row: [Typed; N]| {
            let mut cells = Vec::with_capacity(header.len());
            row.iter().for_each(|part| push_cells(part, &mut cells));
            cells
        };
        Grid { rows: rows.map(flatten).collect(), header, has_names }
    }

    /// The grid of lists of scalars that all have one length.
    fn matrix(rows: &[Typed<'_>]) -> Option<Grid> {
        let cells = |row: &Typed| match row.shape() {
            Shape::Sequence { element, elements } if scalar(element).is_scalar() => {
                Some(elements.iter().map(cell).collect())
            }
            _ => None,
        };
        let rows: Vec<Vec<Scalar>> = rows.iter().map(cells).collect::<Option<_>>()?;
        let width = rows.first()?.len();
        let header = (0..width).map(|column| column.to_string()).collect();
        (width > 0 && rows.iter().all(|row| row.len() == width)).then_some(Grid { header, rows, has_names: false })
    }
}

/// The named parts that a value of this type spreads into. There are none if it takes one cell.
fn parts(ty: &Type) -> Vec<(String, &Type)> {
    match scalar(ty) {
        Type::Record(fields) => fields.iter().map(|(name, ty)| (name.to_string(), ty)).collect(),
        Type::Tuple(fields) => fields.iter().enumerate().map(|(position, ty)| (position.to_string(), ty)).collect(),
        Type::List(value, Extent::Keys(keys)) => {
            let mut parts: Vec<_> = keys.iter().map(|key| (key.to_string(), &**value)).collect();
            parts.sort();
            parts
        }
        _ => Vec::new(),
    }
}

fn name_columns(path: &str, ty: &Type, header: &mut Vec<String>) {
    let parts = parts(ty);
    if parts.is_empty() {
        header.push(path.to_owned());
    }
    for (name, ty) in parts {
        name_columns(&if path.is_empty() { name } else { format!("{path}.{name}") }, ty, header);
    }
}

fn width(ty: &Type) -> usize {
    parts(ty).iter().map(|(_, ty)| width(ty)).sum::<usize>().max(1)
}

fn push_cells(typed: &Typed<'_>, cells: &mut Vec<Scalar>) {
    let is_keyed_vector = matches!(scalar(typed.ty), Type::List(_, Extent::Keys(_)));
    match typed.shape() {
        Shape::Scalar(Scalar::Null) => cells.resize(cells.len() + width(typed.ty), Scalar::Null),
        Shape::Record(fields) if !fields.is_empty() => fields.iter().for_each(|(_, field)| push_cells(field, cells)),
        Shape::Tuple(fields) if !fields.is_empty() => fields.iter().for_each(|field| push_cells(field, cells)),
        Shape::Dict { entries, .. } if is_keyed_vector && !entries.is_empty() => {
            entries.iter().for_each(|(_, value)| push_cells(value, cells));
        }
        _ => cells.push(cell(typed)),
    }
}

/// A value in one cell: as JSON, unless it is a scalar.
pub(super) fn cell(typed: &Typed<'_>) -> Scalar {
    match typed.shape() {
        Shape::Scalar(scalar) => scalar,
        _ => Scalar::Text(json::render(typed).into()),
    }
}
