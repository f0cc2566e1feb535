//! A stored model applied to each row of a fact table.

use itertools::Itertools;
use rw_driver::{Error, Options, Outcome};

use crate::database::{Database, counts_in, elements};
use crate::description::{Column, Description, Kind, Table};
use crate::file::Model;
use crate::module::Module;
use crate::part::Part;
use crate::stored;
use crate::words::{all_present, cell, counted, is_not_finite, key_of, listed, quoted, unused, wrong_data};

pub struct Predicted {
    /// One for each row of the fact table, in its order: its keys, and what the model says.
    pub rows: Outcome,
    /// How many rows had dangling or repeated keys, missing values or new levels, and what became of them.
    pub notes: Vec<String>,
}

/// A number of rows to tell of, unless it is 0: the expression that counts them, and what is true of them.
type Tally = (String, String);

impl Model {
    pub fn predict(&self, options: &Options) -> Result<Predicted, Error> {
        let module = Module::named(&self.description.module)?;
        let mut description = self.description.clone();
        let mut database = Database::open(&self.tables(), options)?;
        declare_columns(&mut database, &mut description)?;
        let copied = copy_identifiers(&database, &mut description);

        let mut file = tempfile::Builder::new().suffix(".arrow").tempfile()?;
        stored::write(&self.value, &self.shape, file.as_file_mut())?;
        database.attach("stored", file.path())?;

        let (join, mut tallies) = left_join(&database, &description);
        tallies.extend(unknown_values(&module, &description));
        let (usable_row, unusable) = without_unusable_numbers(&module, &description);
        tallies.extend(unusable);
        let mut fields = copied.iter().map(|(shown, name)| (shown.clone(), cell(name))).collect_vec();
        if fields.is_empty() {
            fields.push(("row".into(), "i + 1".into()));
        }
        for (name, value) in self.answers(&module) {
            fields.push((unused(name, |name| fields.iter().any(|own| own.0 == name)), value));
        }
        let outcome = database.run(&format!(
            "use std.{}\ndo {{\nlet model = {}\n{join}\n([{{{}}} for i, x in enumerate(Q) let seen = do {{ let x = {usable_row}; {} }}], [[{}]])\n}}",
            module.name,
            stored::restored("stored[0]._0", &self.shape),
            fields.iter().map(|(name, value)| format!("{} = {value}", quoted(name))).join(", "),
            description.model_row(),
            tallies.iter().map(|(count, _)| count).join(", "),
        ))?;
        let (values, ty) = (elements(&outcome.value), outcome.ty.field(0).expect("the program gives a pair").clone());
        let told = counts_in(&values[1]).concat().into_iter().zip(tallies).filter(|&(count, _)| count > 0);
        let notes = told.map(|(count, (_, fact))| format!("in {}, {fact}", counted(count, "row"))).collect();
        Ok(Predicted { rows: Outcome { value: values[0].clone(), ty, timings: database.spent() }, notes })
    }

    /// The tables that `predict` reads.
    pub fn tables(&self) -> Vec<String> {
        self.description.table_names()
    }

    /// The name of each column of predictions, and its value for the row `seen`.
    fn answers(&self, module: &Module) -> Vec<(String, String)> {
        let model = Part::new(&self.value, &self.shape);
        let call = |function| format!("{}.{function}(model, seen)", module.name);
        let named = |name: &str| (name.to_owned(), call("predict"));
        match module.name {
            "kmeans" => vec![named("cluster")],
            "chow_liu" => vec![named("log_probability")],
            "svm" => vec![named("prediction"), ("margin".into(), call("margin"))],
            "pca" => {
                let component = |at| (format!("component_{}", at + 1), format!("{}[{at}]", call("predict")));
                (0..model.get("components").items().len()).map(component).collect()
            }
            _ => {
                let chance = |(at, class)| (format!("probability_{class}"), format!("{}[{at}]", call("probabilities")));
                [named("prediction")]
                    .into_iter()
                    .chain(model.get("classes").texts().into_iter().enumerate().map(chance))
                    .collect()
            }
        }
    }
}

