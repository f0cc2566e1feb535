//! The joins that remain are run by index: one table is scanned, and its partners are looked up.

use rw_ir::{Clause, Comprehension, Extent, Monoid, Op, Risk, TermId, Terms, Var};

use crate::Rewriter;

/// A list this short is scanned faster than it is indexed.
const SHORT: usize = 8;

impl Rewriter<'_> {
    pub fn index_joins(&mut self, root: TermId) -> TermId {
        let hot = self.hot_terms(root);
        self.rewrite(root, Terms::loops, |this, original, term| {
            if hot.contains(&original) { this.index_join(term) } else { this.unrecorded(|this| this.index_join(term)) }
        })
    }

    fn index_join(&mut self, term: TermId) -> Option<TermId> {
        self.terms.comprehension(term)?.clauses.iter().find_map(|&(_, test)| self.equality(test))?;
        let ordered = self.order_joins(term).and_then(|after| self.step("order_joins", term, after)).unwrap_or(term);
        let mut is_risky = false;
        let Some(indexed) = self.with_indexes(ordered, &mut is_risky).filter(|_| self.allows("index_join")) else {
            return Some(ordered);
        };
        if indexed != ordered {
            self.note_lookups(ordered);
        }
        let indexed = if is_risky { self.with_fallback(indexed, term) } else { indexed };
        self.step("index_join", ordered, indexed)
    }

    /// Puts the largest relation first, and after that only ones that an equality links to those before.
    fn order_joins(&mut self, term: TermId) -> Option<TermId> {
        let fold = self.terms.comprehension(term).filter(|fold| fold.monoid.commutes())?;
        let rows = fold.variables();
        let (mut loops, mut tests): (Vec<_>, Vec<_>) =
            fold.clauses.iter().partition(|(clause, _)| *clause != Clause::If);
        let stops_early = fold.monoid.stops_early() && self.terms.risk(fold.body) == Risk::Fault;
        let is_fixed = |&(clause, operand): &(Clause, TermId)| match clause {
            Clause::For(_) => self.terms.mentions_any(operand, &rows),
            Clause::If => {
                self.terms.risk(operand) == Risk::Fault
                    || self.may_run_long(operand, &rows)
                    || self.key_and_probe(operand, &rows).is_some()
            }
        };
        if loops.is_empty() || stops_early || fold.clauses.iter().any(is_fixed) {
            return None;
        }
        loops.sort_by(|&(_, a), &(_, b)| self.size(b).total_cmp(&self.size(a)));
        let mut clauses = Vec::new();
        while !loops.is_empty() {
            let waiting = |loops: &[(Clause, TermId)]| {
                loops.iter().filter_map(|(clause, _)| clause.variable()).collect::<Vec<_>>()
            };
            let unplaced = waiting(&loops);
            let is_linked = |at: usize| {
                tests.iter().any(|&(_, test): &(Clause, TermId)| {
                    self.equality(test).is_some()
                        && self.owners(test, &unplaced) == [at]
                        && self.owners(test, &rows).len() > 1
                })
            };
            clauses.push(loops.remove((0..loops.len()).rfind(|&at| is_linked(at)).unwrap_or(0)));
            let unplaced = waiting(&loops);
            clauses.extend(tests.extract_if(.., |(_, test)| !self.terms.mentions_any(*test, &unplaced)));
        }
        Some(self.terms.fold(fold.monoid, &clauses, fold.body)).filter(|&ordered| ordered != term)
    }

    fn with_indexes(&mut self, term: TermId, is_risky: &mut bool) -> Option<TermId> {
        let mut fold = self.terms.open_fold(term)?;
        let mut at = 0;
        while at < fold.clauses.len() {
            if let Some(indexed) = self.with_index_at(&fold, at, is_risky) {
                fold = indexed;
            }
            at += 1;
        }
        Some(self.close(&fold))
    }

    fn with_index_at(&mut self, fold: &Comprehension, at: usize, is_risky: &mut bool) -> Option<Comprehension> {
        let (Clause::For(var), count) = fold.clauses[at] else { return None };
        if self.feature_count(var).is_some_and(|count| count <= SHORT) {
            return None;
        }
        let is_own =
            |term| self.terms.free(term).iter().all(|&other| other == var || self.terms.mentions(count, other));
        let (mut own, mut keys, mut probes, mut rest) = (vec![fold.clauses[at]], Vec::new(), Vec::new(), Vec::new());
        let mut may_move = true;
        for &(clause, test) in &fold.clauses[at + 1..] {
            may_move &= clause == Clause::If;
            let is_apart =
                |&(key, probe): &(TermId, TermId)| !self.terms.mentions_any(key, &self.varying(probe, count));
            match self.key_and_probe(test, &[var]).filter(is_apart) {
                Some((key, probe)) if may_move => {
                    keys.push(key);
                    probes.push(probe);
                }
                _ if may_move && is_own(test) && !self.may_run_long(test, &[var]) => own.push((clause, test)),
                _ => {
                    // Rows that are never looked up would no longer reach a test that can fail.
                    may_move &= self.terms.risk(test) != Risk::Fault;
                    rest.push((clause, test));
                }
            }
        }
        keys.first()?;
        let mut moved = own[1..].iter().map(|(_, test)| test).chain(&keys).chain(&probes);
        let moves_a_risk = moved.any(|&part| self.terms.risk(part) == Risk::Fault);
        own.extend(self.not_nan_filters(&keys));
        let (key, probe, row) = (self.key(&keys), self.key(&probes), self.terms.var(var));
        let single = self.terms.add(Op::List(Extent::Any), &[row]);
        let entry = self.terms.add(Op::Entry, &[key, single]);
        let index = self.terms.fold(Monoid::Concat.by_key(), &own, entry);
        let found = self.terms.add(Op::Get, &[index, probe]);
        if !self.repays_building(index, key, found) {
            return None;
        }
        *is_risky |= moves_a_risk;
        self.name_after(index, count, "index");
        let matches = self.terms.add(Op::Unwrap, &[found]);
        let count = self.terms.length(matches);
        let position = self.terms.fresh_index(count, "match");
        let row = self.look_up(matches, &[position]);

        // What follows is closed, so that its variables are renamed along with their counts.
        let later = self.terms.fold(fold.monoid.clone(), &rest, fold.body);
        let later = self.terms.substitute(later, &[(var, row)]);
        let (rest, body) = self.reopen(later, &fold.monoid, !rest.is_empty());
        let clauses = [&fold.clauses[..at], &[(Clause::For(position), count)], &rest].concat();
        Some(Comprehension { monoid: fold.monoid.clone(), clauses, body })
    }

    /// The variables of a probe that the list being searched does not depend on.
    fn varying(&self, probe: TermId, count: TermId) -> Vec<Var> {
        let is_index = |var: Var| matches!(self.terms.role(var), rw_ir::Role::Index { .. });
        self.terms
            .free(probe)
            .iter()
            .copied()
            .filter(|&var| is_index(var) && !self.terms.mentions(count, var))
            .collect()
    }
}
