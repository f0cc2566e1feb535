//! Reductions over the same rows run in one scan, for all the positions of the short lists around them.

use indexmap::IndexMap;
use rw_ir::{Clause, Comprehension, Monoid, Op, Role, TermId, Var};

use crate::Rewriter;

/// A list whose length only the data gives is short if this many positions are expected.
const SHORT: f64 = 64.0;
/// The most values that one reduction keeps at once.
const MOST_ACCUMULATORS: f64 = 65_536.0;

/// A reduction in a shared scan, and the fields that lead to it.
type Paths = Vec<(usize, Vec<usize>)>;

impl Rewriter<'_> {
    pub fn share_scans(&mut self, root: TermId) -> TermId {
        let scan_of = |this: &mut Self, term| {
            let fold = this.terms.comprehension(term)?;
            let &(Clause::For(row), count) = fold.clauses.first()? else { return None };
            // A search may stop early, and a sum over features is no scan.
            if matches!(fold.monoid, Monoid::Any | Monoid::All) || this.feature_count(row).is_some() {
                return None;
            }
            let short = this.short_variables(term);
            let outer: Vec<_> = this.terms.free(term).iter().copied().filter(|var| !short.contains(var)).collect();
            Some((count, outer))
        };
        self.rewrite_batches(root, scan_of, Self::share_scan)
    }

    /// The outer variables for all of whose values a fold is computed in one scan, outermost first.
    fn short_variables(&self, fold: TermId) -> Vec<Var> {
        let count = self.terms.args(fold)[0];
        let mut needed = self.terms.free(count).to_vec();
        self.terms.add_enclosing_variables(&mut needed);
        let is_short = |var: Var| {
            let is_index = matches!(self.terms.role(var), Role::Index { .. });
            is_index
                && !needed.contains(&var)
                && (self.feature_count(var).is_some() || self.is_expected_short(var, count))
        };
        let (mut short, mut long): (Vec<_>, Vec<_>) = self.terms.free(fold).iter().partition(|&&var| is_short(var));
        // A variable stays outside if the count of one that stays outside mentions it.
        self.terms.add_enclosing_variables(&mut long);
        short.retain(|var| !long.contains(var));
        self.sort_by_nesting(&mut short);
        let cells: f64 = short.iter().map(|&var| self.trips(var)).product();
        let keeps_rows = matches!(self.terms.op(fold), Op::Fold(Monoid::Concat | Monoid::Disjoint, _));
        if cells > MOST_ACCUMULATORS || keeps_rows { Vec::new() } else { short }
    }

    fn is_expected_short(&self, var: Var, rows: TermId) -> bool {
        self.terms.bound_of(var) != Some(rows) && self.trips(var) <= SHORT.min(self.size(rows))
    }

    fn share_scan(&mut self, members: &[TermId]) -> Option<Vec<TermId>> {
        let shorts: Vec<_> = members.iter().map(|&member| self.short_variables(member)).collect();
        if members.len() == 1 && shorts[0].is_empty() {
            return None;
        }
        let folds = members.iter().zip(&shorts).map(|(&member, short)| self.for_all_positions(member, short));
        let folds: Vec<_> = folds.collect::<Option<_>>()?;
        let (shared, paths) = self.merge_scans(folds.into_iter().enumerate().collect());
        let shared = self.close(&shared);
        self.terms.name_term(shared, "scan".into());
        // The scan also computes what the program might not have reached.
        let is_risky = members.iter().any(|&member| self.is_risky(member));
        let mut results = members.to_vec();
        for (at, path) in paths {
            let table = path.into_iter().fold(shared, |whole, position| self.terms.field(whole, position));
            let mut result = self.read_table(table, &shorts[at], members[at])?;
            if is_risky {
                result = self.with_fallback(result, members[at]);
            }
            results[at] =
                self.step(if shorts[at].is_empty() { "share_scan" } else { "scan_once_for_all" }, members[at], result);
        }
        Some(results)
    }

    /// A fold of nested lists, with an element for each value of the variables.
    pub(super) fn for_all_positions(&mut self, member: TermId, vars: &[Var]) -> Option<Comprehension> {
        let Comprehension { monoid, mut clauses, body } = self.terms.open_fold(member)?;
        let shared = clauses.iter().take_while(|&&(_, operand)| !self.terms.mentions_any(operand, vars)).count();
        let element = self.terms.fold(monoid.clone(), &clauses.split_off(shared), body);
        let monoid = vars.iter().fold(monoid, |monoid, _| monoid.each());
        Some(Comprehension { monoid, clauses, body: self.tabulate(vars, element) })
    }

    fn read_table(&mut self, table: TermId, vars: &[Var], member: TermId) -> Option<TermId> {
        let Some((&var, inner)) = vars.split_first() else { return Some(table) };
        if self.terms.ty(table).length().is_some() {
            let row = self.look_up(table, &[var]);
            return self.read_table(row, inner, member);
        }
        // A sum of no lists is empty, whatever their length would have been.
        let (position, length) = (self.terms.var(var), self.terms.length(table));
        let (is_there, row) =
            (self.terms.prim(rw_ir::Prim::Lt, &[position, length]), self.terms.add(Op::Index, &[table, position]));
        let monoid = self.terms.comprehension(member)?.monoid;
        let (value, none) =
            (self.read_table(row, inner, member)?, self.identity(&monoid, &self.terms.ty(member).clone()));
        Some(self.terms.if_else(is_there, value, none))
    }

    /// One fold for many, which shares the clauses that they start with.
    fn merge_scans(&mut self, mut folds: Vec<(usize, Comprehension)>) -> (Comprehension, Paths) {
        if folds.len() == 1 {
            let (member, fold) = folds.remove(0);
            return (fold, vec![(member, Vec::new())]);
        }
        let mut by_start: IndexMap<Result<TermId, usize>, Vec<_>> = IndexMap::new();
        for (member, fold) in folds {
            by_start
                .entry(fold.clauses.first().map(|&(_, operand)| operand).ok_or(member))
                .or_default()
                .push((member, fold));
        }
        if by_start.len() == 1 {
            let folds = by_start.swap_remove_index(0).map(|(_, folds)| folds).unwrap_or_default();
            let first = folds[0].1.clauses[0];
            let rests =
                folds.into_iter().map(|(member, fold)| (member, self.after_first_clause(fold, first.0))).collect();
            let (mut merged, paths) = self.merge_scans(rests);
            merged.clauses.insert(0, first);
            return (merged, paths);
        }
        let (mut monoids, mut fields, mut paths) = (Vec::new(), Vec::new(), Paths::new());
        for (position, folds) in by_start.into_values().enumerate() {
            let (field, inner) = self.merge_scans(folds);
            fields.push(self.close(&field));
            monoids.push(field.monoid);
            paths.extend(inner.into_iter().map(|(member, path)| (member, [vec![position], path].concat())));
        }
        (
            Comprehension {
                monoid: Monoid::Fields(monoids.into()),
                clauses: Vec::new(),
                body: self.terms.tuple(&fields),
            },
            paths,
        )
    }

    /// The rest of a fold, in terms of the variable of `shared`, which takes the place of its first clause.
    fn after_first_clause(&mut self, mut fold: Comprehension, shared: Clause) -> Comprehension {
        if let (Clause::For(own), Clause::For(row)) = (fold.clauses.remove(0).0, shared) {
            let (rest, row) = (self.close(&fold), self.terms.var(row));
            let rest = self.terms.substitute(rest, &[(own, row)]);
            (fold.clauses, fold.body) = self.reopen(rest, &fold.monoid, !fold.clauses.is_empty());
        }
        fold
    }
}
