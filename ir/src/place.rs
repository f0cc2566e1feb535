//! Placement: decides where each term of the graph is computed, and writes that down with `let`s.
//!
//! A term goes to the outermost loop that its variables allow, and there as late as its uses allow. One that may be
//! computed before it is known to be needed has its failure deferred, so no error is introduced. In a placed program
//! each variable is bound once, each fold has exactly one `For`, and only leaves and projections are shared.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::rename::with_unique_binders;
use crate::{Extent, Mark, Monoid, Name, Node, Op, Prim, Program, Risk, Role, TermId, Terms, Var};

/// A term that left a loop.
#[derive(Clone, Copy, Debug)]
pub struct Hoisted {
    pub term: TermId,
    /// The variable of the outermost loop that it left.
    pub out_of: Var,
}

/// Places a program that has no `let`s. Gives the terms with loops of their own that left a loop.
pub fn place(program: &mut Program) -> Vec<Hoisted> {
    place_sparingly(program, &|_| true)
}

/// Likewise, but a term leaves a `for` or `while` loop only if its name, or its having none, is accepted.
pub fn place_sparingly(program: &mut Program, may_leave: &dyn Fn(Option<&Name>) -> bool) -> Vec<Hoisted> {
    let terms = &mut program.terms;
    let root = with_unique_binders(terms, program.root);
    let mut placer = Placer::new(terms, may_leave);
    placer.schedule(root);
    program.root = placer.emit_scope(ScopeId(0), root);
    placer.hoisted
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ScopeId(usize);

#[derive(Clone, Copy, PartialEq)]
enum ScopeKind {
    /// Runs at most once each time that its parent does, behind a test or the condition of a `while`.
    Branch(Option<TermId>),
    /// Like a branch, but behind no test: it only catches failures.
    Attempt,
    Loop(Var),
    /// Nothing leaves it unless it is needed outside too.
    Cold,
}

struct Scope {
    parent: ScopeId,
    depth: usize,
    kind: ScopeKind,
    /// The terms bound here, and whether each is deferred.
    lets: Vec<(TermId, bool)>,
}

struct Placer<'a> {
    terms: &'a mut Terms,
    may_leave: &'a dyn Fn(Option<&Name>) -> bool,
    scopes: Vec<Scope>,
    homes: FxHashMap<Var, ScopeId>,
    /// The scopes that an operand of a term opens, or that its deferred `let` does (operand `None`).
    opened: FxHashMap<(TermId, usize), ScopeId>,
    deferred: FxHashMap<TermId, ScopeId>,
    bound: FxHashMap<TermId, TermId>,
    /// The terms that a fold adds straight into its result. To compute one apart would be to build it.
    added_in_place: FxHashSet<TermId>,
    hoisted: Vec<Hoisted>,
}

impl<'a> Placer<'a> {
    fn new(terms: &'a mut Terms, may_leave: &'a dyn Fn(Option<&Name>) -> bool) -> Self {
        let top = Scope { parent: ScopeId(0), depth: 0, kind: ScopeKind::Branch(None), lets: Vec::new() };
        let (homes, opened, deferred, bound, added_in_place) = Default::default();
        Placer {
            terms,
            may_leave,
            scopes: vec![top],
            homes,
            opened,
            deferred,
            bound,
            added_in_place,
            hoisted: Vec::new(),
        }
    }

    fn open(&mut self, parent: ScopeId, kind: ScopeKind) -> ScopeId {
        self.scopes.push(Scope { parent, depth: self.scopes[parent.0].depth + 1, kind, lets: Vec::new() });
        ScopeId(self.scopes.len() - 1)
    }

    fn common_scope(&self, mut a: ScopeId, mut b: ScopeId) -> ScopeId {
        while a != b {
            let deeper = if self.scopes[a.0].depth > self.scopes[b.0].depth { &mut a } else { &mut b };
            *deeper = self.scopes[deeper.0].parent;
        }
        a
    }

