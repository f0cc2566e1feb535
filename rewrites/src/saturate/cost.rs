//! The price of a term, as it will be once the later passes have shared, memoised and hoisted its parts.
//!
//! A price is a set of charges, so that a part which is used twice is paid for once. A charge is due once for each
//! combination of its free variables.

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use rw_ir::{Clause, Op, Prim, TermId, Var};

use crate::Rewriter;
use crate::rewriter::{Clauses, MOST_CELLS, operator_work};

/// A new form must be this much cheaper, so that a program stays as written where nothing is gained.
const WORTH_A_CHANGE: f64 = 0.999;
/// The work of one turn of a loop, and of storing one value in a list.
const TURN: f64 = 1.0;
const STORE: f64 = 4.0;
/// The same in a list that is too long for the cache, and takes new memory.
const STORE_FAR: f64 = 16.0;
const MOST_CACHED: f64 = 1e6;
/// The work of putting a row in an index, or of looking one up.
const PROBE: f64 = 10.0;

#[derive(Clone)]
struct Charge {
    /// Equal for charges that are paid together.
    key: u64,
    work: f64,
    free: Rc<[Var]>,
    /// Whether it is for a term that is worth a table, and so leaves even the loops around its variables' loops.
    memoised: bool,
}

#[derive(Clone, Default)]
pub(super) struct Price {
    /// Sorted by key.
    charges: Rc<[Charge]>,
}

fn key(parts: impl Hash) -> u64 {
    FxBuildHasher.hash_one(parts)
}

