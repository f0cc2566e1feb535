//! Tables that stay open from one program to the next, with the columns that have been decoded.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use rw_ir::{ColumnStatistics, Name, Type};

use crate::column::OwnedColumn;
use crate::error::Result;
use crate::source::Source;
use crate::text::Dialect;

pub(crate) struct Table {
    pub source: Box<dyn Source>,
    pub columns: Vec<OnceLock<OwnedColumn>>,
    pub statistics: Vec<OnceLock<ColumnStatistics>>,
}

impl Table {
    pub fn new(source: Box<dyn Source>) -> Arc<Table> {
        let columns = source.columns().iter().map(|_| OnceLock::new()).collect();
        let statistics = vec![OnceLock::new(); source.columns().len()];
        Arc::new(Table { source, columns, statistics })
    }
}

/// All that a table's contents depend on.
#[derive(PartialEq)]
pub(crate) struct Origin {
    files: Vec<(PathBuf, Option<Version>)>,
    declared: Vec<(Name, Type)>,
    dialect: Dialect,
}

/// The time of a file's last change of status moves with every write, and cannot be set back.
#[derive(PartialEq)]
struct Version {
    inode: u64,
    bytes: u64,
    changed: (i64, i64),
}

impl Origin {
    pub fn now(paths: &[PathBuf], declared: &[(Name, Type)], dialect: &Dialect) -> Origin {
        let version = |path: &PathBuf| {
            let file = path.metadata().ok()?;
            Some(Version { inode: file.ino(), bytes: file.len(), changed: (file.ctime(), file.ctime_nsec()) })
        };
        let files = paths.iter().map(|path| (path.clone(), version(path))).collect();
        Origin { files, declared: declared.to_vec(), dialect: dialect.clone() }
    }

    /// The size of the files.
    pub fn bytes(&self) -> usize {
        self.files.iter().flat_map(|(_, version)| version).map(|version| version.bytes as usize).sum()
    }
}

type Shelved = (Origin, Arc<Table>);

/// The latest table of each name. Clones share them.
#[derive(Clone, Default)]
pub struct Shelf(Arc<Mutex<FxHashMap<Name, Shelved>>>);

impl Shelf {
    pub(crate) fn get_or_open(
        &self,
        name: &str,
        origin: Origin,
        open: impl FnOnce() -> Result<Box<dyn Source>>,
    ) -> Result<Arc<Table>> {
        let mut tables = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, table)) = tables.get(name).filter(|(known, _)| *known == origin) {
            return Ok(table.clone());
        }
        let table = Table::new(open()?);
        tables.insert(name.into(), (origin, table.clone()));
        Ok(table)
    }
}
