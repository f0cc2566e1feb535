//! Each step of each example keeps its result, and so does leaving out any stage.

#[path = "harness/json.rs"]
mod json;

use std::fs;
use std::path::{Path, PathBuf};

use rw_driver::{Backend, Format, Locations, Options, Planning, Session, Source, Stage, on_big_stack};
use rw_ir::Program;
use serde_json::Value;
use tempfile::TempDir;

/// A few flights, and the rows that they join. The plan is still made for the whole tables.
const FEW_FLIGHTS: &str = "table flights; table planes; table weather; table airports
let few = [r for i, r in enumerate(flights) if i % 700 == 0]\n";
const FLIGHT_SAMPLES: [(&str, &str); 4] = [
    ("flights", "few"),
    ("planes", "[p for p in planes if any(r.tailnum == p.tailnum for r in few)]"),
    ("weather", "[w for w in weather if any(r.origin == w.origin and r.time_hour == w.time_hour for r in few)]"),
    ("airports", "[a for a in airports if any(r.dest == a.faa for r in few)]"),
];

fn examples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples")
}

fn programs(folder: &Path) -> Vec<PathBuf> {
    let within = |path: PathBuf| if path.is_dir() { programs(&path) } else { vec![path] };
    let paths = folder.read_dir().unwrap().flat_map(|entry| within(entry.unwrap().path()));
    paths.filter(|path| path.extension().is_some_and(|ending| ending == "rw")).collect()
}

/// The options for an example, with tables of at most 200 rows in `folder`.
fn small_options(example: &Path, folder: &Path) -> Options {
    let mut options = Options { locations: Locations::folder(folder), ..Options::default() };
    match example.file_stem().unwrap().to_str().unwrap() {
        "flight_delays" => {
            let whole = Options { locations: Locations::folder(examples().join("flights")), ..Options::default() };
            for (table, rows) in FLIGHT_SAMPLES {
                let sample = rw_driver::run(&Source::new("sample.rw", FEW_FLIGHTS.to_owned() + rows), &whole).unwrap();
                fs::write(folder.join(table).with_extension("csv"), sample.render(Format::Csv)).unwrap();
            }
            options.assumed_rows = vec![("flights".into(), 1_000_000)];
            options.params = vec![("steps".into(), "3".into())];
        }
        "ifaq_retail" => {
            options.locations = Locations::folder(examples().join("retail"));
            options.assumed_rows = vec![("sales".into(), 1_000_000)];
            options.params = vec![("steps".into(), "20".into())];
        }
        "revenue" => fs::write(folder.join("sales.csv"), "store,units,price\na,3,2.5\nb,1,1.5\na,4,0.5\n").unwrap(),
        other => panic!("`{other}` has no small tables"),
    }
    options
}

fn result(session: &Session<'_>, plan: &Program, backend: Backend) -> Value {
    let value = session.execute(plan, session.compile(plan, backend).unwrap().as_ref()).unwrap().unwrap();
    serde_json::from_str(&rw_data::output::render(&value, plan.result_type(), Format::Json)).unwrap()
}

/// Gives `check` each example, its options, and a test that a result is the one as written.
fn for_each_example(check: impl Fn(&Source, &Options, &dyn Fn(Value, String)) + Sync) {
    for example in programs(&examples()) {
        let (source, folder) = (Source::read(&example).unwrap(), TempDir::new().unwrap());
        let options = small_options(&example, folder.path());
        on_big_stack(|| {
            let session = Session::open(&source, &options).unwrap();
            let written = result(&session, &session.plan(Planning::AsWritten).0, Backend::Interpreter);
            assert!(!written.to_string().contains("nan"), "{}: {written}", source.name);
            let same =
                |result, what| assert_eq!(json::difference(&written, &result, 1e-9, &source.name), None, "{what}");
            check(&source, &options, &same);
        })
        .unwrap();
    }
}

#[test]
fn the_whole_program_after_each_step_gives_the_same_result() {
    for_each_example(|source, options, same| {
        let session = Session::open(source, options).unwrap();
        let (plan, report) = session.plan(Planning::Recorded);
        let placed = |root| {
            let mut program = Program { terms: plan.terms.clone(), root };
            rw_ir::place(&mut program);
            program
        };
        for (number, step) in (1..).zip(&report.steps) {
            same(
                result(&session, &placed(step.programs[1]), Backend::Interpreter),
                format!("step {number}, {}", step.rule),
            );
        }
        // The steps end at the plan, and recording them has not changed it.
        let last = placed(report.steps.last().map_or(session.program().root, |step| step.programs[1]));
        let [last, recorded, ordinary] =
            [&last, &plan, &session.plan(Planning::Optimised).0].map(rw_ir::print::program);
        assert_eq!(last, recorded);
        assert_eq!(recorded, ordinary);
    });
}

#[test]
fn a_disabled_stage_takes_no_step_and_changes_no_result() {
    for_each_example(|source, options, same| {
        for stage in Stage::ALL {
            let options = Options { disabled: vec![stage.to_string()], ..options.clone() };
            let session = Session::open(source, &options).unwrap();
            let fallen_back_on = |rule: &str| ["hash_table", "scatter"].contains(&rule);
            let steps = session.explain().steps;
            assert!(steps.iter().all(|step| step.stage != stage || fallen_back_on(&step.rule)), "{stage}");
            same(result(&session, &session.plan(Planning::Optimised).0, Backend::Llvm), format!("without {stage}"));
        }
    });
}

fn retail_explanation() -> rw_driver::Explanation {
    let options = Options { locations: Locations::folder(examples().join("retail")), ..Options::default() };
    rw_driver::explain(&Source::read(&examples().join("ifaq_retail.rw")).unwrap(), &options).unwrap()
}

#[test]
fn the_retail_example_goes_through_the_stages_in_few_steps() {
    use Stage::*;
    let steps = retail_explanation().steps;
    assert!(steps.len() <= 60);
    let mut stages = steps.iter().filter(|step| !step.trivial).map(|step| step.stage);
    for wanted in [Normalise, Schedule, Factorise, Memoise, Aggregate, Specialise, Hoist, Layout] {
        assert!(stages.any(|stage| stage == wanted), "{wanted}");
    }
}

#[test]
fn the_tutorial_quotes_real_output() {
    let unindented = |text: &str| text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let explanation = retail_explanation();
    let output = unindented(&explanation.to_string());
    let tutorial = include_str!("../docs/tutorial.md");
    let quotations: Vec<_> = tutorial.split("```").filter_map(|block| block.strip_prefix("text\n")).collect();
    assert!(quotations.len() > 5);
    for quotation in quotations {
        assert!(output.contains(&unindented(quotation)), "the tutorial has\n{quotation}\nbut rw prints\n{explanation}");
    }
    // The text names these two by their numbers.
    assert_eq!([&*explanation.steps[23].rule, &*explanation.steps[24].rule], ["push_down", "split_by_owner"]);
}
