//! Lines at the edges of a table that are not what their place says: data for a header, units, totals, and blank lines.
//!
//! These change the rows, so they are errors whichever columns are used. An option that covers the line ends the doubt.

use std::borrow::Cow;

use rw_ir::Type;

use super::forms::{Forms, INT, NUMBER, TYPED, forms, standard_forms};
use super::header::is_year;
use super::infer::is_absent;
use super::records::Records;
use super::{Dialect, totals};
use crate::error::{Error, Result};
use crate::source::{Declared, is_optional, scalar};

/// So many rows show what a column holds.
const ROWS_COMPARED: usize = 100;
const DASHES: [char; 6] = ['-', '–', '—', '−', '=', '_'];
const NULL_WORDS: [&str; 9] = ["na", "n/a", "#n/a", "n.a.", "none", "null", "nil", "missing", "unknown"];

/// Whether a word is of the kind that people give to `--null`.
pub(super) fn is_null_like(word: &str) -> bool {
    word.chars().all(|sign| " ?-.–—".contains(sign)) || NULL_WORDS.contains(&&*word.trim().to_lowercase())
}

pub(super) fn check(records: &Records, declared: Declared<'_>, dialect: &Dialect) -> Result<()> {
    let edges = Edges { records, dialect };
    let has_header = !dialect.no_header;
    let faults = [
        (has_header && dialect.skip_rows.is_none()).then(|| edges.data_for_header()),
        (has_header && dialect.skip_after_header.is_none())
            .then(|| edges.units(declared).or_else(|| edges.dashes(declared))),
        dialect.skip_footer.is_none().then(|| totals::check(records, dialect)),
    ];
    faults.into_iter().flatten().flatten().next().map_or(Ok(()), Err)
}

/// Whether the blank lines that end a table of one column are missing values, as DuckDB and Polars write them, rather
/// than what an editor left.
pub(super) fn are_missing(records: &Records, declared: Declared<'_>, dialect: &Dialect) -> bool {
    let mut cells = records.grids.iter().flat_map(|grid| grid.column(0));
    dialect.skip_footer == Some(0)
        || declared.get(records.header[0].trim()).is_some_and(is_optional)
        || cells.any(|cell| records.file.text[cell].trim().is_empty())
}

struct Edges<'a> {
    records: &'a Records,
    dialect: &'a Dialect,
}

