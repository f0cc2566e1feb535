//! Terms taken apart at each value of their feature variables, and put together again.

use itertools::Itertools;
use rw_ir::{Comprehension, Monoid, Op, TermId, Var};

use crate::Rewriter;

/// The most instances that a term is taken apart into.
const MOST_INSTANCES: usize = 256;
/// Each group-by that is written out keeps its dictionary in registers.
const MOST_UNROLLED_GROUPINGS: usize = 16;

impl Rewriter<'_> {
    /// A term at each combination of these variables, the last fastest.
    pub(super) fn instances(&mut self, term: TermId, features: &[Var]) -> Option<Vec<TermId>> {
        let positions = self.positions(features).filter(|positions| positions.len() <= MOST_INSTANCES)?;
        Some(positions.iter().map(|position| self.specialise(term, features, position)).collect())
    }

    /// The elements of a list whose length the program fixes.
    pub(super) fn elements_of(&mut self, list: TermId) -> Option<Vec<TermId>> {
        match self.terms.view(list) {
            (Op::Zero(ty), _) if ty.length().is_none_or(|length| length == 0) => Some(Vec::new()),
            (Op::List(_), elements) if elements.len() <= MOST_INSTANCES => {
                let elements = elements.to_vec();
                Some(elements.into_iter().map(|element| self.specialise(element, &[], &[])).collect())
            }
            (&Op::Build(var, _), &[_, element]) => self.instances(element, &[var]),
            (Op::Cast(_), &[inner]) => self.elements_of(inner),
            (Op::Combine(Monoid::Concat), &[a, b]) => Some([self.elements_of(a)?, self.elements_of(b)?].concat()),
            _ => None,
        }
    }

    /// A new variable, and a term that is each of these values in turn.
    pub(super) fn rolled(&mut self, values: &[TermId]) -> (Var, TermId) {
        let count = self.terms.int(values.len() as i64);
        let var = self.terms.fresh_index(count, "f");
        (var, self.picked(values, &[var]))
    }

    /// The value at the position that these variables count.
    pub(super) fn picked(&mut self, values: &[TermId], features: &[Var]) -> TermId {
        let (values, position) = (self.terms.fixed_list(values), self.position_among(features));
        self.terms.at(values, position)
    }

    /// Puts the elements of a list at these positions of the results.
    pub(super) fn deal(&mut self, list: TermId, positions: &[usize], results: &mut [TermId]) {
        for (offset, &position) in positions.iter().enumerate() {
            let offset = self.terms.int(offset as i64);
            results[position] = self.terms.at(list, offset);
        }
    }

    /// A group-by under a fold's clauses for each key and value. Many stay one rolled term, which compiles quickly.
    pub(super) fn grouped_by_each(&mut self, fold: &Comprehension, entries: &[[TermId; 2]]) -> Vec<TermId> {
        let grouped = |this: &mut Self, entry: &[TermId]| {
            let entry = this.terms.add(Op::Entry, entry);
            this.terms.fold(fold.monoid.clone(), &fold.clauses, entry)
        };
        if entries.len() <= MOST_UNROLLED_GROUPINGS {
            return entries.iter().map(|entry| grouped(self, entry)).collect();
        }
        let count = self.terms.int(entries.len() as i64);
        let feature = self.terms.fresh_index(count, "f");
        let entry = [0, 1].map(|part| {
            let parts = entries.iter().map(|entry| entry[part]).collect_vec();
            if parts.iter().all_equal() { parts[0] } else { self.picked(&parts, &[feature]) }
        });
        let groups = grouped(self, &entry);
        let (list, mut results) = (self.tabulate(&[feature], groups), vec![groups; entries.len()]);
        self.deal(list, &(0..entries.len()).collect_vec(), &mut results);
        results
    }
}
