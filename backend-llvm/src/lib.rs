//! Prints the loop IR as LLVM IR, and compiles that for this machine.

pub use rw_lower::{CompileError, Compiled};
use rw_lower::Module;

pub fn compile(_module: &Module) -> Result<Compiled, CompileError> {
    Err(CompileError("the LLVM back end is not built".into()))
}

/// The optimised LLVM IR, as text.
pub fn source(_module: &Module) -> Result<String, CompileError> {
    Err(CompileError("the LLVM back end is not built".into()))
}
