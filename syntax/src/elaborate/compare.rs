//! Comparisons and `in`.

use rw_ir::{Clause, Monoid, Op, Prim, TermId, Type};

use super::arithmetic::same_fields;
use super::dictionaries::is_dictionary;
use super::stop::shown;
use super::widen::widest;
use super::{Elaborator, Outcome, Scope};
use crate::Diagnostic;
use crate::ast::{Comparison, Expr};

/// The longest written list that `in` tests element by element, and not through a set.
const MAX_LISTED_TESTS: usize = 16;

impl Elaborator<'_> {
    pub(super) fn comparison_chain(
        &mut self,
        scope: &Scope,
        first: &Expr,
        links: &[(Comparison, Expr)],
    ) -> Outcome<TermId> {
        let (mut left, mut holds) = (self.term(scope, first)?, self.terms.bool(true));
        for (comparison, operand) in links {
            let right = self.assuming(holds, |this| this.term(scope, operand))?;
            let link = match comparison {
                Comparison::Eq => self.compare(Prim::Eq, left, right)?,
                Comparison::Ne => self.compare(Prim::Ne, left, right)?,
                Comparison::Lt => self.compare(Prim::Lt, left, right)?,
                Comparison::Le => self.compare(Prim::Le, left, right)?,
                Comparison::Gt => self.compare(Prim::Lt, right, left)?,
                Comparison::Ge => self.compare(Prim::Le, right, left)?,
                Comparison::In => self.contains(right, left)?,
                Comparison::NotIn => {
                    let found = self.contains(right, left)?;
                    self.not(found)
                }
            };
            (left, holds) = (right, self.and(holds, link));
        }
        Ok(holds)
    }

    /// `==`, `!=`, `<` or `<=`, which is false if either side is missing.
    pub(super) fn compare(&mut self, prim: Prim, a: TermId, b: TermId) -> Outcome<TermId> {
        if self.widened.contains_key(&a) && self.widened.contains_key(&b) && matches!(prim, Prim::Eq | Prim::Ne) {
            self.require_own_type(a)?;
        }
        let ((has_a, a), (has_b, b)) = (self.open_optional(a), self.open_optional(b));
        let (both, holds) = (self.and(has_a, has_b), self.compare_present(prim, a, b)?);
        Ok(self.and(both, holds))
    }

    fn compare_present(&mut self, prim: Prim, a: TermId, b: TermId) -> Outcome<TermId> {
        let (left, right) = (self.ty(a), self.ty(b));
        if same_fields(&left, &right) {
            let pairs: Vec<_> = self.fields(a).into_iter().zip(self.fields_like(b, &left)).collect();
            return self.compare_fields(prim, &pairs);
        }
        let Some(ty) = widest(&left, &right) else {
            return Err(self.blaming_cell(self.cannot_compare(&left, &right), &[a, b]).into());
        };
        let ty = super::widen::settled(&ty);
        let (a, b) = (self.widen(a, &ty)?, self.widen(b, &ty)?);
        match (&ty, prim) {
            _ if ty.is_scalar() => Ok(self.prim(prim, &[a, b])),
            (Type::Tuple(_) | Type::Record(_), _) => self.compare_present(prim, a, b),
            (_, Prim::Ne) => {
                let equal = self.compare_present(Prim::Eq, a, b)?;
                Ok(self.not(equal))
            }
            (Type::Variant(tags), Prim::Eq) => {
                let mut cases = Vec::new();
                for tag in 0..tags.len() {
                    let [has_a, has_b] = [a, b].map(|side| self.terms.add(Op::HasTag(tag), &[side]));
                    let [a, b] = [a, b].map(|side| self.terms.add(Op::Payload(tag), &[side]));
                    let same = [has_a, has_b, self.compare(Prim::Eq, a, b)?];
                    cases.push(self.combine_all(&Monoid::All, &same));
                }
                Ok(self.combine_all(&Monoid::Any, &cases))
            }
            (Type::Dict(..), Prim::Eq) => {
                let (a, b) = (self.items(a)?, self.items(b)?);
                self.compare_present(prim, a, b)
            }
            (Type::List(..), Prim::Eq) => self.equal_lists(a, b),
            _ => {
                let title = format!("values of type {} have no order", shown(&ty));
                Err(self.error(title, "only scalars, tuples and records do").into())
            }
        }
    }

    fn cannot_compare(&self, left: &Type, right: &Type) -> Diagnostic {
        let help = match (left.min(right), left.max(right)) {
            (Type::Text, Type::Date) => Some("write a date as `date(\"2013-01-31\")`"),
            (Type::Text, Type::Timestamp) => Some("write a timestamp as `timestamp(\"2013-01-31 05:00:00\")`"),
            (Type::Date, Type::Timestamp) => Some("convert one side with `date(…)` or `timestamp(…)`"),
            (Type::Int | Type::Real, Type::Text) => {
                Some("use `string(…)` on the number, or declare a column's type: `table t { id: string }`")
            }
            _ => None,
        };
        let title = format!("cannot compare {} with {}", shown(left), shown(right));
        self.error(title, "nothing converts silently between these").maybe_help(help)
    }

    fn compare_fields(&mut self, prim: Prim, pairs: &[(TermId, TermId)]) -> Outcome<TermId> {
        let mut rest = self.terms.bool(matches!(prim, Prim::Eq | Prim::Le));
        for &(a, b) in pairs.iter().rev() {
            let equal = self.compare(Prim::Eq, a, b)?;
            rest = match prim {
                Prim::Eq => self.and(equal, rest),
                Prim::Ne => {
                    let differ = self.compare(Prim::Ne, a, b)?;
                    self.or(differ, rest)
                }
                _ => {
                    let less = self.compare(Prim::Lt, a, b)?;
                    self.terms.if_else(equal, rest, less)
                }
            };
        }
        Ok(rest)
    }

    fn equal_lists(&mut self, a: TermId, b: TermId) -> Outcome<TermId> {
        let lengths = [self.length(a), self.length(b)];
        let (same_length, count) = (self.prim(Prim::Eq, &lengths), self.prim(Prim::Min, &lengths));
        let var = self.terms.fresh_index(count, "i");
        let position = self.terms.var(var);
        let (a, b) = (self.element(a, position), self.element(b, position));
        let equal = self.compare(Prim::Eq, a, b)?;
        let all = self.terms.fold(Monoid::All, &[(Clause::For(var), count)], equal);
        Ok(self.and(same_length, all))
    }

    /// `needle in collection`
    fn contains(&mut self, collection: TermId, needle: TermId) -> Outcome<TermId> {
        self.require_present(collection)?;
        let ty = self.ty(collection);
        if is_dictionary(&ty) {
            return Ok(self.find(collection, needle)?.0);
        }
        if ty == Type::Text {
            let needle = self.scalar(needle, &Type::Text)?;
            return Ok(self.prim(Prim::Contains, &[collection, needle]));
        }
        let list = self.iterable(&collection.into())?;
        let element = self.terms.ty(list).element().cloned().unwrap_or(Type::Never);
        if element == Type::Never {
            return Ok(self.terms.bool(false));
        }
        let is_text = |&part: &TermId| matches!(self.terms.op(part), Op::Text(_));
        if let (Op::List(_), parts) = self.terms.view(list)
            && is_text(&needle)
            && parts.iter().all(is_text)
        {
            return Ok(self.terms.bool(parts.contains(&needle)));
        }
        // Unlike `==`, a set finds `null` and `nan`, so the two agree only where a list has neither.
        let is_plain = |&part: &TermId| element != Type::Real || self.terms.as_real(part).is_some_and(|x| !x.is_nan());
        if let (Op::List(_), parts) = self.terms.view(list)
            && element.is_scalar()
            && parts.len() <= MAX_LISTED_TESTS
            && parts.iter().all(is_plain)
        {
            let (parts, (present, needle)) = (parts.to_vec(), self.open_optional(needle));
            let tests = parts.into_iter().map(|part| self.compare(Prim::Eq, needle, part));
            let tests = tests.collect::<Outcome<Vec<_>>>()?;
            let found = self.combine_all(&Monoid::Any, &tests);
            return Ok(self.and(present, found));
        }
        if element.is_key() {
            let stream = self.stream_of(&list.into())?;
            let set = self.set_of(&stream)?;
            return Ok(self.find(set, needle)?.0);
        }
        let (clause, element) = self.each(list, "x");
        let equal = self.compare(Prim::Eq, element, needle)?;
        Ok(self.terms.fold(Monoid::Any, &[clause], equal))
    }
}
