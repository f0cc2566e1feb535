//! Folds: a state that starts as the identity, and that the terms are accumulated into where it lies.
//!
//! A state has the form of the fold's result, so nothing is converted at the end. Ints are added modulo 2^64, and each
//! wrap is reported to the runtime, which keeps a *tally* of the totals whose wraps do not cancel.

use rw_ir::{Clause, Fault, Monoid, Op, TermId, Type, Var};

use crate::code::{Binary, Effort, Expr, Local, Statement, Ty, Unary};
use crate::expr::int;
use crate::form::{Form, inner};
use crate::lowerer::Lowerer;
use crate::polls::Pace;
use crate::val::{Mode, Val};

/// No run lives long enough for a sum of ints this small to overflow.
const SMALL_ADDEND: i64 = 256;
/// The bit patterns of `nan` beyond each infinity.
const NANS_OF_A_SIGN: i64 = (1 << 52) - 1;

/// The state of a fold, or a part of it.
#[derive(Clone)]
pub(crate) struct Sink<'a> {
    pub monoid: &'a Monoid,
    pub ty: &'a Type,
    pub place: Val,
    /// The fold, which its failures point to.
    pub term: TermId,
    /// The address of the fold's tally, unless its int sums cannot wrap.
    pub tally: Option<Expr>,
    /// The positions and keys that lead to this part, which tell its total from the fold's others.
    pub path: Vec<Expr>,
    /// Whether other values may have references to its blocks.
    pub shared: bool,
}

impl<'a> Sink<'a> {
    pub fn field(&self, position: usize) -> Sink<'a> {
        let (Monoid::Fields(monoids), Some(ty)) = (self.monoid, self.ty.field(position)) else {
            unreachable!("only a state of fields has one")
        };
        let path = [&self.path[..], &[int(position)]].concat();
        Sink { monoid: &monoids[position], ty, place: self.place.part(position), path, ..self.clone() }
    }

    /// The state of an element, or of a key's value.
    pub fn inside(&self, place: Val, steps: &[Expr]) -> Sink<'a> {
        let (Monoid::Each(monoid) | Monoid::ByKey(monoid)) = self.monoid else {
            unreachable!("only a state of elements or keys has others inside")
        };
        Sink { monoid, ty: inner(self.ty), place, path: [&self.path, steps].concat(), ..self.clone() }
    }
}

/// Whether `test` holds for some monoid on scalars that this one is made of.
pub(crate) fn any_part(monoid: &Monoid, ty: &Type, test: &impl Fn(&Monoid, &Type) -> bool) -> bool {
    test(monoid, ty)
        || match monoid {
            Monoid::Fields(monoids) => monoids.iter().zip(ty.fields()).any(|(part, ty)| any_part(part, ty, test)),
            Monoid::Each(part) | Monoid::ByKey(part) => any_part(part, inner(ty), test),
            _ => false,
        }
}

pub(crate) fn sums_ints(monoid: &Monoid, ty: &Type) -> bool {
    any_part(monoid, ty, &|monoid, ty| (monoid, ty) == (&Monoid::Add, &Type::Int))
}

fn identity_is_blank(monoid: &Monoid, ty: &Type) -> bool {
    match monoid {
        Monoid::Mul | Monoid::All => false,
        Monoid::Fields(monoids) => monoids.iter().zip(ty.fields()).all(|(part, ty)| identity_is_blank(part, ty)),
        Monoid::Each(part) if ty.length().is_some() => Form::of(ty).is_array() && identity_is_blank(part, inner(ty)),
        _ => true,
    }
}

/// An int that orders as a real does, with the sign of zero counted. It is its own inverse on the bits.
fn flip_negatives(bits: &Expr) -> Expr {
    bits.less(0).select(bits.xor(i64::MAX), bits)
}

impl<'a> Lowerer<'a> {
    /// The monoid, the variable, the count and the body of a placed fold.
    pub fn fold_parts(&self, term: TermId) -> (&'a Monoid, Var, TermId, TermId) {
        match self.terms.view(term) {
            (Op::Fold(monoid, clauses), &[count, body]) if let [Clause::For(var)] = **clauses => {
                (monoid, var, count, body)
            }
            _ => unreachable!("a placed fold has one clause"),
        }
    }

    /// The terms that are accumulated when these are, without those that only pass others on.
    pub fn contributions(&self, monoid: &Monoid, terms: &[TermId]) -> Vec<TermId> {
        let of = |&term: &TermId| match self.terms.view(term) {
            (Op::Let { .. } | Op::Cast(Type::List(..)), [.., body]) => self.contributions(monoid, &[*body]),
            (Op::Fold(own, _), [.., body]) if own == monoid => self.contributions(monoid, &[*body]),
            (Op::If, [_, branches @ ..]) => self.contributions(monoid, branches),
            (Op::Combine(own), both) if own == monoid => self.contributions(monoid, both),
            _ if self.terms.is_identity(monoid, term) => Vec::new(),
            _ => vec![term],
        };
        terms.iter().flat_map(of).collect()
    }

