//! What a campaign covered.

use std::collections::BTreeMap;
use std::fmt;

use crate::judge::Verdict;
use crate::worker::Trial;

const FAULTS: &str = "showed a fault";

/// Each count is a number of programs.
#[derive(Default)]
pub struct Summary {
    verdicts: BTreeMap<String, u64>,
    rules: BTreeMap<String, u64>,
    operators: BTreeMap<String, u64>,
}

impl Summary {
    pub fn faults(&self) -> u64 {
        self.verdicts.get(FAULTS).copied().unwrap_or(0)
    }

    pub(crate) fn record(&mut self, trial: &Trial) {
        let verdict = match trial.verdict {
            Verdict::Agreed => "agreed",
            Verdict::AgreedExactly => "agreed, and exactly on rationals",
            Verdict::Stops => "stop with an error as written",
            Verdict::Undetermined => "take a path that depends on rounding",
            Verdict::TooSlow => "were too slow as written",
            Verdict::Fault { .. } => FAULTS,
        };
        add(&mut self.verdicts, [(verdict.to_owned(), 1)]);
        add(&mut self.rules, trial.rules.iter().map(|rule| (rule.clone(), 1)));
        add(&mut self.operators, trial.operators.iter().map(|operator| (operator.clone(), 1)));
    }

    pub(crate) fn merge(mut self, other: Summary) -> Summary {
        add(&mut self.verdicts, other.verdicts);
        add(&mut self.rules, other.rules);
        add(&mut self.operators, other.operators);
        self
    }
}

fn add(counts: &mut BTreeMap<String, u64>, more: impl IntoIterator<Item = (String, u64)>) {
    more.into_iter().for_each(|(name, count)| *counts.entry(name).or_default() += count);
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (title, counts) in [("Rules fired", &self.rules), ("Operators in the programs run", &self.operators)] {
            let entries: Vec<_> = counts.iter().map(|(name, count)| format!("{count:>7} {name:<24}")).collect();
            writeln!(out, "{title}")?;
            entries.chunks(3).try_for_each(|line| writeln!(out, "{}", line.concat().trim_end()))?;
        }
        let idle =
            rw_rewrites::catalogue().iter().map(|rule| rule.name()).filter(|&name| !self.rules.contains_key(name));
        let idle: Vec<_> = idle.collect();
        if !idle.is_empty() {
            writeln!(out, "Rules that never fired\n        {}", idle.join(" "))?;
        }
        writeln!(out, "Programs")?;
        self.verdicts.iter().try_for_each(|(verdict, count)| writeln!(out, "{count:>7} {verdict}"))
    }
}
