//! The laws that let blocks of rows be reduced apart, on any thread, and then merged in order.

use rw_ir::{Extent, Law, Monoid, Op, Span, Terms, Type};

/// Each kind of monoid, on a type that it combines.
fn monoids() -> Vec<(&'static str, Monoid, Type)> {
    let [key, value] = ['K', 'V'].map(Type::Variable);
    let candidate = Type::optional(Type::Tuple([key.clone(), value.clone()].into()));
    let fields = Type::Tuple([Type::Real, Type::optional(key.clone())].into());
    vec![
        ("int_sum", Monoid::Add, Type::Int),
        ("real_sum", Monoid::Add, Type::Real),
        ("int_product", Monoid::Mul, Type::Int),
        ("real_product", Monoid::Mul, Type::Real),
        ("any", Monoid::Any, Type::Bool),
        ("all", Monoid::All, Type::Bool),
        ("min", Monoid::Min, Type::optional(key.clone())),
        ("max", Monoid::Max, Type::optional(key.clone())),
        ("argmin", Monoid::MinBy, candidate.clone()),
        ("argmax", Monoid::MaxBy, candidate),
        ("concatenation", Monoid::Concat, Type::list(value.clone(), Extent::Any)),
        ("disjoint_union", Monoid::Disjoint, Type::dict(key.clone(), value)),
        ("by_field", Monoid::Fields([Monoid::Add, Monoid::Max].into()), fields),
        ("by_position", Monoid::Add.each(), Type::list(Type::Real, Extent::Any)),
        ("by_key", Monoid::Add.by_key(), Type::dict(key, Type::Real)),
    ]
}

/// An arena with two laws for each monoid: it is associative, and its identity is one on both sides.
pub fn merge_laws() -> Terms {
    let mut terms = Terms::default();
    for (name, monoid, ty) in monoids() {
        let [a, b, c] = ["a", "b", "c"].map(|name| terms.add(Op::Given(name.into(), ty.clone()), &[]));
        let identity = terms.add(Op::Identity(monoid.clone(), ty), &[]);
        let mut merge = |(earlier, later)| terms.add(Op::Combine(monoid.clone()), &[earlier, later]);
        let [ab, bc, before, after] = [(a, b), (b, c), (identity, a), (a, identity)].map(&mut merge);
        let associates = [(ab, c), (a, bc)].map(merge);
        let has_identity = [[before, after], [a, a]].map(|sides| terms.tuple(&sides));
        for (law, [left, right]) in [("associates", associates), ("has_identity", has_identity)] {
            let (name, condition) = (format!("{name}_{law}").into(), terms.bool(true));
            terms.laws.push(Law { name, span: Span::default(), left, right, condition });
        }
    }
    terms
}
