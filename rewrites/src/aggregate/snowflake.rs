//! Small tables that hang together are joined with each other first, so that the large one has fewer partners to find.

use itertools::Itertools;
use rw_ir::{Clause, Extent, Monoid, Op, Prim, Risk, TermId};

use super::join::{Join, Relation};
use super::owners::REPEATS;
use crate::Rewriter;

/// A table is only looked up from a small one if it has this many keys for each row, so that their join stays small.
const NEARLY_UNIQUE: f64 = 0.9;

impl Rewriter<'_> {
    /// For the joins that are stored. It comes early, so that all that reads one sees which rows belong together.
    pub fn factorise_stored_joins(&mut self, mut root: TermId) -> TermId {
        let stages: [fn(&mut Self, TermId) -> Option<TermId>; 2] = [
            |this, term| this.terms.ty(term).element().is_some().then(|| this.join_small_tables(term))?,
            Self::store_by_owner,
        ];
        for stage in stages {
            let rewritten = self.rewrite_hot(root, stage);
            if rewritten != root {
                root = self.simplify_program(rewritten);
            }
        }
        root
    }

    /// For the joins that are scanned.
    pub fn join_small_tables_first(&mut self, root: TermId) -> TermId {
        self.rewrite_hot(root, Self::join_small_tables)
    }

    fn join_small_tables(&mut self, term: TermId) -> Option<TermId> {
        let written = self.terms.comprehension(term).filter(|fold| fold.variables().len() > 2)?;
        let is_safe = |&(_, operand): &(Clause, TermId)| self.terms.risk(operand) != Risk::Fault;
        // A search stops at a row that depends on the order.
        let may_stop = written.monoid.stops_early();
        (!may_stop && written.clauses.iter().all(is_safe) && self.may_read_more(&written)).then_some(())?;
        let mut fold = self.terms.open_fold(term)?;
        let (mut join, mut has_changed) = (self.join_of(&fold.clauses)?, false);
        while let Some(branch) = self.branch_of(&join, fold.monoid.commutes()) {
            fold.body = self.merge_branch_of(&mut join, &branch, fold.body);
            has_changed = true;
        }
        has_changed.then_some(())?;
        fold.clauses = self.clauses_of(&join, &(0..join.relations.len()).collect_vec());
        let after = self.close(&fold);
        self.step("join_small_tables", term, after)
    }

    /// The positions, in order, of a small relation and of the others that it can look up by their keys.
    fn branch_of(&self, join: &Join, may_reorder: bool) -> Option<Vec<usize>> {
        let rows = |at: usize| join.relations[at].rows;
        let by_size = (0..join.relations.len()).sorted_by(|&a, &b| rows(b).total_cmp(&rows(a))).collect_vec();
        let (&largest, small) = by_size.split_first()?;
        let small = small.iter().copied().filter(|&at| rows(at) * REPEATS <= rows(largest)).collect_vec();
        small.iter().find_map(|&head| {
            let mut branch = vec![head];
            let hangs_on = |at: usize, branch: &[usize]| {
                let is_known = |members: &&Vec<Option<TermId>>| branch.iter().any(|&known| members[known].is_some());
                let keys = join.keys.iter().filter(is_known).filter_map(|members| members[at]);
                let distinct = keys.map(|key| self.estimator.distinct(&self.terms, key)).reduce(|a, b| a * b);
                let is_next = may_reorder || branch.iter().any(|known| known.abs_diff(at) == 1);
                let needs_largest = |members: &Vec<Option<TermId>>| members[largest].and(members[at]).is_some();
                let is_decided = join.keys.iter().all(|members| !needs_largest(members) || is_known(&members));
                is_next && is_decided && distinct.is_some_and(|distinct| distinct >= NEARLY_UNIQUE * rows(at))
            };
            while let Some(&next) = small.iter().find(|&&at| !branch.contains(&at) && hangs_on(at, &branch)) {
                branch.push(next);
            }
            (branch.len() > 1).then(|| if may_reorder { branch } else { branch.into_iter().sorted().collect() })
        })
    }

    /// Puts one relation, a list of row numbers, in place of a branch. Gives the body in terms of it.
    fn merge_branch_of(&mut self, join: &mut Join, branch: &[usize], body: TermId) -> TermId {
        let vars = branch.iter().map(|&at| join.relations[at].var).collect_vec();
        let rows = vars.iter().map(|&var| self.terms.var(var)).collect_vec();
        let (clauses, rows) = (self.clauses_of(join, branch), self.terms.tuple(&rows));
        let single = self.terms.add(Op::List(Extent::Any), &[rows]);
        let list = self.terms.fold(Monoid::Concat, &clauses, single);
        self.name_after(list, join.relations[branch[0]].count, "joined");
        let count = self.terms.length(list);
        let var = self.terms.fresh_index(count, "row");
        let rows = self.look_up(list, &[var]);
        let mapping = vars.iter().enumerate().map(|(at, &var)| (var, self.terms.field(rows, at))).collect_vec();

        let place = branch[0];
        for members in &mut join.keys {
            let member = branch.iter().find_map(|&at| members[at]);
            members[place] = member.map(|member| self.terms.substitute(member, &mapping));
        }
        join.relations[place] = Relation { var, count, filters: Vec::new(), rows: self.size(count) };
        for at in branch[1..].iter().copied().sorted().rev() {
            join.relations.remove(at);
            join.keys.iter_mut().for_each(|members| _ = members.remove(at));
        }
        join.keys.retain(|members| members.iter().flatten().count() > 1);
        self.terms.substitute(body, &mapping)
    }

    /// The join of the relations at these positions, in that order.
    fn clauses_of(&mut self, join: &Join, order: &[usize]) -> Vec<(Clause, TermId)> {
        let mut clauses = Vec::new();
        for (done, &at) in order.iter().enumerate() {
            let relation = &join.relations[at];
            clauses.push((Clause::For(relation.var), relation.count));
            for members in &join.keys {
                if let Some((earlier, own)) = order[..done].iter().find_map(|&other| members[other]).zip(members[at]) {
                    clauses.push((Clause::If, self.terms.prim(Prim::Eq, &[earlier, own])));
                }
            }
            clauses.extend(relation.filters.iter().map(|&test| (Clause::If, test)));
        }
        clauses
    }
}
