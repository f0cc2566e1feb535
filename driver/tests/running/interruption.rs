//! Each endless program here would hang its test if it were not stopped.

use std::thread;
use std::time::Duration;

use rw_driver::{Activity, Backend, Control, Format, Options, Progress, Session, on_big_stack, run};

use crate::{BACKENDS, Folder, csv, options, source};

/// Runs a program until its progress is as wanted, and then interrupts it. Gives that progress.
#[track_caller]
fn interrupted(program: &str, options: &Options, wanted: impl Fn(Progress) -> bool) -> Progress {
    let (outcome, progress) = thread::scope(|scope| {
        let running = scope.spawn(|| run(&source(program), options));
        let mut seen = None;
        while seen.is_none() && !running.is_finished() {
            thread::sleep(Duration::from_millis(1));
            seen = options.control.progress().filter(|&progress| wanted(progress));
        }
        // By now the run is deep in its loops.
        thread::sleep(Duration::from_millis(30));
        options.control.interrupt();
        (running.join().unwrap(), seen)
    });
    assert!(outcome.as_ref().is_err_and(|error| error.is_interruption()), "{program}\n{options:?}\n{outcome:?}");
    assert_eq!(options.control.progress(), None);
    progress.unwrap()
}

fn is_running(progress: Progress) -> bool {
    progress.activity == Activity::Running
}

#[test]
fn every_kind_of_loop_stops() {
    let programs = [
        "var x = 0.5; while x < 2 { x = sin(x) }; x",
        "var x = 0.5; for i in range(10 ** 15) { x = sin(x + i) }; x",
        "sum(sin(i) for i in range(10 ** 13))",
        "any(sin(i) > 2 for i in range(10 ** 13))",
        "sum({i % 7: sin(i)} for i in range(10 ** 13))",
        "[sum(sin(i + j) for j in range(10 ** 13)) for i in range(40)]",
        "sum(sum(sum(sin(i + j * k) for k in range(9000)) for j in range(9000)) for i in range(9000000))",
        "fn f(a) { var x = a; while x < 2 { x = sin(x) }; x }; sum(f(1 / (i + 1)) for i in range(100000))",
        "var s = \"\"; for i in range(10 ** 13) { s = substr(concat(s, string(i % 3)), 0, 9) }; s",
    ];
    for (program, backend) in programs.into_iter().flat_map(|program| BACKENDS.map(|backend| (program, backend))) {
        interrupted(program, &options(backend, 3), is_running);
    }
}

#[test]
fn loops_over_short_lists_stop() {
    let folder = Folder::with(&[("t", &csv("x", 3000, |row| row.to_string()))]);
    let program =
        "table t\nsum(sin(a.x + b.x * c.x + sin(d.x * a.x + b.x)) for a in t for b in t for c in t for d in t)";
    for backend in BACKENDS {
        interrupted(program, &folder.options(backend, 2), is_running);
    }
}

#[test]
fn outermost_loops_report_their_steps() {
    let has_advanced = |progress: Progress| is_running(progress) && progress.done > 0;
    for backend in BACKENDS {
        let total = |program| interrupted(program, &options(backend, 2), has_advanced).total;
        assert_eq!(total("sum(sin(i) for i in range(10 ** 13))"), Some(10_u64.pow(13)));
        assert_eq!(total("var x = 0.5; while x < 2 { x = sin(x) }; x"), None);
        let nested = "var x = 0.5; for _ in range(10 ** 12) { x = sum(sin(x + i) for i in range(50000)) }; x";
        assert_eq!(total(nested), Some(10_u64.pow(12)));
    }
}

#[test]
fn a_control_stops_only_its_own_runs_and_can_be_reset() {
    let (stopped, other) = (options(Backend::Llvm, 2), options(Backend::Llvm, 2));
    let result = |options| run(&source("sum(i % 3 for i in range(30000000))"), options).unwrap().render(Format::Json);
    interrupted("sum(sin(i) for i in range(10 ** 13))", &stopped, is_running);
    assert_eq!(result(&other), "30000000\n");
    assert!(run(&source("1"), &stopped).unwrap_err().is_interruption());
    stopped.control.reset();
    assert_eq!(result(&stopped), "30000000\n");
    assert!(!run(&source("1 // 0"), &stopped).unwrap_err().is_interruption());
}

#[test]
fn an_interrupted_load_leaves_the_tables_usable() {
    let folder = Folder::with(&[("t", &csv("x", 1000, |row| row.to_string()))]);
    let control = Control::default();
    let options = Options { control: control.clone(), ..folder.options(Backend::Interpreter, 2) };
    let work = || {
        let session = Session::open(&source("table t\nsum(r.x for r in t)"), &options).unwrap();
        let (plan, _) = session.plan(session.planning());
        control.interrupt();
        assert!(session.tables().load(plan.columns()).is_err());
        assert!(session.execute(&plan, None).unwrap_err().is_interruption());
        control.reset();
        assert_eq!(session.execute(&plan, None).unwrap().unwrap(), rw_ir::Value::Int(499_500));
    };
    on_big_stack(work).unwrap();
}

#[test]
fn a_failure_stops_the_later_parts_of_its_loop() {
    for backend in BACKENDS {
        let program = source("sum(1 // (i - 30000) for i in range(10 ** 15))");
        let error = run(&program, &options(backend, 4)).unwrap_err().to_string();
        assert!(error.contains("divided by zero, at position 30000"), "{error}");
    }
}

#[test]
fn strips_cover_each_step_once_on_any_number_of_threads() {
    let program = "let n = 5000003
        var last = 0
        for i in range(n) { last = (last + i) % 1000003 }
        (sum(i % 11 for i in range(n)), last, any(i == n - 1 for i in range(n)), sum(sin(i) for i in range(n)))";
    let (total, last) = (0..5_000_003_i64).fold((0, 0), |(total, last), i| (total + i % 11, (last + i) % 1_000_003));
    for backend in [Backend::Llvm, Backend::C] {
        let result = |threads| run(&source(program), &options(backend, threads)).unwrap().render(Format::Json);
        let alone = result(1);
        assert!(alone.starts_with(&format!("[{total},{last},true,")), "{alone}");
        assert_eq!(alone, result(5));
    }
}

#[test]
fn a_polled_sum_is_still_vectorised() {
    let options = options(Backend::Llvm, 1);
    let program = source("sum(sqrt(real(i)) for i in range(10 ** 9))");
    let code = on_big_stack(|| Session::open(&program, &options)?.generated_code(Backend::Llvm)).unwrap().unwrap().text;
    assert!(code.contains("load volatile") && code.contains("@llvm.vector.reduce.fadd"), "{code}");
}
