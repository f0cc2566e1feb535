//! Random well-typed terms that use every operator and every monoid.
//!
//! Their reals stay exact and their ints small, so that no order of evaluation changes a result.

use std::sync::Arc;

use rw_ir::{Clause, Extent, Fault, Kernel, Mark, Monoid, Op, Prim, TermId, Terms, Type};

use crate::table::{COLUMNS, Random, TABLE, WORDS};

pub struct Generator<'a> {
    terms: &'a mut Terms,
    random: Random,
    /// Terms that may be used again: variables, cells, and earlier results.
    known: Vec<TermId>,
    /// How many more loops may nest.
    nesting: usize,
}

fn tuple(fields: impl IntoIterator<Item = Type>) -> Type {
    Type::Tuple(fields.into_iter().collect())
}

impl<'a> Generator<'a> {
    pub fn new(terms: &'a mut Terms, seed: u64) -> Self {
        Generator { terms, random: Random(seed), known: Vec::new(), nesting: 3 }
    }

    pub fn program(&mut self) -> TermId {
        let (monoid, ty) = self.monoid(3);
        let fold = self.fold(monoid, &ty, 4);
        self.known.push(fold);
        let state = tuple([self.ty(2), self.ty(2), ty]);
        let parts = [fold, self.iteration(&state, 4), self.any(4)];
        self.terms.tuple(&parts)
    }

    fn key_type(&mut self, depth: usize) -> Type {
        match self.random.below(if depth == 0 { 6 } else { 9 }) {
            0..3 => Type::Int,
            3 => self.random.pick(&[Type::Real, Type::Real, Type::Date, Type::unit()]),
            4 => Type::Text,
            5 => Type::Bool,
            6 => Type::optional(self.key_type(depth - 1)),
            _ => tuple([self.key_type(depth - 1), self.key_type(depth - 1)]),
        }
    }

    fn extent(&mut self, element: &Type) -> Extent {
        // Only a list of scalars is ever too long to be inline, or the interpreter would take too long.
        let long = if element.is_scalar() { 300 } else { 2 };
        let length = self.random.pick(&[0, 1, 2, 3, 3, long]);
        self.random.pick(&[Extent::Any, Extent::Fixed(length)])
    }

    fn ty(&mut self, depth: usize) -> Type {
        let Some(depth) = depth.checked_sub(1) else { return self.key_type(0) };
        let inner = self.ty(depth);
        match self.random.below(9) {
            0 => Type::optional(inner),
            1 => Type::Record([("a".into(), inner), ("int".into(), self.ty(depth))].into()),
            2 => Type::Variant([("a".into(), inner), ("b".into(), self.ty(depth))].into()),
            3..6 => Type::list(inner.clone(), self.extent(&inner)),
            6 | 7 => Type::dict(self.key_type(1), inner),
            _ => inner,
        }
    }

    fn monoid(&mut self, depth: usize) -> (Monoid, Type) {
        let ty = match self.random.below(if depth == 0 { 6 } else { 14 }) {
            0 | 1 => self.random.pick(&[Type::Int, Type::Real, Type::Bool]),
            2 => Type::optional(self.key_type(1)),
            3 => Type::optional(tuple([self.key_type(1), self.ty(1)])),
            4 => Type::list(self.ty(1), Extent::Any),
            5 => Type::Real,
            choice => {
                let (inner, ty) = self.monoid(depth - 1);
                return match choice {
                    6 | 7 => (inner.each(), Type::list(ty.clone(), self.extent(&ty))),
                    8..12 => (inner.by_key(), Type::dict(self.key_type(1), ty)),
                    _ => {
                        let other = self.monoid(depth - 1);
                        (Monoid::Fields([inner, other.0].into()), tuple([ty, other.1]))
                    }
                };
            }
        };
        (self.monoid_on(&ty).expect("these types have monoids"), ty)
    }

    fn monoid_on(&mut self, ty: &Type) -> Option<Monoid> {
        use Monoid::*;
        let mut all = vec![Add, Any, All, Min, Max, MinBy, MaxBy, Concat];
        match ty {
            Type::Tuple(_) | Type::Record(_) => {
                all.extend(ty.fields().map(|ty| self.monoid_on(ty)).collect::<Option<_>>().map(Fields));
            }
            Type::List(element, _) => all.extend(self.monoid_on(element).map(Monoid::each)),
            Type::Dict(_, value) => all.push(self.monoid_on(value).map_or(Disjoint, Monoid::by_key)),
            _ => {}
        }
        all.retain(|monoid| monoid.combines(ty));
        (!all.is_empty()).then(|| self.random.pick(&all))
    }

