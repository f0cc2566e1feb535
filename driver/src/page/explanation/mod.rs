//! The page of an explanation. All steps are in it, and its script only chooses the one that shows.

mod chart;
mod difference;
mod join_picture;

use std::iter::once;

use minijinja::{Value, context};

use super::{File, render_page};
use crate::Explanation;
use chart::Chart;
use join_picture::Picture;

const FILES: [File; 5] = [
    ("explanation.html", include_str!("explanation.html")),
    ("summary.html", include_str!("summary.html")),
    ("steps.html", include_str!("steps.html")),
    ("explanation.css", include_str!("explanation.css")),
    ("stepper.js", include_str!("stepper.js")),
];

impl Explanation {
    /// One self-contained web page. `title` names the program.
    pub fn html(&self, title: &str) -> String {
        let costs: Vec<f64> = once(self.written_cost).chain(self.steps.iter().map(|step| step.cost)).collect();
        let chart = Chart::new(&costs);
        let numbered: Vec<_> = (1..).zip(&self.steps).collect();
        let shown = |&(number, step): &(usize, &crate::ShownStep)| {
            let [before, after] = difference::marked(&step.before, &step.after);
            let (earlier_cost, height) = (costs[number - 1], chart.heights[number]);
            context! { number, before, after, earlier_cost, height, ..Value::from_serialize(step) }
        };
        let runs = numbered.chunk_by(|(_, a), (_, b)| a.trivial && b.trivial);
        let runs: Vec<Vec<Value>> = runs.map(|run| run.iter().map(shown).collect()).collect();
        let pictures: Vec<_> = self.summary.joins.iter().map(Picture::new).collect();
        let (steps, final_cost) = (runs.concat(), costs.last());
        let whole = Value::from_serialize(self);
        render_page(&FILES, context! { title, command => "explain", steps, runs, chart, pictures, final_cost, ..whole })
    }
}
