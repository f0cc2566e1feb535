//! The nodes that bind variables, and substitution.
//!
//! Invariant of the terms that [`Terms::add`] makes: a bound variable is named after its [`Role`], with the lowest
//! number that captures nothing. So terms that differ only in their bound variables have one id. The price is that an
//! inner binder may shadow an outer one that it does not use.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{Clause, Monoid, Node, Op, Role, TermId, Terms, Var};

/// A fold, taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comprehension {
    pub monoid: Monoid,
    pub clauses: Vec<(Clause, TermId)>,
    pub body: TermId,
}

impl Comprehension {
    pub fn variables(&self) -> Vec<Var> {
        self.clauses.iter().filter_map(|(clause, _)| clause.variable()).collect()
    }
}

impl Clause {
    pub fn variable(self) -> Option<Var> {
        match self {
            Clause::For(var) => Some(var),
            Clause::If => None,
        }
    }
}

impl Op {
    /// The variables that the node binds, each with the first operand that sees it. Later operands see it too.
    pub fn binders(&self) -> Vec<(Var, usize)> {
        match self {
            Op::Build(var, _) | Op::Let { var, .. } => vec![(*var, 1)],
            Op::Fold(_, clauses) => {
                clauses.iter().enumerate().filter_map(|(at, clause)| Some((clause.variable()?, at + 1))).collect()
            }
            Op::Loop { index, state } => vec![(*index, 2), (*state, 2)],
            Op::While { index, state } => vec![(*index, 1), (*state, 1)],
            _ => Vec::new(),
        }
    }

    /// The same node with other variables, in the order of [`Op::binders`].
    pub fn with_binders(&self, vars: &[Var]) -> Op {
        match self {
            Op::Build(_, extent) => Op::Build(vars[0], extent.clone()),
            Op::Let { deferred, .. } => Op::Let { var: vars[0], deferred: *deferred },
            Op::Fold(monoid, clauses) => {
                let mut vars = vars.iter();
                let rename = |clause: &Clause| {
                    clause.variable().and_then(|_| vars.next()).map_or(Clause::If, |&var| Clause::For(var))
                };
                Op::Fold(monoid.clone(), clauses.iter().map(rename).collect())
            }
            Op::Loop { .. } => Op::Loop { index: vars[0], state: vars[1] },
            Op::While { .. } => Op::While { index: vars[0], state: vars[1] },
            other => other.clone(),
        }
    }

    /// The role of the node's next variable, given the operands that do not see it and how many it has bound so far.
    pub(crate) fn role(&self, earlier: &[TermId], bound: usize) -> Role {
        let last = earlier[earlier.len() - 1];
        match (self, bound) {
            (Op::Let { .. }, _) => Role::Let { value: last },
            (Op::Loop { .. }, 0) => Role::Step { count: Some(earlier[0]) },
            (Op::Loop { .. }, _) => Role::State { count: Some(earlier[0]), initial: last },
            (Op::While { .. }, 0) => Role::Step { count: None },
            (Op::While { .. }, _) => Role::State { count: None, initial: last },
            _ => Role::Index { count: last },
        }
    }

    /// The sorted free variables of a node whose operands have these.
    pub fn free_variables<'a>(&self, operands: impl Iterator<Item = &'a [Var]>) -> Vec<Var> {
        if let Op::Var(var) = self {
            return vec![*var];
        }
        let binders = self.binders();
        let mut free = Vec::new();
        for (at, operand) in operands.enumerate() {
            free.extend(
                operand.iter().filter(|&&var| !binders.iter().any(|&(bound, from)| bound == var && from <= at)),
            );
        }
        free.sort_unstable();
        free.dedup();
        free
    }
}

type Mapping = Vec<(Var, TermId)>;
type Memo = FxHashMap<(TermId, Mapping), TermId>;

impl Terms {
    /// Replaces free variables, all at once and without capture.
    pub fn substitute(&mut self, term: TermId, mapping: &[(Var, TermId)]) -> TermId {
        self.substitute_with(term, mapping, &mut Memo::default())
    }

    fn substitute_with(&mut self, term: TermId, mapping: &[(Var, TermId)], memo: &mut Memo) -> TermId {
        let relevant: Mapping = mapping.iter().copied().filter(|&(var, _)| self.mentions(term, var)).collect();
        let Some(&(_, image)) = relevant.first() else { return term };
        if matches!(self.op(term), Op::Var(_)) {
            return image;
        }
        let key = (term, relevant);
        if let Some(&done) = memo.get(&key) {
            return done;
        }
        let Node { op, args } = self.node(term).clone();
        let result = self.in_place_of(term, |terms| terms.rebuild_with(op, &args, Some(term), key.1.clone(), memo));
        memo.insert(key, result);
        result
    }

