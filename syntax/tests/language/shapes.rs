//! The shapes of terms that the optimiser relies on.

use rw_ir::{Clause, Extent, Monoid, Op, Program, TermId, Type};

use crate::world::World;

fn find(program: &Program, wanted: impl Fn(&Op) -> bool) -> Vec<TermId> {
    program.terms.reachable(program.root).into_iter().filter(|&term| wanted(program.terms.op(term))).collect()
}

#[test]
fn a_join_is_one_flat_fold_with_each_test_after_its_loop() {
    let program = World::default().program("table t; join(t, t, t, on = [\"gaps\"])");
    let fold = program.terms.comprehension(program.root).unwrap();
    let clauses: String =
        fold.clauses.iter().map(|(clause, _)| if *clause == Clause::If { '?' } else { 'F' }).collect();
    assert_eq!((fold.monoid, clauses.as_str()), (Monoid::Concat, "FF???F??"));
}

#[test]
fn a_filtered_list_of_names_is_a_literal() {
    let program = World::default().program("table t; [f for f in fields(t) if f not in [\"k\", \"name\"]]");
    assert_eq!(program.terms.op(program.root), &Op::List(Extent::Fixed(3)));
}

#[test]
fn descent_keeps_the_shape_of_its_state() {
    let result = |text| World::default().program(text).result_type().clone();
    let vector =
        "table t; var w = [0, 0]; for _ in range(9) { w -= 0.1 * sum(dot(w, [x.a, x.b]) * [x.a, x.b] for x in t) }; w";
    assert_eq!(result(vector), Type::list(Type::Real, Extent::Fixed(2)));
    let keyed =
        r#"table t; var w = {"b": 0, "a": 0}; while w["a"] < 1 { w += mean({f: x[f] for f in w} for x in t) }; w"#;
    assert_eq!(result(keyed), Type::list(Type::Real, Extent::Keys(["b".into(), "a".into()].into())));
}

#[test]
fn loops_over_features_stay_rolled() {
    let size = |features: usize| {
        let line = |cell: fn(usize) -> String| (0..features).map(cell).collect::<Vec<_>>().join(",");
        let csv = format!("name,{}\nx,{}\n", line(|f| format!("f{f}")), line(|f| format!("{}", f as f64 / 2.0)));
        let program = World::default().file("wide.csv", &csv).program(
            r#"table wide
            let F = [f for f in fields(wide) if f != "name"]
            let mu = {f: mean(x[f] for x in wide) for f in F}
            {f: {g: sum((x[f] - mu[f]) * (x[g] - m) for x in wide) for g, m in items(mu)} for f in fields(wide) if f != "name"}"#,
        );
        (find(&program, Op::loops).len(), program.terms.len())
    };
    let ((few_loops, few_terms), (many_loops, many_terms)) = (size(200), size(2000));
    assert_eq!(few_loops, many_loops);
    assert!(many_terms < 11 * few_terms, "{few_terms} and {many_terms}");
}

#[test]
fn only_assigned_variables_are_state() {
    let program =
        World::default().program("table t; var a = 0; var b = 1; var c = 2; for x in t { c += a; b += x.a }; b");
    let state = find(&program, |op| matches!(op, Op::Loop { .. }))[0];
    assert_eq!(program.terms.ty(state).to_string(), "{b: int, c: int}");
}

#[test]
fn a_while_carries_all_the_tests_around_it() {
    let program = World::default().program(
        "table t
        fn halvings(n) { var m = n; var count = 0; while m % 2 == 0 { m = m // 2; count += 1 }; count }
        [halvings(x.a) for x in t if x.a != 0 for y in t if y.b > 1]",
    );
    let (terms, repeat) = (&program.terms, find(&program, |op| matches!(op, Op::While { .. }))[0]);
    let mut tests: Vec<_> = terms.conjuncts(terms.args(repeat)[1]).iter().map(|&test| terms.op(test).clone()).collect();
    tests.sort();
    tests.dedup();
    assert_eq!(tests, [rw_ir::Prim::Eq, rw_ir::Prim::Ne, rw_ir::Prim::Lt].map(Op::Prim));
    assert_eq!(terms.free(repeat).len(), 2, "it must not run unless some `y` passes its test");
}
