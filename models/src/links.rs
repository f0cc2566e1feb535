//! Which tables join, and on which keys.

use itertools::Itertools;
use rw_driver::Error;

use crate::database::{Database, Input};
use crate::description::Kind;
use crate::words::{all_present, key_of, listed, unknown, wrong_call};

/// A key has at least this many values for each row of its table.
const NEARLY_UNIQUE: f64 = 0.99;
/// Columns that match a smaller share of the rows have only their names in common.
const LEAST_OVERLAP: f64 = 0.05;
/// A join that makes more rows of each one must be asked for.
const MOST_GROWTH: f64 = 3.0;
/// No more sets of shared columns are tried as the key of one table.
const MOST_CANDIDATES: usize = 64;
/// A key is tried on about this many rows. The losses are counted later, on all.
const SAMPLED_ROWS: u64 = 100_000;

/// Each pair is a column of the parent and one of the table.
type Key = Vec<(String, String)>;

/// A table of the join. Tables are positions in the [`Database`], and the fact table is its own parent.
#[derive(Clone)]
pub struct Link {
    pub table: usize,
    pub parent: usize,
    pub key: Key,
    /// Whether it is known that no two rows have the same key.
    pub is_unique: bool,
    /// Whether `--on` named it.
    pub is_stated: bool,
}

impl Link {
    /// Whether this column of its table is a key to its parent, or to any of `links` below it.
    pub fn joins_on(&self, column: &str, links: &[Link]) -> bool {
        let mut below = links.iter().filter(|other| other.parent == self.table).flat_map(|other| &other.key);
        self.key.iter().any(|pair| pair.1 == column) || below.any(|pair| pair.0 == column)
    }
}

pub struct Links {
    /// Depth first from the fact table.
    pub joined: Vec<Link>,
    /// Each with the reason.
    pub left_out: Vec<(usize, String)>,
}

type Place<'a> = (usize, &'a str);

pub fn find(database: &Database, fact: usize, on: &[(String, String)], label: Option<&str>) -> Result<Links, Error> {
    let place = |name| place_of(database, name);
    let mut stated: Vec<_> = on.iter().map(|(a, b)| Ok::<_, Error>([place(a)?, place(b)?])).try_collect()?;
    let is_stated = |stated: &[[Place; 2]], table| stated.iter().flatten().any(|place| place.0 == table);
    let mut joined = vec![Link { table: fact, parent: fact, key: Vec::new(), is_unique: true, is_stated: true }];
    let mut waiting: Vec<_> =
        (0..database.tables.len()).filter(|&table| table != fact).map(|table| (table, None)).collect();
    // Names are tried once for each pair of tables, and only when nothing stated can be followed.
    let mut tried = Vec::new();
    loop {
        let pairs =
            joined.iter().map(|link| link.table).cartesian_product(waiting.iter().map(|own| own.0)).collect_vec();
        let link = if let Some(link) = pairs.iter().find_map(|&(parent, table)| take_stated(&mut stated, parent, table))
        {
            check_kinds(database, &link)?;
            link
        } else {
            let untried = pairs.into_iter().filter(|pair| !tried.contains(pair));
            let Some((parent, table)) = untried.min_by_key(|&(_, table)| is_stated(&stated, table)) else { break };
            tried.push((parent, table));
            match by_names(database, parent, table, label)? {
                Ok(link) => link,
                Err(reason) => {
                    waiting
                        .iter_mut()
                        .filter(|own| own.0 == table && own.1.is_none())
                        .for_each(|own| own.1.clone_from(&reason));
                    continue;
                }
            }
        };
        waiting.retain(|own| own.0 != link.table);
        joined.push(link);
    }
    if let Some(pair) = stated.first() {
        let pair = pair.iter().map(|&(table, column)| format!("{}.{column}", database.tables[table].name)).join("=");
        let help = format!("each table joins one other, on a path to `{}`", database.tables[fact].name);
        return Err(wrong_call(format!("`--on {pair}` does not add a table to the join"), help));
    }
    let reason = |reason: Option<String>| reason.unwrap_or("it shares no column that could be a key".into());
    let left_out = waiting.into_iter().map(|(table, own)| (table, reason(own))).collect();
    Ok(Links { joined: depth_first(&joined, &joined[0]), left_out })
}

