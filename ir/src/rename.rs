//! The first half of placement: each binder gets a variable of its own, and each fold one clause.

use rustc_hash::FxHashMap;

use crate::{BranchId, Branches, Clause, Mark, Node, Op, Risk, Role, TermId, Terms, Var};

pub(crate) fn with_unique_binders(terms: &mut Terms, root: TermId) -> TermId {
    let hot = Branches::of(terms, root, |_, _| true);
    Renamer { terms, hot, fallbacks: 0, done: FxHashMap::default() }.rename(root, &[], None)
}

/// One use of a fallback: a number of its own, and the branch that it is in.
type Fallback = (usize, BranchId);
type Renaming = Vec<(Var, Var)>;

struct Renamer<'a> {
    terms: &'a mut Terms,
    hot: Branches,
    fallbacks: usize,
    done: FxHashMap<(TermId, Renaming, Option<Fallback>), TermId>,
}

impl Renamer<'_> {
    fn rename(&mut self, term: TermId, renaming: &[(Var, Var)], cold: Option<Fallback>) -> TermId {
        let renaming: Renaming = renaming.iter().copied().filter(|&(var, _)| self.terms.mentions(term, var)).collect();
        // Any other loop is copied into each fallback, since a shared one would be computed before them.
        let cold = cold.filter(|&(_, branch)| !self.hot.is_at_hand(term, branch));
        let key = (term, renaming, cold);
        if let Some(&done) = self.done.get(&key) {
            return done;
        }
        if let Some(equivalent) = self.with_test_in_step(term) {
            let renamed = self.rename(equivalent, &key.1, cold);
            self.done.insert(key, renamed);
            return renamed;
        }
        let Node { op, args } = self.terms.node(term).clone();
        let binders = op.binders();
        let (mut inner, mut fresh, mut operands) = (key.1.clone(), Vec::new(), Vec::new());
        for (at, &arg) in args.iter().enumerate() {
            for &(old, _) in binders.iter().filter(|&&(_, from)| from == at) {
                let new = self
                    .terms
                    .fresh_like(op.role(&operands, fresh.len()), self.terms.written_variable(term, fresh.len()));
                inner.retain(|&(var, _)| var != old);
                inner.push((old, new));
                fresh.push(new);
            }
            let branch = cold.map(|(_, branch)| branch).or(self.hot.around(term)).unwrap_or_default();
            let cold = if *self.terms.op(arg) == Op::Mark(Mark::Cold) { Some((self.fallbacks, branch)) } else { cold };
            self.fallbacks += 1;
            operands.push(self.rename(arg, &inner, cold));
        }
        let renamed = self.terms.in_place_of(term, |terms| match op.with_binders(&fresh) {
            Op::Var(_) => terms.var(inner[0].1),
            Op::Mark(Mark::Atom | Mark::Polynomial) => operands[0],
            Op::Fold(monoid, clauses) => {
                let body = operands[clauses.len()];
                let nothing = terms.identity(&monoid, terms.ty(body).clone());
                clauses.iter().zip(&operands).rfold(body, |body, (clause, &operand)| match clause {
                    Clause::If => terms.intern(Op::If, &[operand, body, nothing]),
                    Clause::For(_) => terms.intern(Op::Fold(monoid.clone(), [*clause].into()), &[operand, body]),
                })
            }
            op => terms.intern(op, &operands),
        });
        self.done.insert(key, renamed);
        renamed
    }

    /// A `let` cannot span both the condition and the step of a `while`. If they share a term, the test moves into
    /// the step, and the state gains a flag that says whether it held.
    fn with_test_in_step(&mut self, term: TermId) -> Option<TermId> {
        let (&Op::While { index, state }, &[initial, condition, next]) = self.terms.view(term) else { return None };
        let terms = &*self.terms;
        let may_stay = |part| {
            terms.mentions_any(part, &[index, state]) || terms.risk(part) != Risk::None || !terms.ty(part).is_scalar()
        };
        let in_step = terms.reachable(next);
        let is_shared = |part| may_stay(part) && !is_projection(terms, part) && in_step.binary_search(&part).is_ok();
        terms.reachable(condition).into_iter().find(|&part| is_shared(part))?;
        let equivalent = self.terms.in_place_of(term, |terms| {
            let (yes, no) = (terms.bool(true), terms.bool(false));
            let initial = terms.tuple(&[initial, yes]);
            let flagged = terms.fresh(Role::State { count: None, initial }, terms.var_name(state).clone());
            let whole = terms.var(flagged);
            let (current, goes_on) = (terms.field(whole, 0), terms.field(whole, 1));
            let [condition, next] = [condition, next].map(|part| terms.substitute(part, &[(state, current)]));
            let (stepped, stopped) = (terms.tuple(&[next, yes]), terms.tuple(&[current, no]));
            let next = terms.if_else(condition, stepped, stopped);
            let last = terms.add(Op::While { index, state: flagged }, &[initial, goes_on, next]);
            terms.field(last, 0)
        });
        if let Some(branch) = self.hot.around(term) {
            self.hot.add(self.terms, equivalent, branch);
        }
        Some(equivalent)
    }
}

/// Whether a term is a variable, or a part of one that takes no work to read.
fn is_projection(terms: &Terms, term: TermId) -> bool {
    match terms.view(term) {
        (Op::Field(_) | Op::Unwrap | Op::IsSome | Op::Len, &[whole]) => is_projection(terms, whole),
        (_, args) => args.is_empty(),
    }
}
