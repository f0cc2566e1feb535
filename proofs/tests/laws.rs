//! True laws are proved, and false ones that look like them are refuted.

use rw_ir::{FileId, Terms};
use rw_proofs::{Verdict, prove, prove_law};
use rw_syntax::ast::StatementKind;

const PARAMETERS: [&str; 14] = [
    "a: real",
    "b: real",
    "u: real",
    "v: real",
    "i: int",
    "k: int",
    "c: list[T]",
    "d: list[T]",
    "r: list[real]",
    "f: fn(T) -> real",
    "g: fn(T) -> int",
    "h: fn(T, T) -> real",
    "p: fn(T) -> bool",
    "s: fn(real, T) -> real",
];

/// A law, with those of the parameters that it mentions.
fn stated(law: &str) -> Terms {
    let words: Vec<_> = law.split(|letter: char| !letter.is_alphanumeric()).collect();
    let used: Vec<_> = PARAMETERS.into_iter().filter(|parameter| words.contains(&&parameter[..1])).collect();
    let module = rw_syntax::parse(FileId::default(), &format!("rule law({}): {law}", used.join(", "))).expect(law);
    let StatementKind::Rule(rule) = &module.statements[0].kind else { panic!("{law} is no rule") };
    rw_syntax::elaborate_laws([&**rule]).expect(law)
}

fn verdict(law: &str) -> Verdict {
    let terms = stated(law);
    prove_law(&terms, &terms.laws[0])
}

fn claim(assumption: &str, claim: &str) -> Verdict {
    let terms = stated(&format!("({claim}) => true where {assumption}"));
    prove(&terms, terms.laws[0].condition, terms.laws[0].left)
}

#[test]
fn claims_about_scalars_are_proved() {
    for (assumption, text) in [
        ("true", "exp(a - u) * exp(u - v) == exp(a - v)"),
        ("true", "exp(a - u) * exp(u - max(u, v)) == exp(a - max(u, v))"),
        ("true", "log(exp(a - u)) + (u - v) == log(exp(a - v))"),
        ("true", "(a + b) ** 4 - (a - b) ** 4 == 8 * a * b * (a * a + b * b)"),
        ("a <= b and u >= 0", "a * u <= b * u"),
        ("a < b", "exp(a) < exp(b)"),
        ("0 < a and a < b", "log(a) < log(b)"),
        ("a > 0 and b > 0", "log(a * b) == log(a) + log(b)"),
        ("a > 0", "exp(log(a)) == a"),
        ("true", "sqrt(a * a) == abs(a)"),
        ("b != 0", "a * b / b == a"),
        ("u != 0 and v != 0", "a / u * (u / v) == a / v"),
        ("true", "i // -2 * -2 + i % -2 == i and i % -2 <= 0"),
    ] {
        assert_eq!(claim(assumption, text), Verdict::Proved, "{text}");
    }
}

#[test]
fn false_claims_are_not_proved() {
    for text in
        ["exp(a) * exp(b) == exp(a * b)", "a * b / b == a", "exp(log(a)) == a", "sqrt(a * a) == a", "a * u <= a"]
    {
        assert!(matches!(claim("true", text), Verdict::Refuted(_) | Verdict::Unknown(_)), "{text}");
    }
}

#[test]
fn laws_of_folds_are_proved_by_induction() {
    for law in [
        "sum(a * f(x) + b for x in c) => a * sum(f(x) for x in c) + b * len(c)",
        "sum(sum(h(x, y) for y in d) for x in c) => sum(sum(h(x, y) for x in c) for y in d)",
        "sum(f(y) for y in [x for x in c if p(x)]) => sum(f(x) for x in c if p(x))",
        "any(not p(x) for x in c) => not all(p(x) for x in c)",
    ] {
        assert_eq!(verdict(law), Verdict::ProvedByInduction, "{law}");
    }
}

#[test]
fn nested_sums_over_one_list_are_proved() {
    for law in [
        "sum(sum(f(x) - f(y) for y in c) for x in c) => 0",
        "sum(g(x) * g(y) for x in c for y in c) => sum(g(x) for x in c) * sum(g(x) for x in c)",
        "sum(a * h(x, y) for x in c for y in c) => a * sum(h(x, y) for x in c for y in c)",
        "sum(f(x) + g(y) for x in c for y in c) => len(c) * (sum(f(x) for x in c) + sum(g(x) for x in c))",
        "sum(f(x) * f(y) for x in c for y in c if p(x) and p(y)) => sum(f(x) for x in c if p(x)) ** 2",
        "sum(f(x) - mean(f(y) for y in c) for x in c) => 0 where len(c) > 0",
    ] {
        let verdict = verdict(law);
        assert!(verdict.is_proved(), "{law} is {verdict}");
    }
}

