//! Steps with their terms in rw's syntax.

use std::collections::HashSet;

use rw_ir::print::{self, Joins};
use rw_ir::{Name, Role, Stage, Step, TermId, Terms};
use rw_lower::Decision;
use rw_rewrites::catalogue;
use serde::Serialize;

const MOST_DEFINITIONS: usize = 6;
/// A step like the one before is still worth showing if it changes the cost by this factor.
const NOTABLE_FACTOR: f64 = 2.0;

#[derive(Clone, Debug, Serialize)]
pub struct ShownStep {
    pub stage: Stage,
    pub rule: Name,
    /// What the rule is for.
    pub about: String,
    pub before: String,
    pub after: String,
    /// The names that `after` is the first to use, each as `name = term`.
    pub definitions: Vec<String>,
    /// The estimated work of the whole program after the step.
    pub cost: f64,
    /// Whether it only tidies up, or repeats the step before on another term.
    pub trivial: bool,
}

/// The steps of the rules, and then those of the layout.
pub(crate) fn shown_steps(terms: &Terms, steps: &[Step], layout: &[Decision], plan_cost: f64) -> Vec<ShownStep> {
    let written = steps.first().map(|first| terms.reachable(first.programs[0])).unwrap_or_default();
    let mut known: HashSet<_> = written.into_iter().filter_map(|term| terms.term_name(term)).collect();
    let of_rules = steps.iter().map(|step| ShownStep::of_rule(terms, step, &mut known));
    let mut shown: Vec<ShownStep> = Vec::new();
    for mut own in of_rules.chain(layout.iter().map(|decision| ShownStep::of_layout(terms, decision, plan_cost))) {
        // Layouts of one kind come in no order, and the uses of a rule one after another.
        let recent = if own.stage == Stage::Layout { shown.len() } else { 1 };
        let is_repeat = shown.iter().rev().filter(|step| !step.trivial).take(recent).any(|step| step.rule == own.rule);
        let factor = shown.last().map_or(1.0, |last| own.cost / last.cost);
        own.trivial |= is_repeat && (1.0 / NOTABLE_FACTOR..NOTABLE_FACTOR).contains(&factor);
        shown.push(own);
    }
    shown
}

impl ShownStep {
    fn of_rule<'t>(terms: &'t Terms, step: &Step, known: &mut HashSet<&'t Name>) -> ShownStep {
        let [earlier, later] = step.programs;
        let before = print::excerpt(terms, step.before, earlier, Joins::ByName).text;
        let mut after = print::excerpt(terms, step.after, later, Joins::ByName);
        if after.text == before && step.out_of.is_none() {
            after = print::excerpt(terms, step.after, later, Joins::WrittenOut);
        }
        // A part that becomes a table of its own is shown as that table, with its definition.
        if let Some(name) = terms.term_name(step.after).filter(|name| step.out_of.is_none() && !known.contains(name)) {
            after = print::Excerpt { text: name.to_string(), named: vec![step.after] };
        }
        let summary = catalogue().iter().find(|rule| step.stage != Stage::User && *rule.name() == *step.rule);
        let about = summary.map_or("", |rule| rule.summary());
        let mut shown = ShownStep {
            stage: step.stage,
            rule: step.rule.clone(),
            about: if step.is_reversed { format!("From right to left. {about}").trim().into() } else { about.into() },
            before,
            after: after.text,
            definitions: definitions(terms, after.named, later, known),
            cost: step.cost,
            trivial: step.stage == Stage::Simplify,
        };
        if let Some(var) = step.out_of {
            let (head, name) = (print::loop_head(terms, var), terms.term_name(step.before));
            let (name, part) = (name.map_or("once", |name| name), name.map_or(&*shown.before, |name| name));
            let value = if terms.term_name(step.before).is_some() { "…" } else { part };
            shown.after = format!("let {name} = {value}\n{head} {{ … {name} … }}");
            shown.before = format!("{head} {{ … {part} … }}");
            shown.trivial = !matches!(terms.role(var), Role::Step { .. });
        }
        shown
    }

    fn of_layout(terms: &Terms, decision: &Decision, cost: f64) -> ShownStep {
        let name = terms.term_name(decision.term);
        let before = name.map_or_else(|| print::term(terms, decision.term), ToString::to_string);
        ShownStep {
            stage: Stage::Layout,
            rule: decision.rule.into(),
            about: String::new(),
            after: format!("{before}  # {}", decision.detail),
            before,
            definitions: Vec::new(),
            cost,
            trivial: decision.rule == "threads",
        }
    }
}

/// Defines the named terms that are new to the reader, and the new ones that those name.
fn definitions<'t>(
    terms: &'t Terms,
    mut named: Vec<TermId>,
    program: TermId,
    known: &mut HashSet<&'t Name>,
) -> Vec<String> {
    let (mut defined, mut next) = (Vec::new(), 0);
    while let Some(&term) = named.get(next).filter(|_| defined.len() < MOST_DEFINITIONS) {
        next += 1;
        if let Some(name) = terms.term_name(term).filter(|&name| known.insert(name)) {
            let value = print::excerpt(terms, term, program, Joins::ByName);
            defined.push(format!("{name} = {}", value.text));
            named.extend(value.named);
        }
    }
    defined
}
