//! The directives in a case's comments.

use std::path::PathBuf;

use libtest_mimic::Failed;
use serde_json::Value;

use crate::plan::Assertion;

/// One way to run a program.
#[derive(Clone, Copy, PartialEq)]
pub struct Mode {
    pub name: &'static str,
    pub arguments: &'static [&'static str],
}

/// What a program means.
pub const NAIVE: Mode = Mode { name: "naive", arguments: &["--backend", "interp", "-O0"] };
const OPTIMISED: [Mode; 3] = [
    Mode { name: "interp", arguments: &["--backend", "interp"] },
    Mode { name: "llvm", arguments: &["--backend", "llvm"] },
    Mode { name: "c", arguments: &["--backend", "c"] },
];
const UNOPTIMISED: [Mode; 2] = [NAIVE, Mode { name: "naive-llvm", arguments: &["--backend", "llvm", "-O0"] }];

pub enum Expected {
    Result(Value),
    /// Exit status 1, and a message with each of these words.
    Error(Vec<String>),
    /// Whatever [`NAIVE`] gives.
    AsWritten,
}

pub enum Table {
    Csv(String),
    /// A program whose result is the table.
    Generated(String),
}

pub struct Header {
    pub expected: Expected,
    pub tolerance: f64,
    pub arguments: Vec<String>,
    pub data: Option<PathBuf>,
    pub tables: Vec<(String, Table)>,
    pub modes: Vec<Mode>,
    pub plan: Vec<Assertion>,
}

impl Header {
    pub fn parse(text: &str) -> Result<Header, Failed> {
        let (mut expected, mut tolerance, mut data, mut modes) = (None, 1e-9, None, None);
        let (mut arguments, mut tables, mut plan) = (Vec::new(), Vec::new(), Vec::new());
        for (key, value) in directives(text) {
            let words = || value.split_whitespace().map(String::from);
            match *key.split(' ').collect::<Vec<_>>() {
                ["expect"] if value == "as written" => expected = Some(Expected::AsWritten),
                ["expect"] => expected = Some(Expected::Result(serde_json::from_str(&value)?)),
                ["error"] => expected = Some(Expected::Error(words().collect())),
                ["tolerance"] => tolerance = value.parse()?,
                ["args"] => arguments.extend(shlex::split(&value).ok_or("`args` has an open quote")?),
                ["data"] => data = Some(PathBuf::from(value)),
                ["modes"] => modes = Some(words().map(|name| mode(&name)).collect::<Result<_, _>>()?),
                ["table", name] => tables.push((name.to_owned(), Table::Csv(value + "\n"))),
                ["generate", name] => tables.push((name.to_owned(), Table::Generated(value))),
                ["scans"] => plan.push(Assertion::Scans(serde_json::from_str(&value)?)),
                ["scans", "at", "most"] => plan.push(Assertion::ScansAtMost(serde_json::from_str(&value)?)),
                ["plan", "has"] => plan.push(Assertion::Has(value)),
                ["plan", "lacks"] => plan.push(Assertion::Lacks(value)),
                ["rules"] => plan.extend(words().map(Assertion::Uses)),
                ["no", "rules"] => plan.extend(words().map(Assertion::Avoids)),
                _ => return Err(format!("`{key}` is not a directive; start a comment with a capital").into()),
            }
        }
        let expected = expected.ok_or("a case needs `expect` or `error`")?;
        let unoptimised = if data.is_some() { &[][..] } else { &UNOPTIMISED };
        let mut modes: Vec<Mode> = modes.unwrap_or_else(|| [unoptimised, &OPTIMISED].concat());
        modes.retain(|&mode| mode != NAIVE || !matches!(expected, Expected::AsWritten));
        Ok(Header { expected, tolerance, arguments, data, tables, modes, plan })
    }
}

fn mode(name: &str) -> Result<Mode, String> {
    UNOPTIMISED.into_iter().chain(OPTIMISED).find(|mode| mode.name == name).ok_or(format!("there is no mode `{name}`"))
}

/// Each `# key: value` that starts a line, with the lines that continue it.
fn directives(text: &str) -> Vec<(&str, String)> {
    let is_key = |key: &str| {
        key.starts_with(char::is_lowercase)
            && key.split(' ').count() <= 3
            && key.chars().all(|c| c.is_alphanumeric() || "_ ".contains(c))
    };
    let mut found = Vec::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some((key, first)) = line.strip_prefix("# ").and_then(|comment| comment.split_once(':'))
            && is_key(key)
        {
            let mut parts = Vec::from_iter(Some(first.trim()).filter(|first| !first.is_empty()));
            while let Some(more) = lines.next_if(|line| line.starts_with("#   ")) {
                parts.push(&more["#   ".len()..]);
            }
            found.push((key, parts.join("\n")));
        }
    }
    found
}
