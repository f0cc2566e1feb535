//! One case, run through the `rw` binary.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;

use libtest_mimic::Failed;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::TempDir;

use crate::header::{Expected, Header, Mode, NAIVE, Table};
use crate::json::difference;
use crate::plan::Explanation;

const PROGRAM: &str = "case.rw";

pub struct Case {
    pub header: Header,
    path: PathBuf,
    text: String,
    /// The program and its tables, written once for all modes.
    folder: OnceLock<Result<TempDir, Failed>>,
    as_written: OnceLock<Result<Value, Failed>>,
}

impl Case {
    pub fn read(path: &Path) -> Result<Case, Failed> {
        let text = fs::read_to_string(path)?;
        let header = Header::parse(&text)?;
        Ok(Case { header, path: path.to_owned(), text, folder: OnceLock::new(), as_written: OnceLock::new() })
    }

    pub fn check_result(&self, mode: Mode) -> Result<(), Failed> {
        let output = self.rw("run", mode.arguments)?;
        let expected = match &self.header.expected {
            Expected::Error(words) => return check_error(&output, words),
            Expected::Result(value) => value,
            Expected::AsWritten => {
                let result = self.as_written.get_or_init(|| printed_json(&self.rw("run", NAIVE.arguments)?));
                result.as_ref().map_err(Failed::clone)?
            }
        };
        match difference(expected, &printed_json(&output)?, self.header.tolerance, "result") {
            Some(difference) => Err(difference.into()),
            None => Ok(()),
        }
    }

    pub fn check_plan(&self) -> Result<(), Failed> {
        let explanation: Explanation = printed_json(&self.rw("explain", &[])?)?;
        let broken: Vec<_> = self.header.plan.iter().filter(|assertion| !explanation.satisfies(assertion)).collect();
        if broken.is_empty() { Ok(()) } else { Err(format!("{broken:?} failed on:\n{}", explanation.summary()).into()) }
    }

    fn rw(&self, command: &str, arguments: &[&str]) -> Result<Output, Failed> {
        let folder = self.folder.get_or_init(|| self.write_folder()).as_ref().map_err(Failed::clone)?;
        let mut rw = rw_in(folder.path());
        rw.args([command, PROGRAM, "--format", "json"]).args(arguments).args(&self.header.arguments);
        if let Some(data) = &self.header.data {
            rw.arg("--data").arg(self.path.with_file_name(data));
        }
        Ok(rw.output()?)
    }

    fn write_folder(&self) -> Result<TempDir, Failed> {
        let folder = TempDir::new()?;
        // Without its comments, a quoted source line cannot supply the words that an error must have.
        let code = self.text.lines().flat_map(|line| [if line.starts_with('#') { "" } else { line }, "\n"]);
        fs::write(folder.path().join(PROGRAM), code.collect::<String>())?;
        for (name, table) in &self.header.tables {
            let file = format!("{name}.csv");
            match table {
                Table::Csv(text) => fs::write(folder.path().join(file), text)?,
                Table::Generated(program) => {
                    let generator = format!("generate_{name}.rw");
                    fs::write(folder.path().join(&generator), program)?;
                    succeeded(&rw_in(folder.path()).args(["run", &generator, "-O0", "-o", &file]).output()?)?;
                }
            }
        }
        Ok(folder)
    }
}

fn rw_in(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rw"));
    command.current_dir(folder);
    command
}

fn succeeded(output: &Output) -> Result<(), Failed> {
    if output.status.success() {
        return Ok(());
    }
    Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into())
}

fn printed_json<T: DeserializeOwned>(output: &Output) -> Result<T, Failed> {
    succeeded(output)?;
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn check_error(output: &Output, words: &[String]) -> Result<(), Failed> {
    let message = String::from_utf8_lossy(&output.stderr);
    let has_word = |word: &String| message.to_lowercase().contains(&word.to_lowercase());
    if output.status.code() == Some(1) && words.iter().all(has_word) {
        return Ok(());
    }
    Err(format!("expected exit status 1 and the words {words:?}, but got {}\n{message}", output.status).into())
}
