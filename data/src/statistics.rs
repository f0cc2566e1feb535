//! Estimates about one column, from a sample that depends only on the number of rows.

use std::hash::BuildHasher;
use std::ops::Range;
use std::slice;

use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use rw_ir::{Column, ColumnStatistics, Values};

use crate::cell::Cell;
use crate::column::cell_at;
use crate::error::Result;
use crate::stream::ColumnStream;
use crate::watching::in_parallel;

const SAMPLE_ROWS: usize = 4096;
/// Up to this many rows, a range comes from all of them.
const EXACT_RANGE_ROWS: usize = 1 << 18;
/// With fewer ends of runs in the sample, their share says too little to bound the distinct values.
const TELLING_RUN_ENDS: usize = 8;
/// A longer column in a file that can be streamed is sampled in stretches. A shorter one is read through, in pieces.
pub(crate) const MOST_ROWS_READ_THROUGH: usize = 1 << 24;
const STRETCHES: usize = 16;
const STRETCH_ROWS: usize = 1 << 16;
const PIECE_ROWS: usize = 1 << 15;

/// What to assume of a column that has no rows or cannot be read.
pub(crate) const UNKNOWN: ColumnStatistics = ColumnStatistics { distinct: 1.0, range: None, run_length: 1.0 };

/// What was seen of a column.
#[derive(Default)]
struct Sample {
    /// The fingerprint in each sampled row, and how many of those rows end a run.
    keys: Vec<u64>,
    run_ends: usize,
    range: Option<(i64, i64)>,
    is_optional: bool,
}

impl Sample {
    /// Adds some rows of a stretch of a column, which has this many.
    fn add(&mut self, column: Column<'_>, length: usize, rows: impl Iterator<Item = usize>) {
        let key = |row| fingerprint(cell_at(column, row));
        for row in rows {
            self.keys.push(key(row));
            self.run_ends += usize::from(row + 1 == length || key(row) != key(row + 1));
        }
        self.is_optional = column.valid.is_some();
    }

    fn widen(&mut self, range: Option<(i64, i64)>) {
        self.range = extremes([self.range, range].into_iter().flatten().flat_map(<[i64; 2]>::from));
    }

    /// `least_distinct` is what is known from elsewhere.
    fn statistics(self, rows: usize, least_distinct: f64) -> ColumnStatistics {
        let runs = rows as f64 * self.run_ends as f64 / self.keys.len() as f64;
        let share = (self.keys.len(), rows);
        let mut distinct = estimate_distinct(self.keys, share).max(least_distinct);
        if self.run_ends >= TELLING_RUN_ENDS {
            distinct = distinct.min(runs);
        }
        if let Some((least, greatest)) = self.range {
            distinct = distinct.min(greatest.abs_diff(least) as f64 + 1.0 + f64::from(self.is_optional));
        }
        ColumnStatistics { distinct, range: self.range, run_length: rows as f64 / runs.max(distinct) }
    }
}

pub(crate) fn gather(column: Column<'_>, rows: usize) -> ColumnStatistics {
    if rows == 0 {
        return UNKNOWN;
    }
    let (sampled, mut sample) = (sample_rows(rows), Sample::default());
    sample.add(column, rows, sampled.iter().copied());
    sample.widen(match rows <= EXACT_RANGE_ROWS {
        true => exact_range(column, rows),
        // A sorted column has its extremes at its ends.
        false => range_of(column, sampled.into_iter().chain([0, rows - 1])),
    });
    sample.statistics(rows, 0.0)
}

/// What [`gather`] gives, or for a very long column an estimate from some stretches of it.
pub(crate) fn gather_from_file(stream: &ColumnStream, rows: usize) -> Result<ColumnStatistics> {
    if rows > MOST_ROWS_READ_THROUGH {
        return gather_from_stretches(stream, rows);
    }
    let (mut reader, mut sample, sampled) = (stream.reader(), Sample::default(), sample_rows(rows));
    for first in (0..rows).step_by(PIECE_ROWS) {
        // The row after the piece tells whether its last ends a run.
        let (piece, end) = (first..rows.min(first + PIECE_ROWS), rows.min(first + PIECE_ROWS + 1));
        let column = reader.stretches(slice::from_ref(&(first..end)))?;
        let inside = |row: usize| piece.contains(&row).then(|| row - first);
        sample.add(column, end - first, sampled.iter().copied().filter_map(inside));
        sample.widen(match rows <= EXACT_RANGE_ROWS {
            true => exact_range(column, piece.len()),
            false => range_of(column, sampled.iter().copied().chain([0, rows - 1]).filter_map(inside)),
        });
    }
    Ok(sample.statistics(rows, 0.0))
}

