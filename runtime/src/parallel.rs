//! Loops on several threads.
//!
//! Invariant: the parts of a loop, and the tree in which their states merge, follow from its count and the limits
//! that the compiler chose. The number of threads changes no result.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::abi::{MOST_DETAILS, Word};
use crate::{Context, Run};

/// Runs the rows from `start` up to `end`, and writes their state. Gives 0, or the site of a failure.
pub type Step = unsafe extern "C" fn(*mut Context, frame: *const Word, start: i64, end: i64, state: *mut Word) -> i64;
/// Moves the later state into the earlier. Gives 0, or the site of a failure.
pub type Merge = unsafe extern "C" fn(*mut Context, frame: *const Word, earlier: *mut Word, later: *mut Word) -> i64;

pub(crate) struct Loop {
    pub step: Step,
    pub merge: Option<Merge>,
    /// The values that the body reads.
    pub frame: *const Word,
    pub count: usize,
    pub state_words: usize,
}

// SAFETY: the parts only read the frame, and write to nothing that they share.
unsafe impl Sync for Loop {}

type Failure = (i64, Box<[Word; MOST_DETAILS]>);

pub(crate) struct Part {
    position: usize,
    /// How many parts its loop has.
    pub siblings: usize,
    first_failed: Arc<AtomicUsize>,
}

impl Part {
    /// Whether an earlier part has failed, so that nobody will look at the outcome of this one.
    pub fn is_needless(&self) -> bool {
        self.first_failed.load(Ordering::Relaxed) < self.position
    }
}

struct Job<'a> {
    run: &'a Run,
    work: &'a Loop,
    parts: usize,
    first_failed: Arc<AtomicUsize>,
}

impl Job<'_> {
    fn call(&self, function: impl FnOnce(&mut Context) -> i64) -> Result<(), Option<Failure>> {
        self.run.with_context(|context| match function(context) {
            0 => Ok(()),
            site => Err(Some((site, context.details.into()))),
        })
    }

    /// The merged state of `count` parts, a power of two. The error is `None` if an earlier part has failed.
    fn state_of(&self, first: usize, count: usize) -> Result<Vec<Word>, Option<Failure>> {
        let Loop { step, merge, state_words, .. } = *self.work;
        if count > 1 {
            let half = count / 2;
            let (earlier, later) = rayon::join(|| self.state_of(first, half), || self.state_of(first + half, half));
            let (mut earlier, mut later) = (earlier?, later?);
            if let Some(merge) = merge {
                // SAFETY: both states were written by this loop's step.
                self.call(|context| unsafe {
                    merge(context, self.work.frame, earlier.as_mut_ptr(), later.as_mut_ptr())
                })?;
            }
            return Ok(earlier);
        }
        let part = Part { position: first, siblings: self.parts, first_failed: self.first_failed.clone() };
        if part.is_needless() {
            return Err(None);
        }
        let row = |part: usize| (self.work.count as u128 * part as u128 / self.parts as u128) as i64;
        let mut state = vec![0; state_words];
        let outcome = self.call(|context| {
            context.part = Some(part);
            // SAFETY: the rows are within the count, and the state has the size that the step writes.
            unsafe { step(context, self.work.frame, row(first), row(first + 1), state.as_mut_ptr()) }
        });
        if outcome.is_err() {
            self.first_failed.fetch_min(first, Ordering::Relaxed);
        }
        outcome.map(|()| state)
    }
}

impl Context<'_> {
    /// Runs a loop in at most `most_parts` parts of at least `grain` rows. Gives 0, or the site of its first failure.
    ///
    /// # Safety
    /// The functions, the frame and the size of the state belong together, and `state` has room for one.
    pub(crate) unsafe fn run_loop(&mut self, work: &Loop, grain: usize, most_parts: usize, state: *mut Word) -> i64 {
        let parts = 1 << (work.count / grain.max(1)).min(most_parts).max(1).ilog2();
        if parts == 1 {
            // SAFETY: as the caller promises.
            return unsafe { (work.step)(self, work.frame, 0, work.count as i64, state) };
        }
        match (Job { run: self.run, work, parts, first_failed: AtomicUsize::new(usize::MAX).into() }).state_of(0, parts)
        {
            Ok(merged) => {
                // SAFETY: as the caller promises.
                unsafe { state.copy_from_nonoverlapping(merged.as_ptr(), merged.len()) };
                0
            }
            Err(failure) => {
                let (site, details) = failure.expect("the first part to fail is never skipped");
                self.details = *details;
                site
            }
        }
    }
}
