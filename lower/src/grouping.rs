//! Folds into dictionaries: the box that they start with, and whether they work by runs or by scatter.

use rw_ir::{Fault, Monoid, Op, Role, TermId, Terms, Type, UNKNOWN_PART, Var};
use rw_runtime::Routine;
use rw_runtime::abi::{MOST_SIDES, Side};

use crate::code::{Effort, Expr, Local, Ty};
use crate::dictionary::{Table, Target};
use crate::fold::Sink;
use crate::form::{CellForm, Form, inner};
use crate::lowerer::Lowerer;
use crate::prefetch::repays_prefetching;
use crate::val::Val;

/// A box may take the room of this many hash slots for each expected key.
const SLOTS_PER_KEY: f64 = 12.0;
/// However sparse, a box may take a word for this many operations of its fold, up to a limit.
const WORK_PER_SPARSE_WORD: f64 = 8.0;
const MOST_SPARSE_WORDS: f64 = (1 << 22) as f64;
const MOST_GUESSED_WORDS: f64 = (1 << 28) as f64;
/// A sampled range misses a little at each end, so it is widened by this share of itself.
const RANGE_MARGIN: i64 = 256;
/// From this mean length on, runs of equal keys repay the test for their end.
const SHORTEST_RUNS: f64 = 4.0;
/// The largest state that a run keeps out of its cell.
const MOST_RUN_WORDS: usize = 24;

/// What is expected of a dictionary that a fold makes.
pub(crate) struct Expected {
    pub entries: f64,
    pub words: f64,
    allowance: f64,
    /// Its first box, or no sides.
    guess: Vec<Side>,
}

impl Expected {
    /// Whether many keys may lie outside the box.
    pub fn probes(&self) -> bool {
        self.guess.is_empty() || self.guess.iter().any(|side| side.extent == 0)
    }
}

/// The dictionary of a fold whose loop is being lowered.
#[derive(Clone)]
pub(crate) struct Grouping {
    target: Target,
    run: Option<Run>,
    prefetches: bool,
}

/// The latest key, whose state is kept out of its cell until another key comes. That is right in any order of rows.
#[derive(Clone)]
struct Run {
    key: Vec<Local>,
    /// Null before the first key.
    cell: Local,
    state: Val,
}

/// The term that a `let` variable stands for.
pub(crate) fn resolve(terms: &Terms, term: TermId) -> TermId {
    match terms.as_var(term).map(|var| terms.role(var)) {
        Some(Role::Let { value }) => resolve(terms, value),
        _ => term,
    }
}

impl<'a> Lowerer<'a> {
    pub fn resolve(&self, term: TermId) -> TermId {
        resolve(self.terms, term)
    }

    /// The expected range of each word of a key, where there is one.
    fn key_ranges(&self, key: TermId) -> Vec<Option<(i64, i64)>> {
        let (words, key) = (self.form(key).words(), self.estimator.definition(self.terms, key));
        let ranges = match self.terms.view(key) {
            (Op::Tuple | Op::Record(_), fields) => fields.iter().flat_map(|&field| self.key_ranges(field)).collect(),
            _ => vec![self.scalar_range(key)],
        };
        if ranges.len() == words { ranges } else { vec![None; words] }
    }

    fn scalar_range(&self, key: TermId) -> Option<(i64, i64)> {
        match (self.terms.ty(key), self.terms.op(key)) {
            (Type::Bool, _) => Some((0, 1)),
            (Type::Int | Type::Date | Type::Timestamp | Type::Optional(_), Op::Cell(column)) => {
                let (low, high) = self.estimator.statistics.column_statistics(*column).range?;
                let margin = high.checked_sub(low)? / RANGE_MARGIN;
                Some((low.checked_sub(margin)?, high.checked_add(margin)?))
            }
            (Type::Int, _) => {
                let bounds = self.bounds(key);
                let index = self.terms.as_var(key).filter(|&var| self.terms.bound_of(var).is_some());
                let high = index.map_or(bounds.high as i64, |var| self.estimator.trips(self.terms, var) as i64);
                Some((bounds.low as i64, high))
            }
            _ => None,
        }
    }

    /// What to expect of the dictionary that these terms are accumulated into, in one evaluation of a fold.
    pub fn expected(&self, fold: TermId, ty: &Type, terms: &[TermId]) -> Expected {
        self.expected_after(self.estimator.work(self.terms, fold), ty, terms)
    }

