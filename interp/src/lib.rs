//! The reference interpreter: the meaning of the IR, as plain as it can be.
//!
//! It is generic over what stands for the reals, so that two programs can also be compared exactly, and
//! so that its operators can run on the terms of a solver, which proves their laws.

mod accumulate;
mod eval;
mod int;
mod library;
mod real;
mod scalar;
mod strict;
mod watching;

use rw_ir::{Column, ColumnId, Failure, Inputs, Program, TableId, TermId, Terms, Value};
use rw_runtime::{Gauge, Watch};

pub use int::{Word, int_arithmetic};
pub use real::Real;
pub use scalar::Stop;
pub use strict::operate;

pub fn run(program: &Program, inputs: &dyn Inputs) -> Result<Value, Failure> {
    evaluate(&program.terms, program.root, inputs)
}

/// Likewise, so that it can be interrupted and followed. Each of the `measured` loops has the meter at its position.
pub fn run_watched(
    program: &Program,
    inputs: &dyn Inputs,
    watch: &Watch,
    measured: &[TermId],
) -> Result<Value, Failure> {
    let mut interpreter = eval::Interpreter::new(&program.terms, program.root, inputs);
    interpreter.gauge = Gauge::new(&watch.memory);
    interpreter.watcher = Some(watching::Watcher::new(watch, measured));
    interpreter.eval(program.root).map_err(|failure| *failure)
}

/// The value of a term that has no free variables.
pub fn evaluate<R: Real>(terms: &Terms, term: TermId, inputs: &dyn Inputs) -> Result<Value<R>, Failure> {
    eval::Interpreter::new(terms, term, inputs).eval(term).map_err(|failure| *failure)
}

/// The value of a term that has no free variables and reads no data.
pub fn constant(terms: &Terms, term: TermId) -> Result<Value, Failure> {
    evaluate(terms, term, &NoInputs)
}

/// Likewise, unless it fails, or takes more than `fuel` steps and elements.
pub fn constant_within(terms: &Terms, term: TermId, fuel: u64) -> Option<Value> {
    evaluate_within(terms, term, &NoInputs, fuel)?.ok()
}

/// The outcome of a term that has no free variables, unless it takes more than `fuel` steps and elements.
pub fn evaluate_within(terms: &Terms, term: TermId, inputs: &dyn Inputs, fuel: u64) -> Option<Result<Value, Failure>> {
    let mut interpreter = eval::Interpreter::new(terms, term, inputs);
    interpreter.fuel = fuel;
    let outcome = interpreter.eval(term).map_err(|failure| *failure);
    (interpreter.fuel > 0).then_some(outcome)
}

/// The inputs of a program that has no tables.
pub struct NoInputs;

impl Inputs for NoInputs {
    fn rows(&self, _: TableId) -> usize {
        unreachable!("the program reads no data")
    }

    fn column(&self, _: ColumnId) -> Column<'_> {
        unreachable!("the program reads no data")
    }
}
