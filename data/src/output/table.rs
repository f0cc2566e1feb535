//! A value laid out for reading: collections as aligned columns, and what holds collections as titled sections.

use rw_ir::{Extent, Type};
use unicode_width::UnicodeWidthStr;

use super::grid::{self, Grid};
use super::printable;
use super::shape::{Scalar, Shape, Typed};
use crate::source::scalar;

const GAP: &str = "  ";
/// Reals show this many decimals, or below 1 this many significant digits.
const DIGITS: usize = 6;

pub(super) fn render(typed: &Typed<'_>) -> String {
    lines(typed).iter().map(|line| line.trim_end().to_owned() + "\n").collect()
}

fn lines(typed: &Typed<'_>) -> Vec<String> {
    let numbered = |parts: Vec<_>| sections(parts.into_iter().enumerate().map(|(at, part)| (at.to_string(), part)));
    match typed.shape() {
        Shape::Scalar(value) => vec![text(&value)],
        Shape::Variant(tag, None) => vec![format!("@{tag}")],
        Shape::Variant(tag, Some(payload)) => sections([(format!("@{tag}"), payload)]),
        Shape::Record(fields) => sections(fields.into_iter().map(|(name, field)| (one_line(name), field))),
        Shape::Tuple(fields) => numbered(fields),
        Shape::Sequence { element, elements } if holds_table(element) && !elements.is_empty() => numbered(elements),
        Shape::Dict { value, entries, .. } if holds_table(value) && !entries.is_empty() => {
            sections(entries.into_iter().map(|(key, value)| (text(&grid::cell(&key)), value)))
        }
        Shape::Sequence { .. } | Shape::Dict { .. } => grid_lines(&Grid::of(typed)),
    }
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
fn sections<'a>(parts: impl IntoIterator<Item = (String, Typed<'a>)>) -> Vec<String> {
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
            out.extend(lines(part).iter().map(|line| format!("{GAP}{line}")));
        }
    }
    if out.is_empty() { vec!["(empty)".into()] } else { out }
}

fn grid_lines(grid: &Grid) -> Vec<String> {
    let mut out = vec![String::new(); grid.rows.len() + if grid.has_names { 2 } else { 0 }];
    for (position, name) in grid.header.iter().enumerate() {
        let cells = || grid.rows.iter().map(|row| &row[position]);
        let mut column = align(cells());
        if grid.has_names {
            let name = one_line(name);
            let rule = "─".repeat(widest(&column).max(name.width()));
            column.splice(0..0, [name, rule]);
        }
        let (width, pad) = (widest(&column), if cells().any(is_number) { pad_left } else { pad_right });
        for (line, cell) in out.iter_mut().zip(&column) {
            *line += if position == 0 { "" } else { GAP };
            *line += &pad(cell, width);
        }
    }
    if grid.rows.is_empty() {
        out.push("(empty)".into());
    }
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
    text.to_owned() + &" ".repeat(width - text.width())
}

fn pad_left(text: &str, width: usize) -> String {
    " ".repeat(width - text.width()) + text
}
