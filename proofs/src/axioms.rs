//! What is known of `exp`, `log` and `sqrt`, stated for the terms at hand. Z3 cannot use the quantified forms.

use rw_ir::{Prim, Type};
use z3::ast::{Ast, Bool, Dynamic, Real};

use crate::logic::{all, implies, unknowns_in};
use crate::symbolic::{Symbolic, apply};

/// With more uses of one function than this, only what concerns each by itself is stated.
const MOST_RELATED: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Axioms {
    /// The sums and products that the form of the arguments shows.
    Evident,
    /// Also those that hold only in some cases, and monotonicity.
    All,
}

fn of(prim: Prim, argument: &Real) -> Real {
    apply(prim, &[argument.clone().into()], &Type::Real).value.real()
}

fn arguments_of(prim: Prim, formulas: &[Bool]) -> Vec<Real> {
    let name = of(prim, &Real::new_const("#argument")).decl().name();
    let uses = unknowns_in(formulas.iter().map(Dynamic::from)).into_iter().filter(|term| term.decl().name() == name);
    uses.flat_map(|term| term.children()).map(|argument| Symbolic::Scalar(argument).real()).collect()
}

fn pairs(arguments: &[Real]) -> impl Iterator<Item = (&Real, &Real)> {
    let related = if arguments.len() <= MOST_RELATED { arguments } else { &[] };
    related.iter().enumerate().flat_map(move |(at, u)| related[at..].iter().map(move |v| (u, v)))
}

pub fn axioms(formulas: &[Bool], wanted: Axioms) -> Vec<Bool> {
    let (zero, one) = (Real::from_rational(0, 1), Real::from_rational(1, 1));
    let (exp, log) = (|u: &Real| of(Prim::Exp, u), |u: &Real| of(Prim::Log, u));
    let is_evident = |a: &Real, b: &Real| (a - b).simplify().as_rational() == Some((0, 1));
    let mut facts = Vec::new();
    for u in arguments_of(Prim::Sqrt, formulas) {
        let root = of(Prim::Sqrt, &u);
        facts.push(implies(&u.ge(&zero), &all([root.ge(&zero), (&root * &root).eq(&u)])));
    }

    let (powers, logarithms) = (arguments_of(Prim::Exp, formulas), arguments_of(Prim::Log, formulas));
    for u in &powers {
        facts.extend([exp(u).gt(&zero), u.eq(&zero).iff(exp(u).eq(&one)), u.lt(&zero).iff(exp(u).lt(&one))]);
        facts.extend((!logarithms.is_empty()).then(|| log(&exp(u)).eq(u)));
    }
    for (u, v) in pairs(&powers) {
        let (sum, product) = (u + v, exp(u) * exp(v));
        for (w, power) in powers.iter().map(|w| (w, exp(w))).chain([(&zero, one.clone())]) {
            if is_evident(&sum, w) || wanted == Axioms::All {
                facts.push(implies(&sum.eq(w), &product.eq(power)));
            }
        }
        facts.extend((wanted == Axioms::All).then(|| u.lt(v).iff(exp(u).lt(exp(v)))));
    }

    for u in &logarithms {
        let mut known = vec![u.eq(&one).iff(log(u).eq(&zero)), u.lt(&one).iff(log(u).lt(&zero))];
        known.extend((!powers.is_empty()).then(|| exp(&log(u)).eq(u)));
        facts.push(implies(&u.gt(&zero), &all(known)));
    }
    if wanted == Axioms::All && !logarithms.is_empty() {
        let mut factors = logarithms.clone();
        factors.extend(powers.iter().map(exp).filter(|power| !logarithms.contains(power)));
        for (u, v) in pairs(&factors) {
            let product = |(w, logarithm): (&Real, Real)| implies(&(u * v).eq(w), &(log(u) + log(v)).eq(logarithm));
            let products = logarithms.iter().map(|w| (w, log(w))).chain([(&one, zero.clone())]).map(product);
            let known = all(products.chain([u.lt(v).iff(log(u).lt(log(v)))]));
            facts.push(implies(&all([u.gt(&zero), v.gt(&zero)]), &known));
        }
    }
    facts
}
