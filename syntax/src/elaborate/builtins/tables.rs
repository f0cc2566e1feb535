//! Functions on tables, which are lists of records.

use indexmap::IndexMap;
use rw_ir::{Clause, Extent, Name, Op, Prim, TermId, Type};

use super::{Argument, Call, Elaborator, Native, Outcome, Stream, accidents};
use crate::elaborate::dictionaries::is_dictionary;
use crate::elaborate::lookup::payload_type;
use crate::elaborate::stop::{listed, shown};
use crate::elaborate::widen::{names_in, widest};

pub const ALL: &[Native] = &[
    Native("fields", &["t"], fields),
    Native("join", &["a", "b", "...", "on?"], join),
    Native("left_join", &["a", "b", "on?"], left_join),
    Native("select", &["t", "columns"], select),
    Native("rename", &["t", "names"], rename),
    Native("drop_nulls", &["t", "columns?"], drop_nulls),
];

type Row = IndexMap<Name, TermId>;

/// A clause over the rows of a table, and the row there.
fn scan(cx: &mut Elaborator, table: &Argument) -> Outcome<((Clause, TermId), Row)> {
    let list = table.list(cx)?;
    let Some(Type::Record(fields)) = cx.terms.ty(list).element() else {
        return Err(cx.at(table.span, |cx| cx.expected("a table (a list of records)", list)).into());
    };
    let names = names_in(fields);
    // Plans then read `for sale in sales`, or `for w in weather`.
    let name = cx.terms.term_name(list).cloned().unwrap_or("rows".into());
    let initial = if name.len() > 1 { name.chars().take(1).collect() } else { String::from("x") };
    let (clause, row) = cx.each(list, name.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(&initial));
    Ok((clause, names.into_iter().zip(cx.fields(row)).collect()))
}

fn rows(cx: &mut Elaborator, clauses: Vec<(Clause, TermId)>, row: Row) -> Outcome<TermId> {
    let row = cx.record(row);
    cx.collect(&Stream::single(clauses, row, cx.terms.span), &[row])
}

fn column(cx: &mut Elaborator, row: &Row, name: &Name, named_in: &Argument) -> Outcome<TermId> {
    let known = || row.keys().cloned().collect::<Vec<_>>();
    let position = match row.get_index_of(name) {
        Some(position) => position,
        None => cx.at(named_in.span, |cx| cx.position_of("column", &known(), name))?,
    };
    Ok(row[position])
}

fn fields(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    call[0].read(cx, |cx, table| {
        let ty = cx.ty(table);
        let Type::Record(fields) = ty.element().unwrap_or(&ty) else {
            return Err(cx.expected("a table or a record", table).into());
        };
        Ok(cx.text_list(&names_in(fields)))
    })
}

/// The entries of a dictionary from names to names, or each name of a list with itself.
fn name_pairs(cx: &mut Elaborator, argument: &Argument) -> Outcome<Vec<(Name, Name)>> {
    let (term, left) = (argument.present(cx)?, argument.names(cx)?);
    let right = match cx.terms.ty(term) {
        ty if is_dictionary(ty) && !crate::elaborate::dictionaries::is_set(ty) => {
            Argument { value: cx.part_of_items(term, 1)?.into(), ..argument.clone() }.names(cx)?
        }
        _ => left.clone(),
    };
    Ok(left.into_iter().zip(right).collect())
}

/// The columns that must be equal: those that `on` names, or else all that the two sides share.
fn keys(cx: &mut Elaborator, call: &Call, left: &Row, (right, table): (&Row, &Argument)) -> Outcome<Vec<(Name, Name)>> {
    if let Some(on) = call.option("on") {
        return name_pairs(cx, on);
    }
    let shared: Vec<_> = left.keys().filter(|name| right.contains_key(*name)).cloned().collect();
    if shared.is_empty() {
        let label = format!("this has {}", listed(right.keys().map(|name| &**name)));
        let error = cx.at(table.span, |cx| cx.error("these tables share no column to join on", label));
        return Err(error.help("pair columns of different names with `on = {\"left\": \"right\"}`").into());
    }
    let cells: Vec<_> = shared.iter().map(|name| (name.clone(), left[name], right[name])).collect();
    accidents::check(cx, call.name, &cells)?;
    Ok(shared.into_iter().map(|name| (name.clone(), name)).collect())
}

/// The tests that two rows match. Afterwards `right` has the columns that it adds, under their new names.
fn match_rows(
    cx: &mut Elaborator,
    call: &Call,
    left: &Row,
    (right, table): (&mut Row, &Argument),
) -> Outcome<Vec<(Clause, TermId)>> {
    let keys = keys(cx, call, left, (right, table))?;
    let named_in = call.option("on").unwrap_or(table);
    let mut tests = Vec::new();
    for (left_name, right_name) in &keys {
        let (a, b) = (column(cx, left, left_name, named_in)?, column(cx, right, right_name, named_in)?);
        let (ours, theirs) = (payload_type(cx.terms.ty(a)), payload_type(cx.terms.ty(b)));
        if widest(ours, theirs).is_none() {
            let title = format!(
                "cannot join on `{left_name}`: it is {} on one side, and {} on the other",
                shown(ours),
                shown(theirs)
            );
            let help = format!("declare one type for both, as in `table t {{ {right_name}: string }}`");
            return Err(cx.error(title, "no two keys can be equal").help(help).into());
        }
        let equal = cx.compare(Prim::Eq, a, b)?;
        tests.extend(cx.conjuncts(equal).into_iter().map(|test| (Clause::If, test)));
    }
    let mut added = Row::new();
    for (name, &value) in right.iter().filter(|(name, _)| !keys.contains(&((*name).clone(), (*name).clone()))) {
        let mut free = name.clone();
        while left.contains_key(&free) || added.contains_key(&free) || (free != *name && right.contains_key(&free)) {
            free = format!("{free}_right").into();
        }
        added.insert(free, value);
    }
    *right = added;
    Ok(tests)
}

