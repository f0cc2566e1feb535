//! The grammar of expressions. Alternatives share their prefixes, so no expression is parsed twice.

use std::sync::Arc;

use chumsky::pratt::{infix, left, postfix, prefix, right};
use chumsky::prelude::*;
use rw_ir::Span;

use super::{Grammar, Token, between, commas, fixed, ident, label, pattern, patterns, prepend, span_of, word};
use crate::ast::*;

/// The production for expressions, given those that it contains.
pub fn expression<'t>(expr: Grammar<'t, Expr>, block: Grammar<'t, Vec<Statement>>) -> Grammar<'t, Expr> {
    let clauses = clauses(expr.clone());
    let operand = atom(expr.clone(), block, clauses.clone());
    logic(comparison(arithmetic(operand, suffix(expr, clauses))))
}

fn at(span: Span, kind: ExprKind) -> Expr {
    Expr { kind, span }
}

fn spanned<'t>(kind: Grammar<'t, ExprKind>) -> Grammar<'t, Expr> {
    kind.map_with(|kind, e| at(span_of(e.span()), kind)).boxed()
}

/// What follows the condition of `if c then a else b`.
pub fn branches<'t>(expr: Grammar<'t, Expr>) -> Grammar<'t, (Expr, Expr)> {
    fixed("then").ignore_then(expr.clone()).then_ignore(fixed("else")).then(expr).boxed()
}

pub fn conditional(condition: Expr, (then, otherwise): (Expr, Expr)) -> ExprKind {
    ExprKind::If { condition: condition.into(), then: then.into(), otherwise: otherwise.into() }
}

fn clauses<'t>(expr: Grammar<'t, Expr>) -> Grammar<'t, Vec<Clause>> {
    let binding = |keyword, link| fixed(keyword).ignore_then(patterns(pattern())).then_ignore(fixed(link));
    let each = binding("for", "in").then(expr.clone()).map(|(pattern, source)| Clause::For(pattern, source)).boxed();
    let named = binding("let", "=").then(expr.clone()).map(|(pattern, value)| Clause::Let(pattern, value));
    let test = fixed("if").ignore_then(expr).map(Clause::If);
    let more = choice((each.clone(), test, named)).repeated().collect();
    each.then(more).map(|(first, rest)| prepend(first, rest)).boxed()
}

/// What may follow the first item in a pair of brackets.
enum Rest<T> {
    Clauses(Vec<Clause>),
    Items(Vec<T>),
    Nothing,
}

fn items_or_clauses<'t, T: 't>(item: Grammar<'t, T>, clauses: Grammar<'t, Vec<Clause>>) -> Grammar<'t, (T, Rest<T>)> {
    let generator = clauses.then_ignore(fixed(",").or_not()).map(Rest::Clauses);
    let more = fixed(",").ignore_then(commas(item.clone())).map(Rest::Items);
    item.then(generator.or(more).or_not().map(|rest| rest.unwrap_or(Rest::Nothing))).boxed()
}

fn atom<'t>(
    expr: Grammar<'t, Expr>,
    block: Grammar<'t, Vec<Statement>>,
    clauses: Grammar<'t, Vec<Clause>>,
) -> Grammar<'t, Expr> {
    let simple = select_ref! {
        Token::Int(value) => ExprKind::Int(*value as i64),
        Token::Real(value) => ExprKind::Real(*value),
        Token::Text(value) => ExprKind::Text(value.clone()),
        Token::Name(name) => ExprKind::Name(name.clone()),
        Token::Fixed("true") => ExprKind::Bool(true),
        Token::Fixed("false") => ExprKind::Bool(false),
        Token::Fixed("null") => ExprKind::Null,
        Token::Fixed("inf") => ExprKind::Real(f64::INFINITY),
        Token::Fixed("nan") => ExprKind::Real(f64::NAN),
    };
    let parameters = between("(", commas(pattern()), ")").or(pattern().map(|only| vec![only]));
    let lambda = parameters.then_ignore(fixed("=>")).then(expr.clone()).map(|(patterns, body)| {
        let parameters = patterns.into_iter().map(|pattern| Parameter { pattern, default: None }).collect();
        ExprKind::Lambda(Arc::new(Function { parameters, body }))
    });
    let items = items_or_clauses(expr.clone(), clauses.clone()).or_not().boxed();
    let round = between("(", items.clone(), ")").map(|inside| match inside {
        None => ExprKind::Tuple(Vec::new()),
        Some((only, Rest::Nothing)) => only.kind,
        Some((first, Rest::Items(rest))) => ExprKind::Tuple(prepend(first, rest)),
        Some((element, Rest::Clauses(clauses))) => ExprKind::Generator(Arc::new(Generator { element, clauses })),
    });
    let square = between("[", items, "]").map(|inside| match inside {
        None => ExprKind::List(Vec::new()),
        Some((only, Rest::Nothing)) => ExprKind::List(vec![only]),
        Some((first, Rest::Items(rest))) => ExprKind::List(prepend(first, rest)),
        Some((element, Rest::Clauses(clauses))) => ExprKind::ListOf(Arc::new(Generator { element, clauses })),
    });
    let payload = spanned(round.clone().boxed()).map(Box::new).or_not();
    let tag = fixed("@").ignore_then(ident()).then(payload).map(|(tag, payload)| ExprKind::Tag(tag, payload));
    let choose = fixed("if").ignore_then(expr.clone()).then(branches(expr.clone()));
    let kind = choice([
        lambda.boxed(),
        simple.boxed(),
        round.boxed(),
        square.boxed(),
        between("{", record(expr.clone()).or(dictionary(expr.clone(), clauses)).boxed(), "}"),
        tag.boxed(),
        choose.map(|(condition, branches)| conditional(condition, branches)).boxed(),
        matching(expr),
        fixed("do").ignore_then(block).map(ExprKind::Block).boxed(),
    ]);
    spanned(kind.labelled("an expression").boxed())
}

