//! Text in pieces, for highlighting and completion. Unlike the parser's scanner, this takes half-written text.

use rw_syntax::KEYWORDS;

/// Words that are keywords only where a statement starts with them.
pub const DECLARATIONS: [&str; 5] = ["inverse", "param", "rule", "table", "use"];
const LITERALS: [&str; 5] = ["false", "inf", "nan", "null", "true"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Space,
    Comment,
    Name,
    Keyword,
    /// A number, or a keyword that is a value.
    Literal,
    Text,
    UnclosedText,
    /// One character.
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

pub fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether a program can use this as a name.
pub fn is_name(text: &str) -> bool {
    matches!(pieces(text)[..], [Piece { kind: Kind::Name, .. }])
}

/// Together they are the whole text.
pub fn pieces(mut rest: &str) -> Vec<Piece<'_>> {
    let mut found: Vec<Piece> = Vec::new();
    while let Some(first) = rest.chars().next() {
        let run = |wanted: fn(char) -> bool| rest.find(|c| !wanted(c)).unwrap_or(rest.len());
        let (kind, length) = match first {
            '#' => (Kind::Comment, run(|c| c != '\n')),
            '"' | '\'' => quoted(rest, first),
            '0'..='9' => (Kind::Literal, run(|c| is_word(c) || c == '.')),
            _ if first.is_whitespace() => (Kind::Space, run(char::is_whitespace)),
            _ if is_word(first) => {
                let word = &rest[..run(is_word)];
                let is_field = found.last().is_some_and(|before| before.text == ".");
                let kind = match word {
                    _ if is_field || !KEYWORDS.contains(&word) => Kind::Name,
                    _ if LITERALS.contains(&word) => Kind::Literal,
                    _ => Kind::Keyword,
                };
                (kind, word.len())
            }
            _ => (Kind::Symbol, first.len_utf8()),
        };
        found.push(Piece { kind, text: &rest[..length] });
        rest = &rest[length..];
    }
    found
}

/// Without spaces and comments.
pub fn tokens(text: &str) -> Vec<Piece<'_>> {
    pieces(text).into_iter().filter(|piece| !matches!(piece.kind, Kind::Space | Kind::Comment)).collect()
}

fn quoted(text: &str, quote: char) -> (Kind, usize) {
    let mut is_escaped = false;
    for (position, c) in text.char_indices().skip(1) {
        match c {
            '\n' => return (Kind::UnclosedText, position),
            _ if c == quote && !is_escaped => return (Kind::Text, position + 1),
            _ => is_escaped = c == '\\' && !is_escaped,
        }
    }
    (Kind::UnclosedText, text.len())
}
