//! Proofs with Z3, over mathematical ints and reals.

mod axioms;
mod counterexample;
mod induction;
mod laws;
pub mod logic;
mod merges;
mod operators;
mod program;
pub mod solver;
pub mod symbolic;

pub use counterexample::Counterexample;
pub use laws::{Verdict, prove, prove_inverse, prove_law};
pub use merges::merge_laws;
pub use operators::OperatorLaw;
pub use program::{Agreement, PlanCheck, check_plan};
