//! E-graphs that answer a question, where the optimiser's would choose a plan.

use itertools::Itertools;
use rw_ir::{Op, Prim, TermId, print};

use super::{Derivation, Graph, RuleId};
use crate::Rewriter;

/// How often the search for a chain may start again, after putting sums and products in order.
const REORDERINGS: usize = 3;

impl Rewriter<'_> {
    /// Records the first use of the laws that are allowed, at the outermost term that one matches.
    pub fn record_one_law(&mut self, root: TermId) {
        let mut graph = Graph::of(self, root);
        self.unrecorded(|this| {
            let mut stated = this.stated_rules();
            this.apply_stated_rules(&mut graph, &mut stated)
        });
        let outermost = graph.derivations.iter().rev().max_by_key(|(derivation, _)| derivation.before);
        if let Some(used) = outermost.map(|&(derivation, after)| self.use_of(derivation, after)) {
            self.journal.iter_mut().for_each(|journal| journal.record(used.clone()));
        }
    }

    /// Records the rules that lead from one term to another, if the search finds any.
    pub fn record_chain_between(&mut self, pair: [TermId; 2]) -> bool {
        let both = self.terms.tuple(&pair);
        let mut graph = Graph::of(self, both);
        let have_met = |graph: &Graph| graph.class(pair[0]) == graph.class(pair[1]);
        for _ in 0..REORDERINGS {
            self.reorder(&mut graph);
            if !have_met(&graph) {
                self.unrecorded(|this| this.grow(&mut graph));
            }
        }
        have_met(&graph).then(|| self.record_chains(&mut graph, &[pair])).is_some()
    }

    fn reorder(&mut self, graph: &mut Graph) {
        for before in graph.unmarked.clone() {
            let &Op::Prim(prim @ (Prim::Add | Prim::Mul)) = self.terms.op(before) else { continue };
            let operands = self.operands_of(prim, before).into_iter().sorted_by_key(|&operand| graph.forms(operand)[0]);
            if let Some(after) = self.chain(prim, &operands.collect_vec()) {
                graph.equate(&self.terms, after, Derivation { rule: RuleId::Reorder, before, through: None });
            }
        }
        graph.classes.rebuild();
    }

    /// The saturated e-graph in Graphviz's language: a box for each class. Leaves are shown inside their users.
    pub fn graphviz(&mut self, root: TermId) -> String {
        let mut graph = Graph::of(self, root);
        self.unrecorded(|this| this.grow(&mut graph));
        let is_drawn = |&term: &TermId| term == root || !self.terms.args(term).is_empty();
        let mut lines = vec!["digraph egraph {".to_owned(), "  compound = true; node [shape = box]".into()];
        for class in graph.classes.classes().filter(|class| class.data.iter().any(is_drawn)) {
            let node_of = |&&form: &&TermId| {
                (self.terms.op(form), self.terms.args(form).iter().map(|&arg| graph.class(arg)).collect_vec())
            };
            let forms = class.data.iter().unique_by(node_of).collect_vec();
            lines.push(format!("  subgraph cluster_{} {{ style = dashed", class.id));
            for &&form in &forms {
                let label =
                    print::operator(&self.terms, form).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
                lines.push(format!("    n{} [label = \"{label}\"]", form.index()));
            }
            lines.push("  }".into());
            for &form in forms {
                for &arg in self.terms.args(form).iter().filter(|arg| is_drawn(arg)) {
                    let (first, to) = (graph.forms(arg)[0].index(), graph.class(arg));
                    lines.push(format!("  n{} -> n{first} [lhead = cluster_{to}]", form.index()));
                }
            }
        }
        lines.join("\n") + "\n}\n"
    }
}