/// Takes the optionals that the tests show to be present as their values.
fn narrow(cx: &mut Elaborator, row: &mut Row, tests: &[(Clause, TermId)]) {
    let tested = tests.iter().filter(|(_, test)| *cx.terms.op(*test) == Op::IsSome);
    let present: rustc_hash::FxHashSet<_> = tested.map(|&(_, test)| cx.terms.args(test)[0]).collect();
    for value in row.values_mut().filter(|value| present.contains(value)) {
        *value = cx.open_optional(*value).1;
    }
}

fn join(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let (first, mut row) = scan(cx, &call[0])?;
    let mut clauses = vec![first];
    for table in &call.arguments[1..] {
        let (clause, mut right) = scan(cx, table)?;
        let tests = match_rows(cx, call, &row, (&mut right, table))?;
        row.extend(right);
        narrow(cx, &mut row, &tests);
        clauses.push(clause);
        clauses.extend(tests);
    }
    rows(cx, clauses, row)
}

fn left_join(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let ((outer, mut row), (inner, mut right)) = (scan(cx, &call[0])?, scan(cx, &call[1])?);
    let tests = match_rows(cx, call, &row, (&mut right, &call[1]))?;
    right.values_mut().for_each(|value| *value = cx.optional(*value));
    let nulls: Row = right.iter().map(|(name, &value)| (name.clone(), cx.terms.zero(cx.ty(value)))).collect();
    let names: Vec<_> = right.keys().cloned().collect();
    let matches = rows(cx, [vec![inner], tests].concat(), right)?;
    let nulls = cx.record(nulls);
    let (padding, count) = (cx.terms.add(Op::List(Extent::Any), &[nulls]), cx.length(matches));
    let is_matched = cx.is_positive(count);
    let padded = cx.choose(is_matched, matches, padding)?;
    let (inner, added) = cx.each(padded, "match");
    row.extend(names.into_iter().zip(cx.fields(added)));
    rows(cx, vec![outer, inner], row)
}

fn select(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let ((clause, row), names) = (scan(cx, &call[0])?, call[1].names(cx)?);
    let kept =
        names.iter().map(|name| Ok((name.clone(), column(cx, &row, name, &call[1])?))).collect::<Outcome<_>>()?;
    rows(cx, vec![clause], kept)
}

fn rename(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let (clause, row) = scan(cx, &call[0])?;
    call[1].read(cx, |cx, names| match is_dictionary(cx.terms.ty(names)) {
        true => Ok(()),
        false => Err(cx.expected("a dictionary such as `{\"old\": \"new\"}`", names).into()),
    })?;
    let new_names: IndexMap<_, _> = name_pairs(cx, &call[1])?.into_iter().collect();
    new_names.keys().try_for_each(|old| column(cx, &row, old, &call[1]).map(drop))?;
    let mut renamed = Row::new();
    for (old, value) in row {
        let name = new_names.get(&old).unwrap_or(&old);
        if renamed.insert(name.clone(), value).is_some() {
            let error = cx.error(format!("two columns would be named `{name}`"), "renamed here");
            return Err(error.help("rename the other one too, or leave it out with `select`").into());
        }
    }
    rows(cx, vec![clause], renamed)
}

fn drop_nulls(cx: &mut Elaborator, call: &Call) -> Outcome<TermId> {
    let list = call[0].list(cx)?;
    let columns = call.option("columns");
    if columns.is_none() && !matches!(cx.terms.ty(list).element(), Some(Type::Record(_))) {
        return cx.call_prelude("_present", &[list]);
    }
    let (clause, mut row) = scan(cx, &Argument { value: list.into(), ..call[0].clone() })?;
    let values = match columns {
        Some(columns) => {
            columns.names(cx)?.iter().map(|name| column(cx, &row, name, columns)).collect::<Outcome<_>>()?
        }
        None => row.values().copied().collect::<Vec<_>>(),
    };
    let mut tests = Vec::new();
    for value in values {
        if matches!(cx.terms.ty(value), Type::Optional(_)) {
            tests.push((value, cx.open_optional(value)));
        }
    }
    if tests.is_empty() {
        return Ok(list);
    }
    let tests: IndexMap<_, _> = tests.into_iter().collect();
    row.values_mut().for_each(|value| *value = tests.get(value).map_or(*value, |&(_, payload)| payload));
    let tests = tests.values().map(|&(present, _)| (Clause::If, present));
    rows(cx, std::iter::once(clause).chain(tests).collect(), row)
}
