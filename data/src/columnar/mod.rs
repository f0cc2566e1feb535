//! Tables in files that store typed columns, in groups of rows.

mod convert;
mod flat;
mod ipc;
mod nested;
mod parquet;
mod wide_ints;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use arrow_array::Array;
use arrow_schema::{DataType, Fields};
use rayon::prelude::*;
use rw_ir::{ColumnSchema, Type};

pub(crate) use self::convert::{append, natural_type};
use self::flat::Flat;
pub(crate) use self::ipc::ArrowFile;
pub(crate) use self::parquet::ParquetFile;
use crate::cell::{Cell, date_text, timestamp_text};
use crate::column::{OwnedColumn, Writer, cell_at, fill};
use crate::error::{Error, Result};
use crate::source::{Arrays, Batches, Declared, Source, column_schema, is_optional, scalar};
use crate::watching::in_parallel;

const SUPPORTED: &str = "columns may hold numbers, bools, strings, dates and timestamps, and lists and structs of them \
                         that are undamaged, have no declared type and are alike in all the files; leave this one out";

type Visit<'a> = &'a mut dyn FnMut(&dyn Array) -> Result<()>;

pub(crate) trait ColumnarFile: Sized + Send + Sync + 'static {
    fn open(path: &Path) -> Result<Self>;

    fn fields(&self) -> &Fields;

    /// The number of rows in each group.
    fn lengths(&self) -> &[usize];

    /// How many values of a column that is not nested are missing in a group, if that is known without reading it.
    fn stated_missing(&self, position: usize, group: usize) -> Option<u64>;

    /// Visits a column's values in exactly the rows of a group, or fails.
    fn read(&self, position: usize, group: usize, visit: Visit<'_>) -> Result<()>;

    /// The same values after the first `skipped`, if the format can decode them a few at a time.
    fn stream(&self, _position: usize, _group: usize, _skipped: usize) -> Option<Result<Arrays>> {
        None
    }
}

pub(crate) struct Columnar<F> {
    paths: Vec<PathBuf>,
    files: Vec<Flat<F>>,
    /// The position of a file, and of a group in it.
    groups: Vec<(usize, usize)>,
    /// The number of rows in each group.
    lengths: Vec<usize>,
    columns: Vec<ColumnSchema>,
}

impl<F: ColumnarFile> Columnar<F> {
    pub fn open(paths: &[PathBuf], declared: Declared<'_>) -> Result<Columnar<F>> {
        let files = in_parallel(paths.par_iter().map(|path| contained(path, || F::open(path))))?;
        let names = |file: &F| file.fields().iter().map(|field| field.name().clone()).collect::<Vec<_>>();
        if let Some(odd) = files.iter().position(|file| names(file) != names(&files[0])) {
            return Err(Error::in_file(&paths[odd], format!("the columns are not those of {}", paths[0].display()))
                .help("the files of a table's folder must name the same columns, in the same order"));
        }
        let stored: Vec<_> = names(&files[0]).iter().map(|name| column_schema(name, &Type::Text, false, 0)).collect();
        declared.check_names(&paths[0], &stored)?;
        Ok(Columnar::new(paths, Flat::tables(paths, files, declared), declared))
    }

    fn new(paths: &[PathBuf], files: Vec<Flat<F>>, declared: Declared<'_>) -> Columnar<F> {
        let groups_of = |(at, file): (usize, &Flat<F>)| (0..file.lengths.len()).map(move |group| (at, group));
        let groups = files.iter().enumerate().flat_map(groups_of).collect();
        let lengths = files.iter().flat_map(|file| &file.lengths).copied().collect();
        let mut table = Columnar { paths: paths.to_vec(), files, groups, lengths, columns: Vec::new() };
        let describe = |position| ColumnSchema {
            nesting: table.files[0].nesting(position).clone(),
            ..table.describe(position, declared)
        };
        table.columns = (0..table.files[0].fields.len()).into_par_iter().map(describe).collect();
        table
    }

    /// A column that cannot be read passes for optional text, and is refused only if it is decoded.
    fn describe(&self, position: usize, declared: Declared<'_>) -> ColumnSchema {
        let name = self.files[0].fields[position].name();
        let stored = self.stored_type(position).ok();
        let missing = stored.as_ref().and_then(|_| self.missing(position));
        let (natural, narrow) = stored.unwrap_or((Type::Text, false));
        let ty = declared.get(name).unwrap_or(&natural);
        match missing {
            Some(missing) => column_schema(name, ty, narrow, missing),
            None => column_schema(name, &Type::optional(scalar(ty).clone()), narrow, 0),
        }
    }

    /// The [`natural_type`] that all the files give a column. A file with no values in it has no say.
    fn stored_type(&self, position: usize) -> Result<(Type, bool)> {
        let mut agreed: Option<(Type, bool)> = None;
        for (path, file) in self.paths.iter().zip(&self.files) {
            let (name, data_type) = (file.fields[position].name(), file.fields[position].data_type());
            if *data_type == DataType::Null {
                continue;
            }
            let Some((ty, narrow)) = natural_type(data_type) else {
                return Err(Error::in_file(path, format!("column `{name}` has the unsupported type {data_type}"))
                    .help(SUPPORTED));
            };
            let (earlier, all_narrow) = agreed.get_or_insert((ty.clone(), true));
            if *earlier != ty {
                return Err(Error::in_file(
                    path,
                    format!("column `{name}` is {ty} here, but {earlier} in an earlier file"),
                )
                .help("write all the files of the table with one type for this column"));
            }
            *all_narrow &= narrow;
        }
        Ok(agreed.unwrap_or((Type::Int, true)))
    }

