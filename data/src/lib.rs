//! Tables in and results out.
//!
//! [`Tables`] gives each file's schema first, and decodes a column only when it is asked for. [`output`] renders a
//! program's result.

mod cell;
mod column;
mod columnar;
mod error;
pub mod exchange;
mod locate;
pub mod output;
mod partitions;
mod rowless;
mod shelf;
mod slots;
mod source;
mod statistics;
mod stream;
mod tables;
mod text;
mod watching;

pub use error::Error;
pub use locate::{Locations, tables_at};
pub use shelf::Shelf;
pub use tables::{Excerpt, Loaded, Spent, Tables};
pub use text::{Setting, decompressed};
