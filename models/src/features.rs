//! The names of the columns in the join, and which of them a model learns from.

use std::collections::HashSet;

use itertools::Itertools;
use rw_driver::Error;

use crate::database::Database;
use crate::description::{Feature, Kind};
use crate::links::Link;
use crate::module::Module;
use crate::words::{cell, listed, quoted, unknown, unused, wrong_call};

/// A categorical column with more levels must be asked for, and a label cannot have more classes.
pub const MOST_LEVELS: u64 = 100;
/// In fewer rows, values that are all different are no sign of an identifier.
const ROWS_THAT_SHOW_IDENTIFIERS: u64 = 20;

/// A column of one of the linked tables.
pub struct Candidate {
    pub table: usize,
    pub source: String,
    pub name: String,
    pub kind: Option<Kind>,
    pub is_key: bool,
    /// Whether it is a key that only repeats a column of the same name in the parent.
    pub is_echo: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    Excluded,
    Key,
    Identifier,
    MostlyMissing,
    Constant,
    Copy,
    ManyLevels,
    NoNumber,
    Nested,
}

impl Omission {
    pub fn text(self) -> String {
        match self {
            Omission::Excluded => "excluded".into(),
            Omission::Key => "keys".into(),
            Omission::Identifier => "identifiers".into(),
            Omission::MostlyMissing => "mostly missing".into(),
            Omission::Constant => "constant".into(),
            Omission::Copy => "copies of another table's column".into(),
            Omission::ManyLevels => format!("over {MOST_LEVELS} levels"),
            Omission::NoNumber => "not numbers".into(),
            Omission::Nested => "lists or records".into(),
        }
    }
}

/// The fact table's columns keep their names. Any other whose name is not its own alone becomes `table.column`.
pub fn candidates(database: &Database, links: &[Link]) -> Vec<Candidate> {
    let mut all = Vec::new();
    for link in links {
        for (source, kind) in &database.tables[link.table].columns {
            let is_key = link.joins_on(source, links);
            let is_echo = link.key.iter().any(|pair| pair.0 == *source && pair.1 == *source);
            all.push(Candidate {
                table: link.table,
                source: source.clone(),
                name: source.clone(),
                kind: *kind,
                is_key,
                is_echo,
            });
        }
    }
    let uses = all.iter().filter(|own| !own.is_echo).map(|own| own.source.clone()).counts();
    let mut taken: HashSet<_> = uses.keys().cloned().collect();
    for own in all.iter_mut().filter(|own| own.table != links[0].table && (own.is_echo || uses[&own.source] > 1)) {
        own.name = unused(format!("{}.{}", database.tables[own.table].name, own.source), |name| taken.contains(name));
        taken.insert(own.name.clone());
    }
    all
}

/// The column that a user means by its name in the join, or by `table.column`.
pub fn resolve<'a>(database: &Database, all: &'a [Candidate], name: &str) -> Result<&'a Candidate, Error> {
    let find = |name: &str| {
        let is_qualified = |own: &&Candidate| database.tables[own.table].qualified(name) == Some(&own.source);
        all.iter().find(|own| own.name == name).or_else(|| all.iter().find(is_qualified))
    };
    find(name).or_else(|| find(name.trim())).ok_or_else(|| {
        let namesakes = all.iter().filter(|own| own.source == name).map(|own| &own.name).collect_vec();
        if namesakes.is_empty() {
            return unknown("joined column", name, all.iter().filter(|own| !own.is_echo).map(|own| &*own.name));
        }
        wrong_call(format!("several tables have a column `{name}`"), format!("choose from {}", listed(namesakes)))
    })
}

/// What the user has said of the columns, by their names in the join.
pub struct Wishes {
    pub label: Option<String>,
    pub features: Vec<String>,
    pub excluded: Vec<String>,
    pub categorical: Vec<String>,
}

#[derive(Default)]
pub struct Choice {
    pub features: Vec<Feature>,
    pub left_out: Vec<(Omission, String)>,
}

