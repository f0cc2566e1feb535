//! Stable sorting in key order.

use std::slice;

use rayon::slice::ParallelSliceMut;
use rustc_hash::FxHashMap;

use crate::abi::{Collation, Word};
use crate::blocks::Shape;
use crate::{Context, Texts};

/// The address of a constant made by [`order`](crate::abi::order), which outlives the run.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Order(*const Word);

impl Order {
    fn codes<'a>(self) -> &'a [Word] {
        // SAFETY: an order is the number of its codes, and the codes.
        unsafe { slice::from_raw_parts(self.0.add(1), *self.0 as usize) }
    }
}

/// An int that orders as a real key does: both zeros alike, and every NaN last.
fn rank_of_real(bits: Word) -> Word {
    let real = f64::from_bits(bits as u64);
    let magnitude = real.abs().to_bits() as Word;
    match real {
        _ if real.is_nan() => Word::MAX,
        ..0.0 => -magnitude,
        _ => magnitude,
    }
}

/// Replaces the ids of texts by ints that order as the texts do.
fn rank_texts(ids: &mut [Word], texts: &Texts) {
    let mut ranks: FxHashMap<Word, Word> = ids.iter().map(|&id| (id, 0)).collect();
    let mut distinct: Vec<_> = ranks.keys().map(|&id| (texts.get(id), id)).collect();
    distinct.par_sort_unstable();
    ranks.extend(distinct.iter().zip(0..).map(|(&(_, id), rank)| (id, rank)));
    ids.iter_mut().for_each(|id| *id = ranks[id]);
}

/// The positions of the elements in sorted order, or `None` if they are in that order already.
fn permutation(elements: &[Word], stride: usize, codes: &[Word], texts: &Texts) -> Option<Vec<(Word, usize)>> {
    let ranks = |(offset, &code): (usize, &Word)| {
        let mut column: Vec<_> = elements.iter().skip(offset).step_by(stride).copied().collect();
        if code.abs() == Collation::Real as Word {
            column.iter_mut().for_each(|word| *word = rank_of_real(*word));
        } else if code.abs() == Collation::Text as Word {
            rank_texts(&mut column, texts);
        }
        if code < 0 {
            column.iter_mut().for_each(|rank| *rank = !*rank);
        }
        column
    };
    let columns: Vec<_> = codes.iter().enumerate().map(ranks).collect();
    let (first, others) = columns.split_first()?;
    let mut sorted: Vec<_> = first.iter().copied().zip(0..).collect();
    let compare = |&(a, i): &(Word, usize), &(b, j): &(Word, usize)| {
        let rest = |at: usize| others.iter().map(move |column| column[at]);
        a.cmp(&b).then_with(|| rest(i).cmp(rest(j))).then(i.cmp(&j))
    };
    if sorted.is_sorted_by(|a, b| compare(a, b).is_le()) {
        return None;
    }
    sorted.par_sort_unstable_by(compare);
    Some(sorted)
}

impl Context<'_> {
    /// Trades a list for its elements in order. If there is no memory, the caller keeps the list.
    ///
    /// # Safety
    /// The caller owns the only reference to `list`, which has `length` elements of this shape.
    pub(crate) unsafe fn sort(
        &mut self,
        list: *mut Word,
        shape: Shape,
        length: usize,
        order: Order,
    ) -> Option<*mut Word> {
        let stride = shape.stride();
        // SAFETY: as the caller promises.
        let elements = unsafe { slice::from_raw_parts(list, length * stride) };
        // The ranks of each key, and the pairs that are sorted.
        let _scratch = self.run.heap.lease(length * (order.codes().len() + 2) * size_of::<Word>())?;
        let Some(sources) = permutation(elements, stride, order.codes(), self.texts()) else { return Some(list) };
        let sorted = self.allocate(shape, length, false)?;
        // SAFETY: each element moves once, with what it owns, and then the old block is unused.
        unsafe {
            for (to, (_, from)) in sources.into_iter().enumerate() {
                sorted.add(to * stride).copy_from_nonoverlapping(list.add(from * stride), stride);
            }
            self.free(list);
        }
        Some(sorted)
    }
}
