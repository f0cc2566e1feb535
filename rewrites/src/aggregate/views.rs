//! Writes a plan's views as terms: one scan each, which looks up the views before it.

use std::collections::BTreeMap;

use rw_ir::{Clause, Monoid, Op, Prim, TermId, Var};

use super::join::Join;
use super::tree::{Block, Plan, View};
use crate::Rewriter;

pub(super) struct ViewWriter<'p> {
    pub join: &'p Join,
    pub plan: &'p Plan,
    pub written: BTreeMap<View, TermId>,
}

impl ViewWriter<'_> {
    /// The sums of a block, out of a value of a view.
    pub fn block_in(&self, rewriter: &mut Rewriter, sums: TermId, view: View, block: &Block) -> TermId {
        let position = self.plan.views[&view].iter().take_while(|&earlier| earlier != block).count();
        rewriter.terms.field(sums, position)
    }

    /// The clauses of a view's scan, and what each row adds to these blocks.
    pub fn scan<'b>(
        &mut self,
        rewriter: &mut Rewriter,
        view: View,
        blocks: impl IntoIterator<Item = &'b Block>,
    ) -> (Vec<(Clause, TermId)>, Vec<TermId>) {
        let relation = &self.join.relations[view.of];
        let mut clauses = vec![(Clause::For(relation.var), relation.count)];
        clauses.extend(relation.filters.iter().map(|&test| (Clause::If, test)));
        let mut inputs = Vec::new();
        for input in self.plan.tree.inputs(view) {
            let (dictionary, key) =
                (self.view(rewriter, input), rewriter.key(&self.join.shared_keys(view.of, input.of)));
            // A row without a partner is skipped, not multiplied by zero: it may hold `inf` or `nan`.
            let found = rewriter.terms.add(Op::Get, &[dictionary, key]);
            clauses.push((Clause::If, rewriter.terms.add(Op::IsSome, &[found])));
            inputs.push((input, rewriter.terms.add(Op::Unwrap, &[found])));
        }
        (clauses, blocks.into_iter().map(|block| self.term(rewriter, block, view.of, &inputs)).collect())
    }

    pub fn view(&mut self, rewriter: &mut Rewriter, view: View) -> TermId {
        if let Some(&written) = self.written.get(&view) {
            return written;
        }
        let relation = &self.join.relations[view.of];
        let (clauses, terms) = self.scan(rewriter, view, &self.plan.views[&view]);
        let mut body = rewriter.terms.tuple(&terms);
        let mut name = format!("{}_sums", rewriter.relation_name(relation));
        if let Some(neighbour) = view.towards {
            let key = rewriter.key(&self.join.shared_keys(view.of, neighbour));
            body = rewriter.terms.add(Op::Entry, &[key, body]);
            name = format!(
                "{}_for_{}",
                rewriter.relation_name(relation),
                rewriter.relation_name(&self.join.relations[neighbour])
            );
        }
        let monoid = Monoid::addition(rewriter.terms.ty(body)).expect("blocks are arrays of numbers");
        let written = rewriter.terms.fold(monoid, &clauses, body);
        rewriter.name(written, &name);
        self.written.insert(view, written);
        written
    }

    /// What one row adds to a block: the product of its own factors, and of its partners' sums of the others.
    fn term(&self, rewriter: &mut Rewriter, block: &Block, owner: usize, inputs: &[(View, TermId)]) -> TermId {
        let mut indices: Vec<Option<Var>> = Vec::new();
        for factor in &block.factors {
            let (count, name) = (
                rewriter.terms.int(factor.elements.len() as i64),
                ["i", "j", "k"][indices.iter().flatten().count() % 3],
            );
            indices.push(factor.is_vector().then(|| rewriter.terms.fresh_index(count, name)));
        }
        let mut operands = Vec::new();
        for (factor, index) in block.factors.iter().zip(&indices).filter(|(factor, _)| factor.owner == owner) {
            let values = if index.is_some() { rewriter.terms.fixed_list(&factor.elements) } else { factor.elements[0] };
            operands.push(rewriter.look_up(values, index.as_slice()));
        }
        for &(input, sums) in inputs {
            let part = self.plan.tree.part(block, input);
            let theirs = block.factors.iter().zip(&indices).filter(|(factor, _)| part.factors.contains(factor));
            let vars: Vec<_> = theirs.filter_map(|(_, &index)| index).collect();
            let sums = self.block_in(rewriter, sums, input, &part);
            operands.push(rewriter.look_up(sums, &vars));
        }
        // What the inner loops do not change is multiplied first.
        let vars: Vec<_> = indices.into_iter().flatten().collect();
        operands.sort_by_key(|&operand| vars.iter().rposition(|&var| rewriter.terms.mentions(operand, var)));
        let product = rewriter.chain(Prim::Mul, &operands).unwrap_or_else(|| rewriter.number(1, &block.ty));
        rewriter.tabulate(&vars, product)
    }
}
