//! The texts of one run. Each has one id, so generated code compares and hashes ints.

use std::hash::BuildHasher;
use std::sync::Mutex;

use hashbrown::HashTable;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::abi::Word;
use crate::heap::lock;

/// How many rows of a column one thread encodes at a time.
const CHUNK_ROWS: usize = 1 << 16;

/// Ids count from 0, which is the empty text, in the order in which texts are first seen.
pub struct Texts {
    by_id: boxcar::Vec<Box<str>>,
    ids: Mutex<HashTable<(u64, Word)>>,
}

impl Default for Texts {
    fn default() -> Self {
        let texts = Texts { by_id: boxcar::Vec::new(), ids: Mutex::default() };
        texts.intern("");
        texts
    }
}

impl Texts {
    pub fn get(&self, id: Word) -> &str {
        &self.by_id[id as usize]
    }

    pub fn intern(&self, text: &str) -> Word {
        self.intern_into(&mut lock(&self.ids), text)
    }

    fn intern_into(&self, ids: &mut HashTable<(u64, Word)>, text: &str) -> Word {
        let hash = FxBuildHasher.hash_one(text);
        let entry = ids.entry(hash, |&(other, id)| other == hash && self.get(id) == text, |&(hash, _)| hash);
        entry.or_insert_with(|| (hash, self.by_id.push(text.into()) as Word)).get().1
    }

    /// The id of each row of a column, where row `i` is `text[offsets[i]..offsets[i + 1]]`. Gives `None` if an id
    /// does not fit.
    pub fn encode(&self, offsets: &[i64], text: &str) -> Option<Vec<i32>> {
        let mut ids = vec![0; offsets.len().saturating_sub(1)];
        // Chunks number their own texts first, so that the shared table sees each once a chunk, and in row order.
        let number_chunk = |(chunk, ids): (usize, &mut [i32])| {
            let (mut numbers, mut distinct) = (FxHashMap::default(), Vec::new());
            for (id, bounds) in ids.iter_mut().zip(offsets[chunk * CHUNK_ROWS..].windows(2)) {
                let row = text.get(bounds[0] as usize..bounds[1] as usize).unwrap_or_default();
                *id = *numbers.entry(row).or_insert_with(|| {
                    distinct.push(row);
                    distinct.len() as i32 - 1
                });
            }
            distinct
        };
        let chunks: Vec<_> = ids.par_chunks_mut(CHUNK_ROWS).enumerate().map(number_chunk).collect();
        let renumbering: Vec<Vec<i32>> = {
            let shared = &mut lock(&self.ids);
            let mut id_of = |row: &str| i32::try_from(self.intern_into(shared, row)).ok();
            chunks.into_iter().map(|distinct| distinct.into_iter().map(&mut id_of).collect()).collect::<Option<_>>()?
        };
        ids.par_chunks_mut(CHUNK_ROWS).zip(renumbering).for_each(|(ids, shared)| {
            ids.iter_mut().for_each(|id| *id = shared[*id as usize]);
        });
        Some(ids)
    }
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
        assert_eq!(ids, [2, 3, 1].repeat(CHUNK_ROWS));
        assert_eq!([0, 1, 2, 3].map(|id| texts.get(id)), ["", "c", "a", "b"]);
    }
}
