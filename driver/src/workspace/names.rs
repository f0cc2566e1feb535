//! Which names a statement takes from those before it, and which it gives to those after it.

use std::collections::HashSet;
use std::path::Path;

use rw_ir::Name;
use rw_syntax::ast::{
    Clause, Expr, ExprKind, Function, Generator, ModulePath, Pattern, PatternKind, RecordItem, Statement, StatementKind,
};

#[derive(Clone, Default)]
pub(super) struct Names {
    pub read: HashSet<Name>,
    /// The `var`s from outside that it may change. It reads them too.
    pub assigned: HashSet<Name>,
    /// While a statement is walked, this also holds the names that are bound around the current place.
    pub defined: Vec<Name>,
}

impl Names {
    pub fn of(statement: &Statement) -> Names {
        let mut names = Names::default();
        names.statement(statement);
        names
    }

    fn scoped(&mut self, walk: impl FnOnce(&mut Names)) {
        let outer = self.defined.len();
        walk(self);
        self.defined.truncate(outer);
    }

    fn block(&mut self, statements: &[Statement]) {
        self.scoped(|this| statements.iter().for_each(|statement| this.statement(statement)));
    }

    fn statement(&mut self, statement: &Statement) {
        match &statement.kind {
            StatementKind::Table { name, .. } => self.defined.push(name.name.clone()),
            StatementKind::Param { name, default: value } | StatementKind::Var { name, value } => {
                self.expr(value);
                self.defined.push(name.name.clone());
            }
            StatementKind::Use(ModulePath::Library(parts)) => self.defined.extend(parts.last().cloned()),
            StatementKind::Use(ModulePath::File(file)) => {
                self.defined.extend(Path::new(&**file).file_stem().map(|stem| stem.to_string_lossy().into()));
            }
            StatementKind::Let { pattern, value } => {
                self.expr(value);
                self.bind(pattern);
            }
            StatementKind::Assign { target, value, .. } => {
                self.exprs([target, value]);
                self.assign(target);
            }
            StatementKind::For { pattern, source, body } => self.scoped(|this| {
                this.expr(source);
                this.bind(pattern);
                this.block(body);
            }),
            StatementKind::While { condition, body } => {
                self.expr(condition);
                self.block(body);
            }
            StatementKind::If { condition, then, otherwise } => {
                self.expr(condition);
                self.block(then);
                self.block(otherwise);
            }
            StatementKind::Function { name, function } => {
                self.function(function);
                self.defined.push(name.name.clone());
            }
            StatementKind::Rule(rule) => self.scoped(|this| {
                this.defined.extend(rule.parameters.iter().map(|own| own.name.name.clone()));
                this.exprs([&rule.left, &rule.right].into_iter().chain(&rule.condition));
            }),
            StatementKind::Inverse(inverse) => self.scoped(|this| {
                this.mention(&inverse.function.name);
                this.defined.extend(inverse.parameters.iter().map(|own| own.name.name.clone()));
                this.exprs([&inverse.body].into_iter().chain(&inverse.condition));
            }),
            StatementKind::Expr(expr) => self.expr(expr),
        }
    }

    fn mention(&mut self, name: &Name) {
        if !self.defined.contains(name) {
            self.read.insert(name.clone());
        }
    }

    fn bind(&mut self, pattern: &Pattern) {
        match &pattern.kind {
            PatternKind::Wildcard => {}
            PatternKind::Name(name) => self.defined.push(name.clone()),
            PatternKind::Tuple(parts) => parts.iter().for_each(|part| self.bind(part)),
        }
    }

    fn assign(&mut self, target: &Expr) {
        match &target.kind {
            ExprKind::Name(name) if !self.defined.contains(name) => self.assigned.extend([name.clone()]),
            ExprKind::Field(whole, _) | ExprKind::Index(whole, _) => self.assign(whole),
            ExprKind::Tuple(parts) => parts.iter().for_each(|part| self.assign(part)),
            _ => {}
        }
    }

    fn function(&mut self, function: &Function) {
        self.exprs(function.parameters.iter().filter_map(|own| own.default.as_ref()));
        self.scoped(|this| {
            function.parameters.iter().for_each(|own| this.bind(&own.pattern));
            this.expr(&function.body);
        });
    }

    fn generator(&mut self, generator: &Generator) {
        for clause in &generator.clauses {
            match clause {
                Clause::If(condition) => self.expr(condition),
                Clause::For(pattern, value) | Clause::Let(pattern, value) => {
                    self.expr(value);
                    self.bind(pattern);
                }
            }
        }
        self.expr(&generator.element);
    }

    fn exprs<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &Expr) {
        use ExprKind::*;
        match &expr.kind {
            Null | Bool(_) | Int(_) | Real(_) | Text(_) => {}
            Name(name) => self.mention(name),
            Tuple(parts) | List(parts) => self.exprs(parts),
            Record(items) => {
                self.exprs(items.iter().map(|(RecordItem::Field(_, value) | RecordItem::Spread(value))| value));
            }
            Dict(entries) => self.exprs(entries.iter().flat_map(|(key, value)| [key, value])),
            Tag(_, payload) => self.exprs(payload.as_deref()),
            Generator(generator) | ListOf(generator) | DictOf(generator) => {
                self.scoped(|this| this.generator(generator));
            }
            Field(operand, _) | Negate(operand) | IsNull(operand) | Not(operand) => self.expr(operand),
            Index(a, b) | Arithmetic(_, a, b) | Coalesce(a, b) | And(a, b) | Or(a, b) => self.exprs([&**a, b]),
            Slice { list, start, end } => self.exprs([list].into_iter().chain(start).chain(end).map(|part| &**part)),
            Call(callee, arguments) => self.exprs(arguments.iter().map(|own| &own.value).chain([&**callee])),
            Compare(first, rest) => self.exprs(rest.iter().map(|(_, operand)| operand).chain([&**first])),
            If { condition, then, otherwise } => self.exprs([&**condition, then, otherwise]),
            Match(subject, arms) => {
                self.expr(subject);
                for arm in arms {
                    self.scoped(|this| {
                        arm.payload.iter().for_each(|payload| this.bind(payload));
                        this.expr(&arm.body);
                    });
                }
            }
            Block(statements) => self.block(statements),
            Lambda(function) => self.function(function),
        }
    }
}
