//! Writes statements: variables, control flow, calls and failures.
//!
//! A failure frees nothing on its way out. The heap of a run goes back to the system as a whole.

use std::mem::{replace, take};

use rw_ir::{Fault, TermId, Type};
use rw_runtime::abi::{self, Word};
use rw_runtime::{Kind, Routine};

use crate::code::{Callee, Constant, Expr, For, Label, Local, Statement, Ty, Unary, walk};
use crate::expr::int;
use crate::host::Site;
use crate::lowerer::Lowerer;
use crate::polls::{Pace, may_be_slow};

impl Ty {
    pub fn of(kind: Kind) -> Ty {
        match kind {
            Kind::Int => Ty::Int,
            Kind::Real => Ty::Real,
            Kind::Context | Kind::Address | Kind::Function => Ty::Address,
        }
    }
}

impl Lowerer<'_> {
    pub fn emit(&mut self, statement: Statement) {
        self.draft.body.push(statement);
    }

    pub fn local(&mut self, name: &str, ty: Ty) -> Local {
        self.code.names.push(name.into());
        Local { id: self.code.names.len() - 1, ty }
    }

    pub fn variable(&mut self, name: &str, initial: impl Into<Expr>) -> Local {
        let initial = initial.into();
        let local = self.local(name, initial.ty());
        self.emit(Statement::Define(local, initial));
        local
    }

    /// The present value of an expression, as an atom.
    pub fn define(&mut self, name: &str, value: Expr) -> Expr {
        if value.is_atom() { value } else { self.variable(name, value).into() }
    }

    pub fn assign(&mut self, local: Local, value: impl Into<Expr>) {
        self.emit(Statement::Assign(local, value.into()));
    }

    pub fn store(&mut self, address: Expr, value: impl Into<Expr>) {
        self.emit(Statement::Store { address, value: value.into().as_word() });
    }

    /// The address of an array on the stack.
    pub fn slot(&mut self, name: &str, words: usize) -> Expr {
        let local = self.local(name, Ty::Address);
        self.draft.slots.push((local, words.max(1)));
        local.into()
    }

    /// The address of a copy of these words on the stack.
    pub fn spill(&mut self, name: &str, words: &[Expr]) -> Expr {
        let slot = self.slot(name, words.len());
        words.iter().enumerate().for_each(|(at, word)| self.store(slot.offset(int(at)), word));
        slot
    }

    pub fn constant(&mut self, purpose: &'static str, words: Vec<Word>) -> Expr {
        let constants = &mut self.code.constants;
        Expr::Constant(*self.constants.entry(Constant { purpose, words }).or_insert_with_key(|constant| {
            constants.push(constant.clone());
            constants.len() - 1
        }))
    }

    pub fn zeros(&mut self, words: usize) -> Expr {
        self.constant("zeros", vec![0; words.next_power_of_two()])
    }

    /// Calls a routine, with the context first if it takes one. One that gives nothing gives null here.
    pub fn call(&mut self, routine: Routine, name: &str, arguments: &[Expr]) -> Expr {
        let (signature, callee) = (routine.signature(), Callee::Routine(routine));
        if let Some(result) = signature.result.filter(|_| signature.is_pure()) {
            return Expr::Call(callee, Ty::of(result), arguments.into());
        }
        let context = (signature.parameters[0] == Kind::Context).then_some(self.context.into());
        let result = signature.result.map(|kind| self.local(name, Ty::of(kind)));
        self.emit(Statement::Call {
            result,
            callee,
            arguments: context.into_iter().chain(arguments.to_vec()).collect(),
        });
        if may_be_slow(routine) {
            self.poll();
        }
        result.map_or(Expr::Null, Expr::Local)
    }

    /// Calls a routine that gives null if there is no memory for the value of `term`.
    pub fn call_allocating(&mut self, routine: Routine, name: &str, arguments: &[Expr], term: TermId) -> Expr {
        let address = self.call(routine, name, arguments);
        self.fail_if(address.is_null(), Fault::OutOfMemory, &[], term);
        address
    }

    /// The statements that `write` emits, followed by the release of their temporaries.
    pub fn scope(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Statement> {
        let outer = take(&mut self.draft.body);
        let (temporaries, pinned, tables) = (self.draft.temporaries.len(), self.pinned.len(), self.tables.len());
        let early = self.early.len();
        write(self);
        self.early.truncate(early);
        for block in self.draft.temporaries.split_off(temporaries) {
            self.release_block(block);
        }
        self.pinned.truncate(pinned);
        self.tables.truncate(tables);
        replace(&mut self.draft.body, outer)
    }

    pub fn emit_if(&mut self, condition: Expr, rare: bool, then: Vec<Statement>, otherwise: Vec<Statement>) {
        match condition {
            Expr::Bool(holds) => self.draft.body.extend(if holds { then } else { otherwise }),
            _ if then.is_empty() && otherwise.is_empty() => {}
            _ if then.is_empty() => self.emit_if(!condition, false, otherwise, then),
            _ => self.emit(Statement::If { condition, rare, then, otherwise }),
        }
    }

    pub fn when(&mut self, condition: Expr, then: impl FnOnce(&mut Self)) {
        self.guarded(condition, false, then);
    }

    pub fn rarely(&mut self, condition: Expr, then: impl FnOnce(&mut Self)) {
        self.guarded(condition, true, then);
    }

    pub fn guarded(&mut self, condition: Expr, rare: bool, then: impl FnOnce(&mut Self)) {
        if condition != Expr::Bool(false) {
            let then = self.scope(then);
            self.emit_if(condition, rare, then, Vec::new());
        }
    }

    /// A loop. If `elementwise`, each step writes only to the heap words of its own element.
    pub fn for_range(
        &mut self,
        name: &str,
        (start, end): (Expr, Expr),
        elementwise: bool,
        pace: Pace,
        body: impl FnOnce(&mut Self, Expr),
    ) {
        if start == end {
            return;
        }
        // Unrolled here, the element has a constant offset, and so can be kept in a register.
        if (&start, &end) == (&Expr::Int(0), &Expr::Int(1)) {
            let once = self.scope(|this| body(this, start));
            return self.draft.body.extend(once);
        }
        let (end, index, slots) = (self.define("count", end), self.local(name, Ty::Int), self.draft.slots.len());
        let body = self.scope(|this| body(this, index.into()));
        let mut each = For { index, start, end, independent: elementwise && self.draft.slots.len() == slots, body };
        let checks = self.take_checks(&mut each);
        walk(&each.body, &mut |statement| {
            use Statement::{Assign, Define, If, Store};
            each.independent &= matches!(statement, Define(..) | Assign(..) | Store { .. } | If { .. });
        });
        self.emit_polled(each, pace);
        self.draft.body.extend(checks);
    }

    pub fn block(&mut self, body: impl FnOnce(&mut Self, Label)) {
        let label = Label(self.labels);
        self.labels += 1;
        let body = self.scope(|this| body(this, label));
        self.emit(Statement::Block(label, body));
    }

    /// A loop that runs until its body exits to the label, which it must do while it has no temporaries.
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self, Label)) {
        self.block(|this, done| {
            let body = this.scope(|this| body(this, done));
            this.emit(Statement::Repeat(body));
        });
    }

    pub fn exit_if(&mut self, condition: Expr, label: Label) {
        self.when(condition, |this| this.emit(Statement::Exit(label)));
    }

    /// Gives the variable that then holds the site of a failure of `body`, or 0.
    pub fn attempt(&mut self, body: impl FnOnce(&mut Self)) -> Expr {
        let site = self.variable("failure", 0);
        self.block(|this, label| {
            let outer = this.draft.handler.replace((label, site));
            body(this);
            this.draft.handler = outer;
        });
        site.into()
    }

    pub fn details(&self) -> Expr {
        Expr::from(self.context).offset(abi::CONTEXT_DETAILS)
    }

    /// Fails with the details that the context holds.
    pub fn raise(&mut self, site: Expr) {
        match self.draft.handler {
            Some((label, failure)) => {
                self.assign(failure, site);
                self.emit(Statement::Exit(label));
            }
            None => self.emit(Statement::Return(site)),
        }
    }

    /// Passes on the failure of a generated function, if it gave one. An interruption goes past any handler.
    pub fn propagate(&mut self, site: Expr) {
        self.rarely(site.differs(0), |this| {
            if this.draft.handler.is_some() {
                this.when(site.equals(abi::INTERRUPTED), |this| this.emit(Statement::Return(site.clone())));
            }
            this.raise(site);
        });
    }

    /// Fails if a condition holds. The details are ints.
    pub fn fail_if(&mut self, condition: Expr, fault: Fault, details: &[Expr], term: TermId) {
        let details: Vec<_> = details.iter().map(|detail| (detail.clone(), Type::Int)).collect();
        self.rarely(condition, |this| this.fail(fault, details, term));
    }

    pub fn fail(&mut self, fault: Fault, details: Vec<(Expr, Type)>, term: TermId) {
        let (words, details): (Vec<_>, Vec<_>) = details.into_iter().take(abi::MOST_DETAILS).unzip();
        for (at, word) in words.into_iter().enumerate() {
            let bits = if word.ty() == Ty::Real { word.unary(Unary::RealToBits) } else { word };
            self.store(self.details().offset(int(at)), bits);
        }
        self.interface.sites.push(Site { fault, details, span: self.terms.span_of(term) });
        self.raise(int(self.interface.sites.len()));
    }
}
