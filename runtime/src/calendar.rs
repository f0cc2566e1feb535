//! Dates, as days since 1970-01-01, and timestamps, as microseconds since then in UTC.
//!
//! The calendar covers the years -9999 to 9999. Anything beyond counts as its first or last moment.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::Pieces;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const SECONDS_PER_DAY: i64 = 86_400;

/// What [`parse_timestamp`] gives for text that is not a timestamp.
pub const NOT_A_TIME: i64 = i64::MIN;

pub fn date(days: i64) -> Date {
    EPOCH.date().saturating_add(SignedDuration::from_secs(days.saturating_mul(SECONDS_PER_DAY)))
}

pub fn timestamp(microseconds: i64) -> DateTime {
    EPOCH.saturating_add(SignedDuration::from_micros(microseconds))
}

/// Reads ISO 8601. A date alone means midnight, and a time without a zone is in UTC.
pub fn parse_timestamp(text: &str) -> i64 {
    let Ok(pieces) = Pieces::parse(text.trim()) else { return NOT_A_TIME };
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default()).duration_since(EPOCH);
    let offset = pieces.to_numeric_offset().map_or(0, |offset| offset.seconds());
    (local - SignedDuration::from_secs(offset.into())).as_nanos().div_euclid(1000) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_round_trip() {
        assert_eq!(date(-1).to_string(), "1969-12-31");
        assert_eq!([i64::MIN, i64::MAX].map(|days| date(days).year()), [-9999, 9999]);
        assert_eq!(timestamp(parse_timestamp("2012-02-29 23:30:00-01:00")).to_string(), "2012-03-01T00:30:00");
        assert_eq!(parse_timestamp("2013-02-29"), NOT_A_TIME);
    }
}
