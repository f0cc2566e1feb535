//! Reductions. Each is one fold over all the clauses of its generator.

use std::rc::Rc;

use rw_ir::{Monoid, Op, Prim, TermId, Type};

use super::{Argument, Call, Elaborator, Native, Outcome, Stream, Value};
use crate::ast::Arithmetic;
use crate::elaborate::dictionaries::{is_dictionary, is_set};
use crate::elaborate::stop::shown;
use crate::elaborate::widen::{is_number, with_numbers};

pub const ALL: &[Native] = &[
    Native("sum", &["c"], sum),
    Native("mean", &["c"], mean),
    Native("prod", &["c"], |cx, call| simple(cx, call, Monoid::Mul)),
    Native("any", &["c"], |cx, call| simple(cx, call, Monoid::Any)),
    Native("all", &["c"], |cx, call| simple(cx, call, Monoid::All)),
    Native("min", &["c", "...", "default?"], |cx, call| extreme(cx, call, Monoid::Min, Prim::Min)),
    Native("max", &["c", "...", "default?"], |cx, call| extreme(cx, call, Monoid::Max, Prim::Max)),
    Native("argmin", &["c", "default?"], |cx, call| place_of_extreme(cx, call, Monoid::MinBy)),
    Native("argmax", &["c", "default?"], |cx, call| place_of_extreme(cx, call, Monoid::MaxBy)),
    Native("_numbers", &["c"], |cx, call| {
        let (stream, terms) = operand(cx, call)?;
        let reals = terms.into_iter().map(|term| cx.scalar(term, &Type::Real)).collect::<Outcome<Vec<_>>>()?;
        if reals.is_empty() { Ok(cx.empty_list(Type::Real)) } else { cx.collect(&stream, &reals) }
    }),
];

/// What is reduced, and the term of each leaf.
fn operand(cx: &mut Elaborator, call: &Call) -> Outcome<(Rc<Stream>, Vec<TermId>)> {
    if let Value::Term(term) = call[0].value
        && is_dictionary(cx.terms.ty(term))
        && !is_set(cx.terms.ty(term))
    {
        let error = cx.error("say whether the keys or the values are meant", "this is given a dictionary");
        return Err(error.help("use `values(d)` for its values, or `dom(d)` for its keys").into());
    }
    let stream = call[0].stream(cx)?;
    let terms = present_leaves(cx, &stream)?;
    Ok((stream, terms))
}

fn present_leaves(cx: &mut Elaborator, stream: &Stream) -> Outcome<Vec<TermId>> {
    stream.leaves.iter().map(|leaf| cx.at(leaf.span, |cx| cx.present_term_of(&leaf.value))).collect()
}

fn total(cx: &mut Elaborator, stream: &Stream, terms: &[TermId]) -> Outcome<TermId> {
    let Some(first) = stream.leaves.first() else { return Ok(cx.terms.zero(Type::Never)) };
    let (monoid, terms) = cx.at(first.span, |cx| cx.summands(terms))?;
    let total = cx.reduce(stream, &monoid, &terms);
    cx.zero_or_empty(total, |cx| has_elements(cx, stream))
}

fn has_elements(cx: &mut Elaborator, stream: &Stream) -> TermId {
    let count = cx.count(stream);
    cx.is_positive(count)
}

fn sum(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let (stream, terms) = operand(cx, call)?;
    total(cx, &stream, &terms)
}

fn mean(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let (stream, terms) = operand(cx, call)?;
    // Summed as reals, since a mean cannot overflow.
    let reals = terms.into_iter().map(|term| cx.widen(term, &with_numbers(cx.terms.ty(term), &Type::Real)));
    let reals = reals.collect::<Outcome<Vec<_>>>()?;
    let (total, count) = (total(cx, &stream, &reals)?, cx.count(&stream));
    cx.arithmetic(Arithmetic::Div, total, count)
}

/// `prod`, `any` or `all`.
fn simple(cx: &mut Elaborator, call: &Call, monoid: Monoid) -> Outcome<TermId> {
    let (stream, terms) = operand(cx, call)?;
    if terms.is_empty() {
        return Ok(if monoid == Monoid::Mul { cx.terms.int(1) } else { cx.terms.bool(monoid == Monoid::All) });
    }
    let check =
        |cx: &mut Elaborator, term| if monoid == Monoid::Mul { cx.number(term) } else { cx.scalar(term, &Type::Bool) };
    let terms = stream.leaves.iter().zip(terms).map(|(leaf, term)| cx.at(leaf.span, |cx| check(cx, term)));
    let terms = terms.collect::<Outcome<Vec<_>>>()?;
    let terms = cx.unify(&terms, "these elements")?;
    Ok(cx.reduce(&stream, &monoid, &terms))
}

/// The result if there were elements, and otherwise the default or a failure.
fn or_default(cx: &mut Elaborator, call: &Call, found: TermId, result: TermId) -> Outcome<TermId> {
    let Some(default) = call.option("default") else {
        let help = format!("give a value for that case: `{}(…, default = v)`", call.name);
        let fail = cx.failure(&format!("`{}` of an empty collection", call.name), Some(&help), &[]);
        return cx.choose(found, result, fail);
    };
    let fallback = default.term(cx)?;
    cx.check_alike("result and the default", &[(result, call[0].span), (fallback, default.span)])?;
    cx.choose(found, result, fallback)
}

fn of_nothing(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let (found, result) = (cx.terms.bool(false), cx.terms.zero(Type::Never));
    or_default(cx, call, found, result)
}

