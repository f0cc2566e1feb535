//! Dates and times that are not written as in ISO 8601.

use jiff::civil::Time;
use jiff::fmt::strtime;
use rw_runtime::calendar;

use super::forms::{DATE, DAY_ONLY, FIRST_LOCAL_DATE, Forms, GIVEN_DATE, TIMESTAMP, form_if};
use crate::cell::parse_timestamp;

/// Those with `%y` leave the century open, so they are only ever suggested.
const PATTERNS: [&str; 20] = [
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%Y年%m月%d日",
    "%d/%m/%y",
    "%m/%d/%y",
    "%d-%m-%y",
    "%m-%d-%y",
    "%d.%m.%y",
    "%d-%b-%y",
];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// The patterns that these forms stand for, each with its form.
pub(super) fn patterns(forms: Forms) -> impl Iterator<Item = (Forms, &'static str)> {
    let all = PATTERNS.into_iter().enumerate().map(|(position, pattern)| (FIRST_LOCAL_DATE << position, pattern));
    all.filter(move |(form, _)| forms & form != 0)
}

pub(super) fn forms(word: &str, possible: Forms, given: Option<&str>) -> Forms {
    let given = given.filter(|pattern| possible & GIVEN_DATE != 0 && parse(word, pattern).is_some());
    let found = if let Some(found) = iso_forms(word) {
        found
    } else if word.len() >= "1/1/13".len() {
        let fits = |&(_, pattern): &(Forms, &str)| is_plausible(word, pattern) && parse(word, pattern).is_some();
        patterns(possible).filter(fits).map(|(form, _)| form).sum()
    } else {
        0
    };
    let found = found | form_if(given.is_some(), GIVEN_DATE);
    let has_time = || word.contains(':') || given.is_some_and(|pattern| pattern.contains("%H"));
    found | form_if(found != 0 && !has_time(), DAY_ONLY)
}

/// The forms of a date or timestamp in ISO 8601.
#[inline]
pub(super) fn iso_forms(word: &str) -> Option<Forms> {
    parse_timestamp(word).map(|_| TIMESTAMP | form_if(word.len() == "2013-01-31".len(), DATE | DAY_ONLY))
}

/// `1.2.13` is more likely a version.
fn is_plausible(word: &str, pattern: &str) -> bool {
    !pattern.ends_with("%y") || pattern.contains('/') || word.len() >= "01.02.13".len()
}

/// The microseconds since 1970 of a date in this pattern, which a time of day may follow.
pub(super) fn parse(word: &str, pattern: &str) -> Option<i64> {
    let (fields, length) = strtime::BrokenDownTime::parse_prefix(pattern, word).ok()?;
    let date = fields.to_date().ok().filter(|date| date.year() >= 1000)?;
    // Without separators, only the full number of digits says where each field ends.
    if word.bytes().all(|byte| byte.is_ascii_digit()) && fields.to_string(pattern).ok()? != word {
        return None;
    }
    let time = match word.get(length..)? {
        "" => fields.to_time().unwrap_or_default(),
        rest => {
            let clock = rest.trim_start_matches(',').strip_prefix([' ', 'T'])?;
            TIMES.into_iter().find_map(|pattern| Time::strptime(pattern, clock).ok())?
        }
    };
    Some(calendar::microseconds(date.to_datetime(time), fields.offset()))
}