/// Reads each column as in training, whatever the new file suggests. But any may have missing values, a feature that was
/// an int may be a real, and the label is not needed.
fn declare_columns(database: &mut Database, description: &mut Description) -> Result<(), Error> {
    let keys =
        description.tables.iter().flat_map(|table| table.own_key().chain(table.parent_key())).cloned().collect_vec();
    let mut declarations = String::new();
    for (table, input) in description.tables.iter_mut().zip(&database.tables) {
        table.columns.retain(|column| keys.contains(&column.name) || description.label.as_ref() != Some(&column.name));
        let absent =
            table.columns.iter().map(|column| &column.source).filter(|source| !input.has(source)).collect_vec();
        if !absent.is_empty() {
            let help = format!("its columns are {}", listed(input.columns.iter().map(|(name, _)| name)));
            return Err(wrong_data(
                format!("table `{}` lacks {}, which the model needs", table.name, listed(absent)),
                help,
            ));
        }
        let declared = |column: &Column| {
            let is_measure = description.features.iter().any(|own| own.name == column.name && !own.categorical)
                && !keys.contains(&column.name);
            let kind = if column.kind == Kind::Int && is_measure { Kind::Real } else { column.kind };
            format!("{}: {}?", quoted(&column.source), kind.ty())
        };
        declarations += &format!("table {} {{ {} }}\n", input.alias, table.columns.iter().map(declared).join(", "));
    }
    database.define(&declarations)
}

/// Takes into the join those identifiers that the new fact table has. Gives the name of each there, after its own.
fn copy_identifiers(database: &Database, description: &mut Description) -> Vec<(String, String)> {
    let mut copied = Vec::new();
    for source in description.identifiers.clone() {
        if let Some(kind) = database.tables[0].kind(&source) {
            let name = unused_in(description, &source);
            copied.push((source.clone(), name.clone()));
            description.tables[0].columns.push(Column { name, source, kind });
        }
    }
    copied
}

fn unused_in(description: &Description, name: &str) -> String {
    unused(name.into(), |name| description.tables.iter().flat_map(|table| &table.columns).any(|own| own.name == name))
}

/// Statements that define `Q`, in which each fact has its first match in each table, or else missing values.
fn left_join(database: &Database, description: &Description) -> (String, Vec<Tally>) {
    let mut statements = format!("let Q = {}\n", description.tables[0].renamed(&database.tables[0].alias));
    let mut tallies = Vec::new();
    for (at, (table, input)) in description.tables.iter().zip(&database.tables).enumerate().skip(1) {
        let copies = unused_in(description, &format!("copies {at} "));
        statements +=
            &format!("let Q = {}\n", table.joined("left_join", "Q", &first_of_each_key(table, &input.alias, &copies)));
        let (key, name, copies) = (listed(table.parent_key()), &table.name, cell(&copies));
        tallies.push((
            format!("sum({copies} is null for x in Q)"),
            format!("the key {key} has no match in `{name}`, whose columns count as missing"),
        ));
        tallies.push((
            format!("sum({copies} > 1 for x in Q)"),
            format!("the key {key} has several matches in `{name}`, of which the first is used"),
        ));
    }
    (statements, tallies)
}

/// The field `copies` says how many rows have the key.
fn first_of_each_key(table: &Table, alias: &str, copies: &str) -> String {
    let (key, present) = (key_of(table.own_key()), all_present(table.own_key()));
    format!(
        "do {{ let rows = [x for x in {} if {present}]
          let (first, counts) = (min(({{{key}: i}} for i, x in enumerate(rows)), default = {{}}), sum({{{key}: 1}} for x in rows))
          [{{...x, {} = counts[{key}]}} for i, x in enumerate(rows) if first[{key}] == i] }}",
        table.renamed(alias),
        quoted(copies),
    )
}

fn unknown_values(module: &Module, description: &Description) -> Vec<Tally> {
    let mut tallies = Vec::new();
    for feature in &description.features {
        let (name, value, outcome) =
            (&feature.name, cell(&feature.name), module.outcome_of_unknown(feature.categorical));
        tallies.push((format!("sum({value} is null for x in Q)"), format!("`{name}` is missing, and {outcome}")));
        if feature.categorical {
            let levels = format!("model.{}[{}]", module.levels_field(), quoted(name));
            let count = format!("sum(string({value}) not in {levels} for x in Q if {value} is not null)");
            tallies.push((count, format!("`{name}` has a level that training did not see, and {outcome}")));
        }
    }
    tallies
}

/// The row `x`, in which a number that the model cannot take is missing. Only trees can place an infinite one.
fn without_unusable_numbers(module: &Module, description: &Description) -> (String, Vec<Tally>) {
    let (mut fields, mut tallies) = (String::new(), Vec::new());
    for Column { name, .. } in description.measures().filter(|own| matches!(own.kind, Kind::Int | Kind::Real)) {
        let (value, outcome) = (cell(name), module.outcome_of_unknown(false));
        let (test, fault) = match module.keeps_incomplete_rows() {
            true => (format!("is_nan({value} ?? 0.0)"), "`nan`"),
            false => (is_not_finite(name), "`nan` or infinite"),
        };
        fields += &format!(", {} = if {test} then null else {value}", quoted(name));
        tallies.push((format!("sum({test} for x in Q)"), format!("`{name}` is {fault}, and {outcome}")));
    }
    (format!("{{...x{fields}}}"), tallies)
}
