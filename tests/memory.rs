//! Streamed tables and `--memory-limit`, with small files and small limits.

#[allow(dead_code, reason = "other tests use the rest")]
mod support;

use std::fs::{self, File};
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int32Array, RecordBatch, StringArray};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use support::{BACKENDS, Finish, Folder};

const ROWS: usize = 400_003;
/// A column of reals takes more than a third of it.
const LIMIT: &str = "--memory-limit 9MB";

fn write_rows(folder: &Folder, name: &str, rows: Range<usize>, group_rows: usize) {
    let real = |row: usize| (row as f64).sin() * 3.0;
    let names = rows.clone().map(|row| (row % 11 > 0).then(|| format!("n{}", row % 13)));
    let columns: [(_, ArrayRef); 5] = [
        ("k", Arc::new(Int32Array::from_iter_values(rows.clone().map(|row| (row / 1000) as i32)))),
        ("x", Arc::new(Float64Array::from_iter_values(rows.clone().map(real)))),
        ("y", Arc::new(Float64Array::from_iter(rows.clone().map(|row| (row % 7 > 0).then(|| real(3 * row)))))),
        ("flag", Arc::new(BooleanArray::from_iter(rows.map(|row| (row % 5 > 0).then_some(row % 3 == 0))))),
        ("name", Arc::new(StringArray::from_iter(names))),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    folder.write(name, "");
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(group_rows)).build();
    let mut writer =
        ArrowWriter::try_new(File::create(folder.path(name)).unwrap(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
}

/// The table `t`, in one row group, and a program.
fn with_table(program: &str) -> Folder {
    let folder = Folder::with(&[("main.rw", &format!("table t\n{program}"))]);
    write_rows(&folder, "t.parquet", 0..ROWS, ROWS);
    folder
}

#[track_caller]
fn assert_streams_alike(folder: &Folder) {
    let explained = |limit| folder.rw(&format!("explain main.rw --format summary {limit}")).prints();
    assert!(explained(LIMIT).contains("streamed: `t`"), "{}", explained(LIMIT));
    assert!(!explained("").contains("streamed"));
    for backend in BACKENDS {
        let run =
            |options: &str| folder.rw(&format!("run main.rw --format json --backend {backend} {options}")).prints();
        let loaded = run("");
        for threads in [1, 3] {
            assert_eq!(run(&format!("{LIMIT} --threads {threads}")), loaded, "{backend} on {threads}");
        }
    }
}

#[test]
fn every_kind_of_column_streams_from_a_folder_of_odd_row_groups() {
    let program = "table t
        (sum({r.name: r.x * (r.y ?? 1.0)} for r in t if r.flag ?? true), sum({r.k: r.x} for r in t))";
    let folder = Folder::with(&[("main.rw", program)]);
    for (part, rows) in [0..150_001, 150_001..150_001, 150_001..ROWS].into_iter().enumerate() {
        write_rows(&folder, &format!("t/{part}.parquet"), rows, 33_331);
    }
    assert_streams_alike(&folder);
}

#[test]
fn the_keys_of_a_partitioned_folder_stream_with_its_files() {
    let program = "table t\n(sum({r.city: r.x * r.year} for r in t), sum({r.year: r.y ?? 1.0} for r in t))";
    let folder = Folder::with(&[("main.rw", program)]);
    let parts = [("2012/city=a", 0..150_001), ("2012/city=b", 150_001..150_001), ("2013/city=NULL", 150_001..ROWS)];
    for (keys, rows) in parts {
        write_rows(&folder, &format!("t/year={keys}/0.parquet"), rows, 33_331);
    }
    assert_streams_alike(&folder);
}

#[test]
fn the_text_of_a_file_counts_though_its_columns_are_not_used() {
    let long = "x".repeat(1000);
    let files = [
        ("t.csv", format!("a,b\n{}", format!("1,{long}\n").repeat(2000))),
        ("t.csv", format!("a,b\n{}", "1,x\n".repeat(100_000))),
        ("t/k=1/0.jsonl", format!("{{\"b\": \"{long}\"}}\n").repeat(2000)),
    ];
    for (name, text) in files {
        let folder = Folder::with(&[("main.rw", "table t\nlen(t) > 0"), (name, &text)]);
        folder.rw("run main.rw --memory-limit 1MB").fails(1, &["loading the table `t`", "held whole"]);
        assert_eq!(folder.rw("run main.rw --memory-limit 3MB").prints().trim(), "true");
    }
}

#[test]
fn a_vectorised_sum_streams_from_one_row_group() {
    assert_streams_alike(&with_table("sum(r.x * r.x + r.x for r in t)"));
}

#[test]
fn a_loop_over_the_rows_streams() {
    let program = "var a = 0.0\nfor _ in range(2) { for r in t { if r.name != \"n3\" { a = a * 0.999 + r.x } } }\na";
    assert_streams_alike(&with_table(program));
    assert_streams_alike(&with_table("reduce(t, 0.0, (a, r) => a * 0.999 + r.x * (r.y ?? 1.0))"));
}

#[test]
fn fused_reductions_stream() {
    assert_streams_alike(&with_table("let top = max(r.x for r in t)\nsum(exp(r.x - top) for r in t)"));
}

#[test]
fn the_rows_of_a_filter_are_copied_if_their_table_does_not_fit() {
    assert_streams_alike(&with_table("[r for r in t if r.x > 2.99999]"));
}

#[test]
fn statistics_do_not_depend_on_streaming() {
    let folder = with_table("(sum({r.k: r.x} for r in t), sum({r.name: r.x} for r in t), sum({r.y: 1} for r in t))");
    let explained = |limit: &str| {
        let json = folder.rw(&format!("explain main.rw --format json {limit}")).prints();
        serde_json::from_str::<serde_json::Value>(&json).unwrap()["steps"].take()
    };
    assert_eq!(explained(LIMIT), explained(""));
}

#[test]
fn a_failure_in_a_streamed_table_gives_its_row() {
    let folder = with_table("sum(r.x * (1 // (r.k - 321)) for r in t)");
    folder.rw(&format!("run main.rw {LIMIT}")).fails(1, &["divided by zero", "row 321001 of `t`", "k = 321"]);
}

#[test]
fn damage_in_the_middle_of_a_stream_is_an_error() {
    let folder = with_table("sum(r.x for r in t)");
    let mut bytes = fs::read(folder.path("t.parquet")).unwrap();
    bytes[1_500_000..3_000_000].fill(0xff);
    fs::write(folder.path("t.parquet"), bytes).unwrap();
    for backend in BACKENDS {
        folder.rw(&format!("run main.rw {LIMIT} --backend {backend}")).fails(1, &["t.parquet", "damaged"]);
    }
}

#[test]
fn a_table_that_cannot_stream_is_explained_and_refused_by_name() {
    let folder = with_table("sum(t[i * 7 % len(t)].x for i in range(len(t)))");
    let explained = folder.rw(&format!("explain main.rw {LIMIT}")).prints();
    assert!(explained.contains("loaded whole: `t` (3.2 MB), because the plan reads rows out of order"), "{explained}");
    folder.rw("run main.rw --memory-limit 3MB").fails(1, &["loading the table `t`", "3.0 MB"]);
}

#[test]
fn a_value_past_the_limit_is_refused_at_its_place() {
    let values = [
        "sort([sin(i) for i in range(3000000)])[7]",
        "len(sum({i * i: 1} for i in range(3000000)))",
        "len(sum({string(i): 1} for i in range(3000000)))",
    ];
    for value in values {
        let folder = Folder::with(&[("main.rw", &format!("# Too large.\n{value}"))]);
        for backend in ["llvm", "c", "interp"] {
            let mut run = folder.rw(&format!("run main.rw {LIMIT} --backend {backend}"));
            run.fails(1, &["not enough memory", "main.rw:2", "--memory-limit"]);
        }
    }
}

#[test]
fn what_is_freed_does_not_count() {
    let folder = Folder::with(&[("main.rw", "sum(sort([i * j for i in range(10000)])[1] for j in range(100))")]);
    for backend in ["llvm", "interp"] {
        assert_eq!(folder.rw(&format!("run main.rw {LIMIT} --threads 2 --backend {backend}")).prints().trim(), "4950");
    }
}

#[test]
fn a_result_past_the_limit_is_refused() {
    let folder = Folder::with(&[("main.rw", "[(i, i) for i in range(200000)]")]);
    folder.rw("run main.rw --memory-limit 16MB --backend llvm").fails(1, &["reading the result out"]);
}

#[test]
fn a_limit_needs_its_unit() {
    let folder = Folder::with(&[("main.rw", "1")]);
    folder.rw("run main.rw --memory-limit 500").fails(2, &["500MB"]);
}

#[test]
fn short_lists_give_back_the_room_that_was_guessed_for_them() {
    let program = "let xs = sort([sin(i) for i in range(120_000)])
        let parts = sort([[v for v in xs if v > 0.99999 + k * 1e-9] for k in range(200)], by = part => len(part))
        let long = sort([cos(i + len(parts[0])) for i in range(300_000)])
        len(parts[floor(abs(long[7]))]) > 0";
    let folder = Folder::with(&[("main.rw", program)]);
    assert_eq!(folder.rw("run main.rw --backend llvm --memory-limit 60MB").prints().trim(), "true");
}
