//! The input tables of one program.
//!
//! Invariant: a column is loaded at most once, and only when its statistics or its values are asked for.

mod large;

use std::cell::{Cell, RefCell};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rustc_hash::FxHashMap;
use rw_ir::{Column, ColumnId, ColumnStatistics, Inputs, Name, Schema, Statistics, Stream, TableId, Type};
use rw_runtime::{Activity, Budget, Control, Lease};

pub use self::large::Excerpt;
use crate::column::OwnedColumn;
use crate::columnar::{ArrowFile, Columnar, ParquetFile};
use crate::error::{Error, Result};
use crate::locate::{self, Format, Locations};
use crate::partitions::with_partitions;
use crate::rowless::Rowless;
use crate::shelf::{Origin, Shelf, Table};
use crate::source::{Declared, Source};
use crate::statistics;
use crate::stream::{Account, lock, no_memory};
use crate::text::{Delimited, JsonLines};
use crate::watching::watch;

/// Time that went into the data, whichever phase asked for it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    pub decoding: Duration,
    pub statistics: Duration,
}

pub struct Tables {
    locations: Locations,
    nulls: Vec<String>,
    decoders: ThreadPool,
    control: Control,
    shelf: Shelf,
    open: Vec<Arc<Table>>,
    names: Vec<Name>,
    spent: Cell<Spent>,
    budget: Budget,
    /// For the columns that have been asked for whole.
    leases: RefCell<FxHashMap<ColumnId, Lease>>,
    /// For the text of the open tables.
    texts: Vec<Lease>,
    account: Arc<Mutex<Account>>,
}

impl Tables {
    /// `nulls` are further spellings of a missing value in text files.
    pub fn new(locations: Locations, nulls: Vec<String>, threads: NonZeroUsize) -> Result<Tables> {
        let decoders = ThreadPoolBuilder::new().num_threads(threads.get()).build();
        let decoders = decoders.map_err(|cause| Error::new(format!("cannot start {threads} threads: {cause}")))?;
        let (control, shelf, names, budget, leases, account) = Default::default();
        Ok(Tables {
            locations,
            nulls,
            decoders,
            control,
            shelf,
            open: Vec::new(),
            names,
            spent: Cell::default(),
            budget,
            leases,
            texts: Vec::new(),
            account,
        })
    }

    /// Takes tables from a shelf while their files are unchanged, and leaves there those that it opens.
    pub fn sharing(self, shelf: &Shelf) -> Tables {
        Tables { shelf: shelf.clone(), ..self }
    }

    /// Loading then reports its progress to this control, and fails once that is interrupted.
    pub fn watched(self, control: &Control) -> Tables {
        watch(&self.decoders, control);
        Tables { control: control.clone(), ..self }
    }

    /// Its text files, its columns, and the runs that share its [budget](Tables::budget), may then take this many bytes in all.
    pub fn limited(self, bytes: u64) -> Tables {
        Tables { budget: Budget::new(bytes.try_into().unwrap_or(usize::MAX)), ..self }
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Why a stream has ended a run, if one has since this was last asked.
    pub fn take_stream_error(&self) -> Option<Error> {
        lock(&self.account).failure.take()
    }

    pub fn locations(&self) -> &Locations {
        &self.locations
    }

    /// Finds a table and types its columns, of which some may be declared. Tables get their [`TableId`]s in the order
    /// in which they are opened.
    pub fn open(&mut self, name: &str, declared: &[(Name, Type)]) -> Result<Schema> {
        let (root, dialect) = (self.locations.find(name)?, &self.locations.dialect(name, &self.nulls));
        let (format, paths) = locate::parts(&root, dialect)?;
        let origin = Origin::now(&paths, declared, dialect);
        let open_files = |declared: Declared<'_>| -> Result<Box<dyn Source>> {
            Ok(match format {
                Format::Delimited(delimiter) => Box::new(Delimited::open(&paths, delimiter, declared, dialect)?),
                Format::JsonLines => Box::new(JsonLines::open(&paths, declared, dialect)?),
                Format::Parquet => Box::new(Columnar::<ParquetFile>::open(&paths, declared)?),
                Format::Arrow => Box::new(Columnar::<ArrowFile>::open(&paths, declared)?),
            })
        };
        let open = || with_partitions(&root, &paths, Declared(declared), open_files);
        let refusal = || {
            let help =
                "a text file is held whole; raise `--memory-limit`, or save the table as Parquet, which is streamed";
            no_memory(name, &self.budget).help(help)
        };
        // Text that is too large even as it is stored is refused before it is read.
        let is_text = matches!(format, Format::Delimited(_) | Format::JsonLines);
        let mut lease = self.budget.take(if is_text { origin.bytes() } else { 0 }).ok_or_else(refusal)?;
        let table = self.shelf.get_or_open(name, origin, || self.decoding(open))?;
        lease.resize(table.source.text_bytes()).ok_or_else(refusal)?;
        self.texts.push(lease);
        Ok(self.add(name, table))
    }

    /// Likewise, but a table that has no file gets its declared columns, if there are any, and no rows.
    pub fn open_or_declare(&mut self, name: &str, declared: &[(Name, Type)]) -> Result<Schema> {
        if !declared.is_empty() && self.locations.folder.is_dir() && self.locations.find(name).is_err() {
            return Ok(self.add(name, Table::new(Box::new(Rowless::new(Declared(declared))))));
        }
        self.open(name, declared)
    }

