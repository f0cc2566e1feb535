//! The meaning of each monoid.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use rw_ir::{Fault, Monoid, Prim, Type, Value};

use crate::Real;
use crate::scalar::{Stop, apply, beats, fitted};

/// The terms of a fold so far.
pub enum Accumulator<R> {
    /// Wide, so that only the total can overflow.
    IntSum(i128),
    Single(Value<R>),
    List(Vec<Value<R>>),
    Dict(BTreeMap<Value<R>, Value<R>>),
    Fields(Vec<Accumulator<R>>),
    Each(Vec<Accumulator<R>>),
    ByKey(BTreeMap<Value<R>, Accumulator<R>>),
}

impl<R: Real> Accumulator<R> {
    pub fn new(monoid: &Monoid, ty: &Type) -> Self {
        match (monoid, ty) {
            (Monoid::Add, Type::Int) => Self::IntSum(0),
            (Monoid::Mul, Type::Int) => Self::Single(Value::Int(1)),
            (Monoid::Add | Monoid::Mul, _) => Self::Single(Value::Real(R::from_int(i64::from(*monoid == Monoid::Mul)))),
            (Monoid::Any | Monoid::All, _) => Self::Single(Value::Bool(*monoid == Monoid::All)),
            (Monoid::Min | Monoid::Max | Monoid::MinBy | Monoid::MaxBy, _) => Self::Single(Value::Optional(None)),
            (Monoid::Concat, _) => Self::List(Vec::new()),
            (Monoid::Disjoint, _) => Self::Dict(BTreeMap::new()),
            (Monoid::ByKey(_), _) => Self::ByKey(BTreeMap::new()),
            (Monoid::Fields(monoids), _) => {
                Self::Fields(monoids.iter().zip(ty.fields()).map(|(m, ty)| Self::new(m, ty)).collect())
            }
            (Monoid::Each(inner), _) => Self::Each(Self::several(inner, ty, ty.length().unwrap_or(0))),
        }
    }

    fn several(monoid: &Monoid, list: &Type, count: usize) -> Vec<Self> {
        list.element().map_or_else(Vec::new, |element| (0..count).map(|_| Self::new(monoid, element)).collect())
    }

    /// Whether no later term can change the result.
    pub fn is_settled(&self, monoid: &Monoid) -> bool {
        matches!(
            (monoid, self),
            (Monoid::Any, Self::Single(Value::Bool(true))) | (Monoid::All, Self::Single(Value::Bool(false)))
        )
    }

    pub fn absorb(&mut self, monoid: &Monoid, ty: &Type, term: &Value<R>) -> Result<(), Stop> {
        match (self, monoid, ty, term) {
            (Self::IntSum(total), _, _, Value::Int(term)) => *total += i128::from(*term),
            (Self::Single(so_far), ..) => *so_far = combine_single(monoid, so_far, term)?,
            (Self::List(elements), _, _, Value::List(more)) => elements.extend(more.iter().cloned()),
            (Self::Dict(entries), _, _, Value::Dict(more)) => {
                for (key, value) in more.iter() {
                    if entries.insert(key.clone(), value.clone()).is_some() {
                        return Err((Fault::RepeatedKey, Vec::new()));
                    }
                }
            }
            (Self::Fields(parts), Monoid::Fields(monoids), _, Value::Fields(fields)) => {
                for (((part, monoid), ty), field) in
                    parts.iter_mut().zip(monoids.iter()).zip(ty.fields()).zip(fields.iter())
                {
                    part.absorb(monoid, ty, field)?;
                }
            }
            (Self::Each(parts), Monoid::Each(inner), Type::List(element, _), Value::List(elements)) => {
                if parts.is_empty() {
                    *parts = Self::several(inner, ty, elements.len());
                } else if !elements.is_empty() && elements.len() != parts.len() {
                    return Err((
                        Fault::LengthsDiffer,
                        vec![Value::Int(parts.len() as i64), Value::Int(elements.len() as i64)],
                    ));
                }
                for (part, value) in parts.iter_mut().zip(elements.iter()) {
                    part.absorb(inner, element, value)?;
                }
            }
            (Self::ByKey(parts), Monoid::ByKey(inner), Type::Dict(_, ty), Value::Dict(entries)) => {
                for (key, value) in entries.iter() {
                    parts.entry(key.clone()).or_insert_with(|| Self::new(inner, ty)).absorb(inner, ty, value)?;
                }
            }
            _ => unreachable!("{monoid:?} does not combine {ty}"),
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Value<R>, Stop> {
        Ok(match self {
            Self::IntSum(total) => fitted(i64::try_from(total).ok())?,
            Self::Single(value) => value,
            Self::List(elements) => Value::List(Arc::new(elements)),
            Self::Dict(entries) => Value::Dict(Arc::new(entries)),
            Self::Fields(parts) => Value::Fields(parts.into_iter().map(Self::finish).collect::<Result<_, _>>()?),
            Self::Each(parts) => Value::List(Arc::new(parts.into_iter().map(Self::finish).collect::<Result<_, _>>()?)),
            Self::ByKey(parts) => {
                let entries = parts.into_iter().map(|(key, part)| Ok((key, part.finish()?)));
                Value::Dict(Arc::new(entries.collect::<Result<_, Stop>>()?))
            }
        })
    }
}

fn combine_single<R: Real>(monoid: &Monoid, earlier: &Value<R>, later: &Value<R>) -> Result<Value<R>, Stop> {
    let takes_later = match (monoid, earlier, later) {
        (Monoid::Add, ..) => return apply(Prim::Add, &[earlier.clone(), later.clone()]),
        (Monoid::Mul, ..) => return apply(Prim::Mul, &[earlier.clone(), later.clone()]),
        (_, Value::Bool(so_far), _) => *so_far == (*monoid == Monoid::All),
        (_, Value::Optional(Some(earlier)), Value::Optional(Some(later))) => {
            let wanted = if matches!(monoid, Monoid::Min | Monoid::MinBy) { Ordering::Less } else { Ordering::Greater };
            match (monoid, &**later, &**earlier) {
                (Monoid::MinBy | Monoid::MaxBy, Value::Fields(a), Value::Fields(b)) => beats(&a[0], &b[0], wanted),
                (_, a, b) => beats(a, b, wanted),
            }
        }
        _ => matches!(earlier, Value::Optional(None)),
    };
    Ok(if takes_later { later } else { earlier }.clone())
}
