//! Making, reading and joining lists.

use rw_ir::{Extent, Fault, Monoid, Op, Prim, TermId, Type};

use super::widen::settled;
use super::{Elaborator, Outcome};

/// The longest list that is written out when it is joined to another, so that each element stays visible.
const MAX_WRITTEN_OUT: usize = 4096;
/// The longest length that a type fixes. The zero of such a type has that many elements, so it must be affordable.
const MAX_FIXED: i64 = 1 << 20;

/// A collection that is `dense` where `present` holds, and empty elsewhere: a sum that may have no terms, say.
#[derive(Clone, Copy)]
pub struct Shaped {
    pub present: TermId,
    pub dense: TermId,
    /// Whether `dense` is all zeros where `present` does not hold.
    pub zero_if_absent: bool,
}

fn has_shape(ty: &Type) -> bool {
    ty.length().is_some() || ty.fields().any(has_shape)
}

impl Elaborator<'_> {
    pub(super) fn empty_list(&mut self, element: Type) -> TermId {
        self.terms.zero(Type::list(element, Extent::Any))
    }

    /// A list of terms that have the type `element`.
    pub(super) fn written_list(&mut self, elements: &[TermId], element: Type) -> TermId {
        if elements.is_empty() { self.empty_list(element) } else { self.terms.fixed_list(elements) }
    }

    pub(super) fn list_of(&mut self, elements: &[TermId]) -> Outcome<TermId> {
        let elements = self.elements_alike(elements, "the elements of this list")?;
        Ok(self.written_list(&elements, Type::Never))
    }

    /// Terms under one type, to be the elements of a collection. Only an empty collection has elements of no type.
    pub(super) fn elements_alike(&mut self, elements: &[TermId], what: &str) -> Outcome<Vec<TermId>> {
        let elements = self.unify(elements, what)?;
        match elements.first() {
            Some(&first) => self.widen_all(&elements, &settled(self.terms.ty(first))),
            None => Ok(elements),
        }
    }

    /// The list of what `element` gives for each position below `count`.
    pub(super) fn build(
        &mut self,
        count: TermId,
        element: impl FnOnce(&mut Self, TermId) -> Outcome<TermId>,
    ) -> Outcome<TermId> {
        let var = self.terms.fresh_index(count, "i");
        let position = self.terms.var(var);
        let element = element(self, position)?;
        self.close_build(var, element)
    }

    pub(super) fn close_build(&mut self, var: rw_ir::Var, element: TermId) -> Outcome<TermId> {
        let element = self.settle(element)?;
        let count = self.terms.bound_of(var);
        Ok(match count.zip(count.and_then(|count| self.terms.as_int(count))) {
            Some((_, 0)) => self.empty_list(self.ty(element)),
            Some((count, length)) if length > MAX_FIXED => {
                self.terms.add(Op::Build(var, Extent::Any), &[count, element])
            }
            _ => self.terms.build(var, element),
        })
    }

    /// A list or keyed vector with each element replaced.
    pub(super) fn map_list(
        &mut self,
        list: TermId,
        change: impl FnOnce(&mut Self, TermId) -> Outcome<TermId>,
    ) -> Outcome<TermId> {
        if self.terms.ty(list).element() == Some(&Type::Never) {
            return Ok(list);
        }
        let count = self.length(list);
        let mapped = self.build(count, |this, position| {
            let element = this.element(list, position);
            change(this, element)
        })?;
        Ok(match self.ty(list) {
            Type::List(_, keys @ Extent::Keys(_)) => self.with_extent(mapped, keys),
            _ => mapped,
        })
    }

    pub(super) fn length(&mut self, collection: TermId) -> TermId {
        let length = self.terms.length(collection);
        self.fold(length)
    }

    /// A list under an extent that its length fits.
    pub(super) fn with_extent(&mut self, list: TermId, extent: Extent) -> TermId {
        let node = self.terms.node(list).clone();
        let Type::List(element, _) = self.ty(list) else { return list };
        let op = match node.op {
            Op::List(_) => Op::List(extent),
            Op::Build(var, own) if own.length().is_some() || extent == Extent::Any => Op::Build(var, extent),
            _ => return self.terms.add(Op::Cast(Type::List(element, extent)), &[list]),
        };
        self.terms.in_place_of(list, |terms| terms.add(op, &node.args))
    }

    /// The element at a position that is in range by construction. A list that only rearranges others, as a table, a
    /// range or a `zip` does, is seen through.
    pub(super) fn element(&mut self, list: TermId, position: TermId) -> TermId {
        let rearranges = |op: &Op, ty: &Type| match op {
            Op::Var(_) | Op::Cell(_) | Op::At | Op::Field(_) | Op::Tuple | Op::Record(_) => true,
            Op::Prim(Prim::Add) => *ty == Type::Int,
            _ => false,
        };
        self.element_through(list, position, rearranges)
    }

    /// The element at a position, taken from the list's formula if all that varies in that is `allowed`.
    fn element_through(&mut self, list: TermId, position: TermId, allowed: fn(&Op, &Type) -> bool) -> TermId {
        if let (&Op::Build(var, _), &[_, formula]) = self.terms.view(list) {
            let varies = |term| self.terms.mentions(term, var);
            let parts = self.terms.reachable_through(formula, varies);
            if self.declared.is_table(list)
                || parts.into_iter().all(|part| !varies(part) || allowed(self.terms.op(part), self.terms.ty(part)))
            {
                return self.terms.substitute(formula, &[(var, position)]);
            }
        }
        self.terms.at(list, position)
    }

    /// Each element of a list whose length is known.
    pub(super) fn written_out(&mut self, list: TermId) -> Vec<TermId> {
        let length = self.length(list);
        let length = self.terms.as_int(length).unwrap_or(0);
        let element = |position| {
            let position = self.terms.int(position);
            let element = self.element_through(list, position, |op, _| !op.loops());
            self.fold(element)
        };
        (0..length).map(element).collect()
    }

    /// Lists of one type of element, end to end.
    pub(super) fn concatenate(&mut self, lists: &[TermId]) -> Outcome<TermId> {
        let lengths: Vec<_> = lists.iter().map(|&list| self.length(list)).collect();
        let total = lengths.iter().try_fold(0i64, |total, &length| total.checked_add(self.terms.as_int(length)?));
        // A list whose elements have loops of their own stays rolled.
        let is_plain = |list| match self.terms.view(list) {
            (&Op::Build(var, _), &[_, element]) => {
                let varies = |part| self.terms.mentions(part, var);
                let parts = self.terms.reachable_through(element, varies);
                !parts.into_iter().any(|part| varies(part) && self.terms.op(part).loops())
            }
            (op, _) => matches!(op, Op::Zero(_) | Op::List(_)),
        };
        if total.is_some_and(|total| (1..=MAX_WRITTEN_OUT as i64).contains(&total))
            && lists.iter().all(|&l| is_plain(l))
        {
            let elements: Vec<_> = lists.iter().flat_map(|&list| self.written_out(list)).collect();
            return self.list_of(&elements);
        }
        let loose: Vec<_> = lists.iter().map(|&list| self.with_extent(list, Extent::Any)).collect();
        let loose = self.unify(&loose, "these lists")?;
        let joined = self.combine_all(&Monoid::Concat, &loose);
        Ok(match total {
            Some(total @ 1..=MAX_FIXED) => self.with_extent(joined, Extent::Fixed(total as usize)),
            _ => joined,
        })
    }

    /// The length that lists share, which fails if they differ, and the lists to read below it.
    pub(super) fn shared_length(&mut self, lists: &[TermId]) -> Outcome<(TermId, Vec<TermId>)> {
        let lengths: Vec<_> = lists.iter().map(|&list| self.length(list)).collect();
        let known = lengths.iter().copied().find(|&length| self.terms.as_int(length).is_some());
        let reference = known.unwrap_or(lengths[0]);
        let (mut count, mut checked) = (reference, Vec::new());
        for (&list, &length) in lists.iter().zip(&lengths) {
            if length == reference {
                checked.push(list);
                continue;
            }
            let same = self.prim(Prim::Eq, &[reference, length]);
            let fail = self.terms.add(Op::Fail(Fault::LengthsDiffer, Type::Never), &[reference, length]);
            // A known count stays a literal, which fixes the shape of the result. Then the lists carry the check.
            if self.terms.as_int(reference).is_some_and(|count| count > 0) {
                checked.push(self.choose(same, list, fail)?);
            } else {
                count = self.choose(same, count, fail)?;
                checked.push(list);
            }
        }
        Ok((count, checked))
    }

    /// `count`, or 0 if that is negative.
    pub(super) fn at_least_zero(&mut self, count: TermId) -> TermId {
        let is_count = match self.terms.view(count) {
            (Op::Len | Op::Rows(_), _) => true,
            (Op::Var(var), _) => self.terms.bound_of(*var).is_some(),
            _ => false,
        };
        let zero = self.terms.int(0);
        if is_count { count } else { self.prim(Prim::Max, &[count, zero]) }
    }

    pub(super) fn is_positive(&mut self, count: TermId) -> TermId {
        let zero = self.terms.int(0);
        self.prim(Prim::Lt, &[zero, count])
    }

    /// `list[start:end]`. Bounds beyond the end stop there, as in Python, but negative ones do not wrap.
    pub(super) fn slice(&mut self, list: TermId, start: Option<TermId>, end: Option<TermId>) -> Outcome<TermId> {
        if self.terms.ty(list).element() == Some(&Type::Never) {
            return Ok(list);
        }
        let length = self.length(list);
        let end = match end {
            Some(end) => {
                let end = self.slice_bound(end)?;
                self.prim(Prim::Min, &[end, length])
            }
            None => length,
        };
        let Some(start) = start else { return self.build(end, |this, position| Ok(this.element(list, position))) };
        let start = self.slice_bound(start)?;
        let count = self.prim(Prim::Sub, &[end, start]);
        let count = self.at_least_zero(count);
        self.build(count, |this, position| {
            let position = this.terms.prim(Prim::Add, &[position, start]);
            Ok(this.element(list, position))
        })
    }

    pub(super) fn slice_bound(&mut self, bound: TermId) -> Outcome<TermId> {
        let (bound, zero) = (self.scalar(bound, &Type::Int)?, self.terms.int(0));
        let allowed = self.prim(Prim::Le, &[zero, bound]);
        let help = "negative positions do not wrap: count from the end with `len(xs) - n`";
        let fail = self.failure("the index {} of this slice is negative", Some(help), &[bound]);
        self.choose(allowed, bound, fail)
    }

    /// A value whose parts of known shape are empty where `present` does not hold.
    pub(super) fn empty_unless(&mut self, shaped: Shaped) -> Outcome<TermId> {
        let Shaped { present, dense, .. } = shaped;
        let ty = self.ty(dense);
        if self.terms.as_bool(present) == Some(true) || !has_shape(&ty) {
            return Ok(dense);
        }
        let empty = match &ty {
            Type::List(_, Extent::Keys(_)) => self.empty_dictionary(),
            Type::List(..) => self.empty_list(Type::Never),
            _ => {
                let parts = self.fields(dense).into_iter().map(|dense| self.empty_unless(Shaped { dense, ..shaped }));
                let parts = parts.collect::<Outcome<Vec<_>>>()?;
                return Ok(self.assemble(&ty, &parts));
            }
        };
        let term = self.choose(present, dense, empty)?;
        if self.terms.as_bool(present).is_none() {
            self.shaped.insert(term, shaped);
        }
        Ok(term)
    }

    /// Like [`Self::empty_unless`], where the condition is only worked out if a shape needs it.
    pub(super) fn zero_or_empty(
        &mut self,
        dense: TermId,
        present: impl FnOnce(&mut Self) -> TermId,
    ) -> Outcome<TermId> {
        if !has_shape(self.terms.ty(dense)) {
            return Ok(dense);
        }
        let present = present(self);
        self.empty_unless(Shaped { present, dense, zero_if_absent: true })
    }
}
