//! Reading and replacing a part of a value: `x.a`, `x[k]` and `xs[a:b]`.

use rw_ir::{Extent, Fault, Name, Op, Prim, TermId, Type};

use super::constants::Names;
use super::dictionaries::is_dictionary;
use super::stop::{Cause, counted};
use super::widen::{names_in, positions_of};
use super::{Elaborator, Outcome, Scope, Stop, Value};
use crate::ast::{Expr, Ident};

impl Elaborator<'_> {
    pub(super) fn field(&mut self, scope: &Scope, whole: &Expr, name: &Ident) -> Outcome<Value> {
        self.refuse_foreign_module(scope, whole, name)?;
        let value = self.value(scope, whole)?;
        if let Value::Members(members) = &value {
            let names: Vec<_> = members.iter().map(|(name, _)| name.clone()).collect();
            let position = self.at(name.span, |this| this.position_of("member", &names, &name.name))?;
            return Ok(members[position].1.clone());
        }
        let record = self.at(whole.span, |this| this.present_term_of(&value))?;
        if *self.terms.ty(record) == Type::Never {
            return Ok(value);
        }
        let position = self.at(name.span, |this| this.field_position(record, &name.name))?;
        Ok(self.terms.field(record, position).into())
    }

    pub(super) fn present_term_of(&mut self, value: &Value) -> Outcome<TermId> {
        let term = self.term_of(value)?;
        self.require_present(term)?;
        Ok(term)
    }

    pub(super) fn field_position(&self, record: TermId, name: &str) -> Outcome<usize> {
        let ty = self.terms.ty(record);
        let Type::Record(fields) = ty else { return Err(self.no_fields(ty, name).into()) };
        if let Some(position) = fields.iter().position(|(own, _)| &**own == name) {
            return Ok(position);
        }
        let is_row = self.terms.args(record).iter().any(|&part| matches!(self.terms.op(part), Op::Cell(_)));
        self.position_of(if is_row { "column" } else { "field" }, &names_in(fields), name)
    }

    /// The position of a name among the fields, columns or members, as `noun` calls them.
    pub(super) fn position_of(&self, noun: &str, names: &[Name], name: &str) -> Outcome<usize> {
        names.iter().position(|own| &**own == name).ok_or_else(|| self.no_such(noun, names, name).into())
    }

    pub(super) fn index(&mut self, scope: &Scope, whole: &Expr, key: &Expr) -> Outcome<Value> {
        let (value, key_span) = (self.value(scope, whole)?, key.span);
        let key = self.term(scope, key)?;
        match &value {
            Value::Stream(stream) if stream.is_written_out() && value.has_functions() => {
                let position = self.at(key_span, |this| this.known_position(key, stream.leaves.len()))?;
                return Ok(stream.leaves[position].value.clone());
            }
            Value::Members(members) => {
                let names: Vec<_> = members.iter().map(|(name, _)| name.clone()).collect();
                let position = self.at(key_span, |this| {
                    this.known_name(key).and_then(|name| this.position_of("member", &names, &name))
                })?;
                return Ok(members[position].1.clone());
            }
            _ => {}
        }
        let term = self.at(whole.span, |this| this.present_term_of(&value))?;
        let part = match self.ty(term) {
            Type::Never => term,
            ty if is_dictionary(&ty) => {
                let value = self.look_up(term, key)?;
                // One missing value in a written dictionary does not make the others optional.
                if *self.terms.op(value) == Op::Some { self.open_optional(value).1 } else { value }
            }
            Type::List(element, _) => {
                let position = self.at(key_span, |this| this.list_position(term, key))?;
                self.element_or_failure(term, position, &element)
            }
            Type::Record(fields) => self.at(key_span, |this| this.pick(term, &fields, key))?,
            Type::Tuple(fields) => {
                let position = self.at(key_span, |this| this.known_position(key, fields.len()))?;
                self.terms.field(term, position)
            }
            ty => {
                let help = (ty == Type::Text).then_some("take part of a string with `substr(s, start, length)`");
                return Err(self.at(whole.span, |this| this.expected("a collection", term)).maybe_help(help).into());
            }
        };
        Ok(part.into())
    }

    fn list_position(&mut self, list: TermId, key: TermId) -> Outcome<TermId> {
        if let (Type::Text, Some(Type::Record(_))) = (self.terms.ty(key), self.terms.ty(list).element()) {
            let help = "a table is a list of rows: its column `f` is `[x[f] for x in …]`";
            return Err(self.expected("a row's position", key).help(help).into());
        }
        self.scalar(key, &Type::Int)
    }

    fn element_or_failure(&mut self, list: TermId, position: TermId, element: &Type) -> TermId {
        if *element == Type::Never {
            let length = self.terms.int(0);
            return self.terms.add(Op::Fail(Fault::IndexOutOfRange, Type::Never), &[position, length]);
        }
        self.terms.add(Op::Index, &[list, position])
    }

    /// The error for a value that must be known at compile time. Unrolling a loop may yet make it so.
    pub(super) fn not_known(&self, term: TermId, what: &str, help: &str) -> Box<Stop> {
        let title = format!("{what} must be known at compile time");
        let error = self.error(title, "this is only known at run time").help(help);
        Stop::new(self.loop_that_decides(term).map_or(Cause::Types, Cause::Unroll), error)
    }

    fn known_position(&mut self, key: TermId, length: usize) -> Outcome<usize> {
        let key = self.scalar(key, &Type::Int)?;
        let Some(position) = self.terms.as_int(key) else {
            return Err(self.not_known(key, "a position in a tuple", "to choose at run time, use a list: `[a, b][i]`"));
        };
        usize::try_from(position).ok().filter(|&position| position < length).ok_or_else(|| {
            let title = format!("index {position} is out of range for {}", counted(length, "element"));
            self.error(title, "positions count from 0").into()
        })
    }

    fn known_name(&mut self, key: TermId) -> Outcome<Name> {
        let key = self.scalar(key, &Type::Text)?;
        match self.names_of(key) {
            Names::One(name) => Ok(name),
            _ => {
                let help = "to choose at run time, put the values in a dictionary first: `{f: x[f] for f in F}`";
                Err(self.not_known(key, "a string that indexes a record", help))
            }
        }
    }

    /// `record[key]`. In a rolled loop over names, it reads a list of those fields, if they share a type.
    pub(super) fn pick(&mut self, record: TermId, fields: &[(Name, Type)], key: TermId) -> Outcome<TermId> {
        let key = self.scalar(key, &Type::Text)?;
        if let Names::Each(var, wanted) = self.names_of(key) {
            let names = names_in(fields);
            let positions = positions_of(&names);
            let parts = wanted.iter().map(|name| Some(self.terms.field(record, *positions.get(&**name)?)));
            if let Some(parts) = parts.collect::<Option<Vec<_>>>()
                && let Ok(ty) = self.common_type(&parts)
                && ty != Type::Never
            {
                let widened = self.widen_all(&parts, &ty)?;
                let (list, position) = (self.terms.fixed_list(&widened), self.terms.var(var));
                let picked = self.terms.at(list, position);
                if widened != parts || matches!(ty, Type::Optional(_)) {
                    self.uneven.push(var);
                }
                if parts.iter().any(|&part| payload_type(self.terms.ty(part)) != payload_type(&ty)) {
                    self.widened.insert(picked, var);
                }
                return Ok(picked);
            }
        }
        let name = self.known_name(key)?;
        let position = self.field_position(record, &name)?;
        Ok(self.terms.field(record, position))
    }

    pub(super) fn slice_expression(
        &mut self,
        scope: &Scope,
        list: &Expr,
        bounds: [Option<&Expr>; 2],
    ) -> Outcome<TermId> {
        let whole = self.present(scope, list)?;
        let [start, end] = bounds.map(|bound| bound.map(|bound| self.present(scope, bound)).transpose());
        let (start, end) = (start?, end?);
        match self.terms.ty(whole) {
            Type::Never => Ok(whole),
            Type::List(_, Extent::Any | Extent::Fixed(_)) => self.slice(whole, start, end),
            Type::Text => {
                let (start, end) = (start.unwrap_or(self.terms.int(0)), end.unwrap_or(self.terms.int(i64::MAX)));
                let (start, end) = (self.slice_bound(start)?, self.slice_bound(end)?);
                let length = self.prim(Prim::Sub, &[end, start]);
                Ok(self.prim(Prim::Substring, &[whole, start, length]))
            }
            _ => Err(self.at(list.span, |this| this.expected("a list", whole)).into()),
        }
    }

    pub(super) fn with_field(&mut self, whole: TermId, position: usize, value: TermId) -> Outcome<TermId> {
        let mut parts = self.fields(whole);
        parts[position] = value;
        let changed = self.assemble(&self.ty(whole), &parts);
        self.check_type_size(changed)
    }

    /// The value that `whole[key] = value` leaves.
    pub(super) fn with_part(&mut self, whole: TermId, key: TermId, value: TermId) -> Outcome<TermId> {
        let position = match self.ty(whole) {
            ty if is_dictionary(&ty) || ty == Type::Never => return self.insert(whole, key, value),
            Type::List(..) => {
                let position = self.list_position(whole, key)?;
                return self.replace(whole, position, value);
            }
            Type::Record(_) => self.known_name(key).and_then(|name| self.field_position(whole, &name))?,
            Type::Tuple(fields) => self.known_position(key, fields.len())?,
            _ => return Err(self.expected("a collection", whole).into()),
        };
        self.with_field(whole, position, value)
    }

    /// A list or keyed vector with one element replaced.
    pub(super) fn replace(&mut self, list: TermId, position: TermId, value: TermId) -> Outcome<TermId> {
        let Type::List(element, extent) = self.ty(list) else { return Err(self.expected("a list", list).into()) };
        let old = self.terms.zero((*element).clone());
        let value = self.elements_alike(&[old, value], "the old elements and the new one")?[1];
        let list = self.widen(list, &Type::list(self.ty(value), extent))?;
        Ok(self.terms.add(Op::Replace, &[list, position, value]))
    }
}

pub fn payload_type(ty: &Type) -> &Type {
    if let Type::Optional(payload) = ty { payload } else { ty }
}
