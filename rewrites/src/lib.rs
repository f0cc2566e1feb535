//! The optimiser: from a program as it reads to a placed plan with the same result.
//!
//! Every budget counts nodes or rounds, never time, so the same program and statistics give the same plan.

mod aggregate;
mod batches;
mod branches;
mod catalogue;
mod dense;
mod derivation;
mod explore;
mod fusion;
mod memoise;
mod misses;
mod narrow;
mod report;
mod rewriter;
mod saturate;
mod simplify;
mod tiles;
mod walk;

use std::collections::BTreeSet;

use rw_ir::{Name, Program, Statistics, TermId};

pub use catalogue::{INVERSES, REPAIRS, Rule, built_in_inverses, catalogue, catalogue_laws, repair_laws};
pub use explore::Explorer;
pub use report::{JoinEdge, JoinTree, JoinedTable, Report};
use rewriter::Rewriter;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether to fill the [`Report`].
    pub record_steps: bool,
    /// The rules that are not to be used.
    pub disabled: BTreeSet<Name>,
}

/// Gives a placed program with the same result.
pub fn optimise(program: Program, statistics: &dyn Statistics, options: &Options) -> (Program, Report) {
    let mut rewriter = Rewriter::new(program.terms, statistics, options);
    let rewritten = rewriter.run_passes(program.root);
    let root = rewriter.place(rewritten);
    if options.record_steps {
        rewriter.report.written_cost = rewriter.cost(program.root);
        rewriter.report.steps = rewriter.derivation(program.root);
    }
    (Program { terms: rewriter.terms, root }, rewriter.report)
}

impl Rewriter<'_> {
    fn prepare(&mut self, root: TermId) -> TermId {
        let root = self.simplify_program(root);
        let root = self.drop_dead_state(root);
        let root = self.count_by_summing(root);
        // Stored groups hold positions, which would keep the lists that they come from.
        self.reduce_groups(root)
    }

    fn run_passes(&mut self, root: TermId) -> TermId {
        let passes: [fn(&mut Self, TermId) -> TermId; _] = [
            Self::prepare,
            Self::saturate,
            Self::simplify_program,
            Self::reduce_groups,
            Self::drop_unused_fields,
            Self::factorise_stored_joins,
            Self::fuse_reductions,
            Self::group_correlated,
            Self::memoise_by_key,
            Self::bin_by_thresholds,
            Self::use_dense_kernels,
            Self::push_down,
            Self::push_down_groups,
            Self::share_fallbacks,
            Self::note_misses,
            Self::join_small_tables_first,
            Self::spread_groups,
            Self::work_per_owner,
            Self::index_joins,
            Self::share_scans,
            Self::memoise,
            Self::tile_pairs,
            Self::merge_branches,
        ];
        passes.into_iter().fold(root, |root, pass| {
            let rewritten = pass(self, root);
            self.reach(rewritten)
        })
    }
}
