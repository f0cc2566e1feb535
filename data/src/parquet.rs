//! Parquet files: the schema comes from the footer, and each row group of a column is decoded on its own.

use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};

use arrow_array::Array;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use rayon::prelude::*;
use rw_ir::{ColumnSchema, Type};

use crate::arrow::{append, natural_type};
use crate::cell::{Cell, date_text, timestamp_text};
use crate::column::{OwnedColumn, cell_at, fill};
use crate::error::{Error, Result};
use crate::source::{Declared, Source, column_schema, is_optional, scalar};

/// Small enough for a batch to be copied into its column while it is still in the cache.
const BATCH_ROWS: usize = 8192;

pub(crate) struct ParquetFile {
    path: PathBuf,
    metadata: ArrowReaderMetadata,
    /// The number of rows in each row group.
    lengths: Vec<usize>,
    columns: Vec<ColumnSchema>,
}

impl ParquetFile {
    pub fn open(path: &Path, declared: Declared<'_>) -> Result<ParquetFile> {
        let file = File::open(path).map_err(|cause| Error::in_file(path, cause))?;
        // Without the writer's hints, dictionaries and string views come as plain values.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let metadata = ArrowReaderMetadata::load(&file, options).map_err(|cause| unreadable(path, cause))?;
        let lengths = metadata.metadata().row_groups().iter().map(|group| u32::try_from(group.num_rows()));
        let lengths = lengths.map(|rows| rows.map(|rows| rows as usize)).collect::<std::result::Result<_, _>>();
        let lengths = lengths.map_err(|cause| unreadable(path, cause))?;

        let mut table = ParquetFile { path: path.to_owned(), metadata, lengths, columns: Vec::new() };
        let positions = (0..table.metadata.schema().fields().len()).into_par_iter();
        table.columns = positions.map(|position| table.describe(position, declared)).collect();
        declared.check_names(path, &table.columns)?;
        Ok(table)
    }

    /// A column that cannot be read passes for optional text, and is refused only if it is decoded.
    fn describe(&self, position: usize, declared: Declared<'_>) -> ColumnSchema {
        let field = self.metadata.schema().field(position);
        let (natural, narrow) = natural_type(field.data_type()).unwrap_or((Type::Text, false));
        let ty = declared.get(field.name()).unwrap_or(&natural);
        match self.missing(position) {
            Some(missing) => column_schema(field.name(), ty, narrow, missing),
            None => column_schema(field.name(), &Type::optional(scalar(ty).clone()), narrow, 0),
        }
    }

    /// The number of missing values, from the footer where the writer has counted them.
    fn missing(&self, position: usize) -> Option<u64> {
        let field = self.metadata.schema().field(position);
        if !field.is_nullable() {
            return Some(0);
        }
        if field.data_type().is_nested() {
            return None;
        }
        let leaves = self.metadata.parquet_schema();
        let leaf = (0..leaves.num_columns()).find(|&leaf| leaves.get_column_root_idx(leaf) == position)?;
        let in_group = |group| {
            let stated = self.metadata.metadata().row_group(group).column(leaf).statistics();
            stated.and_then(|statistics| statistics.null_count_opt()).or_else(|| self.count_missing(position, group))
        };
        (0..self.lengths.len()).try_fold(0u64, |total, group| total.checked_add(in_group(group)?))
    }

    fn count_missing(&self, position: usize, group: usize) -> Option<u64> {
        let mut missing = 0;
        let counted = self.for_each_batch(position, group, |array| {
            missing += array.logical_null_count() as u64;
            Ok(())
        });
        counted.ok().map(|()| missing)
    }

