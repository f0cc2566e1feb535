//! Updates and the loops that carry state, both of which work in place on what is not shared.

use rw_ir::{Op, TermId};

use crate::code::{Expr, Label};
use crate::expr::int;
use crate::form::Form;
use crate::lists::length;
use crate::lowerer::Lowerer;
use crate::val::{Mode, Val};

/// A nest of tuples and updates, whose leaves are positions in a list of operands.
enum Change {
    Operand(usize),
    Fields(Vec<Change>),
    /// A `Replace` or an `Insert`, with its collection, its position or key, and its value.
    Update(TermId, Box<[Change; 3]>),
}

/// When an operand is evaluated. What reads a collection comes before what may take it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Reads,
    Updates,
    /// A collection to update. One that is nested deeper comes first, since it is read from the one around it.
    IsUpdated(std::cmp::Reverse<usize>),
}

impl Lowerer<'_> {
    /// The owned value of a nest of tuples, `Replace`s and `Insert`s.
    pub fn update(&mut self, term: TermId) -> Val {
        let mut operands = Vec::new();
        let change = self.plan_change(term, 0, false, &mut operands);
        let mut order: Vec<_> = (0..operands.len()).collect();
        order.sort_by_key(|&at| (operands[at].1, !self.form(operands[at].0).is_plain()));
        let terms: Vec<_> = order.iter().map(|&at| operands[at].0).collect();
        let mut values = vec![Val::Parts(Vec::new()); operands.len()];
        for (turn, &at) in order.iter().enumerate() {
            values[at] = self.pinning(&terms[turn + 1..], |this| this.take(terms[turn]));
        }
        self.apply(&change, &values)
    }

    fn plan_change(&mut self, term: TermId, depth: usize, updated: bool, operands: &mut Vec<(TermId, Turn)>) -> Change {
        match self.terms.view(term) {
            (Op::Tuple | Op::Record(_), fields) => {
                Change::Fields(fields.iter().map(|&field| self.plan_change(field, depth, false, operands)).collect())
            }
            (Op::Replace | Op::Insert, &[collection, key, value]) => {
                let parts = [(collection, depth, true), (key, depth, false), (value, depth + 1, false)];
                let parts = parts.map(|(part, depth, updated)| self.plan_change(part, depth, updated, operands));
                Change::Update(term, Box::new(parts))
            }
            _ => {
                let turn = match updated {
                    true => Turn::IsUpdated(std::cmp::Reverse(depth)),
                    false if self.updates(term) => Turn::Updates,
                    false => Turn::Reads,
                };
                operands.push((term, turn));
                Change::Operand(operands.len() - 1)
            }
        }
    }

    fn apply(&mut self, change: &Change, operands: &[Val]) -> Val {
        let (term, [collection, key, value]) = match change {
            Change::Operand(at) => return operands[*at].clone(),
            Change::Fields(fields) => {
                return Val::Parts(fields.iter().map(|field| self.apply(field, operands)).collect());
            }
            Change::Update(term, parts) => (*term, &**parts),
        };
        let (ty, form) = (self.terms.ty(term), self.form(term));
        let (collection, key) = (self.apply(collection, operands), self.apply(key, operands));
        let collection = self.settle(self.name_of(term, "updated"), &collection, &form, false);
        let target = if *self.terms.op(term) == Op::Insert {
            self.cell_to_overwrite(&collection, &key, term)
        } else {
            let position = self.checked_position(key.word(), length(&collection, ty), term);
            let elements = match form.is_array() {
                true => self.elements(&collection, ty),
                false => self.reserve(&collection, ty, length(&collection, ty), true, term),
            };
            elements.at(&position)
        };
        // The old element goes first, which may leave the new one with the only reference to what it updates.
        self.release(&target);
        let value = self.apply(value, operands);
        self.put(&target, &value);
        collection
    }

    /// The owned result of a `Loop` or a `While`.
    pub fn iterate(&mut self, term: TermId) -> Val {
        let (op, args) = self.terms.view(term);
        let (Op::Loop { index, state } | Op::While { index, state }) = *op else { unreachable!("only loops iterate") };
        let counted = matches!(op, Op::Loop { .. });
        let (initial, condition, next) =
            if counted { (args[1], None, args[2]) } else { (args[0], Some(args[1]), args[2]) };
        let count = counted.then(|| self.pinning(&[term], |this| this.atom("steps", args[0])));
        let (form, index_name) = (self.form(term), self.terms.var_name(index));
        let first = self.pinning(&Vec::from_iter(condition.into_iter().chain([next])), |this| this.take(initial));
        let place = self.settle(self.terms.var_name(state), &first, &form, false);
        let step = |this: &mut Self, position: Expr, done: Option<Label>| {
            this.bind(index, Val::Word(position), Mode::Borrow);
            this.bind(state, place.clone(), Mode::Own);
            if let Some((condition, done)) = condition.zip(done) {
                let goes_on = this.declare("goes_on", &this.form(condition));
                let test = this.scope(|this| this.pinning(&[next], |this| this.write(condition, &goes_on)));
                this.draft.body.extend(test);
                this.exit_if(!goes_on.word(), done);
            }
            this.branches(next, &mut |this, leaf| this.advance(&place, leaf, &form));
        };
        let (outer, pace, lap) = (self.surroundings, self.pace(term), self.before_loop(term, count.as_ref()));
        self.surroundings.looped = true;
        let steps = self.pinning(&[term], |this| {
            this.read_tables_of(next);
            match count {
                Some(count) => {
                    let range = (int(0), count.clone());
                    this.for_range_of_rows(index, range, false, pace, |this, at| step(this, at, None));
                    count
                }
                None => {
                    let position = this.variable(index_name, 0);
                    this.repeat(|this, done| {
                        step(this, position.into(), Some(done));
                        this.assign(position, Expr::from(position).plus(1));
                        this.poll_after_step(position.into(), pace);
                    });
                    position.into()
                }
            }
        });
        self.surroundings = outer;
        self.after_loop(lap, term, steps, None);
        place
    }

    /// Replaces the state of a loop by the value of a term that reads it.
    fn advance(&mut self, state: &Val, next: TermId, form: &Form) {
        let value = self.take(next);
        let staged = self.stage(state, state, &value, form);
        self.release(state);
        self.put(state, &staged);
    }

    /// Copies the parts of a value that lie in the state, but not in their own place there.
    fn stage(&mut self, state: &Val, place: &Val, value: &Val, form: &Form) -> Val {
        match (form, value) {
            (Form::Parts(forms), _) => {
                let parts = forms.iter().enumerate();
                Val::Parts(parts.map(|(at, form)| self.stage(state, &place.part(at), &value.part(at), form)).collect())
            }
            _ if place == value || !overlaps(state, value) => value.clone(),
            _ => self.settle("next", value, form, true),
        }
    }
}

/// Whether some part of an owned value is some part of a place.
fn overlaps(place: &Val, value: &Val) -> bool {
    match (place, value) {
        (Val::Parts(parts), _) => parts.iter().any(|part| overlaps(part, value)),
        (_, Val::Parts(parts)) => parts.iter().any(|part| overlaps(place, part)),
        _ => place == value,
    }
}
