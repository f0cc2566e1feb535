//! `for` and `while` statements. The `var`s that a loop assigns become its state.

use std::collections::BTreeMap;

use rw_ir::{Name, Op, TermId};

use super::generator::{Iteration, index_name};
use super::scope::Meaning;
use super::{Elaborator, Outcome, Scope, Value};
use crate::ast::{Expr, ExprKind, Pattern, Statement, StatementKind};

/// How often the types of a loop's state may widen before they are taken to grow for ever.
const MAX_WIDENINGS: usize = 64;

impl Elaborator<'_> {
    pub(super) fn for_loop(
        &mut self,
        scope: &mut Scope,
        pattern: &Pattern,
        source: &Expr,
        body: &[Statement],
    ) -> Outcome<()> {
        let step = |this: &mut Self, scope: &mut Scope, element: Value| {
            let mut inner = scope.clone();
            this.bind(&mut inner, pattern, element)?;
            this.nested(scope, inner, body)
        };
        let rolled = |this: &mut Self, list| {
            let count = this.length(list);
            this.carry_state(scope, body, Some(count), index_name(pattern), |this, scope, position| {
                let element = this.element(list, position);
                this.in_loop(position, count, |this| step(this, scope, element.into()))?;
                Ok(count)
            })
        };
        let collection = self.value(scope, source)?;
        match self.iterate((&collection, source.span), rolled)? {
            Iteration::Rolled(after) => *scope = after,
            Iteration::Unrolled(elements) => drop(self.unroll(elements, |this, element| step(this, scope, element))?),
        }
        Ok(())
    }

    pub(super) fn while_loop(&mut self, scope: &mut Scope, condition: &Expr, body: &[Statement]) -> Outcome<()> {
        *scope = self.carry_state(scope, body, None, "step", |this, scope, position| {
            this.positions.push(position);
            let goes_on = this.test(scope, condition).and_then(|test| {
                this.assuming(test.term, |this| this.nested(scope, scope.clone(), body))?;
                Ok(test.term)
            });
            this.positions.pop();
            goes_on
        })?;
        Ok(())
    }

    /// The scope after a loop. `step` elaborates the body, and gives the count or the condition. It is run again for
    /// as long as it widens the type of a variable.
    fn carry_state(
        &mut self,
        scope: &Scope,
        body: &[Statement],
        count: Option<TermId>,
        index_name: &str,
        step: impl Fn(&mut Self, &mut Scope, TermId) -> Outcome<TermId>,
    ) -> Outcome<Scope> {
        let mut carried = BTreeMap::new();
        assigned(scope, body, &mut Vec::new(), &mut carried);
        let state_of = |this: &mut Self, scope: &Scope| {
            this.record(carried.iter().map(|(&slot, name): (&usize, &Name)| (name.clone(), scope.variables[slot])))
        };
        let with_state = |this: &mut Self, state| {
            let mut scope = scope.clone();
            carried.keys().zip(this.fields(state)).for_each(|(&slot, value)| scope.set(slot, value));
            scope
        };
        let start = state_of(self, scope);
        let mut initial = start;
        for _ in 0..MAX_WIDENINGS {
            let (index, state) = self.terms.fresh_loop(count, initial, index_name, "state");
            let (position, current) = (self.terms.var(index), self.terms.var(state));
            let mut inner = with_state(self, current);
            let control = step(self, &mut inner, position)?;
            let next = state_of(self, &inner);
            if self.terms.ty(next) != self.terms.ty(initial) {
                initial = self.widen(start, &self.ty(next))?;
                continue;
            }
            let last = if count.is_some() {
                self.terms.add(Op::Loop { index, state }, &[control, initial, next])
            } else {
                let guarded = self.guarded(control);
                self.terms.add(Op::While { index, state }, &[initial, guarded, next])
            };
            let after = with_state(self, last);
            for (&slot, name) in &carried {
                self.terms.name_term(after.variables[slot], name.clone());
            }
            return Ok(after);
        }
        let error = self.error("the type of a `var` grows with every step of this loop", "types cannot be recursive");
        Err(error.help("keep the nodes of a tree or chain in a list, and refer to them by position").into())
    }

    /// The condition of a `while`, with the tests around the loop. Without them, a hoisted loop might run for ever on a
    /// value that the program never gives it.
    fn guarded(&mut self, condition: TermId) -> TermId {
        let tests: Vec<_> = self.guards.path.iter().flat_map(|&test| self.conjuncts(test)).collect();
        tests.into_iter().rfold(condition, |condition, test| self.terms.and(test, condition))
    }
}

/// Finds the variables of `scope` that statements assign. `local` are the names that hide them.
fn assigned(scope: &Scope, statements: &[Statement], local: &mut Vec<Name>, found: &mut BTreeMap<usize, Name>) {
    let outer = local.len();
    for statement in statements {
        match &statement.kind {
            StatementKind::Var { name, .. } => local.push(name.name.clone()),
            StatementKind::Assign { target, .. } => {
                for name in roots(target).into_iter().filter(|name| !local.contains(name)) {
                    if let Some(&Meaning::Variable(slot)) = scope.find(name).map(|binding| &binding.meaning) {
                        found.insert(slot, name.clone());
                    }
                }
            }
            StatementKind::For { body, .. } | StatementKind::While { body, .. } => assigned(scope, body, local, found),
            StatementKind::If { then, otherwise, .. } => {
                assigned(scope, then, local, found);
                assigned(scope, otherwise, local, found);
            }
            _ => {}
        }
    }
    local.truncate(outer);
}

pub fn roots(target: &Expr) -> Vec<&Name> {
    match &target.kind {
        ExprKind::Name(name) => vec![name],
        ExprKind::Field(whole, _) | ExprKind::Index(whole, _) => roots(whole),
        ExprKind::Tuple(targets) => targets.iter().flat_map(roots).collect(),
        _ => Vec::new(),
    }
}
