//! Reads a sum's body as a polynomial, so that the laws of sums can multiply it out.
//!
//! Those laws hold for mathematical numbers. They match only the bodies that are marked here, under the tests that
//! make them right for floats too: that the sum has terms, and that little accuracy is lost.

use itertools::Itertools;
use rw_ir::{Clause, Comprehension, Mark, Monoid, Op, Prim, TermId, Type, Var};

use crate::Rewriter;

/// The most parts in a polynomial as it is written, and the most monomials once it is multiplied out.
const MOST_PARTS: usize = 1000;
const MOST_MONOMIALS: f64 = 2000.0;
/// Sums for each three features take longer to plan and to compute than they save.
const MOST_FEATURES_MULTIPLIED: usize = 2;
/// A sum with fewer terms than this cannot repay its test.
const LEAST_TERMS: usize = 64;
/// The most variables that are also tried one at a time.
const FEW_VARIABLES: usize = 3;

#[derive(Clone, PartialEq)]
pub(super) enum Polynomial {
    /// Does not depend on the row.
    Coefficient(TermId),
    /// Depends on the row, and is kept whole.
    Atom(TermId),
    Sum(Vec<Polynomial>),
    Product(Vec<Polynomial>),
    /// A sum whose clauses do not depend on the row.
    Series(Series, Box<Polynomial>),
}

#[derive(Clone)]
pub(super) struct Series {
    pub clauses: Vec<(Clause, TermId)>,
    /// The sum as it was written, for the names of its variables.
    written: TermId,
}

impl PartialEq for Series {
    fn eq(&self, other: &Series) -> bool {
        self.clauses == other.clauses
    }
}

impl Polynomial {
    fn product(factors: impl IntoIterator<Item = Polynomial>) -> Polynomial {
        Polynomial::Product(factors.into_iter().flat_map(|factor| factor.factors().to_vec()).collect())
    }

    pub fn factors(&self) -> &[Polynomial] {
        if let Polynomial::Product(factors) = self { factors } else { std::slice::from_ref(self) }
    }

    pub fn parts(&self) -> &[Polynomial] {
        match self {
            Polynomial::Coefficient(_) | Polynomial::Atom(_) => &[],
            Polynomial::Sum(parts) | Polynomial::Product(parts) => parts,
            Polynomial::Series(_, term) => std::slice::from_ref(term),
        }
    }

    pub fn has_sums(&self) -> bool {
        matches!(self, Polynomial::Sum(_) | Polynomial::Series(..)) || self.parts().iter().any(Polynomial::has_sums)
    }

    fn monomials(&self) -> f64 {
        let parts = self.parts().iter().map(Polynomial::monomials);
        if matches!(self, Polynomial::Sum(_)) { parts.sum() } else { parts.product() }
    }
}

/// One way to read a body.
struct Reading<'a> {
    rows: &'a [Var],
    /// The outer variables that may occur only in coefficients, so that the sums left over do not depend on them.
    freed: &'a [Var],
    parts: usize,
}

