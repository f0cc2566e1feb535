//! What the compiler knows of the input tables, and how a running program sees their columns.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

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
    pub nesting: Nesting,
}

/// What a column stands for in a row. A list or a record takes several columns, and is missing where its first is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Nesting {
    #[default]
    Scalar,
    /// A record, whose fields' columns come next.
    Record(Arc<[Name]>),
    /// The length of a list. The elements are consecutive rows of a table of their own, and the next column, which is
    /// hidden, says where they start.
    List,
    Hidden,
}

impl Schema {
    /// The positions of the columns of each field of a row.
    pub fn fields(&self) -> Vec<Range<usize>> {
        let (mut fields, mut start, mut awaited) = (Vec::new(), 0, 1);
        for (position, column) in self.columns.iter().enumerate() {
            awaited = match &column.nesting {
                Nesting::Record(names) => awaited + names.len() - 1,
                Nesting::List => awaited,
                Nesting::Scalar | Nesting::Hidden => awaited - 1,
            };
            if awaited == 0 {
                fields.push(start..position + 1);
                (start, awaited) = (position + 1, 1);
            }
        }
        fields
    }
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

    /// The way to read a column without holding it whole, if there is one.
    fn stream(&self, _column: ColumnId) -> Option<Arc<dyn Stream>> {
        None
    }
}

/// A column that stays in its file.
pub trait Stream: Send + Sync {
    fn cursor(&self) -> Box<dyn Cursor>;

    /// Adds to the time that the run has waited for decoding.
    fn record(&self, decoding: Duration);

    /// Says that the run ends because the rows that were read do not fit in memory.
    fn report_no_memory(&self);
}

pub trait Cursor: Send {
    /// A column that begins with these rows. If there is none the run must end, and the inputs know why.
    fn read(&mut self, rows: Range<usize>) -> Option<Column<'_>>;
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
