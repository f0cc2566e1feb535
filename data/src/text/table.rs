//! What the text formats share: rows in chunks, and the cell to blame for a column's type.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use rw_ir::{ColumnSchema, Type};

use super::file::TextFile;
use super::forms::{ANY_DATE, BOOL, Forms, NUMBER};
use super::spelling::Spelling;
use crate::cell::Cell;
use crate::column::{OwnedColumn, Writer, fill};
use crate::error::{Error, Result};
use crate::source::{Source, scalar};

/// What most values of a column may be, though a stray one makes it text.
const KINDS: [(Forms, &str); 3] = [(NUMBER, "a number"), (ANY_DATE, "a date"), (BOOL, "true or false")];
/// A column is text in its own right if so many of its values are, and they are most of those so far.
const MOST_STRAYS: usize = 1000;

/// A value that is not missing.
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub forms: Forms,
    pub file: &'a TextFile,
    pub offset: usize,
}

pub(super) type Visit<'a> = &'a mut dyn FnMut(Word<'_>) -> ControlFlow<()>;

/// The rows of one format.
pub(super) trait Chunks: Send + Sync {
    /// Gives each writer the values in a chunk of the column at its position.
    fn decode(&self, chunk: usize, columns: &[(usize, &ColumnSchema)], writers: &mut [Writer<'_>]) -> Result<()>;

    /// What the text and the places of its cells take.
    fn bytes(&self) -> usize;

    fn spelling(&self, position: usize) -> &Spelling;

    /// Visits the values of a column in order.
    fn words(&self, position: usize, column: &ColumnSchema, visit: Visit<'_>);

    /// Why a column cannot be used, whatever its values.
    fn objection(&self, _position: usize) -> Option<Error> {
        None
    }
}

pub(crate) struct TextTable {
    chunks: Box<dyn Chunks>,
    /// The number of rows in each chunk, and in each file.
    lengths: Vec<usize>,
    file_lengths: Vec<usize>,
    columns: Vec<ColumnSchema>,
    remarks: Vec<OnceLock<Option<Error>>>,
}

impl TextTable {
    /// `lengths` has, for each file, the number of rows in each of its chunks.
    pub(super) fn new(chunks: impl Chunks + 'static, lengths: &[Vec<usize>], columns: Vec<ColumnSchema>) -> TextTable {
        let file_lengths = lengths.iter().map(|file| file.iter().sum()).collect();
        let remarks = vec![OnceLock::new(); columns.len()];
        TextTable { chunks: Box::new(chunks), lengths: lengths.concat(), file_lengths, columns, remarks }
    }

    /// The first value that is not of the kind of at least half of them.
    fn stray(&self, position: usize) -> Option<Error> {
        let column = &self.columns[position];
        let (mut values, mut fitting) = (0, [0; KINDS.len()]);
        self.chunks.words(position, column, &mut |word| {
            values += 1;
            fitting.iter_mut().zip(KINDS).for_each(|(count, (kind, _))| *count += usize::from(word.forms & kind != 0));
            let is_text = fitting.iter().all(|&count| values - count > count.max(MOST_STRAYS));
            if is_text { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let (_, (mut shared, kind)) = fitting.into_iter().zip(KINDS).find(|(count, _)| 2 * count >= values)?;
        self.first_fault(position, |word| {
            shared &= word.forms;
            (shared == 0).then(|| {
                let text = word.text;
                Error::new(format!("{text:?} is not {kind} like the other values, so the column is text")).help(
                    "correct it, declare the column's type, or pass it to `--null` if it stands for a missing value",
                )
            })
        })
    }

    fn first_fault(&self, position: usize, mut fault: impl FnMut(&Word<'_>) -> Option<Error>) -> Option<Error> {
        let (column, mut found) = (&self.columns[position], None);
        self.chunks.words(position, column, &mut |word| {
            found = fault(&word).map(|fault| in_cell(word.file, word.offset, column, fault));
            if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        found
    }
}

impl Source for TextTable {
    fn rows(&self) -> usize {
        self.lengths.iter().sum()
    }

    fn file_lengths(&self) -> Vec<usize> {
        self.file_lengths.clone()
    }

    fn text_bytes(&self) -> usize {
        self.chunks.bytes()
    }

    fn columns(&self) -> &[ColumnSchema] {
        &self.columns
    }

    fn decode(&self, positions: &[usize]) -> Result<Vec<OwnedColumn>> {
        if let Some(doubt) = positions.iter().find_map(|&position| self.doubt(position)) {
            return Err(doubt);
        }
        let schemas: Vec<_> = positions.iter().map(|&position| &self.columns[position]).collect();
        let columns: Vec<_> = positions.iter().copied().zip(schemas.iter().copied()).collect();
        fill(&schemas, &self.lengths, |chunk, writers| self.chunks.decode(chunk, &columns, writers))
    }

    fn doubt(&self, position: usize) -> Option<Error> {
        self.chunks.objection(position).or_else(|| match self.chunks.spelling(position) {
            Spelling::Doubtful(doubt) => {
                self.first_fault(position, |word| doubt.about(word.text, &self.columns[position].name))
            }
            _ => None,
        })
    }

    fn remark(&self, position: usize) -> Option<Error> {
        let stray = || (*scalar(&self.columns[position].ty) == Type::Text).then(|| self.stray(position))?;
        self.remarks[position].get_or_init(|| self.doubt(position).or_else(stray)).clone()
    }
}

/// The value of a cell that is not missing, which is at `offset` in its file.
#[inline]
pub(super) fn convert<'a>(
    text: &'a str,
    (column, spelling): (&ColumnSchema, &Spelling),
    (file, offset): (&TextFile, usize),
) -> Result<Cell<'a>> {
    let ty = scalar(&column.ty);
    let fault = match (file.flaw(text), spelling.parse(text, ty)) {
        (None, Some(cell)) => return Ok(cell),
        (Some(flaw), _) => flaw,
        (None, None) => Error::new(format!("it is declared as {ty}, but holds {text:?}"))
            .help("correct the value, declare another type, or pass it to `--null` if it stands for a missing value"),
    };
    Err(in_cell(file, offset, column, fault))
}

#[cold]
pub(super) fn in_cell(file: &TextFile, offset: usize, column: &ColumnSchema, fault: Error) -> Error {
    file.in_column(offset, format_args!("`{}`", column.name), fault)
}
