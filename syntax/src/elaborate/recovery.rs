//! Several errors in one run. Elaboration goes on with the statements and operands beside a faulty one.
//!
//! Invariant: the errors travel in the [`Stop`], so an attempt that is given up takes all of its own with it.

use std::iter::once;

use rw_ir::Name;

use super::loops::roots;
use super::scope::Meaning;
use super::stop::Cause;
use super::{Elaborator, Outcome, Scope, Stop};
use crate::Diagnostic;
use crate::ast::{Pattern, PatternKind, Statement, StatementKind};
use crate::diagnostic::MOST_ERRORS;

impl Elaborator<'_> {
    /// What `work` gives for each item, or the faults of all of them.
    pub(super) fn gather<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut work: impl FnMut(&mut Self, I) -> Outcome<T>,
    ) -> Outcome<Vec<T>> {
        let (mut results, mut outcome) = (Vec::new(), Ok(()));
        for item in items {
            outcome = self.after(outcome, |this| work(this, item)).map(|result| results.push(result));
        }
        outcome.map(|()| results)
    }

    /// What `work` gives, unless something `earlier` is at fault. It is then run only for its own faults.
    pub(super) fn after<T>(&mut self, earlier: Outcome<()>, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let Err(mut first) = earlier else { return work(self) };
        let is_full = |stop: &Stop| stop.further.len() + 1 >= MOST_ERRORS;
        if is_full(&first) || !matches!(first.cause, Cause::Types | Cause::Text | Cause::Echo) {
            return Err(first);
        }
        let Err(next) = work(self) else { return Err(first) };
        if first.cause == Cause::Echo {
            return Err(next);
        }
        for (cause, error) in once((next.cause, next.diagnostic)).chain(next.further) {
            // What is ill typed in a rolled loop may be well typed element by element.
            let is_certain = cause == Cause::Text || (cause == Cause::Types && self.uneven.is_empty());
            let mut known = once(&first.diagnostic).chain(first.further.iter().map(|(_, known)| known));
            if is_certain && !is_full(&first) && !known.any(|known| self.is_same_fault(known, &error)) {
                first.further.push((cause, error));
            }
        }
        Err(first)
    }

    /// Whether two errors are at one place, or say the same of the same words.
    fn is_same_fault(&self, a: &Diagnostic, b: &Diagnostic) -> bool {
        let [here, there] = [a, b].map(|error| error.labels.first().map(|label| label.span));
        let [these, those] = [here, there].map(|span| self.sources.snippet(span?));
        here == there || (a.title == b.title && these == those)
    }

    pub(super) fn echo(&self, name: &str) -> Box<Stop> {
        Stop::new(Cause::Echo, self.error(format!("`{name}` has no value"), "its definition has an error"))
    }
}

/// Marks what a faulty statement would have defined or assigned, so that its uses raise no more errors.
pub fn mark_faulty(scope: &mut Scope, statement: &Statement) {
    let mut names = match &statement.kind {
        StatementKind::Table { name, .. } | StatementKind::Param { name, .. } | StatementKind::Var { name, .. } => {
            vec![name.name.clone()]
        }
        StatementKind::Use(path) => vec![path.name()],
        StatementKind::Let { pattern, .. } => bound(pattern),
        _ => Vec::new(),
    };
    names.extend(assigned(statement));
    names.into_iter().for_each(|name| scope.push(name, statement.span, Meaning::Faulty));
}

fn bound(pattern: &Pattern) -> Vec<Name> {
    match &pattern.kind {
        PatternKind::Wildcard => Vec::new(),
        PatternKind::Name(name) => vec![name.clone()],
        PatternKind::Tuple(parts) => parts.iter().flat_map(bound).collect(),
    }
}

fn assigned(statement: &Statement) -> Vec<Name> {
    match &statement.kind {
        StatementKind::Assign { target, .. } => roots(target).into_iter().cloned().collect(),
        StatementKind::For { body, .. } | StatementKind::While { body, .. } => body.iter().flat_map(assigned).collect(),
        StatementKind::If { then, otherwise, .. } => then.iter().chain(otherwise).flat_map(assigned).collect(),
        _ => Vec::new(),
    }
}
