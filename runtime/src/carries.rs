//! The carries of int sums, which fail only if a total does not fit.
//!
//! Generated code adds modulo 2^64 and reports each wrap here. A fold has a *tally*, a word that counts its totals
//! whose wraps up and down do not cancel. So totals need no room for a carry, wherever they are stored.

use rustc_hash::FxHashMap;

use crate::abi::Word;

/// For the address of each tally, the net wraps of each total that has any.
#[derive(Default)]
pub(crate) struct Carries(FxHashMap<usize, FxHashMap<Box<[Word]>, i64>>);

impl Carries {
    /// Records that the total named by `path` wrapped, up (1) or down (-1).
    pub fn record(&mut self, tally: &mut Word, path: &[Word], direction: i64) {
        let totals = self.0.entry(std::ptr::from_mut(tally).addr()).or_default();
        if *tally == 0 {
            // Anything here is left from a failed fold that had the same address.
            totals.clear();
        }
        let wraps = totals.remove(path).unwrap_or(0) + direction;
        if wraps != 0 {
            totals.insert(path.into(), wraps);
        }
        *tally = totals.len() as Word;
    }
}
