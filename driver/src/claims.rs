//! The rules and inverses that a program states, which must be proved before anything uses them.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use rw_ir::{Span, TermId, Terms, print};
use rw_proofs::{Counterexample, Verdict, prove_inverse, prove_law};
use rw_syntax::Diagnostic;

/// A place, and the text of the terms there.
type Claim = (Span, [String; 3]);

/// The claims that need no second proof. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Proved(Arc<Mutex<HashSet<Claim>>>);

impl Proved {
    fn or_prove(&self, terms: &Terms, span: Span, parts: [TermId; 3], prove: impl FnOnce() -> Verdict) -> Verdict {
        let claim = (span, parts.map(|part| print::term(terms, part)));
        let verdict = if self.0.lock().unwrap_or_else(PoisonError::into_inner).contains(&claim) {
            Verdict::Proved
        } else {
            prove()
        };
        if matches!(verdict, Verdict::Proved | Verdict::ProvedByInduction) {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(claim);
        }
        verdict
    }
}

/// An error for each rule and inverse that is not proved for all sizes.
pub(crate) fn unproved(terms: &Terms, proved: &Proved) -> Vec<Diagnostic> {
    let rules = terms.laws.iter().filter_map(|law| {
        let sides =
            |Counterexample { left, right, .. }: &_| format!("the left side is {left} and the right side is {right}");
        let verdict = proved.or_prove(terms, law.span, [law.left, law.right, law.condition], || prove_law(terms, law));
        refusal(&format!("the rule `{}`", law.name), law.span, verdict, sides)
    });
    let inverses = terms.inverses.iter().filter_map(|inverse| {
        let name = &inverse.name;
        let sides = |Counterexample { left, right, .. }: &_| {
            format!("`{name}` gives {left}, but from the inverse of that it gives {right}")
        };
        let parts = [inverse.function, inverse.inverse, inverse.condition];
        let verdict = proved.or_prove(terms, inverse.span, parts, || prove_inverse(terms, inverse));
        refusal(&format!("the inverse of `{name}`"), inverse.span, verdict, sides)
    });
    rules.chain(inverses).collect()
}

fn refusal(claim: &str, span: Span, verdict: Verdict, sides: impl Fn(&Counterexample) -> String) -> Option<Diagnostic> {
    let why = match verdict {
        Verdict::Proved | Verdict::ProvedByInduction => return None,
        Verdict::Refuted(case) => {
            let label = match case.values.join(", ") {
                values if values.is_empty() => sides(&case),
                values => format!("with {values}, {}", sides(&case)),
            };
            let error = Diagnostic::error(format!("{claim} is false")).label(span, label);
            return Some(error.help("correct it, or leave such cases out with a `where`"));
        }
        Verdict::Checked { up_to } => format!("it holds up to size {up_to}, but there is no proof for all sizes"),
        Verdict::Unknown(why) => why,
    };
    let error = Diagnostic::error(format!("{claim} is neither proved nor refuted")).label(span, why);
    Some(error.help("state it as smaller steps, or remove it: rw uses only what it has proved"))
}
