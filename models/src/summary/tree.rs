//! One tree, drawn in text.

use itertools::Itertools;

use crate::part::Part;
use crate::words::{counted, rounded};

/// Deeper nodes are only summed up.
const DEPTH_DRAWN: usize = 6;
const LEVELS_NAMED: usize = 6;

pub fn drawn(model: Part) -> Vec<String> {
    let binning = model.get("binning");
    let features = [binning.get("cuts").entries(), binning.get("levels").entries()].concat();
    let mut drawing =
        Drawing { nodes: model.get("trees").at(0), features, classes: model.get("classes").texts(), lines: Vec::new() };
    drawing.add(0, "all".into(), "", 0);
    drawing.lines
}

struct Drawing<'a> {
    nodes: Part<'a>,
    /// As the nodes number them. A categorical one has the bin of each level.
    features: Vec<(String, Part<'a>)>,
    classes: Vec<String>,
    lines: Vec<String>,
}

impl Drawing<'_> {
    fn add(&mut self, at: usize, heading: String, indent: &str, depth: usize) {
        let node = self.nodes.at(at);
        let chances = node.get("value").items().into_iter().map(Part::real);
        let value = match self.classes.iter().zip(chances).min_by(|a, b| b.1.total_cmp(&a.1)) {
            Some((class, chance)) => format!("{class} {:.0}%", 100.0 * chance),
            None => rounded(node.get("value").real()),
        };
        let is_leaf = node.get("feature").real() < 0.0;
        let more = if !is_leaf && depth == DEPTH_DRAWN { " …" } else { "" };
        self.lines.push(format!("{heading}: {value} ({}){more}", counted(node.get("rows").count(), "row")));
        if !is_leaf && depth < DEPTH_DRAWN {
            let left = node.get("left").count() as usize;
            self.add(left, format!("{indent}├─ {}", self.condition(node, true)), &format!("{indent}│  "), depth + 1);
            self.add(
                left + 1,
                format!("{indent}└─ {}", self.condition(node, false)),
                &format!("{indent}   "),
                depth + 1,
            );
        }
    }

    fn condition(&self, node: Part, is_left: bool) -> String {
        let (name, bins) = &self.features[node.get("feature").count() as usize];
        let (sides, threshold) = (node.get("levels"), node.get("threshold").real());
        let missing = if node.get("missing_left").is(is_left) { " or missing" } else { "" };
        if threshold == f64::INFINITY {
            return format!("{name} is {}", if is_left { "present" } else { "missing" });
        }
        if !sides.at(0).exists() {
            // A tree's thresholds may be close together, so they get more digits than other figures.
            let threshold = format!("{threshold:.6e}").parse().unwrap_or(threshold);
            return format!("{name} {} {threshold}{missing}", if is_left { "<=" } else { ">" });
        }
        let levels =
            bins.entries().into_iter().filter(|(_, bin)| sides.at(bin.count() as usize).is(is_left)).collect_vec();
        let more = (levels.len() > LEVELS_NAMED).then(|| format!("{} more", levels.len() - LEVELS_NAMED));
        format!(
            "{name} in {{{}}}{missing}",
            levels.into_iter().take(LEVELS_NAMED).map(|own| own.0).chain(more).join(", ")
        )
    }
}
