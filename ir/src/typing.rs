//! The type of each node, and how it can fail.

use rustc_hash::FxHashSet;

use crate::{Clause, Extent, Monoid, Op, Prim, Risk, TermId, Terms, Type};

/// A literal count above this is not taken for the size of something.
const LARGEST_SIZE: i64 = 1 << 30;
/// No memory holds a longer list.
const MOST_ELEMENTS: i64 = 1 << 48;
const POSITION_DEPTH: usize = 10;

impl Terms {
    /// The type of a node, or `None` if it is ill typed.
    pub fn check(&self, op: &Op, args: &[TermId]) -> Option<Type> {
        use Type::{Bool, Dict, Int, List, Optional, Variant};
        let types: Vec<&Type> = args.iter().map(|&arg| self.ty(arg)).collect();
        let alike = types.windows(2).all(|pair| pair[0] == pair[1]);
        let owned = || types.iter().map(|&ty| ty.clone());
        Some(match (op, types.as_slice()) {
            (Op::Bool(_), []) => Bool,
            (Op::Int(_) | Op::Rows(_), []) => Int,
            (Op::Real(_), []) => Type::Real,
            (Op::Text(_), []) => Type::Text,
            (Op::Zero(ty), []) | (Op::Given(_, ty), _) => ty.clone(),
            (Op::Var(var), []) => self.var_type(*var).clone(),
            (Op::Cell(column), [Int]) => self.column(*column).ty.clone(),
            (Op::Prim(prim), _) => prim.result(&types)?,
            (Op::Cast(to), [from]) if casts(from, to) => to.clone(),
            (Op::If, [Bool, a, b]) | (Op::Otherwise, [a, b]) if a == b => (*a).clone(),
            (Op::Fail(_, ty), details) if details.iter().all(|detail| detail.is_scalar()) => ty.clone(),
            (Op::Tuple, _) => Type::Tuple(owned().collect()),
            (Op::Record(names), _) if names.len() == args.len() => {
                Type::Record(names.iter().cloned().zip(owned()).collect())
            }
            (Op::Field(position), [whole]) => whole.field(*position)?.clone(),
            (Op::Some, [payload]) => Type::optional((*payload).clone()),
            (Op::IsSome, [Optional(_)]) => Bool,
            (Op::Unwrap, [Optional(payload)]) => (**payload).clone(),
            (Op::Tag(tag, ty @ Variant(tags)), [payload]) if tags.get(*tag)?.1 == **payload => ty.clone(),
            (Op::HasTag(tag), [Variant(tags)]) if *tag < tags.len() => Bool,
            (Op::Payload(tag), [Variant(tags)]) => tags.get(*tag)?.1.clone(),
            (Op::List(extent), [element, ..]) if alike && extent.length().is_none_or(|length| length == args.len()) => {
                Type::list((*element).clone(), extent.clone())
            }
            (Op::Build(_, extent), [Int, element])
                if extent.length().is_none_or(|length| self.as_int(args[0]) == Some(length as i64)) =>
            {
                Type::list((*element).clone(), extent.clone())
            }
            (Op::Len, [List(..) | Dict(..)]) => Int,
            (Op::At | Op::Index, [List(element, _), Int]) => (**element).clone(),
            (Op::Replace, [list @ List(element, _), Int, value]) if **element == **value => (*list).clone(),
            (Op::Sort(keys), [list @ List(element, _)])
                if (0..keys.len()).all(|key| element.field(key).is_some_and(Type::is_key)) =>
            {
                (*list).clone()
            }
            (Op::Dense(_), [Int, list @ List(entry, Extent::Any)]) if **entry == Type::Real => (*list).clone(),
            (Op::Entry, [key, value]) if key.is_key() => Type::dict((*key).clone(), (*value).clone()),
            (Op::Get, [Dict(key, value), given]) if **key == **given => Optional(value.clone()),
            (Op::Insert, [dict @ Dict(key, value), k, v]) if **key == **k && **value == **v => (*dict).clone(),
            (Op::Items, [Dict(key, value)]) => {
                Type::list(Type::Tuple([(**key).clone(), (**value).clone()].into()), Extent::Any)
            }
            (Op::Fold(monoid, clauses), [operands @ .., body]) if monoid.combines(body) => {
                let wanted = clauses.iter().map(|clause| if *clause == Clause::If { &Bool } else { &Int });
                wanted.eq(operands.iter().copied()).then(|| (*body).clone())?
            }
            (Op::Combine(monoid), [a, b]) if a == b && monoid.combines(a) => (*a).clone(),
            (Op::Identity(monoid, ty), []) if monoid.combines(ty) => ty.clone(),
            (Op::Loop { state, .. }, [Int, initial, next]) | (Op::While { state, .. }, [initial, Bool, next])
                if initial == next && self.var_type(*state) == *next =>
            {
                (*next).clone()
            }
            (Op::Let { var, .. }, [value, body]) if self.var_type(*var) == *value => (*body).clone(),
            (Op::Mark(_), [value]) => (*value).clone(),
            _ => return None,
        })
    }

