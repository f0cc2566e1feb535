//! Finds the ways in which a pattern matches a term, or another form of it.
//!
//! Scope is the side condition: a parameter cannot mention a variable that the pattern binds, unless it is given it.

use std::mem::discriminant;

use itertools::Itertools;
use rw_ir::{Clause, Monoid, Name, Op, Prim, TermId, Type, Var};

use super::Matcher;
use super::bindings::{Binding, Bindings, Bound, Rows, Scope, counted_list, variables};
use crate::rewriter::Clauses;

/// The most ways to match one pattern that are followed up, and the most forms of one term that are looked at.
const MOST_WAYS: usize = 16;

impl Matcher<'_, '_> {
    /// The matches of a whole left side, which may be only some of the operands of a sum or product.
    pub fn matches_of(&mut self, left: TermId, subject: TermId) -> Vec<Bindings> {
        let (scope, mut none) = (Scope::default(), Bindings::default());
        let found = match self.terms().op(left) {
            _ if !none.types.admit(self.terms().ty(left), self.terms().ty(subject)) => Vec::new(),
            Op::Given(..) => self.matches(left, subject, &scope, none),
            _ => self.matches_form(left, subject, &scope, none, true),
        };
        found.into_iter().filter_map(|bindings| self.settle(bindings)).collect()
    }

    fn matches(&mut self, pattern: TermId, term: TermId, scope: &Scope, mut bindings: Bindings) -> Vec<Bindings> {
        if !self.spend() || !bindings.types.admit(self.terms().ty(pattern), self.terms().ty(term)) {
            return Vec::new();
        }
        let terms = self.terms();
        if let Some((list, row)) = scope.row(terms, pattern) {
            return self.bind_element(list, &row, term, scope, bindings).into_iter().collect();
        }
        let is_count = |part| counted_list(terms, part).is_some();
        match terms.view(pattern) {
            (Op::Given(name, _), []) => {
                return self.bind_value(name.clone(), term, scope, bindings).into_iter().collect();
            }
            (Op::Var(var), _) => {
                let is_same = |bound: &Bound| terms.as_var(term).is_some_and(|own| bound.vars == [own]);
                // A position among filtered rows is not the variable of their loop.
                let is_position = |bound: &Bound| self.is_one_loop(bound, &bindings);
                let found = scope.find(*var).is_some_and(|bound| is_same(bound) && is_position(bound));
                return found.then_some(bindings).into_iter().collect();
            }
            (Op::Given(..), _) => {}
            (Op::Len, _) if is_count(pattern) => {}
            (Op::Prim(Prim::IntToReal), &[count]) if is_count(count) => {}
            _ => {
                let mut found = Vec::new();
                for form in self.forms(term) {
                    found.extend(self.matches_form(pattern, form, scope, bindings.clone(), false));
                }
                found.truncate(MOST_WAYS);
                return found;
            }
        }
        bindings.waiting.push((pattern, term, scope.clone()));
        vec![bindings]
    }

    /// The term, and its other forms that need no more variables.
    fn forms(&self, term: TermId) -> Vec<TermId> {
        let terms = self.terms();
        let others = if self.graph.class_of.contains_key(&term) { self.graph.forms(term) } else { &[] };
        let is_usable = |&form: &TermId| {
            form != term
                && !self.graph.marked.contains(&form)
                && terms.free(form).iter().all(|&var| terms.mentions(term, var))
        };
        [term].into_iter().chain(others.iter().copied().filter(is_usable)).take(MOST_WAYS).collect()
    }

