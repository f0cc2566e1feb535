//! The optimiser.

use rw_ir::{Program, Statistics, Step};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether to fill [`Report::steps`].
    pub record_steps: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Their terms are in the arena of the optimised program.
    pub steps: Vec<Step>,
    /// Join trees chosen, budgets reached and the like, one sentence each.
    pub notes: Vec<String>,
}

/// Gives a placed program with the same result.
pub fn optimise(mut program: Program, _statistics: &dyn Statistics, _options: &Options) -> (Program, Report) {
    rw_ir::place(&mut program);
    (program, Report::default())
}
