//! Identifiers for variables, as close to the users' names as C allows.

use rustc_hash::{FxHashMap, FxHashSet};
use rw_lower::code::Local;
use rw_lower::identifier;

/// The keywords of C11, C23 and GNU C, and the lower-case macros and functions that generated code can meet.
const RESERVED: &str = "alignas alignof asm auto bool break case char const constexpr continue default do double else \
    enum extern false float for goto if inline int long nullptr register restrict return short signed sizeof static \
    static_assert struct switch thread_local true typedef typeof typeof_unqual union unsigned void volatile while \
    ceil fabs floor i386 linux math_errhandling memcpy memset rint sqrt unix";

/// The names in one function.
pub(crate) struct Names {
    taken: FxHashSet<String>,
    /// How many variables have wanted each name.
    wanted: FxHashMap<String, usize>,
    given: FxHashMap<Local, String>,
}

impl Names {
    pub fn new(globals: impl Iterator<Item = String>) -> Names {
        let taken = RESERVED.split(' ').map(String::from).chain(globals).collect();
        Names { taken, wanted: FxHashMap::default(), given: FxHashMap::default() }
    }

    pub fn of(&mut self, local: Local, name: &str) -> String {
        let give = || {
            let stem = unreserved(name);
            let count = self.wanted.entry(stem.clone()).or_default();
            loop {
                *count += 1;
                let candidate = if *count == 1 { stem.clone() } else { format!("{stem}_{count}") };
                if self.taken.insert(candidate.clone()) {
                    return candidate;
                }
            }
        };
        self.given.entry(local).or_insert_with(give).clone()
    }
}

/// A name outside the families that the headers and the prelude use.
fn unreserved(name: &str) -> String {
    let name = identifier(name);
    let name = name.trim_matches('_');
    let is_like_a_macro = name.bytes().take_while(|byte| !byte.is_ascii_lowercase()).count() > 2;
    match name.chars().next() {
        None => "i".into(),
        Some(first) if first.is_ascii_digit() || is_like_a_macro || name.starts_with("rw_") => format!("v_{name}"),
        _ if name.ends_with("_t") => format!("{name}_"),
        _ => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use rw_lower::code::Ty;

    use super::*;

    #[test]
    fn any_text_becomes_an_identifier_of_its_own() {
        let wanted =
            ["theta", "theta", "theta_2", "int", "NAN", "Q", "_", "2x", "a */ b", "rw_min", "int64_t", "shape_0"];
        let mut names = Names::new(["shape_0".to_owned()].into_iter());
        let given: Vec<_> =
            wanted.iter().enumerate().map(|(id, name)| names.of(Local { id, ty: Ty::Int }, name)).collect();
        assert_eq!(given.join(" "), "theta theta_2 theta_2_2 int_2 v_NAN Q i v_2x a____b v_rw_min int64_t_ shape_0_2");
    }
}
