//! Tables and modules for a program to use, and ways to run it.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use rw_data::output::{Format, render};
use rw_data::{Locations, Tables};
use rw_ir::{ColumnId, Inputs, Name, Program, Schema, Type};
use rw_syntax::{Diagnostic, Error, Host, HostError, ModulePath, ModuleSource, Sources, elaborate};

/// The table `t`, which every world has.
const T: &str = "k,name,a,b,gaps\n1,x,1,0.5,\n2,y,2,1.5,10\n1,z,4,2.5,\n";

#[derive(Clone, Default)]
pub struct World {
    /// CSV files and modules, by file name.
    files: HashMap<String, String>,
    params: Vec<(String, String)>,
    seed: u64,
}

struct Files<'a> {
    world: &'a World,
    /// Written and opened when the first table is asked for.
    tables: Option<(Tables, tempfile::TempDir)>,
}

impl Host for Files<'_> {
    fn table(&mut self, name: &str, declared: &[(Name, Type)]) -> Result<Schema, HostError> {
        let file = format!("{name}.csv");
        let Some(text) = self.world.files.get(&file).map(String::as_str).or((name == "t").then_some(T)) else {
            return Err(HostError { message: format!("there is no {file}"), help: Some("give its file".into()) });
        };
        let (tables, folder) = self.tables.get_or_insert_with(|| {
            let folder = tempfile::tempdir().unwrap();
            let locations = Locations::folder(folder.path());
            (Tables::new(locations, Vec::new(), NonZeroUsize::MIN).unwrap(), folder)
        });
        std::fs::write(folder.path().join(file), text).unwrap();
        tables.open(name, declared).map_err(|error| HostError { message: error.message, help: error.help })
    }

    fn module(&mut self, path: &ModulePath, _: &str) -> Result<ModuleSource, HostError> {
        let name = match path {
            ModulePath::File(file) => file.to_string(),
            ModulePath::Library(parts) => parts.join("/") + ".rw",
        };
        let text =
            self.world.files.get(&name).ok_or(HostError { message: format!("there is no {name}"), help: None })?;
        Ok(ModuleSource { name, text: text.clone() })
    }

    fn read(&mut self, columns: &[ColumnId]) -> Option<Box<dyn Inputs + '_>> {
        Some(Box::new(self.tables.as_ref()?.0.load(columns.iter().copied()).ok()?))
    }

    fn seed(&self) -> u64 {
        self.world.seed
    }
}

impl World {
    pub fn file(mut self, name: &str, text: &str) -> World {
        self.files.insert(name.into(), text.into());
        self
    }

    pub fn set(mut self, name: &str, value: &str) -> World {
        self.params.push((name.into(), value.into()));
        self
    }

    pub fn seed(self, seed: u64) -> World {
        World { seed, ..self }
    }

    fn open(&self, text: &str) -> Result<(Program, Sources, Files<'_>), String> {
        let (mut sources, mut files) = (Sources::new(), Files { world: self, tables: None });
        let main = sources.add("main.rw", text);
        match elaborate(&mut sources, main, &mut files, &self.params) {
            Ok(program) => Ok((program, sources, files)),
            Err(Error::Program(errors)) => Err(errors.iter().map(|error| sources.render(error, false)).collect()),
            Err(Error::Usage(error)) => Err(format!("(a wrong call) {}", sources.render(&error, false))),
        }
    }

    #[track_caller]
    pub fn program(&self, text: &str) -> Program {
        self.open(text).unwrap_or_else(|error| panic!("{error}")).0
    }

    /// The result as JSON, or the rendered error.
    pub fn run(&self, text: &str) -> Result<String, String> {
        let (program, sources, mut files) = self.open(text)?;
        let inputs = files.read(&program.columns()).unwrap_or(Box::new(rw_interp::NoInputs));
        match rw_interp::run(&program, &*inputs) {
            Ok(value) => Ok(render(&value, program.result_type(), Format::Json).trim_end().into()),
            Err(failure) => {
                let error = Diagnostic::error(failure.message()).label(failure.span, "the run stopped here");
                Err(sources.render(&error.maybe_help(failure.help()), false))
            }
        }
    }

    /// Checks a result. Reals may differ by rounding, but are never taken for ints.
    #[track_caller]
    pub fn gives(&self, text: &str, expected: &str) {
        let found = self.run(text).unwrap_or_else(|error| panic!("{text}\n{error}"));
        let [a, b] = [&*found, expected].map(|json| serde_json::from_str(json).unwrap());
        assert!(agree(&a, &b), "{text}\ngives {found}\n  not {expected}");
    }

    #[track_caller]
    pub fn fails(&self, text: &str, words: &str) {
        let error = self.run(text).expect_err(text);
        assert!(error.lines().next().is_some_and(|title| title.contains(words)), "{text}\n{error}");
    }
}

fn agree(a: &serde_json::Value, b: &serde_json::Value) -> bool {
    use serde_json::Value::{Array, Object};
    match (a, b) {
        (Array(a), Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b)),
        (Object(a), Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| agree(a, b)))
        }
        _ if a.is_f64() && b.is_f64() => a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| (a - b).abs() < 1e-12),
        _ => a == b,
    }
}

#[track_caller]
pub fn gives(text: &str, expected: &str) {
    World::default().gives(text, expected);
}

#[track_caller]
pub fn fails(text: &str, words: &str) {
    World::default().fails(text, words);
}
