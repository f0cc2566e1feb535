//! Blocks, bindings and assignment.

use std::rc::Rc;

use rw_ir::{Span, TermId, Type};

use super::builtins::PRELUDE;
use super::recovery::mark_faulty;
use super::scope::{Closure, Meaning};
use super::stop::{Cause, counted, shown};
use super::widen::widest;
use super::{Elaborator, Outcome, Scope, Stop, Value};
use crate::Diagnostic;
use crate::ast::{Expr, ExprKind, Module, Pattern, PatternKind, Statement, StatementKind};

impl Elaborator<'_> {
    pub(super) fn program(&mut self, module: &Module) -> Outcome<TermId> {
        self.terms.span = module.statements.last().map_or(module.span, |last| last.span);
        let result = self.block_value(&mut Scope::default(), &module.statements, true)?;
        self.check_params_were_used()?;
        let result = self.term_of(&result)?;
        self.settle(result)
    }

    /// The value of statements that end in an expression.
    pub(super) fn block_value(&mut self, scope: &mut Scope, statements: &[Statement], is_top: bool) -> Outcome<Value> {
        if let [earlier @ .., Statement { kind: StatementKind::Expr(result), .. }] = statements {
            let earlier = self.statements(scope, earlier, is_top);
            return self.after(earlier, |this| this.value(scope, result));
        }
        let what = if is_top { "program" } else { "block" };
        let help = match statements.last().map(|last| &last.kind) {
            Some(StatementKind::If { .. }) => "an `if` with braces has no value: write `if c then a else b`",
            _ => "end it with an expression, such as the name of what it computes",
        };
        let span = statements.last().map_or(self.terms.span, |last| self.place(last.span));
        // The values in the branches of a last `if` were meant as the result, so they are not reported as unused.
        if is_top && !matches!(statements.last(), Some(Statement { kind: StatementKind::If { .. }, .. })) {
            self.statements(scope, statements, is_top)?;
        }
        let error = Diagnostic::error(format!("this {what} has no result")).label(span, "this is not an expression");
        Err(Stop::new(Cause::Text, error.help(help)))
    }

    pub(super) fn statements(&mut self, scope: &mut Scope, statements: &[Statement], is_top: bool) -> Outcome<()> {
        let done = self.gather(statements, |this, statement| {
            this.at(statement.span, |this| this.metered(|this| this.statement(scope, statement, is_top)))
                .inspect_err(|_| mark_faulty(scope, statement))
        });
        done.map(drop)
    }

    /// Statements in braces: their names end with them, and their assignments stay.
    pub(super) fn nested(&mut self, scope: &mut Scope, mut inner: Scope, statements: &[Statement]) -> Outcome<()> {
        self.statements(&mut inner, statements, false)?;
        scope.update_from(&inner);
        Ok(())
    }

    fn statement(&mut self, scope: &mut Scope, statement: &Statement, is_top: bool) -> Outcome<()> {
        let refusal = match &statement.kind {
            StatementKind::Table { .. } | StatementKind::Param { .. } | StatementKind::Use(_) if !is_top => {
                self.error("`table`, `param` and `use` belong at the top level of a file", "this is inside a block")
            }
            StatementKind::Table { name, columns } => return self.table(scope, name, columns),
            StatementKind::Param { name, default } => return self.param(scope, name, default),
            StatementKind::Use(path) => return self.import(scope, path),
            StatementKind::Let { pattern, value } => {
                let value = self.value(scope, value)?;
                return self.bind_named(scope, pattern, value);
            }
            StatementKind::Var { name, value } => {
                let value = self.term(scope, value)?;
                self.name(value, &name.name, name.span);
                scope.declare_variable(name.name.clone(), name.span, value);
                return Ok(());
            }
            StatementKind::Assign { target, operator, value } => {
                let value = match operator {
                    Some(operator) => self.arithmetic_expression(scope, *operator, target, value)?,
                    None => self.term(scope, value)?,
                };
                return self.assign(scope, target, value);
            }
            StatementKind::For { pattern, source, body } => return self.for_loop(scope, pattern, source, body),
            StatementKind::While { condition, body } => return self.while_loop(scope, condition, body),
            StatementKind::If { condition, then, otherwise } => return self.branch(scope, condition, then, otherwise),
            StatementKind::Function { name, function } => {
                let closure =
                    Closure { name: Some(name.name.clone()), function: function.clone(), scope: scope.clone() };
                scope.define(name.name.clone(), name.span, Value::Function(Rc::new(closure)));
                return Ok(());
            }
            StatementKind::Rule(_) | StatementKind::Inverse(_) if !is_top => {
                self.error("`rule` and `inverse` belong at the top level of a file", "this is inside a block")
            }
            StatementKind::Rule(rule) => return self.rule(scope, rule),
            StatementKind::Inverse(inverse) => return self.inverse(scope, inverse),
            StatementKind::Expr(expr) => {
                self.value(scope, expr)?;
                self.error("this value is not used", "only the last expression is the result")
                    .help("name it with `let`, or give several results in a record: `{a = …, b = …}`")
            }
        };
        Err(Stop::new(Cause::Text, refusal))
    }

    fn name(&mut self, term: TermId, name: &rw_ir::Name, span: Span) {
        if span.file != PRELUDE && !self.terms.args(term).is_empty() {
            self.terms.name_term(term, name.clone());
        }
    }

    /// Binds a pattern, and records the name for `explain`.
    pub(super) fn bind_named(&mut self, scope: &mut Scope, pattern: &Pattern, value: Value) -> Outcome<()> {
        if let (Some(name), Value::Term(term)) = (pattern.name(), &value) {
            self.name(*term, name, pattern.span);
        }
        self.bind(scope, pattern, value)
    }

    pub(super) fn bind(&mut self, scope: &mut Scope, pattern: &Pattern, value: Value) -> Outcome<()> {
        match &pattern.kind {
            PatternKind::Wildcard => {}
            PatternKind::Name(name) => scope.define(name.clone(), pattern.span, value),
            PatternKind::Tuple(patterns) => {
                let parts = self.at(pattern.span, |this| this.unpack(value, patterns.len()))?;
                patterns.iter().zip(parts).try_for_each(|(pattern, part)| self.bind(scope, pattern, part))?;
            }
        }
        Ok(())
    }

    fn unpack(&mut self, value: Value, count: usize) -> Outcome<Vec<Value>> {
        if let Value::Stream(stream) = &value
            && stream.is_written_out()
            && stream.leaves.len() == count
        {
            return Ok(stream.leaves.iter().map(|leaf| leaf.value.clone()).collect());
        }
        let whole = self.present_term_of(&value)?;
        let parts = match self.ty(whole) {
            Type::Never => vec![whole; count],
            Type::Tuple(fields) if fields.len() == count => self.fields(whole),
            Type::List(_, rw_ir::Extent::Fixed(length)) if length == count => self.written_out(whole),
            ty => {
                let title = format!("cannot unpack a value of type {} into {}", shown(&ty), counted(count, "name"));
                let help = (ty.is_scalar()).then_some("a dictionary gives its keys; `items(d)` gives keys and values");
                return Err(self.error(title, "this needs a tuple of that size").maybe_help(help).into());
            }
        };
        Ok(parts.into_iter().map(Value::Term).collect())
    }

    fn assign(&mut self, scope: &mut Scope, target: &Expr, value: TermId) -> Outcome<()> {
        let (whole, changed) = match &target.kind {
            ExprKind::Name(name) => return self.at(target.span, |this| this.set_variable(scope, name, value)),
            ExprKind::Field(whole, name) => {
                let old = self.present(scope, whole)?;
                let position = self.at(name.span, |this| this.field_position(old, &name.name))?;
                (whole, self.with_field(old, position, value)?)
            }
            ExprKind::Index(whole, key) => {
                let (old, key) = (self.present(scope, whole)?, self.term(scope, key)?);
                (whole, self.at(target.span, |this| this.with_part(old, key, value))?)
            }
            ExprKind::Tuple(targets) => {
                let parts = self.at(target.span, |this| this.unpack(value.into(), targets.len()))?;
                return targets.iter().zip(parts).try_for_each(|(target, part)| {
                    let part = self.term_of(&part)?;
                    self.assign(scope, target, part)
                });
            }
            _ => {
                let error = Diagnostic::error("this cannot be assigned")
                    .label(self.place(target.span), "this is not a `var`, or a part of one");
                return Err(Stop::new(Cause::Text, error.help("to compare two values, use `==`")));
            }
        };
        self.assign(scope, whole, changed)
    }

    fn set_variable(&mut self, scope: &mut Scope, name: &str, value: TermId) -> Outcome<()> {
        let Some(binding) = scope.find(name) else {
            let error = self.error(format!("`{name}` is not declared"), "this is assigned");
            let slip = crate::did_you_mean(name, scope.bindings().map(|binding| &*binding.name));
            let help = format!("declare it with `let {name} = …`, or with `var {name} = …` if it will change");
            return Err(Stop::new(Cause::Text, error.help(slip.unwrap_or(help))));
        };
        let declared = self.place(binding.span);
        let (title, help) = match binding.meaning {
            Meaning::Variable(slot) if slot >= scope.first_own => {
                let (old, new) = (self.ty(scope.variables[slot]), self.ty(value));
                let Some(ty) = widest(&old, &new) else {
                    let title = format!("`{name}` has type {}, and cannot be given {}", shown(&old), shown(&new));
                    let error = self.error(title, "a `var` keeps its type").secondary(declared, "declared here");
                    return Err(error.help("start it with a value of the type that it will have").into());
                };
                let value = self.widen(value, &ty)?;
                scope.set(slot, value);
                return Ok(());
            }
            Meaning::Faulty => return Err(self.echo(name)),
            Meaning::Variable(_) => (
                format!("`{name}` cannot be assigned from inside a function or `do` block"),
                "give the new value as the result, and assign that".into(),
            ),
            Meaning::Constant(_) => (
                format!("`{name}` is not a `var`, so it cannot be assigned"),
                format!("declare it as `var {name} = …`"),
            ),
        };
        Err(Stop::new(Cause::Text, self.error(title, "assigned here").secondary(declared, "declared here").help(help)))
    }

    fn branch(
        &mut self,
        scope: &mut Scope,
        condition: &Expr,
        then: &[Statement],
        otherwise: &[Statement],
    ) -> Outcome<()> {
        let test = self.test(scope, condition)?;
        let run = |this: &mut Self, condition, statements| {
            let mut after = scope.clone();
            this.assuming(condition, |this| this.nested(&mut after, scope.clone(), statements)).map(|()| after)
        };
        let fails = self.not(test.term);
        if let Some(holds) = self.terms.as_bool(test.term) {
            let (taken, other) = if holds { (then, otherwise) } else { (otherwise, then) };
            let always = self.terms.bool(true);
            self.ruled_out(&test, |this| run(this, always, other))?;
            *scope = run(self, always, taken)?;
            return Ok(());
        }
        let ends =
            self.gather([(test.term, then), (fails, otherwise)], |this, (holds, body)| run(this, holds, body))?;
        for (slot, (&a, &b)) in ends[0].variables.iter().zip(ends[1].variables.iter()).enumerate() {
            scope.set(slot, if a == b { a } else { self.choose(test.term, a, b)? });
        }
        Ok(())
    }
}
