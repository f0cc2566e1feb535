//! Lines, gathered into whole inputs.

use crate::commands;
use crate::pieces::{Kind, Piece, tokens};

pub struct Input {
    /// The number of the line on which it starts.
    pub line: usize,
    pub text: String,
}

#[derive(Default)]
pub struct Inputs {
    lines: usize,
    pending: Option<Input>,
    /// Of the pending input. It takes a line at a time, so that a long input is not read again for each.
    reading: Reading,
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
        let goes_on = match self.reading.progress() {
            Progress::Unfinished => commands::split(line).is_none_or(|(name, _)| commands::find(name).is_err()),
            Progress::MayGoOn(word) => tokens(line).first().is_none_or(|first| first.text == word),
            Progress::Whole => false,
        };
        let mut ended = Vec::from_iter(self.pending.take_if(|_| !goes_on));
        match &mut self.pending {
            Some(input) => {
                input.text.extend(["\n", line]);
                self.reading.read(line);
            }
            None => {
                self.pending = Some(Input { line: self.lines, text: line.into() });
                self.reading = Reading::default();
                self.reading.read(commands::code_in(line));
            }
        }
        ended.extend(self.pending.take_if(|_| self.reading.progress() == Progress::Whole));
        ended
    }

    pub fn pending(&self) -> &str {
        self.pending.as_ref().map_or("", |input| &input.text)
    }

    /// The pending input, if it can do without a further line.
    pub fn take_whole(&mut self) -> Option<Input> {
        self.pending.take_if(|_| self.reading.progress() != Progress::Unfinished)
    }

    pub fn take(&mut self) -> Option<Input> {
        self.pending.take()
    }
}

#[derive(Default)]
struct Reading {
    /// What would close each open bracket.
    closers: Vec<&'static str>,
    is_beyond_mending: bool,
    statement: Statement,
}

/// What the last statement has outside brackets.
#[derive(Default)]
struct Statement {
    tokens: usize,
    first: String,
    /// Whether its second token is a name.
    is_named: bool,
    last: String,
    /// Whether the last token is a keyword or an operator.
    wants_operand: bool,
    has_arrow: bool,
    ifs: usize,
    thens: usize,
    elses: usize,
}

impl Statement {
    fn push(&mut self, Piece { kind, text }: Piece) {
        match self.tokens {
            0 => self.first = text.into(),
            1 => self.is_named = kind == Kind::Name,
            _ => {}
        }
        match (kind, text) {
            (Kind::Keyword, "if") => self.ifs += 1,
            (Kind::Keyword, "then") => self.thens += 1,
            (Kind::Keyword, "else") => self.elses += 1,
            (_, ">") => self.has_arrow |= self.last == "=",
            _ => {}
        }
        self.tokens += 1;
        self.wants_operand = kind == Kind::Keyword || (kind == Kind::Symbol && "+-*/%@?=<>".contains(text));
        text.clone_into(&mut self.last);
    }
}

impl Reading {
    fn read(&mut self, code: &str) {
        for token in tokens(code) {
            match token.text {
                _ if token.kind == Kind::UnclosedText => self.is_beyond_mending = true,
                "(" => self.closers.push(")"),
                "[" => self.closers.push("]"),
                "{" => self.closers.push("}"),
                ")" | "]" | "}" => self.is_beyond_mending |= self.closers.pop() != Some(token.text),
                ";" if self.closers.is_empty() => {
                    self.statement = Statement::default();
                    continue;
                }
                _ => {}
            }
            if self.closers.is_empty() {
                self.statement.push(token);
            }
        }
    }

    /// Text that no further line can mend counts as whole, so that its error shows at once.
    fn progress(&self) -> Progress {
        let &Statement { ref first, is_named, ref last, wants_operand, has_arrow, ifs, thens, elses, .. } =
            &self.statement;
        let declares = |word| is_named && first == word;
        let is_unfinished = match last.as_str() {
            _ if self.is_beyond_mending => return Progress::Whole,
            _ if !self.closers.is_empty() => true,
            // A colon is a Python habit, except in a rule.
            ":" => declares("rule"),
            _ if wants_operand => true,
            _ => thens > elses || (ifs > thens.max(elses) && last != "}") || (declares("rule") && !has_arrow),
        };
        match is_unfinished {
            true => Progress::Unfinished,
            false if first == "if" && last == "}" && ifs > elses => Progress::MayGoOn("else"),
            false if declares("rule") || declares("inverse") => Progress::MayGoOn("where"),
            false => Progress::Whole,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn progress(line: &str) -> Progress {
        let mut inputs = Inputs::default();
        inputs.feed(line);
        inputs.reading.progress()
    }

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
