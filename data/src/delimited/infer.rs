//! The type of each column of a text file, and which of its cells are missing. All values have a say.

use csv::StringRecord;
use rw_ir::{ColumnSchema, Type};

use crate::cell::{parse_bool, parse_date, parse_timestamp};
use crate::source::{Declared, column_schema, scalar};

/// Words that stand for a missing value, unless they are text.
const MARKERS: [&str; 4] = ["NA", "N/A", "NULL", "\\N"];
/// The position of the one marker that is also a common code.
const NA: usize = 0;

/// A set of the forms below: those that a value has, or that all values of a column have.
type Forms = u8;
const NARROW: Forms = 1;
const INT: Forms = 1 << 1;
const REAL: Forms = 1 << 2;
const BOOL: Forms = 1 << 3;
const DATE: Forms = 1 << 4;
const TIMESTAMP: Forms = 1 << 5;
const TWO_LETTER_CODE: Forms = 1 << 6;

/// In order of preference.
const TYPES: [(Forms, Type); 5] =
    [(INT, Type::Int), (REAL, Type::Real), (BOOL, Type::Bool), (DATE, Type::Date), (TIMESTAMP, Type::Timestamp)];

/// What some cells of one column show.
#[derive(Clone)]
pub(super) struct Evidence {
    forms: Forms,
    /// Cells that are empty or were given to `--null`.
    blanks: u64,
    markers: [u64; MARKERS.len()],
}

impl Default for Evidence {
    fn default() -> Evidence {
        Evidence { forms: Forms::MAX, blanks: 0, markers: [0; MARKERS.len()] }
    }
}

impl Evidence {
    pub fn observe(&mut self, text: &str, nulls: &[String]) {
        let word = text.trim();
        if is_blank(word, nulls) {
            self.blanks += 1;
        } else if let Some(marker) = marker(word) {
            self.markers[marker] += 1;
        } else if self.forms != 0 {
            self.forms &= forms(word);
        }
    }

    pub fn merge(&mut self, other: &Evidence) {
        self.forms &= other.forms;
        self.blanks += other.blanks;
        self.markers.iter_mut().zip(other.markers).for_each(|(count, more)| *count += more);
    }

    fn inferred(&self) -> Type {
        TYPES.into_iter().find(|(form, _)| self.forms & form != 0).map_or(Type::Text, |(_, ty)| ty)
    }

    fn is_empty(&self) -> bool {
        self.forms == Forms::MAX && self.markers == [0; MARKERS.len()]
    }
}

fn is_blank(word: &str, nulls: &[String]) -> bool {
    word.is_empty() || nulls.iter().any(|null| null.trim() == word)
}

fn marker(word: &str) -> Option<usize> {
    MARKERS.iter().position(|marker| *marker == word)
}

fn forms(word: &str) -> Forms {
    let is_code = word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    value_forms(word) | if is_code { TWO_LETTER_CODE } else { 0 }
}

fn value_forms(word: &str) -> Forms {
    let digits = word.strip_prefix(['-', '+']).unwrap_or(word).as_bytes();
    let has_leading_zero = matches!(digits, [b'0', b'0'..=b'9', ..]);
    if digits.iter().all(u8::is_ascii_digit) {
        match word.parse::<i64>() {
            Ok(value) if !has_leading_zero => INT | REAL | if i32::try_from(value).is_ok() { NARROW } else { 0 },
            _ => 0,
        }
    } else if !has_leading_zero && word.parse::<f64>().is_ok() {
        REAL
    } else if parse_bool(word).is_some() {
        BOOL
    } else if word.len() == "2013-01-31".len() && parse_date(word).is_some() {
        DATE | TIMESTAMP
    } else if parse_timestamp(word).is_some() {
        TIMESTAMP
    } else {
        0
    }
}

/// How to read the cells of one column.
pub(super) struct Reading {
    /// The column's position in a record.
    pub field: usize,
    /// Whether the header has spaces around this name, so that those around its strings are layout too.
    pub padded: bool,
    missing_markers: [bool; MARKERS.len()],
    doubts_na: bool,
}

impl Reading {
    pub fn is_missing(&self, text: &str, nulls: &[String]) -> bool {
        let word = text.trim();
        is_blank(word, nulls) || marker(word).is_some_and(|marker| self.missing_markers[marker])
    }

    /// Whether the file leaves open if this cell is missing.
    pub fn is_doubtful(&self, text: &str) -> bool {
        self.doubts_na && text.trim() == MARKERS[NA]
    }
}

/// The columns of a file. Those with neither a name nor a value, which spreadsheets leave behind, are dropped.
pub(super) fn decide(
    header: &StringRecord,
    evidence: &[Evidence],
    declared: Declared<'_>,
) -> Vec<(ColumnSchema, Reading)> {
    let type_of =
        |(name, seen): (&str, &Evidence)| declared.get(name.trim()).cloned().unwrap_or_else(|| seen.inferred());
    let types: Vec<Type> = header.iter().zip(evidence).map(type_of).collect();
    let used_for_missing: [bool; MARKERS.len()] = std::array::from_fn(|marker| {
        types.iter().zip(evidence).any(|(ty, seen)| *scalar(ty) != Type::Text && seen.markers[marker] > 0)
    });

    let mut columns = Vec::new();
    for (field, ((title, seen), ty)) in header.iter().zip(evidence).zip(&types).enumerate() {
        let name = title.trim();
        if name.is_empty() && seen.is_empty() {
            continue;
        }
        let is_inferred_text = *ty == Type::Text && declared.get(name).is_none();
        let missing_markers = if is_inferred_text { used_for_missing } else { [*ty != Type::Text; MARKERS.len()] };
        let doubts_na = is_inferred_text && missing_markers[NA] && seen.forms & TWO_LETTER_CODE != 0;
        let marked = seen.markers.iter().zip(missing_markers).filter(|(_, missing)| *missing).map(|(count, _)| count);
        let schema = column_schema(name, ty, seen.forms & NARROW != 0, seen.blanks + marked.sum::<u64>());
        columns.push((schema, Reading { field, padded: name != title, missing_markers, doubts_na }));
    }
    columns
}