    fn matches_form(
        &mut self,
        pattern: TermId,
        form: TermId,
        scope: &Scope,
        bindings: Bindings,
        is_whole: bool,
    ) -> Vec<Bindings> {
        let ((op, patterns), (other, args)) = (self.terms().view(pattern), self.terms().view(form));
        if !is_same_operator(op, other) {
            return Vec::new();
        }
        let (op, patterns, args) = (op.clone(), patterns.to_vec(), args.to_vec());
        if let Op::Fold(..) = op {
            return self.matches_fold(pattern, form, scope, bindings).unwrap_or_default();
        }
        if patterns.len() != args.len() {
            return Vec::new();
        }
        if !op.binders().is_empty() {
            return self.matches_loop(pattern, form, scope, bindings).unwrap_or_default();
        }
        let mut found = self.matches_each(&patterns, &args, scope, vec![bindings.clone()]);
        match op {
            Op::Prim(prim @ (Prim::Add | Prim::Mul)) => {
                let mut patterns = self.rewriter.operands_of(prim, pattern);
                // Parameters take what the other operands leave.
                patterns.sort_by_key(|&pattern| self.is_parameter(pattern, scope));
                let operands = self.rewriter.operands_of(prim, form);
                found.extend(self.share(prim, &patterns, &operands, scope, bindings, is_whole));
            }
            Op::Prim(Prim::Eq | Prim::Ne | Prim::Min | Prim::Max) => {
                found.extend(self.matches_each(&patterns, &[args[1], args[0]], scope, vec![bindings]));
            }
            _ => {}
        }
        found
    }

    fn matches_each(
        &mut self,
        patterns: &[TermId],
        args: &[TermId],
        scope: &Scope,
        ways: Vec<Bindings>,
    ) -> Vec<Bindings> {
        patterns.iter().zip(args).fold(ways, |ways, (&pattern, &arg)| {
            ways.into_iter().flat_map(|bindings| self.matches(pattern, arg, scope, bindings)).take(MOST_WAYS).collect()
        })
    }

    fn is_parameter(&self, pattern: TermId, scope: &Scope) -> bool {
        matches!(self.terms().op(pattern), Op::Given(..)) || scope.row(self.terms(), pattern).is_some()
    }

    /// Shares the operands of a sum or product among patterns, in any order.
    fn share(
        &mut self,
        prim: Prim,
        patterns: &[TermId],
        operands: &[TermId],
        scope: &Scope,
        bindings: Bindings,
        may_leave: bool,
    ) -> Vec<Bindings> {
        let [pattern, later @ ..] = patterns else {
            return match operands {
                [] => vec![bindings],
                _ if may_leave => vec![Bindings { rest: operands.to_vec(), ..bindings }],
                _ => Vec::new(),
            };
        };
        let mut found = Vec::new();
        for positions in self.portions(prim, *pattern, operands, scope, &bindings, later.is_empty()) {
            if found.len() >= MOST_WAYS || !self.spend() {
                break;
            }
            let taken = positions.iter().map(|&at| operands[at]).collect_vec();
            let left = (0..operands.len()).filter(|at| !positions.contains(at)).map(|at| operands[at]).collect_vec();
            let Some(portion) = self.rewriter.chain(prim, &taken).filter(|_| left.len() >= later.len()) else {
                continue;
            };
            for bindings in self.matches(*pattern, portion, scope, bindings.clone()) {
                found.extend(self.share(prim, later, &left, scope, bindings, may_leave));
            }
        }
        found
    }

    /// The sets of operands that are worth offering to a pattern, by their positions.
    fn portions(
        &self,
        prim: Prim,
        pattern: TermId,
        operands: &[TermId],
        scope: &Scope,
        bindings: &Bindings,
        is_last: bool,
    ) -> Vec<Vec<usize>> {
        let all = 0..operands.len();
        let singles = all.clone().map(|at| vec![at]);
        if !self.is_parameter(pattern, scope) {
            return singles.collect();
        }
        if let Op::Given(name, _) = self.terms().op(pattern)
            && let Some(&Binding::Value(value)) = bindings.get(name)
        {
            let mut positions = Vec::new();
            for part in self.rewriter.operands_of(prim, value) {
                positions.extend(all.clone().find(|at| operands[*at] == part && !positions.contains(at)));
            }
            return vec![positions];
        }
        if is_last {
            return vec![all.collect()];
        }
        let bound = scope.variables();
        let (varying, fixed): (Vec<_>, Vec<_>) =
            all.clone().partition(|&at| self.terms().mentions_any(operands[at], &bound));
        let all_but_one = all.clone().take(MOST_WAYS).map(|skipped| all.clone().filter(|&at| at != skipped).collect());
        [fixed, varying].into_iter().chain(singles).chain(all_but_one).unique().collect()
    }

