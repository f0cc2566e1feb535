//! From tables to a model: first a survey of the tables, and then the fit.

use itertools::Itertools;
use rw_driver::{Error, Options, Timings};

use crate::database::{Database, elements};
use crate::description::{Column, Description, Kind, Table};
use crate::features::{self, Candidate, Choice, MOST_LEVELS, Omission, Wishes};
use crate::file::Model;
use crate::links::{self, Link, Links};
use crate::losses::Losses;
use crate::module::Module;
use crate::part::{Part, Shape};
use crate::report::Report;
use crate::summary;
use crate::words::{cell, counted, listed, quoted, quoted_list, unknown, wrong_call, wrong_data};

/// An empty list leaves the choice to rw. A column is named as in the join, or as `table.column`.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub module: String,
    pub label: Option<String>,
    pub tables: Vec<String>,
    /// Pairs of `table.column`.
    pub on: Vec<(String, String)>,
    pub features: Vec<String>,
    pub exclude: Vec<String>,
    /// The chance that a row of the fact table is held out.
    pub test_fraction: f64,
    /// The name and the text of each option for the module's `fit`.
    pub settings: Vec<(String, String)>,
}

/// Tables that have been surveyed, and are ready to be fitted.
pub struct Training {
    database: Database,
    description: Description,
    losses: Losses,
    survey: Report,
    program: String,
}

pub struct Fitted {
    pub model: Model,
    pub summary: Report,
    /// Of the survey too.
    pub timings: Timings,
}

impl Training {
    pub fn prepare(request: &Request, options: &Options) -> Result<Training, Error> {
        let module = Module::named(&request.module)?;
        check(request, &module)?;
        // The last value for an option wins.
        let settings = request.settings.iter().rev().unique_by(|(name, _)| name).cloned().sorted().collect_vec();
        let setting = |name: &str| settings.iter().find(|own| own.0 == name).map(|own| own.1.trim());
        let is_list = |name: &str| name == "categorical" && module.has_option(name);
        let literals = settings.iter().filter(|(name, _)| !is_list(name));
        let mut arguments: Vec<_> = literals
            .map(|(name, value)| module.literal(name, value).map(|value| format!("{name} = {value}")))
            .try_collect()?;

        let mut database = Database::open(&table_names(request, options)?, options)?;
        let (fact, label) = fact_table(&database, request)?;
        let mut links = links::find(&database, fact, &request.on, label.as_deref())?;
        if let Some((table, reason)) = links.left_out.first().filter(|_| !request.tables.is_empty()) {
            let (name, fact) = (&database.tables[*table].name, &database.tables[fact].name);
            let help = format!("name its key, as in `--on {fact}.COLUMN={name}.COLUMN`");
            return Err(wrong_data(format!("cannot tell how to join `{name}`: {reason}"), help));
        }

        let all = features::candidates(&database, &links.joined);
        let resolved = |names: &mut dyn Iterator<Item = &str>| -> Result<Vec<String>, Error> {
            names.map(|name| Ok(features::resolve(&database, &all, name)?.name.clone())).collect()
        };
        let wishes = Wishes {
            label: label.clone(),
            features: resolved(&mut request.features.iter().map(|name| &**name))?,
            excluded: resolved(&mut request.exclude.iter().map(|name| &**name))?,
            categorical: resolved(
                &mut setting("categorical").into_iter().flat_map(|names| names.split_terminator(',')),
            )?,
        };
        let choice = features::choose(&database, &module, &links.joined, &all, &wishes)?;
        if choice.features.is_empty() {
            let reasons =
                choice.left_out.iter().map(|(reason, name)| format!("; `{name}`: {}", reason.text())).join("");
            return Err(wrong_data(
                format!("no column is left to be a feature{reasons}"),
                "name some with `--features`",
            ));
        }
        check_settings(&wishes, &choice, setting("centres"))?;
        if request.tables.is_empty() {
            drop_idle_tables(&mut links, &all, &choice);
        }
        let description = Description {
            module: module.name.into(),
            settings: settings.clone(),
            tables: links
                .joined
                .iter()
                .map(|link| described(&database, link, &links.joined, &all, &choice, label.as_deref()))
                .collect(),
            features: choice.features.clone(),
            identifiers: identifiers(&all, &choice, label.as_deref()),
            label,
        };

        let classifies = classifies(&database, fact, &module, description.label.as_deref(), setting("classify"))?;
        if classifies && module.has_option("classify") && setting("classify").is_none() {
            arguments.push("classify = true".into());
        }
        if !wishes.categorical.is_empty() {
            arguments.push(format!("categorical = {}", quoted_list(&wishes.categorical)));
        }
        let features = description.features.iter().filter(|_| !module.keeps_incomplete_rows()).map(|own| &*own.name);
        let needed = description.label.as_deref().into_iter().chain(features).collect_vec();
        let losses = Losses::count(&database, &description, &links.joined, &needed)?;
        let survey = summary::survey(&database, &description, &links, &choice, &losses);

        let aliases = links.joined.iter().map(|link| database.tables[link.table].alias.clone()).collect_vec();
        let is_tested = request.test_fraction > 0.0;
        if is_tested {
            // Facts are split before the join, so that no copies of one land on both sides. A draw depends on its place
            // in the source, so the split has a source of its own, and is the same for every model.
            database.define(&format!(
                "use std.stats\nlet parts = stats.split({}, {:?})",
                aliases[0], request.test_fraction
            ))?;
        }
        let program = program(&module, &description, &aliases, &arguments, is_tested.then_some(classifies));
        Ok(Training { database, description, losses, survey, program })
    }

