//! Dates, as days since 1970-01-01, and timestamps, as microseconds since then in UTC.
//!
//! The calendar covers the years -9999 to 9999. Anything beyond counts as its first or last moment.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};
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
#[inline]
pub fn iso_timestamp(text: &str) -> Option<i64> {
    usual_timestamp(text.as_bytes()).or_else(|| any_timestamp(text))
}

/// `2013-01-31` and the likes of `2013-01-31 05:00:00.25+01:00`. Tables hold millions of them, and the general parser
/// and its checked arithmetic take several times as long.
fn usual_timestamp(text: &[u8]) -> Option<i64> {
    let (&[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2], clock) = text.split_first_chunk()? else { return None };
    let year = two_digits(c1, c2, 100)? * 100 + two_digits(y1, y2, 100)?;
    let midnight = days(year, two_digits(m1, m2, 13)?, two_digits(d1, d2, 32)?)? * MICROSECONDS_PER_DAY;
    let &[b' ' | b'T', h1, h2, b':', m1, m2, b':', s1, s2, ref rest @ ..] = clock else {
        return clock.is_empty().then_some(midnight);
    };
    let (fraction, zone) = match rest {
        [b'.', digits @ ..] => {
            let (digits, zone) = digits.split_at(digits.iter().take_while(|byte| byte.is_ascii_digit()).count());
            let scale = [100_000, 10_000, 1000, 100, 10, 1].get(digits.len().checked_sub(1)?)?;
            (digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')) * scale, zone)
        }
        zone => (0, zone),
    };
    let ahead = match *zone {
        [] | [b'Z'] => 0,
        [b'+' | b'-', h1, h2] => two_digits(h1, h2, 24)? * 60,
        [b'+' | b'-', h1, h2, b':', m1, m2] => two_digits(h1, h2, 24)? * 60 + two_digits(m1, m2, 60)?,
        _ => return None,
    };
    let minutes = two_digits(h1, h2, 24)? * 60 + two_digits(m1, m2, 60)?;
    let minutes = if zone.starts_with(b"-") { minutes + ahead } else { minutes - ahead };
    Some(midnight + (minutes * 60 + two_digits(s1, s2, 60)?) * 1_000_000 + fraction)
}

fn two_digits(tens: u8, ones: u8, bound: i64) -> Option<i64> {
    let [tens, ones] = [tens, ones].map(|digit| i64::from(digit.wrapping_sub(b'0')));
    Some(tens * 10 + ones).filter(|&number| (ones < 10) & (number < bound))
}

/// The days since 1970 of a date from the year 1 on, if there is such a date.
fn days(year: i64, month: i64, day: i64) -> Option<i64> {
    const BEFORE_MONTH: [i64; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
    const BEFORE_EPOCH: i64 = 719_162;
    let (years, months) = (u32::try_from(year - 1).ok()?, usize::try_from(month - 1).ok()?);
    let is_leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0));
    let [start, end] = [months, months + 1].map(|months| BEFORE_MONTH[months] + i64::from(is_leap & (months >= 2)));
    let before_year = i64::from(years * 365 + years / 4 - years / 100 + years / 400);
    (1..=end - start).contains(&day).then_some(before_year + start + day - 1 - BEFORE_EPOCH)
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
        let agree = |text: String| assert_eq!(iso_timestamp(&text), any_timestamp(&text), "{text}");
        for year in ["0000", "0001", "1900", "1969", "2000", "2012", "2013", "9999", "2x13", "20:3"] {
            (0..14 * 33).for_each(|at| agree(format!("{year}-{:02}-{:02}", at / 33, at % 33)));
        }
        for clock in ["", " 23:59:59", "T00:00:01", " 24:00:00", " 23:60:00", " 23:59:60", " 05:00"] {
            for fraction in ["", ".", ".5", ".012", ".999999", ".1234567"] {
                for zone in ["", "Z", "+01", "-00:30", "+05:45", "-25", "+01:60", "+0100", " "] {
                    agree(format!("1969-12-31{clock}{fraction}{zone}"));
                }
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
