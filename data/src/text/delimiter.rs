//! What separates the fields of a file.

pub(super) const DELIMITERS: [u8; 4] = *b",|;\t";
const LINES_COMPARED: usize = 20;
/// A stray quote would otherwise make one line of the whole file.
const MOST_BYTES: usize = 1 << 20;

/// The delimiter that Excel's first line `sep=;` names.
pub(super) fn stated(line: &str) -> Option<u8> {
    let sign = *line.trim_start_matches('"').strip_prefix("sep=")?.as_bytes().first()?;
    (sign == b'\t' || (sign.is_ascii_punctuation() && sign != b'"')).then_some(sign)
}

/// The likeliest delimiter of the table that `text` starts with, and another that fits just as well.
///
/// `usual` is the one that the file's name suggests.
pub(super) fn choose(text: &str, usual: u8, has_header: bool) -> (u8, Option<u8>) {
    let lines = outside_quotes(text);
    let Some(first) = lines.first() else { return (usual, None) };
    let count = |sign, line: &Vec<u8>| memchr::memchr_iter(sign, line).count();
    let agreeing = |sign| {
        let expected = count(sign, first);
        lines.iter().take_while(|line| expected > 0 && count(sign, line) == expected).count()
    };
    let data = &lines[usize::from(has_header)..];
    let is_always = |sign: u8, holds: fn(u8, u8) -> bool| {
        let is_so = |line: &Vec<u8>, at: usize| {
            let neighbour = |at: usize| line.get(at).copied().unwrap_or(b'\n');
            holds(neighbour(at.wrapping_sub(1)), neighbour(at + 1))
        };
        !data.is_empty() && data.iter().all(|line| memchr::memchr_iter(sign, line).all(|at| is_so(line, at)))
    };
    // Commas in numbers or prose, and tabs that line up columns, are there whatever the delimiter.
    let is_innocent = |sign| match sign {
        b',' => is_always(sign, |before, after| (before.is_ascii_digit() && after.is_ascii_digit()) || after == b' '),
        b'\t' => is_always(sign, |before, _| DELIMITERS.contains(&before)),
        _ => is_always(sign, |_, after| after == b' '),
    };
    let fit = |sign| (agreeing(sign) > 1, agreeing(sign) == lines.len(), agreeing(sign) > 0 && !is_innocent(sign));
    let merit = |&sign: &u8| {
        let (twice, always, is_unexplained) = fit(sign);
        (twice, always, always && is_unexplained, count(sign, first), sign == usual)
    };
    let best = DELIMITERS.into_iter().max_by_key(merit).unwrap_or(usual);
    let is_rival = |&sign: &u8| sign != best && agreeing(sign) == lines.len() && fit(sign) == fit(best);
    match DELIMITERS.into_iter().find(is_rival).filter(|_| !data.is_empty()) {
        Some(rival) if usual == b'\t' && [best, rival].contains(&usual) => (usual, None),
        rival => (best, rival),
    }
}

/// The first records that are not blank, without what they have in quotes.
fn outside_quotes(text: &str) -> Vec<Vec<u8>> {
    let mut quoted = false;
    let unquoted = text.bytes().take(MOST_BYTES).filter(|&byte| {
        quoted ^= byte == b'"';
        !quoted
    });
    let mut rest = unquoted.peekable();
    let next = || {
        rest.peek()?;
        Some(rest.by_ref().take_while(|byte| !b"\r\n".contains(byte)).collect::<Vec<_>>())
    };
    std::iter::from_fn(next).filter(|line| !line.trim_ascii().is_empty()).take(LINES_COMPARED).collect()
}
