//! Hand-made plans that reach each layout and each kind of loop.

use rw_ir::{Clause, Extent, Fault, Monoid, Op, Prim, Program, TermId, Terms, Type, Value};
use rw_lower::Tuning;

use crate::check::{BACK_ENDS, check, compiled, placed};
use crate::table::{Believed, INT, KEY, REAL, Random, TABLE, TEXT, Table};

const SMALL: Believed = Believed { rows: 1000, range: Some((0, 3)), run_length: 1.0 };

/// The terms of one row.
struct Row {
    position: TermId,
    key: TermId,
    int: TermId,
    real: TermId,
    text: TermId,
}

fn program(make: impl FnOnce(&mut Terms) -> TermId) -> Program {
    let mut terms = Terms::default();
    Table::new(0, 0).declare(&mut terms);
    let root = make(&mut terms);
    placed(terms, root)
}

fn scan(terms: &mut Terms, monoid: Monoid, body: impl FnOnce(&mut Terms, Row) -> TermId) -> TermId {
    let rows = terms.add(Op::Rows(TABLE), &[]);
    let var = terms.fresh_index(rows, "row");
    let position = terms.var(var);
    let [key, int, real, text] = [KEY, INT, REAL, TEXT].map(|column| terms.add(Op::Cell(column), &[position]));
    let body = body(terms, Row { position, key, int, real, text });
    terms.fold(monoid, &[(Clause::For(var), rows)], body)
}

fn with_ints(ints: &[i64]) -> Table {
    Table { ints: ints.into(), ..Table::new(ints.len(), 0) }
}

fn rules(program: &Program, believed: &Believed) -> Vec<&'static str> {
    rw_lower::lower(program, believed, Tuning::default()).decisions.iter().map(|decision| decision.rule).collect()
}

#[test]
fn reductions_are_right_around_the_edges_of_lanes_and_parts() {
    let monoids = [Monoid::Add, Monoid::Mul, Monoid::Add, Monoid::Min, Monoid::Max, Monoid::MinBy, Monoid::Concat];
    let program = program(|terms| {
        scan(terms, Monoid::Fields(monoids.into()), |terms, row| {
            let (inexact, one) = (terms.prim(Prim::Exp, &[row.real]), terms.int(1));
            let factor = terms.prim(Prim::Tanh, &[inexact]);
            let factor = terms.prim(Prim::Max, &[factor, inexact]);
            let factor = terms.prim(Prim::Div, &[factor, inexact]);
            let pair = terms.tuple(&[row.real, row.position]);
            let [real, int, pair] = [row.real, row.int, pair].map(|value| terms.add(Op::Some, &[value]));
            let list = terms.add(Op::List(Extent::Any), &[row.text]);
            terms.tuple(&[inexact, factor, one, real, int, pair, list])
        })
    });
    let mut tables =
        Vec::from_iter([0, 1, 3, 4, 5, 15, 16, 17, 31, 33, 63, 64, 65, 257, 1023].map(|rows| Table::new(rows, 1)));
    tables[13].reals[100] = f64::NAN;
    for part_work in [0.0, 2000.0] {
        check(&program, &SMALL, Tuning { part_work, ..Tuning::EAGER }, &tables);
    }
}

#[test]
fn an_int_sum_fails_only_if_a_total_does_not_fit() {
    let (most, least) = (i64::MAX, i64::MIN);
    let tables = [
        with_ints(&[most, most, least, least, 5]),
        with_ints(&[most, 0, 1]),
        with_ints(&[least, -1, 1, most, 1, -2]),
        // The wraps of two keys do not cancel.
        with_ints(&[most, 1, 0, least, -1, 0]),
    ];
    let plain = program(|terms| scan(terms, Monoid::Add, |_, row| row.int));
    let grouped =
        program(|terms| scan(terms, Monoid::Add.by_key(), |terms, row| terms.add(Op::Entry, &[row.key, row.int])));
    let product = program(|terms| scan(terms, Monoid::Mul, |_, row| row.int));
    for tuning in [Tuning::default(), Tuning::EAGER] {
        [&plain, &grouped, &product].into_iter().for_each(|program| check(program, &SMALL, tuning, &tables));
    }
}

