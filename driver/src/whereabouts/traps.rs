//! A copy of a program in which what can fail is first tested, and then fails with its clues as details.

use std::collections::HashMap;

use rw_ir::{Failure, Fault, Monoid, Node, Op, Prim, Program, Role, Span, TermId, Terms, Type, Var};
use rw_runtime::abi::MOST_DETAILS;

use super::clues::{Binder, Clue, clues};

/// The first real beyond the ints.
const INT_LIMIT: f64 = -(i64::MIN as f64);

pub(super) struct Trap {
    /// The fault that stands for this trap.
    pub marker: Fault,
    pub span: Span,
    /// How many of the details are those of the real fault. The scalars of the clues follow them.
    pub details: usize,
    pub clues: Vec<Clue>,
}

/// Sets traps for a failure's kind of fault: at its place, or everywhere if rewriting has blurred that.
pub(super) fn with_traps(program: &Program, failure: &Failure) -> (Program, Vec<Trap>) {
    let set = |place| {
        let (mut terms, (traps, done, binders, steps)) = (program.terms.clone(), Default::default());
        let mut setter = Setter { terms: &mut terms, fault: &failure.fault, place, traps, done, binders, steps };
        let (root, traps) = (setter.rebuild(program.root), setter.traps);
        (Program { terms, root }, traps)
    };
    Some(set(Some(failure.span))).filter(|(_, traps)| !traps.is_empty()).unwrap_or_else(|| set(None))
}

struct Setter<'a> {
    terms: &'a mut Terms,
    fault: &'a Fault,
    place: Option<Span>,
    traps: Vec<Trap>,
    done: HashMap<TermId, TermId>,
    binders: Vec<Binder>,
    /// What stands for the step of each state's loop until that is rebuilt. Its own index may be shadowed.
    steps: HashMap<Var, Var>,
}

impl Setter<'_> {
    fn rebuild(&mut self, term: TermId) -> TermId {
        if let Some(&done) = self.done.get(&term) {
            return done;
        }
        let (Node { op, mut args }, outer) = (self.terms.node(term).clone(), self.binders.len());
        for (at, arg) in args.iter_mut().enumerate() {
            op.binders().into_iter().filter(|&(_, from)| from == at).for_each(|(var, _)| self.enter(var));
            *arg = self.rebuild(*arg);
        }
        self.trap_operands(term, &mut args);
        self.binders.truncate(outer);
        if let Op::Loop { index, state } | Op::While { index, state } = op {
            let mapping = [(self.steps[&state], self.terms.var(index))];
            let first_inside = op.binders()[0].1;
            args[first_inside..].iter_mut().for_each(|arg| *arg = self.terms.substitute(*arg, &mapping));
        }
        let mut rebuilt = self.terms.with_args(term, &args);
        if self.is_suspect(term)
            && let Some((fails, details)) = failing(self.terms, self.fault, &op, &args)
        {
            let trap = self.trap(term, &[term], &details);
            rebuilt = self.terms.if_else(fails, trap, rebuilt);
        }
        self.done.insert(term, rebuilt);
        rebuilt
    }

    fn enter(&mut self, var: Var) {
        let position = match self.terms.role(var) {
            Role::State { .. } => {
                *self.steps.entry(var).or_insert_with(|| self.terms.fresh(Role::Step { count: None }, "step".into()))
            }
            _ => var,
        };
        self.binders.push(Binder { var, position: self.terms.var(position) });
    }

    fn is_suspect(&self, term: TermId) -> bool {
        self.place.is_none_or(|place| self.terms.span_of(term) == place)
    }

    /// Sets the traps that go inside a term, whose operands are now these.
    fn trap_operands(&mut self, term: TermId, args: &mut [TermId]) {
        let Node { op, args: written } = self.terms.node(term).clone();
        match (op, &*written) {
            (Op::If, &[condition, ..]) => {
                for at in [1, 2] {
                    let Node { op, args: details } = self.terms.node(written[at]).clone();
                    if matches!(&op, Op::Fail(fault, _) if fault == self.fault) && self.is_suspect(written[at]) {
                        args[at] = self.trap(written[at], &[condition, written[at]], &details);
                    }
                }
            }
            (Op::Fold(Monoid::Disjoint, _), _)
                if *self.fault == Fault::RepeatedKey
                    && self.is_suspect(term)
                    && let Some((key, is_first)) = first_of_its_key(self.terms, term) =>
            {
                let (trap, last) = (self.trap(term, &[key], &[]), written.len() - 1);
                args[last] = self.terms.if_else(is_first, args[last], trap);
            }
            _ => {}
        }
    }

    /// A failure with the place and the type of `term`, and the clues to some expressions.
    fn trap(&mut self, term: TermId, expressions: &[TermId], details: &[TermId]) -> TermId {
        let (mut clues, mut scalars) = (clues(self.terms, expressions, &self.binders), details.to_vec());
        clues.retain(|clue| {
            let fits = scalars.len() + clue.scalars.len() <= MOST_DETAILS;
            scalars.extend(clue.scalars.iter().filter(|_| fits));
            fits
        });
        // No program can state a fault with this advice.
        let marker = Fault::Stated { message: self.traps.len().to_string().into(), help: Some("".into()) };
        let fail = Op::Fail(marker.clone(), self.terms.ty(term).clone());
        self.traps.push(Trap { marker, span: self.terms.span_of(term), details: details.len(), clues });
        self.terms.add(fail, &scalars)
    }
}

