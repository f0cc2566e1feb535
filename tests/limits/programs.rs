use std::fs::File;
use std::process::Command;

use crate::joined;
use crate::support::{BACKENDS, Finish, Folder};

const CAPS: [&str; 2] = ["-v", "-d"];

fn folder(program: &str) -> Folder {
    Folder::with(&[("main.rw", program), ("t.csv", "k,x\n1,0.5\n2,1.5\n")])
}

/// `rw` under a cap of 1 GB.
fn capped(folder: &Folder, cap: &str, arguments: &str) -> Command {
    let mut shell = folder.command("sh", "-c");
    shell.arg(format!("ulimit {cap} 1000000 && exec \"$0\" {arguments}")).arg(env!("CARGO_BIN_EXE_rw"));
    shell
}

#[test]
fn an_ordinary_program_runs_under_a_cap() {
    let folder = folder("table t\nsum(r.k + i for r in t for i in range(1000))");
    for cap in CAPS {
        for backend in ["interp", "llvm", "c"] {
            let arguments = format!("run main.rw --backend {backend} --threads 32");
            assert_eq!(capped(&folder, cap, &arguments).prints(), "1002000\n");
        }
    }
}

#[test]
fn a_program_of_a_gigabyte_is_refused_however_it_comes() {
    let folder = folder("use \"huge.rw\"\n1");
    File::create(folder.path("huge.rw")).unwrap().set_len(1 << 30).unwrap();
    folder.write("lines.rw", &format!("[\n{}", "1000000000,\n".repeat(400_000)));
    for cap in CAPS {
        for arguments in ["run huge.rw", "run main.rw", "repl < huge.rw", "repl < lines.rw"] {
            capped(&folder, cap, arguments).fails(1, &["larger than 4 MB"]);
        }
    }
}

#[test]
fn a_program_past_a_limit_is_refused_briefly() {
    let calls = |count, body: &dyn Fn(usize) -> String| {
        let functions = joined(0..count, "\n", |at| format!("fn f{}(x) = {}", at + 1, body(at)));
        format!("fn f0(x) = x\n{functions}\nf{count}(1)")
    };
    let refusals = [
        (format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000)), "main.rw:1:201"),
        (format!("{}1", "1 + ".repeat(100_000)), "nested too deeply"),
        (format!("{}1", "if true then 1 else ".repeat(10_000)), "nested too deeply"),
        (format!("[{}]", "1,".repeat(600_000)), "too large to compile"),
        ("/* ".repeat(500_000), "starts nothing"),
        (format!("table t\nvar s = t[0].x\n{}s", "s = sin(s)\n".repeat(11_000)), "too long a chain"),
        (format!("let a = 1\n{}a", "let a = (a, a)\n".repeat(60)), "type of this value is too large"),
        (format!("let a = 1\n{}a", "let a = [a]\n".repeat(300)), "type of this value is too large"),
        (calls(5000, &|at| format!("f{at}(x) + 1")), "nested too deeply"),
        (calls(60, &|at| format!("f{at}(x) + f{at}(x)")), "too large to compile"),
    ];
    for (program, words) in refusals {
        let output = capped(&folder(&program), "-v", "run main.rw").output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(words), "{program:.60}: {message:.600}");
        assert!(message.len() < 2000, "{program:.60}");
    }
}

#[test]
fn a_program_just_within_the_limits_fits_the_stack() {
    let branches = joined(0..390, "", |at| format!("if r.k == {at} then {} else ", 3 * at));
    let programs = [
        (format!("table t\nsum({branches}0 for r in t)"), "9\n"),
        (format!("table t\nvar s = t[0].x\n{}floor(s)", "s = sin(s)\n".repeat(9900)), "0\n"),
    ];
    for (program, result) in programs {
        let folder = folder(&program);
        for backend in BACKENDS.into_iter().chain(["interp"]) {
            assert_eq!(folder.rw(&format!("run main.rw --backend {backend}")).prints(), result);
        }
    }
}

#[test]
fn a_huge_constant_is_left_to_the_run() {
    let doubled = |times| format!("let s = \"ab\"\n{}", "let s = concat(s, s)\n".repeat(times));
    let grown = doubled(18) + &"let s = concat(s, \"c\")\n".repeat(3000);
    for program in [doubled(60) + "s", grown + "s", "sum(i % 7 for i in range(1_000_000_000_000))".into()] {
        let plan = capped(&folder(&program), "-v", "explain main.rw").prints();
        assert!(plan.contains("concat") || plan.contains("sum"), "{plan:.200}");
    }
}

#[test]
fn rules_past_their_budget_leave_a_right_plan_and_a_line_in_explain() {
    let folder = folder("table t\nrule pad(a: real): a => a * 1.5 - a * 0.5\nsum(r.x * r.x + r.x for r in t)");
    assert_eq!(folder.rw("run main.rw").prints(), "4.5\n");
    assert!(folder.rw("explain main.rw --format summary").prints().contains("reached its budget"));
}

#[test]
fn a_rule_past_the_solvers_budget_is_refused() {
    let rule = "rule cubes(a: int, b: int, c: int): a * a * a + b * b * b + c * c * c == 33 => false";
    folder(&format!("{rule}\n1")).rw("run main.rw").fails(1, &["cubes", "neither proved nor refuted"]);
}
