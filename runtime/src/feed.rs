//! How generated code gets the rows of a streamed table.
//!
//! A *scan* is a place in the code that reads some columns. It gets an address for each, from which it finds a cell by
//! the row's number in the whole table. `None` ends the run as an interruption does, and the feed knows why.

use std::ops::Range;
use std::sync::Arc;

use crate::abi::Word;
use crate::{Context, Texts};

pub trait Feed: Send + Sync {
    fn window(&self, scan: usize) -> Box<dyn Window>;

    /// The addresses for all the rows, which last as long as the feed.
    fn whole(&self, scan: usize, texts: &Texts) -> Option<&[Word]>;
}

/// Some rows of a scan, for one thread.
pub trait Window {
    /// The addresses for these rows, which last until the next move. `threads` are running the scan.
    fn move_to(&mut self, rows: Range<usize>, texts: &Texts, threads: usize) -> Option<&[Word]>;
}

impl<'run> Context<'run> {
    fn feed(&self) -> Option<&'run Arc<dyn Feed>> {
        self.run.feed.as_ref()
    }

    pub(crate) fn fetch(&mut self, scan: usize, rows: Range<usize>) -> Option<&[Word]> {
        let (feed, texts) = (self.feed()?, self.texts());
        let threads = self.part.as_ref().map_or(1, |part| part.siblings.min(rayon::current_num_threads()));
        self.windows.entry(scan).or_insert_with(|| feed.window(scan)).move_to(rows, texts, threads)
    }

    pub(crate) fn fetch_whole(&self, scan: usize) -> Option<&[Word]> {
        self.feed()?.whole(scan, self.texts())
    }
}
