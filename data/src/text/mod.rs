//! Tables in text files. One parallel pass finds the cells and types every column; a column that is used is then
//! converted from its cells alone.

mod dates;
mod delimited;
mod delimiter;
mod dialect;
mod edges;
mod file;
mod forms;
mod grid;
mod header;
mod infer;
mod json_lines;
mod numbers;
mod records;
mod spelling;
mod table;
mod totals;

pub use self::file::decompressed;
pub(crate) use delimited::Delimited;
pub(crate) use dialect::Dialect;
pub use dialect::Setting;
pub(crate) use file::{STANDARD_INPUT, standard_input};
pub(crate) use forms::common_type;
pub(crate) use json_lines::JsonLines;
