//! The normal form of a fold: one test to a clause, each as early as is safe.

use rw_ir::{Clause, Comprehension, Monoid, Op, Prim, Risk, TermId};

use crate::Rewriter;
use crate::rewriter::Clauses;

impl Rewriter<'_> {
    pub(super) fn unroll(&mut self, term: TermId) -> Option<TermId> {
        if let (&Op::Loop { index, state }, &[count, initial, next]) = self.terms.view(term) {
            let first = self.terms.int(0);
            return match self.terms.as_int(count)? {
                0 => Some(initial),
                1 => Some(self.terms.substitute(next, &[(index, first), (state, initial)])),
                _ => None,
            };
        }
        let fold = self.terms.comprehension(term)?;
        let stops = |operand| self.terms.as_int(operand) == Some(0) || self.terms.as_bool(operand) == Some(false);
        let mut safe = fold.clauses.iter().take_while(|&&(_, operand)| self.terms.risk(operand) == Risk::None);
        if safe.any(|&(_, operand)| stops(operand)) {
            return Some(self.identity(&fold.monoid, &self.terms.ty(term).clone()));
        }
        let at = fold.clauses.iter().position(|&(_, count)| self.terms.as_int(count) == Some(1))?;
        let mut fold = self.terms.open_fold(term)?;
        let var = fold.clauses.remove(at).0.variable()?;
        let (rest, first) = (self.close(&fold), self.terms.int(0));
        Some(self.terms.substitute(rest, &[(var, first)]))
    }

    pub(super) fn filter_early(&mut self, term: TermId) -> Option<TermId> {
        let Comprehension { monoid, mut clauses, mut body } = self.terms.comprehension(term)?;
        match self.terms.view(body) {
            (Op::If, &[test, value, none]) if self.terms.is_identity(&monoid, none) => {
                clauses.push((Clause::If, test));
                body = value;
            }
            (Op::If, &[test, none, value]) if self.terms.is_identity(&monoid, none) => {
                clauses.push((Clause::If, self.terms.prim(Prim::Not, &[test])));
                body = value;
            }
            // A search for an equal key can use an index.
            (Op::Prim(Prim::Ne | Prim::Not), _) if monoid == Monoid::All => {
                let fails = self.terms.prim(Prim::Not, &[body]);
                let some_fail = self.terms.fold(Monoid::Any, &clauses, fails);
                return Some(self.terms.prim(Prim::Not, &[some_fail]));
            }
            _ if monoid == Monoid::Any && self.terms.as_bool(body).is_none() => {
                clauses.push((Clause::If, body));
                body = self.terms.bool(true);
            }
            _ => {}
        }
        let clauses = self.with_early_filters(&clauses);
        let Some(&(Clause::If, test)) = clauses.first() else { return Some(self.terms.fold(monoid, &clauses, body)) };
        let none = self.identity(&monoid, &self.terms.ty(term).clone());
        let rest = self.terms.fold(monoid, &clauses[1..], body);
        Some(self.terms.if_else(test, rest, none))
    }

    /// A test that cannot fail passes the loops that it does not depend on, but nothing that can fail.
    fn with_early_filters(&self, clauses: &Clauses) -> Vec<(Clause, TermId)> {
        let mut placed: Vec<(Clause, TermId)> = Vec::new();
        for &(clause, operand) in clauses {
            if clause != Clause::If {
                placed.push((clause, operand));
                continue;
            }
            for test in self.terms.conjuncts(operand) {
                let blocks = |&(earlier, operand): &(Clause, TermId)| {
                    self.terms.risk(test) != Risk::None
                        || self.terms.risk(operand) == Risk::Fault
                        || earlier.variable().is_some_and(|var| self.terms.mentions(test, var))
                };
                let earliest = placed.iter().rposition(blocks).map_or(0, |at| at + 1);
                let at = earliest + placed[earliest..].iter().take_while(|(clause, _)| *clause == Clause::If).count();
                if !placed[..at].contains(&(Clause::If, test)) {
                    placed.insert(at, (Clause::If, test));
                }
            }
        }
        placed
    }

    pub(super) fn merge_nested(&mut self, term: TermId) -> Option<TermId> {
        let outer = self.terms.comprehension(term)?;
        let inner = self.terms.comprehension(outer.body).filter(|inner| inner.monoid == outer.monoid)?;
        let vars = outer.variables();
        let is_correlated = inner.clauses.iter().any(|&(_, operand)| self.terms.mentions_any(operand, &vars));
        if !is_correlated && outer.monoid != Monoid::Concat {
            return None;
        }
        let inner = self.terms.open_fold(outer.body)?;
        Some(self.terms.fold(outer.monoid, &[outer.clauses, inner.clauses].concat(), inner.body))
    }
}
