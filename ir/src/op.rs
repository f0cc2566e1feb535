//! The operators of the IR. Brackets in the comments list a node's operands.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{ColumnId, Extent, Name, Prim, TableId, Type, Var};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Op {
    Bool(bool),
    Int(i64),
    /// The bits of an `f64`.
    Real(u64),
    Text(Name),
    /// `0`, `false`, `""`, `null`, an empty collection, or a record, fixed-length list or first tag of zeros.
    Zero(Type),
    Var(Var),
    /// `[arguments…]`: a parameter of a law, which is an unknown value or function with this result. No plan has one.
    Given(Name, Type),

    /// The number of rows of an input.
    Rows(TableId),
    /// `[row]`, which is in range by construction.
    Cell(ColumnId),

    Prim(Prim),
    /// `[value]` as the same value under another type: an int as a date or timestamp and back, or a list under
    /// another extent, where its length fits by construction.
    Cast(Type),
    /// `[condition, then, else]`. Only the branch taken is evaluated.
    If,
    /// `[details…]`: stops the run. The term stands for a value of the given type.
    Fail(Fault, Type),

    /// `[fields…]`
    Tuple,
    /// `[fields…]`
    Record(Arc<[Name]>),
    /// `[tuple or record]`
    Field(usize),

    /// `[value]` as an optional. `null` is the optional's [`Op::Zero`].
    Some,
    /// `[optional]`
    IsSome,
    /// `[optional]`. That of `null` is zero, so it is safe to move above its test.
    Unwrap,

    /// `[payload]` under the tag at this position of this variant type.
    Tag(usize, Type),
    /// `[variant]`
    HasTag(usize),
    /// `[variant]`. That of another tag is zero.
    Payload(usize),

    /// `[elements…]`, at least one.
    List(Extent),
    /// `[count, element]`: the element for each `var` from 0 up to `count`. A negative count is never given.
    Build(Var, Extent),
    /// `[list or dictionary]`
    Len,
    /// `[list, position]`, where the position is in range by construction, whatever tests enclose the term:
    /// it is a variable over the list's length, say.
    At,
    /// `[list, position]`, which fails with [`Fault::IndexOutOfRange`].
    Index,
    /// `[list, position, value]`: the list with one element replaced. Fails as `Index` does.
    Replace,
    /// `[list of tuples]`, sorted stably in key order by the leading fields, each descending if its flag is set.
    Sort(Arc<[bool]>),
    /// `[order, reals]`, where the reals begin with the rows of a square matrix of that order. It never fails: it
    /// gives a list of reals, which is empty if there is no answer.
    Dense(Kernel),

    /// `[key, value]`: a dictionary of one entry.
    Entry,
    /// `[dictionary, key]`: an optional.
    Get,
    /// `[dictionary, key, value]`: the dictionary with that entry added or replaced.
    Insert,
    /// `[dictionary]`: its `(key, value)` tuples, in ascending key order.
    Items,

    /// `[one operand per clause…, body]`: the bodies combined in the order of the nested clauses. The body and the
    /// result have the same type.
    Fold(Monoid, Arc<[Clause]>),
    /// `[left, right]`
    Combine(Monoid),
    /// The result of a fold with no terms.
    Identity(Monoid, Type),

    /// `[count, initial, next]`: `next` sees `index` and `state`, and gives the next state. The result is the last.
    Loop {
        index: Var,
        state: Var,
    },
    /// `[initial, condition, next]`: likewise, while the condition holds. The last two see `index` and `state`.
    While {
        index: Var,
        state: Var,
    },

    /// `[value, body]`. Only placed plans have these. If `deferred`, a failure of the value takes effect where the
    /// body reads the variable, if it does.
    Let {
        var: Var,
        deferred: bool,
    },
    /// `[attempt, fallback]`: the fallback is evaluated only if the attempt fails.
    Otherwise,
    /// `[value]`, unchanged, with a note for the compiler.
    Mark(Mark),
}

