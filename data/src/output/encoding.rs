//! The formats of files, and which one a file's name asks for.

use std::io::{self, BufWriter, IntoInnerError, Write};
use std::path::Path;

use flate2::write::GzEncoder;
use rw_ir::{Type, Value};

use super::rows::Rows;
use super::{Format, Room, Typed, batches, csv, json, table};
use crate::locate::Compression;

const BUFFER_BYTES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// What a compiled library can give too.
    Text(Format),
    Tsv,
    JsonLines,
    Parquet,
    Arrow,
}

const ENDINGS: [(&str, Encoding); 7] = [
    ("csv", Encoding::Text(Format::Csv)),
    ("tsv", Encoding::Tsv),
    ("jsonl", Encoding::JsonLines),
    ("json", Encoding::Text(Format::Json)),
    ("txt", Encoding::Text(Format::Table)),
    ("parquet", Encoding::Parquet),
    ("arrow", Encoding::Arrow),
];

impl Encoding {
    /// What a file's ending asks for, if rw can write that. A name with no ending gets a table for people.
    pub fn of(path: &Path) -> Option<Encoding> {
        let is_compressed = Compression::of(path) != Compression::None;
        let plain = if is_compressed { Path::new(path.file_stem()?) } else { path };
        let Some(ending) = plain.extension() else { return (!is_compressed).then_some(Encoding::Text(Format::Table)) };
        let &(_, encoding) = ENDINGS.iter().find(|(known, _)| ending.eq_ignore_ascii_case(known))?;
        (encoding.is_text() || !is_compressed).then_some(encoding)
    }

    pub fn is_text(self) -> bool {
        !matches!(self, Encoding::Parquet | Encoding::Arrow)
    }

    pub fn write(self, value: &Value, ty: &Type, out: &mut (dyn Write + Send)) -> io::Result<()> {
        let typed = Typed::new(value, ty);
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        match self {
            Encoding::Text(Format::Table) => out.write_all(table::render(&typed, Room::UNLIMITED, 0).as_bytes()),
            Encoding::Text(Format::Json) => json::write_line(&typed, &mut out),
            Encoding::Text(Format::Csv) => csv::write(&typed, b',', &mut out),
            Encoding::Tsv => csv::write(&typed, b'\t', &mut out),
            Encoding::JsonLines => json::write_lines(Rows::of(value, ty), &mut out),
            Encoding::Parquet => batches::write_parquet(Rows::of(value, ty), &mut out),
            Encoding::Arrow => batches::write_arrow(Rows::of(value, ty), &mut out),
        }?;
        out.into_inner().map(drop).map_err(IntoInnerError::into_error)
    }
}

/// Writes through the compression that a file's name asks for, if any.
pub(super) fn compressed(
    path: &Path,
    out: &mut (dyn Write + Send),
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    match Compression::of(path) {
        Compression::None => write(out),
        Compression::Gzip => {
            let mut encoder = GzEncoder::new(out, flate2::Compression::new(3));
            write(&mut encoder)?;
            encoder.try_finish()
        }
        Compression::Zstd => {
            let mut encoder = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            encoder.include_checksum(true)?;
            write(&mut encoder)?;
            encoder.do_finish()
        }
    }
}
