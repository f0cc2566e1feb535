//! Runs a plan with a meter on each loop that matters.

use std::fmt;

use rw_data::output::printable;
use rw_ir::{Estimator, Mark, Monoid, Op, Program, Role, TermId, Terms, Type};
use rw_runtime::{Meter, Watch};
use serde::Serialize;

use crate::timings::Stopwatch;
use crate::{Error, Session, Timings};

/// An outermost loop of a fixed count matters from this much estimated work on.
const LEAST_WORK: f64 = 10_000.0;

#[derive(Clone, Debug, Serialize)]
pub struct Analysis {
    /// In the order of the plan. A loop comes before those inside it.
    pub loops: Vec<MeasuredLoop>,
    pub timings: Timings,
}

#[derive(Clone, Debug, Serialize)]
pub struct MeasuredLoop {
    pub label: String,
    pub place: Option<String>,
    /// How many of the measured loops enclose it.
    pub depth: usize,
    /// This and the rest are totals over its runs.
    pub estimated_rows: f64,
    pub rows: u64,
    /// For a loop that filters or groups: the rows or groups of its result.
    pub produced: Option<u64>,
    /// How often it ran to its end.
    pub runs: u64,
    /// With the loops inside it. Runs on different threads add up.
    pub seconds: f64,
}

/// Where in a plan a term is.
#[derive(Clone, Copy, Default)]
struct Position<'a> {
    /// Of the variable that it gives a value to.
    name: Option<&'a str>,
    depth: usize,
    in_loop: bool,
    in_fallback: bool,
    /// Whether it may be accumulated straight into an enclosing fold, and so have no result of its own.
    in_fold: bool,
}

impl Session<'_> {
    /// Plans the program and runs it as the options say, but with measuring code.
    pub fn analyze(&self) -> Result<Analysis, Error> {
        let (options, tables, mut stopwatch) = (self.options(), self.tables(), Stopwatch::start());
        // What opening the session spent on the tables is no part of the first lap.
        stopwatch.lap(tables);
        let (plan, _) = self.plan(self.planning());
        let optimize = stopwatch.lap(tables);

        let (estimator, mut found) = (Estimator::new(self), Vec::new());
        find_loops(&plan.terms, &estimator, plan.root, Position::default(), &mut found);
        let measured: Vec<_> = found.iter().map(|&(term, _)| term).collect();
        let compiled = self.compile_measured(&plan, options.backend, &measured)?;
        let codegen = stopwatch.lap(tables);

        let watch = Watch { meters: measured.iter().map(|_| Meter::default()).collect(), ..self.watch() };
        self.execute_watched(&plan, compiled.as_ref(), &watch, &measured)?
            .map_err(|failure| self.diagnose(&failure))?;
        let timings = stopwatch.finish(tables, optimize, codegen);

        let loops =
            found.iter().zip(&*watch.meters).filter(|((_, at), meter)| !at.in_fallback || meter.reading().runs > 0);
        let loops = loops.map(|(&(term, at), meter)| self.measured_loop(&plan, &estimator, term, at, meter));
        Ok(Analysis { loops: loops.collect(), timings })
    }

    fn measured_loop(
        &self,
        Program { terms, .. }: &Program,
        estimator: &Estimator,
        term: TermId,
        at: Position,
        meter: &Meter,
    ) -> MeasuredLoop {
        let (reading, op) = (meter.reading(), terms.op(term));
        let collects = matches!(op, Op::Fold(..)) && has_rows(terms.ty(term)) && !at.in_fold;
        MeasuredLoop {
            label: label(terms, term, at),
            place: self.place(terms.span_of(term)),
            depth: at.depth,
            estimated_rows: estimator.trips(terms, op.binders()[0].0) * reading.runs.max(1) as f64,
            rows: reading.steps,
            produced: collects.then_some(reading.produced),
            runs: reading.runs,
            seconds: reading.nanoseconds as f64 / 1e9,
        }
    }
}

fn has_rows(ty: &Type) -> bool {
    match ty {
        Type::List(..) | Type::Dict(..) => ty.length().is_none(),
        Type::Tuple(_) | Type::Record(_) => ty.fields().any(has_rows),
        _ => false,
    }
}

/// The term that a `let` variable stands for.
fn resolved(terms: &Terms, term: TermId) -> TermId {
    match terms.as_var(term).map(|var| terms.role(var)) {
        Some(Role::Let { value }) => resolved(terms, value),
        _ => term,
    }
}

