//! A total for each feature is first taken by the rows of the small tables, and only then spread over their features.

use itertools::Itertools;
use rw_ir::{Clause, Comprehension, Extent, Monoid, Op, Prim, TermId, Type, Var};

use super::owners::{Owner, Scan};
use crate::Rewriter;

/// The work of making, merging and listing one group, in updates of a group.
const GROUP_WORK: f64 = 8.0;

/// An owner, and the parts of a key that do not belong to it.
type Coarser = (Owner, Vec<TermId>);

impl Rewriter<'_> {
    /// For `sum(w(x) * x[f] …)`.
    pub(super) fn spread_weights(&mut self, term: TermId) -> Option<TermId> {
        (*self.terms.ty(term) == Type::Real).then_some(())?;
        let (fold, scan) = self.open_scan(term).filter(|(fold, _)| fold.monoid == Monoid::Add)?;
        let [feature] = self.features_of_body(term, &fold)[..] else { return None };
        let (values, weights): (Vec<_>, Vec<_>) = self
            .operands_of(Prim::Mul, fold.body)
            .into_iter()
            .partition(|&factor| self.terms.mentions(factor, feature));
        let (value, weight) = (self.chain(Prim::Mul, &values)?, self.chain(Prim::Mul, &weights)?);
        let values = self.instances(value, &[feature])?;
        let owned = self.by_owner(&values, &scan, <[_]>::last);
        owned.iter().find(|(owner, values)| owner.is_some() && values.len() > 1)?;
        let (weight, mut sums) = (self.with_row_tables(weight, &scan), values);
        for (owner, values) in owned {
            let (positions, values): (Vec<_>, Vec<_>) = values.into_iter().unzip();
            let totals = match owner.filter(|_| values.len() > 1) {
                Some(owner) => self.weighted_by_row(&fold, weight, &values, owner, &scan),
                None => self.weighted(&fold.clauses, weight, &values),
            };
            self.deal(totals, &positions, &mut sums);
        }
        let after = self.picked(&sums, &[feature]);
        self.note_spread(term, after)
    }

    fn note_spread(&mut self, term: TermId, after: TermId) -> Option<TermId> {
        let after = if self.is_risky(term) { self.with_fallback(after, term) } else { after };
        self.step("spread", term, after)
    }

    /// The sums of each value times the weight, as a list.
    fn weighted(&mut self, clauses: &[(Clause, TermId)], weight: TermId, values: &[TermId]) -> TermId {
        let products = values.iter().map(|&value| self.terms.prim(Prim::Mul, &[weight, value])).collect_vec();
        let products = self.terms.fixed_list(&products);
        self.terms.fold(Monoid::Add.each(), clauses, products)
    }

    fn weighted_by_row(
        &mut self,
        fold: &Comprehension,
        weight: TermId,
        values: &[TermId],
        owner: Owner,
        scan: &Scan,
    ) -> TermId {
        let entry = self.terms.add(Op::Entry, &[owner.row, weight]);
        let weights = self.terms.fold(Monoid::Add.by_key(), &fold.clauses, entry);
        self.name_per(weights, "weight_", owner);
        let (var, values) = self.for_each_row(values, owner, scan);
        let row = self.terms.var(var);
        let found = self.terms.add(Op::Get, &[weights, row]);
        let [is_found, weight] = [Op::IsSome, Op::Unwrap].map(|op| self.terms.add(op, &[found]));
        self.weighted(&[(Clause::For(var), owner.count), (Clause::If, is_found)], weight, &values)
    }

    /// For group-bys that add the same values by different keys, such as a histogram of each feature.
    pub fn spread_groups(&mut self, root: TermId) -> TermId {
        let batch_of = |this: &mut Self, term| {
            let (fold, [_, value], features) = this.grouping(term)?;
            let outer = this.terms.free(term).iter().copied().filter(|var| !features.contains(var)).collect_vec();
            Some((fold.monoid, fold.clauses, value, this.terms.ty(term).clone(), outer))
        };
        self.rewrite_batches(root, batch_of, Self::spread_batch)
    }

    /// A group-by, its key and value, and the feature variables of that key alone.
    fn grouping(&self, term: TermId) -> Option<(Comprehension, [TermId; 2], Vec<Var>)> {
        let fold = self.terms.comprehension(term).filter(|fold| matches!(fold.monoid, Monoid::ByKey(_)))?;
        let (Op::Entry, &[key, value]) = self.terms.view(fold.body) else { return None };
        let mut features = self.features_of_body(term, &fold);
        features.retain(|&var| !self.terms.mentions(value, var));
        fold.monoid.commutes().then_some((fold, [key, value], features))
    }

    fn spread_batch(&mut self, members: &[TermId]) -> Option<Vec<TermId>> {
        let found: Vec<_> = members.iter().map(|&member| self.grouping(member)).collect::<Option<_>>()?;
        found.iter().map(|(fold, [_, value], _)| (&fold.clauses, value)).all_equal().then_some(())?;
        let keys: Vec<_> =
            found.iter().map(|(_, [key, _], features)| self.instances(*key, features)).collect::<Option<_>>()?;
        let (fold, [_, value], _) = &found[0];
        let mut groups = self.spread_keys(fold, &keys.concat(), *value, &[])?.into_iter();
        let result = |(&member, (_, _, features), keys): (&TermId, &(_, _, Vec<Var>), &Vec<_>)| {
            let after = self.picked(&groups.by_ref().take(keys.len()).collect_vec(), features);
            self.note_spread(member, after)
        };
        itertools::izip!(members, &found, &keys).map(result).collect()
    }

    /// The groups by each key, unless no coarser key would save work. The `used` owners have been grouped by already.
    fn spread_keys(
        &mut self,
        fold: &Comprehension,
        keys: &[TermId],
        value: TermId,
        used: &[Owner],
    ) -> Option<Vec<TermId>> {
        // This fold is only a way to give all the keys the same fresh variables.
        let all = self.terms.tuple(&[keys, &[value]].concat());
        let all = self.terms.add(Op::List(Extent::Any), &[all]);
        let all = self.terms.fold(Monoid::Concat, &fold.clauses, all);
        let (opened, scan) = self.open_scan(all).filter(|_| keys.len() > 1)?;
        let mut keys = self.terms.args(self.terms.args(opened.body)[0]).to_vec();
        let (value, fold) = (keys.pop()?, Comprehension { monoid: fold.monoid.clone(), ..opened });

        let (mut left, mut groups) = ((0..keys.len()).collect_vec(), keys.clone());
        while let Some((coarser, members)) = self.best_coarser_key(&keys, &left, &scan, used) {
            left.retain(|at| !members.contains(at));
            let keys = members.iter().map(|&at| keys[at]).collect_vec();
            let finer = self.regrouped(&fold, value, &keys, coarser, &scan, used);
            members.into_iter().zip(finer).for_each(|(at, finer)| groups[at] = finer);
        }
        (left.len() < keys.len()).then_some(())?;
        let direct = self.grouped_by_each(&fold, &left.iter().map(|&at| [keys[at], value]).collect_vec());
        left.into_iter().zip(direct).for_each(|(at, direct)| groups[at] = direct);
        Some(groups)
    }

    fn key_parts(&self, key: TermId) -> Vec<TermId> {
        if *self.terms.op(key) == Op::Tuple { self.terms.args(key).to_vec() } else { vec![key] }
    }

    /// What to group by first so as to save the most, and which of the keys at these positions follow from it.
    fn best_coarser_key(
        &mut self,
        keys: &[TermId],
        left: &[usize],
        scan: &Scan,
        used: &[Owner],
    ) -> Option<(Coarser, Vec<usize>)> {
        let mut needs: Vec<(usize, Coarser)> = Vec::new();
        for &at in left {
            let parts = self.key_parts(keys[at]);
            let owners = parts.iter().map(|&part| self.owners_of(part, scan)).collect_vec();
            for &owner in
                owners.iter().flatten().unique().filter(|owner| used.iter().all(|old| old.count != owner.count))
            {
                let others = parts.iter().zip(&owners).filter(|(_, own)| !own.contains(&owner)).map(|(&part, _)| part);
                needs.push((at, (owner, others.collect())));
            }
        }
        let served = needs.iter().map(|(_, coarser)| coarser).unique().map(|(owner, others)| {
            let follows = |(own, needed): &Coarser| own == owner && needed.iter().all(|part| others.contains(part));
            ((*owner, others.clone()), needs.iter().filter(|(_, need)| follows(need)).map(|&(at, _)| at).collect())
        });
        let turns = *scan.turns.last()?;
        let saving = |((owner, others), members): &(Coarser, Vec<usize>)| {
            let combinations: f64 =
                others.iter().map(|&part| self.estimator.distinct_part(&self.terms, part)).product();
            let (groups, members) = ((self.size(owner.count) * combinations).min(turns), members.len() as f64);
            (members - 1.0) * turns - groups * (members + GROUP_WORK)
        };
        served.filter(|found| saving(found) > 0.0).max_by(|a, b| saving(a).total_cmp(&saving(b)))
    }

    /// The groups by each key, made from those by the coarser one.
    fn regrouped(
        &mut self,
        fold: &Comprehension,
        value: TermId,
        keys: &[TermId],
        coarser: Coarser,
        scan: &Scan,
        used: &[Owner],
    ) -> Vec<TermId> {
        let (owner, others) = coarser;
        let key = self.terms.tuple(&[&others[..], &[owner.row]].concat());
        let entry = self.terms.add(Op::Entry, &[key, value]);
        let groups = self.terms.fold(fold.monoid.clone(), &fold.clauses, entry);
        self.name_per(groups, "total_", owner);
        let items = self.terms.add(Op::Items, &[groups]);
        let count = self.terms.length(items);
        let var = self.terms.fresh_index(count, "group");
        let item = self.look_up(items, &[var]);
        let [key, total] = [0, 1].map(|at| self.terms.field(item, at));
        let row = self.terms.field(key, others.len());
        let finer_key = |&whole: &TermId| {
            let parts = self.key_parts(whole);
            let part_of = |part| match others.iter().position(|&other| other == part) {
                Some(position) => self.terms.field(key, position),
                None => self.at_row(part, owner, row, scan),
            };
            let parts = parts.into_iter().map(part_of).collect_vec();
            if *self.terms.op(whole) == Op::Tuple { self.terms.tuple(&parts) } else { parts[0] }
        };
        let keys = keys.iter().map(finer_key).collect_vec();
        let fold = Comprehension { clauses: vec![(Clause::For(var), count)], ..fold.clone() };
        self.spread_keys(&fold, &keys, total, &[used, &[owner]].concat())
            .unwrap_or_else(|| self.grouped_by_each(&fold, &keys.iter().map(|&key| [key, total]).collect_vec()))
    }
}