    pub(crate) fn risk_of(&self, op: &Op, args: &[TermId], ty: &Type) -> Risk {
        if *op == Op::Otherwise {
            return self.risk(args[1]);
        }
        let operands = args.iter().map(|&arg| self.risk(arg)).max().unwrap_or(Risk::None);
        operands.max(self.own_risk(op, args, ty))
    }

    /// How a node can fail once its operands have their values.
    pub fn own_risk(&self, op: &Op, args: &[TermId], ty: &Type) -> Risk {
        let last_literal = args.last().and_then(|&last| self.as_int(last));
        match op {
            Op::Prim(Prim::FloorDiv | Prim::Mod) if last_literal.is_some_and(|divisor| divisor > 0) => Risk::None,
            Op::Prim(Prim::Pow) if last_literal.is_some_and(|exponent| exponent >= 0) => Risk::Overflow,
            Op::Prim(_) if *ty == Type::Int && self.position_bound(op, args, POSITION_DEPTH).is_some() => Risk::None,
            Op::Prim(prim) => prim.risk(ty),
            // No run lives long enough to count to 2^63.
            Op::Fold(Monoid::Add, _) if last_literal == Some(1) => Risk::None,
            Op::Fold(Monoid::Disjoint, clauses) if self.has_distinct_keys(clauses, args) => Risk::None,
            Op::Fold(monoid, _) | Op::Combine(monoid) => monoid.risk(ty),
            Op::Fail(..) | Op::Index | Op::Replace => Risk::Fault,
            _ => Risk::None,
        }
    }

    /// A bound on the size of a little arithmetic on positions and lengths, such as the row at an offset in a block.
    fn position_bound(&self, op: &Op, args: &[TermId], depth: usize) -> Option<i64> {
        let bound = |term| self.position_bound(self.op(term), self.args(term), depth.checked_sub(1)?);
        match (op, args) {
            (Op::Int(value), _) => value.checked_abs(),
            (Op::Rows(_) | Op::Len, _) => Some(MOST_ELEMENTS),
            (Op::Var(var), _) => bound(self.bound_of(*var)?),
            (Op::Prim(Prim::Add | Prim::Sub), &[a, b]) => bound(a)?.checked_add(bound(b)?),
            (Op::Prim(Prim::Mul), &[a, b]) => bound(a)?.checked_mul(bound(b)?),
            (Op::Prim(Prim::Min), &[a, b]) => Some(bound(a)?.max(bound(b)?)),
            (Op::Prim(Prim::FloorDiv), &[a, b]) => (bound(a)? / self.as_int(b).filter(|&by| by > 0)?).checked_add(1),
            _ => None,
        }
    }

    /// Whether only a test around a loop may keep its count from being huge. A `while` has those tests in its own
    /// condition.
    pub fn is_unbounded(&self, term: TermId) -> bool {
        let is_size = |part| match self.op(part) {
            Op::Int(value) => *value <= LARGEST_SIZE,
            Op::Var(var) => self.bound_of(*var).is_some(),
            Op::Prim(Prim::Pow | Prim::RealToInt) => false,
            op => {
                *self.ty(part) != Type::Int || matches!(op, Op::Prim(_) | Op::If | Op::Len | Op::Rows(_) | Op::Fail(..))
            }
        };
        let mut counts = self.op(term).binders().into_iter().filter_map(|(var, _)| self.bound_of(var));
        counts.any(|count| !self.arithmetic_of(count).into_iter().all(is_size))
    }

