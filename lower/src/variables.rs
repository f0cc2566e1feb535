//! Variables, and when a value can be moved out of one.
//!
//! A variable that owns its value gives a field of it away, without a copy, if no pinned term reads that field. The
//! field's blocks become null, so the release at the end of the variable's scope skips them. An operator pins its whole
//! term while it evaluates its operands, unless it is one of the few that know better.

use rw_ir::{Op, TermId, Type, Var};
use rw_runtime::abi::MOST_DETAILS;

use crate::code::{Expr, Statement};
use crate::form::Form;
use crate::lists::has_fixed_block;
use crate::lowerer::Lowerer;
use crate::val::{Mode, Val};

/// What is looked up is loaded at once if it is no wider than this, since a later load might have to follow each store.
const MOST_LOADED_SCALARS: usize = 16;

#[derive(Clone)]
pub(crate) struct Binding {
    pub value: Val,
    owned: bool,
    /// For a deferred `let`: the site of its failure or 0, and the address of the details.
    failure: Option<(Expr, Expr)>,
}

/// A lookup that was done before its turn. Its result lasts until the enclosing body ends.
pub(crate) struct Early {
    term: TermId,
    binding: Binding,
    /// How many terms were pinned then. Those may be evaluated after that body.
    pins: usize,
}

/// A variable, or a field of a field of one.
pub(crate) struct Path {
    pub var: Var,
    fields: Vec<usize>,
}

