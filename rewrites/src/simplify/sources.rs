//! A loop over a collection that is made of parts becomes a loop over each part.

use itertools::Itertools;
use rw_ir::{Clause, Comprehension, Monoid, Op, Prim, TermId, Type, Var};

use crate::Rewriter;

/// The most operators in a body that is copied for each part.
const MOST_COPIED: usize = 200;

struct Entry {
    /// The literal that its key is or starts with.
    label: Option<TermId>,
    value: TermId,
}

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
            (Op::Items, &[dictionary]) => this.cannot_cancel(dictionary) && !this.terms.free(dictionary).is_empty(),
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

    /// Whether a dictionary is a sum of a few entries, no two of which can cancel: their sum would then be more
    /// accurate than that of their products.
    fn cannot_cancel(&self, dictionary: TermId) -> bool {
        let Some(entries) = self.entries(dictionary) else { return false };
        let is_positive = |entry: &Entry| self.terms.as_real(entry.value).is_some_and(|value| value > 0.0);
        let may_meet = |a: &Entry, b: &Entry| a.label.zip(b.label).is_none_or(|(a, b)| a == b);
        entries.iter().tuple_combinations().all(|(a, b)| !may_meet(a, b) || (is_positive(a) && is_positive(b)))
    }

    /// The entries of a dictionary of reals that is written as a sum of a known, small number of them.
    fn entries(&self, dictionary: TermId) -> Option<Vec<Entry>> {
        let terms = &self.terms;
        let is_sum = |monoid: &Monoid| *monoid == Monoid::Add.by_key();
        let first = |key| if *terms.op(key) == Op::Tuple { terms.args(key).first().copied() } else { Some(key) };
        let label = |part| Some(part).filter(|&part| matches!(terms.op(part), Op::Text(_) | Op::Int(_)));
        match terms.view(dictionary) {
            (Op::Entry, &[key, value]) if *terms.ty(value) == Type::Real => {
                Some(vec![Entry { label: first(key).and_then(label), value }])
            }
            (Op::Combine(monoid), &[a, b]) if is_sum(monoid) => {
                Some(self.entries(a)?.into_iter().chain(self.entries(b)?).collect())
            }
            (Op::Fold(monoid, clauses), &[_, entry]) if is_sum(monoid) => {
                let (var, (Op::Entry, &[key, value])) = (clauses[0].variable()?, terms.view(entry)) else {
                    return None;
                };
                let labels = match terms.view(first(key)?) {
                    (Op::At, &[list, at]) if terms.as_var(at) == Some(var) && matches!(terms.op(list), Op::List(_)) => {
                        terms.args(list)
                    }
                    _ => &[],
                };
                let count = self.feature_count(var).filter(|_| *terms.ty(value) == Type::Real)?;
                Some((0..count).map(|at| Entry { label: labels.get(at).copied().and_then(label), value }).collect())
            }
            _ => None,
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
