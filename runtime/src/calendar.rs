//! Dates, as days since 1970-01-01, and timestamps, as microseconds since then in UTC.
//!
//! The calendar covers the years -9999 to 9999. Anything beyond counts as its first or last moment.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const SECONDS_PER_DAY: i64 = 86_400;
pub const MICROSECONDS_PER_DAY: i64 = SECONDS_PER_DAY * 1_000_000;

/// What [`parse_timestamp`] gives for text that is not a timestamp.
pub const NOT_A_TIME: i64 = i64::MIN;

pub fn date(days: i64) -> Date {
    EPOCH.date().saturating_add(SignedDuration::from_secs(days.saturating_mul(SECONDS_PER_DAY)))
}

pub fn timestamp(microseconds: i64) -> DateTime {
    EPOCH.saturating_add(SignedDuration::from_micros(microseconds))
}

/// The time at which a clock shows this, if it has this offset from UTC.
pub fn microseconds(shown: DateTime, offset: Option<Offset>) -> i64 {
    let offset = SignedDuration::from_secs(offset.map_or(0, Offset::seconds).into());
    let since_epoch = shown.duration_since(EPOCH) - offset;
    since_epoch.as_secs() * 1_000_000 + i64::from(since_epoch.subsec_nanos().div_euclid(1000))
}

/// Reads ISO 8601. A date alone means midnight, and a time without a zone is in UTC.
pub fn iso_timestamp(text: &str) -> Option<i64> {
    usual_timestamp(text.as_bytes()).or_else(|| any_timestamp(text))
}

/// `2013-01-31` and `2013-01-31 05:00:00`, whose fields have fixed places. Tables hold millions of them.
fn usual_timestamp(text: &[u8]) -> Option<i64> {
    let pair = |tens: u8, ones: u8| {
        (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| ((tens - b'0') * 10 + (ones - b'0')) as i8)
    };
    let (&[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2], clock) = text.split_first_chunk()? else { return None };
    let year = i16::from(pair(c1, c2)?) * 100 + i16::from(pair(y1, y2)?);
    let date = Date::new(year, pair(m1, m2)?, pair(d1, d2)?).ok()?;
    let time = match *clock {
        [] => Time::midnight(),
        [b' ' | b'T', h1, h2, b':', m1, m2, b':', s1, s2, ref zone @ ..] if matches!(zone, [] | [b'Z']) => {
            Time::new(pair(h1, h2)?, pair(m1, m2)?, pair(s1, s2)?, 0).ok()?
        }
        _ => return None,
    };
    Some(microseconds(date.to_datetime(time), None))
}

fn any_timestamp(text: &str) -> Option<i64> {
    let pieces = Pieces::parse(text.strip_suffix(" UTC").unwrap_or(text)).ok()?;
    Some(microseconds(pieces.date().to_datetime(pieces.time().unwrap_or_default()), pieces.to_numeric_offset()))
}

/// Likewise, for generated code.
pub fn parse_timestamp(text: &str) -> i64 {
    iso_timestamp(text.trim()).unwrap_or(NOT_A_TIME)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_mean_what_they_do_in_general() {
        for date in ["2012-02-29", "2013-02-29", "0001-01-01", "1969-12-31", "2013-13-01", "2013-0x-01"] {
            for clock in ["", " 23:59:59", "T00:00:01Z", " 24:00:00", " 23:59:60", "T05:00:00.5", "Z"] {
                let text = format!("{date}{clock}");
                assert_eq!(iso_timestamp(&text), any_timestamp(&text), "{text}");
            }
        }
    }

    #[test]
    fn times_round_trip() {
        assert_eq!(date(-1).to_string(), "1969-12-31");
        assert_eq!([i64::MIN, i64::MAX].map(|days| date(days).year()), [-9999, 9999]);
        assert_eq!(timestamp(parse_timestamp("2012-02-29 23:30:00-01:00")).to_string(), "2012-03-01T00:30:00");
        assert_eq!(parse_timestamp("2013-02-29"), NOT_A_TIME);
    }
}