/// Finds the outermost loops that are not trifles, and the passes over tables within loops.
fn find_loops<'a>(
    terms: &'a Terms,
    estimator: &Estimator,
    term: TermId,
    at: Position<'a>,
    found: &mut Vec<(TermId, Position<'a>)>,
) {
    if !terms.loops(term) {
        return;
    }
    let (op, args) = terms.view(term);
    let is_loop = matches!(op, Op::Fold(..) | Op::Build(..) | Op::Loop { .. } | Op::While { .. });
    let matters = is_loop
        && match (op, at.in_loop) {
            (Op::While { .. }, in_loop) => !in_loop,
            (_, true) => rw_ir::scanned_table(terms, term).is_some(),
            (_, false) => terms.as_int(args[0]).is_none() || estimator.work(terms, term) >= LEAST_WORK,
        };
    if matters && found.iter().all(|&(known, _)| known != term) {
        found.push((term, at));
    }
    for (position, &arg) in args.iter().enumerate() {
        let inner = match op {
            Op::Let { var, .. } if position == 0 => Position { name: Some(terms.var_name(*var)), in_fold: false, ..at },
            Op::Mark(Mark::Cold) => Position { in_fallback: true, ..at },
            Op::Otherwise => Position { in_fallback: at.in_fallback || position == 1, in_fold: false, ..at },
            _ if is_loop && position >= op.binders()[0].1 => {
                let (depth, in_fold) = (at.depth + usize::from(matters), at.in_fold || matches!(op, Op::Fold(..)));
                Position { name: None, depth, in_loop: true, in_fold, ..at }
            }
            _ => at,
        };
        find_loops(terms, estimator, arg, inner, found);
    }
}

/// As in `totals: group the rows of sales`.
fn label(terms: &Terms, term: TermId, at: Position) -> String {
    let (op, args) = terms.view(term);
    let count = resolved(terms, args[0]);
    let source = match (rw_ir::scanned_table(terms, term), terms.op(count)) {
        (Some(table), Op::Len) => format!("rows kept from {}", terms.schema(table).name),
        (Some(table), Op::Prim(_)) => format!("blocks of {}", terms.schema(table).name),
        (Some(table), _) => terms.schema(table).name.to_string(),
        (None, Op::Len) => "a list".into(),
        (None, _) => "a range".into(),
    };
    let action = match op {
        Op::While { .. } => "while loop".into(),
        Op::Loop { .. } => format!("for loop over {source}"),
        Op::Fold(Monoid::ByKey(_) | Monoid::Disjoint, _) => format!("group {source}"),
        Op::Fold(Monoid::Concat, _) => format!("filter {source}"),
        Op::Fold(Monoid::Add, _) => format!("sum over {source}"),
        _ => format!("scan {source}"),
    };
    // Placement calls `t` what nobody has named.
    let name = terms.term_name(term).map(|name| &**name).or(at.name.filter(|&name| name != "t"));
    let (name, fallback) = (name.map(|name| format!("{name}: ")), if at.in_fallback { " (fallback)" } else { "" });
    format!("{}{action}{fallback}", name.unwrap_or_default())
}

impl fmt::Display for Analysis {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cells = |each: &MeasuredLoop| {
            [
                "  ".repeat(each.depth) + &printable(&each.label).replace(['\n', '\t'], " "),
                printable(each.place.as_deref().unwrap_or_default()).into_owned(),
                format!("{:.0}", each.estimated_rows),
                each.rows.to_string(),
                each.produced.map(|produced| produced.to_string()).unwrap_or_default(),
                each.runs.to_string(),
                format!("{:.4}", each.seconds),
            ]
        };
        let header = ["loop", "place", "estimated", "rows", "produced", "runs", "seconds"].map(String::from);
        let lines: Vec<_> = [header].into_iter().chain(self.loops.iter().map(cells)).collect();
        let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).fold(0, usize::max);
        for [label, place, numbers @ ..] in lines.iter().filter(|_| !self.loops.is_empty()) {
            write!(out, "{label:0$}  {place:1$}", width(0), width(1))?;
            numbers.iter().zip(2..).try_for_each(|(number, column)| write!(out, "  {number:>0$}", width(column)))?;
            writeln!(out)?;
        }
        let Timings { load, optimize, codegen, execute } = self.timings;
        writeln!(out, "seconds: load {load:.4}, optimize {optimize:.4}, codegen {codegen:.4}, execute {execute:.4}")
    }
}
