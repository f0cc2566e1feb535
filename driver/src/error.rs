//! Why a program gave no result.

use std::{fmt, io};

use rw_data::output::printable;
use rw_ir::{Failure, Fault};
use rw_runtime::Control;
use rw_syntax::{Diagnostic, Sources};

use crate::whereabouts::Whereabouts;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The program, its data, or the machine that ran it.
    Program,
    /// The options, such as a value for no `param`.
    Call,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub blame: Blame,
    pub diagnostics: Vec<Diagnostic>,
    /// The files that the diagnostics point into.
    pub sources: Sources,
    interrupted: bool,
}

impl Error {
    /// An error that points at no place in the program.
    pub fn new(blame: Blame, message: impl Into<String>, help: Option<String>) -> Error {
        Error::placed(blame, vec![Diagnostic::error(message).maybe_help(help)], Sources::new())
    }

    fn placed(blame: Blame, diagnostics: Vec<Diagnostic>, sources: Sources) -> Error {
        Error { blame, diagnostics, sources, interrupted: false }
    }

    pub(crate) fn rejected(error: rw_syntax::Error, sources: Sources) -> Error {
        match error {
            rw_syntax::Error::Program(diagnostics) => Error::placed(Blame::Program, diagnostics, sources),
            rw_syntax::Error::Usage(diagnostic) => Error::placed(Blame::Call, vec![diagnostic], sources),
        }
    }

    pub(crate) fn stopped(failure: &Failure, sources: Sources) -> Error {
        Error::of_run(failure, failure.message(), &[], sources)
    }

    pub(crate) fn stopped_at(Whereabouts { failure, text, legend }: &Whereabouts, sources: Sources) -> Error {
        Error::of_run(failure, format!("{}, {text}", failure.message()), legend, sources)
    }

    fn of_run(failure: &Failure, title: String, legend: &[&str], sources: Sources) -> Error {
        let label = [&["the run stopped here"], legend].concat().join("; ");
        let diagnostic = Diagnostic::error(title).label(failure.span, label).maybe_help(failure.help());
        let interrupted = failure.fault == Fault::Interrupted;
        Error { interrupted, ..Error::placed(Blame::Program, vec![diagnostic], sources) }
    }

    /// Fails if the control is interrupted. Call it before looking at the outcome of a phase, since an interruption
    /// may have made that fail in some other way.
    pub fn if_interrupted(control: &Control) -> Result<(), Error> {
        if control.is_interrupted() { Err(Error::stopped(&Failure::interruption(), Sources::new())) } else { Ok(()) }
    }

    /// Whether the work stopped because of [`Control::interrupt`].
    pub fn is_interruption(&self) -> bool {
        self.interrupted
    }

    /// The diagnostics with their source lines. Its only control sequences are the colours, if they are asked for.
    pub fn render(&self, colour: bool) -> String {
        let rendered = |colour| self.diagnostics.iter().map(|d| self.sources.render(d, colour)).collect::<String>();
        let plain = rendered(false);
        let harmless = printable(&plain);
        // Escaping the coloured text would also escape its colours.
        if colour && harmless == plain { rendered(true) } else { harmless.into_owned() }
    }
}

impl From<rw_data::Error> for Error {
    fn from(error: rw_data::Error) -> Error {
        Error::new(Blame::Program, error.message, error.help)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::new(Blame::Program, error.to_string(), None)
    }
}

impl From<rw_lower::CompileError> for Error {
    fn from(error: rw_lower::CompileError) -> Error {
        let help = "the interpreter, `--backend interp`, can run it without compiling";
        Error::new(Blame::Program, format!("cannot compile this program: {error}"), Some(help.into()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.render(false).trim_end())
    }
}

impl std::error::Error for Error {}
