//! What goes wrong with a file, worded for the person who supplied it.

use std::fmt;
use std::path::Path;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub struct Error {
    pub message: String,
    pub help: Option<String>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Error {
        Error { message: message.into(), help: None }
    }

    pub(crate) fn in_file(path: &Path, cause: impl fmt::Display) -> Error {
        Error::new(format!("{}: {cause}", path.display()))
    }

    pub(crate) fn damaged(path: &Path, cause: impl fmt::Display) -> Error {
        Error::in_file(path, cause).help("the file may be truncated or damaged; fetch or save it again")
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Error {
        Error { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
