//! How much of a result is shown, and the words for what is left out.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The room that a result has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room {
    /// In a terminal's cells.
    pub width: usize,
    /// For each collection.
    pub rows: usize,
}

impl Room {
    pub const UNLIMITED: Room = Room { width: usize::MAX, rows: usize::MAX };
}

/// Text of at most this width, which ends in `…` if it is cut.
pub fn clipped(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// The line that says which rows and columns are left out, if any are.
pub(super) fn omission(rows: usize, columns: usize, names: &[String]) -> Option<String> {
    let more =
        |count: usize, noun| (count > 0).then(|| format!("{count} more {noun}{}", ["s", ""][usize::from(count == 1)]));
    let parts: Vec<_> = more(rows, "row").into_iter().chain(more(columns, "column")).collect();
    let names = if names.is_empty() { String::new() } else { format!(": {}", names.join(", ")) };
    (!parts.is_empty()).then(|| format!("… {}{names}", parts.join(" and ")))
}
