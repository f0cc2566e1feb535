//! Writes fused reductions as a list of each block's partial results, and folds that repair and combine those.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use rw_ir::{Clause, Comprehension, Mark, Monoid, Op, Prim, TermId, Type, Var};

use super::mapper::Mapper;
use super::repair::{Repair, Repaired, Separated};
use super::{Member, is_arithmetic};
use crate::Rewriter;

/// The rows of a block that is read twice, and of one that is read once.
const CACHED_ROWS: i64 = 2048;
const STREAMED_ROWS: i64 = 16_384;
/// A shift is accurate around any value near the data, so these first rows of a block are enough to find one.
const SAMPLED_ROWS: i64 = 16;
/// How many times its result the terms of a sum may be, and likewise a squared shift and the squared deviations.
const MOST_LOSS: f64 = 1e4;
const MOST_FACTOR: f64 = 1e100;
/// Below this, a value may have underflowed as it was written.
const TINY: f64 = 1e-300;

struct Blocks<'m> {
    members: &'m [Member],
    rows: TermId,
    var: Var,
    start: TermId,
    length: TermId,
    /// The rows that give the provisional values.
    sampled: TermId,
    /// What each block computes.
    partials: IndexSet<TermId>,
}

impl Rewriter<'_> {
    pub(super) fn in_blocks(&mut self, root: TermId, members: &[Member]) -> TermId {
        let only_shifts = |(_, separated): &(Mapper, Separated)| {
            separated.positive.is_empty()
                && separated.leaves.iter().all(|leaf| match leaf.repair {
                    Repair::Shift(_) => !self
                        .terms
                        .reachable(leaf.basis)
                        .iter()
                        .any(|&part| *self.terms.op(part) == Op::Prim(Prim::Exp)),
                    repair => repair == Repair::None,
                })
        };
        let is_streamed = members
            .iter()
            .all(|member| member.fold.clauses.len() == 1 && member.derivation.as_ref().is_none_or(only_shifts));
        let mut blocks = self.blocks(members, is_streamed);
        // Each result is first written in terms of one block's partial results, and of the reductions as they were.
        let results = members.iter().map(|member| self.combined(member, &mut blocks)).collect_vec();

        let mut fields = blocks.partials.iter().copied().collect_vec();
        if is_streamed {
            let scans = fields.iter().positions(|&field| self.is_over(field, blocks.length)).collect_vec();
            let folds = scans.iter().map(|&at| fields[at]).collect_vec();
            let shared = self.unrecorded(|this| this.share_scan(&folds)).unwrap_or(folds);
            scans.into_iter().zip(shared).for_each(|(at, field)| fields[at] = field);
        }
        let fields = self.terms.tuple(&fields);
        let list = self.tabulate(&[blocks.var], fields);
        self.terms.name_term(list, "blocks".into());

        let mut last = FxHashMap::default();
        for (member, (result, test)) in members.iter().zip(results) {
            let [result, test] = [result, test].map(|term| self.with_blocks(term, list, &last));
            let written = self.replaced(member.term, &last);
            let fallback = self.terms.mark(Mark::Cold, written);
            let fused = self.terms.if_else(test, result, fallback);
            if let Some((mapper, separated)) = &member.derivation {
                self.note_repair(member.term, mapper, separated);
                let is_shifted = separated.leaves.iter().any(|leaf| matches!(leaf.repair, Repair::Shift(_)));
                self.step(if is_shifted { "carry_moments" } else { "repair_by_scaling" }, member.term, result);
            }
            self.terms.inherit_name(fused, member.term);
            last.insert(member.term, fused);
        }
        self.replaced(root, &last)
    }

    fn blocks<'m>(&mut self, members: &'m [Member], is_streamed: bool) -> Blocks<'m> {
        let (rows, size) = (members[0].fold.clauses[0].1, if is_streamed { STREAMED_ROWS } else { CACHED_ROWS });
        let [size, sample] = [size, SAMPLED_ROWS].map(|value| self.terms.int(value));
        let (var, start, length) = self.cut_into_blocks(rows, size);
        let sampled = if is_streamed { self.terms.prim(Prim::Min, &[sample, length]) } else { length };
        Blocks { members, rows, var, start, length, sampled, partials: IndexSet::new() }
    }

    fn is_over(&self, term: TermId, count: TermId) -> bool {
        matches!(self.terms.view(term), (Op::Fold(..), [first, ..]) if *first == count)
    }

    /// Replaces some terms, without looking inside them or what replaces them.
    fn replaced(&mut self, root: TermId, by: &FxHashMap<TermId, TermId>) -> TermId {
        self.rewrite(root, |_, _| true, |_, original, _| by.get(&original).copied())
    }

    /// A result with the list of blocks, and the earlier results, put in.
    fn with_blocks(&mut self, term: TermId, list: TermId, last: &FxHashMap<TermId, TermId>) -> TermId {
        self.rewrite(
            term,
            |_, _| true,
            |this, original, rebuilt| match this.terms.view(rebuilt) {
                (Op::Given(..), &[block, field]) => {
                    let partials = this.terms.at(list, block);
                    Some(this.terms.field(partials, this.terms.as_int(field)? as usize))
                }
                _ => last.get(&original).copied(),
            },
        )
    }

    /// Has each block compute a value. Gives a stand-in for it, since the list of blocks is not yet complete.
    fn partial(&mut self, value: TermId, blocks: &mut Blocks) -> TermId {
        let (field, _) = blocks.partials.insert_full(value);
        let operands = [self.terms.var(blocks.var), self.terms.int(field as i64)];
        self.terms.add(Op::Given("partial".into(), self.terms.ty(value).clone()), &operands)
    }

    /// A fold like this one, over the first `length` rows of a block.
    fn on_block(
        &mut self,
        fold: &Comprehension,
        monoid: Monoid,
        body: TermId,
        length: TermId,
        blocks: &Blocks,
    ) -> TermId {
        let (var, name) = (fold.variables()[0], self.terms.var_name(fold.variables()[0]).clone());
        let within = self.terms.fresh_index(length, &name);
        let offset = self.terms.var(within);
        let row = self.terms.prim(Prim::Add, &[blocks.start, offset]);
        let rest = self.terms.fold(monoid.clone(), &fold.clauses[1..], body);
        let rest = self.terms.substitute(rest, &[(var, row)]);
        let (tests, body) = self.reopen(rest, &monoid, fold.clauses.len() > 1);
        self.terms.fold(monoid, &[&[(Clause::For(within), length)], &tests[..]].concat(), body)
    }

    /// What a value would be if the block's rows were all the rows.
    fn provisional(&mut self, value: TermId, blocks: &Blocks) -> TermId {
        let member = |term| blocks.members.iter().find(|member| member.term == term);
        let mut local = FxHashMap::default();
        for part in self.terms.reachable_through(value, |part| is_arithmetic(&self.terms, part)) {
            let node = self.terms.node(part).clone();
            let made = match member(part) {
                Some(Member { fold, derivation, .. }) => {
                    let earlier = derivation.iter().flat_map(|(mapper, _)| &mapper.earlier);
                    let earlier =
                        earlier.map(|earlier| (earlier.term, self.provisional(earlier.term, blocks))).collect();
                    let body = self.replaced(fold.body, &earlier);
                    self.on_block(fold, fold.monoid.clone(), body, blocks.sampled, blocks)
                }
                None if part == blocks.rows => blocks.sampled,
                // Any value will do, and the tests on the result decide whether it was a good one.
                None if matches!(node.op, Op::Fail(..) | Op::Mark(Mark::Cold)) => {
                    self.terms.zero(self.terms.ty(part).clone())
                }
                None if is_arithmetic(&self.terms, part) => {
                    let args = node.args.iter().map(|arg| local[arg]).collect_vec();
                    self.terms.with_args(part, &args)
                }
                None => part,
            };
            local.insert(part, made);
        }
        local[&value]
    }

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
    fn combined(&mut self, member: &Member, blocks: &mut Blocks) -> (TermId, TermId) {
        let (fold, all) = (&member.fold, (Clause::For(blocks.var), self.count_of(blocks.var)));
        let Some((mapper, separated)) = &member.derivation else {
            let own = self.on_block(fold, fold.monoid.clone(), fold.body, blocks.length, blocks);
            let partial = self.partial(own, blocks);
            return (self.terms.fold(fold.monoid.clone(), &[all], partial), self.terms.bool(true));
        };
        let mut writer = Writer { fold, mapper, blocks, in_block: [&mapper.of_row[..], &mapper.constants].concat() };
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
                Repair::Scale(factor) => tests.push(writer.is_moderate(self, factor, &filled)),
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
                Repair::Scale(bounds[1])
            }
        };
        let repaired = rewriter.apply_repair(repair, value);
        let repaired = rewriter.terms.add(Op::Some, &[repaired]);
        rewriter.terms.fold(monoid, filled, repaired)
    }

    /// The test that no factor is large enough to bring back a value that has underflowed.
    fn is_moderate(&mut self, rewriter: &mut Rewriter, factor: TermId, filled: &[(Clause, TermId)]) -> TermId {
        let factor = self.coefficient(rewriter, factor);
        let bounds = [rewriter.terms.prim(Prim::Abs, &[factor]), rewriter.terms.real(MOST_FACTOR)];
        let is_moderate = rewriter.terms.prim(Prim::Le, &bounds);
        rewriter.terms.fold(Monoid::All, filled, is_moderate)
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
