//! Runs every file under `tests/cases` and `examples` through the `rw` binary: once in each mode, and once more for its plan.
//!
//! `tests/README.md` describes the files.

mod case;
mod header;
mod json;
mod plan;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Trial};

use crate::case::Case;

fn main() -> ExitCode {
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    let cases = project.join("tests/cases");
    let mut all: Vec<_> = programs(&cases).iter().flat_map(|path| trials(&cases, path)).collect();
    all.extend(programs(&project.join("examples")).iter().flat_map(|path| trials(project, path)));
    libtest_mimic::run(&Arguments::from_args(), all).exit_code()
}

fn programs(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let within = |path: PathBuf| if path.is_dir() { programs(&path) } else { vec![path] };
    paths.into_iter().flat_map(within).filter(|path| path.extension().is_some_and(|ending| ending == "rw")).collect()
}

fn trials(root: &Path, path: &Path) -> Vec<Trial> {
    let name = path.strip_prefix(root).unwrap().with_extension("").display().to_string();
    let case = match Case::read(path) {
        Ok(case) => Arc::new(case),
        Err(fault) => return vec![Trial::test(format!("{name}::header"), || Err(fault))],
    };
    let mut trials = Vec::new();
    for &mode in &case.header.modes {
        let case = case.clone();
        trials.push(Trial::test(format!("{name}::{}", mode.name), move || case.check_result(mode)));
    }
    if !case.header.plan.is_empty() {
        trials.push(Trial::test(format!("{name}::plan"), move || case.check_plan()));
    }
    trials
}
