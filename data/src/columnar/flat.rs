//! A file's lists and structs as the scalar columns that [`Nesting`] describes.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BooleanArray, Int64Array};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{ArrowError, DataType, Field, Fields};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use rw_ir::Nesting;

use super::nested::{Form, Inner, Step, nest_alike};
use super::{ColumnarFile, Visit, contained};
use crate::error::{Error, Result};
use crate::source::{Arrays, Declared};

/// A column of the files, and the way to an array in it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place {
    root: usize,
    steps: Vec<Step>,
}

impl Place {
    fn then(&self, step: Step) -> Place {
        Place { root: self.root, steps: [&self.steps[..], &[step]].concat() }
    }
}

/// Of the values at a place in a group of rows.
#[derive(Clone, Copy, Default)]
struct Count {
    all: usize,
    missing: usize,
    /// Those of the earlier groups and files.
    before: usize,
}

type Counts = FxHashMap<Place, Count>;

/// The files of a table, and for each group of each the counts in the nested columns that can be read.
struct Surveyed<F> {
    paths: Vec<PathBuf>,
    files: Vec<F>,
    counts: Vec<Vec<Counts>>,
}

/// One file of a table, or of the table of a list column's elements.
pub(super) struct Flat<F> {
    all: Arc<Surveyed<F>>,
    file: usize,
    pub fields: Fields,
    pub lengths: Vec<usize>,
    columns: Vec<(Place, Nesting)>,
}

impl<F: ColumnarFile> Flat<F> {
    /// A nested column stays whole if it is declared, is damaged or differs between the files. It is then refused if used.
    pub fn tables(paths: &[PathBuf], files: Vec<F>, declared: Declared<'_>) -> Vec<Flat<F>> {
        let mut counts: Vec<_> = files.iter().map(|file| vec![Counts::default(); file.lengths().len()]).collect();
        let mut is_spread = Vec::new();
        for (root, field) in files[0].fields().iter().enumerate() {
            let is_nested = !matches!(Form::of(field.data_type()), Form::Scalar)
                && declared.get(field.name()).is_none()
                && files.iter().all(|file| nest_alike(field.data_type(), file.fields()[root].data_type()));
            let surveyed = is_nested.then(|| survey(paths, &files, root).ok()).flatten();
            is_spread.push(surveyed.is_some());
            counts.iter_mut().flatten().zip(surveyed.into_iter().flatten()).for_each(|(all, own)| all.extend(own));
        }
        let mut totals = FxHashMap::default();
        for (place, count) in counts.iter_mut().flatten().flatten() {
            let total = totals.entry(place.clone()).or_insert(0);
            count.before = *total;
            *total += count.all;
        }
        let all = Arc::new(Surveyed { paths: paths.to_vec(), files, counts });
        let table = |(file, own): (usize, &F)| {
            let mut columns = Vec::new();
            for (root, field) in own.fields().iter().enumerate() {
                let place = Place { root, steps: Vec::new() };
                match is_spread[root] {
                    true => spread(field.name(), field.data_type(), place, &mut columns),
                    false => columns.push(((**field).clone(), (place, Nesting::Scalar))),
                }
            }
            Flat::new(&all, file, columns, own.lengths().to_vec())
        };
        all.files.iter().enumerate().map(table).collect()
    }

    fn new(
        all: &Arc<Surveyed<F>>,
        file: usize,
        columns: Vec<(Field, (Place, Nesting))>,
        lengths: Vec<usize>,
    ) -> Flat<F> {
        let (fields, columns): (Vec<_>, _) = columns.into_iter().unzip();
        Flat { all: all.clone(), file, fields: fields.into(), lengths, columns }
    }

    /// The table that has a row for each element of the lists in a column.
    pub fn elements(&self, position: usize) -> Option<Flat<F>> {
        let place = self.columns.get(position).filter(|(_, nesting)| *nesting == Nesting::List)?.0.then(Step::Elements);
        let data_type =
            place.steps.iter().try_fold(self.stored().fields()[place.root].data_type(), |whole, step| {
                Form::of(whole).steps().into_iter().find(|(own, _)| own == step).map(|(_, part)| part)
            })?;
        let lengths = (0..self.lengths.len()).map(|group| self.count(&place, group).all).collect();
        let mut columns = Vec::new();
        spread(self.fields[position].name(), data_type, place, &mut columns);
        Some(Flat::new(&self.all, self.file, columns, lengths))
    }

    fn stored(&self) -> &F {
        &self.all.files[self.file]
    }

    fn count(&self, place: &Place, group: usize) -> Count {
        self.all.counts[self.file][group].get(place).copied().unwrap_or_default()
    }

    pub fn nesting(&self, position: usize) -> &Nesting {
        &self.columns[position].1
    }

