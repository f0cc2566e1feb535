//! The types that a word could have.

use rw_ir::Type;

use crate::cell::{parse_bool, parse_date, parse_timestamp};

/// A set of the forms below: those that a value has, or that all values of a column have.
pub(super) type Forms = u16;
/// An int that fits 32 bits.
pub(super) const NARROW: Forms = 1;
const INT: Forms = 1 << 1;
pub(super) const REAL: Forms = 1 << 2;
const BOOL: Forms = 1 << 3;
pub(super) const DATE: Forms = 1 << 4;
pub(super) const TIMESTAMP: Forms = 1 << 5;
pub(super) const TWO_LETTER_CODE: Forms = 1 << 6;
/// A number, if a comma is a decimal point.
pub(super) const COMMA_DECIMAL: Forms = 1 << 7;
/// A number, if commas separate thousands.
pub(super) const COMMA_GROUPED: Forms = 1 << 8;

/// In order of preference.
const TYPES: [(Forms, Type); 5] =
    [(INT, Type::Int), (REAL, Type::Real), (BOOL, Type::Bool), (DATE, Type::Date), (TIMESTAMP, Type::Timestamp)];

pub(super) fn best_type(forms: Forms) -> Type {
    TYPES.into_iter().find(|(form, _)| forms & form != 0).map_or(Type::Text, |(_, ty)| ty)
}

pub(super) fn forms(word: &str) -> Forms {
    let is_code = word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    value_forms(word) | form_if(is_code, TWO_LETTER_CODE)
}

fn value_forms(word: &str) -> Forms {
    let digits = word.strip_prefix(['-', '+']).unwrap_or(word);
    let has_leading_zero = matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]);
    if is_digits(digits) {
        match word.parse::<i64>() {
            Ok(value) if !has_leading_zero => {
                INT | REAL | COMMA_DECIMAL | COMMA_GROUPED | form_if(i32::try_from(value).is_ok(), NARROW)
            }
            _ => 0,
        }
    } else if !has_leading_zero && word.parse::<f64>().is_ok() {
        REAL | form_if(!word.contains('.'), COMMA_DECIMAL)
    } else if parse_bool(word).is_some() {
        BOOL
    } else if word.len() == "2013-01-31".len() && parse_date(word).is_some() {
        DATE | TIMESTAMP
    } else if let Some((whole, fraction)) = digits.split_once(',')
        && is_digits(whole)
    {
        let may_be_grouped = whole.len() <= 3 && whole != "0" && fraction.len() == 3;
        let is_number = !has_leading_zero && word.replace(',', ".").parse::<f64>().is_ok();
        form_if(is_number, COMMA_DECIMAL | form_if(may_be_grouped, COMMA_GROUPED))
    } else {
        form_if(parse_timestamp(word).is_some(), TIMESTAMP)
    }
}

fn is_digits(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

fn form_if(holds: bool, forms: Forms) -> Forms {
    if holds { forms } else { 0 }
}
