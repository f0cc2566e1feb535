//! The optimiser: from a program as it reads to a placed plan with the same result.
//!
//! Every budget counts nodes or rounds, never time, so the same program and statistics give the same plan.

mod aggregate;
mod branches;
mod catalogue;
mod dense;
mod fusion;
mod memoise;
mod narrow;
mod rewriter;
mod saturate;
mod simplify;
mod walk;

use rw_ir::{Program, Statistics, Step};

pub use catalogue::{INVERSES, REPAIRS, Rule, built_in_inverses, catalogue, catalogue_laws, repair_laws};
use rewriter::Rewriter;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether to fill [`Report::steps`].
    pub record_steps: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Their terms are in the arena of the optimised program.
    pub steps: Vec<Step>,
    /// Join trees chosen, budgets reached and the like, one sentence each.
    pub notes: Vec<String>,
}

/// Gives a placed program with the same result.
pub fn optimise(program: Program, statistics: &dyn Statistics, options: &Options) -> (Program, Report) {
    let mut rewriter = Rewriter::new(program.terms, statistics, options);
    let root = rewriter.simplify(program.root);
    let root = rewriter.drop_dead_state(root);
    let root = rewriter.count_by_summing(root);
    // Stored groups hold positions, which would keep the lists that they come from.
    let root = rewriter.reduce_groups(root);
    let root = rewriter.saturate(root);
    let root = rewriter.simplify(root);
    let root = rewriter.reduce_groups(root);
    let root = rewriter.drop_unused_fields(root);
    let root = rewriter.fuse_reductions(root);
    let root = rewriter.group_correlated(root);
    let root = rewriter.memoise_by_key(root);
    let root = rewriter.bin_by_thresholds(root);
    let root = rewriter.use_dense_kernels(root);
    let root = rewriter.push_down(root);
    let root = rewriter.push_down_groups(root);
    let root = rewriter.share_fallbacks(root);
    let root = rewriter.work_per_owner(root);
    let root = rewriter.index_joins(root);
    let root = rewriter.share_scans(root);
    let root = rewriter.memoise(root);
    let root = rewriter.merge_branches(root);
    rewriter.place(root)
}
