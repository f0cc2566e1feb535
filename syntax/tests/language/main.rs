//! Programs from text to result, on the reference interpreter and with no rewriting.

mod diagnostics;
mod distributions;
mod habits;
mod misuse;
mod recovery;
mod reference;
mod shapes;
mod values;
mod world;