#[test]
fn groups_are_right_whatever_the_statistics_said() {
    let program = program(|terms| {
        let view = scan(terms, Monoid::Add.by_key(), |terms, row| terms.add(Op::Entry, &[row.int, row.real]));
        scan(terms, Monoid::Fields([Monoid::Add, Monoid::Add].into()).by_key(), |terms, row| {
            let found = terms.add(Op::Get, &[view, row.int]);
            let (key, total) = (terms.tuple(&[row.key, row.int]), terms.add(Op::Unwrap, &[found]));
            let value = terms.tuple(&[total, row.real]);
            terms.add(Op::Entry, &[key, value])
        })
    });
    let mut random = Random(3);
    let tables = [
        with_ints(&Vec::from_iter((0..2000).map(|row| row / 5))),
        with_ints(&Vec::from_iter((0..2000).map(|row| i64::MIN + 2000 - row))),
        with_ints(&Vec::from_iter((0..2000).map(|row| i64::MAX - 1999 + row))),
        with_ints(&Vec::from_iter((0..2000).map(|_| random.below(500) as i64 - 250))),
        with_ints(&Vec::from_iter((0..2000).map(|_| (random.below(300) as i64).wrapping_mul(0x1234_5678_9abc_def1)))),
        with_ints(&[i64::MAX, i64::MIN, 0, i64::MAX, -1]),
    ];
    for (range, run_length, expected) in [
        (Some((0, 50)), 50.0, ["dictionary_to_array", "runs"]),
        (Some((0, 400)), 1.0, ["dictionary_to_array", "scatter"]),
        (None, 1.0, ["hash_table", "scatter"]),
    ] {
        let believed = Believed { rows: 10_000_000, range, run_length };
        let rules = rules(&program, &believed);
        assert!(rules.ends_with(&expected) && rules.contains(&"threads"), "{rules:?}");
        check(&program, &believed, Tuning::default(), &tables);
    }
    check(&program, &SMALL, Tuning::EAGER, &tables);
}

#[test]
fn a_repeated_key_fails_within_a_part_and_across_parts() {
    let program =
        program(|terms| scan(terms, Monoid::Disjoint, |terms, row| terms.add(Op::Entry, &[row.int, row.text])));
    let tables = [with_ints(&[1, 2, 3, 4]), with_ints(&[1, 2, 3, 1]), with_ints(&[5, 5])];
    check(&program, &SMALL, Tuning::EAGER, &tables);
    check(&program, &SMALL, Tuning::default(), &tables);
}

#[test]
fn a_hoisted_failure_takes_effect_only_where_it_is_read() {
    let program = program(|terms| {
        let risky = scan(terms, Monoid::Add, |terms, row| {
            let list = terms.fixed_list(&[row.real, row.real]);
            terms.add(Op::Index, &[list, row.int])
        });
        scan(terms, Monoid::Add, |terms, row| {
            let zero = terms.int(0);
            let reads = terms.prim(Prim::Le, &[zero, row.key]);
            terms.if_else(reads, risky, row.real)
        })
    });
    assert!(
        program
            .terms
            .reachable(program.root)
            .iter()
            .any(|&term| matches!(program.terms.op(term), Op::Let { deferred: true, .. }))
    );
    let tables = [with_ints(&[0, 7, 1]), with_ints(&[0, 7, 1, 0]), with_ints(&[0, 1, 1, 0])];
    check(&program, &SMALL, Tuning::EAGER, &tables);
}

#[test]
fn a_check_that_left_its_loop_fails_at_the_same_position() {
    let program = program(|terms| {
        let lists = [0, 2].map(|least| {
            scan(terms, Monoid::Concat, |terms, row| {
                let (least, list) = (terms.int(least), terms.add(Op::List(Extent::Any), &[row.real]));
                let (kept, none) = (terms.prim(Prim::Le, &[least, row.int]), terms.zero(terms.ty(list).clone()));
                terms.if_else(kept, list, none)
            })
        });
        scan(terms, Monoid::Add, |terms, row| {
            let factors = lists.map(|list| terms.add(Op::Index, &[list, row.position]));
            terms.prim(Prim::Mul, &factors)
        })
    });
    let tables = [&[][..], &[2; 40], &[2, 2, 2, 0, 2], &[0, 0, 2, 2, 0, 0, 0, 0], &[-1, 2, 2], &[-1]].map(with_ints);
    check(&program, &SMALL, Tuning::EAGER, &tables);
    check(&program, &SMALL, Tuning::default(), &tables);
}

