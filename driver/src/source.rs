//! A program's text.

use std::io;
use std::path::Path;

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
        let text = std::fs::read_to_string(path)?;
        Ok(Source::new(path.display().to_string(), text.strip_prefix('\u{feff}').unwrap_or(&text)))
    }
}
