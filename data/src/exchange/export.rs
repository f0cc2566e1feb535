//! Lends loaded columns to another program, without copying them.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::ffi::to_ffi;
use arrow_array::{Array, StructArray, make_array};
use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Field, TimeUnit};
use bytemuck::cast_slice;
use rw_ir::{Column, ColumnSchema, Type, Values};

use super::{ArrowArray, ArrowSchema};
use crate::error::{Error, Result};
use crate::source::scalar;

/// A table whose buffers are those of the columns that it was made from.
pub struct Exported<'a> {
    schema: ArrowSchema,
    array: ArrowArray,
    columns: PhantomData<Column<'a>>,
}

impl<'a> Exported<'a> {
    pub fn new(rows: usize, columns: &[(&ColumnSchema, Column<'a>)]) -> Result<Exported<'a>> {
        let export = || {
            let (mut fields, mut children) = (Vec::new(), Vec::new());
            for (schema, column) in columns {
                // SAFETY: the array ends up in the result, which borrows the column.
                let data = unsafe { lend(rows, scalar(&schema.ty), *column) }?;
                fields.push(Field::new(&*schema.name, data.data_type().clone(), true));
                children.push(make_array(data));
            }
            to_ffi(&StructArray::try_new_with_length(fields.into(), children, None, rows)?.into_data())
        };
        let (array, schema) = export().map_err(|cause| Error::new(format!("cannot pass a table on: {cause}")))?;
        Ok(Exported { schema, array, columns: PhantomData })
    }

    pub fn schema(&self) -> &ArrowSchema {
        &self.schema
    }

    pub fn array(&self) -> &ArrowArray {
        &self.array
    }
}

/// # Safety
/// The result must not outlive the column.
unsafe fn lend(rows: usize, ty: &Type, column: Column<'_>) -> std::result::Result<ArrayData, ArrowError> {
    let (data_type, buffers): (_, &[&[u8]]) = match (column.values, ty) {
        (Values::Bits(bits), _) => (DataType::Boolean, &[bits]),
        (Values::Int32(days), Type::Date) => (DataType::Date32, &[cast_slice(days)]),
        (Values::Int32(ints), _) => (DataType::Int32, &[cast_slice(ints)]),
        (Values::Int64(times), Type::Timestamp) => {
            (DataType::Timestamp(TimeUnit::Microsecond, None), &[cast_slice(times)])
        }
        (Values::Int64(ints), _) => (DataType::Int64, &[cast_slice(ints)]),
        (Values::Real64(reals), _) => (DataType::Float64, &[cast_slice(reals)]),
        (Values::Text { offsets, text }, _) => (DataType::LargeUtf8, &[cast_slice(offsets), text.as_bytes()]),
    };
    // SAFETY: the bytes outlive the buffer, as the caller promises, and Arrow does not write to them.
    let buffer = |bytes: &[u8]| unsafe {
        Buffer::from_custom_allocation(NonNull::from(bytes).cast(), bytes.len(), Arc::new(()))
    };
    let builder = ArrayData::builder(data_type).len(rows).null_bit_buffer(column.valid.map(buffer));
    builder.buffers(buffers.iter().copied().map(buffer).collect()).build()
}
