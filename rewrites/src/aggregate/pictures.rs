//! The join trees that were chosen, for the report.

use itertools::Itertools;
use rw_ir::{Op, TermId, print};

use super::join::{Join, Relation};
use super::tree::Plan;
use crate::{JoinEdge, JoinTree, JoinedTable, Rewriter};

impl Rewriter<'_> {
    pub(super) fn note_flows(&mut self, join: &Join, plan: &Plan) {
        let edges = plan.views.keys().filter_map(|view| Some((view.of, view.towards?))).collect();
        self.note_tree(join, edges, plan.roots.iter().copied().unique().collect(), false);
    }

    /// For a fold whose first relation is scanned, and whose others are looked up.
    pub(super) fn note_lookups(&mut self, fold: TermId) {
        let fold = self.terms.comprehension(fold).filter(|_| self.journal.is_some());
        let Some(join) = fold.and_then(|fold| self.join_of(&fold.clauses)) else { return };
        let edge = |from| Some((from, (0..from).find(|&to| !join.shared_keys(from, to).is_empty())?));
        self.note_tree(&join, (1..join.relations.len()).filter_map(edge).collect(), vec![0], true);
    }

    fn note_tree(&mut self, join: &Join, edges: Vec<(usize, usize)>, roots: Vec<usize>, by_index: bool) {
        if edges.is_empty() || self.journal.is_none() {
            return;
        }
        let key_name = |key| match self.terms.op(self.estimator.definition(&self.terms, key)) {
            Op::Cell(column) => self.terms.column(*column).name.to_string(),
            _ => print::term(&self.terms, key),
        };
        let edge =
            |(from, to)| JoinEdge { from, to, keys: join.shared_keys(from, to).into_iter().map(key_name).collect() };
        let table = |relation: &Relation| JoinedTable { name: self.relation_name(relation), rows: relation.rows };
        let (tables, edges) = (join.relations.iter().map(table).collect(), edges.into_iter().map(edge).collect());
        let tree = JoinTree { tables, edges, roots, by_index };
        self.report.joins.extend((!self.report.joins.contains(&tree)).then_some(tree));
    }

    pub(super) fn relation_name(&self, relation: &Relation) -> String {
        self.rows_name(relation.count).unwrap_or(self.terms.var_name(relation.var)).to_string()
    }
}
