//! Says which costly parts of a program the passes could not improve, and why.

use indexmap::IndexMap;
use itertools::Itertools;
use rw_ir::{Clause, Comprehension, Monoid, Op, Role, TermId, Type, print};

use crate::Rewriter;
use crate::aggregate::JoinFault;

/// A term is cut to this many characters, which are enough to find it by.
const SHOWN_CHARS: usize = 80;

impl Rewriter<'_> {
    /// Changes nothing. It comes after the passes that take joins apart, and before they are run by index.
    pub fn note_misses(&mut self, root: TermId) -> TermId {
        if self.journal.is_some() {
            let mut repeated: IndexMap<String, Vec<String>> = IndexMap::new();
            for term in self.hot_terms(root).into_iter().sorted() {
                let Some(fold) = self.terms.comprehension(term) else { continue };
                if let Some(why) = self.why_joined(term, &fold) {
                    self.note_miss(term, &why);
                }
                for source in self.sources(&fold) {
                    repeated.entry(source).or_default().extend(self.changing(term));
                }
            }
            for (source, changing) in repeated.into_iter().filter(|(_, changing)| !changing.is_empty()) {
                let changing = changing.iter().unique().join(" and ");
                let why =
                    format!("{changing} could not be taken out of what is computed from its rows, or not at a gain");
                self.report.misses.push(format!("{source} is scanned at each step of a loop: {why}."));
            }
        }
        root
    }

    pub fn note_miss(&mut self, term: TermId, what: &str) {
        let shown = self.terms.term_name(term).map_or_else(|| print::term(&self.terms, term), ToString::to_string);
        let cut = if shown.chars().count() > SHOWN_CHARS { "…" } else { "" };
        let miss = format!("`{shown:.SHOWN_CHARS$}{cut}` {what}.");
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

    /// The `var`s that a term reads.
    fn changing(&self, term: TermId) -> Vec<String> {
        let terms = &self.terms;
        let state = |part| {
            terms.as_var(part).filter(|&var| matches!(terms.role(var), Role::State { .. }) && terms.mentions(term, var))
        };
        let name = |part| match (terms.view(part), terms.ty(part)) {
            ((&Op::Field(at), &[whole]), _) if let Type::Record(fields) = terms.ty(whole) => {
                state(whole).map(|_| &fields[at].0)
            }
            (_, Type::Record(_)) => None,
            _ => state(part).map(|var| terms.var_name(var)),
        };
        terms.reachable(term).into_iter().filter_map(name).map(|name| format!("`{name}`")).collect()
    }
}