    /// The operators and choices that give a scalar, and their operands.
    pub(crate) fn arithmetic_of(&self, scalar: TermId) -> Vec<TermId> {
        self.reachable_through(scalar, |part| matches!(self.op(part), Op::Prim(_) | Op::If))
    }

    /// Whether each entry's key is a different one of a dictionary's keys, of some literals, or of the positions.
    fn has_distinct_keys(&self, clauses: &[Clause], args: &[TermId]) -> bool {
        let ([Clause::For(var), tests @ ..], [.., entry]) = (clauses, args) else { return false };
        let (Op::Entry, &[key, _]) = self.view(*entry) else { return false };
        let list_read = |element| match self.view(element) {
            (Op::At, &[list, position]) if self.as_var(position) == Some(*var) && !self.mentions(list, *var) => {
                Some(self.view(list))
            }
            _ => None,
        };
        let is_distinct = match (self.view(key), list_read(key)) {
            ((Op::Field(0), &[item]), _) => matches!(list_read(item), Some((Op::Items, _))),
            (_, Some((Op::List(_), keys))) => {
                let literals = keys.iter().filter(|&&key| matches!(self.op(key), Op::Text(_) | Op::Int(_)));
                literals.collect::<FxHashSet<_>>().len() == keys.len()
            }
            _ => self.as_var(key) == Some(*var),
        };
        is_distinct && tests.iter().all(|clause| *clause == Clause::If)
    }
}

fn casts(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Int, Type::Date | Type::Timestamp) | (Type::Date | Type::Timestamp, Type::Int) => true,
        // A counterexample numbers the values of a type variable.
        (Type::Int, Type::Variable(_)) => true,
        (Type::List(a, _), Type::List(b, _)) => a == b && from.length().zip(to.length()).is_none_or(|(a, b)| a == b),
        _ => false,
    }
}

impl Op {
    /// Whether the node itself takes more than constant time.
    pub fn loops(&self) -> bool {
        matches!(
            self,
            Op::Build(..)
                | Op::Fold(..)
                | Op::Loop { .. }
                | Op::While { .. }
                | Op::Combine(_)
                | Op::Sort(_)
                | Op::Dense(_)
                | Op::Items
                | Op::Replace
                | Op::Insert
        )
    }
}

impl Monoid {
    /// Whether it is a monoid on this type.
    pub fn combines(&self, ty: &Type) -> bool {
        match (self, ty) {
            (Monoid::Add | Monoid::Mul, Type::Int | Type::Real)
            | (Monoid::Any | Monoid::All, Type::Bool)
            | (Monoid::Concat, Type::List(_, Extent::Any))
            | (Monoid::Disjoint, Type::Dict(..)) => true,
            (Monoid::Min | Monoid::Max, Type::Optional(key)) => key.is_key(),
            (Monoid::MinBy | Monoid::MaxBy, Type::Optional(pair)) => {
                pair.fields().count() == 2 && pair.field(0).is_some_and(Type::is_key)
            }
            (Monoid::Fields(monoids), Type::Tuple(_) | Type::Record(_)) => {
                monoids.len() == ty.fields().count() && monoids.iter().zip(ty.fields()).all(|(m, ty)| m.combines(ty))
            }
            (Monoid::Each(inner), Type::List(part, _)) | (Monoid::ByKey(inner), Type::Dict(_, part)) => {
                inner.combines(part)
            }
            _ => false,
        }
    }

    /// How combining values of this type can fail.
    pub fn risk(&self, ty: &Type) -> Risk {
        match (self, ty) {
            (Monoid::Add | Monoid::Mul, Type::Int) => Risk::Overflow,
            (Monoid::Disjoint, _) | (Monoid::Each(_), Type::List(_, Extent::Any)) => Risk::Fault,
            (Monoid::Fields(monoids), _) => {
                monoids.iter().zip(ty.fields()).map(|(m, ty)| m.risk(ty)).max().unwrap_or(Risk::None)
            }
            (Monoid::Each(inner), Type::List(part, _)) | (Monoid::ByKey(inner), Type::Dict(_, part)) => {
                inner.risk(part)
            }
            _ => Risk::None,
        }
    }
}
