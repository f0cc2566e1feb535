//! The modules of `std` that fit a model, and their options, as their source gives them.

use rw_driver::{Error, standard_modules};
use rw_ir::FileId;
use rw_syntax::ast::{Parameter, PatternKind, StatementKind};

use crate::words::{quoted, unknown, wrong_call};

#[derive(Clone, Debug)]
pub struct Module {
    pub name: &'static str,
    pub has_label: bool,
    /// The name of each option of `fit`, and the text of its default.
    pub options: Vec<(String, &'static str)>,
    pub(crate) has_probabilities: bool,
}

impl Module {
    pub fn names() -> impl Iterator<Item = &'static str> {
        standard_modules().filter(|(_, text)| text.contains("\nfn fit(")).map(|(name, _)| name)
    }

    pub fn named(name: &str) -> Result<Module, Error> {
        let found = standard_modules().find(|&(own, _)| own == name).and_then(|(name, text)| Module::read(name, text));
        found.ok_or_else(|| unknown("model", name, Module::names().map(|name| -> &str { name })))
    }

    fn read(name: &'static str, text: &'static str) -> Option<Module> {
        let statements = rw_syntax::parse(FileId::default(), text).ok()?.statements;
        let function = |wanted: &str| {
            statements.iter().find_map(|statement| match &statement.kind {
                StatementKind::Function { name, function } if &*name.name == wanted => Some(function),
                _ => None,
            })
        };
        let name_of = |parameter: &Parameter| match &parameter.pattern.kind {
            PatternKind::Name(name) => Some(name.to_string()),
            _ => None,
        };
        let option = |parameter: &Parameter| {
            let span = parameter.default.as_ref()?.span;
            Some((name_of(parameter)?, &text[span.start as usize..span.end as usize]))
        };
        let parameters = &function("fit")?.parameters;
        Some(Module {
            name,
            has_label: parameters.iter().filter_map(name_of).any(|name| name == "label"),
            options: parameters.iter().filter_map(option).collect(),
            has_probabilities: function("probabilities").is_some(),
        })
    }

    pub(crate) fn has_option(&self, name: &str) -> bool {
        self.options.iter().any(|(own, _)| own == name)
    }

    /// Trees, which bin their features, have a bin for missing values.
    pub(crate) fn keeps_incomplete_rows(&self) -> bool {
        self.has_option("bins")
    }

    pub(crate) fn always_classifies(&self) -> bool {
        matches!(self.name, "logistic" | "svm" | "naive_bayes")
    }

    pub(crate) fn takes_only_levels(&self) -> bool {
        self.name == "chow_liu"
    }

    pub(crate) fn takes_levels(&self) -> bool {
        self.has_option("categorical") || self.takes_only_levels()
    }

    /// The field of a model that has, for each categorical feature, a dictionary whose keys are its levels.
    pub(crate) fn levels_field(&self) -> &'static str {
        match self.name {
            "chow_liu" => "counts",
            "naive_bayes" => "chances",
            _ if self.keeps_incomplete_rows() => "binning.levels",
            _ => "coding.levels",
        }
    }

    /// What `predict` makes of a value that is missing or a new level.
    pub(crate) fn outcome_of_unknown(&self, is_level: bool) -> &'static str {
        match self.name {
            "chow_liu" => "counts as a level that had no rows",
            "naive_bayes" => "says nothing of the class",
            _ if self.keeps_incomplete_rows() => {
                "goes the way of missing values in training, or else with the greater number of rows"
            }
            _ if !is_level => "counts as the training mean",
            "fm" => "has no effect",
            _ => "gets the mean effect of the levels in training",
        }
    }

    /// An option's value as rw source. The default shows what kind of value it takes.
    pub(crate) fn literal(&self, option: &str, value: &str) -> Result<String, Error> {
        let Some(&(_, default)) = self.options.iter().find(|(own, _)| own == option) else {
            return Err(unknown(&format!("{} option", self.name), option, self.options.iter().map(|(own, _)| &**own)));
        };
        let value = value.trim();
        let (expected, literal) = match default {
            "true" | "false" => ("`true` or `false`", value.parse::<bool>().ok().map(|truth| truth.to_string())),
            "null" => {
                let rows = serde_json::from_str::<Vec<Vec<f64>>>(value).ok().filter(|rows| !rows.is_empty());
                ("lists of numbers, as in [[0, 1], [2, 3]]", rows.map(|rows| format!("{rows:?}")))
            }
            _ if default.starts_with('"') => return Ok(quoted(value)),
            _ if default.parse::<f64>().is_ok() && default.parse::<i64>().is_err() => {
                let real = value.parse::<f64>().ok().filter(|real| (0.0..f64::INFINITY).contains(real));
                ("a number that is not negative", real.map(rw_ir::print::real))
            }
            _ => ("a whole number from 1", value.parse::<i64>().ok().filter(|&n| n > 0).map(|n| n.to_string())),
        };
        let refusal = || {
            wrong_call(
                format!("`{option}` cannot be `{value}`"),
                format!("it takes {expected}; its default is {default}"),
            )
        };
        literal.ok_or_else(refusal)
    }
}
