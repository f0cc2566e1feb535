use rw_driver::{Analysis, Backend, Error, Options, Session, on_big_stack};

use crate::{BACKENDS, Folder, csv, source};

fn analyze(program: &str, options: &Options) -> Result<Analysis, Error> {
    on_big_stack(|| Session::open(&source(program), options)?.analyze()).unwrap()
}

fn sales() -> Folder {
    Folder::with(&[("sales", &csv("store,units", 1000, |row| format!("{},{}", row % 8, row % 10)))])
}

/// Checks the label, rows, rows produced and runs of each loop, on every back end.
#[track_caller]
fn measures(program: &str, rewrite: bool, expected: &[(&str, u64, Option<u64>, u64)]) {
    let folder = sales();
    for backend in BACKENDS {
        let options = Options { rewrite, ..folder.options(backend, 2) };
        let analysis = analyze(&format!("table sales\n{program}"), &options).unwrap();
        let found: Vec<_> = analysis.loops.iter().map(|l| (&*l.label, l.rows, l.produced, l.runs)).collect();
        assert_eq!(found, expected, "{backend:?}\n{analysis}");
    }
}

#[test]
fn a_group_by_gives_its_groups() {
    let program = "let totals = sum({s.store: s.units} for s in sales)\ntotals";
    measures(program, true, &[("totals: group sales", 1000, Some(8), 1)]);
}

#[test]
fn a_filter_gives_the_rows_that_it_keeps() {
    let program = "let large = [s for s in sales if s.units > 6]\nsum(s.units for s in large)";
    let expected = [("large: filter sales", 1000, Some(300), 1), ("sum over rows kept from sales", 300, None, 1)];
    measures(program, false, &expected);
}

#[test]
fn a_scan_in_a_loop_adds_up_its_runs() {
    let program = "var w = 0.0; var n = 0
        while n < 7 { w = sum(sin(w + s.units) for s in sales); n += 1 }
        w";
    measures(program, true, &[("while loop", 7, None, 1), ("sum over sales", 7000, None, 7)]);
}

#[test]
fn a_search_counts_only_the_rows_that_it_reads() {
    measures("any(s.units == 4 for s in sales)", true, &[("scan sales", 5, None, 1)]);
}

#[test]
fn a_split_loop_is_one_run() {
    let analysis = analyze("sum(sin(i) for i in range(3000000))", &crate::options(Backend::Llvm, 4)).unwrap();
    let [only] = &analysis.loops[..] else { panic!("{analysis}") };
    assert_eq!((only.estimated_rows, only.rows, only.runs), (3e6, 3_000_000, 1));
    assert_eq!(only.place.as_deref(), Some("main.rw:1:1"));
    assert!(analysis.to_string().contains("sum over a range  main.rw:1:1    3000000  3000000"), "{analysis}");
}

#[test]
fn a_fallback_is_shown_only_if_it_ran() {
    let program = "table t\nlet m = max(r.x for r in t)\nsum(exp(r.x - m) for r in t)";
    for (first, falls_back) in [("1.5", false), ("nan", true)] {
        let folder = Folder::with(&[("t", &format!("x\n{first}\n2.5\n"))]);
        for backend in BACKENDS {
            let options = Options { assumed_rows: vec![("t".into(), 100_000_000)], ..folder.options(backend, 1) };
            let analysis = analyze(program, &options).unwrap();
            assert_eq!(analysis.loops.iter().any(|l| l.label.ends_with("(fallback)")), falls_back, "{analysis}");
        }
    }
}

#[test]
fn a_failure_is_reported_as_in_any_run() {
    let folder = sales();
    let error = analyze("table sales\nsum(1 // s.units for s in sales)", &folder.options(Backend::Llvm, 2));
    assert!(error.unwrap_err().to_string().contains("in row 1 of `sales` (units = 0)"));
}
