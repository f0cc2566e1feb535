//! What the compiler knows of the input tables, and how a running program sees their columns.

use serde::{Deserialize, Serialize};

use crate::{Name, Type};

/// A table's position among those that the program declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TableId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ColumnId {
    pub table: TableId,
    /// The column's position in its table's schema.
    pub position: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub name: Name,
    pub columns: Vec<ColumnSchema>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnSchema {
    pub name: Name,
    /// A scalar, or an optional scalar.
    pub ty: Type,
    pub storage: Storage,
    /// How many values are missing. Only messages use it.
    pub missing: u64,
}

/// Which case of [`Values`] holds a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Storage {
    Bits,
    /// Ints or dates.
    Int32,
    /// Ints or timestamps.
    Int64,
    Real64,
    Text,
}

/// One whole column, borrowed from its Arrow buffers.
#[derive(Clone, Copy, Debug)]
pub struct Column<'a> {
    pub values: Values<'a>,
    /// One bit per row, lowest first, set where there is a value. Present exactly when the type is optional.
    pub valid: Option<&'a [u8]>,
}

#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    /// One bit per row, lowest first.
    Bits(&'a [u8]),
    Int32(&'a [i32]),
    Int64(&'a [i64]),
    Real64(&'a [f64]),
    /// Row `i` is `text[offsets[i]..offsets[i + 1]]`.
    Text {
        offsets: &'a [i64],
        text: &'a str,
    },
}

/// The data of one run.
pub trait Inputs {
    fn rows(&self, table: TableId) -> usize;

    /// Only asked for the columns that [`Program::columns`](crate::Program::columns) lists.
    fn column(&self, column: ColumnId) -> Column<'_>;
}

/// Estimates that guide a plan. No result depends on them, so they may come from a sample.
///
/// A column's statistics are asked for only if it is a key or is tested, so they can be gathered on demand.
pub trait Statistics {
    fn row_count(&self, table: TableId) -> u64;

    fn column_statistics(&self, column: ColumnId) -> ColumnStatistics;
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnStatistics {
    /// The number of different values, at least 1.
    pub distinct: f64,
    /// The least and greatest value seen, for ints, dates and timestamps.
    pub range: Option<(i64, i64)>,
    /// The mean number of equal values in a row, at least 1.
    pub run_length: f64,
}
