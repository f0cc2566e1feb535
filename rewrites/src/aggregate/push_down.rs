//! Collects the batches of sums over each join, and replaces each sum by a lookup in the batch's views.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rw_ir::{Comprehension, Monoid, Prim, TermId, Type, Var};

use super::join::Join;
use super::monomial::{Axis, Factor, Segment};
use super::tree::{Block, View, join_trees};
use super::views::ViewWriter;
use crate::Rewriter;
use crate::rewriter::MOST_CELLS;

/// Past this many features of one table, a product of two is left rolled.
const MOST_UNROLLED: usize = 256;

/// A sum that can be pushed down.
struct Sum {
    fold: Comprehension,
    join: Join,
    /// The variables for all of whose values it is computed at once.
    features: Vec<Var>,
    axes: Vec<Axis>,
}

/// One segment of each axis, chosen so far, with each one's offset in its vector.
type Choice<'s> = Vec<(&'s Segment, TermId)>;

fn block_of(segments: &[&Segment], ty: &Type) -> Block {
    Block { factors: segments.iter().flat_map(|segment| segment.factors.clone()).sorted().collect(), ty: ty.clone() }
}

/// The blocks that a product with these axes consists of.
pub(super) fn blocks_of(axes: &[Axis], ty: &Type) -> impl Iterator<Item = Block> {
    axes.iter().map(|axis| &axis.segments).multi_cartesian_product().map(|segments| block_of(&segments, ty))
}

