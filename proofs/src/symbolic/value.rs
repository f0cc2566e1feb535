//! Values whose scalars are Z3 terms.

use std::rc::Rc;

use rw_ir::Type;
use z3::ast::{Ast, Bool, Dynamic, Int, Real};
use z3::{Sort, SortKind};

use super::{Dict, List};
use crate::logic::{all, and, choose, folded, int, less, not, or, substituted, truth, unknown};

/// The accessors panic on a value of another type, which a well-typed term never gives them.
#[derive(Clone, Debug)]
pub enum Symbolic {
    /// A bool, an int (also for dates, timestamps and type variables), or a real (also for text, in the same order).
    Scalar(Dynamic),
    /// A tuple or record. An optional is `[is null, payload]` and a variant is `[tag, payloads…]`, in which a payload
    /// that is not there is zero. So equality and the key order go field by field.
    Fields(Rc<[Symbolic]>),
    List(Rc<List>),
    Dict(Rc<Dict>),
}

macro_rules! scalars {
    ($($sort:ident $name:ident $cast:ident;)*) => {$(
        impl From<$sort> for Symbolic {
            fn from(term: $sort) -> Symbolic {
                Symbolic::Scalar(term.into())
            }
        }

        impl Symbolic {
            pub fn $name(&self) -> $sort {
                self.scalar().$cast().expect("terms are well typed")
            }
        }
    )*};
}

scalars! { Bool bool as_bool; Int int as_int; Real real as_real; }

/// What [`Symbolic::unknown`] may assume of the value.
#[derive(Clone, Copy)]
enum Shape {
    /// Nothing: equations will define each part.
    Defined,
    /// That it is a value of its type, with collections of at most this size.
    Valid(Option<usize>),
}

impl Symbolic {
    pub fn scalar(&self) -> &Dynamic {
        let Symbolic::Scalar(term) = self else { unreachable!("terms are well typed") };
        term
    }

    pub fn fields(&self) -> &[Symbolic] {
        let Symbolic::Fields(fields) = self else { unreachable!("terms are well typed") };
        fields
    }

    pub fn list(&self) -> &List {
        let Symbolic::List(list) = self else { unreachable!("terms are well typed") };
        list
    }

    pub fn dict(&self) -> &Dict {
        let Symbolic::Dict(dict) = self else { unreachable!("terms are well typed") };
        dict
    }

    pub fn tuple(fields: impl IntoIterator<Item = Symbolic>) -> Symbolic {
        Symbolic::Fields(fields.into_iter().collect())
    }

    pub fn some(payload: Symbolic) -> Symbolic {
        Symbolic::tuple([truth(false).into(), payload])
    }

    pub fn null(payload: &Type) -> Symbolic {
        Symbolic::tuple([truth(true).into(), Symbolic::zero(payload)])
    }

    pub fn is_some(&self) -> Bool {
        not(&self.fields()[0].bool())
    }

    pub fn payload(&self) -> &Symbolic {
        &self.fields()[1]
    }

    pub fn tagged(tag: usize, payload: &Symbolic, variant: &Type) -> Symbolic {
        let mut fields = Symbolic::zero(variant).fields().to_vec();
        (fields[0], fields[tag + 1]) = (int(tag).into(), payload.clone());
        Symbolic::tuple(fields)
    }

    /// The bytes as the digits of a fraction, which keeps texts distinct and in order.
    pub fn text(text: &str) -> Symbolic {
        let digit = |rest: Real, byte: u8| {
            ((rest + Real::from_rational(i64::from(byte) + 1, 1)) / Real::from_rational(257, 1)).simplify()
        };
        text.bytes().rev().fold(Real::from_rational(0, 1), digit).into()
    }

    pub fn zero(ty: &Type) -> Symbolic {
        match ty {
            Type::Bool => truth(false).into(),
            Type::Int | Type::Date | Type::Timestamp | Type::Variable(_) => int(0).into(),
            Type::Real | Type::Text => Real::from_rational(0, 1).into(),
            Type::Optional(payload) => Symbolic::null(payload),
            Type::Never | Type::Tuple(_) | Type::Record(_) => Symbolic::tuple(ty.fields().map(Symbolic::zero)),
            Type::Variant(tags) => {
                Symbolic::tuple([int(0).into()].into_iter().chain(tags.iter().map(|(_, ty)| Symbolic::zero(ty))))
            }
            Type::List(element, extent) => List::repeated(Symbolic::zero(element), extent.length().unwrap_or(0)),
            Type::Dict(key, value) => Dict::listed(key, value, Vec::new()),
        }
    }

