//! Splits a question by the tests that it makes of cells, such as which rows join.
//!
//! What is left in each case is mostly an identity of polynomials, which Z3 settles by multiplying out. It is far
//! slower to find that split by itself.

use rustc_hash::{FxHashMap, FxHashSet};
use z3::ast::{Ast, Bool, Dynamic};
use z3::{DeclKind, Params, SatResult, Solver, SortKind, Tactic};

use crate::logic::{all, and, substituted, truth};
use crate::solver::{Answer, EFFORT, satisfy};

/// Work is counted in the nodes of formulas. Z3's own limit would not do: it takes multiplying out for one step.
const WORK: usize = 1_500_000;
/// What any formula costs beyond its nodes, and what a question to the whole solver does.
const WORK_PER_FORMULA: usize = 20;
const WORK_PER_QUESTION: usize = 10_000;

pub struct Cases {
    work_left: usize,
    /// The tests that lead to the present case, as a list and in a solver.
    tests: Vec<Bool>,
    solver: Solver,
}

impl Cases {
    pub fn new() -> Cases {
        let (solver, mut settings) = (Solver::new(), Params::new());
        settings.set_u32("rlimit", EFFORT);
        solver.set_params(&settings);
        Cases { work_left: WORK, tests: Vec::new(), solver }
    }

    fn affords(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(work);
        self.work_left > 0
    }

    /// Whether the formula can hold.
    pub fn satisfy(&mut self, formula: &Bool) -> Answer {
        let formula = formula.simplify();
        let parts = parts_of(&formula);
        if !self.affords(parts.len() + WORK_PER_FORMULA) {
            return Answer::Undecided;
        }
        let Some(test) = parts.iter().find_map(as_test_of_cells) else { return self.settle(formula) };
        for outcome in [true, false] {
            let passed = if outcome { test.clone() } else { test.not() };
            self.solver.push();
            self.solver.assert(&passed);
            self.tests.push(passed);
            let answer = match self.solver.check() {
                SatResult::Unsat => Answer::Impossible,
                _ => self.satisfy(&substituted(&formula, &[(&test).into()], &[truth(outcome).into()])),
            };
            self.tests.pop();
            self.solver.pop(1);
            if !matches!(answer, Answer::Impossible) {
                return answer;
            }
        }
        Answer::Impossible
    }

    fn settle(&mut self, formula: Bool) -> Answer {
        if formula.as_bool() == Some(false) {
            return Answer::Impossible;
        }
        if !self.affords(monomials(&(&formula).into(), &mut FxHashMap::default())) {
            return Answer::Undecided;
        }
        if is_false_multiplied_out(&formula) {
            return Answer::Impossible;
        }
        if !self.affords(WORK_PER_QUESTION) {
            return Answer::Undecided;
        }
        let formula = and(&all(self.tests.clone()), &formula);
        match satisfy(std::slice::from_ref(&formula), EFFORT) {
            // On products and quotients, Z3 sometimes gives a model that is none.
            Answer::Possible(model) if model.eval(&formula, true) == Some(truth(false)) => Answer::Undecided,
            answer => answer,
        }
    }
}

fn is_false_multiplied_out(formula: &Bool) -> bool {
    let mut params = Params::new();
    params.set_bool("som", true);
    params.set_bool("sort_sums", true);
    params.set_u32("som_blowup", u32::MAX >> 12);
    let solver = Tactic::new("simplify").solver();
    solver.set_params(&params);
    solver.assert(formula);
    solver.check() == SatResult::Unsat
}

fn parts_of(formula: &Bool) -> Vec<Dynamic> {
    let (mut pending, mut seen, mut parts) = (vec![Dynamic::from(formula)], FxHashSet::default(), Vec::new());
    while let Some(term) = pending.pop() {
        if seen.insert(term.get_z3_ast()) {
            pending.extend(term.children());
            parts.push(term);
        }
    }
    parts
}

/// A bool cell, or a comparison of cells and literals.
fn as_test_of_cells(term: &Dynamic) -> Option<Bool> {
    let (test, operands) = (term.as_bool()?, term.children());
    let is_variable = |term: &Dynamic| term.is_const() && term.decl().kind() == DeclKind::UNINTERPRETED;
    let is_number = |operand: &Dynamic| operand.num_children() == 0 && operand.sort_kind() != SortKind::Bool;
    (is_variable(term) || (operands.iter().any(is_variable) && operands.iter().all(is_number))).then_some(test)
}

/// A bound on the size of a term once it is multiplied out.
fn monomials(term: &Dynamic, known: &mut FxHashMap<Dynamic, usize>) -> usize {
    if let Some(&count) = known.get(term) {
        return count;
    }
    let operands = term.children();
    let counts = operands.iter().map(|operand| monomials(operand, known));
    let count = match term.decl().kind() {
        DeclKind::MUL => counts.fold(1, usize::saturating_mul),
        DeclKind::ADD | DeclKind::SUB => counts.fold(0, usize::saturating_add),
        _ => counts.fold(1, usize::max),
    };
    known.insert(term.clone(), count);
    count
}