fn require_order(cx: &mut Elaborator, term: TermId) -> Outcome<()> {
    cx.require_present(term)?;
    if cx.terms.ty(term).is_key() {
        return Ok(());
    }
    let title = format!("values of type {} have no order", shown(cx.terms.ty(term)));
    Err(cx.error(title, "only scalars, and tuples and records of them, do").into())
}

fn extreme(cx: &mut Elaborator, call: &Call, monoid: Monoid, prim: Prim) -> Outcome<TermId> {
    let (stream, terms) = if call.arguments.len() == 1 {
        operand(cx, call)?
    } else {
        let stream = Stream::written(call.arguments.iter().map(|argument| (argument.value.clone(), argument.span)));
        let terms = present_leaves(cx, &stream)?;
        (Rc::new(stream), terms)
    };
    let terms = cx.elements_alike(&terms, "these elements")?;
    let Some(&first) = terms.first() else { return of_nothing(cx, call) };
    if stream.is_written_out() && is_number(cx.terms.ty(first)) && *cx.terms.ty(first) != Type::Bool {
        return Ok(terms[1..].iter().fold(first, |best, &next| cx.prim(prim, &[best, next])));
    }
    let candidates = terms.iter().map(|&term| candidate(cx, term)).collect::<Outcome<Vec<_>>>()?;
    let monoid = by_key(monoid, cx.terms.ty(candidates[0]));
    if !monoid.combines(cx.terms.ty(candidates[0])) {
        return Ok(first);
    }
    let best = cx.reduce(&stream, &monoid, &candidates);
    let found = match cx.terms.ty(best) {
        Type::Optional(_) => cx.open_optional(best).0,
        _ => has_elements(cx, &stream),
    };
    let best = winner(cx, best)?;
    or_default(cx, call, found, best)
}

/// A value as a term of `Min` or `Max`. Those of a dictionary compete key by key.
fn candidate(cx: &mut Elaborator, term: TermId) -> Outcome<TermId> {
    if is_dictionary(cx.terms.ty(term)) {
        return map_values(cx, term, candidate);
    }
    require_order(cx, term)?;
    Ok(cx.terms.add(Op::Some, &[term]))
}

fn winner(cx: &mut Elaborator, best: TermId) -> Outcome<TermId> {
    if is_dictionary(cx.terms.ty(best)) { map_values(cx, best, winner) } else { Ok(cx.open_optional(best).1) }
}

fn map_values(
    cx: &mut Elaborator,
    dictionary: TermId,
    change: fn(&mut Elaborator, TermId) -> Outcome<TermId>,
) -> Outcome<TermId> {
    match cx.terms.ty(dictionary) {
        Type::List(..) => cx.map_list(dictionary, change),
        _ => cx.map_entries(dictionary, |cx, key, value| Ok((key, change(cx, value)?))),
    }
}

fn by_key(monoid: Monoid, ty: &Type) -> Monoid {
    match ty {
        Type::List(value, _) => by_key(monoid, value).each(),
        Type::Dict(_, value) => by_key(monoid, value).by_key(),
        _ => monoid,
    }
}

fn place_of_extreme(cx: &mut Elaborator, call: &Call, monoid: Monoid) -> Outcome<TermId> {
    let (stream, pairs) = scores_and_places(cx, &call[0])?;
    if pairs.is_empty() {
        return of_nothing(cx, call);
    }
    let mut candidates = Vec::new();
    for (leaf, [score, place]) in stream.leaves.iter().zip(pairs) {
        cx.at(leaf.span, |cx| require_order(cx, score))?;
        let pair = cx.terms.tuple(&[score, place]);
        let pair = cx.settle(pair)?;
        candidates.push(cx.terms.add(Op::Some, &[pair]));
    }
    let candidates = cx.unify(&candidates, "these elements")?;
    let best = cx.reduce(&stream, &monoid, &candidates);
    let (found, pair) = cx.open_optional(best);
    let place = cx.terms.field(pair, 1);
    or_default(cx, call, found, place)
}

/// For each leaf, what is compared and what `argmin` gives for it: an element, a position or a key.
fn scores_and_places(cx: &mut Elaborator, argument: &Argument) -> Outcome<(Rc<Stream>, Vec<[TermId; 2]>)> {
    if let Value::Stream(stream) = &argument.value {
        let mut pairs = Vec::new();
        for (leaf, score) in stream.leaves.iter().zip(present_leaves(cx, stream)?) {
            let elements = leaf.elements.iter().map(|element| cx.term_of(element)).collect::<Outcome<Vec<_>>>()?;
            pairs.push([score, if let [only] = elements[..] { only } else { cx.terms.tuple(&elements) }]);
        }
        return Ok((stream.clone(), pairs));
    }
    let places_and_scores = argument.read(cx, |cx, collection| match cx.terms.ty(collection) {
        Type::Dict(_, value) if value.is_unit() => Err(cx.expected("a list or a dictionary", collection).into()),
        ty if is_dictionary(ty) => cx.items(collection),
        Type::Record(_) => Err(cx.expected("a list or a dictionary", collection).into()),
        _ => super::collections::numbered(cx, &collection.into()),
    })?;
    let stream = cx.at(argument.span, |cx| cx.stream_of(&places_and_scores.into()))?;
    let pairs = cx.leaf_terms(&stream)?.into_iter().map(|pair| [1, 0].map(|part| cx.terms.field(pair, part)));
    Ok((stream, pairs.collect()))
}