    /// Opens the table of the elements of a list column.
    pub fn open_elements(&mut self, list: ColumnId) -> Option<Schema> {
        let source = &self.table(list.table).source;
        let elements = source.elements(list.position as usize)?;
        let name = format!("{}[]", source.columns()[list.position as usize].name);
        Some(self.add(&name, Table::new(elements)))
    }

    fn add(&mut self, name: &str, table: Arc<Table>) -> Schema {
        let schema = Schema { name: name.into(), columns: table.source.columns().to_vec() };
        self.open.push(table);
        self.names.push(name.into());
        schema
    }

    /// Decodes those of these columns that are not yet decoded.
    pub fn load(&self, columns: impl IntoIterator<Item = ColumnId>) -> Result<Loaded<'_>> {
        let mut wanted = vec![Vec::new(); self.open.len()];
        let mut leases = FxHashMap::default();
        let refusal = |column: ColumnId| no_memory(&self.names[column.table.0 as usize], &self.budget);
        for column in columns {
            if !self.leases.borrow().contains_key(&column) && !leases.contains_key(&column) {
                let bytes = self.decoded(column).map_or_else(|| self.bytes(column), OwnedColumn::bytes);
                leases.insert(column, self.budget.take(bytes).ok_or_else(|| refusal(column))?);
            }
            let (positions, position) = (&mut wanted[column.table.0 as usize], column.position as usize);
            if self.decoded(column).is_none() && !positions.contains(&position) {
                positions.push(position);
            }
        }
        if wanted.iter().all(Vec::is_empty) {
            self.leases.borrow_mut().extend(leases);
            return Ok(Loaded(self));
        }
        let sources: Vec<&dyn Source> = self.open.iter().map(|table| &*table.source).collect();
        let decode = |(source, positions): (&&dyn Source, &Vec<usize>)| match positions.is_empty() {
            true => Ok(Vec::new()),
            false => source.decode(positions),
        };
        let decoded: Vec<_> = self.decoding(|| sources.par_iter().zip(&wanted).map(decode).collect());
        for ((table, positions), columns) in self.open.iter().zip(wanted).zip(decoded) {
            for (position, column) in positions.into_iter().zip(columns?) {
                table.columns[position].get_or_init(|| column);
            }
        }
        for (column, mut lease) in leases {
            lease.resize(self.decoded(column).map_or(0, OwnedColumn::bytes)).ok_or_else(|| refusal(column))?;
            self.leases.borrow_mut().insert(column, lease);
        }
        Ok(Loaded(self))
    }

    /// Why a column cannot be read until an option or a declaration says how.
    pub fn doubt(&self, column: ColumnId) -> Option<Error> {
        self.table(column.table).source.doubt(column.position as usize)
    }

    /// The cell that gave a column a type that its user may not expect.
    pub fn remark(&self, column: ColumnId) -> Option<Error> {
        self.table(column.table).source.remark(column.position as usize)
    }

    pub fn spent(&self) -> Spent {
        let spent = self.spent.get();
        Spent { decoding: spent.decoding + lock(&self.account).decoding, ..spent }
    }

    fn table(&self, table: TableId) -> &Table {
        &self.open[table.0 as usize]
    }

    fn decoded(&self, column: ColumnId) -> Option<&OwnedColumn> {
        self.table(column.table).columns[column.position as usize].get()
    }

    fn gathering<T>(&self, work: impl FnOnce() -> T) -> T {
        let (start, outcome) = (Instant::now(), work());
        self.spent.update(|spent| Spent { statistics: spent.statistics + start.elapsed(), ..spent });
        outcome
    }

    fn decoding<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let start = Instant::now();
        self.control.begin(Activity::Loading, None);
        let outcome = self.decoders.install(work);
        self.control.end();
        self.spent.update(|spent| Spent { decoding: spent.decoding + start.elapsed(), ..spent });
        outcome
    }
}

impl Statistics for Tables {
    fn row_count(&self, table: TableId) -> u64 {
        self.table(table).source.rows() as u64
    }

    fn column_statistics(&self, column: ColumnId) -> ColumnStatistics {
        let known = &self.table(column.table).statistics[column.position as usize];
        if known.get().is_none() && !self.control.is_interrupted() {
            match self.gather_statistics(column) {
                // What an interrupted load leaves unknown can be learned later, so it is not remembered.
                Err(_) if self.control.is_interrupted() => {}
                // If the plan keeps a column that cannot be decoded, reading it for the run reports why.
                gathered => _ = known.set(gathered.unwrap_or(statistics::UNKNOWN)),
            }
        }
        known.get().copied().unwrap_or(statistics::UNKNOWN)
    }
}

/// Tables in which the columns given to [`Tables::load`] are decoded.
pub struct Loaded<'a>(&'a Tables);

impl Inputs for Loaded<'_> {
    fn rows(&self, table: TableId) -> usize {
        self.0.table(table).source.rows()
    }

    fn column(&self, column: ColumnId) -> Column<'_> {
        self.0.decoded(column).expect("a program reads only the columns that it lists").view()
    }

    fn stream(&self, column: ColumnId) -> Option<Arc<dyn Stream>> {
        let stream = self.0.stream(column);
        stream.exists().then(|| Arc::new(stream) as _)
    }
}