    fn any(&mut self, depth: usize) -> TermId {
        let ty = self.ty(2);
        self.term(&ty, depth)
    }

    fn node(&mut self, op: Op, types: &[&Type], depth: usize) -> TermId {
        let args: Vec<_> = types.iter().map(|ty| self.term(ty, depth)).collect();
        self.terms.add(op, &args)
    }

    /// A known term of this type, or a part of one.
    fn reuse(&mut self, ty: &Type) -> Option<TermId> {
        let mut found = Vec::new();
        let (mut pending, all) = (self.known.clone(), self.known.clone());
        // Keys and positions are made only of scalars, so that making them ends.
        self.known.retain(|&term| self.terms.ty(term).is_scalar());
        while let Some(term) = pending.pop() {
            let own = self.terms.ty(term).clone();
            found.extend((own == *ty).then_some(term));
            pending.extend((0..own.fields().count()).map(|at| self.terms.field(term, at)));
            match &own {
                Type::Optional(_) => pending.push(self.terms.add(Op::Unwrap, &[term])),
                Type::Variant(_) => pending.push(self.terms.add(Op::Payload(self.random.below(2)), &[term])),
                Type::List(element, _) if **element == *ty => found.push(self.element(term, 0)),
                Type::Dict(key, value) if **value == *ty => {
                    let key = self.literal(key, 0);
                    let value = self.terms.add(Op::Get, &[term, key]);
                    found.push(self.terms.add(Op::Unwrap, &[value]));
                }
                _ => {}
            }
        }
        self.known = all;
        (!found.is_empty()).then(|| self.random.pick(&found))
    }

    /// Uses a position that is almost always in the list, and gives `otherwise` if the list is empty.
    fn at_position(&mut self, list: TermId, otherwise: TermId, depth: usize, op: Op, more: &[TermId]) -> TermId {
        let (length, zero) = (self.terms.length(list), self.terms.int(0));
        let int = self.term(&Type::Int, depth);
        let position = if self.random.below(60) == 0 { int } else { self.terms.prim(Prim::Mod, &[int, length]) };
        let (used, filled) =
            (self.terms.add(op, &[&[list, position], more].concat()), self.terms.prim(Prim::Lt, &[zero, length]));
        if self.terms.as_int(length) > Some(0) { used } else { self.terms.if_else(filled, used, otherwise) }
    }

    fn element(&mut self, list: TermId, depth: usize) -> TermId {
        let zero = self.terms.zero(self.terms.ty(list).element().unwrap().clone());
        self.at_position(list, zero, depth, Op::Index, &[])
    }

    fn term(&mut self, ty: &Type, depth: usize) -> TermId {
        let reuses = self.random.below(depth + 2) < 2 && self.random.below(5) > 0;
        if let Some(known) = reuses.then(|| self.reuse(ty)).flatten() {
            return known;
        }
        let Some(depth) = depth.checked_sub(1) else { return self.literal(ty, 0) };
        let loops = self.nesting > 0;
        match self.random.below(24) {
            0 | 1 => self.node(Op::If, &[&Type::Bool, ty, ty], depth),
            2 | 3 => {
                let shared = if self.random.below(2) == 0 { self.any(depth) } else { self.term(ty, depth) };
                self.with(&[shared], |this| this.term(ty, depth))
            }
            4 | 5 if loops && let Some(monoid) = self.monoid_on(ty) => self.fold(monoid, ty, depth),
            6 if let Some(monoid) = self.monoid_on(ty) => self.node(Op::Combine(monoid), &[ty, ty], depth),
            7 if loops => self.iteration(ty, depth),
            8 => {
                let fail = self.node(Op::Fail(Fault::NotAnInt, ty.clone()), &[&Type::Real], 0);
                let (condition, value) = (self.term(&Type::Bool, depth), self.term(ty, depth));
                let (attempt, fallback) = (self.terms.if_else(condition, fail, value), self.term(ty, depth));
                let fallback = self.terms.mark(Mark::Cold, fallback);
                self.terms.add(Op::Otherwise, &[attempt, fallback])
            }
            9 => {
                let list = Type::list(ty.clone(), self.extent(ty));
                let list = self.term(&list, depth);
                self.element(list, depth)
            }
            10 => {
                let key = self.key_type(1);
                let found = self.node(Op::Get, &[&Type::dict(key.clone(), ty.clone()), &key], depth);
                self.terms.add(Op::Unwrap, &[found])
            }
            11 => self.node(Op::Field(1), &[&tuple([Type::Real, ty.clone()])], depth),
            12..18 => self.operation(ty, depth),
            _ => self.literal(ty, depth),
        }
    }

