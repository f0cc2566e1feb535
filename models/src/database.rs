//! Tables that are decoded once, and the programs that run on them.

use std::sync::{Mutex, PoisonError};

use itertools::Itertools;
use rw_driver::{Error, Options, Outcome, Source, Timings, Workspace, on_big_stack};
use rw_ir::Value;

use crate::description::Kind;
use crate::words::unknown;

pub struct Database {
    workspace: Workspace,
    pub tables: Vec<Input>,
    spent: Mutex<Timings>,
}

pub struct Input {
    pub name: String,
    /// What programs call it, since its name may be any text.
    pub alias: String,
    pub rows: u64,
    /// A list or a record has no kind.
    pub columns: Vec<(String, Option<Kind>)>,
}

impl Input {
    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|(own, _)| own == column)
    }

    pub fn kind(&self, column: &str) -> Option<Kind> {
        self.columns.iter().find(|(own, _)| own == column)?.1
    }

    /// The column that `table.column` names, if it is of this table.
    pub fn qualified<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(&*self.name)?.strip_prefix('.').filter(|column| self.has(column))
    }
}

impl Database {
    pub fn open(names: &[String], given: &Options) -> Result<Database, Error> {
        let alias = |name: &String| {
            let position = names.iter().position(|own| own == name);
            position
                .map(|at| format!("table_{at}"))
                .ok_or_else(|| unknown("table in use named", name, names.iter().map(|own| &**own)))
        };
        let mut options = given.clone();
        for (name, _) in &given.locations.files {
            alias(name)?;
        }
        let scopes = options.locations.settings.iter_mut().filter_map(|(name, _)| name.as_mut());
        for name in scopes.chain(options.assumed_rows.iter_mut().map(|(name, _)| name)) {
            *name = alias(name)?;
        }
        let file = |name| Ok::<_, Error>((alias(name)?, given.locations.find(name)?));
        options.locations.files = names.iter().map(file).try_collect()?;
        let unopened = |(name, (alias, _)): (&String, &(String, _))| Input {
            name: name.clone(),
            alias: alias.clone(),
            rows: 0,
            columns: Vec::new(),
        };
        let tables = names.iter().zip(&options.locations.files).map(unopened).collect();
        let mut database = Database { workspace: Workspace::new(options), tables, spent: Mutex::default() };

        let start = std::time::Instant::now();
        database.define(&database.tables.iter().map(|table| format!("table {}\n", table.alias)).join(""))?;
        for table in &mut database.tables {
            if let Some(open) = on_big_stack(|| database.workspace.table(&table.alias.as_str().into()))?? {
                table.rows = open.rows;
                table.columns =
                    open.schema.columns.iter().map(|own| (own.name.to_string(), Kind::of(&own.ty))).collect();
            }
        }
        database.spent = Mutex::new(Timings { load: start.elapsed().as_secs_f64(), ..Timings::default() });
        Ok(database)
    }

    /// Adds a table that is not the user's.
    pub fn attach(&mut self, name: &str, file: &std::path::Path) -> Result<(), Error> {
        self.workspace.options.locations.files.push((name.into(), file.into()));
        self.define(&format!("table {name}"))
    }

    /// Adds statements that all later programs can use.
    pub fn define(&mut self, statements: &str) -> Result<(), Error> {
        let outcome = on_big_stack(|| self.workspace.add(&Source::new("definitions", statements)))?;
        outcome.map(drop).map_err(|error| self.without_source(error))
    }

    /// No run leaves a trace, so the draws of one do not depend on which came before it.
    pub fn run(&self, program: &str) -> Result<Outcome, Error> {
        let mut workspace = self.workspace.clone();
        let outcome = on_big_stack(|| {
            let result = workspace.add(&Source::new("program", program))?;
            workspace.run(&result.expect("a generated program ends in its result"))
        })?;
        let outcome = outcome.map_err(|error| self.without_source(error))?;
        *self.spent.lock().unwrap_or_else(PoisonError::into_inner) += outcome.timings;
        Ok(outcome)
    }

    /// The values of some expressions, each a list of counts, from one program.
    pub fn counts(&self, lists: impl IntoIterator<Item = String>) -> Result<Vec<Vec<u64>>, Error> {
        let lists = lists.into_iter().join(",\n");
        if lists.is_empty() {
            return Ok(Vec::new());
        }
        Ok(counts_in(&self.run(&format!("[{lists}]"))?.value))
    }

    pub fn spent(&self) -> Timings {
        *self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The user wrote no program, so a message points into none, and has the tables' own names.
    fn without_source(&self, mut error: Error) -> Error {
        for diagnostic in &mut error.diagnostics {
            diagnostic.labels.clear();
            for text in std::iter::once(&mut diagnostic.title).chain(&mut diagnostic.help) {
                // From the last, so that `table_1` is not found in `table_10`.
                self.tables.iter().rev().for_each(|table| *text = text.replace(&table.alias, &table.name));
            }
        }
        error
    }
}

/// The elements of a list, or the fields of a tuple or a record.
pub fn elements(value: &Value) -> &[Value] {
    match value {
        Value::List(elements) => elements,
        Value::Fields(fields) => fields,
        _ => &[],
    }
}

pub fn counts_in(lists: &Value) -> Vec<Vec<u64>> {
    let count = |value: &Value| if let Value::Int(count) = value { count.unsigned_abs() } else { 0 };
    elements(lists).iter().map(|list| elements(list).iter().map(count).collect()).collect()
}
