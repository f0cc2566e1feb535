//! What is said of a training, as text and as a page. Only the page has the plots.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::words::rounded;

#[derive(Clone, Debug, Default)]
pub struct Report(pub(crate) Vec<Section>);

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Section {
    pub title: String,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Block {
    /// A sentence in which backticks enclose names.
    Note {
        text: String,
    },
    Warning {
        text: String,
    },
    Figures {
        figures: Vec<(String, String)>,
    },
    /// The first row is the header. The first column has names, and the others numbers.
    Table {
        rows: Vec<Vec<String>>,
    },
    Drawing {
        lines: Vec<String>,
    },
    /// Places are shares of the width.
    Bars {
        caption: String,
        zero: f64,
        bars: Vec<Bar>,
    },
    /// Both axes have the same range, and places are shares of it.
    Scatter {
        least: String,
        greatest: String,
        points: Vec<(f64, f64)>,
    },
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Bar {
    name: String,
    value: String,
    start: f64,
    length: f64,
}

/// The least and the greatest value, and where a value lies between them.
fn scale(values: impl Iterator<Item = f64>) -> (f64, f64, impl Fn(f64) -> f64) {
    let (least, greatest) = values.minmax().into_option().unwrap_or_default();
    (least, greatest, move |value| if greatest > least { (value - least) / (greatest - least) } else { 0.0 })
}

impl Block {
    pub fn table(
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Block {
        Block::Table { rows: std::iter::once(header.into_iter().map_into().collect()).chain(rows).collect() }
    }

    /// Of many values, only the largest are drawn.
    pub fn bars(caption: &str, values: impl IntoIterator<Item = (String, f64)>) -> Block {
        const MOST_BARS: usize = 20;
        let mut values = values.into_iter().filter(|own| own.1.is_finite()).collect_vec();
        let mut caption = caption.to_owned();
        if values.len() > MOST_BARS {
            caption += &format!(": the largest {MOST_BARS} of {}", values.len());
            values.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
            values.truncate(MOST_BARS);
        }
        let (.., place) = scale(values.iter().map(|own| own.1).chain([0.0]));
        let bar = |(name, value): &(String, f64)| {
            let (start, end) = (place(value.min(0.0)), place(value.max(0.0)));
            Bar { name: name.clone(), value: rounded(*value), start, length: end - start }
        };
        Block::Bars { caption, zero: place(0.0), bars: values.iter().map(bar).collect() }
    }

    pub fn scatter(points: impl IntoIterator<Item = (f64, f64)>) -> Block {
        let points = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()).collect_vec();
        let (least, greatest, place) = scale(points.iter().flat_map(|&(x, y)| [x, y]));
        let points = points.iter().map(|&(x, y)| (place(x), place(y))).collect();
        Block::Scatter { least: rounded(least), greatest: rounded(greatest), points }
    }

    fn lines(&self) -> Vec<String> {
        match self {
            Block::Note { text } => vec![text.clone()],
            Block::Warning { text } => vec![format!("Warning: {text}")],
            Block::Figures { figures } => {
                vec![figures.iter().map(|(name, value)| format!("{name} {value}")).join("   ")]
            }
            Block::Drawing { lines } => lines.clone(),
            Block::Table { rows } => {
                let widths = (0..rows[0].len())
                    .map(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0))
                    .collect_vec();
                let aligned = |(at, cell): (usize, &String)| {
                    let padding = " ".repeat(widths[at] - cell.width());
                    if at == 0 { format!("{cell}{padding}") } else { padding + cell }
                };
                rows.iter().map(|row| row.iter().enumerate().map(aligned).join("  ")).collect()
            }
            Block::Bars { .. } | Block::Scatter { .. } => Vec::new(),
        }
    }
}

impl Report {
    pub(crate) fn add(&mut self, title: impl Into<String>, blocks: Vec<Block>) {
        if !blocks.is_empty() {
            self.0.push(Section { title: title.into(), blocks });
        }
    }

    pub(crate) fn page(title: &str, reports: &[&Report]) -> String {
        let sections = reports.iter().flat_map(|report| &report.0).collect_vec();
        let context = serde_json::json!({ "title": title, "command": "train", "sections": sections });
        rw_driver::render_page(&[("report.html", include_str!("report.html"))], context)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, section) in self.0.iter().enumerate() {
            writeln!(out, "{}{}", if at > 0 { "\n" } else { "" }, section.title)?;
            for line in section.blocks.iter().flat_map(Block::lines) {
                writeln!(out, "  {}", line.trim_end())?;
            }
        }
        Ok(())
    }
}