    fn with(&mut self, terms: &[TermId], make: impl FnOnce(&mut Self) -> TermId) -> TermId {
        let outer = self.known.len();
        self.known.extend(terms);
        let made = make(self);
        self.known.truncate(outer);
        made
    }

    fn small_count(&mut self) -> TermId {
        let (int, limit) = (self.term(&Type::Int, 0), self.terms.int(4));
        let choices = [self.terms.prim(Prim::Mod, &[int, limit]), limit, self.terms.int(1)];
        self.random.pick(&choices)
    }

    /// Makes the body of a loop over a count, and gives its variable too.
    fn over(&mut self, count: TermId, make: impl FnOnce(&mut Self) -> TermId) -> (rw_ir::Var, TermId) {
        let var = self.terms.fresh_index(count, "i");
        let mut known = vec![self.terms.var(var)];
        if matches!(self.terms.op(count), Op::Rows(_)) {
            known.extend(COLUMNS.map(|column| self.terms.add(Op::Cell(column), &known[..1])));
        }
        let outer = self.nesting;
        self.nesting = if self.terms.as_int(count) > Some(9) { 0 } else { outer.saturating_sub(1) };
        let body = self.with(&known, make);
        self.nesting = outer;
        (var, body)
    }

    fn fold(&mut self, monoid: Monoid, ty: &Type, depth: usize) -> TermId {
        let count = if self.nesting == 3 { self.terms.add(Op::Rows(TABLE), &[]) } else { self.small_count() };
        let mut condition = self.terms.bool(true);
        let (var, body) = self.over(count, |this| {
            if this.random.below(3) == 0 {
                condition = this.term(&Type::Bool, 1);
            }
            if this.random.below(2) == 0 { this.literal(ty, depth) } else { this.term(ty, depth) }
        });
        self.terms.fold(monoid, &[(Clause::For(var), count), (Clause::If, condition)], body)
    }

    fn iteration(&mut self, ty: &Type, depth: usize) -> TermId {
        let (count, initial, counted) = (self.small_count(), self.term(ty, depth), self.random.below(3) > 0);
        let (index, state) = self.terms.fresh_loop(counted.then_some(count), initial, "step", "state");
        let known = [self.terms.var(index), self.terms.var(state)];
        self.nesting -= 1;
        let next = self.with(&known, |this| this.change(known[1], depth));
        self.nesting += 1;
        if counted {
            return self.terms.add(Op::Loop { index, state }, &[count, initial, next]);
        }
        let goes_on = self.terms.prim(Prim::Lt, &[known[0], count]);
        self.terms.add(Op::While { index, state }, &[initial, goes_on, next])
    }

    /// A value like an old one, which is often that one with some part changed.
    fn change(&mut self, old: TermId, depth: usize) -> TermId {
        let ty = self.terms.ty(old).clone();
        let Some(depth) = depth.checked_sub(1) else { return self.term(&ty, 0) };
        match (self.random.below(8), &ty) {
            (0, _) => {
                let (condition, changed) = (self.term(&Type::Bool, 1), self.change(old, depth));
                self.terms.if_else(condition, changed, old)
            }
            (1, _) if let Some(monoid) = self.monoid_on(&ty) => {
                let more = self.term(&ty, depth);
                self.terms.add(Op::Combine(monoid), &[old, more])
            }
            (2, _) => {
                let changed = self.change(old, depth);
                self.with(&[changed], |this| this.change(changed, depth))
            }
            (3.., Type::Tuple(fields)) => {
                let fields: Vec<_> = (0..fields.len()).map(|at| self.terms.field(old, at)).collect();
                let fields: Vec<_> = fields.into_iter().map(|field| self.change(field, depth)).collect();
                self.terms.tuple(&fields)
            }
            (3.., Type::List(..)) => {
                let element = self.element(old, 0);
                let element = self.change(element, depth);
                self.at_position(old, old, 1, Op::Replace, &[element])
            }
            (3.., Type::Dict(key, _)) => {
                let key = self.term(key, 1);
                let found = self.terms.add(Op::Get, &[old, key]);
                let value = self.terms.add(Op::Unwrap, &[found]);
                let value = self.change(value, depth);
                self.terms.add(Op::Insert, &[old, key, value])
            }
            _ => self.term(&ty, depth),
        }
    }

