//! Lowers a placed program to the loop IR, and runs what a back end makes of that.
//!
//! Every decision about layout, memory and threads is made here. A back end only prints [`code::Code`].

mod absorb;
mod accumulate;
mod bounds;
mod checks;
pub mod code;
mod dictionary;
mod draws;
mod elementary;
mod emit;
mod eval;
mod expr;
mod feed;
mod fold;
mod form;
mod grouping;
mod host;
mod lists;
mod lowerer;
mod order;
mod outline;
mod polls;
mod prefetch;
mod presize;
mod prune;
mod read;
mod scalar;
mod search;
mod streaming;
mod tuning;
mod update;
mod val;
mod variables;
mod watching;

use rw_ir::{ColumnId, Program, Statistics, TermId};

pub use host::{CompileError, Compiled, Cpu, Interface};
pub use outline::identifier;
pub use streaming::read_out_of_order;
pub use tuning::Tuning;

/// A lowered program.
#[derive(Clone, Debug)]
pub struct Module {
    pub code: code::Code,
    pub interface: Interface,
    pub decisions: Vec<Decision>,
}

/// A choice of layout or of loop, for `rw explain`.
#[derive(Clone, Debug)]
pub struct Decision {
    pub rule: &'static str,
    /// The term of the placed program that it is about.
    pub term: TermId,
    pub detail: String,
}

/// Lowers a placed program. The statistics guide its speed, and never its result.
pub fn lower(program: &Program, statistics: &dyn Statistics, tuning: Tuning) -> Module {
    lower_measured(program, statistics, tuning, &[], &[])
}

/// Lowers it with code that measures these loops, each on the [meter](rw_runtime::Watch::meters) at its position, and
/// that reads the `streamed` columns a few rows at a time.
pub fn lower_measured(
    program: &Program,
    statistics: &dyn Statistics,
    tuning: Tuning,
    measured: &[TermId],
    streamed: &[ColumnId],
) -> Module {
    let mut lowerer = lowerer::Lowerer::new(program, statistics, tuning);
    (lowerer.measured, lowerer.streamed) = (measured, streamed);
    lowerer.into_module(program.root)
}
