//! Lines, gathered into whole inputs.

use crate::commands;
use crate::pieces::{Kind, tokens};

pub struct Input {
    /// The number of the line on which it starts.
    pub line: usize,
    pub text: String,
}

#[derive(Default)]
pub struct Inputs {
    lines: usize,
    pending: Option<Input>,
}

#[derive(Debug, PartialEq)]
enum Progress {
    Unfinished,
    /// Whole, unless the next line starts with this word.
    MayGoOn(&'static str),
    Whole,
}

impl Inputs {
    /// The inputs that this line ends. A command ends any input, so an open bracket cannot swallow it.
    pub fn feed(&mut self, line: &str) -> Vec<Input> {
        let line = line.trim_start_matches('\u{feff}').trim_end_matches('\r');
        self.lines += 1;
        let goes_on = match progress(self.pending()) {
            Progress::Unfinished => commands::split(line).is_none_or(|(name, _)| commands::find(name).is_err()),
            Progress::MayGoOn(word) => tokens(line).first().is_none_or(|first| first.text == word),
            Progress::Whole => false,
        };
        let mut ended = Vec::from_iter(self.pending.take_if(|_| !goes_on));
        match &mut self.pending {
            Some(input) => input.text.extend(["\n", line]),
            None => self.pending = Some(Input { line: self.lines, text: line.into() }),
        }
        ended.extend(self.pending.take_if(|input| progress(&input.text) == Progress::Whole));
        ended
    }

    pub fn pending(&self) -> &str {
        self.pending.as_ref().map_or("", |input| &input.text)
    }

    /// The pending input, if it can do without a further line.
    pub fn take_whole(&mut self) -> Option<Input> {
        self.pending.take_if(|input| progress(&input.text) != Progress::Unfinished)
    }

    pub fn take(&mut self) -> Option<Input> {
        self.pending.take()
    }
}

/// Text that no further line can mend counts as whole, so that its error shows at once.
fn progress(input: &str) -> Progress {
    let code = commands::code_in(input);
    let (mut open, mut statement) = (Vec::new(), Vec::new());
    for token in tokens(code) {
        match token.text {
            _ if token.kind == Kind::UnclosedText => return Progress::Whole,
            "(" | "[" | "{" => open.push(token.text),
            ")" | "]" | "}" => match (open.pop(), token.text) {
                (Some("("), ")") | (Some("["), "]") | (Some("{"), "}") => {}
                _ => return Progress::Whole,
            },
            ";" if open.is_empty() => {
                statement.clear();
                continue;
            }
            _ => {}
        }
        if open.is_empty() {
            statement.push(token);
        }
    }
    let Some(last) = statement.last().filter(|_| open.is_empty()) else {
        return if open.is_empty() { Progress::Whole } else { Progress::Unfinished };
    };
    let count = |word| statement.iter().filter(|own| own.kind == Kind::Keyword && own.text == word).count();
    let declares = |word| matches!(statement[..], [first, name, ..] if first.text == word && name.kind == Kind::Name);
    let (ifs, thens, elses) = (count("if"), count("then"), count("else"));
    let has_arrow = statement.windows(2).any(|pair| [pair[0].text, pair[1].text] == ["=", ">"]);
    let is_unfinished = match (last.kind, last.text) {
        // A colon is a Python habit, except in a rule.
        (_, ":") => declares("rule"),
        (Kind::Keyword, _) => true,
        (Kind::Symbol, symbol) if "+-*/%@?=<>".contains(symbol) => true,
        _ => thens > elses || (ifs > thens.max(elses) && last.text != "}") || (declares("rule") && !has_arrow),
    };
    match is_unfinished {
        true => Progress::Unfinished,
        false if statement[0].text == "if" && last.text == "}" && ifs > elses => Progress::MayGoOn("else"),
        false if declares("rule") || declares("inverse") => Progress::MayGoOn("where"),
        false => Progress::Whole,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_input_goes_on_only_where_a_further_line_can_finish_it() {
        for text in ["f(1,", "1 +", "let x =", "if a", "if a then b", "a ?? # (", "rule r(a: int):", ":plan [1,"] {
            assert_eq!(progress(text), Progress::Unfinished, "{text}");
        }
        for text in
            ["", "1.", "x.in", "(]", "(\"a", "\"(\"", "a if c else b", "def f(x):", ":load a/", "x is null", "1;"]
        {
            assert_eq!(progress(text), Progress::Whole, "{text}");
        }
    }
}
