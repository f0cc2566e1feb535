//! What the compiler did to a program, as data and as text.

use std::collections::BTreeMap;
use std::fmt;

use rw_ir::{Name, Program, Stage, Step, print};
use rw_lower::Decision;
use rw_rewrites::Report;
use serde::Serialize;

/// The text shows this many characters of a rewritten term.
const EXCERPT_CHARS: usize = 100;
/// Of those, this many come before the first change, if it would otherwise be out of sight.
const CONTEXT_CHARS: usize = 30;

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

impl ShownStep {
    /// The term before and after, or just once if the step only moves it.
    fn example_lines(&self) -> Vec<String> {
        let one_line = |term: &String| term.lines().map(str::trim).collect::<Vec<_>>().join(" ").chars().collect();
        let [before, after]: [Vec<char>; 2] = [&self.before, &self.after].map(one_line);
        if before == after {
            return vec![format!("       {}", excerpt(&before, 0))];
        }
        let unchanged = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
        let start = if unchanged + CONTEXT_CHARS > EXCERPT_CHARS { unchanged - CONTEXT_CHARS } else { 0 };
        vec![format!("       {}", excerpt(&before, start)), format!("    => {}", excerpt(&after, start))]
    }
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

    /// The text without the plan, the layout and the examples of rules.
    pub fn summary(&self) -> String {
        let stage_line = |stage: Vec<&ShownStep>| {
            let name = stage[0].stage;
            let rules: Vec<_> = grouped(stage, |step| &step.rule).iter().map(|uses| &*uses[0].rule).collect();
            format!("{name:<10}  {}", rules.join(", "))
        };
        let stages = self.by_stage().into_iter().map(stage_line).collect();
        sections(&[("Steps", stages), ("Notes", self.notes.clone()), ("Scans", self.scan_lines())])
    }

    fn by_stage(&self) -> Vec<Vec<&ShownStep>> {
        let mut stages = grouped(&self.steps, |step| step.stage);
        stages.sort_by_key(|steps| steps[0].stage);
        stages
    }

    /// Each stage with the rules that it used, in order of first use: how often, and the shortest use as an example.
    fn step_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for stage in self.by_stage() {
            lines.push(stage[0].stage.to_string());
            for uses in grouped(stage, |step| &step.rule) {
                lines.push(format!("  {}", counted(&uses[0].rule, uses.len())));
                let shortest = uses.iter().min_by_key(|step| step.before.len() + step.after.len());
                lines.extend(shortest.into_iter().flat_map(|step| step.example_lines()));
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
        out.write_str(&sections(&[
            ("Steps", self.step_lines()),
            ("Notes", self.notes.clone()),
            ("Layout", self.layout_lines()),
            ("Plan", self.plan.lines().map(String::from).collect()),
            ("Scans", self.scan_lines()),
        ]))
    }
}

/// Each title that has any lines, with those indented below it.
fn sections(sections: &[(&str, Vec<String>)]) -> String {
    let shown = sections.iter().filter(|(_, lines)| !lines.is_empty());
    shown.map(|(title, lines)| format!("{title}\n  {}\n", lines.join("\n  "))).collect::<Vec<_>>().join("\n")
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

/// A line's worth of a term, with `…` where it is cut.
fn excerpt(term: &[char], start: usize) -> String {
    let cut = |is_cut| if is_cut { "…" } else { "" };
    let shown: String = term.iter().skip(start).take(EXCERPT_CHARS).collect();
    format!("{}{shown}{}", cut(start > 0), cut(start + EXCERPT_CHARS < term.len()))
}
