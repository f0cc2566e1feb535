//! The meaning of the operators that bind, branch, loop or read tables.
//!
//! A term is evaluated when its value is needed. The value of one that loops or is shared is kept for as long as its
//! free variables keep theirs, which is what a `let` in the source means.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use rw_ir::{Clause, ColumnId, Failure, Fault, Inputs, Monoid, Op, Prim, TermId, Terms, Value, Values, Var};
use rw_runtime::{Budget, Gauge};

use crate::accumulate::Accumulator;
use crate::scalar::Stop;
use crate::watching::Watcher;
use crate::{Real, operate};

type Outcome<T> = Result<T, Box<Failure>>;

#[derive(Clone)]
struct Binding<R> {
    /// An error here is that of a deferred `let`.
    value: Outcome<Value<R>>,
    /// Later bindings have higher stamps, so the highest among a term's free variables identifies them all.
    stamp: u64,
}

pub struct Interpreter<'a, R> {
    terms: &'a Terms,
    inputs: &'a dyn Inputs,
    bindings: FxHashMap<Var, Binding<R>>,
    /// The terms worth keeping, each with its latest value and the stamp that it was computed under.
    kept: FxHashMap<TermId, Option<(u64, Value<R>)>>,
    clock: u64,
    /// How many more steps it may take. Making a collection or a text takes one for each element.
    pub fuel: u64,
    pub gauge: Gauge,
    pub watcher: Option<Watcher<'a>>,
}

impl<'a, R: Real> Interpreter<'a, R> {
    pub fn new(terms: &'a Terms, root: TermId, inputs: &'a dyn Inputs) -> Self {
        let mut seen = FxHashSet::default();
        let uses = terms
            .reachable(root)
            .into_iter()
            .flat_map(|term| terms.args(term))
            .filter(|&&arg| !terms.args(arg).is_empty());
        let worth_keeping =
            uses.filter(|&&arg| terms.op(arg).loops() || matches!(terms.op(arg), Op::List(_)) || !seen.insert(arg));
        let kept = worth_keeping.map(|&term| (term, None)).collect();
        let gauge = Gauge::new(&Budget::default());
        Interpreter {
            terms,
            inputs,
            bindings: FxHashMap::default(),
            kept,
            clock: 0,
            fuel: u64::MAX,
            gauge,
            watcher: None,
        }
    }

    pub fn eval(&mut self, term: TermId) -> Outcome<Value<R>> {
        let Some(kept) = self.kept.get(&term) else { return self.compute(term) };
        let now = self.terms.free(term).iter().map(|var| self.bindings[var].stamp).max().unwrap_or(0);
        if let Some((_, value)) = kept.as_ref().filter(|(stamp, _)| *stamp == now) {
            return Ok(value.clone());
        }
        let value = self.compute(term)?;
        self.kept.insert(term, Some((now, value.clone())));
        Ok(value)
    }

    fn compute(&mut self, term: TermId) -> Outcome<Value<R>> {
        let terms = self.terms;
        let (op, args) = terms.view(term);
        let placed = |(fault, details): Stop| Box::new(Failure { fault, details, span: terms.span_of(term) });
        if self.fuel == 0 {
            return Err(placed((Fault::OutOfMemory, Vec::new())));
        }
        self.fuel -= 1;
        match op {
            Op::Var(var) => self.bindings[var].value.clone(),
            Op::Rows(table) => Ok(Value::Int(self.inputs.rows(*table) as i64)),
            Op::Cell(column) => self.count(args[0]).map(|row| self.cell(*column, row as usize)),
            Op::If => {
                let branch = if self.test(args[0])? { 1 } else { 2 };
                self.eval(args[branch])
            }
            Op::Otherwise => self.attempt(args[0])?.or_else(|_| self.eval(args[1])),
            Op::Let { var, deferred } => {
                let value = self.attempt(args[0])?;
                let value = if *deferred { value } else { Ok(value?) };
                self.with(*var, value, |this| this.eval(args[1]))
            }
            Op::Build(..) | Op::Fold(..) | Op::Loop { .. } | Op::While { .. } => self.watched(term, &placed),
            _ => {
                let operands = args.iter().map(|&arg| self.eval(arg)).collect::<Outcome<Vec<_>>>()?;
                let is_bulky = op.loops() || *op == Op::Prim(Prim::Append);
                if is_bulky {
                    operands.iter().for_each(|operand| self.spend_on(operand));
                }
                let value = operate(op, terms.ty(term), operands).map_err(placed)?;
                if is_bulky { self.check_memory(&placed).map(|()| value) } else { Ok(value) }
            }
        }
    }

    /// The outcome of a term, which may be caught. The outer error is an interruption, which may not.
    fn attempt(&mut self, term: TermId) -> Outcome<Outcome<Value<R>>> {
        match self.eval(term) {
            Err(failure) if failure.fault == Fault::Interrupted => Err(failure),
            outcome => Ok(outcome),
        }
    }

    /// The value of a loop, which the watcher follows.
    fn watched(&mut self, term: TermId, placed: &dyn Fn(Stop) -> Box<Failure>) -> Outcome<Value<R>> {
        let (op, args) = self.terms.view(term);
        let count = match op {
            Op::While { .. } => None,
            Op::Fold(_, clauses) if !matches!(clauses.first(), Some(Clause::For(_))) => None,
            _ => Some(self.count(args[0])?),
        };
        let initial = match op {
            Op::Loop { .. } => Some(self.eval(args[1])?),
            Op::While { .. } => Some(self.eval(args[0])?),
            _ => None,
        };
        if let Some(watcher) = &mut self.watcher {
            watcher.enter(term, count);
        }
        let outcome = self.repeat(term, count, initial, placed);
        if let Some(watcher) = &mut self.watcher {
            watcher.leave(op, self.terms.ty(term), outcome.as_ref().ok());
        }
        outcome
    }

