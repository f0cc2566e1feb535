//! Lists that need not be built, or not in full.

use itertools::Itertools;
use rw_ir::{Clause, Comprehension, Extent, Fault, Monoid, Op, Prim, Role, TermId, Type, Var};

use crate::Rewriter;
use crate::rewriter::operator_work;

/// The most work in one value that is repeated rather than stored.
const CHEAP: f64 = 4.0;
/// A list that is this many times shorter than another is likely to stay in the cache while that is read.
const SHORTER: f64 = 2.0;

/// A fold's element, as what is stored and what is made from that.
pub(crate) struct RowNumbers {
    /// A list of the values of `vars` alone.
    pub single: TermId,
    vars: Vec<Var>,
    element: TermId,
}

/// Whether a type is one that row numbers have.
fn is_ints(ty: &Type) -> bool {
    *ty == Type::Int || matches!(ty, Type::Tuple(fields) if fields.iter().all(is_ints))
}

impl Rewriter<'_> {
    pub(super) fn inline_cheap_element(&mut self, term: TermId) -> Option<TermId> {
        let (op @ (Op::At | Op::Index), &[list, position]) = self.terms.view(term) else { return None };
        let (&Op::Build(var, _), &[count, element]) = self.terms.view(list) else {
            let is_checked = *op == Op::Index;
            let only = if is_checked { self.only_element(list, position) } else { None };
            return only.or_else(|| self.element_of_branches(list, position));
        };
        if !self.is_cheap(element, &[var]) || self.saves_scattered_reads(list, position) {
            return None;
        }
        if *op == Op::At {
            return Some(self.terms.substitute(element, &[(var, position)]));
        }
        let zero = self.terms.int(0);
        let bounds = [self.terms.prim(Prim::Le, &[zero, position]), self.terms.prim(Prim::Lt, &[position, count])];
        let in_range = self.terms.and(bounds[0], bounds[1]);
        let checked = |this: &mut Self, value| {
            let failure = Op::Fail(Fault::IndexOutOfRange, this.terms.ty(value).clone());
            let failure = this.terms.add(failure, &[position, count]);
            this.terms.if_else(in_range, value, failure)
        };
        // The position is checked as well as the element, since reads that cannot fail may move above a test.
        let position = checked(self, position);
        let element = self.terms.substitute(element, &[(var, position)]);
        Some(checked(self, element))
    }

    /// Whether each of a list's numbers comes from several places in memory, and is read at a position from the data.
    /// Those reads miss the cache, so one is better than several.
    fn saves_scattered_reads(&self, list: TermId, position: TermId) -> bool {
        let (&Op::Build(var, _), &[count, element]) = self.terms.view(list) else { return false };
        let is_read = |&part: &TermId| matches!(self.terms.op(part), Op::At | Op::Index | Op::Cell(_));
        *self.terms.ty(element) == Type::Real
            && self.terms.as_int(count).is_none()
            && is_read(&position)
            && self.dependent_parts(element, &[var]).into_iter().filter(is_read).count() > 1
            && SHORTER * self.estimator.evaluations(&self.terms, self.terms.free(position)) >= self.size(count)
    }

    /// An element of one of two lists of records, neither of which is then built.
    fn element_of_branches(&mut self, list: TermId, position: TermId) -> Option<TermId> {
        let (Op::If, &[test, a, b]) = self.terms.view(list) else { return None };
        self.is_view(list).then_some(())?;
        let [a, b] = [a, b].map(|branch| self.terms.add(Op::Index, &[branch, position]));
        Some(self.terms.if_else(test, a, b))
    }

    /// Whether a list's elements are records that are cheap to make.
    pub(super) fn is_view(&self, list: TermId) -> bool {
        let is_of_records = self.terms.ty(list).element().is_some_and(|element| element.fields().count() > 1);
        is_of_records
            && match self.terms.view(list) {
                (Op::If, &[_, a, b]) => self.is_view(a) && self.is_view(b),
                (&Op::Build(var, _), &[_, element]) => self.is_cheap(element, &[var]),
                (Op::Cast(_), &[inner]) => self.is_view(inner),
                (op, elements) => matches!(op, Op::Zero(_) | Op::List(_)) && elements.len() <= 1,
            }
    }

    pub(super) fn row_length(&mut self, term: TermId) -> Option<TermId> {
        let (Op::Len, &[row]) = self.terms.view(term) else { return None };
        let (Op::At, &[matrix, _]) = self.terms.view(row) else { return None };
        let (&Op::Build(var, _), &[_, element]) = self.terms.view(matrix) else { return None };
        let (Op::Build(..), &[count, _]) = self.terms.view(element) else { return None };
        (!self.terms.mentions(count, var)).then_some(count)
    }

    pub(super) fn no_copy(&mut self, term: TermId) -> Option<TermId> {
        let terms = &self.terms;
        let whole = match terms.view(term) {
            (&Op::Build(var, _), &[count, element]) => {
                let (Op::At, &[list, position]) = terms.view(element) else { return None };
                let is_all = terms.ty(list).length().is_some() || terms.view(count) == (&Op::Len, &[list]);
                (is_all && terms.as_var(position) == Some(var) && !terms.mentions(list, var)).then_some(list)?
            }
            (Op::Tuple | Op::Record(_), fields) => {
                let whole = *terms.args(*fields.first()?).first()?;
                fields
                    .iter()
                    .enumerate()
                    .all(|(at, &field)| terms.view(field) == (&Op::Field(at), &[whole]))
                    .then_some(whole)?
            }
            _ => return None,
        };
        (terms.ty(whole) == terms.ty(term)).then_some(whole)
    }

    /// Whether each scalar in a value takes little work, given these variables.
    fn is_cheap(&self, value: TermId, vars: &[Var]) -> bool {
        match self.terms.view(value) {
            _ if !self.terms.mentions_any(value, vars) => true,
            (Op::Record(_) | Op::Tuple | Op::List(_) | Op::Some | Op::Cast(_), parts) => {
                parts.iter().all(|&part| self.is_cheap(part, vars))
            }
            (&Op::Build(inner, _), &[count, element]) => {
                self.is_cheap(count, vars) && self.is_cheap(element, &[vars, &[inner]].concat())
            }
            (Op::At, &[list, position]) if matches!(self.terms.op(list), Op::List(_)) => {
                self.is_cheap(list, vars) && self.is_cheap(position, vars)
            }
            _ => {
                let parts = self.dependent_parts(value, vars);
                let ops = || parts.iter().map(|&part| self.terms.op(part));
                !ops().any(Op::loops) && ops().map(operator_work).sum::<f64>() <= CHEAP
            }
        }
    }

    /// A list that a fold makes one element at a time, with that element as the body.
    pub fn open_list(&mut self, list: TermId) -> Option<Comprehension> {
        let (Op::Fold(Monoid::Concat, _), &[.., body]) = self.terms.view(list) else { return None };
        let (Op::List(_), [_]) = self.terms.view(body) else { return None };
        let fold = self.terms.open_fold(list)?;
        Some(Comprehension { body: self.terms.args(fold.body)[0], ..fold })
    }

    pub(super) fn keep_row_numbers(&mut self, term: TermId) -> Option<TermId> {
        let list = self.open_list(term)?;
        let rows = self.row_numbers(&list)?;
        Some(self.view_of_numbers(term, &list, &rows))
    }

    /// Row numbers that are all read from one position of a far shorter list are stored as that position.
    pub(super) fn keep_fewer_numbers(&mut self, term: TermId) -> Option<TermId> {
        self.terms.ty(term).element().filter(|&ty| is_ints(ty) && ty.fields().count() > 1)?;
        let list = self.open_list(term).filter(|list| *self.terms.op(list.body) == Op::Tuple)?;
        let (vars, fields) = (list.variables(), self.terms.args(list.body).to_vec());
        let source = |field| {
            let (Op::Field(_), &[read]) = self.terms.view(field) else { return None };
            let (Op::At, &[source, position]) = self.terms.view(read) else { return None };
            let is_short = !self.terms.mentions_any(source, &vars) && self.size(source) * SHORTER <= self.size(term);
            is_short.then_some((source, position))
        };
        let sources: Vec<_> = fields.iter().map(|&field| source(field)).collect();
        let number = |(&field, source): (&TermId, &Option<_>)| source.map_or(field, |(_, position)| position);
        let numbers: Vec<_> = fields.iter().zip(&sources).map(number).collect();
        let stored: Vec<_> = numbers.iter().copied().unique().collect();
        (stored.len() < fields.len() && sources.iter().any(Option::is_some)).then_some(())?;

        let stand_ins: Vec<_> =
            stored.iter().map(|&value| self.terms.fresh(Role::Let { value }, "row".into())).collect();
        let mut parts = Vec::new();
        for ((field, source), number) in fields.into_iter().zip(sources).zip(numbers) {
            let number = self.terms.var(stand_ins[stored.iter().position(|&own| own == number)?]);
            let read = source.map(|(source, _)| self.terms.at(source, number));
            parts.push(read.map_or(number, |read| self.terms.with_args(field, &[read])));
        }
        let (row, element) = (self.key(&stored), self.terms.tuple(&parts));
        let rows = RowNumbers { single: self.terms.add(Op::List(Extent::Any), &[row]), vars: stand_ins, element };
        Some(self.view_of_numbers(term, &list, &rows))
    }

    fn view_of_numbers(&mut self, term: TermId, list: &Comprehension, rows: &RowNumbers) -> TermId {
        let numbers = self.terms.fold(Monoid::Concat, &list.clauses, rows.single);
        self.terms.inherit_name(numbers, term);
        self.name(numbers, "kept");
        self.elements_at(numbers, rows)
    }

    /// `None` if the fold's body is better stored than made again from its row numbers.
    pub fn row_numbers(&mut self, fold: &Comprehension) -> Option<RowNumbers> {
        // One scalar is no wider than its row number, and is then read in order.
        let ty = self.terms.ty(fold.body);
        if ty.is_scalar() || is_ints(ty) || !self.is_cheap(fold.body, &fold.variables()) {
            return None;
        }
        let (mut vars, mut rows, mut element) = (fold.variables(), Vec::new(), fold.body);
        for var in &mut vars {
            rows.push(self.terms.var(*var));
            // A position in a list of row numbers would be one more step to the cells.
            let (Op::Len, &[list]) = self.terms.view(self.terms.bound_of(*var)?) else { continue };
            let earlier = self.look_up(list, &[*var]);
            let stand_in = self.terms.fresh(Role::Let { value: earlier }, "rows".into());
            let read = self.terms.var(stand_in);
            let direct = self.replace(element, *var, earlier, read);
            if is_ints(self.terms.ty(earlier)) && !self.terms.mentions(direct, *var) {
                (*rows.last_mut()?, *var, element) = (earlier, stand_in, direct);
            }
        }
        let row = self.key(&rows);
        Some(RowNumbers { single: self.terms.add(Op::List(Extent::Any), &[row]), vars, element })
    }

    /// The elements, made from a list of their row numbers.
    pub fn elements_at(&mut self, numbers: TermId, rows: &RowNumbers) -> TermId {
        let count = self.terms.length(numbers);
        let var = self.terms.fresh_index(count, "row");
        let row = self.look_up(numbers, &[var]);
        let number = |(at, &var)| (var, if rows.vars.len() == 1 { row } else { self.terms.field(row, at) });
        let mapping: Vec<_> = rows.vars.iter().enumerate().map(number).collect();
        let element = self.terms.substitute(rows.element, &mapping);
        self.terms.add(Op::Build(var, Extent::Any), &[count, element])
    }

    /// Turns each `len` of a filtered list into a sum, except where it bounds a loop, which may yet be fused.
    pub fn count_by_summing(&mut self, root: TermId) -> TermId {
        let checked_length = |term| match self.terms.view(term) {
            (Op::Fail(Fault::LengthsDiffer, _), lengths) => lengths.to_vec(),
            _ => Vec::new(),
        };
        let zipped: Vec<_> = self.terms.reachable(root).into_iter().flat_map(checked_length).collect();
        let summed = self.rewrite(root, rw_ir::Terms::loops, |this, _, term| {
            let (op, args) = this.terms.view(term);
            let mut bounds: Vec<_> = op.binders().iter().filter_map(|&(var, _)| this.terms.bound_of(var)).collect();
            // A `zip` compares its lists' lengths, and goes on with one. A filtered list that is zipped is stored.
            bounds.extend(args.iter().filter(|&arg| zipped.contains(arg)));
            let values: Vec<_> = (0..args.len()).filter(|&at| !bounds.contains(&args[at])).collect();
            let mut args = args.to_vec();
            for at in values {
                args[at] = this.len_as_sum(args[at]).unwrap_or(args[at]);
            }
            Some(this.terms.with_args(term, &args))
        });
        let summed = self.len_as_sum(summed).unwrap_or(summed);
        self.simplify_program(summed)
    }

    fn len_as_sum(&mut self, term: TermId) -> Option<TermId> {
        let (Op::Len, &[list]) = self.terms.view(term) else { return None };
        let clauses = self.open_list(list)?.clauses;
        let sum = self.count(&clauses, &Type::Int);
        self.step("len_is_a_sum", term, sum)
    }

    pub(super) fn count_cheaply(&mut self, term: TermId) -> Option<TermId> {
        let (&Op::Prim(prim), args) = self.terms.view(term) else { return self.count_without_loop(term) };
        let int_count = |count| self.terms.comprehension(count).filter(|fold| self.is_count(fold, &Type::Int));
        match (prim, args) {
            (Prim::IntToReal, &[count]) => int_count(count).map(|fold| self.count(&fold.clauses, &Type::Real)),
            (Prim::Lt | Prim::Le | Prim::Eq | Prim::Ne, &[a, b])
                if [(a, b), (b, a)].iter().any(|&(count, small)| {
                    int_count(count).is_some() && self.terms.as_int(small).is_some_and(|n| n.unsigned_abs() < 1 << 52)
                }) =>
            {
                let reals = [a, b].map(|side| self.terms.prim(Prim::IntToReal, &[side]));
                Some(self.terms.prim(prim, &reals))
            }
            _ => None,
        }
    }

    fn is_count(&self, fold: &Comprehension, ty: &Type) -> bool {
        fold.monoid == Monoid::Add && self.terms.ty(fold.body) == ty && self.is_one(fold.body)
    }

    pub fn count_without_loop(&mut self, term: TermId) -> Option<TermId> {
        let fold = self.terms.comprehension(term).filter(|fold| self.is_count(fold, self.terms.ty(term)))?;
        let &[(Clause::For(_), count)] = fold.clauses.as_slice() else { return None };
        let count = self.len_as_sum(count).unwrap_or(count);
        Some(if *self.terms.ty(term) == Type::Int { count } else { self.terms.prim(Prim::IntToReal, &[count]) })
    }
}
