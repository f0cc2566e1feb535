//! Sequential loops that are really sums or comprehensions.

use rustc_hash::FxHashMap;
use rw_ir::{Clause, Monoid, Op, Prim, TermId, Terms, Type, Var};

use crate::Rewriter;

/// What one step of a loop does to a part of its state.
#[derive(Clone)]
enum Change {
    Nothing,
    Adds(Monoid, TermId),
}

/// The state of a loop, and the changes that are known, by the next and the current value.
struct Step {
    state: Var,
    known: FxHashMap<(TermId, TermId), Option<Change>>,
}

impl Rewriter<'_> {
    /// The count, the initial state and the next one, with fresh variables: an index as a fold has, and the state.
    pub(super) fn open_loop(&mut self, term: TermId) -> Option<(Var, Var, [TermId; 3])> {
        let (&Op::Loop { index, state }, &[count, initial, next]) = self.terms.view(term) else { return None };
        let position = self.terms.fresh_index(count, &self.terms.var_name(index).clone());
        let current = self.terms.fresh(self.terms.role(state), self.terms.var_name(state).clone());
        let mapping = [(index, self.terms.var(position)), (state, self.terms.var(current))];
        let next = self.terms.substitute(next, &mapping);
        Some((position, current, [count, initial, self.unrecorded(|this| this.simplify(next))]))
    }

    /// The parts of a state with their next values: each variable of the loop is one.
    pub(super) fn parts(&mut self, whole: TermId) -> Vec<TermId> {
        match self.terms.ty(whole).fields().count() {
            0 => vec![whole],
            count => (0..count).map(|position| self.field_of_branches(whole, position)).collect(),
        }
    }

    /// A field of a state, taken inside any choice of states. Choices that share branches are visited once.
    pub(super) fn field_of_branches(&mut self, whole: TermId, position: usize) -> TermId {
        let ty = self.terms.ty(whole).clone();
        let is_choice = |terms: &Terms, term| *terms.op(term) == Op::If && *terms.ty(term) == ty;
        let mut fields = FxHashMap::default();
        for term in self.terms.reachable_through(whole, |term| is_choice(&self.terms, term)) {
            let field = match self.terms.args(term) {
                &[test, a, b] if is_choice(&self.terms, term) => match [fields[&a], fields[&b]] {
                    [a, b] if a == b => a,
                    [a, b] => self.terms.if_else(test, a, b),
                },
                _ if *self.terms.ty(term) == ty => self.terms.field(term, position),
                _ => continue,
            };
            fields.insert(term, field);
        }
        fields[&whole]
    }

    /// The inverse of [`Self::parts`].
    pub fn assemble(&mut self, ty: &Type, parts: &[TermId]) -> TermId {
        match ty {
            Type::Record(fields) if !fields.is_empty() => {
                self.terms.add(Op::Record(fields.iter().map(|(name, _)| name.clone()).collect()), parts)
            }
            Type::Tuple(fields) if !fields.is_empty() => self.terms.tuple(parts),
            _ => parts[0],
        }
    }

    pub(super) fn loop_to_sum(&mut self, term: TermId) -> Option<TermId> {
        let (index, state, [count, initial, next]) = self.open_loop(term)?;
        let current = self.terms.var(state);
        let mut results = Vec::new();
        for (initial, current, next) in itertools::izip!(self.parts(initial), self.parts(current), self.parts(next)) {
            results.push(match self.change(next, current, &mut Step { state, known: FxHashMap::default() })? {
                Change::Nothing => initial,
                Change::Adds(monoid, delta) => {
                    let total = self.terms.fold(monoid.clone(), &[(Clause::For(index), count)], delta);
                    self.combine(&monoid, initial, total)
                }
            });
        }
        Some(self.assemble(&self.terms.ty(term).clone(), &results))
    }

    /// How `next` differs from `current`, if it does so by terms that do not depend on the state.
    fn change(&mut self, next: TermId, current: TermId, step: &mut Step) -> Option<Change> {
        if next == current {
            return Some(Change::Nothing);
        }
        if let Some(known) = step.known.get(&(next, current)) {
            return known.clone();
        }
        let change = self.first_change(next, current, step);
        step.known.insert((next, current), change.clone());
        change
    }

    fn first_change(&mut self, next: TermId, current: TermId, step: &mut Step) -> Option<Change> {
        let node = self.terms.node(next).clone();
        let is_free = |term| !self.terms.mentions(term, step.state);
        match (node.op, &*node.args) {
            (Op::Prim(Prim::Add), &[a, b]) | (Op::Prim(Prim::Add), &[b, a]) if is_free(b) => {
                self.change_then_add(a, current, step, Monoid::Add, b)
            }
            // The negative of the least int overflows.
            (Op::Prim(Prim::Sub), &[a, b]) if is_free(b) && *self.terms.ty(b) == Type::Real => {
                let negative = self.terms.prim(Prim::Neg, &[b]);
                self.change_then_add(a, current, step, Monoid::Add, negative)
            }
            (Op::Combine(monoid), &[a, b]) if is_free(b) => self.change_then_add(a, current, step, monoid, b),
            (Op::Insert, &[dictionary, key, value]) if is_free(key) => {
                let found = self.terms.add(Op::Get, &[dictionary, key]);
                let old = self.terms.add(Op::Unwrap, &[found]);
                let Change::Adds(monoid, delta) = self.change(value, old, step)? else { return None };
                // An absent key reads as zero, which must be what the monoid starts from.
                (monoid == Monoid::Concat || Monoid::addition(self.terms.ty(old))? == monoid).then_some(())?;
                let entry = self.terms.add(Op::Entry, &[key, delta]);
                self.change_then_add(dictionary, current, step, monoid.by_key(), entry)
            }
            (Op::If, &[test, a, b]) if is_free(test) => {
                // An `if` with no `else` adds to whatever came before it.
                if b != current
                    && let Some(Change::Adds(monoid, more)) = self.change(a, b, step)
                {
                    let none = self.identity(&monoid, &self.terms.ty(next).clone());
                    let more = self.terms.if_else(test, more, none);
                    return self.change_then_add(b, current, step, monoid, more);
                }
                let changes = [self.change(a, current, step)?, self.change(b, current, step)?];
                let (monoid, ty) = (changes.iter().find_map(Change::monoid)?.clone(), self.terms.ty(next).clone());
                let [a, b] = changes.map(|change| self.delta(change, &monoid, &ty));
                Some(Change::Adds(monoid, self.terms.if_else(test, a?, b?)))
            }
            (Op::Tuple | Op::Record(_), fields @ [_, ..]) => {
                let (mut monoids, mut deltas) = (Vec::new(), Vec::new());
                for (&next, current) in fields.iter().zip(self.parts(current)) {
                    let (change, ty) = (self.change(next, current, step)?, self.terms.ty(next).clone());
                    let monoid = change.monoid().cloned().or_else(|| Monoid::addition(&ty))?;
                    deltas.push(self.delta(change, &monoid, &ty)?);
                    monoids.push(monoid);
                }
                let delta = self.terms.with_args(next, &deltas);
                Some(Change::Adds(Monoid::Fields(monoids.into()), delta))
            }
            (Op::Build(var, extent), &[count, element]) if extent.length().is_some() => {
                let position = self.terms.fresh_index(count, &self.terms.var_name(var).clone());
                let (read, current) = (self.terms.var(position), self.look_up(current, &[position]));
                let element = self.terms.substitute(element, &[(var, read)]);
                let Change::Adds(monoid, delta) = self.change(element, current, step)? else { return None };
                Some(Change::Adds(monoid.each(), self.terms.add(Op::Build(position, extent), &[count, delta])))
            }
            _ => None,
        }
    }

    fn change_then_add(
        &mut self,
        next: TermId,
        current: TermId,
        step: &mut Step,
        monoid: Monoid,
        more: TermId,
    ) -> Option<Change> {
        let delta = match self.change(next, current, step)? {
            Change::Nothing => more,
            Change::Adds(own, delta) if own == monoid => self.combine(&monoid, delta, more),
            Change::Adds(..) => return None,
        };
        Some(Change::Adds(monoid, delta))
    }

    fn delta(&mut self, change: Change, monoid: &Monoid, ty: &Type) -> Option<TermId> {
        match change {
            Change::Nothing => Some(self.identity(monoid, ty)),
            Change::Adds(own, delta) => (own == *monoid).then_some(delta),
        }
    }

    /// `a` combined with `b`, spelled out so that later rules can see each number.
    pub(super) fn combine(&mut self, monoid: &Monoid, a: TermId, b: TermId) -> TermId {
        match (monoid, self.terms.ty(a).clone()) {
            _ if self.terms.is_identity(monoid, a) => b,
            (Monoid::Add, _) => self.terms.prim(Prim::Add, &[a, b]),
            _ if self.terms.is_identity(monoid, b) => a,
            (Monoid::Any, _) => self.terms.or(a, b),
            (Monoid::All, _) => self.terms.and(a, b),
            (Monoid::Fields(monoids), ty) if !monoids.is_empty() => {
                let pairs = itertools::izip!(monoids.iter(), self.parts(a), self.parts(b));
                let fields: Vec<_> = pairs.map(|(monoid, a, b)| self.combine(monoid, a, b)).collect();
                self.assemble(&ty, &fields)
            }
            (Monoid::Each(inner), Type::List(_, extent)) if extent.length().is_some() => {
                let count = self.terms.length(a);
                let var = self.terms.fresh_index(count, "i");
                let [a, b] = [a, b].map(|list| self.look_up(list, &[var]));
                let element = self.combine(inner, a, b);
                self.terms.add(Op::Build(var, extent), &[count, element])
            }
            _ => self.terms.add(Op::Combine(monoid.clone()), &[a, b]),
        }
    }

    pub(super) fn loop_over_one_row(&mut self, term: TermId) -> Option<TermId> {
        let (index, state, [count, initial, next]) = self.open_loop(term)?;
        let (Op::Replace, &[matrix, position, row]) = self.terms.view(next) else { return None };
        // The row is now read even if the loop has no steps, so its position must be sure to be in range.
        let first = self.terms.add(Op::Index, &[initial, position]);
        if self.terms.as_var(matrix) != Some(state)
            || self.terms.mentions_any(position, &[index, state])
            || *self.terms.op(first) == Op::Index
            || self.terms.ty(row).length().is_none_or(|length| self.terms.as_int(count) != Some(length as i64))
        {
            return None;
        }
        let (step, own) = self.terms.fresh_loop(Some(count), first, &self.terms.var_name(index).clone(), "row");
        let (read, own_row, turn) =
            (self.terms.add(Op::Index, &[matrix, position]), self.terms.var(own), self.terms.var(step));
        let row = self.replace(row, state, read, own_row);
        (!self.terms.mentions(row, state)).then_some(())?;
        let row = self.terms.substitute(row, &[(index, turn)]);
        let last = self.terms.add(Op::Loop { index: step, state: own }, &[count, first, row]);
        Some(self.terms.add(Op::Replace, &[initial, position, last]))
    }

    pub(super) fn loop_to_list(&mut self, term: TermId) -> Option<TermId> {
        let (index, state, [count, initial, next]) = self.open_loop(term)?;
        let (current, position) = (self.terms.var(state), self.terms.var(index));
        let mut results = Vec::new();
        for (initial, current, next) in itertools::izip!(self.parts(initial), self.parts(current), self.parts(next)) {
            let (Op::Replace, &[list, at, value]) = self.terms.view(next) else { return None };
            // An element that is changed in place would be copied.
            let is_made_anew = self.terms.ty(value).is_scalar() || matches!(self.terms.op(value), Op::Build(..));
            if (list, at) != (current, position) || !is_made_anew || self.terms.length(initial) != count {
                return None;
            }
            let first = self.terms.at(initial, position);
            let value = [Op::At, Op::Index].into_iter().fold(value, |value, read| {
                let own = self.terms.add(read, &[current, position]);
                self.replace(value, state, own, first)
            });
            let Type::List(_, extent) = self.terms.ty(initial).clone() else { return None };
            if self.terms.mentions(value, state) {
                return None;
            }
            results.push(self.terms.add(Op::Build(index, extent), &[count, value]));
        }
        Some(self.assemble(&self.terms.ty(term).clone(), &results))
    }
}

impl Change {
    fn monoid(&self) -> Option<&Monoid> {
        match self {
            Change::Nothing => None,
            Change::Adds(monoid, _) => Some(monoid),
        }
    }
}
