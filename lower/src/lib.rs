//! Lowers a placed program to the loop IR, and runs what a back end makes of that.

use rw_ir::{Failure, Inputs, Program, Statistics, TermId, Value};

/// A choice of layout or of loop, for `rw explain`.
#[derive(Clone, Debug)]
pub struct Decision {
    pub rule: &'static str,
    /// The term of the placed program that it is about.
    pub term: TermId,
    pub detail: String,
}

pub struct Module {
    pub decisions: Vec<Decision>,
}

/// Lowers a placed program.
pub fn lower(_program: &Program, _statistics: &dyn Statistics) -> Module {
    Module { decisions: Vec::new() }
}

/// A program in machine code, from either back end.
pub struct Compiled(std::convert::Infallible);

impl Compiled {
    /// Runs it on this many threads, where 0 means one for each core.
    pub fn run(&self, _inputs: &dyn Inputs, _threads: usize) -> Result<Value, Failure> {
        match self.0 {}
    }
}

/// Why a back end could not compile a module.
#[derive(Clone, Debug)]
pub struct CompileError(pub String);

impl std::fmt::Display for CompileError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for CompileError {}
