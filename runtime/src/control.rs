//! What passes between a run and the threads that watch it: a request to stop, its progress, and measurements.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Instant;

use crate::Budget;
use crate::heap::lock;

/// A handle on the work that is given it or a clone of it. Other work in the process is not affected.
#[derive(Clone, Debug, Default)]
pub struct Control(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    interrupted: Flag,
    done: AtomicU64,
    /// What is being done, and its steps if they are known.
    task: Mutex<Option<(Activity, Option<u64>)>>,
}

/// Every thread reads it all the time, so nothing that changes shares its cache line.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Flag(AtomicI64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Its steps are parts of files.
    Loading,
    /// Its steps are those of an outermost loop.
    Running,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub activity: Activity,
    pub done: u64,
    /// A `while` loop has none.
    pub total: Option<u64>,
}

impl Control {
    /// Stops the work, and any that starts before [`Control::reset`]. A signal handler may call it.
    pub fn interrupt(&self) {
        self.0.interrupted.0.store(1, Relaxed);
    }

    pub fn is_interrupted(&self) -> bool {
        self.0.interrupted.0.load(Relaxed) != 0
    }

    /// Makes it ready for more work, once the last has stopped.
    pub fn reset(&self) {
        self.0.interrupted.0.store(0, Relaxed);
        self.end();
    }

    /// How far the present load or loop has come, if there is one.
    pub fn progress(&self) -> Option<Progress> {
        let (activity, total) = (*lock(&self.0.task))?;
        let done = self.0.done.load(Relaxed).min(total.unwrap_or(u64::MAX));
        Some(Progress { activity, done, total })
    }

    pub fn begin(&self, activity: Activity, total: Option<u64>) {
        let mut task = lock(&self.0.task);
        self.0.done.store(0, Relaxed);
        *task = Some((activity, total));
    }

    /// Adds to the total of what has begun.
    pub fn extend(&self, steps: u64) {
        if let Some((_, total)) = &mut *lock(&self.0.task) {
            *total = Some(total.unwrap_or(0) + steps);
        }
    }

    pub fn advance(&self, steps: u64) {
        self.0.done.fetch_add(steps, Relaxed);
    }

    pub fn end(&self) {
        *lock(&self.0.task) = None;
    }

    /// The word that generated code polls.
    pub(crate) fn flag(&self) -> &AtomicI64 {
        &self.0.interrupted.0
    }
}

/// How one run is watched.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    pub control: Control,
    /// One for each loop that is measured.
    pub meters: Arc<[Meter]>,
    pub memory: Budget,
}

/// The totals of one loop, over the times that it ran to its end.
#[derive(Debug, Default)]
pub struct Meter(Mutex<Reading>);

#[derive(Clone, Copy, Debug, Default)]
pub struct Reading {
    pub runs: u64,
    pub steps: u64,
    /// The elements and entries of its results.
    pub produced: u64,
    pub nanoseconds: u64,
}

impl Meter {
    /// Nanoseconds since some fixed time.
    pub fn clock() -> i64 {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        ORIGIN.elapsed().as_nanos() as i64
    }

    /// Adds a run that began when the [`Meter::clock`] gave `start`.
    pub fn record(&self, start: i64, steps: u64, produced: u64) {
        let (nanoseconds, mut reading) = (Meter::clock() - start, lock(&self.0));
        reading.runs += 1;
        reading.steps += steps;
        reading.produced += produced;
        reading.nanoseconds += nanoseconds as u64;
    }

    pub fn reading(&self) -> Reading {
        *lock(&self.0)
    }
}
