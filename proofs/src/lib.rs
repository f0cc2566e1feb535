//! Proofs with Z3, over mathematical ints and reals.

mod axioms;
mod counterexample;
mod induction;
mod laws;
pub mod logic;
pub mod solver;
pub mod symbolic;

pub use counterexample::Counterexample;
pub use laws::{Verdict, prove, prove_inverse, prove_law};
