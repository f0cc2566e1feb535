//! Sequential loops that stay loops, with less to carry and fewer steps to take.

use std::collections::BTreeSet;

use rw_ir::{Clause, Extent, Monoid, Op, Prim, Role, TermId, Terms, Type};

use crate::Rewriter;

impl Rewriter<'_> {
    pub(super) fn unwrap_state(&mut self, term: TermId) -> Option<TermId> {
        let ty = self.terms.ty(term).clone();
        let (Op::Loop { .. } | Op::While { .. }, Type::Record(fields)) = (self.terms.op(term), &ty) else {
            return None;
        };
        let [(name, _)] = &**fields else { return None };
        let last = self.with_state(
            term,
            name,
            |this, whole| this.field_of_branches(whole, 0),
            |this, value| this.assemble(&ty, &[value]),
        )?;
        self.terms.name_term(self.terms.args(last)[0], name.clone());
        Some(last)
    }

    /// A loop that carries only `part` of its state, from which `whole` makes the rest, applied to its result.
    fn with_state(
        &mut self,
        term: TermId,
        name: &str,
        part: impl Fn(&mut Self, TermId) -> TermId,
        whole: impl Fn(&mut Self, TermId) -> TermId,
    ) -> Option<TermId> {
        let (&Op::Loop { index, state } | &Op::While { index, state }) = self.terms.op(term) else { return None };
        let (op, mut args) = (self.terms.op(term).clone(), self.terms.args(term).to_vec());
        let count = self.terms.bound_of(index).map(|_| args[0]);
        let first = usize::from(count.is_some());
        (args[first], args[2]) = (part(self, args[first]), part(self, args[2]));
        let inner = self.terms.fresh(Role::State { count, initial: args[first] }, name.into());
        let current = self.terms.var(inner);
        let current = whole(self, current);
        for arg in &mut args[first + 1..] {
            *arg = self.terms.substitute(*arg, &[(state, current)]);
        }
        let last = self.terms.add(op.with_binders(&[index, inner]), &args);
        Some(whole(self, last))
    }

    /// Drops the variables of each loop that neither its result nor its other variables need.
    pub fn drop_dead_state(&mut self, root: TermId) -> TermId {
        let used = self.fields_used(root);
        let narrowed = self.rewrite(root, Terms::loops, |this, original, term| {
            let live = this.live_variables(term, used.get(&original)?.clone()?)?;
            let ty = this.terms.ty(term).clone();
            let Type::Record(fields) = &ty else { return None };
            let kept = Type::Record(live.iter().map(|&at| fields[at].clone()).collect());
            let part = |this: &mut Self, whole| {
                let parts: Vec<_> = live.iter().map(|&at| this.field_of_branches(whole, at)).collect();
                this.assemble(&kept, &parts)
            };
            let after = this.with_state(term, "state", part, |this, value| this.padded(&ty, &live, value))?;
            this.step("drop_unused_fields", term, after)
        });
        self.simplify_program(narrowed)
    }

    /// `None` unless some are live and some are not.
    fn live_variables(&mut self, term: TermId, mut live: BTreeSet<usize>) -> Option<BTreeSet<usize>> {
        let (&Op::Loop { state, .. } | &Op::While { state, .. }) = self.terms.op(term) else { return None };
        let (test, next, current) = (self.terms.args(term)[1], self.terms.args(term)[2], self.terms.var(state));
        while (1..self.terms.ty(term).fields().count()).contains(&live.len()) {
            let mut needed: Vec<_> = live.iter().map(|&at| self.field_of_branches(next, at)).collect();
            needed.push(test);
            let needed = self.terms.tuple(&needed);
            let read = self.fields_used(needed).remove(&current).unwrap_or(Some(BTreeSet::new()))?;
            if read.is_subset(&live) {
                return Some(live);
            }
            live.extend(read);
        }
        None
    }

    /// A loop that does nothing unless two keys are equal goes through a list of the matches, which an index can give.
    pub(super) fn skip_idle_steps(&mut self, term: TermId) -> Option<TermId> {
        let (index, state, [count, initial, next]) = self.open_loop(term)?;
        let current = self.terms.var(state);
        let (mut shared_test, mut taken) = (None, Vec::new());
        for (current, next) in self.parts(current).into_iter().zip(self.parts(next)) {
            taken.push(match self.terms.view(next) {
                (Op::If, &[test, value, same]) if same == current && *shared_test.get_or_insert(test) == test => value,
                _ => (next == current).then_some(next)?,
            });
        }
        let test = shared_test.filter(|&test| !self.terms.mentions(test, state))?;
        let is_key_test =
            |&part: &TermId| *self.terms.op(part) == Op::Prim(Prim::Eq) && self.key_and_probe(part, &[index]).is_some();
        self.terms.conjuncts(test).into_iter().find(is_key_test).filter(|_| self.feature_count(index).is_none())?;

        let position = self.terms.var(index);
        let single = self.terms.add(Op::List(Extent::Any), &[position]);
        let matches = self.terms.fold(Monoid::Concat, &[(Clause::For(index), count), (Clause::If, test)], single);
        let steps = self.terms.length(matches);
        let (step, own) = self.terms.fresh_loop(Some(steps), initial, "match", &self.terms.var_name(state).clone());
        let mapping = [(index, self.look_up(matches, &[step])), (state, self.terms.var(own))];
        let next = self.assemble(&self.terms.ty(term).clone(), &taken);
        let next = self.terms.substitute(next, &mapping);
        Some(self.terms.add(Op::Loop { index: step, state: own }, &[steps, initial, next]))
    }
}
