//! What every file format provides.

use std::path::{Path, PathBuf};

use arrow_array::ArrayRef;
use rustc_hash::FxHashSet;
use rw_ir::{ColumnSchema, Name, Storage, Type};

use crate::column::OwnedColumn;
use crate::error::{Error, Result};

/// An open table whose schema is known.
pub(crate) trait Source: Send + Sync {
    fn rows(&self) -> usize;

    /// The number of rows in each of its files.
    fn file_lengths(&self) -> Vec<usize> {
        vec![self.rows()]
    }

    /// The memory that the text of its files takes while it is open.
    fn text_bytes(&self) -> usize {
        0
    }

    fn columns(&self) -> &[ColumnSchema];

    /// Why a column cannot be read until an option or a declaration says how.
    fn doubt(&self, _position: usize) -> Option<Error> {
        None
    }

    /// The cell that gave a column a type that its user may not expect.
    fn remark(&self, _position: usize) -> Option<Error> {
        None
    }

    /// Decodes the columns at these positions, in this order.
    fn decode(&self, positions: &[usize]) -> Result<Vec<OwnedColumn>>;

    /// The table of the elements of a list column.
    fn elements(&self, _position: usize) -> Option<Box<dyn Source>> {
        None
    }

    /// A column's values from a row on, which are decoded as they are taken. Gives `None` if it cannot be streamed.
    fn batches(&self, _position: usize, _first: usize) -> Option<Result<Batches>> {
        None
    }
}

pub(crate) type Arrays = Box<dyn Iterator<Item = Result<ArrayRef>> + Send>;

/// Consecutive values of a column, up to the end of a row group.
pub(crate) struct Batches {
    pub path: PathBuf,
    pub arrays: Arrays,
}

/// The column types that a program's `table` statement lists.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a>(pub &'a [(Name, Type)]);

impl<'a> Declared<'a> {
    pub fn get(self, column: &str) -> Option<&'a Type> {
        self.0.iter().find(|(name, _)| **name == *column).map(|(_, ty)| ty)
    }

    /// Checks that a file's column names are distinct and include the declared ones.
    pub fn check_names(self, path: &Path, columns: &[ColumnSchema]) -> Result<()> {
        let mut names = FxHashSet::default();
        if let Some(repeated) = columns.iter().find(|column| !names.insert(&column.name)) {
            let cause = match &*repeated.name {
                "" => "several columns have no name".into(),
                name => format!("the header names two columns {name:?}"),
            };
            return Err(Error::in_file(path, cause).help("give each column a name of its own, in a header of one row"));
        }
        match self.0.iter().find(|(name, _)| !names.contains(name)) {
            Some((absent, _)) => {
                let present: Vec<_> = columns.iter().map(|column| format!("`{}`", column.name)).collect();
                Err(Error::in_file(path, format!("there is no column `{absent}`"))
                    .help(format!("the columns are {}", present.join(", "))))
            }
            None => Ok(()),
        }
    }
}

/// A column's type without its `?`.
pub(crate) fn scalar(ty: &Type) -> &Type {
    match ty {
        Type::Optional(payload) => payload,
        other => other,
    }
}

pub(crate) fn is_optional(ty: &Type) -> bool {
    matches!(ty, Type::Optional(_))
}

/// The schema of a column of this type, made optional if values are missing. `narrow` says that ints fit 32 bits.
pub(crate) fn column_schema(name: &str, ty: &Type, narrow: bool, missing: u64) -> ColumnSchema {
    let storage = match scalar(ty) {
        Type::Bool => Storage::Bits,
        Type::Int if narrow => Storage::Int32,
        Type::Date => Storage::Int32,
        Type::Int | Type::Timestamp => Storage::Int64,
        Type::Real => Storage::Real64,
        _ => Storage::Text,
    };
    let ty = if missing > 0 { Type::optional(scalar(ty).clone()) } else { ty.clone() };
    ColumnSchema { name: name.into(), ty, storage, missing, nesting: Default::default() }
}
