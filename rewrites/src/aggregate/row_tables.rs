//! Work in a scan of a join that belongs to a small table's row is done once for each of its rows.
//!
//! This serves what cannot be pushed down, such as a sum with a sigmoid or a distance in it.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use rw_ir::{Clause, Comprehension, Mark, Monoid, Op, Prim, Risk, TermId, Type};

use super::owners::{Owner, Scan};
use crate::Rewriter;
use crate::rewriter::{MOST_CELLS, operator_work};

/// The least work that is worth a table.
const LEAST_WORK: f64 = 5.0;

impl Rewriter<'_> {
    pub fn work_per_owner(&mut self, root: TermId) -> TermId {
        self.rewrite_hot(root, |this, term| this.spread_weights(term).or_else(|| this.memoise_rows(term)))
    }

    fn memoise_rows(&mut self, term: TermId) -> Option<TermId> {
        let (fold, scan) = self.open_scan(term)?;
        let body = self.with_row_tables(fold.body, &scan);
        (body != fold.body).then_some(())?;
        let after = self.close_scan(term, &Comprehension { body, ..fold });
        // The tables also have the rows that join nothing.
        let after = if self.terms.risk(term) == Risk::Fault { self.with_fallback(after, term) } else { after };
        self.step("memoise_by_row", term, after)
    }

    pub(super) fn with_row_tables(&mut self, term: TermId, scan: &Scan) -> TermId {
        self.with_tables_in(term, scan, &mut FxHashMap::default())
    }

    fn with_tables_in(&mut self, term: TermId, scan: &Scan, done: &mut FxHashMap<TermId, TermId>) -> TermId {
        if !self.terms.mentions_any(term, &scan.rows) || *self.terms.op(term) == Op::Mark(Mark::Cold) {
            return term;
        }
        if let Some(&result) = done.get(&term) {
            return result;
        }
        let result = self.split_series(term, scan).or_else(|| self.row_table(term, scan)).unwrap_or_else(|| {
            let args = self.terms.args(term).to_vec();
            let args = args.into_iter().map(|arg| self.with_tables_in(arg, scan, done)).collect_vec();
            self.terms.with_args(term, &args)
        });
        done.insert(term, result);
        result
    }

    fn row_table(&mut self, term: TermId, scan: &Scan) -> Option<TermId> {
        if !matches!(self.terms.ty(term), Type::Real | Type::Int | Type::Bool) {
            return None;
        }
        let owner = *self.owners_of(term, scan).first().filter(|_| !self.may_run_long(term, &scan.rows))?;
        let parts = self.dependent_parts(term, &scan.rows);
        let work = |&part: &TermId| match self.terms.op(part) {
            Op::Cell(_) | Op::At => 1.0,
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
        let cells: f64 =
            inner.iter().map(|&var| self.feature_count(var).map_or(f64::INFINITY, |count| count as f64)).product();
        if cells * self.size(owner.count) > MOST_CELLS {
            return None;
        }
        self.sort_by_nesting(&mut inner);
        let (var, element) = self.for_each_row(&[term], owner, scan);
        let table = self.tabulate(&[&[var], inner.as_slice()].concat(), element[0]);
        self.name_per(table, "", owner);
        let values = self.terms.at(table, owner.row);
        Some(self.look_up(values, &inner))
    }

    /// A sum over features, as one partial sum for each owner, and then one for each owner of those.
    fn split_series(&mut self, term: TermId, scan: &Scan) -> Option<TermId> {
        let series = self
            .terms
            .comprehension(term)
            .filter(|fold| fold.monoid == Monoid::Add && *self.terms.ty(term) == Type::Real)?;
        let [(Clause::For(feature), _)] = series.clauses[..] else { return None };
        let mut parts = self.instances(series.body, &[feature])?;
        let owned = self.by_owner(&parts, scan, <[_]>::first);
        (owned.len() > 1 && owned.iter().any(|(owner, values)| owner.is_some() && values.len() > 1)).then_some(())?;
        for choose in [<[Owner]>::first, <[Owner]>::last] {
            for values in self.by_owner(&std::mem::take(&mut parts), scan, choose).into_values() {
                let part = self.chain(Prim::Add, &values.into_iter().map(|(_, value)| value).collect_vec())?;
                parts.push(self.row_table(part, scan).unwrap_or(part));
            }
        }
        self.chain(Prim::Add, &parts)
    }

    /// A stored list of vectors becomes one column for each position, which is only as long as its owner's table.
    pub fn store_by_owner(&mut self, list: TermId) -> Option<TermId> {
        let (Op::Build(..), &[_, vector]) = self.terms.view(list) else { return None };
        self.terms.ty(vector).element().filter(|element| element.is_scalar())?;
        let (fold, scan) = self.open_scan(list)?;
        let values = self.elements_of(fold.body).filter(|_| !self.may_run_long(fold.body, &scan.rows))?;
        let owned = self.by_owner(&values, &scan, <[_]>::first);
        owned.keys().flatten().next()?;
        let own_row = self.terms.var(scan.rows[0]);
        let (mut columns, mut numbers, mut rows) = (values.clone(), vec![0; values.len()], Vec::new());
        for (owner, values) in owned {
            for (at, value) in values {
                numbers[at] = rows.len();
                columns[at] = match owner {
                    Some(owner) => self.column_of(value, owner, &fold, &scan),
                    None => self.tabulate(&scan.rows, value),
                };
            }
            rows.push(owner.map_or(own_row, |owner| owner.row));
        }
        // A literal count would give a column a type of its own.
        columns.iter().map(|&column| self.terms.ty(column)).all_equal().then_some(())?;
        let (feature, column) = self.rolled(&columns);
        self.name(self.terms.args(column)[0], "columns");
        let (position, rows) = (self.terms.var(feature), self.terms.fixed_list(&rows));
        let number = self.constant_at(&numbers, position);
        let row = self.terms.at(rows, number);
        let value = self.terms.at(column, row);
        let vector = self.tabulate(&[feature], value);
        let body = self.terms.add(Op::Cast(self.terms.ty(fold.body).clone()), &[vector]);
        let after = self.close_scan(list, &Comprehension { body, ..fold });
        self.step("memoise_by_row", list, after)
    }

    /// A value for each row of its owner's table. If one of them fails, only the rows that the scan reaches have one.
    fn column_of(&mut self, value: TermId, owner: Owner, fold: &Comprehension, scan: &Scan) -> TermId {
        let (var, element) = self.for_each_row(&[value], owner, scan);
        let column = self.tabulate(&[var], element[0]);
        self.name_per(column, "", owner);
        if self.terms.risk(value) != Risk::Fault {
            return column;
        }
        let (row, reached) = (self.terms.var(var), self.set_of(owner.row, &fold.clauses));
        let found = self.terms.add(Op::Get, &[reached, row]);
        let (is_reached, zero) = (self.terms.add(Op::IsSome, &[found]), self.terms.zero(self.terms.ty(value).clone()));
        let element = self.terms.if_else(is_reached, element[0], zero);
        let sparing = self.tabulate(&[var], element);
        self.with_fallback(column, sparing)
    }
}
