//! What surrounds a whole loop: the start of its progress, and its meter if it is measured.

use rw_ir::{Op, TermId, Type};
use rw_runtime::Routine;

use crate::code::{Binary, Expr};
use crate::expr::int;
use crate::lowerer::Lowerer;
use crate::val::Val;

/// A run of a measured loop.
pub(crate) struct Lap {
    meter: usize,
    start: Expr,
}

impl Lowerer<'_> {
    /// Comes before a loop, whose count is known unless it is a `While`. Gives a lap if the loop is measured.
    pub fn before_loop(&mut self, term: TermId, count: Option<&Expr>) -> Option<Lap> {
        if self.reports_progress(term) {
            self.call(Routine::Begin, "", &[count.cloned().unwrap_or(Expr::Int(-1))]);
        }
        let meter = self.measured.iter().position(|&measured| measured == term)?;
        Some(Lap { meter, start: self.call(Routine::Clock, "start", &[]) })
    }

    /// Comes after a loop of this many steps. A fold with a state of its own gives that as its result.
    pub fn after_loop(&mut self, lap: Option<Lap>, term: TermId, steps: Expr, result: Option<&Val>) {
        let Some(Lap { meter, start }) = lap else { return };
        let result = result.filter(|_| matches!(self.terms.op(term), Op::Fold(..)));
        let produced = result.map_or(int(0), |result| self.rows_in(result, self.terms.ty(term)));
        self.call(Routine::Record, "", &[int(meter), start, steps, produced]);
    }

    /// Surrounds a loop that takes all its steps, and has no state of its own.
    pub fn watched(&mut self, term: TermId, count: &Expr, run: impl FnOnce(&mut Self)) {
        let lap = self.before_loop(term, Some(count));
        run(self);
        self.after_loop(lap, term, count.clone(), None);
    }

    /// The size of the largest list or dictionary among the fields of a value.
    fn rows_in(&mut self, value: &Val, ty: &Type) -> Expr {
        match ty {
            Type::List(..) | Type::Dict(..) if ty.length().is_none() => self.size_of(value, ty),
            Type::Tuple(_) | Type::Record(_) => (ty.fields().enumerate())
                .fold(int(0), |most, (at, field)| most.binary(Binary::Max, self.rows_in(&value.part(at), field))),
            _ => int(0),
        }
    }
}
