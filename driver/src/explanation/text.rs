//! An explanation for the terminal.

use std::fmt;

use itertools::Itertools;
use rw_ir::Name;
use rw_rewrites::{JoinEdge, JoinTree};

use super::{Explanation, ShownStep};

const INDENT: &str = "  ";
/// Where a step's terms start.
const MARGIN: usize = 8;

impl Explanation {
    pub fn summary_text(&self) -> String {
        let measured = self.analysis.as_ref().map(ToString::to_string).unwrap_or_default();
        let joins = self.summary.joins.iter().flat_map(join_lines).collect();
        let last = self.steps.last().map(|_| self.cost_line());
        sections(&[
            ("Joins", joins),
            ("Scans", self.scan_lines()),
            ("Out of loops", self.summary.hoisted.clone()),
            ("Layouts", self.summary.layouts.clone()),
            ("Not optimised", self.summary.not_optimised.clone()),
            ("Measured", measured.lines().map(String::from).collect()),
            ("Estimated operations", last.into_iter().collect()),
        ])
    }

    /// Only the estimated operations and the scans.
    pub fn cost_text(&self) -> String {
        sections(&[("Estimated operations", vec![self.cost_line()]), ("Scans", self.scan_lines())])
    }

    fn cost_line(&self) -> String {
        let planned = self.steps.last().map_or(self.written_cost, |last| last.cost);
        format!("{} as written, {} as planned", cost(self.written_cost), cost(planned))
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
        let lines = |text: &str| text.lines().map(String::from).collect_vec();
        let details = sections(&[
            ("Steps", lines(&steps_text(&self.steps, true))),
            ("Notes", self.notes.clone()),
            ("Plan", lines(&self.plan)),
        ]);
        out.write_str(&[self.summary_text(), details].iter().filter(|text| !text.is_empty()).join("\n"))
    }
}

impl fmt::Display for ShownStep {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}: {}, cost {}", self.stage, self.rule, cost(self.cost))?;
        let mut term = |lead: &str, text: &str| {
            let text = text.lines().join(&format!("\n{:MARGIN$}", ""));
            writeln!(out, "{lead:>0$} {text}", MARGIN - 1)
        };
        if !self.about.is_empty() {
            term("", &format!("# {}", self.about))?;
        }
        term("", &self.before)?;
        term("=>", &self.after)?;
        self.definitions.iter().try_for_each(|definition| term("where", definition))
    }
}

/// The steps, numbered from 1. Each run of trivial ones may be folded into a line.
pub fn steps_text(steps: &[ShownStep], fold_trivial: bool) -> String {
    let numbered = (1usize..).zip(steps).collect_vec();
    let runs = numbered.chunk_by(|(_, a), (_, b)| fold_trivial && a.trivial && b.trivial);
    let text = |run: &[(usize, &ShownStep)]| {
        let ((first, step), (last, end)) = (run[0], run[run.len() - 1]);
        if !(fold_trivial && step.trivial) {
            return format!("{first}. {step}");
        }
        let uses = |rule: &Name| match run.iter().filter(|(_, step)| step.rule == *rule).count() {
            1 => format!("{rule}"),
            times => format!("{rule} ×{times}"),
        };
        let rules = run.iter().map(|(_, step)| &step.rule).unique().map(uses).join(", ");
        format!("{}. {rules}, cost {}\n", [first, last].iter().dedup().join("-"), cost(end.cost))
    };
    runs.map(text).join("\n")
}

/// An estimate, with no more digits than it deserves.
fn cost(operations: f64) -> String {
    if operations < 1000.0 { format!("{operations:.0}") } else { format!("{operations:.1e}") }
}

/// A tree from each root, with the tables that feed it below.
fn join_lines(tree: &JoinTree) -> Vec<String> {
    let how = if tree.by_index { "is scanned, and looks up its partners in" } else { "totals the sums from" };
    let from_root = |&root: &usize| {
        let mut lines = vec![format!("{} {how}", table(tree, root))];
        add_branches(tree, root, root, "", &mut lines);
        lines
    };
    tree.roots.iter().flat_map(from_root).collect()
}

fn add_branches(tree: &JoinTree, at: usize, parent: usize, margin: &str, lines: &mut Vec<String>) {
    let mut edges = tree.edges.iter().filter(|edge| edge.to == at && edge.from != parent).peekable();
    while let Some(JoinEdge { from, keys, .. }) = edges.next() {
        let (fork, below) = if edges.peek().is_some() { ("├─", "│  ") } else { ("└─", "   ") };
        let by = if keys.is_empty() { String::new() } else { format!(", by {}", keys.join(" and ")) };
        lines.push(format!("{margin}{fork} {}{by}", table(tree, *from)));
        add_branches(tree, *from, at, &format!("{margin}{below}"), lines);
    }
}

fn table(tree: &JoinTree, at: usize) -> String {
    format!("{} ({:.0} rows)", tree.tables[at].name, tree.tables[at].rows)
}

/// Each title that has any lines, with those indented below it.
fn sections(sections: &[(&str, Vec<String>)]) -> String {
    let indented = |line: &String| if line.is_empty() { String::new() } else { format!("{INDENT}{line}") };
    let shown = sections.iter().filter(|(_, lines)| !lines.is_empty());
    shown.map(|(title, lines)| format!("{title}\n{}\n", lines.iter().map(indented).join("\n"))).join("\n")
}
