//! Runs the system's compiler and other tools, in a temporary folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use rw_lower::CompileError;
use tempfile::TempDir;

/// The command in `$CC`, or else `cc`. The flags in `$CC` come after these, and so override them.
pub fn compiler(flags: &[&str]) -> Command {
    let line = std::env::var("CC").unwrap_or_default();
    let mut words = line.split_whitespace().peekable();
    let program = words.next().unwrap_or("cc");
    // A relative path would be looked for in the workshop.
    let path = program.contains('/').then(|| std::path::absolute(program).ok()).flatten();
    let mut command = Command::new(path.unwrap_or_else(|| program.into()));
    // As in `ccache gcc`.
    let wrapped = std::iter::from_fn(|| words.next_if(|word| !word.starts_with('-')));
    command.args(wrapped).args(flags).args(words);
    command
}

pub struct Workshop(TempDir);

fn unusable(cause: std::io::Error) -> CompileError {
    CompileError(format!("cannot use a temporary folder: {cause}"))
}

impl Workshop {
    pub fn new() -> Result<Workshop, CompileError> {
        tempfile::tempdir().map(Workshop).map_err(unusable)
    }

    /// Gives the file's whole path.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, CompileError> {
        let path = self.0.path().join(name);
        std::fs::write(&path, bytes).map(|()| path).map_err(unusable)
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, CompileError> {
        std::fs::read(self.0.path().join(name)).map_err(unusable)
    }

    /// Gives what the tool prints.
    pub fn run(&self, command: &mut Command) -> Result<String, CompileError> {
        let tool = Path::new(command.get_program()).display().to_string();
        let output = command.current_dir(&self.0).output().map_err(|cause| {
            CompileError(format!("cannot run `{tool}`: {cause}; install gcc or clang, or name a C compiler in CC"))
        })?;
        if !output.status.success() {
            return Err(CompileError(format!("`{tool}` failed:\n{}", String::from_utf8_lossy(&output.stderr))));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