impl Rewriter<'_> {
    /// Compares only what the two do not share, which may be far less than what they do.
    pub(super) fn is_cheaper(&self, new: &Price, old: &Price) -> bool {
        let beyond = |own: &Price, other: &Price| -> f64 {
            let is_own = |charge: &&Charge| other.charges.binary_search_by_key(&charge.key, |other| other.key).is_err();
            let due = |charge: &Charge| charge.work * self.estimator.evaluations(&self.terms, &charge.free);
            own.charges.iter().filter(is_own).map(due).sum()
        };
        beyond(new, old) < beyond(old, new) * WORTH_A_CHANGE
    }

    /// The price of a term whose operands have these.
    pub(super) fn price(&mut self, term: TermId, operands: &[Price]) -> Price {
        let merged = operands.iter().map(|price| price.charges.iter()).kmerge_by(|a, b| a.key < b.key);
        let mut charges: Vec<_> = merged.dedup_by(|a, b| a.key == b.key).cloned().collect();
        let (op, args) = self.terms.view(term);
        match *op {
            Op::Fold(..) | Op::Build(..) => charges = self.charges_of_scan(term, charges),
            Op::Loop { index, state } | Op::While { index, state } => {
                let inside =
                    charges.extract_if(.., |charge| charge.free.contains(&index) || charge.free.contains(&state));
                let work = (TURN + inside.map(|charge| charge.work).sum::<f64>()) * self.trips(index);
                charges.push(self.charge(term, work));
            }
            _ if op.loops() => charges.push(self.charge(term, STORE * self.size(term))),
            // Reading a value is not free, though it is no reason to store it.
            _ if !args.is_empty() && !self.terms.free(term).is_empty() => {
                let read = if matches!(op, Op::At | Op::Cell(_)) { 1.0 } else { 0.0 };
                let work = operator_work(op) + read;
                charges.extend((work > 0.0).then(|| self.charge(term, work)));
            }
            _ => {}
        }
        charges.sort_by_key(|charge| charge.key);
        charges.dedup_by_key(|charge| charge.key);
        Price { charges: charges.into() }
    }

    fn charge(&self, term: TermId, work: f64) -> Charge {
        Charge { key: key(term), work, free: self.terms.free(term).into(), memoised: false }
    }

    /// Charges a fold or a list for its turns, and for the work inside them.
    fn charges_of_scan(&mut self, term: TermId, inner: Vec<Charge>) -> Vec<Charge> {
        let fold = self.terms.comprehension(term);
        let clauses = match (&fold, self.terms.view(term)) {
            (Some(fold), _) => fold.clauses.clone(),
            (None, (&Op::Build(var, _), args)) => vec![(Clause::For(var), args[0])],
            _ => return inner,
        };
        let vars: Vec<_> = clauses.iter().filter_map(|(clause, _)| clause.variable()).collect();
        let passes = self.passes(&clauses);
        let terms_added = passes[clauses.len()];
        let pushed_down = fold.as_ref().and_then(|_| self.push_down_work(term));
        let memoised = fold.is_some() && self.is_worth_a_table(term, terms_added);

        // A scan of rows serves all the features at once.
        let is_of_rows = fold.is_some() && vars.first().is_some_and(|&var| self.feature_count(var).is_none());
        let is_shared = |var: &Var| is_of_rows && self.feature_count(*var).is_some();
        let per_scan: Vec<_> = self.terms.free(term).iter().copied().filter(|var| !is_shared(var)).collect();
        let of_clauses = clauses.iter().flat_map(|&(_, operand)| self.terms.free(operand)).copied().collect_vec();
        let scan = key((&clauses, &per_scan));

        let mut charges = Vec::new();
        for charge in inner {
            let Some(deepest) =
                clauses.iter().rposition(|(clause, _)| clause.variable().is_some_and(|var| charge.free.contains(&var)))
            else {
                charges.push(charge);
                continue;
            };
            let (own, outer): (Vec<Var>, Vec<Var>) = charge.free.iter().partition(|var| vars.contains(var));
            let reached = passes[deepest + 1 + self.equalities_after(&clauses, deepest)];
            let (times, also_free) = match charge.memoised {
                true => (reached.min(own.iter().map(|&var| self.trips(var)).product()), &of_clauses),
                false if pushed_down.is_some() => continue,
                false => (reached, if is_of_rows { &per_scan } else { &self.terms.free(term).to_vec() }),
            };
            let free =
                outer.iter().chain(also_free).copied().filter(|var| !vars.contains(var)).sorted().dedup().collect();
            let memoised = memoised || charge.memoised;
            charges.push(Charge { key: key((charge.key, scan)), work: charge.work * times, free, memoised });
        }
        let (turns, adding) = match pushed_down {
            Some(work) => (vars.iter().map(|&var| PROBE * self.trips(var)).sum(), work),
            None => (self.turns(&clauses, &passes), terms_added * self.work_per_term(term)),
        };
        charges.push(Charge { key: scan, work: turns, free: per_scan.into(), memoised });
        charges.push(Charge { memoised, ..self.charge(term, adding) });
        charges
    }

    fn work_per_term(&self, term: TermId) -> f64 {
        match self.terms.ty(term).element() {
            Some(element) => {
                let store = if self.size(term) > MOST_CACHED { STORE_FAR } else { STORE };
                store * element.fields().count().max(1) as f64
            }
            None => 1.0,
        }
    }

    /// The work of going through a fold's clauses, with an index for each equality.
    fn turns(&self, clauses: &Clauses, passes: &[f64]) -> f64 {
        let loops = clauses.iter().enumerate().filter(|(_, (clause, _))| *clause != Clause::If);
        let work = |(at, &(_, count)): (usize, &(Clause, TermId))| match self.equalities_after(clauses, at) {
            tests if tests == 0 || at == 0 => TURN * passes[at + 1],
            tests => PROBE * (self.size(count) + passes[at]) + TURN * passes[at + 1 + tests],
        };
        loops.map(work).sum()
    }

    /// How many of the tests after a `for` lead up to the last equality among them.
    fn equalities_after(&self, clauses: &Clauses, at: usize) -> usize {
        let tests = clauses[at + 1..].iter().take_while(|(clause, _)| *clause == Clause::If);
        tests.positions(|&(_, test)| *self.terms.op(test) == Op::Prim(Prim::Eq)).last().map_or(0, |last| last + 1)
    }

    /// A table of sums must be no larger than the data that it sums up: a matrix of features by features is not
    /// worth keeping for fewer rows than features.
    fn is_worth_a_table(&self, fold: TermId, rows: f64) -> bool {
        let indices = self.terms.free(fold).iter().filter(|&&var| self.terms.bound_of(var).is_some());
        let lengths: Vec<_> = indices.map(|&var| self.trips(var)).collect();
        let (cells, longest) = (lengths.iter().product::<f64>(), lengths.iter().copied().fold(1.0, f64::max));
        let is_over_features = self.terms.op(fold).binders().iter().all(|&(var, _)| self.feature_count(var).is_some());
        is_over_features || (cells / longest <= rows.max(1.0) && cells <= MOST_CELLS.max(longest))
    }
}
