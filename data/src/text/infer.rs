//! The type of each column of a delimited file, and which of its cells are missing. All values have a say.

use rustc_hash::FxHashMap;
use rw_ir::{ColumnSchema, Type};

use super::forms::{DATE, DAY_ONLY, Forms, GIVEN_DATE, NARROW, NUMBER, TIMESTAMP, TWO_LETTER_CODE, form_if, forms};
use super::grid::{Grid, inside_quotes};
use super::spelling::{Habits, Spelling, interpret, shows_decimal_commas};
use super::{Dialect, dates, numbers};
use crate::source::{Declared, column_schema, scalar};

/// Words that stand for a missing value, unless they are text.
const MARKERS: [&str; 4] = ["NA", "N/A", "NULL", "\\N"];
const LONGEST_MARKER: usize = 4;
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

impl Evidence {
    pub const NONE: Evidence = Evidence { forms: Forms::MAX, blanks: 0, markers: [0; MARKERS.len()] };

    pub fn of(text: &str, grid: &Grid, field: usize, dialect: &Dialect) -> Evidence {
        let (mut seen, bytes) = (Evidence::NONE, text.as_bytes());
        let has_no_nulls = dialect.nulls.is_empty();
        for cell in grid.column(field) {
            let cell = inside_quotes(bytes, cell.clone()).unwrap_or(cell);
            // Most cells only confirm what is known, which their bytes show at a glance.
            if has_no_nulls && seen.forms == 0 {
                if is_surely_present(&bytes[cell.clone()]) {
                    continue;
                }
            } else if has_no_nulls && seen.forms & !(DATE | TIMESTAMP | DAY_ONLY) == 0 {
                if let Some(found) = dates::iso_forms(&text[cell.clone()]) {
                    seen.forms &= found;
                    continue;
                }
            } else if seen.forms & NUMBER != 0
                && seen.forms & GIVEN_DATE == 0
                && let Some(found) = numbers::plain_forms(bytes, cell.clone())
                && (has_no_nulls || !is_blank(&text[cell.clone()], dialect))
            {
                seen.forms &= found | form_if(cell.len() == 2 && bytes[cell.start] != b'-', TWO_LETTER_CODE);
                continue;
            }
            seen.observe(text[cell].trim(), dialect);
        }
        seen
    }

    fn observe(&mut self, word: &str, dialect: &Dialect) {
        if is_blank(word, dialect) {
            self.blanks += 1;
        } else if let Some(marker) = marker(word) {
            self.markers[marker] += 1;
        } else if self.forms != 0 {
            self.forms = forms(word, self.forms, dialect);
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

/// Whether the ends of a cell show that it is neither blank nor a marker.
#[inline(always)]
pub(super) fn is_surely_present(cell: &[u8]) -> bool {
    match cell {
        [b'N' | b'\\', .., last] => cell.len() > LONGEST_MARKER && last.is_ascii_graphic(),
        _ => cell.first().is_some_and(u8::is_ascii_graphic),
    }
}

#[inline]
fn is_blank(word: &str, dialect: &Dialect) -> bool {
    word.is_empty() || dialect.nulls.iter().any(|null| null.trim() == word)
}

#[inline]
fn marker(word: &str) -> Option<usize> {
    MARKERS.iter().position(|marker| *marker == word)
}

/// Whether a cell would be missing among numbers.
pub(super) fn is_absent(text: &str, dialect: &Dialect) -> bool {
    is_blank(text.trim(), dialect) || marker(text.trim()).is_some()
}

/// How to read the cells of one column.
pub(super) struct Reading {
    /// The column's position in a record.
    pub field: usize,
    /// A later field of the same name.
    pub namesake: Option<usize>,
    /// Whether the header has spaces around this name, so that those around its strings are layout too.
    pub padded: bool,
    pub spelling: Spelling,
    missing_markers: [bool; MARKERS.len()],
    doubts_na: bool,
}

impl Reading {
    #[inline]
    pub fn is_missing(&self, word: &str, dialect: &Dialect) -> bool {
        is_blank(word, dialect) || marker(word).is_some_and(|marker| self.missing_markers[marker])
    }

    /// Whether the file leaves open if this cell is missing.
    pub fn is_doubtful(&self, word: &str) -> bool {
        self.doubts_na && word == MARKERS[NA]
    }
}

/// The columns of a file. Those with neither a name nor a value, which spreadsheets leave behind, are dropped.
pub(super) fn decide(
    header: &[String],
    evidence: &[Evidence],
    delimiter: u8,
    declared: Declared<'_>,
    dialect: &Dialect,
) -> Vec<(ColumnSchema, Reading)> {
    let has_decimal_commas = delimiter != b',' && evidence.iter().any(|seen| shows_decimal_commas(seen.forms));
    let habits = Habits { delimiter, has_decimal_commas };
    let interpreted =
        |(title, seen): (&String, &Evidence)| interpret(seen.forms, declared.get(title.trim()), habits, dialect);
    let (types, spellings): (Vec<_>, Vec<_>) = header.iter().zip(evidence).map(interpreted).unzip();
    let used_for_missing: [bool; MARKERS.len()] = std::array::from_fn(|marker| {
        types.iter().zip(evidence).any(|(ty, seen)| *scalar(ty) != Type::Text && seen.markers[marker] > 0)
    });

    let (mut columns, mut positions) = (Vec::<(_, Reading)>::new(), FxHashMap::default());
    for (field, spelling) in spellings.into_iter().enumerate() {
        let (name, seen, ty) = (header[field].trim(), &evidence[field], &types[field]);
        if name.is_empty() && seen.is_empty() {
            continue;
        }
        if let Some((_, earlier)) = positions.get(name).and_then(|&position: &usize| columns.get_mut(position)) {
            earlier.namesake.get_or_insert(field);
            continue;
        }
        positions.insert(name, columns.len());
        let is_inferred_text = *ty == Type::Text && declared.get(name).is_none();
        let missing_markers = if is_inferred_text { used_for_missing } else { [*ty != Type::Text; MARKERS.len()] };
        let doubts_na = is_inferred_text && missing_markers[NA] && seen.forms & TWO_LETTER_CODE != 0;
        let marked = seen.markers.iter().zip(missing_markers).filter(|(_, missing)| *missing).map(|(count, _)| count);
        let schema = column_schema(name, ty, seen.forms & NARROW != 0, seen.blanks + marked.sum::<u64>());
        let padded = name != header[field];
        columns.push((schema, Reading { field, namesake: None, padded, spelling, missing_markers, doubts_na }));
    }
    columns
}
