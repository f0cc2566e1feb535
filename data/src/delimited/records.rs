//! A text file as a header and chunks of records.
//!
//! Invariant: every chunk starts at the start of a record, so chunks can be parsed independently.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, StringRecord};
use memchr::{memchr, memchr_iter, memchr2};

use crate::error::{Error, Result};
use crate::locate::Compression;

const CHUNK_BYTES: usize = 1 << 19;
const DELIMITERS: [u8; 4] = *b",|;\t";

pub(super) struct Records {
    path: PathBuf,
    text: String,
    delimiter: u8,
    header: StringRecord,
    chunks: Vec<Range<usize>>,
}

impl Records {
    /// `usual` is the delimiter that the file's name suggests.
    pub fn read(path: &Path, usual: u8, compression: Compression) -> Result<Records> {
        let bytes = read_bytes(path, compression).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => {
                Error::in_file(path, "the file is truncated").help("fetch or save it again")
            }
            _ => Error::in_file(path, cause),
        })?;
        let text = String::from_utf8(bytes).map_err(|cause| {
            error_at(path, cause.as_bytes(), cause.utf8_error().valid_up_to(), "this is not UTF-8 text")
                .help("save the file with the encoding UTF-8")
        })?;
        if let Some(offset) = memchr(0, text.as_bytes()) {
            return Err(error_at(path, text.as_bytes(), offset, "there is a zero byte, so this is not UTF-8 text")
                .help("save the file with the encoding UTF-8"));
        }
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let delimiter = choose_delimiter(text[start..].trim_start_matches(['\r', '\n', ' ']), usual);
        let mut records =
            Records { path: path.to_owned(), text, delimiter, header: StringRecord::new(), chunks: Vec::new() };

        records.chunks = records.split(start)?;
        let mut header = StringRecord::new();
        let Some(line) = records.cursor(start..records.text.len()).next(&mut header)? else {
            return Err(Error::in_file(path, "the file is empty").help("its first line should name the columns"));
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
                return Err(self.error(line.start, cause).help(format!(
                    "the first line must name the columns, each row needs a cell for each of them, \
                     and a value that contains {delimiter:?} needs double quotes around it"
                )));
            }
            visit(&record, line.start)?;
        }
        Ok(())
    }

    pub fn error(&self, offset: usize, cause: impl Display) -> Error {
        error_at(&self.path, self.text.as_bytes(), offset, cause)
    }

    fn cursor(&self, range: Range<usize>) -> Cursor<'_> {
        let bytes = &self.text.as_bytes()[range.clone()];
        let reader =
            ReaderBuilder::new().delimiter(self.delimiter).has_headers(false).flexible(true).from_reader(bytes);
        Cursor { records: self, reader, base: range.start }
    }

    /// Cuts the text from `start` at line ends outside quotes.
    fn split(&self, start: usize) -> Result<Vec<Range<usize>>> {
        let bytes = self.text.as_bytes();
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
            at = if quote < bytes.len() { self.skip_quote(start, quote)? } else { quote };
        }
        chunks.push(chunk_start..bytes.len());
        Ok(chunks)
    }

    /// The offset after the quoted field that opens at `quote`, or after the quote itself if it is within a field.
    ///
    /// The parser accepts any quoting, so that one stray quote would swallow rows. This refuses what it would misread.
    fn skip_quote(&self, start: usize, quote: usize) -> Result<usize> {
        let bytes = self.text.as_bytes();
        let is_boundary = |byte: Option<&u8>| byte.is_none_or(|byte| [self.delimiter, b'\n', b'\r'].contains(byte));
        let refuse = |cause: &str| {
            Err(self
                .error(quote, cause)
                .help("quotes go around a whole field, and a quote within one is written twice"))
        };
        let before = &bytes[start..quote];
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
            if !self.reader.read_record(record).map_err(|cause| self.records.error(start, cause))? {
                return Ok(None);
            }
            let end = self.offset();
            let line = self.records.text.as_bytes()[start..end].trim_ascii_start();
            if line.iter().any(|&byte| byte != self.records.delimiter && !byte.is_ascii_whitespace()) {
                return Ok(Some(end - line.len()..end));
            }
        }
    }

    fn offset(&self) -> usize {
        self.base + self.reader.position().byte() as usize
    }
}

fn read_bytes(path: &Path, compression: Compression) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    match compression {
        Compression::None => file.read_to_end(&mut bytes)?,
        Compression::Gzip => flate2::read::MultiGzDecoder::new(file).read_to_end(&mut bytes)?,
        Compression::Zstd => zstd::Decoder::new(file)?.read_to_end(&mut bytes)?,
    };
    Ok(bytes)
}

/// The delimiter that occurs most often outside quotes in the first line. The usual one wins a tie.
fn choose_delimiter(text: &str, usual: u8) -> u8 {
    let mut quoted = false;
    let unquoted = text.bytes().filter(|&byte| {
        quoted ^= byte == b'"';
        !quoted
    });
    let header: Vec<u8> = unquoted.take_while(|byte| !b"\r\n".contains(byte)).collect();
    let candidates = DELIMITERS.into_iter().chain([usual]);
    candidates.max_by_key(|&delimiter| memchr_iter(delimiter, &header).count()).unwrap_or(usual)
}

fn error_at(path: &Path, bytes: &[u8], offset: usize, cause: impl Display) -> Error {
    let line_ends = |end| memchr_iter(end, &bytes[..offset]).count();
    let line = 1 + line_ends(b'\n').max(line_ends(b'\r'));
    Error::new(format!("{}, line {line}: {cause}", path.display()))
}
