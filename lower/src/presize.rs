//! A long list that a fold makes starts with its expected room, since each doubling would touch new memory.

use rw_ir::{Monoid, TermId};
use rw_runtime::Routine;

use crate::code::{Expr, Unary};
use crate::fold::Sink;
use crate::form::{Form, inner};
use crate::lowerer::Lowerer;
use crate::val::Val;

const SHORTEST: f64 = 50_000.0;
const MOST_PER_STEP: f64 = 4.0;
const MARGIN: f64 = 1.1;
/// No memory holds more, and a real up to this is an int.
const MOST_ROOM: f64 = 1e15;

/// A list in the state of a fold.
struct Growing {
    place: Val,
    element: Form,
    per_step: f64,
}

impl<'a> Lowerer<'a> {
    /// A part's list also has room for those of the later parts, which are appended to it.
    pub fn presize(&mut self, sink: &Sink<'a>, start: &Expr) {
        let (_, _, count, body) = self.fold_parts(sink.term);
        for Growing { place, element, per_step } in self.long_lists(sink, body) {
            let room = self.word(count).minus(start).unary(Unary::IntToReal).times(per_step * MARGIN);
            let (room, shape) = (room.less(MOST_ROOM).select(&room, 0.0).unary(Unary::Truncate), self.shape(&element));
            let block = self.call(Routine::Presize, "list", &[shape, room]);
            self.put(&place.part(0), &Val::Word(block));
        }
    }

    /// Gives back the room that the lists in a fold's result did not need, which counts against the memory limit.
    pub fn trim(&mut self, fold: TermId, result: &Val) {
        let (monoid, _, _, body) = self.fold_parts(fold);
        for Growing { place, element, .. } in self.long_lists(&self.sink(monoid, fold, result.clone(), None), body) {
            let arguments = [place.part(0).word(), self.shape(&element), place.part(1).word()];
            let block = self.call(Routine::Fit, "list", &arguments);
            self.put(&place.part(0), &Val::Word(block));
        }
    }

    /// Those that are expected to be long, given what each step adds to this part of the state.
    fn long_lists(&self, sink: &Sink<'a>, step: TermId) -> Vec<Growing> {
        let (count, size) = (self.fold_parts(sink.term).2, |term| self.estimator.size(self.terms, term));
        match sink.monoid {
            Monoid::Fields(monoids) => {
                let terms = self.contributions(sink.monoid, &[step]);
                let of_field = |at| match self.fields_at(&terms, at)[..] {
                    [field] => self.long_lists(&sink.field(at), field),
                    _ => Vec::new(),
                };
                (0..monoids.len()).flat_map(of_field).collect()
            }
            Monoid::Concat if size(count) * size(step) >= SHORTEST && !self.terms.loops(count) => {
                let (element, per_step) = (Form::of(inner(sink.ty)), size(step).min(MOST_PER_STEP));
                Vec::from_iter(element.is_plain().then(|| Growing { place: sink.place.clone(), element, per_step }))
            }
            _ => Vec::new(),
        }
    }
}
