//! Rows near the end of a table that sum up the others. A label is not enough: the numbers must bear it out.

use super::grid::unquoted;
use super::infer::is_absent;
use super::records::Records;
use super::{Dialect, numbers};
use crate::error::Error;

/// Averages and notes may follow the totals.
const LAST_ROWS: usize = 6;
/// A label that is on so many rows, of which most are no sums, is a category.
const MOST_MISSES: usize = 100;
const SUMS: &str =
    "total totals subtotal sum overall totale totaal totalt summe gesamt gesamtergebnis suma итого 合计 合計";
const MEANS: [&str; 3] = ["average", "mean", "avg"];

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Sum,
    Mean,
    /// What pandas calls its margins, which are sums or weighted means.
    All,
    Blank,
}

impl Label {
    fn of(text: &str) -> Option<Label> {
        let text = text.to_lowercase();
        let words: Vec<_> = text.split(|sign: char| !sign.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        match words[..] {
            ["all"] => Some(Label::All),
            [word] if MEANS.contains(&word) => Some(Label::Mean),
            _ => SUMS.split(' ').any(|sum| [words.first(), words.last()].contains(&Some(&sum))).then_some(Label::Sum),
        }
    }
}

/// A row that its label in one field marks out.
#[derive(Clone, Copy)]
struct Suspect {
    row: usize,
    field: usize,
    label: Label,
}

/// Subtotals come first, since skipping from the first of them would lose data.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    Subtotals,
    Totals,
}

pub(super) fn check(records: &Records, dialect: &Dialect) -> Option<Error> {
    let rows: usize = records.grids.iter().map(|grid| grid.rows()).sum();
    let width = records.header.len();
    let last = records.grids.iter().rev().flat_map(|grid| (0..grid.rows()).rev().map(move |at| (grid, at)));
    let last: Vec<_> = last.zip((1..rows).rev()).take(LAST_ROWS).collect();
    let faults = last.into_iter().rev().filter_map(|((grid, at), row)| {
        let text = |field| unquoted(&records.file.text, grid.cell(at, field));
        let is_first_blank = || records.column(0).take(row).all(|(text, _)| !text.trim().is_empty());
        let labelled = (0..width).find_map(|field| Some((field, Label::of(&text(field))?)));
        let unlabelled = || (row > 2 && text(0).trim().is_empty() && is_first_blank()).then_some((0, Label::Blank));
        let (field, label) = labelled.or_else(unlabelled)?;
        // Numbers before a label are keys, and 1, 2, 3 is no sum.
        let finding_in = |column| {
            let mut marks = ['.', ','].into_iter().filter(|&mark| number(&text(column), mark).is_some());
            Some((column, marks.find_map(|mark| Suspect { row, field, label }.test(records, column, mark, dialect))?))
        };
        let (column, finding) = (field + 1..width).find_map(finding_in)?;
        // With no label, one sum among several values is chance, in a row whose first value is missing.
        if label == Label::Blank {
            let filled = || (1..width).filter(|&column| !is_absent(&text(column), dialect));
            (2 * filled().filter_map(finding_in).count() >= filled().count()).then_some(())?;
        }
        let (kind, fix) = match finding {
            Finding::Totals => ("totals", format!("`--skip-footer {}` leaves out the rows from here on", rows - row)),
            Finding::Subtotals => ("one of several subtotals", "remove these rows from the file".to_owned()),
        };
        let blamed = if label == Label::Blank { column } else { field };
        let cause = format!("{:?} makes this row look like {kind}, which would be counted as data", text(blamed));
        let fault = Error::new(cause).help(format!("{fix}, or pass `--skip-footer 0` to read every row as data"));
        Some((finding, records.in_field(grid.cell(at, blamed).start, blamed, fault)))
    });
    faults.min_by_key(|(finding, _)| *finding).map(|(_, fault)| fault)
}

impl Suspect {
    /// What the numbers of one column say, if they have this decimal mark.
    fn test(self, records: &Records, column: usize, mark: char, dialect: &Dialect) -> Option<Finding> {
        let (mut whole, mut group, mut hits, mut misses) = (Tally::NONE, Tally::NONE, 0, 0);
        for (row, ((label, _), (text, _))) in records.column(self.field).zip(records.column(column)).enumerate() {
            let Some(value) = number(&text, mark) else {
                if is_absent(&text, dialect) || !text.contains(|sign: char| sign.is_ascii_digit()) {
                    continue;
                }
                return None;
            };
            let decimals = text.rsplit_once(mark).map_or(0, |(_, rest)| rest.matches(char::is_numeric).count());
            let unit = 0.1f64.powf(decimals as f64);
            if row == self.row {
                let is_mean = whole.count > 1.0 && (value - whole.sum / whole.count).abs() <= unit / 2.0;
                let is_summary = match self.label {
                    Label::Sum => whole.adds_up_to(value, unit),
                    Label::Mean => is_mean,
                    Label::All => {
                        let is_weighted_mean = decimals > 0 && whole.least < value && value < whole.greatest;
                        whole.adds_up_to(value, unit) || is_mean || is_weighted_mean
                    }
                    Label::Blank => value != 0.0 && (value - whole.sum).abs() <= 1e-9 * value.abs(),
                };
                let are_subtotals = hits > 0 && hits + usize::from(group.adds_up_to(value, unit)) > misses + 1;
                let is_alone = self.label == Label::Sum || hits + misses == 0 || whole.adds_up_to(value, unit);
                return match are_subtotals || (is_summary && hits > misses && self.label == Label::Sum) {
                    true => Some(Finding::Subtotals),
                    false => (is_summary && is_alone).then_some(Finding::Totals),
                };
            }
            match Label::of(&label) {
                None => [&mut whole, &mut group].into_iter().for_each(|tally| tally.add(value)),
                Some(kind) if kind == self.label => {
                    *(if group.adds_up_to(value, unit) { &mut hits } else { &mut misses }) += 1;
                    group = Tally::NONE;
                }
                Some(_) => {}
            }
            if misses > hits.max(MOST_MISSES) {
                break;
            }
        }
        None
    }
}

fn number(text: &str, mark: char) -> Option<f64> {
    numbers::standardised(text.trim(), mark)?.0.parse().ok().filter(|value: &f64| value.is_finite())
}

struct Tally {
    count: f64,
    sum: f64,
    least: f64,
    greatest: f64,
}

impl Tally {
    const NONE: Tally = Tally { count: 0.0, sum: 0.0, least: f64::INFINITY, greatest: f64::NEG_INFINITY };

    fn add(&mut self, value: f64) {
        self.count += 1.0;
        self.sum += value;
        (self.least, self.greatest) = (self.least.min(value), self.greatest.max(value));
    }

    /// Each number may have been rounded to `unit`, but small ones must not match by that alone.
    fn adds_up_to(&self, total: f64, unit: f64) -> bool {
        let rounding = (unit * (self.count + 1.0) / 2.0).min(0.01 * total.abs());
        total != 0.0 && (total - self.sum).abs() <= rounding.max(1e-9 * total.abs())
    }
}
