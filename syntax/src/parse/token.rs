//! Text to tokens, one at a time and with no regard for their context.

use std::fmt;
use std::sync::Arc;

use rw_ir::{FileId, Name, Span};

use crate::Diagnostic;

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Name(Name),
    /// A keyword or a symbol.
    Fixed(&'static str),
    /// Wide enough for the magnitude of the least int.
    Int(i128),
    Real(f64),
    Text(Name),
    /// Text that is no token. The grammar refuses it, so it is reported like any other fault of its statement.
    Faulty(Arc<Diagnostic>),
    /// A newline or `;`. After layout, only those that end a statement remain.
    End,
    /// A `{` that opens statements. Only layout makes these.
    Block,
    /// The `=>` between the sides of a rule. Only layout makes these.
    Rewrites,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        matches!(self, Token::Fixed(fixed) if *fixed == text)
    }

    pub fn is_name(&self, text: &str) -> bool {
        matches!(self, Token::Name(name) if **name == *text)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Token::Name(name) => write!(out, "`{name}`"),
            Token::Fixed(text) => write!(out, "`{text}`"),
            Token::Int(_) | Token::Real(_) => out.write_str("a number"),
            Token::Text(_) => out.write_str("a string"),
            Token::Faulty(_) => out.write_str("faulty text"),
            Token::End => out.write_str("the end of the statement"),
            Token::Block => out.write_str("`{`"),
            Token::Rewrites => out.write_str("`=>`"),
        }
    }
}

pub const KEYWORDS: &[&str] = &[
    "and", "do", "else", "false", "fn", "for", "if", "in", "inf", "is", "let", "match", "nan", "not", "null", "or",
    "then", "true", "var", "while",
];

/// Longer symbols precede their prefixes.
const SYMBOLS: &[&str] = &[
    "...", "**", "//", "??", "==", "!=", "<=", ">=", "=>", "->", "+=", "-=", "(", ")", "[", "]", "{", "}", ",", ":",
    ".", "=", "<", ">", "+", "-", "*", "/", "%", "@", "?",
];

pub const MAX_SOURCE_BYTES: usize = 4 << 20;
const MAX_TOKENS: usize = 1_000_000;

/// Whoever reads a program can stop one byte past [`MAX_SOURCE_BYTES`], and ask this.
pub fn check_source_size(bytes: usize) -> Result<(), String> {
    if bytes > MAX_SOURCE_BYTES {
        return Err(format!("a program cannot be larger than {} MB; keep data in tables", MAX_SOURCE_BYTES >> 20));
    }
    Ok(())
}

pub fn scan(file: FileId, text: &str) -> Result<Vec<(Token, Span)>, Diagnostic> {
    check_source_size(text.len()).map_err(Diagnostic::error)?;
    let mut scanner = Scanner { file, text, start: 0, position: 0 };
    let mut tokens = Vec::new();
    loop {
        scanner.take_while(|c| c != '\n' && (c.is_whitespace() || c == '\u{feff}'));
        if scanner.rest().starts_with('#') {
            scanner.take_while(|c| c != '\n');
        }
        scanner.start = scanner.position;
        let Some(first) = scanner.peek() else { return Ok(tokens) };
        let token = scanner.token(first).unwrap_or_else(|error| Token::Faulty(error.into()));
        if tokens.len() == MAX_TOKENS {
            let error = Diagnostic::error("the program is too large to compile").help("keep data in tables");
            return Err(error.label(scanner.span(), "the limit is reached here"));
        }
        tokens.push((token, scanner.span()));
    }
}

/// Whether `x.name` can reach a field of this name.
pub fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && !starts_with_digit(name) && name.chars().all(is_word)
}

/// The start and the end of what other languages take for a comment.
const FOREIGN_COMMENTS: [(&str, &str); 3] = [("\"\"\"", "\"\"\""), ("'''", "'''"), ("/*", "*/")];

