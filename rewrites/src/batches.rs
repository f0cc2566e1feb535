//! Orders the terms of a graph so that as many of one kind as possible are ready together.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use itertools::MinMaxResult::MinMax;
use rustc_hash::{FxHashMap, FxHashSet};
use rw_ir::{TermId, Terms};

/// The batches need only earlier levels. Each of the others may also need them, and the others before it.
pub(crate) struct Level {
    pub batches: Vec<Vec<TermId>>,
    pub others: Vec<TermId>,
}

/// Its operands, or for a variable its count.
fn needs(terms: &Terms, term: TermId) -> impl Iterator<Item = TermId> {
    terms.args(term).iter().copied().chain(terms.as_var(term).and_then(|var| terms.bound_of(var)))
}

/// For each term of a kind, the longest chain of its kind that it needs. Those with equal chains do not need each other.
fn depths(terms: &Terms, all: &[TermId], kind_of: &FxHashMap<TermId, usize>) -> FxHashMap<TermId, usize> {
    let mut chains: FxHashMap<TermId, Rc<BTreeMap<usize, usize>>> = FxHashMap::default();
    let mut depths = FxHashMap::default();
    for &term in all {
        let mut below = needs(terms, term).filter_map(|part| chains.get(&part));
        let mut own = below.next().cloned().unwrap_or_default();
        for (&kind, &length) in below.flat_map(|chains| chains.iter()) {
            if own.get(&kind).is_none_or(|&known| known < length) {
                Rc::make_mut(&mut own).insert(kind, length);
            }
        }
        if let Some(&kind) = kind_of.get(&term) {
            let length = Rc::make_mut(&mut own).entry(kind).or_default();
            depths.insert(term, *length);
            *length += 1;
        }
        chains.extend((!own.is_empty()).then_some((term, own)));
    }
    depths
}

/// `waiting` has all the terms, operands first. A batch waits for its last member. If all the batches are waiting, only
/// those with the most `steps` go on doing so.
pub(crate) fn schedule(
    terms: &Terms,
    mut waiting: Vec<TermId>,
    kind_of: &FxHashMap<TermId, usize>,
    steps: impl Fn(TermId) -> f64,
) -> Vec<Level> {
    let depths = depths(terms, &waiting, kind_of);
    let mut is_waiting: FxHashSet<_> = waiting.iter().copied().collect();
    let (mut levels, mut batches) = (Vec::new(), Vec::<Vec<TermId>>::new());
    loop {
        batches.iter().flatten().for_each(|term| _ = is_waiting.remove(term));
        let (mut others, mut ready, mut unready) = (Vec::new(), IndexMap::<_, Vec<_>>::new(), FxHashSet::default());
        for &term in &waiting {
            let is_ready = !needs(terms, term).any(|part| is_waiting.contains(&part));
            match kind_of.get(&term).filter(|_| is_waiting.contains(&term)).map(|&kind| (kind, depths[&term])) {
                Some(batch) if is_ready => ready.entry(batch).or_default().push(term),
                Some(batch) => _ = unready.insert(batch),
                None if is_ready && is_waiting.remove(&term) => others.push(term),
                None => {}
            }
        }
        levels.push(Level { batches, others });
        waiting.retain(|term| is_waiting.contains(term));
        if ready.is_empty() {
            return levels;
        }
        if ready.keys().any(|batch| !unready.contains(batch)) {
            ready.retain(|batch, _| !unready.contains(batch));
        } else if let MinMax(fewest, most) = ready.values().map(|batch| steps(batch[0])).minmax() {
            ready.retain(|_, batch| steps(batch[0]) < most || fewest == most);
        }
        batches = ready.into_values().collect_vec();
    }
}
