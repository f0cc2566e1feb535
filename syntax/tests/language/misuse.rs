//! Whatever a built-in or an operator is given, the outcome is a value or a located error, and never a panic.

use crate::world::World;

const FUNCTIONS: &str = "sum prod mean variance stdev median quantile any all min max argmin argmax reduce len range \
    enumerate zip items values dom set get group sort take concat repeat fields join left_join select rename drop_nulls \
    abs sqrt atan2 floor round int real is_nan is_numeric lower contains like string substr date timestamp year weekday \
    hour dot norm outer transpose diag identity zeros solve inv cholesky logdet eigh uniform normal gamma inv_gauss beta \
    bernoulli binomial poisson categorical multinomial dirichlet mv_normal wishart inv_wishart";

const FORMS: &[&str] = &[
    "A + B",
    "A - B",
    "A * B",
    "A / B",
    "A ** B",
    "A @ B",
    "-A",
    "A == B",
    "A != B",
    "A < B",
    "A in B",
    "A ?? B",
    "A[B]",
    "A[B:C]",
    "A.a",
    "[A, B]",
    "{A: B}",
    "{\"p\": A, \"q\": B}",
    "{...A, a = B}",
    "if coin then A else B",
    "[y for y in A]",
    "[z for y, z in A]",
    "{y: B for y in A}",
    "sum(B for _ in A)",
    "min(B for _ in A)",
    "argmin(y for y in A for _ in B)",
    "min(A, default = B)",
    "sort(A, descending = B)",
    "join(A, B, on = C)",
    "match A { @a(y) => y, _ => B }",
    "do { var v = A; v[B] = C; v }",
    "do { var v = A; v[B] += C; v }",
    "do { var v = A; for y in B { v += y }; v }",
    "do { var v = A; if coin { v = B }; v }",
];

const VALUES: &[&str] = &[
    "0",
    "2",
    "-1",
    "1.5",
    "true",
    "null",
    "\"a\"",
    "date(\"2013-01-31\")",
    "[]",
    "{}",
    "()",
    "set()",
    "{}[1]",
    "[][0]",
    "[1, 2]",
    "[[2, 1], [1, 2]]",
    "[[]]",
    "[null]",
    "[\"a\", \"b\"]",
    "(1, \"a\")",
    "{a = 1}",
    "{a = []}",
    "[{a = 1}]",
    "{\"a\": 1, \"b\": 2}",
    "{\"a\": \"k\"}",
    "{\"a\": 1, \"b\": \"x\"}",
    "{1: [1, 2]}",
    "{1: {}}",
    "set([1])",
    "@a(1)",
    "@b",
    "(y => y)",
    "((y, z) => z)",
    "[sin]",
    "(y for y in [1, 2])",
    "rows",
    "rows[0].gaps",
    "[y.a for y in rows]",
    "[[y.a] for y in rows]",
    "sum([y.a, 1] for y in rows)",
    "sum({\"a\": y.a} for y in rows if y.a > 9)",
];

const PREAMBLE: &str = "var coin = true; var rows = [{k = 1, a = 2, gaps = null}, {k = 1, a = 3, gaps = 4}]
    for _ in range(1) { coin = not coin; rows = [y for y in rows if y.a > 0] }\n";

#[test]
fn no_operands_cause_a_panic() {
    const TRIES: i64 = 2500;
    let calls = FUNCTIONS.split(' ').flat_map(|name| ["(A)", "(A, B)"].map(|arguments| format!("{name}{arguments}")));
    let forms: Vec<_> =
        calls.chain(["reduce(A, B, C)", "substr(A, B, C)"].iter().chain(FORMS).map(|form| form.to_string())).collect();
    let mut accepted = 0;
    for attempt in 0..TRIES {
        let pick = |slot: i64, count: usize| rw_runtime::random::mix(attempt, slot) as usize % count;
        let mut program = forms[pick(0, forms.len())].clone();
        for (slot, hole) in (1..).zip(["A", "B", "C"]) {
            program = program.replace(hole, &format!("({})", VALUES[pick(slot, VALUES.len())]));
        }
        match std::panic::catch_unwind(|| World::default().run(&format!("{PREAMBLE}{program}"))) {
            Ok(Ok(_)) => accepted += 1,
            Ok(Err(error)) => assert!(error.contains("main.rw:"), "{program} has an error with no place:\n{error}"),
            Err(_) => panic!("{program}"),
        }
    }
    assert!(accepted > TRIES / 10, "only {accepted} programs ran");
}