struct Scanner<'a> {
    file: FileId,
    text: &'a str,
    /// Where the current token starts.
    start: usize,
    position: usize,
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn take(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.position += c.len_utf8())
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !wanted(c)).unwrap_or(rest.len());
        self.position += length;
        &rest[..length]
    }

    fn span(&self) -> Span {
        Span { file: self.file, start: self.start as u32, end: self.position as u32 }
    }

    fn token(&mut self, first: char) -> Result<Token, Diagnostic> {
        if starts_with_digit(self.rest().strip_prefix('.').unwrap_or(self.rest())) {
            return self.number();
        }
        if is_word(first) {
            let word = self.take_while(is_word);
            let keyword = KEYWORDS.iter().find(|keyword| **keyword == word);
            return Ok(keyword.map_or_else(|| Token::Name(word.into()), |keyword| Token::Fixed(keyword)));
        }
        if let Some((open, close)) = FOREIGN_COMMENTS.into_iter().find(|(open, _)| self.rest().starts_with(open)) {
            self.position += open.len();
            let error = Diagnostic::error(format!("`{open}` starts nothing in rw")).label(self.span(), "not rw");
            self.position += self.rest().find(close).map_or(self.rest().len(), |length| length + close.len());
            return Err(error.help("a comment starts with `#`, and a string is on one line, with `\\n` for a break"));
        }
        if let Some(symbol) = SYMBOLS.iter().find(|symbol| self.rest().starts_with(**symbol)) {
            self.position += symbol.len();
            return Ok(Token::Fixed(symbol));
        }
        self.take();
        let help = match first {
            '\n' | ';' => return Ok(Token::End),
            '"' | '\'' => return self.string(first),
            '&' => Some("write `a and b`"),
            '|' => Some("write `a or b`; `a + b` unites sets, and `concat(a, b)` joins strings"),
            '!' | '~' => Some("write `not a`"),
            '^' => Some("a power is written `a ** b`"),
            '\\' => Some("a statement goes on to the next line after an operator, or inside brackets"),
            '“' | '”' | '‘' | '’' | '`' => Some("strings are in straight quotes, as in \"text\""),
            _ => None,
        };
        let is_doubled = matches!(first, '&' | '|') && self.peek() == Some(first);
        self.position += usize::from(is_doubled);
        let title = format!("`{}` has no meaning here", self.text[self.start..self.position].escape_debug());
        Err(Diagnostic::error(title).label(self.span(), "unexpected character").maybe_help(help))
    }

    fn number(&mut self) -> Result<Token, Diagnostic> {
        let digit = |c: char| c.is_ascii_digit() || c == '_';
        self.take_while(digit);
        if self.rest().starts_with('.') && !self.rest().starts_with("..") {
            self.take();
            self.take_while(digit);
        }
        if let Some(exponent) = self.rest().strip_prefix(['e', 'E']) {
            let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            if starts_with_digit(digits) {
                self.position = self.text.len() - digits.len();
            }
        }
        self.take_while(is_word);
        let written = self.text[self.start..self.position].replace('_', "");
        if written.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok(Token::Int(written.parse().unwrap_or(i128::MAX)));
        }
        written.parse().map(Token::Real).map_err(|_| {
            Diagnostic::error("this is not a number")
                .label(self.span(), "it starts like one")
                .help("numbers look like `1_000`, `2.5` or `1e-3`, and a product needs its `*`")
        })
    }

    fn string(&mut self, quote: char) -> Result<Token, Diagnostic> {
        let (mut value, mut fault) = (String::new(), None);
        loop {
            value += self.take_while(|c| c != quote && c != '\\' && c != '\n');
            match self.peek() {
                Some('\\') => match self.escape() {
                    Ok(escaped) => value.push(escaped),
                    Err(error) => fault = fault.or(Some(error)),
                },
                Some(c) if c == quote => {
                    self.take();
                    return fault.map_or(Ok(Token::Text(value.into())), Err);
                }
                _ => {
                    return Err(Diagnostic::error("this string is never closed")
                        .label(self.span(), format!("it needs a closing {quote} on the same line")));
                }
            }
        }
    }

    fn escape(&mut self) -> Result<char, Diagnostic> {
        let start = self.position as u32;
        self.take();
        let escaped = match self.take() {
            Some('n') => Some('\n'),
            Some('t') => Some('\t'),
            Some('r') => Some('\r'),
            Some(c @ ('\\' | '"' | '\'')) => Some(c),
            Some('u') => {
                let code = self.rest().get(..4).and_then(|digits| u32::from_str_radix(digits, 16).ok());
                code.and_then(char::from_u32).inspect(|_| self.position += 4)
            }
            _ => None,
        };
        escaped.ok_or_else(|| {
            Diagnostic::error("unknown escape in a string")
                .label(Span { start, ..self.span() }, "this stands for no character")
                .help(r#"the escapes are \n, \t, \r, \\, \", \' and \u with four hex digits"#)
        })
    }
}
