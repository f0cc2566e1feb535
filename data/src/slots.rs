//! The memory of one column.

use std::io;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::MmapMut;

const CACHE_LINE: usize = 64;
const LINES_IN_A_PAGE: usize = 64;

/// Each column starts on another line of its page. If all began alike, the cells of a wide row would compete for one
/// set of the cache. They are read in order, so huge pages would gain little, and a virtual machine is slow to supply them.
pub(crate) struct Slots {
    pages: MmapMut,
    start: usize,
}

impl Slots {
    pub fn zeroed(bytes: usize) -> io::Result<Slots> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let start = MADE.fetch_add(1, Ordering::Relaxed) % LINES_IN_A_PAGE * CACHE_LINE;
        Ok(Slots { pages: MmapMut::map_anon(bytes.saturating_add(start))?, start })
    }
}

impl Deref for Slots {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.pages[self.start..]
    }
}

impl DerefMut for Slots {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.pages[self.start..]
    }
}
