//! Syntax from Python, SQL and the like, and what to write in its place.

use rw_ir::Span;

use super::errors::Fault;
use super::{Placed, Token, span_of};
use crate::Diagnostic;

const SQL_CLAUSES: [&str; 11] =
    ["select", "from", "where", "group", "order", "having", "limit", "join", "left", "inner", "on"];
const QUERY: &str = "a query is a comprehension: `[{a = x.a} for x in t if x.b > 0]`, or `sum({x.k: x.v} for x in t)`";
const CHOICE: &str = "a choice between values is written `if c then a else b`";

pub fn is_sql_clause(token: &Token) -> bool {
    matches!(token, Token::Name(word) if SQL_CLAUSES.contains(&&*word.to_lowercase()))
}

pub fn recognise(fault: &Fault) -> Option<Diagnostic> {
    let word = |placed: Option<&Placed>, advice: fn(&str) -> Option<&'static str>| {
        let (Token::Name(word), span) = placed? else { return None };
        let error = Diagnostic::error(format!("`{word}` is not a keyword of rw")).label(span_of(*span), "written here");
        Some(error.help(advice(&word.to_lowercase())?))
    };
    // A word that is followed by these is an ordinary name.
    let is_used = matches!(fault.before.get(1), Some((Token::Fixed("=" | "." | "+=" | "-=" | "(" | "["), _)));
    let goes_on = matches!(fault.found(), Some(Token::Name(_) | Token::Fixed(":")));
    let may_end = fault.expects("an operator") || fault.expects("`else`");
    word(fault.before.first().filter(|_| !is_used), starting_a_statement)
        .or_else(|| word(fault.before.last().filter(|_| goes_on), starting_an_operand))
        .or_else(|| word(fault.after.first().filter(|_| may_end), after_an_operand))
        .or_else(|| symbols(fault))
}

fn starting_a_statement(word: &str) -> Option<&'static str> {
    Some(match word {
        "def" | "function" | "func" => "a function is written `fn f(x) = …` or `fn f(x) { … }`",
        "return" => "a body's value is its last expression, so leave the word out",
        "import" | "from" => "the mathematical functions are built in, and a module is loaded with `use \"util.rw\"`",
        "elif" => "write `else if`",
        "const" | "val" => "write `let`",
        "class" => "keep values together in a record, `{a = 1, b = 2}`, and write functions of it",
        "try" | "except" | "raise" | "assert" => "an error stops the run: test first, or use `get(d, k) ?? default`",
        "del" => "values do not change: make a new one with a comprehension that leaves the part out",
        "with" => "name a value with `let`, and an input with `table`",
        "select" => QUERY,
        _ => return None,
    })
}

fn starting_an_operand(word: &str) -> Option<&'static str> {
    Some(match word {
        "lambda" => "a function value is written `x => …` or `(a, b) => …`",
        "case" => CHOICE,
        "distinct" => "write `set(x.a for x in t)`",
        "select" => QUERY,
        _ => return None,
    })
}

fn after_an_operand(word: &str) -> Option<&'static str> {
    Some(match word {
        "elif" => "write `else if`",
        "where" => "a generator filters with `if`: `x for x in t if x.a > 0`",
        "and" | "or" | "not" | "in" | "is" => "keywords are in lower case",
        "like" => "write `like(s, \"a%\")`",
        "between" => "write `low <= x <= high`",
        "as" => "name a value with `let a = …`, or a field with `{a = …}`",
        "order" => "write `sort(c, by = x => key)`",
        "group" => "write `group(c, x => key)`, or `sum({x.k: x.v} for x in c)` for totals",
        "limit" => "write `take(c, n)`",
        "join" => "write `join(a, b)`, or `for x in a for y in b if x.k == y.k`",
        _ => return None,
    })
}

