//! Which loops deserve the optimiser, and which deserve threads.
//!
//! Invariant: nothing here depends on the number of threads, so neither does any result.

use rw_ir::{Mark, Monoid, Op, TermId, Type};

use crate::code::Effort;
use crate::fold::any_part;
use crate::form::{Form, inner};
use crate::lowerer::Lowerer;

/// A guessed size may be far too small, so work that rests on one counts this many times.
const DOUBT: f64 = 100.0;
const TERMS_OF_A_SMALL_LOOP: f64 = 150.0;
const MOST_PARTS: f64 = 64.0;
const MOST_GRAIN: f64 = 1e15;
/// Each level of merging copies a list again.
const MOST_PARTS_OF_A_LIST: f64 = 4.0;
/// The work for each word of state that repays a second part, and that repays each further one.
const WORK_PER_WORD: [f64; 2] = [8.0, 256.0];
/// A loop of fewer steps leaves threads idle, so the loops inside it may be split too.
const FEWEST_BUSY_STEPS: f64 = 16.0;

/// Amounts of work are in units of about one arithmetic operation.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// What repays optimising a small loop. A larger one needs more.
    pub optimised_work: f64,
    /// What repays handing part of a loop to another thread.
    pub part_work: f64,
    /// Whether each of [`Tuning::OPTIONAL`] may be chosen.
    pub arrays: bool,
    pub runs: bool,
    pub threads: bool,
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning { optimised_work: 500_000.0, part_work: 150_000.0, ..Tuning::EAGER }
    }
}

impl Tuning {
    /// Treats every loop as a large one, so that tests reach the fast paths with small tables.
    pub const EAGER: Tuning = Tuning { optimised_work: 0.0, part_work: 0.0, arrays: true, runs: true, threads: true };
    /// The decisions that there is a way to do without.
    pub const OPTIONAL: [&str; 3] = ["dictionary_to_array", "runs", "threads"];

    pub fn without(is_disabled: impl Fn(&str) -> bool) -> Tuning {
        let [arrays, runs, threads] = Tuning::OPTIONAL.map(|decision| !is_disabled(decision));
        Tuning { arrays, runs, threads, ..Tuning::default() }
    }
}

/// How a loop is divided: into at most `most_parts` parts, of at least `grain` steps, and of at least
/// `further_grain` if there are more than two.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    pub grain: usize,
    pub further_grain: usize,
    pub most_parts: usize,
    pub state_words: f64,
    pub keeps_threads_busy: bool,
}

