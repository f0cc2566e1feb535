//! One call of a library: finds its columns, and runs its program.

use std::ffi::{CStr, c_char};
use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rw_data::exchange::{ArrowArray, ArrowSchema, Conformed, Imported};
use rw_ir::{Column, ColumnId, Failure, Inputs, TableId, Type, Value};
use rw_lower::Compiled;
use rw_runtime::{EntryPoint, Routine};

use crate::{Description, Outcome};

const MOST_THREADS: usize = 1024;

/// `rw_table`. C may leave any of it null.
#[repr(C)]
pub struct Table<'a> {
    pub name: *const c_char,
    pub schema: Option<&'a ArrowSchema>,
    pub array: Option<&'a ArrowArray>,
}

struct Given<'a> {
    tables: Vec<Imported<'a>>,
    columns: Vec<(ColumnId, Conformed<'a>)>,
}

impl Inputs for Given<'_> {
    fn rows(&self, table: TableId) -> usize {
        self.tables[table.0 as usize].rows()
    }

    fn column(&self, column: ColumnId) -> Column<'_> {
        self.columns
            .iter()
            .find(|(id, _)| *id == column)
            .expect("a program reads only the columns that it lists")
            .1
            .view()
    }
}

/// Runs a program on some tables. The result is never null, and the caller must release it.
///
/// # Safety
/// The description is the JSON of the entry point's own [`Description`]. There are `count` tables, unless their
/// address is null, and what is not null in them is valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rw_library_run(
    description: *const c_char,
    entry: EntryPoint,
    tables: *const Table,
    count: usize,
    threads: usize,
) -> *mut Outcome {
    // Only what this function reaches is embedded in the compiler, and a program may call any routine.
    black_box(Routine::address as fn(Routine) -> *const ());
    // SAFETY: as the caller promises.
    let call = || unsafe {
        let description = Description::from_json(CStr::from_ptr(description).to_bytes())?;
        let tables = if tables.is_null() { &[] } else { std::slice::from_raw_parts(tables, count) };
        run(description, entry, tables, threads)
    };
    // Arrow panics on some malformed structs, and a panic must not reach C. Nothing that the call built outlives it.
    let outcome = catch_unwind(AssertUnwindSafe(call));
    Outcome::leak(outcome.unwrap_or_else(|_| Err("the tables do not follow the Arrow C Data Interface".into())))
}

/// # Safety
/// As for [`rw_library_run`].
unsafe fn run(
    description: Description,
    entry: EntryPoint,
    tables: &[Table],
    threads: usize,
) -> Result<(Value, Type), String> {
    if threads > MOST_THREADS {
        return Err(format!("cannot use {threads} threads: the most is {MOST_THREADS}"));
    }
    // SAFETY: the tables are valid.
    let found = description.tables().map(|(_, name)| unsafe { find(name, tables) });
    let tables = found.collect::<Result<Vec<_>, _>>()?;
    let columns = description.columns.iter().map(|(id, wanted)| Ok((*id, tables[id.table.0 as usize].column(wanted)?)));
    let columns = columns.collect::<Result<_, _>>().map_err(data_message)?;
    // SAFETY: the interface is that of the entry point, whose code is in this library.
    let program = unsafe { Compiled::new(description.interface.clone(), entry, Box::new(())) };
    match program.run(&Given { tables, columns }, threads) {
        Ok(value) => Ok((value, description.result)),
        Err(failure) => Err(failure_message(&failure, &description)),
    }
}

/// # Safety
/// What is not null in the tables is valid.
unsafe fn find<'a>(name: &'a str, tables: &[Table<'a>]) -> Result<Imported<'a>, String> {
    // SAFETY: a name that is not null is a C string.
    let is_named = |table: &&Table| !table.name.is_null() && unsafe { CStr::from_ptr(table.name) }.to_str() == Ok(name);
    match tables.iter().filter(is_named).collect::<Vec<_>>()[..] {
        [&Table { schema: Some(schema), array: Some(array), .. }] => {
            // SAFETY: the table is valid.
            unsafe { Imported::new(name, schema, array) }.map_err(data_message)
        }
        [] | [_] => Err(format!("table `{name}` is not given")),
        _ => Err(format!("table `{name}` is given twice")),
    }
}

fn data_message(error: rw_data::Error) -> String {
    with_help(error.message, error.help.as_deref())
}

fn failure_message(failure: &Failure, description: &Description) -> String {
    let place = description.places.iter().find(|(span, _)| *span == failure.span);
    let place = place.map(|(_, place)| format!("{place}: ")).unwrap_or_default();
    with_help(place + &failure.message(), failure.help())
}

fn with_help(message: String, help: Option<&str>) -> String {
    help.into_iter().fold(message, |message, help| format!("{message}; {help}"))
}
