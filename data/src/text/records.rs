//! A text file as a header and chunks of records.
//!
//! Invariant: every chunk starts at the start of a record, so chunks can be parsed independently.

use std::ops::Range;

use csv::{ReaderBuilder, StringRecord};
use memchr::{memchr, memchr2};

use super::file::TextFile;
use super::{CHUNK_BYTES, header};
use crate::error::{Error, Result};

pub(super) struct Records {
    pub file: TextFile,
    delimiter: u8,
    header: StringRecord,
    chunks: Vec<Range<usize>>,
}

impl Records {
    /// `usual` is the delimiter that the file's name suggests.
    pub fn new(file: TextFile, usual: u8) -> Result<Records> {
        let (start, delimiter) = header::find(&file.text, usual);
        let mut records = Records { file, delimiter, header: StringRecord::new(), chunks: Vec::new() };
        records.chunks = records.split(start)?;
        let mut header = StringRecord::new();
        let Some(line) = records.cursor(start..records.file.text.len()).next(&mut header)? else {
            return Err(
                Error::in_file(&records.file.path, "the file is empty").help("its first line should name the columns")
            );
        };
        records.header = header;
        records.chunks.retain(|chunk| chunk.end > line.end);
        if let Some(first) = records.chunks.first_mut() {
            first.start = line.end;
        }
        Ok(records)
    }

    pub fn header(&self) -> &StringRecord {
        &self.header
    }

    pub fn delimiter(&self) -> u8 {
        self.delimiter
    }

    pub fn chunks(&self) -> usize {
        self.chunks.len()
    }

    /// Visits each record of a chunk, which has as many fields as the header, with the offset at which it starts.
    pub fn for_each(&self, chunk: usize, mut visit: impl FnMut(&StringRecord, usize) -> Result<()>) -> Result<()> {
        let mut cursor = self.cursor(self.chunks[chunk].clone());
        let mut record = StringRecord::new();
        while let Some(line) = cursor.next(&mut record)? {
            let (found, expected) = (record.len(), self.header.len());
            if found != expected {
                let delimiter = char::from(self.delimiter);
                let cause = format!("the number of fields is {found} in this row, but {expected} in the header");
                return Err(self.file.error(line.start, cause).help(format!(
                    "the first line must name the columns, each row needs a cell for each of them, \
                     and a value that contains {delimiter:?} needs double quotes around it"
                )));
            }
            visit(&record, line.start)?;
        }
        Ok(())
    }

    fn cursor(&self, range: Range<usize>) -> Cursor<'_> {
        let bytes = &self.file.text.as_bytes()[range.clone()];
        let reader =
            ReaderBuilder::new().delimiter(self.delimiter).has_headers(false).flexible(true).from_reader(bytes);
        Cursor { records: self, reader, base: range.start }
    }

    /// Cuts the text from `start` at line ends outside quotes.
    fn split(&self, start: usize) -> Result<Vec<Range<usize>>> {
        let bytes = self.file.text.as_bytes();
        let (mut chunks, mut chunk_start, mut at) = (Vec::new(), start, start);
        while at < bytes.len() {
            let quote = memchr(b'"', &bytes[at..]).map_or(bytes.len(), |distance| at + distance);
            while let Some(window) = bytes.get(at.max(chunk_start + CHUNK_BYTES)..quote)
                && let Some(distance) = memchr2(b'\n', b'\r', window)
            {
                let end = quote - window.len() + distance + 1;
                chunks.push(chunk_start..end);
                chunk_start = end;
            }
            at = if quote < bytes.len() { self.skip_quote(quote)? } else { quote };
        }
        chunks.push(chunk_start..bytes.len());
        Ok(chunks)
    }

    /// The offset after the quoted field that opens at `quote`, or after the quote itself if it is within a field.
    ///
    /// The parser accepts any quoting, so that one stray quote would swallow rows. This refuses what it would misread.
    fn skip_quote(&self, quote: usize) -> Result<usize> {
        let bytes = self.file.text.as_bytes();
        let is_boundary = |byte: Option<&u8>| byte.is_none_or(|byte| [self.delimiter, b'\n', b'\r'].contains(byte));
        let refuse = |cause: &str| {
            Err(self
                .file
                .error(quote, cause)
                .help("quotes go around a whole field, and a quote within one is written twice"))
        };
        let before = &bytes[..quote];
        if !is_boundary(before.last()) {
            let follows_spaces = is_boundary(before.iter().rfind(|&&byte| byte != b' '));
            return if follows_spaces { refuse("there is a space before an opening quote") } else { Ok(quote + 1) };
        }
        let mut at = quote + 1;
        while let Some(distance) = memchr(b'"', &bytes[at..]) {
            at += distance + 1;
            if bytes.get(at) == Some(&b'"') {
                at += 1;
            } else if is_boundary(bytes[at..].iter().find(|&&byte| byte != b' ')) {
                return Ok(at);
            } else {
                return refuse("a quoted field goes on after its closing quote");
            }
        }
        refuse("a quote is never closed, so the file may be truncated")
    }
}

struct Cursor<'a> {
    records: &'a Records,
    reader: csv::Reader<&'a [u8]>,
    base: usize,
}

impl Cursor<'_> {
    /// Reads the next record and gives its place, skipping lines of nothing but spaces and delimiters.
    fn next(&mut self, record: &mut StringRecord) -> Result<Option<Range<usize>>> {
        loop {
            let start = self.offset();
            if !self.reader.read_record(record).map_err(|cause| self.records.file.error(start, cause))? {
                return Ok(None);
            }
            let end = self.offset();
            let line = self.records.file.text.as_bytes()[start..end].trim_ascii_start();
            if line.iter().any(|&byte| byte != self.records.delimiter && !byte.is_ascii_whitespace()) {
                return Ok(Some(end - line.len()..end));
            }
        }
    }

    fn offset(&self) -> usize {
        self.base + self.reader.position().byte() as usize
    }
}
