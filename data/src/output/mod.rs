//! A program's result as text, or in a file.

mod batches;
mod csv;
mod destination;
mod encoding;
mod fit;
mod grid;
mod json;
mod rows;
mod shape;
mod table;

use std::borrow::Cow;

use rw_ir::{Type, Value};

pub use self::destination::{Destination, write_whole};
pub use self::encoding::Encoding;
pub use self::fit::{Room, clipped};
pub use self::shape::{Scalar, Shape, Typed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Aligned and rounded, for people.
    Table,
    Json,
    Csv,
}

/// The text of a value, ending in a newline.
pub fn render(value: &Value, ty: &Type, format: Format) -> String {
    let mut text = Vec::new();
    Encoding::Text(format).write(value, ty, &mut text).expect("memory takes whatever is written");
    String::from_utf8(text).expect("these formats are text")
}

/// As much of [`Format::Table`] as there is room for, saying what is cut. The value may be the start of a list that has
/// `further_rows` more.
pub fn render_within(value: &Value, ty: &Type, room: Room, further_rows: usize) -> String {
    table::render(&Typed::new(value, ty), room, further_rows)
}

/// Text that a terminal shows and does not obey. Newlines and tabs stay; the escapes are valid in JSON strings.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| {
        let changes_direction = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        changes_direction || (c.is_control() && c != '\n' && c != '\t')
    };
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars().map(|c| if is_active(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}
