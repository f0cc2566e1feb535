//! Rewriting by hand: one rule at a time, or the chain of rules between two terms.

use rw_ir::{Law, Name, Program, Statistics, Step, TermId, Terms};

use crate::catalogue::{Rule, catalogue, laws_for_any_numbers};
use crate::{Options, Rewriter};

pub struct Explorer<'a> {
    rewriter: Rewriter<'a>,
    root: TermId,
}

impl<'a> Explorer<'a> {
    pub fn new(program: Program, statistics: &'a dyn Statistics, options: &Options) -> Explorer<'a> {
        let options = Options { record_steps: true, ..options.clone() };
        Explorer { rewriter: Rewriter::new(program.terms, statistics, &options), root: program.root }
    }

    /// The arena of the steps.
    pub fn terms(&self) -> &Terms {
        &self.rewriter.terms
    }

    /// Uses a rule once: where the optimiser would, or else wherever its law matches, even if that does not pay.
    pub fn apply(&mut self, rule: &str) -> Option<Step> {
        let (rewriter, root) = (&mut self.rewriter, self.root);
        let built_in = catalogue().iter().map(|rule| Name::from(rule.name()));
        let all = built_in.chain(rewriter.terms.laws.iter().map(|law| law.name.clone()));
        rewriter.disabled = all.filter(|name| **name != *rule).collect();
        rewriter.simplified.clear();
        let rewritten = rewriter.run_passes(root);
        rewriter.place(rewritten);
        let step = rewriter.derivation(root).into_iter().find(|step| *step.rule == *rule).or_else(|| {
            rewriter.add_laws(catalogue().iter().filter(|own| own.name() == rule));
            rewriter.record_one_law(root);
            rewriter.terms.laws.truncate(rewriter.own_laws);
            rewriter.derivation(root).pop()
        })?;
        self.root = rewriter.without_marks(step.programs[1]);
        Some(step)
    }

    /// For a program that gives a pair, the steps from its first part to its second.
    pub fn chain(&mut self) -> Option<Vec<Step>> {
        let rewriter = &mut self.rewriter;
        (rewriter.terms.ty(self.root).fields().count() == 2).then_some(())?;
        let sides = [0, 1].map(|side| rewriter.terms.field(self.root, side));
        let [(first, from), (second, to)] =
            sides.map(|side| (rewriter.simplify_program(side), rewriter.derivation(side)));
        // The laws of sums are taken as mathematics, without the tests that make them right for floats.
        let disabled = rewriter.disabled.clone();
        rewriter.disabled.insert("expand".into());
        rewriter.add_laws(catalogue().iter().filter(|rule| !rule.is_built_in_rust()));
        let have_met = rewriter.record_chain_between([first, second]);
        rewriter.terms.laws.truncate(rewriter.own_laws);
        rewriter.disabled = disabled;
        if have_met {
            rewriter.reach(second);
            return Some([from, rewriter.derivation(first), self.backwards(to)].concat());
        }
        let [(first, from), (second, to)] = sides.map(|side| (rewriter.run_passes(side), rewriter.derivation(side)));
        (first == second).then(|| [from, self.backwards(to)].concat())
    }

    fn backwards(&mut self, steps: Vec<Step>) -> Vec<Step> {
        let reversed = |step: Step| Step {
            before: step.after,
            after: step.before,
            is_reversed: !step.is_reversed,
            programs: [step.programs[1], step.programs[0]],
            cost: self.rewriter.cost(step.programs[0]),
            ..step
        };
        steps.into_iter().rev().map(reversed).collect()
    }

    /// The e-graph that the optimiser chooses from, in Graphviz's language.
    pub fn graphviz(&mut self) -> String {
        let root = self.rewriter.prepare(self.root);
        self.rewriter.graphviz(root)
    }
}

impl Rewriter<'_> {
    /// Lets these rules match by their text, as a program's own do.
    fn add_laws<'r>(&mut self, rules: impl Iterator<Item = &'r Rule> + Clone) {
        let stated = laws_for_any_numbers(rules);
        for law in &stated.laws {
            let [left, right, condition] =
                [law.left, law.right, law.condition].map(|side| self.terms.import(&stated, side));
            self.terms.laws.push(Law { left, right, condition, ..law.clone() });
        }
    }
}
