//! Arithmetic on numbers and dates, and on the structures that hold numbers.

use rw_ir::{Clause, Extent, Monoid, Op, Prim, TermId, Type};

use super::dictionaries::{is_dictionary, is_set};
use super::lists::Shaped;
use super::stop::shown;
use super::widen::{arrangement, is_number, names_in, positions_of, widest, with_numbers};
use super::{Elaborator, Outcome, Scope};
use crate::Diagnostic;
use crate::ast::{Arithmetic, Expr};

fn is_additive(operator: Arithmetic) -> bool {
    matches!(operator, Arithmetic::Add | Arithmetic::Sub)
}

fn is_structure(ty: &Type) -> bool {
    matches!(ty, Type::Tuple(_) | Type::Record(_) | Type::List(..) | Type::Dict(..))
}

impl Elaborator<'_> {
    pub(super) fn arithmetic_expression(
        &mut self,
        scope: &Scope,
        operator: Arithmetic,
        a: &Expr,
        b: &Expr,
    ) -> Outcome<TermId> {
        let operands = self.gather([a, b], |this, operand| this.present(scope, operand))?;
        self.arithmetic(operator, operands[0], operands[1])
    }

    pub(super) fn arithmetic(&mut self, operator: Arithmetic, a: TermId, b: TermId) -> Outcome<TermId> {
        use Type::*;
        self.require_present(a)?;
        self.require_present(b)?;
        if operator == Arithmetic::MatMul {
            return self.call_prelude("_matrix_product", &[a, b]);
        }
        let (left, right) = (self.ty(a), self.ty(b));
        let zero_beside = |other: &Type| if is_additive(operator) && is_structure(other) { other.clone() } else { Int };
        match (&left, &right) {
            (Never, _) => {
                let a = self.widen(a, &zero_beside(&right))?;
                self.arithmetic(operator, a, b)
            }
            (_, Never) => {
                let b = self.widen(b, &zero_beside(&left))?;
                self.arithmetic(operator, a, b)
            }
            _ if is_number(&left) && is_number(&right) => self.on_numbers(operator, a, b),
            _ if is_number(&right) && is_structure(&left) && !is_proper_set(&left) => {
                self.map_numbers(a, &mut |this, a| this.arithmetic(operator, a, b))
            }
            _ if is_number(&left) && is_structure(&right) && !is_proper_set(&right) => {
                self.map_numbers(b, &mut |this, b| this.arithmetic(operator, a, b))
            }
            (Date, Int) | (Int, Date) if operator == Arithmetic::Add => self.on_days(operator, a, b, Date),
            (Date, Int) if operator == Arithmetic::Sub => self.on_days(operator, a, b, Date),
            (Date, Date) if operator == Arithmetic::Sub => self.on_days(operator, a, b, Int),
            _ if same_fields(&left, &right) => {
                let pairs = self.fields(a).into_iter().zip(self.fields_like(b, &left));
                let parts = pairs.map(|(a, b)| self.arithmetic(operator, a, b)).collect::<Outcome<Vec<_>>>()?;
                Ok(self.assemble(&left, &parts))
            }
            (List(..) | Dict(..), List(..) | Dict(..)) if is_dictionary(&left) == is_dictionary(&right) => {
                self.on_collections(operator, a, b)
            }
            _ => Err(self.blaming_cell(self.cannot_apply(operator, &left, &right), &[a, b]).into()),
        }
    }

    fn cannot_apply(&self, operator: Arithmetic, left: &Type, right: &Type) -> Diagnostic {
        let help = match (left, right) {
            (Type::Text, Type::Text) if operator == Arithmetic::Add => Some("join strings with `concat(a, b)`".into()),
            (Type::Text, _) | (_, Type::Text) => Some("strings are not numbers; `concat` joins them".into()),
            (Type::Timestamp, _) | (_, Type::Timestamp) => Some("`date(t)` gives a date, and dates count days".into()),
            (Type::Record(a), Type::Record(b)) => {
                let alone = |a: &[(rw_ir::Name, Type)], b: &[(rw_ir::Name, Type)]| {
                    names_in(a).into_iter().find(|name| b.iter().all(|(other, _)| other != name))
                };
                alone(a, b).or_else(|| alone(b, a)).map(|name| format!("only one side has the field `{name}`"))
            }
            _ => None,
        };
        let title = format!("cannot apply `{}` to {} and {}", operator.symbol(), shown(left), shown(right));
        self.error(title, "these operands do not go together").maybe_help(help)
    }

    fn on_numbers(&mut self, operator: Arithmetic, a: TermId, b: TermId) -> Outcome<TermId> {
        let prim = match operator {
            Arithmetic::Add => Prim::Add,
            Arithmetic::Sub => Prim::Sub,
            Arithmetic::Mul | Arithmetic::MatMul => Prim::Mul,
            Arithmetic::Div => Prim::Div,
            Arithmetic::FloorDiv => Prim::FloorDiv,
            Arithmetic::Mod => Prim::Mod,
            Arithmetic::Pow => Prim::Pow,
        };
        let is_real = prim == Prim::Div || [a, b].iter().any(|&operand| *self.terms.ty(operand) == Type::Real);
        let operands = self.widen_all(&[a, b], if is_real { &Type::Real } else { &Type::Int })?;
        Ok(self.prim(prim, &operands))
    }

    fn on_days(&mut self, operator: Arithmetic, a: TermId, b: TermId, result: Type) -> Outcome<TermId> {
        let [a, b] = [a, b].map(|operand| self.terms.add(Op::Cast(Type::Int), &[operand]));
        let days = self.on_numbers(operator, a, b)?;
        Ok(self.terms.add(Op::Cast(result), &[days]))
    }

    pub(super) fn negate(&mut self, operand: TermId) -> Outcome<TermId> {
        self.map_numbers(operand, &mut |this, number| {
            let number = this.number(number)?;
            Ok(this.prim(Prim::Neg, &[number]))
        })
    }

    /// A term as an int, or as a real if it is one.
    pub(super) fn number(&mut self, term: TermId) -> Outcome<TermId> {
        let is_whole = matches!(self.terms.ty(term), Type::Bool | Type::Int | Type::Never);
        self.scalar(term, if is_whole { &Type::Int } else { &Type::Real })
    }

    /// A value with `change` applied to each part that is not a structure.
    pub(super) fn map_numbers(
        &mut self,
        term: TermId,
        change: &mut dyn FnMut(&mut Self, TermId) -> Outcome<TermId>,
    ) -> Outcome<TermId> {
        if let Some(Shaped { present, dense, .. }) = self.shaped.get(&term).copied() {
            let dense = self.map_numbers(dense, change)?;
            return self.empty_unless(Shaped { present, dense, zero_if_absent: false });
        }
        match self.ty(term) {
            ty @ (Type::Tuple(_) | Type::Record(_)) => {
                let parts = self.fields(term).into_iter().map(|part| self.map_numbers(part, change));
                let parts = parts.collect::<Outcome<Vec<_>>>()?;
                Ok(self.assemble(&ty, &parts))
            }
            Type::List(..) => self.map_list(term, |this, element| this.map_numbers(element, change)),
            Type::Dict(..) => self.map_entries(term, |this, key, value| Ok((key, this.map_numbers(value, change)?))),
            _ => change(self, term),
        }
    }

    /// `b` or `-b`: what is left of `a + b` or `a - b` if `a` is empty.
    fn signed(&mut self, operator: Arithmetic, b: TermId) -> Outcome<TermId> {
        if operator == Arithmetic::Sub { self.negate(b) } else { Ok(b) }
    }

    fn on_collections(&mut self, operator: Arithmetic, a: TermId, b: TermId) -> Outcome<TermId> {
        if is_additive(operator) {
            // An operand that may be empty gives way to one of a known shape, so that the result keeps that shape.
            for (is_left, loose, other) in [(false, b, a), (true, a, b)] {
                let Some(shaped) = self.shaped.get(&loose).copied() else { continue };
                if self.terms.ty(other).length().is_none() {
                    continue;
                }
                let (a, b) = if is_left { (shaped.dense, b) } else { (a, shaped.dense) };
                let both = self.arithmetic(operator, a, b)?;
                if shaped.zero_if_absent && self.terms.ty(a) == self.terms.ty(b) {
                    return Ok(both);
                }
                let alone = if is_left { self.signed(operator, b)? } else { a };
                return self.choose(shaped.present, both, alone);
            }
        }
        if is_dictionary(self.terms.ty(a)) {
            self.on_dictionaries(operator, a, b)
        } else {
            self.on_lists(operator, a, b)
        }
    }

    fn on_lists(&mut self, operator: Arithmetic, a: TermId, b: TermId) -> Outcome<TermId> {
        let is_untyped = |list| self.terms.ty(list).element() == Some(&Type::Never);
        match (is_untyped(a), is_untyped(b)) {
            (true, _) if is_additive(operator) => return self.signed(operator, b),
            (_, true) if is_additive(operator) => return Ok(a),
            _ => {}
        }
        let mut result = self.pairwise(operator, a, b)?;
        let (length_a, length_b) = (self.length(a), self.length(b));
        if !is_additive(operator) || length_a == length_b {
            return Ok(result);
        }
        // Beside a list of a known length, an empty one leaves that length, and so may the type.
        let [known_a, known_b] = [a, b].map(|list| self.terms.ty(list).length().is_some());
        if !known_b {
            let has_elements = self.is_positive(length_b);
            result = self.choose(has_elements, result, a)?;
        }
        if !known_a {
            let (has_elements, alone) = (self.is_positive(length_a), self.signed(operator, b)?);
            result = self.choose(has_elements, result, alone)?;
        }
        Ok(result)
    }

    fn pairwise(&mut self, operator: Arithmetic, a: TermId, b: TermId) -> Outcome<TermId> {
        let (count, lists) = self.shared_length(&[a, b])?;
        let result = self.build(count, |this, position| {
            let (a, b) = (this.element(lists[0], position), this.element(lists[1], position));
            this.arithmetic(operator, a, b)
        });
        result.map_err(|mut stop| {
            if operator == Arithmetic::Add && self.terms.ty(a).element().is_some_and(|part| !is_number(part)) {
                stop.diagnostic.help = Some("`+` adds lists element by element; `concat(a, b)` joins them".into());
            }
            stop
        })
    }

    fn on_dictionaries(&mut self, operator: Arithmetic, a: TermId, b: TermId) -> Outcome<TermId> {
        let (left, right) = (self.ty(a), self.ty(b));
        if let (Type::List(_, Extent::Keys(keys)), Type::List(_, Extent::Keys(others))) = (&left, &right) {
            if arrangement(keys, others).is_some() {
                let b = self.in_key_order(b, keys)?;
                let result = self.pairwise(operator, a, b)?;
                return Ok(self.with_extent(result, Extent::Keys(keys.clone())));
            }
            if is_additive(operator) {
                return self.on_different_keys(operator, (a, keys), (b, others));
            }
        }
        if operator == Arithmetic::Sub && is_proper_set(&left) && is_set(&right) {
            return self.difference(a, b);
        }
        let common = widest(&left, &right).filter(|_| is_additive(operator));
        let Some(common) = common else { return Err(self.cannot_apply(operator, &left, &right).into()) };
        let b = self.signed(operator, b)?;
        let operands = self.widen_all(&[a, b], &with_numbers(&common, &Type::Int))?;
        if common == Type::dict(Type::Never, Type::Never) {
            return Ok(a);
        }
        let (monoid, operands) = self.summands(&operands)?;
        Ok(self.terms.add(Op::Combine(monoid), &operands))
    }

    fn on_different_keys(
        &mut self,
        operator: Arithmetic,
        (a, keys): (TermId, &[rw_ir::Name]),
        (b, others): (TermId, &[rw_ir::Name]),
    ) -> Outcome<TermId> {
        let (positions, mut names, mut values) = (positions_of(keys), keys.to_vec(), self.written_out(a));
        for (name, value) in others.iter().zip(self.written_out(b)) {
            if let Some(&shared) = positions.get(&**name) {
                values[shared] = self.arithmetic(operator, values[shared], value)?;
            } else {
                names.push(name.clone());
                values.push(self.signed(operator, value)?);
            }
        }
        if self.common_type(&values).is_err() {
            return Ok(self.mixed_dictionary(names, values));
        }
        let values = self.list_of(&values)?;
        Ok(self.with_extent(values, Extent::Keys(names.into())))
    }

    fn difference(&mut self, a: TermId, b: TermId) -> Outcome<TermId> {
        let elements = self.part_of_items(a, 0)?;
        if self.terms.ty(elements).element() == Some(&Type::Never) {
            return Ok(a);
        }
        let (clause, element) = self.each(elements, "x");
        let (found, _) = self.find(b, element)?;
        let clauses = vec![clause, (Clause::If, self.not(found))];
        self.set_of(&super::generator::Stream::single(clauses, element, self.terms.span))
    }

    /// One or more terms under one type that has `+`, and what that means for it.
    pub(super) fn summands(&mut self, terms: &[TermId]) -> Outcome<(Monoid, Vec<TermId>)> {
        let terms = self.unify(terms, "the terms of this sum")?;
        let ty = summable(self.terms.ty(terms[0]));
        if let Some(monoid) = Monoid::addition(&ty) {
            return Ok((monoid, self.widen_all(&terms, &ty)?));
        }
        // Points at the part that is not a number.
        self.map_numbers(terms[0], &mut |this, part| this.number(part))?;
        Err(self.expected("a value that has `+`", terms[0]).into())
    }
}

/// The type in which bools, and what nothing has given a type, count as ints.
fn summable(ty: &Type) -> Type {
    match ty {
        Type::Bool | Type::Never => Type::Int,
        Type::Dict(key, _) if **key == Type::Never => Type::dict(Type::Never, Type::unit()),
        _ => super::widen::map_parts(ty, &summable),
    }
}

fn is_proper_set(ty: &Type) -> bool {
    matches!(ty, Type::Dict(_, value) if value.is_unit())
}

pub fn same_fields(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len(),
        (Type::Record(a), Type::Record(b)) => arrangement(&names_in(a), &names_in(b)).is_some(),
        _ => false,
    }
}
