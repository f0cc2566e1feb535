//! Functions on lists, sets and dictionaries.

use rw_ir::{Extent, Kernel, Monoid, Op, Prim, TermId, Type};

use super::{Call, Elaborator, Native, Outcome, Value};
use crate::elaborate::dictionaries::is_dictionary;
use crate::elaborate::stop::shown;

pub const ALL: &[Native] = &[
    Native("len", &["c"], len),
    Native("range", &["a", "b?", "step?"], range),
    Native("enumerate", &["c"], |cx, call| cx.at(call[0].span, |cx| numbered(cx, &call[0].value))),
    Native("zip", &["a", "b", "..."], zip),
    Native("get", &["d", "k", "default?"], get),
    Native("concat", &["a", "..."], concat),
    Native("set", &["c?"], |cx, call| match call.option("c") {
        Some(collection) => collection.stream(cx).and_then(|stream| cx.set_of(&stream)),
        None => cx.set_of(&super::Stream::written([])),
    }),
    Native("take", &["c", "n"], |cx, call| {
        let (list, count) = (call[0].list(cx)?, call[1].scalar(cx, &Type::Int)?);
        cx.slice(list, None, Some(count))
    }),
    Native("repeat", &["v", "n"], |cx, call| {
        let (value, count) = (call[0].term(cx)?, call[1].scalar(cx, &Type::Int)?);
        let count = cx.at_least_zero(count);
        cx.build(count, |_, _| Ok(value))
    }),
    Native("_items", &["d"], |cx, call| call[0].read(cx, |cx, dictionary| cx.items(dictionary))),
    Native("_stored_items", &["d"], |cx, call| call[0].read(cx, |cx, dictionary| cx.stored_items(dictionary))),
    Native("_collect", &["pairs"], collect),
    Native("_sort", &["pairs", "descending"], sort),
    Native("_columns", &["A"], columns),
    Native("_solve", &["n", "entries"], |cx, call| dense(cx, call, Kernel::Solve)),
    Native("_cholesky", &["n", "entries"], |cx, call| dense(cx, call, Kernel::Cholesky)),
    Native("_logdet", &["n", "entries"], |cx, call| dense(cx, call, Kernel::LogDet)),
    Native("_eigh", &["n", "entries"], |cx, call| dense(cx, call, Kernel::Eigh)),
];

fn is_untyped(cx: &Elaborator, list: TermId) -> bool {
    cx.terms.ty(list).element() == Some(&Type::Never)
}

fn len(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    if let Value::Stream(stream) = &call[0].value {
        return Ok(cx.count(stream));
    }
    call[0].read(cx, |cx, collection| match cx.terms.ty(collection) {
        Type::Text => Ok(cx.prim(Prim::TextLength, &[collection])),
        Type::List(..) | Type::Dict(..) => Ok(cx.length(collection)),
        ty @ (Type::Never | Type::Tuple(_) | Type::Record(_)) => Ok(cx.terms.int(ty.fields().count() as i64)),
        _ => Err(cx.expected("a collection or a string", collection).into()),
    })
}

fn range(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let (first, zero) = (call[0].scalar(cx, &Type::Int)?, cx.terms.int(0));
    let (start, end) = match call.option("b") {
        Some(end) => (first, end.scalar(cx, &Type::Int)?),
        None => (zero, first),
    };
    if let Some(step) = call.option("step") {
        let step = step.scalar(cx, &Type::Int)?;
        return cx.call_prelude("_stepped_range", &[start, end, step]);
    }
    let count = if start == zero { end } else { cx.prim(Prim::Sub, &[end, start]) };
    let count = cx.at_least_zero(count);
    cx.build(count, |cx, position| {
        Ok(if start == zero { position } else { cx.terms.prim(Prim::Add, &[position, start]) })
    })
}

/// The `(position, element)` tuples of a collection.
pub fn numbered(cx: &mut Elaborator, collection: &Value) -> Outcome<TermId> {
    let list = cx.iterable(collection)?;
    if is_untyped(cx, list) {
        return Ok(list);
    }
    let count = cx.length(list);
    cx.build(count, |cx, position| {
        let element = cx.element(list, position);
        Ok(cx.terms.tuple(&[position, element]))
    })
}

fn zip(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let lists = call.arguments.iter().map(|argument| argument.list(cx)).collect::<Outcome<Vec<_>>>()?;
    let (count, checked) = cx.shared_length(&lists)?;
    let untyped = lists.iter().copied().find(|&list| is_untyped(cx, list));
    if let Some(empty) = untyped.filter(|_| cx.terms.as_int(count) == Some(0)) {
        return Ok(empty);
    }
    cx.build(count, |cx, position| {
        let elements: Vec<_> = checked.iter().map(|&list| cx.element(list, position)).collect();
        Ok(cx.terms.tuple(&elements))
    })
}

fn get(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let (dictionary, key) = (call[0].present(cx)?, call[1].term(cx)?);
    let ty = cx.terms.ty(dictionary);
    if !is_dictionary(ty) && !matches!(ty, Type::Never | Type::Record(_)) {
        return Err(cx.at(call[0].span, |cx| cx.expected("a dictionary", dictionary)).into());
    }
    let (found, value) = cx.find(dictionary, key)?;
    let absent = match call.option("default") {
        Some(default) => default.term(cx)?,
        None => cx.terms.zero(Type::optional(Type::Never)),
    };
    cx.choose(found, value, absent)
}

