//! A quick, seeded stand-in for `make fuzz-parser`: the project's programs, cut and spliced at random.

use std::path::Path;
use std::{fs, panic};

use rw_fuzz_parser::is_accepted;
use rw_runtime::random::mix;

const TRIES: i64 = 3000;
const STRAYS: &[&str] =
    &["(", "]", "{", "}", "\"", "\\", "\n", "\r", "\0", "é", "\u{2028}", "=>", "...", "@", "1e", "9223372036854775808"];

fn programs_under(folder: &Path, programs: &mut Vec<String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            programs_under(&path, programs);
        } else if path.extension().is_some_and(|extension| extension == "rw") {
            let text = fs::read_to_string(path).unwrap();
            programs.push(text.lines().filter(|line| !line.starts_with('#')).flat_map(|line| [line, "\n"]).collect());
        }
    }
}

/// Replaces a few words with nothing, a stray, or words from another program.
fn mutant(programs: &[String], attempt: i64) -> String {
    let pick = |slot: i64, count: usize| mix(attempt, slot) as usize % count.max(1);
    let words = |slot| -> Vec<&str> {
        programs[pick(slot, programs.len())].split_inclusive(|letter: char| !letter.is_alphanumeric()).collect()
    };
    let stretch = |slot, length: usize| {
        let start = pick(slot, length);
        start..length.min(start + pick(slot + 1, 4))
    };
    let (mut own, other) = (words(0), words(1));
    let inserted = match pick(2, 4) {
        0 => &[],
        1 => std::slice::from_ref(&STRAYS[pick(3, STRAYS.len())]),
        _ => &other[stretch(4, other.len())],
    };
    own.splice(stretch(6, own.len()), inserted.iter().copied());
    own.concat()
}

#[test]
fn no_mutation_of_a_program_causes_a_panic() {
    let mut programs = Vec::new();
    programs_under(Path::new("../../tests/cases"), &mut programs);
    programs.sort();
    let survives = |text: String| panic::catch_unwind(|| is_accepted(&text)).unwrap_or_else(|_| panic!("{text:?}"));
    let accepted = (0..TRIES).filter(|&attempt| survives(mutant(&programs, attempt))).count() as i64;
    assert!((TRIES / 50..TRIES / 2).contains(&accepted), "{accepted} programs were accepted");
}
