//! The silent conversions: bool to int to real, a value to an optional, fewer tags to more, and a known shape to any.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use rw_ir::{Extent, Name, Op, Prim, TermId, Type};

use super::stop::shown;
use super::{Elaborator, Outcome};

pub fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Bool | Type::Int | Type::Real)
}

/// The position of each of the distinct names `wanted` in `names`, if those are the same names.
pub fn arrangement(names: &[Name], wanted: &[Name]) -> Option<Vec<usize>> {
    let positions = positions_of(names);
    (names.len() == wanted.len()).then(|| wanted.iter().map(|name| positions.get(&**name).copied()).collect())?
}

pub fn positions_of(names: &[Name]) -> FxHashMap<&str, usize> {
    names.iter().enumerate().map(|(position, name)| (&**name, position)).collect()
}

pub fn names_in(fields: &[(Name, Type)]) -> Vec<Name> {
    fields.iter().map(|(name, _)| name.clone()).collect()
}

/// The narrowest type that both widen to. Fields and keys keep the order of the first.
pub fn widest(a: &Type, b: &Type) -> Option<Type> {
    use Type::*;
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Never, other) | (other, Never) => other.clone(),
        (Real, other) | (other, Real) if is_number(other) => Real,
        (Int, Bool) | (Bool, Int) => Int,
        (Optional(a), Optional(b)) => Type::optional(widest(a, b)?),
        (Optional(a), b) => Type::optional(widest(a, b)?),
        (a, Optional(b)) => Type::optional(widest(a, b)?),
        (Tuple(a), Tuple(b)) if a.len() == b.len() => {
            Tuple(a.iter().zip(b.iter()).map(|(a, b)| widest(a, b)).collect::<Option<_>>()?)
        }
        (Record(a), Record(b)) => {
            let pairs = a.iter().zip(arrangement(&names_in(b), &names_in(a))?);
            Record(pairs.map(|((name, a), at)| Some((name.clone(), widest(a, &b[at].1)?))).collect::<Option<_>>()?)
        }
        (Variant(a), Variant(b)) => {
            let mut tags = a.to_vec();
            for (tag, payload) in b.iter() {
                match tags.binary_search_by(|(other, _)| other.cmp(tag)) {
                    Ok(at) => tags[at].1 = widest(&tags[at].1, payload)?,
                    Err(at) => tags.insert(at, (tag.clone(), payload.clone())),
                }
            }
            Variant(tags.into())
        }
        (List(a, Extent::Keys(keys)), List(b, Extent::Keys(others))) if arrangement(keys, others).is_some() => {
            Type::list(widest(a, b)?, Extent::Keys(keys.clone()))
        }
        (List(value, Extent::Keys(_)), other) => widest(&Dict(Arc::new(Text), value.clone()), other)?,
        (other, List(value, Extent::Keys(_))) => widest(other, &Dict(Arc::new(Text), value.clone()))?,
        (List(a, extent), List(b, other)) => {
            Type::list(widest(a, b)?, if extent == other { extent.clone() } else { Extent::Any })
        }
        (Dict(a, x), Dict(b, y)) => Type::dict(widest(a, b)?, widest(x, y)?),
        _ => return None,
    })
}

/// The type with each part replaced.
pub fn map_parts(ty: &Type, change: &impl Fn(&Type) -> Type) -> Type {
    match ty {
        Type::Tuple(fields) => Type::Tuple(fields.iter().map(change).collect()),
        Type::Record(fields) => Type::Record(fields.iter().map(|(name, ty)| (name.clone(), change(ty))).collect()),
        Type::List(element, extent) => Type::list(change(element), extent.clone()),
        Type::Dict(key, value) => Type::dict((**key).clone(), change(value)),
        other => other.clone(),
    }
}

/// The type with its numbers widened to at least `least`.
pub fn with_numbers(ty: &Type, least: &Type) -> Type {
    match widest(ty, least) {
        Some(wide) if is_number(ty) => wide,
        _ => map_parts(ty, &|part| with_numbers(part, least)),
    }
}

