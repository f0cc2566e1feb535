//! A fold's clauses, read as filtered relations that are joined on equal keys.

use rw_ir::{Clause, Op, Prim, TermId, Var};

use crate::Rewriter;
use crate::rewriter::Clauses;

pub(super) struct Relation {
    pub var: Var,
    pub count: TermId,
    pub filters: Vec<TermId>,
    pub rows: f64,
}

pub(super) struct Join {
    pub relations: Vec<Relation>,
    /// For each set of values that must be equal, each relation's member of it, if it has one.
    pub keys: Vec<Vec<Option<TermId>>>,
}

impl Join {
    pub fn variables(&self) -> Vec<Var> {
        self.relations.iter().map(|relation| relation.var).collect()
    }

    /// The values of `own` that must equal those of `other`.
    pub fn shared_keys(&self, own: usize, other: usize) -> Vec<TermId> {
        self.keys.iter().filter_map(|members| members[other].and(members[own])).collect()
    }

    pub fn smallest(&self) -> usize {
        (0..self.relations.len())
            .min_by(|&a, &b| self.relations[a].rows.total_cmp(&self.relations[b].rows))
            .unwrap_or(0)
    }
}

impl Rewriter<'_> {
    /// The positions, among these variables, of those that a term mentions.
    pub(super) fn owners(&self, term: TermId, vars: &[Var]) -> Vec<usize> {
        (0..vars.len()).filter(|&at| self.terms.mentions(term, vars[at])).collect()
    }

    pub(super) fn equality(&self, test: TermId) -> Option<[TermId; 2]> {
        if let (Op::Prim(Prim::Eq), &[a, b]) = self.terms.view(test) { Some([a, b]) } else { None }
    }

    /// `None` if a count depends on a row, or a test across relations is not an equality.
    pub(super) fn join_of(&mut self, clauses: &Clauses) -> Option<Join> {
        let vars: Vec<_> = clauses.iter().filter_map(|(clause, _)| clause.variable()).collect();
        let mut relations = Vec::new();
        for &(clause, count) in clauses {
            if let Clause::For(var) = clause {
                self.owners(count, &vars).is_empty().then_some(())?;
                relations.push(Relation { var, count, filters: Vec::new(), rows: self.size(count) });
            }
        }
        let mut classes: Vec<Vec<TermId>> = Vec::new();
        for &(_, test) in clauses.iter().filter(|(clause, _)| *clause == Clause::If) {
            match self.owners(test, &vars)[..] {
                [] => relations.first_mut()?.filters.push(test),
                [owner] => relations[owner].filters.push(test),
                _ => {
                    let sides = self.equality(test)?;
                    sides.iter().all(|&side| self.owners(side, &vars).len() == 1).then_some(())?;
                    let linked = classes.extract_if(.., |class| sides.iter().any(|side| class.contains(side)));
                    let merged = linked.flatten().chain(sides).collect();
                    classes.push(merged);
                }
            }
        }
        let mut keys = Vec::new();
        for class in classes {
            let mut members = vec![None; relations.len()];
            for value in class {
                let owner = self.owners(value, &vars)[0];
                match *members[owner].get_or_insert(value) {
                    first if first != value => {
                        relations[owner].filters.push(self.terms.prim(Prim::Eq, &[first, value]))
                    }
                    _ => {}
                }
            }
            for (relation, member) in relations.iter_mut().zip(&members) {
                relation.filters.extend(self.not_nan_filters(member.as_slice()).into_iter().map(|(_, test)| test));
            }
            keys.push(members);
        }
        Some(Join { relations, keys })
    }

    /// What `rw explain` calls a relation.
    pub(super) fn relation_name(&self, relation: &Relation) -> String {
        match self.terms.view(relation.count) {
            (Op::Rows(table), _) => self.terms.schema(*table).name.to_string(),
            (Op::Len, &[list]) if let Some(name) = self.terms.term_name(list) => name.to_string(),
            _ => self.terms.var_name(relation.var).to_string(),
        }
    }
}
