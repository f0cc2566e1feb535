//! Matches and applies the laws of sums straight from their text.
//!
//! Sums and products match whatever their order and brackets. Scope is the side condition: `a` cannot mention a
//! variable that the pattern binds, and `f(x)` can mention only `x`. `for x in c` stands for all of a fold's clauses.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use rw_ir::{Clause, Mark, Monoid, Name, Op, Prim, TermId, Type};
use rw_syntax::ast::{self, Arithmetic, Expr, ExprKind};

use crate::{Rewriter, catalogue};

enum Pattern {
    /// A parameter, and the bound variables that it is applied to.
    Hole(Name, Vec<Name>),
    Chain(Prim, Box<Pattern>, Box<Pattern>),
    Sum {
        element: Name,
        collection: Name,
        body: Box<Pattern>,
    },
    Len(Name),
}

struct Law {
    name: &'static str,
    left: Pattern,
    right: Pattern,
}

static LAWS: LazyLock<Vec<Law>> = LazyLock::new(|| {
    let read = |side| Pattern::read(side).expect("a rule that is not built in Rust has only sums and products");
    let from_text = catalogue().iter().filter(|rule| !rule.is_built_in_rust());
    from_text.map(|rule| Law { name: rule.name(), left: read(&rule.law.left), right: read(&rule.law.right) }).collect()
});

impl Pattern {
    fn read(expr: &Expr) -> Option<Pattern> {
        let name = |expr: &Expr| if let ExprKind::Name(name) = &expr.kind { Some(name.clone()) } else { None };
        let chain = |prim, a, b| Some(Pattern::Chain(prim, Pattern::read(a)?.into(), Pattern::read(b)?.into()));
        match &expr.kind {
            ExprKind::Name(name) => Some(Pattern::Hole(name.clone(), Vec::new())),
            ExprKind::Arithmetic(Arithmetic::Add, a, b) => chain(Prim::Add, a, b),
            ExprKind::Arithmetic(Arithmetic::Mul, a, b) => chain(Prim::Mul, a, b),
            ExprKind::Call(function, arguments) => match (&*name(function)?, &arguments.first()?.value.kind) {
                ("sum", ExprKind::Generator(generator)) => {
                    let [ast::Clause::For(element, collection)] = generator.clauses.as_slice() else { return None };
                    let body = Pattern::read(&generator.element)?.into();
                    Some(Pattern::Sum { element: element.name()?.clone(), collection: name(collection)?, body })
                }
                ("len", ExprKind::Name(collection)) => Some(Pattern::Len(collection.clone())),
                (function, _) => {
                    let variables = arguments.iter().map(|argument| name(&argument.value)).collect::<Option<_>>()?;
                    Some(Pattern::Hole(function.into(), variables))
                }
            },
            _ => None,
        }
    }
}

#[derive(Clone, Default)]
struct Bindings {
    holes: FxHashMap<Name, TermId>,
    /// Each collection's element and clauses.
    collections: FxHashMap<Name, (Name, Vec<(Clause, TermId)>)>,
    /// The collection of the sum that is being multiplied out.
    rows: Option<Name>,
}

