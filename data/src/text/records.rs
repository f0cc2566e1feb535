//! A delimited file as a header and grids of records.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::file::TextFile;
use super::grid::{Fault, FaultKind, Grid, unquoted};
use super::{Dialect, edges, header};
use crate::error::{Error, Result};
use crate::source::Declared;
use crate::watching::in_parallel;

pub(super) struct Records {
    pub file: TextFile,
    pub delimiter: u8,
    /// The names, with any spaces around them.
    pub header: Vec<String>,
    pub header_offset: usize,
    pub grids: Vec<Grid>,
}

impl Records {
    /// `usual` is the delimiter that the file's name suggests. Each grid is surveyed while it is still in the cache.
    pub fn read<T: Send>(
        file: TextFile,
        usual: u8,
        declared: Declared<'_>,
        dialect: &Dialect,
        survey: impl Fn(&str, &Grid) -> T + Sync,
    ) -> Result<(Records, Vec<T>)> {
        let (header_offset, delimiter) = header::find(&file, usual, dialect)?;
        let mut records = Records { file, delimiter, header: Vec::new(), header_offset, grids: Vec::new() };
        let body = records.read_header(dialect)?;

        let (text, width) = (&records.file.text[..body.end], records.header.len());
        let scan = |part: Range<usize>| {
            Grid::scan(text.as_bytes(), part, delimiter, Some(width)).map(|grid| (survey(text, &grid), grid))
        };
        let chunks = records.file.chunks(body.clone());
        let attempts = in_parallel(chunks.par_iter().map(|chunk| Ok(scan(chunk.clone()))))?;
        let (mut surveys, mut grids, mut at) = (Vec::new(), Vec::new(), body.start);
        for (chunk, attempt) in chunks.into_iter().zip(attempts) {
            // A chunk that turns out to start within quotes is scanned again, from the end of that record.
            let outcome = if chunk.start == at { attempt } else { scan(at..chunk.end.max(at)) };
            let (seen, grid) = outcome.map_err(|fault| records.describe(fault))?;
            at = grid.span.end;
            surveys.push(seen);
            grids.push(grid);
        }
        records.grids = grids;
        if width == 1 && dialect.skip_footer.unwrap_or(0) == 0 {
            let text = &records.file.text;
            let blanks = Grid::scan(text.as_bytes(), body.end..text.len(), delimiter, Some(1));
            let blanks = blanks.map_err(|fault| records.describe(fault))?;
            if blanks.rows() > 0 && edges::are_missing(&records, declared, dialect) {
                surveys.push(survey(text, &blanks));
                records.grids.push(blanks);
            }
        }
        Ok((records, surveys))
    }

    /// Gives the part of the text that holds the data.
    fn read_header(&mut self, dialect: &Dialect) -> Result<Range<usize>> {
        let (text, start) = (&self.file.text, self.header_offset);
        let first_line = text[start..].split(['\r', '\n']).next().unwrap_or_default();
        if let Some(flaw) = self.file.flaw(first_line).filter(|_| !dialect.no_header) {
            return Err(Error { help: flaw.help, ..self.file.error(start, flaw.message) });
        }
        if first_line.starts_with("```") && dialect.skip_rows.is_none() {
            let help = "remove it and the closing one, or pass `--skip-rows 1 --skip-footer 1`";
            return Err(self.file.error(start, "this line is a Markdown code fence").help(help));
        }
        let first = Grid::scan(text.as_bytes(), start..text.len(), self.delimiter, None);
        let first = first.map_err(|fault| self.describe(fault))?;
        if first.rows() == 0 {
            let cause = if start > 0 && dialect.skip_rows.is_some() { " after `--skip-rows`" } else { "" };
            return Err(Error::in_file(&self.file.path, format!("the file is empty{cause}"))
                .help("its first line should name the columns"));
        }
        let name = |field| match dialect.no_header {
            true => format!("column{}", field + 1),
            false => unquoted(text, first.cell(0, field)).into_owned(),
        };
        self.header = (0..first.width).map(name).collect();
        let below = if dialect.no_header { start } else { first.cell(0, first.width - 1).end };
        let lines = usize::from(!dialect.no_header).saturating_add(dialect.skip_after_header.unwrap_or(0));
        let start = below + header::length_of_lines(&text[below..], lines);
        let footer = dialect.skip_footer.unwrap_or(0);
        Ok(start..start + header::without_footer(&text[start..], self.delimiter, footer).len())
    }

    /// The text of each cell of one field, with its offset.
    pub fn column(&self, field: usize) -> impl Iterator<Item = (Cow<'_, str>, usize)> {
        let cells = self.grids.iter().flat_map(move |grid| grid.column(field));
        cells.map(|cell| (unquoted(&self.file.text, cell.clone()), cell.start))
    }

    fn describe(&self, Fault { kind, offset, field }: Fault) -> Error {
        let quoting = "quotes go around a whole field, and a quote within one is written twice";
        let fault = match kind {
            FaultKind::Width(found) => {
                let (expected, delimiter) = (self.header.len(), char::from(self.delimiter));
                Error::new(format!("the number of fields is {found} in this row, but {expected} in the header")).help(
                    format!(
                        "each row needs a cell for each column, and a value that contains {delimiter:?} needs double \
                         quotes around it. `--delimiter` names another delimiter, `--skip-rows N` skips lines above \
                         the header, and `--skip-footer N` lines below the data"
                    ),
                )
            }
            FaultKind::UnclosedQuote => {
                Error::new("a quote is never closed, so the file may be truncated").help(quoting)
            }
            FaultKind::TextAfterQuote => Error::new("a quoted field goes on after its closing quote").help(quoting),
            FaultKind::TooLong => Error::new("a row is longer than 4 GB").help(quoting),
        };
        self.in_field(offset, field, fault)
    }

    /// Says where a fault is. A field with no name goes by its number.
    pub fn in_field(&self, offset: usize, field: usize, fault: Error) -> Error {
        match self.header.get(field).map(|name| name.trim()) {
            None | Some("") => self.file.in_column(offset, field + 1, fault),
            Some(name) => self.file.in_column(offset, format_args!("`{name}`"), fault),
        }
    }
}
