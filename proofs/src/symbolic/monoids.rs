//! The meaning of each monoid.

use rw_ir::{Monoid, Prim, Type};
use z3::ast::{Bool, Real};

use super::{List, Outcome, Symbolic, Unsupported, apply};
use crate::logic::{all, and, any, choose, folded, int, less, not, or, truth};

pub fn identity(monoid: &Monoid, ty: &Type) -> Symbolic {
    match (monoid, ty) {
        (Monoid::Mul, Type::Int) => int(1).into(),
        (Monoid::Mul, _) => Real::from_rational(1, 1).into(),
        (Monoid::All, _) => truth(true).into(),
        (Monoid::Fields(monoids), _) => Symbolic::tuple(monoids.iter().zip(ty.fields()).map(|(m, ty)| identity(m, ty))),
        (Monoid::Each(inner), Type::List(element, _)) => {
            List::repeated(identity(inner, element), ty.length().unwrap_or(0))
        }
        _ => Symbolic::zero(ty),
    }
}

/// Whether a fold stops here, without evaluating its later terms.
pub fn is_settled(monoid: &Monoid, so_far: &Symbolic) -> Bool {
    match monoid {
        Monoid::Any => so_far.bool(),
        Monoid::All => not(&so_far.bool()),
        _ => truth(false),
    }
}

pub fn combine(monoid: &Monoid, ty: &Type, a: &Symbolic, b: &Symbolic) -> Result<Outcome, Unsupported> {
    Ok(Outcome { value: combined(monoid, ty, a, b), fails: clashes(monoid, ty, a, b)? })
}

fn combined(monoid: &Monoid, ty: &Type, a: &Symbolic, b: &Symbolic) -> Symbolic {
    match (monoid, ty) {
        (Monoid::Add, _) => apply(Prim::Add, &[a.clone(), b.clone()], ty).value,
        (Monoid::Mul, _) => apply(Prim::Mul, &[a.clone(), b.clone()], ty).value,
        (Monoid::Any, _) => or(&a.bool(), &b.bool()).into(),
        (Monoid::All, _) => and(&a.bool(), &b.bool()).into(),
        (Monoid::Min | Monoid::Max | Monoid::MinBy | Monoid::MaxBy, _) => {
            let has_payload = matches!(monoid, Monoid::MinBy | Monoid::MaxBy);
            let [earlier, later] = [a, b].map(|x| if has_payload { &x.payload().fields()[0] } else { x.payload() });
            let least = matches!(monoid, Monoid::Min | Monoid::MinBy);
            let beats = if least { later.precedes(earlier) } else { earlier.precedes(later) };
            Symbolic::choose(&or(&not(&a.is_some()), &and(&b.is_some(), &beats)), b, a)
        }
        (Monoid::Concat, _) => a.list().concat(b.list()),
        (Monoid::Disjoint, _) => a.dict().merge(b.dict(), |a, b| Symbolic::choose(&b.is_some(), b, a)),
        (Monoid::Fields(monoids), _) => {
            let parts = monoids.iter().zip(ty.fields()).zip(a.fields().iter().zip(b.fields()));
            Symbolic::tuple(parts.map(|((monoid, ty), (a, b))| combined(monoid, ty, a, b)))
        }
        (Monoid::Each(inner), Type::List(element, _)) => {
            let (a, b) = (a.list(), b.list());
            let [has_a, has_b] = [a, b].map(|list| less(&int(0), &list.length));
            List::tabulate(choose(&has_a, &a.length, &b.length), a.capacity_with(b, usize::max), |at| {
                let (a, b) = (a.at(at), b.at(at));
                Symbolic::choose(&has_a, &Symbolic::choose(&has_b, &combined(inner, element, &a, &b), &a), &b)
            })
        }
        (Monoid::ByKey(inner), Type::Dict(_, value)) => a.dict().merge(b.dict(), |a, b| {
            let both = Symbolic::some(combined(inner, value, a.payload(), b.payload()));
            Symbolic::choose(&a.is_some(), &Symbolic::choose(&b.is_some(), &both, a), b)
        }),
        _ => unreachable!("{monoid:?} does not combine {ty}"),
    }
}

fn can_clash(monoid: &Monoid, ty: &Type) -> bool {
    match (monoid, ty) {
        (Monoid::Disjoint, _) => true,
        (Monoid::Fields(monoids), _) => monoids.iter().zip(ty.fields()).any(|(monoid, ty)| can_clash(monoid, ty)),
        (Monoid::Each(inner), Type::List(element, _)) => ty.length().is_none() || can_clash(inner, element),
        (Monoid::ByKey(inner), Type::Dict(_, value)) => can_clash(inner, value),
        _ => false,
    }
}

/// Whether combining fails, on a repeated key or on lengths that differ.
fn clashes(monoid: &Monoid, ty: &Type, a: &Symbolic, b: &Symbolic) -> Result<Bool, Unsupported> {
    let mut ways = Vec::new();
    match (monoid, ty) {
        _ if !can_clash(monoid, ty) => {}
        (Monoid::Fields(monoids), _) => {
            for ((monoid, ty), (a, b)) in monoids.iter().zip(ty.fields()).zip(a.fields().iter().zip(b.fields())) {
                ways.push(clashes(monoid, ty, a, b)?);
            }
        }
        (Monoid::Each(inner), Type::List(element, _)) => {
            let (m, n) = (&a.list().length, &b.list().length);
            ways.push(all([less(&int(0), m), less(&int(0), n), not(&folded(m.eq(n)))]));
            if can_clash(inner, element) {
                for ((has_a, a), (has_b, b)) in a.list().entries()?.into_iter().zip(b.list().entries()?) {
                    ways.push(all([has_a, has_b, clashes(inner, element, &a, &b)?]));
                }
            }
        }
        (_, Type::Dict(_, value)) => {
            let keys = b.dict().keys().or_else(|| a.dict().keys());
            for key in keys.ok_or(Unsupported("the keys that dictionaries of any size share"))? {
                let (a, b) = (a.dict().get(&key), b.dict().get(&key));
                let clash = match monoid {
                    Monoid::ByKey(inner) => clashes(inner, value, a.payload(), b.payload())?,
                    _ => truth(true),
                };
                ways.push(all([a.is_some(), b.is_some(), clash]));
            }
        }
        _ => unreachable!("{monoid:?} does not combine {ty}"),
    }
    Ok(any(ways))
}