    /// Visits users before their operands, so that all the uses of a term are known when its turn comes.
    fn schedule(&mut self, root: TermId) {
        let mut uses = FxHashMap::from_iter([(root, vec![ScopeId(0)])]);
        for term in self.terms.reachable(root).into_iter().rev() {
            let mut used_in = uses.remove(&term).unwrap_or_default();
            let Node { op, args } = self.terms.node(term).clone();
            self.note_what_is_added(term);
            if self.is_trivial(term) {
                args.iter().for_each(|&arg| uses.entry(arg).or_default().extend(&used_in));
                continue;
            }
            let latest = used_in.iter().fold(used_in[0], |a, &b| self.common_scope(a, b));
            let mut scope = self.earliest(term, latest);
            if used_in.len() > 1 || scope != latest {
                let deferred = self.terms.risk(term) != Risk::None && !used_in.contains(&scope);
                self.scopes[scope.0].lets.push((term, deferred));
                if deferred {
                    scope = self.open(scope, ScopeKind::Attempt);
                    self.deferred.insert(term, scope);
                }
            }
            used_in.clear();
            for (at, &arg) in args.iter().enumerate() {
                let inner = self.scope_of_operand(term, &op, at, scope);
                uses.entry(arg).or_default().push(inner);
            }
        }
    }

    fn note_what_is_added(&mut self, term: TermId) {
        let parts = match self.terms.view(term) {
            (Op::Fold(..), [_, body]) => std::slice::from_ref(body),
            _ if !self.added_in_place.contains(&term) => &[],
            (Op::If | Op::Build(..) | Op::Entry, [_, parts @ ..])
            | (Op::Tuple | Op::Record(_) | Op::Combine(_), parts) => parts,
            _ => &[],
        };
        let is_short = |count| self.terms.as_int(count).is_some();
        let is_written_out = |&&part: &&TermId| match self.terms.view(part) {
            _ if self.terms.ty(part).is_scalar() => false,
            (Op::Fold(Monoid::ByKey(_) | Monoid::Concat, _), &[count, _]) => is_short(count),
            (Op::List(extent), _) => *extent == Extent::Any,
            (op, _) => matches!(op, Op::If | Op::Build(..) | Op::Entry | Op::Tuple | Op::Record(_) | Op::Combine(_)),
        };
        self.added_in_place.extend(parts.iter().filter(is_written_out));
    }

    /// Whether a term is as cheap to repeat as a variable.
    fn is_trivial(&self, term: TermId) -> bool {
        match self.terms.view(term) {
            (Op::Field(_) | Op::Unwrap | Op::IsSome | Op::Len | Op::Fail(..), _) => true,
            (Op::Entry | Op::List(_), _) => self.added_in_place.contains(&term),
            (_, args) => args.is_empty(),
        }
    }

    fn scope_of_operand(&mut self, term: TermId, op: &Op, at: usize, scope: ScopeId) -> ScopeId {
        let binders = op.binders();
        let inner = match (op, binders.first()) {
            // The step of a `while` runs if its condition holds. The two share nothing that needs a `let`.
            (Op::While { .. }, _) if at == 2 => self.open(self.opened[&(term, 1)], ScopeKind::Branch(None)),
            (_, Some(&(var, from))) if at == from => {
                let inner = self.open(scope, ScopeKind::Loop(var));
                self.homes.extend(binders.iter().map(|&(var, _)| (var, inner)));
                inner
            }
            (Op::If, _) if at > 0 => self.open(scope, ScopeKind::Branch(Some(self.terms.args(term)[0]))),
            (Op::Otherwise, _) => self.open(scope, ScopeKind::Attempt),
            (Op::Mark(Mark::Cold), _) => self.open(scope, ScopeKind::Cold),
            _ => return scope,
        };
        self.opened.insert((term, at), inner);
        inner
    }

