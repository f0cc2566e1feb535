//! One value of a column, and how text spells it.

use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use rw_ir::Type;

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
    pub fn parse(text: &'a str, ty: &Type) -> Option<Cell<'a>> {
        let word = text.trim();
        match ty {
            Type::Bool => parse_bool(word).map(Cell::Bool),
            Type::Int => word.parse().ok().or_else(|| parse_whole_decimal(word)).map(Cell::Int),
            Type::Real => word.parse().ok().map(Cell::Real),
            Type::Date => parse_date(word).map(Cell::Int),
            Type::Timestamp => parse_timestamp(word).map(Cell::Int),
            _ => Some(Cell::Text(text)),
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

/// ISO 8601 also allows `20130131`, which here is a number.
fn iso_pieces(word: &str) -> Option<Pieces<'_>> {
    matches!(word.as_bytes(), [_, _, _, _, b'-', ..]).then(|| Pieces::parse(word).ok())?
}

pub(crate) fn parse_date(word: &str) -> Option<i64> {
    let pieces = iso_pieces(word).filter(|pieces| pieces.time().is_none())?;
    Some(days_since_epoch(pieces.date()))
}

pub(crate) fn days_since_epoch(date: Date) -> i64 {
    date.duration_since(EPOCH.date()).as_secs() / SECONDS_PER_DAY
}

/// A date alone means midnight, and a time without a zone is in UTC.
pub(crate) fn parse_timestamp(word: &str) -> Option<i64> {
    let pieces = iso_pieces(word.strip_suffix(" UTC").unwrap_or(word))?;
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
    let since_epoch = local.duration_since(EPOCH) - SignedDuration::from_secs(offset.seconds().into());
    since_epoch.as_nanos().div_euclid(1000).try_into().ok()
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