    /// The fields at one position of those of these terms that are written out.
    pub fn fields_at(&self, terms: &[TermId], position: usize) -> Vec<TermId> {
        let written_out = terms.iter().filter(|&&term| matches!(self.terms.op(term), Op::Tuple | Op::Record(_)));
        written_out.map(|&term| self.terms.args(term)[position]).collect()
    }

    fn may_wrap(&self, monoid: &Monoid, ty: &Type, terms: &[TermId]) -> bool {
        sums_ints(monoid, ty)
            && self.contributions(monoid, terms).into_iter().any(|term| match (monoid, self.terms.view(term)) {
                (Monoid::Add, _) => !self.bounds(term).within(-SMALL_ADDEND, SMALL_ADDEND),
                (Monoid::Fields(monoids), (Op::Tuple | Op::Record(_), fields)) => {
                    monoids.iter().zip(fields).any(|(part, &field)| self.may_wrap(part, self.terms.ty(field), &[field]))
                }
                (Monoid::Each(part), (Op::List(_), values))
                | (Monoid::Each(part) | Monoid::ByKey(part), (Op::Build(..) | Op::Entry, [_, values @ ..])) => {
                    self.may_wrap(part, inner(ty), values)
                }
                _ => true,
            })
    }

    /// Runs `work` with a tally if the term needs one, and fails if some total then does not fit.
    fn with_tally(&mut self, monoid: &Monoid, term: TermId, work: impl FnOnce(&mut Self, Option<Expr>) -> Val) -> Val {
        let tally = self.may_wrap(monoid, self.terms.ty(term), &[term]).then(|| self.spill("tally", &[int(0)]));
        let total = work(self, tally.clone());
        if let Some(tally) = tally {
            self.fail_if(tally.load(Ty::Bool), Fault::Overflow, &[], term);
        }
        total
    }

