//! Chooses the cheapest form of each class.

use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};
use rw_ir::{Mark, Monoid, Op, TermId};

use super::Graph;
use super::cost::Price;
use crate::Rewriter;
use crate::branches::is_choice;

struct Extraction<'g> {
    graph: &'g Graph,
    /// `None` while a class is being priced, so that no form is chosen that contains its own class.
    chosen: FxHashMap<Id, Option<(TermId, Price)>>,
    /// The classes whose every form leads to one that is being priced. They stay `None` until such a class has a price:
    /// to try them again by each path would take exponential time.
    blocked: Vec<Id>,
    /// Lists that are built in any case.
    paid_for: FxHashSet<Id>,
    built: FxHashMap<Id, TermId>,
    /// Each term that gave way to another form, outermost first.
    choices: Vec<[TermId; 2]>,
}

impl Rewriter<'_> {
    pub(super) fn extract(&mut self, graph: &Graph, root: TermId) -> (TermId, Vec<[TermId; 2]>) {
        let (chosen, blocked, paid_for, built, choices) = Default::default();
        let mut extraction = Extraction { graph, chosen, blocked, paid_for, built, choices };
        self.choose(&mut extraction, root);
        // Each user of a list was charged for all of it. Those that fused it for that reason choose again.
        extraction.paid_for = self.lists_built(&extraction, root);
        extraction.chosen.clear();
        let cheapest = self.choose(&mut extraction, root).map_or(root, |_| self.build(&mut extraction, root));
        (cheapest, extraction.choices)
    }

    fn choose(&mut self, extraction: &mut Extraction, term: TermId) -> Option<Price> {
        let class = extraction.graph.class(term);
        if let Some(known) = extraction.chosen.get(&class) {
            return known.as_ref().map(|(_, price)| price.clone());
        }
        extraction.chosen.insert(class, None);
        let forms = extraction.graph.forms(term);
        let blocked_before = extraction.blocked.len();
        // A form can stand wherever its class does only if it needs no variable that another form lacks.
        let mut in_scope = self.terms.free(term).to_vec();
        in_scope.retain(|&var| forms.iter().all(|&form| self.terms.mentions(form, var)));
        let mut best: Option<(TermId, Price)> = None;
        // A literal comes first and so wins a tie, since a type may depend on its being one.
        let (leaves, others): (Vec<_>, Vec<_>) = forms.iter().partition(|&&form| self.terms.args(form).is_empty());
        for form in leaves.into_iter().chain(others) {
            if !self.terms.free(form).iter().all(|var| in_scope.contains(var)) {
                continue;
            }
            let Some(price) = self.price_of_form(extraction, form) else { continue };
            if best.as_ref().is_none_or(|(_, least)| self.is_cheaper(&price, least)) {
                best = Some((form, price));
            }
        }
        let Some((form, mut price)) = best else {
            extraction.blocked.push(class);
            return None;
        };
        for freed in extraction.blocked.drain(blocked_before..) {
            extraction.chosen.remove(&freed);
        }
        if extraction.paid_for.contains(&class) || *self.terms.op(form) == Op::Mark(Mark::Cold) {
            price = Price::default();
        }
        extraction.chosen.insert(class, Some((form, price.clone())));
        Some(price)
    }

    fn price_of_form(&mut self, extraction: &mut Extraction, form: TermId) -> Option<Price> {
        let mut args = self.terms.args(form).to_vec();
        // A rule's condition is expected to hold, so the form that it replaces costs nothing.
        if let Some(replaced) = args.pop_if(|_| extraction.graph.guards.contains(&form)) {
            self.terms
                .args(replaced)
                .to_vec()
                .into_iter()
                .try_for_each(|arg| self.choose(extraction, arg).map(drop))?;
        }
        let operands: Vec<_> = args.into_iter().map(|arg| self.choose(extraction, arg)).collect::<Option<_>>()?;
        Some(self.price(form, &operands))
    }

    fn lists_built(&self, extraction: &Extraction, root: TermId) -> FxHashSet<Id> {
        let (mut pending, mut seen, mut lists) = (vec![root], FxHashSet::default(), FxHashSet::default());
        while let Some(term) = pending.pop() {
            let class = extraction.graph.class(term);
            let Some(Some((form, _))) = extraction.chosen.get(&class).filter(|_| seen.insert(class)) else { continue };
            match self.terms.op(*form) {
                Op::Mark(Mark::Cold) => continue,
                // What one branch of a choice builds may never be built.
                Op::If if is_choice(&self.terms, *form) => {
                    pending.push(self.terms.args(*form)[0]);
                    continue;
                }
                Op::Build(..) | Op::Fold(Monoid::Concat, _) => drop(lists.insert(class)),
                _ => {}
            }
            pending.extend(self.terms.args(*form));
        }
        lists
    }

    fn build(&mut self, extraction: &mut Extraction, term: TermId) -> TermId {
        let class = extraction.graph.class(term);
        let Some(&Some((form, _))) = extraction.chosen.get(&class) else { return term };
        extraction.choices.extend((form != term).then_some([term, form]));
        if let Some(&built) = extraction.built.get(&class) {
            return built;
        }
        let built = self.build_form(extraction, form, extraction.graph.guards.contains(&form));
        self.terms.inherit_name(built, term);
        extraction.built.insert(class, built);
        built
    }

    fn build_form(&mut self, extraction: &mut Extraction, form: TermId, is_guard: bool) -> TermId {
        let mut args = self.terms.args(form).to_vec();
        let replaced = args.pop_if(|_| is_guard);
        for arg in &mut args {
            *arg = self.build(extraction, *arg);
        }
        args.extend(replaced.map(|replaced| self.build_form(extraction, replaced, false)));
        self.terms.with_args(form, &args)
    }
}
