//! A value laid out for reading: collections as aligned columns, and what holds collections as titled sections.

use rw_ir::{Extent, Type};
use unicode_width::UnicodeWidthStr;

use super::fit::{Room, clipped, omission};
use super::grid::{self, Grid};
use super::printable;
use super::shape::{Scalar, Shape, Typed};
use crate::source::scalar;

const GAP: &str = "  ";
/// Reals show this many decimals, or below 1 this many significant digits.
const DIGITS: usize = 6;
/// No column is narrowed below this, which holds any timestamp or number.
const NARROWED_WIDTH: usize = 28;
/// A nested result may take the height of this many collections, or else this many lines.
const HEIGHT_IN_COLLECTIONS: usize = 3;
const LEAST_HEIGHT: usize = 30;

pub(super) fn render(typed: &Typed<'_>, room: Room, further_rows: usize) -> String {
    let mut lines = lines(typed, room, further_rows);
    let most = room.rows.saturating_mul(HEIGHT_IN_COLLECTIONS).max(LEAST_HEIGHT);
    if lines.len() > most.saturating_add(1) {
        let cut = lines.drain(most..).count();
        lines.push(format!("… {cut} more lines"));
    }
    // A string by itself may wrap.
    let width = if scalar(typed.ty).is_scalar() { room.width.saturating_mul(room.rows) } else { room.width };
    lines.iter().map(|line| clipped(line.trim_end(), width) + "\n").collect()
}

fn lines(typed: &Typed<'_>, room: Room, further_rows: usize) -> Vec<String> {
    let numbered =
        |parts: Vec<_>| sections(parts.into_iter().enumerate().map(|(at, part)| (at.to_string(), part)), room);
    let mut shape = typed.shape();
    let rows_cut = further_rows
        + match &mut shape {
            Shape::Sequence { elements, .. } => elements.drain(room.rows.min(elements.len())..).count(),
            Shape::Dict { entries, .. } => entries.drain(room.rows.min(entries.len())..).count(),
            _ => 0,
        };
    let mut out = match shape {
        Shape::Scalar(value) => vec![text(&value)],
        Shape::Variant(tag, None) => vec![format!("@{tag}")],
        Shape::Variant(tag, Some(payload)) => sections([(format!("@{tag}"), payload)], room),
        Shape::Record(fields) => sections(fields.into_iter().map(|(name, field)| (one_line(name), field)), room),
        Shape::Tuple(fields) => numbered(fields),
        Shape::Sequence { element, elements } if holds_table(element) && !elements.is_empty() => numbered(elements),
        Shape::Dict { value, entries, .. } if holds_table(value) && !entries.is_empty() => {
            sections(entries.into_iter().map(|(key, value)| (text(&grid::cell(&key)), value)), room)
        }
        Shape::Sequence { .. } | Shape::Dict { .. } => {
            return grid_lines(&Grid::first(typed, room.rows), room.width, rows_cut);
        }
    };
    out.extend(omission(rows_cut, 0, &[]));
    out
}

/// Whether a value of this type is too much for one row.
fn holds_table(ty: &Type) -> bool {
    match scalar(ty) {
        Type::List(value, Extent::Keys(_)) => holds_table(value),
        Type::List(element, _) => !scalar(element).is_scalar(),
        Type::Dict(_, value) => !value.is_unit(),
        other => other.fields().any(holds_table),
    }
}

/// Each part after its title: a scalar on the same line, and anything else indented below.
fn sections<'a>(parts: impl IntoIterator<Item = (String, Typed<'a>)>, room: Room) -> Vec<String> {
    let parts: Vec<_> = parts.into_iter().collect();
    let as_scalar = |part: &Typed| match part.shape() {
        Shape::Scalar(value) => Some(value),
        _ => None,
    };
    let (titles, scalars): (Vec<_>, Vec<_>) =
        parts.iter().filter_map(|(title, part)| Some((title, as_scalar(part)?))).unzip();
    let title_width = widest(titles);
    let mut values = align(scalars.iter()).into_iter();

    let mut out = Vec::new();
    for (title, part) in &parts {
        if as_scalar(part).is_some() {
            out.push(pad_right(title, title_width) + GAP + &values.next().unwrap_or_default());
        } else {
            out.push(title.clone());
            let indented = Room { width: room.width.saturating_sub(GAP.len()), ..room };
            out.extend(lines(part, indented, 0).iter().map(|line| format!("{GAP}{line}")));
        }
    }
    if out.is_empty() { vec!["(empty)".into()] } else { out }
}