    /// The keys, the features, and the rows that were lost or multiplied.
    pub fn survey(&self) -> &Report {
        &self.survey
    }

    /// The tables that are joined.
    pub fn tables(&self) -> Vec<String> {
        self.description.table_names()
    }

    pub fn fit(&self) -> Result<Fitted, Error> {
        self.losses.check(&self.description)?;
        let outcome = self.database.run(&self.program)?;
        let (shapes, values): (Vec<_>, _) =
            (outcome.ty.fields().map(Shape::of).try_collect()?, elements(&outcome.value));
        let part = |at: usize| Part::new(&values[at], &shapes[at]);
        let summary = summary::of_model(&self.description, part(0), part(1));
        let model = Model { description: self.description.clone(), shape: shapes[0].clone(), value: values[0].clone() };
        Ok(Fitted { model, summary, timings: self.database.spent() })
    }

    /// The survey and the summary, as one self-contained web page.
    pub fn page(&self, fitted: &Fitted) -> String {
        Report::page(&summary::title(&self.description), &[&fitted.summary, &self.survey])
    }
}

fn check(request: &Request, module: &Module) -> Result<(), Error> {
    let name = module.name;
    Err(match (module.has_label, &request.label) {
        (true, None) => wrong_call(format!("{name} needs a label"), "name the column to predict with `--label`"),
        (false, Some(_)) => {
            wrong_call(format!("{name} takes no label"), "choose its table with `--tables`, and leave out `--label`")
        }
        (false, None) if request.test_fraction != 0.0 => {
            wrong_call(format!("{name} has no label to test against"), "leave out `--test-fraction`")
        }
        _ if !(0.0..1.0).contains(&request.test_fraction) => wrong_call(
            format!("the test fraction cannot be {}", request.test_fraction),
            "give at least 0 and less than 1, as in 0.2",
        ),
        _ => return Ok(()),
    })
}

