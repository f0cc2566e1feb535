//! Definitions and tables that persist from one input to the next, as at a prompt.
//!
//! An expression is compiled as a program of its own, with only the definitions that it needs. Invariant: a text keeps
//! its [`FileId`] for good, so a draw, whose key is its place, keeps its value.

mod definitions;
mod names;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use rw_data::Shelf;
use rw_ir::{ColumnSchema, FileId, Name, Schema, Span, Statistics, TableId, Type};
use rw_syntax::ast::{Comparison, Expr, ExprKind, Module, Statement, StatementKind};
use rw_syntax::{Sources, did_you_mean};

use self::definitions::Definitions;
use self::names::Names;
use crate::claims::Proved;
use crate::session::Purpose;
use crate::timings::Stopwatch;
use crate::{Blame, Error, Options, Outcome, Session, Source};

/// Use it within [`on_big_stack`](crate::on_big_stack). A clone is cheap, and shares the open tables, so a change can be
/// tried on one and kept only if it works.
#[derive(Clone)]
pub struct Workspace {
    pub options: Options,
    sources: Sources,
    definitions: Definitions,
    shelf: Shelf,
    proved: Proved,
}

/// The expression that an input ends in. Its names are looked up when it is used.
#[derive(Clone, Debug)]
pub struct Expression(Expr);

impl Expression {
    /// The pair `(A, B)`, if this is `A == B`.
    pub fn sides(&self) -> Option<Expression> {
        let ExprKind::Compare(left, rest) = &self.0.kind else { return None };
        let [(Comparison::Eq, right)] = &rest[..] else { return None };
        Some(self.with(ExprKind::Tuple(vec![(**left).clone(), right.clone()])))
    }

    /// The first elements of this list.
    pub fn head(&self, count: i64) -> Expression {
        let end = Some(self.with(ExprKind::Int(count)).0.into());
        self.with(ExprKind::Slice { list: self.0.clone().into(), start: None, end })
    }

    fn with(&self, kind: ExprKind) -> Expression {
        Expression(Expr { kind, span: self.0.span })
    }
}

pub struct OpenTable {
    /// With one column for each field of a row, of that field's type.
    pub schema: Schema,
    pub rows: u64,
    pub path: PathBuf,
}

impl Workspace {
    pub fn new(options: Options) -> Workspace {
        let (sources, definitions) = (Sources::new(), Definitions::default());
        Workspace { options, sources, definitions, shelf: Shelf::default(), proved: Proved::default() }
    }

    /// Checks an input and adds its definitions, which are computed only where they are used. Gives the expression that
    /// it ends in, if any, unchecked. An error changes nothing.
    pub fn add(&mut self, source: &Source) -> Result<Option<Expression>, Error> {
        let mut next = self.clone();
        let file = next.sources.add(&*source.name, &*source.text);
        let rejected = |found| Error::rejected(rw_syntax::Error::Program(found), next.sources.clone());
        let mut statements = rw_syntax::parse(file, &source.text).map_err(rejected)?.statements;
        let result = match statements.pop() {
            Some(Statement { kind: StatementKind::Expr(result), .. }) => Some(Expression(result)),
            last => {
                statements.extend(last);
                None
            }
        };
        if !statements.is_empty() {
            next.define(file, statements)?;
        }
        *self = next;
        Ok(result)
    }

    /// Likewise, but its assignments and loops are run now, so that one that fails leaves its `var` as it was.
    pub fn add_and_run(&mut self, source: &Source) -> Result<Option<Expression>, Error> {
        let mut next = self.clone();
        let result = next.add(source)?;
        let file = next.sources.add(&*source.name, &*source.text);
        let own = next.definitions.statements().filter(|statement| statement.span.file == file);
        let read = |(name, span)| Expr { kind: ExprKind::Name(name), span };
        let assigned = own.flat_map(|own| Names::of(own).assigned.into_iter().map(|name| (name, own.span)));
        let assigned: Vec<_> = assigned.collect::<BTreeMap<_, _>>().into_iter().map(read).collect();
        if let Some(span) = assigned.first().map(|first| first.span) {
            next.run(&Expression(Expr { kind: ExprKind::Tuple(assigned), span }))?;
        }
        *self = next;
        Ok(result)
    }

    fn define(&mut self, file: FileId, statements: Vec<Statement>) -> Result<(), Error> {
        statements.iter().for_each(|statement| self.definitions.forget_replaced_by(statement));
        let first = self.definitions.len();
        statements.into_iter().for_each(|statement| self.definitions.push(statement));
        let session = self.open_from(first, nothing(file))?;
        let terms = &session.program().terms;
        let mut claims = terms.laws.iter().map(|law| law.span).chain(terms.inverses.iter().map(|own| own.span));
        let modules_have_claims =
            claims.any(|span| self.definitions.statements().all(|own| own.span.file != span.file));
        self.sources = session.into_sources();
        if modules_have_claims {
            self.definitions.keep_modules_from(first);
        }
        Ok(())
    }

