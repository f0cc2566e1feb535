//! The language's functions on text. Lengths and positions count code points.

pub fn length(text: &str) -> i64 {
    text.chars().count() as i64
}

/// At most `length` characters from `start`. A negative count is taken as 0.
pub fn substring(text: &str, start: i64, length: i64) -> &str {
    let offset =
        |text: &str, count: i64| text.char_indices().nth(count.max(0) as usize).map_or(text.len(), |(at, _)| at);
    let rest = &text[offset(text, start)..];
    &rest[..offset(rest, length)]
}

/// A real as the language writes it.
pub fn real(value: f64) -> String {
    if value.is_nan() { "nan".into() } else { format!("{value:?}") }
}

/// SQL's `LIKE`: `%` stands for any run of characters, and `_` for any one.
pub fn like(text: &str, pattern: &str) -> bool {
    let (mut text, mut pattern) = (text.chars(), pattern.chars());
    // Only the latest `%` ever needs to take more, so there is one place to go back to.
    let mut retry = None;
    loop {
        match pattern.next() {
            Some('%') => retry = Some((text.clone(), pattern.clone())),
            wanted => match (wanted, text.next(), &mut retry) {
                (None, None, _) => return true,
                (Some(wanted), Some(found), _) if wanted == '_' || wanted == found => {}
                (_, Some(_), Some((after, rest))) => {
                    after.next();
                    (text, pattern) = (after.clone(), rest.clone());
                }
                _ => return false,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn like_backtracks() {
        let matching =
            [("", ""), ("", "%"), ("abcabd", "%ab_"), ("né", "n_"), ("a%b", "a%%b"), ("mississippi", "m%iss%pi")];
        assert_eq!(matching.map(|(text, pattern)| like(text, pattern)), [true; 6]);
        let other = [("a", ""), ("", "_"), ("abc", "%b"), ("abc", "A%"), ("ab", "%ab_")];
        assert_eq!(other.map(|(text, pattern)| like(text, pattern)), [false; 5]);
    }

    #[test]
    fn substrings_count_code_points_and_stop_at_the_end() {
        let parts = [(1, 2), (3, i64::MAX), (9, 1), (0, -1)].map(|(start, length)| substring("héllo", start, length));
        assert_eq!(parts, ["él", "lo", "", ""]);
    }
}
