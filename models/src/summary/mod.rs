//! What a fitted model says of itself. Each block shows the fields that it knows, for whichever model has them.

mod survey;
mod tree;

use std::iter::once;

use itertools::Itertools;

pub use self::survey::survey;
use crate::description::Description;
use crate::part::Part;
use crate::report::{Block, Report};
use crate::words::{grouped, listed, rounded};

/// The fields of a model or of its scores that are shown as single figures, and their names.
const FIGURES: [(&str, &str); 11] = [
    ("rows", "rows"),
    ("rmse", "RMSE"),
    ("mae", "MAE"),
    ("r2", "R²"),
    ("accuracy", "accuracy"),
    ("log_loss", "log loss"),
    ("auc", "AUC"),
    ("deviance", "deviance"),
    ("loss", "loss"),
    ("inertia", "inertia"),
    ("steps", "steps"),
];

pub fn title(description: &Description) -> String {
    description
        .label
        .as_ref()
        .map_or(description.module.clone(), |label| format!("{} model of {label}", description.module))
}

/// `scores` are those on the test rows, if any were held out.
pub fn of_model(description: &Description, model: Part, scores: Part) -> Report {
    let mut report = Report::default();
    let features = description.features.iter().map(|feature| &*feature.name).collect_vec();
    match &*description.module {
        "tree" => report.add("Tree", vec![Block::Drawing { lines: tree::drawn(model) }]),
        "kmeans" => report.add("Centres", centres(model, &features)),
        "pca" => report.add("Components", components(model, &features)),
        "chow_liu" => report.add("Dependences", dependences(model)),
        "naive_bayes" => report.add("Classes", class_profiles(model)),
        "fm" => report.add("Weights", factors(model)),
        _ => report.add("Coefficients", coefficients(model)),
    }
    report.add("Importances", importances(model));
    report.add("Training", once(figures(model, model)).chain(warnings(model)).collect());
    report.add("Test", test(model, scores));
    report
}

fn note(text: impl Into<String>) -> Block {
    Block::Note { text: text.into() }
}

fn row<'a>(name: impl Into<String>, numbers: impl IntoIterator<Item = Part<'a>>) -> Vec<String> {
    once(name.into()).chain(numbers.into_iter().map(|number| rounded(number.real()))).collect()
}

fn reals(dictionary: Part) -> Vec<(String, f64)> {
    dictionary.entries().into_iter().map(|(name, part)| (name, part.real())).collect()
}

fn figures(of: Part, model: Part) -> Block {
    let is_shown = |field| of.get(field).exists() && (field != "auc" || model.get("classes").items().len() == 2);
    let shown = FIGURES.into_iter().filter(|&(field, _)| is_shown(field)).map(|(field, name)| {
        let is_count = matches!(field, "rows" | "steps");
        (name.into(), if is_count { grouped(of.get(field).count()) } else { rounded(of.get(field).real()) })
    });
    Block::Figures { figures: shown.collect() }
}

fn warnings(model: Part) -> Vec<Block> {
    let collinear = model.get("collinear").texts();
    let is_spoilt = ["intercept", "rmse", "inertia"]
        .iter()
        .any(|field| model.get(field).exists() && !model.get(field).real().is_finite());
    // Weights that grow without end flatten the loss, which looks like collinearity.
    let is_separated = model.get("converged").is(false) && model.get("deviance").real() < 1e-6;
    let all = [
        (is_separated, "the features give the label exactly, so no weights are best; try `--set ridge=1`".into()),
        (
            collinear.len() == 1 && !is_separated,
            format!("the data say nothing of the weight of {}", listed(&collinear)),
        ),
        (
            collinear.len() > 1 && !is_separated,
            format!("{} are collinear, so the data cannot tell their weights apart", listed(&collinear)),
        ),
        (
            model.get("accurate").is(false),
            "the features are so nearly dependent that the weights have lost accuracy".into(),
        ),
        (model.get("converged").is(false), "the fit did not converge".into()),
        (is_spoilt, "the fit is not finite; look for huge numbers in the data or in the options".into()),
    ];
    all.into_iter().filter(|own| own.0).map(|(_, text)| Block::Warning { text }).collect()
}

fn coefficients(model: Part) -> Vec<Block> {
    if !model.get("weights").exists() {
        return Vec::new();
    }
    let (classes, by_class) = (model.get("classes").texts(), model.get("by_class").items());
    let fits = match by_class.len() {
        0 | 1 => vec![("weight".to_owned(), model)],
        _ => classes[1..].iter().cloned().zip(by_class).collect(),
    };
    let plots = fits.iter().map(|(heading, own)| {
        let caption = if fits.len() > 1 { format!("Weights for {heading}") } else { "Weights".into() };
        Block::bars(&caption, reals(own.get("weights")))
    });
    // The heading of each column, and its figures for the intercept and for the other terms.
    let mut columns = Vec::new();
    for (heading, own) in &fits {
        columns.push((heading.clone(), own.get("intercept"), own.get("weights").entries()));
        if own.get("intercept_error").real().is_finite() {
            columns.push(("std. error".into(), own.get("intercept_error"), own.get("standard_errors").entries()));
        }
    }
    let terms = columns[0].2.iter().enumerate().map(|(at, (name, _))| row(name, columns.iter().map(|own| own.2[at].1)));
    let rows = once(row("(intercept)", columns.iter().map(|own| own.1))).chain(terms);
    let table = Block::table(once("term").chain(columns.iter().map(|own| &*own.0)), rows);
    let reference = classes
        .split_first()
        .map(|(first, others)| note(format!("scores are for {} against `{first}`", listed(others))));
    reference.into_iter().chain([table]).chain(plots).collect()
}

