//! `rw prove`, as a user calls it.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

/// The exit status, standard output and standard error, in a folder that holds `main.rw` and `points.csv`.
fn prove(program: &str, arguments: &[&str]) -> (Option<i32>, String, String) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("main.rw"), program).unwrap();
    fs::write(folder.path().join("points.csv"), "x\n1.5\n2.5\n").unwrap();
    let output =
        Command::new(env!("CARGO_BIN_EXE_rw")).current_dir(&folder).arg("prove").args(arguments).output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn every_built_in_rule_holds_and_nine_in_ten_are_proved_for_all_sizes() {
    let (status, printed, errors) = prove("", &[]);
    assert_eq!(status, Some(0), "{printed}{errors}");
    let verdict = |rule: &rw_rewrites::Rule| {
        let mut lines = printed.lines().filter_map(|line| line.strip_prefix(rule.name())?.strip_prefix(':'));
        lines.next_back().unwrap_or_else(|| panic!("{} has no verdict", rule.name())).trim()
    };
    let verdicts: Vec<_> = rw_rewrites::catalogue().iter().map(verdict).collect();
    let count = |start: &str| verdicts.iter().filter(|verdict| verdict.starts_with(start)).count();
    assert_eq!(count("proved") + count("checked up to"), verdicts.len(), "{printed}");
    assert!(count("proved") * 10 >= verdicts.len() * 9, "{printed}");

    let inverses = rw_rewrites::built_in_inverses().inverses.iter().map(|inverse| format!("inverse {}", inverse.name));
    let repairs = rw_rewrites::repair_laws().laws.into_iter().map(|law| law.name.to_string());
    let merges = ["real_sum_associates", "argmin_associates", "concatenation_has_identity", "by_key_associates"];
    for subject in inverses.chain(repairs).chain(merges.map(String::from)) {
        let verdict = printed.lines().find_map(|line| line.strip_prefix(&subject)?.strip_prefix(':'));
        assert!(verdict.is_some_and(|verdict| verdict.trim().starts_with("proved")), "{subject}\n{printed}");
    }
}

#[test]
fn a_program_has_its_rules_and_inverses_proved_and_its_plan_checked() {
    let program = "table points\n\
        rule cancel(a: real, b: real): a * b / b => a where b != 0\n\
        fn shift(m, x) = x - m\n\
        inverse shift(m: real, y: real) = y + m\n\
        sum(3 * p.x for p in points)";
    let (status, printed, errors) = prove(program, &["main.rw"]);
    assert_eq!(status, Some(0), "{printed}{errors}");
    assert!(printed.starts_with("cancel: proved\n\ninverse shift: proved\n\nthe plan:"), "{printed}");
    assert!(printed.contains("checked on all tables of up to 3 rows"), "{printed}");
}

#[test]
fn a_false_rule_fails_with_its_counterexample() {
    let (status, printed, errors) = prove("rule cancel(a: real, b: real): a * b / b => a\n1", &["main.rw"]);
    assert_eq!((status, &*printed), (Some(1), ""));
    assert!(errors.contains("b = 0.0, the left side is undefined"), "{errors}");
}

#[test]
fn an_option_for_a_program_needs_a_program() {
    assert_eq!(prove("", &["--set", "steps=1"]).0, Some(2));
}
