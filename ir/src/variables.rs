//! Variables: what each ranges over, and what it is called.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Name, Op, TermId, Terms, Type};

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
    all: Vec<Variable>,
    #[serde(skip)]
    numbered: FxHashMap<Role, Vec<Var>>,
    /// For a binder, the variables that it was first written with. They give it back its names in print.
    #[serde(skip)]
    written: FxHashMap<TermId, Box<[Var]>>,
    /// The list of names that has some length, unless several do.
    #[serde(skip)]
    only_features: FxHashMap<Role, Option<TermId>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Variable {
    role: Role,
    name: Name,
    /// The literal list of names whose positions it goes through.
    features: Option<TermId>,
    is_numbered: bool,
}

impl Terms {
    /// A variable unlike any other, to build a binder's body with. `name` is for printing.
    pub fn fresh(&mut self, role: Role, name: Name) -> Var {
        self.variables.all.push(Variable { role, name, features: None, is_numbered: false });
        Var(self.variables.all.len() as u32 - 1)
    }

    /// Likewise, printed as another is.
    pub fn fresh_like(&mut self, role: Role, like: Var) -> Var {
        let (name, features) = (Arc::clone(self.var_name(like)), self.features_of(like));
        self.variables.all.push(Variable { role, features, is_numbered: false, name });
        Var(self.variables.all.len() as u32 - 1)
    }

    /// Records, for printing, that a variable goes through a list. Only a literal list of names is kept.
    pub fn goes_through(&mut self, var: Var, list: TermId) {
        let (op, elements) = self.view(list);
        if matches!(op, Op::List(_)) && elements.iter().all(|&element| matches!(self.op(element), Op::Text(_))) {
            self.variables.all[var.index()].features = Some(list);
            let role = self.role(var);
            let only = self.variables.only_features.entry(role).or_insert(Some(list));
            *only = only.filter(|&first| first == list);
        }
    }

    /// The list of names that a variable goes through. A numbered one has the only list of its length, if there is one.
    pub(crate) fn features_of(&self, var: Var) -> Option<TermId> {
        let own = &self.variables.all[var.index()];
        if own.is_numbered { *self.variables.only_features.get(&own.role)? } else { own.features }
    }

    /// The variable whose name a binder's variable at this position is printed with.
    pub(crate) fn written_variable(&self, binder: TermId, position: usize) -> Var {
        let written = self.variables.written.get(&binder).and_then(|vars| vars.get(position).copied());
        written.unwrap_or_else(|| self.op(binder).binders()[position].0)
    }

    /// The name that loops over a list give its element.
    pub(crate) fn element_name(&self, list: TermId) -> Option<&Name> {
        let is_over =
            |own: &&Variable| matches!(own.role, Role::Index { count } if self.view(count) == (&Op::Len, &[list]));
        self.variables.all.iter().find(is_over).map(|own| &own.name)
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
        self.variables.all[var.index()].role
    }

    pub fn var_name(&self, var: Var) -> &Name {
        &self.variables.all[var.index()].name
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

    pub(crate) fn lowest_variable(&mut self, role: Role, like: Var, taken: &[Var]) -> Var {
        let numbered = self.variables.numbered.get(&role).map_or(&[][..], Vec::as_slice);
        if let Some(at) = numbered.iter().position(|var| !taken.contains(var)) {
            let var = numbered[at];
            // A name that a lower number has too would be printed with a digit, so any other is better.
            if numbered[..at].iter().any(|&lower| self.var_name(lower) == self.var_name(var)) {
                self.variables.all[var.index()].name = Arc::clone(self.var_name(like));
            }
            return var;
        }
        let var = self.fresh(role, Arc::clone(self.var_name(like)));
        self.variables.all[var.index()].is_numbered = true;
        self.variables.numbered.entry(role).or_default().push(var);
        var
    }

    pub(crate) fn keep_written_variables(&mut self, binder: TermId, vars: &[(Var, usize)]) {
        if vars.iter().any(|(var, _)| !self.variables.all[var.index()].is_numbered) {
            self.variables.written.entry(binder).or_insert_with(|| vars.iter().map(|&(var, _)| var).collect());
        }
    }

    /// For a binder that is rebuilt on other operands.
    pub fn inherit_written_variables(&mut self, heir: TermId, original: TermId) {
        let same_kind = std::mem::discriminant(self.op(heir)) == std::mem::discriminant(self.op(original));
        if let Some(vars) = self.variables.written.get(&original).filter(|_| same_kind).cloned() {
            self.variables.written.entry(heir).or_insert(vars);
        }
    }
}