fn depth_first(links: &[Link], root: &Link) -> Vec<Link> {
    let children = links[1..].iter().filter(|link| link.parent == root.table);
    std::iter::once(root.clone()).chain(children.flat_map(|child| depth_first(links, child))).collect()
}

fn place_of<'a>(database: &Database, name: &'a str) -> Result<Place<'a>, Error> {
    let found = database.tables.iter().enumerate().find_map(|(at, table)| Some((at, table.qualified(name.trim())?)));
    found.ok_or_else(|| {
        let of_table =
            |table: &Input| table.columns.iter().map(|(own, _)| format!("{}.{own}", table.name)).collect_vec();
        unknown("column", name, database.tables.iter().flat_map(of_table).collect_vec().iter().map(|own| &**own))
    })
}

fn take_stated(stated: &mut Vec<[Place; 2]>, parent: usize, table: usize) -> Option<Link> {
    let between = stated.extract_if(.., |[a, b]| [(a.0, b.0), (b.0, a.0)].contains(&(parent, table)));
    let oriented =
        between.map(|[a, b]| if a.0 == parent { (a.1.into(), b.1.into()) } else { (b.1.into(), a.1.into()) });
    let key: Key = oriented.unique().collect();
    (!key.is_empty()).then_some(Link { table, parent, key, is_unique: false, is_stated: true })
}

fn check_kinds(database: &Database, link: &Link) -> Result<(), Error> {
    let clash = clash_of_kinds(&database.tables[link.parent], &database.tables[link.table], &link.key);
    clash.map_or(Ok(()), |clash| {
        Err(wrong_call(format!("cannot join: {clash}"), "the two sides of a key must have one type"))
    })
}

fn clash_of_kinds(parent: &Input, table: &Input, key: &[(String, String)]) -> Option<String> {
    let (theirs, ours) = key.iter().find(|(a, b)| parent.kind(a).is_none() || parent.kind(a) != table.kind(b))?;
    let shown = |table: &Input, column| {
        format!(
            "`{}.{column}` is {}",
            table.name,
            table.kind(column).map_or("nested".into(), |kind| kind.ty().to_string())
        )
    };
    Some(format!("{}, but {}", shown(parent, theirs), shown(table, ours)))
}

/// The pairs of columns whose names suggest a key: the same name, or `customer_id` and the `id` of `customers`.
/// Each table's `id` numbers its own rows, so two of those are no pair.
fn named_alike(parent: &Input, table: &Input, label: Option<&str>) -> Key {
    let letters = |name: &str| name.to_lowercase().replace(['_', ' ', '-'], "");
    let refers = |column: &str| {
        let name = letters(&table.name);
        letters(column).strip_suffix("id").is_some_and(|stem| {
            [stem.into(), format!("{stem}s"), format!("{stem}es"), format!("{}ies", stem.trim_end_matches('y'))]
                .contains(&name)
        })
    };
    let pairs = parent.columns.iter().cartesian_product(&table.columns);
    let alike = pairs.filter(|((theirs, their_kind), (ours, our_kind))| {
        let are_measures = *their_kind == Some(Kind::Real) && *our_kind == Some(Kind::Real);
        let are_alike = if ours.eq_ignore_ascii_case("id") { refers(theirs) } else { theirs == ours };
        are_alike && !are_measures && label != Some(ours)
    });
    alike.map(|((theirs, _), (ours, _))| (theirs.clone(), ours.clone())).collect()
}

