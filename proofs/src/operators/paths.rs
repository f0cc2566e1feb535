//! Runs ordinary Rust code on Z3 terms, once for each way in which its comparisons can come out.
//!
//! A comparison cannot carry an argument for the state of the search, so that state belongs to the thread, as Z3's
//! context does.

use std::cell::RefCell;

use z3::ast::{Ast, Bool, Dynamic};
use z3::{Params, SatResult, Solver};

use crate::solver::EFFORT;
use crate::{Counterexample, Verdict};

struct Path {
    solver: Solver,
    /// The answers that lead here, followed by those given since.
    answers: Vec<bool>,
    asked: usize,
    /// The answers that lead to each branch that is still to be run.
    untried: Vec<Vec<bool>>,
    inputs: Vec<(String, Option<Dynamic>, &'static str)>,
    unmodelled: Option<String>,
}

thread_local! {
    static PATH: RefCell<Path> = RefCell::new(Path::new());
}

impl Path {
    fn new() -> Path {
        let (solver, mut params) = (Solver::new(), Params::new());
        params.set_u32("rlimit", EFFORT);
        solver.set_params(&params);
        Path { solver, answers: Vec::new(), asked: 0, untried: Vec::new(), inputs: Vec::new(), unmodelled: None }
    }

    /// What Z3 cannot decide counts as possible, so that no path is missed.
    fn allows(&self, condition: &Bool) -> bool {
        self.solver.push();
        self.solver.assert(condition);
        let result = self.solver.check();
        self.solver.pop(1);
        result != SatResult::Unsat
    }

    fn answer(&mut self, condition: Option<&Bool>) -> bool {
        if self.asked == self.answers.len() {
            let may_fail = condition.is_none_or(|condition| self.allows(&condition.not()));
            if may_fail && condition.is_none_or(|condition| self.allows(condition)) {
                self.untried.push([&self.answers[..], &[true]].concat());
            }
            self.answers.push(!may_fail);
        }
        self.asked += 1;
        self.answers[self.asked - 1]
    }

    /// What it means that the claim was false on this path: nothing, if no values lead here after all.
    fn failure(&self) -> Option<Verdict> {
        let result = self.solver.check();
        let Some(model) = (result == SatResult::Sat).then(|| self.solver.get_model()).flatten() else {
            return (result != SatResult::Unsat).then(|| Verdict::Unknown("Z3 reached its limit of effort".into()));
        };
        let show = |(name, term, word): &(String, Option<Dynamic>, &str)| {
            let value = term.as_ref().and_then(|term| model.eval(term, true));
            let value = value.map(|value| numeral(&value.to_string()));
            format!("{name} = {}", value.as_deref().unwrap_or(word))
        };
        let values = self.inputs.iter().map(show).collect();
        Some(Verdict::Refuted(Counterexample { values, left: "false".into(), right: "true".into() }))
    }
}

/// Z3's `(- (/ 1.0 2.0))` as `-1.0/2.0`.
fn numeral(text: &str) -> String {
    let digits: Vec<_> =
        text.split(|c: char| !c.is_ascii_digit() && c != '.').filter(|part| !part.is_empty()).collect();
    format!("{}{}", if text.contains('-') { "-" } else { "" }, digits.join("/"))
}

/// Whether a claim is true for all the inputs that it draws.
pub fn on_every_path(claim: impl Fn() -> bool) -> Verdict {
    PATH.set(Path { untried: vec![Vec::new()], ..Path::new() });
    while let Some(answers) = PATH.with_borrow_mut(|path| path.untried.pop()) {
        PATH.with_borrow_mut(|path| {
            (path.answers, path.asked, path.inputs) = (answers, 0, Vec::new());
            path.solver.push();
        });
        let holds = claim();
        let failure = PATH.with_borrow_mut(|path| {
            let unmodelled = path.unmodelled.take().map(|what| Verdict::Unknown(format!("{what} is not modelled")));
            let failure = unmodelled.or_else(|| if holds { None } else { path.failure() });
            path.solver.pop(1);
            failure
        });
        if let Some(failure) = failure {
            return failure;
        }
    }
    Verdict::Proved
}

/// Whether a condition is true on this path. If it can be either, the other answer gets a path of its own.
pub fn decide(condition: Bool) -> bool {
    let condition = condition.simplify();
    condition.as_bool().unwrap_or_else(|| {
        let answer = PATH.with_borrow_mut(|path| path.answer(Some(&condition)));
        assume(if answer { condition } else { condition.not() });
        answer
    })
}

/// False on one path, and true on another.
pub fn either() -> bool {
    PATH.with_borrow_mut(|path| path.answer(None))
}

pub fn assume(fact: Bool) {
    PATH.with_borrow(|path| path.solver.assert(&fact));
}

/// Names a term, for a counterexample to show.
pub fn note_term(name: &str, term: &dyn Ast) {
    PATH.with_borrow_mut(|path| path.inputs.push((name.into(), Some(Dynamic::from_ast(term)), "any")));
}

/// Likewise, for an input that no term stands for.
pub fn note_word(name: &str, word: &'static str) {
    PATH.with_borrow_mut(|path| path.inputs.push((name.into(), None, word)));
}

/// Records that this path proves nothing.
pub fn unmodelled(what: &str) {
    PATH.with_borrow_mut(|path| path.unmodelled = Some(what.into()));
}
