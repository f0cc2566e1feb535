//! Notices a natural join of two inputs that share a column by accident, like `year` in flights and planes.

use rustc_hash::FxHashMap;
use rw_ir::{Column, ColumnId, Name, Op, TermId, Values};

use super::{Elaborator, Outcome};
use crate::elaborate::stop::listed;

/// Smaller tables say too little about what is unique.
const LEAST_ROWS: usize = 1000;
/// How many rows are tried against the unique column.
const SAMPLE_ROWS: usize = 20_000;

#[derive(PartialEq, Eq, Hash)]
enum Cell<'a> {
    Int(i64),
    Real(u64),
    Text(&'a str),
}

fn cell<'a>(column: &Column<'a>, row: usize) -> Option<Cell<'a>> {
    let bit = |bits: &[u8]| bits[row / 8] >> (row % 8) & 1 == 1;
    column.valid.is_none_or(bit).then(|| match column.values {
        Values::Bits(bits) => Cell::Int(bit(bits).into()),
        Values::Int32(values) => Cell::Int(values[row].into()),
        Values::Int64(values) => Cell::Int(values[row]),
        Values::Real64(values) if values[row].fract() == 0.0 => Cell::Int(values[row] as i64),
        Values::Real64(values) => Cell::Real(values[row].to_bits()),
        Values::Text { offsets, text } => Cell::Text(&text[offsets[row] as usize..offsets[row + 1] as usize]),
    })
}

/// The shared columns of one table.
struct Side<'a> {
    rows: usize,
    columns: Vec<Column<'a>>,
}

/// Whether the column `key` is unique in `unique`, and the other columns discard most of its matches.
fn others_discard_matches(unique: &Side, other: &Side, key: usize) -> bool {
    let mut rows = FxHashMap::default();
    let mut keys = (0..unique.rows).filter_map(|row| Some((cell(&unique.columns[key], row)?, row)));
    if !keys.all(|(key, row)| rows.insert(key, row).is_none()) {
        return false;
    }
    let sample = (0..other.rows).step_by(other.rows.div_ceil(SAMPLE_ROWS));
    let matches: Vec<_> = sample.filter_map(|row| Some((*rows.get(&cell(&other.columns[key], row)?)?, row))).collect();
    let survives = |&&(ours, theirs): &&(usize, usize)| {
        let mut pairs = unique.columns.iter().zip(&other.columns);
        pairs.all(|(a, b)| cell(a, ours).is_some_and(|value| Some(value) == cell(b, theirs)))
    };
    2 * matches.iter().filter(survives).count() < matches.len()
}

/// Refuses the join if it looks like an accident. `shared` has each shared name, with its value on both sides.
pub fn check(cx: &mut Elaborator, function: &str, shared: &[(Name, TermId, TermId)]) -> Outcome<()> {
    let input = |term| {
        let term = if *cx.terms.op(term) == Op::Unwrap { cx.terms.args(term)[0] } else { term };
        if let Op::Cell(column) = cx.terms.op(term) { Some(*column) } else { None }
    };
    let mut inputs: Vec<(&str, [ColumnId; 2])> =
        shared.iter().filter_map(|(name, a, b)| Some((&**name, [input(*a)?, input(*b)?]))).collect();
    let tables = |(_, columns): &(&str, [ColumnId; 2])| columns.map(|column| column.table);
    inputs.sort_by_key(tables);
    for pair in inputs.chunk_by(|a, b| tables(a) == tables(b)).filter(|pair| pair.len() > 1) {
        let Some(key) = suspect_key(cx, pair) else { continue };
        let (name, others) = (pair[key].0, pair.iter().map(|(name, _)| *name).filter(|&other| other != pair[key].0));
        let [left, right] = tables(&pair[0]).map(|table| &cx.terms.schema(table).name);
        let title = format!("`{left}` and `{right}` seem to share {} by accident", listed(others));
        let all = pair.iter().map(|(name, _)| format!("{name:?}")).collect::<Vec<_>>().join(", ");
        let error = cx.error(title, format!("`{name}` alone is a key, and most of its matches would be lost"));
        let help = format!("say which columns are meant: `{function}(…, on = [{name:?}])`, or `on = [{all}]`");
        return Err(error.help(help).into());
    }
    Ok(())
}

fn suspect_key(cx: &mut Elaborator, shared: &[(&str, [ColumnId; 2])]) -> Option<usize> {
    let columns: Vec<_> = shared.iter().flat_map(|(_, columns)| *columns).collect();
    let inputs = cx.host.read(&columns)?;
    let [left, right] = [0, 1].map(|side| Side {
        rows: inputs.rows(columns[side].table),
        columns: shared.iter().map(|(_, columns)| inputs.column(columns[side])).collect(),
    });
    let is_suspect =
        |&key: &usize| others_discard_matches(&right, &left, key) || others_discard_matches(&left, &right, key);
    (left.rows.min(right.rows) >= LEAST_ROWS).then(|| (0..shared.len()).find(is_suspect))?
}