    /// Adds a node, with the lowest-numbered variables for its binders, and with projections of literals taken.
    pub fn add(&mut self, op: Op, args: &[TermId]) -> TermId {
        self.rebuild_with(op, args, None, Mapping::new(), &mut Memo::default())
    }

    fn rebuild_with(
        &mut self,
        op: Op,
        args: &[TermId],
        original: Option<TermId>,
        mut mapping: Mapping,
        memo: &mut Memo,
    ) -> TermId {
        let binders = op.binders();
        let mut taken = Vec::new();
        if !binders.is_empty() {
            for var in op.free_variables(args.iter().map(|&arg| self.free(arg))) {
                match mapping.iter().find(|(from, _)| *from == var) {
                    Some(&(_, image)) => taken.extend(self.free(image)),
                    None => taken.push(var),
                }
            }
        }
        let mentioned = taken.clone();
        self.add_enclosing_variables(&mut taken);
        let mut renamed = Vec::new();
        let mut operands = Vec::with_capacity(args.len());
        for (at, &arg) in args.iter().enumerate() {
            for &(old, _) in binders.iter().filter(|&&(_, from)| from == at) {
                let like = original.map_or(old, |original| self.written_variable(original, renamed.len()));
                let new = self.lowest_variable(op.role(&operands, renamed.len()), like, &taken);
                mapping.retain(|&(var, _)| var != old);
                if new != old {
                    mapping.push((old, self.var(new)));
                }
                taken.push(new);
                renamed.push(new);
            }
            operands.push(self.substitute_with(arg, &mapping, memo));
        }
        let op = if binders.is_empty() { op } else { op.with_binders(&renamed) };
        let made = self.project(&op, &operands).unwrap_or_else(|| {
            let made = self.intern(op, &operands);
            self.keep_written_variables(made, &binders);
            made
        });
        // An operand may have lost a variable on the way, and then a lower number may be free.
        let lost = mentioned.iter().any(|&var| !self.mentions(made, var));
        if lost && !self.op(made).binders().is_empty() {
            let Node { op, args } = self.node(made).clone();
            return self.add(op, &args);
        }
        made
    }

    /// The same operator on other operands, in the same place in the source.
    pub fn with_args(&mut self, term: TermId, args: &[TermId]) -> TermId {
        if self.args(term) == args {
            return term;
        }
        let op = self.op(term).clone();
        self.in_place_of(term, |terms| terms.add(op, args))
    }

    /// A copy of a closed term of another arena, which reads no table.
    pub fn import(&mut self, from: &Terms, term: TermId) -> TermId {
        self.import_within(from, term, &[])
    }

    fn import_within(&mut self, from: &Terms, term: TermId, outer: &[(Var, Var)]) -> TermId {
        let (op, args) = from.view(term);
        if let Some(&(_, own)) = outer.iter().rfind(|(var, _)| from.as_var(term) == Some(*var)) {
            return self.var(own);
        }
        let (binders, mut scope, mut fresh, mut operands) = (op.binders(), outer.to_vec(), Vec::new(), Vec::new());
        for (at, &arg) in args.iter().enumerate() {
            for &(var, _) in binders.iter().filter(|&&(_, first)| first == at) {
                fresh.push(self.fresh(op.role(&operands, fresh.len()), Arc::clone(from.var_name(var))));
                scope.push((var, fresh[fresh.len() - 1]));
            }
            operands.push(self.import_within(from, arg, &scope));
        }
        self.add(op.with_binders(&fresh), &operands)
    }

    pub fn comprehension(&self, term: TermId) -> Option<Comprehension> {
        let (Op::Fold(monoid, clauses), [operands @ .., body]) = self.view(term) else { return None };
        let clauses = clauses.iter().copied().zip(operands.iter().copied()).collect();
        Some(Comprehension { monoid: monoid.clone(), clauses, body: *body })
    }

    /// A fold, taken apart with fresh variables, so that its parts can be mixed with any other term.
    pub fn open_fold(&mut self, term: TermId) -> Option<Comprehension> {
        let mut fold = self.comprehension(term)?;
        let (mut mapping, mut memo, mut opened) = (Mapping::new(), Memo::default(), 0);
        for (clause, operand) in &mut fold.clauses {
            *operand = self.substitute_with(*operand, &mapping, &mut memo);
            if let Clause::For(var) = clause {
                let fresh = self.fresh_like(Role::Index { count: *operand }, self.written_variable(term, opened));
                opened += 1;
                mapping.retain(|&(old, _)| old != *var);
                mapping.push((*var, self.var(fresh)));
                *var = fresh;
            }
        }
        fold.body = self.substitute_with(fold.body, &mapping, &mut memo);
        Some(fold)
    }
}
