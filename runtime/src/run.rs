//! The state of one run of a compiled program.

use std::sync::atomic::AtomicI64;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::abi::{MOST_DETAILS, NO_TEXT, Word};
use crate::caps::affordable_threads;
use crate::carries::Carries;
use crate::heap::{Cache, Heap, lock};
use crate::parallel::Part;
use crate::{Feed, Texts, Watch, Window};

/// Generated functions keep lists of fixed length on the stack.
const STACK_BYTES: usize = 64 << 20;

/// A compiled program. It writes its result and gives 0, or gives the site of a failure.
pub type EntryPoint = unsafe extern "C" fn(context: *mut Context, result: *mut Word) -> i64;

/// What the threads of a run share. The blocks of its result live as long as it does.
pub struct Run {
    pub texts: Texts,
    inputs: Vec<Word>,
    pub(crate) feed: Option<Arc<dyn Feed>>,
    pub(crate) watch: Watch,
    pub(crate) heap: Heap,
    pub(crate) carries: Mutex<Carries>,
    idle_caches: Mutex<Vec<Cache>>,
}

/// What one thread has to itself. Every generated function takes one.
#[repr(C)]
pub struct Context<'run> {
    /// The details of the latest failure.
    pub details: [Word; MOST_DETAILS],
    pub(crate) inputs: *const Word,
    pub(crate) interrupted: &'run AtomicI64,
    pub(crate) run: &'run Run,
    pub(crate) cache: Cache,
    /// The part of a split loop that it is running.
    pub(crate) part: Option<Part>,
    /// The rows that it holds for each scan of a streamed table.
    pub(crate) windows: FxHashMap<usize, Box<dyn Window>>,
}

impl<'run> Context<'run> {
    pub fn texts(&self) -> &'run Texts {
        &self.run.texts
    }

    pub(crate) fn text(&self, id: Word) -> &'run str {
        self.texts().get(id)
    }

    /// Gives [`NO_TEXT`] if there is no memory for it.
    pub(crate) fn text_id(&self, text: impl ToString) -> Word {
        self.texts().try_intern(&text.to_string()).unwrap_or(NO_TEXT)
    }
}

impl Run {
    /// The inputs are the row counts and the addresses of the columns, in the order that the program expects.
    pub fn new(texts: Texts, inputs: Vec<Word>, watch: Watch) -> Self {
        let heap = Heap::new(&watch.memory);
        Run { texts, inputs, feed: None, watch, heap, carries: Mutex::default(), idle_caches: Mutex::default() }
    }

    /// Its scans of streamed tables then get their rows from this feed.
    pub fn fed_by(self, feed: Arc<dyn Feed>) -> Self {
        Run { feed: Some(feed), ..self }
    }

    pub fn with_context<T>(&self, work: impl FnOnce(&mut Context) -> T) -> T {
        let cache = lock(&self.idle_caches).pop().unwrap_or_default();
        let (inputs, interrupted) = (self.inputs.as_ptr(), self.watch.control.flag());
        let mut context = Context {
            details: [0; MOST_DETAILS],
            inputs,
            interrupted,
            run: self,
            cache,
            part: None,
            windows: FxHashMap::default(),
        };
        let result = work(&mut context);
        lock(&self.idle_caches).push(context.cache);
        result
    }

    /// The bytes that its heap holds.
    pub fn footprint(&self) -> usize {
        self.heap.footprint()
    }

    /// Does some work with this many threads for its parallel loops, where 0 means one for each core. Gives `None` if
    /// the system will not start them.
    pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> Option<T> {
        let threads = affordable_threads(threads, STACK_BYTES);
        Some(rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build().ok()?.install(work))
    }
}
