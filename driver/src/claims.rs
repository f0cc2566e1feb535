//! The rules and inverses that a program states, which must be proved before anything uses them.

use rw_ir::{Span, Terms};
use rw_proofs::{Counterexample, Verdict, prove_inverse, prove_law};
use rw_syntax::Diagnostic;

/// An error for each rule and inverse that is not proved for all sizes.
pub(crate) fn unproved(terms: &Terms) -> Vec<Diagnostic> {
    let rules = terms.laws.iter().filter_map(|law| {
        let sides =
            |Counterexample { left, right, .. }: &_| format!("the left side is {left} and the right side is {right}");
        refusal(&format!("the rule `{}`", law.name), law.span, prove_law(terms, law), sides)
    });
    let inverses = terms.inverses.iter().filter_map(|inverse| {
        let name = &inverse.name;
        let sides = |Counterexample { left, right, .. }: &_| {
            format!("`{name}` gives {left}, but from the inverse of that it gives {right}")
        };
        refusal(&format!("the inverse of `{name}`"), inverse.span, prove_inverse(terms, inverse), sides)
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