    /// The column's position in the file, if it is not part of a nested one.
    fn plain(&self, position: usize) -> Option<usize> {
        let (place, nesting) = &self.columns[position];
        (place.steps.is_empty() && *nesting == Nesting::Scalar).then_some(place.root)
    }

    pub fn stated_missing(&self, position: usize, group: usize) -> Option<u64> {
        match (self.plain(position), &self.columns[position]) {
            (Some(root), _) => self.stored().stated_missing(root, group),
            (_, (_, Nesting::Hidden)) => Some(0),
            (_, (place, _)) => Some(self.count(place, group).missing as u64),
        }
    }

    pub fn stream(&self, position: usize, group: usize, skipped: usize) -> Option<Result<Arrays>> {
        self.stored().stream(self.plain(position)?, group, skipped)
    }

    pub fn read(&self, position: usize, group: usize, visit: Visit<'_>) -> Result<()> {
        let ((place, nesting), path) = (&self.columns[position], &self.all.paths[self.file]);
        let (mut next, mut rows) = (self.count(&place.then(Step::Elements), group).before, 0);
        let mut scalars = |array: &dyn Array| -> std::result::Result<ArrayRef, ArrowError> {
            let inner = place.steps.iter().try_fold(Inner::whole(array), |whole, &step| whole.step(step))?;
            let lengths = || inner.lists().1.into_iter().map(|range| range.len());
            Ok(match nesting {
                Nesting::Scalar => inner.values()?,
                Nesting::Record(_) => {
                    Arc::new(BooleanArray::new(BooleanBuffer::new_set(inner.len()), inner.own_nulls()))
                }
                Nesting::List => Arc::new(Int64Array::new(lengths().map(|n| n as i64).collect(), inner.own_nulls())),
                Nesting::Hidden => Arc::new(Int64Array::from_iter_values(lengths().map(|length| {
                    next += length;
                    (next - length) as i64
                }))),
            })
        };
        // Programs read elements without checking positions, so the counts must still hold.
        let (mut elements, changed) = (0, || Error::in_file(path, "this changed while it was being read"));
        self.stored().read(place.root, group, &mut |array| {
            let array = scalars(array).map_err(|cause| Error::damaged(path, cause))?;
            rows += array.len();
            if let (Nesting::List, Some(lengths)) = (nesting, array.as_any().downcast_ref::<Int64Array>()) {
                elements += lengths.values().iter().sum::<i64>() as usize;
            }
            if rows > self.lengths[group] { Err(changed()) } else { visit(&array) }
        })?;
        let stated = self.count(&place.then(Step::Elements), group);
        let fits = match nesting {
            Nesting::List => elements == stated.all,
            Nesting::Hidden => next == stated.before + stated.all,
            _ => true,
        };
        if fits && rows == self.lengths[group] { Ok(()) } else { Err(changed()) }
    }
}

fn spread(name: &str, data_type: &DataType, place: Place, columns: &mut Vec<(Field, (Place, Nesting))>) {
    let mut add =
        |name: &str, data_type, nesting| columns.push((Field::new(name, data_type, true), (place.clone(), nesting)));
    match Form::of(data_type) {
        Form::Scalar => add(name, data_type.clone(), Nesting::Scalar),
        Form::List(_) => {
            add(name, DataType::Int64, Nesting::List);
            add(&format!("{name}.start"), DataType::Int64, Nesting::Hidden);
        }
        Form::Record(fields) => {
            add(
                name,
                DataType::Boolean,
                Nesting::Record(fields.iter().map(|field| field.name().as_str().into()).collect()),
            );
            for (position, field) in fields.iter().enumerate() {
                spread(
                    &format!("{name}.{}", field.name()),
                    field.data_type(),
                    place.then(Step::Field(position)),
                    columns,
                );
            }
        }
    }
}

/// The counts in a nested column, for each group of each file. Writers do not agree on what a footer says of them.
fn survey<F: ColumnarFile>(paths: &[PathBuf], files: &[F], root: usize) -> Result<Vec<Counts>> {
    fn tally(inner: &Inner, ty: &DataType, place: Place, counts: &mut Counts) -> std::result::Result<(), ArrowError> {
        for (step, part) in Form::of(ty).steps() {
            tally(&inner.step(step)?, part, place.then(step), counts)?;
        }
        let count = counts.entry(place).or_default();
        count.all += inner.len();
        count.missing += inner.own_nulls().map_or(0, |nulls| nulls.null_count());
        Ok(())
    }
    let groups = paths.par_iter().zip(files).flat_map(|(path, file)| {
        (0..file.lengths().len()).into_par_iter().map(move |group| {
            let mut counts = Counts::default();
            let mut count = |array: &dyn Array| {
                tally(&Inner::whole(array), array.data_type(), Place { root, steps: Vec::new() }, &mut counts)
                    .map_err(|cause| Error::damaged(path, cause))
            };
            contained(path, || file.read(root, group, &mut count)).map(|()| counts)
        })
    });
    groups.collect()
}
