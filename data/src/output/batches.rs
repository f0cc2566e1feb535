//! A value as batches of Arrow columns, for Parquet and Arrow files.

use std::error::Error;
use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::*;
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_ipc::writer::FileWriter;
use arrow_schema::{ArrowError, Field, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use rw_ir::{Type, Value};

use super::json;
use super::rows::{Rows, member, members, present};
use super::shape::Typed;
use crate::source::scalar;

const BATCH_ROWS: usize = 1 << 16;
/// Groups are what threads share out, and what a scan holds at a time.
const GROUP_ROWS: usize = 1 << 18;

type Built<T> = Result<T, ArrowError>;

pub(super) fn write_parquet(rows: Rows<'_>, out: impl Write + Send) -> io::Result<()> {
    let (schema, batches) = batches(rows).map_err(plain)?;
    let properties =
        WriterProperties::builder().set_compression(Compression::SNAPPY).set_max_row_group_row_count(Some(GROUP_ROWS));
    let mut writer = ArrowWriter::try_new(out, schema, Some(properties.build())).map_err(plain)?;
    for batch in batches {
        writer.write(&batch.map_err(plain)?).map_err(plain)?;
    }
    writer.close().map(drop).map_err(plain)
}

pub(super) fn write_arrow(rows: Rows<'_>, out: impl Write) -> io::Result<()> {
    let write = || {
        let (schema, mut batches) = batches(rows)?;
        let mut writer = FileWriter::try_new(out, &schema)?;
        batches.try_for_each(|batch| writer.write(&batch?))?;
        writer.finish()
    };
    write().map_err(plain)
}

/// The system's own error if there is one, so that a closed pipe is still known for one.
fn plain(error: impl Error + Send + Sync + 'static) -> io::Error {
    let mut causes = std::iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
    let code = causes.find_map(|cause| cause.downcast_ref::<io::Error>()?.raw_os_error());
    code.map_or_else(|| io::Error::other(error), io::Error::from_raw_os_error)
}

fn batches(rows: Rows<'_>) -> Built<(SchemaRef, impl Iterator<Item = Built<RecordBatch>>)> {
    let (columns, mut rows) = (rows.columns(), rows.rows);
    let batch = move |rows: &[Vec<Value>]| {
        let arrays = columns.iter().map(|column| {
            Ok((&column.name, array(rows.iter().map(|row| column.value(row)).collect(), column.ty)?, true))
        });
        RecordBatch::try_from_iter_with_nullable(arrays.collect::<Built<Vec<_>>>()?)
    };
    let schema = batch(&[])?.schema();
    let next = move || {
        let rows: Vec<_> = rows.by_ref().take(BATCH_ROWS).collect();
        (!rows.is_empty()).then(|| batch(&rows))
    };
    Ok((schema, std::iter::from_fn(next)))
}

/// Its Arrow type depends on `ty` alone. What Arrow has no type for is JSON text.
fn array(values: Vec<Option<&Value>>, mut ty: &Type) -> Built<ArrayRef> {
    while ty != scalar(ty) {
        ty = scalar(ty);
    }
    let values = || values.iter().map(|value| present((*value)?));
    let ints = || values().map(|value| if let Value::Int(int) = value? { Some(*int) } else { None });
    let nulls = || Some(NullBuffer::from_iter(values().map(|value| value.is_some())));
    let members = members(ty);
    Ok(match ty {
        Type::Never => Arc::new(NullArray::new(values().len())),
        Type::Bool => {
            Arc::new(BooleanArray::from_iter(values().map(|value| Some(matches!(value?, Value::Bool(true))))))
        }
        Type::Int => Arc::new(Int64Array::from_iter(ints())),
        Type::Timestamp => Arc::new(TimestampMicrosecondArray::from_iter(ints())),
        Type::Date => {
            let days = ints().map(|days| days.map(i32::try_from).transpose()).collect::<Result<Date32Array, _>>();
            Arc::new(days.map_err(|_| ArrowError::CastError("a date is too far from 1970 for this format".into()))?)
        }
        Type::Real => Arc::new(Float64Array::from_iter(
            values().map(|value| if let Value::Real(real) = value? { Some(*real) } else { None }),
        )),
        Type::Text => Arc::new(LargeStringArray::from_iter(
            values().map(|value| if let Value::Text(text) = value? { Some(&**text) } else { None }),
        )),
        _ if !members.is_empty() => {
            let column = |(name, at, ty)| Ok((name, array(values().map(|value| member(value?, at)).collect(), ty)?));
            structs(members.into_iter().map(column).collect::<Built<_>>()?, nulls())?
        }
        Type::List(..) | Type::Dict(..) => {
            let (mut firsts, mut seconds, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
            for value in values() {
                let start = firsts.len();
                match value {
                    Some(Value::List(elements)) => firsts.extend(elements.iter().map(Some)),
                    Some(Value::Dict(dict)) => {
                        firsts.extend(dict.keys().map(Some));
                        seconds.extend(dict.values().map(Some));
                    }
                    _ => {}
                }
                lengths.push(firsts.len() - start);
            }
            let elements = match ty {
                Type::Dict(key, value) if !value.is_unit() => {
                    structs(vec![("key".into(), array(firsts, key)?), ("value".into(), array(seconds, value)?)], None)?
                }
                Type::Dict(element, _) | Type::List(element, _) => array(firsts, element)?,
                _ => unreachable!("this is a collection"),
            };
            let field = Field::new_list_field(elements.data_type().clone(), true);
            Arc::new(LargeListArray::try_new(field.into(), OffsetBuffer::from_lengths(lengths), elements, nulls())?)
        }
        _ => Arc::new(LargeStringArray::from_iter(values().map(|value| Some(json::render(&Typed::new(value?, ty)))))),
    })
}

fn structs(columns: Vec<(String, ArrayRef)>, nulls: Option<NullBuffer>) -> Built<ArrayRef> {
    let fields = columns.iter().map(|(name, array)| Field::new(name, array.data_type().clone(), true)).collect();
    Ok(Arc::new(StructArray::try_new(fields, columns.into_iter().map(|(_, array)| array).collect(), nulls)?))
}
