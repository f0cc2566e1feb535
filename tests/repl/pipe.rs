//! Scripts on standard input.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::{ENDLESS, Folder, SCALED, assert_has, tour};

impl Folder {
    /// The exit status, standard output and standard error.
    fn script(&self, arguments: &str, script: &str) -> (Option<i32>, String, String) {
        self.write(".script", script);
        let input = std::fs::File::open(self.0.path().join(".script")).unwrap();
        let output = self.rw(&format!("repl {arguments}")).stdin(input).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        (output.status.code(), stdout, stderr)
    }

    #[track_caller]
    fn answers(&self, arguments: &str, script: &str) -> String {
        let (status, stdout, stderr) = self.script(arguments, script);
        assert_eq!((status, stderr.as_str()), (Some(0), ""), "{stdout}");
        stdout
    }
}

#[track_caller]
fn answers(script: &str) -> String {
    Folder::new().answers("", script)
}

/// Gives standard output.
#[track_caller]
fn complains(script: &str, phrases: &[&str]) -> String {
    let (status, stdout, stderr) = Folder::new().script("", script);
    assert_eq!(status, Some(1), "{stdout}{stderr}");
    assert_has(&stderr, phrases);
    stdout
}

#[test]
fn every_command_answers_and_has_help() {
    let (inputs, phrases): (Vec<_>, Vec<_>) = tour().into_iter().unzip();
    assert_has(&answers(&inputs.join("\n")), &phrases);
    let help = answers(":help");
    for name in help.lines().filter(|line| line.starts_with(':')).filter_map(|line| line.split(' ').next()) {
        assert!(name == ":quit" || inputs.iter().any(|input| input.split(' ').next() == Some(name)), "{name}");
        assert!(answers(&format!(":help {name}")).starts_with(name));
    }
    assert_eq!(answers("1\n:quit\n2"), "1\n");
}

#[test]
fn definitions_persist_and_can_be_replaced() {
    let script = "let a = 2\nfn f(x) = a * x\nlet a = 10\nf(a)\nvar n = 0\nfor i in range(4) {\n  n += i\n}\n\
                  let before = n\nn += 1\n(before, n) == (6, 7)\nparam p = 1\np\nuse \"util.rw\"\nutil.double(p)\n\
                  if n > 9 {\n n = 0\n}\nelse {\n n = -1\n}\nif n < 0\nthen \"below\"\nelse \"above\"";
    let folder = Folder::new();
    folder.write("util.rw", "fn double(x) = 2 * x");
    assert_eq!(folder.answers("--set p=4", script), "20\ntrue\n4\n8\nbelow\n");
    assert_eq!(answers("fn f(x) = x + 1\nf"), "fn f(x) = x + 1\n");
}

#[test]
fn a_failed_input_changes_nothing_and_points_at_itself() {
    let script =
        "var total = 1\ntotal = 2; totla\nlet total = 5; [1][total]\n:load t = absent.csv\nt\n(1 +\n:type total\ntotal";
    let phrases =
        ["input 2:1:12", "did you mean `total`?", "input 3:1:", "absent.csv", "unknown name `t`", "never closed"];
    assert_eq!(complains(script, &phrases), "int\n1\n");
    complains("fn f(xs) = xs[5]\nf([1])", &["input 1:1:"]);
    complains("let total = 1\ntotla", &["did you mean `total`?"]);
}

#[test]
fn a_wrong_command_gets_advice() {
    for (script, phrase) in [
        (":laod x", "did you mean `:load`?"),
        (":st", "`:steps` or `:step`"),
        (":plan", "no expression yet"),
        (":backend lvm", "did you mean `llvm`?"),
        (":disable hoits", "did you mean `hoist`?"),
        (":enable hoits", "did you mean `hoist`?"),
        (":disable factorise\n:enable factor_out", ":enable factorise"),
        (":apply factor_ot 1", "did you mean `factor_out`?"),
        (":why 1", ":why A == B"),
        (":rows 0", ":rows all"),
        (":load", "needs a path"),
        (":load sales.csv\n:tables sale", "did you mean `sales`?"),
        (":back", ":step EXPR"),
    ] {
        complains(script, &[phrase]);
    }
}

