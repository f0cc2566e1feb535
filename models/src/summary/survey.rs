//! What was found in the tables, in words.

use itertools::Itertools;

use super::note;
use crate::database::Database;
use crate::description::Description;
use crate::features::Choice;
use crate::links::Links;
use crate::losses::Losses;
use crate::report::Report;
use crate::words::{counted, grouped, listed};

pub fn survey(
    database: &Database,
    description: &Description,
    links: &Links,
    choice: &Choice,
    losses: &Losses,
) -> Report {
    let name = |table: usize| &database.tables[table].name;
    let mut lines = vec![format!("`{}` has {}", name(links.joined[0].table), counted(losses.facts, "row"))];
    for (link, loss) in links.joined[1..].iter().zip(&losses.joins) {
        let pair = |(theirs, ours): &(String, String)| {
            if theirs == ours { format!("`{ours}`") } else { format!("`{theirs}` = `{ours}`") }
        };
        let parent =
            if link.parent == links.joined[0].table { String::new() } else { format!(" `{}`", name(link.parent)) };
        let lost = (loss.dangling > 0).then(|| format!("{} lost to dangling keys", counted(loss.dangling, "row")));
        let added = (loss.added > 0).then(|| format!("{} added by repeated keys", counted(loss.added, "row")));
        let effect = lost
            .into_iter()
            .chain(added)
            .reduce(|a, b| format!("{a}, {b}"))
            .unwrap_or("every row has one match".into());
        lines.push(format!(
            "`{}` joins{parent} on {}: {effect}",
            name(link.table),
            link.key.iter().map(pair).join(", ")
        ));
    }
    lines.extend(links.left_out.iter().map(|(table, reason)| format!("`{}` is left out: {reason}", name(*table))));
    if losses.complete < losses.joined {
        let columns = losses.missing.iter().map(|(name, count)| format!("`{name}` {}", grouped(*count))).join(", ");
        lines.push(format!("{} lost to missing values: {columns}", counted(losses.joined - losses.complete, "row")));
    }
    if losses.complete != losses.facts {
        lines.push(format!("that leaves {}", counted(losses.complete, "row")));
    }
    let mut report = Report::default();
    report.add("Tables", lines.into_iter().map(note).collect());

    let is_time = |name: &str| {
        description.tables.iter().flat_map(|table| &table.columns).any(|own| own.name == name && own.kind.is_time())
    };
    let taken = choice.features.iter().map(|feature| {
        let treatment = match feature.categorical {
            true => "categories",
            false if is_time(&feature.name) => "times, as days since 1970",
            false => "numbers",
        };
        (treatment.to_owned(), &feature.name)
    });
    let left_out = choice
        .left_out
        .iter()
        .sorted_by_key(|own| own.0)
        .map(|(reason, name)| (format!("left out, {}", reason.text()), name));
    let all = taken.sorted_by(|a, b| a.0.cmp(&b.0)).chain(left_out).collect_vec();
    let groups = all
        .chunk_by(|a, b| a.0 == b.0)
        .map(|group| note(format!("{}: {}", group[0].0, listed(group.iter().map(|own| own.1)))));
    report.add("Features", groups.collect());
    report
}
