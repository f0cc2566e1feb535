//! Settles what a token's surroundings decide, so that the grammar never backtracks far: which newlines end a
//! statement, which braces hold statements, which keywords are field names, and which `=>` divides a rule.
//!
//! Invariant: what passes has balanced brackets and a bounded depth, so walks of its tree may recurse.

use rw_ir::Span;

use super::token::{KEYWORDS, Token};
use crate::Diagnostic;

const MAX_BRACKETS: usize = 200;
const MAX_HEIGHT: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    /// The file, a function's body or a `do`.
    Statements,
    /// The statements of an `if`, which an `else` may follow.
    Branch,
    /// The inside of any other braces.
    Fields,
    Items,
}

/// An open bracket, or the file.
struct Level {
    holds: Holds,
    opener: Option<(&'static str, Span)>,
    /// Where the current statement starts in the output.
    statement: usize,
    /// The number of `match`es that await their braces.
    matches: usize,
    has_rewrite: bool,
    /// The operators of the current item, and the height of its tallest bracket. Their sum bounds its height.
    operators: usize,
    tallest_bracket: usize,
    height: usize,
}

impl Level {
    fn new(holds: Holds, opener: Option<(&'static str, Span)>, statement: usize) -> Level {
        Level { holds, opener, statement, matches: 0, has_rewrite: false, operators: 0, tallest_bracket: 0, height: 0 }
    }
}

struct Layout {
    out: Vec<(Token, Span)>,
    current: Level,
    outer: Vec<Level>,
    last_closed: Holds,
}

pub fn lay_out(tokens: &[(Token, Span)]) -> Result<Vec<(Token, Span)>, Diagnostic> {
    let file = Level::new(Holds::Statements, None, 0);
    let mut layout = Layout { out: Vec::new(), current: file, outer: Vec::new(), last_closed: Holds::Items };
    for (position, (token, span)) in tokens.iter().enumerate() {
        let next = tokens.get(position + 1).map(|(token, _)| token);
        // Of a run of newlines only the last matters, since it alone sees what follows.
        if *token != Token::End || next != Some(&Token::End) {
            layout.feed(token, *span, next)?;
        }
    }
    match layout.current.opener {
        None => Ok(layout.out),
        Some((opener, span)) => Err(Diagnostic::error(format!("this `{opener}` is never closed"))
            .label(span, format!("it needs a `{}`", closer_of(opener)))),
    }
}

fn closer_of(opener: &str) -> &'static str {
    match opener {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

fn ends_operand(token: &Token) -> bool {
    match token {
        Token::Fixed(text) => [")", "]", "}", "true", "false", "null", "inf", "nan"].contains(text),
        Token::End | Token::Block | Token::Rewrites => false,
        Token::Name(_) | Token::Int(_) | Token::Real(_) | Token::Text(_) | Token::Faulty(_) => true,
    }
}

impl Layout {
    /// The token this many places before the one being fed.
    fn before(&self, distance: usize) -> Option<&Token> {
        self.out.len().checked_sub(distance).map(|position| &self.out[position].0)
    }

    fn follows(&self, text: &str) -> bool {
        self.before(1).is_some_and(|token| token.is(text))
    }

    /// Whether the token before is this symbol, where an operand should start.
    fn follows_prefix(&self, symbol: &str) -> bool {
        self.follows(symbol) && !self.before(2).is_some_and(ends_operand)
    }

    fn declares(&self, word: &str) -> bool {
        matches!(&self.out[self.current.statement..], [(first, _), (Token::Name(_), _), ..] if first.is_name(word))
    }

    fn feed(&mut self, token: &Token, mut span: Span, next: Option<&Token>) -> Result<(), Diagnostic> {
        let token = match *token {
            Token::End if self.ends_statement(next) => Token::End,
            Token::End => return Ok(()),
            Token::Fixed(opener @ ("(" | "[" | "{")) => return self.open(opener, span),
            Token::Fixed(closer @ (")" | "]" | "}")) => self.close(closer, span)?,
            Token::Fixed(word) if KEYWORDS.contains(&word) && self.names_field(next) => Token::Name(word.into()),
            Token::Fixed("=>") if self.declares("rule") && !self.current.has_rewrite => Token::Rewrites,
            Token::Int(magnitude) if -magnitude == i64::MIN.into() && self.follows_prefix("-") => {
                span.start = self.out.pop().map_or(span.start, |(_, minus)| minus.start);
                Token::Int(-magnitude)
            }
            Token::Int(value) if value > i64::MAX.into() => {
                let error = Diagnostic::error("this int does not fit in 64 bits").label(span, "too large");
                Token::Faulty(error.help("add `.0` to make it a real").into())
            }
            _ => token.clone(),
        };
        let level = &mut self.current;
        match token {
            Token::End => {
                (level.statement, level.has_rewrite) = (self.out.len() + 1, false);
                (level.operators, level.tallest_bracket) = (0, 0);
            }
            Token::Fixed(",") => (level.operators, level.tallest_bracket) = (0, 0),
            Token::Rewrites => level.has_rewrite = true,
            Token::Fixed(text) => {
                level.matches += usize::from(text == "match");
                level.operators += 1;
            }
            _ => {}
        }
        level.height = level.height.max(level.operators + level.tallest_bracket);
        if level.height > MAX_HEIGHT {
            return Err(too_deep(span));
        }
        self.out.push((token, span));
        Ok(())
    }

    fn ends_statement(&self, next: Option<&Token>) -> bool {
        let in_rule = self.declares("rule");
        let continues = match self.before(1) {
            None | Some(Token::End | Token::Block | Token::Rewrites) => true,
            Some(Token::Fixed(":")) => in_rule,
            Some(token) => !ends_operand(token),
        };
        let is_continued = next.is_some_and(|next| {
            let is_side_condition = next.is_name("where") && (in_rule || self.declares("inverse"));
            next.is("then") || next.is("else") || (in_rule && next.is("=>")) || is_side_condition
        });
        matches!(self.current.holds, Holds::Statements | Holds::Branch) && !continues && !is_continued
    }

    fn names_field(&self, next: Option<&Token>) -> bool {
        let starts_item = self.current.holds == Holds::Fields && (self.follows("{") || self.follows(","));
        let in_table = self.outer.last().is_some_and(|level| self.out[level.statement].0.is_name("table"));
        let is_labelled = next.is_some_and(|next| next.is("=") || (in_table && next.is(":")));
        self.follows(".") || self.follows_prefix("@") || (starts_item && is_labelled)
    }

    fn open(&mut self, opener: &'static str, span: Span) -> Result<(), Diagnostic> {
        if self.outer.len() == MAX_BRACKETS {
            return Err(too_deep(span));
        }
        let holds = if opener == "{" { self.brace_holds() } else { Holds::Items };
        let is_block = matches!(holds, Holds::Statements | Holds::Branch);
        self.out.push((if is_block { Token::Block } else { Token::Fixed(opener) }, span));
        let inner = Level::new(holds, Some((opener, span)), self.out.len());
        self.outer.push(std::mem::replace(&mut self.current, inner));
        Ok(())
    }

    fn brace_holds(&mut self) -> Holds {
        let after_operand = self.before(1).is_some_and(ends_operand);
        let after_branch = self.last_closed == Holds::Branch && self.before(2).is_some_and(|token| token.is("}"));
        if self.follows("do") || (self.follows("else") && after_branch) {
            Holds::Statements
        } else if !after_operand || self.declares("table") {
            Holds::Fields
        } else if self.current.matches > 0 {
            self.current.matches -= 1;
            Holds::Fields
        } else {
            Holds::Branch
        }
    }

    fn close(&mut self, closer: &'static str, span: Span) -> Result<Token, Diagnostic> {
        let (Some((opener, opened)), Some(outer)) = (self.current.opener, self.outer.pop()) else {
            return Err(Diagnostic::error(format!("this `{closer}` closes nothing")).label(span, "no bracket is open"));
        };
        if closer_of(opener) != closer {
            return Err(Diagnostic::error("these brackets do not match")
                .label(span, format!("expected `{}`", closer_of(opener)))
                .secondary(opened, "to close this"));
        }
        let inner = std::mem::replace(&mut self.current, outer);
        self.current.tallest_bracket = self.current.tallest_bracket.max(inner.height);
        self.last_closed = inner.holds;
        Ok(Token::Fixed(closer))
    }
}

fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error("this expression is nested too deeply")
        .label(span, "the limit is reached here")
        .help("name its parts with `let`, or write a long sum as `sum(… for …)`")
}
