//! A file's text, and errors that name a line of it.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use memchr::{memchr, memchr_iter};
use rw_ir::ColumnSchema;

use crate::error::{Error, Result};
use crate::locate::Compression;
use crate::source::scalar;
use crate::watching::check_interruption;

/// An interruption is noticed after this much of a file.
const BYTES_AT_ONCE: u64 = 16 << 20;

pub(super) struct TextFile {
    pub path: PathBuf,
    /// Without a byte-order mark.
    pub text: String,
}

impl TextFile {
    pub fn read(path: &Path) -> Result<TextFile> {
        let bytes = read_bytes(path).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => {
                Error::in_file(path, "the file is truncated").help("fetch or save it again")
            }
            _ => Error::in_file(path, cause),
        })?;
        let not_text = |bytes: &[u8], offset, cause| {
            error_at(path, bytes, offset, cause).help("save the file as text, with the encoding UTF-8")
        };
        if let Some(offset) = memchr(0, &bytes) {
            return Err(not_text(&bytes, offset, "there is a zero byte, as in UTF-16 or a binary file"));
        }
        let mut text = String::from_utf8(bytes)
            .map_err(|cause| not_text(cause.as_bytes(), cause.utf8_error().valid_up_to(), "this is not UTF-8 text"))?;
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        Ok(TextFile { path: path.to_owned(), text })
    }

    pub fn error(&self, offset: usize, cause: impl Display) -> Error {
        error_at(&self.path, self.text.as_bytes(), offset, cause)
    }

    /// A cell does not have its column's declared type.
    pub fn misfit(&self, offset: usize, column: &ColumnSchema, cell: &str) -> Error {
        self.error(
            offset,
            format!("column `{}` is declared as {}, but holds {cell:?}", column.name, scalar(&column.ty)),
        )
        .help("correct the value, declare another type, or pass it to `--null` if it stands for a missing value")
    }
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    bytes.try_reserve_exact(file.metadata()?.len() as usize)?;
    match Compression::of(path) {
        Compression::None => read_to_end(file, &mut bytes)?,
        Compression::Gzip => read_to_end(flate2::read::MultiGzDecoder::new(file), &mut bytes)?,
        Compression::Zstd => read_to_end(zstd::Decoder::new(file)?, &mut bytes)?,
    }
    Ok(bytes)
}

fn read_to_end(mut source: impl Read, bytes: &mut Vec<u8>) -> io::Result<()> {
    while source.by_ref().take(BYTES_AT_ONCE).read_to_end(bytes)? as u64 == BYTES_AT_ONCE {
        check_interruption().map_err(io::Error::other)?;
    }
    Ok(())
}

fn error_at(path: &Path, bytes: &[u8], offset: usize, cause: impl Display) -> Error {
    let line_ends = |end| memchr_iter(end, &bytes[..offset]).count();
    let line = 1 + line_ends(b'\n').max(line_ends(b'\r'));
    Error::new(format!("{}, line {line}: {cause}", path.display()))
}
