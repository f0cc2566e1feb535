//! Equality saturation: finds the forms that a program can take, and takes the cheapest.
//!
//! Each e-class lists the whole terms that were added to it, its *forms*. Rules match those, so they can substitute
//! and ask for free variables as any pass does, and look through the classes of operands for other forms.

mod accuracy;
mod cost;
mod expand;
mod explain;
mod extract;
mod fuse;
mod pattern;
mod questions;
mod stated;

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use rustc_hash::{FxHashMap, FxHashSet};
use rw_ir::{Mark, Op, TermId, Terms};

use crate::Rewriter;
use crate::simplify::Applier;

/// The e-nodes that rules may add.
const NODE_BUDGET: usize = 30_000;
const ROUND_BUDGET: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct ENode {
    op: Op,
    children: Vec<Id>,
}

impl Language for ENode {
    type Discriminant = Op;

    fn discriminant(&self) -> Op {
        self.op.clone()
    }

    fn matches(&self, other: &Self) -> bool {
        self.op == other.op && self.children.len() == other.children.len()
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}

/// Keeps the forms of each class, oldest first.
#[derive(Default)]
struct Forms;

impl Analysis<ENode> for Forms {
    type Data = Vec<TermId>;

    fn make(_: &mut EGraph<ENode, Self>, _: &ENode, _: Id) -> Vec<TermId> {
        Vec::new()
    }

    fn merge(&mut self, forms: &mut Vec<TermId>, more: Vec<TermId>) -> DidMerge {
        forms.extend(more);
        forms.sort_unstable();
        // A class's forms do not depend on those of its operands, so nothing needs to be recomputed.
        DidMerge(false, false)
    }
}

#[derive(Clone, Copy)]
enum RuleId {
    BuiltIn(&'static str),
    /// A position among the program's laws.
    Stated(usize),
    /// The same operands of a sum or a product, in another order.
    Reorder,
}

/// Why two classes are one.
#[derive(Clone, Copy)]
struct Derivation {
    rule: RuleId,
    before: TermId,
    /// The form of the body that the rule matched, if it was not the one in `before`.
    through: Option<TermId>,
}

#[derive(Default)]
struct Graph {
    classes: EGraph<ENode, Forms>,
    class_of: FxHashMap<TermId, Id>,
    /// The terms that some rule may match, oldest first.
    subjects: Vec<TermId>,
    /// With the form that each gave. In egg's explanations, a reason is a position here.
    derivations: Vec<(Derivation, TermId)>,
    /// The terms that a program's own rules may match, oldest first, and those that belong to an expansion instead.
    unmarked: Vec<TermId>,
    marked: FxHashSet<TermId>,
    /// The terms whose last operand is the form that a rule replaced, kept for when the rule cannot be used.
    guards: FxHashSet<TermId>,
}

impl Graph {
    fn of(rewriter: &Rewriter, root: TermId) -> Graph {
        let mut graph = Graph::default();
        if rewriter.journal.is_some() {
            graph.classes = graph.classes.with_explanations_enabled().without_explanation_length_optimization();
        }
        graph.add(&rewriter.terms, root);
        graph
    }

    fn add(&mut self, terms: &Terms, root: TermId) -> Id {
        for term in terms.reachable_through(root, |term| !self.class_of.contains_key(&term)) {
            if self.class_of.contains_key(&term) {
                continue;
            }
            let (op, args) = terms.view(term);
            let id = self.classes.add_uncanonical(ENode {
                op: op.clone(),
                children: args.iter().map(|arg| self.class_of[arg]).collect(),
            });
            self.classes[id].data.push(term);
            self.class_of.insert(term, id);
            if matches!(op, Op::Fold(..) | Op::Mark(Mark::Polynomial)) {
                self.subjects.push(term);
            }
            if terms.laws.is_empty() || args.is_empty() {
                continue;
            }
            if matches!(op, Op::Mark(Mark::Atom | Mark::Polynomial)) || args.iter().any(|arg| self.marked.contains(arg))
            {
                self.marked.insert(term);
            } else {
                self.unmarked.push(term);
            }
        }
        self.class(root)
    }

    fn class(&self, term: TermId) -> Id {
        self.classes.find(self.class_of[&term])
    }

    fn forms(&self, term: TermId) -> &[TermId] {
        &self.classes[self.class(term)].data
    }

