//! Short ways to make and to recognise terms.

use crate::{Clause, Extent, Mark, Monoid, Op, Prim, TermId, Terms, Type, Var};

impl Terms {
    pub fn bool(&mut self, value: bool) -> TermId {
        self.intern(Op::Bool(value), &[])
    }

    pub fn int(&mut self, value: i64) -> TermId {
        self.intern(Op::Int(value), &[])
    }

    pub fn real(&mut self, value: f64) -> TermId {
        self.intern(Op::Real(value.to_bits()), &[])
    }

    pub fn text(&mut self, value: &str) -> TermId {
        self.intern(Op::Text(value.into()), &[])
    }

    pub fn var(&mut self, var: Var) -> TermId {
        self.intern(Op::Var(var), &[])
    }

    pub fn zero(&mut self, ty: Type) -> TermId {
        self.add(Op::Zero(ty), &[])
    }

    pub fn prim(&mut self, prim: Prim, args: &[TermId]) -> TermId {
        self.add(Op::Prim(prim), args)
    }

    pub fn if_else(&mut self, condition: TermId, then: TermId, otherwise: TermId) -> TermId {
        self.add(Op::If, &[condition, then, otherwise])
    }

    pub fn and(&mut self, a: TermId, b: TermId) -> TermId {
        let no = self.bool(false);
        self.if_else(a, b, no)
    }

    pub fn or(&mut self, a: TermId, b: TermId) -> TermId {
        let yes = self.bool(true);
        self.if_else(a, yes, b)
    }

    pub fn tuple(&mut self, fields: &[TermId]) -> TermId {
        self.add(Op::Tuple, fields)
    }

    pub fn field(&mut self, whole: TermId, position: usize) -> TermId {
        self.add(Op::Field(position), &[whole])
    }

    pub fn at(&mut self, list: TermId, position: TermId) -> TermId {
        self.add(Op::At, &[list, position])
    }

    pub fn length(&mut self, collection: TermId) -> TermId {
        self.add(Op::Len, &[collection])
    }

    /// A list of one or more elements, whose type fixes its length.
    pub fn fixed_list(&mut self, elements: &[TermId]) -> TermId {
        self.add(Op::List(Extent::Fixed(elements.len())), elements)
    }

    pub fn mark(&mut self, mark: Mark, term: TermId) -> TermId {
        self.add(Op::Mark(mark), &[term])
    }

    pub fn identity(&mut self, monoid: &Monoid, ty: Type) -> TermId {
        self.add(Op::Identity(monoid.clone(), ty), &[])
    }

    /// The element for each value of an index variable. The type fixes the length if the count is a literal.
    pub fn build(&mut self, var: Var, element: TermId) -> TermId {
        let count = self.bound_of(var).expect("a list is built over an index");
        let extent = self.as_int(count).map_or(Extent::Any, |count| Extent::Fixed(count as usize));
        self.add(Op::Build(var, extent), &[count, element])
    }

    pub fn fold(&mut self, monoid: Monoid, clauses: &[(Clause, TermId)], body: TermId) -> TermId {
        let always = self.bool(true);
        let (kinds, mut args): (Vec<_>, Vec<_>) =
            clauses.iter().copied().filter(|&(_, operand)| operand != always).unzip();
        args.push(body);
        self.add(Op::Fold(monoid, kinds.into()), &args)
    }

    pub fn as_bool(&self, term: TermId) -> Option<bool> {
        if let Op::Bool(value) = self.op(term) { Some(*value) } else { None }
    }

    pub fn as_int(&self, term: TermId) -> Option<i64> {
        if let Op::Int(value) = self.op(term) { Some(*value) } else { None }
    }

    pub fn as_real(&self, term: TermId) -> Option<f64> {
        if let Op::Real(bits) = self.op(term) { Some(f64::from_bits(*bits)) } else { None }
    }

    pub fn as_var(&self, term: TermId) -> Option<Var> {
        if let Op::Var(var) = self.op(term) { Some(*var) } else { None }
    }

