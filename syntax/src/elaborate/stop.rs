//! Why elaboration stopped, and the wording that many messages share.

use rw_ir::{Fault, Op, TermId, Type, Var};

use super::Elaborator;
use crate::{Diagnostic, Error};

pub type Outcome<T> = Result<T, Box<Stop>>;

pub struct Stop {
    pub diagnostic: Diagnostic,
    pub cause: Cause,
    /// The faults that were found by going on. They do not affect what is tried next.
    pub further: Vec<(Cause, Diagnostic)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// A fault that depends on the types at hand, and so is none in a branch that is ruled out.
    Types,
    /// A fault whatever the types are.
    Text,
    /// The loop over this variable must be typed once per element. The diagnostic is for when it cannot be.
    Unroll(Var),
    /// The use of a name whose definition is at fault, which has been reported.
    Echo,
    /// The program is too large, so nothing more is looked at.
    Limit,
    Usage,
}

impl Cause {
    pub fn is_whatever_the_types(self) -> bool {
        matches!(self, Cause::Text | Cause::Echo | Cause::Limit)
    }
}

impl Stop {
    pub fn new(cause: Cause, diagnostic: Diagnostic) -> Box<Stop> {
        Box::new(Stop { diagnostic, cause, further: Vec::new() })
    }

    pub fn into_error(self) -> Error {
        match self.cause {
            Cause::Usage => Error::Usage(self.diagnostic),
            _ => Error::Program(
                [self.diagnostic].into_iter().chain(self.further.into_iter().map(|(_, next)| next)).collect(),
            ),
        }
    }
}

impl From<Diagnostic> for Box<Stop> {
    fn from(diagnostic: Diagnostic) -> Box<Stop> {
        Stop::new(Cause::Types, diagnostic)
    }
}

/// A type for a message: a wide one is cut short.
pub fn shown(ty: &Type) -> String {
    let text = ty.to_string();
    match text.char_indices().nth(90) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Names for a message: a long list is cut short.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MOST: usize = 20;
    let names: Vec<_> = names.into_iter().collect();
    let quoted: Vec<_> = names.iter().take(MOST).map(|name| format!("`{name}`")).collect();
    let more = if names.len() > MOST { format!(" and {} more", names.len() - MOST) } else { String::new() };
    quoted.join(", ") + &more
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Elaborator<'_> {
    /// An error at the current place.
    pub(super) fn error(&self, title: impl Into<String>, label: impl Into<String>) -> Diagnostic {
        Diagnostic::error(title).label(self.terms.span, label)
    }

    /// The error for a term that is not what is `wanted`.
    pub(super) fn expected(&self, wanted: &str, term: TermId) -> Diagnostic {
        let found = shown(self.terms.ty(term));
        let error = self.error(format!("expected {wanted}, but found {found}"), format!("{wanted} is needed here"));
        self.blaming_cell(error, &[term])
    }

    /// A term that stops the run. It has no type of its own, so it fits beside any other.
    pub(super) fn failure(&mut self, message: &str, help: Option<&str>, details: &[TermId]) -> TermId {
        let fault = Fault::Stated { message: message.into(), help: help.map(Into::into) };
        self.terms.add(Op::Fail(fault, Type::Never), details)
    }

    pub(super) fn is_untyped_failure(&self, term: TermId) -> bool {
        matches!(self.terms.op(term), Op::Fail(_, Type::Never))
    }
}
