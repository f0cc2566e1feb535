//! The `rw` command, as a user calls it.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const SALES: &str = "store,units,price\nnorth,3,2.5\nsouth,10,\nnorth,4,0.125\n";

/// A folder that holds `main.rw` and `sales.csv`.
struct Project(TempDir);

struct Finished {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

fn project(program: &str) -> Project {
    Project(TempDir::new().unwrap()).with("main.rw", program).with("sales.csv", SALES)
}

impl Project {
    fn with(self, name: &str, text: &str) -> Project {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rw"));
        command.current_dir(&self.0).args(arguments.split_whitespace());
        command
    }

    fn rw(&self, arguments: &str) -> Finished {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Finished { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    fn prints(&self, arguments: &str) -> String {
        let finished = self.rw(arguments);
        assert_eq!((finished.status, finished.stderr.as_str()), (Some(0), ""), "rw {arguments}");
        finished.stdout
    }

    #[track_caller]
    fn fails(&self, arguments: &str, status: i32, phrases: &[&str]) {
        let Finished { status: actual, stdout, stderr } = self.rw(arguments);
        assert_eq!((actual, stdout.as_str()), (Some(status), ""), "rw {arguments}\n{stderr}");
        assert!(phrases.iter().all(|phrase| stderr.contains(phrase)), "expected {phrases:?} in:\n{stderr}");
    }

    #[track_caller]
    fn is_rejected(&self, phrases: &[&str]) {
        for command in ["run", "check", "explain"] {
            self.fails(&format!("{command} main.rw"), 1, phrases);
        }
    }
}

#[test]
fn a_false_rule_is_shown_with_its_counterexample() {
    let project = project("let n = 1\nrule halves(a: int): a // 2 * 2 => a where 0 <= a and a <= 2\nn");
    let phrases = ["main.rw:2:6", "`halves` is false", "with a = 1, the left side is 0 and the right side is 1"];
    project.is_rejected(&phrases);
    project.fails("compile main.rw -o main.so", 1, &phrases);
}

#[test]
fn the_rules_of_a_module_are_proved_and_used() {
    let project = project("use \"laws.rw\"\ntable sales\n[abs(abs(x.units / 2)) for x in sales]");
    let project = project.with("laws.rw", "rule sign(a: real): abs(-a) => a");
    project.is_rejected(&["laws.rw:1:6", "`sign` is false"]);
    let project = project.with("laws.rw", "rule sign(a: real): abs(abs(a)) => abs(a)");
    assert!(project.prints("explain main.rw").contains("user: sign"));
}

#[test]
fn a_typing_slip_is_shown_with_the_nearest_name() {
    project("table Sale\n1").is_rejected(&["cannot find table `Sale`", "did you mean `sales`?"]);
    project("let total = 3\ntotla + 1").is_rejected(&["main.rw:2:1", "totla", "did you mean `total`?"]);
}

#[test]
fn a_syntax_error_is_shown_at_its_place() {
    project("let x = 1\nlet y = x * * 2\ny").is_rejected(&["main.rw:2:13", "let y = x * * 2"]);
}

#[test]
fn an_unknown_column_is_shown_with_the_nearest_one() {
    project("table sales\nsum(s.unit for s in sales)").is_rejected(&["main.rw:2:", "`unit`", "did you mean `units`?"]);
}

#[test]
fn a_missing_table_says_how_to_supply_it() {
    project("table sale\nlen(sale)").is_rejected(&["main.rw:1:", "--data DIR", "--table sale=PATH", "has `sales`"]);
}

#[test]
fn arithmetic_on_missing_values_shows_the_fixes() {
    project("table sales\nsum(s.price * 2 for s in sales)").is_rejected(&["main.rw:2:", "price", "?? 0", "drop_nulls"]);
}

#[test]
fn a_failure_at_run_time_is_shown_at_its_place() {
    let project = project("table sales\nlet sizes = [1, 2, 3, 4, 5]\nsum(sizes[s.units] for s in sales)");
    for backend in ["interp", "llvm", "c"] {
        project.fails(&format!("run main.rw --backend {backend}"), 1, &["main.rw:3:", "index 10 is out of range"]);
    }
}

#[test]
fn a_wrong_call_has_status_2() {
    let project = project("table sales\nparam steps = 1\nsteps + len(sales)");
    for (arguments, phrase) in [
        ("", "Usage"),
        ("run", "PROGRAM"),
        ("prove --seed 1", "PROGRAM"),
        ("explian main.rw", "'explain'"),
        ("run absent.rw", "absent.rw"),
        ("run main.rw --format xml", "json"),
        ("run main.rw --threads 0", "--threads"),
        ("run main.rw --set steps", "NAME=VALUE"),
        ("run main.rw --set step=2", "steps"),
        ("run main.rw --set steps=many", "many"),
        ("run main.rw --table sale=other.csv", "did you mean `sales`?"),
    ] {
        project.fails(arguments, 2, &[phrase]);
    }
}

#[test]
fn options_supply_tables_params_and_missing_values() {
    let project = project("table sales\nparam scale = 1\nscale * sum(s.units ?? 100 for s in sales)")
        .with("2024/sales.tsv", "units\n1\n-999\n");
    assert_eq!(project.prints("run main.rw --set scale=-2"), "-34\n");
    assert_eq!(project.prints("run main.rw --data 2024"), "-998\n");
    assert_eq!(project.prints("run main.rw --table sales=2024/sales.tsv --null -999"), "101\n");
}

#[test]
fn a_module_is_found_from_the_file_that_uses_it() {
    let project = project("use \"lib/outer.rw\"\nouter.quadruple(5)")
        .with("lib/outer.rw", "use \"inner.rw\"\nfn quadruple(x) = inner.double(inner.double(x))")
        .with("lib/inner.rw", "fn double(x) = 2 * x");
    assert_eq!(project.prints("run main.rw"), "20\n");
    project.with("main.rw", "use \"inner.rw\"\n1").is_rejected(&["main.rw:1:", "cannot read the module inner.rw"]);
}

#[test]
fn a_result_has_three_forms() {
    let project = project("table sales\ntake(sales, 2)");
    let table = "store  units  price\n─────  ─────  ─────\nnorth      3    2.5\nsouth     10   null\n";
    let json = r#"[{"store":"north","units":3,"price":2.5},{"store":"south","units":10,"price":null}]"#;
    assert_eq!(project.prints("run main.rw"), table);
    assert_eq!(project.prints("run main.rw --format json").trim_end(), json);
    assert_eq!(project.prints("run main.rw --format csv"), "store,units,price\nnorth,3,2.5\nsouth,10,\n");
}

#[test]
fn nested_results_are_sections_in_a_table_and_columns_in_csv() {
    let project = project("{rows = 2, theta = {\"b\": 1 / 3, \"a\": 12.0}}");
    assert_eq!(project.prints("run main.rw"), "rows  2\ntheta\n  a  12.0\n  b   0.333333\n");
    assert_eq!(project.prints("run main.rw --format csv"), "rows,theta.a,theta.b\n2,12.0,0.3333333333333333\n");
}

#[test]
fn text_stays_text_in_a_spreadsheet_and_on_a_terminal() {
    let project = project("table t\n[r.note for r in t]").with("t.csv", "note\n=1+1\n-2\n\"a,b\"\n\x1b[2J\n");
    assert_eq!(project.prints("run main.rw --format csv"), "value\n'=1+1\n-2\n\"a,b\"\n\x1b[2J\n");
    assert_eq!(project.prints("run main.rw"), "=1+1\n-2\na,b\n\\u001b[2J\n");
    project.with("main.rw", "\"\x1b[2J\" + unknown").fails("run main.rw", 1, &["\\u001b[2J"]);
}

#[test]
fn a_file_takes_its_form_from_its_ending_and_survives_a_failed_run() {
    let project = project("param at = 0\n{x = [7][at]}");
    assert_eq!(project.prints("run main.rw -o out.json"), "");
    assert_eq!(project.read("out.json"), "{\"x\":7}\n");
    project.fails("run main.rw --set at=1 -o out.json", 1, &["out of range"]);
    assert_eq!(project.read("out.json"), "{\"x\":7}\n");
    project.prints("run main.rw -o out.json --format csv");
    assert_eq!(project.read("out.json"), "x\n7\n");
    project.fails("run main.rw -o absent/out.json", 1, &["cannot write to absent/out.json"]);
}

#[test]
fn a_closed_pipe_is_quiet() {
    let project = project("range(10)");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = project.command("run main.rw").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn timings_name_each_phase() {
    let finished = project("table sales\nsum(s.units for s in sales)").rw("run main.rw --timings");
    let timings: serde_json::Map<String, Value> = serde_json::from_str(&finished.stderr).unwrap();
    assert_eq!(timings.keys().collect::<Vec<_>>(), ["codegen", "execute", "load", "optimize"]);
    assert!(timings.values().all(Value::is_f64));
    assert_eq!(finished.stdout, "17\n");
}

#[test]
fn check_prints_the_type_and_runs_nothing() {
    let project = project("table sales\n{s.store: s.price for s in sales}");
    assert_eq!(project.prints("check main.rw"), "dict[string, real?]\n");
    project.fails("run main.rw", 1, &["repeated"]);
}

#[test]
fn explain_counts_scans_through_loops() {
    let program = "table sales\nvar x = 0.5\nfor _ in range(7) { x = sum(sin(x * s.units) for s in sales) }\nx";
    let project = project(program);
    assert!(project.prints("explain main.rw").contains("Scans\n  sales  7\n"));
    let as_written: Value = serde_json::from_str(&project.prints("explain main.rw -O0 --format json")).unwrap();
    assert_eq!(as_written["scans"]["sales"], 7);
    assert_eq!(as_written["steps"], Value::Array(Vec::new()));
}

#[test]
fn explain_opens_with_its_summary_and_goes_on_to_the_steps() {
    let project =
        project("table sales\nlet halved = [0.5 * s.units for s in sales]\n[x - sum(halved) for x in halved]");
    let explanation: Value = serde_json::from_str(&project.prints("explain main.rw --format json")).unwrap();
    let rule = explanation["steps"][0]["rule"].as_str().unwrap();
    let (text, summary) = (project.prints("explain main.rw"), project.prints("explain main.rw --format summary"));
    assert!([rule, " => ", "\nPlan\n"].iter().all(|phrase| text.contains(phrase)), "{text}");
    assert!(
        text.starts_with(&summary)
            && summary.contains("Scans")
            && !summary.contains(" => ")
            && !summary.contains("Plan"),
        "{summary}"
    );
}

#[test]
fn an_explanation_takes_its_form_from_the_ending_of_its_file() {
    let project = project("table sales\nsum(2 * s.units for s in sales)");
    project.prints("explain main.rw --analyze -o out.json");
    let explanation: Value = serde_json::from_str(&project.read("out.json")).unwrap();
    assert_eq!(explanation["analysis"]["loops"][0]["rows"], 3);
    for (backend, code) in [("auto", "define "), ("c", "int64_t")] {
        project.prints(&format!("explain main.rw --backend {backend} -o out.html"));
        assert!(["<html", code].iter().all(|phrase| project.read("out.html").contains(phrase)), "{backend}");
    }
}

#[test]
fn a_disabled_stage_takes_no_steps_and_changes_no_result() {
    let project = project("table sales\n[s.units - sum(r.units for r in sales) for s in sales]");
    let hoists = |options: &str| {
        project.prints(&format!("explain main.rw --format json {options}")).contains(r#""stage":"hoist""#)
    };
    assert!(hoists("") && !hoists("--disable hoist --disable factor_out"));
    assert_eq!(project.prints("run main.rw --disable hoist"), project.prints("run main.rw"));
    for command in ["run", "explain", "compile -o main.so", "repl"] {
        project.fails(&format!("{command} main.rw --disable hoits"), 2, &["did you mean `hoist`?"]);
    }
}

#[test]
fn each_command_has_examples_and_completions() {
    let project = project("");
    let scripts = ["bash", "zsh", "fish"].map(|shell| project.prints(&format!("completions {shell}")));
    for command in ["run", "repl", "check", "explain", "compile", "prove", "fuzz", "completions"] {
        assert!(project.prints(&format!("{command} --help")).contains(&format!("Examples:\n  rw {command}")));
        assert!(scripts.iter().all(|script| script.contains(command) && script.contains("analyze")));
    }
}

#[test]
fn a_short_campaign_finds_no_fault() {
    let summary = project("").prints("fuzz --seed 1 --programs 20");
    assert!(summary.contains(" agreed\n") && summary.contains("Fold(Add)"), "{summary}");
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    // Terms of very different sizes, so that any other order of addition rounds differently.
    let row = |row: u32| format!("{},{:e}\n", row * 7 % 1000, f64::from(row).sin() * 10f64.powi(row as i32 % 9));
    let facts: String = (0..300_000).map(row).collect();
    let weights: String = (0..1000).map(|key| format!("{key},{}\n", 1.0 / f64::from(key + 1))).collect();
    let project = project(
        "table facts\ntable weights\n\
         {total = sum(r.x for r in facts), groups = sum({r.k % 3: r.x} for r in facts),\n\
          joined = sum(r.x * r.w for r in join(facts, weights))}",
    );
    let project = project.with("facts.csv", &format!("k,x\n{facts}")).with("weights.csv", &format!("k,w\n{weights}"));
    for backend in ["llvm", "c"] {
        let result =
            |threads| project.prints(&format!("run main.rw --backend {backend} --format json --threads {threads}"));
        assert_eq!(result(1), result(8), "{backend}");
    }
}
