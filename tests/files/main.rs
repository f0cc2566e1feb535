//! Programs on columnar files, and results written to files, as a user runs them.

mod columnar;
mod nested;
mod written;

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_ipc::writer::FileWriter;
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use tempfile::TempDir;

const COLUMNAR: [&str; 2] = ["parquet", "arrow"];
const MODES: [&str; 4] = ["--backend interp -O0", "--backend interp", "--backend llvm", "--backend c"];

struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a table in groups of two rows.
    fn with(self, stem: &str, ending: &str, columns: &[(&str, ArrayRef)]) -> Folder {
        let columns = columns.iter().map(|(name, column)| (name, column.clone(), true));
        let batch = RecordBatch::try_from_iter_with_nullable(columns).unwrap();
        let path = self.path(stem).with_extension(ending);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let file = File::create(path).unwrap();
        if ending == "parquet" {
            let properties = WriterProperties::builder().set_max_row_group_row_count(Some(2)).build();
            let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties)).unwrap();
            writer.write(&batch).unwrap();
            writer.close().unwrap();
        } else {
            let mut writer = FileWriter::try_new(file, &batch.schema()).unwrap();
            for start in (0..batch.num_rows()).step_by(2) {
                writer.write(&batch.slice(start, 2.min(batch.num_rows() - start))).unwrap();
            }
            writer.finish().unwrap();
        }
        self
    }

    fn command(&self, program: &str, arguments: &str) -> Command {
        fs::write(self.path("main.rw"), program).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_rw"));
        command.current_dir(&self.0).env("RW_CACHE", "off").args(arguments.split_whitespace()).arg("main.rw");
        command
    }

    #[track_caller]
    fn prints(&self, program: &str, arguments: &str) -> String {
        let output = self.command(program, arguments).output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().into()
    }

    #[track_caller]
    fn gives(&self, program: &str, json: &str) {
        for mode in MODES {
            assert_eq!(self.prints(program, &format!("run --format json {mode}")), json, "{mode}");
        }
    }

    #[track_caller]
    fn fails(&self, program: &str, arguments: &str, status: i32, phrase: &str) {
        let output = self.command(program, arguments).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(status) && said.contains(phrase),
            "{arguments}: {}: {said}",
            output.status
        );
    }
}