#[test]
fn false_laws_of_nested_sums_are_refuted() {
    for law in [
        "sum(sum(f(x) + f(y) for y in c) for x in c) => 2 * sum(f(x) for x in c)",
        "sum(f(x) * f(y) for x in c for y in c) => sum(f(x) * f(x) for x in c)",
        "sum(h(x, y) for x in c for y in c) => len(c) * sum(h(x, x) for x in c)",
        "sum(f(x) * f(y) for x in c for y in c if p(x) or p(y)) => sum(f(x) for x in c if p(x)) ** 2",
        "sum(f(x) * f(y) / a for x in c for y in c) => sum(f(x) for x in c) ** 2 / a",
        "sum(f(x) / f(y) for x in c for y in c) => sum(f(x) for x in c) / sum(f(x) for x in c)",
        "sum(f(x) for x in c for n in range(i)) => i * sum(f(x) for x in c)",
    ] {
        let verdict = verdict(law);
        assert!(matches!(verdict, Verdict::Refuted(_)), "{law} is {verdict}");
    }
}

#[test]
fn false_laws_are_refuted() {
    for law in [
        "a * b / b => a",
        "i // 2 * 2 => i",
        "sum(a + f(x) for x in c) => a + sum(f(x) for x in c)",
        "sum(f(x) * f(x) for x in c) => sum(f(x) for x in c) * sum(f(x) for x in c)",
        "sum(sum(h(x, y) for y in d) for x in c) => sum(sum(h(y, x) for x in c) for y in d)",
        "sum(f(y) for y in [x for x in c if p(x)]) => sum(f(x) for x in c)",
        "sum(f(x) for x in c if g(x) <= k) => sum({g(x): f(x)} for x in c)[k]",
        "[sum(h(x, y) for x in c) for y in d] => sum([h(x, y) for y in d] for x in c)",
        "concat(c, d) => concat(d, c)",
        "reduce(concat(c, d), a, s) => reduce(concat(d, c), a, s)",
        "[x for x in c if p(x)] => [x for x in c if not p(x)]",
        "0 * r[i] => 0.0",
        "sum(0 * (1 / x) for x in r) => 0.0",
        "len(set(g(x) for x in c)) => len(c)",
    ] {
        let verdict = verdict(law);
        assert!(matches!(verdict, Verdict::Refuted(_)), "{law} is {verdict}");
    }
}

#[test]
fn a_law_that_fails_only_for_long_lists_is_checked_but_not_proved() {
    for law in [
        "sum(1 for x in c) => min(len(c), 9)",
        "sum(f(c[j]) for j in range(len(c)) if j != 7) => sum(f(x) for x in c)",
        "sum(f(c[j]) + 0 * (1 / (j - 7)) for j in range(len(c))) => sum(f(x) for x in c)",
    ] {
        assert_eq!(verdict(law), Verdict::Checked { up_to: 3 }, "{law}");
    }
}

#[test]
fn a_condition_that_no_small_case_meets_checks_nothing() {
    assert!(matches!(verdict("sum(f(x) for x in c) => 0.0 where len(c) > 5"), Verdict::Unknown(_)));
}

#[test]
fn a_list_that_keeps_doubling_is_given_up() {
    let law = "(do { var xs = r; for j in range(60) { xs = concat(xs, xs) }; len(xs) }) => len(r)";
    assert_eq!(verdict(law), Verdict::Unknown("the prover cannot reason about so many steps".into()));
}

#[test]
fn a_counterexample_shows_lists_and_functions() {
    let Verdict::Refuted(case) = verdict("sum(1 for x in c if p(x)) => 0") else { panic!("the law is false") };
    let element = case.values[0].strip_prefix("c = [").and_then(|rest| rest.strip_suffix(']')).unwrap();
    let expected = format!("with c = [{element}], p({element}) = true, the left side is 1 and the right side is 0");
    assert_eq!(case.to_string(), expected);
}
