//! How many rows the joins and the missing values take away, or add.

use itertools::Itertools;
use rw_driver::Error;

use crate::database::Database;
use crate::description::{Description, Kind};
use crate::links::Link;
use crate::words::{all_present, cell, counted, grouped, is_not_finite, key_of, listed, wrong_data};

pub struct Losses {
    pub facts: u64,
    /// For each table after the first.
    pub joins: Vec<JoinLoss>,
    pub joined: u64,
    /// How many joined rows lack each needed column, the most first.
    pub missing: Vec<(String, u64)>,
    pub complete: u64,
    /// In how many joined rows each needed number is `nan` or infinite.
    not_finite: Vec<(String, u64)>,
}

#[derive(Clone, Copy, Default)]
pub struct JoinLoss {
    pub before: u64,
    /// Rows whose key is missing, or is not in the table.
    pub dangling: u64,
    /// Further copies of rows whose key the table repeats.
    pub added: u64,
}

impl Losses {
    /// A row is of no use without all the `needed` columns.
    pub fn count(
        database: &Database,
        description: &Description,
        links: &[Link],
        needed: &[&str],
    ) -> Result<Losses, Error> {
        let aliases = links.iter().map(|link| database.tables[link.table].alias.clone()).collect_vec();
        let (facts, whole) = (database.tables[links[0].table].rows, description.join(&aliases));
        let lacking = needed.iter().map(|name| format!("sum({} is null for x in Q)", cell(name)));
        let label = description.tables[0].columns.iter().filter(|own| description.label.as_ref() == Some(&own.name));
        let reals = label.chain(description.measures()).filter(|own| own.kind == Kind::Real).map(|own| &*own.name);
        let reals = reals.filter(|name| needed.contains(name)).collect_vec();
        let faults = lacking.chain(reals.iter().map(|name| format!("sum({} for x in Q)", is_not_finite(name))));
        let complete = if needed.is_empty() { "true".into() } else { all_present(needed) };
        let totals =
            format!("do {{ let Q = {whole}; [len(Q), sum(1 for x in Q if {complete}), {}] }}", faults.format(", "));
        let totals = database.counts([totals])?.concat();
        let (joined, complete) = (totals[0], totals[1]);
        let (missing, not_finite) = (most_first(needed, &totals[2..]), most_first(&reals, &totals[2 + needed.len()..]));

        let mut joins = vec![JoinLoss { before: facts, ..JoinLoss::default() }; links.len() - 1];
        if joined != facts || links.iter().any(|link| !link.is_unique) {
            let steps = database.counts((1..links.len()).map(|at| {
                let (table, after) = (&description.tables[at], description.join(&aliases[..=at]));
                if links[at].is_unique {
                    return format!("[len({after}), len({after})]");
                }
                let keys = format!(
                    "set({} for x in {} if {})",
                    key_of(table.own_key()),
                    table.renamed(&aliases[at]),
                    all_present(table.own_key())
                );
                let (before, present, key) =
                    (description.join(&aliases[..at]), all_present(table.parent_key()), key_of(table.parent_key()));
                format!(
                    "do {{ let keys = {keys}; [len({after}), sum(1 for x in {before} if {present} if {key} in keys)] }}"
                )
            }))?;
            let mut before = facts;
            for (join, step) in joins.iter_mut().zip(steps) {
                let (after, matched) = (step[0], step[1]);
                *join =
                    JoinLoss { before, dangling: before.saturating_sub(matched), added: after.saturating_sub(matched) };
                before = after;
            }
        }
        Ok(Losses { facts, joins, joined, missing, complete, not_finite })
    }

    /// Fails if a needed number is not finite, or if over half the rows are lost. It goes by shares, so that repeated
    /// keys cannot hide a loss.
    pub fn check(&self, description: &Description) -> Result<(), Error> {
        if !self.not_finite.is_empty() {
            let mut causes = self
                .not_finite
                .iter()
                .map(|(name, count)| format!("`{name}` is `nan` or infinite in {}", counted(*count, "row")));
            let help =
                "in a text file, `--null nan` or `--null inf` reads those as missing; `--exclude` leaves out a feature";
            return Err(wrong_data(causes.join("; "), help));
        }
        let share = |part: u64, whole: u64| part as f64 / whole.max(1) as f64;
        let matched: f64 = self.joins.iter().map(|join| 1.0 - share(join.dangling, join.before)).product();
        let kept = matched * share(self.complete, self.joined);
        if kept >= 0.5 {
            return Ok(());
        }
        let joins = description.tables[1..].iter().zip(&self.joins).filter(|(_, join)| join.dangling > 0);
        let joins = joins.map(|(table, join)| {
            let (key, rows) = (listed(table.parent_key()), counted(join.dangling, "row"));
            (join.dangling, format!("{key} has no match in `{}` for {rows}", table.name))
        });
        let missing =
            self.missing.iter().map(|(name, count)| (*count, format!("`{name}` is missing in {}", grouped(*count))));
        let mut causes = joins.chain(missing).sorted_by_key(|own| std::cmp::Reverse(own.0)).take(5).map(|own| own.1);
        let help = "leave out columns with `--exclude` and tables with `--tables`, or correct a key with `--on`; \
                    tree, forest and boost keep rows that lack a feature";
        Err(wrong_data(
            format!("{:.0}% of the rows would be lost: {}", (100.0 * (1.0 - kept)).floor(), causes.join("; ")),
            help,
        ))
    }
}

/// The columns whose count is not 0.
fn most_first(names: &[&str], counts: &[u64]) -> Vec<(String, u64)> {
    let found = names.iter().zip(counts).filter(|(_, count)| **count > 0);
    found.map(|(name, count)| (name.to_string(), *count)).sorted_by_key(|own| std::cmp::Reverse(own.1)).collect()
}
