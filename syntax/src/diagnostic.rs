//! Diagnostics as data, and the source files that they are rendered against.

use std::fmt;
use std::sync::Arc;

use ariadne::{Color, Config, IndexType, Report, ReportKind};
use rw_ir::{FileId, Span};

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub title: String,
    /// The place at fault comes first.
    pub labels: Vec<Label>,
    pub help: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

impl Diagnostic {
    pub fn error(title: impl Into<String>) -> Diagnostic {
        Diagnostic { title: title.into(), labels: Vec::new(), help: None }
    }

    /// Points at the place at fault.
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.labels.insert(0, Label { span, text: text.into() });
        self
    }

    /// Points at a place that explains the fault.
    pub fn secondary(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    pub fn help(self, help: impl Into<String>) -> Diagnostic {
        self.maybe_help(Some(help))
    }

    /// Replaces the advice, if there is any to replace it with.
    pub fn maybe_help(mut self, help: Option<impl Into<String>>) -> Diagnostic {
        self.help = help.map(Into::into).or(self.help);
        self
    }
}

/// A run reports at most this many errors.
pub(crate) const MOST_ERRORS: usize = 10;
/// In bytes. A longer line would bury the message, so only its place is given.
const LONGEST_SHOWN_LINE: usize = 1000;

/// The candidate that `written` is most likely a slip for, as advice.
pub fn did_you_mean<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(written, candidates).map(|name| format!("did you mean `{name}`?"))
}

/// Case and the separators between words count only to break a tie.
pub(crate) fn nearest<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let letters = |name: &str| name.to_lowercase().replace([' ', '_', '-', '.'], "");
    let wanted = letters(written);
    let allowed = (wanted.chars().count() / 3).max(1).min(wanted.chars().count().saturating_sub(1));
    let distances = candidates.into_iter().map(|name| (strsim::osa_distance(&wanted, &letters(name)), name));
    let close = distances.filter(|(distance, _)| *distance <= allowed);
    close.min_by_key(|&(distance, name)| (distance, strsim::osa_distance(written, name), name)).map(|(_, name)| name)
}

/// The text of every file that a [`Span`] may point into.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<(String, Arc<str>)>,
}

impl Sources {
    pub fn new() -> Sources {
        Sources::default()
    }

    /// A file that is added again, unchanged, keeps its id.
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<Arc<str>>) -> FileId {
        let file = (name.into(), text.into());
        let position = self.files.iter().position(|known| *known == file).unwrap_or_else(|| {
            self.files.push(file);
            self.files.len() - 1
        });
        FileId(position as u32)
    }

    pub fn name(&self, file: FileId) -> &str {
        self.files.get(file.0 as usize).map_or("", |(name, _)| name)
    }

    pub fn text(&self, file: FileId) -> &str {
        self.files.get(file.0 as usize).map_or("", |(_, text)| text)
    }

    /// The name and text of each file, in the order in which they were added.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().map(|(name, text)| (name.as_str(), &**text))
    }

    /// The text under a span, or `None` if the span is not from these files.
    pub fn snippet(&self, span: Span) -> Option<&str> {
        self.files.get(span.file.0 as usize)?.1.get(span.start as usize..span.end as usize)
    }

    /// The diagnostic with its source lines, ending in a newline.
    pub fn render(&self, diagnostic: &Diagnostic, colour: bool) -> String {
        self.render_with_lines(diagnostic, colour).unwrap_or_else(|| {
            let help = diagnostic.help.as_ref().map(|help| format!("Help: {help}\n")).unwrap_or_default();
            let places: String = diagnostic.labels.iter().filter_map(|label| self.place_line(label)).collect();
            format!("Error: {}\n{places}{help}", diagnostic.title)
        })
    }

    /// A label as `file:line:column: text`.
    fn place_line(&self, Label { span, text }: &Label) -> Option<String> {
        self.snippet(*span).filter(|snippet| !snippet.is_empty())?;
        let before = &self.text(span.file)[..span.start as usize];
        let (line, column) = (before.split('\n').count(), before.rsplit('\n').next()?.chars().count() + 1);
        Some(format!("  {}:{line}:{column}: {text}\n", self.name(span.file)))
    }

    fn touches_long_line(&self, span: Span) -> bool {
        let text = self.text(span.file);
        let start = text[..span.start as usize].rfind('\n').unwrap_or(0);
        let end = text[span.end as usize..].find('\n').map_or(text.len(), |length| span.end as usize + length);
        text[start..end].lines().any(|line| line.len() > LONGEST_SHOWN_LINE)
    }

    fn render_with_lines(&self, diagnostic: &Diagnostic, colour: bool) -> Option<String> {
        let place = |span: Span| (Shown(span.file.0, self.name(span.file)), span.start as usize..span.end as usize);
        let has_text = |label: &&Label| self.snippet(label.span).is_some_and(|text| !text.is_empty());
        let labels: Vec<&Label> = diagnostic.labels.iter().filter(has_text).collect();
        if labels.iter().any(|label| self.touches_long_line(label.span)) {
            return None;
        }
        let mut report = Report::build(ReportKind::Error, place(labels.first()?.span))
            .with_config(Config::new().with_color(colour).with_index_type(IndexType::Byte))
            .with_message(&diagnostic.title);
        report.with_helps(&diagnostic.help);
        let mut coloured: Vec<_> = labels.iter().zip(std::iter::once(Color::Red).chain([Color::Cyan; 8])).collect();
        // Labels out of order would each get an excerpt of their own.
        coloured.sort_by_key(|(label, _)| (label.span.file != labels[0].span.file, label.span.end));
        for (label, hue) in coloured {
            report.add_label(ariadne::Label::new(place(label.span)).with_message(&label.text).with_color(hue));
        }
        let cache = ariadne::FnCache::new(|shown: &Shown| Ok::<_, ()>(self.text(FileId(shown.0))));
        let mut bytes = Vec::new();
        report.finish().write(cache, &mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).lines().flat_map(|line| [line.trim_end(), "\n"]).collect())
    }
}

/// A file as ariadne identifies and names it. Two files may share a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Shown<'a>(u32, &'a str);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.1)
    }
}
