//! Messages on standard error.

use std::io::{self, IsTerminal, Write};

use crate::Error;

/// Whether the user has left `NO_COLOR` unset.
pub fn wants_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// If standard error is closed, there is nowhere left to say so.
pub fn report(text: &str) {
    io::stderr().write_all(text.as_bytes()).ok();
}

impl Error {
    /// Writes it to standard error, in colour on a terminal.
    pub fn report(&self) {
        report(&self.render(io::stderr().is_terminal() && wants_colour()));
    }
}