/// A factorisation of a matrix `A`. Matrices are given and returned row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kernel {
    /// The `X` for which `A @ X` is the matrix that follows `A`.
    Solve,
    /// The lower triangular factor.
    Cholesky,
    /// One real.
    LogDet,
    /// The eigenvalues in ascending order, then the matrix whose columns are their eigenvectors.
    Eigh,
    /// No factorisation, but the product of two matrices whose shared side has this order. The reals are the number of
    /// rows of the first, which is at most the order, then those rows, then the columns of the second.
    Product,
}

/// A clause of a fold. Its operand sees the variables of the clauses before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Clause {
    /// The variable goes from 0 up to the operand, which is never negative.
    For(Var),
    /// Goes on only where the operand is true.
    If,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Mark {
    /// A fallback that is expected never to run: nothing is hoisted out of it, and it is not worth tuning.
    Cold,
    /// A factor that must not be multiplied out, because that would lose accuracy. Gone from placed plans.
    Atom,
    /// A sum's body that may be multiplied out down to its atoms. Gone from placed plans.
    Polynomial,
}

/// An associative operation with an identity: what a fold combines its terms with.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Monoid {
    /// Ints or reals. A fold of ints overflows only if its total does not fit.
    Add,
    /// Ints or reals.
    Mul,
    /// Bools. A fold stops at the first true term.
    Any,
    /// Bools. A fold stops at the first false term.
    All,
    /// Optional keys; `null` is the identity. The first of equals wins, and in each field `nan` beats all else.
    Min,
    Max,
    /// Optional `(key, payload)` pairs, chosen by their keys as `Min` chooses.
    MinBy,
    MaxBy,
    /// Lists of any length.
    Concat,
    /// Dictionaries, which fail with [`Fault::RepeatedKey`] if they share a key.
    Disjoint,
    /// Tuples or records, field by field.
    Fields(Arc<[Monoid]>),
    /// Lists, element by element. If the type fixes the length, the identity is that many identities. Otherwise it
    /// is `[]`, and other lists of different lengths fail with [`Fault::LengthsDiffer`].
    Each(Arc<Monoid>),
    /// Dictionaries, key by key.
    ByKey(Arc<Monoid>),
}

impl Monoid {
    /// What `+` means for a type, if anything.
    pub fn addition(ty: &Type) -> Option<Monoid> {
        Some(match ty {
            Type::Int | Type::Real => Monoid::Add,
            Type::Tuple(_) | Type::Record(_) => {
                Monoid::Fields(ty.fields().map(Monoid::addition).collect::<Option<_>>()?)
            }
            Type::List(element, _) => Monoid::addition(element)?.each(),
            Type::Dict(_, value) => Monoid::addition(value)?.by_key(),
            _ => return None,
        })
    }

    pub fn each(self) -> Monoid {
        Monoid::Each(Arc::new(self))
    }

    pub fn by_key(self) -> Monoid {
        Monoid::ByKey(Arc::new(self))
    }

    /// Whether a fold stops at the first term that settles it.
    pub fn stops_early(&self) -> bool {
        matches!(self, Monoid::Any | Monoid::All)
    }

    /// Whether the order of the terms changes nothing but rounding.
    pub fn commutes(&self) -> bool {
        match self {
            Monoid::Concat | Monoid::MinBy | Monoid::MaxBy => false,
            Monoid::Fields(fields) => fields.iter().all(Monoid::commutes),
            Monoid::Each(inner) | Monoid::ByKey(inner) => inner.commutes(),
            _ => true,
        }
    }
}

/// Why a run stopped. Brackets list the details, which are scalars.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Fault {
    Overflow,
    DivisionByZero,
    NegativeExponent,
    /// `[real]`
    NotAnInt,
    /// `[position, length]`
    IndexOutOfRange,
    /// `[length, length]`
    LengthsDiffer,
    RepeatedKey,
    /// `[]`, or `[operation]` if it has no place in the source.
    OutOfMemory,
    /// The caller stopped the run. No fallback catches it, and it is never deferred.
    Interrupted,
    /// A message, in which each `{}` stands for the next detail, and advice.
    Stated {
        message: Name,
        help: Option<Name>,
    },
}