fn symbols(fault: &Fault) -> Option<Diagnostic> {
    use Token::{Fixed, Name, Real, Text};
    let (found, here) = fault.after.first()?;
    let last = fault.before.last();
    // The token before, if nothing parts it from the one found.
    let touching = last.filter(|(_, span)| span.end == here.start);
    let both = Span { start: touching.map_or(here.start, |(_, span)| span.start), ..span_of(*here) };
    let refuse = |span, title: &str, help: &str| Some(Diagnostic::error(title).label(span, "written here").help(help));
    let lacks = |symbol: &str, help: &str| refuse(both, &format!("rw has no `{symbol}`"), help);
    match (touching.map(|(token, _)| token), found) {
        (Some(Name(prefix)), Text(_)) if matches!(&**prefix, "f" | "r" | "b") => {
            let help = "build text with `concat(\"total: \", string(x))`, and write a backslash as `\\\\`";
            return refuse(both, &format!("rw has no {prefix}-strings"), help);
        }
        (Some(Fixed(operator @ ("*" | "/" | "//" | "**" | "%"))), Fixed("=")) => {
            let help = format!("only `+=` and `-=` update in place: write `x = x {operator} y`");
            return lacks(&format!("{operator}="), &help);
        }
        (Some(Fixed("<")), Fixed(">")) => return lacks("<>", "write `!=`"),
        (Some(Fixed("==")), Fixed("=")) => return lacks("===", "write `==`"),
        (Some(Fixed("+")), Fixed("+")) => return lacks("++", "write `x += 1`, or `concat(a, b)` to join lists"),
        (Some(_), Real(_)) if fault.expects("an operator") => {
            return refuse(span_of(*here), "a number cannot name a field", "take part of a tuple with `t[0]`");
        }
        _ => {}
    }
    let starts = |text| fault.before.first().is_some_and(|(token, _)| token.is(text));
    let follows = |text| last.is_some_and(|(token, _)| token.is(text));
    let precedes = |text| fault.after.get(1).is_some_and(|(token, _)| token.is(text));
    let declares = ["let", "var", "fn"].into_iter().any(starts) && !fault.has("=");
    let (title, help) = match found {
        Fixed("//") if fault.before.is_empty() => ("this is not a comment", "a comment starts with `#`"),
        _ if matches!(fault.before, [(Fixed("-"), _), (Fixed("-"), _), ..]) => {
            let span = Span { end: fault.before[1].1.end, ..span_of(fault.before[0].1) };
            return refuse(span, "this is not a comment", "a comment starts with `#`");
        }
        _ if fault.expects("`null`") => {
            ("`is` only tests for `null`", "write `x is null` or `x is not null`, and compare other values with `==`")
        }
        Fixed("if") if fault.expects("an operator") => ("a condition comes before its values", CHOICE),
        Fixed("else") if fault.has("if") && !fault.has("then") && !follows("}") => {
            ("this `else` has no `then`", CHOICE)
        }
        Fixed(":") if precedes("=") => ("rw has no `:=`", "name a value with `let x = …`, in a generator too"),
        Fixed("?") if fault.expects("an operator") => ("rw has no `c ? a : b`", CHOICE),
        Fixed(":" | "->") if declares && !(found.is(":") && follows(")")) => {
            ("types are not written here", "they are inferred, so leave this out")
        }
        Fixed(":") if fault.expects("`{`") || fault.expects("`then`") => (
            "a `:` does not start a body",
            "a body goes in braces, as in `for x in xs { … }`; indentation means nothing",
        ),
        Fixed(":") if fault.expects("`]`") && fault.has(":") => {
            ("a slice has no step", "write `[xs[i] for i in range(start, end, step)]`")
        }
        Fixed("*") if follows("(") && precedes(")") => {
            ("`*` does not stand for all rows", "count the rows of a table with `len(t)`")
        }
        Fixed("*" | "**") if ["(", "[", "{", ","].into_iter().any(follows) => (
            "`*` does not unpack",
            "join lists with `concat(a, b)` and records with `{...a, ...b}`; pass many values as one list",
        ),
        _ => return None,
    };
    refuse(span_of(*here), title, help)
}
