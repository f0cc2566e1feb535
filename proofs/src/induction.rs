//! Proofs for all sizes.
//!
//! If a claim is false, it is false for some least sizes. So it may be assumed wherever some sizes are one less, and
//! Z3 is asked for a case in which it still fails, given the equations of its folds and loops. If that is not enough,
//! likely lemmas about the folds are proved first, each by induction on the steps.

use rustc_hash::FxHashSet;
use z3::ast::{Ast, Bool, Dynamic, Int};
use z3::{DeclKind, SortKind};

use crate::Verdict;
use crate::logic::{all, and, implies, in_range, int, less, not, parts_of_kind, substituted, unknowns_in};
use crate::solver::{Answer, EFFORT, satisfy};
use crate::symbolic::{Evaluator, Symbolic};

/// The hypotheses double with each size.
const MOST_SIZES: usize = 4;
const DEEPEST_UNFOLDING: usize = 2;
/// How deeply the proofs of lemmas may have lemmas of their own.
const DEEPEST_LEMMAS: usize = 3;
const MOST_QUESTIONS: usize = 600;
/// Most lemmas that are tried are false, and the true ones are easy.
const LEMMA_EFFORT: u32 = EFFORT / 30;

pub fn prove_for_all_sizes(evaluator: &Evaluator, claim: &Bool) -> Option<Verdict> {
    let mut prover = Prover { evaluator, questions_left: MOST_QUESTIONS };
    let claim = claim.simplify();
    let has_folds = !prover.folds_in(std::slice::from_ref(&claim)).is_empty();
    let mut facts = prover.least_counterexample(&claim);
    if prover.are_contradictory(&facts, EFFORT / if has_folds { 4 } else { 1 }) {
        return Some(if has_folds { Verdict::ProvedByInduction } else { Verdict::Proved });
    }
    if !has_folds {
        return None;
    }
    let folds = prover.folds_in(&prover.unfolded(&facts, 1));
    let mut lemmas = prover.invariants(&folds, DEEPEST_LEMMAS);
    if prover.are_contradictory(&[facts.as_slice(), &lemmas].concat(), EFFORT / 4) {
        return Some(Verdict::ProvedByInduction);
    }
    lemmas.extend(prover.relations(&folds, &lemmas));
    facts.extend(lemmas);
    prover.are_contradictory(&facts, EFFORT).then_some(Verdict::ProvedByInduction)
}

struct Prover<'a> {
    evaluator: &'a Evaluator<'a>,
    questions_left: usize,
}

fn count_of(fold: &Dynamic) -> Int {
    Symbolic::Scalar(fold.children().swap_remove(0)).int()
}

/// The same fold, stopped at another count.
fn at(fold: &Dynamic, count: &Int) -> Dynamic {
    let mut arguments = fold.children();
    arguments[0] = count.into();
    with_operands(fold, &arguments)
}

fn with_operands(term: &Dynamic, operands: &[Dynamic]) -> Dynamic {
    term.decl().apply(&operands.iter().map(|operand| operand as &dyn Ast).collect::<Vec<_>>())
}

/// The product with `value` for one of its factors, taken inside the choices and sums of `value`.
fn multiplied(product: &Dynamic, factor: &Dynamic, value: &Dynamic) -> Dynamic {
    let (mut operands, kind) = (value.children(), value.decl().kind());
    if !matches!(kind, DeclKind::ITE | DeclKind::ADD) {
        let factors = product.children().into_iter().map(|own| if own == *factor { value.clone() } else { own });
        return with_operands(product, &factors.collect::<Vec<_>>());
    }
    for operand in operands.iter_mut().skip(usize::from(kind == DeclKind::ITE)) {
        *operand = multiplied(product, factor, operand);
    }
    with_operands(value, &operands)
}

fn is_size(term: &Dynamic) -> bool {
    term.is_const() && term.sort_kind() == SortKind::Int
}

