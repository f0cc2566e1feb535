//! Names and numbers, as programs and people read them.

use itertools::Itertools;
use rw_driver::{Blame, Error};

/// A string literal. rw has JSON's escapes, apart from `\b` and `\f`.
pub fn quoted(text: &str) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escaped).join(""))
}

pub fn quoted_list(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("[{}]", names.into_iter().map(|name| quoted(name.as_ref())).join(", "))
}

/// A column of the row `x`.
pub fn cell(column: &str) -> String {
    format!("x[{}]", quoted(column))
}

/// The key of the row `x`.
pub fn key_of(columns: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("({})", columns.into_iter().map(|column| cell(column.as_ref())).join(", "))
}

/// Whether the row `x` has all these columns.
pub fn all_present(columns: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    columns.into_iter().map(|column| format!("{} is not null", cell(column.as_ref()))).join(" and ")
}

/// Whether this column of the row `x` is `nan` or infinite.
pub fn is_not_finite(column: &str) -> String {
    format!("(not (abs({} ?? 0.0) < inf))", cell(column))
}

/// The name, with as many underscores after it as make it new.
pub fn unused(mut name: String, is_taken: impl Fn(&str) -> bool) -> String {
    while is_taken(&name) {
        name.push('_');
    }
    name
}

pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    names.into_iter().map(|name| format!("`{}`", name.as_ref())).join(", ")
}

/// As in `27,004`.
pub fn grouped(count: u64) -> String {
    count.to_string().as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// As in `1 row` or `27,004 rows`.
pub fn counted(count: u64, thing: &str) -> String {
    format!("{} {thing}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// Four significant digits, or all those before the point.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if !size.is_finite() => rw_ir::print::real(value),
        size if !(1e-4..1e9).contains(&size) => format!("{value:.3e}"),
        size => format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize),
    }
}

pub fn wrong_call(message: impl Into<String>, help: impl Into<String>) -> Error {
    Error::new(Blame::Call, message, Some(help.into()))
}

pub fn wrong_data(message: impl Into<String>, help: impl Into<String>) -> Error {
    Error::new(Blame::Program, message, Some(help.into()))
}

/// The error for a name that is none of the known ones.
pub fn unknown<'a>(thing: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    const MOST_LISTED: usize = 40;
    let known: Vec<_> = known.into_iter().unique().collect();
    let slip = rw_syntax::did_you_mean(name, known.iter().copied()).map_or(String::new(), |slip| slip + " If not, ");
    let more = if known.len() > MOST_LISTED { " and others" } else { "" };
    let help = format!("{slip}choose from {}{more}", listed(known.iter().take(MOST_LISTED)));
    wrong_call(format!("there is no {thing} `{name}`"), help)
}
