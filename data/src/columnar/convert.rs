//! Arrow's many types, as the few that a program sees.

use std::fmt::Display;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, GenericStringArray, OffsetSizeTrait};
use arrow_schema::{DataType, TimeUnit};
use arrow_select::take::take;
use rw_ir::Type;

use crate::cell::Cell;
use crate::column::Writer;

const MILLISECONDS_PER_DAY: i64 = 86_400_000;

/// The type that a program sees, if there is one, and whether its ints fit 32 bits.
pub(crate) fn natural_type(data_type: &DataType) -> Option<(Type, bool)> {
    use DataType::*;
    let ty = match data_type {
        Int8 | Int16 | Int32 | UInt8 | UInt16 => return Some((Type::Int, true)),
        Int64 | UInt32 | UInt64 | Decimal32(_, 0) | Decimal64(_, 0) | Decimal128(_, 0) | Decimal256(_, 0) => Type::Int,
        Float16 | Float32 | Float64 | Decimal32(..) | Decimal64(..) | Decimal128(..) | Decimal256(..) => Type::Real,
        Boolean => Type::Bool,
        Dictionary(_, values) => return natural_type(values),
        Utf8 | LargeUtf8 | Utf8View => Type::Text,
        Date32 | Date64 => Type::Date,
        Timestamp(..) => Type::Timestamp,
        _ => return None,
    };
    Some((ty, false))
}

/// Appends an array to a column of its [`natural_type`]. Gives `None` if a value does not fit that type.
pub(crate) fn append(array: &dyn Array, out: &mut Writer<'_>) -> Option<()> {
    use DataType::*;
    match array.data_type() {
        Null => (0..array.len()).for_each(|_| out.push(Cell::Missing)),
        Boolean => array.as_boolean().iter().for_each(|value| out.push(value.map_or(Cell::Missing, Cell::Bool))),
        Utf8 => packed_texts(array.as_string::<i32>(), out),
        LargeUtf8 => packed_texts(array.as_string::<i64>(), out),
        Utf8View => texts(array.as_string_view(), out),
        Dictionary(..) => {
            let coded = array.as_any_dictionary();
            append(&take(coded.values(), coded.keys(), None).ok()?, out)?
        }
        Int8 => ints::<Int8Type>(array, out),
        Int16 => ints::<Int16Type>(array, out),
        Int32 => ints::<Int32Type>(array, out),
        Int64 => ints::<Int64Type>(array, out),
        UInt8 => ints::<UInt8Type>(array, out),
        UInt16 => ints::<UInt16Type>(array, out),
        UInt32 => ints::<UInt32Type>(array, out),
        UInt64 => convert::<UInt64Type>(array, out, int)?,
        Float16 => reals::<Float16Type>(array, out),
        Float32 => reals::<Float32Type>(array, out),
        Float64 => reals::<Float64Type>(array, out),
        Decimal32(_, scale) => decimals::<Decimal32Type>(array, *scale, out)?,
        Decimal64(_, scale) => decimals::<Decimal64Type>(array, *scale, out)?,
        Decimal128(_, scale) => decimals::<Decimal128Type>(array, *scale, out)?,
        Decimal256(_, 0) => convert::<Decimal256Type>(array, out, |digits| int(digits.to_i128()?))?,
        Decimal256(_, scale) => convert::<Decimal256Type>(array, out, |digits| nearest_real(digits, *scale))?,
        Date64 => convert::<Date64Type>(array, out, |t| int(i32::try_from(t.div_euclid(MILLISECONDS_PER_DAY)).ok()?))?,
        Date32 => ints::<Date32Type>(array, out),
        Timestamp(TimeUnit::Second, _) => {
            convert::<TimestampSecondType>(array, out, |t| int(t.checked_mul(1_000_000)?))?
        }
        Timestamp(TimeUnit::Millisecond, _) => {
            convert::<TimestampMillisecondType>(array, out, |t| int(t.checked_mul(1000)?))?
        }
        Timestamp(TimeUnit::Microsecond, _) => ints::<TimestampMicrosecondType>(array, out),
        Timestamp(TimeUnit::Nanosecond, _) => {
            convert::<TimestampNanosecondType>(array, out, |t| int(t.div_euclid(1000)))?
        }
        _ => return None,
    }
    Some(())
}

fn int(value: impl TryInto<i64>) -> Option<Cell<'static>> {
    value.try_into().ok().map(Cell::Int)
}

fn real(value: impl Into<f64>) -> Option<Cell<'static>> {
    Some(Cell::Real(value.into()))
}

fn ints<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array, out: &mut Writer<'_>) {
    let values = array.as_primitive::<T>().values().iter().map(|&value| value.into());
    match out.stores::<i32>() {
        true => out.extend(values.map(|value: i64| value as i32), array.nulls()),
        false => out.extend::<i64>(values, array.nulls()),
    }
}

fn reals<T: ArrowPrimitiveType<Native: Into<f64>>>(array: &dyn Array, out: &mut Writer<'_>) {
    out.extend::<f64>(array.as_primitive::<T>().values().iter().map(|&value| value.into()), array.nulls());
}

/// In one copy, unless there is text under a missing value.
fn packed_texts<O: OffsetSizeTrait>(array: &GenericStringArray<O>, out: &mut Writer<'_>) {
    let offsets = array.value_offsets();
    let (first, last) = (offsets[0].as_usize(), offsets[array.len()].as_usize());
    if array.nulls().is_some_and(|nulls| (!nulls.inner()).set_indices().any(|row| offsets[row] != offsets[row + 1])) {
        return texts(array, out);
    }
    match std::str::from_utf8(&array.value_data()[first..last]) {
        Ok(text) => out.extend_text(text, offsets[1..].iter().map(|end| end.as_usize() - first), array.nulls()),
        Err(_) => texts(array, out),
    }
}

fn texts<'a>(values: impl IntoIterator<Item = Option<&'a str>>, out: &mut Writer<'_>) {
    values.into_iter().for_each(|value| out.push(value.map_or(Cell::Missing, Cell::Text)));
}

fn decimals<T: ArrowPrimitiveType<Native: Into<i128>>>(
    array: &dyn Array,
    scale: i8,
    out: &mut Writer<'_>,
) -> Option<()> {
    let unit = 10f64.powi(scale.into());
    convert::<T>(array, out, |digits| match (digits.into(), scale) {
        (digits, 0) => int(digits),
        // Both numbers are exact as reals, so the quotient is rounded only once.
        (digits, 1..=22) if digits.unsigned_abs() < 1 << f64::MANTISSA_DIGITS => real(digits as i64 as f64 / unit),
        (digits, _) => nearest_real(digits, scale),
    })
}

/// The real that the same decimal would be in a program or a text file.
fn nearest_real(digits: impl Display, scale: i8) -> Option<Cell<'static>> {
    format!("{digits}e{}", -i32::from(scale)).parse().ok().map(Cell::Real)
}

fn convert<T: ArrowPrimitiveType>(
    array: &dyn Array,
    out: &mut Writer<'_>,
    cell: impl Fn(T::Native) -> Option<Cell<'static>>,
) -> Option<()> {
    for value in array.as_primitive::<T>() {
        out.push(value.map_or(Some(Cell::Missing), &cell)?);
    }
    Some(())
}
