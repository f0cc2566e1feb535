//! The run-time test that a multiplied-out sum has not lost its digits to cancellation.
//!
//! Its rounding error is about the *magnitude* of its terms: the body with each coefficient replaced by its absolute
//! value and each atom by its root mean square. Those moments are sums like the others, and share their scans.

use itertools::Itertools;
use rw_ir::{Clause, Comprehension, Mark, Monoid, Prim, Role, TermId, Type, Var};

use super::expand::Polynomial;
use crate::Rewriter;

/// How many times the result the magnitude may be: about five of sixteen digits are lost.
const MOST_LOSS: f64 = 1e5;
/// How many times its spread over the rows a residual's magnitude may be.
const MOST_OFFSET: f64 = 1e4;

/// A sum that is scaled up by more than this may have underflowed without its scale.
const MILD_SCALE: f64 = 1e8;
/// What underflow loses is no more than the rounding of a value this small.
const TINY: f64 = 1e-295;

impl Rewriter<'_> {
    pub(super) fn accuracy_test(&mut self, fold: &Comprehension, body: &Polynomial, result: TermId) -> TermId {
        let (count, magnitude) = (self.count(&fold.clauses, &Type::Real), self.magnitude(fold, body));
        let (total, size) = (self.terms.prim(Prim::Mul, &[count, magnitude]), self.terms.prim(Prim::Abs, &[result]));
        let mut accurate = self.is_within(total, MOST_LOSS, size);
        // An iteration drives a sum of residuals to zero, where no way of summing keeps its digits. It needs them
        // only on the scale of the data.
        if let Some(residual) = self.residual(body) {
            let (magnitude, spread) = (self.magnitude(fold, &residual), self.spread(fold, &residual));
            let is_centred = self.is_within(magnitude, MOST_OFFSET, spread);
            accurate = self.terms.or(is_centred, accurate);
        }
        // With `inf` among the values, multiplying out can turn `inf` into `nan`. With `nan`, every way gives `nan`.
        let infinity = self.terms.real(f64::INFINITY);
        let (is_finite, is_nan) =
            (self.terms.prim(Prim::Lt, &[total, infinity]), self.terms.prim(Prim::Ne, &[total, total]));
        let hides_underflow = self.underflow_test(body, magnitude);
        let is_in_range = self.terms.and(is_finite, hides_underflow);
        accurate = self.terms.and(is_in_range, accurate);
        accurate = self.terms.or(accurate, is_nan);
        // A factor that is not finite shows in its product with an empty sum, but is lost if it moves into it.
        let mut pending = vec![body];
        while let Some(part) = pending.pop() {
            pending.extend(part.parts());
            if let Polynomial::Series(series, _) = part {
                let has_terms = self.has_terms(&series.clauses);
                let is_in_scope = self.terms.free(has_terms).iter().all(|&var| self.terms.mentions(result, var));
                let has_terms = if is_in_scope { has_terms } else { self.terms.bool(false) };
                accurate = self.terms.and(has_terms, accurate);
            }
        }
        accurate
    }

    /// A product is often scaled so that its terms neither overflow nor underflow. Without the scale, they may, and
    /// so may the product of its scales.
    pub(super) fn range_test(&mut self, product: &Polynomial, result: TermId) -> TermId {
        let is_mild =
            |term| self.terms.as_real(term).is_some_and(|value| (1.0 / MILD_SCALE..MILD_SCALE).contains(&value.abs()));
        let scale = |factor: &Polynomial| if let Polynomial::Coefficient(term) = *factor { Some(term) } else { None };
        let scales: Vec<_> = product.factors().iter().filter_map(scale).filter(|&term| !is_mild(term)).collect();
        let Some(scale) = self.chain(Prim::Mul, &scales) else { return self.terms.bool(true) };
        let [size, result] = [scale, result].map(|value| self.terms.prim(Prim::Abs, &[value]));
        let [zero, tiny, mild, infinity] = [0.0, TINY, MILD_SCALE, f64::INFINITY].map(|value| self.terms.real(value));
        let hides_underflow = [self.terms.prim(Prim::Le, &[size, mild]), self.is_within(size, 1.0 / TINY, result)];
        let (is_finite, hides_underflow) =
            (self.terms.prim(Prim::Lt, &[result, infinity]), self.terms.or(hides_underflow[0], hides_underflow[1]));
        let mut in_range = self.terms.and(is_finite, hides_underflow);
        if scales.len() > 1 {
            let mut keeps_digits = self.terms.prim(Prim::Lt, &[tiny, size]);
            for factor in scales.into_iter().unique() {
                let is_zero = self.terms.prim(Prim::Eq, &[factor, zero]);
                keeps_digits = self.terms.or(keeps_digits, is_zero);
            }
            in_range = self.terms.and(in_range, keeps_digits);
        }
        let is_nan = self.terms.prim(Prim::Ne, &[scale, scale]);
        self.terms.or(in_range, is_nan)
    }

    /// The test that the coefficients are not so large that they would bring back atoms whose squares underflow.
    fn underflow_test(&mut self, body: &Polynomial, magnitude: TermId) -> TermId {
        let hidden = self.evaluate(body, &mut |this, part| match *part {
            Polynomial::Coefficient(value) => Some(this.terms.prim(Prim::Abs, &[value])),
            Polynomial::Atom(_) => Some(this.terms.real(f64::MIN_POSITIVE.sqrt())),
            _ => None,
        });
        let tiny = self.terms.real(TINY);
        let most = self.terms.prim(Prim::Max, &[magnitude, tiny]);
        self.terms.prim(Prim::Le, &[hidden, most])
    }

    fn is_within(&mut self, value: TermId, times: f64, scale: TermId) -> TermId {
        let times = self.terms.real(times);
        let most = self.terms.prim(Prim::Mul, &[times, scale]);
        self.terms.prim(Prim::Le, &[value, most])
    }

    fn magnitude(&mut self, fold: &Comprehension, polynomial: &Polynomial) -> TermId {
        self.evaluate(polynomial, &mut |this, part| match *part {
            Polynomial::Coefficient(value) => Some(this.terms.prim(Prim::Abs, &[value])),
            Polynomial::Atom(atom) => {
                let square = this.moment(fold, &[atom, atom]);
                Some(this.terms.prim(Prim::Sqrt, &[square]))
            }
            _ => None,
        })
    }

    /// Like the magnitude, but with standard deviations, and without the terms that are the same for every row.
    fn spread(&mut self, fold: &Comprehension, residual: &Polynomial) -> TermId {
        self.evaluate(residual, &mut |this, part| match part {
            Polynomial::Coefficient(value) => Some(this.terms.prim(Prim::Abs, &[*value])),
            &Polynomial::Atom(atom) => {
                let (mean, square) = (this.moment(fold, &[atom]), this.moment(fold, &[atom, atom]));
                let (squared_mean, zero) = (this.terms.prim(Prim::Mul, &[mean, mean]), this.terms.real(0.0));
                let variance = this.terms.prim(Prim::Sub, &[square, squared_mean]);
                let variance = this.terms.prim(Prim::Max, &[variance, zero]);
                Some(this.terms.prim(Prim::Sqrt, &[variance]))
            }
            Polynomial::Sum(parts) => {
                let varying = parts.iter().filter(|part| has_atom(part));
                let spreads: Vec<_> = varying.map(|part| this.spread(fold, part)).collect();
                this.chain(Prim::Add, &spreads)
            }
            _ => None,
        })
    }

    /// The mean of a product of atoms.
    fn moment(&mut self, fold: &Comprehension, atoms: &[TermId]) -> TermId {
        let marked: Vec<_> = atoms.iter().map(|&atom| self.terms.mark(Mark::Atom, atom)).collect();
        let product = self.chain(Prim::Mul, &marked).unwrap_or(marked[0]);
        let (sum, count) =
            (self.terms.fold(Monoid::Add, &fold.clauses, product), self.count(&fold.clauses, &Type::Real));
        self.terms.prim(Prim::Div, &[sum, count])
    }

    /// The one factor of a body that is a sum, if it depends on the state of a loop.
    fn residual(&self, body: &Polynomial) -> Option<Polynomial> {
        let sums: Vec<_> = self.factorised(body).into_iter().filter(Polynomial::has_sums).collect();
        let [residual] = <[_; 1]>::try_from(sums).ok()?;
        let is_state = |&var: &Var| matches!(self.terms.role(var), Role::State { .. });
        self.mentions_where(&residual, &is_state).then_some(residual)
    }

    fn mentions_where(&self, polynomial: &Polynomial, wanted: &impl Fn(&Var) -> bool) -> bool {
        match polynomial {
            Polynomial::Coefficient(term) | Polynomial::Atom(term) => self.terms.free(*term).iter().any(wanted),
            _ => polynomial.parts().iter().any(|part| self.mentions_where(part, wanted)),
        }
    }

    /// The factors of a polynomial, with those that all the terms of a sum share taken out of it.
    fn factorised(&self, polynomial: &Polynomial) -> Vec<Polynomial> {
        match polynomial {
            Polynomial::Product(factors) => factors.iter().flat_map(|factor| self.factorised(factor)).collect(),
            Polynomial::Series(series, term) => {
                let varies = |factor: &Polynomial| {
                    self.mentions_where(factor, &|&var| {
                        series.clauses.iter().any(|&(clause, _)| clause == Clause::For(var))
                    })
                };
                let (inside, mut shared): (Vec<_>, Vec<_>) = self.factorised(term).into_iter().partition(varies);
                shared.push(Polynomial::Series(series.clone(), Box::new(Polynomial::Product(inside))));
                shared
            }
            Polynomial::Sum(terms) => {
                let mut terms: Vec<_> = terms.iter().map(|term| self.factorised(term)).collect();
                let mut shared = Vec::new();
                for factor in terms[0].clone() {
                    let places: Option<Vec<_>> =
                        terms.iter().map(|term| term.iter().position(|own| *own == factor)).collect();
                    if let Some(places) = places {
                        terms.iter_mut().zip(places).for_each(|(term, at)| drop(term.remove(at)));
                        shared.push(factor);
                    }
                }
                shared.push(Polynomial::Sum(terms.into_iter().map(Polynomial::Product).collect()));
                shared
            }
            leaf => vec![leaf.clone()],
        }
    }
}

fn has_atom(polynomial: &Polynomial) -> bool {
    matches!(polynomial, Polynomial::Atom(_)) || polynomial.parts().iter().any(has_atom)
}