impl Rewriter<'_> {
    pub fn push_down(&mut self, root: TermId) -> TermId {
        let batch_of = |this: &mut Self, term| {
            let Sum { fold, features, .. } = this.pushable(term)?;
            let outer = this.terms.free(term).iter().copied().filter(|var| !features.contains(var)).collect_vec();
            Some((fold.clauses, outer))
        };
        self.rewrite_batches(root, batch_of, Self::push_batch)
    }

    /// The work that a sum over a join adds to its batch, for each value of its feature variables.
    pub fn push_down_work(&mut self, term: TermId) -> Option<f64> {
        let Sum { join, axes, .. } = self.pushable(term).filter(|sum| sum.join.relations.len() > 1)?;
        let share = |axis: &Axis, owner| {
            let owned =
                axis.segments.iter().flat_map(|segment| &segment.factors).filter(|factor| factor.owner == owner);
            (owned.map(|factor| factor.elements.len()).sum::<usize>() + 1).min(axis.length) as f64 / axis.length as f64
        };
        let relations = join.relations.iter().enumerate();
        Some(
            relations
                .map(|(at, relation)| 2.0 * relation.rows * axes.iter().map(|axis| share(axis, at)).product::<f64>())
                .sum(),
        )
    }

    fn pushable(&mut self, term: TermId) -> Option<Sum> {
        let fold = self.terms.comprehension(term).filter(|fold| fold.monoid == Monoid::Add)?;
        let rows = fold.variables();
        let features = self.features_of_body(term, &fold);
        let lengths = || features.iter().filter_map(|&var| self.feature_count(var));
        // Over one table, only a product of features gains: each is then computed once for a row.
        let is_product = features.len() > 1 && lengths().all(|length| length <= MOST_UNROLLED);
        let is_of_rows = rows.iter().any(|&var| self.feature_count(var).is_none());
        if !is_of_rows
            || (rows.len() == 1 && !is_product)
            || lengths().map(|length| length as f64).product::<f64>() > MOST_CELLS
        {
            return None;
        }
        let join =
            self.join_of(&fold.clauses).filter(|join| !join_trees(join).is_empty() && self.may_read_more(&fold))?;
        let axes = self.axes_of(fold.body, &features, &join)?;
        let is_split = axes.iter().any(|axis| axis.segments.len() > 1);
        let is_allowed = self.allows(rule_for(&join)) && (!is_split || self.allows("split_by_owner"));
        is_allowed.then_some(Sum { fold, join, features, axes })
    }

    fn push_batch(&mut self, members: &[TermId]) -> Option<Vec<TermId>> {
        let sums: Vec<_> = members.iter().map(|&member| self.pushable(member)).collect::<Option<_>>()?;
        sums.iter().map(|sum| &sum.fold.clauses).all_equal().then_some(())?;
        let blocks: BTreeSet<_> =
            sums.iter().flat_map(|sum| blocks_of(&sum.axes, self.terms.ty(sum.fold.body))).collect();
        let (join, blocks) = (&sums[0].join, blocks.into_iter().collect_vec());
        let plan = self.cheapest_plan(join, &blocks, &(0..join.relations.len()).collect_vec())?;
        let rule = rule_for(join);
        let mut writer = ViewWriter { join, plan: &plan, written: BTreeMap::new() };
        let (mut totals, mut scans) = (BTreeMap::new(), Vec::new());
        for (block, &root) in blocks.iter().zip(&plan.roots) {
            let view = View { of: root, towards: None };
            scans.push(writer.view(self, view));
            totals.insert(block.clone(), writer.block_in(self, scans[scans.len() - 1], view, block));
        }
        // Views also read the rows that join nothing.
        let is_risky = members.iter().any(|&member| self.is_risky(member));
        let (mut results, mut reads) = (members.to_vec(), Vec::new());
        for (at, sum) in sums.iter().enumerate().sorted_by_key(|(_, sum)| Reverse(sum.features.len())) {
            let element = self.choose_block(&sum.axes, &self.terms.ty(members[at]).clone(), &totals);
            let mut vars = if self.allows("memoise") { sum.features.clone() } else { Vec::new() };
            self.sort_by_nesting(&mut vars);
            let [written, table] = [members[at], element].map(|element| self.tabulate(&vars, element));
            let is_split = sum.axes.iter().any(|axis| axis.segments.len() > 1);
            let read = if is_split { "split_by_owner" } else { rule };
            results[at] = self.look_up(table, &vars);
            if !vars.is_empty() {
                self.name(table, "moments");
                self.terms.inherit_name(written, table);
            }
            if is_risky {
                results[at] = self.with_fallback(results[at], members[at]);
            }
            if is_risky || vars.is_empty() {
                reads.push((read, members[at], results[at]));
            } else {
                let lookup = self.look_up(written, &vars);
                self.step("memoise", members[at], lookup)?;
                reads.push((read, written, table));
            }
        }
        if members.len() > 1 || reads[0].0 != rule {
            let scans = scans.into_iter().unique().collect_vec();
            let (batch, scans) =
                (self.terms.tuple(members), if let [only] = scans[..] { only } else { self.terms.tuple(&scans) });
            self.show(rule, batch, scans);
        }
        for (rule, before, after) in reads {
            self.step(rule, before, after)?;
        }
        self.note_flows(join, &plan);
        Some(results)
    }

    /// Branches on the segment of each axis, down to an element of one block.
    pub(super) fn choose_block(&mut self, axes: &[Axis], ty: &Type, totals: &BTreeMap<Block, TermId>) -> TermId {
        self.choose_among(axes, &mut Choice::new(), ty, totals)
    }

    fn choose_among<'s>(
        &mut self,
        axes: &'s [Axis],
        chosen: &mut Choice<'s>,
        ty: &Type,
        totals: &BTreeMap<Block, TermId>,
    ) -> TermId {
        let Some((axis, rest)) = axes.split_first() else {
            let block = totals[&block_of(&chosen.iter().map(|&(segment, _)| segment).collect_vec(), ty)];
            let vectors = chosen.iter().filter(|(segment, _)| segment.factors.iter().any(Factor::is_vector));
            let in_order = vectors.sorted_by_key(|(segment, _)| &segment.factors);
            return in_order.fold(block, |sums, &(_, offset)| self.terms.at(sums, offset));
        };
        let position = self.position_among(&axis.vars);
        let mut numbers = vec![0; axis.length];
        for (number, segment) in axis.segments.iter().enumerate() {
            segment.members.iter().for_each(|&member| numbers[member] = number);
        }
        let segment_number = self.constant_at(&numbers, position);
        let mut branches = None;
        for (number, segment) in axis.segments.iter().enumerate().rev() {
            // Other positions get offset 0, so that the read is in range wherever it is moved to.
            let mut offsets = vec![0; axis.length];
            segment.members.iter().enumerate().for_each(|(offset, &member)| offsets[member] = offset);
            let offset = if axis.segments.len() == 1 { position } else { self.constant_at(&offsets, position) };
            chosen.push((segment, offset));
            let element = self.choose_among(rest, chosen, ty, totals);
            chosen.pop();
            branches = Some(branches.map_or(element, |later| {
                let number = self.terms.int(number as i64);
                let is_here = self.terms.prim(Prim::Eq, &[segment_number, number]);
                self.terms.if_else(is_here, element, later)
            }));
        }
        branches.expect("an axis has a position")
    }

    /// A position that counts through the values of these variables, the last fastest.
    pub(super) fn position_among(&mut self, vars: &[Var]) -> TermId {
        let mut position = None;
        for &var in vars {
            let own = self.terms.var(var);
            position = Some(position.zip(self.terms.bound_of(var)).map_or(own, |(outer, count)| {
                let start = self.terms.prim(Prim::Mul, &[outer, count]);
                self.terms.prim(Prim::Add, &[start, own])
            }));
        }
        position.unwrap_or_else(|| self.terms.int(0))
    }

    pub(super) fn constant_at(&mut self, values: &[usize], position: TermId) -> TermId {
        let literals: Vec<_> = values.iter().map(|&value| self.terms.int(value as i64)).collect();
        let list = self.terms.fixed_list(&literals);
        self.terms.at(list, position)
    }
}

fn rule_for(join: &Join) -> &'static str {
    if join.relations.len() > 1 { "push_down" } else { "scan_once_for_all" }
}
