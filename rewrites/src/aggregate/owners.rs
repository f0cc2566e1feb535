//! Work in a scan of a join that belongs to a small table's row is done once for each of its rows.
//!
//! These rules serve the sums that cannot be pushed down, such as those with a sigmoid or a distance in them. They
//! find a value's owner from the cells that it reads, so they work on a join and on a list of its row numbers alike.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use rw_ir::{Clause, Comprehension, Mark, Monoid, Op, Prim, Risk, TableId, TermId, Terms, Type, Var};

use crate::Rewriter;
use crate::rewriter::{MOST_CELLS, operator_work};

/// A table is small if the scan meets each of its rows this often.
const REPEATS: f64 = 4.0;
/// The least work that is worth a table, and the most features that are taken apart.
const LEAST_WORK: f64 = 5.0;
const MOST_UNROLLED: usize = 256;

/// A row of a small table, as the scan reaches it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Owner {
    table: TableId,
    row: TermId,
}

/// Values, each with its position. Those of no small table are under `None`.
type ByOwner = IndexMap<Option<Owner>, Vec<(usize, TermId)>>;

pub(super) struct Scan {
    pub rows: Vec<Var>,
    /// The variables from outside it that no loop inside it shadows.
    pub outer: Vec<Var>,
    /// For each of `rows`, how often a value that depends on no later one is computed.
    turns: Vec<f64>,
}

