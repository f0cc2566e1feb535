//! Says which costly parts of a program the passes could not improve, and why.

use itertools::Itertools;
use rw_ir::{Clause, Comprehension, Monoid, Role, TermId, print};

use crate::Rewriter;
use crate::aggregate::JoinFault;

impl Rewriter<'_> {
    /// Changes nothing. It comes after the passes that take joins apart, and before they are run by index.
    pub fn note_misses(&mut self, root: TermId) -> TermId {
        if self.journal.is_some() {
            for term in self.hot_terms(root).into_iter().sorted() {
                let Some(fold) = self.terms.comprehension(term) else { continue };
                for why in [self.why_joined(term, &fold), self.why_repeated(term, &fold)].into_iter().flatten() {
                    self.note_miss(term, &why);
                }
            }
        }
        root
    }

    pub fn note_miss(&mut self, term: TermId, what: &str) {
        let shown = self.terms.term_name(term).map_or_else(|| print::term(&self.terms, term), ToString::to_string);
        let miss = format!("`{shown}` {what}.");
        self.report.misses.extend((!self.report.misses.contains(&miss)).then_some(miss));
    }

    /// The tables and named lists that a fold goes through, where they are the same for each of its rows.
    fn sources(&self, fold: &Comprehension) -> Vec<String> {
        let rows = fold.variables();
        let source = |&(clause, count): &(Clause, TermId)| {
            clause.variable().filter(|_| !self.terms.mentions_any(count, &rows))?;
            self.rows_name(count).map(|name| format!("`{name}`"))
        };
        fold.clauses.iter().filter_map(source).collect()
    }

    fn why_joined(&mut self, term: TermId, fold: &Comprehension) -> Option<String> {
        (self.sources(fold).len() > 1).then_some(())?;
        let has_equality = fold.clauses.iter().any(|&(_, test)| self.equality(test).is_some());
        let why = match self.fault_of_join(&fold.clauses) {
            Some(JoinFault::NoEquality) if !has_equality => {
                return Some("tries every pair of rows: no equality links them".into());
            }
            _ if fold.monoid == Monoid::Concat => {
                return Some("is stored, since its rows are needed one by one".into());
            }
            Some(JoinFault::NoEquality) => "not only equalities link its tables",
            Some(JoinFault::Cycle) => "its keys form a cycle",
            None if fold.monoid != Monoid::Add => "only sums of products are taken table by table",
            None if !self.allows("push_down") => "`push_down` is disabled",
            None if self.expansions(term).is_empty() => "its terms mix the tables, and cannot be multiplied out",
            None => "multiplying its terms out is expected to cost more",
        };
        Some(format!("visits every row of its join: {why}"))
    }

    fn why_repeated(&self, term: TermId, fold: &Comprehension) -> Option<String> {
        let is_state = |&&var: &&_| matches!(self.terms.role(var), Role::State { .. });
        let state = self.terms.var_name(*self.terms.free(term).iter().find(is_state)?);
        let sources = Some(self.sources(fold).join(" and ")).filter(|sources| !sources.is_empty())?;
        Some(format!(
            "scans {sources} at each step of a loop: `{state}` changes, and could not be taken out of it at a gain"
        ))
    }
}