    /// Says whether that was news.
    fn equate(&mut self, terms: &Terms, after: TermId, derivation: Derivation) -> bool {
        if self.add(terms, after) == self.class(derivation.before) {
            return false;
        }
        let (old, new) = (self.class_of[&derivation.before], self.class_of[&after]);
        self.derivations.push((derivation, after));
        if self.classes.are_explanations_enabled() {
            self.classes.union_trusted(old, new, (self.derivations.len() - 1).to_string())
        } else {
            self.classes.union(old, new)
        }
    }
}

impl<'a> Rewriter<'a> {
    /// The rules that take the fold that they match apart. `expand` waits until none applies.
    const FUSIONS: [Applier<'a>; 5] = [
        ("inline_elements", Self::inline_elements),
        ("fuse", Self::fuse),
        ("sum_of_records", Self::sum_of_records),
        ("sum_of_vectors", Self::sum_of_vectors),
        ("split_branches", Self::split_branches),
    ];

    pub fn saturate(&mut self, root: TermId) -> TermId {
        let mut graph = Graph::of(self, root);
        let (spent, nodes) = (self.unrecorded(|this| this.grow(&mut graph)), graph.classes.total_size());
        match spent {
            None => self.report.notes.push(format!("The e-graph saturated, with {nodes} nodes.")),
            Some(budget) => self.report.misses.push(format!(
                "The e-graph reached its budget {budget}, with {nodes} nodes, so there may be a faster plan."
            )),
        }
        let (cheapest, choices) = self.extract(&graph, root);
        self.record_chains(&mut graph, &choices);
        self.without_marks(cheapest)
    }

    /// Applies rules until none adds anything or a budget is spent. Gives that budget.
    fn grow(&mut self, graph: &mut Graph) -> Option<&'static str> {
        let mut most_nodes = graph.classes.total_size() + NODE_BUDGET;
        let mut stated = self.stated_rules();
        let mut tried = FxHashSet::default();
        for _ in 0..ROUND_BUDGET {
            let (tried_before, size) = (tried.len(), graph.classes.total_size());
            let stated_found = self.apply_stated_rules(graph, &mut stated);
            most_nodes += graph.classes.total_size().saturating_sub(size);
            for subject in graph.subjects.clone() {
                for (after, derivation) in self.at_source_of(subject, |this| this.new_forms(graph, subject, &mut tried))
                {
                    if !matches!(derivation.rule, RuleId::BuiltIn(rule) if !self.allows(rule)) {
                        graph.equate(&self.terms, after, derivation);
                    }
                }
                if graph.classes.total_size() > most_nodes {
                    graph.classes.rebuild();
                    return Some("of nodes");
                }
            }
            graph.classes.rebuild();
            if tried.len() == tried_before && !stated_found {
                return stated.is_spent().then_some("for the program's rules");
            }
        }
        Some("of rounds")
    }

    /// What the rules make of a subject, with each form of its body that has not been tried.
    fn new_forms(
        &mut self,
        graph: &Graph,
        before: TermId,
        tried: &mut FxHashSet<(TermId, TermId)>,
    ) -> Vec<(TermId, Derivation)> {
        let derived =
            |through| move |(rule, after)| (after, Derivation { rule: RuleId::BuiltIn(rule), before, through });
        let &[.., body] = self.terms.args(before) else { return Vec::new() };
        if *self.terms.op(body) == Op::Mark(Mark::Polynomial) {
            let bodies = graph.forms(body).iter().filter(|&&form| tried.insert((before, form)));
            let rewrite = |&form| self.apply_laws_to_sum(before, form).into_iter().map(derived(Some(form)));
            return bodies.flat_map(rewrite).collect();
        }
        let found = match self.terms.op(before) {
            _ if !tried.insert((before, body)) => Vec::new(),
            Op::Mark(_) => self.apply_laws_to_body(body),
            _ => self.fusions_or_expansions(before),
        };
        found.into_iter().map(derived(None)).collect()
    }

    fn fusions_or_expansions(&mut self, fold: TermId) -> Vec<(&'static str, TermId)> {
        if self.has_atoms(fold) {
            return Vec::new();
        }
        let fused = |(rule, apply): Applier<'a>| {
            let after = self.allows(rule).then(|| apply(self, fold))??;
            Some((rule, self.simplify(after))).filter(|&(_, after)| after != fold)
        };
        let fusions: Vec<_> = Self::FUSIONS.into_iter().filter_map(fused).collect();
        if fusions.is_empty() {
            self.expansions(fold).into_iter().map(|after| ("expand", after)).collect()
        } else {
            fusions
        }
    }

    /// Drops the marks that only guide this search.
    pub fn without_marks(&mut self, root: TermId) -> TermId {
        self.rewrite(
            root,
            |_, _| true,
            |this, _, term| match this.terms.view(term) {
                (Op::Mark(Mark::Atom | Mark::Polynomial), &[value]) => Some(value),
                _ => None,
            },
        )
    }
}