#[test]
fn a_bound_draw_is_one_value() {
    let folder = Folder::new();
    folder.write("noise.rw", "let z = normal(0, 1)").write("main.rw", "let m = normal(0, 1)\nm");
    let script =
        ":run\nlet u = uniform(0, 1)\nuse \"noise.rw\"\nu + noise.z\nlet v = uniform(0, 1)\nu + noise.z\nu == v";
    let printed = folder.answers("main.rw --seed 3", script);
    let [_, drawn, first, second, "false"] = printed.lines().collect::<Vec<_>>()[..] else { panic!("{printed}") };
    assert_eq!(first, second);
    assert_eq!(folder.rw("run main.rw --seed 3").output().unwrap().stdout, format!("{drawn}\n").as_bytes());
}

#[test]
fn an_answer_waits_only_for_the_definitions_that_it_uses() {
    assert_eq!(answers(&format!("let x = {ENDLESS}\nvar y = x + 1.0\nsum(x for x in range(4))")), "6\n");
}

#[test]
fn tables_load_from_files_and_folders() {
    let folder = Folder::new();
    folder.write("all/a.csv", "x\n1\n").write("all/b 2.csv", "x\n2\n3\n").write("zip.csv", "code\n315\n");
    let script = ":load all\n:load parts = \"all\"\n(len(a), len(b_2), len(parts), len(z)) == (1, 2, 3, 1)\n\
                  let first = z[0].code\ntable z { code: string }\n:type first\n:load a = sales.csv\nlen(a)\n:tables a";
    let phrases =
        ["z: 1 row", "a: 1 row", "b_2: 2 rows", "parts: 3 rows", "true\nstring\n", "3\n", "price   real?         1"];
    assert_has(&folder.answers("--table z=zip.csv", script), &phrases);
}

#[test]
fn a_table_is_decoded_once_until_its_file_changes() {
    let folder = Folder::new();
    let mut child = folder.rw("repl").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut lines) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut ask = |input: &str| {
        writeln!(stdin, "{input}").unwrap();
        lines.next().unwrap().unwrap()
    };
    assert_eq!(ask(&format!("table sales\n{SCALED}")), "34.0");
    assert_eq!(ask(":time"), "34.0");
    assert_has(&ask(""), &["load 0.0,"]);
    folder.write("sales.csv", "units\n100\n");
    assert_eq!(ask(":run"), "200.0");
    std::fs::remove_file(folder.0.path().join("sales.csv")).unwrap();
    assert_eq!(ask("sum(sales for sales in range(3))\n:quit"), "3");
    assert!(child.wait().unwrap().success());
}

#[test]
fn the_options_of_the_command_line_apply() {
    let folder = Folder::new();
    folder.write("main.rw", &format!("table sales\nparam k = 1\nk * {SCALED}"));
    let printed =
        folder.answers("main.rw --set k=2 --backend c --threads 1 --disable hoist", ":run\n:backend\n:disable");
    assert_has(&printed, &["Loaded main.rw", "68.0\n", "is c.", "Off: hoist."]);
    for wrong in ["main.rw --set j=2", "absent.rw", "--disable nothing"] {
        assert_eq!(folder.script(wrong, "1").0, Some(2), "{wrong}");
    }
}

