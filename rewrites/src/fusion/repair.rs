//! Derives how a term that was computed with provisional values is repaired when those move.
//!
//! For one operation `g` with inverse `g⁻¹`, the candidate is `h(y) = g(g⁻¹(y, c), c')`. It is used only if Z3 proves
//! that it is a scaling or a shift with `h(g(x, c)) = g(x, c')`. A scaling passes through a sum, and both pass through a
//! minimum. A shift does not pass through a sum, which then carries its lower moments too.

use itertools::Itertools;
use rw_ir::{Op, Prim, TermId, Type, Value, print};

use super::mapper::Mapper;
use crate::Rewriter;

/// The most sums that one reduction is taken apart into, before equal ones are merged.
const MOST_TERMS: usize = 256;
/// The highest whole power that is taken for a product.
const HIGHEST_POWER: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repair {
    None,
    Scale(TermId),
    Shift(TermId),
}

/// A value of a row at the provisional values, and what takes it to the final ones.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Repaired {
    pub basis: TermId,
    pub repair: Repair,
}

/// A mapper at the final values, as a sum of terms that are each a coefficient times some values of the row.
#[derive(Default)]
pub(super) struct Separated {
    pub terms: Vec<(Vec<TermId>, TermId)>,
    /// The parts that are repaired by themselves.
    pub leaves: Vec<Repaired>,
    /// The operands of logarithms and of guards, which as written might underflow to zero.
    pub positive: Vec<Repaired>,
    /// Whether a sum inside the mapper was multiplied out.
    pub has_sums: bool,
}

impl Separated {
    pub fn rule(&self) -> &'static str {
        let is_shifted = self.leaves.iter().any(|leaf| matches!(leaf.repair, Repair::Shift(_)));
        if is_shifted { "carry_moments" } else { "repair_by_scaling" }
    }
}

/// Why there is no repair.
pub(super) type Derived<T> = Result<T, String>;

