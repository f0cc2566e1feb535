//! Runs one case in every way, and compares the results.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use std::{fs, io};

use rw_data::output::{Format, render};
use rw_driver::{Backend, Locations, Options, Planning, Session, Source};
use rw_ir::{Estimator, Failure, Fault, Op, Program, Statistics, Value};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::ball::{Ball, if_determined};
use crate::case::Job;
use crate::exact::differs_on_rationals;

/// A program that takes more estimated work or more time than this as written is skipped.
const MOST_WORK: f64 = 3e6;
const MOST_TIME: Duration = Duration::from_secs(3);

/// What a worker is doing. The names of most runs are the modes of `tests/cases`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Check,
    Naive,
    NaiveLlvm,
    Optimise,
    Interp,
    Llvm,
    C,
    /// The whole program after one step, or the plan without that step's rule.
    Step,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    Starts(Phase),
    /// The `expect` or `error` directive for the result as written.
    Expects(String),
    Uses {
        rules: BTreeSet<String>,
        operators: BTreeSet<String>,
    },
    Ends(Verdict),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Agreed,
    /// It agreed, and on rationals too, with no tolerance.
    AgreedExactly,
    /// As written it stops with an error. That may vanish with an unused value, so only a crash is a fault.
    Stops,
    /// Its path depends on rounding, so only a crash is a fault.
    Undetermined,
    TooSlow,
    Fault {
        symptom: Symptom,
        detail: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Symptom {
    Rejected,
    WrongResult,
    NewError,
    Crash,
    Hang,
}

pub fn judge(job: &Job, tell: &mut dyn FnMut(Event)) -> io::Result<Verdict> {
    let folder = TempDir::new()?;
    for (name, csv) in &job.tables {
        fs::write(folder.path().join(name).with_extension("csv"), csv)?;
    }
    let locations = Locations::folder(folder.path());
    let options = Options { locations, assumed_rows: job.assumed_rows.clone(), ..Options::default() };
    let verdict = compare_runs(job, &options, tell);
    Ok(verdict.unwrap_or_else(|error| Verdict::Fault { symptom: Symptom::Rejected, detail: error.to_string() }))
}

fn compare_runs(job: &Job, options: &Options, tell: &mut dyn FnMut(Event)) -> Result<Verdict, rw_driver::Error> {
    tell(Event::Starts(Phase::Check));
    let source = Source::new("case.rw", &job.source);
    let session = Session::open(&source, options)?;
    let is_too_slow = |plan: &Program| Estimator::new(session.tables()).work(&plan.terms, plan.root) > MOST_WORK;
    let (written, _) = session.plan(Planning::AsWritten);
    if is_too_slow(&written) {
        return Ok(Verdict::TooSlow);
    }

    tell(Event::Starts(Phase::Naive));
    let inputs = session.tables().load(written.columns())?;
    let start = Instant::now();
    let reference = if_determined(|| rw_interp::evaluate::<Ball>(&written.terms, written.root, &inputs));
    // The estimate misses a collection that grows, which the interpreter copies at each step.
    if start.elapsed() > MOST_TIME {
        return Ok(Verdict::TooSlow);
    }
    let shown = |result: &Result<Value, Failure>| match result {
        Ok(value) => format!("expect: {}", render(value, written.result_type(), Format::Json).trim_end()),
        Err(failure) => format!("error: {}", failure.message()),
    };
    let naive = session.execute(&written, None)?;
    tell(Event::Expects(shown(&naive)));
    let fault_in = |plan: &Program, phase, backend, tell: &mut dyn FnMut(Event)| {
        tell(Event::Starts(phase));
        let result = session.execute(plan, session.compile(plan, backend)?.as_ref())?;
        let may_overflow = || phase != Phase::NaiveLlvm && has_large_ints(&session);
        let symptom = match (&reference, &result) {
            (Some(Ok(expected)), Ok(value)) if !matches(expected, value) => Symptom::WrongResult,
            (Some(Ok(_)), Err(failure)) if failure.fault != Fault::Overflow || !may_overflow() => Symptom::NewError,
            _ => return Ok::<_, rw_driver::Error>(None),
        };
        Ok(Some(Verdict::Fault { symptom, detail: shown(&result).replacen("expect:", "result:", 1) }))
    };
    if let Some(fault) = fault_in(&written, Phase::NaiveLlvm, Backend::Llvm, tell)? {
        return Ok(fault);
    }

    tell(Event::Starts(Phase::Optimise));
    let (plan, report) = session.plan(Planning::Recorded);
    let with_c = job.uses_c.then_some((Phase::C, Backend::C));
    for (phase, backend) in
        [(Phase::Interp, Backend::Interpreter), (Phase::Llvm, Backend::Llvm)].into_iter().chain(with_c)
    {
        if let Some(fault) = fault_in(&plan, phase, backend, tell)? {
            return Ok(fault);
        }
    }

    if let Some(step) = report.steps.get(job.source.len() % report.steps.len().max(1)) {
        tell(Event::Starts(Phase::Step));
        let mut partial = Program { terms: plan.terms.clone(), root: step.programs[1] };
        rw_ir::place(&mut partial);
        let options = Options { disabled: vec![step.rule.to_string()], ..options.clone() };
        let (without, _) = Session::open(&source, &options)?.plan(Planning::Optimised);
        for (program, which) in [(partial, "after a use of"), (without, "without")] {
            if !is_too_slow(&program)
                && let Some(Verdict::Fault { symptom, detail }) =
                    fault_in(&program, Phase::Step, Backend::Interpreter, tell)?
            {
                return Ok(Verdict::Fault { symptom, detail: format!("{which} `{}`, {detail}", step.rule) });
            }
        }
    }

    tell(Event::Starts(Phase::Interp));
    let all_inputs = session.tables().load(written.columns().into_iter().chain(plan.columns()))?;
    let differs = differs_on_rationals(&written, &plan, &all_inputs);
    if differs == Some(true) {
        return Ok(Verdict::Fault { symptom: Symptom::WrongResult, detail: "the results differ on rationals".into() });
    }

    let layouts = session.lower(&plan).decisions.into_iter().map(|decision| decision.rule.to_owned());
    let rules = report.steps.iter().map(|step| step.rule.to_string()).chain(layouts).collect();
    tell(Event::Uses { rules, operators: operators(&written).chain(operators(&plan)).collect() });
    Ok(match reference {
        Some(Ok(_)) if differs.is_some() => Verdict::AgreedExactly,
        Some(Ok(_)) => Verdict::Agreed,
        Some(Err(_)) => Verdict::Stops,
        None => Verdict::Undetermined,
    })
}

/// Whether a rewritten program could overflow on the way, which the language allows.
fn has_large_ints(session: &Session<'_>) -> bool {
    let ranges =
        session.program().columns().into_iter().filter_map(|column| session.tables().column_statistics(column).range);
    ranges.flat_map(|(least, greatest)| [least, greatest]).any(|end| end.unsigned_abs() > 100)
}

fn matches(expected: &Value<Ball>, actual: &Value) -> bool {
    let all_match = |a: &[Value<Ball>], b: &[Value]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| matches(a, b));
    match (expected, actual) {
        (Value::Bool(a), Value::Bool(b)) => a == b,
        (Value::Int(a), Value::Int(b)) => a == b,
        (Value::Real(a), Value::Real(b)) => a.contains(*b),
        (Value::Text(a), Value::Text(b)) => a == b,
        (Value::Optional(None), Value::Optional(None)) => true,
        (Value::Optional(Some(a)), Value::Optional(Some(b))) => matches(a, b),
        (Value::Variant(tag, a), Value::Variant(other, b)) => tag == other && matches(a, b),
        (Value::Fields(a), Value::Fields(b)) => all_match(a, b),
        (Value::List(a), Value::List(b)) => all_match(a, b),
        (Value::Dict(a), Value::Dict(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| matches(a.0, b.0) && matches(a.1, b.1))
        }
        _ => false,
    }
}

fn operators(program: &Program) -> impl Iterator<Item = String> {
    let head = |text: String| text.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default().to_owned();
    program.terms.reachable(program.root).into_iter().map(move |term| match program.terms.op(term) {
        Op::Prim(prim) => format!("{prim:?}"),
        Op::Fold(monoid, _) => format!("Fold({})", head(format!("{monoid:?}"))),
        other => head(format!("{other:?}")),
    })
}
