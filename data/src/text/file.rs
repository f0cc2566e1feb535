//! A file's text, and errors that name a line of it.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use encoding_rs::{Encoding, UTF_8};
use memchr::{memchr, memchr_iter, memchr2};
use rayon::prelude::*;

use super::Dialect;
use crate::error::{Error, Result};
use crate::watching::check_interruption;

/// The path that stands for standard input.
pub(crate) const STANDARD_INPUT: &str = "-";
/// An interruption is noticed after this much of a file.
const BYTES_AT_ONCE: usize = 4 << 20;
/// The text that one thread takes at a time.
const CHUNK_BYTES: usize = 1 << 18;

pub(super) struct TextFile {
    pub path: PathBuf,
    /// Without a byte-order mark.
    pub text: String,
    /// The encoding, if some bytes are zero or do not fit it. They are an error only where they are used.
    flawed: Option<&'static Encoding>,
}

impl TextFile {
    pub fn read(path: &Path, dialect: &Dialect) -> Result<TextFile> {
        let (bytes, path) = match path == STANDARD_INPUT {
            true => (Ok(standard_input()?.to_vec()), Path::new("standard input")),
            false => (read_bytes(path).and_then(decompressed), path),
        };
        let bytes = bytes.map_err(|cause| unreadable(path, cause))?;
        let marked = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
        let encoding = marked.or(dialect.encoding).unwrap_or(UTF_8);
        let decode = |bytes: &[u8]| {
            let (text, _, is_malformed) = encoding.decode(bytes);
            (text.into_owned(), is_malformed)
        };
        let (mut text, is_malformed) = match encoding == UTF_8 {
            true => String::from_utf8(bytes).map_or_else(|cause| decode(cause.as_bytes()), |text| (text, false)),
            false => decode(&bytes),
        };
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        let flawed = (is_malformed || memchr(0, text.as_bytes()).is_some()).then_some(encoding);
        Ok(TextFile { path: path.to_owned(), text, flawed })
    }

    pub fn is_flawed(&self) -> bool {
        self.flawed.is_some()
    }

    /// What is wrong with a part of the text, if the file's bytes there were not text.
    pub fn flaw(&self, part: &str) -> Option<Error> {
        let encoding = self.flawed?.name();
        if part.contains('\0') {
            let help = "remove it, or if the file is UTF-16, pass `--encoding utf-16le`";
            return Some(Error::new("there is a zero byte, as in UTF-16 or a binary file").help(help));
        }
        let help = "name the file's encoding, as in `--encoding windows-1252`, or save it as UTF-8";
        part.contains(char::REPLACEMENT_CHARACTER)
            .then(|| Error::new(format!("this is not {encoding} text")).help(help))
    }

    /// The file and the line of an offset.
    fn place(&self, offset: usize) -> String {
        let before = &self.text.as_bytes()[..offset];
        let lone_returns = memchr_iter(b'\r', before).filter(|at| self.text.as_bytes().get(at + 1) != Some(&b'\n'));
        format!("{}, line {}", self.path.display(), 1 + memchr_iter(b'\n', before).count() + lone_returns.count())
    }

    pub fn error(&self, offset: usize, cause: impl Display) -> Error {
        Error::new(format!("{}: {cause}", self.place(offset)))
    }

    /// Says where a fault is.
    pub fn in_column(&self, offset: usize, column: impl Display, fault: Error) -> Error {
        Error { message: format!("{}, column {column}: {fault}", self.place(offset)), ..fault }
    }

    /// Cuts a part of the text at line ends, into pieces for threads. There is at least one.
    pub fn chunks(&self, part: Range<usize>) -> Vec<Range<usize>> {
        let bytes = &self.text.as_bytes()[..part.end];
        let from = |start: usize| {
            let line_end = bytes.get(start + CHUNK_BYTES..).and_then(|rest| memchr2(b'\n', b'\r', rest));
            start..line_end.map_or(part.end, |distance| start + CHUNK_BYTES + distance + 1)
        };
        std::iter::successors(Some(from(part.start)), |last| (last.end < part.end).then(|| from(last.end))).collect()
    }
}

/// All of standard input, uncompressed. It can be read only once, so it is kept.
pub(crate) fn standard_input() -> Result<&'static [u8]> {
    static BYTES: OnceLock<Result<Vec<u8>>> = OnceLock::new();
    let read = || read_to_end(io::stdin()).and_then(decompressed);
    let bytes = BYTES.get_or_init(|| read().map_err(|cause| unreadable(Path::new("standard input"), cause)));
    bytes.as_deref().map_err(Error::clone)
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => Error::in_file(path, "the file is truncated").help("fetch or save it again"),
        _ => Error::in_file(path, cause),
    }
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let length = file.metadata()?.len() as usize;
    // A pipe states no length.
    if length < BYTES_AT_ONCE {
        return read_to_end(file);
    }
    // Only reserving can fail gracefully, and only `vec!` leaves the pages for the threads to touch.
    Vec::<u8>::new().try_reserve_exact(length)?;
    let mut bytes = vec![0; length];
    bytes.par_chunks_mut(BYTES_AT_ONCE).enumerate().try_for_each(|(position, piece)| {
        check_interruption().map_err(io::Error::other)?;
        file.read_exact_at(piece, (position * BYTES_AT_ONCE) as u64)
    })?;
    Ok(bytes)
}

/// The first bytes tell the compression, since a browser may unpack a file and keep its name.
pub fn decompressed(bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    match bytes[..] {
        [0x1f, 0x8b, ..] => read_to_end(flate2::bufread::MultiGzDecoder::new(&*bytes)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            read_to_end(zstd::Decoder::with_buffer(&*bytes)?)
        }
        _ => Ok(bytes),
    }
}

fn read_to_end(mut source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while source.by_ref().take(BYTES_AT_ONCE as u64).read_to_end(&mut bytes)? == BYTES_AT_ONCE {
        check_interruption().map_err(io::Error::other)?;
    }
    Ok(bytes)
}
