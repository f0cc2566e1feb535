//! Tables in and results out.
//!
//! [`Tables`] gives each file's schema first, and decodes a column only when it is asked for. [`output`] renders a
//! program's result.

mod arrow;
mod cell;
mod column;
mod delimited;
mod error;
mod locate;
pub mod output;
mod parquet;
mod source;
mod statistics;
mod tables;

pub use error::Error;
pub use locate::Locations;
pub use tables::{Loaded, Spent, Tables};
