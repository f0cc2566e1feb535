//! Where the table in a delimited file starts and ends, and what delimits its fields.

use super::Dialect;

const DELIMITERS: [u8; 4] = *b",|;\t";
const MOST_TITLE_LINES: usize = 20;

/// The offset of the header, and its delimiter. `usual` is the one that the file's name suggests.
///
/// A title above the header is skipped only if it is clearly one: each of its lines has a single cell, and the last is
/// blank, a `#` comment, Excel's `sep=;` or padded with delimiters. Anything else could be a column of text.
pub(super) fn find(text: &str, usual: u8, dialect: &Dialect) -> (usize, u8) {
    let delimiter_at = |offset: usize| dialect.delimiter.unwrap_or_else(|| choose_delimiter(&text[offset..], usual));
    let skipped = length_of_lines(text, dialect.skip_rows.unwrap_or(0));
    let start = text.len() - text[skipped..].trim_start_matches(['\r', '\n']).len();
    let most_lines = if dialect.skip_rows.is_some() || dialect.no_header { 0 } else { MOST_TITLE_LINES };
    let (mut title, mut offset) = (Vec::<&str>::new(), start);
    for line in lines(&text[start..]).take(most_lines) {
        let delimiter = delimiter_at(offset);
        let cells = |line| str::split(line, char::from(delimiter)).map(str::trim);
        let is_comment =
            |line: &str| line.starts_with("sep=") || (line.starts_with('#') && !line.contains(char::from(delimiter)));
        let is_title = |line| is_comment(line) || cells(line).skip(1).all(str::is_empty);
        if !is_title(line) {
            let ends_clearly = |last| is_comment(last) || cells(last).next_back() == Some("");
            let is_header = cells(line).all(|name| name.parse::<f64>().is_err());
            if is_header && title.iter().copied().all(is_title) && title.last().copied().is_some_and(ends_clearly) {
                return (offset, delimiter);
            }
            break;
        }
        title.push(line);
        offset += line.len();
    }
    (start, delimiter_at(start))
}

/// Each line with its end, of whichever kind.
fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let after = |end: usize| end + if text[end..].starts_with("\r\n") { 2 } else { 1 };
        let line;
        (line, text) = text.split_at(text.find(['\r', '\n']).map_or(text.len(), after));
        (!line.is_empty()).then_some(line)
    })
}

pub(super) fn length_of_lines(text: &str, count: usize) -> usize {
    lines(text).take(count).map(str::len).sum()
}

/// Text without the last `count` of its lines that hold something.
pub(super) fn without_footer(mut text: &str, delimiter: u8, count: usize) -> &str {
    for _ in 0..count.min(text.len()) {
        let filled = text.trim_end_matches(|sign: char| sign.is_ascii_whitespace() || sign == char::from(delimiter));
        text = filled.trim_end_matches(|sign| sign != '\r' && sign != '\n');
    }
    text
}

/// The delimiter that occurs most often outside quotes in the first line. One that the next line has as often comes
/// first, and the usual one wins a tie.
fn choose_delimiter(text: &str, usual: u8) -> u8 {
    let mut quoted = false;
    let mut unquoted = text.bytes().filter(|&byte| {
        quoted ^= byte == b'"';
        !quoted
    });
    let is_line_end = |byte: &u8| b"\r\n".contains(byte);
    let first: Vec<u8> = unquoted.by_ref().take_while(|byte| !is_line_end(byte)).collect();
    let next: Vec<u8> = unquoted.skip_while(is_line_end).take_while(|byte| !is_line_end(byte)).collect();
    let merit = |&delimiter: &u8| {
        let [count, next_count] = [&first, &next].map(|line| memchr::memchr_iter(delimiter, line).count());
        (count > 0 && count == next_count, count, delimiter == usual)
    };
    DELIMITERS.into_iter().max_by_key(merit).unwrap_or(usual)
}
