//! Which columns a plan can read a few rows at a time, and the code that asks for those rows.
//!
//! Invariant: a loop over a streamed table has the same parts, strips and body as over a loaded one, so the result
//! is the same to the bit. Only the addresses of the columns change between strips.

use std::collections::BTreeSet;

use rw_ir::{ColumnId, Mark, Op, Prim, Program, TableId, TermId, Terms, Var};
use rw_runtime::Routine;

use crate::code::{Binary, Expr, Local, Statement, Ty};
use crate::expr::int;
use crate::grouping::resolve;
use crate::host::Input;
use crate::lowerer::Lowerer;
use crate::polls::Pace;

/// The most rows of a table in one strip or block, and so in memory for one scan on one thread.
pub(crate) const WINDOW_ROWS: i64 = 1 << 15;

/// The rows that one step of a loop reads.
#[derive(Clone, Copy, PartialEq)]
enum Stride {
    /// The one at the loop's index.
    Row,
    /// Some of a block of this many.
    Block(i64),
}

/// The columns of one table that an open loop reads, each with the variable of its address.
pub(crate) struct Window {
    table: TableId,
    stride: Stride,
    addresses: Vec<(Input, Local)>,
    /// The row after its last.
    end: Local,
}

/// The columns that a placed program reads other than in the order of their rows, outside its fallbacks.
pub fn read_out_of_order(program: &Program) -> BTreeSet<ColumnId> {
    let terms = &program.terms;
    let hot = terms.reachable_through(program.root, |term| *terms.op(term) != Op::Mark(Mark::Cold));
    let out_of_order = |term| match terms.view(term) {
        (Op::Cell(column), &[row]) if scan_of(terms, column.table, row).is_none() => Some(*column),
        _ => None,
    };
    hot.into_iter().filter_map(out_of_order).collect()
}

fn index(terms: &Terms, term: TermId) -> Option<(Var, TermId)> {
    let var = terms.as_var(resolve(terms, term))?;
    Some((var, resolve(terms, terms.bound_of(var)?)))
}

/// The variable of the loop that takes a row through its table in order.
fn scan_of(terms: &Terms, table: TableId, row: TermId) -> Option<(Var, Stride)> {
    let block = |start, offset: Option<TermId>| {
        let (Op::Prim(Prim::Mul), &[a, b]) = terms.view(resolve(terms, start)) else { return None };
        let factors = |position, size| Some((index(terms, position)?.0, terms.as_int(resolve(terms, size))?));
        let (var, size) = factors(a, b).or_else(|| factors(b, a))?;
        let is_inside = |offset| index(terms, offset).is_some_and(|(_, count)| is_at_most(terms, count, size));
        ((1..=WINDOW_ROWS).contains(&size) && offset.is_none_or(is_inside)).then_some((var, Stride::Block(size)))
    };
    match terms.view(resolve(terms, row)) {
        (Op::Var(_), _) => {
            let (var, count) = index(terms, row)?;
            (*terms.op(count) == Op::Rows(table)).then_some((var, Stride::Row))
        }
        (Op::Prim(Prim::Add), &[a, b]) => block(a, Some(b)).or_else(|| block(b, Some(a))),
        _ => block(row, None),
    }
}

fn is_at_most(terms: &Terms, count: TermId, most: i64) -> bool {
    match terms.view(resolve(terms, count)) {
        (Op::Int(count), _) => *count <= most,
        (Op::Prim(Prim::Min), both) => both.iter().any(|&count| is_at_most(terms, count, most)),
        _ => false,
    }
}

impl Lowerer<'_> {
    /// A loop whose variable may take a streamed table through its rows.
    pub fn for_range_of_rows(
        &mut self,
        var: Var,
        range: (Expr, Expr),
        elementwise: bool,
        pace: Pace,
        step: impl FnOnce(&mut Self, Expr),
    ) {
        self.windows.push((var, Vec::new()));
        self.for_range(self.terms.var_name(var), range, elementwise, pace, |this, at| {
            step(this, at.clone());
            this.fetch_blocks(&at);
        });
        self.windows.pop();
    }

    /// The window of the open loop that a row of a streamed column lies in.
    fn window(&mut self, column: ColumnId, row: TermId) -> Option<&mut Window> {
        let table = column.table;
        let (var, stride) = scan_of(self.terms, table, row).filter(|_| self.streamed.contains(&column))?;
        let depth = self.windows.iter().rposition(|(own, _)| *own == var)?;
        let known = self.windows[depth].1.iter().position(|window| (window.table, window.stride) == (table, stride));
        let at = known.unwrap_or_else(|| {
            let end = self.local("window_end", Ty::Int);
            self.windows[depth].1.push(Window { table, stride, addresses: Vec::new(), end });
            self.windows[depth].1.len() - 1
        });
        Some(&mut self.windows[depth].1[at])
    }

    /// The address from which to read a row of a column's values, or of its bits of validity.
    pub fn column_address(&mut self, input: Input, column: ColumnId, row: TermId) -> Expr {
        if !self.streamed.contains(&column) {
            return self.input(input);
        }
        let fresh = self.input_local(input);
        let Some(Window { addresses, .. }) = self.window(column, row) else {
            let scan = self.interface.scan(vec![input], true);
            self.fetch(Routine::FetchWhole, &[int(scan)], &[fresh]);
            return fresh.into();
        };
        let known = addresses.iter().find(|(own, _)| *own == input).map(|&(_, local)| local);
        known.unwrap_or_else(|| addresses.push_mut((input, fresh)).1).into()
    }

    /// The row up to which a column can be read ahead of this one.
    pub fn readable_rows(&mut self, column: ColumnId, row: TermId) -> Option<Expr> {
        if !self.streamed.contains(&column) {
            return Some(self.input(Input::Rows(column.table)));
        }
        Some(self.window(column, row)?.end.into())
    }

    /// Comes before these steps of the innermost open loop, once its body is written.
    pub fn fetch_rows(&mut self, first: &Expr, end: &Expr) {
        self.move_windows(|stride| (stride == Stride::Row).then(|| (first.clone(), end.clone())));
    }

    /// Puts what fetches its blocks before the step of the innermost open loop that has just been written.
    fn fetch_blocks(&mut self, step: &Expr) {
        let body = std::mem::take(&mut self.draft.body);
        self.move_windows(|stride| match stride {
            Stride::Row => None,
            Stride::Block(size) => {
                Some((step.binary(Binary::WrappingMultiply, size), step.plus(1).binary(Binary::WrappingMultiply, size)))
            }
        });
        self.draft.body.extend(body);
    }

    fn move_windows(&mut self, rows: impl Fn(Stride) -> Option<(Expr, Expr)>) {
        let Some((var, windows)) = self.windows.pop() else { return };
        for window in &windows {
            let Some((first, end)) = rows(window.stride) else { continue };
            let (inputs, locals): (_, Vec<_>) = window.addresses.iter().copied().unzip();
            let scan = self.interface.scan(inputs, false);
            self.emit(Statement::Define(window.end, end));
            self.fetch(Routine::Fetch, &[int(scan), first, window.end.into()], &locals);
            self.code.reuses_columns = true;
        }
        self.windows.push((var, windows));
    }

    fn fetch(&mut self, routine: Routine, arguments: &[Expr], locals: &[Local]) {
        let addresses = self.call(routine, "columns", arguments);
        self.leave_if(addresses.is_null());
        for (at, &local) in locals.iter().enumerate() {
            self.emit(Statement::Define(local, addresses.offset(int(at)).load(Ty::Address)));
        }
    }
}
