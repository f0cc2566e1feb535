//! What can be learned of a table without holding its columns whole.

use std::ops::Range;

use rustc_hash::FxHashMap;
use rw_ir::{Column, ColumnId, ColumnStatistics, Inputs, Storage, TableId, Values};

use super::{Loaded, Tables};
use crate::column::slot_bytes;
use crate::error::Result;
use crate::statistics::{self, MOST_ROWS_READ_THROUGH};
use crate::stream::{ColumnStream, Reader};

const STREAMING_BYTES: usize = 1_000_000_000;
/// The rows that tell how long a column's texts are, and the length to assume without them.
const MEASURED_TEXTS: usize = 1024;
const USUAL_TEXT_BYTES: usize = 16;
/// The rows in each stretch of a sample that is held all at once.
const GLANCED_ROWS: usize = 1 << 14;

impl Tables {
    /// A table is worth streaming if the columns in use take more bytes than this.
    pub fn streaming_bytes(&self) -> usize {
        STREAMING_BYTES.min(self.budget.limit() / 3)
    }

    pub fn can_stream(&self, column: ColumnId) -> bool {
        self.stream(column).exists()
    }

    /// About what a column takes when it is loaded.
    pub fn bytes(&self, column: ColumnId) -> usize {
        let (source, position) = (&self.table(column.table).source, column.position as usize);
        let (schema, rows) = (&source.columns()[position], source.rows());
        let measured = || match self.stream(column).reader().stretches(&[first(MEASURED_TEXTS)]).ok()?.values {
            Values::Text { text, .. } => Some(text.len().div_ceil(MEASURED_TEXTS)),
            _ => None,
        };
        let text = match schema.storage {
            Storage::Text => (rows > 16 * MEASURED_TEXTS).then(measured).flatten().unwrap_or(USUAL_TEXT_BYTES),
            _ => 0,
        };
        slot_bytes(schema, rows).saturating_add(rows.saturating_mul(text))
    }

    pub(super) fn stream(&self, column: ColumnId) -> ColumnStream {
        ColumnStream {
            name: self.names[column.table.0 as usize].clone(),
            table: self.open[column.table.0 as usize].clone(),
            position: column.position as usize,
            budget: self.budget.clone(),
            control: self.control.clone(),
            account: self.account.clone(),
        }
    }

    /// Whether a column is too large to be loaded before the plan is known to need it whole.
    fn stays_in_its_file(&self, column: ColumnId) -> bool {
        let is_long = self.table(column.table).source.rows() > MOST_ROWS_READ_THROUGH;
        (is_long || self.bytes(column) > self.streaming_bytes() / 8) && self.can_stream(column)
    }

    /// They are the same whether or not the column stays in its file.
    pub(super) fn gather_statistics(&self, column: ColumnId) -> Result<ColumnStatistics> {
        let rows = self.table(column.table).source.rows();
        if self.stays_in_its_file(column) {
            let stream = self.stream(column);
            return self.decoding(|| statistics::gather_from_file(&stream, rows));
        }
        let loaded = self.load([column])?;
        Ok(self.gathering(|| statistics::gather(loaded.column(column), rows)))
    }

    /// These columns, for a check that a sample can serve. A very long table has only some stretches of its rows.
    pub fn glance(&self, columns: &[ColumnId]) -> Result<Excerpt<'_>> {
        self.excerpt(columns, |rows| match rows > MOST_ROWS_READ_THROUGH {
            true => statistics::stretches(rows, GLANCED_ROWS),
            false => vec![first(rows)],
        })
    }

    /// Inputs that have one cell of a table, and the row at which they have it.
    pub fn around(&self, column: ColumnId, row: usize) -> Result<(Excerpt<'_>, usize)> {
        let excerpt = self.excerpt(&[column], |_| vec![Range { start: row, end: row + 1 }])?;
        let row = if excerpt.rows.is_empty() { row } else { 0 };
        Ok((excerpt, row))
    }

    /// Of a table that is too large to load, only the rows that are `chosen` from its count.
    fn excerpt(&self, columns: &[ColumnId], chosen: impl Fn(usize) -> Vec<Range<usize>>) -> Result<Excerpt<'_>> {
        let is_large = |table: TableId| {
            let own = || columns.iter().filter(|column| column.table == table);
            own().any(|&column| self.stays_in_its_file(column)) && own().all(|&column| self.can_stream(column))
        };
        let (large, small): (Vec<_>, Vec<_>) = columns.iter().partition(|column| is_large(column.table));
        let mut excerpt = Excerpt { loaded: self.load(small)?, rows: FxHashMap::default(), read: FxHashMap::default() };
        for column in large {
            let stretches = chosen(self.table(column.table).source.rows());
            let mut reader = self.stream(column).reader();
            self.decoding(|| reader.stretches(&stretches).map(drop))?;
            excerpt.rows.insert(column.table, stretches.iter().map(Range::len).sum());
            excerpt.read.insert(column, reader);
        }
        Ok(excerpt)
    }
}

fn first(rows: usize) -> Range<usize> {
    0..rows
}

/// Tables of which the large ones have only some of their rows.
pub struct Excerpt<'a> {
    loaded: Loaded<'a>,
    rows: FxHashMap<TableId, usize>,
    read: FxHashMap<ColumnId, Reader>,
}

impl Inputs for Excerpt<'_> {
    fn rows(&self, table: TableId) -> usize {
        self.rows.get(&table).copied().unwrap_or_else(|| self.loaded.rows(table))
    }

    fn column(&self, column: ColumnId) -> Column<'_> {
        self.read.get(&column).and_then(Reader::latest).unwrap_or_else(|| self.loaded.column(column))
    }
}
