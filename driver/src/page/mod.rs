//! Reports as web pages. The frame and its style are common to all, and each kind of report fills in its blocks.
//!
//! Invariant: a page is one file that loads nothing. Whatever comes from a program or its data reaches it only through
//! the template's escaping, and never enters a script.

mod explanation;

use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;

/// The name and the text of a template, style sheet or script.
type File = (&'static str, &'static str);

const FRAME: [File; 3] = [
    ("prose.html", include_str!("prose.html")),
    ("frame.html", include_str!("frame.html")),
    ("frame.css", include_str!("frame.css")),
];

/// The page that the first of `files` gives. It extends the frame, and may include the others.
pub fn render_page(files: &[File], context: impl Serialize) -> String {
    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_trim_blocks(true);
    templates.set_lstrip_blocks(true);
    templates.set_keep_trailing_newline(true);
    templates.add_filter("amount", amount);
    templates.add_filter("duration", duration);
    for (name, text) in FRAME.iter().chain(files) {
        templates.add_template(name, text).expect("the built-in templates parse");
    }
    let page = templates.get_template(files[0].0).and_then(|template| template.render(context));
    page.expect("the built-in templates fit their data")
}

/// A size to three digits, such as `12.5 M`.
fn amount(value: f64) -> String {
    let Ok(rounded) = format!("{value:.2e}").parse::<f64>() else { return value.to_string() };
    let units = [(1e18, " E"), (1e15, " P"), (1e12, " T"), (1e9, " G"), (1e6, " M"), (1e3, " k")];
    match units.into_iter().find(|&(size, _)| rounded >= size) {
        _ if rounded >= 1e21 => format!("{rounded:e}"),
        Some((size, unit)) => format!("{}{unit}", rounded / size),
        None => rounded.to_string(),
    }
}

fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.2} ms", seconds * 1e3) } else { format!("{seconds:.2} s") }
}

#[test]
fn amounts_have_three_digits() {
    let amounts = [0.0, 7.0, 2.345_6, 999.9, 12_549_000.0, 1.234e21, f64::INFINITY].map(amount);
    assert_eq!(amounts, ["0", "7", "2.35", "1 k", "12.5 M", "1.23e21", "inf"]);
}
