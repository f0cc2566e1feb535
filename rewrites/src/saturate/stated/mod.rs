//! Applies the rules that a program states, which have been proved by now.
//!
//! A proof takes each parameter for a value. In a program it is a term, which may fail, so a rule is applied only where
//! it drops no such failure, and its result falls back on the left side if it could add one.

mod bindings;
mod functions;
mod instance;
mod matching;
mod types;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use rw_ir::{Law, Name, Op, Risk, TermId, Terms};

use super::{Derivation, Graph, RuleId};
use crate::Rewriter;
use bindings::{Binding, Bindings, Scope};

/// The steps of matching, and the new terms, that all of a program's rules may take. The built-in ones keep their own.
const STEP_BUDGET: usize = 300_000;
const TERM_BUDGET: usize = 5_000;

/// The search with a program's rules.
pub(super) struct Stated {
    /// Each rule's left side as it is written and as it is simplified, with the rule's position.
    patterns: Vec<(usize, TermId)>,
    steps_left: usize,
    terms_left: usize,
    /// How many terms had been tried when a round last found nothing.
    settled_at: Option<usize>,
}

impl Stated {
    pub fn is_spent(&self) -> bool {
        self.steps_left == 0 || self.terms_left == 0
    }
}

struct Matcher<'r, 'a> {
    rewriter: &'r mut Rewriter<'a>,
    graph: &'r Graph,
    steps_left: &'r mut usize,
}

/// A form that a rule gives, and its parts that keep the subject as their last operand.
struct Rewritten {
    after: TermId,
    guards: Vec<TermId>,
}

impl Rewriter<'_> {
    pub(super) fn stated_rules(&mut self) -> Stated {
        let allowed = self.terms.laws.iter().enumerate().filter(|(_, law)| self.allows(&law.name));
        let lefts = allowed.map(|(rule, law)| (rule, law.left)).collect_vec();
        let both = |(rule, left)| [(rule, left), (rule, self.simplify(left))];
        let patterns = lefts.into_iter().flat_map(both).dedup().collect();
        Stated { patterns, steps_left: STEP_BUDGET, terms_left: TERM_BUDGET, settled_at: None }
    }

    /// One round of the program's rules. Says whether it found anything.
    pub(super) fn apply_stated_rules(&mut self, graph: &mut Graph, stated: &mut Stated) -> bool {
        let (subjects, mut found) = (graph.unmarked.len(), false);
        if stated.settled_at == Some(subjects) {
            return false;
        }
        for (at, (rule, left)) in (0..subjects).cartesian_product(stated.patterns.clone()) {
            if stated.is_spent() {
                break;
            }
            let (before, law, size) = (graph.unmarked[at], self.terms.laws[rule].clone(), graph.class_of.len());
            let is_own = rule < self.own_laws;
            let results = self.at_source_of(before, |rewriter| {
                let mut matcher = Matcher { rewriter, graph, steps_left: &mut stated.steps_left };
                let matches = matcher.matches_of(left, before);
                matches.iter().filter_map(|bindings| matcher.rewrite(&law, is_own, before, bindings)).collect_vec()
            });
            for Rewritten { after, guards } in results {
                graph.guards.extend(guards);
                found |=
                    graph.equate(&self.terms, after, Derivation { rule: RuleId::Stated(rule), before, through: None });
            }
            stated.terms_left = stated.terms_left.saturating_sub(graph.class_of.len() - size);
        }
        stated.settled_at = (!found).then_some(graph.unmarked.len());
        found
    }
}

impl Matcher<'_, '_> {
    fn terms(&self) -> &Terms {
        &self.rewriter.terms
    }

    /// Takes one step from the budget, if there is one.
    fn spend(&mut self) -> bool {
        *self.steps_left = self.steps_left.saturating_sub(1);
        *self.steps_left > 0
    }

