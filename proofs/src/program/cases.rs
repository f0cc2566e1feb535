//! Splits a question by the tests that it makes of cells, such as which rows join.
//!
//! What is left in each case is mostly an identity of polynomials, which Z3 settles by multiplying out. It is far
//! slower to find that split by itself.

use rustc_hash::{FxHashMap, FxHashSet};
use z3::ast::{Ast, Bool, Dynamic};
use z3::{DeclKind, Params, SatResult, Solver, SortKind, Tactic};

use crate::logic::{substituted, truth};
use crate::solver::{Answer, EFFORT, satisfy};

/// Multiplying out is one step for Z3, however long it takes, so its limit of effort does not bound this.
const MOST_MONOMIALS: f64 = 200_000.0;

pub struct Cases {
    /// How many more may be tried.
    pub budget: usize,
    /// The tests that lead to the present case, as a list and in a solver.
    tests: Vec<Bool>,
    solver: Solver,
}

impl Cases {
    pub fn new(budget: usize) -> Cases {
        Cases { budget, tests: Vec::new(), solver: Solver::new() }
    }

    /// Whether the formula can hold.
    pub fn satisfy(&mut self, formula: &Bool) -> Answer {
        let formula = formula.simplify();
        let Some(test) = test_of_cells(&formula) else { return self.settle(formula) };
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
        let Some(budget) = self.budget.checked_sub(1) else { return Answer::Undecided };
        self.budget = budget;
        if formula.as_bool() == Some(false) {
            return Answer::Impossible;
        }
        if monomials(&(&formula).into(), &mut FxHashMap::default()) > MOST_MONOMIALS {
            return Answer::Undecided;
        }
        if is_false_multiplied_out(&formula) {
            return Answer::Impossible;
        }
        satisfy(&[&self.tests[..], &[formula]].concat(), EFFORT)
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

/// A bool cell, or a comparison of cells and literals.
fn test_of_cells(formula: &Bool) -> Option<Bool> {
    let is_variable = |term: &Dynamic| term.is_const() && term.decl().kind() == DeclKind::UNINTERPRETED;
    let (mut pending, mut seen) = (vec![Dynamic::from(formula)], FxHashSet::default());
    while let Some(term) = pending.pop() {
        if seen.insert(term.get_z3_ast()) {
            let operands = term.children();
            let is_number = |operand: &Dynamic| operand.num_children() == 0 && operand.sort_kind() != SortKind::Bool;
            let is_test = is_variable(&term) || (operands.iter().any(is_variable) && operands.iter().all(is_number));
            if is_test && term.sort_kind() == SortKind::Bool {
                return term.as_bool();
            }
            pending.extend(operands);
        }
    }
    None
}

/// A bound on the size of a term once it is multiplied out.
fn monomials(term: &Dynamic, known: &mut FxHashMap<Dynamic, f64>) -> f64 {
    if let Some(&count) = known.get(term) {
        return count;
    }
    let operands = term.children();
    let counts = operands.iter().map(|operand| monomials(operand, known));
    let count = match term.decl().kind() {
        DeclKind::MUL => counts.product(),
        DeclKind::ADD | DeclKind::SUB => counts.sum(),
        _ => counts.fold(1.0, f64::max),
    };
    known.insert(term.clone(), count);
    count
}
