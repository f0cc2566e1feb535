//! Gives the scans of a compiled program their rows, as addresses.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use rw_ir::{Column, ColumnId, Cursor, Inputs, Stream, Values};
use rw_runtime::abi::Word;
use rw_runtime::{Budget, Feed, Lease, Texts, Window};
use serde::{Deserialize, Serialize};

use crate::host::Input;

/// A place in generated code that asks for the rows of streamed columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scan {
    pub inputs: Vec<Input>,
    /// Whether it asks for all of them at once.
    pub is_whole: bool,
}

pub(crate) struct Streams(Vec<(Arc<Columns>, OnceLock<Option<Rows>>)>);

/// What one scan reads.
struct Columns {
    inputs: Vec<Input>,
    streams: Vec<(ColumnId, Arc<dyn Stream>)>,
    rows: usize,
    budget: Budget,
}

/// Some rows of the columns of a scan.
struct Rows {
    columns: Arc<Columns>,
    /// One for each stream. The lock only lets threads share rows that no longer move.
    cursors: Mutex<Vec<Reading>>,
    addresses: Vec<Word>,
}

/// A cursor, and if it reads texts, their ids and the bytes of those.
type Reading = (Box<dyn Cursor>, Vec<i32>, Lease);

impl Streams {
    /// Gives `None` if a column cannot be streamed.
    pub fn new(scans: &[Scan], inputs: &dyn Inputs, budget: &Budget) -> Option<Streams> {
        let columns_of = |scan: &Scan| {
            let mut columns: Vec<_> = scan.inputs.iter().filter_map(|input| input.column()).collect();
            columns.sort_unstable();
            columns.dedup();
            let rows = columns.first().map_or(0, |column| inputs.rows(column.table));
            let streams = columns.into_iter().map(|column| Some((column, inputs.stream(column)?)));
            let streams = streams.collect::<Option<_>>()?;
            let columns = Columns { inputs: scan.inputs.clone(), streams, rows, budget: budget.clone() };
            Some((Arc::new(columns), OnceLock::new()))
        };
        scans.iter().map(columns_of).collect::<Option<_>>().map(Streams)
    }

    fn rows(&self, scan: usize) -> Rows {
        let columns = self.0[scan].0.clone();
        let cursors = columns.streams.iter().map(|(_, all)| (all.cursor(), Vec::new(), columns.budget.empty_lease()));
        Rows { cursors: Mutex::new(cursors.collect()), addresses: vec![0; columns.inputs.len()], columns }
    }
}

impl Feed for Streams {
    fn window(&self, scan: usize) -> Box<dyn Window> {
        Box::new(self.rows(scan))
    }

    fn whole(&self, scan: usize, texts: &Texts) -> Option<&[Word]> {
        let load = || {
            let mut rows = self.rows(scan);
            rows.move_to(0..usize::MAX, texts, 1)?;
            Some(rows)
        };
        Some(&self.0[scan].1.get_or_init(load).as_ref()?.addresses)
    }
}

impl Window for Rows {
    fn move_to(&mut self, rows: Range<usize>, texts: &Texts, threads: usize) -> Option<&[Word]> {
        let end = rows.end.min(self.columns.rows);
        // Bits are found by their byte, so the rows begin with a whole one.
        let first = rows.start.min(end) / 8 * 8;
        let cursors = self.cursors.get_mut().unwrap_or_else(PoisonError::into_inner);
        for ((column, stream), (cursor, ids, lease)) in self.columns.streams.iter().zip(cursors) {
            let start = Instant::now();
            let Column { values, valid } = cursor.read(first..end)?;
            stream.record(start.elapsed() / threads as u32);
            let values = match values {
                Values::Bits(bits) => origin(bits, first / 8),
                Values::Int32(values) => origin(values, first),
                Values::Int64(values) => origin(values, first),
                Values::Real64(values) => origin(values, first),
                Values::Text { offsets, text } => {
                    let encoded = lease.resize((end - first) * size_of::<i32>()).and_then(|()| {
                        ids.resize(end - first, 0);
                        texts.encode_into(offsets, text, ids)
                    });
                    if encoded.is_none() {
                        stream.report_no_memory();
                        return None;
                    }
                    origin(ids, first)
                }
            };
            for (input, address) in self.columns.inputs.iter().zip(&mut self.addresses) {
                match input {
                    Input::Values(own, _) if own == column => *address = values,
                    Input::Valid(own) if own == column => *address = origin(valid?, first / 8),
                    _ => {}
                }
            }
        }
        Some(&self.addresses)
    }
}

/// Where a column would begin, if these were its elements from a position on.
fn origin<T>(elements: &[T], position: usize) -> Word {
    elements.as_ptr().expose_provenance().wrapping_sub(position * size_of::<T>()) as Word
}