    /// Any value of a type, as a function of the arguments. A list or dictionary has at most `limit` elements.
    pub fn unknown(name: &str, arguments: &[Dynamic], ty: &Type, limit: Option<usize>) -> Symbolic {
        Symbolic::shaped(name, arguments, ty, Shape::Valid(limit))
    }

    /// A value each of whose [leaves](Symbolic::leaves) is one unknown function of the arguments.
    pub(super) fn to_be_defined(name: &str, arguments: &[Dynamic], ty: &Type) -> Symbolic {
        Symbolic::shaped(name, arguments, ty, Shape::Defined)
    }

    fn shaped(name: &str, arguments: &[Dynamic], ty: &Type, shape: Shape) -> Symbolic {
        let scalar = |sort: Sort| Symbolic::Scalar(unknown(name, arguments, &sort));
        let inner = |part: &str, more: &[Dynamic], ty: &Type| {
            Symbolic::shaped(&format!("{name}.{part}"), &[arguments, more].concat(), ty, shape)
        };
        let or_zero = |present: &Bool, value: Symbolic, ty: &Type| match shape {
            Shape::Defined => value,
            Shape::Valid(_) => Symbolic::choose(present, &value, &Symbolic::zero(ty)),
        };
        // A choice between literals, so that its bound can be read from it.
        let up_to = |part: &str, most: usize| {
            let free = inner(part, &[], &Type::Int).int();
            (0..most).rev().fold(int(most), |rest, count| choose(&free.le(int(count)), &int(count), &rest))
        };
        match (ty, shape) {
            (Type::Bool, _) => scalar(Sort::bool()),
            (Type::Int | Type::Date | Type::Timestamp | Type::Variable(_), _) => scalar(Sort::int()),
            (Type::Real | Type::Text, _) => scalar(Sort::real()),
            (Type::Optional(payload), _) => {
                let null = inner("null", &[], &Type::Bool);
                let payload = or_zero(&not(&null.bool()), inner("payload", &[], payload), payload);
                Symbolic::tuple([null, payload])
            }
            (Type::Never | Type::Tuple(_) | Type::Record(_), _) => {
                Symbolic::tuple(ty.fields().enumerate().map(|(at, ty)| inner(&at.to_string(), &[], ty)))
            }
            (Type::Variant(tags), _) => {
                let tag = match shape {
                    Shape::Defined => inner("tag", &[], &Type::Int).int(),
                    Shape::Valid(_) => up_to("tag", tags.len().saturating_sub(1)),
                };
                let payloads = tags.iter().enumerate();
                let payloads =
                    payloads.map(|(at, (_, ty))| or_zero(&tag.eq(int(at)), inner(&at.to_string(), &[], ty), ty));
                Symbolic::tuple([tag.clone().into()].into_iter().chain(payloads))
            }
            (Type::List(element, extent), _) => {
                let free = inner("length", &[], &Type::Int).int();
                let (length, capacity) = match (shape, extent.length()) {
                    (Shape::Defined, _) => (free, None),
                    (_, Some(length)) => (int(length), Some(length)),
                    (Shape::Valid(Some(limit)), _) => (up_to("length", limit), Some(limit)),
                    // A plain variable, for induction to make smaller. The prover knows that it is not negative.
                    (Shape::Valid(None), _) if arguments.is_empty() => (free, None),
                    (Shape::Valid(None), _) => (choose(&less(&free, &int(0)), &int(0), &free), None),
                };
                List::tabulate(length, capacity, |position| inner("at", &[position.into()], element))
            }
            (Type::Dict(key, value), _) => {
                let keys = match shape {
                    Shape::Valid(Some(limit)) => {
                        Some((0..limit).map(|at| inner("key", &[int(at).into()], key)).collect())
                    }
                    _ => None,
                };
                let optional = Type::Optional(value.clone());
                Dict::empty(key, value).tabulate(keys, |key| inner("get", &key.scalars(), &optional))
            }
        }
    }

    /// The scalars outside any collection. For a key, that is all of them.
    pub fn scalars(&self) -> Vec<Dynamic> {
        match self {
            Symbolic::Scalar(term) => vec![term.clone()],
            Symbolic::Fields(fields) => fields.iter().flat_map(Symbolic::scalars).collect(),
            Symbolic::List(_) | Symbolic::Dict(_) => Vec::new(),
        }
    }

