//! The interactive shell, through a pipe and through a pseudo-terminal.

mod pipe;
mod terminal;

use std::fs;
use std::process::Command;

use tempfile::TempDir;

const SALES: &str = "store,units,price\nnorth,3,2.5\nsouth,10,\nnorth,4,0.125\n";
/// It does not end in any time that a test has.
const ENDLESS: &str = "do { var z = 0.5; while z < 2 { z = sin(z) }; z }";
/// Two terms that the rule `factor_out` makes equal.
const SCALED: &str = "sum(2.0 * s.units for s in sales)";
const FACTORED: &str = "2.0 * sum(real(s.units) for s in sales)";

/// A folder that holds `sales.csv`, and the user's history and cache.
struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        folder.write("sales.csv", SALES);
        folder
    }

    fn write(&self, name: &str, text: &str) -> &Folder {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    fn rw(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rw"));
        command.current_dir(&self.0).args(arguments.split_whitespace());
        command.env("XDG_STATE_HOME", self.0.path().join(".state")).env("RW_CACHE", "off");
        command.env("TERM", "xterm").env_remove("NO_COLOR");
        command
    }
}

#[track_caller]
fn assert_has(text: &str, phrases: &[&str]) {
    let mut rest = text;
    for phrase in phrases {
        let Some((_, after)) = rest.split_once(phrase) else { panic!("expected {phrase:?}, in order, in:\n{text}") };
        rest = after;
    }
}

/// Each command, in an order in which it works, with a phrase of its answer.
fn tour() -> Vec<(String, &'static str)> {
    let why = format!(":why {SCALED} == {FACTORED}");
    let inputs = [
        (":load sales.csv", "sales: 3 rows of store, units, price"),
        (":tables", "sales.csv"),
        (&format!(":type {SCALED}"), "real"),
        (":run", "34.0"),
        (":time", "codegen"),
        (":ir", "sum("),
        (":plan", "units"),
        (":cost", "as planned\n\nScans\n  sales  1"),
        (":explain", "Plan"),
        (":llvm", "define "),
        (":c", "int64_t"),
        (":egraph", "digraph"),
        (":check", "c       agrees"),
        (":prove", "checked on all tables"),
        (":apply factor_out", "2.0 * sum("),
        (&why, "factor_out"),
        (":steps sum(x for x in [2 * s.units for s in sales]) / sum(s.units for s in sales)", "cost"),
        (":step", "Step 1 of"),
        (":back", "first step"),
        (":rules factor_out", "rule factor_out("),
        (":disable hoist", "Off: hoist."),
        (":enable hoist", "Every rule is on."),
        (":backend c", "The back end is c."),
        (":rows 7", "up to 7"),
        (":help why", "chain of rules"),
    ];
    inputs.map(|(input, phrase)| (input.to_owned(), phrase)).into()
}
