//! The wording of syntax errors, with advice for habits from Python.

use chumsky::error::{Rich, RichPattern};

use super::token::KEYWORDS;
use super::{Token, TokenSpan, span_of};
use crate::Diagnostic;
use crate::diagnostic::did_you_mean;

const STATEMENT_WORDS: [&str; 8] = ["table", "param", "use", "let", "var", "for", "while", "rule"];

pub fn explain(error: &Rich<'_, Token, TokenSpan>, tokens: &[(Token, TokenSpan)]) -> Diagnostic {
    let position = match error.found() {
        Some(_) => tokens.partition_point(|(_, span)| span.start < error.span().start),
        None => tokens.len(),
    };
    let (before, after) = tokens.split_at(position);
    let found = after.first().map(|(token, _)| token);
    let expected = expected(error);
    let title = match found {
        Some(token) => format!("expected {expected}, found {token}"),
        None => format!("expected {expected}, found the end of the file"),
    };
    let diagnostic = match (after.first(), before.last()) {
        (None | Some((Token::End, _)), Some((_, last))) => {
            Diagnostic::error(title).label(span_of(*last), "something is missing after this")
        }
        _ => Diagnostic::error(title).label(span_of(*error.span()), "unexpected here"),
    };
    let start = before.iter().rposition(|(token, _)| matches!(token, Token::End | Token::Block)).map_or(0, |at| at + 1);
    let statement: Vec<&Token> = before[start..].iter().map(|(token, _)| token).collect();
    diagnostic.maybe_help(advice(&statement, found, &expected))
}

fn expected(error: &Rich<'_, Token, TokenSpan>) -> String {
    let describe = |pattern: &RichPattern<'_, Token>| match pattern {
        RichPattern::Token(token) => Some(token.to_string()),
        RichPattern::Label(label) => Some(label.to_string()),
        RichPattern::EndOfInput => Some(Token::End.to_string()),
        _ => None,
    };
    let mut options: Vec<String> = error.expected().filter_map(describe).collect();
    options.sort();
    options.dedup();
    // Any name could have been a function's parameter or an argument's label, which is rarely what was meant.
    if options.iter().any(|option| option == "an operator") {
        options.retain(|option| option != "`=>`" && option != "`=`");
    }
    if options.iter().any(|option| option == "an expression") {
        options.retain(|option| option != "a name");
    }
    match options.split_last() {
        None => "something else".into(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}

/// `statement` holds the tokens of the faulty statement that precede `found`.
fn advice(statement: &[&Token], found: Option<&Token>, expected: &str) -> Option<String> {
    let starts = |word| statement.first().is_some_and(|token| token.is_name(word));
    let follows = |word| statement.last().is_some_and(|token| token.is_name(word));
    let has = |text| statement.iter().any(|token| token.is(text));
    let finds = |text| found.is_some_and(|token| token.is(text));
    let finds_name = |word| found.is_some_and(|token| token.is_name(word));
    let expects = |text| expected.contains(text);
    let advice = if starts("def") {
        "a function is written `fn f(x) = …` or `fn f(x) { … }`"
    } else if starts("return") {
        "there is no `return`: a body's value is its last expression"
    } else if starts("import") || starts("from") {
        "a module is loaded with `use std.linear` or `use \"util.rw\"`"
    } else if starts("elif") || finds_name("elif") {
        "write `else if`"
    } else if follows("lambda") {
        "a function value is written `x => …` or `(a, b) => …`"
    } else if finds_name("None") {
        "a missing value is `null`"
    } else if (finds("if") && expects("an operator")) || (finds("else") && !has("then") && has("if")) {
        "a choice between values is written `if c then a else b`"
    } else if finds(":") && (expects("`{`") || expects("`then`")) {
        "a body goes in braces, as in `for x in xs { … }`; indentation means nothing"
    } else if finds("=") && statement.last().is_some_and(|token| matches!(token, Token::Fixed("*" | "/" | "//" | "**")))
    {
        "only `+=` and `-=` update in place: write `x = x * y`"
    } else if finds("=") && expects("an operator") {
        "equality is tested with `==`"
    } else if expects("`else`") && has("then") {
        "`if c then a` needs an `else`, so that it always has a value"
    } else if (finds(",") || finds("}") || finds("for")) && expects("`:`") && has("{") && !starts("table") {
        "braces hold a record `{a = 1}` or a dictionary `{k: v}`; a set is `set([1, 2])` or `set(x for …)`"
    } else if finds(",") && expects("`]`") && expects("`:`") {
        "index a matrix as `m[i][j]`, and a dictionary with tuples for keys as `d[(i, j)]`"
    } else if statement.is_empty() && matches!(found, Some(Token::Fixed("+" | "*" | "/" | "and" | "or" | "."))) {
        "to go on with the line above, end that line with the operator"
    } else if expected == "a name" && matches!(found, Some(Token::Fixed(word)) if KEYWORDS.contains(word)) {
        "this word is a keyword, so choose another name"
    } else if let [Token::Name(word)] = statement {
        return did_you_mean(word, STATEMENT_WORDS);
    } else if let Some(Token::Name(word)) = found {
        return did_you_mean(
            word,
            KEYWORDS.iter().copied().filter(|keyword| expected.contains(&format!("`{keyword}`"))),
        );
    } else {
        return None;
    };
    Some(advice.into())
}
