//! Columns that the names of a table's folders give, as in `sales/year=2013/part-0.parquet`.

use std::iter::repeat_n;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Float64Array, Int32Array, Int64Array, NullArray, StringArray,
    TimestampMicrosecondArray,
};
use percent_encoding::percent_decode_str;
use rw_ir::{ColumnSchema, Storage, Type};

use crate::cell::Cell;
use crate::column::{OwnedColumn, fill};
use crate::error::{Error, Result};
use crate::source::{Batches, Declared, Source, column_schema, scalar};
use crate::text::common_type;

/// What Hive, Spark and Arrow write for a missing value, and what DuckDB has written.
const MISSING: [&str; 3] = ["__HIVE_DEFAULT_PARTITION__", "NULL", ""];
const BATCH_ROWS: usize = 8192;

/// The columns of the files, and then those of the folders.
pub(crate) struct Partitioned {
    files: Box<dyn Source>,
    paths: Vec<PathBuf>,
    lengths: Vec<usize>,
    columns: Vec<ColumnSchema>,
    /// For each of the folders' columns, its value in each file.
    values: Vec<Vec<Option<String>>>,
}

/// The key and the value in a folder's name, still percent-encoded.
pub(crate) fn key_and_value(folder: &Path) -> Option<(&str, &str)> {
    folder.file_name()?.to_str()?.split_once('=').filter(|(key, _)| !key.is_empty())
}

/// The table in the files at `paths` below `root`, which `open` reads. A column that the files hold too is theirs.
pub(crate) fn with_partitions(
    root: &Path,
    paths: &[PathBuf],
    declared: Declared<'_>,
    open: impl Fn(Declared<'_>) -> Result<Box<dyn Source>>,
) -> Result<Box<dyn Source>> {
    let mut keys = keys(root, paths)?;
    let open_without = |keys: &[Key]| {
        let others = declared.0.iter().filter(|(name, _)| keys.iter().all(|(key, _)| **key != **name));
        open(Declared(&others.cloned().collect::<Vec<_>>()))
    };
    let mut files = open_without(&keys)?;
    let is_stored = |(key, _): &mut Key| files.columns().iter().any(|column| *column.name == **key);
    let stored: Vec<_> = keys.extract_if(.., is_stored).collect();
    if stored.iter().any(|(key, _)| declared.get(key).is_some()) {
        files = open_without(&keys)?;
    }
    if keys.is_empty() {
        return Ok(files);
    }
    let lengths = files.file_lengths();
    let describe = |(name, values): &Key| {
        let (inferred, narrow) = common_type(values.iter().flatten().map(String::as_str));
        let missing = values.iter().zip(&lengths).filter(|(value, _)| value.is_none()).map(|(_, &rows)| rows as u64);
        column_schema(name, declared.get(name).unwrap_or(&inferred), narrow, missing.sum())
    };
    let columns = files.columns().iter().cloned().chain(keys.iter().map(describe)).collect();
    let values = keys.into_iter().map(|(_, values)| values).collect();
    Ok(Box::new(Partitioned { files, paths: paths.to_vec(), lengths, columns, values }))
}

/// A name, and its value for each file.
type Key = (String, Vec<Option<String>>);

fn keys(root: &Path, paths: &[PathBuf]) -> Result<Vec<Key>> {
    let mut keys: Vec<Key> = Vec::new();
    for (position, path) in paths.iter().enumerate() {
        let decoded = |text| match percent_decode_str(text).decode_utf8() {
            Ok(text) => Ok(text.into_owned()),
            Err(_) => Err(Error::in_file(path, format!("{text:?} is not percent-encoded UTF-8"))),
        };
        let depth = path.strip_prefix(root).map_or(0, |below| below.components().count().saturating_sub(1));
        let folders = path.ancestors().skip(1).take(depth).filter_map(key_and_value);
        let pairs = folders.map(|(key, value)| {
            Ok((decoded(key)?, if MISSING.contains(&value) { None } else { Some(decoded(value)?) }))
        });
        let mut pairs = pairs.collect::<Result<Vec<_>>>()?;
        pairs.reverse();
        if position == 0 {
            keys = pairs.iter().map(|(key, _)| (key.clone(), Vec::new())).collect();
        }
        let repeats = (1..pairs.len()).any(|later| pairs[..later].iter().any(|(key, _)| *key == pairs[later].0));
        if repeats || !pairs.iter().map(|(key, _)| key).eq(keys.iter().map(|(key, _)| key)) {
            let cause = match repeats {
                true => "its folders name one key twice".to_owned(),
                false => format!("its folders do not name the keys of {}", paths[0].display()),
            };
            return Err(Error::in_file(path, cause).help("every file needs the same `key=value` folders above it"));
        }
        keys.iter_mut().zip(pairs).for_each(|((_, values), (_, value))| values.push(value));
    }
    Ok(keys)
}

impl Partitioned {
    fn is_stored(&self, position: usize) -> bool {
        position < self.files.columns().len()
    }

    fn value(&self, position: usize, file: usize) -> Result<Cell<'_>> {
        let Some(text) = &self.values[position - self.files.columns().len()][file] else { return Ok(Cell::Missing) };
        let (name, ty) = (&self.columns[position].name, scalar(&self.columns[position].ty));
        Cell::parse(text, ty).ok_or_else(|| {
            Error::in_file(&self.paths[file], format!("column `{name}` is declared as {ty}, but holds {text:?}"))
        })
    }

    fn decode_key(&self, position: usize) -> Result<OwnedColumn> {
        let columns = fill(&[&self.columns[position]], &self.lengths, |file, writers| {
            repeat_n(self.value(position, file)?, self.lengths[file]).for_each(|cell| writers[0].push(cell));
            Ok(())
        });
        Ok(columns?.remove(0))
    }

    /// A key's values from a row of a file to the end of that file.
    fn key_batches(&self, position: usize, file: usize, skipped: usize) -> Result<Batches> {
        let rows = self.lengths[file] - skipped;
        let full = repeated(self.value(position, file)?, &self.columns[position], rows.min(BATCH_ROWS));
        let arrays = (0..rows).step_by(BATCH_ROWS).map(move |done| Ok(full.slice(0, BATCH_ROWS.min(rows - done))));
        Ok(Batches { path: self.paths[file].clone(), arrays: Box::new(arrays) })
    }
}

