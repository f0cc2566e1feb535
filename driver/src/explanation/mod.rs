//! What the compiler did to a program, as data.

mod steps;
mod text;

use std::collections::BTreeMap;

use itertools::Itertools;
use rw_ir::{Name, Program, Role, Stage, Step, print};
use rw_lower::Decision;
use rw_rewrites::JoinTree;
use serde::Serialize;

use crate::{Analysis, Backend, Planning, Session};
pub use steps::ShownStep;
pub(crate) use steps::shown_steps;
pub use text::steps_text;

#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    pub summary: Summary,
    /// The estimated work before the first step.
    pub written_cost: f64,
    pub steps: Vec<ShownStep>,
    /// Derived repairs and the like.
    pub notes: Vec<String>,
    /// Each decision on how a collection is stored, or how a loop runs.
    pub layout: Vec<String>,
    /// The optimised program, in rw's syntax.
    pub plan: String,
    /// The passes over each table, multiplied through loops: `None` where that depends on the data.
    pub scans: BTreeMap<Name, Option<u64>>,
    pub analysis: Option<Analysis>,
    pub code: Option<Code>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub joins: Vec<JoinTree>,
    /// What left which loop.
    pub hoisted: Vec<String>,
    pub layouts: Vec<String>,
    pub not_optimised: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Code {
    pub language: String,
    pub text: String,
}

impl Session<'_> {
    /// Plans the program without running it, and records how.
    pub fn explain(&self) -> Explanation {
        let (plan, report) = self.plan(if self.options().rewrite { Planning::Recorded } else { Planning::AsWritten });
        let is_compiled = self.options().backend != Backend::Interpreter;
        let lowered = is_compiled.then(|| self.lower(&plan)).map(|module| (module.decisions, module.code.overlong));
        let (decisions, overlong) = lowered.unwrap_or_default();
        let overlong = overlong.iter().unique().map(|name| {
            format!("The loop `{name}` is past the budget of statements, so its machine code is not optimised.")
        });
        let cost = rw_ir::Estimator::new(self).work(&plan.terms, plan.root);
        let steps =
            shown_steps(&plan.terms, &report.steps, if self.options().rewrite { &decisions } else { &[] }, cost);
        let large = self.streaming(&plan, is_compiled).notes;
        let layout = decisions.iter().map(|decision| described(&plan, decision)).chain(large.clone()).collect_vec();
        let tables = plan.terms.schemas().iter().map(|schema| schema.name.clone());
        Explanation {
            summary: Summary {
                joins: report.joins,
                hoisted: hoisted(&plan, &report.steps),
                layouts: [layouts(&plan, &decisions), large].concat(),
                not_optimised: report.misses.into_iter().chain(overlong).collect(),
            },
            written_cost: if report.steps.is_empty() { cost } else { report.written_cost },
            steps,
            notes: report.notes,
            layout,
            plan: print::program(&plan),
            scans: tables.zip(rw_ir::scans(&plan)).collect(),
            analysis: None,
            code: None,
        }
    }
}

fn described(plan: &Program, Decision { rule, term, detail }: &Decision) -> String {
    match plan.terms.term_name(*term) {
        Some(name) => format!("{rule} for `{name}`: {detail}"),
        None => format!("{rule}: {detail}"),
    }
}

/// A line for each kind of decision.
fn layouts(plan: &Program, decisions: &[Decision]) -> Vec<String> {
    let line = |rule| {
        let own = || decisions.iter().filter(|decision| decision.rule == rule);
        let names = own().filter_map(|decision| plan.terms.term_name(decision.term)).unique();
        let mut subjects = names.map(|name| format!("`{name}`")).collect_vec();
        match own().filter(|decision| plan.terms.term_name(decision.term).is_none()).count() {
            0 => {}
            unnamed => subjects.push(format!("{unnamed} without a name")),
        }
        format!("{rule}: {}", subjects.join(", "))
    };
    decisions.iter().map(|decision| decision.rule).unique().map(line).collect()
}

/// A line for each `for` or `while` loop that something left.
fn hoisted(plan: &Program, steps: &[Step]) -> Vec<String> {
    let terms = &plan.terms;
    let hoists =
        steps.iter().filter(|step| step.stage == Stage::Hoist).filter_map(|step| Some((step.out_of?, step.before)));
    let hoists = hoists.filter(|&(var, _)| matches!(terms.role(var), Role::Step { .. })).collect_vec();
    let line = |var| {
        let left = hoists.iter().filter(|&&(own, _)| own == var);
        let shown = |&(_, term)| terms.term_name(term).map_or_else(|| print::term(terms, term), ToString::to_string);
        format!("`{}` left `{}`", left.map(shown).unique().join("`, `"), print::loop_head(terms, var))
    };
    hoists.iter().map(|&(var, _)| var).unique().map(line).collect()
}
