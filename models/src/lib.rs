//! Models from tables: a [`Training`] joins them and fits a module of `std`, and a [`Model`] is stored and predicts.
//!
//! All work on data is done by small generated rw programs. Invariant: a user's text enters one only through
//! `words::quoted`, and the tables go by names of this crate's own.

mod database;
mod description;
mod features;
mod file;
mod links;
mod losses;
mod module;
mod part;
mod predict;
mod report;
mod stored;
mod summary;
mod train;
mod words;

pub use description::{Column, Description, Feature, Kind, Table};
pub use file::Model;
pub use module::Module;
pub use predict::Predicted;
pub use report::Report;
pub use train::{Fitted, Request, Training};
