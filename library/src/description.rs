//! What a library knows of its program.

use rw_ir::{ColumnId, ColumnSchema, Name, Program, Span, TableId, Type};
use rw_lower::Interface;
use serde::{Deserialize, Serialize};

/// `rw run` reads the descriptions of this version only.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
pub struct Description {
    /// The name of each table, by [`TableId`].
    tables: Vec<Name>,
    pub(crate) columns: Vec<(ColumnId, ColumnSchema)>,
    pub result: Type,
    pub(crate) interface: Interface,
    /// The file, line and column of each place that can fail.
    pub(crate) places: Vec<(Span, String)>,
}

impl Description {
    pub fn new(plan: &Program, interface: &Interface, place: impl Fn(Span) -> Option<String>) -> Description {
        let mut spans: Vec<_> = interface.failure_spans().collect();
        spans.sort_unstable();
        spans.dedup();
        Description {
            tables: plan.terms.schemas().iter().map(|schema| schema.name.clone()).collect(),
            columns: plan.columns().into_iter().map(|id| (id, plan.terms.column(id).clone())).collect(),
            result: plan.result_type().clone(),
            interface: interface.clone(),
            places: spans.into_iter().filter_map(|span| Some((span, place(span)?))).collect(),
        }
    }

    pub fn tables(&self) -> impl Iterator<Item = (TableId, &str)> {
        (0..).map(TableId).zip(self.tables.iter().map(|name| &**name))
    }

    /// The columns of a table that the program reads.
    pub fn columns(&self, table: TableId) -> impl Iterator<Item = &ColumnSchema> {
        self.columns.iter().filter(move |(id, _)| id.table == table).map(|(_, column)| column)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it holds no map")
    }

    pub fn from_json(json: &[u8]) -> Result<Description, String> {
        let mut reader = serde_json::Deserializer::from_slice(json);
        // The compiler has already limited how deeply types nest.
        reader.disable_recursion_limit();
        Description::deserialize(&mut reader).map_err(|cause| format!("its description cannot be read: {cause}"))
    }
}
