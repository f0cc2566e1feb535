//! Estimates about one column, from a sample that depends only on the number of rows.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use rw_ir::{Column, ColumnStatistics, Values};

use crate::cell::Cell;
use crate::column::cell_at;

const SAMPLE_ROWS: usize = 4096;
/// Up to this many rows, a range comes from all of them.
const EXACT_RANGE_ROWS: usize = 1 << 18;
/// With fewer ends of runs in the sample, their share says too little to bound the distinct values.
const TELLING_RUN_ENDS: usize = 8;

/// What to assume of a column that has no rows or cannot be read.
pub(crate) const UNKNOWN: ColumnStatistics = ColumnStatistics { distinct: 1.0, range: None, run_length: 1.0 };

pub(crate) fn gather(column: Column<'_>, rows: usize) -> ColumnStatistics {
    if rows == 0 {
        return UNKNOWN;
    }
    let sample = sample_rows(rows);
    let range = match (column.values, column.valid) {
        (Values::Int32(values), None) if rows <= EXACT_RANGE_ROWS => extremes(values.iter().copied()),
        (Values::Int64(values), None) if rows <= EXACT_RANGE_ROWS => extremes(values.iter().copied()),
        (Values::Int32(_) | Values::Int64(_), _) if rows <= EXACT_RANGE_ROWS => range_of(column, 0..rows),
        // A sorted column has its extremes at its ends.
        _ => range_of(column, sample.iter().copied().chain([0, rows - 1])),
    };

    let key = |row| fingerprint(cell_at(column, row));
    let run_ends = sample.iter().filter(|&&row| row + 1 == rows || key(row) != key(row + 1)).count();
    let runs = rows as f64 * run_ends as f64 / sample.len() as f64;

    let mut distinct = estimate_distinct(sample.iter().map(|&row| key(row)).collect(), rows);
    if run_ends >= TELLING_RUN_ENDS {
        distinct = distinct.min(runs);
    }
    if let Some((least, greatest)) = range {
        distinct = distinct.min(greatest.abs_diff(least) as f64 + 1.0 + f64::from(column.valid.is_some()));
    }
    ColumnStatistics { distinct, range, run_length: rows as f64 / runs.max(distinct) }
}

/// Distinct rows in ascending order. Evenly spaced ones would never meet a sorted key twice.
fn sample_rows(rows: usize) -> Vec<usize> {
    if rows <= SAMPLE_ROWS {
        return (0..rows).collect();
    }
    let mut sample: Vec<_> = (1..=SAMPLE_ROWS as u64).map(|draw| (split_mix(draw) % rows as u64) as usize).collect();
    sample.sort_unstable();
    sample.dedup();
    sample
}

/// The output of SplitMix64 at a position in its sequence.
fn split_mix(position: u64) -> u64 {
    let mut bits = position.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

fn fingerprint(cell: Cell<'_>) -> u64 {
    match cell {
        Cell::Missing => 1 << 63,
        Cell::Bool(value) => value.into(),
        Cell::Int(value) => value as u64,
        Cell::Real(value) => (value + 0.0).to_bits(),
        Cell::Text(value) => FxBuildHasher.hash_one(value),
    }
}

fn range_of(column: Column<'_>, rows: impl Iterator<Item = usize>) -> Option<(i64, i64)> {
    extremes(rows.filter_map(|row| match cell_at(column, row) {
        Cell::Int(value) => Some(value),
        _ => None,
    }))
}

fn extremes<T: Copy + Ord + Into<i64>>(mut values: impl Iterator<Item = T>) -> Option<(i64, i64)> {
    let first = values.next()?;
    let (least, greatest) = values.fold((first, first), |(least, greatest), x| (least.min(x), greatest.max(x)));
    Some((least.into(), greatest.into()))
}

/// Chao and Lin's estimator for a sample without replacement: the values seen once and twice tell how many were not
/// seen. It is exact for a whole column, and for a unique one.
fn estimate_distinct(mut keys: Vec<u64>, rows: usize) -> f64 {
    keys.sort_unstable();
    let groups = || keys.chunk_by(|a, b| a == b);
    let seen_times = |times| groups().filter(|group| group.len() == times).count() as f64;
    let (seen, once, twice) = (groups().count() as f64, seen_times(1), seen_times(2));
    if keys.len() == rows || once == 0.0 {
        return seen;
    }
    let odds_of_sampling = keys.len() as f64 / (rows - keys.len()) as f64;
    (seen + once * once / (2.0 * twice + odds_of_sampling * once)).round()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROWS: usize = 1_000_000;

    fn of(rows: usize, value: impl Fn(u64) -> u64) -> ColumnStatistics {
        let values: Vec<i64> = (0..rows as u64).map(|row| value(row) as i64).collect();
        gather(Column { values: Values::Int64(&values), valid: None }, rows)
    }

    #[track_caller]
    fn assert_within(factor: f64, estimate: f64, truth: f64) {
        assert!(estimate <= truth * factor && truth <= estimate * factor, "{estimate} is far from {truth}");
    }

    #[test]
    fn small_columns_are_exact() {
        assert_eq!(
            of(90, |row| 5 * (row / 3)),
            ColumnStatistics { distinct: 30.0, range: Some((0, 145)), run_length: 3.0 }
        );
        assert_eq!(of(100_000, |row| if row == 777 { 9 } else { 1 }).range, Some((1, 9)));
    }

    #[test]
    fn unique_keys_are_recognised() {
        assert_eq!(of(ROWS, split_mix).distinct, ROWS as f64);
        assert_eq!(of(ROWS, |row| row).distinct, ROWS as f64);
    }

    #[test]
    fn sorted_keys_give_their_runs() {
        for run in [2, 70, 7000] {
            let statistics = of(ROWS, |row| split_mix(row / run));
            assert_within(1.5, statistics.distinct, ROWS as f64 / run as f64);
            assert_within(2.0, statistics.run_length, run as f64);
        }
    }

    #[test]
    fn a_heavy_key_does_not_hide_the_rest() {
        let scattered = |row| split_mix(row + (1 << 40));
        let statistics = of(ROWS, |row| if row % 2 == 0 { 0 } else { split_mix(scattered(row) % 20_000) });
        assert_within(1.5, statistics.distinct, 20_000.0);
        assert_within(1.1, statistics.run_length, 1.0);
    }
}
