//! Polars writes 128-bit ints, which Arrow does not define, so that its reader refuses the whole schema. Relabelled as
//! the 16 bytes that they are, they are an error only where they are used.

use arrow_ipc::reader::read_footer_length;
use arrow_ipc::{Field, Int, Type, root_as_footer, root_as_message};

/// The mark and the length before a message, and the length and the mark after a footer.
const MESSAGE_PREFIX: usize = 8;
const FOOTER_SUFFIX: usize = 10;
const WIDTH: i32 = 16;

/// An Arrow file or stream with such ints relabelled, if it has any.
pub(super) fn relabelled(mut bytes: Vec<u8>, is_stream: bool) -> Option<Vec<u8>> {
    let (start, schema) = if is_stream {
        (MESSAGE_PREFIX, root_as_message(bytes.get(MESSAGE_PREFIX..)?).ok()?.header_as_schema()?)
    } else {
        let (rest, &suffix) = bytes.split_last_chunk::<FOOTER_SUFFIX>()?;
        let start = rest.len().checked_sub(read_footer_length(suffix).ok()?)?;
        (start, root_as_footer(&rest[start..]).ok()?.schema()?)
    };
    let (mut fields, mut places): (Vec<_>, Vec<_>) = (schema.fields()?.iter().collect(), Vec::new());
    while let Some(field) = fields.pop() {
        fields.extend(field.children().into_iter().flatten());
        if let Some(int) = field.type_as_int().filter(|int| int.bitWidth() == 8 * WIDTH) {
            let kind = field._tab.loc() + usize::from(field._tab.vtable().get(Field::VT_TYPE_TYPE));
            let width = int._tab.loc() + usize::from(int._tab.vtable().get(Int::VT_BITWIDTH));
            places.push((start + kind, start + width));
        }
    }
    // Both types keep their width in their first slot, one in bits and the other in bytes.
    for &(kind, width) in &places {
        bytes[kind] = Type::FixedSizeBinary.0;
        bytes[width..width + size_of::<i32>()].copy_from_slice(&WIDTH.to_le_bytes());
    }
    (!places.is_empty()).then_some(bytes)
}
