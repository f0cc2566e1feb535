//! Where the table in a delimited file starts and ends.

use super::file::TextFile;
use super::forms::{TYPED, standard_forms};
use super::grid::{Grid, unquoted};
use super::{Dialect, delimiter};
use crate::error::Result;

const MOST_TITLE_LINES: usize = 20;
/// So many lines below a header show whether it is one.
const LINES_COMPARED: usize = 20;

/// The offset of the header, and its delimiter. `usual` is the one that the file's name suggests.
pub(super) fn find(file: &TextFile, usual: u8, dialect: &Dialect) -> Result<(usize, u8)> {
    let text = &*file.text;
    let stated = delimiter::stated(text);
    let choice_at = |offset: usize| match dialect.delimiter.or(stated) {
        Some(given) => (given, None),
        None => delimiter::choose(&text[offset..], usual, !dialect.no_header),
    };
    let skipped = length_of_lines(text, dialect.skip_rows.unwrap_or(0).max(usize::from(stated.is_some())));
    let mut start = text.len() - text[skipped..].trim_start_matches(['\r', '\n']).len();
    if dialect.skip_rows.is_none() && !dialect.no_header {
        let top: Vec<_> = lines(&text[start..]).take(MOST_TITLE_LINES + LINES_COMPARED).collect();
        let mut offset = start;
        for count in 1..top.len().min(MOST_TITLE_LINES) {
            offset += top[count - 1].len();
            if !may_end_title(top[count - 1], dialect.delimiter.or(stated)) {
                continue;
            }
            match judge(&top[..count], &top[count..], choice_at(offset).0) {
                Verdict::Data => continue,
                Verdict::Title => start = offset,
                Verdict::Either => {
                    let above = lines(&text[..offset]).count();
                    let help = format!("`--skip-rows {above}` skips it as a title, and `--skip-rows 0` does not");
                    return Err(file.error(start, "this line may be the header, or a title above it").help(help));
                }
            }
            break;
        }
    }
    match choice_at(start) {
        (delimiter, None) => Ok((start, delimiter)),
        (one, Some(other)) => {
            let [one, other] = [one, other].map(char::from);
            let help = format!("pass `--delimiter {one:?}` or `--delimiter {other:?}`");
            Err(file.error(start, format!("the delimiter may be {one:?} or {other:?}")).help(help))
        }
    }
}

/// Whether a line is blank, a comment, or padded with delimiters. Its empty cells may have quotes.
fn may_end_title(line: &str, delimiter: Option<u8>) -> bool {
    let content = line.trim_end_matches([' ', '\r', '\n']);
    let last = content.strip_suffix("\"\"").unwrap_or(content).bytes().next_back();
    line.starts_with('#') || last.is_none_or(|sign| delimiter::DELIMITERS.contains(&sign) || Some(sign) == delimiter)
}

enum Verdict {
    Title,
    Data,
    Either,
}

