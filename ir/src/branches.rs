//! Which branch of which `if` each term is needed in.

use rustc_hash::FxHashMap;

use crate::{Mark, Op, TermId, Terms};

/// The default is the whole program.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct BranchId(usize);

/// For each term that is not only in fallbacks, the innermost branch that holds all its uses outside them.
pub struct Branches {
    /// Which `if`s count.
    has_branches: fn(&Terms, TermId) -> bool,
    /// The parent and the depth of each branch.
    tree: Vec<(BranchId, usize)>,
    around: FxHashMap<TermId, BranchId>,
}

impl Branches {
    pub fn of(terms: &Terms, root: TermId, has_branches: fn(&Terms, TermId) -> bool) -> Branches {
        let mut branches = Branches { has_branches, tree: vec![Default::default()], around: FxHashMap::default() };
        branches.add(terms, root, BranchId::default());
        branches
    }

    pub fn around(&self, term: TermId) -> Option<BranchId> {
        self.around.get(&term).copied()
    }

    /// Notes a use of a term in a branch.
    pub(crate) fn add(&mut self, terms: &Terms, root: TermId, branch: BranchId) {
        let is_hot = |term| *terms.op(term) != Op::Mark(Mark::Cold);
        self.note_use(root, branch);
        for term in terms.reachable_through(root, is_hot).into_iter().rev().filter(|&term| is_hot(term)) {
            let (own, counts) = (self.around[&term], *terms.op(term) == Op::If && (self.has_branches)(terms, term));
            for (at, &arg) in terms.args(term).iter().enumerate().filter(|&(_, &arg)| is_hot(arg)) {
                let is_branch = counts && at > 0;
                self.tree.extend(is_branch.then_some((own, self.tree[own.0].1 + 1)));
                self.note_use(arg, if is_branch { BranchId(self.tree.len() - 1) } else { own });
            }
        }
    }

    fn note_use(&mut self, term: TermId, branch: BranchId) {
        let shared = self.around(term).map_or(branch, |known| self.common(known, branch));
        self.around.insert(term, shared);
    }

    fn common(&self, mut a: BranchId, mut b: BranchId) -> BranchId {
        while a != b {
            let deeper = if self.tree[a.0].1 > self.tree[b.0].1 { &mut a } else { &mut b };
            *deeper = self.tree[deeper.0].0;
        }
        a
    }

    /// Whether a term is needed anyway, by this branch or one around it.
    pub(crate) fn is_at_hand(&self, term: TermId, branch: BranchId) -> bool {
        self.around(term).is_some_and(|own| self.common(own, branch) == own)
    }
}
