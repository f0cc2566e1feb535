//! Lines at the edges of a table that are not what their place says: data for a header, units, and totals.
//!
//! These change the rows, so they are errors whichever columns are used. An option that covers the line ends the doubt.

use super::Dialect;
use super::forms::{Forms, NUMBER, TYPED, forms, standard_forms};
use super::grid::unquoted;
use super::infer::is_absent;
use super::records::Records;
use crate::error::{Error, Result};

/// So many rows show what a column holds.
const ROWS_COMPARED: usize = 100;
const TOTALS: [&str; 16] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "overall",
    "totale",
    "totaal",
    "totalt",
    "summe",
    "gesamt",
    "gesamtergebnis",
    "suma",
    "итого",
    "合计",
    "合計",
];

pub(super) fn check(records: &Records, dialect: &Dialect) -> Result<()> {
    let edges = Edges { records, dialect };
    let has_header = !dialect.no_header;
    let faults = [
        (has_header && dialect.skip_rows.is_none()).then(|| edges.data_for_header()),
        (has_header && dialect.skip_after_header.is_none()).then(|| edges.units()),
        dialect.skip_footer.is_none().then(|| edges.totals()),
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

    /// The typed forms that the first values of a field share after `skipped` rows, and how many values those are.
    fn forms_below(&self, field: usize, skipped: usize) -> (Forms, usize) {
        let cells = self.records.column(field).skip(skipped).take(ROWS_COMPARED);
        let values = cells.filter(|(text, _)| !is_absent(text, self.dialect));
        values.fold((TYPED, 0), |(shared, count), (text, _)| (forms(text.trim(), shared, self.dialect), count + 1))
    }

    /// Each name is like the values below it. Years beside a name, and the 0, 1, 2 of a data frame, are names.
    fn data_for_header(&self) -> Option<Error> {
        let names: Vec<_> = self.records.header.iter().map(|name| name.trim()).collect();
        let typed: Vec<_> = self.fields().filter(|&field| standard_forms(names[field]) & TYPED != 0).collect();
        let &first = typed.first()?;
        let whole = |field: usize| names[field].parse::<usize>().ok();
        let is_year = |&field: &usize| whole(field).is_some_and(|year| (1800..2200).contains(&year));
        let are_years = typed.len() < names.len() && typed.iter().all(is_year);
        let are_positions = typed.iter().enumerate().all(|(position, &field)| whole(field) == Some(position));
        let is_like_values = |field: usize| match self.forms_below(field, 0) {
            (0, _) | (_, 0) => !typed.contains(&field),
            (shared, _) => is_absent(names[field], self.dialect) || standard_forms(names[field]) & shared != 0,
        };
        if are_years || (are_positions && typed.len() > 1) || !self.fields().all(is_like_values) {
            return None;
        }
        let fault = Error::new(format!("{:?} looks like a value, not the name of a column", names[first])).help(
            "`--no-header` reads this line as data, with the columns `column1`, `column2` and so on; \
             `--skip-rows 0` keeps it as the header",
        );
        Some(self.records.file.in_column(self.records.header_offset, first + 1, fault))
    }

    /// The first row has only words, and has them above numbers. One such word beside other text is a stray cell.
    fn units(&self) -> Option<Error> {
        let row: Vec<_> = self.fields().map(|field| self.records.column(field).next()).collect::<Option<_>>()?;
        let filled: Vec<_> = self.fields().filter(|&field| !is_absent(&row[field].0, self.dialect)).collect();
        if filled.iter().any(|&field| forms(row[field].0.trim(), TYPED, self.dialect) != 0) {
            return None;
        }
        let is_above_numbers = |&field: &usize| {
            let (shared, count) = self.forms_below(field, 1);
            shared & NUMBER != 0 && count > 1 && !row[field].0.trim().starts_with(|sign: char| sign.is_ascii_digit())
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

    /// The last row has numbers and a label such as `Total` that no other row has, or has no label and a sum.
    fn totals(&self) -> Option<Error> {
        let grid = self.records.grids.iter().rfind(|grid| grid.rows() > 0)?;
        let above = self.records.grids.iter().map(|grid| grid.rows()).sum::<usize>() - 1;
        let cell = |field| grid.cell(grid.rows() - 1, field);
        let row: Vec<_> = self.fields().map(|field| unquoted(&self.records.file.text, cell(field))).collect();
        let is_unique = |field: usize| self.records.column(field).take(above).all(|(text, _)| text != row[field]);
        let is_label = |field: usize| {
            let label = row[field].trim_matches(|sign: char| !sign.is_alphanumeric()).to_lowercase();
            TOTALS.contains(&&*label) || (field == 0 && label.starts_with("total "))
        };
        let is_sum = |field: usize| {
            let number = |text: &str| text.trim().replace(',', ".").parse::<f64>().ok();
            let sum: f64 = self.records.column(field).take(above).filter_map(|(text, _)| number(&text)).sum();
            number(&row[field]).is_some_and(|total| total != 0.0 && (total - sum).abs() <= 1e-9 * total.abs())
        };
        if above < 2 || row.iter().all(|text| standard_forms(text.trim()) & NUMBER == 0) {
            return None;
        }
        let is_unlabelled = above > 2 && row[0].trim().is_empty() && is_unique(0);
        let field =
            self.fields().find(|&field| (is_label(field) && is_unique(field)) || (is_unlabelled && is_sum(field)))?;
        let cause = format!("{:?} makes the last row look like totals, which would be counted as data", row[field]);
        let help = "`--skip-footer 1` leaves the row out, and `--skip-footer 0` reads it as data";
        Some(self.records.in_field(cell(field).start, field, Error::new(cause).help(help)))
    }
}
