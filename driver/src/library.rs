//! Runs a library from [`compile`](crate::compile) on tables in files, as a C program would call it.

use std::ffi::{CStr, CString, c_char};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use rw_data::Tables;
use rw_data::exchange::Exported;
use rw_ir::{ColumnId, ColumnSchema, Inputs, Schema, TableId};
use rw_library::{Description, FORMATS, Outcome, Table, VERSION};
use rw_linker::{DESCRIPTION_SYMBOL, RUN_SYMBOL, VERSION_SYMBOL};

use crate::session::check_table_names;
use crate::timings::Stopwatch;
use crate::{Backend, Blame, Error, Format, Options, Timings, on_big_stack};

type Run = unsafe extern "C" fn(*const Table, usize, usize) -> *mut Outcome;

pub struct Library {
    description: Description,
    run: Run,
    _code: libloading::Library,
}

impl Library {
    /// Whether a file holds machine code. A pipe is not read.
    pub fn is_at(path: &Path) -> bool {
        let mut start = [0; 4];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == *b"\x7fELF"
    }

    /// # Safety
    /// Loading a library runs its code, so the file must be one to trust.
    pub unsafe fn open(path: &Path) -> Result<Library, Error> {
        // SAFETY: as the caller promises.
        unsafe { Library::load(path) }.map_err(|cause| {
            let help = "make a shared library with `rw compile PROGRAM -o NAME.so`".into();
            Error::new(Blame::Call, format!("cannot run the library {}: {cause}", path.display()), Some(help))
        })
    }

    /// # Safety
    /// As for [`Library::open`].
    unsafe fn load(path: &Path) -> Result<Library, Box<dyn std::error::Error>> {
        // SAFETY: the file is trusted. If it has this version, it has the symbols with these types.
        unsafe {
            // A bare name would be looked for among the system's libraries.
            let code = libloading::Library::new(std::path::absolute(path)?)
                .map_err(|error| std::error::Error::source(&error).unwrap_or(&error).to_string())?;
            let text = |symbol: &str| {
                let address = code.get::<*const c_char>(symbol).map_err(|_| "it was not made by rw")?;
                Ok::<_, &str>(CStr::from_ptr(*address).to_string_lossy())
            };
            let version = text(VERSION_SYMBOL)?;
            if version != VERSION {
                return Err(format!("it was made by rw {version}, and this is rw {VERSION}").into());
            }
            let description = Description::from_json(text(DESCRIPTION_SYMBOL)?.as_bytes())?;
            Ok(Library { description, run: **code.get::<*const Run>(RUN_SYMBOL)?, _code: code })
        }
    }

    /// Gives the result as text, ending in a newline.
    pub fn run(&self, options: &Options, format: Format) -> Result<(String, Timings), Error> {
        check_nothing_to_compile(options)?;
        let names: Vec<_> = self.description.tables().map(|(_, name)| name).collect();
        check_table_names(&names, options)?;
        on_big_stack(|| {
            let mut stopwatch = Stopwatch::start();
            let mut tables = Tables::new(options.locations.clone(), options.nulls.clone(), options.threads)?
                .limited(options.memory_limit.0)
                .watched(&options.control);
            let mut schemas = Vec::new();
            for (table, name) in self.description.tables() {
                let declared: Vec<_> =
                    self.description.columns(table).map(|column| (column.name.clone(), column.ty.clone())).collect();
                schemas.push((table, tables.open(name, &declared)?));
            }
            let loaded =
                tables.load(schemas.iter().flat_map(|(table, schema)| self.read(*table, schema)).map(|(id, _)| id))?;
            let mut exported = Vec::new();
            for (table, schema) in &schemas {
                let columns: Vec<_> =
                    self.read(*table, schema).map(|(id, column)| (column, loaded.column(id))).collect();
                let name = CString::new(&*schema.name).map_err(std::io::Error::from)?;
                exported.push((name, Exported::new(loaded.rows(*table), &columns)?));
            }
            let text = self.call(&exported, options.threads.get(), format)?;
            let (execute, load) = (stopwatch.lap(&tables), tables.spent().decoding.as_secs_f64());
            Ok((text, Timings { load, execute, ..Timings::default() }))
        })?
    }

    /// The columns of a file that the program reads.
    fn read<'a>(&self, table: TableId, file: &'a Schema) -> impl Iterator<Item = (ColumnId, &'a ColumnSchema)> {
        let all = (0..).map(move |position| ColumnId { table, position }).zip(&file.columns);
        all.filter(move |(_, column)| self.description.columns(table).any(|wanted| wanted.name == column.name))
    }

    fn call(&self, tables: &[(CString, Exported)], threads: usize, format: Format) -> Result<String, Error> {
        let tables: Vec<_> = tables
            .iter()
            .map(|(name, table)| Table {
                name: name.as_ptr(),
                schema: Some(table.schema()),
                array: Some(table.array()),
            })
            .collect();
        let format = FORMATS.iter().find(|(_, own)| *own == format).expect("every format has a name").0;
        // SAFETY: the tables outlive the call. An outcome has an error or a text, which is copied before the release.
        unsafe {
            let outcome = (self.run)(tables.as_ptr(), tables.len(), threads);
            let copy = |text| CStr::from_ptr(text).to_string_lossy().into_owned();
            let result = match (*outcome).error {
                error if error.is_null() => Ok(copy(((*outcome).text)(outcome, format.as_ptr()))),
                error => Err(Error::new(Blame::Program, copy(error), None)),
            };
            ((*outcome).release)(outcome);
            result
        }
    }
}

/// Such an option would otherwise be ignored.
fn check_nothing_to_compile(options: &Options) -> Result<(), Error> {
    let given = [
        ("--set", !options.params.is_empty()),
        ("--seed", options.seed != 0),
        ("--backend", options.backend != Backend::Auto),
        ("-O0", !options.rewrite),
        ("--assume-rows", !options.assumed_rows.is_empty()),
    ];
    match given.into_iter().find(|(_, is_given)| *is_given) {
        Some((option, _)) => {
            let message = format!("`{option}` cannot change a library that is already compiled");
            Err(Error::new(Blame::Call, message, Some("give it to `rw compile`".into())))
        }
        None => Ok(()),
    }
}