fn importances(model: Part) -> Vec<Block> {
    let shares = reals(model.get("importances")).into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1)).collect_vec();
    if shares.is_empty() {
        return Vec::new();
    }
    let (shares, idle): (Vec<_>, Vec<_>) = shares.into_iter().partition(|own| own.1 > 0.0);
    let idle = (!idle.is_empty()).then(|| note(format!("never split on: {}", listed(idle.iter().map(|own| &own.0)))));
    let rows = shares.iter().map(|(name, share)| vec![name.clone(), format!("{:.1}%", 100.0 * share)]);
    [Block::table(["feature", "share of gain"], rows), Block::bars("Shares of the gain", shares)]
        .into_iter()
        .chain(idle)
        .collect()
}

fn centres(model: Part, features: &[&str]) -> Vec<Block> {
    let (centres, sizes) = (model.get("centres").items(), model.get("sizes").items());
    let header = once("cluster".into()).chain((0..centres.len()).map(|at| at.to_string()));
    let counts = once("(rows)".into()).chain(sizes.iter().map(|size| grouped(size.count()))).collect();
    let rows = features.iter().map(|&name| row(name, centres.iter().map(|centre| centre.get(name))));
    let bars = sizes.iter().enumerate().map(|(at, size)| (format!("cluster {at}"), size.real()));
    vec![Block::table(header, once(counts).chain(rows)), Block::bars("Rows in each cluster", bars)]
}

fn components(model: Part, features: &[&str]) -> Vec<Block> {
    let (components, shares) = (model.get("components").items(), model.get("shares").items());
    let header = once("component".into()).chain((1..=components.len()).map(|at| at.to_string()));
    let totals = [row("(variance)", model.get("variances").items()), row("(share)", shares.clone())];
    let rows = features.iter().map(|&name| row(name, components.iter().map(|own| own.get(name))));
    let bars = shares.iter().zip(1..).map(|(share, at)| (format!("component {at}"), share.real()));
    vec![Block::table(header, totals.into_iter().chain(rows)), Block::bars("Shares of the variance", bars)]
}

fn dependences(model: Part) -> Vec<Block> {
    let named = |edge: Part| {
        (format!("{} → {}", edge.get("parent").text(), edge.get("child").text()), edge.get("information").real())
    };
    let edges = model.get("edges").items().into_iter().map(named).collect_vec();
    let rows = edges.iter().map(|(name, information)| vec![name.clone(), rounded(*information)]);
    vec![Block::table(["edge", "mutual information"], rows), Block::bars("Mutual information, in nats", edges)]
}

fn class_profiles(model: Part) -> Vec<Block> {
    let (classes, priors) = (model.get("classes").texts(), model.get("priors").items());
    let mut rows = vec![row("(prior)", priors.clone())];
    for (name, normals) in model.get("normals").entries() {
        rows.extend(
            ["mean", "variance"]
                .map(|field| row(format!("{name}, {field}"), normals.items().iter().map(|own| own.get(field)))),
        );
    }
    for (name, levels) in model.get("chances").entries() {
        rows.extend(
            levels.entries().into_iter().map(|(level, chances)| row(format!("{name}={level}"), chances.items())),
        );
    }
    let bars = Block::bars("Priors", classes.iter().cloned().zip(priors.into_iter().map(Part::real)));
    vec![Block::table(once("class".into()).chain(classes), rows), bars]
}

fn factors(model: Part) -> Vec<Block> {
    let columns = model.get("columns").texts().into_iter().zip(model.get("factors").items()).collect_vec();
    let count = model.get("factors").at(0).items().len();
    let header = ["term".into(), "weight".into()].into_iter().chain((1..count).map(|at| format!("factor {at}")));
    vec![
        note("the label and the numeric features are standardised"),
        Block::table(header, columns.iter().map(|(name, own)| row(name, own.items()))),
        Block::bars("Weights", columns.iter().map(|(name, own)| (name.clone(), own.at(0).real()))),
    ]
}

fn test(model: Part, scores: Part) -> Vec<Block> {
    if !scores.get("rows").exists() {
        return Vec::new();
    }
    if scores.get("rows").count() == 0 {
        return vec![Block::Warning { text: "no row was held out; raise `--test-fraction`".into() }];
    }
    if scores.get("points").exists() {
        let points = scores.get("points").items().into_iter().map(|point| (point.at(0).real(), point.at(1).real()));
        return vec![figures(scores, model), Block::scatter(points)];
    }
    let entry = |own: Part| ((own.at(0).at(0).text(), own.at(0).at(1).text()), own.at(1).count());
    let (counts, classes) =
        (scores.get("confusion").items().into_iter().map(entry).collect_vec(), model.get("classes").texts());
    let rows = counts.chunk_by(|a, b| a.0.0 == b.0.0).map(|group| {
        let count = |class: &String| grouped(group.iter().filter(|own| own.0.1 == *class).map(|own| own.1).sum());
        once(group[0].0.0.clone()).chain(classes.iter().map(count)).collect()
    });
    vec![
        figures(scores, model),
        Block::table(once("actual \\ predicted").chain(classes.iter().map(|own| &**own)), rows),
    ]
}