/// Where the columns do not all fit, the widest are narrowed first, and then the last are left out.
fn grid_lines(grid: &Grid, room: usize, rows_cut: usize) -> Vec<String> {
    let cells = |position: usize| grid.rows.iter().map(move |row| &row[position]);
    let titled = |(position, name): (usize, &String)| {
        grid.has_names.then(|| one_line(name)).into_iter().chain(align(cells(position))).collect()
    };
    let columns: Vec<Vec<String>> = grid.header.iter().enumerate().map(titled).collect();
    let widths: Vec<usize> = columns.iter().map(widest).collect();
    let fit = |most: &usize| widths.iter().map(|width| width.min(most) + GAP.len()).sum::<usize>() - GAP.len() <= room;
    let widest_of_all = widths.iter().copied().max().unwrap_or(0);
    let most = (NARROWED_WIDTH..=widest_of_all.min(room)).rev().find(fit).unwrap_or(NARROWED_WIDTH);

    let mut out = vec![String::new(); grid.rows.len() + if grid.has_names { 2 } else { 0 }];
    let (mut shown, mut used) = (0, 0);
    for (position, mut column) in columns.into_iter().enumerate() {
        let (gap, width) = (if position == 0 { "" } else { GAP }, widths[position].min(most));
        used += gap.len() + width;
        if used > room && position > 0 {
            break;
        }
        if grid.has_names {
            column.insert(1, "─".repeat(width));
        }
        let pad = if cells(position).any(is_number) { pad_left } else { pad_right };
        for (line, cell) in out.iter_mut().zip(&column) {
            *line += gap;
            *line += &pad(&clipped(cell, width), width);
        }
        shown += 1;
    }
    if grid.rows.is_empty() {
        out.push("(empty)".into());
    }
    let hidden = &grid.header[shown..];
    let names: Vec<_> = hidden.iter().filter(|_| grid.has_names).map(|name| one_line(name)).collect();
    out.extend(omission(rows_cut, hidden.len(), &names));
    out
}

fn is_number(cell: &Scalar) -> bool {
    matches!(cell, Scalar::Int(_) | Scalar::Real(_))
}

/// The cells' texts, with numbers padded so that their decimal points line up.
fn align<'a>(cells: impl Iterator<Item = &'a Scalar>) -> Vec<String> {
    let texts: Vec<_> = cells.map(|cell| (text(cell), is_number(cell))).collect();
    let whole = |number: &str| number.find(['.', 'e']).unwrap_or(number.len());
    let numbers = || texts.iter().filter(|(_, is_number)| *is_number).map(|(number, _)| number);
    let before = numbers().map(|number| whole(number)).max().unwrap_or(0);
    let after = numbers().map(|number| number.len() - whole(number)).max().unwrap_or(0);
    let place = |(text, is_number): (String, bool)| match is_number {
        true => pad_right(&(" ".repeat(before - whole(&text)) + &text), before + after),
        false => text,
    };
    texts.into_iter().map(place).collect()
}

fn text(cell: &Scalar) -> String {
    match cell {
        Scalar::Real(value) if value.is_finite() => rounded(*value),
        other => one_line(&other.to_string()),
    }
}

fn rounded(value: f64) -> String {
    let is_small = value.abs() < 1.0;
    let digits = if is_small { format!("{value:.*e}", DIGITS - 1) } else { format!("{value:.DIGITS$}") };
    Scalar::Real(digits.parse().unwrap_or(value)).to_string()
}

fn one_line(text: &str) -> String {
    printable(&text.replace('\n', "\\n").replace('\t', "\\t")).into_owned()
}

fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    texts.into_iter().map(|text| text.width()).max().unwrap_or(0)
}

fn pad_right(text: &str, width: usize) -> String {
    text.to_owned() + &" ".repeat(width.saturating_sub(text.width()))
}

fn pad_left(text: &str, width: usize) -> String {
    " ".repeat(width.saturating_sub(text.width())) + text
}
