//! Writes a pattern out with what its parameters stand for.
//!
//! A type variable may stand for a type that an operator does not take, so each node is checked before it is made.

use rw_ir::{Clause, Extent, Monoid, Name, Node, Op, TermId, Type, Var};

use super::Matcher;
use super::bindings::{Binding, Bindings, Bound, Parameter, Rows, Scope, counted_list, variables};
use crate::rewriter::Clauses;

impl Matcher<'_, '_> {
    pub fn instance(&mut self, pattern: TermId, scope: &Scope, bindings: &Bindings) -> Option<TermId> {
        self.spend().then_some(())?;
        if let Some((list, row)) = scope.row(self.terms(), pattern) {
            let rows = self.rows(&list, bindings)?;
            return Some(self.rename(rows.element?, &rows.variables(), &row));
        }
        if let Some(list) = counted_list(self.terms(), pattern) {
            let rows = self.rows(&list, bindings)?;
            return Some(self.rewriter.count(&rows.clauses, &Type::Int));
        }
        let Node { op, args } = self.terms().node(pattern).clone();
        match op {
            Op::Given(name, _) => match bindings.get(&name)? {
                Binding::Value(value) => Some(*value),
                Binding::Rows(rows) => self.list(&rows.clauses, rows.element?),
                Binding::Function(parameters, body) => self.call(parameters, *body, &args, scope, bindings),
            },
            Op::Var(var) => {
                let bound = scope.find(var).filter(|bound| self.is_one_loop(bound, bindings))?;
                Some(self.rewriter.terms.var(bound.vars[0]))
            }
            Op::Fold(..) => {
                let fold = self.terms().comprehension(pattern)?;
                let (clauses, inner) = self.clauses(&fold.clauses, scope, bindings)?;
                let body = self.instance(fold.body, &inner, bindings)?;
                let is_typed = fold.monoid.combines(self.terms().ty(body));
                is_typed.then(|| self.rewriter.terms.fold(fold.monoid, &clauses, body))
            }
            Op::Build(var, _) => {
                let (clauses, inner) = self.clauses(&[(Clause::For(var), args[0])], scope, bindings)?;
                let element = self.instance(args[1], &inner, bindings)?;
                self.list(&clauses, element)
            }
            Op::Loop { index, state } | Op::While { index, state } => {
                self.iteration(&op, (index, state), &args, scope, bindings)
            }
            _ => {
                let args = args.iter().map(|&arg| self.instance(arg, scope, bindings)).collect::<Option<Vec<_>>>()?;
                self.checked(bindings.types.operator(op)?, &args)
            }
        }
    }

    pub fn checked(&mut self, op: Op, args: &[TermId]) -> Option<TermId> {
        self.terms().check(&op, args)?;
        Some(self.rewriter.terms.add(op, args))
    }

    fn call(
        &mut self,
        parameters: &[Parameter],
        body: TermId,
        operands: &[TermId],
        scope: &Scope,
        bindings: &Bindings,
    ) -> Option<TermId> {
        let mut mapping = Vec::new();
        for (parameter, &operand) in parameters.iter().zip(operands) {
            match parameter {
                Parameter::Row(list, own) => {
                    let (_, row) = scope.row(self.terms(), operand).filter(|(other, _)| other == list)?;
                    mapping.extend(own.iter().zip(row).map(|(&own, var)| (own, self.rewriter.terms.var(var))));
                }
                Parameter::Value(var) => {
                    let value = self.instance(operand, scope, bindings)?;
                    (self.terms().ty(value) == self.terms().var_type(*var)).then(|| mapping.push((*var, value)))?;
                }
            }
        }
        Some(self.rewriter.terms.substitute(body, &mapping))
    }