fn repeated(cell: Cell<'_>, column: &ColumnSchema, rows: usize) -> ArrayRef {
    match (cell, scalar(&column.ty), column.storage) {
        (Cell::Missing, ..) => Arc::new(NullArray::new(rows)),
        (Cell::Bool(value), ..) => Arc::new(BooleanArray::from(vec![value; rows])),
        (Cell::Int(days), Type::Date, _) => Arc::new(Date32Array::from_value(days as i32, rows)),
        (Cell::Int(time), Type::Timestamp, _) => Arc::new(TimestampMicrosecondArray::from_value(time, rows)),
        (Cell::Int(value), _, Storage::Int32) => Arc::new(Int32Array::from_value(value as i32, rows)),
        (Cell::Int(value), ..) => Arc::new(Int64Array::from_value(value, rows)),
        (Cell::Real(value), ..) => Arc::new(Float64Array::from_value(value, rows)),
        (Cell::Text(value), ..) => Arc::new(StringArray::from_iter_values(repeat_n(value, rows))),
    }
}

impl Source for Partitioned {
    fn rows(&self) -> usize {
        self.files.rows()
    }

    fn file_lengths(&self) -> Vec<usize> {
        self.lengths.clone()
    }

    fn text_bytes(&self) -> usize {
        self.files.text_bytes()
    }

    fn columns(&self) -> &[ColumnSchema] {
        &self.columns
    }

    fn decode(&self, positions: &[usize]) -> Result<Vec<OwnedColumn>> {
        let stored: Vec<_> = positions.iter().copied().filter(|&position| self.is_stored(position)).collect();
        let mut columns = self.files.decode(&stored)?;
        for (at, &position) in positions.iter().enumerate().filter(|(_, position)| !self.is_stored(**position)) {
            columns.insert(at, self.decode_key(position)?);
        }
        Ok(columns)
    }

    fn doubt(&self, position: usize) -> Option<Error> {
        self.is_stored(position).then(|| self.files.doubt(position))?
    }

    fn remark(&self, position: usize) -> Option<Error> {
        self.is_stored(position).then(|| self.files.remark(position))?
    }

    fn elements(&self, position: usize) -> Option<Box<dyn Source>> {
        self.is_stored(position).then(|| self.files.elements(position))?
    }

    fn batches(&self, position: usize, first: usize) -> Option<Result<Batches>> {
        if self.is_stored(position) {
            return self.files.batches(position, first);
        }
        let (mut file, mut skipped) = (0, first);
        while let Some(later) = skipped.checked_sub(*self.lengths.get(file)?) {
            (file, skipped) = (file + 1, later);
        }
        Some(self.key_batches(position, file, skipped))
    }
}
