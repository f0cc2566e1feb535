//! The wording of syntax errors.

use chumsky::error::{Rich, RichPattern};

use super::token::KEYWORDS;
use super::{Placed, Token, TokenSpan, habits, span_of};
use crate::Diagnostic;
use crate::diagnostic::did_you_mean;

const STATEMENT_WORDS: [&str; 8] = ["table", "param", "use", "let", "var", "for", "while", "rule"];

/// Where the grammar could not go on.
pub struct Refusal {
    pub position: usize,
    pub expected: String,
}

impl Refusal {
    pub fn new(error: Option<&Rich<'_, Token, TokenSpan>>, tokens: &[Placed]) -> Refusal {
        let position = match error.filter(|error| error.found().is_some()) {
            Some(error) => tokens.partition_point(|(_, span)| span.start < error.span().start),
            None => tokens.len(),
        };
        Refusal { position, expected: error.map(expected).unwrap_or_default() }
    }
}

/// A statement that the grammar refuses.
pub struct Fault<'a> {
    /// Its tokens before the one at fault.
    pub before: &'a [Placed],
    /// The rest of the file.
    pub after: &'a [Placed],
    pub expected: &'a str,
}

impl Fault<'_> {
    pub fn found(&self) -> Option<&Token> {
        self.after.first().map(|(token, _)| token)
    }

    pub fn finds(&self, text: &str) -> bool {
        self.found().is_some_and(|token| token.is(text))
    }

    pub fn has(&self, text: &str) -> bool {
        self.before.iter().any(|(token, _)| token.is(text))
    }

    pub fn expects(&self, text: &str) -> bool {
        self.expected.contains(text)
    }

    pub fn explain(&self) -> Diagnostic {
        if let Some(Token::Faulty(error)) = self.found() {
            return Diagnostic::clone(error);
        }
        habits::recognise(self).unwrap_or_else(|| self.unexpected().maybe_help(self.advice()))
    }

    fn unexpected(&self) -> Diagnostic {
        let found = self.found().map_or("the end of the file".into(), Token::to_string);
        let error = Diagnostic::error(format!("expected {}, found {found}", self.expected));
        match (self.after.first(), self.before.last()) {
            (None | Some((Token::End, _)), Some((_, last))) => {
                error.label(span_of(*last), "something is missing after this")
            }
            (Some((_, span)), _) => error.label(span_of(*span), "unexpected here"),
            (None, None) => error,
        }
    }

    fn advice(&self) -> Option<String> {
        let finds_any = |texts: &[&str]| texts.iter().any(|text| self.finds(text));
        let declares_table = self.before.first().is_some_and(|(token, _)| token.is_name("table"));
        let advice = match (self.before, self.found()) {
            _ if self.finds("=") && self.expects("an operator") => "equality is tested with `==`",
            _ if self.expects("`else`") && self.has("then") => {
                "`if c then a` needs an `else`, so that it always has a value"
            }
            _ if finds_any(&[",", "}", "for"]) && self.expects("`:`") && self.has("{") && !declares_table => {
                "braces hold a record `{a = 1}` or a dictionary `{k: v}`; a set is `set([1, 2])` or `set(x for …)`"
            }
            _ if self.finds(",") && self.expects("`]`") && self.expects("`:`") => {
                "index a matrix as `m[i][j]`, and a dictionary with tuples for keys as `d[(i, j)]`"
            }
            _ if self.finds(",") && self.expects("the end of the statement") => {
                "a tuple needs its brackets, as in `let (a, b) = (1, 2)`"
            }
            _ if self.finds("for") && self.expects("the end of the statement") => {
                "a generator goes inside brackets, as in `sum(x.a for x in t)` or `[x.a for x in t]`"
            }
            (_, Some(Token::End)) if self.expects("`{`") => "a body goes in braces, and its `{` on this line",
            ([], _) if finds_any(&["+", "*", "/", "and", "or", "."]) => {
                "to go on with the line above, end that line with the operator"
            }
            (_, Some(Token::Fixed(word))) if self.expected == "a name" && KEYWORDS.contains(word) => {
                "this word is a keyword, so choose another name"
            }
            ([(Token::Name(word), _)], _) => return did_you_mean(word, STATEMENT_WORDS),
            (before, Some(Token::Name(word))) => {
                let keywords = KEYWORDS.iter().copied().filter(|keyword| self.expects(&format!("`{keyword}`")));
                return did_you_mean(word, keywords).or_else(|| match before {
                    [.., (Token::Fixed("."), _), (Token::Name(first), _)] => {
                        Some(format!("a name with spaces goes in quotes: `x[\"{first} {word}\"]`"))
                    }
                    _ => None,
                });
            }
            _ => return None,
        };
        Some(advice.into())
    }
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
    if options.iter().any(|option| option == "a statement") {
        options.retain(|option| *option != Token::End.to_string());
    }
    match options.split_last() {
        None => "something else".into(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}
