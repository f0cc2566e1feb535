//! Choosing rules by hand: turning them off, applying one, and asking why two terms are equal.

use std::collections::BTreeSet;

use rw_ir::{Name, Stage};
use rw_lower::Tuning;
use rw_rewrites::{Explorer, catalogue};
use rw_syntax::did_you_mean;

use crate::explanation::shown_steps;
use crate::{Blame, Error, Session, ShownStep};

impl Session<'_> {
    /// Every rule that this program could use.
    fn rules(&self) -> Vec<(Stage, &str)> {
        let own = self.program().terms.laws.iter().map(|law| (Stage::User, &*law.name));
        let built_in = catalogue().iter().map(|rule| (rule.stage, rule.name()));
        own.chain(built_in).chain(Tuning::OPTIONAL.map(|rule| (Stage::Layout, rule))).collect()
    }

    /// The rules that the options disable, by name or by stage.
    pub(crate) fn disabled_rules(&self) -> BTreeSet<Name> {
        let named = &self.options().disabled;
        let rules = if named.is_empty() { Vec::new() } else { self.rules() };
        let is_named =
            |&(stage, rule): &(Stage, &str)| named.iter().any(|name| name == rule || *name == stage.to_string());
        rules.into_iter().filter(is_named).map(|(_, rule)| rule.into()).collect()
    }

    pub(crate) fn tuning(&self) -> Tuning {
        let disabled = self.disabled_rules();
        Tuning::without(|decision| disabled.contains(decision))
    }

    pub fn check_disabled_names(&self) -> Result<(), Error> {
        let stages = Stage::ALL.map(|stage| stage.to_string());
        self.options().disabled.iter().try_for_each(|name| {
            let rules = self.rules().into_iter().map(|(_, rule)| rule);
            require_among(name, "rule or stage", stages.iter().map(String::as_str).chain(rules).collect())
        })
    }

    fn explorer(&self) -> Explorer<'_> {
        let options = rw_rewrites::Options { record_steps: true, disabled: self.disabled_rules() };
        Explorer::new(self.program().clone(), self, &options)
    }

    /// Applies each rule once, in turn, to the program's result.
    pub fn apply(&self, rules: &[String]) -> Result<Vec<ShownStep>, Error> {
        let (mut explorer, mut steps) = (self.explorer(), Vec::new());
        for rule in rules {
            require_among(rule, "rule", self.rules().into_iter().map(|(_, rule)| rule).collect())?;
            let law = catalogue().iter().find(|own| own.name() == rule).map(|own| format!("it states: {}", own.text));
            steps.push(
                explorer
                    .apply(rule)
                    .ok_or_else(|| Error::new(Blame::Program, format!("`{rule}` matches nothing here"), law))?,
            );
        }
        Ok(shown_steps(explorer.terms(), &steps, &[], 0.0))
    }

    /// For a program that gives a pair, the chain of rules from its first part to its second.
    pub fn why(&self) -> Result<Vec<ShownStep>, Error> {
        if let [first, second] = self.program().result_type().fields().collect::<Vec<_>>()[..]
            && first != second
        {
            return Err(Error::new(
                Blame::Program,
                format!("the two sides differ in type: {first} and {second}"),
                None,
            ));
        }
        let mut explorer = self.explorer();
        let steps = explorer.chain().ok_or_else(|| {
            let help = "they may still be equal: state it as a `rule`, and rw proves or refutes it";
            Error::new(Blame::Program, "no chain of rules leads from one side to the other", Some(help.into()))
        })?;
        Ok(shown_steps(explorer.terms(), &steps, &[], 0.0))
    }

    /// The program's e-graph, in Graphviz's language.
    pub fn egraph(&self) -> String {
        self.explorer().graphviz()
    }
}

fn require_among(name: &str, kind: &str, known: Vec<&str>) -> Result<(), Error> {
    if known.contains(&name) {
        return Ok(());
    }
    Err(Error::new(Blame::Call, format!("there is no {kind} `{name}`"), did_you_mean(name, known)))
}