type Rewritten = Vec<(&'static str, TermId)>;

impl Rewriter<'_> {
    /// What the laws make of a sum, if its body has this marked form.
    pub(super) fn apply_laws_to_sum(&mut self, sum: TermId, marked_body: TermId) -> Rewritten {
        let Some(fold) = self.terms.comprehension(sum) else { return Vec::new() };
        let (term, ty) = (self.terms.args(marked_body)[0], self.terms.ty(sum).clone());
        let apply = |law: &Law| {
            let Pattern::Sum { element, collection, body } = &law.left else { return None };
            let mut bindings = Bindings { rows: Some(collection.clone()), ..Bindings::default() };
            bindings.collections.insert(collection.clone(), (element.clone(), fold.clauses.clone()));
            self.matches(body, term, &mut bindings)?;
            Some((law.name, self.instantiate(&law.right, &bindings, &ty)?))
        };
        LAWS.iter().filter_map(apply).collect()
    }

    /// What the laws make of the body of a sum, marked again.
    pub(super) fn apply_laws_to_body(&mut self, body: TermId) -> Rewritten {
        let ty = self.terms.ty(body).clone();
        let apply = |law: &Law| {
            let mut bindings = Bindings::default();
            self.matches(&law.left, body, &mut bindings)?;
            let after = self.instantiate(&law.right, &bindings, &ty)?;
            Some((law.name, self.terms.mark(Mark::Polynomial, after)))
        };
        LAWS.iter().filter(|law| !matches!(law.left, Pattern::Sum { .. })).filter_map(apply).collect()
    }

    fn matches(&mut self, pattern: &Pattern, term: TermId, bindings: &mut Bindings) -> Option<()> {
        match pattern {
            Pattern::Hole(name, _) => {
                self.fits(pattern, term, bindings).then_some(())?;
                (*bindings.holes.entry(name.clone()).or_insert(term) == term).then_some(())
            }
            Pattern::Sum { element, collection, body } => {
                let fold = self.terms.open_fold(term).filter(|fold| fold.monoid == Monoid::Add)?;
                let depends = |&(_, operand): &(Clause, TermId)| self.mentions_bound(operand, bindings, &[]);
                (!fold.clauses.iter().any(depends)).then_some(())?;
                bindings.collections.insert(collection.clone(), (element.clone(), fold.clauses));
                self.matches(body, fold.body, bindings)
            }
            Pattern::Chain(prim, first, second) => {
                let operands = self.operands_of(*prim, term);
                self.splits(first, second, &operands, bindings).into_iter().find_map(|(a, b)| {
                    let (a, b, mut attempt) = (self.chain(*prim, &a)?, self.chain(*prim, &b)?, bindings.clone());
                    self.matches(first, a, &mut attempt)?;
                    self.matches(second, b, &mut attempt)?;
                    *bindings = attempt;
                    Some(())
                })
            }
            Pattern::Len(_) => None,
        }
    }

    /// The ways worth trying to share the operands of a sum or product between two patterns.
    fn splits(
        &self,
        first: &Pattern,
        second: &Pattern,
        operands: &[TermId],
        bindings: &Bindings,
    ) -> Vec<(Vec<TermId>, Vec<TermId>)> {
        if !matches!(second, Pattern::Hole(..)) {
            let single = |at: usize| ([&operands[..at], &operands[at + 1..]].concat(), vec![operands[at]]);
            return (0..operands.len()).map(single).collect();
        }
        let (mut a, mut b): (Vec<_>, Vec<_>) =
            operands.iter().partition(|&&operand| self.fits(first, operand, bindings));
        // Where either could take them all, halves keep a long sum's derivation short.
        if b.is_empty() && matches!((first, second), (Pattern::Hole(_, own), Pattern::Hole(_, other)) if own == other) {
            b = a.split_off(a.len() / 2);
        }
        vec![(a, b)]
    }

    fn fits(&self, pattern: &Pattern, term: TermId, bindings: &Bindings) -> bool {
        matches!(pattern, Pattern::Hole(_, allowed) if !self.mentions_bound(term, bindings, allowed))
    }

    fn mentions_bound(&self, term: TermId, bindings: &Bindings, allowed: &[Name]) -> bool {
        let forbidden = bindings.collections.values().filter(|(element, _)| !allowed.contains(element));
        let mut vars = forbidden.flat_map(|(_, clauses)| clauses.iter().filter_map(|(clause, _)| clause.variable()));
        vars.any(|var| self.terms.mentions(term, var))
    }

    fn instantiate(&mut self, pattern: &Pattern, bindings: &Bindings, ty: &Type) -> Option<TermId> {
        match pattern {
            Pattern::Hole(name, _) => bindings.holes.get(name).copied(),
            Pattern::Len(collection) => Some(self.count(&bindings.collections.get(collection)?.1, ty)),
            Pattern::Chain(prim, a, b) => {
                let (a, b) = (self.instantiate(a, bindings, ty)?, self.instantiate(b, bindings, ty)?);
                let mut operands = vec![a, b];
                if *prim == Prim::Mul {
                    operands = [self.operands_of(*prim, a), self.operands_of(*prim, b)].concat();
                    operands.sort_unstable();
                }
                self.chain(*prim, &operands)
            }
            Pattern::Sum { collection, body, .. } => {
                let mut body = self.instantiate(body, bindings, ty)?;
                let (_, clauses) = bindings.collections.get(collection)?;
                let vars: Vec<_> = clauses.iter().filter_map(|(clause, _)| clause.variable()).collect();
                let is_atom =
                    |factor| *self.terms.op(factor) == Op::Mark(Mark::Atom) && self.terms.mentions_any(factor, &vars);
                let is_monomial = self.operands_of(Prim::Mul, body).into_iter().all(is_atom);
                if bindings.rows.as_ref() == Some(collection) && !is_monomial {
                    body = self.terms.mark(Mark::Polynomial, body);
                }
                Some(self.terms.fold(Monoid::Add, clauses, body))
            }
        }
    }
}
