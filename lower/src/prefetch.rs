//! Asks for the cell of a later row's key, or the element at its position, so that the cache misses of many rows overlap.

use rw_ir::{ColumnId, Op, Prim, TermId, Var};
use rw_runtime::abi;

use crate::code::{Binary, Effort, Statement, Ty};
use crate::dictionary::Target;
use crate::expr::int;
use crate::form::CellForm;
use crate::lists::Elements;
use crate::lowerer::Lowerer;
use crate::val::Val;

/// The words of a dictionary that the caches near a core no longer hold.
const FEWEST_WORDS: f64 = (1 << 16) as f64;
/// The processor streams a larger cell in by itself.
const MOST_CELL_WORDS: usize = 16;
/// The same for a list. A prefetch also keeps its loop from being vectorised, so it must be well past them.
const FEWEST_LIST_WORDS: f64 = (1 << 18) as f64;
const ROWS_AHEAD: i64 = 32;

pub(crate) fn repays_prefetching(words: f64, form: &CellForm) -> bool {
    words >= FEWEST_WORDS && form.stride <= MOST_CELL_WORDS
}

impl Lowerer<'_> {
    /// The columns that a key is made of, each with its row and the variable that that is.
    fn key_columns(&self, key: TermId) -> Option<Vec<(ColumnId, TermId, Var)>> {
        match self.terms.view(self.resolve(key)) {
            (Op::Cell(column), &[row]) => {
                Some(vec![(*column, row, self.terms.as_var(row).filter(|&row| self.terms.bound_of(row).is_some())?)])
            }
            (Op::Tuple | Op::Record(_), fields) => {
                Some(fields.iter().map(|&field| self.key_columns(field)).collect::<Option<Vec<_>>>()?.concat())
            }
            _ => None,
        }
    }

    /// For a read of a long list, at a position that a loop takes from the elements of another in order.
    pub fn prefetch_element(&mut self, read: TermId, list: &Elements) {
        let terms = self.terms;
        let &[whole, position] = terms.args(read) else { return };
        let (Op::At | Op::Index, &[positions, at]) = terms.view(self.resolve(position)) else { return };
        let is_step = |term| terms.as_var(self.resolve(term)).is_some_and(|var| terms.bound_of(var).is_some());
        let advances = match terms.view(self.resolve(at)) {
            (Op::Prim(Prim::Add), both) => both.iter().any(|&operand| is_step(operand)),
            _ => is_step(at),
        };
        let is_long = self.estimator.size(terms, whole) * list.form.words() as f64 >= FEWEST_LIST_WORDS;
        if self.draft.effort != Effort::High || !advances || !is_long || terms.loops(at) {
            return;
        }
        let Some(positions_value) = self.path(positions).and_then(|path| self.peek(&path)) else { return };
        // The position in hand was read from that list, so it is not empty.
        let positions = self.elements(&positions_value, terms.ty(positions));
        let ahead = self.word(at).plus(ROWS_AHEAD).binary(Binary::Min, positions.length.minus(1));
        let words = positions.at(&ahead).word().binary(Binary::WrappingMultiply, int(list.form.words()));
        self.emit(Statement::Prefetch { address: list.address.clone(), words });
    }

    /// Does nothing unless the key is read from columns.
    pub fn prefetch(&mut self, target: &Target, key: TermId, form: &CellForm) {
        let Some(columns) = self.key_columns(key) else { return };
        let mut later_key = Vec::new();
        for (column, row, var) in columns {
            let Some(rows) = self.readable_rows(column, row) else { return };
            let last = rows.minus(1).binary(Binary::Max, 0);
            let ahead = self.bindings[&var].value.word().plus(ROWS_AHEAD).binary(Binary::Min, last);
            let ahead = self.define("ahead", ahead);
            later_key.push(self.cell(column, row, ahead));
        }
        let (table, key) = (&target.table, self.key_words(&Val::Parts(later_key)));
        let in_box =
            Statement::Prefetch { address: table.cells.clone(), words: table.position(&table.offsets(&key), form) };
        if !target.probes {
            return self.emit(in_box);
        }
        let slots = self.define("slots", table.dictionary.offset(abi::DICTIONARY_SLOTS).load(Ty::Address));
        let hashed = self.scope(|this| {
            let position = this.hash(&key).and(table.dictionary.offset(abi::DICTIONARY_MASK).load(Ty::Int));
            this.emit(Statement::Prefetch { address: slots.clone(), words: position.times(int(form.slot_stride())) });
        });
        self.emit_if(slots.is_null(), false, vec![in_box], hashed);
    }
}
