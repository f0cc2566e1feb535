//! Which row of a small table, or of a short stored list, a value in a scan belongs to.
//!
//! An owner is found from the cells and elements that a value reads, so a join and a list of its row numbers are alike.

use indexmap::IndexMap;
use itertools::Itertools;
use rw_ir::{Clause, Comprehension, Monoid, Op, TermId, Terms, Var};

use crate::Rewriter;

/// A table is small if the scan meets each of its rows this often.
pub(super) const REPEATS: f64 = 4.0;

/// A row of a small table, as the scan reaches it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Owner {
    /// The table's number of rows.
    pub count: TermId,
    pub row: TermId,
}

/// Values, each with its position. Those of no small table are under `None`.
pub(super) type ByOwner = IndexMap<Option<Owner>, Vec<(usize, TermId)>>;

pub(crate) struct Scan {
    pub rows: Vec<Var>,
    /// The variables from outside it that no loop inside it shadows.
    pub outer: Vec<Var>,
    /// For each of `rows`, how often a value that depends on no later one is computed.
    pub turns: Vec<f64>,
}

impl Rewriter<'_> {
    /// A fold or list over rows, with fresh variables.
    pub fn open_scan(&mut self, term: TermId) -> Option<(Comprehension, Scan)> {
        let fold = match self.terms.view(term) {
            (&Op::Build(var, _), &[count, element]) => {
                let fresh = self.terms.fresh_index(count, &self.terms.var_name(var).clone());
                let position = self.terms.var(fresh);
                let body = self.terms.substitute(element, &[(var, position)]);
                Comprehension { monoid: Monoid::Concat, clauses: vec![(Clause::For(fresh), count)], body }
            }
            _ => self.terms.open_fold(term)?,
        };
        let (rows, passes) = (fold.variables(), self.passes(&fold.clauses));
        let later_loops = fold.clauses.iter().positions(|(clause, _)| *clause != Clause::If).skip(1);
        let turns = later_loops.chain([fold.clauses.len()]).map(|at| passes[at]).collect();
        rows.iter().find(|&&var| self.feature_count(var).is_none())?;
        let inside = self.dependent_parts(fold.body, &rows).into_iter().flat_map(|part| self.terms.op(part).binders());
        let inner = inside.map(|(var, _)| var).collect_vec();
        let outer = self.terms.free(term).iter().copied().filter(|var| !inner.contains(var)).collect();
        Some((fold, Scan { rows, outer, turns }))
    }

    /// The inverse of [`Self::open_scan`].
    pub(super) fn close_scan(&mut self, opened: TermId, fold: &Comprehension) -> TermId {
        match (self.terms.op(opened).clone(), fold.clauses[0]) {
            (Op::Build(_, extent), (Clause::For(var), count)) => {
                self.terms.add(Op::Build(var, extent), &[count, fold.body])
            }
            _ => self.close(fold),
        }
    }

    /// The rows of small tables that each decide a term's value, from the one that it reads to the one that the scan
    /// reaches first.
    pub(super) fn owners_of(&mut self, term: TermId, scan: &Scan) -> Vec<Owner> {
        let is_read = |terms: &Terms, part| match terms.view(part) {
            (Op::Cell(_), _) => true,
            (Op::At, &[list, _]) => terms.ty(list).length().is_none() && !terms.mentions_any(list, &scan.rows),
            _ => false,
        };
        let depends = |part| self.terms.mentions_any(part, &scan.rows);
        let mut ends = self.terms.reachable_through(term, |part| depends(part) && !is_read(&self.terms, part));
        ends.retain(|&part| depends(part) && (is_read(&self.terms, part) || self.terms.as_var(part).is_some()));
        let mut reads = Vec::new();
        for end in ends {
            let (count, row) = match self.terms.view(end) {
                (&Op::Cell(column), &[row]) => (self.terms.add(Op::Rows(column.table), &[]), row),
                (_, &[list, row]) => match self.terms.view(list) {
                    (Op::Otherwise, &[attempt, _]) => (self.terms.length(attempt), row),
                    _ => (self.terms.length(list), row),
                },
                _ => return Vec::new(),
            };
            reads.push(Owner { count, row });
        }
        let mut shared: Option<Vec<Owner>> = None;
        for read in reads.into_iter().unique() {
            let mut own = Vec::from_iter(self.is_small(read, scan).then_some(read));
            own.extend(self.owners_of(read.row, scan));
            shared.get_or_insert_with(|| own.clone()).retain(|owner| own.contains(owner));
        }
        shared.unwrap_or_default()
    }

    fn is_small(&self, owner: Owner, scan: &Scan) -> bool {
        let is_known = |var| scan.rows.contains(var) || scan.outer.contains(var);
        let turns = self.owners(owner.row, &scan.rows).pop().map_or(0.0, |last| scan.turns[last]);
        self.size(owner.count) * REPEATS <= turns
            && [owner.row, owner.count].iter().all(|&term| self.terms.free(term).iter().all(is_known))
    }

    /// Values under the owner that `choose` picks from those of each.
    pub(super) fn by_owner(
        &mut self,
        values: &[TermId],
        scan: &Scan,
        choose: fn(&[Owner]) -> Option<&Owner>,
    ) -> ByOwner {
        let mut owned = ByOwner::new();
        for (at, &value) in values.iter().enumerate() {
            owned.entry(choose(&self.owners_of(value, scan)).copied()).or_default().push((at, value));
        }
        owned
    }

    /// A term with its owner's row replaced.
    pub(super) fn at_row(&mut self, term: TermId, owner: Owner, row: TermId, scan: &Scan) -> TermId {
        let depends = |terms: &Terms, part| terms.mentions_any(part, &scan.rows);
        self.rewrite(term, depends, |_, original, _| (original == owner.row).then_some(row))
    }

    /// A new variable over an owner's table, and some values at that row.
    pub(super) fn for_each_row(&mut self, values: &[TermId], owner: Owner, scan: &Scan) -> (Var, Vec<TermId>) {
        let var = self.terms.fresh_index(owner.count, "row");
        let row = self.terms.var(var);
        (var, values.iter().map(|&value| self.at_row(value, owner, row, scan)).collect())
    }

    pub(super) fn name_per(&mut self, term: TermId, prefix: &str, owner: Owner) {
        let name = format!("{prefix}per_{}", self.rows_name(owner.count).map_or("row", |name| name));
        self.name(term, &name);
    }
}
