//! Which file holds a table, and in which format.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Delimited { delimiter: u8, compression: Compression },
    Parquet,
}

#[derive(Clone, Copy)]
pub(crate) enum Compression {
    None,
    Gzip,
    Zstd,
}

const FORMATS: [(&str, Format); 7] = [
    (".csv", Format::Delimited { delimiter: b',', compression: Compression::None }),
    (".csv.gz", Format::Delimited { delimiter: b',', compression: Compression::Gzip }),
    (".csv.zst", Format::Delimited { delimiter: b',', compression: Compression::Zstd }),
    (".tsv", Format::Delimited { delimiter: b'\t', compression: Compression::None }),
    (".tsv.gz", Format::Delimited { delimiter: b'\t', compression: Compression::Gzip }),
    (".tsv.zst", Format::Delimited { delimiter: b'\t', compression: Compression::Zstd }),
    (".parquet", Format::Parquet),
];

impl Format {
    pub fn of(path: &Path) -> Result<Format> {
        split_name(path).map(|(_, format)| format).ok_or_else(|| {
            let endings = FORMATS.map(|(ending, _)| ending).join(", ");
            Error::in_file(path, "the name does not say what format this is")
                .help(format!("a table's file name ends in one of {endings}"))
        })
    }
}

/// The table name and the format that a file's name gives.
fn split_name(path: &Path) -> Option<(&str, Format)> {
    let name = path.file_name()?.to_str()?;
    let lower = name.to_ascii_lowercase();
    FORMATS.iter().find_map(|(ending, format)| Some((&name[..lower.strip_suffix(ending)?.len()], *format)))
}

/// Where to look for tables.
#[derive(Clone, Debug)]
pub struct Locations {
    /// Holds `NAME.csv`, `NAME.parquet` and the like.
    pub folder: PathBuf,
    /// Files for tables by name. These come before the folder, and the last for a name wins.
    pub files: Vec<(String, PathBuf)>,
}

impl Locations {
    pub fn folder(folder: impl Into<PathBuf>) -> Locations {
        Locations { folder: folder.into(), files: Vec::new() }
    }

    pub(crate) fn find(&self, table: &str) -> Result<PathBuf> {
        if let Some((_, path)) = self.files.iter().rfind(|(name, _)| name == table) {
            return Ok(path.clone());
        }
        let folder = self.folder.display();
        let fix = format!("give its folder with `--data DIR`, or its file with `--table {table}=PATH`");
        let mut paths: Vec<PathBuf> = std::fs::read_dir(&self.folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
            .map_err(|cause| Error::new(format!("cannot look for table `{table}` in {folder}: {cause}")).help(&fix))?;
        paths.sort();
        let tables: Vec<_> = paths.iter().filter_map(|path| Some((split_name(path)?.0, path))).collect();
        let mut matches = tables.iter().filter(|(name, _)| *name == table).map(|(_, path)| *path);
        match (matches.next(), matches.next()) {
            (Some(path), None) => Ok(path.clone()),
            (Some(one), Some(other)) => {
                Err(Error::new(format!("table `{table}` could be {} or {}", one.display(), other.display()))
                    .help(format!("choose one with `--table {table}=PATH`")))
            }
            (None, _) => {
                let others: Vec<_> = tables.iter().take(20).map(|(name, _)| format!("`{name}`")).collect();
                let present =
                    if others.is_empty() { String::new() } else { format!("; this folder has {}", others.join(", ")) };
                Err(Error::new(format!(
                    "cannot find table `{table}`: there is no {table}.csv, .tsv or .parquet in `{folder}`"
                ))
                .help(fix + &present))
            }
        }
    }
}
