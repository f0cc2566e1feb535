//! Every operation on scalars, on the values at the edges of its domain.

use rw_ir::{Extent, Op, Prim, TermId, Terms, Type};
use rw_lower::Tuning;

use crate::check::{BACK_ENDS, check, close, compiled, placed};
use crate::table::{Believed, INT, REAL, Random, TABLE, Table, WORDS};

pub const UNKNOWN: Believed = Believed { rows: 1000, range: None, run_length: 1.0 };
const INTS: [i64; 13] = [0, 1, -1, 2, -2, 7, -7, 63, 64, 1 << 32, i64::MAX, i64::MIN, i64::MIN + 1];
const REALS: [f64; 17] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.1,
    0.5,
    2.0,
    2.5,
    -3.5,
    709.7,
    9.3e18,
    -9.223372036854776e18,
    1e300,
    5e-324,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

fn edge_values(terms: &mut Terms, ty: &Type) -> TermId {
    let values: Vec<_> = match ty {
        Type::Bool => [false, true].map(|value| terms.bool(value)).into(),
        Type::Int => INTS.map(|value| terms.int(value)).into(),
        Type::Real => REALS.map(|value| terms.real(value)).into(),
        Type::Text => WORDS.map(|value| terms.text(value)).into(),
        _ => INTS.map(|value| terms.int(value)).map(|int| terms.add(Op::Cast(ty.clone()), &[int])).into(),
    };
    terms.fixed_list(&values)
}

/// The results on every choice of operands, with `null` for each failure.
fn tabulate(terms: &mut Terms, prim: Prim, types: &[&Type], operands: &[TermId]) -> TermId {
    let Some(ty) = types.get(operands.len()) else {
        let result = terms.prim(prim, operands);
        let result = terms.add(Op::Some, &[result]);
        let null = terms.zero(terms.ty(result).clone());
        return terms.add(Op::Otherwise, &[result, null]);
    };
    let values = edge_values(terms, ty);
    let count = terms.length(values);
    let var = terms.fresh_index(count, "i");
    let position = terms.var(var);
    let operand = terms.at(values, position);
    let element = tabulate(terms, prim, types, &[operands, &[operand]].concat());
    terms.add(Op::Build(var, Extent::Any), &[count, element])
}

#[test]
fn every_operation_agrees_on_edge_values() {
    let scalars = [Type::Bool, Type::Int, Type::Real, Type::Text, Type::Date, Type::Timestamp];
    let mut signatures: Vec<Vec<&Type>> = scalars.iter().map(|ty| vec![ty]).collect();
    signatures.extend(scalars.iter().flat_map(|a| scalars.iter().map(move |b| vec![a, b])));
    signatures.extend(Prim::ALL.iter().map(|prim| Vec::from_iter(prim.operands())).filter(|types| types.len() > 2));
    let mut terms = Terms::default();
    let mut tables = Vec::new();
    for &prim in Prim::ALL {
        let taken = signatures.iter().filter(|types| prim.result(types).is_some());
        tables.extend(taken.map(|types| tabulate(&mut terms, prim, types, &[])));
    }
    // A literal second operand takes shorter paths.
    for prim in [Prim::Add, Prim::Mul, Prim::FloorDiv, Prim::Mod, Prim::Pow] {
        for literal in [-1, 0, 1, 2, 3] {
            let (values, count) = (edge_values(&mut terms, &Type::Int), terms.int(INTS.len() as i64));
            let var = terms.fresh_index(count, "i");
            let position = terms.var(var);
            let operands = [terms.at(values, position), terms.int(literal)];
            let element = tabulate(&mut terms, prim, &[], &operands);
            tables.push(terms.build(var, element));
        }
    }
    let root = terms.tuple(&tables);
    check(&placed(terms, root), &UNKNOWN, Tuning::default(), &[Table::new(0, 0)]);
}

/// A program that applies an operation to a column.
fn mapped(prim: Prim, columns: &[rw_ir::ColumnId]) -> rw_ir::Program {
    let mut terms = Terms::default();
    Table::new(0, 0).declare(&mut terms);
    let rows = terms.add(Op::Rows(TABLE), &[]);
    let var = terms.fresh_index(rows, "row");
    let row = terms.var(var);
    let cells: Vec<_> = columns.iter().map(|&column| terms.add(Op::Cell(column), &[row])).collect();
    let element = terms.prim(prim, &cells);
    let root = terms.build(var, element);
    placed(terms, root)
}

#[test]
fn a_failure_has_its_fault_and_details() {
    let with_real = |real| Table { reals: vec![real], ..Table::new(1, 0) };
    let reals = [f64::NAN, f64::NEG_INFINITY, 1e19, -2.5].map(with_real);
    check(&mapped(Prim::RealToInt, &[REAL]), &UNKNOWN, Tuning::EAGER, &reals);
    let ints = [0, -1, i64::MAX].map(|int| Table { ints: vec![int], ..Table::new(1, 0) });
    for prim in [Prim::Mod, Prim::Pow] {
        check(&mapped(prim, &[INT, INT]), &UNKNOWN, Tuning::EAGER, &ints);
    }
}

#[test]
fn exp_and_log_are_within_two_units_in_the_last_place() {
    let mut random = Random(1);
    let mut table = Table::new(30_000, 0);
    let draw = |row: usize| match row % 3 {
        0 => f64::from_bits(random.below(usize::MAX >> 1) as u64),
        1 => random.below(1_417_000_000) as f64 / 1e6 - 707.0,
        _ => random.below(2_000_000) as f64 / 1e6,
    };
    table.reals = REALS.into_iter().chain([-745.0, -746.0, 710.0]).chain((20..table.rows).map(draw)).collect();
    for program in [Prim::Exp, Prim::Log].map(|prim| mapped(prim, &[REAL])) {
        let expected = rw_interp::run(&program, &table).unwrap();
        for back_end in BACK_ENDS {
            let found = compiled(back_end, &program, &UNKNOWN, Tuning::EAGER).run(&table, 2).unwrap();
            assert!(close(&found, &expected, 2.0 * f64::EPSILON), "{}", back_end.0);
        }
    }
}
