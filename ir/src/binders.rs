//! Variables, the nodes that bind them, and substitution.
//!
//! Invariant of the terms that [`Terms::add`] makes: a bound variable is named after its [`Role`], with the lowest
//! number that captures nothing. So terms that differ only in their bound variables have one id. The price is that an
//! inner binder may shadow an outer one that it does not use.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Clause, Monoid, Name, Node, Op, TermId, Terms, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Var(u32);

impl Var {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a variable ranges over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// The positions below `count`, in a `Build` or `Fold`.
    Index {
        count: TermId,
    },
    /// The steps of a `Loop`, or of a `While`, which has no count.
    Step {
        count: Option<TermId>,
    },
    State {
        count: Option<TermId>,
        initial: TermId,
    },
    Let {
        value: TermId,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Variables {
    all: Vec<(Role, Name)>,
    #[serde(skip)]
    numbered: FxHashMap<Role, Vec<Var>>,
}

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
    /// A variable unlike any other, to build a binder's body with. `name` is for printing.
    pub fn fresh(&mut self, role: Role, name: Name) -> Var {
        self.variables.all.push((role, name));
        Var(self.variables.all.len() as u32 - 1)
    }

    pub fn fresh_index(&mut self, count: TermId, name: &str) -> Var {
        self.fresh(Role::Index { count }, name.into())
    }

    /// The index and the state of a `Loop`, or with no count of a `While`.
    pub fn fresh_loop(&mut self, count: Option<TermId>, initial: TermId, index: &str, state: &str) -> (Var, Var) {
        (self.fresh(Role::Step { count }, index.into()), self.fresh(Role::State { count, initial }, state.into()))
    }

    pub fn variable_count(&self) -> usize {
        self.variables.all.len()
    }

    pub fn role(&self, var: Var) -> Role {
        self.variables.all[var.index()].0
    }

    pub fn var_name(&self, var: Var) -> &Name {
        &self.variables.all[var.index()].1
    }

    pub fn var_type(&self, var: Var) -> &Type {
        match self.role(var) {
            Role::Index { .. } | Role::Step { .. } => &Type::Int,
            Role::State { initial: like, .. } | Role::Let { value: like } => self.ty(like),
        }
    }

    /// The count that a variable stays below.
    pub fn bound_of(&self, var: Var) -> Option<TermId> {
        match self.role(var) {
            Role::Index { count } => Some(count),
            Role::Step { count } => count,
            _ => None,
        }
    }

    /// Adds the variables that the counts of these mention. A binder must not shadow those either, or a count would
    /// mean something else inside it.
    pub fn add_enclosing_variables(&self, vars: &mut Vec<Var>) {
        let mut next = 0;
        while let Some(&var) = vars.get(next) {
            for &outer in self.bound_of(var).map_or(&[][..], |count| self.free(count)) {
                if !vars.contains(&outer) {
                    vars.push(outer);
                }
            }
            next += 1;
        }
    }

    fn lowest_variable(&mut self, role: Role, like: Var, taken: &[Var]) -> Var {
        let numbered = self.variables.numbered.get(&role).map_or(&[][..], Vec::as_slice);
        if let Some(&var) = numbered.iter().find(|var| !taken.contains(var)) {
            return var;
        }
        let var = self.fresh(role, Arc::clone(self.var_name(like)));
        self.variables.numbered.entry(role).or_default().push(var);
        var
    }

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
        let result = self.in_place_of(term, |terms| terms.rebuild_with(op, &args, key.1.clone(), memo));
        memo.insert(key, result);
        result
    }

    /// Adds a node, with the lowest-numbered variables for its binders, and with projections of literals taken.
    pub fn add(&mut self, op: Op, args: &[TermId]) -> TermId {
        self.rebuild_with(op, args, Mapping::new(), &mut Memo::default())
    }

    fn rebuild_with(&mut self, op: Op, args: &[TermId], mut mapping: Mapping, memo: &mut Memo) -> TermId {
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
                let new = self.lowest_variable(op.role(&operands, renamed.len()), old, &taken);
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
        let made = self.project(&op, &operands).unwrap_or_else(|| self.intern(op, &operands));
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

    pub fn comprehension(&self, term: TermId) -> Option<Comprehension> {
        let (Op::Fold(monoid, clauses), [operands @ .., body]) = self.view(term) else { return None };
        let clauses = clauses.iter().copied().zip(operands.iter().copied()).collect();
        Some(Comprehension { monoid: monoid.clone(), clauses, body: *body })
    }

    /// A fold, taken apart with fresh variables, so that its parts can be mixed with any other term.
    pub fn open_fold(&mut self, term: TermId) -> Option<Comprehension> {
        let mut fold = self.comprehension(term)?;
        let (mut mapping, mut memo) = (Mapping::new(), Memo::default());
        for (clause, operand) in &mut fold.clauses {
            *operand = self.substitute_with(*operand, &mapping, &mut memo);
            if let Clause::For(var) = clause {
                let fresh = self.fresh(Role::Index { count: *operand }, Arc::clone(self.var_name(*var)));
                mapping.retain(|&(old, _)| old != *var);
                mapping.push((*var, self.var(fresh)));
                *var = fresh;
            }
        }
        fold.body = self.substitute_with(fold.body, &mapping, &mut memo);
        Some(fold)
    }
}
