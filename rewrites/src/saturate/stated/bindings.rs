//! What a match says that a rule's parameters are.

use rw_ir::{Clause, Name, Op, TermId, Terms, Type, Var};

use super::types::TypeBindings;

/// A list parameter, as the clauses that go through it. It need not exist as a list.
#[derive(Clone)]
pub struct Rows {
    pub clauses: Vec<(Clause, TermId)>,
    /// In terms of the clauses' variables. While there is none, an element is a row, which only functions can read.
    pub element: Option<TermId>,
}

impl Rows {
    pub fn variables(&self) -> Vec<Var> {
        variables(&self.clauses)
    }
}

#[derive(Clone)]
pub enum Parameter {
    /// The variables of a row of this list. They are positions in range, so nothing else may take their place.
    Row(Name, Vec<Var>),
    Value(Var),
}

#[derive(Clone)]
pub enum Binding {
    Value(TermId),
    Rows(Rows),
    Function(Vec<Parameter>, TermId),
}

impl Binding {
    pub fn parts(&self) -> Vec<TermId> {
        match self {
            Binding::Value(term) | Binding::Function(_, term) => vec![*term],
            Binding::Rows(rows) => rows.clauses.iter().map(|&(_, operand)| operand).chain(rows.element).collect(),
        }
    }

    /// Whether it depends on any of these variables from outside.
    pub fn mentions_any(&self, terms: &Terms, vars: &[Var]) -> bool {
        let own = match self {
            Binding::Value(_) => Vec::new(),
            Binding::Rows(rows) => rows.variables(),
            Binding::Function(parameters, _) => {
                let of_rows = |own: &Parameter| if let Parameter::Row(_, vars) = own { vars.clone() } else { vec![] };
                parameters.iter().flat_map(of_rows).collect()
            }
        };
        let outer: Vec<_> = vars.iter().copied().filter(|var| !own.contains(var)).collect();
        self.parts().into_iter().any(|part| terms.mentions_any(part, &outer))
    }
}

/// A variable that the rule binds, and those of the program that it stands for.
#[derive(Clone)]
pub struct Bound {
    pub pattern: Var,
    pub vars: Vec<Var>,
    /// The list parameter whose positions it goes through, if any.
    pub list: Option<Name>,
}

/// The rule's binders around a place, outermost first.
#[derive(Clone, Default)]
pub struct Scope(pub Vec<Bound>);

impl Scope {
    pub fn with(&self, pattern: Var, vars: Vec<Var>, list: Option<Name>) -> Scope {
        Scope(self.0.iter().cloned().chain([Bound { pattern, vars, list }]).collect())
    }

    pub fn find(&self, pattern: Var) -> Option<&Bound> {
        self.0.iter().rfind(|bound| bound.pattern == pattern)
    }

    pub fn variables(&self) -> Vec<Var> {
        self.0.iter().flat_map(|bound| bound.vars.iter().copied()).collect()
    }

    /// The list and the row, if a pattern is the `x` of a `for x in c`.
    pub fn row(&self, terms: &Terms, pattern: TermId) -> Option<(Name, Vec<Var>)> {
        let (Op::At, &[list, position]) = terms.view(pattern) else { return None };
        let (name, bound) = (list_parameter(terms, list)?, self.find(terms.as_var(position)?)?);
        (bound.list.as_ref() == Some(&name)).then(|| (name, bound.vars.clone()))
    }
}

#[derive(Clone, Default)]
pub struct Bindings {
    pub all: Vec<(Name, Binding)>,
    pub types: TypeBindings,
    /// Patterns, with their terms, that can be matched only once the rest has been.
    pub waiting: Vec<(TermId, TermId, Scope)>,
    /// The operands of a sum or product that the left side leaves over.
    pub rest: Vec<TermId>,
}

impl Bindings {
    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.all.iter().find(|(own, _)| &**own == name).map(|(_, binding)| binding)
    }

    pub fn with(mut self, name: Name, binding: Binding) -> Bindings {
        self.all.retain(|(own, _)| *own != name);
        self.all.push((name, binding));
        self
    }
}

pub fn variables(clauses: &[(Clause, TermId)]) -> Vec<Var> {
    clauses.iter().filter_map(|(clause, _)| clause.variable()).collect()
}

fn list_parameter(terms: &Terms, pattern: TermId) -> Option<Name> {
    if let (Op::Given(name, Type::List(..)), []) = terms.view(pattern) { Some(name.clone()) } else { None }
}

/// The `c` of a pattern `len(c)`.
pub fn counted_list(terms: &Terms, pattern: TermId) -> Option<Name> {
    if let (Op::Len, &[list]) = terms.view(pattern) { list_parameter(terms, list) } else { None }
}
