//! Rules that bring a fold's terms into view: they fuse the lists that it reads, and split the values that it adds.

use rw_ir::{Clause, Comprehension, Monoid, Op, Prim, Role, TermId, Type, Var};

use crate::Rewriter;
use crate::rewriter::Clauses;

impl Rewriter<'_> {
    pub(super) fn inline_elements(&mut self, term: TermId) -> Option<TermId> {
        let mut fold = self.terms.open_fold(term)?;
        let vars = fold.variables();
        for (_, operand) in &mut fold.clauses {
            *operand = self.with_elements_inlined(*operand, &vars);
        }
        fold.body = self.with_elements_inlined(fold.body, &vars);
        Some(self.close(&fold))
    }

    /// Inlines each element that is read once for each term of the fold, or whose list is made for each.
    fn with_elements_inlined(&mut self, root: TermId, vars: &[Var]) -> TermId {
        self.rewrite(
            root,
            |terms, term| terms.mentions_any(term, vars),
            |this, _, term| {
                let (Op::At, &[list, position]) = this.terms.view(term) else { return None };
                let is_pointwise = this.terms.as_var(position).is_some_and(|var| vars.contains(&var));
                let element = this.element_of(list, position, is_pointwise || this.terms.mentions_any(list, vars))?;
                Some(this.with_elements_inlined(element, vars))
            },
        )
    }

    fn element_of(&mut self, list: TermId, position: TermId, wanted: bool) -> Option<TermId> {
        match self.terms.view(list) {
            _ if !wanted => None,
            (&Op::Build(var, _), &[_, element]) => Some(self.terms.substitute(element, &[(var, position)])),
            (Op::If, &[test, a, b]) if self.terms.ty(list).length().is_some() => {
                let [a, b] = [a, b]
                    .map(|list| self.element_of(list, position, true).unwrap_or_else(|| self.terms.at(list, position)));
                Some(self.terms.if_else(test, a, b))
            }
            // A row of a matrix that is made by columns.
            (Op::At, &[matrix, row]) => {
                let row = self.element_of(matrix, row, wanted)?;
                self.element_of(row, position, wanted)
            }
            _ => None,
        }
    }

    /// Fuses one level of lists, since those below it may be worth keeping.
    pub(super) fn fuse(&mut self, term: TermId) -> Option<TermId> {
        let mut fold = self.terms.open_fold(term)?;
        for at in (0..fold.clauses.len()).rev() {
            fold = self.fuse_clause(&fold, at).unwrap_or(fold);
        }
        Some(self.close(&fold))
    }

    /// Puts the clauses that make a list in place of a loop over it, if that loop does not use its positions.
    fn fuse_clause(&mut self, fold: &Comprehension, at: usize) -> Option<Comprehension> {
        let (Clause::For(var), count) = fold.clauses[at] else { return None };
        let (Op::Len, &[list]) = self.terms.view(count) else { return None };
        let source = self.open_list(list)?;
        // What follows is closed, so that its variables are renamed along with their counts.
        let rest = self.terms.fold(fold.monoid.clone(), &fold.clauses[at + 1..], fold.body);
        let element = self.look_up(list, &[var]);
        let rest = self.replace(rest, var, element, source.body);
        if self.terms.mentions(rest, var) {
            return None;
        }
        let (later, body) = self.reopen(rest, &fold.monoid, at + 1 < fold.clauses.len());
        let clauses = [&fold.clauses[..at], &source.clauses, &later].concat();
        Some(Comprehension { monoid: fold.monoid.clone(), clauses, body })
    }

    pub fn sum_of_records(&mut self, term: TermId) -> Option<TermId> {
        let fold = self.terms.comprehension(term)?;
        let Monoid::Fields(monoids) = &fold.monoid else { return None };
        let (Op::Tuple | Op::Record(_), fields) = self.terms.view(fold.body) else { return None };
        let fields = fields.to_vec();
        let sum = |(monoid, field): (&Monoid, _)| self.terms.fold(monoid.clone(), &fold.clauses, field);
        let sums: Vec<_> = monoids.iter().zip(fields).map(sum).collect();
        Some(self.terms.with_args(fold.body, &sums))
    }

    pub fn sum_of_vectors(&mut self, term: TermId) -> Option<TermId> {
        let fold = self.terms.open_fold(term)?;
        let Monoid::Each(monoid) = &fold.monoid else { return None };
        let ty = self.terms.ty(term).clone();
        let Type::List(_, extent) = &ty else { return None };
        let count = self.terms.length(fold.body);
        if self.terms.mentions_any(count, &fold.variables()) {
            return None;
        }
        let var = self.terms.fresh_index(count, "k");
        let position = self.terms.var(var);
        let element = self.element_of(fold.body, position, true).unwrap_or_else(|| self.terms.at(fold.body, position));
        let sum = self.terms.fold((**monoid).clone(), &fold.clauses, element);
        let sums = self.terms.add(Op::Build(var, extent.clone()), &[count, sum]);
        if extent.length().is_some() {
            return Some(sums);
        }
        let (any, none) = (self.has_terms(&fold.clauses), self.terms.zero(ty));
        Some(self.terms.if_else(any, sums, none))
    }

    /// A sum with a choice among its factors, as one sum for each branch.
    pub(super) fn split_branches(&mut self, term: TermId) -> Option<TermId> {
        let fold = self
            .terms
            .comprehension(term)
            .filter(|fold| fold.monoid == Monoid::Add && *self.terms.ty(term) == Type::Real)?;
        let mut factors = self.operands_of(Prim::Mul, fold.body);
        let changes_in_a_loop = |&var| matches!(self.terms.role(var), Role::State { .. });
        let is_worth_it = |&factor: &TermId| match self.terms.view(factor) {
            (Op::If, &[test, ..]) => {
                self.terms.free(factor).iter().any(changes_in_a_loop)
                    && !self.terms.free(test).iter().any(changes_in_a_loop)
            }
            _ => false,
        };
        let choice = factors.iter().copied().find(is_worth_it)?;
        let &[test, a, b] = self.terms.args(choice) else { return None };
        let others = factors.extract_if(.., |factor| *factor != choice).collect::<Vec<_>>();
        let sums = [(test, a), (self.terms.prim(Prim::Not, &[test]), b)].map(|(test, branch)| {
            let body = self.chain(Prim::Mul, &[vec![branch; factors.len()], others.clone()].concat()).unwrap_or(branch);
            self.terms.fold(Monoid::Add, &[&fold.clauses[..], &[(Clause::If, test)]].concat(), body)
        });
        Some(self.terms.prim(Prim::Add, &sums))
    }

    /// The test that a fold has terms.
    pub(super) fn has_terms(&mut self, clauses: &Clauses) -> TermId {
        let (zero, count) = (self.terms.real(0.0), self.count(clauses, &Type::Real));
        let test = self.terms.prim(Prim::Lt, &[zero, count]);
        self.simplify(test)
    }
}