/// Refuses the options that do not suit the features, which `fit` would pass over.
fn check_settings(wishes: &Wishes, choice: &Choice, centres: Option<&str>) -> Result<(), Error> {
    let features = choice.features.iter().map(|own| &own.name).collect_vec();
    if let Some(name) = wishes.categorical.iter().find(|name| !features.contains(name)) {
        let help = match wishes.label.as_ref() == Some(name) {
            true => "it is the label, which trees take as a class with `--set classify=true`".into(),
            false => format!("the features are {}", listed(&features)),
        };
        return Err(wrong_call(format!("`categorical` names `{name}`, which is not a feature"), help));
    }
    let centres: Vec<Vec<f64>> = centres.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    centres.iter().find(|centre| centre.len() != features.len()).map_or(Ok(()), |centre| {
        let help = format!("give one for each feature, in the order {}", listed(&features));
        Err(wrong_call(format!("a centre has {}", counted(centre.len() as u64, "number")), help))
    })
}

fn table_names(request: &Request, options: &Options) -> Result<Vec<String>, Error> {
    if !request.tables.is_empty() {
        return Ok(request.tables.iter().map(|name| name.trim().to_owned()).unique().collect());
    }
    let (folder, help) = (
        &options.locations.folder,
        "give the folder of the tables with `--data DIR`, or one table with `--table NAME=PATH`",
    );
    // Reading it as a folder refuses a single file, which `tables_at` would take.
    let found = folder.read_dir().and_then(|_| rw_data::tables_at(folder));
    let found = found
        .map_err(|cause| wrong_call(format!("cannot look for tables in `{}`: {cause}", folder.display()), help))?;
    let names = options.locations.files.iter().cloned().chain(found).map(|(name, _)| name).unique().collect_vec();
    if names.is_empty() {
        Err(wrong_call(format!("there are no tables in `{}`", folder.display()), help))
    } else {
        Ok(names)
    }
}

/// The table with the label, and the label's name there. Of several, it is the first that was named, or else the largest.
fn fact_table(database: &Database, request: &Request) -> Result<(usize, Option<String>), Error> {
    let holders = database.tables.iter().enumerate().filter_map(|(at, table)| match &request.label {
        Some(label) if table.has(label) => Some((at, Some(label.clone()))),
        Some(label) => Some((at, Some(table.qualified(label)?.to_owned()))),
        None => Some((at, None)),
    });
    let found = holders
        .min_by_key(|&(at, _)| std::cmp::Reverse(if request.tables.is_empty() { database.tables[at].rows } else { 0 }));
    let columns = database.tables.iter().flat_map(|table| &table.columns).map(|(name, _)| &**name);
    let (fact, label) =
        found.ok_or_else(|| unknown("column", request.label.as_deref().unwrap_or_default(), columns))?;
    if database.tables[fact].rows == 0 {
        return Err(wrong_data(
            format!("table `{}` has no rows", database.tables[fact].name),
            "a model needs rows to learn from",
        ));
    }
    Ok((fact, label))
}

/// Whether the label is a class. It fails if the module cannot take it.
fn classifies(
    database: &Database,
    fact: usize,
    module: &Module,
    label: Option<&str>,
    setting: Option<&str>,
) -> Result<bool, Error> {
    let (Some(label), table) = (label, &database.tables[fact]) else { return Ok(false) };
    let kind = table
        .kind(label)
        .ok_or_else(|| wrong_data(format!("the label `{label}` holds lists or records"), "choose another"))?;
    let is_asked = setting.map_or(kind == Kind::Bool, |text| text == "true");
    if !module.always_classifies() && !(module.has_option("classify") && (is_asked || !kind.is_number())) {
        let message = format!("{} predicts a number, but the label `{label}` is {}", module.name, kind.ty());
        let help = "classes are for logistic, svm, naive_bayes, tree, forest and boost";
        return if kind.is_number() { Ok(false) } else { Err(wrong_data(message, help)) };
    }
    let classes =
        database.counts([format!("[len(set({0} for x in {1} if {0} is not null))]", cell(label), table.alias)])?[0][0];
    if classes > MOST_LEVELS {
        let message = format!(
            "the label `{label}` has {}, and there can be at most {MOST_LEVELS} classes",
            counted(classes, "value")
        );
        return Err(wrong_data(message, "numbers are for linear, glm, fm, tree, forest and boost"));
    }
    Ok(true)
}

