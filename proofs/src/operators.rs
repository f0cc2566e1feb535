//! The verified interpreter: its own operators, run on Z3 terms and held to laws that are stated apart from them.

mod algebra;
mod evaluator;
mod ints;
mod numbers;
mod orders;
mod paths;
#[cfg(test)]
mod tests;
mod values;

use std::cmp::Ordering;

use rw_interp::Stop;
use rw_ir::{Fault, Op, Prim, Type};

use crate::Verdict;
use crate::solver::isolated;
use numbers::AnyWord;
use values::AnyValue;

/// What the laws are about. Tests put wrong definitions here.
struct Definitions {
    int_arithmetic: fn(Prim, &[AnyWord]) -> Result<AnyWord, Fault>,
    operate: fn(&Op, &Type, Vec<AnyValue>) -> Result<AnyValue, Stop>,
    key_order: fn(&AnyValue, &AnyValue) -> Ordering,
}

const INTERPRETER: Definitions =
    Definitions { int_arithmetic: rw_interp::int_arithmetic, operate: rw_interp::operate, key_order: Ord::cmp };

pub struct OperatorLaw {
    pub name: &'static str,
    /// How many keys its dictionaries have at most, if it has any.
    size: Option<usize>,
    claim: fn(&Definitions) -> bool,
}

impl OperatorLaw {
    const fn new(name: &'static str, claim: fn(&Definitions) -> bool) -> OperatorLaw {
        OperatorLaw { name, size: None, claim }
    }

    const fn up_to(self, size: usize) -> OperatorLaw {
        OperatorLaw { size: Some(size), ..self }
    }

    pub fn all() -> impl Iterator<Item = &'static OperatorLaw> {
        [ints::LAWS, orders::LAWS, algebra::LAWS, evaluator::LAWS].into_iter().flatten()
    }

    pub fn prove(&self) -> Verdict {
        self.prove_of(&INTERPRETER)
    }

    fn prove_of(&self, definitions: &Definitions) -> Verdict {
        match (isolated(|| paths::on_every_path(|| (self.claim)(definitions))), self.size) {
            (Verdict::Proved, Some(up_to)) => Verdict::Checked { up_to },
            (verdict, _) => verdict,
        }
    }
}