#[test]
fn rules_are_proved_kept_and_replaced() {
    let script = ":load sales.csv\nrule twice(a: real): abs(abs(a))\n  => abs(a)\n:apply twice [abs(abs(s.units / 2)) for s in sales]\n\
                  rule twice(a: int): a + a => 2 * a\n  where a > 0\n:rules twice\n:prove twice\n:prove factor_out";
    assert_has(&answers(script), &["twice", "where a > 0", "twice: proved", "factor_out: proved"]);
    let script = "rule wrong(a: int): a // 2 * 2 => a\n:prove rule tried(a: int): a + 0 => a\n:rules tried";
    assert_has(&complains(script, &["`wrong` is false", "no rule or stage `tried`"]), &["tried: proved"]);
    let script = format!(
        "table sales\n:prove {SCALED} == sum(1.0 * s.units + s.units for s in sales)\n:prove {SCALED} == real(len(sales))"
    );
    assert_has(&complains(&script, &["1 refuted"]), &["checked on all tables", "false", "left:"]);
}

#[test]
fn a_program_can_be_loaded_again_and_a_module_brings_its_rules() {
    let folder = Folder::new();
    folder.write("laws.rw", "rule sign(a: real): abs(abs(a)) => abs(a)");
    folder.write("main.rw", "use \"laws.rw\"\ntable sales\nrule twice(a: int): a + a => 2 * a\nlen(sales)");
    let script = ":load main.rw\n:load main.rw\n:run\n:steps [abs(abs(s.units / 2)) for s in sales]";
    assert_has(&folder.answers("", script), &["\n3\n", "user: sign"]);
}

#[test]
fn stepping_goes_forward_and_back() {
    let printed = answers(
        "table sales\n:step sum(x for x in [2 * s.units for s in sales]) / sum(s.units for s in sales)\nn\nb\n\n:back\nb\nq\nlet n = 7\nn",
    );
    assert_has(&printed, &["Step 1 of", "Step 2 of", "Step 1 of", "Step 2 of", "Step 1 of", "first step.\n7\n"]);
}

#[test]
fn applied_rules_chain_until_another_expression_is_given() {
    let script =
        "table sales\n:type sum(2.0 * (len(sales) / 2 * s.units) for s in sales)\n:apply factor_out\n:apply factor_out";
    let stdout = complains(&format!("{script}\n:type 1 + len(sales)\n:apply factor_out"), &["factor_out"]);
    assert_eq!(stdout.matches("factor_out").count(), 2, "{stdout}");
}

#[test]
fn long_results_are_cut_and_say_so() {
    assert!(answers("range(100)").ends_with("39\n… 60 more rows\n"));
    assert!(answers(":rows all\nrange(100)").ends_with("98\n99\n"));
    assert!(answers(":rows 1\ntable sales\nsales").ends_with("north      3    2.5\n… 2 more rows\n"));
    assert!(answers("[[{a = j} for j in range(30)] for i in range(30)]").ends_with(" more lines\n"));
}

#[test]
fn text_stays_text() {
    let folder = Folder::new();
    folder.write("t.csv", "\x1b[2Jname\n\x1b]0;title\x07\n");
    let (_, stdout, stderr) = folder.script("", ":load t.csv\nt\n:tables\n:type t\n:plan t\nt[0].x\n:load \x1b[2J");
    assert!(stdout.contains("\\u001b[2Jname") && !(stdout + &stderr).contains(['\x1b', '\x07']));
}

/// Each `rw>` or `...` line of the manual's transcript is an input, and the other lines are the answers.
#[test]
fn the_transcript_in_the_manual_is_true() {
    let transcript = include_str!("../../docs/repl.md").split("```").find_map(|block| block.strip_prefix("text\n"));
    let (mut script, mut expected) = (String::new(), String::new());
    for line in transcript.unwrap().lines() {
        match line.strip_prefix("rw> ").or(line.strip_prefix("... ")) {
            Some(input) => script.extend([input, "\n"]),
            None => expected.extend([line, "\n"]),
        }
    }
    assert_eq!(answers(&script), expected);
}

#[test]
fn an_assignment_that_fails_leaves_its_var_as_it_was() {
    assert_eq!(complains("var a = 41\na += 1 // 0\na + 1\n", &["divided by zero"]), "42\n");
}
