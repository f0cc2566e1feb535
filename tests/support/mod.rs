//! A temporary folder to call `rw` in.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

pub const BACKENDS: [&str; 2] = ["llvm", "c"];

pub struct Folder(TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, program: impl Into<PathBuf>, arguments: &str) -> Command {
        let mut command = Command::new(program.into());
        command.current_dir(&self.0).env("RW_CACHE", self.path("cache")).args(arguments.split_whitespace());
        command
    }

    pub fn rw(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_rw"), arguments)
    }
}

pub trait Finish {
    /// Succeeds silently, and gives its output.
    fn prints(&mut self) -> String;

    fn fails(&mut self, status: i32, words: &[&str]);
}

impl Finish for Command {
    #[track_caller]
    fn prints(&mut self) -> String {
        let output = self.output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && message.is_empty(), "{self:?}: {}\n{message}", output.status);
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn fails(&mut self, status: i32, words: &[&str]) {
        let output = self.output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{message}");
        assert!(words.iter().all(|word| message.contains(word)), "expected {words:?} in: {message}");
    }
}
