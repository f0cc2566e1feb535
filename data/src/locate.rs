//! Which files hold a table, and in which format.

use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::partitions::key_and_value;
use crate::text::{Dialect, STANDARD_INPUT, Setting, standard_input};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    /// With the delimiter that the name suggests.
    Delimited(u8),
    JsonLines,
    Parquet,
    Arrow,
}

const FORMATS: [(&str, Format); 5] = [
    ("csv", Format::Delimited(b',')),
    ("tsv", Format::Delimited(b'\t')),
    ("jsonl", Format::JsonLines),
    ("parquet", Format::Parquet),
    ("arrow", Format::Arrow),
];
const ENDINGS: &str = ".csv, .tsv or .jsonl (with .gz or .zst if compressed), .parquet or .arrow";
/// A message lists this many of a folder's tables.
const TABLES_LISTED: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Compression {
    None,
    Gzip,
    Zstd,
}

impl Compression {
    pub fn of(path: &Path) -> Compression {
        match path.extension() {
            Some(ending) if ending.eq_ignore_ascii_case("gz") => Compression::Gzip,
            Some(ending) if ending.eq_ignore_ascii_case("zst") => Compression::Zstd,
            _ => Compression::None,
        }
    }
}

/// The table name and the format that a file's name gives.
fn split_name(path: &Path) -> Option<(&str, Format)> {
    let is_compressed = Compression::of(path) != Compression::None;
    let name = if is_compressed { path.file_stem() } else { path.file_name() };
    let (table, ending) = name?.to_str()?.rsplit_once('.')?;
    let &(_, format) = FORMATS.iter().find(|(known, _)| ending.eq_ignore_ascii_case(known))?;
    (!is_compressed || matches!(format, Format::Delimited(_) | Format::JsonLines)).then_some((table, format))
}

/// The files of a table, which is one file or a folder of them in the order of their names. There is at least one.
pub(crate) fn parts(table: &Path, dialect: &Dialect) -> Result<(Format, Vec<PathBuf>)> {
    if table == STANDARD_INPUT {
        return Ok((format_of_standard_input()?, vec![table.to_owned()]));
    }
    let paths = if table.is_dir() { files_below(table)? } else { vec![table.to_owned()] };
    let Some(first) = paths.first() else { return Err(Error::in_file(table, "this folder has no files")) };
    let format = format_of(first, dialect)?;
    for path in &paths[1..] {
        if format_of(path, dialect)? != format {
            return Err(Error::in_file(path, format!("this is not in the format of {}", first.display()))
                .help("the files of a table's folder must all have one format"));
        }
    }
    Ok((format, paths))
}

/// The system refuses a path through too many links, so a circle of them ends in an error.
fn files_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in visible_entries(folder).map_err(|cause| Error::in_file(folder, cause))? {
        if !path.metadata().map_err(|cause| Error::in_file(&path, cause))?.is_dir() {
            files.push(path);
        } else if key_and_value(&path).is_some() {
            files.extend(files_below(&path)?);
        } else {
            return Err(Error::in_file(&path, "a table's folder must hold only files and folders named `key=value`"));
        }
    }
    Ok(files)
}

fn format_of(path: &Path, dialect: &Dialect) -> Result<Format> {
    split_name(path).map(|(_, format)| format).or(dialect.delimiter.map(Format::Delimited)).ok_or_else(|| {
        Error::in_file(path, "the name does not say what format this is")
            .help(format!("a table's file name ends in {ENDINGS}; with `--delimiter`, any other is read as text"))
    })
}

fn format_of_standard_input() -> Result<Format> {
    let bytes = standard_input()?;
    match bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start() {
        [b'{', ..] => Ok(Format::JsonLines),
        start if start.starts_with(b"ARROW1\0") || (start.starts_with(b"PAR1") && start.ends_with(b"PAR1")) => {
            Err(Error::new("standard input holds Parquet or Arrow, which can only be read from a file")
                .help("save it, and give `--table` its path"))
        }
        _ => Ok(Format::Delimited(b',')),
    }
}

/// In the order of their names, without such bookkeeping as `_SUCCESS` and `.part-0.crc`.
fn visible_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut entries = folder.read_dir()?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| match entry.file_name().as_encoded_bytes() {
        [b'_', ..] => key_and_value(&entry.path()).is_some(),
        name => !name.starts_with(b"."),
    });
    entries.sort_by_key(|entry| entry.file_name());
    Ok(entries.iter().map(|entry| entry.path()).collect())
}

/// The name and the path of each table that is a file at `path`, or in the folder at `path`.
pub fn tables_at(path: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let paths = if path.metadata()?.is_dir() { visible_entries(path)? } else { vec![path.to_owned()] };
    Ok(paths.into_iter().filter_map(|path| Some((split_name(&path)?.0.to_owned(), path))).collect())
}

/// Where to look for tables, and how their text is written.
#[derive(Clone, Debug)]
pub struct Locations {
    /// Holds `NAME.csv`, `NAME.parquet` and the like.
    pub folder: PathBuf,
    /// Files or folders for tables by name. These come before `folder`, and the last for a name wins. The path `-`
    /// is standard input.
    pub files: Vec<(String, PathBuf)>,
    /// Each is for one table or for all. One for a table comes first, and otherwise the last of a kind wins.
    pub settings: Vec<(Option<String>, Setting)>,
}

impl Locations {
    pub fn folder(folder: impl Into<PathBuf>) -> Locations {
        Locations { folder: folder.into(), files: Vec::new(), settings: Vec::new() }
    }

    pub fn reads_standard_input(&self) -> bool {
        self.files.iter().any(|(_, path)| path == STANDARD_INPUT)
    }

    pub(crate) fn dialect(&self, table: &str, nulls: &[String]) -> Dialect {
        let given_for = |scope| self.settings.iter().filter(move |(name, _)| name.as_deref() == scope);
        Dialect::new(nulls, given_for(None).chain(given_for(Some(table))).map(|(_, setting)| setting))
    }

    /// The file or folder of a table.
    pub fn find(&self, table: &str) -> Result<PathBuf> {
        if let Some((_, path)) = self.files.iter().rfind(|(name, _)| name == table) {
            return Ok(path.clone());
        }
        let folder = self.folder.display();
        let fix = format!("give its folder with `--data DIR`, or its file with `--table {table}=PATH`");
        let mut paths: Vec<PathBuf> = std::fs::read_dir(&self.folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
            .map_err(|cause| {
                Error::new(format!("cannot look for table `{table}` in `{folder}`: {cause}")).help(&fix)
            })?;
        paths.sort();
        let name_of = |path| split_name(path).map(|(name, _)| name);
        let is_match = |path| name_of(path) == Some(table) || (path.ends_with(table) && path.is_dir());
        let mut matches = paths.iter().map(PathBuf::as_path).filter(|&path| is_match(path));
        match (matches.next(), matches.next()) {
            (Some(path), None) => Ok(path.to_owned()),
            (Some(one), Some(other)) => {
                Err(Error::new(format!("table `{table}` could be {} or {}", one.display(), other.display()))
                    .help(format!("choose one with `--table {table}=PATH`")))
            }
            (None, _) => {
                let others: Vec<_> = paths.iter().filter_map(|path| name_of(path)).take(TABLES_LISTED).collect();
                let present = match others.is_empty() {
                    true => String::new(),
                    false => format!("; this folder has `{}`", others.join("`, `")),
                };
                let cause = format!("there is no {table}.csv, {table}.parquet or the like in `{folder}`");
                Err(Error::new(format!("cannot find table `{table}`: {cause}")).help(fix + &present))
            }
        }
    }
}
