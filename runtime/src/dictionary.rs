//! Dictionaries: a dense box of cells for keys that lie close together, and a hash table behind it for all others.
//!
//! A cell is a word that says whether it is present, and then the value. A hash slot is a cell that ends with its key.
//! The box starts as the compiler's guess, in which a side may be left to the first key. It grows to take
//! in new keys for as long as it stays dense enough.
//!
//! Invariants: an absent cell is all zeros; a key inside the box is never hashed; and at most half of the slots, whose
//! number is a power of two, are taken. Generated code probes both parts inline, in the same way as here.

use std::ptr::null_mut;

use crate::Context;
use crate::abi::{self, MOST_SIDES, Side, Word};
use crate::blocks::{Shape, is_unique};

const FEWEST_SLOTS: usize = 4;
/// A side up to this long doubles when it grows. A longer one gains half.
const SHORT_SIDE: i64 = 64;
/// A box may take the room of this many hash slots for each key. A hash table takes two to four.
const SLOTS_PER_BOXED_KEY: usize = 8;

type Sides = [Side; MOST_SIDES];

/// The address of a constant made by [`abi::dictionary_layout`], which outlives the run.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Layout(*const Word);

#[repr(C)]
struct Plan {
    key_words: usize,
    allowance: usize,
    guess: Sides,
}

impl Layout {
    fn plan<'a>(self) -> &'a Plan {
        // SAFETY: a layout begins with these words.
        unsafe { &*self.0.cast() }
    }

    fn cell(self) -> Shape {
        Shape(self.0.wrapping_byte_add(size_of::<Plan>()))
    }

    fn slot(self) -> Shape {
        Shape(self.cell().owners().as_ptr_range().end)
    }
}

/// The one element of a dictionary's block.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Dictionary {
    pub(crate) cells: *mut Word,
    pub(crate) slots: *mut Word,
    pub(crate) count: usize,
    pub(crate) mask: usize,
    pub(crate) sides: Sides,
    layout: Layout,
    volume: usize,
    hashed: usize,
}

static OWN_SHAPE: [Word; 4] = [abi::DICTIONARY_WORDS as Word, 2, abi::DICTIONARY_CELLS, abi::DICTIONARY_SLOTS];

impl Dictionary {
    fn empty(layout: Layout) -> Dictionary {
        let (cells, slots) = (null_mut(), null_mut());
        Dictionary { cells, slots, count: 0, mask: 0, sides: Sides::default(), layout, volume: 0, hashed: 0 }
    }