/// The link that the names of the columns suggest and the data bear out, or else the reason, if there is one to give.
fn by_names(
    database: &Database,
    parent: usize,
    table: usize,
    label: Option<&str>,
) -> Result<Result<Link, Option<String>>, Error> {
    let (above, own) = (&database.tables[parent], &database.tables[table]);
    let mut alike = named_alike(above, own, label);
    // Such a table is more rows of the same kind, as test rows are, unless the parent refers to its `id`.
    if own.columns.iter().all(|(column, _)| above.has(column)) {
        alike.retain(|(theirs, ours)| theirs != ours);
        if alike.is_empty() {
            return Ok(Err(Some(format!("it has no column that `{}` lacks", above.name))));
        }
    }
    let shared: Key = alike
        .iter()
        .filter(|&pair| clash_of_kinds(above, own, std::slice::from_ref(pair)).is_none())
        .cloned()
        .collect();
    if shared.is_empty() {
        return Ok(Err(clash_of_kinds(above, own, &alike)));
    }
    let mut candidates = unique_keys(database, own, &shared)?;
    if candidates.is_empty() {
        if let Some(clash) = clash_of_kinds(above, own, &alike) {
            return Ok(Err(Some(clash)));
        }
        if let Some(label) = label.filter(|label| own.has(label)) {
            return Ok(Err(Some(format!("it has no key without `{label}`, which is the label"))));
        }
        candidates.push((shared, false));
    }
    let step = (above.rows / SAMPLED_ROWS) | 1;
    let trials = database.counts(candidates.iter().map(|(key, _)| {
        let (theirs, ours) = (key.iter().map(|pair| &pair.0), key.iter().map(|pair| &pair.1));
        format!(
            "do {{ let copies = sum({{{}: 1}} for x in {} if {})
              let found = [{} for i, x in enumerate({}) if i % {step} == 0 if {}]
              [len(found), sum(k in copies for k in found), sum(copies[k] for k in found), len(set(k for k in found if k in copies))] }}",
            key_of(ours.clone()), own.alias, all_present(ours), key_of(theirs.clone()), above.alias, all_present(theirs),
        )
    }))?;
    let judged = candidates.into_iter().zip(trials).map(|((key, is_unique), trial)| {
        let [tried, matched, rows, values] = [0, 1, 2, 3].map(|at| trial[at] as f64);
        let fault = if matched <= LEAST_OVERLAP * tried {
            Some(format!("matches almost no row of `{}`", above.name))
        } else if rows > MOST_GROWTH * matched {
            Some(format!("is no key, as it would repeat each row of `{}` {:.0} times", above.name, rows / matched))
        } else {
            (values == 1.0 && own.rows > 1 && tried > 1.0)
                .then(|| format!("matches only one value in `{}`", above.name))
        };
        let fault = fault.map(|fault| format!("{} {fault}", listed(key.iter().map(|pair| &pair.1))));
        (fault, Link { table, parent, key, is_unique, is_stated: false }, trial[3])
    });
    let best = judged.min_by_key(|(fault, link, values)| (fault.is_some(), link.key.len(), std::cmp::Reverse(*values)));
    Ok(match best {
        Some((None, link, _)) => Ok(link),
        other => Err(other.and_then(|(fault, ..)| fault)),
    })
}

/// The smallest sets of the shared columns that are nearly unique in the table, and whether each is wholly so.
fn unique_keys(database: &Database, table: &Input, shared: &Key) -> Result<Vec<(Key, bool)>, Error> {
    let smaller = (1..shared.len()).flat_map(|size| shared.iter().cloned().combinations(size)).take(MOST_CANDIDATES);
    let candidates = smaller.chain([shared.clone()]).collect_vec();
    for keys in candidates.chunk_by(|a, b| a.len() == b.len()) {
        let counts = database.counts(keys.iter().map(|key| {
            let columns = key.iter().map(|pair| &pair.1);
            let rows = format!("for x in {} if {}", table.alias, all_present(columns.clone()));
            format!("[len(set({} {rows})), sum(1 {rows})]", key_of(columns))
        }))?;
        let unique = keys.iter().zip(counts).filter(|(_, own)| own[0] as f64 >= NEARLY_UNIQUE * own[1].max(1) as f64);
        let unique = unique.map(|(key, own)| (key.clone(), own[0] == own[1])).collect_vec();
        if !unique.is_empty() {
            return Ok(unique);
        }
    }
    Ok(Vec::new())
}
