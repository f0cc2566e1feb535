//! What the optimiser says of its work.

use rw_ir::Step;
use serde::Serialize;

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// From the program as written to the plan. Their terms are in the plan's arena.
    pub steps: Vec<Step>,
    /// The estimated work before the first step.
    pub written_cost: f64,
    pub joins: Vec<JoinTree>,
    /// Derived repairs and the like, in a sentence or two each.
    pub notes: Vec<String>,
    /// What was not optimised, and why.
    pub misses: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JoinTree {
    pub tables: Vec<JoinedTable>,
    pub edges: Vec<JoinEdge>,
    /// The positions of the tables at which the edges end.
    pub roots: Vec<usize>,
    /// Whether rows are looked up along the edges. If not, partial sums flow along them.
    pub by_index: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JoinedTable {
    pub name: String,
    pub rows: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JoinEdge {
    pub from: usize,
    pub to: usize,
    pub keys: Vec<String>,
}
