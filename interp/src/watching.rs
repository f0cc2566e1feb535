//! The progress of outermost loops, and the meters of those that are measured.

use rw_ir::{Op, TermId, Type, Value};
use rw_runtime::{Activity, Meter, Watch};

pub struct Watcher<'a> {
    watch: &'a Watch,
    /// The loop of each meter.
    measured: &'a [TermId],
    /// The loops that are running, outermost first.
    open: Vec<OpenLoop>,
}

struct OpenLoop {
    steps: u64,
    /// Its meter, and the time when it began.
    lap: Option<(usize, i64)>,
}

impl<'a> Watcher<'a> {
    pub fn new(watch: &'a Watch, measured: &'a [TermId]) -> Self {
        Watcher { watch, measured, open: Vec::new() }
    }

    pub fn is_interrupted(&self) -> bool {
        self.watch.control.is_interrupted()
    }

    pub fn enter(&mut self, term: TermId, count: Option<i64>) {
        if self.open.is_empty() {
            self.watch.control.begin(Activity::Running, count.map(|count| count as u64));
        }
        let meter = self.measured.iter().position(|&measured| measured == term);
        self.open.push(OpenLoop { steps: 0, lap: meter.map(|meter| (meter, Meter::clock())) });
    }

    /// The innermost loop has taken a step.
    pub fn step(&mut self) {
        if let Some(innermost) = self.open.last_mut() {
            innermost.steps += 1;
        }
        if self.open.len() == 1 {
            self.watch.control.advance(1);
        }
    }

    /// The innermost loop has ended, with no result if it failed.
    pub fn leave<R>(&mut self, op: &Op, ty: &Type, result: Option<&Value<R>>) {
        if let (Some(OpenLoop { steps, lap: Some((meter, start)) }), Some(result)) = (self.open.pop(), result) {
            let produced = if matches!(op, Op::Fold(..)) { rows_in(result, ty) } else { 0 };
            self.watch.meters[meter].record(start, steps, produced as u64);
        }
    }
}

/// The size of the largest list or dictionary among the fields of a value.
fn rows_in<R>(value: &Value<R>, ty: &Type) -> usize {
    match value {
        Value::List(elements) if ty.length().is_none() => elements.len(),
        Value::Dict(entries) => entries.len(),
        Value::Fields(fields) => {
            fields.iter().zip(ty.fields()).map(|(field, ty)| rows_in(field, ty)).fold(0, usize::max)
        }
        _ => 0,
    }
}