    /// What to expect of a dictionary that is read, wherever it was made.
    pub fn expected_of(&self, dictionary: TermId) -> Expected {
        let source = self.estimator.definition(self.terms, dictionary);
        self.expected_after(f64::INFINITY, self.terms.ty(dictionary), &[source])
    }

    fn expected_after(&self, work: f64, ty: &Type, terms: &[TermId]) -> Expected {
        let form = CellForm::of(ty);
        let keys: Vec<_> = terms.iter().filter_map(|&term| self.key_of_entry(term)).collect();
        let distinct = |&term: &TermId| match self.key_of_entry(term) {
            Some(key) => self.estimator.distinct(self.terms, key),
            None => self.estimator.size(self.terms, term),
        };
        let entries = terms.iter().map(distinct).fold(1.0, f64::max).min(work);
        let hashed_words = entries * form.slot_stride() as f64;
        let sparse_words = (work / WORK_PER_SPARSE_WORD).min(MOST_SPARSE_WORDS);
        let budget = (SLOTS_PER_KEY * hashed_words).min(work).max(sparse_words).min(MOST_GUESSED_WORDS);
        let budget = if self.tuning.arrays { budget } else { 0.0 };
        let guess = self.box_of(&keys, form.key_words);
        let words = |guess: &[Side]| {
            let extent = |side: &Side| if side.extent > 0 { side.extent as f64 } else { UNKNOWN_PART };
            guess.iter().map(extent).product::<f64>() * form.stride as f64
        };
        match guess.filter(|guess| self.tuning.arrays && words(guess) <= budget) {
            Some(guess) => {
                let filled = entries * form.stride as f64;
                // A side that is left open may turn out long, and the box then mostly empty.
                let spare = if guess.iter().all(|side| side.extent > 0) { budget } else { 3.0 * filled };
                Expected { entries, words: words(&guess), allowance: spare.max(3.0 * words(&guess)), guess }
            }
            None => Expected { entries, words: 2.0 * hashed_words, allowance: budget, guess: Vec::new() },
        }
    }

    fn key_of_entry(&self, term: TermId) -> Option<TermId> {
        (*self.terms.op(term) == Op::Entry).then(|| self.terms.args(term)[0])
    }

    /// The box around the ranges of all these keys, if any is known. A side that is not has no extent.
    fn box_of(&self, keys: &[TermId], key_words: usize) -> Option<Vec<Side>> {
        let ranges: Vec<_> = keys.iter().map(|&key| self.key_ranges(key)).collect();
        let side = |at: usize| {
            let ranges = ranges.iter().map(|key| *key.get(at)?).collect::<Option<Vec<_>>>()?;
            let (low, high) = ranges.into_iter().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
            Some(Side { low, extent: high.checked_sub(low)?.checked_add(1).filter(|&extent| extent > 0)? })
        };
        let sides: Vec<_> = (0..key_words).map(|at| side(at).unwrap_or_default()).collect();
        (key_words <= MOST_SIDES && sides.iter().any(|side| side.extent > 0)).then_some(sides)
    }

    /// For how many steps of a fold a term is expected to keep its value.
    fn run_length(&self, term: TermId, row: Var, depth: usize) -> f64 {
        let term = self.resolve(term);
        match self.terms.view(term) {
            (Op::Cell(column), &[at]) if self.terms.as_var(at) == Some(row) => {
                self.estimator.statistics.column_statistics(*column).run_length
            }
            (Op::Var(var), _) if *var == row || !self.bindings.contains_key(var) => 1.0,
            _ if depth == 0 || self.terms.loops(term) && self.terms.mentions(term, row) => 1.0,
            _ if self.terms.loops(term) => f64::INFINITY,
            (_, args) => args.iter().map(|&arg| self.run_length(arg, row, depth - 1)).fold(f64::INFINITY, f64::min),
        }
    }

