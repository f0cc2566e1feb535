//! Lowered code as machine code in this process, through the compile cache.

use std::path::Path;

use rw_cache::{Cache, DEFAULT_CAPACITY};
use rw_lower::{CompileError, Compiled, Cpu, Module};

type Files = Vec<Vec<u8>>;

/// A back end that compiles.
pub(crate) struct Generator {
    target: fn() -> Result<String, CompileError>,
    build: fn(&Module) -> Result<Files, CompileError>,
    load: unsafe fn(&Module, &[Vec<u8>]) -> Result<Compiled, CompileError>,
    pub objects: fn(&Module, Cpu) -> Result<Files, CompileError>,
    pub source: fn(&Module, Cpu) -> Result<String, CompileError>,
}

pub(crate) const LLVM: Generator = Generator {
    target: rw_backend_llvm::target,
    build: |module| rw_backend_llvm::objects(module, Cpu::Host),
    load: rw_backend_llvm::load,
    objects: rw_backend_llvm::objects,
    source: rw_backend_llvm::source,
};

pub(crate) const C: Generator = Generator {
    target: rw_backend_c::target,
    build: |module| rw_backend_c::build(module, &[]),
    load: rw_backend_c::load,
    objects: rw_backend_c::objects,
    source: |module, _| Ok(rw_backend_c::source(module)),
};

impl Generator {
    /// The key is all that the back end is given, so no change of data, module or option can leave an entry stale.
    pub fn compile(&self, module: &Module, cache: Option<&Path>) -> Result<Compiled, CompileError> {
        let build = || (self.build)(module);
        let files = match cache.and_then(|folder| Cache::open(folder, DEFAULT_CAPACITY)) {
            Some(cache) => cache.get_or_compile(&format!("{}\n{:?}", (self.target)()?, module.code), build)?,
            None => build()?,
        };
        // SAFETY: this back end built the files, now or earlier, from this code and for this machine.
        unsafe { (self.load)(module, &files) }
    }
}
