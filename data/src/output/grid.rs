//! A value as rows of scalars. The type gives the columns, so that a result with no rows still has them.

use rustc_hash::FxHashSet;
use rw_ir::{Extent, Type, Value};

use super::json;
use super::rows::{Rows, member, members, present, spread};
use super::shape::{Scalar, Shape, Typed};
use crate::source::scalar;

pub(super) struct Grid<R = Vec<Vec<Scalar>>> {
    pub header: Vec<String>,
    pub rows: R,
    /// Whether any column is named by the program.
    pub has_names: bool,
}

/// The way to a column's cell: a part of the row, then members of members.
struct Leaf<'a> {
    name: String,
    part: usize,
    path: Vec<usize>,
    ty: &'a Type,
}

impl Grid {
    /// The first rows of a value.
    pub fn first(typed: &Typed<'_>, rows: usize) -> Grid {
        let Grid { header, rows: all, has_names } = Grid::of(typed);
        Grid { header, rows: all.take(rows).collect(), has_names }
    }

    pub fn of<'a>(typed: &'a Typed<'_>) -> Grid<impl Iterator<Item = Vec<Scalar>> + 'a> {
        let Rows { parts, rows } = Rows::of(&typed.value, typed.ty);
        let spread = spread(&parts);
        let leaves = matrix_columns(typed).unwrap_or_else(|| {
            let mut leaves = Vec::new();
            for (part, &(role, ty)) in parts.iter().enumerate() {
                let name = if spread[part] { String::new() } else { role.into() };
                add_leaves(Leaf { name, part, path: Vec::new(), ty }, &mut leaves);
            }
            leaves
        });
        let has_names =
            parts.iter().any(|(_, ty)| matches!(scalar(ty), Type::Record(_) | Type::List(_, Extent::Keys(_))));
        let header = distinct_names(&leaves);
        Grid { header, rows: rows.map(move |row| leaves.iter().map(|leaf| leaf.cell(&row)).collect()), has_names }
    }
}

impl Leaf<'_> {
    fn cell(&self, row: &[Value]) -> Scalar {
        let value = self.path.iter().try_fold(&row[self.part], |whole, &at| member(whole, at));
        value.map_or(Scalar::Null, |value| cell(&Typed::new(value, self.ty)))
    }
}

/// A field `a.b` and the field `b` of `a` have one name, so the later gets a number.
fn distinct_names(leaves: &[Leaf<'_>]) -> Vec<String> {
    let own: FxHashSet<_> = leaves.iter().map(|leaf| &leaf.name).collect();
    let mut given = FxHashSet::default();
    let name = |leaf: &Leaf<'_>| {
        let (mut name, mut number) = (leaf.name.clone(), 1);
        while (number > 1 && own.contains(&name)) || !given.insert(name.clone()) {
            number += 1;
            name = format!("{}_{number}", leaf.name);
        }
        name
    };
    leaves.iter().map(name).collect()
}

/// The columns of a list of lists of scalars that all have one length.
fn matrix_columns<'a>(typed: &Typed<'a>) -> Option<Vec<Leaf<'a>>> {
    let element = |ty: &'a Type| match scalar(ty) {
        Type::List(element, extent) if !matches!(extent, Extent::Keys(_)) => Some(&**element),
        _ => None,
    };
    let ty = element(element(typed.ty)?).filter(|ty| scalar(ty).is_scalar())?;
    let length = |row: &Value| if let Value::List(cells) = present(row)? { Some(cells.len()) } else { None };
    let Value::List(rows) = present(&typed.value)? else { return None };
    let width =
        length(rows.first()?).filter(|&width| width > 0 && rows.iter().all(|row| length(row) == Some(width)))?;
    Some((0..width).map(|at| Leaf { name: at.to_string(), part: 0, path: vec![at], ty }).collect())
}

fn add_leaves<'a>(whole: Leaf<'a>, leaves: &mut Vec<Leaf<'a>>) {
    let members = members(whole.ty);
    if members.is_empty() {
        return leaves.push(whole);
    }
    for (name, at, ty) in members {
        let name = if whole.name.is_empty() { name } else { format!("{}.{name}", whole.name) };
        add_leaves(Leaf { name, part: whole.part, path: [&whole.path[..], &[at]].concat(), ty }, leaves);
    }
}

/// A value in one cell: as JSON, unless it is a scalar.
pub(super) fn cell(typed: &Typed<'_>) -> Scalar {
    match typed.shape() {
        Shape::Scalar(scalar) => scalar,
        _ => Scalar::Text(json::render(typed).into()),
    }
}
