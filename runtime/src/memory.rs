//! How much memory a run may take, and how much it has.
//!
//! Columns and the heap of compiled code are counted by [`Lease`]s. Values that Rust's allocator holds are counted by
//! a [`Gauge`].

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// What the system's allocator keeps beside each allocation.
const OVERHEAD_BYTES: usize = 16;

/// The bytes of one run. Clones share them.
#[derive(Clone, Debug)]
pub struct Budget {
    limit: usize,
    used: Arc<AtomicUsize>,
}

/// No limit but the system's.
impl Default for Budget {
    fn default() -> Budget {
        Budget::new(usize::MAX)
    }
}

impl Budget {
    pub fn new(limit: usize) -> Budget {
        Budget { limit, used: Arc::default() }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn available(&self) -> usize {
        self.limit - self.used.load(Relaxed)
    }

    /// Gives `None` if there are not that many left.
    pub fn take(&self, bytes: usize) -> Option<Lease> {
        let mut lease = self.empty_lease();
        lease.resize(bytes).map(|()| lease)
    }

    pub fn empty_lease(&self) -> Lease {
        Lease { budget: self.clone(), bytes: 0 }
    }
}

/// Bytes of a budget, which go back to it when this is dropped.
#[derive(Debug)]
pub struct Lease {
    budget: Budget,
    bytes: usize,
}

impl Lease {
    /// Gives `None`, and stays as it is, if there are not that many left.
    pub fn resize(&mut self, bytes: usize) -> Option<()> {
        let Budget { limit, used } = &self.budget;
        let changed = |used: usize| (used - self.bytes).checked_add(bytes).filter(|used| used <= limit);
        used.try_update(Relaxed, Relaxed, changed).ok()?;
        self.bytes = bytes;
        Some(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.bytes, Relaxed);
    }
}

thread_local! {
    /// The bytes that this thread has allocated, less those that it has freed, modulo 2^64.
    static BALANCE: Cell<usize> = const { Cell::new(0) };
}

fn count(gained: usize, lost: usize) {
    BALANCE.set(BALANCE.get().wrapping_add(gained).wrapping_sub(lost));
}

/// The system's allocator, with a count for each thread. Unless it is the program's `#[global_allocator]`, the memory
/// limit sees of the interpreter's values, and of a result, only the length of each list.
pub struct CountingAllocator;

// SAFETY: each method passes its operands to the system's allocator, and gives what that gives.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() + OVERHEAD_BYTES, 0);
        // SAFETY: as the caller promises.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() + OVERHEAD_BYTES, 0);
        // SAFETY: as the caller promises.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, address: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size, layout.size());
        // SAFETY: as the caller promises.
        unsafe { System.realloc(address, layout, size) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        count(0, layout.size() + OVERHEAD_BYTES);
        // SAFETY: as the caller promises.
        unsafe { System.dealloc(address, layout) }
    }
}

/// Compares what a budget has left with what one thread has allocated since this was made.
pub struct Gauge {
    budget: Budget,
    start: usize,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Gauge {
    pub fn new(budget: &Budget) -> Gauge {
        Gauge { budget: budget.clone(), start: BALANCE.get(), stays_on_its_thread: PhantomData }
    }

    pub fn has_room_for(&self, bytes: usize) -> bool {
        let held = BALANCE.get().wrapping_sub(self.start).cast_signed().max(0).cast_unsigned();
        held.saturating_add(bytes) <= self.budget.available()
    }

    /// An empty vector with room for this many, unless the budget or the system has none.
    pub fn vector<T>(&self, count: usize) -> Option<Vec<T>> {
        let mut vector = Vec::new();
        (self.has_room_for(count.checked_mul(size_of::<T>())?) && vector.try_reserve_exact(count).is_ok())
            .then_some(vector)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leases_share_a_budget_and_give_it_back() {
        let budget = Budget::new(100);
        let mut first = budget.take(60).unwrap();
        assert!(budget.take(41).is_none() && first.resize(101).is_none());
        assert_eq!(budget.available(), 40);
        first.resize(10).unwrap();
        drop(budget.take(90).unwrap());
        assert_eq!(budget.available(), 90);
    }
}
