//! Reference-counted blocks of equal elements, which hold lists and dictionaries.
//!
//! Invariants: a block is known by the address of its first element; null is the empty block; and the unused elements
//! of a block whose elements own others are zero, so it can be freed without knowing its length.

use std::ptr::null_mut;
use std::slice;
use std::sync::atomic::{AtomicI64, Ordering};

use crate::Context;
use crate::abi::Word;

#[repr(C)]
pub(crate) struct Header {
    pub references: AtomicI64,
    pub capacity: usize,
    shape: Shape,
}

pub(crate) const HEADER_WORDS: usize = size_of::<Header>() / size_of::<Word>();

/// The address of a constant made by [`shape`](crate::abi::shape), which outlives the run.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Shape(pub(crate) *const Word);

impl Shape {
    pub(crate) fn stride(self) -> usize {
        // SAFETY: a shape begins with its stride.
        unsafe { *self.0 as usize }
    }

    pub(crate) fn owners<'a>(self) -> &'a [Word] {
        // SAFETY: after the stride come the number of owning words and their offsets.
        unsafe { slice::from_raw_parts(self.0.add(2), *self.0.add(1) as usize) }
    }

    /// Calls `visit` with each block that these elements own.
    ///
    /// # Safety
    /// There are `count` elements of this shape at `elements`.
    unsafe fn for_each_owned(self, elements: *const Word, count: usize, mut visit: impl FnMut(*mut Word)) {
        for &offset in self.owners() {
            for at in 0..count {
                // SAFETY: the word is inside an element, and the shape says that it holds an address.
                visit(unsafe { elements.add(at * self.stride() + offset as usize).cast::<*mut Word>().read() });
            }
        }
    }

    /// Adds a reference to each block that these elements own.
    ///
    /// # Safety
    /// There are `count` live elements of this shape at `elements`.
    pub(crate) unsafe fn retain_owned(self, elements: *const Word, count: usize) {
        // SAFETY: live elements own live blocks.
        unsafe { self.for_each_owned(elements, count, |block| retain(block)) }
    }
}

/// # Safety
/// The block is live and not null.
unsafe fn header<'a>(block: *const Word) -> &'a Header {
    // SAFETY: `allocate` wrote a header just before the elements.
    unsafe { &*block.sub(HEADER_WORDS).cast() }
}

/// # Safety
/// The block is live or null.
pub(crate) unsafe fn is_unique(block: *const Word) -> bool {
    // SAFETY: it is live, since it is not null.
    !block.is_null() && unsafe { header(block) }.references.load(Ordering::Acquire) == 1
}

/// # Safety
/// The block is live or null.
pub(crate) unsafe fn retain(block: *mut Word) {
    if !block.is_null() {
        // SAFETY: it is live, since it is not null.
        unsafe { header(block) }.references.fetch_add(1, Ordering::Relaxed);
    }
}

impl Context<'_> {
    /// A block with one reference, or `None` if there is no room.
    pub(crate) fn allocate(&mut self, shape: Shape, capacity: usize, zeroed: bool) -> Option<*mut Word> {
        let words = capacity.checked_mul(shape.stride())?.checked_add(HEADER_WORDS)?;
        let piece = self.run.heap.allocate(&mut self.cache, words, zeroed || !shape.owners().is_empty())?;
        // SAFETY: the piece has room for the header and the elements.
        unsafe {
            piece.cast().write(Header { references: AtomicI64::new(1), capacity, shape });
            Some(piece.as_ptr().add(HEADER_WORDS))
        }
    }

    /// Gives up a reference.
    ///
    /// # Safety
    /// The block is null, or the caller owns a reference to it.
    pub(crate) unsafe fn release(&mut self, block: *mut Word) {
        // SAFETY: the caller's reference keeps the block live, and after the last one nothing else can reach it.
        unsafe {
            if is_unique(block) || (!block.is_null() && header(block).references.fetch_sub(1, Ordering::AcqRel) == 1) {
                let Header { capacity, shape, .. } = *header(block);
                shape.for_each_owned(block, capacity, |owned| self.release(owned));
                self.free(block);
            }
        }
    }

    /// Frees a block but not what its elements own.
    ///
    /// # Safety
    /// The block is null, or the caller owns the only reference.
    pub(crate) unsafe fn free(&mut self, block: *mut Word) {
        if block.is_null() {
            return;
        }
        // SAFETY: the header gives the size that the piece was allocated with.
        unsafe {
            let Header { capacity, shape, .. } = *header(block);
            self.run.heap.free(&mut self.cache, block.sub(HEADER_WORDS), HEADER_WORDS + capacity * shape.stride());
        }
    }

    /// A new block with a copy of the first `length` elements of another, which stays as it is.
    ///
    /// # Safety
    /// `from` has `length` live elements of this shape, and `length <= capacity`.
    pub(crate) unsafe fn duplicate(
        &mut self,
        from: *const Word,
        shape: Shape,
        length: usize,
        capacity: usize,
    ) -> Option<*mut Word> {
        let block = self.allocate(shape, capacity, false)?;
        // SAFETY: the new block has room for them.
        unsafe { copy_elements(block, from, shape, length) };
        Some(block)
    }

    /// Trades a list for a copy that fits it, if it has more room than doubling would have left and there is memory.
    ///
    /// # Safety
    /// The list is null, or the caller owns a reference to it and it has `length` elements of this shape.
    pub(crate) unsafe fn fit(&mut self, list: *mut Word, shape: Shape, length: usize) -> *mut Word {
        // SAFETY: as the caller promises.
        unsafe {
            let is_loose = !list.is_null() && header(list).capacity / 2 > length;
            let copy = is_loose.then(|| self.duplicate(list, shape, length, length)).flatten();
            copy.inspect(|_| self.release(list)).unwrap_or(list)
        }
    }

    /// Trades a reference to a list for the only reference to an equal list with room for `needed` elements. If there
    /// is no memory, the caller keeps the first.
    ///
    /// # Safety
    /// The caller owns a reference to `list`, which has `length` elements of this shape, and `length <= needed`.
    pub(crate) unsafe fn reserve(
        &mut self,
        list: *mut Word,
        shape: Shape,
        length: usize,
        needed: usize,
    ) -> Option<*mut Word> {
        let capacity = if needed > length { needed.max(length.saturating_mul(2)) } else { needed };
        // SAFETY: the elements are live. Moving them out of a unique block moves what they own with them.
        unsafe {
            if !is_unique(list) {
                let block = self.duplicate(list, shape, length, capacity)?;
                self.release(list);
                return Some(block);
            }
            if header(list).capacity >= needed {
                return Some(list);
            }
            let block = self.allocate(shape, capacity, false)?;
            block.copy_from_nonoverlapping(list, length * shape.stride());
            self.free(list);
            Some(block)
        }
    }
}

/// Copies elements, with new references to what they own.
///
/// # Safety
/// `from` has `count` live elements of this shape, and `to` has room for them elsewhere.
pub(crate) unsafe fn copy_elements(to: *mut Word, from: *const Word, shape: Shape, count: usize) {
    // An empty list may be null.
    if count == 0 {
        return;
    }
    // SAFETY: as the caller promises.
    unsafe {
        to.copy_from_nonoverlapping(from, count * shape.stride());
        shape.retain_owned(to, count);
    }
}

/// How generated code learns that there was no room.
pub(crate) fn or_null<T>(block: Option<*mut T>) -> *mut T {
    block.unwrap_or(null_mut())
}
