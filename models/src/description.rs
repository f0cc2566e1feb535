//! How tables become the rows that a model sees, and the rw source that does it.

use itertools::Itertools;
use rw_ir::Type;
use serde::{Deserialize, Serialize};

use crate::words::{cell, quoted};

/// All that a model file says besides what was learned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    pub module: String,
    pub label: Option<String>,
    /// The options that were given, as text.
    pub settings: Vec<(String, String)>,
    /// The fact table, and then the others depth first.
    pub tables: Vec<Table>,
    pub features: Vec<Feature>,
    /// The keys and identifiers of the fact table, which are copied to the predictions.
    pub identifiers: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    pub name: String,
    /// Those that are keys or features.
    pub columns: Vec<Column>,
    /// Each pair is a column of an earlier table and one of this table, by their names in the join.
    pub key: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    /// Its name in the join, where no other has it.
    pub name: String,
    /// Its name in its table.
    pub source: String,
    pub kind: Kind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Feature {
    pub name: String,
    pub categorical: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Bool,
    Int,
    Real,
    String,
    Date,
    Timestamp,
}

impl Kind {
    pub(crate) fn of(ty: &Type) -> Option<Kind> {
        if let Type::Optional(payload) = ty {
            return Kind::of(payload);
        }
        let all = [Kind::Bool, Kind::Int, Kind::Real, Kind::String, Kind::Date, Kind::Timestamp];
        all.into_iter().find(|kind| kind.ty() == *ty)
    }

    pub(crate) fn ty(self) -> Type {
        match self {
            Kind::Bool => Type::Bool,
            Kind::Int => Type::Int,
            Kind::Real => Type::Real,
            Kind::String => Type::Text,
            Kind::Date => Type::Date,
            Kind::Timestamp => Type::Timestamp,
        }
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self, Kind::Bool | Kind::Int | Kind::Real)
    }

    pub(crate) fn is_time(self) -> bool {
        matches!(self, Kind::Date | Kind::Timestamp)
    }
}

impl Table {
    /// These rows of it, with the names that its columns have in the join.
    pub(crate) fn renamed(&self, rows: &str) -> String {
        let mut fields = self.columns.iter().map(|own| format!("{} = {}", quoted(&own.name), cell(&own.source)));
        format!("[{{{}}} for x in {rows}]", fields.join(", "))
    }

    /// A call of `join` or `left_join`, which adds the renamed rows of this table to those before it.
    pub(crate) fn joined(&self, join: &str, before: &str, renamed: &str) -> String {
        let mut pairs = self.key.iter().map(|(theirs, ours)| format!("{}: {}", quoted(theirs), quoted(ours)));
        format!("{join}({before}, {renamed}, on = {{{}}})", pairs.join(", "))
    }

    pub(crate) fn own_key(&self) -> impl Iterator<Item = &String> {
        self.key.iter().map(|(_, ours)| ours)
    }

    pub(crate) fn parent_key(&self) -> impl Iterator<Item = &String> {
        self.key.iter().map(|(theirs, _)| theirs)
    }
}

impl Description {
    pub(crate) fn table_names(&self) -> Vec<String> {
        self.tables.iter().map(|table| table.name.clone()).collect()
    }

    /// The join of the first tables, given the rows of each.
    pub(crate) fn join(&self, rows: &[String]) -> String {
        let renamed = self.tables.iter().zip(rows).map(|(table, rows)| (table, table.renamed(rows)));
        renamed.fold(
            String::new(),
            |before, (table, own)| {
                if before.is_empty() { own } else { table.joined("join", &before, &own) }
            },
        )
    }

    /// The columns of the join whose values are taken as numbers, and not as levels.
    pub(crate) fn measures(&self) -> impl Iterator<Item = &Column> {
        let is_numeric = |column: &&Column| self.features.iter().any(|own| own.name == column.name && !own.categorical);
        self.tables.iter().flat_map(|table| &table.columns).filter(is_numeric)
    }

    /// The joined row `x` as the model sees it: a date or a timestamp is the days since 1970.
    pub(crate) fn model_row(&self) -> String {
        let days = self.measures().filter(|column| column.kind.is_time()).map(|column| {
            let time = cell(&column.name);
            let fraction = match column.kind {
                Kind::Timestamp => format!(" + hour({time}) / 24 + minute({time}) / 1440"),
                _ => String::new(),
            };
            let days = format!("date({time}) - date(\"1970-01-01\"){fraction}");
            format!(", {} = if {time} is null then null else {days}", quoted(&column.name))
        });
        format!("{{...x{}}}", days.collect::<String>())
    }
}
