//! The way from a column of lists or structs to the arrays inside it.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, OffsetSizeTrait, UInt64Array, make_array};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, DataType, Fields};
use arrow_select::take::take;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Field(usize),
    Elements,
}

pub(super) enum Form<'a> {
    Scalar,
    Record(&'a Fields),
    /// A map is a list of its entries.
    List(&'a DataType),
}

impl<'a> Form<'a> {
    pub fn of(data_type: &'a DataType) -> Form<'a> {
        use DataType::*;
        match data_type {
            Struct(fields) => Form::Record(fields),
            List(element) | LargeList(element) | FixedSizeList(element, _) | Map(element, _) => {
                Form::List(element.data_type())
            }
            ListView(element) | LargeListView(element) => Form::List(element.data_type()),
            _ => Form::Scalar,
        }
    }

    pub fn steps(&self) -> Vec<(Step, &'a DataType)> {
        match *self {
            Form::Scalar => Vec::new(),
            Form::Record(fields) => (0..).map(Step::Field).zip(fields.iter().map(|field| field.data_type())).collect(),
            Form::List(element) => vec![(Step::Elements, element)],
        }
    }
}

/// Whether two types nest alike, and their records have distinct names.
pub(super) fn nest_alike(a: &DataType, b: &DataType) -> bool {
    match (Form::of(a), Form::of(b)) {
        (Form::Scalar, Form::Scalar) => true,
        (Form::List(a), Form::List(b)) => nest_alike(a, b),
        (Form::Record(own), Form::Record(other)) => {
            own.len() == other.len()
                && own.iter().zip(other).enumerate().all(|(position, (a, b))| {
                    own.find(b.name()).is_some_and(|(first, _)| first == position)
                        && nest_alike(a.data_type(), b.data_type())
                })
        }
        _ => false,
    }
}

/// An array inside a column.
pub(super) struct Inner {
    array: ArrayRef,
    /// Where the records around it are there. Elsewhere its values mean nothing.
    enclosed: Option<NullBuffer>,
}

impl Inner {
    pub fn whole(array: &dyn Array) -> Inner {
        Inner { array: array.slice(0, array.len()), enclosed: None }
    }

    pub fn len(&self) -> usize {
        self.array.len()
    }

    fn present(&self) -> Option<NullBuffer> {
        NullBuffer::union(self.enclosed.as_ref(), self.array.nulls())
    }

    /// A field is not missing merely because its record is.
    pub fn own_nulls(&self) -> Option<NullBuffer> {
        let nulls = self.array.logical_nulls()?;
        let Some(enclosed) = &self.enclosed else { return Some(nulls) };
        Some(NullBuffer::new(nulls.inner() | &!enclosed.inner()))
    }

    /// Its scalars, of which only its own nulls are missing.
    pub fn values(&self) -> Result<ArrayRef, ArrowError> {
        if self.enclosed.is_none() || self.array.data_type().is_null() {
            return Ok(self.array.clone());
        }
        let plain = match self.array.as_any_dictionary_opt() {
            Some(coded) => take(coded.values(), coded.keys(), None)?,
            None => self.array.clone(),
        };
        Ok(make_array(plain.to_data().into_builder().nulls(self.own_nulls()).build()?))
    }

    /// The elements of its lists, and where among them each list is. A list that is missing has none.
    pub fn lists(&self) -> (ArrayRef, Vec<Range<usize>>) {
        fn between<O: OffsetSizeTrait>(offsets: &[O]) -> Vec<Range<usize>> {
            offsets.windows(2).map(|ends| ends[0].as_usize()..ends[1].as_usize()).collect()
        }
        fn viewed<O: OffsetSizeTrait>(array: &dyn Array) -> (ArrayRef, Vec<Range<usize>>) {
            let lists = array.as_list_view::<O>();
            let range = |(start, size): (&O, &O)| start.as_usize()..start.as_usize() + size.as_usize();
            (lists.values().clone(), lists.offsets().iter().zip(lists.sizes()).map(range).collect())
        }
        let array = &self.array;
        let (elements, mut ranges) = match array.data_type() {
            DataType::List(_) => (array.as_list::<i32>().values().clone(), between(array.as_list::<i32>().offsets())),
            DataType::LargeList(_) => {
                (array.as_list::<i64>().values().clone(), between(array.as_list::<i64>().offsets()))
            }
            DataType::ListView(_) => viewed::<i32>(array),
            DataType::LargeListView(_) => viewed::<i64>(array),
            DataType::Map(..) => (make_array(array.as_map().entries().to_data()), between(array.as_map().offsets())),
            _ => {
                let lists = array.as_fixed_size_list();
                let size = lists.value_length() as usize;
                (lists.values().clone(), (0..lists.len()).map(|row| row * size..(row + 1) * size).collect())
            }
        };
        for (range, is_present) in ranges.iter_mut().zip(self.present().iter().flatten()) {
            range.end = if is_present { range.end } else { range.start };
        }
        (elements, ranges)
    }

    pub fn step(&self, step: Step) -> Result<Inner, ArrowError> {
        if let Step::Field(position) = step {
            return Ok(Inner { array: self.array.as_struct().column(position).clone(), enclosed: self.present() });
        }
        let (elements, ranges) = self.lists();
        let array = match (ranges.first(), ranges.last()) {
            (Some(first), Some(last)) if ranges.windows(2).all(|pair| pair[0].end == pair[1].start) => {
                elements.slice(first.start, last.end - first.start)
            }
            _ => {
                take(&elements, &UInt64Array::from_iter_values(ranges.into_iter().flatten().map(|at| at as u64)), None)?
            }
        };
        Ok(Inner { array, enclosed: None })
    }
}
