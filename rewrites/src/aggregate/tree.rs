//! Chooses a join tree, and for each block of sums the relation at which it is finished.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rw_ir::Type;

use super::join::Join;
use super::monomial::Factor;
use crate::Rewriter;

/// The work, for each row, of looking a key up, and for each key, of making its cell.
const PROBE: f64 = 8.0;
const CELL: f64 = 20.0;

/// The sums of a product of factors: an array with one dimension for each vector among them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Block {
    /// Sorted.
    pub factors: Vec<Factor>,
    pub ty: Type,
}

impl Block {
    fn width(&self) -> f64 {
        self.factors.iter().map(|factor| factor.elements.len() as f64).product()
    }
}

/// What a relation sums up for a neighbour, by their shared keys, or with no neighbour in total.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct View {
    pub of: usize,
    pub towards: Option<usize>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Tree {
    pub edges: Vec<(usize, usize)>,
}

impl Tree {
    /// The views that a view reads.
    pub fn inputs(&self, view: View) -> Vec<View> {
        let ends = self.edges.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        let inward = ends.filter(|&(from, to)| to == view.of && Some(from) != view.towards);
        inward.map(|(of, to)| View { of, towards: Some(to) }).collect()
    }

    fn covers(&self, view: View, relation: usize) -> bool {
        view.of == relation || self.inputs(view).into_iter().any(|input| self.covers(input, relation))
    }

    /// The part of a block that a view sums: the factors that are owned on its side.
    pub fn part(&self, block: &Block, view: View) -> Block {
        let factors = block.factors.iter().filter(|factor| self.covers(view, factor.owner)).cloned().collect();
        Block { factors, ty: block.ty.clone() }
    }

    fn require(&self, block: &Block, view: View, views: &mut Views) {
        let part = self.part(block, view);
        for input in self.inputs(view) {
            self.require(&part, input, views);
        }
        views.entry(view).or_default().insert(part);
    }

    fn views(&self, blocks: &[Block], roots: &[usize]) -> Views {
        let mut views = Views::new();
        for (block, &root) in blocks.iter().zip(roots) {
            self.require(block, View { of: root, towards: None }, &mut views);
        }
        views
    }
}

pub(super) type Views = BTreeMap<View, BTreeSet<Block>>;

pub(super) struct Plan {
    pub tree: Tree,
    /// For each block.
    pub roots: Vec<usize>,
    pub views: Views,
    work: f64,
}

/// Trees in which the relations that share a key are connected by it. A cyclic join has none.
pub(super) fn join_trees(join: &Join) -> Vec<Tree> {
    let rows = |(a, b): (usize, usize)| join.relations[a].rows + join.relations[b].rows;
    let shared = |(a, b): (usize, usize)| join.shared_keys(a, b).len();
    let needed: usize = join.keys.iter().map(|members| members.iter().flatten().count() - 1).sum();
    // The heaviest spanning trees are the join trees. Ties go to a chain of small relations, or to a star.
    let spanning = |sign: f64| {
        let mut pairs: Vec<(usize, usize)> = (0..join.relations.len()).tuple_combinations().collect();
        pairs.sort_by(|&a, &b| shared(b).cmp(&shared(a)).then((sign * rows(a)).total_cmp(&(sign * rows(b)))));
        let mut component: Vec<_> = (0..join.relations.len()).collect();
        pairs.retain(|&(a, b)| {
            let (old, new) = (component[a], component[b]);
            component.iter_mut().filter(|own| **own == old).for_each(|own| *own = new);
            old != new
        });
        Tree { edges: pairs.into_iter().sorted().collect() }
    };
    let is_join_tree = |tree: &Tree| tree.edges.iter().map(|&edge| shared(edge)).sum::<usize>() == needed;
    [1.0, -1.0].into_iter().map(spanning).filter(is_join_tree).dedup().collect()
}

impl Rewriter<'_> {
    /// A plan that totals each block at one of the candidate relations.
    pub(super) fn cheapest_plan(&self, join: &Join, blocks: &[Block], candidates: &[usize]) -> Option<Plan> {
        let plans =
            join_trees(join).into_iter().filter_map(|tree| self.with_best_roots(join, &tree, blocks, candidates));
        plans.min_by(|a, b| a.work.total_cmp(&b.work))
    }

    /// Starts from the best single root, and adds each other root that pays for the views that it needs.
    fn with_best_roots(&self, join: &Join, tree: &Tree, blocks: &[Block], candidates: &[usize]) -> Option<Plan> {
        let plan = |roots: Vec<usize>| {
            let views = tree.views(blocks, &roots);
            Plan { work: self.work_of_views(join, tree, &views), tree: tree.clone(), roots, views }
        };
        let candidates = candidates.iter().copied();
        let mut best =
            candidates.clone().map(|root| plan(vec![root; blocks.len()])).min_by(|a, b| a.work.total_cmp(&b.work))?;
        let adding = |block: &Block, root: usize| {
            let views = tree.views(std::slice::from_ref(block), &[root]);
            views
                .iter()
                .map(|(view, parts)| join.relations[view.of].rows * parts.iter().map(Block::width).sum::<f64>())
                .sum::<f64>()
        };
        for other in candidates {
            let better = |(block, &root)| if adding(block, other) < adding(block, root) { other } else { root };
            let trial = plan(blocks.iter().zip(&best.roots).map(better).collect());
            if trial.work < best.work {
                best = trial;
            }
        }
        Some(best)
    }

    fn work_of_views(&self, join: &Join, tree: &Tree, views: &Views) -> f64 {
        let work = |(&view, blocks): (&View, &BTreeSet<Block>)| {
            let (rows, width) = (join.relations[view.of].rows, blocks.iter().map(Block::width).sum::<f64>());
            let keys = view.towards.map_or(Vec::new(), |other| join.shared_keys(view.of, other));
            let cells = keys.iter().map(|&key| self.estimator.distinct(&self.terms, key)).product::<f64>().min(rows);
            let probes = tree.inputs(view).len() + usize::from(view.towards.is_some());
            rows * (width + PROBE * probes as f64) + cells * (width + CELL)
        };
        views.iter().map(work).sum()
    }
}
