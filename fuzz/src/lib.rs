//! Differential testing: random programs on small hostile tables, run as written by the interpreter and then in every
//! other way.
//!
//! Programs run in worker processes, so that a crash or a hang in generated code is a finding like any other.

mod ball;
mod campaign;
mod case;
mod dice;
mod exact;
mod generate;
mod judge;
mod summary;
mod tables;
mod tree;
mod worker;

pub use campaign::{Campaign, Finding};
pub use summary::Summary;
pub use worker::serve;
