//! Sums taken apart by linearity: the term is multiplied out, and what does not depend on the position is taken out.
//!
//! Induction on a list shortens all the sums over it at once, so it cannot relate an inner sum to an outer one. Taken
//! apart, both are polynomials in the same plain sums.

use itertools::Itertools;
use rw_ir::{Prim, Type};
use z3::DeclKind;
use z3::ast::{Ast, Bool, Dynamic, Int};

use super::eval::Evaluated;
use super::iterate::Sees;
use super::{Evaluator, Outcome, Symbolic, Unsupported, apply};
use crate::logic::{choose, int, less, substituted, unknowns_in};

const MOST_MONOMIALS: usize = 64;

/// A coefficient that does not depend on the position, and factors that do.
type Monomial = (Symbolic, Vec<Dynamic>);

struct Expansion<'a> {
    position: Dynamic,
    /// Ints or reals.
    ty: &'a Type,
}

impl Expansion<'_> {
    fn of(&self, prim: Prim, operands: &[Symbolic]) -> Symbolic {
        apply(prim, operands, self.ty).value
    }

    fn number(&self, whole: Int) -> Symbolic {
        if *self.ty == Type::Real { self.of(Prim::IntToReal, &[whole.into()]) } else { whole.into() }
    }

    fn varies(&self, term: &Dynamic) -> bool {
        unknowns_in([term.clone()]).contains(&self.position)
    }

    fn negated(&self, sum: Vec<Monomial>) -> Vec<Monomial> {
        sum.into_iter().map(|(coefficient, factors)| (self.of(Prim::Neg, &[coefficient]), factors)).collect()
    }

    fn product(&self, factors: impl IntoIterator<Item = Option<Vec<Monomial>>>) -> Option<Vec<Monomial>> {
        factors.into_iter().try_fold(vec![(self.number(int(1)), Vec::new())], |so_far, factor| {
            let factor = factor.filter(|factor| so_far.len() * factor.len() <= MOST_MONOMIALS)?;
            let pairs = so_far.into_iter().cartesian_product(factor);
            Some(pairs.map(|((j, a), (k, b))| (self.of(Prim::Mul, &[j, k]), [a, b].concat())).collect())
        })
    }

    /// One where a test holds, and zero elsewhere.
    fn indicator(&self, test: &Bool) -> Option<Vec<Monomial>> {
        let parts = test.children().iter().filter_map(Dynamic::as_bool).collect_vec();
        match (test.decl().kind(), parts.as_slice()) {
            (DeclKind::AND, _) => self.product(parts.iter().map(|part| self.indicator(part))),
            (DeclKind::ITE, [first, second, otherwise]) if otherwise.as_bool() == Some(false) => {
                self.product([first, second].map(|part| self.indicator(part)))
            }
            _ => Some(vec![self.atom(self.number(choose(test, &int(1), &int(0))).scalar())]),
        }
    }

    fn atom(&self, term: &Dynamic) -> Monomial {
        if self.varies(term) {
            (self.number(int(1)), vec![term.clone()])
        } else {
            (Symbolic::Scalar(term.clone()), Vec::new())
        }
    }

    /// `None` if there are too many.
    fn monomials(&self, term: &Dynamic) -> Option<Vec<Monomial>> {
        let operands = term.children();
        let sum = match (term.decl().kind(), operands.as_slice()) {
            _ if !self.varies(term) => vec![self.atom(term)],
            (DeclKind::ADD, [a, b]) => [self.monomials(a)?, self.monomials(b)?].concat(),
            (DeclKind::SUB, [a, b]) => [self.monomials(a)?, self.negated(self.monomials(b)?)].concat(),
            (DeclKind::UMINUS, [a]) => self.negated(self.monomials(a)?),
            (DeclKind::TO_REAL, [whole]) => {
                let real = |whole: Dynamic| self.number(Symbolic::Scalar(whole).int());
                let widened = |(coefficient, factors): Monomial| {
                    (
                        real(coefficient.scalar().clone()),
                        factors.into_iter().map(|own| real(own).scalar().clone()).collect(),
                    )
                };
                let ints = Expansion { position: self.position.clone(), ty: &Type::Int };
                ints.monomials(whole)?.into_iter().map(widened).collect()
            }
            (DeclKind::MUL, _) => self.product(operands.iter().map(|factor| self.monomials(factor)))?,
            // Where the divisor is zero the term fails, so its value does not matter.
            (DeclKind::DIV, [a, b]) => {
                let reciprocal = self.of(Prim::Div, &[self.number(int(1)), Symbolic::Scalar(b.clone())]);
                self.product([self.monomials(a), Some(vec![self.atom(reciprocal.scalar())])])?
            }
            (DeclKind::ITE, [test, then, otherwise]) if otherwise == self.number(int(0)).scalar() => {
                self.product([self.indicator(&test.as_bool()?), self.monomials(then)])?
            }
            _ => vec![self.atom(term)],
        };
        (sum.len() <= MOST_MONOMIALS).then_some(sum)
    }
}

impl Evaluator<'_> {
    /// The sum of a term over each value of the variable `position` below the count.
    pub(super) fn linear_sum(&mut self, count: &Int, position: &Int, term: &Outcome, ty: &Type) -> Evaluated {
        let expansion = Expansion { position: position.into(), ty };
        let monomials = expansion.monomials(term.value.scalar()).ok_or(Unsupported("sums of so many products"))?;
        let mut total = Symbolic::zero(ty);
        for (coefficient, factors) in monomials {
            // Ints are summed as ints, so that it does not matter where they become reals.
            let whole = |factor: &Dynamic| match factor.decl().kind() {
                DeclKind::TO_REAL => factor.children().pop(),
                _ => (*ty == Type::Int).then(|| factor.clone()),
            };
            let sum = match factors.iter().map(whole).collect() {
                Some(ints) => expansion.number(self.plain_sum(count, position, ints, &Type::Int)?.int()),
                None => self.plain_sum(count, position, factors, ty)?,
            };
            total = expansion.of(Prim::Add, &[total, expansion.of(Prim::Mul, &[coefficient, sum])]);
        }
        Ok(Outcome { value: total, fails: self.at_any_step(count, position, &term.fails)? })
    }

    /// The sum of a product. With no factors it is the count, as an int.
    fn plain_sum(
        &mut self,
        count: &Int,
        position: &Int,
        mut factors: Vec<Dynamic>,
        ty: &Type,
    ) -> Result<Symbolic, Unsupported> {
        let at = |factor: &Dynamic, step: &Int| substituted(factor, &[position.into()], &[step.into()]);
        // Equal products must be written alike, for their sums to be one function.
        factors.sort_by_cached_key(|factor| at(factor, &Int::new_const("#any")).to_string());
        let product = factors.into_iter().map(Symbolic::Scalar).reduce(|a, b| apply(Prim::Mul, &[a, b], ty).value);
        let Some(product) = product else { return Ok(choose(&less(count, &int(0)), &int(0), count).into()) };
        let mut add = |_: &mut Self, step: &Int, so_far: &Symbolic| {
            Ok(apply(Prim::Add, &[so_far.clone(), Symbolic::Scalar(at(product.scalar(), step))], ty))
        };
        Ok(self.recur(count, &Symbolic::zero(ty), ty, Sees::Index, &mut add)?.value)
    }
}
