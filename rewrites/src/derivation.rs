//! The steps from a program to its plan, each with the whole program around it.
//!
//! A pass works on parts of a graph, and has no whole program until it ends. So it only records which term a rule took
//! to which. Afterwards, the program after a step is the pass's input with all the equations so far applied to it.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use rw_ir::{Hoisted, Name, Stage, Step, TermId, Terms};

use crate::Rewriter;

/// The terms that are rebuilt and placed for all the steps together. Past that, several steps share one program.
const TERM_BUDGET: usize = 400_000;

/// One use of a rule.
#[derive(Clone)]
pub(crate) struct Use {
    pub stage: Stage,
    pub rule: Name,
    pub before: TermId,
    pub after: TermId,
    pub is_reversed: bool,
}

impl Use {
    pub fn new(stage: Stage, rule: &str, before: TermId, after: TermId) -> Use {
        Use { stage, rule: rule.into(), before, after, is_reversed: false }
    }

    pub fn reversed(self) -> Use {
        Use { before: self.after, after: self.before, is_reversed: !self.is_reversed, ..self }
    }
}

#[derive(Default)]
pub(crate) struct Journal {
    /// Each whole program that was reached, with the uses that led to it.
    passes: Vec<(Vec<Use>, Option<TermId>)>,
    pending: Vec<Use>,
    pub hoisted: Vec<Hoisted>,
}

impl Journal {
    pub fn record(&mut self, used: Use) {
        self.pending.push(used);
    }

    pub fn reach(&mut self, root: TermId) {
        self.passes.push((std::mem::take(&mut self.pending), Some(root)));
    }
}

/// Equations between terms, and what they make of each term that was asked about.
#[derive(Default)]
struct Equations {
    after: FxHashMap<TermId, TermId>,
    applied: FxHashMap<TermId, TermId>,
    /// A result may hold its own subject, as a fallback does.
    applying: FxHashSet<TermId>,
}

impl Equations {
    /// Says whether it is one. A use may also just show a part, whose users change along with it.
    fn add(&mut self, terms: &Terms, &Use { before, after, .. }: &Use) -> bool {
        let is_in_scope = terms.free(after).iter().all(|&var| terms.mentions(before, var));
        match self.after.entry(before) {
            Entry::Vacant(entry) if is_in_scope && terms.ty(before) == terms.ty(after) => {
                entry.insert(after);
                self.applied.clear();
                true
            }
            entry => matches!(entry, Entry::Occupied(known) if *known.get() == after),
        }
    }

    fn apply(&mut self, terms: &mut Terms, term: TermId) -> TermId {
        if let Some(&known) = self.applied.get(&term) {
            return known;
        }
        let result = match self.after.get(&term) {
            Some(&after) if self.applying.insert(term) => {
                let result = self.apply(terms, after);
                self.applying.remove(&term);
                result
            }
            _ => {
                let args: Vec<_> = terms.args(term).to_vec().into_iter().map(|arg| self.apply(terms, arg)).collect();
                let rebuilt = terms.with_args(term, &args);
                if rebuilt != term && self.after.contains_key(&rebuilt) { self.apply(terms, rebuilt) } else { rebuilt }
            }
        };
        self.applied.insert(term, result);
        self.applied.entry(result).or_insert(result);
        result
    }
}

impl Rewriter<'_> {
    /// Empties the journal, which starts at this program.
    pub fn derivation(&mut self, written: TermId) -> Vec<Step> {
        let Journal { mut passes, pending, hoisted } = self.journal.replace(Journal::default()).unwrap_or_default();
        passes.push((pending, None));
        let work = |(uses, reached): &(Vec<Use>, Option<TermId>)| {
            uses.len() * self.terms.reachable(reached.unwrap_or(written)).len()
        };
        let together = passes.iter().map(work).sum::<usize>().div_ceil(TERM_BUDGET).max(1);
        let (mut steps, mut program) = (Vec::new(), written);
        for (uses, reached) in passes {
            steps.extend(self.replay(program, &uses, reached, together));
            program = reached.unwrap_or(program);
        }
        let hoist = |&Hoisted { term, out_of }| Step {
            out_of: Some(out_of),
            ..step_of(&Use::new(Stage::Hoist, "hoist", term, term), [program; 2])
        };
        steps.extend(hoisted.iter().rev().filter(|_| self.allows("hoist")).map(hoist));
        let mut costs = FxHashMap::default();
        for step in &mut steps {
            step.cost = *costs.entry(step.programs[1]).or_insert_with(|| self.cost(step.programs[1]));
        }
        steps
    }

    /// The steps of one pass. The whole program is rebuilt once for so many uses `together`.
    fn replay(&mut self, input: TermId, uses: &[Use], output: Option<TermId>, together: usize) -> Vec<Step> {
        let (mut equations, mut program) = (Equations::default(), input);
        let mut steps: Vec<Step> = Vec::new();
        for (number, used) in (1..).zip(uses) {
            let mut shown = used.clone();
            if together == 1 {
                shown.before = equations.apply(&mut self.terms, used.before);
            }
            let is_equation = equations.add(&self.terms, used);
            let earlier = program;
            if is_equation && number % together == 0 {
                program = equations.apply(&mut self.terms, input);
            }
            if is_equation && together == 1 {
                shown.after = equations.apply(&mut self.terms, used.before);
            }
            if shown.before != shown.after {
                steps.push(step_of(&shown, [earlier, program]));
            }
        }
        // What no equation could say has happened by the end.
        if let Some((last, output)) = steps.last_mut().zip(output) {
            last.programs[1] = output;
        }
        steps
    }
}

fn step_of(used: &Use, programs: [TermId; 2]) -> Step {
    let Use { stage, rule, before, after, is_reversed } = used.clone();
    Step { stage, rule, is_reversed, before, after, out_of: None, programs, cost: 0.0 }
}
