//! Numbers as programs, spreadsheets and people write them.

use std::ops::Range;

use wide::u8x16;

use super::forms::{BARE, COMMA, Forms, INT, NARROW, POINT, REAL, UNMARKED, WHOLE_BY_COMMA, WHOLE_BY_POINT, form_if};

const WHOLE: Forms = INT | REAL | POINT | WHOLE_BY_POINT | COMMA | WHOLE_BY_COMMA | UNMARKED | BARE;
const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];
/// What separates thousands, whichever the decimal mark.
const SEPARATORS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The [`forms`] of a cell such as `-123` or `1.5`, without a loop over its digits. Other cells give `None`.
#[inline]
pub(super) fn plain_forms(text: &[u8], cell: Range<usize>) -> Option<Forms> {
    let start = cell.start + usize::from(text.get(cell.start) == Some(&b'-'));
    let (window, length) = (text.get(start..)?.first_chunk::<32>()?, cell.end.checked_sub(start)?);
    if !(1..window.len()).contains(&length) {
        return None;
    }
    let digits = window.as_chunks().0.iter().rfold(0, |digits, &lane| {
        let values = u8x16::from_array(lane) - u8x16::splat(b'0');
        digits << 16 | values.min(u8x16::splat(9)).simd_eq(values).to_bitmask()
    });
    let others = !digits & ((1 << length) - 1);
    let whole = (!digits).trailing_zeros().min(length as u32) as usize;
    let starts_with_zero = window[0] == b'0';
    if (starts_with_zero & (whole > 1)) | (whole == 0) {
        None
    } else if others == 0 {
        // Ten digits may or may not fit 32 bits, and nineteen 64.
        (length != 10 && length < 19).then_some(WHOLE | form_if(length < 10, NARROW))
    } else {
        let may_be_thousands = !starts_with_zero & (whole <= 3) & (length == whole + ".000".len());
        (others == 1 << whole && window[whole] == b'.')
            .then_some(REAL | POINT | BARE | form_if(may_be_thousands, COMMA | WHOLE_BY_COMMA))
    }
}

pub(super) fn forms(word: &str) -> Forms {
    let standard = standard_forms(word);
    if standard & UNMARKED != 0 {
        return standard;
    }
    let by_mark = |mark, (number, whole)| match standardised(word, mark) {
        Some((text, is_bare)) => {
            let found = standard_forms(&text);
            form_if(found != 0, number | form_if(found & INT != 0, whole) | form_if(is_bare, BARE))
        }
        None => 0,
    };
    let found = by_mark('.', (POINT, WHOLE_BY_POINT)) | by_mark(',', (COMMA, WHOLE_BY_COMMA));
    standard | found | form_if(found != 0 && !word.contains(['.', ',']), UNMARKED)
}

/// A leading zero or more digits than an int holds make a word a code.
fn standard_forms(word: &str) -> Forms {
    let digits = word.strip_prefix(['-', '+']).unwrap_or(word).as_bytes();
    let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if whole > 1 && digits[0] == b'0' {
        0
    } else if whole == digits.len() {
        word.parse::<i64>().map_or(0, |value| WHOLE | form_if(i32::try_from(value).is_ok(), NARROW))
    } else {
        form_if(word.parse::<f64>().is_ok(), REAL | POINT | BARE | form_if(!word.contains('.'), COMMA | UNMARKED))
    }
}

/// A word with this decimal mark as a program would write it, and whether it was [`BARE`].
pub(super) fn standardised(word: &str, mark: char) -> Option<(String, bool)> {
    let bracketed = word.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).or_else(|| word.strip_suffix('-'));
    let signed = bracketed.or_else(|| word.strip_prefix(['-', '−']));
    let amount = signed.unwrap_or(word);
    let priced = amount.strip_prefix(CURRENCIES).or_else(|| amount.strip_suffix(CURRENCIES));
    let digits = priced.unwrap_or(amount).trim();
    let (whole, fraction) = digits.split_once(mark).map_or((digits, None), |(whole, rest)| (whole, Some(rest)));

    let separates = |sign| sign == if mark == '.' { ',' } else { '.' } || SEPARATORS.contains(&sign);
    if let Some((first, rest)) = whole.split_once(separates) {
        let is_group = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let leads = (1..=3).contains(&first.len()) && is_group(first) && !first.starts_with('0');
        if !leads || !rest.split(separates).all(|group| group.len() == 3 && is_group(group)) {
            return None;
        }
    }
    let sign = signed.map(|_| '-').into_iter();
    let decimals = fraction.into_iter().flat_map(|fraction| std::iter::once('.').chain(fraction.chars()));
    let text = sign.chain(whole.chars().filter(|&sign| !separates(sign))).chain(decimals).map(narrowed).collect();
    Some((text, bracketed.is_none() && priced.is_none() && (fraction.is_some() || !whole.contains(' '))))
}

/// East Asian keyboards type digits and signs at full width.
fn narrowed(sign: char) -> char {
    match sign {
        '－' | '．' | '０'..='９' => char::from((u32::from(sign) + u32::from('0') - u32::from('０')) as u8),
        _ => sign,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_test_agrees_with_the_full_one() {
        let alphabet = ["", "0", "1", "234", "99999", "-", ".", ",", "e", " "];
        for choice in 0..100_000 {
            let word: String = (0..5).map(|place| alphabet[choice / 10usize.pow(place) % 10]).collect();
            if let Some(found) = plain_forms(format!("{word}{}", "7".repeat(40)).as_bytes(), 0..word.len()) {
                assert_eq!(found, forms(&word), "{word}");
            }
        }
    }
}
