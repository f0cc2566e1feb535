//! A whole program.

use serde::{Deserialize, Serialize};

use crate::{ColumnId, Op, TermId, Terms, Type};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    pub terms: Terms,
    /// The result. It has no free variables.
    pub root: TermId,
}

impl Program {
    pub fn result_type(&self) -> &Type {
        self.terms.ty(self.root)
    }

    /// The columns that it reads, sorted.
    pub fn columns(&self) -> Vec<ColumnId> {
        let cell = |term| if let Op::Cell(column) = self.terms.op(term) { Some(*column) } else { None };
        let mut columns: Vec<_> = self.terms.reachable(self.root).into_iter().filter_map(cell).collect();
        columns.sort_unstable();
        columns.dedup();
        columns
    }
}
