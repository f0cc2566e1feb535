//! How the threads that decode tables notice an interruption, and say how far they have come.

use std::cell::RefCell;

use rayon::ThreadPool;
use rayon::prelude::*;
use rw_runtime::Control;

use crate::error::{Error, Result};

thread_local! {
    /// Each [`Tables`](crate::Tables) has threads of its own, so this is the control of one of them.
    static CONTROL: RefCell<Control> = RefCell::default();
}

pub(crate) fn watch(decoders: &ThreadPool, control: &Control) {
    decoders.broadcast(|_| CONTROL.set(control.clone()));
}

pub(crate) fn interruption() -> Error {
    Error::new("loading was interrupted")
}

pub(crate) fn check_interruption() -> Result<()> {
    if CONTROL.with_borrow(Control::is_interrupted) { Err(interruption()) } else { Ok(()) }
}

/// All the results, or the first error in their order, whatever the threads do.
pub(crate) fn in_parallel<T: Send>(work: impl IndexedParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (control, parts) = (CONTROL.with_borrow(Control::clone), work.len());
    control.extend(parts as u64);
    let watched = work.map(|result| {
        control.advance(1);
        (!control.is_interrupted()).then_some(result)
    });
    let results: Vec<_> = watched.while_some().collect();
    if results.len() < parts { Err(interruption()) } else { results.into_iter().collect() }
}
