//! The memory of one run.
//!
//! All of it goes back to the system when the [`Heap`] is dropped, so a failure need not free anything. Until then,
//! what is freed is reused: small pieces through lists by size, large ones as whole mappings.

use std::ptr::{NonNull, null_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use memmap2::MmapMut;
use rustc_hash::FxHashMap;

use crate::abi::Word;
use crate::blocks::HEADER_WORDS;
use crate::{Budget, Lease};

const WORD: usize = size_of::<Word>();
const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;
const CACHE_LINE: usize = 64;
/// In words. Larger pieces get a mapping of their own.
const LARGEST_SMALL: usize = 1 << 15;
const LEAST_ALIGNED: usize = 32;
const CLASSES: usize = class_of(LARGEST_SMALL).0 + 1;
/// About how many words of free pieces pass between a thread and the shared lists at a time.
const BATCH_WORDS: usize = 1 << 11;
/// What a thread keeps of one size for itself. Those pieces are likely to be in its core's cache.
const MOST_KEPT_WORDS: usize = 1 << 16;
const GUESSES_IN_A_BUDGET: usize = 16;
const MOST_SPARE_MAPPINGS: usize = 32;
const MOST_SPARE_BYTES: usize = 512 << 20;

/// The class of a size in words, and the size of its pieces. There are four classes to each doubling.
const fn class_of(words: usize) -> (usize, usize) {
    let words = if words < 4 { 4 } else { words };
    let shift = words.ilog2() as usize - 2;
    let quarters = words.div_ceil(1 << shift);
    (4 * shift + quarters - 4, quarters << shift)
}

/// Locks a mutex whose contents stay valid even if another thread panicked.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Free pieces of one class, each of which begins with the address of the next.
#[derive(Clone, Copy)]
struct FreeList {
    first: *mut Word,
    /// The words freed into it, less those taken, since it was last refilled.
    surplus: usize,
}

// SAFETY: a list is the only way to its pieces, which belong to no thread.
unsafe impl Send for FreeList {}

const NO_PIECES: FreeList = FreeList { first: null_mut(), surplus: 0 };

/// The free pieces that one thread takes without a lock.
pub(crate) struct Cache(Box<[FreeList; CLASSES]>);

impl Default for Cache {
    fn default() -> Self {
        Cache(Box::new([NO_PIECES; CLASSES]))
    }
}

#[derive(Default)]
pub(crate) struct Heap {
    shared: Mutex<Shared>,
    budget: Budget,
}

struct Mapping {
    pages: MmapMut,
    _lease: Lease,
}

#[derive(Default)]
struct Shared {
    /// Small pieces are cut from the last of these, of which `used` bytes are taken.
    chunks: Vec<Mapping>,
    used: usize,
    batches: FxHashMap<usize, Vec<FreeList>>,
    large: FxHashMap<usize, Mapping>,
    spare: Vec<Mapping>,
}

/// Zeroed pages. A virtual machine can take milliseconds to supply one huge page, so only a block of several
/// asks for them.
pub(crate) fn map(bytes: usize) -> Option<MmapMut> {
    let mapping = MmapMut::map_anon(bytes).ok()?;
    #[cfg(target_os = "linux")]
    if bytes >= 4 * HUGE_PAGE {
        // Only a hint: without huge pages the memory works, more slowly.
        let _ = mapping.advise(memmap2::Advice::HugePage);
    }
    Some(mapping)
}

impl Heap {
    pub fn new(budget: &Budget) -> Heap {
        Heap { shared: Mutex::default(), budget: budget.clone() }
    }

    /// The spare mappings go back to the system if the budget has no room for both.
    fn take(&self, bytes: usize, spare: &mut Vec<Mapping>) -> Option<Lease> {
        self.budget.take(bytes).or_else(|| {
            spare.clear();
            self.budget.take(bytes)
        })
    }

    pub fn lease(&self, bytes: usize) -> Option<Lease> {
        self.take(bytes, &mut lock(&self.shared).spare)
    }

    /// Whether this many words are so little of the budget that they may be taken on a guess.
    pub fn can_spare(&self, words: usize) -> bool {
        words.saturating_mul(WORD * GUESSES_IN_A_BUDGET) <= self.budget.available()
    }

    /// A piece of this many words, or `None` if the budget or the system has no room.
    pub fn allocate(&self, cache: &mut Cache, words: usize, zeroed: bool) -> Option<NonNull<Word>> {
        if words > LARGEST_SMALL {
            return self.allocate_large(words, zeroed);
        }
        let (class, size) = class_of(words);
        let list = &mut cache.0[class];
        if list.first.is_null() {
            *list = self.refill(class, size)?;
        }
        let piece = list.first;
        list.surplus = list.surplus.saturating_sub(size);
        // SAFETY: a listed piece has `size` words, which nothing else uses, and begins with the next one's address.
        unsafe {
            list.first = piece.cast::<*mut Word>().read();
            if zeroed {
                piece.write_bytes(0, words);
            }
        }
        NonNull::new(piece)
    }

    /// # Safety
    /// This heap gave `piece` for the same number of words, and it is not used again.
    pub unsafe fn free(&self, cache: &mut Cache, piece: *mut Word, words: usize) {
        if words > LARGEST_SMALL {
            return self.free_large(piece);
        }
        let (class, size) = class_of(words);
        let list = &mut cache.0[class];
        // SAFETY: the caller gives the piece up.
        unsafe { piece.cast::<*mut Word>().write(list.first) };
        *list = FreeList { first: piece, surplus: list.surplus + size };
        // A thread that frees what others allocate must hand it back, or they would keep cutting new pieces.
        if list.surplus > MOST_KEPT_WORDS {
            let batch = std::mem::replace(list, NO_PIECES);
            lock(&self.shared).batches.entry(class).or_default().push(FreeList { surplus: 0, ..batch });
        }
    }

    fn refill(&self, class: usize, size: usize) -> Option<FreeList> {
        let mut shared = lock(&self.shared);
        if let Some(batch) = shared.batches.get_mut(&class).and_then(Vec::pop) {
            return Some(batch);
        }
        let count = (BATCH_WORDS / size).max(1);
        // A long piece is whole cache lines, and its elements begin on one, so that no vector straddles two.
        let lead = if size >= LEAST_ALIGNED { CACHE_LINE - HEADER_WORDS * WORD } else { 0 };
        let bytes = (lead + count * size * WORD).next_multiple_of(CACHE_LINE);
        if shared.chunks.last().is_none_or(|chunk| shared.used + bytes > chunk.pages.len()) {
            // The first chunk is too small for a huge page, which a small run would not repay.
            let is_small = shared.chunks.is_empty() || self.budget.available() < 64 * HUGE_PAGE;
            let size = if is_small { HUGE_PAGE / 2 } else { 8 * HUGE_PAGE };
            let chunk = Mapping { _lease: self.take(size, &mut shared.spare)?, pages: map(size)? };
            shared.chunks.push(chunk);
            shared.used = 0;
        }
        let first = shared.chunks.last()?.pages.as_ptr().wrapping_add(shared.used + lead).cast::<Word>().cast_mut();
        shared.used += bytes;
        drop(shared);
        // The mapping is zeroed, so the last piece already ends the list.
        for at in 1..count {
            // SAFETY: these bytes of the chunk were just set aside for this batch.
            unsafe { first.add((at - 1) * size).cast::<*mut Word>().write(first.add(at * size)) };
        }
        Some(FreeList { first, surplus: 0 })
    }

    fn allocate_large(&self, words: usize, zeroed: bool) -> Option<NonNull<Word>> {
        let used = words.checked_mul(WORD).filter(|&bytes| bytes < 1 << 56)?;
        let rounded = class_of(words).1 * WORD + CACHE_LINE;
        let alignment = if rounded < HUGE_PAGE { PAGE } else { HUGE_PAGE };
        let bytes = rounded.next_multiple_of(alignment) + alignment;
        let spare = {
            let spare = &mut lock(&self.shared).spare;
            spare.iter().rposition(|mapping| mapping.pages.len() == bytes).map(|at| spare.remove(at))
        };
        let fresh = spare.is_none();
        let mut mapping = spare.or_else(|| Some(Mapping { _lease: self.lease(bytes)?, pages: map(bytes)? }))?;
        // The elements, which follow the header, begin on a cache line.
        let start = mapping.pages.as_ptr().align_offset(alignment) + CACHE_LINE - HEADER_WORDS * WORD;
        let piece = &mut mapping.pages[start..start + used];
        if zeroed && fresh {
            // A page that is read before it is written faults twice.
            piece.iter_mut().step_by(PAGE).for_each(|byte| *byte = std::hint::black_box(0));
        } else if zeroed {
            piece.fill(0);
        }
        let piece = piece.as_mut_ptr().cast::<Word>();
        lock(&self.shared).large.insert(piece.addr(), mapping);
        NonNull::new(piece)
    }

    fn free_large(&self, piece: *mut Word) {
        let Shared { large, spare, .. } = &mut *lock(&self.shared);
        spare.extend(large.remove(&piece.addr()));
        let bytes = |spare: &[Mapping]| spare.iter().map(|mapping| mapping.pages.len()).sum::<usize>();
        while spare.len() > MOST_SPARE_MAPPINGS || bytes(spare) > MOST_SPARE_BYTES {
            spare.remove(0);
        }
    }

    /// The bytes that it has taken from the system and still holds.
    pub fn footprint(&self) -> usize {
        let shared = lock(&self.shared);
        shared.chunks.iter().chain(shared.large.values()).chain(&shared.spare).map(|mapping| mapping.pages.len()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_has_one_size_which_holds_its_members() {
        let mut sizes = FxHashMap::default();
        for words in 0..=LARGEST_SMALL {
            let (class, size) = class_of(words);
            assert!(class < CLASSES && size >= words && size <= (words + words / 4).max(4));
            assert_eq!(*sizes.entry(class).or_insert(size), size);
        }
    }

    #[test]
    fn what_one_thread_frees_another_reuses() {
        let (heap, mut maker, mut taker) = (Heap::default(), Cache::default(), Cache::default());
        for _ in 0..100_000 {
            let piece = heap.allocate(&mut maker, 100, false).unwrap();
            // SAFETY: the piece was just allocated with this size.
            unsafe { heap.free(&mut taker, piece.as_ptr(), 100) };
        }
        assert!(heap.footprint() <= HUGE_PAGE);
    }

    #[test]
    fn an_impossible_size_is_refused() {
        for words in [1 << 50, usize::MAX] {
            assert!(Heap::default().allocate(&mut Cache::default(), words, true).is_none());
        }
    }
}
