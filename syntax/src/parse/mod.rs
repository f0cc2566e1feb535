//! Text to syntax trees: tokens, then layout, then the grammar.

mod errors;
mod expression;
mod habits;
mod layout;
mod recovery;
mod statement;
mod token;

use chumsky::input::MappedInput;
use chumsky::prelude::*;
use rw_ir::{FileId, Span};

use crate::Diagnostic;
use crate::ast::{Ident, Module, Pattern, PatternKind, StatementKind};
use token::Token;
pub use token::{KEYWORDS, MAX_SOURCE_BYTES, check_source_size, is_plain_name};

type TokenSpan = SimpleSpan<u32, FileId>;
type Placed = (Token, TokenSpan);
type Tokens<'t> = MappedInput<'t, Token, TokenSpan, &'t [Placed]>;
type Extra<'t> = extra::Err<Rich<'t, Token, TokenSpan>>;
/// Every production is boxed, which keeps the types, and so the compile time, small.
type Grammar<'t, T> = Boxed<'t, 't, Tokens<'t>, T, Extra<'t>>;

pub fn parse(file: FileId, text: &str) -> Result<Module, Vec<Diagnostic>> {
    let tokens = token::scan(file, text).map_err(|error| vec![error])?;
    let tokens = layout::lay_out(&tokens).map_err(|error| recovery::unbalanced(error, &tokens))?;
    let convert = |Span { start, end, .. }| TokenSpan { start, end, context: file };
    let tokens: Vec<_> = tokens.into_iter().map(|(token, span)| (token, convert(span))).collect();
    let span = Span { file, start: 0, end: text.len() as u32 };
    let end = convert(Span { start: span.end, ..span });
    let mut statements = recovery::statements(tokens, text, |tokens| {
        let (statements, errors) = statement::module().parse(tokens.split_token_span(end)).into_output_errors();
        statements.ok_or_else(|| errors::Refusal::new(errors.first(), tokens))
    })?;
    for statement in &mut statements {
        if let StatementKind::Rule(rule) = &mut statement.kind {
            rule.doc = comment_above(&text[..statement.span.start as usize]);
        }
    }
    Ok(Module { statements, span })
}

/// The comment lines that `before` ends in.
fn comment_above(before: &str) -> String {
    let lines = before.trim_end_matches([' ', '\t']).lines().rev();
    let mut comment: Vec<&str> = lines.map_while(|line| line.trim().strip_prefix('#')).map(str::trim).collect();
    comment.reverse();
    comment.join("\n")
}

fn span_of(span: TokenSpan) -> Span {
    Span { file: span.context, start: span.start, end: span.end }
}

fn token<'t>(token: Token) -> Grammar<'t, ()> {
    just(token).ignored().boxed()
}

fn fixed<'t>(text: &'static str) -> Grammar<'t, ()> {
    token(Token::Fixed(text))
}

/// A word that is a keyword only where a statement needs it.
fn word<'t>(text: &str) -> Grammar<'t, ()> {
    token(Token::Name(text.into()))
}

fn ident<'t>() -> Grammar<'t, Ident> {
    select_ref! { Token::Name(name) = e => Ident { name: name.clone(), span: span_of(e.span()) } }
        .labelled("a name")
        .boxed()
}

/// A name, or a string for one that is not a word.
fn label<'t>() -> Grammar<'t, Ident> {
    let quoted = select_ref! { Token::Text(name) = e => Ident { name: name.clone(), span: span_of(e.span()) } };
    ident().or(quoted).labelled("a name").boxed()
}

fn commas<'t, T: 't>(item: Grammar<'t, T>) -> Grammar<'t, Vec<T>> {
    item.separated_by(fixed(",")).allow_trailing().collect().boxed()
}

fn between<'t, T: 't>(open: &'static str, inner: Grammar<'t, T>, close: &'static str) -> Grammar<'t, T> {
    inner.delimited_by(fixed(open), fixed(close)).boxed()
}

fn pattern<'t>() -> Grammar<'t, Pattern> {
    recursive(|pattern| {
        let name = ident().map(|Ident { name, span }| {
            let kind = if &*name == "_" { PatternKind::Wildcard } else { PatternKind::Name(name) };
            Pattern { kind, span }
        });
        name.or(between("(", patterns(pattern.boxed()), ")")).labelled("a name")
    })
    .boxed()
}

/// One pattern, or a tuple of them without its brackets.
fn patterns<'t>(pattern: Grammar<'t, Pattern>) -> Grammar<'t, Pattern> {
    pattern
        .clone()
        .then(fixed(",").ignore_then(commas(pattern)).or_not())
        .map_with(|(first, rest), e| match rest {
            None => first,
            Some(rest) => Pattern { kind: PatternKind::Tuple(prepend(first, rest)), span: span_of(e.span()) },
        })
        .boxed()
}

fn prepend<T>(first: T, mut rest: Vec<T>) -> Vec<T> {
    rest.insert(0, first);
    rest
}
