//! `-o`: every format, and files that are written whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::{COLUMNAR, Folder};

const ENDINGS: [&str; 9] = ["csv", "tsv", "csv.gz", "tsv.zst", "jsonl", "jsonl.gz", "jsonl.zst", "parquet", "arrow"];
const SCALARS: &str = r#"[{n = 40000000000000001 + i, x = 0.1 * i, whole = 2.0, odd = [-1.0 / 0.0, 1.5][i],
    ok = i > 0, s = ["a, \"b\"\né", " c\t"][i],
    day = date("2013-01-31"), at = timestamp("2013-01-31 00:00:00"), gap = if i > 0 then 3 else null} for i in range(2)]"#;
const NESTED: &str = r#"[{xs = range(i), point = {x = 0.5, names = ["a" for j in range(i)]},
    maybe = if i > 0 then {y = i} else null} for i in range(3)]"#;
const MANY: &str = "[{i = i, x = sin(i)} for i in range(50000)]";
const TABLE: &str = "table t\nt";

fn names(folder: &Folder) -> Vec<String> {
    let entries = fs::read_dir(&folder.0).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn read(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path(name)).unwrap()
}

#[track_caller]
fn reads_back(program: &str, ending: &str) {
    let folder = Folder::new();
    folder.prints(program, &format!("run -o t.{ending}"));
    let row_type = |program: &str| folder.prints(&format!("{program}[0]"), "check");
    assert_eq!(row_type(TABLE), row_type(program), "{ending}");
    assert_eq!(folder.prints(TABLE, "run --format json"), folder.prints(program, "run --format json"), "{ending}");
}

#[test]
fn a_table_reads_back_the_same_from_every_format() {
    ENDINGS.iter().for_each(|ending| reads_back(SCALARS, ending));
}

#[test]
fn columnar_files_keep_nested_values_and_the_types_of_an_empty_table() {
    for ending in COLUMNAR {
        reads_back(NESTED, ending);
        reads_back(r#"[{n = i, s = "a", day = date("2013-01-31"), xs = range(i)} for i in range(3) if i > 5]"#, ending);
        reads_back("[{i = i} for i in range(70000)]", ending);
    }
}

#[test]
fn any_result_is_a_table_whose_columns_have_distinct_names() {
    let results = [
        ("3", r#"[{"value":3}]"#),
        (r#"{"b": 1, "a": 2}"#, r#"[{"key":"a","value":2},{"key":"b","value":1}]"#),
        ("{i: {n = 2 * i} for i in range(1, 2)}", r#"[{"key":1,"n":2}]"#),
    ];
    for ending in ["csv", "jsonl", "parquet", "arrow"] {
        let folder = Folder::new();
        for (program, table) in results {
            folder.prints(program, &format!("run -o t.{ending}"));
            assert_eq!(folder.prints(TABLE, "run --format json"), table, "{ending}");
        }
    }
    let clashing = "{i: {key = 2 * i} for i in range(1, 2)}";
    assert_eq!(Folder::new().prints(clashing, "run --format csv"), "key,value.key\n1,2");
    assert_eq!(Folder::new().prints(clashing, "run --format jsonl"), r#"{"key":1,"value":{"key":2}}"#);
}

#[test]
fn a_file_that_cannot_be_written_is_refused_before_the_run() {
    let (folder, failing) = (Folder::new(), "[1][len(range(5))]");
    for name in ["out.xlsx", "out.parquet.gz", "out.gz"] {
        folder.fails(failing, &format!("run -o {name}"), 2, ".parquet or .arrow");
    }
    for name in ["absent/out.csv", "out/", "."] {
        folder.fails(failing, &format!("run -o {name}"), 1, "cannot write to");
    }
    assert_eq!(names(&folder), ["main.rw"]);
    folder.prints("1", "run -o out.dat --format json");
    assert_eq!(read(&folder, "out.dat"), "1\n");
}

#[test]
fn a_signal_during_the_write_leaves_the_old_file_and_nothing_else() {
    for (signal, number) in [("INT", 2), ("TERM", 15), ("KILL", 9)] {
        let folder = Folder::new();
        fs::write(folder.path("out.csv"), "old").unwrap();
        let mut child = folder.command("[{x = sin(i)} for i in range(1000000)]", "run -o out.csv").spawn().unwrap();
        let has_begun = || {
            let open = fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap().flatten().map(|entry| entry.path());
            let mut own = open
                .filter(|link| link.read_link().is_ok_and(|to| to.starts_with(&folder.0) && !to.ends_with("main.rw")));
            own.any(|link| link.metadata().is_ok_and(|draft| draft.len() > 0))
        };
        let start = Instant::now();
        while !has_begun() && start.elapsed() < Duration::from_secs(120) {
            thread::sleep(Duration::from_millis(2));
        }
        Command::new("sh").args(["-c", &format!("kill -s {signal} {}", child.id())]).status().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_eq!(read(&folder, "out.csv"), "old");
        assert_eq!(names(&folder), ["main.rw", "out.csv"]);
    }
}

#[test]
fn links_and_permissions_are_kept() {
    let folder = Folder::new();
    symlink("real.json", folder.path("link.json")).unwrap();
    folder.prints("1", "run -o link.json");
    fs::set_permissions(folder.path("real.json"), Permissions::from_mode(0o640)).unwrap();
    folder.prints("2", "run -o link.json");
    assert!(folder.path("link.json").is_symlink());
    assert_eq!(read(&folder, "real.json"), "2\n");
    assert_eq!(folder.path("real.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(names(&folder), ["link.json", "main.rw", "real.json"]);
}

#[test]
fn standard_output_by_name_is_appended_to() {
    let folder = Folder::new();
    fs::write(folder.path("log"), "earlier\n").unwrap();
    for name in ["/dev/stdout", "-"] {
        let log = File::options().append(true).open(folder.path("log")).unwrap();
        assert!(folder.command("1", &format!("run -o {name}")).stdout(log).status().unwrap().success());
    }
    assert_eq!(read(&folder, "log"), "earlier\n1\n1\n");
}

#[test]
fn a_named_pipe_is_written_to() {
    let folder = Folder::new();
    let pipe = folder.path("pipe.csv");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = thread::spawn(move || fs::read_to_string(pipe).unwrap());
    folder.prints("[{a = 1}]", "run -o pipe.csv");
    assert_eq!(reader.join().unwrap(), "a\n1\n");
}

#[test]
fn a_full_disk_is_an_error_in_every_format() {
    let folder = Folder::new();
    for ending in ENDINGS.iter().chain(&["json", "txt"]) {
        symlink("/dev/full", folder.path(&format!("full.{ending}"))).unwrap();
        folder.fails("[{a = 1}]", &format!("run -o full.{ending}"), 1, "No space left");
    }
}

#[test]
fn a_closed_pipe_is_quiet_in_every_format() {
    let folder = Folder::new();
    for format in ["json", "csv", "jsonl", "parquet", "arrow"] {
        let mut command = folder.command(MANY, &format!("run --format {format}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""), "{format}");
    }
}

#[test]
fn formulas_stay_text_in_headers_and_cells() {
    let program = r#"[{"=A1": "@SUM(1)", "b": "\t+2*3"}]"#;
    assert_eq!(Folder::new().prints(program, "run --format tsv"), "'=A1\tb\n'@SUM(1)\t\"'\t+2*3\"");
}
