//! Proofs for all sizes.
//!
//! If a claim is false, it is false for some least sizes. So it may be assumed wherever some sizes are one less, and
//! Z3 is asked for a case in which it still fails, given the equations of its folds and loops.

use rustc_hash::FxHashSet;
use z3::SortKind;
use z3::ast::{Ast, Bool, Dynamic, Int};

use crate::Verdict;
use crate::logic::{all, implies, in_range, int, less, not, or, substituted, unknowns_in};
use crate::solver::{Answer, EFFORT, satisfy};
use crate::symbolic::{Evaluator, Symbolic};

/// The hypotheses double with each size.
const MOST_SIZES: usize = 4;
const DEEPEST_UNFOLDING: usize = 3;
const MOST_COMPARED: usize = 8;

pub fn prove_for_all_sizes(evaluator: &Evaluator, claim: &Bool) -> Option<Verdict> {
    let is_impossible = |formulas: &[Bool]| matches!(satisfy(formulas, EFFORT), Answer::Impossible);
    let claim = claim.simplify();
    let mut facts = vec![not(&claim)];
    if folds_in(evaluator, &facts).is_empty() {
        return is_impossible(&facts).then_some(Verdict::Proved);
    }
    facts.extend(hypotheses(evaluator, &claim));
    let compared = [facts.clone(), comparisons(evaluator, &facts)].concat();
    for mut facts in [facts, compared] {
        let mut unfolded = FxHashSet::default();
        for _ in 0..DEEPEST_UNFOLDING {
            for fold in folds_in(evaluator, &facts).into_iter().filter(|fold| unfolded.insert(fold.clone())) {
                facts.push(fold.eq(evaluator.recurrences.of(&fold)?.unfolded(&fold.children())).simplify());
            }
            if is_impossible(&facts) {
                return Some(Verdict::ProvedByInduction);
            }
        }
    }
    None
}

fn folds_in(evaluator: &Evaluator, formulas: &[Bool]) -> Vec<Dynamic> {
    let mut found = unknowns_in(formulas.iter().map(Dynamic::from));
    found.retain(|term| evaluator.recurrences.of(term).is_some());
    found
}

fn count_of(fold: &Dynamic) -> Int {
    Symbolic::Scalar(fold.children().swap_remove(0)).int()
}

/// The claim, with each choice of positive sizes made one less. A size is an int variable in the count of a fold.
fn hypotheses(evaluator: &Evaluator, claim: &Bool) -> Vec<Bool> {
    let folds = folds_in(evaluator, std::slice::from_ref(claim));
    let in_counts = unknowns_in(folds.iter().map(|fold| count_of(fold).into()));
    let is_size = |term: &&Dynamic| term.is_const() && term.sort_kind() == SortKind::Int;
    let mut sizes: Vec<_> = in_counts.iter().filter(is_size).cloned().collect();
    // The counts of inner folds are arguments of the outer ones.
    let lengths = unknowns_in([claim.into()]);
    let lengths = lengths.iter().filter(is_size).filter(|term| term.decl().name().ends_with(".length"));
    sizes.extend(lengths.filter(|length| !in_counts.contains(length)).cloned());
    sizes.truncate(MOST_SIZES);
    let hypothesis = |choice: usize| {
        let chosen = sizes.iter().enumerate().filter(|(at, _)| choice >> at & 1 == 1);
        let chosen: Vec<_> = chosen.map(|(_, size)| size.clone()).collect();
        let ints = || chosen.iter().filter_map(Dynamic::as_int);
        let smaller: Vec<_> = ints().map(|size| (size - int(1)).into()).collect();
        implies(&all(ints().map(|size| less(&int(0), &size))), &substituted(claim, &chosen, &smaller)).simplify()
    };
    (1..1 << sizes.len()).map(hypothesis).collect()
}

/// An inner induction for each pair of folds: if they differ at the count of one, there is a step where they part.
fn comparisons(evaluator: &Evaluator, facts: &[Bool]) -> Vec<Bool> {
    let at = |fold: &Dynamic, count: &Int| {
        let mut arguments = fold.children();
        arguments[0] = count.into();
        fold.decl().apply(&arguments.iter().map(|argument| argument as &dyn Ast).collect::<Vec<_>>())
    };
    let mut folds = folds_in(evaluator, facts);
    folds.truncate(MOST_COMPARED);
    let mut lemmas = Vec::new();
    for a in &folds {
        for b in folds.iter().filter(|b| a.get_sort() == b.get_sort()) {
            let agree = |count: &Int| at(a, count).eq(at(b, count));
            let (count, step) = (count_of(a), Int::fresh_const("#parting"));
            if agree(&count).simplify().as_bool() != Some(true) {
                let part = all([in_range(&step, &count), agree(&step), not(&agree(&(&step + int(1))))]);
                lemmas.push(implies(&all([agree(&int(0)), count.ge(int(0))]), &or(&agree(&count), &part)).simplify());
            }
        }
    }
    lemmas
}