impl Edges<'_> {
    fn fields(&self) -> std::ops::Range<usize> {
        0..self.records.header.len()
    }

    /// Those of the `possible` forms that the first values of a field share after `skipped` rows, and their number.
    fn forms_below(&self, field: usize, skipped: usize, possible: Forms) -> (Forms, usize) {
        let cells = self.records.column(field).skip(skipped).take(ROWS_COMPARED);
        let values = cells.filter(|(text, _)| !is_absent(text, self.dialect));
        values.fold((possible, 0), |(shared, count), (text, _)| (forms(text.trim(), shared, self.dialect), count + 1))
    }

    /// Each name is like the values below it. Years beside a name are names unless they are above years, and so are
    /// the 0, 1, 2 of a data frame unless they are above ints with no index beside them.
    fn data_for_header(&self) -> Option<Error> {
        let names: Vec<_> = self.records.header.iter().map(|name| name.trim()).collect();
        let typed: Vec<_> = self.fields().filter(|&field| standard_forms(names[field]) & TYPED != 0).collect();
        let &first = typed.first()?;
        let whole = |field: usize| names[field].parse::<usize>().ok();
        let is_above_years = |&field: &usize| {
            let values = self.records.column(field).take(ROWS_COMPARED);
            let values = values.filter(|(text, _)| !is_absent(text, self.dialect));
            values.map(|(text, _)| if is_year(&text) { 1 } else { -1 }).sum::<i32>() >= 0
        };
        let are_years = typed.len() < names.len()
            && typed.iter().all(|&field| is_year(names[field]))
            && !typed.iter().all(is_above_years);
        let has_index = names[0].is_empty();
        let are_above_ints = typed.iter().all(|&field| self.forms_below(field, 0, NUMBER | INT).0 & INT != 0);
        let are_positions = typed.iter().enumerate().all(|(position, &field)| whole(field) == Some(position))
            && (has_index || (typed.len() > 1 && !are_above_ints));
        let is_like_values = |field: usize| match self.forms_below(field, 0, TYPED) {
            (0, _) | (_, 0) => !typed.contains(&field),
            (shared, _) => is_absent(names[field], self.dialect) || standard_forms(names[field]) & shared != 0,
        };
        if are_years || are_positions || !self.fields().all(is_like_values) {
            return None;
        }
        let fault = Error::new(format!("{:?} looks like a value, not the name of a column", names[first])).help(
            "`--no-header` reads this line as data, with the columns `column1`, `column2` and so on; \
             `--skip-rows 0` keeps it as the header",
        );
        Some(self.records.file.in_column(self.records.header_offset, first + 1, fault))
    }

    fn first_row(&self) -> Option<Vec<(Cow<'_, str>, usize)>> {
        self.fields().map(|field| self.records.column(field).next()).collect()
    }

    fn is_declared_text(&self, field: usize, declared: Declared<'_>) -> bool {
        declared.get(self.records.header[field].trim()).is_some_and(|ty| *scalar(ty) == Type::Text)
    }

    /// The first row has dashes and no value: it underlines the header, or says that the columns have no units. Dashes
    /// that come again below stand for missing values, and so does a short one in a lone column of text.
    fn dashes(&self, declared: Declared<'_>) -> Option<Error> {
        let row = self.first_row()?;
        let is_dash =
            |word: &str| word.contains(DASHES) && word.chars().all(|sign| DASHES.contains(&sign) || sign == ':');
        let filled = self.fields().filter(|&field| !is_absent(&row[field].0, self.dialect));
        let (dashes, others): (Vec<_>, Vec<_>) = filled.partition(|&field| is_dash(row[field].0.trim()));
        let &field = dashes.iter().find(|&&field| !self.is_declared_text(field, declared))?;
        let (dash, offset) = (row[field].0.trim(), row[field].1);
        let comes_again =
            |field| self.records.column(field).skip(1).take(ROWS_COMPARED).any(|(text, _)| text.trim() == dash);
        if !others.iter().all(|&field| is_null_like(&row[field].0))
            || (row.len() == 1 && dash.chars().count() < "---".len() && self.forms_below(field, 1, TYPED).0 == 0)
            || self.fields().any(comes_again)
        {
            return None;
        }
        let cause = format!("this row has {dash:?} and no value, so it looks like units or a line under the header");
        let help = format!(
            "`--skip-after-header 1` leaves the row out, `--null={dash}` reads it as missing values, \
             and `--skip-after-header 0` as text"
        );
        Some(self.records.in_field(offset, field, Error::new(cause).help(help)))
    }

    /// The first row has only words, and has them above numbers. One such word beside other text is a stray cell,
    /// as it is in a table of one column unless it has brackets.
    fn units(&self, declared: Declared<'_>) -> Option<Error> {
        let row = self.first_row()?;
        let is_filled = |&field: &usize| !is_absent(&row[field].0, self.dialect) && !is_null_like(&row[field].0);
        let filled: Vec<_> = self.fields().filter(is_filled).collect();
        if row.len() == 1 && !row[0].0.trim().starts_with(['(', '[']) {
            return None;
        }
        if filled.iter().any(|&field| forms(row[field].0.trim(), TYPED, self.dialect) != 0) {
            return None;
        }
        let is_above_numbers = |&field: &usize| {
            let (shared, count) = self.forms_below(field, 1, TYPED);
            !self.is_declared_text(field, declared)
                && shared & NUMBER != 0
                && count > 1
                && !row[field].0.trim().starts_with(|sign: char| sign.is_ascii_digit())
        };
        let (above_numbers, others): (Vec<_>, Vec<_>) = filled.into_iter().partition(is_above_numbers);
        let is_filler = |&field: &usize| !row[field].0.trim().starts_with(char::is_alphanumeric);
        let &field = above_numbers.first().filter(|_| above_numbers.len() > 1 || others.iter().all(is_filler))?;
        let (text, offset) = &row[field];
        let cause = format!("{text:?} stands above numbers, so this row looks like units or a second header");
        let help = "`--skip-after-header 1` leaves the row out, `--skip-rows 1` makes it the header, \
                    and `--skip-after-header 0` reads it as data";
        Some(self.records.in_field(*offset, field, Error::new(cause).help(help)))
    }
}
