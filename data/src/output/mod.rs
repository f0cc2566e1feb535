//! A program's result as text, and that text in a file.

mod csv;
mod fit;
mod grid;
mod json;
mod shape;
mod table;

use std::borrow::Cow;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use rw_ir::{Type, Value};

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
    let typed = Typed::new(value, ty);
    match format {
        Format::Table => table::render(&typed, Room::UNLIMITED, 0),
        Format::Json => json::render(&typed) + "\n",
        Format::Csv => csv::render(&typed),
    }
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

/// Replaces a file's contents whole or not at all. A device or a pipe, which cannot be replaced, is written to.
pub fn write_whole(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fs::write(path, contents);
    }
    let target = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    // `File::create_new` gives the user's usual permissions, where a temporary file would be private.
    let mut draft =
        tempfile::Builder::new().make_in(target.parent().unwrap_or(&target), |at| fs::File::create_new(at))?;
    if let Some(metadata) = existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.write_all(contents.as_ref())?;
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    Ok(())
}