    /// Makes the dictionary of a fold before its loop, given the terms that it will accumulate.
    pub fn open_grouping(&mut self, sink: &Sink<'a>, terms: &[TermId]) {
        let Some(dictionary) = sink.place.as_variable() else { return };
        let (form, expected) = (CellForm::of(sink.ty), self.expected(sink.term, sink.ty, terms));
        let layout = self.layout(sink.ty, expected.allowance as usize, &expected.guess);
        let made = self.call_allocating(Routine::OwnDictionary, "groups", &[Expr::Null, layout], sink.term);
        self.assign(dictionary, &made);
        let probes = expected.probes();
        if probes {
            let detail =
                format!("about {:.0} keys, in an array if they turn out dense, or else hashed", expected.entries);
            self.decide("hash_table", sink.term, detail);
        } else {
            let extents: Vec<_> = expected.guess.iter().map(|side| side.extent.to_string()).collect();
            self.decide(
                "dictionary_to_array",
                sink.term,
                format!("the keys index an array of {} cells", extents.join(" × ")),
            );
        }
        if self.draft.effort == Effort::Low {
            return;
        }
        let target = Target { table: self.in_variables(Table::at(made, &form)), probes };
        let (state, row) = (Form::of(inner(sink.ty)), self.fold_parts(sink.term).1);
        let run_length = match terms {
            &[entry] if matches!(sink.monoid, Monoid::ByKey(_)) && state.words() <= MOST_RUN_WORDS => {
                self.key_of_entry(entry).map_or(1.0, |key| self.run_length(key, row, 8))
            }
            _ => 1.0,
        };
        let run = (self.tuning.runs && run_length >= SHORTEST_RUNS).then(|| Run {
            key: (0..form.key_words).map(|_| self.variable("run_key", 0)).collect(),
            cell: self.variable("run_cell", Expr::Null),
            state: self.declare("run", &state),
        });
        let prefetches = run.is_none() && repays_prefetching(expected.words, &form);
        if run.is_some() {
            self.decide(
                "runs",
                sink.term,
                format!("keys repeat for about {run_length:.0} rows, whose totals stay in registers"),
            );
        } else {
            let ahead = if prefetches { ", which is prefetched" } else { "" };
            self.decide("scatter", sink.term, format!("each row updates its cell{ahead}"));
        }
        self.groupings.insert(dictionary, Grouping { target, run, prefetches });
    }

    pub fn close_grouping(&mut self, sink: &Sink<'a>) {
        let grouping = sink.place.as_variable().and_then(|dictionary| self.groupings.remove(&dictionary));
        if let Some(run) = grouping.and_then(|grouping| grouping.run) {
            self.flush(&run, sink);
        }
    }

    fn flush(&mut self, run: &Run, sink: &Sink<'a>) {
        let cell = Expr::from(run.cell);
        self.when(!cell.is_null(), |this| this.put(&Val::Stored(cell, CellForm::of(sink.ty).cell).part(1), &run.state));
    }

    /// Whether a loop that is being lowered keeps some of this dictionary in variables.
    pub fn is_grouping(&self, sink: &Sink<'a>) -> bool {
        self.grouping(sink).is_some()
    }

    fn grouping(&self, sink: &Sink<'a>) -> Option<Grouping> {
        self.groupings.get(&sink.place.as_variable()?).cloned()
    }

    /// Asks for the cell that a later row will update, if that is worth it.
    pub fn prefetch_state(&mut self, key: TermId, sink: &Sink<'a>) {
        if let Some(grouping) = self.grouping(sink).filter(|grouping| grouping.prefetches) {
            self.prefetch(&grouping.target, key, &CellForm::of(sink.ty));
        }
    }

    /// The place of a key's state in a `ByKey`, or the blank place of its value in a `Disjoint`.
    pub fn state_of_key(&mut self, sink: &Sink<'a>, key: &[Expr]) -> Val {
        let form = CellForm::of(sink.ty);
        let (target, run) = match self.grouping(sink) {
            Some(Grouping { target, run, .. }) => (target, run),
            None => (self.own_dictionary(&sink.place, sink.ty, sink.shared, sink.term), None),
        };
        let find = |this: &mut Self| {
            let cell = this.locate(&target, key, &form, sink.term);
            let place = Val::Stored(cell.clone(), form.cell.clone()).part(1);
            if *sink.monoid == Monoid::Disjoint {
                this.fail_if(cell.load(Ty::Bool), Fault::RepeatedKey, &[], sink.term);
                this.occupy(&target, &cell);
            } else {
                this.rarely(!cell.load(Ty::Bool), |this| {
                    this.occupy(&target, &cell);
                    this.start(&sink.inside(place.clone(), key), true);
                });
            }
            (cell, place)
        };
        let Some(run) = run else { return find(self).1 };
        let changes = run.key.iter().zip(key).map(|(&latest, word)| word.differs(latest));
        self.rarely(changes.fold(Expr::from(run.cell).is_null(), |a, b| a.or(b)), |this| {
            this.flush(&run, sink);
            let (cell, place) = find(this);
            this.assign(run.cell, cell);
            this.put(&run.state, &place);
            run.key.iter().zip(key).for_each(|(&latest, word)| this.assign(latest, word));
        });
        run.state
    }
}
