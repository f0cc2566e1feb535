//! A value as the rows of a table, which come one at a time.

use rw_ir::{Extent, Type, Value};

use super::shape::Typed;
use crate::source::scalar;

/// One row for each element or entry of a collection, and otherwise a single row.
pub(super) struct Rows<'a> {
    /// The type of each part of a row, with a name for its columns if it does not name them itself.
    pub parts: Vec<(&'static str, &'a Type)>,
    pub rows: Box<dyn Iterator<Item = Vec<Value>> + 'a>,
}

impl<'a> Rows<'a> {
    pub fn of(value: &'a Value, ty: &'a Type) -> Rows<'a> {
        let single = |ty, values: Box<dyn Iterator<Item = &'a Value>>| Rows {
            parts: vec![("value", ty)],
            rows: Box::new(values.map(|value| vec![value.clone()])),
        };
        match (present(value), scalar(ty)) {
            (Some(Value::List(values)), Type::List(value, Extent::Keys(keys))) => {
                let mut rows: Vec<_> = keys
                    .iter()
                    .zip(&**values)
                    .map(|(key, value)| vec![Value::Text(key.clone()), value.clone()])
                    .collect();
                rows.sort_by(|a, b| a[0].cmp(&b[0]));
                Rows { parts: vec![("key", &Type::Text), ("value", value)], rows: Box::new(rows.into_iter()) }
            }
            (Some(Value::List(values)), Type::List(element, _)) => single(&**element, Box::new(values.iter())),
            (Some(Value::Dict(set)), Type::Dict(element, value)) if value.is_unit() => {
                single(element, Box::new(set.keys()))
            }
            (Some(Value::Dict(dict)), Type::Dict(key, value)) => Rows {
                parts: vec![("key", key), ("value", value)],
                rows: Box::new(dict.iter().map(|(key, value)| vec![key.clone(), value.clone()])),
            },
            _ => single(ty, Box::new(std::iter::once(value))),
        }
    }

    /// The columns for a format that can nest: the fields of a part that has names, and any other part whole.
    pub fn columns(&self) -> Vec<Column<'a>> {
        let mut columns = Vec::new();
        for (part, (&(role, ty), is_spread)) in self.parts.iter().zip(spread(&self.parts)).enumerate() {
            if is_spread {
                let column = |(name, at, ty)| Column { name, ty, part, member: Some(at) };
                columns.extend(members(ty).into_iter().map(column));
            } else {
                columns.push(Column { name: role.into(), ty, part, member: None });
            }
        }
        columns
    }
}

pub(super) struct Column<'a> {
    pub name: String,
    pub ty: &'a Type,
    part: usize,
    member: Option<usize>,
}

impl<'a> Column<'a> {
    pub fn value<'r>(&self, row: &'r [Value]) -> Option<&'r Value> {
        self.member.map_or(Some(&row[self.part]), |at| member(&row[self.part], at))
    }

    pub fn typed(&self, row: &[Value]) -> Option<Typed<'a>> {
        self.value(row).map(|value| Typed::new(value, self.ty))
    }
}

/// Whether each part's members are columns under their own names. None is, if two columns would then share a name.
pub(super) fn spread(parts: &[(&str, &Type)]) -> Vec<bool> {
    let has_names = |ty| !matches!(scalar(ty), Type::Tuple(_)) && !members(ty).is_empty();
    let mut names = Vec::new();
    for &(role, ty) in parts {
        match has_names(ty) {
            true => names.extend(members(ty).into_iter().map(|(name, ..)| name)),
            false => names.push(role.into()),
        }
    }
    names.sort();
    let are_distinct = names.windows(2).all(|pair| pair[0] != pair[1]);
    parts.iter().map(|(_, ty)| are_distinct && has_names(ty)).collect()
}

/// The name, position and type of each member that a value of this type spreads into. One cell has none.
pub(super) fn members(ty: &Type) -> Vec<(String, usize, &Type)> {
    match scalar(ty) {
        Type::Record(fields) => fields.iter().enumerate().map(|(at, (name, ty))| (name.to_string(), at, ty)).collect(),
        Type::Tuple(fields) => fields.iter().enumerate().map(|(at, ty)| (at.to_string(), at, ty)).collect(),
        Type::List(value, Extent::Keys(keys)) => {
            let mut members: Vec<_> =
                keys.iter().enumerate().map(|(at, key)| (key.to_string(), at, &**value)).collect();
            members.sort();
            members
        }
        _ => Vec::new(),
    }
}

/// One of the [`members`] of a value, unless the value is missing.
pub(super) fn member(value: &Value, at: usize) -> Option<&Value> {
    match present(value)? {
        Value::Fields(fields) => fields.get(at),
        Value::List(elements) => elements.get(at),
        _ => None,
    }
}

pub(super) fn present(value: &Value) -> Option<&Value> {
    match value {
        Value::Optional(payload) => present(payload.as_deref()?),
        other => Some(other),
    }
}
