//! Whole columns in Arrow's layout, and how threads fill them.
//!
//! Invariant: a column's numbers are written once, at their final address, so loading never holds two copies. A
//! missing value's slot holds zero, `false` or the empty string.

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use rayon::prelude::*;
use rw_ir::{Column, ColumnSchema, Storage, Values};

use crate::cell::Cell;
use crate::error::{Error, Result};
use crate::slots::Slots;
use crate::source::is_optional;
use crate::watching::in_parallel;

pub(crate) struct OwnedColumn {
    storage: Storage,
    /// The numbers, or for text the offsets.
    slots: Slots,
    bits: BooleanBuffer,
    text: String,
    valid: Option<BooleanBuffer>,
}

impl OwnedColumn {
    pub fn view(&self) -> Column<'_> {
        let values = match self.storage {
            Storage::Bits => Values::Bits(self.bits.values()),
            Storage::Int32 => Values::Int32(cast_slice(&self.slots)),
            Storage::Int64 => Values::Int64(cast_slice(&self.slots)),
            Storage::Real64 => Values::Real64(cast_slice(&self.slots)),
            Storage::Text => Values::Text { offsets: cast_slice(&self.slots), text: &self.text },
        };
        Column { values, valid: self.valid.as_ref().map(BooleanBuffer::values) }
    }

    pub fn bytes(&self) -> usize {
        self.slots.len() + self.text.len() + (self.bits.len() + self.valid.as_ref().map_or(0, BooleanBuffer::len)) / 8
    }

    /// A column that begins with the rows that `decode` writes, in the slots of an old one if it has enough.
    pub fn refill(
        old: Option<OwnedColumn>,
        schema: &ColumnSchema,
        rows: usize,
        decode: impl FnOnce(&mut Writer<'_>) -> Result<()>,
    ) -> Result<OwnedColumn> {
        let (lead, bytes) = (slot_layout(schema.storage).0, slot_bytes(schema, rows));
        let mut slots = match old.filter(|old| old.slots.len() >= bytes) {
            Some(old) => old.slots,
            None => allocate(schema, rows)?,
        };
        if is_optional(&schema.ty) {
            slots[..bytes].fill(0);
        }
        let mut writer = Writer::new(schema, &mut slots[lead..]);
        decode(&mut writer)?;
        let parts = vec![writer.unplaced];
        Ok(OwnedColumn::assemble(schema, slots, parts))
    }

    /// Joins the parts of a column whose slots are filled.
    fn assemble(schema: &ColumnSchema, mut slots: Slots, mut parts: Vec<Unplaced>) -> OwnedColumn {
        let (mut bits, mut valid) = (BooleanBufferBuilder::new(0), BooleanBufferBuilder::new(0));
        let text = match (schema.storage, &mut parts[..]) {
            (_, [only]) => std::mem::take(&mut only.text),
            (Storage::Text, parts) => joined_text(parts, &mut cast_slice_mut(&mut slots)[1..]),
            _ => String::new(),
        };
        for mut part in parts {
            bits.append_buffer(&part.bits.finish());
            if let Some(part_valid) = &mut part.valid {
                valid.append_buffer(&part_valid.finish());
            }
        }
        let valid = is_optional(&schema.ty).then(|| valid.finish());
        OwnedColumn { storage: schema.storage, slots, bits: bits.finish(), text, valid }
    }
}

/// Takes the parts' texts, and makes the end of each row count from the start of them all.
fn joined_text(parts: &mut [Unplaced], mut ends: &mut [i64]) -> String {
    let mut bytes = vec![0; parts.iter().map(|part| part.text.len()).sum()];
    let (mut rest, mut start, mut moves) = (&mut bytes[..], 0, Vec::new());
    for part in parts {
        let text = std::mem::take(&mut part.text);
        let (place, own_ends);
        (place, rest) = rest.split_at_mut(text.len());
        (own_ends, ends) = ends.split_at_mut(part.rows);
        let length = text.len() as i64;
        moves.push((text, place, own_ends, start));
        start += length;
    }
    moves.into_par_iter().for_each(|(text, place, ends, start)| {
        place.copy_from_slice(text.as_bytes());
        ends.iter_mut().for_each(|end| *end += start);
    });
    // SAFETY: the bytes are those of whole strings, one after another.
    unsafe { String::from_utf8_unchecked(bytes) }
}

/// The value in a row of a column.
pub(crate) fn cell_at(column: Column<'_>, row: usize) -> Cell<'_> {
    use arrow_buffer::bit_util::get_bit;
    if column.valid.is_some_and(|valid| !get_bit(valid, row)) {
        return Cell::Missing;
    }
    match column.values {
        Values::Bits(bits) => Cell::Bool(get_bit(bits, row)),
        Values::Int32(values) => Cell::Int(values[row].into()),
        Values::Int64(values) => Cell::Int(values[row]),
        Values::Real64(values) => Cell::Real(values[row]),
        Values::Text { offsets, text } => Cell::Text(&text[offsets[row] as usize..offsets[row + 1] as usize]),
    }
}

/// What a part of a column cannot write in place, because it does not know the address or shares a byte.
struct Unplaced {
    rows: usize,
    bits: BooleanBufferBuilder,
    text: String,
    valid: Option<BooleanBufferBuilder>,
}

/// Appends to one part of one column. It must be given exactly the part's rows, of the column's type.
pub(crate) struct Writer<'a> {
    storage: Storage,
    slots: &'a mut [u8],
    unplaced: Unplaced,
}

