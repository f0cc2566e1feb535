//! How the values of a column are written, as far as their forms and the options tell.

use rw_ir::Type;
use rw_runtime::calendar::MICROSECONDS_PER_DAY;

use super::forms::{
    BARE, BOOL, COMMA, DAY_ONLY, Forms, GIVEN_DATE, INT, NUMBER, POINT, REAL, UNMARKED, WHOLE_BY_COMMA, WHOLE_BY_POINT,
    standard_forms, standard_type,
};
use super::{Dialect, dates, numbers};
use crate::cell::Cell;
use crate::error::Error;
use crate::source::scalar;

#[derive(Clone, PartialEq)]
pub(super) enum Spelling {
    Standard,
    /// With this decimal mark, and perhaps with separated thousands.
    Number(char),
    Date(String),
    /// The values can be read in two ways, so using them is an error.
    Doubtful(Doubt),
}

#[derive(Clone, PartialEq)]
pub(super) enum Doubt {
    DecimalMark,
    NumberOrLabel,
    /// The patterns that fit.
    Date(Vec<&'static str>),
}

/// What the rest of a file says about its numbers.
#[derive(Clone, Copy)]
pub(super) struct Habits {
    pub delimiter: u8,
    /// Whether some column clearly has decimal commas.
    pub has_decimal_commas: bool,
}

impl Spelling {
    #[inline]
    pub fn parse<'a>(&self, text: &'a str, ty: &Type) -> Option<Cell<'a>> {
        match self {
            Spelling::Standard => Cell::parse(text, ty),
            Spelling::Number(mark) => Cell::parse_scalar(&numbers::standardised(text.trim(), *mark)?.0, ty),
            Spelling::Date(pattern) => match (dates::parse(text.trim(), pattern)?, ty) {
                (time, Type::Timestamp) => Some(Cell::Int(time)),
                (time, _) => (time % MICROSECONDS_PER_DAY == 0).then_some(Cell::Int(time / MICROSECONDS_PER_DAY)),
            },
            Spelling::Doubtful(_) => None,
        }
    }
}

impl Doubt {
    /// The error for a value of this column, if it is one that raises the doubt.
    pub fn about(&self, word: &str, column: &str) -> Option<Error> {
        let as_text = format!("declaring `{{ {column}: string }}` after the table's name keeps it as text");
        let (cause, fix) = match self {
            Doubt::DecimalMark if word.contains(['.', ',']) => (
                "can be read in more than one way",
                "`--decimal ,` reads a comma as the decimal mark and a point as separating thousands, \
                 `--decimal .` the reverse"
                    .to_owned(),
            ),
            Doubt::NumberOrLabel if standard_forms(word) & BARE == 0 => {
                ("may be a number or a label", format!("declaring `{{ {column}: real }}` reads it as a number"))
            }
            Doubt::Date(patterns) => {
                let options: Vec<_> = patterns.iter().map(|pattern| format!("`--date-format {pattern}`")).collect();
                let cause = match patterns.len() {
                    1 => "looks like a date, but leaves the century open",
                    _ => "may have the day or the month first",
                };
                (cause, format!("{} reads it as a date", options.join(" or ")))
            }
            _ => return None,
        };
        Some(Error::new(format!("{word:?} {cause}")).help(format!("{fix}, and {as_text}")))
    }
}

/// The type and spelling of a column whose values all have these forms.
pub(super) fn interpret(forms: Forms, declared: Option<&Type>, habits: Habits, dialect: &Dialect) -> (Type, Spelling) {
    let wanted = declared.map(scalar);
    let has_values = forms & (INT | BOOL) != INT | BOOL;
    let may_be = |types: [Type; 2]| has_values && wanted.is_none_or(|ty| types.contains(ty));
    let date = || may_be([Type::Date, Type::Timestamp]).then(|| as_date(forms, dialect))?;
    let number =
        || (may_be([Type::Int, Type::Real]) && forms & NUMBER != 0).then(|| as_number(forms, wanted, habits, dialect));
    let (inferred, spelling) = date().or_else(number).unwrap_or((standard_type(forms), Spelling::Standard));
    (declared.cloned().unwrap_or(inferred), spelling)
}

/// Whether these are the forms of numbers that can only have decimal commas.
pub(super) fn shows_decimal_commas(forms: Forms) -> bool {
    forms & (NUMBER | WHOLE_BY_COMMA) == COMMA
}

fn as_date(forms: Forms, dialect: &Dialect) -> Option<(Type, Spelling)> {
    let mut patterns: Vec<_> = dates::patterns(forms).map(|(_, pattern)| pattern).collect();
    // `May` is its own abbreviation.
    patterns.dedup_by(|_, earlier| earlier.contains("%b"));
    let spelling = match (&dialect.date_format, &patterns[..]) {
        (Some(given), _) if forms & GIVEN_DATE != 0 => Spelling::Date(given.clone()),
        (_, []) => return None,
        (_, [only]) if !only.ends_with("%y") => Spelling::Date((*only).to_owned()),
        _ => Spelling::Doubtful(Doubt::Date(patterns)),
    };
    Some((if forms & DAY_ONLY != 0 { Type::Date } else { Type::Timestamp }, spelling))
}

fn as_number(forms: Forms, declared: Option<&Type>, habits: Habits, dialect: &Dialect) -> (Type, Spelling) {
    let has = |form| forms & form != 0;
    let mark = match (has(POINT), has(COMMA)) {
        (true, _) if has(UNMARKED) || !has(COMMA) => Some('.'),
        // Between commas, a quoted `1,2` is as likely to be a list as a number.
        (false, _) => (habits.delimiter != b',' || declared.is_some() || dialect.decimal == Some(',')).then_some(','),
        _ if dialect.decimal.is_some() => dialect.decimal,
        // Semicolons are the delimiter where `1.234` is a thousand.
        _ if has(REAL) => (habits.delimiter != b';' && !habits.has_decimal_commas).then_some('.'),
        _ => habits.has_decimal_commas.then_some(','),
    };
    match mark {
        None => (Type::Real, Spelling::Doubtful(Doubt::DecimalMark)),
        Some(_) if !has(BARE) && declared.is_none() => (Type::Real, Spelling::Doubtful(Doubt::NumberOrLabel)),
        Some('.') if has(REAL) => (standard_type(forms), Spelling::Standard),
        Some(mark) => {
            let is_whole = has(if mark == '.' { WHOLE_BY_POINT } else { WHOLE_BY_COMMA });
            (if is_whole { Type::Int } else { Type::Real }, Spelling::Number(mark))
        }
    }
}
