//! Columns that are decoded a few rows at a time, on the thread that reads them, into a buffer that is reused.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use arrow_array::ArrayRef;
use bytesize::ByteSize;
use rw_ir::{Column, ColumnSchema, Cursor, Name, Stream};
use rw_runtime::{Budget, Control, Lease};

use crate::column::{OwnedColumn, Writer, slot_bytes};
use crate::columnar::{append_checked, contained};
use crate::error::{Error, Result};
use crate::shelf::Table;
use crate::source::Batches;
use crate::watching::interruption;

/// A read may begin this far before the end of the last, and still decode nothing again.
const OVERLAP_ROWS: usize = 8;
/// Decoding through fewer rows than this is faster than finding the page of a later one.
const SEEK_ROWS: usize = 1 << 17;

/// What the streams of one program's tables have to report.
#[derive(Default)]
pub(crate) struct Account {
    pub decoding: Duration,
    pub failure: Option<Error>,
}

pub(crate) fn lock(account: &Mutex<Account>) -> MutexGuard<'_, Account> {
    account.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn no_memory(table: &str, budget: &Budget) -> Error {
    let limit = ByteSize(budget.limit() as u64).display().si();
    Error::new(format!("loading the table `{table}` takes more memory than the limit of {limit}"))
        .help("raise `--memory-limit`, or use fewer columns; `rw explain` says why a table is not streamed")
}

#[derive(Clone)]
pub(crate) struct ColumnStream {
    pub name: Name,
    pub table: Arc<Table>,
    pub position: usize,
    pub budget: Budget,
    pub control: Control,
    pub account: Arc<Mutex<Account>>,
}

impl ColumnStream {
    pub fn exists(&self) -> bool {
        self.table.source.batches(self.position, 0).is_some()
    }

    pub fn reader(&self) -> Reader {
        let decoder = Decoder { stream: self.clone(), batches: None, recent: VecDeque::new(), next: 0 };
        Reader { decoder, buffer: None, lease: self.budget.empty_lease() }
    }

    fn schema(&self) -> &ColumnSchema {
        &self.table.source.columns()[self.position]
    }

    fn no_memory(&self) -> Error {
        no_memory(&self.name, &self.budget)
    }

    fn fail(&self, error: Error) {
        lock(&self.account).failure.get_or_insert(error);
    }
}

impl Stream for ColumnStream {
    fn cursor(&self) -> Box<dyn Cursor> {
        Box::new(self.reader())
    }

    fn record(&self, decoding: Duration) {
        lock(&self.account).decoding += decoding;
    }

    fn report_no_memory(&self) {
        self.fail(self.no_memory());
    }
}

/// Gives the values of any rows, and is fastest if they follow the last.
struct Decoder {
    stream: ColumnStream,
    batches: Option<Batches>,
    /// The arrays that end at `next`, each with its first row and its file.
    recent: VecDeque<(usize, ArrayRef, PathBuf)>,
    next: usize,
}

impl Decoder {
    fn append(&mut self, rows: Range<usize>, out: &mut Writer<'_>, lease: &mut dyn FnMut(usize) -> bool) -> Result<()> {
        let earliest = self.recent.front().map_or(self.next, |&(first, ..)| first);
        if !(earliest..self.next + SEEK_ROWS).contains(&rows.start) {
            (self.batches, self.next) = (None, rows.start);
            self.recent.clear();
        }
        let mut row = rows.start;
        while row < rows.end {
            let Some((first, array, path)) = self.recent.iter().find(|(first, array, _)| row < first + array.len())
            else {
                self.recent.retain(|(first, array, _)| first + array.len() + OVERLAP_ROWS > row);
                self.decode_more()?;
                continue;
            };
            let length = (first + array.len()).min(rows.end) - row;
            append_checked(&array.slice(row - first, length), self.stream.schema(), path, out)?;
            if !lease(out.text_bytes()) {
                return Err(self.stream.no_memory());
            }
            row += length;
        }
        Ok(())
    }

    fn decode_more(&mut self) -> Result<()> {
        let ColumnStream { table, position, control, name, .. } = &self.stream;
        if control.is_interrupted() {
            return Err(interruption());
        }
        let ended = || Error::new(format!("the table `{name}` has fewer rows than its files state"));
        let mut batches = match self.batches.take() {
            Some(batches) => batches,
            None => table.source.batches(*position, self.next).ok_or_else(ended)??,
        };
        if let Some(array) = contained(&batches.path, || batches.arrays.next().transpose())? {
            let first = self.next;
            self.next += array.len();
            self.recent.push_back((first, array, batches.path.clone()));
            self.batches = Some(batches);
        }
        Ok(())
    }
}

pub(crate) struct Reader {
    decoder: Decoder,
    buffer: Option<OwnedColumn>,
    lease: Lease,
}

impl Reader {
    /// A column of these rows, one stretch after another.
    pub fn stretches(&mut self, stretches: &[Range<usize>]) -> Result<Column<'_>> {
        let (stream, rows) = (self.decoder.stream.clone(), stretches.iter().map(Range::len).sum());
        let mut lease = |text: usize| self.lease.resize(slot_bytes(stream.schema(), rows) + text).is_some();
        if !lease(0) {
            return Err(stream.no_memory());
        }
        let filled = OwnedColumn::refill(self.buffer.take(), stream.schema(), rows, |out| {
            stretches.iter().try_for_each(|rows| self.decoder.append(rows.clone(), out, &mut lease))
        })?;
        Ok(self.buffer.insert(filled).view())
    }

    /// What was read last.
    pub fn latest(&self) -> Option<Column<'_>> {
        self.buffer.as_ref().map(OwnedColumn::view)
    }
}

impl Cursor for Reader {
    fn read(&mut self, rows: Range<usize>) -> Option<Column<'_>> {
        match self.stretches(&[rows]).map(drop) {
            Ok(()) => self.latest(),
            Err(error) => {
                self.decoder.stream.fail(error);
                None
            }
        }
    }
}
