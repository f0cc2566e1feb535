//! Random programs with every column streamed, even those that they read out of order.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use rw_ir::{Column, ColumnId, Cursor, Inputs, Mark, Monoid, Op, Program, Stream, TableId, Terms};
use rw_lower::Tuning;

use crate::check::{BACK_ENDS, BackEnd, C, LLVM, Outcome, agree, placed};
use crate::generate::Generator;
use crate::table::{Believed, COLUMNS, REAL, TABLE, Table};

/// A table that gives out copies of some rows, and fails to if it `is_damaged`.
#[derive(Clone)]
struct Streamed {
    table: Arc<Table>,
    is_damaged: bool,
}

struct Reader {
    source: Streamed,
    column: ColumnId,
    latest: Option<Table>,
}

impl Inputs for Streamed {
    fn rows(&self, _: TableId) -> usize {
        self.table.rows
    }

    fn column(&self, _: ColumnId) -> Column<'_> {
        unreachable!("every column is streamed")
    }

    fn stream(&self, column: ColumnId) -> Option<Arc<dyn Stream>> {
        Some(Arc::new(Reader { source: self.clone(), column, latest: None }))
    }
}

impl Stream for Reader {
    fn cursor(&self) -> Box<dyn Cursor> {
        Box::new(Reader { source: self.source.clone(), column: self.column, latest: None })
    }

    fn record(&self, _: Duration) {}

    fn report_no_memory(&self) {
        unreachable!("there is no limit")
    }
}

impl Cursor for Reader {
    fn read(&mut self, rows: Range<usize>) -> Option<Column<'_>> {
        let all = Some(&self.source.table).filter(|_| !self.source.is_damaged)?;
        let copy = Table {
            rows: rows.len(),
            keys: all.keys[rows.clone()].into(),
            ints: all.ints[rows.clone()].into(),
            reals: all.reals[rows.clone()].into(),
            offsets: all.offsets[rows.start..=rows.end].into(),
            text: all.text.clone(),
            bits: all.bits[rows.start / 8..rows.end.div_ceil(8)].into(),
        };
        Some(self.latest.insert(copy).column(self.column))
    }
}

fn run(back_end: BackEnd, program: &Program, table: Table, is_damaged: bool) -> Outcome {
    let believed = Believed { rows: 1000, range: None, run_length: 1.0 };
    let module = rw_lower::lower_measured(program, &believed, Tuning::EAGER, &[], &COLUMNS);
    back_end.1(&module).unwrap().run(&Streamed { table: Arc::new(table), is_damaged }, 2)
}

#[test]
fn random_streamed_programs_agree_with_the_interpreter() {
    for seed in crate::seeds() {
        let table = Table::new([40, 0, 23, 40][seed as usize % 4], seed);
        let mut terms = Terms::default();
        table.declare(&mut terms);
        let root = Generator::new(&mut terms, seed).program();
        let program = placed(terms, root);
        let expected = rw_interp::run(&program, &table);
        let found = run(if seed % 7 == 0 { C } else { LLVM }, &program, table, false);
        assert!(agree(&found, &expected), "seed {seed}:\n{found:?}\nis not\n{expected:?}");
    }
}

#[test]
fn no_fallback_hides_the_failure_of_a_stream() {
    let mut terms = Terms::default();
    Table::new(0, 0).declare(&mut terms);
    let rows = terms.add(Op::Rows(TABLE), &[]);
    let var = terms.fresh_index(rows, "row");
    let row = terms.var(var);
    let cell = terms.add(Op::Cell(REAL), &[row]);
    let sum = terms.fold(Monoid::Add, &[(rw_ir::Clause::For(var), rows)], cell);
    let zero = terms.real(0.0);
    let fallback = terms.mark(Mark::Cold, zero);
    let root = terms.add(Op::Otherwise, &[sum, fallback]);
    let program = placed(terms, root);
    for back_end in BACK_ENDS {
        assert_eq!(run(back_end, &program, Table::new(40, 0), true).unwrap_err().fault, rw_ir::Fault::Interrupted);
    }
}
