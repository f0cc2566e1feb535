//! Writes fused reductions as a list of each block's partial results.

mod combine;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use rw_ir::{Clause, Comprehension, Mark, Monoid, Op, Prim, TermId, Type, Var};

use super::repair::Repair;
use super::{Member, is_arithmetic};
use crate::Rewriter;

/// The rows of a block that is read twice, and of one that is read once.
const CACHED_ROWS: i64 = 2048;
const STREAMED_ROWS: i64 = 16_384;
/// These first rows of a block are enough to find a value near its data.
const SAMPLED_ROWS: i64 = 16;
/// The largest factor of a repair, and the largest partial result from a block's first rows.
const MOST_FACTOR: f64 = 1e100;

/// How often a block's rows are read.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// For its own provisional values first, and then from the cache for what needs them.
    Twice,
    /// With the provisional values of its first rows. A shift is accurate around any value near the data.
    Once,
    /// Likewise, since a scaling loses no digits. It can overflow, though, and that block is then read again.
    OnceIfInRange,
}

struct Blocks<'m> {
    members: &'m [Member],
    reading: Reading,
    rows: TermId,
    /// The variables for all of whose values a block has partial results.
    features: Vec<Var>,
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
        let reading = self.reading(members);
        let mut blocks = self.blocks(members, reading);
        // Each result is first written in terms of one block's partial results, and of the reductions as they were.
        let results = members.iter().map(|member| self.combined(member, &mut blocks)).collect_vec();
        let fields = self.block_results(&blocks);
        let list = self.tabulate(&[blocks.var], fields);
        self.name(list, "blocks");

        let mut last = FxHashMap::default();
        for (member, (result, test)) in members.iter().zip(results) {
            let [result, test] = [result, test].map(|term| self.with_blocks(term, list, &last));
            let written = self.replaced(member.term, &last);
            let fallback = self.terms.mark(Mark::Cold, written);
            let fused = self.terms.if_else(test, result, fallback);
            if let Some((mapper, separated)) = &member.derivation {
                self.note_repair(member.term, mapper, separated);
            }
            self.show(
                member.derivation.as_ref().map_or("share_scan", |(_, separated)| separated.rule()),
                member.term,
                fused,
            );
            self.terms.inherit_name(fused, member.term);
            last.insert(member.term, fused);
        }
        self.replaced(root, &last)
    }

    fn reading(&self, members: &[Member]) -> Reading {
        let repaired = || members.iter().filter_map(|member| Some(&member.derivation.as_ref()?.1));
        let moved = || repaired().flat_map(|separated| &separated.leaves).filter(|leaf| leaf.repair != Repair::None);
        let has_exp = |term| self.terms.reachable(term).iter().any(|&part| *self.terms.op(part) == Op::Prim(Prim::Exp));
        // The first rows may all fail a test.
        if members.iter().any(|member| member.fold.clauses.len() > 1)
            || repaired().any(|separated| !separated.positive.is_empty())
        {
            Reading::Twice
        } else if moved().all(|leaf| matches!(leaf.repair, Repair::Shift(_)) && !has_exp(leaf.basis)) {
            Reading::Once
        } else if moved().all(|leaf| matches!(leaf.repair, Repair::Scale(_))) {
            Reading::OnceIfInRange
        } else {
            Reading::Twice
        }
    }

    fn blocks<'m>(&mut self, members: &'m [Member], reading: Reading) -> Blocks<'m> {
        let rows = members[0].fold.clauses[0].1;
        let size = if reading == Reading::Twice { CACHED_ROWS } else { STREAMED_ROWS };
        let [size, sample] = [size, SAMPLED_ROWS].map(|value| self.terms.int(value));
        let (var, start, length) = self.cut_into_blocks(rows, size);
        let sampled = if reading == Reading::Twice { length } else { self.terms.prim(Prim::Min, &[sample, length]) };
        let features = members.iter().flat_map(|member| self.features_served(member.term)).collect();
        Blocks { members, reading, rows, features, var, start, length, sampled, partials: IndexSet::new() }
    }

    /// The tuple of one block's partial results.
    fn block_results(&mut self, blocks: &Blocks) -> TermId {
        let partials = blocks.partials.iter().copied().collect_vec();
        if blocks.reading == Reading::Twice {
            return self.for_all_features(&partials, blocks);
        }
        let scans = partials.iter().copied().filter(|&partial| self.is_over(partial, blocks.length)).collect_vec();
        let shared = self.unrecorded(|this| this.share_scan(&scans)).unwrap_or_else(|| scans.clone());
        let in_one_scan = scans.iter().copied().zip(shared.iter().copied()).collect();
        let once = partials.iter().map(|&partial| self.replaced(partial, &in_one_scan)).collect_vec();
        let once = self.for_all_features(&once, blocks);
        if blocks.reading == Reading::Once {
            return once;
        }
        let mut by_own_rows = in_one_scan;
        let mut in_range = self.terms.bool(true);
        for (scan, result) in scans.into_iter().zip(shared) {
            if self.terms.reachable(scan).contains(&blocks.sampled) {
                by_own_rows.remove(&scan);
                let bounds = [self.absolute(result), self.terms.real(MOST_FACTOR)];
                let is_moderate = self.terms.prim(Prim::Le, &bounds);
                let each = self.features_of(scan, blocks).into_iter().map(|var| (Clause::For(var), self.count_of(var)));
                let is_moderate = self.terms.fold(Monoid::All, &each.collect_vec(), is_moderate);
                in_range = self.terms.and(in_range, is_moderate);
            }
        }
        let whole_block = FxHashMap::from_iter([(blocks.sampled, blocks.length)]);
        let again = partials.into_iter().map(|partial| {
            let own = self.replaced(partial, &whole_block);
            let own = self.replaced(own, &by_own_rows);
            // It would be shown under the name of the value from the first rows.
            if own != partial && self.terms.term_name(own) == self.terms.term_name(partial) {
                self.terms.forget_name(own);
            }
            own
        });
        let again = again.collect_vec();
        let again = self.for_all_features(&again, blocks);
        self.terms.if_else(in_range, once, again)
    }

    fn features_of(&self, partial: TermId, blocks: &Blocks) -> Vec<Var> {
        self.terms.free(partial).iter().copied().filter(|var| blocks.features.contains(var)).collect()
    }

    /// A tuple of values for the partial results, with a list for each that differs by feature.
    fn for_all_features(&mut self, values: &[TermId], blocks: &Blocks) -> TermId {
        let field = |(&value, &partial)| self.tabulate(&self.features_of(partial, blocks), value);
        let fields = values.iter().zip(&blocks.partials).map(field).collect_vec();
        self.terms.tuple(&fields)
    }

    /// The absolute value of a real, or of an optional one.
    fn absolute(&mut self, value: TermId) -> TermId {
        let is_optional = *self.terms.ty(value) != Type::Real;
        let value = if is_optional { self.terms.add(Op::Unwrap, &[value]) } else { value };
        self.terms.prim(Prim::Abs, &[value])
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
                (Op::Given(..), &[block, field, ref features @ ..]) => {
                    let (features, partials) = (features.to_vec(), this.terms.at(list, block));
                    let partial = this.terms.field(partials, this.terms.as_int(field)? as usize);
                    Some(features.into_iter().fold(partial, |list, feature| this.terms.at(list, feature)))
                }
                _ => last.get(&original).copied(),
            },
        )
    }

    /// Has each block compute a value. Gives a stand-in for it, since the list of blocks is not yet complete.
    fn partial(&mut self, value: TermId, blocks: &mut Blocks) -> TermId {
        let (field, _) = blocks.partials.insert_full(value);
        let operands = [self.terms.var(blocks.var), self.terms.int(field as i64)];
        let features = self.features_of(value, blocks).into_iter().map(|var| self.terms.var(var));
        let operands = operands.into_iter().chain(features).collect_vec();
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
                    self.terms.add(node.op, &args)
                }
                None => part,
            };
            if let Some(name) = self.terms.term_name(part).filter(|_| made != part) {
                self.name(made, &format!("provisional_{name}"));
            }
            local.insert(part, made);
        }
        local[&value]
    }
}
