//! The types that a word could have, and the ways in which it could be spelt.

use rw_ir::Type;

use super::{Dialect, dates, numbers};
use crate::cell::parse_bool;

/// A set of the forms below: those that a value has, or that all values of a column have.
pub(super) type Forms = u64;
/// An int that fits 32 bits.
pub(super) const NARROW: Forms = 1;
pub(super) const INT: Forms = 1 << 1;
pub(super) const REAL: Forms = 1 << 2;
pub(super) const BOOL: Forms = 1 << 3;
pub(super) const DATE: Forms = 1 << 4;
pub(super) const TIMESTAMP: Forms = 1 << 5;
pub(super) const TWO_LETTER_CODE: Forms = 1 << 6;
/// A number, or a whole one, if a point marks decimals and a comma thousands.
pub(super) const POINT: Forms = 1 << 7;
pub(super) const WHOLE_BY_POINT: Forms = 1 << 8;
/// Likewise the other way round.
pub(super) const COMMA: Forms = 1 << 9;
pub(super) const WHOLE_BY_COMMA: Forms = 1 << 10;
/// A number with neither mark.
pub(super) const UNMARKED: Forms = 1 << 11;
/// A number that could not be a label, as `$5`, `(5)`, `5-` and `555 123` could.
pub(super) const BARE: Forms = 1 << 12;
/// A date without a time of day.
pub(super) const DAY_ONLY: Forms = 1 << 13;
/// It fits `--date-format`.
pub(super) const GIVEN_DATE: Forms = 1 << 14;
/// This and the higher bits stand for the patterns of dates that are not ISO 8601.
pub(super) const FIRST_LOCAL_DATE: Forms = 1 << 15;

pub(super) const NUMBER: Forms = POINT | COMMA;
pub(super) const ANY_DATE: Forms = DATE | TIMESTAMP | GIVEN_DATE | !(FIRST_LOCAL_DATE - 1);
/// A word with one of these is more than text.
pub(super) const TYPED: Forms = NUMBER | BOOL | ANY_DATE;

/// In order of preference.
const TYPES: [(Forms, Type); 5] =
    [(INT, Type::Int), (REAL, Type::Real), (BOOL, Type::Bool), (DATE, Type::Date), (TIMESTAMP, Type::Timestamp)];

pub(super) fn standard_type(forms: Forms) -> Type {
    TYPES.into_iter().find(|(form, _)| forms & form != 0).map_or(Type::Text, |(_, ty)| ty)
}

/// The first type that fits all these words in its standard spelling, and whether ints fit 32 bits.
pub(crate) fn common_type<'a>(words: impl Iterator<Item = &'a str>) -> (Type, bool) {
    let shared = words.fold(Forms::MAX, |shared, word| shared & standard_forms(word));
    (standard_type(shared), shared & NARROW != 0)
}

pub(super) fn standard_forms(word: &str) -> Forms {
    forms(word, Forms::MAX, &Dialect::default())
}

/// Those of the `possible` forms that a word has.
pub(super) fn forms(word: &str, possible: Forms, dialect: &Dialect) -> Forms {
    let is_code = word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    let mut found = form_if(is_code, TWO_LETTER_CODE) | form_if(parse_bool(word).is_some(), BOOL);
    if possible & NUMBER != 0 {
        found |= numbers::forms(word);
    }
    if possible & ANY_DATE != 0 {
        found |= dates::forms(word, possible, dialect.date_format.as_deref());
    }
    possible & found
}

pub(super) fn form_if(holds: bool, forms: Forms) -> Forms {
    if holds { forms } else { 0 }
}
