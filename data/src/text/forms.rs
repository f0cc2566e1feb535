//! The types that a word could have, and the ways in which it could be spelt.

use jiff::civil::Date;
use rw_ir::Type;

use crate::cell::{Cell, days_since_epoch, parse_bool, parse_date, parse_timestamp};
use crate::source::scalar;

/// A set of the forms below: those that a value has, or that all values of a column have.
pub(super) type Forms = u32;
/// An int that fits 32 bits.
pub(super) const NARROW: Forms = 1;
const INT: Forms = 1 << 1;
const REAL: Forms = 1 << 2;
const BOOL: Forms = 1 << 3;
pub(super) const DATE: Forms = 1 << 4;
pub(super) const TIMESTAMP: Forms = 1 << 5;
pub(super) const TWO_LETTER_CODE: Forms = 1 << 6;
/// A number, if a comma is a decimal point.
const COMMA_DECIMAL: Forms = 1 << 7;
/// A whole number, if a comma or a point separates thousands.
const GROUPED: Forms = 1 << 8;

/// Dates that are not ISO 8601.
const LOCAL_DATES: [(Forms, &str); 7] = [
    (1 << 9, "%Y/%m/%d"),
    (1 << 10, "%d/%m/%Y"),
    (1 << 11, "%m/%d/%Y"),
    (1 << 12, "%d-%m-%Y"),
    (1 << 13, "%m-%d-%Y"),
    (1 << 14, "%d.%m.%Y"),
    (1 << 15, "%d %b %Y"),
];

/// In order of preference.
const TYPES: [(Forms, Type); 5] =
    [(INT, Type::Int), (REAL, Type::Real), (BOOL, Type::Bool), (DATE, Type::Date), (TIMESTAMP, Type::Timestamp)];

#[derive(Clone, Copy)]
pub(super) enum Spelling {
    Standard,
    DecimalComma,
    LocalDate(&'static str),
}

impl Spelling {
    pub fn parse<'a>(self, text: &'a str, ty: &Type) -> Option<Cell<'a>> {
        match self {
            Spelling::Standard => Cell::parse(text, ty),
            Spelling::DecimalComma => parse_decimal_comma(text.trim()).map(Cell::Real),
            Spelling::LocalDate(pattern) => parse_local_date(text.trim(), pattern).map(Cell::Int),
        }
    }
}

/// The type and spelling of a column whose values all have these forms. What could be read in two ways stays text,
/// unless a declaration settles it.
pub(super) fn interpret(forms: Forms, delimiter: u8, declared: Option<&Type>) -> (Type, Spelling) {
    let may_be_thousands = forms & (GROUPED | INT) == GROUPED;
    // Between commas, a quoted `1,2` is as likely to be a list as a number.
    let has_decimal_commas = delimiter != b',' && forms & (REAL | COMMA_DECIMAL) == COMMA_DECIMAL;
    let mut patterns = LOCAL_DATES.into_iter().filter(|(form, _)| forms & form != 0);
    let (inferred, spelling) = match (patterns.next(), patterns.next()) {
        (Some((_, pattern)), None) => (Type::Date, Spelling::LocalDate(pattern)),
        _ if has_decimal_commas => (Type::Real, Spelling::DecimalComma),
        _ => (standard_type(forms), Spelling::Standard),
    };
    match declared {
        Some(ty) => (ty.clone(), if *scalar(ty) == inferred { spelling } else { Spelling::Standard }),
        // Semicolons are the delimiter where `1.234` is a thousand.
        None if may_be_thousands && (has_decimal_commas || delimiter == b';') => (Type::Text, Spelling::Standard),
        None => (inferred, spelling),
    }
}

pub(super) fn standard_type(forms: Forms) -> Type {
    TYPES.into_iter().find(|(form, _)| forms & form != 0).map_or(Type::Text, |(_, ty)| ty)
}

pub(super) fn is_number(word: &str) -> bool {
    word.parse::<f64>().is_ok()
}

/// Those of the `possible` forms that a word has.
pub(super) fn forms(word: &str, possible: Forms) -> Forms {
    let is_code = word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    let value_forms = number_forms(word).unwrap_or_else(|| other_forms(word, possible));
    possible & (value_forms | form_if(is_code, TWO_LETTER_CODE))
}

fn number_forms(word: &str) -> Option<Forms> {
    let digits = word.strip_prefix(['-', '+']).unwrap_or(word).as_bytes();
    let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let may_be_grouped = || (1..=3).contains(&whole) && digits[0] != b'0' && digits.len() == whole + ",000".len();
    let grouped = || form_if(may_be_grouped() && digits[whole + 1..].iter().all(u8::is_ascii_digit), GROUPED);
    match digits.get(whole) {
        _ if whole > 1 && digits[0] == b'0' => None,
        None => {
            let value: i64 = word.parse().ok()?;
            Some(INT | REAL | COMMA_DECIMAL | GROUPED | form_if(i32::try_from(value).is_ok(), NARROW))
        }
        Some(b'.') => is_number(word).then(|| REAL | grouped()),
        Some(b',') => parse_decimal_comma(word).map(|_| COMMA_DECIMAL | grouped()),
        Some(_) => is_number(word).then_some(REAL | COMMA_DECIMAL),
    }
}

fn other_forms(word: &str, possible: Forms) -> Forms {
    if parse_bool(word).is_some() {
        BOOL
    } else if word.len() == "2013-01-31".len() && parse_date(word).is_some() {
        DATE | TIMESTAMP
    } else if parse_timestamp(word).is_some() {
        TIMESTAMP
    } else {
        let fits = |&(form, pattern): &(Forms, &str)| possible & form != 0 && parse_local_date(word, pattern).is_some();
        LOCAL_DATES.into_iter().filter(fits).map(|(form, _)| form).sum()
    }
}

fn parse_decimal_comma(word: &str) -> Option<f64> {
    word.replace(',', ".").parse().ok()
}

/// A short year leaves the century open, and `1.2.3` is no date.
fn parse_local_date(word: &str, pattern: &str) -> Option<i64> {
    Date::strptime(pattern, word).ok().filter(|date| date.year() >= 1000).map(days_since_epoch)
}

fn form_if(holds: bool, forms: Forms) -> Forms {
    if holds { forms } else { 0 }
}
