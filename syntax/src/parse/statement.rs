//! The grammar of statements and of the types in declarations.

use std::sync::Arc;

use chumsky::prelude::*;

use super::expression::{branches, conditional, expression};
use super::{Grammar, Token, between, commas, fixed, ident, label, pattern, patterns, span_of, token, word};
use crate::ast::*;

pub fn module<'t>() -> Grammar<'t, Vec<Statement>> {
    recursive(|statements| {
        let block = statements.delimited_by(token(Token::Block), fixed("}")).boxed();
        let expr = recursive(|expr| expression(expr.boxed(), block.clone())).boxed();
        let kind = choice([
            declaration(expr.clone()),
            binding(expr.clone(), block.clone()),
            control(expr.clone(), block),
            assignment_or_expression(expr),
        ]);
        spanned(kind.labelled("a statement").boxed()).separated_by(token(Token::End)).allow_trailing().collect()
    })
    .boxed()
}

fn spanned<'t>(kind: Grammar<'t, StatementKind>) -> Grammar<'t, Statement> {
    kind.map_with(|kind, e| Statement { kind, span: span_of(e.span()) }).boxed()
}

fn declaration<'t>(expr: Grammar<'t, Expr>) -> Grammar<'t, StatementKind> {
    let typed = typed_names(type_expression());
    let columns = between("{", typed.clone(), "}").or_not().map(Option::unwrap_or_default);
    let table = word("table").ignore_then(ident()).then(columns);
    let param = word("param").ignore_then(ident()).then_ignore(fixed("=")).then(expr.clone());
    let library = ident().map(|part| part.name).separated_by(fixed(".")).at_least(1).collect().map(ModulePath::Library);
    let file = select_ref! { Token::Text(path) => ModulePath::File(path.clone()) };

    let head = ident().then(between("(", typed, ")")).boxed();
    let guarded = expr.clone().then(word("where").ignore_then(expr.clone()).or_not()).boxed();
    let sides = expr.then_ignore(token(Token::Rewrites)).then(guarded.clone());
    let rule = word("rule").ignore_then(head.clone()).then_ignore(fixed(":")).then(sides).map(
        |((name, parameters), (left, (right, condition)))| {
            Box::new(Rule { doc: String::new(), name, parameters, left, right, condition })
        },
    );
    let inverse =
        word("inverse").ignore_then(head).then_ignore(fixed("=")).then(guarded).map(
            |((function, parameters), (body, condition))| Box::new(Inverse { function, parameters, body, condition }),
        );
    choice([
        table.map(|(name, columns)| StatementKind::Table { name, columns }).boxed(),
        param.map(|(name, default)| StatementKind::Param { name, default }).boxed(),
        word("use").ignore_then(library.or(file)).map(StatementKind::Use).boxed(),
        rule.map(StatementKind::Rule).boxed(),
        inverse.map(StatementKind::Inverse).boxed(),
    ])
    .boxed()
}

fn binding<'t>(expr: Grammar<'t, Expr>, block: Grammar<'t, Vec<Statement>>) -> Grammar<'t, StatementKind> {
    let value = fixed("=").ignore_then(expr).boxed();
    let constant = fixed("let").ignore_then(patterns(pattern())).then(value.clone());
    let variable = fixed("var").ignore_then(ident()).then(value.clone());
    let parameter = pattern().then(value.clone().or_not()).map(|(pattern, default)| Parameter { pattern, default });
    let body = value.or(block.map_with(|body, e| Expr { kind: ExprKind::Block(body), span: span_of(e.span()) }));
    let function = between("(", commas(parameter.boxed()), ")")
        .then(body)
        .map(|(parameters, body)| Arc::new(Function { parameters, body }));
    let named = fixed("fn").ignore_then(ident()).then(function);
    choice([
        constant.map(|(pattern, value)| StatementKind::Let { pattern, value }).boxed(),
        variable.map(|(name, value)| StatementKind::Var { name, value }).boxed(),
        named.map(|(name, function)| StatementKind::Function { name, function }).boxed(),
    ])
    .boxed()
}

