//! A group-by over a join is totalled at the table that owns its key, and the other tables are summed on the way there.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rw_ir::{Comprehension, Monoid, Op, TermId, Type, Var};

use super::join::Join;
use super::push_down::blocks_of;
use super::tree::{Block, View};
use super::views::ViewWriter;
use crate::Rewriter;

impl Rewriter<'_> {
    pub fn push_down_groups(&mut self, root: TermId) -> TermId {
        self.rewrite_hot(root, Self::push_down_group_by)
    }

    /// A key such as `x[f]` has an owner for each feature, so each is a group-by of its own.
    fn push_down_group_by(&mut self, term: TermId) -> Option<TermId> {
        let fold = self.terms.comprehension(term)?;
        let (Op::Entry, &[key, value]) = self.terms.view(fold.body) else { return None };
        (Monoid::addition(self.terms.ty(term))? == fold.monoid && self.allows("push_down_groups")).then_some(())?;
        let join = self.join_of(&fold.clauses).filter(|join| join.relations.len() > 1 && self.may_read_more(&fold))?;
        let (of_key, of_value): (Vec<_>, Vec<_>) =
            self.features_of_body(term, &fold).into_iter().partition(|&var| self.terms.mentions(key, var));
        let (keys, values) = (self.instances(key, &of_key)?, self.instances(value, &of_key)?);
        let entries = keys.into_iter().zip(values).map(<[_; 2]>::from).collect_vec();
        let pushed = entries.iter().map(|&entry| self.grouped_at_owner(&fold, &join, entry, &of_value)).collect_vec();
        pushed.iter().flatten().next()?;
        let left = entries.iter().zip(&pushed).filter(|(_, pushed)| pushed.is_none()).map(|(&entry, _)| entry);
        let mut left = self.grouped_by_each(&fold, &left.collect_vec()).into_iter();
        let groups: Vec<_> = pushed.into_iter().map(|pushed| pushed.or_else(|| left.next())).collect::<Option<_>>()?;
        let after = self.picked(&groups, &of_key);
        let after = if self.is_risky(term) { self.with_fallback(after, term) } else { after };
        self.step("push_down_groups", term, after)
    }

    fn grouped_at_owner(
        &mut self,
        fold: &Comprehension,
        join: &Join,
        entry: [TermId; 2],
        features: &[Var],
    ) -> Option<TermId> {
        let [key, value] = entry;
        let root = self.owners(key, &join.variables()).into_iter().at_most_one().ok()?.unwrap_or(join.smallest());
        let is_whole = matches!(self.terms.op(value), Op::Tuple | Op::Record(_));
        let fields = if is_whole { self.terms.args(value).to_vec() } else { vec![value] };
        let (mut all_axes, mut blocks) = (Vec::new(), BTreeSet::new());
        for &field in &fields {
            let ty = self.terms.ty(field).clone();
            let axes = ty.is_scalar().then(|| self.axes_of(field, features, join))??;
            blocks.extend(blocks_of(&axes, &ty));
            all_axes.push((axes, ty));
        }
        // A set has no values, but still needs to know which rows have partners.
        blocks.extend(fields.is_empty().then(|| Block { factors: Vec::new(), ty: Type::Real }));
        let blocks = blocks.into_iter().collect_vec();
        let plan = self.cheapest_plan(join, &blocks, &[root])?;
        let mut writer = ViewWriter { join, plan: &plan, written: BTreeMap::new() };
        let (clauses, terms) = writer.scan(self, View { of: root, towards: None }, &blocks);
        let terms = blocks.into_iter().zip(terms).collect();
        let fields = all_axes.iter().map(|(axes, ty)| self.choose_block(axes, ty, &terms)).collect_vec();
        let value = if is_whole { self.terms.with_args(value, &fields) } else { fields[0] };
        let entry = self.terms.add(Op::Entry, &[key, value]);
        self.note_flows(join, &plan);
        Some(self.terms.fold(fold.monoid.clone(), &clauses, entry))
    }
}
