//! Where the header of a delimited file is, and what delimits its fields.

use memchr::memchr_iter;

use super::forms::is_number;

const DELIMITERS: [u8; 4] = *b",|;\t";
const MOST_TITLE_LINES: usize = 20;

/// The offset of the header, and its delimiter. `usual` is the one that the file's name suggests.
///
/// A title above the header is skipped only if it is clearly one: each of its lines has a single cell, and the last is
/// blank, a `#` comment, Excel's `sep=;` or padded with delimiters. Anything else could be a column of text.
pub(super) fn find(text: &str, usual: u8) -> (usize, u8) {
    let start = text.len() - text.trim_start_matches(['\r', '\n']).len();
    let (mut title, mut offset) = (Vec::<&str>::new(), start);
    for line in text[start..].split_inclusive('\n').take(MOST_TITLE_LINES) {
        let delimiter = choose_delimiter(&text[offset..], usual);
        let cells = |line| str::split(line, char::from(delimiter)).map(str::trim);
        let is_comment =
            |line: &str| line.starts_with("sep=") || (line.starts_with('#') && !line.contains(char::from(delimiter)));
        let is_title = |line| is_comment(line) || cells(line).skip(1).all(str::is_empty);
        if !is_title(line) {
            let ends_clearly = |last| is_comment(last) || cells(last).next_back() == Some("");
            let is_header = cells(line).all(|name| !is_number(name));
            if is_header && title.iter().copied().all(is_title) && title.last().copied().is_some_and(ends_clearly) {
                return (offset, delimiter);
            }
            break;
        }
        title.push(line);
        offset += line.len();
    }
    (start, choose_delimiter(&text[start..], usual))
}

/// The delimiter that occurs most often outside quotes in the first line. The usual one wins a tie.
fn choose_delimiter(text: &str, usual: u8) -> u8 {
    let mut quoted = false;
    let unquoted = text.bytes().filter(|&byte| {
        quoted ^= byte == b'"';
        !quoted
    });
    let header: Vec<u8> = unquoted.take_while(|byte| !b"\r\n".contains(byte)).collect();
    let candidates = DELIMITERS.into_iter().chain([usual]);
    candidates.max_by_key(|&delimiter| memchr_iter(delimiter, &header).count()).unwrap_or(usual)
}
