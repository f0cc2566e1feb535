//! What programs give, at the edges that the reference's examples leave out.

use crate::world::{World, fails, gives};

#[test]
fn empty_collections() {
    gives("(sum([]), prod([]), any([]), all([]), mean([]), len([]), {}[1])", r#"[0, 1, false, true, "nan", 0, 0]"#);
    gives("(sort([]), concat([], []), zip([], []), enumerate([]), take([], 2), items({}))", "[[], [], [], [], [], []]");
    gives("(group([], x => x), reduce([], 1, (a, b) => a + b), argmax([], default = -1))", "[{}, 1, -1]");
    gives("(variance([]), variance([1]), median([]))", r#"["nan", "nan", "nan"]"#);
    gives("(inv([]), solve([], []), logdet([]), transpose([]), eigh([]))", "[[], [], 0.0, [], [[], []]]");
    fails("min([])", "empty");
    fails("len([][0])", "out of range");
    fails("categorical([])", "weights");
}

#[test]
fn a_sum_of_shaped_values_is_empty_without_terms() {
    let none = "table t; let none = [x for x in t if x.a > 9];";
    gives(&format!("{none} sum([x.a, 1] for x in none)"), "[]");
    gives(&format!("{none} sum({{n = 1, d = {{\"a\": x.a}}}} for x in none)"), r#"{"n": 0, "d": {}}"#);
    gives(&format!("{none} [1, 2] - 1 / len(none) * sum([x.a, 1] for x in none)"), "[1.0, 2.0]");
    gives(&format!("{none} {{\"b\": 1}} + sum({{\"a\": x.a}} for x in none)"), r#"{"b": 1}"#);
    gives(&format!("{none} \"a\" in sum({{\"a\": x.a}} for x in none)"), "false");
    gives("table t; [1, 2] - sum([x.a, 1] for x in t)", "[-6, -1]");
    gives("({1: [1, 2]}[2], {1: [1, 2]}[1] + {1: [1, 2]}[2])", "[[], [1, 2]]");
}

#[test]
fn a_var_takes_the_widest_type() {
    gives("var s = 0; for i in range(4) { s += i / 2 }; s", "3.0");
    gives("var d = {}; for x in [1, 2, 1] { d[x][x + 1] += 1.5 }; d", r#"{"1": {"2": 3.0}, "2": {"3": 1.5}}"#);
    gives("var d = {}; for x in [1, 2, 1] { d[x] = concat(d[x], [x]) }; d", r#"{"1": [1, 1], "2": [2]}"#);
    gives("var d = {}; for _ in range(2) { d[7] += {n = 1, v = [1, 2]} }; d", r#"{"7": {"n": 2, "v": [2, 4]}}"#);
    gives("var xs = []; for i in range(3) { xs = concat(xs, [(i + sum(x[0] for x in xs),)]) }; xs", "[[0], [1], [3]]");
    gives(
        "table t; var top = null; for x in t { if top is null or x.a > top.a { top = x } }; if top is null then 0 else top.a",
        "4",
    );
    gives(
        r#"var d = {"a": 0, "b": 0}; for f in ["b", "a"] { d[f] += 0.5 }; d["c"] = 1; d"#,
        r#"{"a": 0.5, "b": 0.5, "c": 1.0}"#,
    );
    gives(
        "var s = @a; for _ in range(2) { s = match s { @a => @b(1), @b(n) => @c(n + 1), _ => s } }; s",
        r#"{"c": 2}"#,
    );
}

#[test]
fn names_are_scoped_by_blocks_and_functions() {
    gives("var x = 1; fn f() = x; x = 2; (f(), x)", "[1, 2]");
    gives("var x = 1; for _ in range(2) { x += 1; var x = 10; x += 1 }; x", "3");
    gives("var a = 0; var b = 1; for _ in range(10) { (a, b) = (b, a + b) }; a", "55");
    gives("fn f(a, b = a + 1) = a * b; (f(2), f(2, 5), f(b = 1, a = 7))", "[6, 10, 7]");
    gives(
        "([f(0.0) for f in [cos, x => x + 2]], {f = x => x * 2}.f(3), (x => y => x - y)(1)(2))",
        "[[1.0, 2.0], 6, -1]",
    );
    gives("table t; let g = (x.a for x in t); [x.a * sum(g) + sum(y.a * x.a for y in t) for x in t]", "[14, 28, 56]");
}

#[test]
fn loops_over_names_are_typed_per_element() {
    gives("table t; [string(t[1][f]) for f in fields(t) if f != \"gaps\"]", r#"["2", "y", "2", "1.5"]"#);
    gives(r#"table t; [string(t[1][f]) for f in ["a", "b"]]"#, r#"["2", "1.5"]"#);
    gives(
        r#"table t; {f: sum({x[f]: 1} for x in t if x.k == 2) for f in ["a", "b"]}"#,
        r#"{"a": {"2": 1}, "b": {"1.5": 1}}"#,
    );
    gives(r#"table t; [sum(x[f] for x in [y for y in t if y[f] is not null]) for f in ["a", "gaps"]]"#, "[7, 10]");
    gives(r#"table t; [len(drop_nulls(t, [f])) for f in ["a", "gaps"]]"#, "[3, 1]");
    gives(r#"table t; [x[f] for x in t for G in [["a"], ["k", "a"]] for f in G]"#, "[1, 1, 1, 2, 2, 2, 4, 1, 4]");
    gives(r#"let x = {a1 = 1, a2 = 2}; [x[concat("a", string(i))] for i in range(1, 3)]"#, "[1, 2]");
    gives(r#"table t; [t[0][f] for f in ["a", "absent"] if f in fields(t)]"#, "[1]");
    gives(
        r#"var r = {a = 1, b = "x"}; for f in fields(r) { if is_numeric(r[f]) { r[f] += 1 } }; r"#,
        r#"{"a": 2, "b": "x"}"#,
    );
}

#[test]
fn dictionaries_with_known_keys_behave_like_any_other() {
    let d = r#"table t; let d = {"y": 1, "x": 2};"#;
    gives(&format!("{d} (items(d), [k for k in d], argmin(d * 0))"), r#"[[["x", 2], ["y", 1]], ["x", "y"], "x"]"#);
    gives(
        &format!("{d} [(d[x.name], get(d, x.name), x.name in d) for x in t]"),
        "[[2, 2, true], [1, 1, true], [0, null, false]]",
    );
    gives(&format!("{d} [d[f] for f in [\"x\", \"w\", \"y\"]]"), "[2, 0, 1]");
    gives(&format!("{d} d - {{\"x\": 1, \"z\": 0.5}}"), r#"{"x": 1.0, "y": 1.0, "z": -0.5}"#);
    gives(&format!("{d} d + {{x.name: x.a for x in t}}"), r#"{"x": 3, "y": 3, "z": 4}"#);
    gives(
        &format!("{d} (d == {{\"x\": 2, \"y\": 1}}, dot(d, d), max(d, {{\"x\": 0, \"y\": 5}}))"),
        r#"[true, 5, {"x": 2, "y": 5}]"#,
    );
    gives(
        r#"let d = {"b": "x", "a": 1}; ([string(v) for v in values(d)], get(d, "a"), get(d, "z"))"#,
        r#"[["1", "x"], 1, null]"#,
    );
    fails(r#"{"a": 1, "a": 2}"#, "repeated");
    fails(r#"{1: "a"}[2]"#, "not in this dictionary");
}

#[test]
fn tests_narrow_what_they_guard() {
    gives("table t; [if x.gaps is null then 0 else x.gaps + 1 for x in t]", "[0, 11, 0]");
    gives("table t; [not (x.gaps is null or x.gaps % 2 == 1) for x in t]", "[false, true, false]");
    gives("table t; [x.gaps + 1 for x in [y for y in t if y.gaps > 0]]", "[11]");
    gives("table t; argmin(x.gaps for x in t if x.gaps is not null).gaps + 1", "11");
    gives("table t; var n = 0; for x in t { if x.gaps is not null { n += x.gaps } }; n", "10");
    gives("table t; [x.gaps + 1 for x in join(t, [{gaps = 10}])]", "[11]");
    gives("table t; ([x.gaps in [10] for x in t], null in [x.gaps for x in t])", "[[false, true, false], true]");
    fails("table t; [x.gaps + 1 for x in t if x.gaps is not null or x.a > 0]", "missing");
    fails("table t; [if x.gaps > 0 then 0 else x.gaps + 1 for x in t]", "missing");
}

#[test]
fn a_condition_known_at_compile_time_changes_no_type() {
    gives("param whole = true; if whole then 1 else 2.5", "1.0");
    gives("table t; (t[0].a ?? 0.5, sum(x.b for x in t if x.a is null))", "[1.0, 0.0]");
    fails("param verbose = false; if verbose then typo else 1", "unknown name");
}

#[test]
fn structures_compare_part_by_part() {
    gives(
        "((1, 2) < (1, 3), (1, 2) <= (1, 2), (2, 0) < (1, 3), {a = 1, b = 2} == {b = 2, a = 1})",
        "[true, true, false, true]",
    );
    gives(
        "([1, 2] == [1, 2.0], [1] == [1, 2], @a(1) == @a(1), @a != @b, [1] in [[1]])",
        "[true, false, true, true, true]",
    );
    gives("(null == null, (1, null) != (1, 2), nan in [nan], nan == nan)", "[false, false, true, false]");
}

#[test]
fn lengths_are_checked_at_run_time() {
    let xs = "table t; let xs = [x.a for x in t]; let none = [x for x in xs if x > 9];";
    gives(
        &format!("{xs} (xs + [1, 1, 1], none - xs, xs - none, [1, 2] + none)"),
        "[[2, 3, 5], [-1, -2, -4], [1, 2, 4], [1, 2]]",
    );
    for mismatch in ["xs + [1, 2]", "xs * none", "dot(none, xs)", "[a for a, _ in zip(xs, [1])]", "[xs] @ [xs, xs]"] {
        fails(&format!("{xs} {mismatch}"), "different lengths");
    }
    fails(&format!("{xs} transpose([xs, none])"), "different lengths");
    fails("[1, 2][:-1]", "negative");
}

#[test]
fn params_take_values_of_their_types() {
    let program =
        r#"param n = 1; param x = 0.5; param s = "a"; param F = ["a"]; param d = date("2000-01-01"); (n, x, s, F, d)"#;
    let world =
        World::default().set("n", "-3").set("x", "2").set("s", "12").set("F", r#"["b", "c"]"#).set("d", "2013-01-31");
    world.gives(program, r#"[-3, 2.0, "12", ["b", "c"], "2013-01-31"]"#);
    World::default().set("f", "b").gives(r#"table t; param f = "a"; t[0][f]"#, "0.5");
    for (name, value) in [("n", "2.5"), ("n", "many"), ("n", "1 // 0"), ("F", "[1]"), ("d", "soon"), ("other", "1")] {
        World::default().set(name, value).fails(program, "a wrong call");
    }
}

#[test]
fn modules_are_elaborated_once() {
    let world = World::default()
        .file("noise.rw", "let value = uniform(0, 1)")
        .file("std/twice.rw", "use \"noise.rw\"\nparam factor = 2\nfn of(x) = factor * x")
        .file("circle.rw", "use \"circle.rw\"");
    world.gives("use std.twice; use \"noise.rw\"; (twice.of(4), twice.noise.value == noise.value)", "[8, true]");
    world.clone().set("factor", "3").gives("use std.twice; twice.of(4)", "12");
    world.fails("use \"circle.rw\"; 1", "uses itself");
}

#[test]
fn draws_depend_on_the_seed_the_place_and_the_position() {
    let program = "fn f() = uniform(0, 1); var n = 0.0; for _ in range(2) { n += f() }; [f(), f(), n / 2]";
    let draws = |seed| World::default().seed(seed).run(program).unwrap();
    assert_eq!(draws(1), draws(1));
    assert_ne!(draws(1), draws(2));
    gives(
        "fn f() = uniform(0, 1); len(set([f() + 0 * i for i in range(3) for _ in range(3)]) + set([f(), f()]))",
        "11",
    );
    gives("len(group(range(50), _ => uniform(0, 1)))", "50");
    gives("sort(range(50), by = _ => uniform(0, 1)) == range(50)", "false");
}
