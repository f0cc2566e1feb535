//! A program and its plan, restated as terms over tables that are parameters, like those of a law.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use rw_ir::{ColumnId, Extent, Mark, Name, Op, Risk, TableId, TermId, Terms, Type};

use crate::logic::int;
use crate::symbolic::{Application, List, Symbolic};

pub struct Table {
    name: Name,
    /// The columns that are read. No others can matter.
    columns: Vec<ColumnId>,
    row: Type,
    pub parameter: TermId,
}

impl Table {
    /// The table with this many rows, in which each cell is a variable.
    pub fn with_rows(&self, rows: usize) -> Application {
        let row = |at: &_| Symbolic::unknown(&format!("{}[{at}]", self.name), &[], &self.row, None);
        Application {
            name: self.name.clone(),
            arguments: Vec::new(),
            result: List::tabulate(int(rows), Some(rows), row),
        }
    }
}

pub struct Pair {
    pub terms: Terms,
    pub tables: BTreeMap<TableId, Table>,
    pub written: TermId,
    pub plan: TermId,
    /// The plan without its accuracy tests. Such a test chooses by how two forms would round, so over the reals the
    /// fast one must be right whatever it says.
    pub fast: TermId,
}

impl Pair {
    pub fn new(terms: &Terms, written: TermId, plan: TermId) -> Pair {
        let reachable = [terms.reachable(written), terms.reachable(plan)].concat();
        // The test of a dense kernel's shapes looks like an accuracy test, and has to stay.
        let has_kernels = reachable.iter().any(|&term| matches!(terms.op(term), Op::Dense(_)));
        let mut pair = Pair { terms: terms.clone(), tables: BTreeMap::new(), written, plan, fast: plan };
        let mut read: BTreeMap<TableId, Vec<ColumnId>> = BTreeMap::new();
        for &term in &reachable {
            match terms.op(term) {
                Op::Rows(table) => drop(read.entry(*table).or_default()),
                Op::Cell(column) => read.entry(column.table).or_default().push(*column),
                _ => {}
            }
        }
        read.into_iter().for_each(|(table, columns)| pair.declare(table, columns));

        let mut restated = |drops_tests| {
            let mut restated = FxHashMap::default();
            for &term in &reachable {
                let args: Vec<_> = terms.args(term).iter().map(|arg| restated[arg]).collect();
                restated.insert(term, pair.restate(terms.op(term), &args, drops_tests));
            }
            restated
        };
        let (whole, fast) = (restated(false), restated(!has_kernels));
        Pair { written: whole[&written], plan: whole[&plan], fast: fast[&plan], ..pair }
    }

    fn declare(&mut self, table: TableId, mut columns: Vec<ColumnId>) {
        columns.sort_unstable();
        columns.dedup();
        let fields = columns.iter().map(|&column| self.terms.column(column));
        let row = Type::Record(fields.map(|column| (column.name.clone(), column.ty.clone())).collect());
        let name = self.terms.schema(table).name.clone();
        let parameter = self.terms.intern(Op::Given(name.clone(), Type::list(row.clone(), Extent::Any)), &[]);
        self.tables.insert(table, Table { name, columns, row, parameter });
    }

    fn restate(&mut self, op: &Op, args: &[TermId], drops_tests: bool) -> TermId {
        let terms = &mut self.terms;
        match (op, args) {
            (Op::Rows(table), _) => terms.intern(Op::Len, &[self.tables[table].parameter]),
            (Op::Cell(column), &[position]) => {
                let table = &self.tables[&column.table];
                let row = terms.intern(Op::At, &[table.parameter, position]);
                terms.intern(Op::Field(table.columns.partition_point(|earlier| earlier < column)), &[row])
            }
            (Op::If, &[_, fast, fallback]) if *terms.op(fallback) == Op::Mark(Mark::Cold) && drops_tests => fast,
            (&Op::Let { var, deferred }, &[value, body])
                if !terms.mentions(body, var) && (deferred || terms.risk(value) == Risk::None) =>
            {
                body
            }
            _ => terms.intern(op.clone(), args),
        }
    }
}
