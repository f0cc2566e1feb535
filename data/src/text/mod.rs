//! Tables in text files: one parallel pass to type every column, and another to decode those that are used.

mod delimited;
mod file;
mod forms;
mod header;
mod infer;
mod json_lines;
mod records;

pub(crate) use delimited::Delimited;
pub(crate) use json_lines::JsonLines;

/// The text that one thread takes at a time.
const CHUNK_BYTES: usize = 1 << 19;
