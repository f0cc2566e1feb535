//! The value of each operator.

use rw_ir::{ColumnId, Mark, Name, Op, Storage, TermId, Type};

use crate::code::{Expr, Statement};
use crate::expr::int;
use crate::form::Form;
use crate::host::Input;
use crate::lowerer::Lowerer;
use crate::val::{Mode, Val};

impl<'a> Lowerer<'a> {
    pub fn borrow(&mut self, term: TermId) -> Val {
        self.value(term, Mode::Borrow)
    }

    pub fn take(&mut self, term: TermId) -> Val {
        self.value(term, Mode::Own)
    }

    /// A borrowed scalar or dictionary.
    pub fn word(&mut self, term: TermId) -> Expr {
        self.borrow(term).word()
    }

    /// A scalar, as an atom.
    pub fn atom(&mut self, name: &str, term: TermId) -> Expr {
        let word = self.word(term);
        self.define(name, word)
    }

    /// What to call the value of a term.
    pub fn name_of(&self, term: TermId, otherwise: &'a str) -> &'a str {
        self.terms.term_name(term).map_or(otherwise, |name| name)
    }

    pub fn value(&mut self, term: TermId, mode: Mode) -> Val {
        let (term, form) = (self.enter_lets(term), self.form(term));
        if let Some(path) = self.path(term) {
            return self.read(&path, &form, mode);
        }
        if let Some(value) = self.looked_up(term) {
            return value;
        }
        let owned = match self.terms.view(term) {
            _ if let Some(effort) = self.own_function(term) => self.outline(term, effort),
            (Op::If, _)
                if let Form::Word(_) = form
                    && form.is_plain() =>
            {
                let chosen = Val::Word(self.choose(term));
                return self.lend(chosen, &form, mode);
            }
            (Op::If, _) => {
                let place = self.declare(self.name_of(term, "chosen"), &form);
                self.write(term, &place);
                place
            }
            (Op::Tuple | Op::Record(_), _) if mode == Mode::Own => self.update(term),
            (Op::Replace | Op::Insert, _) => self.update(term),
            (Op::Loop { .. } | Op::While { .. }, _) => self.iterate(term),
            (Op::Combine(_), _) => self.combine(term),
            (Op::Some, &[payload]) => return Val::Parts(vec![Val::Word(Expr::Bool(true)), self.value(payload, mode)]),
            (Op::Mark(_), &[value]) => return self.value(value, mode),
            _ => return self.pinning(&[term], |this| this.compute(term, &form, mode)),
        };
        self.give(owned, mode)
    }

    /// Binds the variables of the `Let`s that a term begins with, and gives what is under them.
    fn enter_lets(&mut self, mut term: TermId) -> TermId {
        while let (Op::Let { var, deferred }, &[value, body]) = self.terms.view(term) {
            self.bind_let(*var, *deferred, value, body);
            term = body;
        }
        term
    }

    /// Goes through the `Let`s and `If`s of a term, and lowers each term that it can end in with `finish`.
    pub fn branches(&mut self, term: TermId, finish: &mut dyn FnMut(&mut Self, TermId)) {
        let term = self.enter_lets(term);
        let (Op::If, &[condition, then, otherwise]) = self.terms.view(term) else { return finish(self, term) };
        let condition = self.pinning(&[then, otherwise], |this| this.word(condition));
        let bodies = [then, otherwise].map(|branch| self.scope(|this| this.branches(branch, finish)));
        self.emit_branches(term, condition, bodies);
    }

    fn emit_branches(&mut self, term: TermId, condition: Expr, [then, otherwise]: [Vec<Statement>; 2]) {
        let is_rare =
            |at: usize| matches!(self.terms.op(self.terms.args(term)[at]), Op::Fail(..) | Op::Mark(Mark::Cold));
        if is_rare(2) {
            self.emit_if(!condition, true, otherwise, then);
        } else {
            self.emit_if(condition, is_rare(1), then, otherwise);
        }
    }

    /// An `If` of scalars, with no branch if both are safe to evaluate.
    fn choose(&mut self, term: TermId) -> Expr {
        let args = self.terms.args(term);
        let condition = self.pinning(&args[1..], |this| this.word(args[0]));
        let Form::Word(ty) = self.form(term) else { unreachable!("the term is a scalar") };
        let result = self.local(self.name_of(term, "chosen"), ty);
        let bodies = [args[1], args[2]].map(|branch| {
            self.scope(|this| {
                let word = this.word(branch);
                this.assign(result, word);
            })
        });
        if let ([Statement::Assign(_, then)], [Statement::Assign(_, otherwise)]) = (&*bodies[0], &*bodies[1])
            && then.is_safe()
            && otherwise.is_safe()
        {
            return condition.select(then, otherwise);
        }
        self.emit(Statement::Define(result, Expr::zero(ty)));
        self.emit_branches(term, condition, bodies);
        result.into()
    }

    /// Puts the owned value of a term in a place that the term does not read.
    pub fn write(&mut self, term: TermId, place: &Val) {
        self.branches(term, &mut |this, leaf| match (this.terms.op(leaf), place) {
            (Op::Build(..), Val::Stored(address, Form::Array(_, length))) if this.own_function(leaf).is_none() => {
                this.pinning(&[leaf], |this| this.fill(leaf, address, int(*length)));
            }
            _ => {
                let mode = if this.form(leaf).is_plain() { Mode::Borrow } else { Mode::Own };
                let value = this.value(leaf, mode);
                this.put(place, &value);
            }
        });
    }

    /// The operators that move nothing out of variables. The term is pinned.
    fn compute(&mut self, term: TermId, form: &Form, mode: Mode) -> Val {
        let (ty, (op, args)) = (self.terms.ty(term), self.terms.view(term));
        let borrowed = match op {
            Op::Bool(value) => Val::Word(Expr::Bool(*value)),
            Op::Int(value) => Val::Word(Expr::Int(*value)),
            Op::Real(bits) => Val::Word(Expr::Real(f64::from_bits(*bits))),
            Op::Text(text) => Val::Word(self.text(text)),
            Op::Zero(_) => {
                let blank = self.blank(form);
                self.with_fixed_lists(blank, ty, term)
            }
            Op::Rows(table) => Val::Word(self.input(Input::Rows(*table))),
            Op::Cell(column) => {
                let row = self.atom("row", args[0]);
                self.cell(*column, args[0], row)
            }
            Op::Prim(prim) => Val::Word(self.prim(*prim, term)),
            Op::Cast(Type::List(..)) => self.cast_list(term),
            Op::Cast(_) => self.borrow(args[0]),
            Op::Fail(fault, _) => {
                let details = args.iter().map(|&arg| (self.atom("detail", arg), self.terms.ty(arg).clone())).collect();
                self.fail(fault.clone(), details, term);
                self.blank(form)
            }
            Op::Tuple | Op::Record(_) => Val::Parts(args.iter().map(|&arg| self.borrow(arg)).collect()),
            Op::List(_) if form.is_array() => {
                return Val::Parts(args.iter().map(|&arg| self.value(arg, mode)).collect());
            }
            Op::Field(position) => self.borrow(args[0]).part(*position),
            Op::IsSome => self.borrow(args[0]).part(0),
            Op::Unwrap | Op::Payload(_) => {
                let payload = self.borrow(args[0]).part(if let Op::Payload(tag) = op { tag + 1 } else { 1 });
                self.with_fixed_lists(payload, ty, term)
            }
            Op::Tag(tag, _) => {
                let mut parts = self.blank(form).parts();
                (parts[0], parts[tag + 1]) = (Val::Word(int(*tag)), self.borrow(args[0]));
                Val::Parts(parts)
            }
            Op::HasTag(tag) => Val::Word(self.borrow(args[0]).part(0).word().equals(int(*tag))),
            Op::Len => Val::Word(self.size(args[0])),
            Op::At | Op::Index => self.element(term),
            Op::Get => self.get(args[0], args[1]),
            _ => {
                let owned = self.produce(term, form);
                return self.give(owned, mode);
            }
        };
        self.lend(borrowed, form, mode)
    }

    /// The operators that make something new, which the caller owns.
    fn produce(&mut self, term: TermId, form: &Form) -> Val {
        match self.terms.view(term) {
            (Op::List(_), _) => self.list(term),
            (Op::Build(..), _) => self.build(term),
            (Op::Sort(descending), &[list]) => self.sort(term, list, descending),
            (Op::Dense(kernel), &[order, entries]) => self.dense(term, *kernel, order, entries),
            (Op::Entry, _) => self.entry(term),
            (Op::Items, &[dictionary]) => self.items(term, dictionary),
            (Op::Fold(..), _) => self.fold(term),
            (Op::Identity(monoid, _), _) => self.empty_sink(monoid, term, None).place,
            (Op::Otherwise, &[attempt, fallback]) => {
                let place = self.declare(self.name_of(term, "outcome"), form);
                let site = self.attempt(|this| this.write(attempt, &place));
                self.rarely(site.differs(0), |this| this.write(fallback, &place));
                place
            }
            (op, _) => unreachable!("{op:?} is lowered before it gets here"),
        }
    }

    /// The id of a literal text.
    fn text(&mut self, text: &Name) -> Expr {
        let texts = &mut self.interface.texts;
        int(texts.iter().position(|known| known == text).unwrap_or_else(|| {
            texts.push(text.clone());
            texts.len() - 1
        }))
    }

    /// The cell in a row, which is the value of the term `near` or one of the [readable](Self::readable_rows) after it.
    pub fn cell(&mut self, column: ColumnId, near: TermId, row: Expr) -> Val {
        let schema = self.terms.column(column);
        let values = self.column_address(Input::Values(column, schema.storage), column, near);
        let value = Expr::Cell(schema.storage, [values, row.clone()].into());
        if !matches!(schema.ty, Type::Optional(_)) {
            return Val::Word(value);
        }
        let valid = Expr::Cell(Storage::Bits, [self.column_address(Input::Valid(column), column, near), row].into());
        let zero = Expr::zero(value.ty());
        Val::Parts(vec![Val::Word(valid.clone()), Val::Word(valid.select(value, zero))])
    }
}
