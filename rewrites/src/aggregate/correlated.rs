//! A reduction that is repeated for many keys becomes one group-by.

use rw_ir::{Clause, Op, TermId, Var};

use crate::Rewriter;

/// Grouping a row costs about this many times as much as testing it, if the groups do not fit in the cache.
const GROUPING: f64 = 16.0;
const GROUPS_IN_CACHE: f64 = 4096.0;

impl Rewriter<'_> {
    pub fn group_correlated(&mut self, root: TermId) -> TermId {
        let hot = self.hot_terms(root);
        self.rewrite(
            root,
            |terms, term| terms.loops(term) && hot.contains(&term),
            |this, _, term| this.group_once(term),
        )
    }

    /// An equality's side that depends on these rows, and its side that depends on other variables only.
    pub(super) fn key_and_probe(&self, test: TermId, rows: &[Var]) -> Option<(TermId, TermId)> {
        let [a, b] = self.equality(test)?;
        [(a, b), (b, a)].into_iter().find(|&(key, probe)| {
            self.terms.mentions_any(key, rows)
                && !self.terms.mentions_any(probe, rows)
                && !self.terms.free(probe).is_empty()
        })
    }

    /// Whether a dictionary with this key is looked up often enough, each time that it is built.
    pub(super) fn repays_building(&self, dictionary: TermId, key: TermId, lookup: TermId) -> bool {
        let extra = self.terms.free(lookup).iter().filter(|&&var| !self.terms.mentions(dictionary, var));
        // A count that comes from the data may be larger than it was when the plan was made.
        let lookups =
            extra.map(|&var| self.feature_count(var).map_or(f64::INFINITY, |count| count as f64)).product::<f64>();
        lookups >= GROUPING || (lookups > 1.0 && self.estimator.distinct(&self.terms, key) <= GROUPS_IN_CACHE)
    }

    fn group_once(&mut self, term: TermId) -> Option<TermId> {
        let fold = self.terms.comprehension(term)?;
        let rows = fold.variables();
        let (mut clauses, mut keys, mut probes) = (Vec::new(), Vec::new(), Vec::new());
        for &(clause, operand) in &fold.clauses {
            match self.key_and_probe(operand, &rows).filter(|_| clause == Clause::If) {
                Some((key, probe)) => {
                    clauses.extend(self.not_nan_filters(&[key]));
                    keys.push(key);
                    probes.push(probe);
                }
                None => clauses.push((clause, operand)),
            }
        }
        if keys.is_empty()
            || rows.iter().all(|&var| self.feature_count(var).is_some_and(|count| (count as f64) < GROUPING))
        {
            return None;
        }
        let (key, probe) = (self.key(&keys), self.key(&probes));
        let entry = self.terms.add(Op::Entry, &[key, fold.body]);
        let groups = self.terms.fold(fold.monoid.clone().by_key(), &clauses, entry);
        let still_varies = self.terms.free(probe).iter().all(|&var| self.terms.mentions(groups, var));
        if still_varies || !self.repays_building(groups, key, term) || self.depends_on_data_row(groups, probe) {
            return None;
        }
        self.terms.name_term(groups, "groups".into());
        let found = self.terms.add(Op::Get, &[groups, probe]);
        let [is_found, value] = [Op::IsSome, Op::Unwrap].map(|op| self.terms.add(op, &[found]));
        let none = self.identity(&fold.monoid, &self.terms.ty(term).clone());
        let mut lookup = self.terms.if_else(is_found, value, none);
        if self.is_risky(term) {
            lookup = self.with_fallback(lookup, term);
        }
        Some(self.step("group_once", term, lookup))
    }

    /// Whether the groups would be made again for each value of some variable of the probe. An index serves better.
    fn depends_on_data_row(&self, groups: TermId, probe: TermId) -> bool {
        let is_row =
            |var: Var| matches!(self.terms.role(var), rw_ir::Role::Index { .. }) && self.feature_count(var).is_none();
        self.terms.free(probe).iter().any(|&var| is_row(var) && self.terms.mentions(groups, var))
    }
}
