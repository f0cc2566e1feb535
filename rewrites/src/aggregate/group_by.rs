//! A group-by over a join is totalled at the table that owns its key, and the other tables are summed on the way there.

use std::collections::BTreeMap;

use itertools::Itertools;
use rw_ir::{Monoid, Op, TermId};

use super::join::Join;
use super::tree::{Block, View};
use super::views::ViewWriter;
use crate::Rewriter;

impl Rewriter<'_> {
    pub fn push_down_groups(&mut self, root: TermId) -> TermId {
        self.rewrite_hot(root, Self::push_down_group_by)
    }

    fn push_down_group_by(&mut self, term: TermId) -> Option<TermId> {
        let fold = self.terms.comprehension(term)?;
        let (Op::Entry, &[key, value]) = self.terms.view(fold.body) else { return None };
        (Monoid::addition(self.terms.ty(term))? == fold.monoid).then_some(())?;
        let join = self.join_of(&fold.clauses).filter(|join| join.relations.len() > 1 && self.may_read_more(&fold))?;
        let root = self.owners(key, &join.variables()).into_iter().at_most_one().ok()?.unwrap_or(join.smallest());
        let fields = match self.terms.view(value) {
            (Op::Tuple | Op::Record(_), fields @ [_, ..]) => fields.to_vec(),
            _ => vec![value],
        };
        let blocks: Vec<_> = fields.iter().map(|&field| self.single_block(field, &join)).collect::<Option<_>>()?;
        let plan = self.cheapest_plan(&join, &blocks, &[root])?;
        let mut writer = ViewWriter { join: &join, plan: &plan, written: BTreeMap::new() };
        let (clauses, terms) = writer.scan(self, View { of: root, towards: None }, &blocks);
        let value = self.assemble(&self.terms.ty(value).clone(), &terms);
        let entry = self.terms.add(Op::Entry, &[key, value]);
        let after = self.terms.fold(fold.monoid, &clauses, entry);
        let after = if self.is_risky(term) { self.with_fallback(after, term) } else { after };
        self.step("push_down_groups", term, after).inspect(|_| self.note_flows(&join, &plan))
    }

    fn single_block(&mut self, product: TermId, join: &Join) -> Option<Block> {
        let ty = self.terms.ty(product).clone();
        let factors = self.single_factors(product, join).filter(|_| ty.is_scalar())?;
        Some(Block { factors: factors.into_iter().sorted().collect(), ty })
    }
}