/// Joins lists or strings: the arguments, or the elements of the only one.
fn concat(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let parts = call.arguments.iter().map(|argument| argument.present(cx)).collect::<Outcome<Vec<_>>>()?;
    if let [only] = parts[..] {
        return match cx.terms.ty(only).element() {
            Some(Type::Text) => cx.call_prelude("_joined_text", &parts),
            Some(Type::List(..)) => cx.call_prelude("_flattened", &parts),
            _ => Ok(only),
        };
    }
    if parts.iter().any(|&part| *cx.terms.ty(part) == Type::Text) {
        let first = call[0].scalar(cx, &Type::Text)?;
        return call.arguments[1..].iter().try_fold(first, |text, argument| {
            let next = argument.scalar(cx, &Type::Text)?;
            Ok(cx.prim(Prim::Append, &[text, next]))
        });
    }
    let lists = call.arguments.iter().map(|argument| argument.list(cx)).collect::<Outcome<Vec<_>>>()?;
    cx.concatenate(&lists)
}

/// From `(key, element)` pairs, the list of the elements of each key.
fn collect(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let stream = call[0].stream(cx)?;
    let mut entries = Vec::new();
    for pair in cx.leaf_terms(&stream)? {
        let (key, element) = (cx.terms.field(pair, 0), cx.terms.field(pair, 1));
        let entry = [cx.key(key)?, cx.terms.add(Op::List(Extent::Any), &[element])];
        entries.push(cx.terms.add(Op::Entry, &entry));
    }
    let entries = cx.unify(&entries, "these groups")?;
    Ok(if entries.is_empty() { cx.empty_dictionary() } else { cx.reduce(&stream, &Monoid::Concat.by_key(), &entries) })
}

/// From `(key, element)` pairs, the elements in the order of their keys.
fn sort(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let (stream, descending) = (call[0].stream(cx)?, call[1].present(cx)?);
    let by_field = matches!(cx.terms.ty(descending), Type::Tuple(_));
    let flags = if by_field { cx.fields(descending) } else { vec![descending] };
    let flags = flags.into_iter().map(|flag| cx.scalar(flag, &Type::Bool)).collect::<Outcome<Vec<_>>>()?;
    let mut rows = Vec::new();
    for pair in cx.leaf_terms(&stream)? {
        let (key, element) = (cx.terms.field(pair, 0), cx.terms.field(pair, 1));
        if !cx.terms.ty(key).is_key() {
            let error = cx.error(format!("values of type {} have no order", shown(cx.terms.ty(key))), "sorted here");
            return Err(error.help("sort by a scalar, or a tuple of them: `sort(c, by = x => key)`").into());
        }
        let mut row = if by_field { cx.fields(key) } else { vec![key] };
        if row.len() != flags.len() {
            let error = cx.error("`descending` needs one bool for each part of the key", "sorted here");
            return Err(error.help("write it as in `by = x => (x.a, x.b), descending = (true, false)`").into());
        }
        row.extend((by_field || key != element).then_some(element));
        rows.push(cx.terms.tuple(&row));
    }
    let rows = cx.collect(&stream, &rows)?;
    if is_untyped(cx, rows) {
        return Ok(rows);
    }
    let sorted = sorted_by(cx, rows, &flags, &[])?;
    cx.map_list(sorted, |cx, row| Ok(cx.terms.field(row, cx.terms.ty(row).fields().count() - 1)))
}

/// A direction that is known only at run time chooses between two sorts.
fn sorted_by(cx: &mut Elaborator, rows: TermId, flags: &[TermId], decided: &[bool]) -> Outcome<TermId> {
    let Some(&flag) = flags.get(decided.len()) else { return Ok(cx.terms.add(Op::Sort(decided.into()), &[rows])) };
    let with = |cx: &mut Elaborator, flag| cx.metered(|cx| sorted_by(cx, rows, flags, &[decided, &[flag]].concat()));
    if let Some(flag) = cx.terms.as_bool(flag) {
        return with(cx, flag);
    }
    let (down, up) = (with(cx, true)?, with(cx, false)?);
    cx.choose(flag, down, up)
}

/// The length of the rows of a matrix, which fails if they differ.
fn columns(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let matrix = call[0].list(cx)?;
    let zero = cx.terms.int(0);
    match cx.terms.ty(matrix).element() {
        Some(Type::Never) => return Ok(zero),
        Some(Type::List(_, Extent::Fixed(length))) => return Ok(cx.terms.int(*length as i64)),
        Some(Type::List(_, Extent::Any)) => {}
        _ => return Err(cx.expected("a matrix (a list of rows)", matrix).into()),
    }
    if let (&Op::Build(var, _), &[_, row]) = cx.terms.view(matrix) {
        let length = cx.length(row);
        if !cx.terms.mentions(length, var) && !matches!(cx.terms.op(length), Op::Len if cx.terms.args(length) == [row])
        {
            return Ok(length);
        }
    }
    let (first, rows) = (cx.terms.add(Op::Index, &[matrix, zero]), cx.length(matrix));
    let (length, has_rows) = (cx.length(first), cx.is_positive(rows));
    let (clause, row) = cx.each(matrix, "row");
    let own = cx.length(row);
    let same = cx.prim(Prim::Eq, &[own, length]);
    let is_even = cx.terms.fold(Monoid::All, &[clause], same);
    let ragged = cx.failure("the rows of this matrix have different lengths", None, &[]);
    let length = cx.choose(is_even, length, ragged)?;
    cx.choose(has_rows, length, zero)
}

fn dense(cx: &mut Elaborator, call: &Call, kernel: Kernel) -> Outcome<TermId> {
    let (order, entries) = (call[0].scalar(cx, &Type::Int)?, call[1].list(cx)?);
    let entries = cx.widen(entries, &Type::list(Type::Real, Extent::Any))?;
    Ok(cx.terms.add(Op::Dense(kernel), &[order, entries]))
}