fn record<'t>(expr: Grammar<'t, Expr>) -> Grammar<'t, ExprKind> {
    let field = label().then_ignore(fixed("=")).then(expr.clone()).map(|(name, value)| RecordItem::Field(name, value));
    let spread = fixed("...").ignore_then(expr).map(RecordItem::Spread);
    field.or(spread).separated_by(fixed(",")).at_least(1).allow_trailing().collect().map(ExprKind::Record).boxed()
}

fn dictionary<'t>(expr: Grammar<'t, Expr>, clauses: Grammar<'t, Vec<Clause>>) -> Grammar<'t, ExprKind> {
    let entry = expr.clone().then_ignore(fixed(":")).then(expr).boxed();
    let build = |inside: Option<((Expr, Expr), _)>| match inside {
        None => ExprKind::Dict(Vec::new()),
        Some((only, Rest::Nothing)) => ExprKind::Dict(vec![only]),
        Some((first, Rest::Items(rest))) => ExprKind::Dict(prepend(first, rest)),
        Some(((key, value), Rest::Clauses(clauses))) => {
            let element = at(Span { end: value.span.end, ..key.span }, ExprKind::Tuple(vec![key, value]));
            ExprKind::DictOf(Arc::new(Generator { element, clauses }))
        }
    };
    items_or_clauses(entry, clauses).or_not().map(build).boxed()
}

fn matching<'t>(expr: Grammar<'t, Expr>) -> Grammar<'t, ExprKind> {
    let tagged = fixed("@").ignore_then(ident().map(Some)).then(between("(", patterns(pattern()), ")").or_not());
    let case = tagged.or(word("_").to((None, None)));
    let arm = case.then_ignore(fixed("=>")).then(expr.clone()).map(|((tag, payload), body)| Arm { tag, payload, body });
    let arms = between("{", commas(arm.boxed()), "}");
    fixed("match").ignore_then(expr).then(arms).map(|(value, arms)| ExprKind::Match(value.into(), arms)).boxed()
}

enum Suffix {
    Field(Ident),
    Index(Expr),
    Slice(Option<Expr>, Option<Expr>),
    Call(Vec<Argument>),
}

impl Suffix {
    fn apply(self, operand: Box<Expr>) -> ExprKind {
        match self {
            Suffix::Field(name) => ExprKind::Field(operand, name),
            Suffix::Index(index) => ExprKind::Index(operand, index.into()),
            Suffix::Slice(start, end) => {
                ExprKind::Slice { list: operand, start: start.map(Box::new), end: end.map(Box::new) }
            }
            Suffix::Call(arguments) => ExprKind::Call(operand, arguments),
        }
    }
}

