//! Several syntax errors in one run: a faulty statement is reported and cut out, and the rest is parsed again.
//!
//! Brackets are balanced by now, so where a statement ends does not depend on the grammar.

use std::ops::Range;

use rw_ir::Span;

use super::errors::{Fault, Refusal};
use super::habits::is_sql_clause;
use super::{Placed, Token};
use crate::Diagnostic;
use crate::ast::Statement;
use crate::diagnostic::MOST_ERRORS;

pub fn statements(
    mut tokens: Vec<Placed>,
    text: &str,
    parse: impl Fn(&[Placed]) -> Result<Vec<Statement>, Refusal>,
) -> Result<Vec<Statement>, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    while errors.len() < MOST_ERRORS {
        let Refusal { position, expected } = match parse(&tokens) {
            Ok(statements) if errors.is_empty() => return Ok(statements),
            Ok(_) => break,
            Err(refusal) => refusal,
        };
        let faulty = statement_around(&tokens, position);
        let fault = Fault { before: &tokens[faulty.start..position], after: &tokens[position..], expected: &expected };
        errors.push(fault.explain());
        if faulty.is_empty() {
            break;
        }
        tokens.drain(faulty.start..end_of_dependants(&tokens, faulty, text));
    }
    Err(errors)
}

/// The errors of text whose brackets do not pair up. Faulty text, such as an unclosed string, may be hiding one.
pub fn unbalanced(error: Diagnostic, tokens: &[(Token, Span)]) -> Vec<Diagnostic> {
    let fault = tokens.iter().find_map(|(token, _)| if let Token::Faulty(fault) = token { Some(fault) } else { None });
    vec![fault.map_or(error, |fault| Diagnostic::clone(fault))]
}

/// The innermost statement at a position, with the token that ends it.
fn statement_around(tokens: &[Placed], position: usize) -> Range<usize> {
    // The start of the current statement of each open block, and nothing for the other brackets.
    let mut open = vec![Some(0)];
    for (at, (token, _)) in tokens[..position].iter().enumerate() {
        match token {
            Token::Block => open.push(Some(at + 1)),
            Token::Fixed("(" | "[" | "{") => open.push(None),
            Token::Fixed(")" | "]" | "}") => drop(open.pop()),
            Token::End => open.last_mut().into_iter().for_each(|start| *start = Some(at + 1)),
            _ => {}
        }
    }
    let start = open.into_iter().flatten().last().unwrap_or(0);
    start..end_of_statement(tokens, start)
}

fn end_of_statement(tokens: &[Placed], start: usize) -> usize {
    let mut depth = 0;
    for (at, (token, _)) in tokens.iter().enumerate().skip(start) {
        match token {
            Token::End if depth == 0 => return at + 1,
            Token::Fixed("}") if depth == 0 => return at,
            Token::Block | Token::Fixed("(" | "[" | "{") => depth += 1,
            Token::Fixed(")" | "]" | "}") => depth -= 1,
            _ => {}
        }
    }
    tokens.len()
}

/// Skips the lines that only go on with a faulty statement: those indented under it, and the clauses of an SQL query.
fn end_of_dependants(tokens: &[Placed], faulty: Range<usize>, text: &str) -> usize {
    let indentation = |position: usize| {
        let line = text[..tokens[position].1.start as usize].rsplit('\n').next().unwrap_or_default();
        line.len() - line.trim_start().len()
    };
    let is_query = is_sql_clause(&tokens[faulty.start].0);
    let mut end = faulty.end;
    while let Some((first, _)) = tokens.get(end)
        && !first.is("}")
        && (indentation(end) > indentation(faulty.start) || first.is_name("elif") || (is_query && is_sql_clause(first)))
    {
        end = end_of_statement(tokens, end);
    }
    end
}
