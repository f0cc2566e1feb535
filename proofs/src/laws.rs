//! The verdict on a claim, a rule or an inverse.

use std::fmt;

use rw_ir::{Inverse, Law, Monoid, TermId, Terms};
use z3::ast::{Bool, Dynamic, Real};

use crate::counterexample::{Case, Counterexample};
use crate::induction::prove_for_all_sizes;
use crate::logic::{all, and, any, implies, not, unknowns_in};
use crate::solver::{Answer, EFFORT, isolated, satisfy};
use crate::symbolic::{Evaluator, Outcome, UnknownTables, Unsupported};

/// The largest collections that a bounded check tries, and the least that it must reach to count.
const LARGEST_CHECKED: usize = 3;
const LEAST_CHECKED: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Proved,
    ProvedByInduction,
    /// It holds for all values, but only where collections and counts are at most this large.
    Checked {
        up_to: usize,
    },
    Refuted(Counterexample),
    Unknown(String),
}

impl Verdict {
    /// Whether it holds for all sizes.
    pub fn is_proved(&self) -> bool {
        matches!(self, Verdict::Proved | Verdict::ProvedByInduction)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Proved => out.write_str("proved"),
            Verdict::ProvedByInduction => out.write_str("proved by induction"),
            Verdict::Checked { up_to } => write!(out, "checked up to size {up_to}"),
            Verdict::Refuted(counterexample) => write!(out, "refuted: {counterexample}"),
            Verdict::Unknown(why) => write!(out, "unknown: {why}"),
        }
    }
}

/// Whether the claim is true wherever the assumption is. Both are bools.
///
/// A free variable or a cell stands for any value. `x / 0`, and `log` and `sqrt` outside their domains, are unknown reals.
pub fn prove(terms: &Terms, assumption: TermId, claim: TermId) -> Verdict {
    Obligation { terms, condition: assumption, left: claim, right: Right::True }.verdict()
}

/// Whether, where the condition holds, the sides are equal or both undefined.
pub fn prove_law(terms: &Terms, law: &Law) -> Verdict {
    Obligation { terms, condition: law.condition, left: law.left, right: Right::Term(law.right) }.verdict()
}

/// Whether `f(c, x) == f(c, inverse(c, f(c, x)))`, where `f(c, x)` is defined and meets the condition.
pub fn prove_inverse(terms: &Terms, inverse: &Inverse) -> Verdict {
    Obligation { terms, condition: inverse.condition, left: inverse.function, right: Right::RoundTrip(inverse) }
        .verdict()
}

/// Z3 often gives up on products of unknown reals, but finds a case at once if each has only a few values to take.
fn find_case(formulas: &[Bool]) -> Answer {
    let answer = satisfy(formulas, EFFORT);
    if !matches!(answer, Answer::Undecided) {
        return answer;
    }
    let reals = unknowns_in(formulas.iter().map(Dynamic::from)).into_iter().filter_map(|unknown| unknown.as_real());
    let is_small = |real: Real| any([0, 1, -1, 2].map(|value| real.eq(Real::from_rational(value, 1))));
    match satisfy(&[formulas, &[all(reals.map(is_small))]].concat(), EFFORT) {
        Answer::Impossible => Answer::Undecided,
        answer => answer,
    }
}

struct Obligation<'a> {
    terms: &'a Terms,
    condition: TermId,
    left: TermId,
    right: Right<'a>,
}

#[derive(Clone, Copy)]
enum Right<'a> {
    True,
    Term(TermId),
    RoundTrip(&'a Inverse),
}

impl<'a> Obligation<'a> {
    fn verdict(&self) -> Verdict {
        isolated(|| {
            let attempt = |takes_sums_apart| {
                let (evaluator, assumption, claim) = self.state(None, takes_sums_apart).ok()?;
                prove_for_all_sizes(&evaluator, &implies(&assumption, &claim))
            };
            let by_linearity = || (matches!(self.right, Right::Term(_)) && self.nests_sums()).then(|| attempt(true))?;
            attempt(false).or_else(by_linearity).unwrap_or_else(|| self.check_small_sizes())
        })
    }

