//! A fold's clauses, read as filtered relations that are joined on equal keys.

use rw_ir::{Clause, Name, Op, Prim, TermId, Var};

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

#[derive(PartialEq)]
pub(crate) enum JoinFault {
    NoEquality,
    Cycle,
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

    pub fn equality(&self, test: TermId) -> Option<[TermId; 2]> {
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

    /// The name of the table or list that a count is the length of.
    pub fn rows_name(&self, count: TermId) -> Option<&Name> {
        match self.terms.view(count) {
            (Op::Rows(table), _) => Some(&self.terms.schema(*table).name),
            (Op::Len, &[list]) => self.terms.term_name(list),
            _ => None,
        }
    }

    /// Names a term for what it is, and for the table or list that it is made from.
    pub(super) fn name_after(&mut self, term: TermId, count: TermId, kind: &str) {
        let name = self.rows_name(count).map_or_else(|| kind.to_owned(), |rows| format!("{rows}_{kind}"));
        self.name(term, &name);
    }

    /// Why a sum over these clauses is not pushed down, whatever its terms are.
    pub fn fault_of_join(&mut self, clauses: &Clauses) -> Option<JoinFault> {
        let Some(join) = self.join_of(clauses) else { return Some(JoinFault::NoEquality) };
        let is_linked = |at: usize| join.keys.iter().any(|members| members[at].is_some());
        let is_product = !(0..join.relations.len()).all(is_linked);
        if super::tree::join_trees(&join).is_empty() {
            Some(JoinFault::Cycle)
        } else {
            is_product.then_some(JoinFault::NoEquality)
        }
    }
}