    fn repeat(
        &mut self,
        term: TermId,
        count: Option<i64>,
        initial: Option<Value<R>>,
        placed: &dyn Fn(Stop) -> Box<Failure>,
    ) -> Outcome<Value<R>> {
        let (op, args) = self.terms.view(term);
        match (op, count, initial) {
            (Op::Build(var, _), Some(count), _) => {
                let room = self.gauge.vector(count as usize);
                let mut elements = room.ok_or_else(|| placed((Fault::OutOfMemory, Vec::new())))?;
                for position in 0..count {
                    elements.push(self.with(*var, Ok(Value::Int(position)), |this| this.eval(args[1]))?);
                    self.end_step(placed)?;
                }
                Ok(Value::List(Arc::new(elements)))
            }
            (Op::Fold(monoid, clauses), ..) => {
                let mut so_far = Accumulator::new(monoid, self.terms.ty(term));
                self.fold(monoid, clauses, args, count, &mut so_far, placed)?;
                so_far.finish().map_err(placed)
            }
            (Op::Loop { index, state }, Some(count), Some(initial)) => (0..count).try_fold(initial, |value, step| {
                let next = self.in_step((*index, step), (*state, value), |this| this.eval(args[2]))?;
                self.end_step(placed).map(|()| next)
            }),
            (Op::While { index, state }, _, Some(mut value)) => {
                let mut step = 0;
                let next = |this: &mut Self| this.test(args[1])?.then(|| this.eval(args[2])).transpose();
                while let Some(next) = self.in_step((*index, step), (*state, value.clone()), next)? {
                    (value, step) = (next, step + 1);
                    self.end_step(placed)?;
                }
                Ok(value)
            }
            _ => unreachable!("{op:?} is not a loop"),
        }
    }

    fn check_memory(&self, placed: &dyn Fn(Stop) -> Box<Failure>) -> Outcome<()> {
        if self.gauge.has_room_for(0) { Ok(()) } else { Err(placed((Fault::OutOfMemory, Vec::new()))) }
    }

    fn end_step(&mut self, placed: &dyn Fn(Stop) -> Box<Failure>) -> Outcome<()> {
        self.check_memory(placed)?;
        let Some(watcher) = &mut self.watcher else { return Ok(()) };
        watcher.step();
        if watcher.is_interrupted() { Err(Failure::interruption().into()) } else { Ok(()) }
    }

    /// `count` is that of the first clause, if it is already known.
    fn fold(
        &mut self,
        monoid: &Monoid,
        clauses: &[Clause],
        args: &[TermId],
        count: Option<i64>,
        so_far: &mut Accumulator<R>,
        placed: &dyn Fn(Stop) -> Box<Failure>,
    ) -> Outcome<()> {
        match clauses.first() {
            None => {
                let term = self.eval(args[0])?;
                self.spend_on(&term);
                so_far.absorb(monoid, self.terms.ty(args[0]), &term).map_err(placed)?;
            }
            Some(Clause::If) if self.test(args[0])? => {
                self.fold(monoid, &clauses[1..], &args[1..], None, so_far, placed)?
            }
            Some(Clause::If) => {}
            Some(Clause::For(var)) => {
                for position in 0..count.map_or_else(|| self.count(args[0]), Ok)? {
                    self.with(*var, Ok(Value::Int(position)), |this| {
                        this.fold(monoid, &clauses[1..], &args[1..], None, so_far, placed)
                    })?;
                    self.end_step(placed)?;
                    if so_far.is_settled(monoid) {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    fn spend_on(&mut self, value: &Value<R>) {
        let size = match value {
            Value::Text(text) => text.len(),
            Value::List(elements) => elements.len(),
            Value::Dict(entries) => entries.len(),
            _ => 0,
        };
        self.fuel = self.fuel.saturating_sub(size as u64);
    }

    fn with<T>(&mut self, var: Var, value: Outcome<Value<R>>, body: impl FnOnce(&mut Self) -> T) -> T {
        self.clock += 1;
        let shadowed = self.bindings.insert(var, Binding { value, stamp: self.clock });
        let result = body(self);
        if let Some(binding) = shadowed {
            self.bindings.insert(var, binding);
        }
        result
    }

    fn in_step<T>(
        &mut self,
        (index, step): (Var, i64),
        (state, value): (Var, Value<R>),
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.with(index, Ok(Value::Int(step)), |this| this.with(state, Ok(value), body))
    }

    fn test(&mut self, condition: TermId) -> Outcome<bool> {
        Ok(matches!(self.eval(condition)?, Value::Bool(true)))
    }

    fn count(&mut self, count: TermId) -> Outcome<i64> {
        let Value::Int(count) = self.eval(count)? else { unreachable!("a count is an int") };
        Ok(count)
    }

    fn cell(&self, column: ColumnId, row: usize) -> Value<R> {
        let column = self.inputs.column(column);
        let bit = |bits: &[u8]| bits[row / 8] >> (row % 8) & 1 == 1;
        let value = || match column.values {
            Values::Bits(bits) => Value::Bool(bit(bits)),
            Values::Int32(values) => Value::Int(values[row].into()),
            Values::Int64(values) => Value::Int(values[row]),
            Values::Real64(values) => Value::Real(R::from_f64(values[row])),
            Values::Text { offsets, text } => {
                Value::Text(text[offsets[row] as usize..offsets[row + 1] as usize].into())
            }
        };
        column.valid.map_or_else(value, |valid| Value::Optional(bit(valid).then(|| Arc::new(value()))))
    }
}