    /// Visits exactly the rows that the footer gives a row group, or fails.
    fn for_each_batch(
        &self,
        position: usize,
        group: usize,
        mut visit: impl FnMut(&dyn Array) -> Result<()>,
    ) -> Result<()> {
        // Each reader needs a file position of its own.
        let file = File::open(&self.path).map_err(|cause| Error::in_file(&self.path, cause))?;
        let batches = ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone())
            .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), [position]))
            .with_row_groups(vec![group])
            .with_batch_size(BATCH_ROWS)
            .build()
            .map_err(|cause| unreadable(&self.path, cause))?;
        let miscounted = || unreadable(&self.path, "a row group does not have its stated number of rows");
        let mut remaining = self.lengths[group];
        for batch in batches {
            let batch = batch.map_err(|cause| unreadable(&self.path, cause))?;
            remaining = remaining.checked_sub(batch.num_rows()).ok_or_else(miscounted)?;
            visit(batch.column(0))?;
        }
        if remaining == 0 { Ok(()) } else { Err(miscounted()) }
    }

    fn decode_column(&self, position: usize) -> Result<OwnedColumn> {
        let wanted = &self.columns[position];
        let (name, data_type) = (&wanted.name, self.metadata.schema().field(position).data_type());
        let Some((natural, narrow)) = natural_type(data_type) else {
            return Err(Error::in_file(&self.path, format!("column `{name}` has the unsupported type {data_type}"))
                .help("columns may hold numbers, bools, strings, dates and timestamps; leave this one out"));
        };
        let optional = is_optional(&wanted.ty);
        let stored_type = if optional { Type::optional(natural.clone()) } else { natural.clone() };
        let stored = column_schema(name, &stored_type, narrow, wanted.missing);
        let mut columns = fill(&[&stored], &self.lengths, |group, writers| {
            self.for_each_batch(position, group, |array| {
                if !optional && array.logical_null_count() > 0 {
                    return Err(unreadable(&self.path, format!("column `{name}` has missing values, but states none")));
                }
                append(array, &mut writers[0]).ok_or_else(|| {
                    Error::in_file(&self.path, format!("column `{name}` has a value too large for the type {natural}"))
                })
            })
        })?;
        let column = columns.remove(0);
        if stored == *wanted { Ok(column) } else { self.retype(&column, &natural, wanted) }
    }

    /// Gives a column its declared type, as if it had come from a text file.
    fn retype(&self, column: &OwnedColumn, natural: &Type, wanted: &ColumnSchema) -> Result<OwnedColumn> {
        let ty = scalar(&wanted.ty);
        let mut columns = fill(&[wanted], &[self.rows()], |_, writers| {
            for row in 0..self.rows() {
                let text = match (cell_at(column.view(), row), natural) {
                    (Cell::Missing, _) => {
                        writers[0].push(Cell::Missing);
                        continue;
                    }
                    (Cell::Int(days), Type::Date) => date_text(days),
                    (Cell::Int(time), Type::Timestamp) => timestamp_text(time),
                    (Cell::Int(value), _) => value.to_string(),
                    (Cell::Real(value), _) => value.to_string(),
                    (Cell::Bool(value), _) => value.to_string(),
                    (Cell::Text(value), _) => value.to_owned(),
                };
                writers[0].push(Cell::parse(&text, ty).ok_or_else(|| {
                    let cause =
                        format!("column `{}` is declared as {ty}, but row {} is {text:?}", wanted.name, row + 1);
                    Error::in_file(&self.path, cause).help(format!("without a declaration, its type is {natural}"))
                })?);
            }
            Ok(())
        })?;
        Ok(columns.remove(0))
    }
}

impl Source for ParquetFile {
    fn rows(&self) -> usize {
        self.lengths.iter().sum()
    }

    fn columns(&self) -> &[ColumnSchema] {
        &self.columns
    }

    fn decode(&self, positions: &[usize]) -> Result<Vec<OwnedColumn>> {
        let columns: Vec<_> = positions.par_iter().map(|&position| self.decode_column(position)).collect();
        columns.into_iter().collect()
    }
}

fn unreadable(path: &Path, cause: impl Display) -> Error {
    Error::in_file(path, format!("cannot read this as Parquet: {cause}"))
        .help("the file may be truncated or damaged; fetch or save it again")
}