    /// The program that has this result.
    pub fn open(&self, result: &Expression) -> Result<Session<'_>, Error> {
        self.open_from(self.definitions.len(), result.0.clone())
    }

    /// The program that has the rules and inverses, and a trivial result.
    pub fn open_rules(&self) -> Result<Session<'_>, Error> {
        self.open(&Expression(nothing(FileId::default())))
    }

    pub fn run(&self, result: &Expression) -> Result<Outcome, Error> {
        let stopwatch = Stopwatch::start();
        self.open(result)?.run(stopwatch)
    }

    fn open_from(&self, first: usize, result: Expr) -> Result<Session<'_>, Error> {
        let module = Module { span: result.span, statements: self.definitions.program(first, result) };
        let declared: Vec<_> = params_of(&module.statements).collect();
        let mut params = self.options.params.clone();
        params.retain(|(name, _)| declared.contains(&&**name));
        let sources = self.sources.clone();
        Session::elaborate(Purpose::Run, &self.options, sources, &self.shelf, |sources, files| {
            rw_syntax::elaborate_module(sources, &module, files, &params)
        })?
        .with_claims_proved(&self.proved)
    }

    /// Fails if the options give a value to a `param` that has not been declared.
    pub fn check_params(&self) -> Result<(), Error> {
        let declared = || params_of(self.definitions.statements());
        match self.options.params.iter().find(|(name, _)| declared().all(|param| param != name)) {
            Some((name, _)) => {
                let message = format!("the program has no param `{name}` to set");
                Err(Error::new(Blame::Call, message, did_you_mean(name, declared())))
            }
            None => Ok(()),
        }
    }

    pub fn names(&self) -> BTreeSet<Name> {
        self.definitions.names()
    }

    /// The name and the text of each rule that has been stated.
    pub fn rules(&self) -> impl Iterator<Item = (&str, &str)> {
        self.definitions.statements().filter_map(|statement| match &statement.kind {
            StatementKind::Rule(rule) => Some((&*rule.name.name, self.sources.snippet(statement.span)?)),
            _ => None,
        })
    }

    /// The names that now stand for input tables.
    pub fn table_names(&self) -> Vec<Name> {
        self.names().into_iter().filter(|name| self.declaration(name).is_some()).collect()
    }

    /// The input table that a name stands for, as its file is now.
    pub fn table(&self, name: &Name) -> Result<Option<OpenTable>, Error> {
        let Some(span) = self.declaration(name) else { return Ok(None) };
        let session = self.open(&Expression(Expr { kind: ExprKind::Name(name.clone()), span }))?;
        let mut schemas = (0..).map(TableId).zip(session.program().terms.schemas());
        let path = self.options.locations.find(name)?;
        let found = schemas.find(|(_, schema)| schema.name == *name);
        let Type::List(row, _) = session.program().result_type() else { return Ok(None) };
        Ok(found.map(|(id, schema)| {
            let column = |(field, ty): (Range<usize>, &Type)| ColumnSchema {
                ty: ty.clone(),
                ..schema.columns[field.start].clone()
            };
            let columns = schema.fields().into_iter().zip(row.fields()).map(column).collect();
            OpenTable { schema: Schema { name: name.clone(), columns }, rows: session.tables().row_count(id), path }
        }))
    }

    /// The input table that an expression is just the name of.
    pub fn table_named_by(&self, expression: &Expression) -> Result<Option<OpenTable>, Error> {
        if let ExprKind::Name(name) = &expression.0.kind { self.table(name) } else { Ok(None) }
    }

    /// The text of the `fn` that an expression is just the name of.
    pub fn function_named_by(&self, expression: &Expression) -> Option<&str> {
        let ExprKind::Name(name) = &expression.0.kind else { return None };
        let found = self.definitions.find(name).filter(|own| matches!(own.kind, StatementKind::Function { .. }))?;
        self.sources.snippet(found.span)
    }

    fn declaration(&self, table: &Name) -> Option<Span> {
        self.definitions.find(table).filter(|own| matches!(own.kind, StatementKind::Table { .. })).map(|own| own.span)
    }
}

fn nothing(file: FileId) -> Expr {
    Expr { kind: ExprKind::Bool(true), span: Span { file, start: 0, end: 0 } }
}

fn params_of<'a>(statements: impl IntoIterator<Item = &'a Statement>) -> impl Iterator<Item = &'a str> {
    statements.into_iter().filter_map(|statement| match &statement.kind {
        StatementKind::Param { name, .. } => Some(&*name.name),
        _ => None,
    })
}
