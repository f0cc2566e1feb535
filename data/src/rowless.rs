//! A table that has no file: its declared columns, and no rows.

use rw_ir::ColumnSchema;

use crate::column::{OwnedColumn, fill};
use crate::error::Result;
use crate::source::{Declared, Source, column_schema};

pub(crate) struct Rowless(Vec<ColumnSchema>);

impl Rowless {
    pub fn new(declared: Declared<'_>) -> Rowless {
        Rowless(declared.0.iter().map(|(name, ty)| column_schema(name, ty, false, 0)).collect())
    }
}

impl Source for Rowless {
    fn rows(&self) -> usize {
        0
    }

    fn columns(&self) -> &[ColumnSchema] {
        &self.0
    }

    fn decode(&self, positions: &[usize]) -> Result<Vec<OwnedColumn>> {
        fill(&positions.iter().map(|&position| &self.0[position]).collect::<Vec<_>>(), &[], |_, _| Ok(()))
    }
}
