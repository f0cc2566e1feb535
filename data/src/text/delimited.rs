//! CSV and TSV files.

use std::path::PathBuf;

use rayon::prelude::*;
use rw_ir::ColumnSchema;

use super::file::TextFile;
use super::infer::{self, Evidence, Reading};
use super::records::Records;
use crate::cell::Cell;
use crate::column::{OwnedColumn, fill};
use crate::error::{Error, Result};
use crate::source::{Declared, Source, scalar};
use crate::watching::in_parallel;

pub(crate) struct Delimited {
    files: Vec<Records>,
    /// The position of a file, and of a chunk in it.
    chunks: Vec<(usize, usize)>,
    /// The number of rows in each chunk.
    lengths: Vec<usize>,
    columns: Vec<ColumnSchema>,
    readings: Vec<Reading>,
    nulls: Vec<String>,
}

impl Delimited {
    /// `usual` is the delimiter that the files' names suggest.
    pub fn open(paths: &[PathBuf], usual: u8, declared: Declared<'_>, nulls: &[String]) -> Result<Delimited> {
        let files = in_parallel(paths.par_iter().map(|path| Records::new(TextFile::read(path)?, usual)))?;
        let header = files[0].header();
        if let Some(odd) = files.iter().find(|records| records.header() != header) {
            return Err(Error::in_file(&odd.file.path, format!("the header is not that of {}", paths[0].display()))
                .help("the files of a table's folder must name the same columns, in the same order"));
        }
        let chunks_of = |(file, records): (usize, &Records)| (0..records.chunks()).map(move |chunk| (file, chunk));
        let chunks: Vec<_> = files.iter().enumerate().flat_map(chunks_of).collect();

        let blank = vec![Evidence::default(); header.len()];
        let survey = |&(file, chunk): &(usize, usize)| {
            let (mut rows, mut evidence) = (0, blank.clone());
            files[file].for_each(chunk, |record, _| {
                rows += 1;
                evidence.iter_mut().zip(record).for_each(|(column, text)| column.observe(text, nulls));
                Ok(())
            })?;
            Ok((rows, evidence))
        };
        let (mut lengths, mut evidence) = (Vec::new(), blank.clone());
        for (rows, seen) in in_parallel(chunks.par_iter().map(survey))? {
            lengths.push(rows);
            evidence.iter_mut().zip(&seen).for_each(|(column, more)| column.merge(more));
        }
        let decided = infer::decide(header, &evidence, files[0].delimiter(), declared);
        let (columns, readings): (Vec<_>, _) = decided.into_iter().unzip();
        declared.check_names(&paths[0], &columns)?;
        Ok(Delimited { files, chunks, lengths, columns, readings, nulls: nulls.to_vec() })
    }

    /// Reads the cell of a column in the record that starts at `offset`.
    fn cell<'a>(&self, position: usize, text: &'a str, file: &TextFile, offset: usize) -> Result<Cell<'a>> {
        let (column, reading) = (&self.columns[position], &self.readings[position]);
        if reading.is_doubtful(text) {
            return Err(doubt(&column.name, file, offset));
        }
        if reading.is_missing(text, &self.nulls) {
            return Ok(Cell::Missing);
        }
        let cell = reading.spelling.parse(if reading.padded { text.trim() } else { text }, scalar(&column.ty));
        cell.ok_or_else(|| file.misfit(offset, column, text))
    }
}

fn doubt(name: &str, file: &TextFile, offset: usize) -> Error {
    let cause = format!("`NA` in column `{name}` may be a code like the others, or a missing value as elsewhere");
    file.error(offset, cause).help(format!(
        "declare its type after the table's name: `{{ {name}: string }}` keeps `NA` as text, \
         and `{{ {name}: string? }}` makes it missing"
    ))
}

impl Source for Delimited {
    fn rows(&self) -> usize {
        self.lengths.iter().sum()
    }

    fn columns(&self) -> &[ColumnSchema] {
        &self.columns
    }

    fn decode(&self, positions: &[usize]) -> Result<Vec<OwnedColumn>> {
        let schemas: Vec<_> = positions.iter().map(|&position| &self.columns[position]).collect();
        fill(&schemas, &self.lengths, |part, writers| {
            let (file, chunk) = self.chunks[part];
            let records = &self.files[file];
            records.for_each(chunk, |record, offset| {
                for (writer, &position) in writers.iter_mut().zip(positions) {
                    writer.push(self.cell(position, &record[self.readings[position].field], &records.file, offset)?);
                }
                Ok(())
            })
        })
    }
}
