//! The errors for names that stand for nothing, with a guess at what was meant.

use std::iter::once;

use rw_ir::{Name, Span, Type};

use super::builtins::{habit_advice, is_foreign_module, method_advice, public_names, table_advice};
use super::dictionaries::is_dictionary;
use super::stop::{Cause, listed, shown};
use super::{Elaborator, Outcome, Scope, Stop, Value};
use crate::ast::{Expr, ExprKind, Ident};
use crate::diagnostic::nearest;
use crate::parse::is_plain_name;
use crate::{Diagnostic, did_you_mean};

/// How the advice for an unknown name starts when no name is like it.
const DEFINE_IT: &str = "define it before this line";

/// Replaces the advice for an unknown name, which suggests a table.
pub fn advised<T>(outcome: Outcome<T>, advice: &str) -> Outcome<T> {
    outcome.map_err(|mut stop| {
        let diagnostics = once(&mut stop.diagnostic).chain(stop.further.iter_mut().map(|(_, further)| further));
        for help in diagnostics.filter_map(|error| error.help.as_mut()).filter(|help| help.starts_with(DEFINE_IT)) {
            *help = advice.into();
        }
        stop
    })
}

/// How a field of `record` is read.
fn access(record: &str, field: &str) -> String {
    if is_plain_name(field) { format!("{record}.{field}") } else { format!("{record}[{field:?}]") }
}

/// The names of a record's fields.
fn field_names(ty: &Type) -> impl Iterator<Item = &str> {
    let fields = if let Type::Record(fields) = ty { &fields[..] } else { &[] };
    fields.iter().map(|(name, _)| &**name)
}

impl Elaborator<'_> {
    pub(super) fn unknown_name(&self, scope: &Scope, name: &str) -> Box<Stop> {
        if scope.function.as_deref() == Some(name) {
            let error = self.error(format!("`{name}` cannot call itself"), "functions are not recursive");
            return Stop::new(Cause::Text, error.help("use a `while` loop over `var`s"));
        }
        let help = self
            .column_advice(scope, name)
            .or_else(|| habit_advice(name))
            .or_else(|| did_you_mean(name, scope.bindings().map(|binding| &*binding.name)))
            .or_else(|| did_you_mean(name, public_names()))
            .unwrap_or_else(|| format!("{DEFINE_IT}, or if it is an input, declare `table {name}`"));
        Stop::new(Cause::Text, self.error(format!("unknown name `{name}`"), "this is not defined").help(help))
    }

    /// Advice on a column that is named by itself, as in SQL.
    fn column_advice(&self, scope: &Scope, name: &str) -> Option<String> {
        let has_it = |ty: &Type| field_names(ty).any(|field| field == name);
        scope.bindings().find_map(|binding| {
            let Value::Term(term) = scope.value_of(binding)? else { return None };
            let (owner, ty) = (&binding.name, self.terms.ty(term));
            if has_it(ty) {
                return Some(format!("`{owner}` has such a field: write `{owner}.{name}`"));
            }
            let help = format!("it is a column of `{owner}`: write `x.{name} for x in {owner}`");
            ty.element().is_some_and(has_it).then_some(help)
        })
    }

    /// Refuses `np.exp` and the like, unless the program has defined that name.
    pub(super) fn refuse_foreign_module(&self, scope: &Scope, whole: &Expr, member: &Ident) -> Outcome<()> {
        let (mut root, name) = (whole, &*member.name);
        while let ExprKind::Field(inner, _) = &root.kind {
            root = inner;
        }
        let ExprKind::Name(module) = &root.kind else { return Ok(()) };
        if !is_foreign_module(module) || scope.find(module).is_some() {
            return Ok(());
        }
        let help = if public_names().chain(["inf", "nan"]).any(|builtin| builtin == name) {
            format!("`{name}` is built in, and needs no prefix")
        } else {
            habit_advice(name).unwrap_or("the built-in functions need no prefix: write `sqrt(x)`, `dot(a, b)`".into())
        };
        let span = Span { end: member.span.end, ..root.span };
        let error = Diagnostic::error(format!("there is no module `{module}`")).label(span, "this is from Python");
        Err(Stop::new(Cause::Text, error.help(help)))
    }

    /// The error for `value.name`, where the value is not a record.
    pub(super) fn no_fields(&self, ty: &Type, name: &str) -> Diagnostic {
        if let Type::List(row, _) = ty
            && matches!(**row, Type::Record(_))
            && !is_dictionary(ty)
        {
            let column = |column| format!("take a column from each row: `[{} for x in …]`", access("x", column));
            let help = (field_names(row).find(|&own| own == name).map(column))
                .or_else(|| table_advice(name))
                .or_else(|| nearest(name, field_names(row)).map(column));
            return self.error(format!("a table has no field `{name}`"), "a table is a list of rows").maybe_help(help);
        }
        let help =
            method_advice(name).or_else(|| is_dictionary(ty).then(|| format!("look a key up with `[{name:?}]`")));
        let title = format!("a value of type {} has no field `{name}`", shown(ty));
        self.error(title, "only records have fields").maybe_help(help)
    }

    /// The error for a name that is not among the fields, columns or members, as `noun` calls them.
    pub(super) fn no_such(&self, noun: &str, names: &[Name], name: &str) -> Diagnostic {
        let names = || names.iter().map(|name| &**name);
        let help = match nearest(name, names()) {
            Some(meant) if is_plain_name(meant) => format!("did you mean `{meant}`?"),
            Some(meant) => format!("did you mean `{meant}`? It is read as `{}`", access("x", meant)),
            None => format!("the {noun}s are {}", listed(names())),
        };
        self.error(format!("there is no {noun} `{name}`"), format!("no such {noun}")).help(help)
    }
}
