//! The chain of rules between two terms of one class, from egg's explanations.

use std::rc::Rc;

use egg::{Symbol, TreeTerm};
use rustc_hash::FxHashSet;
use rw_ir::{Stage, TermId};

use super::{Derivation, ENode, Graph, RuleId};
use crate::Rewriter;
use crate::catalogue::catalogue;
use crate::derivation::Use;

/// A position among the graph's derivations, and whether it is followed backwards.
type Link = (usize, bool);

/// Explanations share their parts, and would be exponentially longer without.
fn add_links(chain: &[Rc<TreeTerm<ENode>>], seen: &mut FxHashSet<*const TreeTerm<ENode>>, links: &mut Vec<Link>) {
    for term in chain.iter() {
        if seen.insert(Rc::as_ptr(term)) {
            let link = |reason: Option<Symbol>, is_reversed| Some((reason?.as_str().parse().ok()?, is_reversed));
            links.extend(link(term.forward_rule, false).or(link(term.backward_rule, true)));
            term.child_proofs.iter().for_each(|operand| add_links(operand, seen, links));
        }
    }
}

impl Rewriter<'_> {
    /// Records the rules that lead from the first term of each pair to the second.
    pub(super) fn record_chains(&mut self, graph: &mut Graph, pairs: &[[TermId; 2]]) {
        let mut recorded = FxHashSet::default();
        if self.journal.is_some() {
            pairs.iter().for_each(|&pair| self.record_chain(graph, pair, &mut recorded));
        }
    }

    fn record_chain(&mut self, graph: &mut Graph, [from, to]: [TermId; 2], recorded: &mut FxHashSet<Link>) {
        let explanation = graph.classes.explain_id_equivalence(graph.class_of[&from], graph.class_of[&to]);
        let mut links = Vec::new();
        add_links(&explanation.explanation_trees, &mut FxHashSet::default(), &mut links);
        for (at, is_reversed) in links {
            if !recorded.insert((at, is_reversed)) {
                continue;
            }
            let (derivation, after) = graph.derivations[at];
            if let (Some(through), &[.., body], false) =
                (derivation.through, self.terms.args(derivation.before), is_reversed)
            {
                self.record_chain(graph, [body, through], recorded);
            }
            let used = self.use_of(derivation, after);
            self.journal
                .iter_mut()
                .for_each(|journal| journal.record(if is_reversed { used.clone().reversed() } else { used.clone() }));
        }
    }

    pub(super) fn use_of(&mut self, Derivation { rule, before, .. }: Derivation, after: TermId) -> Use {
        self.terms.inherit_name(after, before);
        let stage_of = |name: &str| catalogue().iter().find(|rule| rule.name() == name).map(|rule| rule.stage);
        let (name, stage) = match rule {
            RuleId::BuiltIn(name) => (name, stage_of(name)),
            RuleId::Stated(at) if at < self.own_laws => (&*self.terms.laws[at].name, None),
            RuleId::Stated(at) => (&*self.terms.laws[at].name, stage_of(&self.terms.laws[at].name)),
            RuleId::Reorder => ("reorder", Some(Stage::Simplify)),
        };
        Use::new(stage.unwrap_or(Stage::User), name, before, after)
    }
}