fn gather_from_stretches(stream: &ColumnStream, rows: usize) -> Result<ColumnStatistics> {
    let sampled = sample_rows(STRETCH_ROWS - 1);
    let of_stretch = |(at, stretch): (usize, Range<usize>)| {
        let (mut reader, mut sample) = (stream.reader(), Sample::default());
        let column = reader.stretches(&[stretch])?;
        sample.add(column, STRETCH_ROWS, sampled.iter().copied().skip(at).step_by(STRETCHES));
        sample.widen(exact_range(column, STRETCH_ROWS));
        Ok(sample)
    };
    let (mut all, mut once_a_stretch) = (Sample::default(), Vec::new());
    for mut sample in in_parallel(stretches(rows, STRETCH_ROWS).into_par_iter().enumerate().map(of_stretch))? {
        all.keys.extend(&sample.keys);
        (all.run_ends, all.is_optional) = (all.run_ends + sample.run_ends, sample.is_optional);
        all.widen(sample.range);
        // A run that began before the stretch belongs to the rows between.
        let first = sample.keys.first().copied();
        sample.keys.retain(|&key| Some(key) != first);
        sample.keys.sort_unstable();
        sample.keys.dedup();
        once_a_stretch.extend(sample.keys);
    }
    // The values of a sorted column each lie in one stretch, so the rows between the stretches have as many more.
    Ok(all.statistics(rows, estimate_distinct(once_a_stretch, (STRETCHES * STRETCH_ROWS, rows))))
}

/// Evenly spaced stretches of this length, from the first of many more rows to the last.
pub(crate) fn stretches(rows: usize, length: usize) -> Vec<Range<usize>> {
    (0..STRETCHES).map(|at| (rows - length) * at / (STRETCHES - 1)).map(|first| first..first + length).collect()
}

fn exact_range(column: Column<'_>, rows: usize) -> Option<(i64, i64)> {
    match (column.values, column.valid) {
        (Values::Int32(values), None) => extremes(values[..rows].iter().copied()),
        (Values::Int64(values), None) => extremes(values[..rows].iter().copied()),
        (Values::Int32(_) | Values::Int64(_), _) => range_of(column, 0..rows),
        _ => None,
    }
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
/// seen. It is exact for a whole column, and for a unique one. The keys stand for `sampled` of the rows.
fn estimate_distinct(mut keys: Vec<u64>, (sampled, rows): (usize, usize)) -> f64 {
    keys.sort_unstable();
    let groups = || keys.chunk_by(|a, b| a == b);
    let seen_times = |times| groups().filter(|group| group.len() == times).count() as f64;
    let (seen, once, twice) = (groups().count() as f64, seen_times(1), seen_times(2));
    if sampled == rows || once == 0.0 {
        return seen;
    }
    let odds_of_sampling = sampled as f64 / (rows - sampled) as f64;
    (seen + once * once / (2.0 * twice + odds_of_sampling * once)).round()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::{ArrayRef, Int64Array};
    use rw_ir::{ColumnSchema, Type};

    use super::*;
    use crate::column::OwnedColumn;
    use crate::shelf::Table;
    use crate::source::{Batches, Source, column_schema};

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

    /// A column that is computed as it is read, and is too long to be read through.
    struct Long([ColumnSchema; 1], fn(u64) -> u64);

    const LONG_ROWS: usize = 100_000_000;

    impl Source for Long {
        fn rows(&self) -> usize {
            LONG_ROWS
        }

        fn columns(&self) -> &[ColumnSchema] {
            &self.0
        }

        fn decode(&self, _: &[usize]) -> Result<Vec<OwnedColumn>> {
            unreachable!("a long column is never loaded for its statistics")
        }

        fn batches(&self, _: usize, first: usize) -> Option<Result<Batches>> {
            let values = (first..LONG_ROWS.min(first + 8192)).map(|row| self.1(row as u64) as i64);
            let array: ArrayRef = Arc::new(Int64Array::from_iter_values(values));
            Some(Ok(Batches { path: "long".into(), arrays: Box::new([Ok(array)].into_iter()) }))
        }
    }

    fn of_long(value: fn(u64) -> u64) -> ColumnStatistics {
        let table = Table::new(Box::new(Long([column_schema("x", &Type::Int, false, 0)], value)));
        let (name, position, budget, control, account) = Default::default();
        gather_from_file(&ColumnStream { name, table, position, budget, control, account }, LONG_ROWS).unwrap()
    }

    #[test]
    fn stretches_tell_of_a_long_column() {
        assert_eq!(of_long(|row| row / 80_000).range, Some((0, 1249)));
        assert_within(2.0, of_long(|row| split_mix(row / 80_000)).distinct, 1250.0);
        assert_within(1.5, of_long(|row| split_mix(row / 70 % 1100)).distinct, 1100.0);
        assert_within(2.0, of_long(|row| row / 70 % 1100).run_length, 70.0);
        assert_within(1.1, of_long(split_mix).distinct, LONG_ROWS as f64);
    }

    #[test]
    fn a_heavy_key_does_not_hide_the_rest() {
        let scattered = |row| split_mix(row + (1 << 40));
        let statistics = of(ROWS, |row| if row % 2 == 0 { 0 } else { split_mix(scattered(row) % 20_000) });
        assert_within(1.5, statistics.distinct, 20_000.0);
        assert_within(1.1, statistics.run_length, 1.0);
    }
}