    fn matches_fold(
        &mut self,
        pattern: TermId,
        form: TermId,
        scope: &Scope,
        bindings: Bindings,
    ) -> Option<Vec<Bindings>> {
        let (wanted, mut fold) = (self.terms().comprehension(pattern)?, self.terms().comprehension(form)?);
        // Renaming takes the body out of the e-graph, so it is done only where a variable would hide another.
        let vars = [scope.variables(), fold.variables()].concat();
        if !vars.iter().all_unique() {
            fold = self.rewriter.terms.open_fold(form)?;
        }
        let ways = self.matches_clauses(&wanted.clauses, &fold.clauses, scope, bindings);
        Some(
            ways.into_iter()
                .flat_map(|(inner, bindings)| self.matches(wanted.body, fold.body, &inner, bindings))
                .collect(),
        )
    }

    /// A `for x in c` stands for any run of clauses that starts with a `for`, and an `if` for any run of tests.
    fn matches_clauses(
        &mut self,
        patterns: &Clauses,
        clauses: &Clauses,
        scope: &Scope,
        bindings: Bindings,
    ) -> Vec<(Scope, Bindings)> {
        let (&[(kind, operand), ref later @ ..], &[(first, count), ..]) = (patterns, clauses) else {
            return if patterns.is_empty() && clauses.is_empty() { vec![(scope.clone(), bindings)] } else { vec![] };
        };
        let mut found = Vec::new();
        for length in 1..=clauses.len() {
            let (run, rest) = clauses.split_at(length);
            if rest.len() < later.len() || (later.is_empty() && !rest.is_empty()) || !self.spend() {
                continue;
            }
            let (inner, ways) = match (kind, first, counted_list(self.terms(), operand)) {
                (Clause::For(own), Clause::For(_), Some(list)) => {
                    let ways = self.bind_rows(list.clone(), run, scope, bindings.clone());
                    (scope.with(own, variables(run), Some(list)), ways.into_iter().collect())
                }
                (Clause::For(own), Clause::For(var), None) if length == 1 => {
                    (scope.with(own, vec![var], None), self.matches(operand, count, scope, bindings.clone()))
                }
                (Clause::If, Clause::If, _) if variables(run).is_empty() => {
                    let test = run[1..].iter().fold(count, |all, &(_, test)| self.rewriter.terms.and(all, test));
                    (scope.clone(), self.matches(operand, test, scope, bindings.clone()))
                }
                _ => continue,
            };
            for bindings in ways {
                found.extend(self.matches_clauses(later, rest, &inner, bindings));
            }
        }
        found
    }

    /// A list that is built, or a loop with a state.
    fn matches_loop(
        &mut self,
        pattern: TermId,
        form: TermId,
        scope: &Scope,
        bindings: Bindings,
    ) -> Option<Vec<Bindings>> {
        let (wanted, node) = (self.terms().node(pattern).clone(), self.terms().node(form).clone());
        let (own, vars) = (wanted.op.binders(), node.op.binders());
        let (outer, inside) = (scope.variables(), own[0].1);
        vars.iter().all(|(var, _)| !outer.contains(var)).then_some(())?;
        let (mut inner, mut ways, mut next) = (scope.clone(), vec![bindings.clone()], 0);
        if self.terms().bound_of(own[0].0).is_some() {
            let index = |var, count| [(Clause::For(var), count)];
            let (patterns, clauses) = (index(own[0].0, wanted.args[0]), index(vars[0].0, node.args[0]));
            let scopes: Vec<_>;
            (scopes, ways) = self.matches_clauses(&patterns, &clauses, scope, bindings).into_iter().unzip();
            (inner, next) = (scopes.into_iter().next()?, 1);
        }
        for (&(own, _), &(var, _)) in own.iter().zip(&vars).skip(next) {
            inner = inner.with(own, vec![var], None);
        }
        let ways = self.matches_each(&wanted.args[next..inside], &node.args[next..inside], scope, ways);
        Some(self.matches_each(&wanted.args[inside..], &node.args[inside..], &inner, ways))
    }

