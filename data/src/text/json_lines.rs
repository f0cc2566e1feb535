//! Files with one JSON object on each line. A key that a line lacks is a missing value.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use indexmap::IndexMap;
use memchr::memchr;
use rayon::prelude::*;
use rw_ir::ColumnSchema;
use serde::de::{Deserializer, Error as _, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::CHUNK_BYTES;
use super::file::TextFile;
use super::forms::{DATE, Forms, NARROW, TIMESTAMP, forms, standard_type};
use crate::cell::Cell;
use crate::column::{OwnedColumn, fill};
use crate::error::Result;
use crate::source::{Declared, Source, column_schema, scalar};
use crate::watching::in_parallel;

pub(crate) struct JsonLines {
    files: Vec<TextFile>,
    /// A file's position, and whole lines of it.
    chunks: Vec<(usize, Range<usize>)>,
    /// The number of rows in each chunk.
    lengths: Vec<usize>,
    columns: Vec<ColumnSchema>,
    nulls: Vec<String>,
}

/// A value other than `null`. An array or an object is kept as its text.
enum Token<'a> {
    Quoted(String),
    Bare(&'a str),
}

type Row<'a> = IndexMap<String, Option<Token<'a>>>;

/// What some values of one key show.
#[derive(Clone, Copy)]
struct Evidence {
    forms: Forms,
    present: usize,
}

impl Evidence {
    const NONE: Evidence = Evidence { forms: Forms::MAX, present: 0 };

    fn merge(&mut self, other: Evidence) {
        *self = Evidence { forms: self.forms & other.forms, present: self.present + other.present };
    }
}

impl Token<'_> {
    fn text(&self) -> &str {
        match self {
            Token::Quoted(text) => text,
            Token::Bare(text) => text,
        }
    }

    /// JSON has no dates, so a string may be one. It is never a number.
    fn evidence(&self) -> Evidence {
        let allowed = if matches!(self, Token::Quoted(_)) { DATE | TIMESTAMP } else { Forms::MAX };
        Evidence { forms: forms(self.text(), allowed), present: 1 }
    }
}

impl JsonLines {
    pub fn open(paths: &[PathBuf], declared: Declared<'_>, nulls: &[String]) -> Result<JsonLines> {
        let files = in_parallel(paths.par_iter().map(|path| TextFile::read(path)))?;
        let chunks = files.iter().enumerate().flat_map(|(at, file)| split(&file.text).map(move |lines| (at, lines)));
        let chunks = chunks.collect();
        let mut table = JsonLines { files, chunks, lengths: Vec::new(), columns: Vec::new(), nulls: nulls.to_vec() };

        let mut evidence = IndexMap::new();
        for (rows, seen) in in_parallel((0..table.chunks.len()).into_par_iter().map(|chunk| table.survey(chunk)))? {
            table.lengths.push(rows);
            seen.into_iter().for_each(|(key, more)| evidence.entry(key).or_insert(Evidence::NONE).merge(more));
        }
        if evidence.is_empty() {
            // With no header, only the declaration can name the columns of a table that has no rows.
            evidence.extend(declared.0.iter().map(|(name, _)| (name.to_string(), Evidence::NONE)));
        }
        let rows = table.rows();
        let describe = |(name, seen): (String, Evidence)| {
            let ty = declared.get(&name).map_or_else(|| Cow::Owned(standard_type(seen.forms)), Cow::Borrowed);
            column_schema(&name, &ty, seen.forms & NARROW != 0, (rows - seen.present) as u64)
        };
        table.columns = evidence.into_iter().map(describe).collect();
        declared.check_names(&paths[0], &table.columns)?;
        Ok(table)
    }

    fn survey(&self, chunk: usize) -> Result<(usize, IndexMap<String, Evidence>)> {
        let (mut rows, mut evidence) = (0, IndexMap::new());
        self.for_each(chunk, |row, _| {
            rows += 1;
            for (key, token) in row {
                let seen = token.map_or(Evidence::NONE, |token| token.evidence());
                evidence.entry(key).or_insert(Evidence::NONE).merge(seen);
            }
            Ok(())
        })?;
        Ok((rows, evidence))
    }

    /// Visits each row of a chunk, with the offset at which it starts.
    fn for_each(&self, chunk: usize, mut visit: impl FnMut(Row<'_>, usize) -> Result<()>) -> Result<()> {
        let (file, lines) = &self.chunks[chunk];
        let (file, mut offset) = (&self.files[*file], lines.start);
        for line in file.text[lines.clone()].split_inclusive('\n') {
            if !line.trim().is_empty() {
                let mut json = serde_json::Deserializer::from_str(line.trim_end());
                let row = json.deserialize_map(RowReader(&self.nulls)).and_then(|row| json.end().map(|()| row));
                let row = row.map_err(|cause| {
                    let cause = cause.to_string().replace(" at line 1 ", " at ");
                    file.error(offset, cause).help("each line must be one JSON object, such as {\"x\": 1}")
                })?;
                visit(row, offset)?;
            }
            offset += line.len();
        }
        Ok(())
    }
}

impl Source for JsonLines {
    fn rows(&self) -> usize {
        self.lengths.iter().sum()
    }

    fn columns(&self) -> &[ColumnSchema] {
        &self.columns
    }

    fn decode(&self, positions: &[usize]) -> Result<Vec<OwnedColumn>> {
        let schemas: Vec<_> = positions.iter().map(|&position| &self.columns[position]).collect();
        fill(&schemas, &self.lengths, |chunk, writers| {
            let file = &self.files[self.chunks[chunk].0];
            self.for_each(chunk, |row, offset| {
                for (writer, column) in writers.iter_mut().zip(&schemas) {
                    writer.push(match row.get(&*column.name) {
                        Some(Some(token)) => Cell::parse(token.text(), scalar(&column.ty))
                            .ok_or_else(|| file.misfit(offset, column, token.text()))?,
                        _ => Cell::Missing,
                    });
                }
                Ok(())
            })
        })
    }
}

/// Cuts text at line ends.
fn split(text: &str) -> impl Iterator<Item = Range<usize>> {
    let end_after = |start: usize| {
        let line_end = text.as_bytes().get(start + CHUNK_BYTES..).and_then(|rest| memchr(b'\n', rest));
        line_end.map_or(text.len(), |distance| start + CHUNK_BYTES + distance + 1)
    };
    std::iter::successors(Some(0..end_after(0)), move |last| {
        (last.end < text.len()).then(|| last.end..end_after(last.end))
    })
}

/// Reads one object. It holds the further spellings of a missing value.
struct RowReader<'a>(&'a [String]);

impl<'de> Visitor<'de> for RowReader<'_> {
    type Value = Row<'de>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> std::result::Result<Row<'de>, M::Error> {
        let mut row = Row::new();
        while let Some((key, raw)) = map.next_entry::<String, &RawValue>()? {
            if row.contains_key(&key) {
                return Err(M::Error::custom(format!("the key {key:?} is repeated")));
            }
            let token = match raw.get() {
                "null" => None,
                text if text.starts_with('"') => {
                    Some(Token::Quoted(serde_json::from_str(text).map_err(M::Error::custom)?))
                }
                text => Some(Token::Bare(text)),
            };
            row.insert(key, token.filter(|token| !self.0.iter().any(|null| null == token.text())));
        }
        Ok(row)
    }
}
