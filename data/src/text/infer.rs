//! The type of each column of a delimited file, and which of its cells are missing. All values have a say.

use csv::StringRecord;
use rw_ir::{ColumnSchema, Type};

use super::forms::{Forms, NARROW, Spelling, TWO_LETTER_CODE, forms, interpret};
use crate::source::{Declared, column_schema, scalar};

/// Words that stand for a missing value, unless they are text.
const MARKERS: [&str; 4] = ["NA", "N/A", "NULL", "\\N"];
/// The position of the one marker that is also a common code.
const NA: usize = 0;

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
            self.forms = forms(word, self.forms);
        }
    }

    pub fn merge(&mut self, other: &Evidence) {
        self.forms &= other.forms;
        self.blanks += other.blanks;
        self.markers.iter_mut().zip(other.markers).for_each(|(count, more)| *count += more);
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

/// How to read the cells of one column.
pub(super) struct Reading {
    /// The column's position in a record.
    pub field: usize,
    /// Whether the header has spaces around this name, so that those around its strings are layout too.
    pub padded: bool,
    pub spelling: Spelling,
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
    delimiter: u8,
    declared: Declared<'_>,
) -> Vec<(ColumnSchema, Reading)> {
    let interpreted = |(title, seen): (&str, &Evidence)| interpret(seen.forms, delimiter, declared.get(title.trim()));
    let (types, spellings): (Vec<_>, Vec<_>) = header.iter().zip(evidence).map(interpreted).unzip();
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
        let (padded, spelling) = (name != title, spellings[field]);
        columns.push((schema, Reading { field, padded, spelling, missing_markers, doubts_na }));
    }
    columns
}