    pub fn bind_value(&mut self, name: Name, term: TermId, scope: &Scope, bindings: Bindings) -> Option<Bindings> {
        (!self.terms().mentions_any(term, &scope.variables())).then_some(())?;
        if let Type::List(..) = self.terms().ty(term)
            && matches!(bindings.get(&name), Some(Binding::Rows(_)))
        {
            let rows = self.rows_of_list(term);
            let bindings = self.bind_rows(name.clone(), &rows.clauses, scope, bindings)?;
            let bindings = self.bind_element(name.clone(), &rows.variables(), rows.element?, scope, bindings)?;
            return Some(bindings.with(name, Binding::Value(term)));
        }
        match bindings.get(&name) {
            None => Some(bindings.with(name, Binding::Value(term))),
            Some(&Binding::Value(known)) if self.are_equal(known, term) => Some(bindings),
            Some(_) => None,
        }
    }

    fn bind_rows(&mut self, name: Name, clauses: &Clauses, scope: &Scope, bindings: Bindings) -> Option<Bindings> {
        let rows = Binding::Rows(Rows { clauses: clauses.to_vec(), element: None });
        (!rows.mentions_any(self.terms(), &scope.variables())).then_some(())?;
        let Some(known) = self.rows(&name, &bindings) else { return Some(bindings.with(name, rows)) };
        // Closed folds that differ only in their variables are one term.
        let one = self.rewriter.terms.int(1);
        let [known, new] = [&known.clauses, clauses].map(|own| self.rewriter.terms.fold(Monoid::Add, own, one));
        (known == new).then_some(bindings)
    }

    fn bind_element(
        &mut self,
        name: Name,
        row: &[Var],
        term: TermId,
        scope: &Scope,
        bindings: Bindings,
    ) -> Option<Bindings> {
        let others = scope.variables().into_iter().filter(|var| !row.contains(var)).collect_vec();
        (!self.terms().mentions_any(term, &others)).then_some(())?;
        let rows = self.rows(&name, &bindings)?;
        let own = rows.variables();
        // An outer variable with the name of one of the list's own would be captured.
        own.iter().all(|var| row.contains(var) || !self.terms().mentions(term, *var)).then_some(())?;
        let element = self.rename(term, row, &own);
        match rows.element {
            Some(known) => self.are_equal(known, element).then_some(bindings),
            None => Some(bindings.with(name, Binding::Rows(Rows { element: Some(element), ..rows }))),
        }
    }

    pub fn are_equal(&mut self, a: TermId, b: TermId) -> bool {
        let [a, b] = [a, b].map(|term| self.rewriter.simplify(term));
        let class = |term| self.graph.class_of.contains_key(&term).then(|| self.graph.class(term));
        a == b || (class(a).is_some() && class(a) == class(b) && self.terms().free(a) == self.terms().free(b))
    }
}

/// Whether two operators differ at most in their variables, their clauses and the types that they name.
fn is_same_operator(pattern: &Op, op: &Op) -> bool {
    match (pattern, op) {
        (Op::Fold(a, _), Op::Fold(b, _)) | (Op::Identity(a, _), Op::Identity(b, _)) => a == b,
        (Op::Fail(a, _), Op::Fail(b, _)) => a == b,
        (Op::Cast(Type::List(..)), Op::Cast(Type::List(..))) => true,
        (Op::Zero(_) | Op::List(_) | Op::Build(..) | Op::Loop { .. } | Op::While { .. }, _) => {
            discriminant(pattern) == discriminant(op)
        }
        _ => pattern == op,
    }
}
