//! How often a plan reads each table.

use crate::{Clause, Mark, Monoid, Op, Prim, Program, Role, TableId, TermId, Terms};

/// The passes of a placed program over each table, by [`TableId`](crate::TableId), multiplied through the enclosing
/// loops: `None` where that depends on the data. A pass over a stored filter or join counts for its first table.
/// Fallbacks that are expected never to run are left out.
pub fn scans(program: &Program) -> Vec<Option<u64>> {
    let mut passes = vec![Some(0); program.terms.schemas().len()];
    count(&program.terms, program.root, Some(1), &mut passes);
    passes
}

fn count(terms: &Terms, term: TermId, times: Option<u64>, passes: &mut [Option<u64>]) {
    let (op, args) = terms.view(term);
    if !terms.loops(term) || *op == Op::Mark(Mark::Cold) {
        return;
    }
    if let Some(table) = scanned_table(terms, term) {
        let total = &mut passes[table.0 as usize];
        *total = total.zip(times).map(|(total, times)| total.saturating_add(times));
    }
    let trips = bound(terms, term).and_then(|bound| terms.as_int(bound));
    let inside = times.zip(trips).map(|(times, trips)| times.saturating_mul(trips as u64));
    let first_inside =
        op.binders().first().filter(|_| !matches!(op, Op::Let { .. })).map_or(args.len(), |&(_, from)| from);
    for (at, &arg) in args.iter().enumerate() {
        count(terms, arg, if at < first_inside { times } else { inside }, passes);
    }
}

/// The count of a loop that has one.
fn bound(terms: &Terms, term: TermId) -> Option<TermId> {
    match terms.view(term) {
        (Op::Fold(_, clauses), args) if matches!(**clauses, [Clause::For(_)]) => Some(args[0]),
        (Op::Build(..) | Op::Loop { .. }, args) => Some(args[0]),
        _ => None,
    }
}

/// The table that a loop of a placed program makes a pass over.
pub fn scanned_table(terms: &Terms, term: TermId) -> Option<TableId> {
    table_behind(terms, rows_in_blocks(terms, term).or(bound(terms, term))?)
}

/// For a list with an element for each block of some rows, the count of those rows. A block is read from memory once,
/// however often the loops inside go over it.
fn rows_in_blocks(terms: &Terms, list: TermId) -> Option<TermId> {
    let resolved = |term| match terms.as_var(term).map(|var| terms.role(var)) {
        Some(Role::Let { value }) => value,
        _ => term,
    };
    let (Op::Build(..), &[count, _]) = terms.view(list) else { return None };
    let (Op::Prim(Prim::FloorDiv), &[padded, _]) = terms.view(resolved(count)) else { return None };
    let (Op::Prim(Prim::Add), &[rows, _]) = terms.view(resolved(padded)) else { return None };
    Some(rows)
}

/// The table whose rows a count is of, directly or through lists that were made from them.
fn table_behind(terms: &Terms, count: TermId) -> Option<TableId> {
    let (mut term, mut fields) = (count, Vec::new());
    loop {
        term = match terms.view(term) {
            (Op::Rows(table), _) => return Some(*table),
            (Op::Var(var), _) if let Role::Let { value } = terms.role(*var) => value,
            (Op::Len | Op::Otherwise | Op::Sort(_), [first, ..]) | (Op::Let { .. }, [_, first]) => *first,
            (Op::Field(position), &[whole]) => {
                fields.push(*position);
                whole
            }
            (Op::Fold(monoid, _), &[count, _]) => {
                let part = fields.drain(..).try_rfold(monoid, |monoid, position| match monoid {
                    Monoid::Fields(monoids) => monoids.get(position),
                    _ => None,
                });
                (*part? == Monoid::Concat).then_some(count)?
            }
            _ => return None,
        };
    }
}
