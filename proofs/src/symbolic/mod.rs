//! The meaning of terms, as formulas over mathematical ints and reals.
//!
//! A count with a known bound is unrolled. Any other is cut off at a limit, or with no limit gives a [`Recurrence`].

mod collections;
mod eval;
mod iterate;
mod linear;
mod monoids;
mod prims;
mod solve_kernel;
mod value;

pub use collections::{Dict, List};
pub use eval::{Application, Evaluator, NoTables, Outcome, Tables, UnknownTables};
pub use iterate::Recurrence;
pub(crate) use monoids::combine;
pub use prims::apply;
pub use value::Symbolic;

/// What has no formula, as a phrase that follows "cannot reason about".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported(pub &'static str);

impl std::fmt::Display for Unsupported {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "the prover cannot reason about {}", self.0)
    }
}
