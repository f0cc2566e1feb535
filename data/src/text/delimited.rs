//! CSV and TSV files.

use std::ops::Range;
use std::path::PathBuf;

use rayon::prelude::*;
use rw_ir::{ColumnSchema, Type};

use super::file::TextFile;
use super::forms::{Forms, forms};
use super::grid::{Grid, inside_quotes, undouble, unquoted};
use super::infer::{self, Evidence, Reading, is_absent, is_surely_present};
use super::records::Records;
use super::spelling::Spelling;
use super::table::{Chunks, TextTable, Visit, Word, convert, in_cell};
use super::{Dialect, edges};
use crate::cell::{Cell, parse_date, parse_timestamp};
use crate::column::Writer;
use crate::error::{Error, Result};
use crate::source::{Declared, scalar};
use crate::watching::in_parallel;

pub(crate) struct Delimited {
    files: Vec<Records>,
    /// The position of a file, and of a grid in it.
    chunks: Vec<(usize, usize)>,
    readings: Vec<Reading>,
    dialect: Dialect,
}

impl Delimited {
    /// `usual` is the delimiter that the files' names suggest.
    pub fn open(paths: &[PathBuf], usual: u8, declared: Declared<'_>, dialect: &Dialect) -> Result<TextTable> {
        let survey = |text: &str, grid: &Grid| -> Vec<_> {
            (0..grid.width).map(|field| Evidence::of(text, grid, field, dialect)).collect()
        };
        let texts = in_parallel(paths.par_iter().map(|path| TextFile::read(path, dialect)))?;
        // Spark and others write an empty part when they have no rows for it.
        let mut is_kept: Vec<_> = texts.iter().map(|file| !file.text.trim_start().is_empty()).collect();
        is_kept[0] |= !is_kept.contains(&true);
        let texts: Vec<_> = texts.into_iter().zip(&is_kept).filter_map(|(file, kept)| kept.then_some(file)).collect();
        let read = |file| {
            let (records, surveys) = Records::read(file, usual, declared, dialect, survey)?;
            edges::check(&records, declared, dialect).map(|()| (records, surveys))
        };
        let (files, surveys): (Vec<_>, Vec<_>) = in_parallel(texts.into_par_iter().map(read))?.into_iter().unzip();
        let Records { header, delimiter, file, .. } = &files[0];
        if let Some(odd) = files.iter().find(|records| records.header != *header) {
            return Err(Error::in_file(&odd.file.path, format!("the header is not that of {}", file.path.display()))
                .help("the files of a table's folder must name the same columns, in the same order"));
        }
        let mut evidence = vec![Evidence::NONE; header.len()];
        for seen in surveys.iter().flatten() {
            evidence.iter_mut().zip(seen).for_each(|(column, more)| column.merge(more));
        }
        let decided = infer::decide(header, &evidence, *delimiter, declared, dialect);
        let (columns, readings): (Vec<_>, _) = decided.into_iter().unzip();
        declared.check_names(&file.path, &columns)?;

        let lengths: Vec<Vec<_>> = files.iter().map(|file| file.grids.iter().map(Grid::rows).collect()).collect();
        let chunks = lengths.iter().enumerate().flat_map(|(file, grids)| (0..grids.len()).map(move |at| (file, at)));
        let table = Delimited { files, chunks: chunks.collect(), readings, dialect: dialect.clone() };
        let mut kept = lengths.into_iter();
        let of_part = |&is_kept: &bool| is_kept.then(|| kept.next()).flatten().unwrap_or_default();
        let lengths: Vec<_> = is_kept.iter().map(of_part).collect();
        Ok(TextTable::new(table, &lengths, columns))
    }

