//! Functions on numbers and text, and the prelude's means of looking at types, failing and drawing.

use rw_ir::{Extent, Op, Prim, TermId, Type};

use super::{Argument, Call, Elaborator, Native, Outcome, Value};
use crate::elaborate::lookup::payload_type;
use crate::elaborate::widen::is_number;

pub const ALL: &[Native] = &[
    Native("abs", &["x"], |cx, call| each_number(cx, &call[0], |cx, x| Ok(cx.prim(Prim::Abs, &[x])))),
    Native("real", &["x"], |cx, call| each_number(cx, &call[0], |cx, x| cx.widen(x, &Type::Real))),
    Native("int", &["x"], |cx, call| whole(cx, call, None)),
    Native("floor", &["x"], |cx, call| whole(cx, call, Some(Prim::Floor))),
    Native("ceil", &["x"], |cx, call| whole(cx, call, Some(Prim::Ceil))),
    Native("round", &["x", "digits?"], |cx, call| match call.option("digits") {
        Some(digits) => {
            let digits = digits.scalar(cx, &Type::Int)?;
            each_number(cx, &call[0], |cx, x| cx.call_prelude("_round_to", &[x, digits]))
        }
        None => whole(cx, call, Some(Prim::Round)),
    }),
    Native("is_nan", &["x"], |cx, call| each_number(cx, &call[0], |cx, x| Ok(cx.prim(Prim::Ne, &[x, x])))),
    Native("is_numeric", &["x"], is_numeric),
    Native("_kind", &["x"], |cx, call| {
        let term = call[0].present(cx)?;
        cx.require_own_type(term)?;
        Ok(cx.terms.text(kind(cx.terms.ty(term))))
    }),
    Native("_rank", &["x"], |cx, call| {
        let term = call[0].present(cx)?;
        let lists = std::iter::successors(Some(cx.terms.ty(term)), |ty| ty.element());
        Ok(cx.terms.int(lists.take_while(|ty| kind(ty) == "list").count() as i64))
    }),
    Native("_number", &["x"], |cx, call| call[0].scalar(cx, &Type::Real)),
    Native("_whole", &["x"], |cx, call| call[0].scalar(cx, &Type::Int)),
    Native("_count_of", &["time"], |cx, call| cast(cx, call, Type::Int)),
    Native("_as_date", &["days"], |cx, call| cast(cx, call, Type::Date)),
    Native("_as_timestamp", &["microseconds"], |cx, call| cast(cx, call, Type::Timestamp)),
    Native("_expected", &["wanted", "x"], |cx, call| {
        let (wanted, found) = (call[0].names(cx)?.concat(), call[1].term(cx)?);
        Err(cx.expected(&wanted, found).into())
    }),
    Native("fail", &["message", "...", "help?"], fail),
    Native("_key", &[], |cx, _| {
        let start = cx.terms.int(cx.call_path as i64);
        Ok(cx.positions.clone().into_iter().fold(start, |key, position| cx.prim(Prim::Mix, &[key, position])))
    }),
];

/// A call of an operation on scalars. One that takes a single real goes through a structure, element by element.
pub fn apply(cx: &mut Elaborator, prim: Prim, call: &Call) -> Outcome<TermId> {
    if prim.operands() == [Type::Real] {
        return each_number(cx, &call[0], |cx, x| cx.widen(x, &Type::Real).map(|x| cx.prim(prim, &[x])));
    }
    let operands = call.arguments.iter().zip(prim.operands()).map(|(argument, ty)| argument.scalar(cx, ty));
    let operands = operands.collect::<Outcome<Vec<_>>>()?;
    Ok(cx.prim(prim, &operands))
}

fn each_number(
    cx: &mut Elaborator,
    argument: &Argument,
    change: impl Fn(&mut Elaborator, TermId) -> Outcome<TermId>,
) -> Outcome<TermId> {
    let operand = argument.present(cx)?;
    cx.map_numbers(operand, &mut |cx, part| {
        let number = cx.at(argument.span, |cx| cx.number(part))?;
        change(cx, number)
    })
}

/// A number as an int, after any rounding.
fn whole(cx: &mut Elaborator, call: &Call, rounding: Option<Prim>) -> Outcome<TermId> {
    each_number(cx, &call[0], |cx, x| {
        if *cx.terms.ty(x) == Type::Int {
            return Ok(x);
        }
        let rounded = rounding.map_or(x, |prim| cx.prim(prim, &[x]));
        Ok(cx.prim(Prim::RealToInt, &[rounded]))
    })
}

fn is_numeric(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    cx.type_tests += 1;
    let holds = matches!(call[0].value, Value::Term(term) if is_number(payload_type(cx.terms.ty(term))));
    Ok(cx.terms.bool(holds))
}

fn kind(ty: &Type) -> &'static str {
    match ty {
        Type::Bool => "bool",
        Type::Int | Type::Never => "int",
        Type::Real => "real",
        Type::Text => "string",
        Type::Date => "date",
        Type::Timestamp => "timestamp",
        Type::Record(_) => "record",
        Type::Dict(..) | Type::List(_, Extent::Keys(_)) => "dict",
        Type::List(..) => "list",
        Type::Optional(_) | Type::Tuple(_) | Type::Variant(_) | Type::Variable(_) => "other",
    }
}

/// Between an int and a date or timestamp. The prelude has checked the kind of the operand.
fn cast(cx: &mut Elaborator, call: &Call, to: Type) -> Outcome<TermId> {
    let operand = if to == Type::Int { call[0].present(cx)? } else { call[0].scalar(cx, &Type::Int)? };
    Ok(cx.terms.add(Op::Cast(to), &[operand]))
}

fn fail(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let message = call[0].names(cx)?.concat();
    let help = call.option("help").map(|help| help.names(cx)).transpose()?.map(|help| help.concat());
    let details = call.arguments[1..].iter().map(|detail| detail.term(cx).and_then(|detail| cx.settle(detail)));
    let details = details.collect::<Outcome<Vec<_>>>()?;
    Ok(cx.failure(&message, help.as_deref(), &details))
}
