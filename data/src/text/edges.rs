//! Lines at the edges of a table that are not what their place says: data for a header, units, and totals.
//!
//! These change the rows, so they are errors whichever columns are used. An option that covers the line ends the doubt.

use rw_ir::Type;

use super::forms::{Forms, INT, NUMBER, TYPED, forms, standard_forms};
use super::header::is_year;
use super::infer::is_absent;
use super::records::Records;
use super::{Dialect, totals};
use crate::error::{Error, Result};
use crate::source::{Declared, scalar};

/// So many rows show what a column holds.
const ROWS_COMPARED: usize = 100;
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
        (has_header && dialect.skip_after_header.is_none()).then(|| edges.units(declared)),
        dialect.skip_footer.is_none().then(|| totals::check(records, dialect)),
    ];
    faults.into_iter().flatten().flatten().next().map_or(Ok(()), Err)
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

    /// The first row has only words, and has them above numbers. One such word beside other text is a stray cell,
    /// as it is in a table of one column unless it has brackets.
    fn units(&self, declared: Declared<'_>) -> Option<Error> {
        let row: Vec<_> = self.fields().map(|field| self.records.column(field).next()).collect::<Option<_>>()?;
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
            let is_text = declared.get(self.records.header[field].trim()).is_some_and(|ty| *scalar(ty) == Type::Text);
            !is_text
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