    fn read(&self, position: usize, (file, group): (usize, usize), visit: Visit<'_>) -> Result<()> {
        contained(&self.paths[file], || self.files[file].read(position, group, visit))
    }

    fn missing(&self, position: usize) -> Option<u64> {
        self.groups.iter().try_fold(0u64, |total, &(file, group)| {
            let counted = || {
                let mut missing = 0;
                let outcome = self.read(position, (file, group), &mut |array| {
                    missing += array.logical_null_count() as u64;
                    Ok(())
                });
                outcome.ok().map(|()| missing)
            };
            let file = &self.files[file];
            let field = &file.fields[position];
            total.checked_add(match field.data_type() {
                DataType::Null => file.lengths[group] as u64,
                _ if field.is_nullable() => file.stated_missing(position, group).or_else(counted)?,
                _ => file.stated_missing(position, group).unwrap_or(0),
            })
        })
    }

    fn decode_column(&self, position: usize) -> Result<OwnedColumn> {
        let wanted = &self.columns[position];
        let (name, optional) = (&wanted.name, is_optional(&wanted.ty));
        let (natural, narrow) = self.stored_type(position)?;
        let stored_type = if optional { Type::optional(natural.clone()) } else { natural.clone() };
        let nesting = wanted.nesting.clone();
        let stored = ColumnSchema { nesting, ..column_schema(name, &stored_type, narrow, wanted.missing) };
        let mut columns = fill(&[&stored], &self.lengths, |part, writers| {
            let path = &self.paths[self.groups[part].0];
            self.read(position, self.groups[part], &mut |array| append_checked(array, &stored, path, &mut writers[0]))
        })?;
        let column = columns.remove(0);
        if stored == *wanted { Ok(column) } else { self.retype(&column, &natural, wanted) }
    }

    /// Gives a column its declared type, as if it had come from a text file.
    fn retype(&self, column: &OwnedColumn, natural: &Type, wanted: &ColumnSchema) -> Result<OwnedColumn> {
        let ty = scalar(&wanted.ty);
        let mut columns = fill(&[wanted], &self.lengths, |part, writers| {
            let first: usize = self.lengths[..part].iter().sum();
            for row in first..first + self.lengths[part] {
                let text = spelling(cell_at(column.view(), row), natural);
                let misfit = |text: &str| {
                    let cause = format!("column `{}` is declared as {ty}, but holds {text:?}", wanted.name);
                    Error::in_file(&self.paths[self.groups[part].0], cause)
                        .help(format!("without a declaration, its type is {natural}"))
                };
                writers[0].push(match &text {
                    Some(text) => Cell::parse(text, ty).ok_or_else(|| misfit(text))?,
                    None => Cell::Missing,
                });
            }
            Ok(())
        })?;
        Ok(columns.remove(0))
    }
}

impl<F: ColumnarFile> Source for Columnar<F> {
    fn rows(&self) -> usize {
        self.lengths.iter().sum()
    }

    fn file_lengths(&self) -> Vec<usize> {
        self.files.iter().map(|file| file.lengths.iter().sum()).collect()
    }

    fn columns(&self) -> &[ColumnSchema] {
        &self.columns
    }

    fn decode(&self, positions: &[usize]) -> Result<Vec<OwnedColumn>> {
        in_parallel(positions.par_iter().map(|&position| self.decode_column(position)))
    }

    fn elements(&self, position: usize) -> Option<Box<dyn Source>> {
        let files = self.files.iter().map(|file| file.elements(position)).collect::<Option<_>>()?;
        Some(Box::new(Columnar::new(&self.paths, files, Declared(&[]))))
    }

    fn batches(&self, position: usize, first: usize) -> Option<Result<Batches>> {
        // A column that is declared with another type is converted whole.
        self.stored_type(position).ok().filter(|(natural, _)| natural == scalar(&self.columns[position].ty))?;
        let (mut part, mut skipped) = (0, first);
        while let Some(later) = skipped.checked_sub(*self.lengths.get(part)?) {
            (part, skipped) = (part + 1, later);
        }
        let (file, group) = self.groups[part];
        let arrays = self.files[file].stream(position, group, skipped)?;
        Some(arrays.map(|arrays| Batches { path: self.paths[file].clone(), arrays }))
    }
}

/// Appends an array from a file to a column of its [`natural_type`].
pub(crate) fn append_checked(
    array: &dyn Array,
    column: &ColumnSchema,
    path: &Path,
    out: &mut Writer<'_>,
) -> Result<()> {
    let (name, ty) = (&column.name, scalar(&column.ty));
    if !is_optional(&column.ty) && array.logical_null_count() > 0 {
        return Err(Error::damaged(path, format!("column `{name}` has missing values, but states none")));
    }
    append(array, out)
        .ok_or_else(|| Error::in_file(path, format!("column `{name}` has a value too large for the type {ty}")))
}

/// Arrow's decoders panic on a few kinds of damage. Nothing that they were building outlives the error.
pub(crate) fn contained<T>(path: &Path, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(Error::damaged(path, "this cannot be decoded")))
}

fn spelling(cell: Cell<'_>, ty: &Type) -> Option<String> {
    Some(match (cell, ty) {
        (Cell::Missing, _) => return None,
        (Cell::Int(days), Type::Date) => date_text(days),
        (Cell::Int(time), Type::Timestamp) => timestamp_text(time),
        (Cell::Int(value), _) => value.to_string(),
        (Cell::Real(value), _) => value.to_string(),
        (Cell::Bool(value), _) => value.to_string(),
        (Cell::Text(value), _) => value.to_owned(),
    })
}
