//! What a caller can choose.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use bytesize::ByteSize;
use rw_data::Locations;
use rw_runtime::Control;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// LLVM, unless the plan is too small to repay compiling.
    #[default]
    Auto,
    Llvm,
    C,
    Interpreter,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub locations: Locations,
    /// Further spellings of a missing value in text files.
    pub nulls: Vec<String>,
    /// The name and the text of each value given to a `param`.
    pub params: Vec<(String, String)>,
    pub seed: u64,
    /// Plans are made as if these tables had this many rows, which changes no result.
    pub assumed_rows: Vec<(String, u64)>,
    /// Without rewriting, the program runs as written.
    pub rewrite: bool,
    /// The names of rules and stages that are not to be used.
    pub disabled: Vec<String>,
    pub backend: Backend,
    pub threads: NonZeroUsize,
    /// What the tables and values of one run may take. See also [`CountingAllocator`](crate::CountingAllocator).
    pub memory_limit: ByteSize,
    /// The folder of the compile cache, such as [`user_cache`](crate::user_cache) gives.
    pub cache: Option<PathBuf>,
    /// Lets another thread interrupt the work, and follow its progress.
    pub control: Control,
}

/// Tables from the current folder, rewriting on, a thread for each core, most of the memory, and no cache.
impl Default for Options {
    fn default() -> Options {
        Options {
            locations: Locations::folder("."),
            nulls: Vec::new(),
            params: Vec::new(),
            seed: 0,
            assumed_rows: Vec::new(),
            rewrite: true,
            disabled: Vec::new(),
            backend: Backend::Auto,
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            memory_limit: crate::memory::default_limit(),
            cache: None,
            control: Control::default(),
        }
    }
}