    /// A law that is not the program's own is only being explored, as mathematics, and so gets no fallback.
    fn rewrite(&mut self, law: &Law, is_own: bool, before: TermId, bindings: &Bindings) -> Option<Rewritten> {
        bindings.all.iter().all(|(name, binding)| self.keeps_failures(law, name, binding)).then_some(())?;
        // To the prover, a failure and a real that is undefined are alike. To a program they are not.
        if self.terms().risk(law.left) == Risk::Fault && !partial_reals(self.terms(), law.right).is_empty() {
            return None;
        }
        let mut condition = self.instance(law.condition, &Scope::default(), bindings)?;
        // Nothing is proved where the condition is undefined, though `inf` or `nan` may pass its test.
        for part in partial_reals(self.terms(), law.condition) {
            self.terms().free(part).is_empty().then_some(())?;
            let value = self.instance(part, &Scope::default(), bindings)?;
            let is_defined = self.rewriter.is_finite(value);
            condition = self.rewriter.terms.and(condition, is_defined);
        }
        let condition = self.rewriter.simplify(condition);
        (self.terms().as_bool(condition) != Some(false)).then_some(())?;

        let mut right = self.instance(law.right, &Scope::default(), bindings)?;
        let ty = self.terms().ty(before).clone();
        if *self.terms().ty(right) != ty {
            ty.element()?;
            right = self.checked(Op::Cast(ty), &[right])?;
        }
        if let Op::Prim(prim) = *self.terms().op(before) {
            right = self.rewriter.chain(prim, &[&[right], bindings.rest.as_slice()].concat())?;
        }
        let right = self.rewriter.simplify(right);
        (right != before).then_some(())?;

        let mut after = self.rewriter.terms.if_else(condition, right, before);
        let mut guards = Vec::new();
        if self.terms().view(after) == (&Op::If, &[condition, right, before]) {
            guards.push(after);
        }
        if is_own && self.terms().risk(condition).max(self.terms().risk(right)) != Risk::None {
            after = self.rewriter.with_fallback(after, before);
            guards.extend(self.terms().args(after).last());
        }
        Some(Rewritten { after, guards })
    }

    /// Whether what a parameter stands for always ends well, or else is always evaluated by both sides.
    fn keeps_failures(&self, law: &Law, name: &Name, binding: &Binding) -> bool {
        let terms = self.terms();
        let is_long = |part| matches!(terms.op(part), Op::While { .. }) || terms.is_unbounded(part);
        let is_safe = |part| {
            terms.risk(part) != Risk::Fault
                && !terms.reachable_through(part, |own| terms.loops(own)).into_iter().any(is_long)
        };
        let is_needed = |side| always_evaluates(terms, side, name);
        binding.parts().into_iter().all(is_safe)
            || (matches!(binding, Binding::Value(_)) && is_needed(law.left) && is_needed(law.right))
    }
}

/// The parts of a term that give `inf` or `nan` outside their domains.
fn partial_reals(terms: &Terms, root: TermId) -> Vec<TermId> {
    use rw_ir::Prim::{Acos, Asin, Div, FloorDiv, Lgamma, Log, Log1p, Mod, Pow, Sqrt};
    let is_partial = |&part: &TermId| {
        matches!(terms.op(part), Op::Prim(Div | FloorDiv | Mod | Pow | Sqrt | Log | Log1p | Asin | Acos | Lgamma))
            && *terms.ty(part) == rw_ir::Type::Real
    };
    terms.reachable(root).into_iter().filter(is_partial).collect()
}

fn always_evaluates(terms: &Terms, side: TermId, name: &Name) -> bool {
    let (mut pending, mut seen) = (vec![side], FxHashSet::default());
    while let Some(part) = pending.pop() {
        let strict = match terms.view(part) {
            (Op::Given(own, _), _) if own == name => return true,
            // A length is often known without the elements.
            (Op::Given(..) | Op::Otherwise | Op::Len, _) => &[],
            (op, args) if *op == Op::If || !op.binders().is_empty() || matches!(op, Op::Fold(..)) => &args[..1],
            (_, args) => args,
        };
        pending.extend(strict.iter().filter(|&&arg| seen.insert(arg)));
    }
    false
}