    /// An operation that gives this type.
    fn operation(&mut self, ty: &Type, depth: usize) -> TermId {
        use Prim::*;
        match (ty, self.random.below(4)) {
            (Type::Bool, 0) => {
                let (op, of) = match self.random.below(3) {
                    0 => (Op::IsSome, Type::optional(self.ty(1))),
                    1 => (Op::HasTag(1), Type::Variant([("a".into(), self.ty(1)), ("b".into(), Type::Int)].into())),
                    _ => (Op::Prim(Not), Type::Bool),
                };
                self.node(op, &[&of], depth)
            }
            (Type::Bool, _) => {
                let (of, prim) = (
                    self.random.pick(&[Type::Int, Type::Real, Type::Text, Type::Bool]),
                    self.random.pick(&[Eq, Ne, Lt, Le]),
                );
                self.node(Op::Prim(prim), &[&of, &of], depth)
            }
            (Type::Int, 0) => {
                let collections = [Type::list(self.ty(1), Extent::Any), Type::dict(self.key_type(1), Type::Real)];
                let collection = self.random.pick(&collections);
                self.node(Op::Len, &[&collection], depth)
            }
            (Type::Real, 0) => self.node(Op::Prim(IntToReal), &[&Type::Int], depth),
            (Type::Int | Type::Real, _) => {
                let prim = self.random.pick(&[Add, Add, Sub, Min, Max]);
                self.node(Op::Prim(prim), &[ty, ty], depth)
            }
            (Type::List(element, _), 0 | 1) if element.field(0).is_some_and(Type::is_key) => {
                let keys = element.fields().take_while(|field| field.is_key()).count();
                let descending: Arc<[bool]> =
                    (0..=self.random.below(keys)).map(|_| self.random.below(2) == 0).collect();
                self.node(Op::Sort(descending), &[ty], depth)
            }
            (Type::List(element, Extent::Any), 2)
                if let Type::Tuple(pair) = &**element
                    && pair.len() == 2
                    && pair[0].is_key() =>
            {
                self.node(Op::Items, &[&Type::dict(pair[0].clone(), pair[1].clone())], depth)
            }
            (Type::List(element, Extent::Any), 1 | 2) if **element == Type::Real => {
                let (order, entries) = (self.terms.int(1), self.term(ty, depth));
                self.terms.add(Op::Dense(self.random.pick(&[Kernel::Solve, Kernel::Eigh])), &[order, entries])
            }
            (Type::List(element, extent), 0) => {
                let fixed = Type::list((**element).clone(), Extent::Fixed(extent.length().unwrap_or(2)));
                let list = self.term(&fixed, depth);
                let any = self.terms.intern(Op::Cast(Type::list((**element).clone(), Extent::Any)), &[list]);
                self.terms.intern(Op::Cast(ty.clone()), &[any])
            }
            _ => {
                let old = self.term(ty, depth);
                self.change(old, depth)
            }
        }
    }

    /// A term that writes a value of this type out.
    fn literal(&mut self, ty: &Type, depth: usize) -> TermId {
        let part = |this: &mut Self, ty: &Type| this.term(ty, depth.saturating_sub(1));
        let (op, parts): (Op, Vec<&Type>) = match ty {
            Type::Bool => (Op::Bool(self.random.below(2) == 0), vec![]),
            Type::Int => (Op::Int(self.random.pick(&[0, 1, 2, 3, -1, 1000])), vec![]),
            Type::Real => {
                let odd = self.random.pick(&[-0.0, -0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
                (Op::Real(self.random.pick(&[0.0, 1.0, 2.5, -3.0, 0.5, odd]).to_bits()), vec![])
            }
            Type::Text => (Op::Text(self.random.pick(&WORDS).into()), vec![]),
            _ if self.random.below(10) == 0 => (Op::Zero(ty.clone()), vec![]),
            Type::Optional(payload) => (Op::Some, vec![payload]),
            Type::Tuple(_) => (Op::Tuple, ty.fields().collect()),
            Type::Record(fields) => {
                (Op::Record(fields.iter().map(|(name, _)| name.clone()).collect()), ty.fields().collect())
            }
            Type::Variant(tags) => {
                let tag = self.random.below(tags.len());
                (Op::Tag(tag, ty.clone()), vec![&tags[tag].1])
            }
            Type::Dict(key, value) => (Op::Entry, vec![key, value]),
            Type::List(element, extent) => match extent.length().unwrap_or(2) {
                length @ 1..4 if self.random.below(2) == 0 => (Op::List(extent.clone()), vec![element; length]),
                length => {
                    let varies = *extent == Extent::Any && self.random.below(3) == 0;
                    let count = if varies { self.small_count() } else { self.terms.int(length as i64) };
                    let (var, element) = self.over(count, |this| part(this, element));
                    return self.terms.add(Op::Build(var, extent.clone()), &[count, element]);
                }
            },
            _ => (Op::Cast(ty.clone()), vec![&Type::Int]),
        };
        let args: Vec<_> = parts.into_iter().map(|ty| part(self, ty)).collect();
        self.terms.add(op, &args)
    }
}