/// A table that gives no feature, and leads to none, could only lose rows.
fn drop_idle_tables(links: &mut Links, all: &[Candidate], choice: &Choice) {
    let gives_feature = |table| {
        all.iter().any(|own| own.table == table && choice.features.iter().any(|feature| feature.name == own.name))
    };
    for at in (1..links.joined.len()).rev() {
        let Link { table, is_stated, .. } = links.joined[at];
        if !is_stated && !gives_feature(table) && links.joined.iter().all(|link| link.parent != table) {
            links.joined.remove(at);
            links.left_out.insert(0, (table, "it gives no feature".into()));
        }
    }
}

fn described(
    database: &Database,
    link: &Link,
    links: &[Link],
    all: &[Candidate],
    choice: &Choice,
    label: Option<&str>,
) -> Table {
    let name_of = |table, source: &String| {
        let found = all.iter().find(|own| own.table == table && own.source == *source);
        found.unwrap_or_else(|| unreachable!("a key is a column of its table")).name.clone()
    };
    let is_used = |own: &&Candidate| {
        link.joins_on(&own.source, links)
            || label == Some(&own.name)
            || choice.features.iter().any(|feature| feature.name == own.name)
    };
    let columns = all.iter().filter(|own| own.table == link.table).filter(is_used);
    Table {
        name: database.tables[link.table].name.clone(),
        columns: columns
            .filter_map(|own| Some(Column { name: own.name.clone(), source: own.source.clone(), kind: own.kind? }))
            .collect(),
        key: link.key.iter().map(|(theirs, ours)| (name_of(link.parent, theirs), name_of(link.table, ours))).collect(),
    }
}

fn identifiers(all: &[Candidate], choice: &Choice, label: Option<&str>) -> Vec<String> {
    let identifies = |own: &Candidate| {
        own.is_key
            || features::is_named_as_identifier(own)
            || choice.left_out.contains(&(Omission::Identifier, own.name.clone()))
    };
    let of_facts = all.iter().filter(|own| own.table == all[0].table && label != Some(&own.name));
    of_facts.filter(|own| identifies(own)).map(|own| own.name.clone()).collect()
}

/// It gives the model, and its scores on the test rows. `test` says whether those are of classes, if there are any.
fn program(
    module: &Module,
    description: &Description,
    aliases: &[String],
    arguments: &[String],
    test: Option<bool>,
) -> String {
    let rows = |facts: &str| {
        let tables = [&[facts.to_owned()], &aliases[1..]].concat();
        format!("[{} for x in {}]", description.model_row(), description.join(&tables))
    };
    let (name, label) = (module.name, description.label.as_deref().map(quoted));
    let features = quoted_list(description.features.iter().map(|feature| &feature.name));
    let arguments = [&features].into_iter().chain(&label).chain(arguments).join(", ");
    let training = rows(if test.is_some() { "parts.train" } else { &aliases[0] });
    let scores = match (test, label) {
        (Some(classifies), Some(label)) => {
            let given =
                format!("drop_nulls({}, [{label}]), {label}, x => {name}.predict(model, x)", rows("parts.test"));
            match classifies {
                false => format!("number_scores({given})"),
                true if !module.has_probabilities => format!("class_scores({given})"),
                true => format!("chance_scores({given}, model.classes, x => {name}.probabilities(model, x))"),
            }
        }
        _ => "false".into(),
    };
    let prelude = include_str!("scores.rw");
    format!(
        "use std.{name}\n{prelude}\ndo {{\nlet Q = {training}\nlet model = {name}.fit(Q, {arguments})\n(model, {scores})\n}}"
    )
}