pub fn choose(
    database: &Database,
    module: &Module,
    links: &[Link],
    all: &[Candidate],
    wishes: &Wishes,
) -> Result<Choice, Error> {
    let is_categorical = |own: &Candidate| {
        own.kind == Some(Kind::String) || module.takes_only_levels() || wishes.categorical.contains(&own.name)
    };
    let feature = |own: &Candidate| Feature { name: own.name.clone(), categorical: is_categorical(own) };
    let unfit = |own: &Candidate| match own.kind {
        None => Some(Omission::Nested),
        Some(_) => (is_categorical(own) && !module.takes_levels()).then_some(Omission::NoNumber),
    };
    let mut choice = Choice::default();
    if !wishes.features.is_empty() {
        for name in wishes.features.iter().unique().filter(|name| !wishes.excluded.contains(name)) {
            let own = resolve(database, all, name)?;
            if wishes.label.as_ref() == Some(name) {
                return Err(wrong_call(
                    format!("`{name}` is the label, so it cannot be a feature"),
                    "take it out of `--features`",
                ));
            }
            if let Some(reason) = unfit(own) {
                let message =
                    format!("`{name}` cannot be a feature of {}: its values are {}", module.name, reason.text());
                return Err(wrong_call(message, "take it out of `--features`"));
            }
            choice.features.push(feature(own));
        }
        return Ok(choice);
    }

    let mut open = Vec::new();
    for own in all.iter().filter(|own| !own.is_echo && wishes.label.as_ref() != Some(&own.name)) {
        let reason = match own {
            _ if wishes.excluded.contains(&own.name) => Some(Omission::Excluded),
            _ if wishes.categorical.contains(&own.name) => unfit(own),
            _ if own.is_key => Some(Omission::Key),
            _ if is_named_as_identifier(own) => Some(Omission::Identifier),
            _ => unfit(own),
        };
        match reason {
            Some(reason) => choice.left_out.push((reason, own.name.clone())),
            None => open.push(own),
        }
    }
    let profiles = database.counts(open.iter().map(|own| profile(database, links, own, is_categorical(own))))?;
    for (own, profile) in open.into_iter().zip(profiles) {
        let (rows, present, values) = (database.tables[own.table].rows, profile[0], profile[1]);
        // In another table, such a column names the rows that facts refer to, and may well be a useful category.
        let is_identifier = own.table == all[0].table
            && matches!(own.kind, Some(Kind::String | Kind::Int))
            && present >= ROWS_THAT_SHOW_IDENTIFIERS
            && 10 * values >= 9 * present;
        let reason = match () {
            () if wishes.categorical.contains(&own.name) => None,
            () if 2 * present < rows => Some(Omission::MostlyMissing),
            () if values < 2 && (present == rows || !module.keeps_incomplete_rows()) => Some(Omission::Constant),
            () if profile[2] == 1 => Some(Omission::Copy),
            () if is_identifier => Some(Omission::Identifier),
            () => (is_categorical(own) && values > MOST_LEVELS).then_some(Omission::ManyLevels),
        };
        match reason {
            Some(reason) => choice.left_out.push((reason, own.name.clone())),
            None => choice.features.push(feature(own)),
        }
    }
    Ok(choice)
}

/// As are `id`, `order_id` and `OrderID`, but not `paid`.
pub fn is_named_as_identifier(column: &Candidate) -> bool {
    let (name, lower) = (&column.source, column.source.to_lowercase());
    let in_camel_case =
        ["Id", "ID"].iter().filter_map(|id| name.strip_suffix(id)).any(|stem| stem.ends_with(char::is_lowercase));
    lower == "id" || lower.ends_with("_id") || lower.ends_with(" id") || in_camel_case
}

/// How many values a column has, and how many different ones. For a number, that is only found if it may be numbering
/// the rows. Otherwise 2 stands for all counts but 1, which is much cheaper. Last comes 1 if it is a copy.
fn profile(database: &Database, links: &[Link], column: &Candidate, is_categorical: bool) -> String {
    let value = cell(&column.source);
    let rows = format!("for x in {} if {value} is not null", database.tables[column.table].alias);
    let (present, distinct) = (format!("sum(1 {rows})"), format!("len(set({value} {rows}))"));
    let (least, greatest) = (format!("min({value} {rows})"), format!("max({value} {rows})"));
    let different = match column.kind {
        _ if is_categorical => distinct,
        Some(Kind::Int) => {
            format!("if real({greatest}) - {least} + 1 == {present} then {distinct} else 1 + ({least} != {greatest})")
        }
        _ => format!("1 + ({least} != {greatest})"),
    };
    format!(
        "[{present}, if {present} == 0 then 0 else {different}, {}]",
        is_copy(database, links, column).unwrap_or("0".into())
    )
}

/// The test that a column says just what its namesake in the parent table says, if there is one.
fn is_copy(database: &Database, links: &[Link], column: &Candidate) -> Option<String> {
    let link = links[1..].iter().find(|link| link.table == column.table)?;
    let (parent, table) = (&database.tables[link.parent], &database.tables[link.table]);
    let equal = |theirs: &str, ours: &str| format!("{} == y[{}]", cell(theirs), quoted(ours));
    (parent.kind(&column.source) == column.kind).then(|| {
        let matches = link.key.iter().map(|(theirs, ours)| equal(theirs, ours)).join(" and ");
        let same = equal(&column.source, &column.source);
        format!("int(sum(not ({same}) for x in {} for y in {} if {matches}) == 0)", parent.alias, table.alias)
    })
}
