//! Dictionaries: a dense box of cells for the keys expected, and a hash table behind it for all others.
//!
//! A cell is a word that says whether it is present, and then the value. A hash slot is a cell that ends with its key.
//! Invariants: an absent cell is all zeros; a key inside the box is never hashed; and at most half of the slots, whose
//! number is a power of two, are taken. Generated code probes both parts inline, in the same way as here.

use std::ptr::null_mut;
use std::slice;

use crate::Context;
use crate::abi::{self, Side, Word};
use crate::blocks::{Shape, is_unique};

const FEWEST_SLOTS: usize = 4;

/// The address of a constant made by [`abi::dictionary_layout`], which outlives the run.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Layout(*const Word);

impl Layout {
    fn sides<'a>(self) -> &'a [Side] {
        // SAFETY: a layout begins with the number of sides, and the sides.
        unsafe { slice::from_raw_parts(self.0.add(abi::LAYOUT_SIDES as usize).cast(), *self.0 as usize) }
    }

    fn cell(self) -> Shape {
        Shape(self.sides().as_ptr_range().end.cast())
    }

    fn slot(self) -> Shape {
        Shape(self.cell().owners().as_ptr_range().end)
    }

    fn cell_count(self) -> usize {
        self.sides().iter().map(|side| side.extent as usize).product()
    }

    fn position_in_box(self, key: &[Word]) -> Option<usize> {
        self.sides().iter().zip(key).try_fold(0, |position, (side, word)| {
            let (offset, extent) = (word.wrapping_sub(side.low) as usize, side.extent as usize);
            (offset < extent).then(|| position * extent + offset)
        })
    }
}

/// The one element of a dictionary's block.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Dictionary {
    pub(crate) cells: *mut Word,
    pub(crate) slots: *mut Word,
    pub(crate) layout: Layout,
    pub(crate) count: usize,
    pub(crate) mask: usize,
    hashed: usize,
}

static OWN_SHAPE: [Word; 4] =
    [(size_of::<Dictionary>() / size_of::<Word>()) as Word, 2, abi::DICTIONARY_CELLS, abi::DICTIONARY_SLOTS];

impl Dictionary {
    pub fn key_words(&self) -> usize {
        self.layout.sides().len()
    }

    fn slot_count(&self) -> usize {
        if self.slots.is_null() { 0 } else { self.mask + 1 }
    }

    fn slot(&self, position: usize) -> *mut Word {
        self.slots.wrapping_add(position * self.layout.slot().stride())
    }

    fn cell(&self, position: usize) -> *mut Word {
        self.cells.wrapping_add(position * self.layout.cell().stride())
    }

    fn key_of(&self, slot: *mut Word) -> *mut [Word] {
        let key = slot.wrapping_add(self.layout.slot().stride() - self.key_words());
        std::ptr::slice_from_raw_parts_mut(key, self.key_words())
    }

    /// The slot that holds a key, or else the one that would. There must be slots.
    fn probe(&self, key: &[Word]) -> *mut Word {
        let mut position = abi::hash(key) as usize;
        loop {
            let slot = self.slot(position & self.mask);
            // SAFETY: the mask keeps the slot inside the table.
            if unsafe { *slot == 0 || (*self.key_of(slot)).iter().eq(key) } {
                return slot;
            }
            position = position.wrapping_add(1);
        }
    }

    /// The cell of a key, if it is present.
    pub(crate) fn find(&self, key: &[Word]) -> Option<*mut Word> {
        let cell = match self.layout.position_in_box(key) {
            Some(position) => self.cell(position),
            None if self.slots.is_null() => return None,
            None => self.probe(key),
        };
        // SAFETY: the cell is inside the box or the table.
        (unsafe { *cell } != 0).then_some(cell)
    }

    /// The first present cell from `position` on, where the slots follow the box. Writes its key, and moves past it.
    pub fn next(&self, position: &mut usize, key: &mut [Word]) -> Option<*mut Word> {
        let boxed = self.layout.cell_count();
        let cell = |at| if at < boxed { self.cell(at) } else { self.slot(at - boxed) };
        // SAFETY: every position in this range is a cell or a slot.
        let found = (*position..boxed + self.slot_count()).find(|&at| unsafe { *cell(at) } != 0)?;
        *position = found + 1;
        if found < boxed {
            let mut rest = found;
            for (word, side) in key.iter_mut().zip(self.layout.sides()).rev() {
                *word = side.low.wrapping_add((rest % side.extent as usize) as Word);
                rest /= side.extent as usize;
            }
        } else {
            // SAFETY: a present slot ends with its key.
            key.copy_from_slice(unsafe { &*self.key_of(cell(found)) });
        }
        Some(cell(found))
    }