/// What the lines `above` are, given that the first of the `rest` would be the header.
fn judge(above: &[&str], rest: &[&str], delimiter: u8) -> Verdict {
    let split = |line: &&str| cells(line, delimiter);
    let filled = |row: &[String]| row.iter().filter(|cell| !cell.is_empty()).count();
    let is_single = |row: &[String]| filled(&row[1..]) == 0;
    let is_comment = |line: &str| line.starts_with('#') && !line.contains(char::from(delimiter));
    let is_prose = |line: &str| line.contains(&format!("{} ", char::from(delimiter)));
    let (names, last) = (split(&rest[0]), above[above.len() - 1]);
    let is_name = |name: &String| name.parse::<f64>().is_err() || (names.len() > 1 && is_year(name));
    if !names.iter().all(is_name) || is_comment(rest[0]) {
        return Verdict::Data;
    }
    let below: Vec<_> = rest[1..].iter().map(split).filter(|row| filled(row) > 0).collect();
    let is_typed = |cell: &str| standard_forms(cell) & TYPED != 0;
    let stands_out = |(field, name): (usize, &String)| {
        let values = below.iter().filter_map(|row| row.get(field)).filter(|cell| is_typed(cell));
        let is_word = name.starts_with(char::is_alphabetic) && !is_typed(name) && !super::edges::is_null_like(name);
        2 * values.filter(|cell| is_word || (is_year(name) && !is_year(cell))).count() > below.len()
    };
    let is_evident = names.iter().enumerate().any(stands_out);
    let is_set_apart = is_comment(last) || filled(&split(&last)) == 0;
    if is_single(&names) && !(names.len() == 1 && is_set_apart && is_evident) {
        return Verdict::Data;
    }
    let titles: Vec<_> = above.iter().filter(|line| !is_comment(line)).map(|line| (*line, split(line))).collect();
    let mut wide = titles.iter().filter(|(_, row)| !is_single(row)).peekable();
    if names.len() == 1 {
        // In a table of one column, a blank line is also a missing value.
        let words = titles.iter().filter(|(_, row)| filled(row) > 0).count();
        return match (words, titles.iter().any(|(_, row)| is_typed(&row[0]) || !is_single(row))) {
            (0, _) => Verdict::Title,
            (1, false) => Verdict::Either,
            _ => Verdict::Data,
        };
    }
    if wide.peek().is_none() {
        let is_sparse = 2 * below.iter().filter(|row| is_single(row)).count() > below.len();
        let is_padded = split(&above[0]).len() > 1;
        return if is_set_apart {
            if is_padded && is_sparse && !is_evident { Verdict::Either } else { Verdict::Title }
        } else if split(&last).len() == 1 || (!is_evident && (is_sparse || names.iter().any(|name| is_year(name)))) {
            Verdict::Data
        } else if is_evident || names.len() > 2 {
            Verdict::Title
        } else {
            Verdict::Either
        };
    }
    let is_sentence = |line: &str| is_prose(line) && !is_prose(rest[0]);
    let is_caption = |(line, row): &(&str, Vec<String>)| {
        (row[0].ends_with(':') && !row[1].ends_with(':'))
            || (is_evident && (is_sentence(line) || row.len() < names.len()))
    };
    let wide: Vec<_> = wide.collect();
    match wide[..] {
        _ if !is_set_apart => Verdict::Data,
        _ if wide.iter().all(|title| is_caption(title)) => Verdict::Title,
        [(line, _)] if is_evident || is_sentence(line) => Verdict::Either,
        _ => Verdict::Data,
    }
}

pub(super) fn is_year(word: &str) -> bool {
    word.trim().parse().is_ok_and(|year: u16| (1800..2200).contains(&year))
}

/// The trimmed cells of a line. There is at least one.
fn cells(line: &str, delimiter: u8) -> Vec<String> {
    match Grid::scan(line.as_bytes(), 0..line.len(), delimiter, None) {
        Ok(grid) if grid.rows() > 0 => {
            (0..grid.width).map(|field| unquoted(line, grid.cell(0, field)).trim().to_owned()).collect()
        }
        _ => line.split(char::from(delimiter)).map(|cell| cell.trim().to_owned()).collect(),
    }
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

/// Text without the last `count` of its records that hold something, nor the empty lines that then end it.
pub(super) fn without_footer(mut text: &str, delimiter: u8, count: usize) -> &str {
    let filled = |text: &str| {
        text.trim_end_matches(|sign: char| sign.is_ascii_whitespace() || sign == char::from(delimiter)).len()
    };
    for _ in 0..count.min(text.len()) {
        text = &text[..last_record(&text[..filled(text)], delimiter)];
    }
    match filled(text) {
        0 => "",
        end => &text[..end + length_of_lines(&text[end..], 1)],
    }
}

/// Where the last record starts. A line with an odd number of quotes may close a cell that an earlier one opens.
fn last_record(text: &str, delimiter: u8) -> usize {
    let line_start = |end: usize| text[..end].rfind(['\r', '\n']).map_or(0, |at| at + 1);
    let is_odd = |part: &str| part.matches('"').count() % 2 == 1;
    let last = line_start(text.len());
    let (mut start, mut is_open) = (last, is_odd(&text[last..]));
    while is_open && start > 0 {
        let earlier = line_start(start - 1);
        is_open ^= is_odd(&text[earlier..start]);
        start = earlier;
    }
    let record = Grid::scan(text.as_bytes(), start..text.len(), delimiter, None);
    if record.is_ok_and(|record| record.span.end == text.len()) { start } else { last }
}