/// For a fold of entries: the key of a step, and whether no earlier step has it.
fn first_of_its_key(terms: &mut Terms, fold: TermId) -> Option<(TermId, TermId)> {
    let fold = terms.comprehension(fold)?;
    let (Op::Entry, &[key, _]) = terms.view(fold.body) else { return None };
    let positions: Vec<_> = fold.variables().into_iter().map(|var| terms.var(var)).collect();
    let step = terms.tuple(&positions);
    let step = terms.add(Op::Some, &[step]);
    let entry = terms.add(Op::Entry, &[key, step]);
    let firsts = terms.fold(Monoid::Min.by_key(), &fold.clauses, entry);
    let found = terms.add(Op::Get, &[firsts, key]);
    let first = [Op::Unwrap, Op::Unwrap].into_iter().fold(found, |optional, op| terms.add(op, &[optional]));
    let mut is_first = terms.bool(true);
    for (at, position) in positions.into_iter().enumerate() {
        let earliest = terms.field(first, at);
        let same = terms.prim(Prim::Eq, &[earliest, position]);
        is_first = terms.and(is_first, same);
    }
    Some((key, is_first))
}

/// The condition under which an operator has a fault, and the details of that.
fn failing(terms: &mut Terms, fault: &Fault, op: &Op, args: &[TermId]) -> Option<(TermId, Vec<TermId>)> {
    let (zero, on_ints) = (terms.int(0), args.first().is_some_and(|&first| *terms.ty(first) == Type::Int));
    Some(match (fault, op, args) {
        (Fault::DivisionByZero, Op::Prim(Prim::FloorDiv | Prim::Mod), &[_, divisor]) if on_ints => {
            (terms.prim(Prim::Eq, &[divisor, zero]), Vec::new())
        }
        (Fault::NegativeExponent, Op::Prim(Prim::Pow), &[_, exponent]) if on_ints => {
            (terms.prim(Prim::Lt, &[exponent, zero]), Vec::new())
        }
        (Fault::IndexOutOfRange, Op::Index | Op::Replace, &[list, position, ..]) => {
            let length = terms.length(list);
            let (below, beyond) = (terms.prim(Prim::Lt, &[position, zero]), terms.prim(Prim::Le, &[length, position]));
            (terms.or(below, beyond), vec![position, length])
        }
        (Fault::NotAnInt, Op::Prim(Prim::RealToInt), &[real]) => {
            let finite = is_finite(terms, real);
            (terms.prim(Prim::Not, &[finite]), vec![real])
        }
        (Fault::Overflow, Op::Prim(Prim::RealToInt), &[real]) => {
            let (finite, large) = (is_finite(terms, real), is_beyond_ints(terms, real));
            (terms.and(finite, large), Vec::new())
        }
        (Fault::Overflow, Op::Prim(prim), _) if on_ints => (overflows(terms, *prim, args)?, Vec::new()),
        _ => return None,
    })
}

fn is_finite(terms: &mut Terms, real: TermId) -> TermId {
    let (size, infinity) = (terms.prim(Prim::Abs, &[real]), terms.real(f64::INFINITY));
    terms.prim(Prim::Lt, &[size, infinity])
}

fn is_beyond_ints(terms: &mut Terms, real: TermId) -> TermId {
    let (least, limit) = (terms.real(-INT_LIMIT), terms.real(INT_LIMIT));
    let (below, beyond) = (terms.prim(Prim::Lt, &[real, least]), terms.prim(Prim::Le, &[limit, real]));
    terms.or(below, beyond)
}

fn overflows(terms: &mut Terms, prim: Prim, args: &[TermId]) -> Option<TermId> {
    let [least, zero, greatest] = [i64::MIN, 0, i64::MAX].map(|value| terms.int(value));
    match (prim, args) {
        (Prim::Neg | Prim::Abs, &[a]) => Some(terms.prim(Prim::Eq, &[a, least])),
        (Prim::Add | Prim::Sub, &[a, b]) => {
            let [negative, positive] = [Prim::Min, Prim::Max].map(|part| terms.prim(part, &[b, zero]));
            let (undo, lowers, raises) =
                if prim == Prim::Add { (Prim::Sub, negative, positive) } else { (Prim::Add, positive, negative) };
            let (low, high) = (terms.prim(undo, &[least, lowers]), terms.prim(undo, &[greatest, raises]));
            let (below, beyond) = (terms.prim(Prim::Lt, &[a, low]), terms.prim(Prim::Lt, &[high, a]));
            Some(terms.or(below, beyond))
        }
        // Reals misjudge only a result that agrees with a limit in its first 15 digits.
        (Prim::Mul | Prim::Pow, &[a, b]) => {
            let reals = [a, b].map(|int| terms.prim(Prim::IntToReal, &[int]));
            let result = terms.prim(prim, &reals);
            Some(is_beyond_ints(terms, result))
        }
        _ => None,
    }
}