impl Rewriter<'_> {
    /// Whether a fold is a part or a product of an expansion.
    pub(super) fn has_atoms(&self, fold: TermId) -> bool {
        let &[.., body] = self.terms.args(fold) else { return false };
        let is_arithmetic = |term| matches!(self.terms.op(term), Op::Prim(Prim::Add | Prim::Mul) | Op::Fold(..));
        let parts = self.terms.reachable_through(body, is_arithmetic);
        parts.into_iter().any(|part| *self.terms.op(part) == Op::Mark(Mark::Atom))
    }

    /// A sum marked for expansion, once for each set of variables that it could be freed of.
    pub fn expansions(&mut self, term: TermId) -> Vec<TermId> {
        let Some(fold) = self.terms.open_fold(term).filter(|fold| fold.monoid == Monoid::Add) else {
            return Vec::new();
        };
        let rows = fold.variables();
        if rows.iter().all(|&var| self.feature_count(var).is_some_and(|count| count < LEAST_TERMS)) {
            return Vec::new();
        }
        let in_clauses = |var| fold.clauses.iter().any(|&(_, operand)| self.terms.mentions(operand, var));
        let mut freeable: Vec<_> = self.terms.free(term).iter().copied().filter(|&var| !in_clauses(var)).collect();
        let read = |this: &mut Self, freed: &[Var]| this.read(fold.body, &mut Reading { rows: &rows, freed, parts: 0 });
        freeable.retain(|&var| read(self, &[var]).is_some());
        let singles = freeable.iter().take(FEW_VARIABLES).map(std::slice::from_ref);
        let mut found = Vec::new();
        for freed in [&[][..], &freeable].into_iter().chain(singles).unique() {
            let polynomial = read(self, freed).filter(|polynomial| {
                polynomial.monomials() <= MOST_MONOMIALS
                    && !self.is_scaled_by_extreme(term, polynomial)
                    && self.features_multiplied(term, polynomial) <= MOST_FEATURES_MULTIPLIED
            });
            found.extend(polynomial.and_then(|polynomial| self.expansion(&fold, &polynomial)));
        }
        found
    }

    /// The most features in one of the sums that would be left over.
    fn features_multiplied(&self, sum: TermId, polynomial: &Polynomial) -> usize {
        let outer = self.feature_variables(sum, &[]).into_iter().filter(|&var| self.atoms_mention(polynomial, var));
        outer.count() + self.series_multiplied(polynomial)
    }

    fn series_multiplied(&self, polynomial: &Polynomial) -> usize {
        let parts = polynomial.parts().iter().map(|part| self.series_multiplied(part));
        match polynomial {
            Polynomial::Sum(_) => parts.max().unwrap_or(0),
            Polynomial::Series(series, term) => {
                let vars = series.clauses.iter().filter_map(|(clause, _)| clause.variable());
                parts.sum::<usize>() + vars.filter(|&var| self.atoms_mention(term, var)).count()
            }
            _ => parts.sum(),
        }
    }

    fn atoms_mention(&self, polynomial: &Polynomial, var: Var) -> bool {
        match polynomial {
            Polynomial::Atom(atom) => self.terms.mentions(*atom, var),
            Polynomial::Series(series, _) if series.clauses.iter().any(|&(clause, _)| clause == Clause::For(var)) => {
                false
            }
            _ => polynomial.parts().iter().any(|part| self.atoms_mention(part, var)),
        }
    }

    /// Whether a product is scaled by an extreme of its own rows. That keeps it in range, and fusion can repair it.
    fn is_scaled_by_extreme(&self, sum: TermId, product: &Polynomial) -> bool {
        let Some(rows) = self.long_rows(sum).filter(|_| !product.has_sums()) else { return false };
        let is_extreme = |part| {
            matches!(self.terms.op(part), Op::Fold(Monoid::Min | Monoid::Max, _))
                && self.long_rows(part) == Some(rows)
                && self.terms.free(part) == self.terms.free(sum)
        };
        let has_extreme = |factor: &Polynomial| match *factor {
            Polynomial::Coefficient(scale) => self.terms.reachable(scale).into_iter().any(is_extreme),
            _ => false,
        };
        product.factors().iter().any(has_extreme)
    }

    fn read(&mut self, term: TermId, reading: &mut Reading) -> Option<Polynomial> {
        reading.parts += 1;
        if reading.parts > MOST_PARTS {
            return None;
        }
        if !self.terms.mentions_any(term, reading.rows) {
            return Some(Polynomial::Coefficient(term));
        }
        let (node, ty) = (self.terms.node(term).clone(), self.terms.ty(term).clone());
        let minus_one = Polynomial::Coefficient(self.number(-1, &ty));
        let is_bound = self.terms.mentions_any(term, reading.freed);
        // A difference within one row, such as a centred feature, is far more accurate left as it is.
        let may_open = |this: &mut Self| is_bound || !this.has_one_owner(term, reading.rows);
        Some(match (&node.op, &*node.args) {
            (Op::Prim(Prim::Mul), &[a, b]) => Polynomial::product([self.read(a, reading)?, self.read(b, reading)?]),
            (Op::Prim(Prim::Neg), &[a]) => Polynomial::product([minus_one, self.read(a, reading)?]),
            (Op::Prim(Prim::Div), &[a, b])
                if !self.is_one(a) && (!self.terms.mentions_any(b, reading.rows) || may_open(self)) =>
            {
                let one = self.terms.real(1.0);
                let inverse = self.terms.prim(Prim::Div, &[one, b]);
                Polynomial::product([self.read(inverse, reading)?, self.read(a, reading)?])
            }
            (Op::Prim(Prim::Add), &[a, b]) if may_open(self) => {
                Polynomial::Sum(vec![self.read(a, reading)?, self.read(b, reading)?])
            }
            (Op::Prim(Prim::Sub), &[a, b]) if may_open(self) => {
                Polynomial::Sum(vec![self.read(a, reading)?, Polynomial::product([minus_one, self.read(b, reading)?])])
            }
            (Op::Fold(Monoid::Add, kinds), [operands @ .., body])
                if !operands.iter().any(|&operand| self.terms.mentions_any(operand, reading.rows))
                    && may_open(self) =>
            {
                let clauses = kinds.iter().copied().zip(operands.iter().copied()).collect();
                Polynomial::Series(Series { clauses, written: term }, Box::new(self.read(*body, reading)?))
            }
            _ if is_bound => return None,
            _ => Polynomial::Atom(term),
        })
    }

    fn expansion(&mut self, fold: &Comprehension, polynomial: &Polynomial) -> Option<TermId> {
        if self.is_one(fold.body) || polynomial.factors().iter().all(|factor| matches!(factor, Polynomial::Atom(_))) {
            return None;
        }
        let ty = self.terms.ty(fold.body).clone();
        let body = self.marked(polynomial);
        let [expanded, direct] = [(Mark::Polynomial, body), (Mark::Atom, fold.body)].map(|(mark, body)| {
            let body = self.terms.mark(mark, body);
            self.terms.fold(Monoid::Add, &fold.clauses, body)
        });
        let checked = match ty {
            Type::Int => self.with_fallback(expanded, direct),
            _ => {
                let accurate = match polynomial.has_sums() {
                    true => self.accuracy_test(fold, polynomial, expanded),
                    false => self.range_test(polynomial, expanded),
                };
                let fallback = self.terms.mark(Mark::Cold, direct);
                self.terms.if_else(accurate, expanded, fallback)
            }
        };
        let (any, zero) = (self.has_terms(&fold.clauses), self.number(0, &ty));
        Some(self.terms.if_else(any, checked, zero))
    }

    /// A polynomial as a term, with its coefficients and atoms closed to the laws.
    fn marked(&mut self, polynomial: &Polynomial) -> TermId {
        self.evaluate(polynomial, &mut |this, leaf| match leaf {
            Polynomial::Coefficient(term) | Polynomial::Atom(term) => Some(this.terms.mark(Mark::Atom, *term)),
            _ => None,
        })
    }

    /// A polynomial as a term, in which `value` gives the leaves, and any other parts that it wants to.
    pub(super) fn evaluate(
        &mut self,
        polynomial: &Polynomial,
        value: &mut impl FnMut(&mut Self, &Polynomial) -> Option<TermId>,
    ) -> TermId {
        if let Some(term) = value(self, polynomial) {
            return term;
        }
        let parts: Vec<_> = polynomial.parts().iter().map(|part| self.evaluate(part, value)).collect();
        let combined = match polynomial {
            Polynomial::Series(Series { clauses, written }, _) => {
                let sum = self.terms.fold(Monoid::Add, clauses, parts[0]);
                self.terms.inherit_written_variables(sum, *written);
                Some(sum)
            }
            Polynomial::Sum(_) => self.chain(Prim::Add, &parts),
            _ => self.chain(Prim::Mul, &parts),
        };
        combined.unwrap_or_else(|| self.terms.real(1.0))
    }
}
