//! A program's text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rw_syntax::{MAX_SOURCE_BYTES, check_source_size};

#[derive(Clone, Debug)]
pub struct Source {
    /// Shown in messages. As a path, it also says where `use "…"` looks.
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Source {
        Source { name: name.into(), text: text.into() }
    }

    pub fn read(path: &Path) -> io::Result<Source> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        check_source_size(bytes.len()).map_err(|reason| io::Error::new(io::ErrorKind::FileTooLarge, reason))?;
        let text = io::read_to_string(bytes.as_slice())?;
        Ok(Source::new(path.display().to_string(), text.strip_prefix('\u{feff}').unwrap_or(&text)))
    }
}