impl<'a> Writer<'a> {
    fn new(schema: &ColumnSchema, slots: &'a mut [u8]) -> Writer<'a> {
        let valid = is_optional(&schema.ty).then(|| BooleanBufferBuilder::new(0));
        let unplaced = Unplaced { rows: 0, bits: BooleanBufferBuilder::new(0), text: String::new(), valid };
        Writer { storage: schema.storage, slots, unplaced }
    }

    /// Inlined, since most callers know the kind of cell.
    #[inline(always)]
    pub fn push(&mut self, cell: Cell<'_>) {
        match cell {
            Cell::Missing if self.storage == Storage::Bits => self.unplaced.bits.append(false),
            Cell::Missing => {}
            Cell::Bool(value) => self.unplaced.bits.append(value),
            Cell::Int(value) if self.storage == Storage::Int32 => self.rest()[0] = value as i32,
            Cell::Int(value) => self.rest()[0] = value,
            Cell::Real(value) => self.rest()[0] = value,
            Cell::Text(value) => self.unplaced.text.push_str(value),
        }
        if self.storage == Storage::Text {
            self.rest()[0] = self.unplaced.text.len() as i64;
        }
        self.advance(1, !matches!(cell, Cell::Missing));
    }

    /// Adds to the start of the string that is pushed next.
    #[inline]
    pub fn begin_text(&mut self, piece: &str) {
        self.unplaced.text.push_str(piece);
    }

    pub fn text_bytes(&self) -> usize {
        self.unplaced.text.len()
    }

    /// Whether the column's slots are of this size.
    pub fn stores<T>(&self) -> bool {
        slot_layout(self.storage).1 == size_of::<T>()
    }

    /// Appends numbers as the column stores them. Those under `nulls` may be anything.
    pub fn extend<T: Pod>(&mut self, values: impl ExactSizeIterator<Item = T>, nulls: Option<&NullBuffer>) {
        let rows = values.len();
        let slots = &mut self.rest()[..rows];
        slots.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
        if let Some(nulls) = nulls {
            (!nulls.inner()).set_indices().for_each(|row| slots[row] = T::zeroed());
        }
        self.advance_all(rows, nulls);
    }

    /// Appends the strings that end at these positions in a text. Those under `nulls` must be empty.
    pub fn extend_text(&mut self, text: &str, ends: impl ExactSizeIterator<Item = usize>, nulls: Option<&NullBuffer>) {
        let (rows, start) = (ends.len(), self.unplaced.text.len());
        self.unplaced.text.push_str(text);
        self.rest()[..rows].iter_mut().zip(ends).for_each(|(slot, end)| *slot = (start + end) as i64);
        self.advance_all(rows, nulls);
    }

    fn advance_all(&mut self, rows: usize, nulls: Option<&NullBuffer>) {
        match (&mut self.unplaced.valid, nulls) {
            (Some(valid), Some(nulls)) => {
                valid.append_buffer(nulls.inner());
                self.unplaced.rows += rows;
            }
            _ => self.advance(rows, true),
        }
    }

    #[inline(always)]
    fn rest<T: Pod>(&mut self) -> &mut [T] {
        &mut cast_slice_mut(self.slots)[self.unplaced.rows..]
    }

    #[inline(always)]
    fn advance(&mut self, rows: usize, present: bool) {
        self.unplaced.rows += rows;
        if let Some(valid) = &mut self.unplaced.valid {
            valid.append_n(rows, present);
        }
    }
}

/// Builds columns from consecutive parts of the given lengths, in parallel.
///
/// `decode` gets a part's position and one writer per column.
pub(crate) fn fill(
    schemas: &[&ColumnSchema],
    lengths: &[usize],
    decode: impl Fn(usize, &mut [Writer<'_>]) -> Result<()> + Sync,
) -> Result<Vec<OwnedColumn>> {
    let rows = lengths.iter().sum();
    let mut buffers = schemas.iter().map(|schema| allocate(schema, rows)).collect::<Result<Vec<_>>>()?;
    let mut parts: Vec<Vec<Writer>> = lengths.iter().map(|_| Vec::new()).collect();
    for (schema, buffer) in schemas.iter().zip(&mut buffers) {
        let (lead, width) = slot_layout(schema.storage);
        let mut rest = &mut buffer[lead..];
        for (writers, length) in parts.iter_mut().zip(lengths) {
            let (slots, later) = rest.split_at_mut(length * width);
            writers.push(Writer::new(schema, slots));
            rest = later;
        }
    }
    in_parallel(parts.par_iter_mut().with_max_len(1).enumerate().map(|(part, writers)| decode(part, writers)))?;

    let mut by_column: Vec<Vec<Unplaced>> = schemas.iter().map(|_| Vec::new()).collect();
    for writers in parts {
        by_column.iter_mut().zip(writers).for_each(|(column, writer)| column.push(writer.unplaced));
    }
    let columns = schemas.iter().zip(buffers).zip(by_column);
    Ok(columns.map(|((schema, slots), parts)| OwnedColumn::assemble(schema, slots, parts)).collect())
}

/// The bytes before the first row's slot, and the bytes in each slot.
fn slot_layout(storage: Storage) -> (usize, usize) {
    match storage {
        Storage::Bits => (0, 0),
        Storage::Int32 => (0, 4),
        Storage::Int64 | Storage::Real64 => (0, 8),
        Storage::Text => (8, 8),
    }
}

pub(crate) fn slot_bytes(schema: &ColumnSchema, rows: usize) -> usize {
    let (lead, width) = slot_layout(schema.storage);
    rows.saturating_mul(width).saturating_add(lead)
}

fn allocate(schema: &ColumnSchema, rows: usize) -> Result<Slots> {
    Slots::zeroed(slot_bytes(schema, rows))
        .map_err(|cause| Error::new(format!("cannot hold the {rows} rows of column `{}`: {cause}", schema.name)))
}
