//! What the compiler did to a program, as data and as text.

use std::collections::BTreeMap;
use std::fmt;

use rw_ir::{Name, Program, Stage, Step, print};
use rw_rewrites::Report;
use serde::Serialize;

/// The text shows this many characters of a rewritten term.
const EXCERPT_CHARS: usize = 108;

#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    pub steps: Vec<ShownStep>,
    /// Join trees chosen, budgets reached and the like.
    pub notes: Vec<String>,
    /// How collections are stored, and how loops run.
    pub layout: Vec<String>,
    /// The optimised program, in rw's syntax.
    pub plan: String,
    /// The passes over each table, multiplied through loops: `None` where that depends on the data.
    pub scans: BTreeMap<Name, Option<u64>>,
}

/// A [`Step`] with its terms in rw's syntax.
#[derive(Clone, Debug, Serialize)]
pub struct ShownStep {
    pub stage: Stage,
    pub rule: Name,
    pub before: String,
    pub after: String,
    pub cost: f64,
}

impl Explanation {
    pub(crate) fn new(plan: &Program, report: Report, layout: Vec<String>) -> Explanation {
        let show = |Step { stage, rule, before, after, cost }| {
            let [before, after] = [before, after].map(|term| print::term(&plan.terms, term));
            ShownStep { stage, rule, before, after, cost }
        };
        let tables = plan.terms.schemas().iter().map(|schema| schema.name.clone());
        Explanation {
            steps: report.steps.into_iter().map(show).collect(),
            notes: report.notes,
            layout,
            plan: print::program(plan),
            scans: tables.zip(rw_ir::scans(plan)).collect(),
        }
    }

    /// Each stage with the rules that it used, in order of first use: how often, and the first use as an example.
    fn step_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for stage in grouped(&self.steps, |step| step.stage) {
            lines.push(stage[0].stage.to_string());
            for uses in grouped(stage, |step| &step.rule) {
                let ShownStep { rule, before, after, .. } = uses[0];
                lines.push(if uses.len() == 1 {
                    format!("  {rule}")
                } else {
                    format!("  {rule}, {} times", uses.len())
                });
                lines.push(format!("       {}", excerpt(before)));
                lines.push(format!("    => {}", excerpt(after)));
            }
        }
        lines
    }

    fn scan_lines(&self) -> Vec<String> {
        let width = self.scans.keys().map(|table| table.chars().count()).max().unwrap_or(0);
        let line = |(table, passes): (&Name, &Option<u64>)| match passes {
            Some(passes) => format!("{table:width$}  {passes}"),
            None => format!("{table:width$}  depends on the data"),
        };
        self.scans.iter().map(line).collect()
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sections = [
            ("Steps", self.step_lines()),
            ("Notes", self.notes.clone()),
            ("Layout", self.layout.clone()),
            ("Plan", self.plan.lines().map(String::from).collect()),
            ("Scans", self.scan_lines()),
        ];
        for (position, (title, lines)) in sections.iter().filter(|(_, lines)| !lines.is_empty()).enumerate() {
            writeln!(out, "{}{title}", if position == 0 { "" } else { "\n" })?;
            lines.iter().try_for_each(|line| writeln!(out, "  {line}"))?;
        }
        Ok(())
    }
}

/// Steps with equal keys together, in the order in which the keys first occur.
fn grouped<'a, K: PartialEq>(
    steps: impl IntoIterator<Item = &'a ShownStep>,
    key: impl Fn(&'a ShownStep) -> K,
) -> Vec<Vec<&'a ShownStep>> {
    let mut groups: Vec<Vec<&ShownStep>> = Vec::new();
    for step in steps {
        match groups.iter_mut().find(|group| key(group[0]) == key(step)) {
            Some(group) => group.push(step),
            None => groups.push(vec![step]),
        }
    }
    groups
}

/// The start of a term, on one line.
fn excerpt(term: &str) -> String {
    let line = term.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
