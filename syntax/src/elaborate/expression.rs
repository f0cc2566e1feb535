//! Expressions, by kind.

use std::rc::Rc;

use indexmap::IndexMap;
use rw_ir::{Name, Op, TermId, Type};

use super::generator::Stream;
use super::scope::Closure;
use super::unknown::advised;
use super::widen::names_in;
use super::{Elaborator, Outcome, Scope, Value};
use crate::ast::{Expr, ExprKind, Ident, RecordItem};

impl Elaborator<'_> {
    pub(super) fn value(&mut self, scope: &Scope, expr: &Expr) -> Outcome<Value> {
        self.at(expr.span, |this| {
            let value = this.metered(|this| this.value_by_kind(scope, expr))?;
            if let Value::Term(term) = value {
                this.check_depth(term)?;
            }
            Ok(this.refine(value))
        })
    }

    /// An expression whose value must exist at run time.
    pub(super) fn term(&mut self, scope: &Scope, expr: &Expr) -> Outcome<TermId> {
        let value = self.value(scope, expr)?;
        self.at(expr.span, |this| this.term_of(&value))
    }

    /// An expression whose value must not be missing.
    pub(super) fn present(&mut self, scope: &Scope, expr: &Expr) -> Outcome<TermId> {
        let term = self.term(scope, expr)?;
        self.at(expr.span, |this| this.require_present(term))?;
        Ok(term)
    }

    /// A value with all that is known of it here applied.
    pub(super) fn refine(&mut self, value: Value) -> Value {
        let Value::Term(term) = value else { return value };
        let narrowed = self.narrow(term);
        self.fold(narrowed).into()
    }

    pub(super) fn term_of(&mut self, value: &Value) -> Outcome<TermId> {
        let (what, help) = match value {
            Value::Term(term) => return Ok(*term),
            Value::Stream(stream) => {
                let leaves = self.leaf_terms(stream)?;
                let list = self.collect(stream, &leaves)?;
                return Ok(self.fold(list));
            }
            Value::Members(_) => ("a module, or a record of functions,", "pick a member with `.name`"),
            Value::Function(_) | Value::Builtin(_) | Value::Unknown(_) => {
                ("a function", "to call it, give it arguments: `f(…)`")
            }
        };
        Err(self.error(format!("{what} exists only at compile time"), "a value is needed here").help(help).into())
    }

    fn value_by_kind(&mut self, scope: &Scope, expr: &Expr) -> Outcome<Value> {
        match &expr.kind {
            ExprKind::Name(name) => self.resolve(scope, name, expr.span),
            ExprKind::Tuple(parts) => self.sequence(scope, parts, false),
            ExprKind::List(parts) => self.sequence(scope, parts, true),
            ExprKind::Record(items) => self.record_literal(scope, items),
            ExprKind::Generator(generator) => Ok(Value::Stream(Rc::new(self.generator(scope, generator)?))),
            ExprKind::Field(whole, name) => self.field(scope, whole, name),
            ExprKind::Index(whole, key) => self.index(scope, whole, key),
            ExprKind::Call(callee, arguments) => self.call_expression(scope, callee, arguments, expr.span),
            ExprKind::If { condition, then, otherwise } => self.conditional(scope, condition, [then, otherwise]),
            ExprKind::Block(statements) => self.block_value(&mut scope.body(), statements, false),
            ExprKind::Lambda(function) => {
                Ok(Value::Function(Rc::new(Closure { name: None, function: function.clone(), scope: scope.clone() })))
            }
            ExprKind::Null => Ok(self.terms.zero(Type::optional(Type::Never)).into()),
            ExprKind::Bool(value) => Ok(self.terms.bool(*value).into()),
            ExprKind::Int(value) => Ok(self.terms.int(*value).into()),
            ExprKind::Real(value) => Ok(self.terms.real(*value).into()),
            ExprKind::Text(value) => Ok(self.terms.text(value).into()),
            ExprKind::Dict(entries) => self.dictionary_literal(scope, entries).map(Value::Term),
            ExprKind::Tag(tag, payload) => self.tagged(scope, tag, payload.as_deref()).map(Value::Term),
            ExprKind::ListOf(generator) => {
                let stream = Value::Stream(Rc::new(self.generator(scope, generator)?));
                if stream.has_functions() {
                    return Ok(stream);
                }
                let list = self.term_of(&stream)?;
                self.check_type_size(list).map(Value::Term)
            }
            ExprKind::DictOf(generator) => {
                let pairs = self.generator(scope, generator)?;
                self.dictionary_of(&pairs).map(Value::Term)
            }
            ExprKind::Slice { list, start, end } => {
                self.slice_expression(scope, list, [start.as_deref(), end.as_deref()]).map(Value::Term)
            }
            ExprKind::Negate(operand) => {
                let operand = self.present(scope, operand)?;
                self.negate(operand).map(Value::Term)
            }
            ExprKind::Arithmetic(operator, a, b) => self.arithmetic_expression(scope, *operator, a, b).map(Value::Term),
            ExprKind::Compare(first, links) => self.comparison_chain(scope, first, links).map(Value::Term),
            ExprKind::IsNull(tested) => {
                let tested = self.term(scope, tested)?;
                let (present, _) = self.open_optional(tested);
                Ok(self.not(present).into())
            }
            ExprKind::Coalesce(value, default) => self.coalesce(scope, value, default).map(Value::Term),
            ExprKind::Not(condition) => {
                let condition = self.test(scope, condition)?.term;
                Ok(self.not(condition).into())
            }
            ExprKind::And(a, b) => self.connective(scope, a, b, false).map(Value::Term),
            ExprKind::Or(a, b) => self.connective(scope, a, b, true).map(Value::Term),
            ExprKind::Match(subject, arms) => self.matching(scope, subject, arms).map(Value::Term),
        }
    }

    fn sequence(&mut self, scope: &Scope, parts: &[Expr], is_list: bool) -> Outcome<Value> {
        let values = self.gather(parts, |this, part| Ok((this.value(scope, part)?, this.place(part.span))))?;
        let stream = Stream::written(values);
        if stream.leaves.iter().any(|leaf| leaf.value.has_functions()) {
            return Ok(Value::Stream(Rc::new(stream)));
        }
        let terms = self.leaf_terms(&stream)?;
        let whole = if is_list {
            let placed: Vec<_> = terms.iter().zip(parts).map(|(&term, part)| (term, part.span)).collect();
            self.check_alike("elements of this list", &placed)?;
            self.list_of(&terms)?
        } else {
            self.terms.tuple(&terms)
        };
        self.check_type_size(whole).map(Value::Term)
    }

    fn record_literal(&mut self, scope: &Scope, items: &[RecordItem]) -> Outcome<Value> {
        let items = self.gather(items, |this, item| match item {
            RecordItem::Field(name, value) => Ok(vec![(name.name.clone(), this.value(scope, value)?)]),
            RecordItem::Spread(whole) => {
                let value = this.value(scope, whole)?;
                this.at(whole.span, |this| this.spread(&value))
            }
        })?;
        let fields: IndexMap<Name, Value> = items.into_iter().flatten().collect();
        if fields.values().any(Value::has_functions) {
            return Ok(Value::Members(fields.into_iter().collect()));
        }
        let fields = fields.into_iter().map(|(name, value)| Ok((name, self.term_of(&value)?)));
        let fields = fields.collect::<Outcome<Vec<_>>>()?;
        let record = self.record(fields);
        self.check_type_size(record).map(Value::Term)
    }

    /// The fields that `...whole` stands for. A dictionary with known keys has them too.
    fn spread(&mut self, whole: &Value) -> Outcome<Vec<(Name, Value)>> {
        if let Value::Members(members) = whole {
            return Ok(members.to_vec());
        }
        let whole = self.term_of(whole)?;
        self.require_present(whole)?;
        let (names, parts) = match self.ty(whole) {
            Type::Record(fields) => (names_in(&fields), self.fields(whole)),
            Type::List(_, rw_ir::Extent::Keys(keys)) => (keys.to_vec(), self.written_out(whole)),
            _ => return Err(self.expected("a record", whole).into()),
        };
        Ok(names.into_iter().zip(parts.into_iter().map(Value::Term)).collect())
    }

    fn dictionary_literal(&mut self, scope: &Scope, entries: &[(Expr, Expr)]) -> Outcome<TermId> {
        let pairs = self.gather(entries, |this, (key, value)| {
            let pair = [this.dictionary_key(scope, key)?, this.term(scope, value)?];
            Ok((this.terms.tuple(&pair).into(), this.place(key.span)))
        })?;
        let dictionary = self.dictionary_of(&Stream::written(pairs))?;
        self.check_type_size(dictionary)
    }

    fn dictionary_key(&mut self, scope: &Scope, key: &Expr) -> Outcome<TermId> {
        let term = self.term(scope, key);
        let ExprKind::Name(name) = &key.kind else { return term };
        advised(term, &format!("a record is written `{{{name} = …}}`, and a string for a key as `{{\"{name}\": …}}`"))
    }

    fn tagged(&mut self, scope: &Scope, tag: &Ident, payload: Option<&Expr>) -> Outcome<TermId> {
        let payload = match payload {
            Some(payload) => self.term(scope, payload)?,
            None => self.terms.tuple(&[]),
        };
        let ty = Type::Variant([(tag.name.clone(), self.ty(payload))].into());
        let variant = self.terms.add(Op::Tag(0, ty), &[payload]);
        self.check_type_size(variant)
    }
}
