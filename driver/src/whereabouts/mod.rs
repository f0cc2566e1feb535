//! Finds the rows, keys and steps at which a run failed.
//!
//! A run keeps no record of them. Instead the program runs again, with traps. Invariant: that second run depends on the
//! program and its data alone, so every back end and plan gives the same message.

mod clues;
mod origins;
mod traps;

use rw_data::output::{Scalar, Shape, Typed, clipped};
use rw_ir::{ColumnId, Estimator, Failure, Fault, Op, Program, Terms, Type, Value};

use self::clues::{Clue, Subject};
use crate::{Backend, Error, Session};

/// The interpreter's steps in about the time that planning and compiling take.
const FUEL: u64 = 300_000;
/// The second run is given up if its estimated work is beyond this, and also many times that of the program.
const AFFORDABLE_WORK: f64 = 1e10;
const AFFORDABLE_FACTOR: f64 = 10.0;
const MOST_COLUMNS: usize = 8;
const WIDEST_TEXT: usize = 60;

/// A failure, and where the loops stood.
pub(crate) struct Whereabouts {
    pub failure: Failure,
    /// As in ``at step 3, in row 7 of `t` (a = 1, b = 0)``.
    pub text: String,
    /// How its numbers count.
    pub legend: Vec<&'static str>,
}

impl Session<'_> {
    /// Gives `None` if there is nothing to tell, or the failure does not come again.
    pub(crate) fn whereabouts(&self, failure: &Failure) -> Option<Whereabouts> {
        if matches!(failure.fault, Fault::OutOfMemory | Fault::Interrupted) {
            return None;
        }
        let (trapped, traps) = traps::with_traps(self.program(), failure);
        if traps.iter().all(|trap| trap.clues.is_empty()) {
            return None;
        }
        let sprung = self.failure_of(trapped).ok()??;
        let trap = traps.iter().find(|trap| trap.marker == sprung.fault)?;
        let mut scalars = sprung.details.into_iter();
        let details = scalars.by_ref().take(trap.details).collect();
        let clues = merged(trap.clues.iter().map(|clue| (clue, scalars.by_ref().take(clue.scalars.len()).collect())));
        let texts =
            clues.iter().map(|(subject, scalars)| self.describe(subject, scalars)).collect::<Option<Vec<_>>>()?;
        let mut legend: Vec<_> = clues.iter().filter_map(|(subject, _)| legend(subject)).collect();
        legend.dedup();
        let failure = Failure { fault: failure.fault.clone(), details, span: trap.span };
        (!texts.is_empty()).then(|| Whereabouts { failure, text: texts.join(", "), legend })
    }

    fn failure_of(&self, program: Program) -> Result<Option<Failure>, Error> {
        let work = |plan: &Program| Estimator::new(self.tables()).work(&plan.terms, plan.root);
        if work(&program) <= FUEL as f64
            && let Ok(inputs) = self.tables().load(program.columns())
            && let Some(outcome) = rw_interp::evaluate_within(&program.terms, program.root, &inputs, FUEL)
        {
            return Ok(outcome.err());
        }
        let optimised = |program| rw_rewrites::optimise(program, self.tables(), &rw_rewrites::Options::default()).0;
        let plan = optimised(program);
        if work(&plan) > AFFORDABLE_WORK && work(&plan) > AFFORDABLE_FACTOR * work(&optimised(self.program().clone())) {
            return Ok(None);
        }
        Ok(self.execute(&plan, self.compile(&plan, Backend::Llvm)?.as_ref())?.err())
    }

    fn describe(&self, subject: &Subject, scalars: &[Value]) -> Option<String> {
        Some(match (subject, scalars) {
            (Subject::Position, [Value::Int(position)]) => format!("at position {position}"),
            (Subject::Step, [Value::Int(step)]) => format!("at step {step}"),
            (Subject::Key(types), _) => format!("at the key {}", key(types, scalars)?),
            (Subject::Row(table, columns), &[Value::Int(row)]) => {
                let mut terms = self.program().terms.clone();
                let cells = columns.iter().take(MOST_COLUMNS).map(|&column| self.cell(&mut terms, column, row - 1));
                let mut cells = cells.collect::<Option<Vec<_>>>()?;
                cells.extend((columns.len() > MOST_COLUMNS).then(|| "…".into()));
                let values = if cells.is_empty() { String::new() } else { format!(" ({})", cells.join(", ")) };
                format!("in row {row} of `{}`{values}", terms.schema(*table).name)
            }
            _ => return None,
        })
    }

    /// As in `a = 7`.
    fn cell(&self, terms: &mut Terms, column: ColumnId, position: i64) -> Option<String> {
        let (inputs, position) = self.tables().around(column, position as usize).ok()?;
        let position = terms.int(position as i64);
        let cell = terms.add(Op::Cell(column), &[position]);
        let value = rw_interp::evaluate(terms, cell, &inputs).ok()?;
        let (name, value) = (&terms.column(column).name, shown(&value, terms.ty(cell))?);
        let is_word = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        Some(if is_word { format!("{name} = {value}") } else { format!("{} = {value}", quoted(name)) })
    }
}

/// Leaves out the rows that are not there, and makes one clue of all those that turn out to be the same row.
fn merged<'a>(clues: impl Iterator<Item = (&'a Clue, Vec<Value>)>) -> Vec<(Subject, Vec<Value>)> {
    let mut merged: Vec<(Subject, Vec<Value>)> = Vec::new();
    for (Clue { subject, .. }, scalars) in clues {
        if let Subject::Row(table, more) = subject {
            let same = merged.iter_mut().find_map(|known| match known {
                (Subject::Row(own, columns), row) if own == table && *row == scalars => Some(columns),
                _ => None,
            });
            if let Some(columns) = same {
                let new: Vec<_> = more.iter().filter(|column| !columns.contains(column)).collect();
                columns.extend(new);
                continue;
            }
            if scalars == [Value::Int(0)] {
                continue;
            }
        }
        merged.push((subject.clone(), scalars));
    }
    merged
}

fn legend(subject: &Subject) -> Option<&'static str> {
    match subject {
        Subject::Row(..) => Some("rows count from 1, after any header"),
        Subject::Position | Subject::Step => Some("positions and steps count from 0"),
        Subject::Key(_) => None,
    }
}

fn key(types: &[Type], scalars: &[Value]) -> Option<String> {
    let mut scalars = scalars.iter().cloned();
    let field = |ty: &Type| match (ty, scalars.next()?) {
        (Type::Optional(_), present) => {
            let payload = scalars.next()?;
            shown(&Value::Optional((present == Value::Bool(true)).then(|| payload.into())), ty)
        }
        (_, value) => shown(&value, ty),
    };
    let fields = types.iter().map(field).collect::<Option<Vec<_>>>()?.join(", ");
    Some(if types.len() == 1 { fields } else { format!("({fields})") })
}

fn shown(value: &Value, ty: &Type) -> Option<String> {
    match Typed::new(value, ty).shape() {
        Shape::Scalar(Scalar::Text(text)) => Some(quoted(&text)),
        Shape::Scalar(other) => Some(other.to_string()),
        _ => None,
    }
}

/// On one line, with nothing that a terminal obeys.
fn quoted(text: &str) -> String {
    format!("{:?}", clipped(text, WIDEST_TEXT))
}
