//! The words in which two terms differ.

use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};

#[derive(Serialize)]
pub struct Piece {
    text: String,
    changed: bool,
}

/// Each text in pieces. Where lines break makes no difference.
pub fn marked(before: &str, after: &str) -> [Vec<Piece>; 2] {
    let sides = [before, after].map(words);
    let [old, new] = sides.each_ref().map(|side| side.iter().map(|word| word.trim()).collect::<Vec<_>>());
    let operations = capture_diff_slices(Algorithm::Myers, &old, &new);
    let mut pieces = [Vec::new(), Vec::new()];
    for (position, operation) in operations.iter().enumerate() {
        let (tag, old_range, new_range) = operation.as_tag_tuple();
        // A little punctuation that happens to match would only break a change into crumbs.
        let is_inner = position > 0 && position + 1 < operations.len();
        let is_crumb = old_range.len() <= 2 && !old[old_range.clone()].iter().any(|word| word.starts_with(is_letter));
        let changed = tag != DiffTag::Equal || (is_inner && is_crumb);
        for ((pieces, side), range) in pieces.iter_mut().zip(&sides).zip([old_range, new_range]) {
            side[range].iter().for_each(|word| append(pieces, word, changed));
        }
    }
    pieces
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Names, numbers and single symbols, each with the white space before it.
fn words(text: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), text.trim_end());
    while let Some(first) = rest.trim_start().chars().next() {
        let word = rest.trim_start();
        let after = if is_letter(first) { after_name(word) } else { &word[first.len_utf8()..] };
        words.push(&rest[..rest.len() - after.len()]);
        rest = after;
    }
    words
}

/// A name keeps its plain subscripts and the bracket of its call, so that a mark does not start inside `x[f]`.
fn after_name(text: &str) -> &str {
    let mut rest = text.trim_start_matches(is_letter);
    while let Some(after) = rest.strip_prefix('[').and_then(|key| key.trim_start_matches(is_letter).strip_prefix(']')) {
        rest = after;
    }
    rest.strip_prefix('(').unwrap_or(rest)
}

/// White space is marked only between two changed words of one line.
fn append(pieces: &mut Vec<Piece>, word: &str, changed: bool) {
    let (space, word) = word.split_at(word.len() - word.trim_start().len());
    let is_within_change = changed && pieces.last().is_some_and(|last| last.changed) && !space.contains('\n');
    for (text, changed) in [(space, is_within_change), (word, changed)] {
        match pieces.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.changed == changed => last.text += text,
            _ => pieces.push(Piece { text: text.into(), changed }),
        }
    }
}

#[test]
fn only_what_changes_is_marked() {
    let show = |piece: &Piece| if piece.changed { format!("«{}»", piece.text) } else { piece.text.clone() };
    let shown = |before, after| marked(before, after).map(|side| side.iter().map(show).collect::<String>());
    assert_eq!(shown("a + total * 1", "a +\n  totals"), ["a + «total * 1»", "a +\n  «totals»"]);
    assert_eq!(shown("sum(é[f] * w[g])", "w[g] * sum(é[f])"), ["sum(é[f] «* w[g]»)", "«w[g] *» sum(é[f])"]);
}