    pub fn has_collections(&self) -> bool {
        match self {
            Symbolic::Scalar(_) => false,
            Symbolic::Fields(fields) => fields.iter().any(Symbolic::has_collections),
            Symbolic::List(_) | Symbolic::Dict(_) => true,
        }
    }

    /// The terms that determine the value, in an order fixed by its type. Collections are read at variables that
    /// depend only on their depth, and that are added to `positions`.
    pub(super) fn leaves(&self, depth: usize, positions: &mut Vec<Dynamic>) -> Vec<Dynamic> {
        let mut position = |ty: &Type| {
            let position = Symbolic::to_be_defined(&format!("#position{depth}"), &[], ty);
            positions.extend(position.scalars());
            position
        };
        match self {
            Symbolic::Scalar(term) => vec![term.clone()],
            Symbolic::Fields(fields) => fields.iter().flat_map(|field| field.leaves(depth, positions)).collect(),
            Symbolic::List(list) => {
                let element = list.at(&position(&Type::Int).int());
                [vec![(&list.length).into()], element.leaves(depth + 1, positions)].concat()
            }
            Symbolic::Dict(dict) => dict.get(&position(&dict.key_type)).leaves(depth + 1, positions),
        }
    }

    pub(super) fn substituted(&self, from: &[Dynamic], to: &[Dynamic]) -> Symbolic {
        self.map(&mut |term| substituted(term, from, to))
    }

    pub(super) fn map(&self, change: &mut dyn FnMut(&Dynamic) -> Dynamic) -> Symbolic {
        match self {
            Symbolic::Scalar(term) => Symbolic::Scalar(change(term)),
            Symbolic::Fields(fields) => Symbolic::tuple(fields.iter().map(|field| field.map(change))),
            Symbolic::List(list) => list.map(change),
            Symbolic::Dict(dict) => dict.map(change),
        }
    }

    /// A key of the same type whose scalars are new variables.
    pub(super) fn fresh_like(&self) -> Symbolic {
        self.map(&mut |term| Dynamic::fresh_const("#key", &term.get_sort()))
    }

    pub fn choose(condition: &Bool, then: &Symbolic, otherwise: &Symbolic) -> Symbolic {
        let pick = |a: &Symbolic, b: &Symbolic| Symbolic::choose(condition, a, b);
        match (condition.as_bool(), then, otherwise) {
            (Some(true), ..) => then.clone(),
            (Some(false), ..) => otherwise.clone(),
            (_, Symbolic::Scalar(a), _) => Symbolic::Scalar(choose(condition, a, otherwise.scalar())),
            (_, Symbolic::Fields(a), _) => Symbolic::tuple(a.iter().zip(otherwise.fields()).map(|(a, b)| pick(a, b))),
            (_, Symbolic::List(a), _) => {
                let b = otherwise.list();
                let length = choose(condition, &a.length, &b.length);
                List::tabulate(length, a.capacity_with(b, usize::max), |at| pick(&a.at(at), &b.at(at)))
            }
            (_, Symbolic::Dict(a), _) => a.merge(otherwise.dict(), pick),
        }
    }

    /// Collections with no bound are compared at a new variable, so for those the formula may be proved but not assumed.
    pub fn equals(&self, other: &Symbolic) -> Bool {
        match self {
            Symbolic::Scalar(a) if a.get_z3_ast() == other.scalar().get_z3_ast() => truth(true),
            Symbolic::Scalar(a) => folded(a.eq(other.scalar())),
            Symbolic::Fields(a) => all(a.iter().zip(other.fields()).map(|(a, b)| a.equals(b))),
            Symbolic::List(a) => a.equals(other.list()),
            Symbolic::Dict(a) => a.equals(other.dict()),
        }
    }

    /// The key order.
    pub fn precedes(&self, other: &Symbolic) -> Bool {
        let pairs = self.scalars().into_iter().zip(other.scalars()).rev();
        pairs.fold(truth(false), |later, (a, b)| {
            let sort = a.sort_kind();
            let (a, b) = (Symbolic::Scalar(a), Symbolic::Scalar(b));
            let first = match sort {
                SortKind::Bool => and(&not(&a.bool()), &b.bool()),
                SortKind::Int => less(&a.int(), &b.int()),
                _ => folded(a.real().lt(b.real())),
            };
            or(&first, &and(&a.equals(&b), &later))
        })
    }
}
