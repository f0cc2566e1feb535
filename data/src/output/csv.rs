//! A value as CSV that a spreadsheet can open without running any of it.

use super::grid::Grid;
use super::shape::{Scalar, Typed};

pub(super) fn render(typed: &Typed<'_>) -> String {
    let grid = Grid::of(typed);
    let mut text = line(grid.header.iter().map(|name| inert(name)).collect());
    for row in &grid.rows {
        text += &line(row.iter().map(field).collect());
    }
    text
}

fn line(mut fields: Vec<String>) -> String {
    // Without the quotes this would be a blank line, which readers skip.
    if fields.iter().all(String::is_empty) {
        fields[0] = "\"\"".into();
    }
    fields.join(",") + "\n"
}

fn field(cell: &Scalar) -> String {
    match cell {
        Scalar::Null => String::new(),
        Scalar::Text(text) => inert(text),
        other => other.to_string(),
    }
}

/// Quotes text where any common delimiter would split it, and puts `'` before what would be taken for a formula.
fn inert(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && !text.parse().is_ok_and(f64::is_finite);
    let text = if is_formula { format!("'{text}") } else { text.to_owned() };
    if text.contains([',', ';', '|', '\t', '"', '\r', '\n']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