    /// The cell of a key, made present if it was not, and then with a value of zeros. Other cells may move.
    pub(crate) fn insert(&mut self, context: &mut Context, key: &[Word]) -> Option<*mut Word> {
        let boxed = self.layout.position_in_box(key);
        if boxed.is_none() && 2 * (self.hashed + 1) > self.slot_count() {
            self.grow(context)?;
        }
        let cell = boxed.map_or_else(|| self.probe(key), |position| self.cell(position));
        // SAFETY: the cell is inside the box or the table, and `&mut self` means that neither is shared.
        unsafe {
            if *cell == 0 {
                *cell = 1;
                self.count += 1;
                if boxed.is_none() {
                    self.hashed += 1;
                    (*self.key_of(cell)).copy_from_slice(key);
                }
            }
        }
        Some(cell)
    }

    fn grow(&mut self, context: &mut Context) -> Option<()> {
        let (old, shape) = (*self, self.layout.slot());
        let count = (2 * old.slot_count()).max(FEWEST_SLOTS);
        self.slots = context.allocate(shape, count, true)?;
        self.mask = count - 1;
        // SAFETY: each present slot moves, with what it owns, to an absent one, and then the old table is unused.
        unsafe {
            for slot in (0..old.slot_count()).map(|position| old.slot(position)).filter(|&slot| *slot != 0) {
                self.probe(&*old.key_of(slot)).copy_from_nonoverlapping(slot, shape.stride());
            }
            if !old.slots.is_null() {
                context.free(old.slots);
            }
        }
        Some(())
    }

    /// Its entries in no order, as a list whose elements are a key and a value.
    ///
    /// # Safety
    /// The shape is that of such elements.
    pub(crate) unsafe fn entries(&self, context: &mut Context, shape: Shape) -> Option<*mut Word> {
        let list = context.allocate(shape, self.count, false)?;
        let (mut position, key_words) = (0, self.key_words());
        // SAFETY: the list has room for `count` entries, which is how many cells are present.
        unsafe {
            for at in 0..self.count {
                let entry = list.add(at * shape.stride());
                let cell = self.next(&mut position, slice::from_raw_parts_mut(entry, key_words))?;
                entry.add(key_words).copy_from_nonoverlapping(cell.add(1), shape.stride() - key_words);
            }
            shape.retain_owned(list, self.count);
        }
        Some(list)
    }
}

impl Context<'_> {
    /// Trades a reference to a dictionary for the only reference to an equal one. Null becomes an empty one of this
    /// layout. If there is no memory, the caller keeps the first.
    ///
    /// # Safety
    /// The dictionary is null, or the caller owns a reference to it.
    pub(crate) unsafe fn own_dictionary(&mut self, given: *mut Dictionary, layout: Layout) -> Option<*mut Dictionary> {
        // SAFETY: the caller's reference keeps the dictionary and both of its parts live until it is released.
        unsafe {
            if is_unique(given.cast()) {
                return Some(given);
            }
            let empty = Dictionary { cells: null_mut(), slots: null_mut(), layout, count: 0, mask: 0, hashed: 0 };
            let mut own = given.as_ref().copied().unwrap_or(empty);
            let (cell, cells) = (own.layout.cell(), own.layout.cell_count());
            if !own.cells.is_null() {
                own.cells = self.duplicate(own.cells, cell, cells, cells)?;
            } else if cells > 0 {
                own.cells = self.allocate(cell, cells, true)?;
            }
            if !own.slots.is_null() {
                own.slots = self.duplicate(own.slots, own.layout.slot(), own.slot_count(), own.slot_count())?;
            }
            let block = self.allocate(Shape(OWN_SHAPE.as_ptr()), 1, false)?.cast::<Dictionary>();
            block.write(own);
            self.release(given.cast());
            Some(block)
        }
    }
}
