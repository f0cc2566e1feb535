//! Borrows another program's columns, in the types and storage that a plan was compiled for.

use arrow_array::cast::AsArray;
use arrow_array::ffi::from_ffi;
use arrow_array::types::{Date32Type, Float64Type, Int64Type, TimestampMicrosecondType};
use arrow_array::{Array, ArrayRef, make_array};
use arrow_buffer::bit_util::get_bit_raw;
use arrow_schema::{DataType, TimeUnit};
use rw_ir::{Column, ColumnSchema, Storage, Type, Values};

use super::{ArrowArray, ArrowSchema};
use crate::cell::Cell;
use crate::column::{OwnedColumn, cell_at, fill};
use crate::columnar::{append, natural_type};
use crate::error::{Error, Result};
use crate::source::{is_optional, scalar};

/// A table that belongs to the caller, and is never released.
#[derive(Clone, Copy)]
pub struct Imported<'a> {
    name: &'a str,
    schema: &'a ArrowSchema,
    array: &'a ArrowArray,
}

/// One column of an [`Imported`] table.
pub struct Conformed<'a> {
    held: Held,
    _table: Imported<'a>,
}

enum Held {
    /// An array for which [`in_place`] gives values.
    InPlace(ArrayRef),
    Converted(OwnedColumn),
}

impl Conformed<'_> {
    pub fn view(&self) -> Column<'_> {
        match &self.held {
            Held::InPlace(array) => Column { values: in_place(array).expect("only such arrays are kept"), valid: None },
            Held::Converted(column) => column.view(),
        }
    }
}

impl<'a> Imported<'a> {
    /// # Safety
    /// The schema and the array belong together, and their addresses are as the Arrow C Data Interface requires.
    pub unsafe fn new(name: &'a str, schema: &'a ArrowSchema, array: &'a ArrowArray) -> Result<Imported<'a>> {
        let refuse = |cause| Err(Error::new(format!("table `{name}` {cause}")));
        if schema.release().is_none() || array.is_released() {
            return refuse("has been released");
        }
        if schema.format() != "+s" || schema.children().count() != array.num_children() {
            return refuse("is not a struct array with one child for each column");
        }
        let Some(end) = array.offset().checked_add(array.len()).filter(|&end| isize::try_from(end).is_ok()) else {
            return refuse("has a negative length or offset");
        };
        if array.null_count_opt() != Some(0) && array.num_buffers() > 0 && !array.buffer(0).is_null() {
            // SAFETY: a struct array's buffer has a bit for each row.
            if !(array.offset()..end).all(|row| unsafe { get_bit_raw(array.buffer(0), row) }) {
                return refuse("has a row that is null as a whole");
            }
        }
        Ok(Imported { name, schema, array })
    }

    pub fn rows(&self) -> usize {
        self.array.len()
    }

    /// Finds a column by its name. An int in it must be wanted in 64 bits.
    pub fn column(&self, wanted: &ColumnSchema) -> Result<Conformed<'a>> {
        let held = self.child(&wanted.name).and_then(|array| conform(array, wanted)).map_err(|error| Error {
            message: format!("column `{}` of table `{}` {}", wanted.name, self.name, error.message),
            ..error
        })?;
        Ok(Conformed { held, _table: *self })
    }

    fn child(&self, name: &str) -> Result<ArrayRef> {
        let mut named = self.schema.children().enumerate().filter(|(_, child)| child.name() == Some(name));
        let (position, schema) = named.next().ok_or_else(|| Error::new("is absent"))?;
        if named.next().is_some() {
            return Err(Error::new("occurs twice"));
        }
        // SAFETY: the array is valid, as `new` was promised. Without its callback, the copy releases nothing.
        let data = unsafe {
            let mut borrowed = std::ptr::read(self.array.child(position));
            borrowed.set_release(None);
            from_ffi(borrowed, schema)
        };
        let data = data.and_then(|data| data.validate_full().map(|()| data));
        let array = make_array(data.map_err(|cause| Error::new(format!("is not a valid Arrow array: {cause}")))?);
        if array.len() < self.array.offset() + self.rows() {
            return Err(Error::new("is shorter than its table"));
        }
        Ok(array.slice(self.array.offset(), self.rows()))
    }
}

/// The values of an array that a program can read as they are.
fn in_place(array: &dyn Array) -> Option<Values<'_>> {
    Some(match array.data_type() {
        DataType::Int64 => Values::Int64(array.as_primitive::<Int64Type>().values()),
        DataType::Float64 => Values::Real64(array.as_primitive::<Float64Type>().values()),
        DataType::Date32 => Values::Int32(array.as_primitive::<Date32Type>().values()),
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            Values::Int64(array.as_primitive::<TimestampMicrosecondType>().values())
        }
        _ => return None,
    })
}

fn conform(array: ArrayRef, wanted: &ColumnSchema) -> Result<Held> {
    let (ty, missing) = (scalar(&wanted.ty), array.logical_null_count());
    if missing > 0 && !is_optional(&wanted.ty) {
        let message = format!("was compiled as required, but {missing} of its {} values are missing", array.len());
        return Err(Error::new(message).help(format!("declare it as `{ty}?` in the program, and compile that again")));
    }
    let natural = match array.data_type() {
        DataType::Null => Some(ty.clone()),
        other => natural_type(other).map(|(natural, _)| natural),
    };
    match natural {
        Some(natural) if natural == wanted.ty && in_place(&array).is_some() => Ok(Held::InPlace(array)),
        Some(natural) if natural == *ty => converted(&array, wanted).map(Held::Converted),
        Some(Type::Int) if *ty == Type::Real => widened(&array, wanted).map(Held::Converted),
        _ => Err(Error::new(format!("was compiled as {ty}, but has the Arrow type {}", array.data_type()))),
    }
}

fn converted(array: &dyn Array, wanted: &ColumnSchema) -> Result<OwnedColumn> {
    let too_large = || Error::new(format!("has a value too large for the type {}", scalar(&wanted.ty)));
    Ok(fill(&[wanted], &[array.len()], |_, writers| append(array, &mut writers[0]).ok_or_else(too_large))?.remove(0))
}

/// Ints as reals.
fn widened(array: &dyn Array, wanted: &ColumnSchema) -> Result<OwnedColumn> {
    let ints = ColumnSchema { ty: Type::optional(Type::Int), storage: Storage::Int64, ..wanted.clone() };
    let ints = converted(array, &ints)?;
    let mut columns = fill(&[wanted], &[array.len()], |_, writers| {
        let ints = ints.view();
        for row in 0..array.len() {
            writers[0].push(if let Cell::Int(int) = cell_at(ints, row) {
                Cell::Real(int as f64)
            } else {
                Cell::Missing
            });
        }
        Ok(())
    })?;
    Ok(columns.remove(0))
}
