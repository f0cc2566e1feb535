//! Questions to Z3. Its effort is counted in its own steps, never in time, so that answers can be reproduced.

use z3::ast::{Ast, Bool, Dynamic};
use z3::{Config, Model, Params, SatResult, Tactic};

use crate::axioms::{Axioms, axioms};
use crate::logic::{all, implies, substituted, unknowns_in};

/// Enough for any one question about a law.
pub const EFFORT: u32 = 1_000_000;
/// With more uses of unknown functions than this, the method for polynomials is too slow to try.
const MOST_USES: usize = 12;

pub enum Answer {
    Impossible,
    /// It may be no real case, since not everything is known of functions such as `exp`.
    Possible(Model),
    Undecided,
}

/// Runs `work` in a Z3 context of its own, so that earlier questions cannot change its answers.
pub fn isolated<T: Send + Sync>(work: impl FnOnce() -> T + Send + Sync) -> T {
    z3::with_z3_config(&Config::new(), work)
}

/// Whether the formulas can all hold.
pub fn satisfy(formulas: &[Bool], effort: u32) -> Answer {
    let [evident, complete] = [Axioms::Evident, Axioms::All].map(|wanted| axioms(formulas, wanted));
    let first = ask(&[formulas, &evident].concat(), effort);
    if matches!(first, Answer::Impossible) || complete.len() == evident.len() {
        return first;
    }
    match ask(&[formulas, &complete].concat(), effort) {
        Answer::Undecided => first,
        decided => decided,
    }
}

fn ask(formulas: &[Bool], effort: u32) -> Answer {
    let general = ask_by("smt", formulas, effort);
    if !matches!(general, Answer::Undecided) {
        return general;
    }
    // This method is complete for polynomials, but takes no functions, so each use of one becomes a variable.
    let mut uses = unknowns_in(formulas.iter().map(Dynamic::from));
    uses.retain(|term| !term.is_const());
    if uses.len() > MOST_USES {
        return Answer::Undecided;
    }
    let mut formulas = formulas.to_vec();
    for (at, a) in uses.iter().enumerate() {
        for b in uses[..at].iter().filter(|b| a.decl().name() == b.decl().name()) {
            let same = a.children().into_iter().zip(b.children()).map(|(a, b)| a.safe_eq(b).ok());
            let same = same.collect::<Option<Vec<_>>>().zip(a.safe_eq(b).ok());
            formulas.extend(same.map(|(arguments, results)| implies(&all(arguments), &results)));
        }
    }
    let variables: Vec<_> = uses.iter().map(|term| Dynamic::fresh_const("#use", &term.get_sort())).collect();
    match ask_by("qfnra-nlsat", &[substituted(&all(formulas), &uses, &variables)], effort) {
        Answer::Possible(_) if !uses.is_empty() => Answer::Undecided,
        answer => answer,
    }
}

fn ask_by(method: &str, formulas: &[Bool], effort: u32) -> Answer {
    let mut settings = Params::new();
    settings.set_u32("rlimit", effort);
    // Products of sums are multiplied out, which settles most identities of polynomials.
    settings.set_bool("som", true);
    // The newer solver for arithmetic does not stop at the limit. Z3 drops the first formula without a word if it is
    // given a setting that its method does not have.
    if method == "smt" {
        settings.set_u32("arith.solver", 2);
    }
    let solver = Tactic::new("simplify").and_then(&Tactic::new(method)).solver();
    solver.set_params(&settings);
    formulas.iter().for_each(|formula| solver.assert(formula));
    match solver.check() {
        SatResult::Unsat => Answer::Impossible,
        SatResult::Sat => solver.get_model().map_or(Answer::Undecided, Answer::Possible),
        SatResult::Unknown => Answer::Undecided,
    }
}