impl Rewriter<'_> {
    pub fn work_per_owner(&mut self, root: TermId) -> TermId {
        self.rewrite_hot(root, |this, term| this.spread_weights(term).or_else(|| this.memoise_rows(term)))
    }

    /// A fold or list over rows, with fresh variables.
    pub(super) fn open_scan(&mut self, term: TermId) -> Option<(Comprehension, Scan)> {
        let fold = match self.terms.view(term) {
            (&Op::Build(var, _), &[count, element]) => {
                let fresh = self.terms.fresh_index(count, &self.terms.var_name(var).clone());
                let position = self.terms.var(fresh);
                let body = self.terms.substitute(element, &[(var, position)]);
                Comprehension { monoid: Monoid::Concat, clauses: vec![(Clause::For(fresh), count)], body }
            }
            _ => self.terms.open_fold(term)?,
        };
        let (rows, passes) = (fold.variables(), self.passes(&fold.clauses));
        let later_loops = fold.clauses.iter().positions(|(clause, _)| *clause != Clause::If).skip(1);
        let turns = later_loops.chain([fold.clauses.len()]).map(|at| passes[at]).collect();
        rows.iter().find(|&&var| self.feature_count(var).is_none())?;
        let inside = self.dependent_parts(fold.body, &rows).into_iter().flat_map(|part| self.terms.op(part).binders());
        let inner = inside.map(|(var, _)| var).collect_vec();
        let outer = self.terms.free(term).iter().copied().filter(|var| !inner.contains(var)).collect();
        Some((fold, Scan { rows, outer, turns }))
    }

    /// The inverse of [`Self::open_scan`].
    pub(super) fn close_scan(&mut self, opened: TermId, fold: &Comprehension) -> TermId {
        match (self.terms.op(opened).clone(), fold.clauses[0]) {
            (Op::Build(_, extent), (Clause::For(var), count)) => {
                self.terms.add(Op::Build(var, extent), &[count, fold.body])
            }
            _ => self.close(fold),
        }
    }

    fn memoise_rows(&mut self, term: TermId) -> Option<TermId> {
        let (fold, scan) = self.open_scan(term)?;
        let body = self.with_row_tables(fold.body, &scan, &mut FxHashMap::default());
        (body != fold.body).then_some(())?;
        let after = self.close_scan(term, &Comprehension { body, ..fold });
        // The tables also have the rows that join nothing.
        let after = if self.terms.risk(term) == Risk::Fault { self.with_fallback(after, term) } else { after };
        self.step("memoise_by_row", term, after)
    }

    fn with_row_tables(&mut self, term: TermId, scan: &Scan, done: &mut FxHashMap<TermId, TermId>) -> TermId {
        if !self.terms.mentions_any(term, &scan.rows) || *self.terms.op(term) == Op::Mark(Mark::Cold) {
            return term;
        }
        if let Some(&result) = done.get(&term) {
            return result;
        }
        let result = self.row_table(term, scan).or_else(|| self.split_series(term, scan)).unwrap_or_else(|| {
            let args = self.terms.args(term).to_vec();
            let args = args.into_iter().map(|arg| self.with_row_tables(arg, scan, done)).collect_vec();
            self.terms.with_args(term, &args)
        });
        done.insert(term, result);
        result
    }

    /// The one row of a small table whose cells a term reads.
    fn owner(&self, term: TermId, scan: &Scan) -> Option<Owner> {
        let is_cell = |part| matches!(self.terms.op(part), Op::Cell(_));
        let parts =
            self.terms.reachable_through(term, |part| self.terms.mentions_any(part, &scan.rows) && !is_cell(part));
        let mut owners = Vec::new();
        for part in parts.into_iter().filter(|&part| self.terms.mentions_any(part, &scan.rows)) {
            match self.terms.view(part) {
                (Op::Cell(column), &[row]) => owners.push(Owner { table: column.table, row }),
                (Op::Var(_), _) => return None,
                _ => {}
            }
        }
        let owner = owners.into_iter().all_equal_value().ok()?;
        let is_known = |var| scan.rows.contains(var) || scan.outer.contains(var);
        let turns = scan.turns[self.owners(owner.row, &scan.rows).pop()?];
        let is_small = self.estimator.statistics.row_count(owner.table) as f64 * REPEATS <= turns;
        (is_small && self.terms.free(owner.row).iter().all(is_known)).then_some(owner)
    }

    /// A term with its owner's row replaced.
    fn at_row(&mut self, term: TermId, owner: Owner, row: TermId, scan: &Scan) -> TermId {
        let depends = |terms: &Terms, part| terms.mentions_any(part, &scan.rows);
        self.rewrite(term, depends, |_, original, _| (original == owner.row).then_some(row))
    }

    fn row_table(&mut self, term: TermId, scan: &Scan) -> Option<TermId> {
        if !matches!(self.terms.ty(term), Type::Real | Type::Int | Type::Bool) {
            return None;
        }
        let owner = self.owner(term, scan).filter(|_| !self.may_run_long(term, &scan.rows))?;
        let parts = self.dependent_parts(term, &scan.rows);
        let work = |&part: &TermId| match self.terms.op(part) {
            Op::Cell(_) => 1.0,
            op if op.loops() => LEAST_WORK,
            op => operator_work(op),
        };
        let of_row = self.dependent_parts(owner.row, &scan.rows);
        if parts.iter().filter(|part| !of_row.contains(part)).map(work).sum::<f64>() < LEAST_WORK {
            return None;
        }
        // The loops between the scan and the term are further dimensions of the table. So are those over features around
        // the scan, since a shared scan moves them inside itself, where the table would be made for each row.
        let features = self.feature_variables(term, &scan.rows);
        let mut inner = self
            .terms
            .free(term)
            .iter()
            .copied()
            .filter(|var| !scan.rows.contains(var) && (!scan.outer.contains(var) || features.contains(var)))
            .collect_vec();
        let count = self.terms.add(Op::Rows(owner.table), &[]);
        let cells: f64 =
            inner.iter().map(|&var| self.feature_count(var).map_or(f64::INFINITY, |count| count as f64)).product();
        if cells * self.size(count) > MOST_CELLS {
            return None;
        }
        self.sort_by_nesting(&mut inner);
        let var = self.terms.fresh_index(count, "row");
        let row = self.terms.var(var);
        let element = self.at_row(term, owner, row, scan);
        let table = self.tabulate(&[&[var], inner.as_slice()].concat(), element);
        self.name(table, &format!("per_{}", self.terms.schema(owner.table).name));
        let values = self.terms.at(table, owner.row);
        Some(self.look_up(values, &inner))
    }

    /// The values of a term for each value of a feature variable, with their positions, by owner.
    fn by_owner(&mut self, term: TermId, feature: Var, scan: &Scan) -> Option<ByOwner> {
        let count = self.feature_count(feature).filter(|&count| count <= MOST_UNROLLED)?;
        let mut owned: IndexMap<_, Vec<_>> = IndexMap::new();
        for at in 0..count {
            let element = self.specialise(term, &[feature], &[at]);
            owned.entry(self.owner(element, scan)).or_default().push((at, element));
        }
        owned.iter().any(|(owner, elements)| owner.is_some() && elements.len() > 1).then_some(owned)
    }

    /// A sum over features, as one partial sum for each owner.
    fn split_series(&mut self, term: TermId, scan: &Scan) -> Option<TermId> {
        let series = self
            .terms
            .comprehension(term)
            .filter(|fold| fold.monoid == Monoid::Add && *self.terms.ty(term) == Type::Real)?;
        let [(Clause::For(feature), _)] = series.clauses[..] else { return None };
        let mut parts = Vec::new();
        for elements in self.by_owner(series.body, feature, scan)?.into_values() {
            let part = self.chain(Prim::Add, &elements.into_iter().map(|(_, element)| element).collect_vec())?;
            parts.push(self.row_table(part, scan).unwrap_or(part));
        }
        self.chain(Prim::Add, &parts)
    }

    /// `sum(w(x) * x[f] …)` for each feature `f`: the weights are summed by each small table's row first, and only
    /// then multiplied by its features.
    fn spread_weights(&mut self, term: TermId) -> Option<TermId> {
        if *self.terms.ty(term) != Type::Real {
            return None;
        }
        let (fold, scan) = self.open_scan(term).filter(|(fold, _)| fold.monoid == Monoid::Add)?;
        let in_clauses = fold.clauses.iter().flat_map(|&(_, operand)| self.terms.free(operand)).copied().collect_vec();
        let [feature] = self.feature_variables(term, &in_clauses)[..] else { return None };
        let (values, weights): (Vec<_>, Vec<_>) = self
            .operands_of(Prim::Mul, fold.body)
            .into_iter()
            .partition(|&factor| self.terms.mentions(factor, feature));
        let (value, weight) = (self.chain(Prim::Mul, &values)?, self.chain(Prim::Mul, &weights)?);
        let owned = self.by_owner(value, feature, &scan)?;
        let weight = self.with_row_tables(weight, &scan, &mut FxHashMap::default());
        let mut sums = vec![term; self.feature_count(feature)?];
        for (owner, elements) in owned {
            let (positions, values): (Vec<_>, Vec<_>) = elements.into_iter().unzip();
            let totals = match owner.filter(|_| values.len() > 1) {
                Some(owner) => self.weighted_by_row(&fold, weight, &values, owner, &scan),
                None => self.weighted(&fold.clauses, weight, &values),
            };
            for (offset, position) in positions.into_iter().enumerate() {
                let offset = self.terms.int(offset as i64);
                sums[position] = self.terms.at(totals, offset);
            }
        }
        let sums = self.terms.fixed_list(&sums);
        let after = self.look_up(sums, &[feature]);
        let after = if self.is_risky(term) { self.with_fallback(after, term) } else { after };
        self.step("spread", term, after)
    }

    /// The sums of each value times the weight, as a list.
    fn weighted(&mut self, clauses: &[(Clause, TermId)], weight: TermId, values: &[TermId]) -> TermId {
        let products = values.iter().map(|&value| self.terms.prim(Prim::Mul, &[weight, value])).collect_vec();
        let products = self.terms.fixed_list(&products);
        self.terms.fold(Monoid::Add.each(), clauses, products)
    }

    fn weighted_by_row(
        &mut self,
        fold: &Comprehension,
        weight: TermId,
        values: &[TermId],
        owner: Owner,
        scan: &Scan,
    ) -> TermId {
        let entry = self.terms.add(Op::Entry, &[owner.row, weight]);
        let weights = self.terms.fold(Monoid::Add.by_key(), &fold.clauses, entry);
        self.name(weights, &format!("weight_per_{}", self.terms.schema(owner.table).name));
        let count = self.terms.add(Op::Rows(owner.table), &[]);
        let var = self.terms.fresh_index(count, "row");
        let row = self.terms.var(var);
        let found = self.terms.add(Op::Get, &[weights, row]);
        let [is_found, weight] = [Op::IsSome, Op::Unwrap].map(|op| self.terms.add(op, &[found]));
        let values = values.iter().map(|&value| self.at_row(value, owner, row, scan)).collect_vec();
        self.weighted(&[(Clause::For(var), count), (Clause::If, is_found)], weight, &values)
    }
}
