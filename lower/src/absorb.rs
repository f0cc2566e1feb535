//! Combines a value into the state of a fold: the meaning of each monoid.

use rw_ir::{Fault, Monoid, Type};
use rw_runtime::Routine;

use crate::code::Effort;
use crate::code::{Binary, Expr, Reduction, Statement, Ty};
use crate::dictionary::Table;
use crate::expr::int;
use crate::fold::Sink;
use crate::form::CellForm;
use crate::form::{Form, inner};
use crate::lists::{Elements, length};
use crate::lowerer::Lowerer;
use crate::polls::Pace;
use crate::val::Val;
use rw_runtime::abi;

impl<'a> Lowerer<'a> {
    /// The value is borrowed.
    pub fn absorb(&mut self, value: &Val, sink: &Sink<'a>) {
        match sink.monoid {
            Monoid::Add | Monoid::Mul | Monoid::Any | Monoid::All => self.absorb_scalar(value.word(), sink),
            Monoid::Min | Monoid::Max | Monoid::MinBy | Monoid::MaxBy => self.absorb_candidate(value, sink),
            Monoid::Fields(_) => {
                value.parts().iter().enumerate().for_each(|(at, part)| self.absorb(part, &sink.field(at)))
            }
            Monoid::Concat => {
                let more = self.elements(value, sink.ty);
                self.append(sink, more.length.clone(), |this, end| this.copy_elements(end, more));
            }
            Monoid::Each(_) => {
                let terms = self.elements(value, sink.ty);
                let states = self.elements_of_state(sink, &terms.length);
                self.for_range("i", (int(0), terms.length.clone()), terms.form.is_plain(), Pace::STORED, |this, at| {
                    this.absorb(&terms.at(&at), &sink.inside(states.at(&at), &[at]));
                });
            }
            Monoid::ByKey(_) | Monoid::Disjoint => {
                let dictionary = self.define("dictionary", value.word());
                let first = self.absorb_equal_box(&dictionary, sink);
                self.for_each_entry(dictionary, sink.ty, first, |this, key, value| {
                    let place = this.state_of_key(sink, &key);
                    if *sink.monoid == Monoid::Disjoint {
                        this.put_copy(&place, &value);
                    } else {
                        this.absorb(&value, &sink.inside(place, &key));
                    }
                });
            }
        }
    }

    /// The parts of a split fold often have equal boxes, which are merged cell by cell. Gives how many cells were.
    fn absorb_equal_box(&mut self, dictionary: &Expr, sink: &Sink<'a>) -> Expr {
        let form = CellForm::of(sink.ty);
        let is_simple = matches!(sink.monoid, Monoid::ByKey(_)) && form.cell.is_plain() && sink.tally.is_none();
        if !is_simple || sink.shared || self.draft.effort != Effort::High || self.is_grouping(sink) {
            return int(0);
        }
        let [own, other] = [sink.place.word(), dictionary.clone()].map(|word| Table::at(self.or_empty(word), &form));
        let (cells, count) = (self.define("cells", own.volume_if_same(&other)), self.variable("count", 0));
        let [to, from] = [&own, &other].map(|table| self.define("cells", table.cells.clone()));
        self.for_range("i", (int(0), cells.clone()), false, Pace::STORED, |this, at| {
            let [to, from] = [to, from].map(|cells| this.define("cell", cells.offset(at.times(int(form.stride)))));
            let [state, value] = [&to, &from].map(|cell| Val::Stored(cell.clone(), form.cell.clone()).part(1));
            this.when(from.load(Ty::Bool), |this| {
                let sink = sink.inside(state, &[]);
                this.when(!to.load(Ty::Bool), |this| {
                    this.store(to.clone(), 1);
                    this.assign(count, Expr::from(count).plus(1));
                    this.start(&sink, true);
                });
                this.absorb(&value, &sink);
            });
        });
        let total = own.dictionary.offset(abi::DICTIONARY_COUNT);
        self.when(Expr::from(count).differs(0), |this| this.store(total.clone(), total.load(Ty::Int).plus(count)));
        cells
    }

