//! Sequential loops that are really sums or comprehensions.

use rw_ir::{Clause, Monoid, Op, Prim, Role, TermId, Type, Var};

use crate::Rewriter;

/// What one step of a loop does to a part of its state.
enum Change {
    Nothing,
    Adds(Monoid, TermId),
}

impl Rewriter<'_> {
    /// The count, the initial state and the next one, with fresh variables: an index as a fold has, and the state.
    fn open_loop(&mut self, term: TermId) -> Option<(Var, Var, [TermId; 3])> {
        let (&Op::Loop { index, state }, &[count, initial, next]) = self.terms.view(term) else { return None };
        let position = self.terms.fresh_index(count, &self.terms.var_name(index).clone());
        let current = self.terms.fresh(self.terms.role(state), self.terms.var_name(state).clone());
        let mapping = [(index, self.terms.var(position)), (state, self.terms.var(current))];
        let next = self.terms.substitute(next, &mapping);
        Some((position, current, [count, initial, self.unrecorded(|this| this.simplify(next))]))
    }

    /// The parts of a state with their next values: each variable of the loop is one.
    fn parts(&mut self, whole: TermId) -> Vec<TermId> {
        match self.terms.ty(whole).fields().count() {
            0 => vec![whole],
            count => (0..count).map(|position| self.field_of_branches(whole, position)).collect(),
        }
    }

    fn field_of_branches(&mut self, whole: TermId, position: usize) -> TermId {
        let (Op::If, &[test, a, b]) = self.terms.view(whole) else { return self.terms.field(whole, position) };
        let [a, b] = [a, b].map(|branch| self.field_of_branches(branch, position));
        if a == b { a } else { self.terms.if_else(test, a, b) }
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
            results.push(match self.change(next, current, state)? {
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
    fn change(&mut self, next: TermId, current: TermId, state: Var) -> Option<Change> {
        if next == current {
            return Some(Change::Nothing);
        }
        let node = self.terms.node(next).clone();
        let is_free = |term| !self.terms.mentions(term, state);
        match (node.op, &*node.args) {
            (Op::Prim(Prim::Add), &[a, b]) | (Op::Prim(Prim::Add), &[b, a]) if is_free(b) => {
                self.change_then_add(a, current, state, Monoid::Add, b)
            }
            // The negative of the least int overflows.
            (Op::Prim(Prim::Sub), &[a, b]) if is_free(b) && *self.terms.ty(b) == Type::Real => {
                let negative = self.terms.prim(Prim::Neg, &[b]);
                self.change_then_add(a, current, state, Monoid::Add, negative)
            }
            (Op::Combine(monoid), &[a, b]) if is_free(b) => self.change_then_add(a, current, state, monoid, b),
            (Op::If, &[test, a, b]) if is_free(test) => {
                let changes = [self.change(a, current, state)?, self.change(b, current, state)?];
                let (monoid, ty) = (changes.iter().find_map(Change::monoid)?.clone(), self.terms.ty(next).clone());
                let [a, b] = changes.map(|change| self.delta(change, &monoid, &ty));
                Some(Change::Adds(monoid, self.terms.if_else(test, a?, b?)))
            }
            (Op::Tuple | Op::Record(_), fields @ [_, ..]) => {
                let (mut monoids, mut deltas) = (Vec::new(), Vec::new());
                for (&next, current) in fields.iter().zip(self.parts(current)) {
                    let (change, ty) = (self.change(next, current, state)?, self.terms.ty(next).clone());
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
                let Change::Adds(monoid, delta) = self.change(element, current, state)? else { return None };
                Some(Change::Adds(monoid.each(), self.terms.add(Op::Build(position, extent), &[count, delta])))
            }
            _ => None,
        }
    }

    fn change_then_add(
        &mut self,
        next: TermId,
        current: TermId,
        state: Var,
        monoid: Monoid,
        more: TermId,
    ) -> Option<Change> {
        let delta = match self.change(next, current, state)? {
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

    pub(super) fn unwrap_state(&mut self, term: TermId) -> Option<TermId> {
        let (&Op::Loop { index, state } | &Op::While { index, state }) = self.terms.op(term) else { return None };
        let ty = self.terms.ty(term).clone();
        let Type::Record(fields) = &ty else { return None };
        let [(name, _)] = &**fields else { return None };
        let (op, mut args) = (self.terms.op(term).clone(), self.terms.args(term).to_vec());
        let count = self.terms.bound_of(index).map(|_| args[0]);
        let first = usize::from(count.is_some());
        args[first] = self.terms.field(args[first], 0);
        let inner = self.terms.fresh(Role::State { count, initial: args[first] }, name.clone());
        let value = self.terms.var(inner);
        let record = self.assemble(&ty, &[value]);
        args[2] = self.field_of_branches(args[2], 0);
        for arg in &mut args[first + 1..] {
            *arg = self.terms.substitute(*arg, &[(state, record)]);
        }
        let last = self.terms.add(op.with_binders(&[index, inner]), &args);
        self.terms.name_term(last, name.clone());
        Some(self.assemble(&ty, &[last]))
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