/// The type in which what nothing has given a type is an int.
pub fn settled(ty: &Type) -> Type {
    match ty {
        Type::Never => Type::Int,
        Type::Tuple(_) | Type::Record(_) => map_parts(ty, &settled),
        other => other.clone(),
    }
}

impl Elaborator<'_> {
    /// A term under a type that [`widest`] has given for it.
    pub(super) fn widen(&mut self, term: TermId, to: &Type) -> Outcome<TermId> {
        use Type::*;
        let from = self.ty(term);
        Ok(match (&from, to) {
            _ if from == *to => term,
            (Never, _) => self.give_type(term, to),
            (Bool, Int | Real) => {
                let int = self.prim(Prim::BoolToInt, &[term]);
                self.widen(int, to)?
            }
            (Int, Real) => self.prim(Prim::IntToReal, &[term]),
            (Optional(part) | List(part, _) | Dict(part, _), _) if **part == Never => self.terms.zero(to.clone()),
            (Optional(_), Optional(_)) => {
                let (present, payload) = self.open_optional(term);
                let (some, null) = (self.widen(payload, to)?, self.terms.zero(to.clone()));
                self.terms.if_else(present, some, null)
            }
            (_, Optional(payload)) => {
                let payload = self.widen(term, payload)?;
                self.terms.add(Op::Some, &[payload])
            }
            (Tuple(_) | Record(_), Tuple(_) | Record(_)) => {
                let parts = self.fields_like(term, to).into_iter().zip(to.fields());
                let parts = parts.map(|(part, ty)| self.widen(part, ty)).collect::<Outcome<Vec<_>>>()?;
                self.assemble(to, &parts)
            }
            (Variant(tags), Variant(more)) => self.widen_variant(term, tags, more)?,
            (List(..), List(element, extent)) => self.widen_list(term, element, extent)?,
            (List(..) | Dict(..), Dict(key, value)) => {
                self.map_entries(term, |this, k, v| Ok((this.widen(k, key)?, this.widen(v, value)?)))?
            }
            _ => return Err(self.expected(&shown(to), term).into()),
        })
    }

    /// A term of no type either stops the run, or is a zero, as when a key is looked up in `{}`.
    fn give_type(&mut self, term: TermId, ty: &Type) -> TermId {
        let node = self.terms.node(term).clone();
        match (node.op, &*node.args) {
            (Op::Fail(fault, _), details) => {
                self.terms.in_place_of(term, |terms| terms.add(Op::Fail(fault, ty.clone()), details))
            }
            _ => self.terms.zero(ty.clone()),
        }
    }

    fn widen_variant(&mut self, term: TermId, tags: &[(Name, Type)], more: &Arc<[(Name, Type)]>) -> Outcome<TermId> {
        let mut result = None;
        for (position, (tag, _)) in tags.iter().enumerate().rev() {
            let target = more.partition_point(|(other, _)| other < tag);
            let payload = self.terms.add(Op::Payload(position), &[term]);
            let payload = self.widen(payload, &more[target].1)?;
            let tagged = self.terms.add(Op::Tag(target, Type::Variant(more.clone())), &[payload]);
            let test = self.terms.add(Op::HasTag(position), &[term]);
            result = Some(result.map_or(tagged, |rest| self.terms.if_else(test, tagged, rest)));
        }
        Ok(result.unwrap_or(term))
    }

    fn widen_list(&mut self, mut list: TermId, element: &Type, extent: &Extent) -> Outcome<TermId> {
        if let Extent::Keys(keys) = extent {
            list = self.in_key_order(list, keys)?;
        }
        if self.terms.ty(list).element() != Some(element) {
            list = match self.terms.node(list).clone() {
                rw_ir::Node { op: op @ Op::List(_), args } => {
                    let elements = args.iter().map(|&part| self.widen(part, element)).collect::<Outcome<Vec<_>>>()?;
                    self.terms.add(op, &elements)
                }
                _ => self.map_list(list, |this, part| this.widen(part, element))?,
            };
        }
        Ok(self.with_extent(list, extent.clone()))
    }

    pub(super) fn settle(&mut self, term: TermId) -> Outcome<TermId> {
        self.widen(term, &settled(self.terms.ty(term)))
    }

    /// The type that all the terms widen to, or the first two that disagree.
    pub(super) fn common_type(&self, terms: &[TermId]) -> Result<Type, (Type, usize)> {
        terms.iter().enumerate().try_fold(Type::Never, |so_far, (position, &term)| {
            widest(&so_far, self.terms.ty(term)).ok_or((so_far, position))
        })
    }

    pub(super) fn widen_all(&mut self, terms: &[TermId], to: &Type) -> Outcome<Vec<TermId>> {
        terms.iter().map(|&term| self.widen(term, to)).collect()
    }

    /// The terms under one type. `what` names them in the error if they have none.
    pub(super) fn unify(&mut self, terms: &[TermId], what: &str) -> Outcome<Vec<TermId>> {
        match self.common_type(terms) {
            Ok(ty) => self.widen_all(terms, &ty),
            Err((earlier, position)) => {
                let types = format!("{} and {}", shown(&earlier), shown(self.terms.ty(terms[position])));
                Err(self.error(format!("{what} have different types: {types}"), "these must have one type").into())
            }
        }
    }

    /// The fields of a tuple or record.
    pub(super) fn fields(&mut self, whole: TermId) -> Vec<TermId> {
        (0..self.terms.ty(whole).fields().count()).map(|position| self.terms.field(whole, position)).collect()
    }

    /// The fields of a tuple or record, in the order that they have in `like`.
    pub(super) fn fields_like(&mut self, whole: TermId, like: &Type) -> Vec<TermId> {
        let parts = self.fields(whole);
        let (Type::Record(own), Type::Record(wanted)) = (self.terms.ty(whole), like) else { return parts };
        match arrangement(&names_in(own), &names_in(wanted)) {
            Some(order) => order.into_iter().map(|position| parts[position]).collect(),
            None => parts,
        }
    }

    /// A tuple of the parts, or a record with the names of `like`.
    pub(super) fn assemble(&mut self, like: &Type, parts: &[TermId]) -> TermId {
        match like {
            Type::Record(fields) => self.terms.add(Op::Record(names_in(fields).into()), parts),
            _ => self.terms.tuple(parts),
        }
    }

    pub(super) fn record(&mut self, fields: impl IntoIterator<Item = (Name, TermId)>) -> TermId {
        let (names, parts): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        self.terms.add(Op::Record(names.into()), &parts)
    }

    /// A term that must widen to a scalar type.
    pub(super) fn scalar(&mut self, term: TermId, ty: &Type) -> Outcome<TermId> {
        self.require_present(term)?;
        if widest(self.terms.ty(term), ty).as_ref() == Some(ty) {
            return self.widen(term, ty);
        }
        let (wanted, help) = match (ty, self.terms.ty(term)) {
            (Type::Int, Type::Real) => ("an int".into(), Some("`/` gives a real: divide with `//`, or use `int(…)`")),
            (Type::Int, _) => ("an int".into(), None),
            (Type::Real, _) => ("a number".into(), None),
            (Type::Text, _) => ("a string".into(), Some("`string(…)` turns a value into text")),
            (Type::Bool, Type::Int | Type::Real) => ("a bool".into(), Some("write the test out, as in `n != 0`")),
            (Type::Bool, _) => ("a bool".into(), Some("write the test out, as in `len(xs) > 0`")),
            _ => (format!("a {ty}"), None),
        };
        Err(self.blaming_cell(self.expected(&wanted, term).maybe_help(help), &[term]).into())
    }
}
