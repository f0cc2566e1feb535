//! The typed, pure language between rw's front ends and its back ends.
//!
//! A program is one hash-consed graph of [`Terms`]. It has no `let`s until [`place`] decides where each term is
//! computed: before that, a term is evaluated when its value is first needed.

mod binders;
mod branches;
mod build;
mod estimate;
mod law;
mod op;
mod place;
mod prim;
pub mod print;
mod program;
mod rename;
mod scans;
mod step;
mod tables;
mod terms;
mod types;
mod typing;
mod value;
mod variables;

pub use binders::Comprehension;
pub use branches::{BranchId, Branches};
pub use estimate::{Estimator, UNKNOWN_PART};
pub use law::{Inverse, Law};
pub use op::{Clause, Fault, Kernel, Mark, Monoid, Op};
pub use place::{Hoisted, place, place_sparingly};
pub use prim::Prim;
pub use program::Program;
pub use scans::{scanned_table, scans};
pub use step::{Stage, Step};
pub use tables::{
    Column, ColumnId, ColumnSchema, ColumnStatistics, Cursor, Inputs, Nesting, Schema, Statistics, Storage, Stream,
    TableId, Values,
};
pub use terms::{FileId, Node, Risk, Span, TermId, Terms};
pub use types::{Extent, Name, Type};
pub use value::{Failure, KeyOrder, Value};
pub use variables::{Role, Var};
