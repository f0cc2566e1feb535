//! The statements given so far, and the part of them that a further one needs.

use std::collections::{BTreeSet, HashSet};

use rw_ir::Name;
use rw_syntax::ast::{Expr, ExprKind, Pattern, PatternKind, Statement, StatementKind};

use super::names::Names;

#[derive(Clone, Default)]
pub(super) struct Definitions(Vec<Definition>);

#[derive(Clone)]
struct Definition {
    statement: Statement,
    names: Names,
    /// Whether it brings rules or inverses, which matter where nothing names them.
    has_claims: bool,
}

impl Definitions {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// A rule or an inverse replaces the earlier ones of its name.
    pub fn forget_replaced_by(&mut self, later: &Statement) {
        self.0.retain(|Definition { statement: earlier, .. }| match (&earlier.kind, &later.kind) {
            (StatementKind::Rule(a), StatementKind::Rule(b)) => a.name.name != b.name.name,
            (StatementKind::Inverse(a), StatementKind::Inverse(b)) => a.function.name != b.function.name,
            _ => true,
        });
    }

    /// A name stands for one table, so declaring it again also gives earlier declarations the new types.
    pub fn push(&mut self, statement: Statement) {
        if let StatementKind::Table { name, .. } = &statement.kind {
            for Definition { statement: earlier, .. } in &mut self.0 {
                let is_same = matches!(&earlier.kind, StatementKind::Table { name: own, .. } if own.name == name.name);
                if is_same && earlier.span.file != statement.span.file {
                    *earlier = statement.clone();
                }
            }
        }
        let has_claims = matches!(statement.kind, StatementKind::Rule(_) | StatementKind::Inverse(_));
        self.0.push(Definition { names: Names::of(&statement), statement, has_claims });
    }

    /// Has every program use the modules that are named from this position on.
    pub fn keep_modules_from(&mut self, first: usize) {
        let uses = self.0[first..].iter_mut().filter(|own| matches!(own.statement.kind, StatementKind::Use(_)));
        uses.for_each(|own| own.has_claims = true);
    }

    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.0.iter().map(|own| &own.statement)
    }

    pub fn names(&self) -> BTreeSet<Name> {
        self.0.iter().flat_map(|own| own.names.defined.iter().cloned()).collect()
    }

    /// The statement that gave a name its present meaning.
    pub fn find(&self, name: &Name) -> Option<&Statement> {
        self.0.iter().rfind(|own| own.names.defined.contains(name)).map(|own| &own.statement)
    }

    /// A program of `result`, the definitions from the position `first` on, and whatever those need.
    ///
    /// Every other name is bound to `null`, which costs nothing and lets a message suggest it for a slip.
    pub fn program(&self, first: usize, result: Expr) -> Vec<Statement> {
        let result = Statement { span: result.span, kind: StatementKind::Expr(result) };
        let mut needed: HashSet<Name> = Names::of(&result).read;
        let mut statements = vec![result];
        for (position, Definition { statement, names, has_claims }) in self.0.iter().enumerate().rev() {
            let mut given = names.defined.iter().chain(&names.assigned);
            if position >= first || *has_claims || given.any(|name| needed.contains(name)) {
                needed.retain(|name| !names.defined.contains(name));
                needed.extend(names.read.iter().cloned());
                statements.push(statement.clone());
            } else {
                let span = statement.span;
                statements.extend(names.defined.iter().map(|name| {
                    let pattern = Pattern { kind: PatternKind::Name(name.clone()), span };
                    Statement { kind: StatementKind::Let { pattern, value: Expr { kind: ExprKind::Null, span } }, span }
                }));
            }
        }
        statements.reverse();
        statements
    }
}
