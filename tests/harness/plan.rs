//! What a case says of its plan.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Debug)]
pub enum Assertion {
    Scans(BTreeMap<String, Option<u64>>),
    ScansAtMost(BTreeMap<String, u64>),
    /// Text in the plan, the notes or the layout.
    Has(String),
    Lacks(String),
    /// The name of a rule.
    Uses(String),
    Avoids(String),
}

/// What `rw explain --format json` prints.
#[derive(Deserialize)]
pub struct Explanation {
    summary: Summary,
    steps: Vec<Step>,
    notes: Vec<String>,
    layout: Vec<String>,
    plan: String,
    scans: BTreeMap<String, Option<u64>>,
}

#[derive(Deserialize)]
struct Summary {
    not_optimised: Vec<String>,
}

#[derive(Deserialize)]
struct Step {
    rule: String,
}

impl Explanation {
    pub fn satisfies(&self, assertion: &Assertion) -> bool {
        let has = |text: &str| one_line(&self.text()).contains(&one_line(text));
        let uses = |rule: &str| self.steps.iter().any(|step| step.rule == rule);
        match assertion {
            Assertion::Scans(tables) => tables.iter().all(|(table, passes)| self.scans.get(table) == Some(passes)),
            Assertion::ScansAtMost(tables) => {
                tables.iter().all(|(table, most)| matches!(self.scans.get(table), Some(Some(passes)) if passes <= most))
            }
            Assertion::Has(text) => has(text),
            Assertion::Lacks(text) => !has(text),
            Assertion::Uses(rule) => uses(rule),
            Assertion::Avoids(rule) => !uses(rule),
        }
    }

    /// All that assertions look at.
    pub fn summary(&self) -> String {
        let mut rules: Vec<_> = self.steps.iter().map(|step| step.rule.as_str()).collect();
        rules.sort_unstable();
        rules.dedup();
        format!("{}\nscans: {:?}\nrules: {}", self.text(), self.scans, rules.join(" "))
    }

    fn text(&self) -> String {
        [&self.notes[..], &self.summary.not_optimised, &self.layout, std::slice::from_ref(&self.plan)]
            .concat()
            .join("\n")
    }
}

/// Where the printer breaks a line is no part of a plan.
fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
