//! Takes checks out of loops, which can then be vectorised.
//!
//! Where the first step that would fail a check is known beforehand, the loop stops short of that step, and the check
//! is made after it.

use std::collections::BTreeSet;
use std::slice;

use crate::code::{Binary, Expr, For, Local, Statement, Unary, locals_defined, locals_read, walk};
use crate::lowerer::Lowerer;

/// The variables that differ between the steps of a loop, apart from its index.
fn varying(each: &For) -> BTreeSet<Local> {
    let mut varying = locals_defined(&each.body);
    walk(&each.body, &mut |statement| {
        if let Statement::Assign(local, _) | Statement::Reduce(local, ..) = statement {
            varying.insert(*local);
        }
    });
    varying
}

/// The step from which a statement fails, if it is a check of the index against a length, or of something invariant.
fn first_failure(statement: &Statement, each: &For, varying: &BTreeSet<Local>) -> Option<Expr> {
    let Statement::If { condition, rare: true, then, otherwise } = statement else { return None };
    let only_fails = otherwise.is_empty() && matches!(then.last()?, Statement::Return(_) | Statement::Exit(_));
    if !only_fails || !locals_read(slice::from_ref(statement)).is_disjoint(varying) {
        return None;
    }
    let index = Expr::Local(each.index);
    let is_invariant = |expr: &Expr| expr.is_atom() && *expr != index;
    match condition {
        Expr::Unary(Unary::Not, inside) => match &**inside {
            Expr::Binary(Binary::Below, operands) if operands[0] == index && is_invariant(&operands[1]) => {
                Some(operands[1].clone())
            }
            _ => None,
        },
        Expr::Binary(_, operands) if operands.iter().all(is_invariant) => {
            Some(condition.select(&each.start, &each.end))
        }
        _ => None,
    }
}

impl Lowerer<'_> {
    /// Shortens a loop that is about to be emitted, and gives what must follow it.
    pub fn take_checks(&mut self, each: &mut For) -> Option<Statement> {
        let (varying, end) = (varying(each), each.end.clone());
        let (mut checks, mut stop) = (Vec::new(), end.clone());
        for statement in std::mem::take(&mut each.body) {
            match first_failure(&statement, each, &varying) {
                Some(step) => {
                    stop = stop.binary(Binary::Min, step);
                    checks.push(statement);
                }
                None => each.body.push(statement),
            }
        }
        if checks.is_empty() {
            return None;
        }
        each.end = self.define("checked", stop.binary(Binary::Max, &each.start));
        if locals_read(&checks).contains(&each.index) {
            checks.insert(0, Statement::Define(each.index, each.end.clone()));
        }
        Some(Statement::If { condition: each.end.less(end), rare: true, then: checks, otherwise: Vec::new() })
    }
}