    /// The program's clauses for a pattern's, with fresh variables, and the scope inside them.
    fn clauses(
        &mut self,
        patterns: &Clauses,
        scope: &Scope,
        bindings: &Bindings,
    ) -> Option<(Vec<(Clause, TermId)>, Scope)> {
        let (mut clauses, mut scope) = (Vec::new(), scope.clone());
        for &(clause, operand) in patterns {
            let Clause::For(own) = clause else {
                clauses.push((clause, self.instance(operand, &scope, bindings)?));
                continue;
            };
            let list = counted_list(self.terms(), operand);
            let run = match &list {
                Some(list) => self.rows(list, bindings)?.clauses,
                None => vec![(clause, self.instance(operand, &scope, bindings)?)],
            };
            let (kinds, mut operands): (Vec<_>, Vec<_>) = run.into_iter().unzip();
            operands.push(self.rewriter.terms.int(1));
            let count = self.rewriter.terms.intern(Op::Fold(Monoid::Add, kinds.into()), &operands);
            let run = self.rewriter.terms.open_fold(count)?.clauses;
            scope = scope.with(own, variables(&run), list);
            clauses.extend(run);
        }
        Some((clauses, scope))
    }

    fn iteration(
        &mut self,
        op: &Op,
        (index, state): (Var, Var),
        args: &[TermId],
        scope: &Scope,
        bindings: &Bindings,
    ) -> Option<TermId> {
        let is_counted = matches!(op, Op::Loop { .. });
        let (outside, inside) = args.split_at(if is_counted { 2 } else { 1 });
        let mut operands =
            outside.iter().map(|&arg| self.instance(arg, scope, bindings)).collect::<Option<Vec<_>>>()?;
        let list = counted_list(self.terms(), args[0]).filter(|_| is_counted);
        if let Some(list) = &list {
            (self.rows(list, bindings)?.clauses.len() == 1).then_some(())?;
        }
        let (count, initial) = (is_counted.then_some(operands[0]), operands[outside.len() - 1]);
        let (step, carried) = self.rewriter.terms.fresh_loop(count, initial, "i", "state");
        let inner = scope.with(index, vec![step], list).with(state, vec![carried], None);
        for &arg in inside {
            operands.push(self.instance(arg, &inner, bindings)?);
        }
        self.checked(op.with_binders(&[step, carried]), &operands)
    }

    fn list(&mut self, clauses: &Clauses, element: TermId) -> Option<TermId> {
        if let &[(Clause::For(var), count)] = clauses {
            return self.checked(Op::Build(var, Extent::Any), &[count, element]);
        }
        let single = self.checked(Op::List(Extent::Any), &[element])?;
        Some(self.rewriter.terms.fold(Monoid::Concat, clauses, single))
    }

    /// The rows of a list parameter, if it is bound.
    pub fn rows(&mut self, list: &Name, bindings: &Bindings) -> Option<Rows> {
        match bindings.get(list)? {
            Binding::Rows(rows) => Some(rows.clone()),
            Binding::Value(whole) => Some(self.rows_of_list(*whole)),
            Binding::Function(..) => None,
        }
    }

    pub fn rows_of_list(&mut self, list: TermId) -> Rows {
        let count = self.rewriter.terms.length(list);
        let var = self.rewriter.terms.fresh_index(count, "i");
        Rows { clauses: vec![(Clause::For(var), count)], element: Some(self.rewriter.look_up(list, &[var])) }
    }

    /// Whether a variable of the rule is one variable of the program, with the same values.
    pub fn is_one_loop(&self, bound: &Bound, bindings: &Bindings) -> bool {
        let list = bound.list.as_ref().and_then(|list| bindings.get(list));
        !matches!(list, Some(Binding::Rows(rows)) if rows.clauses.len() > 1)
    }

    pub fn rename(&mut self, term: TermId, from: &[Var], to: &[Var]) -> TermId {
        let mapping: Vec<_> = from.iter().zip(to).map(|(&from, &to)| (from, self.rewriter.terms.var(to))).collect();
        self.rewriter.terms.substitute(term, &mapping)
    }
}
