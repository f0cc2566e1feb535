//! Finds the inverse of an operation on a row's value, among those that are stated as text.

use itertools::Itertools;
use rw_ir::{Inverse, Op, Prim, TermId};

use super::mapper::Mapper;
use crate::Rewriter;
use crate::catalogue::built_in_inverses;

/// Each parameter of a function, and its value in a call.
type Arguments = Vec<(TermId, TermId)>;

impl Rewriter<'_> {
    /// The built-in inverses, in the program's arena.
    pub(super) fn copy_built_in_inverses(&mut self) -> Vec<Inverse> {
        let stated = built_in_inverses();
        let mut copy = |term| self.terms.import(stated, term);
        let copied = |own: &Inverse| {
            let [function, argument, inverse, result, condition] =
                [own.function, own.argument, own.inverse, own.result, own.condition].map(&mut copy);
            Inverse { function, argument, inverse, result, condition, ..own.clone() }
        };
        stated.inverses.iter().map(copied).collect()
    }

    /// The first of these inverses whose function a term is a call of. Its last argument is the one from the row, or
    /// if there are several, the one that an earlier result has met.
    pub(super) fn inverse_among(
        &self,
        inverses: &[Inverse],
        term: TermId,
        mapper: &Mapper,
    ) -> Option<(Inverse, Arguments)> {
        let is_of_row = |value| mapper.has_row(self, value);
        let is_mixed = |value| is_of_row(value) && mapper.has_provisional(self, value);
        let ways: [&dyn Fn(TermId) -> bool; 2] = [&is_of_row, &is_mixed];
        ways.into_iter().cartesian_product(inverses).find_map(|(is_argument, stated)| {
            let fits = |own, value| value != term && (own == stated.argument) == is_argument(value);
            let mut given = Vec::new();
            self.is_instance(stated.function, term, &fits, &mut given).then(|| (stated.clone(), given))
        })
    }

    fn is_instance(
        &self,
        pattern: TermId,
        term: TermId,
        fits: &dyn Fn(TermId, TermId) -> bool,
        given: &mut Arguments,
    ) -> bool {
        let ((op, args), (own, own_args)) = (self.terms.view(pattern), self.terms.view(term));
        if !matches!(op, Op::Given(..)) {
            let commutes = matches!(op, Op::Prim(Prim::Add | Prim::Mul));
            let mut orders = own_args.iter().permutations(own_args.len()).take(if commutes { 2 } else { 1 });
            let earlier = given.len();
            return op == own
                && orders.any(|order| {
                    given.truncate(earlier);
                    args.iter().zip(order).all(|(&pattern, &term)| self.is_instance(pattern, term, fits, given))
                });
        }
        let known = given.iter().find(|(parameter, _)| *parameter == pattern).map(|&(_, value)| value);
        given.extend(known.is_none().then_some((pattern, term)));
        known.is_none_or(|value| value == term) && self.terms.ty(pattern) == self.terms.ty(term) && fits(pattern, term)
    }
}
