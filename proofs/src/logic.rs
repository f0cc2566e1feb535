//! Formulas, built so that what is already decided disappears.

use rustc_hash::FxHashSet;
use z3::ast::{Ast, Bool, Dynamic, Int};
use z3::{DeclKind, FuncDecl, Sort};

pub fn truth(value: bool) -> Bool {
    Bool::from_bool(value)
}

pub fn int(value: usize) -> Int {
    Int::from_u64(value as u64)
}

pub fn not(formula: &Bool) -> Bool {
    formula.as_bool().map_or_else(|| formula.not(), |value| truth(!value))
}

pub fn all(formulas: impl IntoIterator<Item = Bool>) -> Bool {
    joined(formulas, true, Bool::and)
}

pub fn any(formulas: impl IntoIterator<Item = Bool>) -> Bool {
    joined(formulas, false, Bool::or)
}

fn joined(formulas: impl IntoIterator<Item = Bool>, neutral: bool, join: fn(&[Bool]) -> Bool) -> Bool {
    let mut open: Vec<_> = formulas.into_iter().filter(|formula| formula.as_bool() != Some(neutral)).collect();
    if open.iter().any(|formula| formula.as_bool().is_some()) {
        return truth(!neutral);
    }
    if open.len() > 1 { join(&open) } else { open.pop().unwrap_or_else(|| truth(neutral)) }
}

pub fn and(a: &Bool, b: &Bool) -> Bool {
    all([a.clone(), b.clone()])
}

pub fn or(a: &Bool, b: &Bool) -> Bool {
    any([a.clone(), b.clone()])
}

pub fn implies(a: &Bool, b: &Bool) -> Bool {
    or(&not(a), b)
}

pub fn choose<T: Ast + Clone>(condition: &Bool, then: &T, otherwise: &T) -> T {
    match condition.as_bool() {
        Some(false) => otherwise.clone(),
        None if then.get_z3_ast() != otherwise.get_z3_ast() => condition.ite(then, otherwise),
        _ => then.clone(),
    }
}

/// The term's value, if all its operands are literals. Counts and positions must stay literals, or nothing unrolls.
pub fn folded<T: Ast>(term: T) -> T {
    let is_literal = |operand: &Dynamic| {
        operand.num_children() == 0 && operand.safe_decl().is_ok_and(|decl| decl.kind() != DeclKind::UNINTERPRETED)
    };
    if term.children().iter().all(is_literal) { term.simplify() } else { term }
}

pub fn less(a: &Int, b: &Int) -> Bool {
    folded(a.lt(b))
}

pub fn in_range(position: &Int, length: &Int) -> Bool {
    and(&not(&less(position, &int(0))), &less(position, length))
}

/// A function about which nothing is known but its name. With no arguments it is a variable.
pub fn unknown(name: &str, arguments: &[Dynamic], result: &Sort) -> Dynamic {
    let sorts: Vec<_> = arguments.iter().map(Ast::get_sort).collect();
    let function = FuncDecl::new(name, &sorts.iter().collect::<Vec<_>>(), result);
    function.apply(&arguments.iter().map(|argument| argument as &dyn Ast).collect::<Vec<_>>())
}

pub fn substituted<T: Ast>(term: &T, from: &[Dynamic], to: &[Dynamic]) -> T {
    let pairs: Vec<_> = from.iter().zip(to).collect();
    term.substitute(&pairs)
}

/// The variables and the applications of unknown functions in some terms, each once, in an order fixed by their shape.
pub fn unknowns_in(roots: impl IntoIterator<Item = Dynamic>) -> Vec<Dynamic> {
    parts_of_kind(DeclKind::UNINTERPRETED, roots)
}

pub fn parts_of_kind(kind: DeclKind, roots: impl IntoIterator<Item = Dynamic>) -> Vec<Dynamic> {
    // The roots keep their parts alive, so that an address identifies a part.
    let roots: Vec<_> = roots.into_iter().collect();
    let mut pending = roots.clone();
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some(term) = pending.pop() {
        if seen.insert(term.get_z3_ast()) && term.is_app() {
            pending.extend(term.children());
            if term.decl().kind() == kind {
                found.push(term);
            }
        }
    }
    found
}
