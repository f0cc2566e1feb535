//! Loops over positions, shown again as loops over rows, elements and features: `x[f] for x in Q for f in F`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Doc, Joins, Printer, selector, text};
use crate::{Clause, Comprehension, Monoid, Name, Op, Prim, TermId, Terms, Var};

/// A list that the user made of several others, and named.
struct Join {
    name: Name,
    /// What loops over it call its rows.
    row: Name,
    clauses: Vec<(Clause, TermId)>,
    record: TermId,
}

/// What the variables in scope stand for. A plan is shown with none of this, since it says how things are stored.
#[derive(Default)]
pub(super) struct Rows {
    is_wanted: bool,
    joins: Vec<Join>,
    /// For a variable of a join's clauses: that join, and the variable that has its row's name.
    joined: FxHashMap<Var, (usize, Var)>,
    /// For a variable whose name stands for its element: that element's list.
    lists: FxHashMap<Var, TermId>,
    /// The variables over tables that are shown as row numbers, since they are also used as such.
    numbers: FxHashSet<Var>,
}

/// The clauses of a list, and its element.
fn listing(terms: &Terms, list: TermId) -> Option<(Comprehension, TermId)> {
    let fold = terms.comprehension(list).filter(|fold| fold.monoid == Monoid::Concat)?;
    let (Op::List(_), &[element]) = terms.view(fold.body) else { return None };
    Some((fold, element))
}

impl Rows {
    pub fn new(terms: &Terms, joins: Joins) -> Rows {
        let join = |(list, name): (TermId, &Name)| {
            let (fold, record) = listing(terms, list)?;
            (fold.variables().len() > 1 && matches!(terms.op(record), Op::Record(_))).then_some(())?;
            let row = terms.element_name(list).cloned().unwrap_or("x".into());
            Some(Join { name: name.clone(), row, clauses: fold.clauses, record })
        };
        let mut joins: Vec<_> = terms.named().filter(|_| joins == Joins::ByName).filter_map(join).collect();
        joins.sort_by_key(|join| (std::cmp::Reverse(join.clauses.len()), join.record, join.name.clone()));
        Rows { is_wanted: true, joins, ..Rows::default() }
    }

    pub fn forget(&mut self, var: Var) {
        self.joined.remove(&var);
        self.lists.remove(&var);
        self.numbers.remove(&var);
    }
}