/// The lengths of the given lists that some formulas mention.
fn lengths_in(formulas: &[Bool]) -> Vec<Dynamic> {
    let mut found = unknowns_in(formulas.iter().map(Dynamic::from));
    found.retain(|term| is_size(term) && term.decl().name().ends_with(".length"));
    found
}

impl Prover<'_> {
    fn folds_in(&self, formulas: &[Bool]) -> Vec<Dynamic> {
        let mut found = unknowns_in(formulas.iter().map(Dynamic::from));
        found.retain(|term| self.evaluator.recurrences.of(term).is_some());
        found
    }

    fn definition(&self, fold: &Dynamic) -> Dynamic {
        let recurrence = self.evaluator.recurrences.of(fold);
        recurrence.map_or_else(|| fold.clone(), |recurrence| recurrence.unfolded(&fold.children()).simplify())
    }

    /// The facts, with the equations of their folds, and of the folds in those equations, to some depth.
    fn unfolded(&self, facts: &[Bool], depth: usize) -> Vec<Bool> {
        let (mut facts, mut done) = (facts.to_vec(), FxHashSet::default());
        for _ in 0..depth {
            let folds = self.folds_in(&facts).into_iter().filter(|fold| done.insert(fold.clone()));
            facts.extend(folds.map(|fold| fold.eq(self.definition(&fold))));
        }
        facts
    }

    /// The equation of each fold that is a factor, multiplied through. Z3 seldom finds these by itself.
    fn distributions(&self, facts: &[Bool]) -> Vec<Bool> {
        let mut equations = Vec::new();
        for product in parts_of_kind(DeclKind::MUL, facts.iter().map(Dynamic::from)) {
            for fold in product.children().iter().filter(|factor| self.evaluator.recurrences.of(factor).is_some()) {
                if product.children().iter().filter(|factor| *factor == fold).count() == 1 {
                    equations.push(product.eq(multiplied(&product, fold, &self.definition(fold))).simplify());
                }
            }
        }
        equations
    }

    fn are_contradictory(&mut self, facts: &[Bool], effort: u32) -> bool {
        let deepest = if self.folds_in(facts).is_empty() { 1 } else { DEEPEST_UNFOLDING };
        (1..=deepest).any(|depth| {
            let mut facts = self.unfolded(facts, depth);
            facts.extend(self.distributions(&facts));
            facts.extend(lengths_in(&facts).iter().filter_map(Dynamic::as_int).map(|length| length.ge(int(0))));
            matches!(satisfy(&facts, effort), Answer::Impossible)
        })
    }

    /// That the claim is false, but true with any choice of positive sizes made one less. A size is the length of a
    /// given list, or an int variable in the count of a fold.
    fn least_counterexample(&self, claim: &Bool) -> Vec<Bool> {
        let claims = std::slice::from_ref(claim);
        let folds = self.folds_in(claims);
        let mut sizes = unknowns_in(folds.iter().map(|fold| count_of(fold).into()));
        sizes.retain(is_size);
        let others: Vec<_> = lengths_in(claims).into_iter().filter(|length| !sizes.contains(length)).collect();
        sizes.extend(others);
        sizes.truncate(if folds.is_empty() { 0 } else { MOST_SIZES });
        let hypothesis = |choice: usize| {
            let chosen = sizes.iter().enumerate().filter(|(at, _)| choice >> at & 1 == 1);
            let chosen: Vec<_> = chosen.map(|(_, size)| size.clone()).collect();
            let ints = || chosen.iter().filter_map(Dynamic::as_int);
            let smaller: Vec<_> = ints().map(|size| (size - int(1)).into()).collect();
            implies(&all(ints().map(|size| less(&int(0), &size))), &substituted(claim, &chosen, &smaller)).simplify()
        };
        [not(claim)].into_iter().chain((1..1 << sizes.len()).map(hypothesis)).collect()
    }

    fn may_ask(&mut self) -> bool {
        self.questions_left = self.questions_left.saturating_sub(1);
        self.questions_left > 0
    }

    /// A property of the steps, at `count`, if it holds at the start and each step before `count` keeps it.
    fn by_steps(&mut self, count: &Int, known: &[Bool], property: impl Fn(&Int) -> Bool) -> Option<Bool> {
        let lemma = property(count).simplify();
        if lemma.as_bool().is_some() || !self.may_ask() {
            return None;
        }
        let step = Int::new_const("#inductive");
        let kept = implies(&and(&in_range(&step, count), &property(&step)), &property(&(&step + int(1))));
        let starts = and(&property(&int(0)), &implies(&less(count, &int(0)), &lemma));
        let denied = not(&and(&starts, &kept)).simplify();
        // Only the lemmas about the folds at hand, to keep the question small.
        let at_hand = self.folds_in(&self.unfolded(std::slice::from_ref(&denied), 1));
        let is_relevant = |lemma: &&Bool| self.folds_in(&[(*lemma).clone()]).iter().all(|fold| at_hand.contains(fold));
        let facts: Vec<_> = known.iter().filter(is_relevant).cloned().chain([denied]).collect();
        self.are_contradictory(&facts, LEMMA_EFFORT).then_some(lemma)
    }

    /// Which of the folds are ints that are never negative, or bools that never become true, such as a failure.
    fn invariants(&mut self, folds: &[Dynamic], depth: usize) -> Vec<Bool> {
        let mut lemmas = Vec::new();
        for fold in folds {
            let count = count_of(fold);
            lemmas.extend(match fold.sort_kind() {
                SortKind::Int => self.by_steps(&count, &[], |step| Symbolic::Scalar(at(fold, step)).int().ge(int(0))),
                SortKind::Bool if depth > 0 => self.never_true(fold, depth),
                _ => None,
            });
        }
        lemmas
    }

    /// That no step makes it true may itself need an induction on the sizes.
    fn never_true(&mut self, fold: &Dynamic, depth: usize) -> Option<Bool> {
        let is_true = |value: Dynamic| Symbolic::Scalar(value).bool();
        if is_true(self.definition(&at(fold, &int(0)))).as_bool() != Some(false) || !self.may_ask() {
            return None;
        }
        let step = Int::fresh_const("#step");
        let next = is_true(self.definition(&at(fold, &(&step + int(1)))));
        let after_false = substituted(&next, &[at(fold, &step).simplify()], &[Bool::from_bool(false).into()]);
        let claim = implies(&in_range(&step, &count_of(fold)), &not(&after_false)).simplify();
        let mut facts = self.least_counterexample(&claim);
        if !self.are_contradictory(&facts, LEMMA_EFFORT) {
            facts.extend(self.invariants(&self.folds_in(&[claim]), depth - 1));
            self.are_contradictory(&facts, LEMMA_EFFORT).then_some(())?;
        }
        Some(not(&is_true(fold.clone())))
    }

    /// Which folds agree up to the count of one of them, and which cannot change before a bool does: a sum by key
    /// stays zero while its key is absent.
    fn relations(&mut self, folds: &[Dynamic], known: &[Bool]) -> Vec<Bool> {
        let mut lemmas = Vec::new();
        for (first, a) in folds.iter().enumerate() {
            let count = count_of(a);
            for (second, b) in folds.iter().enumerate() {
                let same_count = count.ast_eq(count_of(b));
                if a.get_sort() == b.get_sort() && (first < second || !same_count) {
                    lemmas.extend(self.by_steps(&count, known, |step| at(a, step).eq(at(b, step))));
                }
                if a.sort_kind() == SortKind::Bool && b.sort_kind() != SortKind::Bool && same_count {
                    let [start_a, start_b] = [a, b].map(|fold| self.definition(&at(fold, &int(0))));
                    let waits = |step: &Int| implies(&at(a, step).eq(&start_a), &at(b, step).eq(&start_b));
                    lemmas.extend(self.by_steps(&count, known, waits));
                }
            }
        }
        lemmas
    }
}
