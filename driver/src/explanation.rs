//! What the compiler did to a program, as data and as text.

use std::collections::BTreeMap;
use std::fmt;

use rw_ir::{Name, Program, Stage, Step, print};
use rw_lower::Decision;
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
    pub(crate) fn new(plan: &Program, report: Report, decisions: Vec<Decision>) -> Explanation {
        let show = |Step { stage, rule, before, after, cost }| {
            let [before, after] = [before, after].map(|term| print::term(&plan.terms, term));
            ShownStep { stage, rule, before, after, cost }
        };
        let describe = |Decision { rule, term, detail }| match plan.terms.term_name(term) {
            Some(name) => format!("{rule} for `{name}`: {detail}"),
            None => format!("{rule}: {detail}"),
        };
        let tables = plan.terms.schemas().iter().map(|schema| schema.name.clone());
        Explanation {
            steps: report.steps.into_iter().map(show).collect(),
            notes: report.notes,
            layout: decisions.into_iter().map(describe).collect(),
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
                lines.push(format!("  {}", counted(rule, uses.len())));
                lines.push(format!("       {}", excerpt(before)));
                lines.push(format!("    => {}", excerpt(after)));
            }
        }
        lines
    }

    fn layout_lines(&self) -> Vec<String> {
        grouped(&self.layout, |decision| decision).iter().map(|same| counted(same[0], same.len())).collect()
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
            ("Layout", self.layout_lines()),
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

/// Items with equal keys together, in the order in which the keys first occur.
fn grouped<'a, T, K: PartialEq>(items: impl IntoIterator<Item = &'a T>, key: impl Fn(&'a T) -> K) -> Vec<Vec<&'a T>> {
    let mut groups: Vec<Vec<&T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| key(group[0]) == key(item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

fn counted(text: &str, times: usize) -> String {
    if times == 1 { text.to_owned() } else { format!("{text} ({times} times)") }
}

/// The start of a term, on one line.
fn excerpt(term: &str) -> String {
    let line = term.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