    /// Whether a term is plainly the identity of a monoid.
    pub fn is_identity(&self, monoid: &Monoid, term: TermId) -> bool {
        match (monoid, self.view(term)) {
            (_, (Op::Identity(own, _), _)) => own == monoid,
            (Monoid::Add, _) => self.as_int(term) == Some(0) || self.as_real(term) == Some(0.0),
            (Monoid::Mul, _) => self.as_int(term) == Some(1) || self.as_real(term) == Some(1.0),
            (Monoid::Any | Monoid::All, _) => self.as_bool(term) == Some(*monoid == Monoid::All),
            (Monoid::Fields(monoids), (Op::Tuple | Op::Record(_), fields)) => {
                monoids.iter().zip(fields).all(|(monoid, &field)| self.is_identity(monoid, field))
            }
            (Monoid::Fields(_) | Monoid::Each(_), _) => false,
            (_, (op, _)) => matches!(op, Op::Zero(_)),
        }
    }

    /// The parts of an `and`, in the order in which they are tested.
    pub fn conjuncts(&self, condition: TermId) -> Vec<TermId> {
        match self.view(condition) {
            (Op::If, &[a, b, no]) if self.as_bool(no) == Some(false) => [self.conjuncts(a), self.conjuncts(b)].concat(),
            _ => vec![condition],
        }
    }

    /// What a node is, if it only takes apart something that is written out.
    pub(crate) fn project(&mut self, op: &Op, args: &[TermId]) -> Option<TermId> {
        match op {
            Op::Zero(Type::Bool) => return Some(self.bool(false)),
            Op::Zero(Type::Int) => return Some(self.int(0)),
            Op::Zero(Type::Real) => return Some(self.real(0.0)),
            Op::Zero(Type::Text) => return Some(self.text("")),
            Op::Fold(_, clauses) if clauses.is_empty() => return Some(args[0]),
            _ => {}
        }
        let &first = args.first()?;
        let ty = self.ty(first).clone();
        match (op, self.view(first)) {
            (Op::If, (Op::Bool(condition), _)) => Some(args[if *condition { 1 } else { 2 }]),
            (Op::If, _) if (self.as_bool(args[1]), self.as_bool(args[2])) == (Some(true), Some(false)) => Some(first),
            (Op::Field(position), (Op::Tuple | Op::Record(_), fields)) => Some(fields[*position]),
            (Op::Field(position), (Op::Zero(_), _)) => Some(self.zero(ty.field(*position)?.clone())),
            (Op::IsSome, (known @ (Op::Some | Op::Zero(_)), _)) => Some(self.bool(*known == Op::Some)),
            (Op::Unwrap, (Op::Some, &[payload])) => Some(payload),
            (Op::HasTag(wanted), (Op::Tag(tag, _), _)) => Some(self.bool(wanted == tag)),
            (Op::Payload(wanted), (Op::Tag(tag, _), &[payload])) if wanted == tag => Some(payload),
            (Op::Cast(to), _) if *to == ty => Some(first),
            (Op::Cast(to), (Op::Cast(_), &[inner])) if to == self.ty(inner) => Some(inner),
            (Op::Len, _) if ty.length().is_some() => Some(self.int(ty.length()? as i64)),
            (Op::Len, (Op::Build(..), &[count, _])) => Some(count),
            (Op::Len, (Op::List(_), elements)) => Some(self.int(elements.len() as i64)),
            (Op::Len, (Op::Zero(_), _)) => Some(self.int(0)),
            (Op::Len, (Op::Cast(_), &[list])) => Some(self.length(list)),
            (Op::At | Op::Index, (Op::Cast(_), &[list])) => Some(self.add(op.clone(), &[list, args[1]])),
            (Op::At, (Op::List(_), elements)) => elements.get(usize::try_from(self.as_int(args[1])?).ok()?).copied(),
            (Op::Index, _) => self.is_in_range(first, args[1]).then(|| self.at(first, args[1])),
            _ => None,
        }
    }

    fn is_in_range(&mut self, list: TermId, position: TermId) -> bool {
        let length = self.length(list);
        let bound = self.as_var(position).and_then(|var| self.bound_of(var));
        let at_most =
            |count: Option<i64>| count.zip(self.as_int(length)).is_some_and(|(count, length)| count <= length);
        bound == Some(length)
            || at_most(bound.and_then(|bound| self.as_int(bound)))
            || at_most(
                self.as_int(position).filter(|&position| position >= 0).and_then(|position| position.checked_add(1)),
            )
    }
}
