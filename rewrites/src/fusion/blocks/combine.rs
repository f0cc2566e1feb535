//! The folds that repair and combine the partial results of blocks, and the tests that decide whether to trust them.

use itertools::Itertools;
use rw_ir::{Clause, Comprehension, Monoid, Op, Prim, TermId, Type};

use super::{Blocks, MOST_FACTOR, Reading};
use crate::Rewriter;
use crate::fusion::Member;
use crate::fusion::mapper::Mapper;
use crate::fusion::repair::{Repair, Repaired};

/// How many times its result the terms of a sum may be, and likewise a squared shift and the squared deviations.
const MOST_LOSS: f64 = 1e4;
/// Below this, a value may have underflowed as it was written.
const TINY: f64 = 1e-300;

impl Rewriter<'_> {
    /// The test that the terms of the blocks have not cancelled to far less than their size.
    fn keeps_digits(&mut self, result: TermId, terms: &[TermId], filled: &[(Clause, TermId)]) -> TermId {
        let sizes = terms.iter().map(|&term| self.terms.prim(Prim::Abs, &[term])).collect_vec();
        let size = self.chain(Prim::Add, &sizes).unwrap_or(result);
        let total = self.terms.fold(Monoid::Add, filled, size);
        let factors = [self.terms.real(MOST_LOSS), self.terms.prim(Prim::Abs, &[result])];
        let most = self.terms.prim(Prim::Mul, &factors);
        self.terms.prim(Prim::Le, &[total, most])
    }

    /// A member's result from the blocks, and the test that it can be trusted.
    pub(super) fn combined(&mut self, member: &Member, blocks: &mut Blocks) -> (TermId, TermId) {
        let (fold, all) = (&member.fold, (Clause::For(blocks.var), self.count_of(blocks.var)));
        let Some((mapper, separated)) = &member.derivation else {
            let own = self.on_block(fold, fold.monoid.clone(), fold.body, blocks.length, blocks);
            let partial = self.partial(own, blocks);
            return (self.terms.fold(fold.monoid.clone(), &[all], partial), self.terms.bool(true));
        };
        let in_block = [&mapper.of_row[..], &mapper.constants].concat();
        let mut writer = Writer { fold, mapper, blocks, in_block, scaled: Vec::new() };
        for earlier in &mapper.earlier {
            writer.in_block.push((earlier.provisional, self.provisional(earlier.term, writer.blocks)));
        }
        let (zero, count) = (self.terms.real(0.0), writer.sum(self, &[]));
        let filled = [all, (Clause::If, self.terms.prim(Prim::Lt, &[zero, count]))];
        let mut tests = Vec::new();
        let is_plain =
            !separated.has_sums && separated.leaves.iter().all(|leaf| matches!(leaf.repair, Repair::Shift(_)));
        let result = if fold.monoid == Monoid::Add {
            let terms = separated.terms.iter().map(|(basis, coefficient)| {
                let factors = [writer.coefficient(self, *coefficient), writer.sum(self, basis)];
                writer.scaled.push(factors[1]);
                self.terms.prim(Prim::Mul, &factors)
            });
            let terms = terms.collect_vec();
            let repaired = self.chain(Prim::Add, &terms).unwrap_or(zero);
            let result = self.terms.fold(Monoid::Add, &filled, repaired);
            tests.push(self.is_finite(result));
            // Plain moments are accurate if their shifts are small, even where they come to nearly zero.
            if terms.len() > 1 && !is_plain {
                tests.push(self.keeps_digits(result, &terms, &filled));
            }
            result
        } else {
            let result = writer.extreme(self, fold.monoid.clone(), separated.leaves[0], &filled, &mut tests);
            let value = self.terms.add(Op::Unwrap, &[result]);
            tests.push(self.is_finite(value));
            result
        };
        for leaf in &separated.leaves {
            match leaf.repair {
                Repair::Shift(offset) if is_plain => tests.extend(writer.is_near(self, leaf.basis, offset, &filled)),
                Repair::Scale(factor) => tests.push(writer.hides_underflow(self, factor, result, &filled)),
                _ => {}
            }
        }
        for &operand in &separated.positive {
            let least = writer.extreme(self, Monoid::Min, operand, &filled, &mut tests);
            let bounds = [self.terms.real(TINY), self.terms.add(Op::Unwrap, &[least])];
            tests.push(self.terms.prim(Prim::Lt, &bounds));
        }
        (result, tests.into_iter().reduce(|a, b| self.terms.and(a, b)).unwrap_or(zero))
    }
}

/// Writes the parts of one repaired reduction.
struct Writer<'w, 'm> {
    fold: &'w Comprehension,
    mapper: &'w Mapper,
    blocks: &'w mut Blocks<'m>,
    /// The value of each unknown inside a block.
    in_block: Vec<(TermId, TermId)>,
    /// The partial results that are multiplied by a factor.
    scaled: Vec<TermId>,
}

