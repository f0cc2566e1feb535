//! The record of what the optimiser did.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Name, TermId, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Simplify,
    /// The rules that the program states.
    User,
    Normalise,
    Schedule,
    Factorise,
    Memoise,
    Specialise,
    Aggregate,
    Hoist,
    Layout,
}

impl Stage {
    pub const ALL: [Stage; 10] = {
        use Stage::*;
        [Simplify, User, Normalise, Schedule, Factorise, Memoise, Specialise, Aggregate, Hoist, Layout]
    };
}

impl fmt::Display for Stage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One use of a rule. Print its terms with [`print::excerpt`](crate::print::excerpt).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub stage: Stage,
    pub rule: Name,
    /// Whether the rule is read from right to left.
    pub is_reversed: bool,
    /// The part that changes.
    pub before: TermId,
    pub after: TermId,
    /// The loop that the part leaves, if the step only moves it.
    pub out_of: Option<Var>,
    /// The whole program before the step and after it, not yet placed.
    pub programs: [TermId; 2],
    /// The estimated work of the whole program after the step, once placed, in units of about one arithmetic operation.
    pub cost: f64,
}
