//! Where generated code looks whether it has been interrupted, and says how far it has come.
//!
//! Invariant: a poll follows everything whose time the code does not bound: each strip of a long loop, a loop over a
//! short list, a step of a `while`, and a call that goes through a whole collection. No poll is inside a loop that
//! could be vectorised, and the strips follow from the plan alone.

use rustc_hash::FxHashMap;
use rw_ir::{Op, TermId};
use rw_runtime::{Routine, abi};

use crate::code::{Binary, Expr, For, Local, Statement, Ty};
use crate::lowerer::Lowerer;
use crate::streaming::WINDOW_ROWS;

/// The operations between two polls: a few milliseconds.
const STRIP_WORK: f64 = (1 << 23) as f64;
const CALL_WORK: f64 = 50.0;
/// After a loop of so few steps, even one poll would show in the time.
const FEW_STEPS: i64 = 32;

/// What the plan says of a loop, for its polls.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pace {
    /// For a loop that reports its progress: the most steps between two reports, a power of two.
    reports_every: Option<i64>,
    /// For an inner loop over a collection in memory: its expected length.
    stored_steps: Option<f64>,
    /// The most steps that the program itself allows.
    most_steps: Option<f64>,
    /// Whether it is a `Fold` or `Build` over the rows of a table.
    is_scan: bool,
}

/// Whether the time of a routine grows with the size of a collection or a text.
pub(crate) fn may_be_slow(routine: Routine) -> bool {
    use Routine::*;
    let copies = matches!(routine, Reserve | CopyElements | Sort | OwnDictionary | WriteItems);
    let on_text = matches!(routine, TextLength | Lower | Upper | Trim | Contains | Like | Append | Substring);
    copies || on_text || matches!(routine, Solve | Cholesky | LogDet | Eigh | Product)
}

fn constant_steps(each: &For) -> Option<f64> {
    if let (Expr::Int(start), Expr::Int(end)) = (&each.start, &each.end) { Some((end - start) as f64) } else { None }
}

fn expression_work(expr: &Expr) -> f64 {
    let own = if matches!(expr, Expr::Call(..)) { CALL_WORK } else { 1.0 };
    own + expr.operands().iter().map(expression_work).sum::<f64>()
}

/// The operations of a body, where a loop counts with the steps that it can take without a poll.
fn work(body: &[Statement], unpolled: &FxHashMap<Local, f64>) -> f64 {
    let work = |body: &[Statement]| work(body, unpolled);
    let of = |statement: &Statement| {
        let inside = match statement {
            Statement::If { then, otherwise, .. } => work(then).max(work(otherwise)),
            Statement::For(each) => unpolled.get(&each.index).unwrap_or(&1.0) * work(&each.body),
            Statement::Repeat(body) | Statement::Block(_, body) => work(body),
            Statement::Copy { words, .. } => *words as f64,
            Statement::Call { .. } => CALL_WORK,
            _ => 1.0,
        };
        inside + statement.operands().into_iter().map(expression_work).sum::<f64>()
    };
    body.iter().map(of).sum()
}

/// A power of two, so that a strip is whole vectors.
fn steps_in_a_strip(work_of_a_step: f64) -> i64 {
    1 << ((STRIP_WORK / work_of_a_step.max(1.0)) as u64).max(1).ilog2()
}

impl Lowerer<'_> {
    /// Leaves the function if the run is interrupted. No handler sees that.
    pub fn poll(&mut self) {
        let flag = Expr::from(self.context).offset(abi::CONTEXT_INTERRUPTED).load(Ty::Address);
        self.leave_if(Expr::Flag(flag.into()));
    }

    pub fn leave_if(&mut self, condition: Expr) {
        self.emit_if(condition, true, vec![Statement::Return(abi::INTERRUPTED.into())], Vec::new());
    }

    /// Whether a loop that is about to be lowered is an outermost one that may be long.
    pub fn reports_progress(&self, term: TermId) -> bool {
        !self.surroundings.looped && self.repays_optimising(term)
    }

    /// The pace of a `Fold`, `Build`, `Loop` or `While` that is about to be lowered.
    pub fn pace(&self, term: TermId) -> Pace {
        let (op, args) = self.terms.view(term);
        let step_work = || self.estimator.work(self.terms, args[args.len() - 1]);
        let is_stored = matches!(self.terms.op(self.resolve(args[0])), Op::Len | Op::Rows(_));
        Pace {
            reports_every: self.reports_progress(term).then(|| match op {
                Op::While { .. } => steps_in_a_strip(step_work() + self.estimator.work(self.terms, args[1])),
                _ => steps_in_a_strip(step_work()),
            }),
            stored_steps: (self.surroundings.looped && is_stored).then(|| self.estimator.size(self.terms, args[0])),
            most_steps: (!matches!(op, Op::While { .. })).then(|| self.bounds(args[0]).high as f64),
            is_scan: !matches!(op, Op::While { .. }) && matches!(self.terms.op(self.resolve(args[0])), Op::Rows(_)),
        }
    }

    /// Emits a loop with the polls that it needs.
    pub fn emit_polled(&mut self, mut each: For, pace: Pace) {
        let strip = steps_in_a_strip(work(&each.body, &self.unpolled)).min(pace.reports_every.unwrap_or(i64::MAX));
        // A loaded table has the strips of a streamed one, since they decide how a sum is rounded.
        let strip = if pace.is_scan { strip.min(WINDOW_ROWS) } else { strip };
        let emit_steps = |this: &mut Self, each: For| {
            if pace.is_scan {
                this.fetch_rows(&each.start, &each.end);
            }
            this.emit(Statement::For(each));
        };
        if let Some(steps) = constant_steps(&each).or(pace.most_steps).filter(|&steps| steps <= strip as f64) {
            self.unpolled.insert(each.index, steps);
            return emit_steps(self, each);
        }
        if pace.stored_steps.is_some_and(|steps| steps <= strip as f64) {
            let is_long = Expr::Int(FEW_STEPS).less(&each.end);
            self.unpolled.insert(each.index, FEW_STEPS as f64);
            emit_steps(self, each);
            return self.when(is_long, Self::poll);
        }
        let (first, end) = (self.variable("strip", &each.start), each.end.clone());
        self.repeat(|this, done| {
            let steps = this.define("steps", end.minus(first).binary(Binary::Min, strip));
            let stop = this.define("stop", steps.plus(first));
            (each.start, each.end) = (first.into(), stop.clone());
            emit_steps(this, each);
            if pace.reports_every.is_some() {
                let is_needless = this.call(Routine::Advance, "needless", &[steps]).differs(0);
                this.leave_if(is_needless);
            }
            this.poll();
            this.exit_if(stop.equals(end), done);
            this.assign(first, stop);
        });
    }

    /// Ends a step of a `while`, which has now taken this many.
    pub fn poll_after_step(&mut self, steps: Expr, pace: Pace) {
        if let Some(strip) = pace.reports_every {
            self.rarely(steps.and(strip - 1).equals(0), |this| drop(this.call(Routine::Advance, "", &[strip.into()])));
        }
        self.poll();
    }
}

impl Pace {
    /// That of a loop over a collection in memory, which no term stands for.
    pub const STORED: Pace = Pace { reports_every: None, stored_steps: Some(0.0), most_steps: None, is_scan: false };
}
