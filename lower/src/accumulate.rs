//! Accumulates a term straight into the state of a fold, without building its value first.

use rw_ir::{Monoid, Op, TermId, Type};

use crate::expr::int;
use crate::fold::{Sink, sums_ints};
use crate::lowerer::Lowerer;

impl<'a> Lowerer<'a> {
    /// The term must be pinned.
    pub fn accumulate(&mut self, term: TermId, sink: &Sink<'a>) {
        // One update of a register in each step is what vectorises. Only a sum that can wrap must see every addend.
        let is_scalar = sink.ty.is_scalar() && (sink.tally.is_none() || !sums_ints(sink.monoid, sink.ty));
        if is_scalar && sink.place.as_variable().is_some() {
            return self.accumulate_value(term, sink);
        }
        self.branches(term, &mut |this, leaf| match this.terms.op(leaf) {
            _ if this.terms.is_identity(sink.monoid, leaf) => {}
            Op::Fold(..) | Op::Combine(_) if is_scalar => this.accumulate_value(leaf, sink),
            _ => this.pinning(&[leaf], |this| this.accumulate_leaf(leaf, sink)),
        });
    }

    fn accumulate_value(&mut self, term: TermId, sink: &Sink<'a>) {
        let value = self.borrow(term);
        self.absorb(&value, sink);
    }

    fn accumulate_leaf(&mut self, term: TermId, sink: &Sink<'a>) {
        let is_written_out = |list| matches!(self.terms.op(list), Op::List(_) | Op::Build(..));
        let written = match self.terms.view(term) {
            (Op::Cast(Type::List(..)), &[list]) if is_written_out(list) => list,
            _ => term,
        };
        if self.own_function(written).is_some() || self.split(written).is_some() {
            return self.accumulate_value(term, sink);
        }
        match (sink.monoid, self.terms.view(written)) {
            (monoid, (Op::Fold(own, _), _)) if own == monoid => {
                let (_, _, count, body) = self.fold_parts(term);
                let count = self.atom("count", count);
                self.watched(term, &count, |this| {
                    this.for_each(term, (int(0), count.clone()), false, |this, _| this.accumulate(body, sink));
                });
            }
            // The ints of a `Combine` must fit by themselves.
            (monoid, (Op::Combine(own), both)) if own == monoid && !sums_ints(monoid, sink.ty) => {
                both.iter().for_each(|&operand| self.accumulate(operand, sink));
            }
            (Monoid::Fields(_), (Op::Tuple | Op::Record(_), fields)) => {
                fields.iter().enumerate().for_each(|(at, &field)| self.accumulate(field, &sink.field(at)));
            }
            (Monoid::Each(_), (Op::Build(..), &[count, element])) => {
                let count = self.atom("count", count);
                let list = self.elements_of_state(sink, &count);
                self.watched(written, &count, |this| {
                    this.for_each(written, (int(0), count.clone()), list.form.is_plain(), |this, at| {
                        this.accumulate(element, &sink.inside(list.at(&at), &[at]));
                    });
                });
            }
            (Monoid::Each(_), (Op::List(_), elements)) => {
                let list = self.elements_of_state(sink, &int(elements.len()));
                for (at, &element) in elements.iter().enumerate() {
                    self.accumulate(element, &sink.inside(list.at(&int(at)), &[int(at)]));
                }
            }
            (Monoid::Concat, (Op::Build(..), &[count, _])) => {
                let count = self.atom("count", count);
                self.append(sink, count.clone(), |this, end| this.fill(written, &end, count));
            }
            (Monoid::Concat, (Op::List(_), elements)) => {
                self.append(sink, int(elements.len()), |this, end| this.write_elements(elements, &end));
            }
            (Monoid::ByKey(_) | Monoid::Disjoint, (Op::Entry, &[key, value])) => {
                self.prefetch_state(key, sink);
                let key = self.borrow(key);
                let key = self.key_words(&key);
                let place = self.state_of_key(sink, &key);
                if *sink.monoid == Monoid::Disjoint {
                    self.write(value, &place);
                } else {
                    self.accumulate(value, &sink.inside(place, &key));
                }
            }
            _ => self.accumulate_value(term, sink),
        }
    }
}