impl Writer<'_, '_> {
    /// A block's sum of a product.
    fn sum(&mut self, rewriter: &mut Rewriter, factors: &[TermId]) -> TermId {
        let product = rewriter.chain(Prim::Mul, factors).unwrap_or_else(|| rewriter.number(1, &Type::Real));
        let body = rewriter.with_given(product, &self.in_block);
        let sum = rewriter.on_block(self.fold, Monoid::Add, body, self.blocks.length, self.blocks);
        let sum = rewriter.count_without_loop(sum).unwrap_or(sum);
        rewriter.partial(sum, self.blocks)
    }

    /// A term in the provisional and the final values, for one block.
    fn coefficient(&mut self, rewriter: &mut Rewriter, term: TermId) -> TermId {
        let (parts, mut values) = (rewriter.terms.reachable(term), self.mapper.constants.clone());
        for earlier in &self.mapper.earlier {
            values.push((earlier.last, earlier.term));
            if parts.contains(&earlier.provisional) {
                let value = rewriter.with_given(earlier.provisional, &self.in_block);
                values.push((earlier.provisional, rewriter.partial(value, self.blocks)));
            }
        }
        rewriter.with_given(term, &values)
    }

    /// The least or greatest repaired value. A negative factor would turn the order round.
    fn extreme(
        &mut self,
        rewriter: &mut Rewriter,
        monoid: Monoid,
        leaf: Repaired,
        filled: &[(Clause, TermId)],
        tests: &mut Vec<TermId>,
    ) -> TermId {
        let value = rewriter.with_given(leaf.basis, &self.in_block);
        let body = rewriter.terms.add(Op::Some, &[value]);
        let own = rewriter.on_block(self.fold, monoid.clone(), body, self.blocks.length, self.blocks);
        let partial = rewriter.partial(own, self.blocks);
        let value = rewriter.terms.add(Op::Unwrap, &[partial]);
        let repair = match leaf.repair {
            Repair::None => Repair::None,
            Repair::Shift(offset) => Repair::Shift(self.coefficient(rewriter, offset)),
            Repair::Scale(factor) => {
                let bounds = [rewriter.terms.real(0.0), self.coefficient(rewriter, factor)];
                let keeps_order = rewriter.terms.prim(Prim::Le, &bounds);
                tests.push(rewriter.terms.fold(Monoid::All, filled, keeps_order));
                self.scaled.push(value);
                Repair::Scale(bounds[1])
            }
        };
        let repaired = rewriter.apply_repair(repair, value);
        let repaired = rewriter.terms.add(Op::Some, &[repaired]);
        rewriter.terms.fold(monoid, filled, repaired)
    }

    /// The test that neither a factor nor what it scales is so large that the other's underflow would show.
    fn hides_underflow(
        &mut self,
        rewriter: &mut Rewriter,
        factor: TermId,
        result: TermId,
        filled: &[(Clause, TermId)],
    ) -> TermId {
        let [one, tiny, most] = [1.0, TINY, MOST_FACTOR].map(|value| rewriter.terms.real(value));
        let size = rewriter.absolute(result);
        let harmless = rewriter.terms.prim(Prim::Div, &[size, tiny]);
        let harmless = rewriter.terms.prim(Prim::Max, &[harmless, one]);
        let most = rewriter.terms.prim(Prim::Min, &[harmless, most]);
        let mut bounded = vec![(self.coefficient(rewriter, factor), most)];
        if self.blocks.reading == Reading::OnceIfInRange {
            bounded.extend(self.scaled.iter().map(|&partial| (partial, harmless)));
        }
        let mut all_within = rewriter.terms.bool(true);
        for (value, most) in bounded {
            let size = rewriter.absolute(value);
            let is_within = rewriter.terms.prim(Prim::Le, &[size, most]);
            all_within = rewriter.terms.and(all_within, is_within);
        }
        rewriter.terms.fold(Monoid::All, filled, all_within)
    }

    /// The test that a shift is not so much larger than what it shifts that digits are lost.
    fn is_near(
        &mut self,
        rewriter: &mut Rewriter,
        basis: TermId,
        offset: TermId,
        filled: &[(Clause, TermId)],
    ) -> Option<TermId> {
        let offset = self.coefficient(rewriter, offset);
        let [count, first, second] = [0, 1, 2].map(|power| self.sum(rewriter, &vec![basis; power]));
        let two = rewriter.terms.real(2.0);
        let (moved, mixed) =
            (rewriter.chain(Prim::Mul, &[count, offset, offset])?, rewriter.chain(Prim::Mul, &[two, offset, first])?);
        let squares = rewriter.chain(Prim::Add, &[second, mixed, moved])?;
        let [moved, squares] = [moved, squares].map(|term| rewriter.terms.fold(Monoid::Add, filled, term));
        let times = rewriter.terms.real(MOST_LOSS);
        let most = rewriter.terms.prim(Prim::Mul, &[times, squares]);
        Some(rewriter.terms.prim(Prim::Le, &[moved, most]))
    }
}
