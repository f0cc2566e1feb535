//! Bound variables: their names, substitution under them, and placement around them.

use rw_ir::{Clause, Monoid, Op, Prim, Program, TermId, Terms, Var, place, print};

/// `sum(body(i) for i in range(count))`
fn sum(terms: &mut Terms, count: TermId, body: impl FnOnce(&mut Terms, TermId) -> TermId) -> TermId {
    let var = terms.fresh_index(count, "i");
    let position = terms.var(var);
    let body = body(terms, position);
    terms.fold(Monoid::Add, &[(Clause::For(var), count)], body)
}

fn bound_variable(terms: &Terms, fold: TermId) -> Var {
    terms.op(fold).binders()[0].0
}

#[test]
fn terms_that_differ_only_in_bound_names_are_one_term() {
    let mut terms = Terms::default();
    let ten = terms.int(10);
    let square = |terms: &mut Terms, i| terms.prim(Prim::Mul, &[i, i]);
    assert_eq!(sum(&mut terms, ten, square), sum(&mut terms, ten, square));
}

#[test]
fn substitution_does_not_capture() {
    let mut terms = Terms::default();
    let (ten, seven) = (terms.int(10), terms.int(7));
    let outer = terms.fresh_index(seven, "k");
    let k = terms.var(outer);
    let fold = sum(&mut terms, ten, |terms, i| terms.prim(Prim::Sub, &[i, k]));
    let own = bound_variable(&terms, fold);
    let image = terms.var(own);
    let substituted = terms.substitute(fold, &[(outer, image)]);
    assert_eq!(terms.free(substituted), [own]);
    assert_ne!(bound_variable(&terms, substituted), own);
}

#[test]
fn a_binder_does_not_shadow_a_variable_that_an_outer_count_mentions() {
    let mut terms = Terms::default();
    let ten = terms.int(10);
    let all = sum(&mut terms, ten, |terms, i| {
        sum(terms, i, |terms, j| sum(terms, ten, |terms, k| terms.prim(Prim::Mul, &[j, k])))
    });
    let innermost = terms.args(terms.args(all)[1])[1];
    assert_ne!(bound_variable(&terms, all), bound_variable(&terms, innermost));
}

#[test]
fn placement_hoists_an_invariant_sum_and_defers_its_failure() {
    let mut terms = Terms::default();
    let (ten, seven) = (terms.int(10), terms.int(7));
    let invariant = sum(&mut terms, seven, |terms, i| terms.prim(Prim::FloorDiv, &[ten, i]));
    let root = sum(&mut terms, ten, |terms, i| terms.prim(Prim::Mul, &[i, invariant]));
    let mut program = Program { terms, root };
    assert_eq!(place(&mut program).len(), 1);
    assert!(matches!(program.terms.op(program.root), Op::Let { deferred: true, .. }));
    assert_eq!(print::program(&program), "let t = sum(10 // i for i in range(7))\nsum(i * t for i in range(10))");
}
