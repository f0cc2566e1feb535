//! Finds the function parameters, once the rest of a match has said what they are applied to.

use rustc_hash::FxHashSet;
use rw_ir::{Op, Role, TermId, Terms, Type, Var};

use super::Matcher;
use super::bindings::{Binding, Bindings, Parameter, Scope, counted_list};

impl Matcher<'_, '_> {
    /// Matches the patterns that were waiting.
    pub fn settle(&mut self, mut bindings: Bindings) -> Option<Bindings> {
        let mut waiting = std::mem::take(&mut bindings.waiting);
        // An operand is older than its call, so `g(x)` comes before `f(g(x))`.
        waiting.sort_by_key(|&(pattern, ..)| pattern);
        waiting.into_iter().try_fold(bindings, |bindings, (pattern, term, scope)| {
            if let Op::Given(name, _) = self.terms().op(pattern).clone()
                && bindings.get(&name).is_none()
            {
                let function = self.function(pattern, term, &scope, &bindings)?;
                return Some(bindings.with(name, function));
            }
            if let Some(bindings) = self.bind_counted_list(pattern, term, &scope, &bindings) {
                return Some(bindings);
            }
            let is_hidden = |part| match self.terms().op(part) {
                Op::Given(name, _) => {
                    bindings.get(name).is_some_and(|known| known.mentions_any(self.terms(), &scope.variables()))
                }
                _ => false,
            };
            (!self.terms().reachable(pattern).into_iter().any(is_hidden)).then_some(())?;
            let expected = self.instance(pattern, &scope, &bindings)?;
            self.are_equal(expected, term).then_some(bindings)
        })
    }

    /// Takes the list from a `len`, if nothing else has said what it is.
    fn bind_counted_list(
        &mut self,
        pattern: TermId,
        term: TermId,
        scope: &Scope,
        bindings: &Bindings,
    ) -> Option<Bindings> {
        let terms = self.terms();
        let ((op, &[inner]), (other, &[operand])) = (terms.view(pattern), terms.view(term)) else { return None };
        if op != other {
            return None;
        }
        match counted_list(terms, pattern) {
            Some(list) if bindings.get(&list).is_none() => {
                let mut bindings = bindings.clone();
                bindings.types.admit(terms.ty(inner), terms.ty(operand)).then_some(())?;
                self.bind_value(list, operand, scope, bindings)
            }
            Some(_) => None,
            None => self.bind_counted_list(inner, operand, scope, bindings),
        }
    }

    /// The function that gives `term` for the operands of the call `pattern`.
    fn function(&mut self, pattern: TermId, term: TermId, scope: &Scope, bindings: &Bindings) -> Option<Binding> {
        let (mut parameters, mut body) = (Vec::new(), term);
        for operand in self.terms().args(pattern).to_vec() {
            // Rows can stand for elements only of a type that has a different value for each.
            let is_roomy = matches!(*self.terms().ty(operand), Type::Variable(_) | Type::Int | Type::Real | Type::Text);
            parameters.push(match scope.row(self.terms(), operand) {
                Some((list, row)) if is_roomy && self.rows(&list, bindings)?.element.is_none() => {
                    Parameter::Row(list, row)
                }
                _ => {
                    let value = self.instance(operand, scope, bindings)?;
                    let value = self.rewriter.simplify(value);
                    let var = self.rewriter.terms.fresh(Role::Let { value }, "x".into());
                    body = self.abstracted(body, value, var)?;
                    Parameter::Value(var)
                }
            });
        }
        let function = Binding::Function(parameters, body);
        (!function.mentions_any(self.terms(), &scope.variables())).then_some(function)
    }

    /// `body` with `var` for `value`, unless it relies on what that value is, as a position in range does.
    fn abstracted(&mut self, body: TermId, value: TermId, var: Var) -> Option<TermId> {
        let needed = self.terms().free(value).to_vec();
        let may_hold = |terms: &Terms, part| needed.iter().all(|&var| terms.mentions(part, var));
        let (terms, mut dependent) = (self.terms(), FxHashSet::from_iter([value]));
        for part in terms.reachable_through(body, |part| may_hold(terms, part)) {
            let (op, args) = terms.view(part);
            if part != value && may_hold(terms, part) && args.iter().any(|arg| dependent.contains(arg)) {
                let relies =
                    matches!(op, Op::At | Op::Cell(_) | Op::Cast(_) | Op::Dense(_)) || !op.binders().is_empty();
                (!relies).then(|| dependent.insert(part))?;
            }
        }
        let variable = self.rewriter.terms.var(var);
        let enter = |_: &Terms, part| dependent.contains(&part);
        Some(self.rewriter.rewrite(body, enter, |_, part, _| (part == value).then_some(variable)))
    }
}