    pub fn sink(&self, monoid: &'a Monoid, term: TermId, place: Val, tally: Option<Expr>) -> Sink<'a> {
        Sink { monoid, ty: self.terms.ty(term), place, term, tally, path: Vec::new(), shared: false }
    }

    /// A new state that holds the identity.
    pub fn empty_sink(&mut self, monoid: &'a Monoid, term: TermId, tally: Option<Expr>) -> Sink<'a> {
        let place = self.declare(self.name_of(term, "total"), &self.form(term));
        let sink = self.sink(monoid, term, place, tally);
        self.start(&sink, false);
        sink
    }

    /// Puts the identity in a state whose variables are blank, and whose memory is too if `cleared`.
    pub fn start(&mut self, sink: &Sink<'a>, cleared: bool) {
        match (sink.monoid, &sink.place) {
            (monoid, place) if identity_is_blank(monoid, sink.ty) => {
                if !cleared {
                    self.clear(place);
                }
            }
            (Monoid::Fields(monoids), _) => (0..monoids.len()).for_each(|at| self.start(&sink.field(at), cleared)),
            (Monoid::Each(_), _) => self.start_elements(sink, crate::lists::length(&sink.place, sink.ty)),
            (_, place) => {
                let one = match sink.ty {
                    Type::Bool => Expr::Bool(true),
                    Type::Int => Expr::Int(1),
                    _ => Expr::Real(1.0),
                };
                self.put(place, &Val::Word(one));
            }
        }
    }

    /// Gives a state of elements this many identities, in a new block unless it is inline.
    pub fn start_elements(&mut self, sink: &Sink<'a>, count: Expr) {
        if !Form::of(sink.ty).is_array() {
            let list = self.allocate(Form::of(inner(sink.ty)), count.clone(), sink.term);
            self.release(&sink.place);
            self.put(&sink.place, &list.into_list());
        }
        let list = self.elements(&sink.place, sink.ty);
        self.emit(Statement::Clear { address: list.address.clone(), words: count.times(int(list.form.words())) });
        let element = |at: Expr| sink.inside(list.at(&at), &[at]);
        if !identity_is_blank(element(int(0)).monoid, inner(sink.ty)) {
            self.for_range("i", (int(0), count), false, Pace::STORED, |this, at| this.start(&element(at), true));
        }
    }

    /// The owned value of a `Fold`.
    pub fn fold(&mut self, term: TermId) -> Val {
        let (monoid, _, count, _) = self.fold_parts(term);
        let count = self.atom("count", count);
        let lap = self.before_loop(term, Some(&count));
        let steps = lap.as_ref().map(|_| self.variable("steps", &count));
        let total = self.with_tally(monoid, term, |this, tally| match this.split(term) {
            Some(split) => this.fold_in_parts(term, split, count.clone(), tally),
            None => this.fold_range(term, (int(0), count.clone()), tally, steps),
        });
        self.trim(term, &total);
        self.after_loop(lap, term, steps.map_or(count, Expr::from), Some(&total));
        total
    }

    /// The owned state after some of the steps of a fold. If it stops early, `steps` says after how many.
    pub fn fold_range(&mut self, term: TermId, range: (Expr, Expr), tally: Option<Expr>, steps: Option<Local>) -> Val {
        let (monoid, _, _, body) = self.fold_parts(term);
        let sink = self.empty_sink(monoid, term, tally);
        self.open(&sink, &[body]);
        self.presize(&sink, &range.0);
        if monoid.stops_early() {
            let settled = sink.place.word().equals(Expr::Bool(*monoid == Monoid::Any));
            self.block(|this, done| {
                this.for_each(term, range, false, |this, at| {
                    let step = this.scope(|this| this.accumulate(body, &sink));
                    this.draft.body.extend(step);
                    if let Some(steps) = steps {
                        this.assign(steps, at.plus(1));
                    }
                    this.exit_if(settled, done);
                });
            });
        } else {
            let range = self.deciding_steps(&sink, range);
            self.for_each(term, range, false, |this, _| this.accumulate(body, &sink));
        }
        self.close(&sink);
        sink.place
    }

    /// Prepares what the loop of a fold keeps in registers, given the terms that it will accumulate.
    fn open(&mut self, sink: &Sink<'a>, terms: &[TermId]) {
        let terms = self.contributions(sink.monoid, terms);
        match (sink.monoid, sink.ty) {
            (Monoid::Fields(monoids), _) => {
                (0..monoids.len()).for_each(|at| self.open(&sink.field(at), &self.fields_at(&terms, at)));
            }
            (Monoid::ByKey(_) | Monoid::Disjoint, _) => self.open_grouping(sink, &terms),
            // The extreme of ints vectorises, so the loop keeps the greatest of ints that rank the terms.
            (Monoid::Min | Monoid::Max, Type::Optional(key))
                if self.draft.effort == Effort::High
                    && matches!(**key, Type::Real | Type::Int | Type::Date | Type::Timestamp) =>
            {
                let rank = self.variable("rank", i64::MIN);
                self.ranks.extend(sink.place.part(0).as_variable().map(|present| (present, rank)));
            }
            _ => {}
        }
    }

    /// The rank of a scalar: the greater, the more it is wanted by `Min` or `Max`. A `nan` has the greatest.
    pub fn rank(&mut self, scalar: Expr, monoid: &Monoid) -> Expr {
        let scalar = self.define("candidate", scalar);
        // The `nan`s at the low end wrap round to the high one.
        let (ordered, wrapped) = match scalar.ty() {
            Ty::Int => (scalar, 0),
            _ => (flip_negatives(&self.define("bits", scalar.unary(Unary::RealToBits))), NANS_OF_A_SIGN),
        };
        match monoid {
            Monoid::Min => Expr::Int(!wrapped).binary(Binary::WrappingSubtract, ordered),
            _ => ordered.binary(Binary::WrappingSubtract, wrapped),
        }
    }

    /// Moves what was kept in registers into the state.
    fn close(&mut self, sink: &Sink<'a>) {
        match sink.monoid {
            Monoid::Fields(monoids) => (0..monoids.len()).for_each(|at| self.close(&sink.field(at))),
            Monoid::ByKey(_) | Monoid::Disjoint => self.close_grouping(sink),
            Monoid::Min | Monoid::Max => {
                let (present, best) = (sink.place.part(0), sink.place.part(1));
                let Some(rank) = present.as_variable().and_then(|present| self.ranks.remove(&present)) else { return };
                let flip = if *sink.monoid == Monoid::Min { -1 } else { 0 };
                let is_real = *inner(sink.ty) == Type::Real;
                let rank = Expr::from(rank).binary(Binary::WrappingAdd, if is_real { NANS_OF_A_SIGN } else { 0 });
                let mut winner = self.define("winner", rank.xor(flip));
                if is_real {
                    winner = flip_negatives(&winner).unary(Unary::BitsToReal);
                }
                self.when(present.word(), |this| this.put(&best, &Val::Word(winner)));
            }
            _ => {}
        }
    }

    /// The owned value of a `Combine`. A collection on its left is extended in place if nothing else needs it.
    pub fn combine(&mut self, term: TermId) -> Val {
        let (Op::Combine(monoid), &[left, right]) = self.terms.view(term) else { unreachable!("the term combines") };
        let form = self.form(term);
        self.with_tally(monoid, term, |this, tally| {
            let is_written_out =
                |term| matches!(this.terms.op(term), Op::Fold(..) | Op::Build(..) | Op::List(_) | Op::Entry);
            if form.is_plain() || is_written_out(left) {
                let sink = this.empty_sink(monoid, term, tally);
                this.pinning(&[term], |this| [left, right].map(|operand| this.accumulate(operand, &sink)));
                return sink.place;
            }
            let reads_left = match this.path(left) {
                Some(path) => this.reads(right, &path),
                None => this.terms.mentions_any(right, this.terms.free(left)),
            };
            let early = reads_left.then(|| this.pinning(&[left], |this| this.take(right)));
            let first = this.pinning(early.is_none().then_some(right).as_slice(), |this| this.take(left));
            let place = this.settle(this.name_of(term, "combined"), &first, &form, false);
            let sink = Sink { shared: true, ..this.sink(monoid, term, place, tally) };
            match early {
                Some(value) => {
                    let value = this.give(value, Mode::Borrow);
                    this.absorb(&value, &sink);
                }
                None => this.pinning(&[right], |this| this.accumulate(right, &sink)),
            }
            sink.place
        })
    }
}
