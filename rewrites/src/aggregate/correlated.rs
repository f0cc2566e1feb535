//! Reductions that are repeated for many keys become one group-by.

use itertools::Itertools;
use rw_ir::{Clause, Comprehension, Monoid, Op, Role, TermId, Var};

use crate::Rewriter;

/// Grouping a row costs about this many times as much as testing it, if the groups do not fit in the cache.
const GROUPING: f64 = 16.0;
const GROUPS_IN_CACHE: f64 = 4096.0;

/// A fold over the rows whose key equals a value from outside.
struct Correlated {
    /// Without those equalities.
    fold: Comprehension,
    key: TermId,
    probe: TermId,
    /// The variables that the groups depend on.
    outer: Vec<Var>,
}

impl Rewriter<'_> {
    pub fn group_correlated(&mut self, root: TermId) -> TermId {
        let batch_of =
            |this: &mut Self, term| this.correlated(term).map(|found| (found.fold.clauses, found.key, found.outer));
        self.rewrite_batches(root, batch_of, Self::group_once)
    }

    /// An equality's side that depends on these rows, and its side that depends on other variables only.
    pub fn key_and_probe(&self, test: TermId, rows: &[Var]) -> Option<(TermId, TermId)> {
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
        let lookups: f64 =
            extra.map(|&var| self.feature_count(var).map_or(f64::INFINITY, |count| count as f64)).product();
        lookups >= GROUPING || (lookups > 1.0 && self.estimator.distinct(&self.terms, key) <= GROUPS_IN_CACHE)
    }

    fn correlated(&mut self, term: TermId) -> Option<Correlated> {
        let mut fold = self.terms.comprehension(term)?;
        let rows = fold.variables();
        let (mut keys, mut probes) = (Vec::new(), Vec::new());
        for (clause, operand) in std::mem::take(&mut fold.clauses) {
            match self.key_and_probe(operand, &rows).filter(|_| clause == Clause::If) {
                Some((key, probe)) => {
                    fold.clauses.extend(self.not_nan_filters(&[key]));
                    keys.push(key);
                    probes.push(probe);
                }
                None => fold.clauses.push((clause, operand)),
            }
        }
        let is_short = |&var: &Var| self.feature_count(var).is_some_and(|count| (count as f64) < GROUPING);
        if keys.is_empty() || rows.iter().all(is_short) || !self.may_read_more(&fold) {
            return None;
        }
        let (key, probe) = (self.key(&keys), self.key(&probes));
        let groups = self.grouped(&fold, key);
        // Groups that would be made again for each row of the probe's table are no gain. An index serves better.
        let is_row = |var: Var| matches!(self.terms.role(var), Role::Index { .. }) && self.feature_count(var).is_none();
        let (fixed, varying): (Vec<Var>, Vec<Var>) =
            self.terms.free(probe).iter().partition(|&&var| self.terms.mentions(groups, var));
        let repays = !varying.is_empty() && !fixed.into_iter().any(is_row) && self.repays_building(groups, key, term);
        repays.then(|| Correlated { fold, key, probe, outer: self.terms.free(groups).to_vec() })
    }

    fn grouped(&mut self, fold: &Comprehension, key: TermId) -> TermId {
        let entry = self.terms.add(Op::Entry, &[key, fold.body]);
        self.terms.fold(fold.monoid.clone().by_key(), &fold.clauses, entry)
    }

    fn group_once(&mut self, members: &[TermId]) -> Option<Vec<TermId>> {
        let found: Vec<_> = members.iter().map(|&member| self.correlated(member)).collect::<Option<_>>()?;
        found.iter().map(|one| (&one.fold.clauses, one.key)).all_equal().then_some(())?;
        let parts = found.iter().map(|one| (one.fold.monoid.clone(), one.fold.body)).unique().collect_vec();
        let (monoids, values): (Vec<_>, Vec<_>) = parts.iter().cloned().unzip();
        let (clauses, body) = (found[0].fold.clauses.clone(), self.terms.tuple(&values));
        let groups =
            self.grouped(&Comprehension { monoid: Monoid::Fields(monoids.into()), clauses, body }, found[0].key);
        self.name(groups, "groups");
        // The group-by also reads the rows whose keys are never asked for.
        let is_risky = members.iter().any(|&member| self.is_risky(member));
        let lookup = |(&member, Correlated { fold, probe, .. }): (&TermId, Correlated)| {
            let field = parts.iter().position(|(monoid, body)| (monoid, *body) == (&fold.monoid, fold.body));
            let lookup = self.found_or_identity(groups, probe, field, &fold.monoid);
            let lookup = if is_risky { self.with_fallback(lookup, member) } else { lookup };
            self.step("group_once", member, lookup)
        };
        members.iter().zip(found).map(lookup).collect()
    }
}