impl Rewriter<'_> {
    pub(super) fn separate(&mut self, mapper: &Mapper) -> Derived<Separated> {
        let mut separated = Separated::default();
        let terms = self.terms_of(mapper.body, mapper, &mut separated)?;
        separated.terms = self.with_equal_bases_merged(terms);
        Ok(separated)
    }

    fn with_equal_bases_merged(&mut self, terms: Vec<(Vec<TermId>, TermId)>) -> Vec<(Vec<TermId>, TermId)> {
        let mut merged: Vec<(Vec<TermId>, TermId)> = Vec::new();
        for (mut basis, coefficient) in terms {
            basis.sort_unstable();
            match merged.iter_mut().find(|(known, _)| *known == basis) {
                Some((_, total)) => *total = self.terms.prim(Prim::Add, &[*total, coefficient]),
                None => merged.push((basis, coefficient)),
            }
        }
        merged
    }

    fn terms_of(
        &mut self,
        term: TermId,
        mapper: &Mapper,
        found: &mut Separated,
    ) -> Derived<Vec<(Vec<TermId>, TermId)>> {
        let one = self.terms.real(1.0);
        if !mapper.has_row(self, term) {
            return Ok(vec![(Vec::new(), mapper.moved(self, term))]);
        }
        let node = self.terms.node(term).clone();
        let is_mixed = |this: &Self, part| mapper.has_row(this, part) && mapper.has_provisional(this, part);
        let is_open =
            node.args.iter().any(|&arg| is_mixed(self, arg)) || node.args.iter().all(|&arg| mapper.has_row(self, arg));
        let is_open =
            is_open && is_mixed(self, term) && self.inverse_among(&self.terms.inverses, term, mapper).is_none();
        if is_open && let Some(product) = self.as_plain_product(term, mapper) {
            return self.terms_of(product, mapper, found);
        }
        let minus_one = vec![(Vec::new(), self.terms.real(-1.0))];
        let (a, b) = match (node.op, &*node.args) {
            (Op::Prim(Prim::Mul), &[a, b]) if is_open => {
                (self.terms_of(a, mapper, found)?, self.terms_of(b, mapper, found)?)
            }
            (Op::Prim(Prim::Neg), &[a]) if is_open => (minus_one, self.terms_of(a, mapper, found)?),
            (Op::Prim(Prim::Div), &[a, b]) if is_open && !is_mixed(self, b) => {
                let inverse = self.terms.prim(Prim::Div, &[one, b]);
                (self.terms_of(a, mapper, found)?, self.terms_of(inverse, mapper, found)?)
            }
            (Op::Prim(prim @ (Prim::Add | Prim::Sub)), &[a, b]) if is_open => {
                found.has_sums = true;
                let b = if prim == Prim::Sub { self.terms.prim(Prim::Neg, &[b]) } else { b };
                return Ok([self.terms_of(a, mapper, found)?, self.terms_of(b, mapper, found)?].concat());
            }
            _ => {
                let leaf = self.repaired(term, mapper, &mut found.positive)?;
                found.leaves.extend((!found.leaves.contains(&leaf)).then_some(leaf));
                return Ok(match leaf.repair {
                    Repair::None => vec![(vec![leaf.basis], one)],
                    Repair::Scale(factor) => vec![(vec![leaf.basis], factor)],
                    Repair::Shift(offset) => vec![(vec![leaf.basis], one), (Vec::new(), offset)],
                });
            }
        };
        if a.len() * b.len() > MOST_TERMS {
            return Err("it has too many moments".into());
        }
        let products = a.iter().cartesian_product(&b);
        let products = products.map(|((a, j), (b, k))| ([&a[..], b].concat(), self.folded(Prim::Mul, &[*j, *k])));
        let products = products.collect();
        Ok(self.with_equal_bases_merged(products))
    }

    /// A whole power as a product, or a product without the signs of two equal factors, as `paired_signs` allows.
    fn as_plain_product(&mut self, term: TermId, mapper: &Mapper) -> Option<TermId> {
        if let (Op::Prim(Prim::Pow), &[base, exponent]) = self.terms.view(term) {
            let times = (1..=HIGHEST_POWER).find(|&times| self.terms.as_real(exponent) == Some(times as f64))?;
            return self.chain(Prim::Mul, &vec![base; times]);
        }
        let mut factors = self.operands_of(Prim::Mul, term);
        let pair = (0..factors.len()).tuple_combinations().find(|&(first, second)| {
            let factor = factors[first];
            factor == factors[second]
                && *self.terms.op(factor) == Op::Prim(Prim::Abs)
                && mapper.has_provisional(self, factor)
        })?;
        for at in <[usize; 2]>::from(pair) {
            factors[at] = self.terms.args(factors[at])[0];
        }
        self.chain(Prim::Mul, &factors)
    }

    pub(super) fn repaired(
        &mut self,
        term: TermId,
        mapper: &Mapper,
        positive: &mut Vec<Repaired>,
    ) -> Derived<Repaired> {
        if !mapper.has_provisional(self, term) {
            return Ok(Repaired { basis: term, repair: Repair::None });
        }
        let (argument, result) = (self.unknown("u"), self.unknown("y"));
        let stuck = format!("`{}` has no inverse", print::term(&self.terms, term));
        let known = [&self.terms.inverses, &mapper.built_in_inverses];
        let (stated, mut given) =
            known.iter().find_map(|known| self.inverse_among(known, term, mapper)).ok_or(&stuck)?;
        let inner = given.iter().find(|(own, _)| *own == stated.argument).ok_or(&stuck)?.1;
        given.retain(|(own, _)| *own != stated.argument);
        given.extend([(stated.argument, argument), (stated.result, result)]);
        let [operation, inverse] = [stated.function, stated.inverse].map(|term| self.with_given(term, &given));
        let inner = self.repaired(inner, mapper, positive)?;
        match (self.terms.view(operation), inner.repair) {
            ((Op::Prim(Prim::Log), _), _) if !positive.contains(&inner) => positive.push(inner),
            // A factor on what is already in range needs no provisional value.
            ((Op::Prim(Prim::Mul | Prim::Div), &[first, _]), Repair::Scale(factor))
                if first == argument && !mapper.has_row(self, operation) =>
            {
                let moved = mapper.moved(self, operation);
                let factor = self.with_given(moved, &[(argument, factor)]);
                return Ok(Repaired { basis: inner.basis, repair: Repair::Scale(factor) });
            }
            _ => {}
        }
        let repair = self.repair_through(operation, inverse, inner.repair, mapper)?;
        Ok(Repaired { basis: self.with_given(operation, &[(argument, inner.basis)]), repair })
    }

    /// The repair of an operation's result, given that of its argument `u`.
    fn repair_through(
        &mut self,
        operation: TermId,
        inverse: TermId,
        inner: Repair,
        mapper: &Mapper,
    ) -> Derived<Repair> {
        let (argument, result, amount) = (self.unknown("u"), self.unknown("y"), self.unknown("k"));
        let (abstract_inner, known) = match inner {
            Repair::None => (inner, amount),
            Repair::Scale(factor) => (Repair::Scale(amount), factor),
            Repair::Shift(offset) => (Repair::Shift(amount), offset),
        };
        let moved_argument = self.apply_repair(abstract_inner, argument);
        let moved = mapper.moved(self, operation);
        let wanted = self.with_given(moved, &[(argument, moved_argument)]);
        let recomputed = self.with_given(wanted, &[(argument, inverse)]);
        for (neutral, kind) in [(1.0, Repair::Scale as fn(TermId) -> Repair), (0.0, Repair::Shift)] {
            let neutral = self.terms.real(neutral);
            // One repair serves all the rows, so any value of theirs must give it.
            let any_row = mapper.of_row.iter().map(|&(unknown, _)| (unknown, self.terms.real(1.0)));
            let values = any_row.chain([(result, neutral)]).collect_vec();
            let candidate = self.with_given(recomputed, &values);
            let repaired = self.apply_repair(kind(candidate), operation);
            if self.is_identity_of_reals(repaired, wanted, mapper) {
                return Ok(kind(self.with_given(candidate, &[(amount, known)])));
            }
        }
        Err(format!("its repair `y => {}` is neither a scaling nor a shift", print::term(&self.terms, recomputed)))
    }

    pub(super) fn apply_repair(&mut self, repair: Repair, value: TermId) -> TermId {
        match repair {
            Repair::None => value,
            Repair::Scale(factor) => self.terms.prim(Prim::Mul, &[value, factor]),
            Repair::Shift(offset) => self.terms.prim(Prim::Add, &[value, offset]),
        }
    }

    /// Whether Z3 proves two terms equal wherever both are defined. A trial with numbers spares it the false ones.
    fn is_identity_of_reals(&mut self, a: TermId, b: TermId, mapper: &Mapper) -> bool {
        let claim = self.terms.prim(Prim::Eq, &[a, b]);
        let parts = self.terms.reachable(claim);
        let unknowns = parts.iter().copied().filter(|&part| matches!(self.terms.op(part), Op::Given(..))).collect_vec();
        let samples =
            unknowns.iter().zip(1..).map(|(&part, n)| (part, self.terms.real(1.0 + 1.0 / f64::from(n)))).collect_vec();
        let trial = [a, b].map(|side| {
            let side = self.with_given(side, &samples);
            rw_interp::constant(&self.terms, side)
        });
        if matches!(trial, [Ok(Value::Real(a)), Ok(Value::Real(b))] if (a - b).abs() > 1e-9 * b.abs()) {
            return false;
        }
        let (zero, mut defined) = (self.terms.real(0.0), self.terms.bool(true));
        for part in parts {
            let condition = match self.terms.view(part) {
                (Op::Prim(Prim::Div), &[_, divisor]) => self.terms.prim(Prim::Ne, &[divisor, zero]),
                (Op::Prim(Prim::Log), &[operand]) => self.terms.prim(Prim::Lt, &[zero, operand]),
                (Op::Prim(Prim::Sqrt), &[operand]) => self.terms.prim(Prim::Le, &[zero, operand]),
                _ => continue,
            };
            defined = self.terms.and(defined, condition);
        }
        let terms = &self.terms;
        *mapper.proved.borrow_mut().entry(claim).or_insert_with(|| rw_proofs::prove(terms, defined, claim).is_proved())
    }

    pub(super) fn unknown(&mut self, name: &str) -> TermId {
        self.terms.add(Op::Given(name.into(), Type::Real), &[])
    }

    /// A term with values for some of its unknowns, all at once.
    pub(super) fn with_given(&mut self, term: TermId, values: &[(TermId, TermId)]) -> TermId {
        self.rewrite(
            term,
            |_, _| true,
            |this, original, rebuilt| match values.iter().find(|(unknown, _)| *unknown == original) {
                Some(&(_, value)) => Some(value),
                None => this.without_neutral(rebuilt),
            },
        )
    }

    fn folded(&mut self, prim: Prim, operands: &[TermId]) -> TermId {
        let term = self.terms.prim(prim, operands);
        self.without_neutral(term).unwrap_or(term)
    }

    /// Inverses leave terms such as `log(1) + c`, in which the sign of a zero does not matter.
    fn without_neutral(&mut self, term: TermId) -> Option<TermId> {
        match self.terms.view(term) {
            (Op::Prim(Prim::Add), &[zero, value]) if self.terms.as_real(zero) == Some(0.0) => Some(value),
            _ => self.fold_constants(term),
        }
    }
}
