//! The texts of one run. Each has one id, so generated code compares and hashes ints.

use std::hash::BuildHasher;
use std::sync::Mutex;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use memmap2::MmapMut;
use rayon::prelude::*;

use crate::abi::Word;
use crate::heap::{lock, map};
use crate::{Budget, Lease};

/// How many rows of a column one thread encodes at a time.
const CHUNK_ROWS: usize = 1 << 18;

/// What a text takes besides its bytes.
const ENTRY_BYTES: usize = 80;

type Numbers<Key> = std::collections::HashMap<Key, i32, FixedState>;

/// Ids count from 0, which is the empty text, in the order in which texts are first seen.
pub struct Texts {
    by_id: boxcar::Vec<Box<str>>,
    ids: Mutex<Index>,
    budget: Budget,
}

struct Index {
    table: HashTable<(u64, Word)>,
    bytes: usize,
    lease: Lease,
    /// Whether the texts have outgrown the budget.
    is_full: bool,
}

impl Default for Texts {
    fn default() -> Self {
        Texts::new(&Budget::default())
    }
}

impl Texts {
    pub fn new(budget: &Budget) -> Texts {
        let index = Index { table: HashTable::new(), bytes: 0, lease: budget.empty_lease(), is_full: false };
        let texts = Texts { by_id: boxcar::Vec::new(), ids: Mutex::new(index), budget: budget.clone() };
        texts.intern("");
        texts
    }

    /// Like [`Texts::intern`], but gives `None` once the texts have outgrown the budget.
    pub(crate) fn try_intern(&self, text: &str) -> Option<Word> {
        self.try_intern_into(&mut lock(&self.ids), text)
    }

    fn try_intern_into(&self, ids: &mut Index, text: &str) -> Option<Word> {
        Some(self.intern_into(ids, text)).filter(|_| !ids.is_full)
    }

    pub fn get(&self, id: Word) -> &str {
        &self.by_id[id as usize]
    }

    pub fn intern(&self, text: &str) -> Word {
        self.intern_into(&mut lock(&self.ids), text)
    }

    fn intern_into(&self, ids: &mut Index, text: &str) -> Word {
        let hash = FixedState::default().hash_one(text);
        let entry = ids.table.entry(hash, |&(other, id)| other == hash && self.get(id) == text, |&(hash, _)| hash);
        let add = || {
            ids.bytes += text.len() + ENTRY_BYTES;
            ids.is_full = ids.lease.resize(ids.bytes).is_none();
            (hash, self.by_id.push(text.into()) as Word)
        };
        entry.or_insert_with(add).get().1
    }

    fn ids_of(&self, distinct: Vec<&str>) -> Option<Vec<i32>> {
        let shared = &mut lock(&self.ids);
        distinct.into_iter().map(|text| self.try_intern_into(shared, text)?.try_into().ok()).collect()
    }

    /// Like [`Texts::encode`], for as many rows as there are `ids`, and on this thread alone.
    pub fn encode_into(&self, offsets: &[i64], text: &str, ids: &mut [i32]) -> Option<()> {
        let shared = self.ids_of(number_texts(offsets, text, ids))?;
        renumber(ids, &shared);
        Some(())
    }

    /// The id of each row of a column, where row `i` is `text[offsets[i]..offsets[i + 1]]`. Gives `None` if there is
    /// no room for the ids, or if one does not fit.
    pub fn encode(&self, offsets: &[i64], text: &str) -> Option<Ids> {
        let rows = offsets.len().saturating_sub(1);
        let bytes = rows.max(1) * size_of::<i32>();
        let mut column = Ids { _lease: self.budget.take(bytes)?, pages: map(bytes)? };
        // SAFETY: any bytes are an `i32`. A mapping is aligned, so all of it is in the middle part.
        let ids = &mut unsafe { column.pages.align_to_mut::<i32>() }.1[..rows];
        // Chunks number their own texts first, so that the shared table sees each once a chunk, and in row order.
        let number = |(chunk, ids): (usize, &mut [i32])| number_texts(&offsets[chunk * CHUNK_ROWS..], text, ids);
        let chunks: Vec<_> = ids.par_chunks_mut(CHUNK_ROWS).enumerate().map(number).collect();
        let renumbering: Vec<_> = chunks.into_iter().map(|distinct| self.ids_of(distinct)).collect::<Option<_>>()?;
        ids.par_chunks_mut(CHUNK_ROWS).zip(renumbering).for_each(|(ids, shared)| renumber(ids, &shared));
        Some(column)
    }
}

/// The 32-bit id of each row of a column.
pub struct Ids {
    pages: MmapMut,
    _lease: Lease,
}

impl Ids {
    pub fn as_ptr(&self) -> *const i32 {
        self.pages.as_ptr().cast()
    }
}

fn renumber(ids: &mut [i32], shared: &[i32]) {
    ids.iter_mut().for_each(|id| *id = shared[*id as usize]);
}

/// Numbers the texts of some rows from 0, and gives the text of each number.
fn number_texts<'a>(offsets: &[i64], text: &'a str, numbers: &mut [i32]) -> Vec<&'a str> {
    let (mut short, mut long, mut distinct) = (Numbers::default(), Numbers::default(), Vec::new());
    for (number, bounds) in numbers.iter_mut().zip(offsets.windows(2)) {
        let (start, end) = (bounds[0] as usize, bounds[1] as usize);
        let row = || text.get(start..end).unwrap_or_default();
        let next = || {
            distinct.push(row());
            distinct.len() as i32 - 1
        };
        *number = match packed(text, start, end.wrapping_sub(start)) {
            Some(key) if let Some(&known) = short.get(&key) => known,
            Some(key) => *short.entry(key).or_insert_with(next),
            None => *long.entry(row()).or_insert_with(next),
        };
    }
    distinct
}

/// A short text and its length as one number, which is hashed and compared without a loop.
fn packed(text: &str, start: usize, length: usize) -> Option<u128> {
    let bytes = text.as_bytes().get(start..)?.first_chunk().filter(|_| length < size_of::<u128>())?;
    let end = 1 << (8 * length);
    Some(u128::from_le_bytes(*bytes) & (end - 1) | end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_rows_get_one_id_across_chunks() {
        let text = "abc".repeat(CHUNK_ROWS);
        let offsets: Vec<_> = (0..=text.len() as i64).collect();
        let texts = Texts::default();
        assert_eq!(texts.intern("c"), 1);
        let ids = texts.encode(&offsets, &text).unwrap();
        assert!(*ids.pages == *[2, 3, 1].map(i32::to_ne_bytes).concat().repeat(CHUNK_ROWS));
        assert_eq!([0, 1, 2, 3].map(|id| texts.get(id)), ["", "c", "a", "b"]);
    }

    #[test]
    fn texts_that_differ_only_in_length_or_past_a_word_are_told_apart() {
        let rows = [
            "",
            "\0",
            "a",
            "a\0",
            "fifteen letters",
            "fifteen letters!",
            "fifteen letters?",
            "a",
            "the last row is long",
        ];
        let offsets: Vec<_> = (0..=rows.len()).map(|count| rows[..count].concat().len() as i64).collect();
        let mut numbers = [0; 9];
        number_texts(&offsets, &rows.concat(), &mut numbers);
        assert_eq!(numbers, [0, 1, 2, 3, 4, 5, 6, 2, 7]);
    }
}
