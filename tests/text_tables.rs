//! The options for text tables, and standard input, as a user of `rw` meets them.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// What a command prints, or its error. `table` is both the file `t.csv` and standard input.
fn rw(arguments: &str, program: &str, table: &str) -> Result<String, String> {
    let folder = TempDir::new().unwrap();
    for (name, text) in [("main.rw", program), ("t.csv", table), ("u.csv", table)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_rw"));
    command.current_dir(&folder).args(arguments.split(' ')).stdin(File::open(folder.path().join("t.csv")).unwrap());
    let output = command.env("RW_CACHE", "off").output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap().trim().to_owned();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[track_caller]
fn assert_says(outcome: Result<String, String>, phrases: &[&str]) {
    let said = outcome.unwrap_err();
    assert!(phrases.iter().all(|phrase| said.contains(phrase)), "expected {phrases:?} in:\n{said}");
}

#[test]
fn an_option_is_for_one_table_or_for_all() {
    let run = |options| {
        let program = "table t\ntable u\n[sum(r.x for r in t), sum(r.x for r in u)]";
        rw(&format!("run main.rw --format json {options}"), program, "k;x\na;1,500\n")
    };
    assert_eq!(run("--decimal ,").unwrap(), "[1.5,1.5]");
    assert_eq!(run("--decimal u=. --decimal ,").unwrap(), "[1.5,1500.0]");
    assert_says(run("--decimal t=,"), &["u.csv, line 2, column `x`", "--decimal"]);
    assert_says(run("--decimal , --no-header=v"), &["the table `v`"]);
    assert_says(run("--encoding klingon"), &["windows-1252"]);
    assert_says(run("--date-format dd/mm/yyyy"), &["%d/%m/%Y"]);
}

#[test]
fn every_command_stops_at_a_doubt_in_a_column_that_is_used() {
    let table = "n,d\n1,03/04/2020\n";
    for command in ["run main.rw", "check main.rw", "explain main.rw", "compile main.rw --emit source -o out.ll"] {
        let latest = "table t\nmax(r.d for r in t)";
        assert_says(rw(command, latest, table), &["t.csv, line 2, column `d`", "--date-format %d/%m/%Y"]);
        rw(&format!("{command} --date-format %d/%m/%Y"), latest, table).unwrap();
        rw(command, "table t\nsum(s.n for s in [r for r in t if r.n > 0])", table).unwrap();
    }
}

#[test]
fn a_type_error_shows_the_cell_that_made_a_column_text() {
    for program in ["sum(r.x for r in t)", "[r.x * 2 for r in t]", "[r.x > 2 for r in t]", "[sqrt(r.x) for r in t]"] {
        let program = format!("table t\n{program}");
        assert_says(
            rw("check main.rw", &program, "x\n1\n2\n#DIV/0!\n4\n"),
            &["t.csv, line 4", "\"#DIV/0!\"", "--null"],
        );
        let lines = "{\"x\": 1}\n{\"x\": \"2\"}\n";
        assert_says(rw("check main.rw --table t=-", &program, lines), &["standard input, line 2", "\"2\""]);
    }
}

#[test]
fn a_table_may_come_from_standard_input() {
    for table in ["k;x\na;2\nb;3\n", "{\"x\": 2}\n{\"x\": 3}\n"] {
        assert_eq!(rw("run main.rw --table v=-", "table v\nsum(r.x for r in v)", table).unwrap(), "5");
    }
    assert_eq!(rw("run main.rw --table v=- --no-header", "table v\nsum(r.column1 for r in v)", "2\n3").unwrap(), "5");
    assert_says(rw("repl --table v=-", "", "x\n1\n"), &["standard input"]);
}

#[test]
fn flights_and_planes_share_the_year_by_accident() {
    let flights = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/flights");
    let folder = TempDir::new().unwrap();
    let program = folder.path().join("main.rw");
    fs::write(&program, "table flights\ntable planes\nlen(join(flights, planes))").unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_rw")).current_dir(flights).arg("run").arg(program).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_says(Err(String::from_utf8(output.stderr).unwrap()), &["`year`", "tailnum"]);
}
