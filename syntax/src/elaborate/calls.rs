//! Names and calls. A function is elaborated afresh at each call.

use rw_ir::{Name, Span, TermId};

use super::builtins::{self, PRELUDE};
use super::scope::Closure;
use super::stop::{counted, listed};
use super::{Elaborator, Outcome, Scope, Value};
use crate::ast::{self, Expr, ExprKind};
use crate::{Diagnostic, did_you_mean};

#[derive(Clone)]
pub struct Argument {
    pub name: Option<Name>,
    pub value: Value,
    pub span: Span,
}

/// What a function takes.
pub struct Signature<'a> {
    pub name: &'a str,
    /// The name of each parameter, and whether it has a default.
    pub parameters: Vec<(&'a str, bool)>,
    /// After how many parameters any further unnamed arguments are collected.
    pub rest_after: Option<usize>,
}

impl Signature<'_> {
    fn advice(&self) -> String {
        let written = |&(name, optional): &(&str, bool)| if optional { format!("{name} = …") } else { name.into() };
        let mut parts: Vec<String> = self.parameters.iter().map(written).collect();
        if let Some(position) = self.rest_after {
            parts.insert(position, "…".into());
        }
        format!("it is called as `{}({})`", self.name, parts.join(", "))
    }
}

impl Elaborator<'_> {
    pub(super) fn resolve(&mut self, scope: &Scope, name: &str, span: Span) -> Outcome<Value> {
        if let Some(binding) = scope.find(name) {
            return scope.value_of(binding).ok_or_else(|| self.echo(name));
        }
        if let Some(builtin) = self.builtin(name).filter(|_| span.file == PRELUDE || !name.starts_with('_')) {
            return Ok(builtin);
        }
        Err(self.unknown_name(scope, name))
    }

    pub(super) fn call_expression(
        &mut self,
        scope: &Scope,
        callee: &Expr,
        arguments: &[ast::Argument],
        span: Span,
    ) -> Outcome<Value> {
        let function = self.value(scope, callee)?;
        if let Value::Term(term) = function {
            let mut error = self.at(callee.span, |this| this.expected("a function", term));
            if let ExprKind::Name(name) = &callee.kind
                && let Some(binding) = scope.find(name).filter(|_| self.builtin(name).is_some())
            {
                error = error.secondary(binding.span, format!("this hides the built-in `{name}`")).help("rename it");
            }
            return Err(error.into());
        }
        let given = self.gather(arguments, |this, ast::Argument { name, value }| {
            let name = name.as_ref().map(|name| name.name.clone());
            Ok(Argument { name, span: this.place(value.span), value: this.value(scope, value)? })
        })?;
        // The end tells apart the calls in `f(a)(b)`, which start together.
        let site = i64::from(span.file.0) << 32 | i64::from(span.end);
        let outer = self.call_path;
        self.call_path = rw_runtime::random::mix(outer as i64, site) as u64;
        let result = self.call(&function, given);
        self.call_path = outer;
        result
    }

    /// Calls a function of the prelude that an operator stands for.
    pub(super) fn call_prelude(&mut self, name: &str, operands: &[TermId]) -> Outcome<TermId> {
        let function = self.resolve(&Scope::default(), name, Span { file: PRELUDE, ..Span::default() })?;
        let argument = |&term: &TermId| Argument { name: None, value: term.into(), span: self.terms.span };
        let result = self.call(&function, operands.iter().map(argument).collect())?;
        self.term_of(&result)
    }

    pub(super) fn call(&mut self, function: &Value, arguments: Vec<Argument>) -> Outcome<Value> {
        // A built-in would take a failure of no type for a zero or an empty list, and so lose it.
        let fails = |argument: &&Argument| matches!(argument.value, Value::Term(term) if self.is_untyped_failure(term));
        if let Some(argument) = arguments.iter().filter(|argument| argument.name.is_none()).find(fails) {
            return Ok(argument.value.clone());
        }
        match function {
            Value::Function(closure) => self.inline(closure, arguments),
            Value::Builtin(builtin) => self.call_builtin(*builtin, arguments).map(Value::Term),
            Value::Unknown(unknown) => self.call_unknown(unknown, arguments).map(Value::Term),
            _ => Err(self.error("this cannot be called", "it is not a function").into()),
        }
    }

    fn inline(&mut self, closure: &Closure, arguments: Vec<Argument>) -> Outcome<Value> {
        let function = &closure.function;
        let parameters = function.parameters.iter();
        let parameters = parameters.map(|own| (own.pattern.name().map_or("_", |name| &**name), own.default.is_some()));
        let name = closure.name.as_deref().unwrap_or("f");
        let signature = Signature { name, parameters: parameters.collect(), rest_after: None };
        let (matched, _) = self.match_arguments(&signature, arguments)?;
        let mut scope = closure.scope.body();
        scope.function = closure.name.clone().or(scope.function);
        for (parameter, argument) in function.parameters.iter().zip(matched) {
            let value = match (argument, &parameter.default) {
                (Some(argument), _) => argument.value,
                (None, Some(default)) => self.value(&scope, default)?,
                (None, None) => continue,
            };
            self.bind(&mut scope, &parameter.pattern, value)?;
        }
        self.value(&scope, &function.body).map_err(|mut stop| {
            if !stop.cause.is_whatever_the_types() && closure.name.is_some() {
                self.note_call(&mut stop.diagnostic, &signature, function.body.span.file == PRELUDE);
            }
            stop
        })
    }

    /// Adds the call to an error that arose inside a function, since its arguments may be the cause.
    fn note_call(&self, error: &mut Diagnostic, signature: &Signature, is_builtin: bool) {
        const MOST_LABELS: usize = 4;
        let here = self.terms.span;
        let is_written = self.sources.snippet(here).is_some_and(|call| call.contains(&format!("{}(", signature.name)));
        if is_builtin && is_written && error.labels.first().is_some_and(|label| label.span == here) {
            error.help.get_or_insert_with(|| signature.advice());
        } else if !is_builtin && error.labels.len() < MOST_LABELS && error.labels.iter().all(|own| own.span != here) {
            error.labels.push(crate::Label { span: here, text: format!("in this call of `{}`", signature.name) });
        }
    }

    /// The argument for each parameter, and those left over. Only a parameter with a default may have none.
    pub(super) fn match_arguments(
        &self,
        signature: &Signature,
        arguments: Vec<Argument>,
    ) -> Outcome<(Vec<Option<Argument>>, Vec<Argument>)> {
        let Signature { name: function, parameters, rest_after } = signature;
        let refuse =
            |title: String, span, label: &str| Diagnostic::error(title).label(span, label).help(signature.advice());
        let (mut matched, mut rest, mut next) = (vec![None; parameters.len()], Vec::new(), 0);
        let count = arguments.len();
        for argument in arguments {
            let position = match &argument.name {
                Some(name) => parameters.iter().position(|(own, _)| own == &&**name).ok_or_else(|| {
                    let slip = did_you_mean(name, parameters.iter().map(|(own, _)| *own))
                        .or_else(|| builtins::argument_advice(function, name));
                    refuse(format!("`{function}` has no parameter `{name}`"), argument.span, "given here")
                        .maybe_help(slip)
                })?,
                None if Some(next) == *rest_after => {
                    rest.push(argument);
                    continue;
                }
                None if next == parameters.len() => {
                    let title = format!("`{function}` takes {}, but is given {count}", counted(next, "argument"));
                    return Err(refuse(title, argument.span, "this is one too many").into());
                }
                None => {
                    next += 1;
                    next - 1
                }
            };
            let span = argument.span;
            if matched[position].replace(argument).is_some() {
                let title = format!("`{function}` is given `{}` twice", parameters[position].0);
                return Err(refuse(title, span, "again here").into());
            }
        }
        let absent = parameters.iter().zip(&matched).filter(|((_, optional), given)| !optional && given.is_none());
        let absent = listed(absent.map(|((name, _), _)| *name));
        if absent.is_empty() {
            return Ok((matched, rest));
        }
        Err(refuse(format!("this call of `{function}` lacks {absent}"), self.terms.span, "too few arguments").into())
    }
}
