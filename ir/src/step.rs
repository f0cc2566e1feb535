//! The record of what the optimiser did.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Name, TermId};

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

impl fmt::Display for Stage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One use of a rule. Print its terms with [`print::term`](crate::print::term).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub stage: Stage,
    pub rule: Name,
    pub before: TermId,
    pub after: TermId,
    /// The estimated work of `after` over the whole run, in units of about one arithmetic operation.
    pub cost: f64,
}