impl Lowerer<'_> {
    pub fn bind(&mut self, var: Var, value: Val, mode: Mode) {
        self.bindings.insert(var, Binding { value, owned: mode == Mode::Own, failure: None });
    }

    /// Binds the variable of a `Let`, until the enclosing body ends.
    pub fn bind_let(&mut self, var: Var, deferred: bool, value: TermId, body: TermId) {
        let (name, form) = (self.terms.var_name(var), self.form(value));
        if self.updates(value) {
            self.look_up_early(body, (var, value, body));
        }
        let source = self.source(value).filter(|_| self.path(value).is_none());
        let stays = source.as_ref().is_some_and(|source| !self.can_move(source));
        if deferred {
            // To own a block that the threads share, they would all have to write its count.
            let mode = if stays && !has_fixed_block(self.terms.ty(value)) { Mode::Borrow } else { Mode::Own };
            let binding = self.pinning(&[body], |this| this.defer(name, value, mode));
            self.draft.temporaries.extend(binding.value.blocks().into_iter().filter(|_| binding.owned));
            self.bindings.insert(var, binding);
            return;
        }
        let borrows = source.is_some() && (stays || !self.updates(body));
        let mode = if borrows || (form.is_plain() && !form.has_array()) { Mode::Borrow } else { Mode::Own };
        let found = self.pinning(&[body], |this| this.value(value, mode));
        let found = match found {
            Val::Stored(address, stored) if borrows && !matches!(stored, Form::Word(_)) => {
                Val::Stored(self.define(name, address), stored)
            }
            other => other,
        };
        let bound = match &found {
            Val::Stored(..) if borrows && form.scalars() > MOST_LOADED_SCALARS => found,
            Val::Word(Expr::Bool(_) | Expr::Int(_) | Expr::Real(_)) => found,
            _ => self.settle(name, &found, &form, false),
        };
        if mode == Mode::Own {
            self.draft.temporaries.extend(bound.blocks());
        } else if borrows && !stays {
            self.pinned.push(value);
        }
        self.bind(var, bound, mode);
    }

    /// Evaluates a term now, and keeps its failure for whoever reads it.
    fn defer(&mut self, name: &str, term: TermId, mode: Mode) -> Binding {
        let place = self.declare(name, &self.form(term));
        let site = self.attempt(|this| match mode {
            Mode::Own => this.write(term, &place),
            Mode::Borrow => {
                let value = this.borrow(term);
                this.put(&place, &value);
            }
        });
        let details = self.slot("details", MOST_DETAILS);
        let save = Statement::Copy { to: details.clone(), from: self.details(), words: MOST_DETAILS };
        self.rarely(site.differs(0), |this| this.emit(save));
        Binding { value: place, owned: mode == Mode::Own, failure: Some((site, details)) }
    }

    fn raise_deferred(&mut self, binding: &Binding) {
        if let Some((site, details)) = binding.failure.clone() {
            self.rarely(site.differs(0), |this| {
                this.emit(Statement::Copy { to: this.details(), from: details, words: MOST_DETAILS });
                this.raise(site);
            });
        }
    }

    /// Does the lookups in a part of a `Let`'s body that would keep its value from updating a collection in place, as
    /// the first statement would in `y += x[i]; x[i] = 0; z += x[j]`.
    fn look_up_early(&mut self, part: TermId, whole @ (var, value, body): (Var, TermId, TermId)) {
        let terms = self.terms;
        if !terms.mentions_any(part, terms.free(value)) || self.early.iter().any(|early| early.term == part) {
            return;
        }
        let is_ready = || terms.free(part).iter().all(|&free| free != var && terms.mentions(body, free));
        let is_small = || self.form(part).is_plain() && !self.form(part).has_array() && !terms.loops(part);
        match self.source(part) {
            _ if self.path(part).is_some() => {}
            Some(source) if is_ready() && is_small() && self.reads(value, &source) && self.can_move(&source) => {
                let binding = self.pinning(&[value, body], |this| this.defer("old", part, Mode::Own));
                self.early.push(Early { term: part, binding, pins: self.pinned.len() });
            }
            _ => terms.args(part).iter().for_each(|&arg| self.look_up_early(arg, whole)),
        }
    }

    /// The value of a lookup that was done early, which owns nothing.
    pub fn looked_up(&mut self, term: TermId) -> Option<Val> {
        let binding = self.early.iter().find(|early| early.term == term)?.binding.clone();
        self.raise_deferred(&binding);
        Some(binding.value)
    }

    pub fn pinning<T>(&mut self, terms: &[TermId], work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.pinned.len();
        self.pinned.extend(terms);
        let result = work(self);
        self.pinned.truncate(outer);
        result
    }

    pub fn path(&self, term: TermId) -> Option<Path> {
        match self.terms.view(term) {
            (Op::Var(var), _) => Some(Path { var: *var, fields: Vec::new() }),
            (Op::Field(position), &[whole]) => self.path(whole).map(|mut path| {
                path.fields.push(*position);
                path
            }),
            _ => None,
        }
    }

    /// The path whose memory holds the value of a term that only looks something up.
    fn source(&self, term: TermId) -> Option<Path> {
        self.path(term).or_else(|| match self.terms.view(term) {
            (
                Op::Field(_)
                | Op::Unwrap
                | Op::Payload(_)
                | Op::At
                | Op::Index
                | Op::Get
                | Op::Cast(_)
                | Op::IsSome
                | Op::Len,
                args,
            ) => self.source(args[0]),
            _ => None,
        })
    }

    /// What a path holds, if its variable is in scope. That is blank where a deferred `let` has failed.
    pub fn peek(&self, path: &Path) -> Option<Val> {
        let whole = self.bindings.get(&path.var)?.value.clone();
        Some(path.fields.iter().fold(whole, |value, &position| value.part(position)))
    }

    pub fn read(&mut self, path: &Path, form: &Form, mode: Mode) -> Val {
        self.raise_deferred(&self.bindings[&path.var].clone());
        let value = self.peek(path).expect("a variable is bound before it is read");
        if mode == Mode::Borrow || (form.is_plain() && !form.has_array()) || !self.can_move(path) {
            return self.lend(value, form, mode);
        }
        let moved = self.settle(self.terms.var_name(path.var), &value, form, false);
        for block in value.blocks() {
            self.put(&Val::Word(block), &Val::Word(Expr::Null));
        }
        moved
    }

    pub fn can_move(&self, path: &Path) -> bool {
        self.bindings[&path.var].owned
            && !self.pinned.iter().enumerate().any(|(pin, &term)| self.reads_under(pin, term, path))
    }

    /// Whether a term that is yet to be evaluated, in the current body, reads some of what a path holds.
    pub fn reads(&self, term: TermId, path: &Path) -> bool {
        self.reads_under(usize::MAX, term, path)
    }

    fn reads_under(&self, pin: usize, term: TermId, path: &Path) -> bool {
        if !self.terms.mentions(term, path.var)
            || self.early.iter().any(|early| early.term == term && early.pins <= pin)
        {
            return false;
        }
        match (self.path(term), self.terms.view(term)) {
            (Some(read), _) => read.fields.iter().zip(&path.fields).all(|(a, b)| a == b),
            // A list that has moved leaves its length behind.
            (_, (Op::Len, &[list])) if self.path(list).is_some() && matches!(self.terms.ty(list), Type::List(..)) => {
                false
            }
            (_, (_, args)) => args.iter().any(|&arg| self.reads_under(pin, arg, path)),
        }
    }

    /// Whether some part of a term changes a collection, which it does in place if it is given the only reference.
    pub fn updates(&mut self, term: TermId) -> bool {
        if let Some(&known) = self.updating.get(&term) {
            return known;
        }
        let (op, args) = self.terms.view(term);
        let updates = matches!(op, Op::Replace | Op::Insert | Op::Combine(_))
            || (self.terms.loops(term) && args.iter().any(|&arg| self.updates(arg)));
        self.updating.insert(term, updates);
        updates
    }
}
