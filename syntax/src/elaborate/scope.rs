//! What names stand for during elaboration.

use std::rc::Rc;
use std::sync::Arc;

use rw_ir::{Name, Span, TermId, Type};

use super::builtins::Builtin;
use super::generator::Stream;
use crate::ast::Function;

/// What an expression gives. Only terms exist at run time.
#[derive(Clone)]
pub enum Value {
    Term(TermId),
    /// A generator, or a list or tuple that has functions in it.
    Stream(Rc<Stream>),
    /// A module, or a record that has functions in it.
    Members(Rc<[(Name, Value)]>),
    Function(Rc<Closure>),
    Builtin(Builtin),
    Unknown(Rc<Unknown>),
}

impl Value {
    pub fn has_functions(&self) -> bool {
        match self {
            Value::Term(_) => false,
            Value::Stream(stream) => stream.leaves.iter().any(|leaf| leaf.value.has_functions()),
            Value::Members(_) | Value::Function(_) | Value::Builtin(_) | Value::Unknown(_) => true,
        }
    }
}

impl From<TermId> for Value {
    fn from(term: TermId) -> Value {
        Value::Term(term)
    }
}

pub struct Closure {
    pub name: Option<Name>,
    pub function: Arc<Function>,
    pub scope: Scope,
}

/// A function that is a parameter of a rule.
pub struct Unknown {
    pub name: Name,
    pub parameters: Vec<Type>,
    pub result: Type,
}

#[derive(Clone)]
pub enum Meaning {
    Constant(Value),
    /// A position in [`Scope::variables`].
    Variable(usize),
    /// The statement that defines or assigns it is at fault.
    Faulty,
}

pub struct Binding {
    pub name: Name,
    pub span: Span,
    pub meaning: Meaning,
    earlier: Option<Rc<Binding>>,
}

/// A copy is a snapshot, which is how a function sees a `var` as it was.
#[derive(Clone, Default)]
pub struct Scope {
    latest: Option<Rc<Binding>>,
    /// The current value of each `var`.
    pub variables: Rc<Vec<TermId>>,
    /// The variables before this position belong to an enclosing body, and cannot be assigned.
    pub first_own: usize,
    /// The named function whose body this is.
    pub function: Option<Name>,
}

impl Scope {
    /// From the latest to the earliest, with those that are shadowed.
    pub fn bindings(&self) -> impl Iterator<Item = &Binding> {
        std::iter::successors(self.latest.as_deref(), |binding| binding.earlier.as_deref())
    }

    pub fn find(&self, name: &str) -> Option<&Binding> {
        self.bindings().find(|binding| &*binding.name == name)
    }

    pub fn value_of(&self, binding: &Binding) -> Option<Value> {
        match &binding.meaning {
            Meaning::Constant(value) => Some(value.clone()),
            Meaning::Variable(slot) => Some(Value::Term(self.variables[*slot])),
            Meaning::Faulty => None,
        }
    }

    pub fn define(&mut self, name: Name, span: Span, value: Value) {
        self.push(name, span, Meaning::Constant(value));
    }

    pub fn declare_variable(&mut self, name: Name, span: Span, value: TermId) {
        self.push(name, span, Meaning::Variable(self.variables.len()));
        Rc::make_mut(&mut self.variables).push(value);
    }

    pub fn push(&mut self, name: Name, span: Span, meaning: Meaning) {
        self.latest = Some(Rc::new(Binding { name, span, meaning, earlier: self.latest.take() }));
    }

    pub fn set(&mut self, slot: usize, value: TermId) {
        Rc::make_mut(&mut self.variables)[slot] = value;
    }

    /// Takes over what a nested block has assigned.
    pub fn update_from(&mut self, inner: &Scope) {
        self.variables = Rc::new(inner.variables[..self.variables.len()].to_vec());
    }

    /// The scope of a function body or `do` block that is written here.
    pub fn body(&self) -> Scope {
        Scope { first_own: self.variables.len(), ..self.clone() }
    }
}
