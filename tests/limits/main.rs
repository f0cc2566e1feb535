//! Programs and tables far beyond real use, and names that look like code.

mod names;
mod programs;
#[path = "../support/mod.rs"]
mod support;
mod tables;

fn joined(range: std::ops::Range<usize>, separator: &str, item: impl Fn(usize) -> String) -> String {
    range.map(item).collect::<Vec<_>>().join(separator)
}