fn suffix<'t>(expr: Grammar<'t, Expr>, clauses: Grammar<'t, Vec<Clause>>) -> Grammar<'t, Suffix> {
    let slice_end = fixed(":").ignore_then(expr.clone().or_not()).boxed();
    let index = expr.clone().then(slice_end.clone().or_not()).map(|(start, end)| match end {
        None => Suffix::Index(start),
        Some(end) => Suffix::Slice(Some(start), end),
    });
    let subscript = index.or(slice_end.map(|end| Suffix::Slice(None, end))).boxed();
    let value = expr.then(clauses.or_not()).map_with(|(element, clauses), e| match clauses {
        None => element,
        Some(clauses) => at(span_of(e.span()), ExprKind::Generator(Arc::new(Generator { element, clauses }))),
    });
    let argument = ident().then_ignore(fixed("=")).or_not().then(value).map(|(name, value)| Argument { name, value });
    choice((
        fixed(".").ignore_then(ident()).map(Suffix::Field),
        between("[", subscript, "]"),
        between("(", commas(argument.boxed()), ")").map(Suffix::Call),
    ))
    .labelled("an operator")
    .boxed()
}

fn one_of<'t, T: Clone + 't>(options: impl IntoIterator<Item = (&'static str, T)>) -> Grammar<'t, T> {
    let options: Vec<_> = options.into_iter().collect();
    let find = move |token: &Token| options.iter().find(|(text, _)| token.is(text)).map(|(_, value)| value.clone());
    chumsky::primitive::select_ref(move |token, _| find(token)).labelled("an operator").boxed()
}

/// An operator that says nothing but where it is.
fn operator<'t>(text: &'static str) -> Grammar<'t, ()> {
    one_of([(text, ())])
}

fn leading<'t>(text: &'static str) -> Grammar<'t, ()> {
    fixed(text).labelled("an expression").boxed()
}

fn arithmetic<'t>(operand: Grammar<'t, Expr>, suffix: Grammar<'t, Suffix>) -> Grammar<'t, Expr> {
    use Arithmetic::*;
    let binary = |precedence, operators: &[Arithmetic]| {
        let symbols = one_of(operators.iter().map(|operator| (operator.symbol(), *operator)));
        infix(precedence, symbols, |a: Expr, operator, b: Expr, _| {
            at(Span { end: b.span.end, ..a.span }, ExprKind::Arithmetic(operator, a.into(), b.into()))
        })
    };
    operand
        .pratt((
            postfix(6, suffix, |a: Expr, suffix: Suffix, e| at(span_of(e.span()), suffix.apply(a.into()))),
            binary(right(5), &[Pow]),
            prefix(4, leading("-"), |_, a: Expr, e| at(span_of(e.span()), ExprKind::Negate(a.into()))),
            infix(right(3), operator("??"), |a: Expr, _, b: Expr, e| {
                at(span_of(e.span()), ExprKind::Coalesce(a.into(), b.into()))
            }),
            binary(left(2), &[Mul, Div, FloorDiv, Mod, MatMul]),
            binary(left(1), &[Add, Sub]),
        ))
        .boxed()
}

fn comparison<'t>(operand: Grammar<'t, Expr>) -> Grammar<'t, Expr> {
    use Comparison::*;
    let single = one_of([("==", Eq), ("!=", Ne), ("<", Lt), ("<=", Le), (">", Gt), (">=", Ge), ("in", In)]);
    let link = single.or(operator("not").then(fixed("in")).to(NotIn)).then(operand.clone());
    let chain = operand.then(link.repeated().collect::<Vec<_>>()).map_with(|(first, links), e| {
        if links.is_empty() { first } else { at(span_of(e.span()), ExprKind::Compare(first.into(), links)) }
    });
    let null_test = operator("is").ignore_then(fixed("not").or_not()).then_ignore(fixed("null"));
    chain
        .boxed()
        .foldl_with(null_test.repeated(), |tested: Expr, negated, e| {
            let test = at(span_of(e.span()), ExprKind::IsNull(tested.into()));
            if negated.is_some() { at(test.span, ExprKind::Not(test.into())) } else { test }
        })
        .boxed()
}

fn logic<'t>(operand: Grammar<'t, Expr>) -> Grammar<'t, Expr> {
    operand
        .pratt((
            prefix(3, leading("not"), |_, a: Expr, e| at(span_of(e.span()), ExprKind::Not(a.into()))),
            infix(left(2), operator("and"), |a: Expr, _, b: Expr, e| {
                at(span_of(e.span()), ExprKind::And(a.into(), b.into()))
            }),
            infix(left(1), operator("or"), |a: Expr, _, b: Expr, e| {
                at(span_of(e.span()), ExprKind::Or(a.into(), b.into()))
            }),
        ))
        .boxed()
}
