//! What a user of Python, pandas or SQL writes first. Each mistake gives one error, whose help has these words.

use crate::world::World;

#[track_caller]
fn advises(cases: &[(&str, &str)]) {
    let world = World::default().file("s.csv", "Unit Price,orderDate,units\n2.5,2020-01-01,3\n");
    let wrong = cases.iter().filter_map(|(program, words)| {
        let errors = world.run(&format!("table s\n{program}")).expect_err(program);
        let is_advised = errors.split_once("Help: ").is_some_and(|(_, help)| help.contains(words));
        (!is_advised || errors.matches("Error: ").count() != 1).then(|| format!("wanted {words}\n{errors}"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn python_statements() {
    advises(&[
        ("def f(x):\n    y = x + 1\n    return y\nf(2)", "`fn f(x) = …`"),
        ("fn f(x):\n    x\nf(2)", "in braces"),
        ("fn f(x) { return x }\nf(1)", "last expression"),
        ("var t = 0\nfor x in s:\n    if x.units > 1:\n        t += 1\nt", "in braces"),
        ("var t = 0\nif t > 1:\n  t = 1\nelif t > 0:\n  t = 2\nelse:\n  t = 3\nt", "in braces"),
        ("var t = 0\nif t > 1 { t = 1 } elif t > 0 { t = 2 }\nt", "`else if`"),
        ("var t = 0\nif t > 1 { t = 1 }\nelif t > 0 { t = 2 }\nt", "`else if`"),
        ("if len(s) > 1 { 1 } else { 2 }", "`if c then a else b`"),
        ("for x in s\n  print(x)\n1", "in braces"),
        ("import numpy as np\n1", "built in"),
        ("from math import exp\n1", "built in"),
        ("x = 1\nx = x + 1\nx", "`let x = …`"),
        ("a, b = 1, 2\na", "`let (a, b) = (1, 2)`"),
        ("print(1)", "prints its last expression"),
        ("class A:\n  pass\n1", "record"),
        ("try:\n  1\n2", "test first"),
        ("assert 1 > 0\n1", "test first"),
        ("for i in range(3) { pass }\n1", "may be empty"),
        ("for i in range(3) { break }\n1", "`while`"),
        ("let x: int = 1\nx", "inferred"),
        ("fn f(x: int) = x\nf(1)", "inferred"),
        ("fn f(x) -> int { x }\nf(1)", "inferred"),
        ("var x = 1\nx *= 2\nx", "`x = x * y`"),
        ("\"\"\"It's a\n(summary.\"\"\"\n1", "`#`"),
    ]);
}

#[test]
fn python_expressions() {
    advises(&[
        ("None", "`null`"),
        ("True", "`true`"),
        ("1 is None", "`x is null`"),
        ("1 is not None", "`x is not null`"),
        ("1 if true else 2", "`if c then a else b`"),
        ("sum(1 if x.units > 1 else 0 for x in s)", "`if c then a else b`"),
        ("sort(s, by = lambda x: x.units)", "`x => …`"),
        ("f\"a {1}\"", "`concat("),
        ("\"{}\".format(1)", "`concat("),
        ("var xs = []\nxs.append(1)\nxs", "`xs = concat(xs, [x])`"),
        ("{1: 2}.items()", "`items(d)`"),
        ("\"a\".upper()", "`upper(…)`"),
        ("{1: 2}.get(1, 0)", "`get(d, key) ?? default`"),
        ("math.exp(1)", "`exp` is built in"),
        ("np.linalg.solve([[1]], [1])", "`solve` is built in"),
        ("np.arange(3)", "`range(n)`"),
        ("[1, 2][-1]", "`len(xs) - 1`"),
        ("[1, 2][::2]", "range(start, end, step)"),
        ("[*[1], 2]", "`concat(a, b)`"),
        ("[y := 1]", "`let x = …`"),
        ("{1, 2}", "`set([1, 2])`"),
        ("sum(x.units) for x in s", "inside brackets"),
        ("sort(s, key = x => x.units)", "`by = "),
        ("sort([1], reverse = true)", "`descending = true`"),
        ("max(s, key = x => x.units)", "`argmax("),
        ("sum([[1]], axis = 1)", "`[sum(row) for row in A]`"),
    ]);
}

#[test]
fn pandas() {
    advises(&[
        ("pd.read_csv(\"a.csv\")", "`table t`"),
        ("s.units", "`[x.units for x in …]`"),
        ("s.unit_price", "`[x[\"Unit Price\"] for x in …]`"),
        ("s[\"units\"]", "list of rows"),
        ("s[s.units > 1]", "from each row"),
        ("s.groupby(\"units\")", "`group("),
        ("s.head()", "`take(t, 5)`"),
        ("s.merge(s)", "`join(a, b)`"),
        ("s.sort_values(\"units\")", "`sort("),
        ("s[0].units.fillna(0)", "`x ?? default`"),
        ("join(s, s, how = \"left\")", "`left_join`"),
        ("table t { a: float }\nt", "`real`"),
    ]);
}

#[test]
fn sql() {
    advises(&[
        ("SELECT units, 1\nFROM s\nWHERE units > 1\nGROUP BY units", "comprehension"),
        ("select * from s", "comprehension"),
        ("sum(units for x in s)", "`x.units`"),
        ("sum(units)", "`x.units for x in s`"),
        ("[x for x in s where x.units > 1]", "filters with `if`"),
        ("[x for x in s order by x.units]", "`sort("),
        ("[x for x in s if x.units = 1]", "`==`"),
        ("1 <> 2", "`!=`"),
        ("true AND false", "lower case"),
        ("\"a\" like \"a%\"", "`like("),
        ("1 between 0 and 2", "`low <= x <= high`"),
        ("CASE WHEN true THEN 1 END", "`if c then a else b`"),
        ("COUNT(*)", "`len(t)`"),
        ("AVG([1])", "`mean(c)`"),
        ("coalesce(null, 1)", "`x ?? default`"),
        ("-- the total\n1", "`#`"),
    ]);
}

#[test]
fn languages_with_braces() {
    advises(&[
        ("true && false", "`a and b`"),
        ("true || false", "`a or b`"),
        ("!true", "`not a`"),
        ("2 ^ 3", "`a ** b`"),
        ("1 === 1", "`==`"),
        ("true ? 1 : 2", "`if c then a else b`"),
        ("var x = 1\nx++\nx", "`x += 1`"),
        ("const x = 1\nx", "`let`"),
        ("// it's the total\n1", "`#`"),
        ("/* the\ntotal */\n1", "`#`"),
        ("{a: 1}", "`{a = …}`"),
        ("(1, 2).0", "`t[0]`"),
    ]);
}

#[test]
fn slips() {
    advises(&[
        ("let total = 1\ntotla", "did you mean `total`?"),
        ("SUM([1])", "did you mean `sum`?"),
        ("startswith(\"a\", \"b\")", "did you mean `starts_with`?"),
        ("sort([1], decending = true)", "did you mean `descending`?"),
        ("s[0].UNITS", "did you mean `units`?"),
        ("s[0].order_date", "did you mean `orderDate`?"),
        ("s[0].unitprice", "`x[\"Unit Price\"]`"),
        ("s[0].Unit Price", "`x[\"Unit Price\"]`"),
        ("len(S)", "did you mean `s`?"),
        ("match @leaf(1) { @laef(x) => x }", "did you mean `@leaf`"),
        ("tabel t\n1", "did you mean `table`?"),
    ]);
}

#[test]
fn a_keyword_of_another_language_is_an_ordinary_name() {
    let world = World::default();
    world.gives("let lambda = 2\nlet np = {exp = 3}\nlambda * np.exp", "6");
    world.fails("let lambda = 2\n2 * lambda 3", "expected an operator");
    world.fails("select([], [] oops)", "found `oops`");
}