    /// The scope just outside the outermost loop that a term can leave.
    fn earliest(&mut self, term: TermId, latest: ScopeId) -> ScopeId {
        let (risk, loops) = (self.terms.risk(term), self.terms.loops(term));
        let op = self.terms.op(term);
        // A cheap check is better repeated than deferred, and a fallback stays behind its test.
        if (risk != Risk::None && !loops) || *op == Op::Mark(Mark::Cold) || self.added_in_place.contains(&term) {
            return latest;
        }
        let unbounded = self.terms.is_unbounded(term);
        let stays_in_steps = !(self.may_leave)(self.terms.term_name(term));
        let floor = self.terms.free(term).iter().map(|var| self.scopes[self.homes[var].0].depth).max().unwrap_or(0);
        let (mut best, mut at, mut left) = (latest, latest, None);
        while self.scopes[at.0].depth > floor {
            let Scope { parent, kind, .. } = self.scopes[at.0];
            match kind {
                ScopeKind::Cold => break,
                ScopeKind::Branch(test) if unbounded && test.is_none_or(|test| self.may_limit(test, term)) => break,
                ScopeKind::Branch(_) | ScopeKind::Attempt => {}
                ScopeKind::Loop(var) if stays_in_steps && matches!(self.terms.role(var), Role::Step { .. }) => break,
                ScopeKind::Loop(var) => (best, left) = (parent, Some(var)),
            }
            at = parent;
        }
        let is_widened_loop = *op == Op::Prim(Prim::IntToReal) && self.terms.op(self.terms.args(term)[0]).loops();
        if let Some(out_of) = left.filter(|_| op.loops() || is_widened_loop) {
            self.hoisted.push(Hoisted { term, out_of });
        }
        best
    }

    /// Whether a test may be what keeps a loop from running for ever. It is not, for a list whose length comes from no
    /// row: one that is too long finds no memory and fails at once. That leaves a filter of rows that does not look at it.
    fn may_limit(&self, test: TermId, looping: TermId) -> bool {
        let (terms, count) = (&*self.terms, self.terms.args(looping)[0]);
        let has_position = |term| terms.free(term).iter().any(|&var| matches!(terms.role(var), Role::Index { .. }));
        let in_test = terms.arithmetic_of(test);
        let is_tested = |part| terms.as_int(part).is_none() && in_test.contains(&part);
        let is_endless =
            |part| part != looping && (terms.is_unbounded(part) || matches!(terms.op(part), Op::While { .. }));
        let (&Op::Build(own, _), &[_, element]) = terms.view(looping) else { return true };
        let varies = |part| terms.mentions(part, own);
        !has_position(test)
            || has_position(count)
            || terms.arithmetic_of(count).into_iter().any(is_tested)
            || terms.reachable_through(element, varies).into_iter().any(|part| varies(part) && is_endless(part))
    }

    fn emit_scope(&mut self, scope: ScopeId, result: TermId) -> TermId {
        let mut lets = std::mem::take(&mut self.scopes[scope.0].lets);
        lets.sort_unstable_by_key(|&(term, _)| Reverse(term));
        let mut bindings = Vec::new();
        while let Some((term, deferred)) = lets.pop() {
            let value = match self.deferred.get(&term) {
                Some(&inner) => self.emit_scope(inner, term),
                None => self.emit(term),
            };
            let name = self.terms.term_name(term).cloned().unwrap_or_else(|| match self.terms.op(term) {
                Op::Cell(column) => self.terms.column(*column).name.clone(),
                Op::Get => "found".into(),
                _ => "t".into(),
            });
            let var = self.terms.fresh(Role::Let { value }, name);
            let read = self.terms.var(var);
            self.bound.insert(term, read);
            bindings.push((Op::Let { var, deferred }, value));
        }
        let result = self.emit(result);
        bindings.into_iter().rfold(result, |body, (op, value)| self.terms.intern(op, &[value, body]))
    }

    fn emit(&mut self, term: TermId) -> TermId {
        if let Some(&read) = self.bound.get(&term) {
            return read;
        }
        let Node { op, mut args } = self.terms.node(term).clone();
        for (at, arg) in args.iter_mut().enumerate() {
            *arg = match self.opened.get(&(term, at)) {
                Some(&inner) => self.emit_scope(inner, *arg),
                None => self.emit(*arg),
            };
        }
        self.terms.in_place_of(term, |terms| terms.intern(op, &args))
    }
}