    fn absorb_scalar(&mut self, term: Expr, sink: &Sink<'a>) {
        let so_far = sink.place.word();
        let total = match (sink.monoid, term.ty(), sink.place.as_variable()) {
            (Monoid::Add, Ty::Int, _) if let Some(tally) = &sink.tally => {
                let (so_far, term) = (self.define("sum", so_far), self.define("addend", term));
                self.rarely(so_far.binary(Binary::AddOverflows, &term), |this| {
                    let path = this.spill("path", &[&sink.path[..], &[int(0)]].concat());
                    let arguments = [tally.clone(), path, int(sink.path.len()), term.less(0).select(-1, 1)];
                    this.call(Routine::Carry, "", &arguments);
                });
                so_far.binary(Binary::WrappingAdd, term)
            }
            (Monoid::Mul, Ty::Int, _) => self.checked(Binary::Multiply, so_far, term, sink.term),
            (Monoid::Add, _, Some(sum)) => return self.emit(Statement::Reduce(sum, Reduction::Add, term)),
            (Monoid::Mul, _, Some(product)) => return self.emit(Statement::Reduce(product, Reduction::Multiply, term)),
            (Monoid::Add, ..) => so_far.plus_fused(term),
            (Monoid::Mul, ..) => so_far.times(term),
            (Monoid::Any, ..) => so_far.or(term),
            _ => so_far.and(term),
        };
        self.put(&sink.place, &Val::Word(total));
    }

    /// For `Min`, `Max`, `MinBy` and `MaxBy`.
    fn absorb_candidate(&mut self, candidate: &Val, sink: &Sink<'a>) {
        let (found, offered) = (sink.place.part(0), self.define("offered", candidate.part(0).word()));
        if let Some((found, &best)) = found.as_variable().and_then(|found| Some((found, self.ranks.get(&found)?))) {
            let rank = self.rank(candidate.part(1).word(), sink.monoid);
            self.emit(Statement::Reduce(best, Reduction::Max, offered.select(rank, i64::MIN)));
            return self.emit(Statement::Reduce(found, Reduction::Or, offered));
        }
        self.when(offered, |this| {
            let (best, ty) = (sink.place.part(1), inner(sink.ty));
            let later = this.settle("candidate", &candidate.part(1), &Form::of(ty), false);
            let least = matches!(sink.monoid, Monoid::Min | Monoid::MinBy);
            let beats = match (sink.monoid, ty.field(0)) {
                (Monoid::MinBy | Monoid::MaxBy, Some(key)) => this.beats(&later.part(0), &best.part(0), key, least),
                _ => this.beats(&later, &best, ty, least),
            };
            // In a long search the best seldom changes, and a branch then frees each step from waiting for the last.
            let is_long = sink.path.is_empty() && this.is_long_search(sink.term);
            this.guarded((!found.word()).or(beats), is_long, |this| {
                this.release(&best);
                this.put_copy(&best, &later);
                this.put(&found, &Val::Word(Expr::Bool(true)));
            });
        });
    }

    /// The elements of a state that is about to take a list of `count` terms.
    pub fn elements_of_state(&mut self, sink: &Sink<'a>, count: &Expr) -> Elements {
        if let Type::List(_, rw_ir::Extent::Any) = sink.ty {
            let so_far = length(&sink.place, sink.ty);
            self.rarely(so_far.differs(count).and(count.differs(0)), |this| {
                this.fail_if(so_far.differs(0), Fault::LengthsDiffer, &[so_far.clone(), count.clone()], sink.term);
                this.start_elements(sink, count.clone());
            });
        }
        if sink.shared && !Form::of(sink.ty).is_array() {
            return self.reserve(&sink.place, sink.ty, length(&sink.place, sink.ty), true, sink.term);
        }
        self.elements(&sink.place, sink.ty)
    }

    /// Lengthens the list of a `Concat`. `write` is given the address of the new elements.
    pub fn append(&mut self, sink: &Sink<'a>, count: Expr, write: impl FnOnce(&mut Self, Expr)) {
        // A length that wraps is one that no block can have.
        let needed = length(&sink.place, sink.ty).binary(Binary::WrappingAdd, count);
        let needed = self.define("needed", needed);
        let list = self.reserve(&sink.place, sink.ty, needed.clone(), sink.shared, sink.term);
        let end = self.define("end", list.address.offset(list.length.times(int(list.form.words()))));
        write(self, end);
        self.put(&sink.place.part(1), &Val::Word(needed));
    }
}
