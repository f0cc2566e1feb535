//! Parquet files: the schema comes from the footer, and each row group of a column is decoded on its own.

use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};

use arrow_schema::{DataType, FieldRef, Fields, Schema, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type as Physical;

use super::{ColumnarFile, Visit};
use crate::error::{Error, Result};
use crate::source::Arrays;

/// Small enough for a batch to be copied into its column while it is still in the cache.
const BATCH_ROWS: usize = 8192;

pub(crate) struct ParquetFile {
    path: PathBuf,
    metadata: ArrowReaderMetadata,
    lengths: Vec<usize>,
}

impl ColumnarFile for ParquetFile {
    fn open(path: &Path) -> Result<ParquetFile> {
        let file = File::open(path).map_err(|cause| Error::in_file(path, cause))?;
        // Without the writer's hints, dictionaries and string views come as plain values.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let metadata = ArrowReaderMetadata::load(&file, options).map_err(|cause| unreadable(path, cause))?;
        let metadata = with_wide_timestamps(metadata).map_err(|cause| unreadable(path, cause))?;
        let length = |rows| u32::try_from(rows).map(|rows| rows as usize).map_err(|cause| unreadable(path, cause));
        let lengths = metadata.metadata().row_groups().iter().map(|group| length(group.num_rows()));
        Ok(ParquetFile { path: path.to_owned(), lengths: lengths.collect::<Result<_>>()?, metadata })
    }

    fn fields(&self) -> &Fields {
        self.metadata.schema().fields()
    }

    fn lengths(&self) -> &[usize] {
        &self.lengths
    }

    fn stated_missing(&self, position: usize, group: usize) -> Option<u64> {
        let leaves = self.metadata.parquet_schema();
        // Unless a column is nested, each has one leaf, so this search ends at once.
        let leaf = (position..leaves.num_columns()).find(|&leaf| leaves.get_column_root_idx(leaf) == position)?;
        self.metadata.metadata().row_group(group).column(leaf).statistics()?.null_count_opt()
    }

    fn read(&self, position: usize, group: usize, visit: Visit<'_>) -> Result<()> {
        self.arrays(position, group, 0)?.try_for_each(|array| visit(&array?))
    }

    fn stream(&self, position: usize, group: usize, skipped: usize) -> Option<Result<Arrays>> {
        Some(self.arrays(position, group, skipped))
    }
}

impl ParquetFile {
    fn arrays(&self, position: usize, group: usize, skipped: usize) -> Result<Arrays> {
        // Each reader needs a file position of its own.
        let file = File::open(&self.path).map_err(|cause| Error::in_file(&self.path, cause))?;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone())
            .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), [position]))
            .with_row_groups(vec![group])
            .with_batch_size(BATCH_ROWS);
        let builder = if skipped > 0 { builder.with_offset(skipped) } else { builder };
        let mut batches = builder.build().map_err(|cause| unreadable(&self.path, cause))?;
        let (path, mut remaining) = (self.path.clone(), self.lengths[group] - skipped);
        Ok(Box::new(std::iter::from_fn(move || {
            let miscounted = || Err(unreadable(&path, "a row group does not have its stated number of rows"));
            Some(match batches.next() {
                None if remaining == 0 => return None,
                Some(Ok(batch)) if batch.num_rows() <= remaining => {
                    remaining -= batch.num_rows();
                    Ok(batch.column(0).clone())
                }
                Some(Err(cause)) => Err(undecodable(&path, cause)),
                _ => miscounted(),
            })
        })))
    }
}

/// Asks for Spark's INT96 timestamps in microseconds. In nanoseconds, a year such as 9999 would wrap around.
fn with_wide_timestamps(metadata: ArrowReaderMetadata) -> parquet::errors::Result<ArrowReaderMetadata> {
    fn widen(field: &FieldRef, are_int96: &mut dyn Iterator<Item = bool>) -> FieldRef {
        let data_type = match field.data_type() {
            DataType::Struct(fields) => DataType::Struct(fields.iter().map(|field| widen(field, are_int96)).collect()),
            DataType::List(element) => DataType::List(widen(element, are_int96)),
            DataType::Map(entry, is_sorted) => DataType::Map(widen(entry, are_int96), *is_sorted),
            _ if are_int96.next() == Some(true) => DataType::Timestamp(TimeUnit::Microsecond, None),
            other => other.clone(),
        };
        (**field).clone().with_data_type(data_type).into()
    }
    let mut are_int96 = metadata.parquet_schema().columns().iter().map(|leaf| leaf.physical_type() == Physical::INT96);
    let fields: Fields = metadata.schema().fields().iter().map(|field| widen(field, &mut are_int96)).collect();
    if fields == *metadata.schema().fields() {
        return Ok(metadata);
    }
    let options = ArrowReaderOptions::new().with_schema(Schema::new(fields).into());
    ArrowReaderMetadata::try_new(metadata.metadata().clone(), options)
}

/// DuckDB can write 33-bit differences between 32-bit ints, which the decoder refuses, and tells of only in words.
fn undecodable(path: &Path, cause: impl Display) -> Error {
    let fault = unreadable(path, cause);
    if !["'min_delta' too large", "Invalid delta bit width"].iter().any(|words| fault.message.contains(words)) {
        return fault;
    }
    Error::in_file(path, "a column of ints is stored as differences that are wider than its type").help(
        "DuckDB writes such 32-bit columns with `PARQUET_VERSION v2`; write the file without that option, or cast the \
         column to BIGINT. A file from elsewhere may be damaged",
    )
}

fn unreadable(path: &Path, cause: impl Display) -> Error {
    Error::damaged(path, format!("cannot read this as Parquet: {cause}"))
}
