//! What a user can say about how a text file is written.

use encoding_rs::Encoding;
use jiff::fmt::strtime;

/// One option. Those that take text are made by the functions below, which check it.
#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Delimiter(u8),
    Decimal(char),
    DateFormat(String),
    Encoding(&'static Encoding),
    /// The number of lines above the header.
    SkipRows(usize),
    /// The number of lines between the header and the data.
    SkipAfterHeader(usize),
    /// The number of records below the data, without empty ones.
    SkipFooter(usize),
    NoHeader,
}

impl Setting {
    pub fn delimiter(text: &str) -> Result<Setting, &'static str> {
        match text.as_bytes() {
            b"tab" | b"\\t" => Ok(Setting::Delimiter(b'\t')),
            &[byte] if !b"\"\r\n".contains(&byte) && !byte.is_ascii_alphanumeric() => Ok(Setting::Delimiter(byte)),
            _ => Err("expected `tab`, or one ASCII sign such as `;`"),
        }
    }

    pub fn decimal(text: &str) -> Result<Setting, &'static str> {
        match text {
            "." | "point" => Ok(Setting::Decimal('.')),
            "," | "comma" => Ok(Setting::Decimal(',')),
            _ => Err("expected `.` or `,`"),
        }
    }

    pub fn date_format(text: &str) -> Result<Setting, &'static str> {
        let moment = jiff::Timestamp::UNIX_EPOCH.to_zoned(jiff::tz::TimeZone::UTC);
        let read_back = strtime::format(text, &moment).and_then(|written| strtime::parse(text, written)?.to_date());
        match read_back {
            Ok(_) => Ok(Setting::DateFormat(text.to_owned())),
            Err(_) => Err("expected a pattern with a year, a month and a day, such as %d/%m/%Y"),
        }
    }

    pub fn encoding(label: &str) -> Result<Setting, &'static str> {
        let known = Encoding::for_label_no_replacement(label.as_bytes());
        known.map(Setting::Encoding).ok_or("expected an encoding such as windows-1252, utf-16le or shift_jis")
    }
}

/// All that is said about one table. What is left open is inferred from its files.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Dialect {
    /// Further spellings of a missing value.
    pub(crate) nulls: Vec<String>,
    pub(crate) delimiter: Option<u8>,
    pub(super) decimal: Option<char>,
    pub(super) date_format: Option<String>,
    pub(super) encoding: Option<&'static Encoding>,
    pub(super) skip_rows: Option<usize>,
    pub(super) skip_after_header: Option<usize>,
    pub(super) skip_footer: Option<usize>,
    pub(super) no_header: bool,
}

impl Dialect {
    /// Of two settings of a kind, the later wins.
    pub(crate) fn new<'a>(nulls: &[String], settings: impl Iterator<Item = &'a Setting>) -> Dialect {
        let mut dialect = Dialect { nulls: nulls.to_vec(), ..Dialect::default() };
        for setting in settings.cloned() {
            match setting {
                Setting::Delimiter(byte) => dialect.delimiter = Some(byte),
                Setting::Decimal(mark) => dialect.decimal = Some(mark),
                Setting::DateFormat(pattern) => dialect.date_format = Some(pattern),
                Setting::Encoding(encoding) => dialect.encoding = Some(encoding),
                Setting::SkipRows(lines) => dialect.skip_rows = Some(lines),
                Setting::SkipAfterHeader(lines) => dialect.skip_after_header = Some(lines),
                Setting::SkipFooter(lines) => dialect.skip_footer = Some(lines),
                Setting::NoHeader => dialect.no_header = true,
            }
        }
        dialect
    }
}