    pub fn key_words(&self) -> usize {
        self.layout.plan().key_words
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

    fn cell_in_box(&self, key: &[Word]) -> Option<*mut Word> {
        let position = self.sides.iter().zip(key).try_fold(0, |position, (side, word)| {
            let (offset, extent) = (word.wrapping_sub(side.low) as usize, side.extent as usize);
            (offset < extent).then(|| position * extent + offset)
        });
        position.map(|position| self.cell(position))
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
        let cell = self.cell_in_box(key).or_else(|| (self.hashed > 0).then(|| self.probe(key)))?;
        // SAFETY: the cell is inside the box or the table.
        (unsafe { *cell } != 0).then_some(cell)
    }

    fn key_in_box(&self, mut position: usize, key: &mut [Word]) {
        for (word, side) in key.iter_mut().zip(&self.sides).skip(1).rev() {
            *word = side.low.wrapping_add((position % side.extent as usize) as Word);
            position /= side.extent as usize;
        }
        key[0] = self.sides[0].low.wrapping_add(position as Word);
    }

    /// The first present cell from `position` on, where the slots follow the box. Writes its key, and moves past it.
    pub fn next(&self, position: &mut usize, key: &mut [Word]) -> Option<*mut Word> {
        let (cells, stride) = (self.cells, self.layout.cell().stride());
        let cell = |at| if at < self.volume { self.cell(at) } else { self.slot(at - self.volume) };
        let slots = (*position).max(self.volume)..self.volume + self.slot_count();
        // SAFETY: every position in these ranges is a cell or a slot.
        let found = unsafe {
            let in_box = (*position..self.volume).find(|&at| *cells.add(at * stride) != 0);
            in_box.or_else(|| slots.into_iter().find(|&at| *cell(at) != 0))?
        };
        *position = found + 1;
        if found < self.volume {
            self.key_in_box(found, key);
        } else {
            // SAFETY: a present slot ends with its key.
            key.copy_from_slice(unsafe { &*self.key_of(cell(found)) });
        }
        Some(cell(found))
    }

    /// Writes each entry: the first `key_words` of its key, and then its value, with new references to what that owns.
    /// Says whether the keys came out in the order of their words as ints.
    ///
    /// # Safety
    /// `list` has room for all the entries, whose shape is `item`.
    pub(crate) unsafe fn write_items(&self, list: *mut Word, item: Shape, key_words: usize) -> bool {
        let (mut position, mut key, mut to) = (0, vec![0; self.key_words()], list);
        // SAFETY: a present cell has a value after its flag, and `count` cells are present.
        unsafe {
            while let Some(cell) = self.next(&mut position, &mut key) {
                let value = std::slice::from_raw_parts(cell.add(1), item.stride() - key_words);
                for &word in key[..key_words].iter().chain(value) {
                    to.write(word);
                    to = to.add(1);
                }
            }
            item.retain_owned(list, self.count);
        }
        self.hashed == 0
    }

    /// The cell of a key. If it is absent, the caller must make it present and count it. Other cells may move.
    pub(crate) fn locate(&mut self, context: &mut Context, key: &[Word]) -> Option<*mut Word> {
        if let Some(cell) = self.cell_in_box(key).or_else(|| self.find(key)) {
            return Some(cell);
        }
        if 2 * (self.hashed + 1) > self.slot_count() {
            if let Some(sides) = self.box_around(key) {
                self.move_to_box(context, sides)?;
                return self.cell_in_box(key);
            }
            self.grow_table(context)?;
        }
        let slot = self.probe(key);
        self.hashed += 1;
        // SAFETY: the slot is inside the table, and `&mut self` means that it is not shared.
        unsafe { (*self.key_of(slot)).copy_from_slice(key) };
        Some(slot)
    }

    fn taken_slots(&self) -> impl Iterator<Item = *mut Word> {
        // SAFETY: these slots are inside the table.
        (0..self.slot_count()).map(|position| self.slot(position)).filter(|&slot| unsafe { *slot } != 0)
    }

    /// A box for all the keys and one more, unless it would be too sparse.
    fn box_around(&self, key: &[Word]) -> Option<Sides> {
        if key.len() > MOST_SIDES {
            return None;
        }
        let hashed_words = SLOTS_PER_BOXED_KEY * (self.count + 1) * self.layout.slot().stride();
        let mut most_cells = hashed_words.max(self.layout.plan().allowance) / self.layout.cell().stride();
        let mut sides = if self.volume == 0 { self.layout.plan().guess } else { self.sides };
        for (at, (side, &word)) in sides.iter_mut().zip(key).enumerate() {
            // SAFETY: a present slot ends with its key.
            let words = self.taken_slots().map(|slot| unsafe { (*self.key_of(slot))[at] });
            let (least, greatest) = words.fold((word, word), |(low, high), word| (low.min(word), high.max(word)));
            *side = side.covering(least, greatest)?;
            most_cells /= side.extent as usize;
        }
        (most_cells > 0).then_some(sides)
    }

    /// Moves every entry into a new box, which must cover them.
    fn move_to_box(&mut self, context: &mut Context, sides: Sides) -> Option<()> {
        let (old, shape, key_words) = (*self, self.layout.cell(), self.key_words());
        let volume = sides.iter().take(key_words).map(|side| side.extent as usize).product();
        let cells = context.allocate(shape, volume, true)?;
        *self = Dictionary { cells, count: old.count, sides, volume, ..Dictionary::empty(old.layout) };
        let (mut key, line) = ([0; MOST_SIDES], old.sides[key_words - 1].extent as usize);
        // SAFETY: each present cell moves, with what it owns, to an absent one, and then the old blocks are unused.
        unsafe {
            // The cells along the last side stay next to each other.
            for first in (0..old.volume).step_by(line.max(1)) {
                old.key_in_box(first, &mut key[..key_words]);
                self.cell_in_box(&key[..key_words])?.copy_from_nonoverlapping(old.cell(first), line * shape.stride());
            }
            for slot in old.taken_slots() {
                self.cell_in_box(&*old.key_of(slot))?.copy_from_nonoverlapping(slot, shape.stride());
            }
            [old.cells, old.slots].into_iter().for_each(|block| context.free(block));
        }
        Some(())
    }

    fn grow_table(&mut self, context: &mut Context) -> Option<()> {
        let (old, shape) = (*self, self.layout.slot());
        let count = (2 * old.slot_count()).max(FEWEST_SLOTS);
        self.slots = context.allocate(shape, count, true)?;
        self.mask = count - 1;
        // SAFETY: each present slot moves, with what it owns, to an absent one, and then the old table is unused.
        unsafe {
            for slot in old.taken_slots() {
                self.probe(&*old.key_of(slot)).copy_from_nonoverlapping(slot, shape.stride());
            }
            context.free(old.slots);
        }
        Some(())
    }
}

impl Side {
    /// The side widened to cover a range. It overshoots, so that a box moves only a few times as it grows, but not to
    /// below zero, where positions and codes end.
    fn covering(self, least: i64, greatest: i64) -> Option<Side> {
        let (mut low, mut high) = (least, greatest);
        if self.extent > 0 {
            let (own_high, slack) = (self.low + (self.extent - 1), (self.extent / 2).max(self.extent.min(SHORT_SIDE)));
            let lowest = if least < 0 { i64::MIN } else { 0 };
            low = if least < self.low { least.min(self.low.saturating_sub(slack)).max(lowest) } else { self.low };
            high = if greatest > own_high { greatest.max(own_high.saturating_add(slack)) } else { own_high };
        }
        Some(Side { low, extent: high.checked_sub(low)?.checked_add(1)? })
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
            let mut own = given.as_ref().copied().unwrap_or(Dictionary::empty(layout));
            if !own.cells.is_null() {
                own.cells = self.duplicate(own.cells, own.layout.cell(), own.volume, own.volume)?;
            }
            if !own.slots.is_null() {
                own.slots = self.duplicate(own.slots, own.layout.slot(), own.slot_count(), own.slot_count())?;
            }
            if given.is_null() && layout.plan().guess.iter().take(own.key_words()).all(|side| side.extent > 0) {
                own.move_to_box(self, layout.plan().guess)?;
            }
            let block = self.allocate(Shape(OWN_SHAPE.as_ptr()), 1, false)?.cast::<Dictionary>();
            block.write(own);
            self.release(given.cast());
            Some(block)
        }
    }
}
