//! `group` builds no lists where only reductions of its groups are wanted, and else lists of row numbers.

use rustc_hash::FxHashMap;
use rw_ir::{Clause, Comprehension, Extent, Monoid, Op, TermId, Terms, Type};

use crate::Rewriter;

/// How a program reaches one group's list.
#[derive(Clone, Copy)]
enum Reach {
    Position(TermId),
    Key(TermId),
}

impl Rewriter<'_> {
    /// A fold that puts each element in the list of its key: the fold with the element as its body, and the key.
    fn open_groups(&mut self, groups: TermId) -> Option<(Comprehension, TermId)> {
        let (Op::Fold(Monoid::ByKey(inner), _), &[.., entry]) = self.terms.view(groups) else { return None };
        let (Monoid::Concat, (Op::Entry, &[_, single])) = (&**inner, self.terms.view(entry)) else { return None };
        let (Op::List(_), [_]) = self.terms.view(single) else { return None };
        let fold = self.terms.open_fold(groups)?;
        let &[key, single] = self.terms.args(fold.body) else { return None };
        Some((Comprehension { body: self.terms.args(single)[0], ..fold }, key))
    }

    /// The dictionary that a value is read from, and how.
    fn source_of(&self, value: TermId) -> Option<(TermId, Reach)> {
        let (op, &[read]) = self.terms.view(value) else { return None };
        match (op, self.terms.view(read)) {
            (Op::Unwrap, (Op::Get, &[dictionary, key])) => Some((dictionary, Reach::Key(key))),
            (Op::Field(1), (Op::At, &[items, position])) if *self.terms.op(items) == Op::Items => {
                Some((self.terms.args(items)[0], Reach::Position(position)))
            }
            _ => None,
        }
    }

    pub fn group_row_numbers(&mut self, term: TermId) -> Option<TermId> {
        let (op @ (Op::Items | Op::Get | Op::Len), &[groups, ..]) = self.terms.view(term) else { return None };
        let op = op.clone();
        let (fold, key) = self.open_groups(groups)?;
        let rows = self.row_numbers(&fold)?;
        let entry = self.terms.add(Op::Entry, &[key, rows.single]);
        let mut args = self.terms.args(term).to_vec();
        args[0] = self.terms.fold(fold.monoid, &fold.clauses, entry);
        self.terms.inherit_name(args[0], groups);
        let read = self.terms.add(op.clone(), &args);
        Some(match op {
            Op::Items => {
                let count = self.terms.length(read);
                let var = self.terms.fresh_index(count, "group");
                let item = self.look_up(read, &[var]);
                let (key, numbers) = (self.terms.field(item, 0), self.terms.field(item, 1));
                let elements = self.elements_at(numbers, &rows);
                let item = self.terms.tuple(&[key, elements]);
                self.terms.add(Op::Build(var, Extent::Any), &[count, item])
            }
            Op::Get => {
                let [is_found, numbers] = [Op::IsSome, Op::Unwrap].map(|op| self.terms.add(op, &[read]));
                let elements = self.elements_at(numbers, &rows);
                let (found, null) =
                    (self.terms.add(Op::Some, &[elements]), self.terms.zero(self.terms.ty(term).clone()));
                self.terms.if_else(is_found, found, null)
            }
            _ => read,
        })
    }

    pub fn reduce_groups(&mut self, mut root: TermId) -> TermId {
        let mut tried = Vec::new();
        loop {
            let is_new = |term: &TermId| {
                matches!(self.terms.op(*term), Op::Fold(Monoid::ByKey(inner), _) if **inner == Monoid::Concat)
                    && !tried.contains(term)
            };
            let Some(groups) = self.hot_terms(root).into_iter().filter(is_new).min() else { return root };
            tried.push(groups);
            if let Some(reduced) = self.at_source_of(groups, |this| this.with_groups_reduced(root, groups)) {
                root = self.simplify_program(reduced);
            }
        }
    }

    /// `root` with one dictionary of reductions in place of these groups, if nothing then needs their lists.
    fn with_groups_reduced(&mut self, root: TermId, groups: TermId) -> Option<TermId> {
        let (rows, key) = self.open_groups(groups)?;
        let mut reductions = Vec::new();
        for term in self.terms.reachable(root) {
            reductions.extend(self.reduction_of_group(term, groups, &rows).map(|found| (term, found)));
        }
        // A group that is not looked at must not fail.
        let is_risky = reductions.iter().any(|&(term, _)| self.is_risky(term));
        let (monoids, values): (Vec<_>, Vec<_>) =
            reductions.iter().map(|(_, (_, monoid, value))| (monoid.clone(), *value)).unzip();
        let value = self.terms.tuple(&values);
        let entry = self.terms.add(Op::Entry, &[key, value]);
        let reduced = self.terms.fold(Monoid::Fields(monoids.into()).by_key(), &rows.clauses, entry);
        self.terms.inherit_name(reduced, groups);

        let fields: FxHashMap<_, _> =
            reductions.iter().enumerate().map(|(at, (term, found))| (*term, (at, found.clone()))).collect();
        let mut rebuilt = FxHashMap::default();
        let result = self.rewrite(root, Terms::loops, |this, original, term| {
            let now = |term: TermId| rebuilt.get(&term).copied().unwrap_or(term);
            let result = match fields.get(&original) {
                Some((at, (reach, monoid, _))) => Some(this.read_reduction(reduced, *reach, now, *at, monoid)),
                None => this.without_lists(term, groups, reduced),
            };
            rebuilt.insert(original, result.unwrap_or(term));
            result
        });
        if self.terms.reachable(result).contains(&groups) {
            return None;
        }
        self.step("reduce_groups", groups, reduced)?;
        Some(if is_risky { self.with_fallback(result, root) } else { result })
    }

    /// For the length of a group's list, or a fold over it: how it is reached, and what each row contributes.
    fn reduction_of_group(
        &mut self,
        term: TermId,
        groups: TermId,
        rows: &Comprehension,
    ) -> Option<(Reach, Monoid, TermId)> {
        let count = if *self.terms.op(term) == Op::Len { term } else { self.terms.comprehension(term)?.clauses[0].1 };
        let (Op::Len, &[list]) = self.terms.view(count) else { return None };
        let (_, reach) = self.source_of(list).filter(|&(source, _)| source == groups)?;
        if count == term {
            return Some((reach, Monoid::Add, self.terms.int(1)));
        }
        let fold = self.terms.open_fold(term)?;
        let (Clause::For(var), _) = fold.clauses[0] else { return None };
        let (rest, element) =
            (self.terms.fold(fold.monoid.clone(), &fold.clauses[1..], fold.body), self.look_up(list, &[var]));
        let value = self.replace(rest, var, element, rows.body);
        let is_known = |var| self.terms.mentions(groups, var) || rows.variables().contains(&var);
        let is_own =
            self.terms.free(value).iter().copied().all(is_known) && !self.terms.reachable(value).contains(&groups);
        (is_own && !self.may_run_long(value, &rows.variables())).then_some((reach, fold.monoid, value))
    }

    fn read_reduction(
        &mut self,
        reduced: TermId,
        reach: Reach,
        now: impl Fn(TermId) -> TermId,
        at: usize,
        monoid: &Monoid,
    ) -> TermId {
        match reach {
            Reach::Position(position) => {
                let items = self.terms.add(Op::Items, &[reduced]);
                let item = self.terms.at(items, now(position));
                let value = self.terms.field(item, 1);
                self.terms.field(value, at)
            }
            Reach::Key(key) => self.found_or_identity(reduced, now(key), Some(at), monoid),
        }
    }

    /// What needs only the keys of the groups takes them from `reduced`, which has the same.
    fn without_lists(&mut self, term: TermId, groups: TermId, reduced: TermId) -> Option<TermId> {
        let is_items = |items| self.terms.view(items) == (&Op::Items, &[groups]);
        let (op, &[whole]) = self.terms.view(term) else { return None };
        match (op, self.terms.view(whole)) {
            (Op::Len, _) if whole == groups => Some(self.terms.length(reduced)),
            (Op::Len, _) if is_items(whole) => {
                let items = self.terms.add(Op::Items, &[reduced]);
                Some(self.terms.length(items))
            }
            (Op::Field(0), (Op::At, &[items, position])) if is_items(items) => {
                let items = self.terms.add(Op::Items, &[reduced]);
                let item = self.terms.at(items, position);
                Some(self.terms.field(item, 0))
            }
            (Op::IsSome, (Op::Get, &[source, key])) if source == groups => {
                let found = self.terms.add(Op::Get, &[reduced, key]);
                Some(self.terms.add(Op::IsSome, &[found]))
            }
            _ => None,
        }
    }

    /// The value of a key, or one field of it, and for an absent key the monoid's identity.
    pub(super) fn found_or_identity(
        &mut self,
        dictionary: TermId,
        key: TermId,
        field: Option<usize>,
        monoid: &Monoid,
    ) -> TermId {
        let found = self.terms.add(Op::Get, &[dictionary, key]);
        let [is_found, value] = [Op::IsSome, Op::Unwrap].map(|op| self.terms.add(op, &[found]));
        let value = field.map_or(value, |at| self.terms.field(value, at));
        let ty: Type = self.terms.ty(value).clone();
        let none = self.identity(monoid, &ty);
        self.terms.if_else(is_found, value, none)
    }
}