impl Lowerer<'_> {
    /// Whether a term may plausibly take enough work to repay the time that optimising its code takes.
    pub fn repays_optimising(&self, term: TermId) -> bool {
        let terms = self.terms;
        let is_guessed = |part| match terms.view(part) {
            (Op::Fold(..) | Op::Build(..) | Op::Loop { .. }, [count, ..]) => {
                !matches!(terms.op(*count), Op::Int(_) | Op::Rows(_))
            }
            (op, _) => *op == Op::Items,
        };
        let parts = terms.reachable_through(term, |part| *terms.op(part) != Op::Mark(Mark::Cold));
        let doubt = if parts.iter().copied().any(is_guessed) { DOUBT } else { 1.0 };
        let needed = self.tuning.optimised_work * (parts.len() as f64 / TERMS_OF_A_SMALL_LOOP).max(1.0);
        parts.iter().any(|&part| matches!(terms.op(part), Op::While { .. }))
            || self.estimator.work(terms, term) * doubt >= needed
    }

    /// The effort for the loops of a term.
    pub fn effort_for(&self, term: TermId) -> Effort {
        let is_hot = self.draft.effort == Effort::High || self.repays_optimising(term);
        if is_hot && !self.surroundings.cold { Effort::High } else { Effort::Low }
    }

    /// The effort of the function that a term needs, if the one being written has another.
    pub fn own_function(&self, term: TermId) -> Option<Effort> {
        match (self.terms.op(term), self.draft.effort) {
            (Op::Mark(Mark::Cold), _) if !self.surroundings.cold => Some(Effort::Low),
            (Op::Fold(..) | Op::Build(..) | Op::Loop { .. } | Op::While { .. } | Op::Items, Effort::Low) => {
                // The steps of a split loop are a function already.
                (self.effort_for(term) == Effort::High && self.split(term).is_none()).then_some(Effort::High)
            }
            _ => None,
        }
    }

    /// How to divide a `Fold` or a `Build` among threads, if that is worth it.
    pub fn split(&self, term: TermId) -> Option<Split> {
        let (op @ (Op::Fold(..) | Op::Build(..)), &[count, body]) = self.terms.view(term) else { return None };
        if !self.tuning.threads || self.surroundings.parallel || self.terms.as_int(count).is_some_and(|count| count < 2)
        {
            return None;
        }
        let work = self.estimator.work(self.terms, term);
        let is_certain = self.surroundings.repeated || matches!(self.terms.op(count), Op::Int(_) | Op::Rows(_));
        let plausible = if is_certain { work } else { work * DOUBT };
        if plausible < 2.0 * self.tuning.part_work {
            return None;
        }
        let (mut state_words, mut most_parts) = (0.0, MOST_PARTS);
        if let Op::Fold(monoid, _) = op {
            let ty = self.terms.ty(term);
            // These stop early, or fail, at a step that depends on all those before it.
            let multiplies_ints = any_part(monoid, ty, &|monoid, ty| (monoid, ty) == (&Monoid::Mul, &Type::Int));
            if multiplies_ints || monoid.stops_early() {
                return None;
            }
            if any_part(monoid, ty, &|monoid, _| *monoid == Monoid::Concat) {
                most_parts = MOST_PARTS_OF_A_LIST;
            }
            if self.tuning.part_work > 0.0 {
                state_words = self.state_words(term, monoid, ty, &[body]).min(work);
            }
        }
        let [second, further] = WORK_PER_WORD.map(|work| work * state_words);
        let part_work = self.tuning.part_work.max(second);
        let steps_for = |work: f64| (work / self.estimator.work(self.terms, body)).clamp(1.0, MOST_GRAIN) as usize;
        (plausible >= 2.0 * part_work).then(|| Split {
            grain: steps_for(part_work),
            further_grain: steps_for(further),
            most_parts: most_parts as usize,
            state_words,
            keeps_threads_busy: self.estimator.size(self.terms, count) >= FEWEST_BUSY_STEPS,
        })
    }

    /// The expected size of the state that these terms are accumulated into. What a `Concat` holds is not counted,
    /// since more parts do not make more of it.
    fn state_words(&self, fold: TermId, monoid: &Monoid, ty: &Type, terms: &[TermId]) -> f64 {
        let (form, terms) = (Form::of(ty), self.contributions(monoid, terms));
        let values = || {
            let written_out = terms.iter().filter(|&&term| matches!(self.terms.op(term), Op::Entry | Op::Build(..)));
            written_out.map(|&term| self.terms.args(term)[1]).collect::<Vec<_>>()
        };
        match monoid {
            _ if form.is_plain() => form.words() as f64,
            Monoid::Fields(monoids) => (monoids.iter().zip(ty.fields()).enumerate())
                .map(|(at, (part, ty))| self.state_words(fold, part, ty, &self.fields_at(&terms, at)))
                .sum(),
            Monoid::Each(part) => {
                let length = terms.iter().map(|&term| self.estimator.size(self.terms, term)).fold(1.0, f64::max);
                length * self.state_words(fold, part, inner(ty), &values())
            }
            Monoid::ByKey(part) if !Form::of(inner(ty)).is_plain() => {
                let expected = self.expected(fold, ty, &terms);
                expected.words + expected.entries * self.state_words(fold, part, inner(ty), &values())
            }
            Monoid::ByKey(_) | Monoid::Disjoint => self.expected(fold, ty, &terms).words,
            _ => form.words() as f64,
        }
    }
}
