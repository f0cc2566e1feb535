//! One value of a column, and how text spells it.

use jiff::civil::{Date, DateTime};
use jiff::{SignedDuration, Timestamp};
use rw_ir::Type;
use rw_runtime::calendar::{MICROSECONDS_PER_DAY, iso_timestamp};

const SECONDS_PER_DAY: i64 = 86_400;
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell<'a> {
    Missing,
    Bool(bool),
    /// An int, date or timestamp.
    Int(i64),
    Real(f64),
    Text(&'a str),
}

impl<'a> Cell<'a> {
    /// Reads `text` as a value of a scalar type, ignoring spaces around anything but a string.
    #[inline]
    pub fn parse(text: &'a str, ty: &Type) -> Option<Cell<'a>> {
        if matches!(ty, Type::Text) { Some(Cell::Text(text)) } else { Cell::parse_scalar(text, ty) }
    }

    /// Likewise, for a type other than string.
    pub fn parse_scalar(text: &str, ty: &Type) -> Option<Cell<'a>> {
        let word = text.trim();
        match ty {
            Type::Bool => parse_bool(word).map(Cell::Bool),
            Type::Int => word.parse().ok().or_else(|| parse_whole_decimal(word)).map(Cell::Int),
            Type::Real => word.parse().ok().map(Cell::Real),
            Type::Date => parse_date(word).map(Cell::Int),
            Type::Timestamp => parse_timestamp(word).map(Cell::Int),
            _ => None,
        }
    }
}

pub(crate) fn parse_bool(word: &str) -> Option<bool> {
    [("true", true), ("false", false)].iter().find(|(name, _)| word.eq_ignore_ascii_case(name)).map(|found| found.1)
}

/// `3.0`, which is how pandas writes the ints of a column with missing values.
fn parse_whole_decimal(word: &str) -> Option<i64> {
    word.trim_end_matches('0').strip_suffix('.')?.parse().ok()
}

#[inline]
pub(crate) fn parse_date(word: &str) -> Option<i64> {
    parse_timestamp(word).filter(|_| word.len() == "2013-01-31".len()).map(|time| time / MICROSECONDS_PER_DAY)
}

/// ISO 8601 also allows `20130131`, which here is a number.
#[inline]
pub(crate) fn parse_timestamp(word: &str) -> Option<i64> {
    matches!(word.as_bytes(), [_, _, _, _, b'-', ..]).then(|| iso_timestamp(word))?
}

/// ISO 8601, or a count of days for a year of more than four digits.
pub(crate) fn date_text(days: i64) -> String {
    let date: Option<Date> = days
        .checked_mul(SECONDS_PER_DAY)
        .and_then(|seconds| EPOCH.date().checked_add(SignedDuration::from_secs(seconds)).ok());
    date.map_or_else(|| format!("{} {days:+} days", EPOCH.date()), |date| date.to_string())
}

/// ISO 8601, or a count of microseconds for a year of more than four digits.
pub(crate) fn timestamp_text(microseconds: i64) -> String {
    match EPOCH.checked_add(SignedDuration::from_micros(microseconds)) {
        Ok(time) => time.to_string(),
        Err(_) => format!("{} {microseconds:+} microseconds", Timestamp::UNIX_EPOCH),
    }
}
