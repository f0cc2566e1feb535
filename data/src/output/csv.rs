//! A value as CSV or TSV that a spreadsheet can open without running any of it.

use std::io::{self, Write};

use super::grid::Grid;
use super::shape::{Scalar, Typed};

pub(super) fn write(typed: &Typed<'_>, delimiter: u8, out: &mut impl Write) -> io::Result<()> {
    let Grid { header, rows, .. } = Grid::of(typed);
    let header = header.into_iter().map(|name| Scalar::Text(name.into())).collect();
    for row in std::iter::once::<Vec<Scalar>>(header).chain(rows) {
        // Without the quotes this would be a blank line, which readers may skip.
        if row.iter().all(|cell| matches!(cell, Scalar::Null) || matches!(cell, Scalar::Text(text) if text.is_empty()))
        {
            out.write_all(b"\"\"")?;
        }
        for (position, cell) in row.iter().enumerate() {
            if position > 0 {
                out.write_all(&[delimiter])?;
            }
            match cell {
                Scalar::Null => {}
                Scalar::Text(text) => write_inert(text, out)?,
                other => write!(out, "{other}")?,
            }
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}

/// Quotes text where any common delimiter would split it or a reader might trim it, and puts `'` before what would be
/// taken for a formula.
fn write_inert(text: &str, out: &mut impl Write) -> io::Result<()> {
    const SIGNS: [char; 4] = ['=', '+', '-', '@'];
    let has_operand = !text.trim().trim_start_matches(SIGNS).is_empty();
    let is_formula = text.trim_start().starts_with(SIGNS) && has_operand && !text.parse().is_ok_and(f64::is_finite);
    let guard = if is_formula { "'" } else { "" };
    if text.contains([',', ';', '|', '\t', '"', '\r', '\n']) || text.trim() != text {
        write!(out, "\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        write!(out, "{guard}{text}")
    }
}
