//! The layouts that the runtime and generated code share. All offsets count words.

use std::mem::offset_of;

use crate::blocks::{HEADER_WORDS, Header};
use crate::{Context, Dictionary};

/// An int, a bool, the bits of a real, the id of a text, or an address.
pub type Word = i64;

const fn words(bytes: usize) -> i64 {
    (bytes / size_of::<Word>()) as i64
}

/// The most details that a failure carries.
pub const MOST_DETAILS: usize = 16;
/// What a generated function gives in place of the site of a failure, if the run is interrupted.
pub const INTERRUPTED: Word = -1;
/// What a routine gives in place of a new text, if there is no memory for it.
pub const NO_TEXT: Word = -1;
pub const CONTEXT_DETAILS: i64 = words(offset_of!(Context, details));
pub const CONTEXT_INPUTS: i64 = words(offset_of!(Context, inputs));
pub const CONTEXT_INTERRUPTED: i64 = words(offset_of!(Context, interrupted));

/// A block's address is that of its first element, so its header lies at negative offsets.
pub const BLOCK_REFERENCES: i64 = words(offset_of!(Header, references)) - HEADER_WORDS as i64;
pub const BLOCK_CAPACITY: i64 = words(offset_of!(Header, capacity)) - HEADER_WORDS as i64;

pub const DICTIONARY_COUNT: i64 = words(offset_of!(Dictionary, count));
pub const DICTIONARY_MASK: i64 = words(offset_of!(Dictionary, mask));
pub const DICTIONARY_CELLS: i64 = words(offset_of!(Dictionary, cells));
pub const DICTIONARY_SLOTS: i64 = words(offset_of!(Dictionary, slots));
pub const DICTIONARY_SIDES: i64 = words(offset_of!(Dictionary, sides));
/// As many words of zeros read as an empty dictionary.
pub const DICTIONARY_WORDS: usize = words(size_of::<Dictionary>()) as usize;

/// Keys of more words than this are always hashed.
pub const MOST_SIDES: usize = 4;

/// One side of a dictionary's box: the range of one word of its keys. An extent of 0 means that there is no box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Side {
    pub low: i64,
    pub extent: i64,
}

/// Describes the elements of a block: their size, and which of their words own other blocks.
pub fn shape(stride: usize, owners: &[usize]) -> Vec<Word> {
    [stride, owners.len()].iter().chain(owners).map(|&word| word as Word).collect()
}

/// Describes a dictionary: the words of its keys, at least one; the words that its box may take however sparse it is;
/// its first box, if `guess` has a side for each word; and the [`shape`]s of its cells and its hash slots.
pub fn dictionary_layout(
    key_words: usize,
    allowance: usize,
    guess: &[Side],
    cell: &[Word],
    slot: &[Word],
) -> Vec<Word> {
    let sides = (0..MOST_SIDES).map(|at| guess.get(at).copied().unwrap_or_default());
    let bounds = sides.flat_map(|side| [side.low, side.extent]);
    [key_words as Word, allowance as Word].into_iter().chain(bounds).chain(cell.iter().chain(slot).copied()).collect()
}

pub const HASH_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Generated code computes the same function inline.
pub(crate) fn hash(key: &[Word]) -> u64 {
    let fold = |bits: u64| bits ^ (bits >> 32);
    fold(key.iter().fold(0, |hash, &word| fold(hash ^ word as u64).wrapping_mul(HASH_MULTIPLIER)))
}

/// How one word of a key compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collation {
    Int = 1,
    Real = 2,
    Text = 3,
}

/// Describes an order on the leading words of elements: how each compares, and whether it descends.
pub fn order(words: &[(Collation, bool)]) -> Vec<Word> {
    let code = |&(collation, descends): &(Collation, bool)| collation as Word * if descends { -1 } else { 1 };
    [words.len() as Word].into_iter().chain(words.iter().map(code)).collect()
}
