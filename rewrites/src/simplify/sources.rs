//! A loop over a collection that is made of parts becomes a loop over each part.

use rw_ir::{Clause, Comprehension, Monoid, Op, Prim, TermId, Type, Var};

use crate::Rewriter;

/// The most operators in a body that is copied for each part.
const MOST_COPIED: usize = 200;

impl Rewriter<'_> {
    /// A fold with the loop at `at`, and all after it, replaced by what `inner` makes of them.
    fn with_inner(
        &mut self,
        term: TermId,
        wanted: impl Fn(&Self, TermId) -> bool,
        inner: impl FnOnce(&mut Self, &Monoid, Var, TermId, TermId) -> Option<TermId>,
    ) -> Option<TermId> {
        let is_over =
            |&(_, count): &(Clause, TermId)| matches!(self.terms.view(count), (Op::Len, &[list]) if wanted(self, list));
        let at = self.terms.comprehension(term)?.clauses.iter().rposition(is_over)?;
        let Comprehension { monoid, clauses, body } = self.terms.open_fold(term)?;
        let (var, list) = (clauses[at].0.variable()?, self.terms.args(clauses[at].1)[0]);
        let rest = self.terms.fold(monoid.clone(), &clauses[at + 1..], body);
        (self.dependent_parts(rest, &[var]).len() <= MOST_COPIED).then_some(())?;
        let inner = inner(self, &monoid, var, list, rest)?;
        Some(self.terms.fold(monoid, &clauses[..at], inner))
    }

    pub(super) fn split_concatenation(&mut self, term: TermId) -> Option<TermId> {
        let is_joined = |this: &Self, list| *this.terms.op(list) == Op::Combine(Monoid::Concat);
        self.with_inner(term, is_joined, |this, monoid, var, list, rest| {
            let element = this.look_up(list, &[var]);
            let mut folds = Vec::new();
            for part in this.terms.args(list).to_vec() {
                let count = this.terms.length(part);
                let own = this.terms.fresh_index(count, &this.terms.var_name(var).clone());
                let own_element = this.look_up(part, &[own]);
                let body = this.replace(rest, var, element, own_element);
                (!this.terms.mentions(body, var)).then_some(())?;
                folds.push(this.terms.fold(monoid.clone(), &[(Clause::For(own), count)], body));
            }
            Some(this.combine(monoid, folds[0], folds[1]))
        })
    }

    /// A sum that is linear in the values of a dictionary need not wait for them to be added up by key.
    pub(super) fn sum_over_entries(&mut self, term: TermId) -> Option<TermId> {
        let is_made_here = |this: &Self, items| match this.terms.view(items) {
            (Op::Items, &[dictionary]) => this.is_few_entries(dictionary) && !this.terms.free(dictionary).is_empty(),
            _ => false,
        };
        self.with_inner(term, is_made_here, |this, monoid, var, items, rest| {
            let item = this.look_up(items, &[var]);
            let value = this.terms.field(item, 1);
            // The keys are distinct, so a dictionary comprehension over them is a sum.
            let key = this.terms.field(item, 0);
            let is_mapping = matches!(this.terms.view(rest), (Op::Entry, &[own, _]) if own == key);
            let sum = Monoid::addition(this.terms.ty(rest)).filter(|sum| sum == monoid || is_mapping)?;
            this.is_linear(rest, value, var).then_some(())?;
            this.over_entries(this.terms.args(items)[0], &sum, &mut |this, entry| {
                let pair = this.terms.tuple(entry);
                Some(this.replace(rest, var, item, pair)).filter(|&body| !this.terms.mentions(body, var))
            })
        })
    }

    /// Whether a dictionary of reals is written as a sum of a known, small number of entries.
    fn is_few_entries(&self, dictionary: TermId) -> bool {
        let is_sum = |monoid: &Monoid| *monoid == Monoid::Add.by_key();
        match self.terms.view(dictionary) {
            (Op::Entry, &[_, value]) => *self.terms.ty(value) == Type::Real,
            (Op::Combine(monoid), parts) => is_sum(monoid) && parts.iter().all(|&part| self.is_few_entries(part)),
            (Op::Fold(monoid, _), &[count, entry]) => {
                is_sum(monoid) && self.terms.as_int(count).is_some() && self.is_few_entries(entry)
            }
            _ => false,
        }
    }

    /// Whether a term is `value`, which mentions `var`, times things that do not depend on it.
    fn is_linear(&self, term: TermId, value: TermId, var: Var) -> bool {
        let is_free = |part| !self.dependent_parts(part, &[var]).contains(&value);
        match self.terms.view(term) {
            _ if term == value => true,
            (Op::Prim(Prim::Mul), &[a, b]) if is_free(a) => self.is_linear(b, value, var),
            (Op::Prim(Prim::Mul | Prim::Div), &[a, b]) | (Op::Entry, &[b, a]) => {
                is_free(b) && self.is_linear(a, value, var)
            }
            (Op::Prim(Prim::Add) | Op::Combine(_), parts) => parts.iter().all(|&part| self.is_linear(part, value, var)),
            (Op::Fold(monoid, _), [clauses @ .., body])
                if Monoid::addition(self.terms.ty(term)).as_ref() == Some(monoid) =>
            {
                clauses.iter().all(|&operand| is_free(operand)) && self.is_linear(*body, value, var)
            }
            _ => false,
        }
    }

    fn over_entries(
        &mut self,
        dictionary: TermId,
        sum: &Monoid,
        term_for: &mut dyn FnMut(&mut Self, &[TermId]) -> Option<TermId>,
    ) -> Option<TermId> {
        let node = self.terms.node(dictionary).clone();
        match node.op {
            Op::Entry => term_for(self, &node.args),
            Op::Combine(_) => {
                let (a, b) =
                    (self.over_entries(node.args[0], sum, term_for)?, self.over_entries(node.args[1], sum, term_for)?);
                Some(self.combine(sum, a, b))
            }
            _ => {
                let fold = self.terms.open_fold(dictionary)?;
                let body = self.over_entries(fold.body, sum, term_for)?;
                Some(self.terms.fold(sum.clone(), &fold.clauses, body))
            }
        }
    }
}
