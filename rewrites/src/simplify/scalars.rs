//! Constants, powers and tests.

use rw_ir::{Fault, Node, Op, Prim, Risk, TermId, Type, Value};

use crate::Rewriter;

/// The deepest nest of branches that is looked through.
const MOST_NESTED: usize = 6;
/// In bytes. Without it, a string that is doubled again and again would fill the memory.
const LONGEST_FOLDED_TEXT: u64 = 4096;

impl Rewriter<'_> {
    pub fn fold_constants(&mut self, term: TermId) -> Option<TermId> {
        let (&Op::Prim(prim), args) = self.terms.view(term) else { return None };
        match (prim, args) {
            (Prim::Mul, &[one, value]) | (Prim::Mul | Prim::Div, &[value, one]) if self.is_one(one) => {
                return Some(value);
            }
            (Prim::Add, &[zero, value]) | (Prim::Add | Prim::Sub, &[value, zero])
                if self.terms.as_int(zero) == Some(0) =>
            {
                return Some(value);
            }
            _ => {}
        }
        let is_literal = |&arg| matches!(self.terms.op(arg), Op::Bool(_) | Op::Int(_) | Op::Real(_) | Op::Text(_));
        if !args.iter().all(is_literal) {
            return None;
        }
        match rw_interp::constant_within(&self.terms, term, LONGEST_FOLDED_TEXT)? {
            Value::Bool(value) => Some(self.terms.bool(value)),
            Value::Int(value) if *self.terms.ty(term) == Type::Int => Some(self.terms.int(value)),
            Value::Real(value) => Some(self.terms.real(value)),
            Value::Text(value) => Some(self.terms.text(&value)),
            _ => None,
        }
    }

    /// An operator on these operands, or its value if they are literals.
    pub fn computed(&mut self, prim: Prim, operands: &[TermId]) -> TermId {
        let term = self.terms.prim(prim, operands);
        self.fold_constants(term).unwrap_or(term)
    }

    pub(super) fn power_to_product(&mut self, term: TermId) -> Option<TermId> {
        let (Op::Prim(Prim::Pow), &[base, exponent]) = self.terms.view(term) else { return None };
        let exponent = self.terms.as_real(exponent).or(self.terms.as_int(exponent).map(|whole| whole as f64))?;
        let times = (1..=4).find(|&times| times as f64 == exponent)?;
        self.chain(Prim::Mul, &vec![base; times])
    }

    pub(super) fn known_test(&mut self, term: TermId) -> Option<TermId> {
        let terms = &self.terms;
        match terms.view(term) {
            (Op::If, &[test, a, b]) if a == b && terms.risk(test) == Risk::None => Some(a),
            // The lengths that `zip` compares.
            (Op::If, &[test, length, _])
                if *terms.ty(length) == Type::Int && terms.view(test) == (&Op::Prim(Prim::Eq), &[length, length]) =>
            {
                Some(length)
            }
            // An absent list has no elements to be made from.
            (Op::If, &[test, list, none])
                if matches!((terms.op(list), terms.op(none)), (Op::Build(..), Op::Zero(_))) =>
            {
                let (Op::Len, &[source]) = terms.view(terms.args(list)[0]) else { return None };
                let (Op::Unwrap, optional) = terms.view(source) else { return None };
                (terms.view(test) == (&Op::IsSome, optional)).then_some(list)
            }
            (Op::Unwrap, &[null]) if matches!(terms.op(null), Op::Zero(_)) => {
                Some(self.terms.zero(self.terms.ty(term).clone()))
            }
            (Op::Prim(prim @ (Prim::Eq | Prim::Ne)), &[a, b])
                if a == b && *terms.ty(a) == Type::Int && terms.risk(a) == Risk::None =>
            {
                let equal = *prim == Prim::Eq;
                Some(self.terms.bool(equal))
            }
            (Op::Prim(Prim::Not), &[inner]) if let (Op::Prim(Prim::Ne), &[a, b]) = terms.view(inner) => {
                Some(self.terms.prim(Prim::Eq, &[a, b]))
            }
            (Op::Prim(Prim::Not), &[inner]) if *terms.op(inner) == Op::Prim(Prim::Not) => Some(terms.args(inner)[0]),
            (Op::Prim(Prim::Eq), &[a, b]) if terms.as_bool(b).is_some() => {
                Some(if terms.as_bool(b)? { a } else { self.terms.prim(Prim::Not, &[a]) })
            }
            // A count is never negative.
            (Op::Prim(Prim::Max), &[a, b]) => [(a, b), (b, a)].into_iter().find_map(|(count, zero)| {
                (terms.as_int(zero) == Some(0) && matches!(terms.op(count), Op::Len | Op::Rows(_))).then_some(count)
            }),
            _ => None,
        }
    }

    pub(super) fn project_branches(&mut self, term: TermId) -> Option<TermId> {
        let (op @ (Op::Field(_) | Op::IsSome | Op::Unwrap | Op::Len), &[whole]) = self.terms.view(term) else {
            return None;
        };
        let (Op::If, &[test, a, b]) = self.terms.view(whole) else { return None };
        if !(if *op == Op::Len { self.is_view(whole) } else { self.is_written_out(whole, MOST_NESTED) }) {
            return None;
        }
        let (op, ty) = (op.clone(), self.terms.ty(term).clone());
        let [a, b] = [a, b].map(|branch| match self.terms.node(branch).clone() {
            Node { op: Op::Fail(fault, _), args } => {
                self.terms.in_place_of(branch, |terms| terms.add(Op::Fail(fault, ty.clone()), &args))
            }
            _ => self.terms.add(op.clone(), &[branch]),
        });
        Some(self.terms.if_else(test, a, b))
    }

    fn is_written_out(&self, value: TermId, depth: usize) -> bool {
        match self.terms.view(value) {
            (Op::If, &[_, a, b]) => depth > 0 && self.is_written_out(a, depth - 1) && self.is_written_out(b, depth - 1),
            (op, _) => matches!(op, Op::Tuple | Op::Record(_) | Op::Some | Op::Zero(_) | Op::Fail(..)),
        }
    }

    /// An element of a list that has one or none.
    pub(super) fn only_element(&mut self, list: TermId, position: TermId) -> Option<TermId> {
        let (Op::Zero(_) | Op::List(_), elements @ ([] | [_])) = self.terms.view(list) else { return None };
        let (element, ty) = (elements.first().copied(), self.terms.ty(list).element()?.clone());
        let (zero, count) = (self.terms.int(0), self.terms.length(list));
        let failure = self.terms.add(Op::Fail(Fault::IndexOutOfRange, ty), &[position, count]);
        let is_first = self.terms.prim(Prim::Eq, &[position, zero]);
        Some(element.map_or(failure, |element| self.terms.if_else(is_first, element, failure)))
    }
}
