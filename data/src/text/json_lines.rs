//! Files with one JSON object on each line. A key that a line lacks is a missing value.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use indexmap::IndexMap;
use rayon::prelude::*;
use rw_ir::ColumnSchema;
use serde::de::{Deserializer, Error as _, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::Dialect;
use super::file::TextFile;
use super::forms::{ANY_DATE, DAY_ONLY, Forms, NARROW, forms};
use super::spelling::{Habits, Spelling, interpret};
use super::table::{Chunks, TextTable, Visit, Word, convert};
use crate::cell::Cell;
use crate::column::Writer;
use crate::error::Result;
use crate::source::{Declared, column_schema};
use crate::watching::in_parallel;

pub(crate) struct JsonLines {
    files: Vec<TextFile>,
    /// A file's position, and whole lines of it.
    chunks: Vec<(usize, Range<usize>)>,
    spellings: Vec<Spelling>,
    dialect: Dialect,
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

    /// JSON has no dates, so a string may be one. It is a number only if JSON has no other way to write that.
    fn forms(&self, possible: Forms, dialect: &Dialect) -> Forms {
        let allowed = match self {
            Token::Quoted(text) if !["inf", "-inf", "nan"].contains(&&**text) => ANY_DATE | DAY_ONLY,
            _ => !ANY_DATE,
        };
        forms(self.text(), possible & allowed, dialect)
    }
}

impl JsonLines {
    pub fn open(paths: &[PathBuf], declared: Declared<'_>, dialect: &Dialect) -> Result<TextTable> {
        let files = in_parallel(paths.par_iter().map(|path| TextFile::read(path, dialect)))?;
        let chunks_of =
            |(at, file): (usize, &TextFile)| file.chunks(0..file.text.len()).into_iter().map(move |lines| (at, lines));
        let chunks = files.iter().enumerate().flat_map(chunks_of).collect();
        let mut table = JsonLines { files, chunks, spellings: Vec::new(), dialect: dialect.clone() };

        let (mut lengths, mut evidence) = (vec![Vec::new(); paths.len()], IndexMap::new());
        let surveys = in_parallel((0..table.chunks.len()).into_par_iter().map(|chunk| table.survey(chunk)))?;
        for ((file, _), (rows, seen)) in table.chunks.iter().zip(surveys) {
            lengths[*file].push(rows);
            seen.into_iter().for_each(|(key, more)| evidence.entry(key).or_insert(Evidence::NONE).merge(more));
        }
        if evidence.is_empty() {
            // With no header, only the declaration can name the columns of a table that has no rows.
            evidence.extend(declared.0.iter().map(|(name, _)| (name.to_string(), Evidence::NONE)));
        }
        let rows: usize = lengths.iter().flatten().sum();
        let describe = |(name, seen): (String, Evidence)| {
            // JSON says how its numbers are written, whatever the options do.
            let dialect = Dialect { decimal: Some('.'), ..dialect.clone() };
            let habits = Habits { delimiter: b',', has_decimal_commas: false };
            let (ty, spelling) = interpret(seen.forms, declared.get(&name), habits, &dialect);
            (column_schema(&name, &ty, seen.forms & NARROW != 0, (rows - seen.present) as u64), spelling)
        };
        let columns: Vec<_>;
        (columns, table.spellings) = evidence.into_iter().map(describe).unzip();
        declared.check_names(&table.files[0].path, &columns)?;
        Ok(TextTable::new(table, &lengths, columns))
    }

    fn survey(&self, chunk: usize) -> Result<(usize, IndexMap<String, Evidence>)> {
        let (mut rows, mut evidence) = (0, IndexMap::new());
        for row in self.rows(chunk) {
            rows += 1;
            for (key, token) in row?.0 {
                let seen = evidence.entry(key).or_insert(Evidence::NONE);
                if let Some(token) = token {
                    seen.merge(Evidence { forms: token.forms(seen.forms, &self.dialect), present: 1 });
                }
            }
        }
        Ok((rows, evidence))
    }

    /// Each row of a chunk, with its file and the offset at which it starts.
    fn rows(&self, chunk: usize) -> impl Iterator<Item = Result<(Row<'_>, &TextFile, usize)>> {
        let (file, lines) = &self.chunks[chunk];
        let file = &self.files[*file];
        let lines = file.text[lines.clone()].split(['\n', '\r']).filter(|line| !line.trim().is_empty());
        lines.map(move |line| {
            let offset = line.as_ptr().addr() - file.text.as_ptr().addr();
            let mut json = serde_json::Deserializer::from_str(line);
            let row = json.deserialize_map(RowReader(&self.dialect.nulls)).and_then(|row| json.end().map(|()| row));
            row.map(|row| (row, file, offset)).map_err(|cause| {
                let cause = cause.to_string().replace(" at line 1 ", " at ");
                let error = file.error(offset, cause);
                let usual = || "each line must be one JSON object, such as {\"x\": 1}".to_owned();
                error.help(file.flaw(line).and_then(|flaw| flaw.help).unwrap_or_else(usual))
            })
        })
    }
}

impl Chunks for JsonLines {
    fn decode(&self, chunk: usize, columns: &[(usize, &ColumnSchema)], writers: &mut [Writer<'_>]) -> Result<()> {
        for row in self.rows(chunk) {
            let (row, file, offset) = row?;
            for (writer, &(position, column)) in writers.iter_mut().zip(columns) {
                writer.push(match row.get(&*column.name) {
                    Some(Some(token)) => convert(token.text(), (column, &self.spellings[position]), (file, offset))?,
                    _ => Cell::Missing,
                });
            }
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.files.iter().map(|file| file.text.len()).sum()
    }

    fn spelling(&self, position: usize) -> &Spelling {
        &self.spellings[position]
    }

    fn words(&self, _: usize, column: &ColumnSchema, visit: Visit<'_>) {
        for (row, file, offset) in (0..self.chunks.len()).flat_map(|chunk| self.rows(chunk)).flatten() {
            if let Some(Some(token)) = row.get(&*column.name) {
                let forms = token.forms(Forms::MAX, &self.dialect);
                if visit(Word { text: token.text(), forms, file, offset }).is_break() {
                    return;
                }
            }
        }
    }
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