    /// Whether a sum has a second loop in it.
    fn nests_sums(&self) -> bool {
        let mut parts = self.roots().into_iter().flat_map(|root| self.terms.reachable(root));
        parts.any(|part| {
            self.terms.comprehension(part).is_some_and(|fold| {
                fold.monoid == Monoid::Add && (fold.variables().len() > 1 || self.terms.loops(fold.body))
            })
        })
    }

    /// What is assumed, and what is claimed then.
    fn state(&self, limit: Option<usize>, takes_sums_apart: bool) -> Result<(Evaluator<'a>, Bool, Bool), Unsupported> {
        let mut evaluator = Evaluator::new(self.terms, &UnknownTables, limit);
        evaluator.undefined_reals_fail = !matches!(self.right, Right::True);
        evaluator.takes_sums_apart = takes_sums_apart;
        let holds = |outcome: Outcome| and(&not(&outcome.fails), &outcome.value.bool());
        let left = evaluator.eval(self.left)?;
        let (assumption, claim) = match self.right {
            Right::True => (holds(evaluator.eval(self.condition)?), holds(left)),
            Right::Term(right) => (holds(evaluator.eval(self.condition)?), left.agrees_with(&evaluator.eval(right)?)),
            Right::RoundTrip(inverse) => {
                evaluator.supply(inverse.result, left.value.clone());
                let assumption = and(&not(&left.fails), &holds(evaluator.eval(self.condition)?));
                let back = evaluator.eval(inverse.inverse)?;
                evaluator.supply(inverse.argument, back.value);
                (assumption, and(&not(&back.fails), &left.agrees_with(&evaluator.eval(self.left)?)))
            }
        };
        Ok((evaluator, assumption, claim))
    }

    /// The smallest sizes come first, for the simplest counterexample.
    fn check_small_sizes(&self) -> Verdict {
        let has_loops = self.roots().iter().any(|&root| self.terms.loops(root));
        for limit in 1..=LARGEST_CHECKED {
            let (evaluator, assumption, claim) = match self.state(Some(limit), false) {
                Ok(stated) => stated,
                Err(unsupported) => return Verdict::Unknown(unsupported.to_string()),
            };
            let assumption = and(&assumption, &all(evaluator.within_limit.clone()));
            match find_case(&[assumption.clone(), not(&claim)]) {
                Answer::Possible(model) => {
                    let case = Case::read(self.terms, &self.roots(), &evaluator.applications, &model);
                    let unconfirmed = || Verdict::Unknown("Z3 found no proof, and no real counterexample".to_string());
                    return case.and_then(|case| self.replay(case)).map_or_else(unconfirmed, Verdict::Refuted);
                }
                Answer::Undecided if has_loops && limit > LEAST_CHECKED => {
                    return Verdict::Checked { up_to: limit - 1 };
                }
                Answer::Undecided => return Verdict::Unknown("Z3 reached its limit of effort".to_string()),
                Answer::Impossible if limit < LEAST_CHECKED => {}
                Answer::Impossible => {
                    if matches!(satisfy(&[assumption], EFFORT), Answer::Impossible) {
                        return Verdict::Unknown("Z3 found no proof, and no small case to check".to_string());
                    }
                }
            }
        }
        Verdict::Checked { up_to: LARGEST_CHECKED }
    }

    fn roots(&self) -> Vec<TermId> {
        let right = match self.right {
            Right::True => None,
            Right::Term(right) => Some(right),
            Right::RoundTrip(inverse) => Some(inverse.inverse),
        };
        [self.condition, self.left].into_iter().chain(right).collect()
    }

    fn replay(&self, mut case: Case) -> Option<Counterexample> {
        let left = case.close(self.left)?;
        if let Right::RoundTrip(inverse) = self.right {
            case.run(left)?;
            case.supply(inverse.result, left);
        }
        let condition = case.close(self.condition)?;
        case.run(condition).filter(|met| *met == rw_ir::Value::Bool(true))?;
        let right = match self.right {
            Right::True => condition,
            Right::Term(right) => case.close(right)?,
            Right::RoundTrip(inverse) => {
                let back = case.close(inverse.inverse)?;
                case.supply(inverse.argument, back);
                case.close(self.left)?
            }
        };
        case.compare(left, right)
    }
}
