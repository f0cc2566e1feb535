//! Terms in rw's own syntax, with the user's names.

/// A real as the language writes it.
pub fn real(value: f64) -> String {
    if value.is_nan() { "nan".into() } else { format!("{value:?}") }
}

pub fn term(terms: &crate::Terms, term: crate::TermId) -> String {
    format!("{:?}", terms.node(term))
}

pub fn program(program: &crate::Program) -> String {
    term(&program.terms, program.root)
}
