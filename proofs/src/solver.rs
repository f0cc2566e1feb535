//! Questions to Z3. Its effort is counted in its own steps, never in time, so that answers can be reproduced.

use z3::ast::Bool;
use z3::{Config, Model, Params, SatResult, Tactic};

use crate::axioms::{Axioms, axioms};

/// Enough for any one question about a law.
pub const EFFORT: u32 = 1_000_000;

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
    let mut settings = Params::new();
    settings.set_u32("rlimit", effort);
    // Products of sums are multiplied out, which settles most identities of polynomials.
    settings.set_bool("som", true);
    // The newer solver for arithmetic does not stop at the limit.
    settings.set_u32("arith.solver", 2);
    // The second is complete for polynomials, but knows nothing of unknown functions.
    for method in ["smt", "qfnra-nlsat"] {
        let solver = Tactic::new("simplify").and_then(&Tactic::new(method)).solver();
        solver.set_params(&settings);
        formulas.iter().for_each(|formula| solver.assert(formula));
        match solver.check() {
            SatResult::Unsat => return Answer::Impossible,
            SatResult::Sat => return solver.get_model().map_or(Answer::Undecided, Answer::Possible),
            SatResult::Unknown => {}
        }
    }
    Answer::Undecided
}
