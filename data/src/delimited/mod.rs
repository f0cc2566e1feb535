//! CSV and TSV files: one parallel pass to type every column, and another to decode those that are used.

mod infer;
mod records;

use std::path::Path;

use rayon::prelude::*;
use rw_ir::ColumnSchema;

use self::infer::{Evidence, Reading};
use self::records::Records;
use crate::cell::Cell;
use crate::column::{OwnedColumn, fill};
use crate::error::{Error, Result};
use crate::locate::Compression;
use crate::source::{Declared, Source, scalar};

pub(crate) struct DelimitedFile {
    records: Records,
    /// The number of rows in each chunk of `records`.
    lengths: Vec<usize>,
    columns: Vec<ColumnSchema>,
    readings: Vec<Reading>,
    nulls: Vec<String>,
}

impl DelimitedFile {
    pub fn open(
        path: &Path,
        delimiter: u8,
        compression: Compression,
        declared: Declared<'_>,
        nulls: &[String],
    ) -> Result<DelimitedFile> {
        let records = Records::read(path, delimiter, compression)?;
        let blank = vec![Evidence::default(); records.header().len()];
        let survey = |chunk| {
            let (mut rows, mut evidence) = (0, blank.clone());
            records.for_each(chunk, |record, _| {
                rows += 1;
                evidence.iter_mut().zip(record).for_each(|(column, text)| column.observe(text, nulls));
                Ok(())
            })?;
            Ok((rows, evidence))
        };
        let surveys: Vec<Result<_>> = (0..records.chunks()).into_par_iter().map(survey).collect();
        let (mut lengths, mut evidence) = (Vec::new(), blank.clone());
        for survey in surveys {
            let (rows, seen) = survey?;
            lengths.push(rows);
            evidence.iter_mut().zip(&seen).for_each(|(column, more)| column.merge(more));
        }
        let (columns, readings): (Vec<_>, _) = infer::decide(records.header(), &evidence, declared).into_iter().unzip();
        declared.check_names(path, &columns)?;
        Ok(DelimitedFile { records, lengths, columns, readings, nulls: nulls.to_vec() })
    }

    /// Reads the cell of a column in the record that starts at `offset`.
    fn cell<'a>(&self, position: usize, text: &'a str, offset: usize) -> Result<Cell<'a>> {
        let (ColumnSchema { name, ty, .. }, reading) = (&self.columns[position], &self.readings[position]);
        if reading.is_doubtful(text) {
            return Err(self.doubt(name, offset));
        }
        if reading.is_missing(text, &self.nulls) {
            return Ok(Cell::Missing);
        }
        let ty = scalar(ty);
        Cell::parse(if reading.padded { text.trim() } else { text }, ty).ok_or_else(|| {
            self.records.error(offset, format!("column `{name}` is declared as {ty}, but holds {text:?}")).help(
                "correct the value, declare another type, or pass it to `--null` if it stands for a missing value",
            )
        })
    }

    fn doubt(&self, name: &str, offset: usize) -> Error {
        let cause = format!("`NA` in column `{name}` may be a code like the others, or a missing value as elsewhere");
        self.records.error(offset, cause).help(format!(
            "declare its type after the table's name: `{{ {name}: string }}` keeps `NA` as text, \
             and `{{ {name}: string? }}` makes it missing"
        ))
    }
}

impl Source for DelimitedFile {
    fn rows(&self) -> usize {
        self.lengths.iter().sum()
    }

    fn columns(&self) -> &[ColumnSchema] {
        &self.columns
    }

    fn decode(&self, positions: &[usize]) -> Result<Vec<OwnedColumn>> {
        let schemas: Vec<_> = positions.iter().map(|&position| &self.columns[position]).collect();
        fill(&schemas, &self.lengths, |chunk, writers| {
            self.records.for_each(chunk, |record, offset| {
                for (writer, &position) in writers.iter_mut().zip(positions) {
                    writer.push(self.cell(position, &record[self.readings[position].field], offset)?);
                }
                Ok(())
            })
        })
    }
}