/// What follows `if condition` at the start of a statement.
enum AfterCondition {
    Blocks(Vec<Statement>, Option<Vec<Statement>>),
    Values((Expr, Expr)),
}

fn control<'t>(expr: Grammar<'t, Expr>, block: Grammar<'t, Vec<Statement>>) -> Grammar<'t, StatementKind> {
    let head = fixed("for").ignore_then(patterns(pattern())).then_ignore(fixed("in")).then(expr.clone());
    let each = head.then(block.clone()).map(|((pattern, source), body)| StatementKind::For { pattern, source, body });
    let repeat = fixed("while").ignore_then(expr.clone()).then(block.clone());
    let choose = recursive(|choose| {
        let otherwise = fixed("else").ignore_then(block.clone().or(spanned(choose.boxed()).map(|next| vec![next])));
        let blocks = block.then(otherwise.or_not()).map(|(then, otherwise)| AfterCondition::Blocks(then, otherwise));
        let rest = blocks.or(branches(expr.clone()).map(AfterCondition::Values));
        fixed("if").ignore_then(expr).then(rest).map_with(|(condition, rest), e| match rest {
            AfterCondition::Blocks(then, otherwise) => {
                StatementKind::If { condition, then, otherwise: otherwise.unwrap_or_default() }
            }
            AfterCondition::Values(values) => {
                StatementKind::Expr(Expr { kind: conditional(condition, values), span: span_of(e.span()) })
            }
        })
    });
    choice((each, repeat.map(|(condition, body)| StatementKind::While { condition, body }), choose)).boxed()
}

fn assignment_or_expression<'t>(expr: Grammar<'t, Expr>) -> Grammar<'t, StatementKind> {
    let operator =
        choice((fixed("=").to(None), fixed("+=").to(Some(Arithmetic::Add)), fixed("-=").to(Some(Arithmetic::Sub))));
    // A faulty `if` statement would otherwise be parsed again as an expression, at every level of nesting.
    let start = fixed("if").not().labelled("a statement");
    start
        .ignore_then(expr.clone())
        .then(operator.labelled("an operator").then(expr).or_not())
        .map(|(target, assigned)| match assigned {
            None => StatementKind::Expr(target),
            Some((operator, value)) => StatementKind::Assign { target, operator, value },
        })
        .boxed()
}

fn typed_names<'t>(ty: Grammar<'t, TypeExpr>) -> Grammar<'t, Vec<Typed>> {
    commas(label().then_ignore(fixed(":")).then(ty).map(|(name, ty)| Typed { name, ty }).boxed())
}

fn type_expression<'t>() -> Grammar<'t, TypeExpr> {
    recursive(|ty| {
        let ty: Grammar<'t, TypeExpr> = ty.boxed();
        let tuple = between("(", commas(ty.clone()), ")");
        let named = ident().then(between("[", commas(ty.clone()), "]").or_not());
        let function = fixed("fn").ignore_then(tuple.clone()).then_ignore(fixed("->")).then(ty.clone());
        choice((
            named.map(|(ident, arguments)| TypeKind::Named(ident.name, arguments.unwrap_or_default())),
            function.map(|(parameters, result)| TypeKind::Function(parameters, result.into())),
            tuple.map(TypeKind::Tuple),
            between("{", typed_names(ty), "}").map(TypeKind::Record),
        ))
        .labelled("a type")
        .map_with(|kind, e| TypeExpr { kind, span: span_of(e.span()) })
        .then(fixed("?").or_not())
        .map_with(|(ty, optional), e| match optional {
            None => ty,
            Some(()) => TypeExpr { kind: TypeKind::Optional(ty.into()), span: span_of(e.span()) },
        })
    })
    .boxed()
}
