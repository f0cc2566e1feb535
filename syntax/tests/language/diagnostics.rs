//! Each error beside the program that has it.

use std::fmt::Write;

use crate::world::World;

fn errors(world: &World, programs: &[&str]) -> String {
    programs.iter().map(|program| world.run(program).expect_err(program) + "\n").collect()
}

macro_rules! snapshots {
    ($($name:ident: [$($program:expr),* $(,)?];)*) => {$(
        #[test]
        fn $name() {
            insta::assert_snapshot!(errors(&World::default(), &[$($program),*]));
        }
    )*};
}

snapshots! {
    syntax: [
        "def f(x):\n    return x\nlet y = f(1) if true else 2\nlet z = y ^ 2\nz *= 2\nf\"{z}\"",
        "let a = 1 +\nlet b = [1 2]",
        "let a = (1 + 2\na",
        "max(1, 2]",
        "let if = 1",
    ];
    unknown_names: [
        "let total = 1\ntotl + 1",
        "sqr(2)",
        "sum(x.a for x in sales)",
        "table t\n[x.nane for x in t]",
        "table t\n[x[f] for x in t for f in [\"a\", \"weight\"]]",
        "table t\nselect(t, [\"Name\"])",
        "table absent\n1",
        "table t { a: integer }\n1",
    ];
    missing_values: [
        "table t\nsum(x.gaps * 2 for x in t)",
        "table t\n{f: mean(x[f] for x in t) for f in [\"a\", \"gaps\"]}",
        "table t { a: int? }\nvariance(x.a for x in t)",
        "table t\n[len(x.label) for x in left_join(t, [{k = x.a, label = x.name} for x in t])]",
        "let found = get({1: 2}, 3)\nfound + 1",
    ];
    habits_from_python: [
        "print(1)",
        "x = 3\nx",
        "var xs = [1]\nxs.append(2)\nxs",
        "\"a\" + \"b\"",
        "if 1 then True else False",
        "sort([1], key = x => x)",
        "range(5 / 2)",
        "[k for k, v in {1: 2}]",
        "table t\nt.name",
        "[1, 2][-1]",
    ];
    types: [
        "table t\nfn next(a) = a + 1\n[next(x.name) for x in t]",
        "table t\n[if x.a > 1 then 2 else x.name for x in t]",
        "table t\n[x for x in t if x.name == 1]",
        "{a = 1} + {b = 1}",
        "sum({1: 2})",
        "variance([\"a\"])",
        "table t\n[x[x.name] for x in t]",
        "match [@a, @bee(1)][0] { @a => 1, @be(x) => x }",
        "let sum = 1\nsum([1])",
    ];
    statements: [
        "let x = 3\nx = 4\nx",
        "var x = 3\nx = \"a\"\nx",
        "var x = 3\nfn f() { x = 4; x }\nf()",
        "let x = 1",
        "let x = 1\n- 2\nx",
    ];
    rules: [
        "rule r(a: rael): a + 0 => a\n1",
        "rule r(a: dict[real]): a => a\n1",
        "rule r(a: real, a: int): a + 0 => a\n1",
        "rule r(a: real, b: real): a + 0 => a\n1",
        "rule r(a: real): a + extra => a\n1",
        "rule r(a: real, b: real): a * 0 => b * 0\n1",
        "rule s(a: real): a + 0 => [a]\n1",
        "rule r(a: real): a + 0 => a where a\n1",
        "rule r(f: fn(int) -> real, a: real): f(a) + 0 => f(a)\n1",
        "rule r(a: real): a + 0 => a\nrule r(a: real): a - 0 => a\n1",
        "table t\nrule r(a: int): a + len(t) => len(t) + a\n1",
        "do { rule r(a: real): a + 0 => a\n1 }",
    ];
    inverses: [
        "inverse shift(m: real, y: real) = y + m\n1",
        "let shift = 1\ninverse shift(y: real) = y\n1",
        "fn shift(m, x) = x - m\ninverse shift(y: real) = y\n1",
        "fn half(x) = x / 2\ninverse half(y: int) = 2 * y\n1",
    ];
    calls: [
        "fn f(a, b = 1) = a\nf()",
        "fn f(a) = a\nf(1, 2)",
        "fn f(n) = if n == 0 then 1 else n * f(n - 1)\nf(3)",
        "len",
        "inv([[1, 2], [2, 4]])",
        "date(\"31/01/2013\")",
    ];
    joins: [
        "table t\njoin(t, [{id = 1}])",
        "table t\njoin(t, [{k = \"1\"}])",
        "table t\njoin(t, t, on = [\"key\"])",
    ];
}

#[test]
fn wrong_settings() {
    let program = ["param steps = 10\nsteps"];
    let settings = [("step", "5"), ("steps", "2.5")];
    insta::assert_snapshot!(
        settings.map(|(name, value)| errors(&World::default().set(name, value), &program)).concat()
    );
}

#[test]
fn a_column_shared_by_accident() {
    let table = |year: fn(usize) -> usize| {
        (0..1000).fold("id,year\n".to_owned(), |text, id| text + &format!("{id},{}\n", year(id)))
    };
    let world = World::default().file("a.csv", &table(|_| 2013)).file("b.csv", &table(|id| 2004 + id % 10));
    insta::assert_snapshot!(errors(&world, &["table a\ntable b\nlen(join(a, b))"]));
    let mostly_equal = world.file("b.csv", &table(|id| 2013 + id / 900));
    assert_eq!(mostly_equal.program("table a\ntable b\njoin(a, b)").columns().len(), 4);
}

#[test]
fn runaway_programs_are_refused() {
    let world = World::default();
    world.fails("let f = g => g(g); f(f)", "nested too deeply");
    world.fails("var t = @leaf; for _ in range(3) { t = @node(t) }; t", "grows with every step");
    world.fails(&format!("let a = 1\n{}a", "let a = (a, a)\n".repeat(99)), "type of this value is too large");
    world.fails(&format!("table t; let a = len(t)\n{}a", "let a = a * a % 7\n".repeat(6000)), "too long a chain");
    let mut doubling = "fn f0(x) = x\n".to_owned();
    (0..60).for_each(|n| writeln!(doubling, "fn f{}(x) = f{n}(f{n}(x))", n + 1).unwrap());
    world.fails(&(doubling + "f60(1)"), "too large to compile");
}