impl Printer<'_> {
    /// One clause for a named join that these start with, and those that are left.
    pub(super) fn over_join<'c>(
        &mut self,
        binder: TermId,
        clauses: &'c [(Clause, TermId)],
    ) -> Option<(Doc, &'c [(Clause, TermId)])> {
        let own_name = self.terms.term_name(binder);
        let fits = |join: &Join| clauses.starts_with(&join.clauses) && own_name != Some(&join.name);
        let at = self.rows.joins.iter().position(fits)?;
        let Join { name, row, clauses: own, .. } = &self.rows.joins[at];
        let (name, row, (own, rest)) = (name.clone(), row.clone(), clauses.split_at(own.len()));
        let vars: Vec<_> = own.iter().filter_map(|(clause, _)| clause.variable()).collect();
        self.rows.joined.extend(vars.iter().map(|&var| (var, (at, vars[0]))));
        Some((text(format!("for {} in {name}", self.call_by(vars[0], &row))), rest))
    }

    /// A clause over features, or over a list whose positions are used only to read it.
    pub(super) fn over_list(&mut self, binder: TermId, var: Var, count: TermId) -> Option<Doc> {
        let terms = self.terms;
        if let Some(list) = self.features(var) {
            let source = terms.term_name(list).map_or_else(|| self.expression(list), |name| text(name.as_ref()));
            self.rows.lists.insert(var, list);
            return Some(text(format!("for {} in ", self.name(var))).append(source));
        }
        self.rows.is_wanted.then_some(())?;
        let only_reads = |part| match (terms.view(part), terms.view(count)) {
            ((Op::At, &[own, _]), (Op::Len, &[list])) if own == list => true,
            ((Op::Cell(column), _), (Op::Rows(table), _)) if column.table == *table => true,
            ((_, args), _) => args.iter().all(|&arg| terms.as_var(arg) != Some(var)),
        };
        let parts = terms.reachable_through(binder, |part| part == binder || terms.mentions(part, var));
        if !parts.into_iter().filter(|&part| terms.mentions(part, var)).all(only_reads) {
            self.rows.numbers.insert(var);
            return Some(text(format!("for {} in ", self.name(var))).append(self.call("range", &[count])));
        }
        let (Op::Len, &[list]) = terms.view(count) else { return None };
        let source = self.expression(list);
        self.rows.lists.insert(var, list);
        if let Some((join, _)) = self.row_numbers(list) {
            self.call_by(var, &self.rows.joins[join].row.clone());
        }
        Some(text(format!("for {} in ", self.name(var))).append(source))
    }

    pub(super) fn is_row_number(&self, var: Var) -> bool {
        self.rows.numbers.contains(&var)
    }

    /// The list of names that a variable goes through.
    pub(super) fn features(&self, var: Var) -> Option<TermId> {
        let list = self.terms.features_of(self.as_written(var)).filter(|_| self.rows.is_wanted)?;
        (self.terms.as_int(self.terms.bound_of(var)?)? as usize == self.terms.args(list).len()).then_some(list)
    }

    /// For a list that keeps the row numbers of a named join: that join, and the tuple of its variables.
    fn row_numbers(&self, list: TermId) -> Option<(usize, TermId)> {
        let (fold, numbers) = listing(self.terms, list).filter(|&(_, element)| *self.terms.op(element) == Op::Tuple)?;
        Some((self.rows.joins.iter().position(|join| join.clauses == fold.clauses)?, numbers))
    }

    /// As in `x`, `x.price` and `x[f]`.
    pub(super) fn read_of_row(&mut self, term: TermId) -> Option<String> {
        self.rows.is_wanted.then_some(())?;
        if let Some((var, _)) = self.element(term) {
            return Some(self.name(var));
        }
        if let Some((row, field)) = self.field_of_row(term) {
            return Some(self.name(row) + &selector(&field));
        }
        let (Op::At | Op::Index, &[list, position]) = self.terms.view(term) else { return None };
        let (feature, (Op::List(_), values)) = (self.terms.as_var(position)?, self.terms.view(list)) else {
            return None;
        };
        let names = self.terms.args(self.features(feature)?);
        let (row, _) = self.field_of_row(values[0])?;
        let is_field = |(&value, &name)| {
            self.field_of_row(value).is_some_and(|(own, field)| own == row && *self.terms.op(name) == Op::Text(field))
        };
        (values.len() == names.len() && values.iter().zip(names).all(is_field)).then_some(())?;
        Some(format!("{}[{}]", self.name(row), self.name(feature)))
    }

    /// The variable whose name stands for an element, and the element's list.
    fn element(&self, term: TermId) -> Option<(Var, TermId)> {
        let (Op::At, &[list, position]) = self.terms.view(term) else { return None };
        let var = self.terms.as_var(position)?;
        (self.rows.lists.get(&var) == Some(&list)).then_some((var, list))
    }

    /// The variable that names a row, and the field that is read from it.
    fn field_of_row(&self, term: TermId) -> Option<(Var, Name)> {
        let terms = self.terms;
        let (column, position) = match terms.view(term) {
            (Op::Prim(Prim::IntToReal) | Op::Unwrap, &[value]) => return self.field_of_row(value),
            (&Op::Field(position), &[whole]) => {
                let crate::Type::Record(fields) = terms.ty(whole) else { return None };
                return Some((self.element(whole)?.0, fields[position].0.clone()));
            }
            (&Op::Cell(column), &[position]) => (column, position),
            _ => return None,
        };
        let own_name = terms.column(column).name.clone();
        let (row, join, position) = match terms.view(position) {
            (Op::Var(var), _) if let Some(&(join, row)) = self.rows.joined.get(var) => (row, join, position),
            (&Op::Var(var), _) if !self.is_row_number(var) => {
                return (*terms.op(terms.bound_of(var)?) == Op::Rows(column.table)).then_some((var, own_name));
            }
            (&Op::Field(table), &[numbers]) => {
                let (row, list) = self.element(numbers)?;
                let (join, numbers) = self.row_numbers(list)?;
                (row, join, terms.args(numbers)[table])
            }
            _ => return None,
        };
        let (Op::Record(names), fields) = terms.view(self.rows.joins[join].record) else { return None };
        let field = fields.iter().position(|&field| terms.view(field) == (&Op::Cell(column), &[position]));
        Some((row, field.map_or(own_name, |at| names[at].clone())))
    }
}