    /// Pushes the cells of one column of a grid. `quick` gets the text within any quotes, and whether there are some.
    /// It gives the values that need none of the tests of `push`.
    #[inline(always)]
    fn push_all<'a>(
        &self,
        (file, grid): (&'a TextFile, &Grid),
        (column, reading): (&ColumnSchema, &Reading),
        writer: &mut Writer<'_>,
        quick: impl Fn(&'a str, bool, &mut Writer<'_>) -> Option<Cell<'a>>,
    ) -> Result<()> {
        for cell in grid.column(reading.field) {
            let inside = inside_quotes(file.text.as_bytes(), cell.clone());
            let is_quoted = inside.is_some();
            match quick(&file.text[inside.unwrap_or(cell.clone())], is_quoted, writer) {
                Some(value) => writer.push(value),
                None => self.push((file, cell), (column, reading), writer)?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn push(
        &self,
        (file, cell): (&TextFile, Range<usize>),
        (column, reading): (&ColumnSchema, &Reading),
        writer: &mut Writer<'_>,
    ) -> Result<()> {
        let text = unquoted(&file.text, cell.clone());
        let word = text.trim();
        if reading.is_doubtful(word) {
            return Err(in_cell(file, cell.start, column, doubtful_na(&column.name)));
        }
        writer.push(match reading.is_missing(word, &self.dialect) {
            true => Cell::Missing,
            false => {
                convert(if reading.padded { word } else { &text }, (column, &reading.spelling), (file, cell.start))?
            }
        });
        Ok(())
    }
}

fn doubtful_na(name: &str) -> Error {
    Error::new("`NA` may be a code like the others, or a missing value as elsewhere").help(format!(
        "declare its type after the table's name: `{{ {name}: string }}` keeps `NA` as text, \
         and `{{ {name}: string? }}` makes it missing"
    ))
}

impl Chunks for Delimited {
    fn decode(&self, chunk: usize, columns: &[(usize, &ColumnSchema)], writers: &mut [Writer<'_>]) -> Result<()> {
        let (file, grid) = self.chunks[chunk];
        let (file, grid) = (&self.files[file].file, &self.files[file].grids[grid]);
        for (&(position, column), writer) in columns.iter().zip(writers) {
            let reading = &self.readings[position];
            let (cells, how) = ((file, grid), (column, reading));
            let is_plain = reading.spelling == Spelling::Standard && self.dialect.nulls.is_empty();
            // Each type has a loop of its own.
            match is_plain.then(|| scalar(&column.ty)) {
                Some(Type::Int) => self.push_all(cells, how, writer, |word, _, _| word.parse().ok().map(Cell::Int)),
                Some(Type::Real) => self.push_all(cells, how, writer, |word, _, _| word.parse().ok().map(Cell::Real)),
                Some(Type::Date) => self.push_all(cells, how, writer, |word, _, _| parse_date(word).map(Cell::Int)),
                Some(Type::Timestamp) => {
                    self.push_all(cells, how, writer, |word, _, _| parse_timestamp(word).map(Cell::Int))
                }
                Some(Type::Text) if !reading.padded && !file.is_flawed() => {
                    self.push_all(cells, how, writer, |text, is_quoted, writer| {
                        is_surely_present(text.as_bytes()).then(|| {
                            Cell::Text(if is_quoted { undouble(text, |piece| writer.begin_text(piece)) } else { text })
                        })
                    })
                }
                _ => self.push_all(cells, how, writer, |_, _, _| None),
            }?;
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        let of_file =
            |records: &Records| records.file.text.len() + records.grids.iter().map(Grid::bytes).sum::<usize>();
        self.files.iter().map(of_file).sum()
    }

    fn spelling(&self, position: usize) -> &Spelling {
        &self.readings[position].spelling
    }

    fn words(&self, position: usize, _: &ColumnSchema, visit: Visit<'_>) {
        let _ = self.files.iter().try_for_each(|records| {
            let cells = records.column(self.readings[position].field);
            cells.filter(|(text, _)| !is_absent(text, &self.dialect)).try_for_each(|(text, offset)| {
                let text = text.trim();
                visit(Word { text, forms: forms(text, Forms::MAX, &self.dialect), file: &records.file, offset })
            })
        });
    }

    fn objection(&self, position: usize) -> Option<Error> {
        let (Reading { field, namesake, .. }, records) = (&self.readings[position], &self.files[0]);
        let later = (*namesake)? + 1;
        let cause = match records.header[*field].trim() {
            "" => format!("this column has no name, and nor has column {}", field + 1),
            name => format!("the header names two columns {name:?}, this and column {}", field + 1),
        };
        let help = "give each column a name of its own. `--skip-rows 1` takes the next line for the header, \
                    and with `--no-header` too, the columns are `column1`, `column2` and so on";
        Some(records.file.in_column(records.header_offset, later, Error::new(cause).help(help)))
    }
}
