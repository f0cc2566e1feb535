//! Asks for the cell of a later row's key, so that the cache misses of many rows overlap.

use rw_ir::{ColumnId, Op, TermId, Var};
use rw_runtime::abi;

use crate::code::{Binary, Statement, Ty};
use crate::dictionary::Target;
use crate::expr::int;
use crate::form::CellForm;
use crate::lowerer::Lowerer;
use crate::val::Val;

/// The words of a dictionary that the caches near a core no longer hold.
const FEWEST_WORDS: f64 = (1 << 16) as f64;
/// The processor streams a larger cell in by itself.
const MOST_CELL_WORDS: usize = 16;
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
