//! Where the cells of some delimited text are. Quoting is strict, so that one stray quote cannot swallow rows.

use std::borrow::Cow;
use std::ops::Range;

use wide::u8x16;

/// Whole records, all of one width. Lines of nothing but spaces and delimiters are left out, except that a blank
/// line is a record if the width is one.
pub(super) struct Grid {
    /// The part of the text that the records take up.
    pub span: Range<usize>,
    pub width: usize,
    /// For each record, where each field starts and where one more would, from the start of the span.
    starts: Vec<u32>,
}

/// Why some text is not a grid, at which offset, and in which field of its record.
pub(super) struct Fault {
    pub kind: FaultKind,
    pub offset: usize,
    pub field: usize,
}

pub(super) enum FaultKind {
    /// The record has this many fields.
    Width(usize),
    UnclosedQuote,
    TextAfterQuote,
    TooLong,
}

impl Grid {
    /// The records that start in `part`, of which the last may go beyond it. Without a `width`, only the first.
    pub fn scan(text: &[u8], part: Range<usize>, delimiter: u8, width: Option<usize>) -> Result<Grid, Fault> {
        let (mut marks, mut at) = (Marks::new(text, part.start, delimiter), part.start);
        let mut starts = Vec::with_capacity(if width.is_some() { part.len() / 4 } else { 0 });
        let mut found = 0;
        while at < part.end {
            let (record, first) = (at, starts.len());
            starts.push((at - part.start) as u32);
            loop {
                let mut end = marks.next();
                if text.get(end) == Some(&b'"') {
                    let field = starts.len() - first - 1;
                    end = marks.end_of_field(at, end).map_err(|kind| Fault { kind, offset: at, field })?;
                }
                at = end + 1;
                starts.push((at - part.start) as u32);
                if text.get(end) != Some(&delimiter) {
                    break;
                }
            }
            let is_empty = text[record..at - 1].iter().all(|&byte| byte == delimiter || byte.is_ascii_whitespace());
            if is_empty && (width != Some(1) || starts.len() - first > 2 || continues_line_end(text, record)) {
                starts.truncate(first);
                continue;
            }
            found = starts.len() - first - 1;
            match width {
                Some(width) if found == width => {}
                Some(width) => {
                    return Err(Fault { kind: FaultKind::Width(found), offset: record, field: found.min(width) });
                }
                None => break,
            }
        }
        if u32::try_from(at - part.start).is_err() {
            return Err(Fault { kind: FaultKind::TooLong, offset: part.start, field: 0 });
        }
        starts.shrink_to_fit();
        Ok(Grid { span: part.start..at.min(text.len()), width: width.unwrap_or(found), starts })
    }

    pub fn rows(&self) -> usize {
        self.starts.len() / (self.width + 1)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.starts)
    }

    /// The place of a cell, with its quotes.
    pub fn cell(&self, row: usize, field: usize) -> Range<usize> {
        self.between(&self.starts[row * (self.width + 1) + field..])
    }

    /// The places of one field in all records.
    pub fn column(&self, field: usize) -> impl Iterator<Item = Range<usize>> {
        self.starts.chunks_exact(self.width + 1).map(move |record| self.between(&record[field..]))
    }

    #[inline]
    fn between(&self, starts: &[u32]) -> Range<usize> {
        self.span.start + starts[0] as usize..self.span.start + starts[1] as usize - 1
    }
}

/// Whether an offset is within `\r\n`, or the `\r\r\n` that comes of converting line ends twice.
fn continues_line_end(text: &[u8], at: usize) -> bool {
    text[..at].ends_with(b"\r") && matches!(text[at..], [b'\n', ..] | [b'\r', b'\n', ..])
}

/// What is between the quotes of a cell, if it has them. Quotes within it are still doubled.
#[inline(always)]
pub(super) fn inside_quotes(text: &[u8], cell: Range<usize>) -> Option<Range<usize>> {
    match &text[cell.clone()] {
        [b'"', .., b'"'] => Some(cell.start + 1..cell.end - 1),
        bytes @ [b'"' | b' ', ..] => {
            let opening = bytes.iter().position(|&byte| byte != b' ').filter(|&at| bytes[at] == b'"')?;
            Some(cell.start + opening + 1..cell.start + bytes.iter().rposition(|&byte| byte == b'"')?)
        }
        _ => None,
    }
}

/// Gives `take` the text between a cell's quotes up to its last doubled quote, undoubled, and returns the rest.
#[inline(always)]
pub(super) fn undouble(mut inside: &str, mut take: impl FnMut(&str)) -> &str {
    while let Some(quote) = memchr::memchr(b'"', inside.as_bytes()) {
        take(&inside[..=quote]);
        inside = inside.get(quote + 2..).unwrap_or_default();
    }
    inside
}

/// The text that a cell stands for.
#[inline]
pub(super) fn unquoted(text: &str, cell: Range<usize>) -> Cow<'_, str> {
    let Some(inside) = inside_quotes(text.as_bytes(), cell.clone()) else { return text[cell].into() };
    let mut start = String::new();
    let rest = undouble(&text[inside], |piece| start.push_str(piece));
    if start.is_empty() { rest.into() } else { (start + rest).into() }
}

/// The offsets of delimiters, quotes and line ends, found a block at a time.
struct Marks<'a> {
    text: &'a [u8],
    delimiter: u8,
    block: usize,
    /// A bit for each mark of the block that is still to come.
    pending: u64,
}

impl<'a> Marks<'a> {
    const BLOCK: usize = u64::BITS as usize;

    fn new(text: &'a [u8], block: usize, delimiter: u8) -> Marks<'a> {
        Marks { text, delimiter, block, pending: Marks::in_block(text, block, delimiter) }
    }

    /// Beyond the text there are only line ends.
    fn in_block(text: &[u8], block: usize, delimiter: u8) -> u64 {
        let rest = text.get(block..).unwrap_or_default();
        let bytes = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [b'\n'; Marks::BLOCK];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        bytes.as_chunks().0.iter().rfold(0, |marks, &lane| {
            let is = |byte| u8x16::from_array(lane).simd_eq(u8x16::splat(byte));
            marks << 16 | u64::from((is(delimiter) | is(b'"') | is(b'\n') | is(b'\r')).to_bitmask())
        })
    }

    #[inline(always)]
    fn next(&mut self) -> usize {
        while self.pending == 0 {
            self.block += Marks::BLOCK;
            self.pending = Marks::in_block(self.text, self.block, self.delimiter);
        }
        let mark = self.block + self.pending.trailing_zeros() as usize;
        self.pending &= self.pending - 1;
        mark
    }

    /// The end of the field at `start`, whose first mark is a quote. One that does not open the field is plain text.
    #[inline(always)]
    fn end_of_field(&mut self, start: usize, quote: usize) -> Result<usize, FaultKind> {
        let text = self.text;
        let is_quote = |at| text.get(at) == Some(&b'"');
        let are_spaces = |part: Range<usize>| text[part].iter().all(|&byte| byte == b' ');
        let is_quoted = are_spaces(start..quote);
        loop {
            let mark = self.next();
            match (is_quoted, is_quote(mark)) {
                (false, false) => return Ok(mark),
                (true, false) if mark >= text.len() => return Err(FaultKind::UnclosedQuote),
                (true, true) => {
                    let after = self.next();
                    if !is_quote(after) && are_spaces(mark + 1..after) {
                        return Ok(after);
                    } else if after > mark + 1 {
                        return Err(FaultKind::TextAfterQuote);
                    }
                }
                _ => {}
            }
        }
    }
}