/// Runs a program that would take hours if each step copied its state.
fn run_large(program: &Program) -> Vec<Result<Value, Fault>> {
    let run = |back_end| compiled(back_end, program, &SMALL, Tuning::default()).run(&Table::new(0, 0), 1);
    BACK_ENDS.map(|back_end| run(back_end).map_err(|failure| failure.fault)).into()
}

#[test]
fn loops_update_their_state_in_place() {
    const STEPS: i64 = 1_000_000;
    let program = program(|terms| {
        let (steps, zero, one) = (terms.int(STEPS), terms.int(0), terms.int(1));
        let var = terms.fresh_index(steps, "i");
        let row = terms.build(var, zero);
        let matrix = terms.fixed_list(&[row, row]);
        let empty = [Type::dict(Type::Int, Type::Int), Type::list(Type::Int, Extent::Any)].map(|ty| terms.zero(ty));
        let initial = terms.tuple(&[matrix, empty[0], empty[1]]);
        let (index, state) = terms.fresh_loop(Some(steps), initial, "step", "state");
        let (step, old) = (terms.var(index), terms.var(state));
        let [matrix, counts, log] = [0, 1, 2].map(|at| terms.field(old, at));

        let row = terms.add(Op::Index, &[matrix, one]);
        let cell = terms.add(Op::Index, &[row, zero]);
        let cell = terms.prim(Prim::Add, &[cell, one]);
        let row = terms.add(Op::Replace, &[row, zero, cell]);
        let matrix = terms.add(Op::Replace, &[matrix, one, row]);
        let size = terms.length(counts);
        let (counts, entry) = (terms.add(Op::Insert, &[counts, step, step]), terms.add(Op::List(Extent::Any), &[size]));
        let log = terms.add(Op::Combine(Monoid::Concat), &[log, entry]);
        let next = terms.tuple(&[matrix, counts, log]);

        let last = terms.add(Op::Loop { index, state }, &[steps, initial, next]);
        let [matrix, counts, log] = [0, 1, 2].map(|at| terms.field(last, at));
        let firsts = [zero, one].map(|at| {
            let row = terms.at(matrix, at);
            terms.at(row, zero)
        });
        let sizes = [counts, log].map(|collection| terms.length(collection));
        terms.tuple(&[firsts, sizes].concat())
    });
    for outcome in run_large(&program) {
        assert_eq!(outcome, Ok(Value::Fields([0, STEPS, STEPS, STEPS].map(Value::Int).into())));
    }
}

#[test]
fn a_lookup_in_the_old_list_does_not_force_a_copy() {
    const STEPS: i64 = 1_000_000;
    let program = program(|terms| {
        let (steps, zero, one) = (terms.int(STEPS), terms.int(0), terms.int(1));
        let var = terms.fresh_index(steps, "i");
        let ones = terms.build(var, one);
        let initial = terms.tuple(&[ones, zero]);
        let (index, state) = terms.fresh_loop(Some(steps), initial, "step", "state");
        let (step, state_read) = (terms.var(index), terms.var(state));
        let [old, total] = [0, 1].map(|at| terms.field(state_read, at));
        let new = terms.add(Op::Replace, &[old, step, zero]);
        let total = [old, new].into_iter().fold(total, |total, list| {
            let element = terms.add(Op::Index, &[list, step]);
            terms.prim(Prim::Add, &[total, element])
        });
        let next = terms.tuple(&[new, total]);
        let last = terms.add(Op::Loop { index, state }, &[steps, initial, next]);
        terms.field(last, 1)
    });
    for outcome in run_large(&program) {
        assert_eq!(outcome, Ok(Value::Int(STEPS)));
    }
}

#[test]
fn a_list_too_long_for_memory_is_a_failure() {
    let program = program(|terms| {
        let count = terms.int(1 << 55);
        let var = terms.fresh_index(count, "i");
        let element = terms.var(var);
        terms.build(var, element)
    });
    for outcome in run_large(&program) {
        assert_eq!(outcome, Err(Fault::OutOfMemory));
    }
}
