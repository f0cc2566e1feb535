//! The meaning of the operators that take values to a value.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use rw_ir::{Fault, Op, Type, Value};

use crate::Real;
use crate::accumulate::Accumulator;
use crate::scalar::{Stop, apply};

/// The operators that need all their operands, and no table. `ty` is the type of the result.
pub fn operate<R: Real>(op: &Op, ty: &Type, operands: Vec<Value<R>>) -> Result<Value<R>, Stop> {
    use Value::{Bool, Dict, Fields, Int, List, Optional, Variant};
    Ok(match (op, operands.as_slice()) {
        (Op::Bool(value), _) => Bool(*value),
        (Op::Int(value), _) => Int(*value),
        (Op::Real(bits), _) => Value::Real(R::from_f64(f64::from_bits(*bits))),
        (Op::Text(value), _) => Value::Text(value.clone()),
        (Op::Prim(prim), _) => apply(*prim, &operands)?,
        (Op::Cast(_) | Op::Mark(_), [value]) => value.clone(),
        (Op::Fail(fault, _), details) => return Err((fault.clone(), details.iter().map(detail).collect())),
        (Op::Tuple | Op::Record(_), _) => Fields(operands.into()),
        (Op::Field(position), [Fields(fields)]) => fields[*position].clone(),
        (Op::Some, [payload]) => Optional(Some(Arc::new(payload.clone()))),
        (Op::IsSome, [Optional(payload)]) => Bool(payload.is_some()),
        (Op::Unwrap, [Optional(Some(payload))]) => (**payload).clone(),
        (Op::Tag(tag, _), [payload]) => Variant(*tag, Arc::new(payload.clone())),
        (Op::HasTag(wanted), [Variant(tag, _)]) => Bool(wanted == tag),
        (Op::Payload(wanted), [Variant(tag, payload)]) if wanted == tag => (**payload).clone(),
        (Op::Zero(_) | Op::Unwrap | Op::Payload(_), _) => zero(ty),
        (Op::List(_), _) => List(Arc::new(operands)),
        (Op::Len, [List(elements)]) => Int(elements.len() as i64),
        (Op::Len, [Dict(entries)]) => Int(entries.len() as i64),
        (Op::At, [List(elements), Int(position)]) => elements[*position as usize].clone(),
        (Op::Index, [List(elements), Int(position)]) => elements[checked(*position, elements.len())?].clone(),
        (Op::Replace, [List(elements), Int(position), value]) => {
            let mut changed = elements.to_vec();
            changed[checked(*position, elements.len())?] = value.clone();
            List(Arc::new(changed))
        }
        (Op::Sort(descending), [List(elements)]) => {
            let mut sorted = elements.to_vec();
            sorted.sort_by(|a, b| sort_order(a, b, descending));
            List(Arc::new(sorted))
        }
        (Op::Dense(kernel), [Int(order), List(entries)]) => crate::library::dense(*kernel, *order, entries),
        (Op::Entry, [key, value]) => Dict(Arc::new(BTreeMap::from([(as_key(key), value.clone())]))),
        (Op::Get, [Dict(entries), key]) => Optional(entries.get(key).cloned().map(Arc::new)),
        (Op::Insert, [Dict(entries), key, value]) => {
            let mut changed = (**entries).clone();
            changed.insert(as_key(key), value.clone());
            Dict(Arc::new(changed))
        }
        (Op::Items, [Dict(entries)]) => {
            List(Arc::new(entries.iter().map(|(key, value)| Fields([key.clone(), value.clone()].into())).collect()))
        }
        (Op::Combine(monoid) | Op::Identity(monoid, _), terms) => {
            let mut total = Accumulator::new(monoid, ty);
            terms.iter().try_for_each(|term| total.absorb(monoid, ty, term))?;
            total.finish()?
        }
        _ => unreachable!("{op:?} does not take {operands:?}"),
    })
}

fn zero<R: Real>(ty: &Type) -> Value<R> {
    match ty {
        Type::Bool => Value::Bool(false),
        Type::Int | Type::Date | Type::Timestamp | Type::Variable(_) => Value::Int(0),
        Type::Real => Value::Real(R::from_int(0)),
        Type::Text => Value::Text("".into()),
        Type::Optional(_) => Value::Optional(None),
        Type::Never | Type::Tuple(_) | Type::Record(_) => Value::Fields(ty.fields().map(zero).collect()),
        Type::Variant(tags) => {
            Value::Variant(0, Arc::new(zero(tags.first().map_or(&Type::Never, |(_, payload)| payload))))
        }
        Type::List(element, extent) => Value::List(Arc::new(vec![zero(element); extent.length().unwrap_or(0)])),
        Type::Dict(..) => Value::Dict(Arc::default()),
    }
}

/// A key as a dictionary keeps it: `-0.0` as `0.0`, so that it does not matter which came first.
fn as_key<R: Real>(key: &Value<R>) -> Value<R> {
    match key {
        Value::Real(real) if *real == R::from_int(0) => Value::Real(R::from_int(0)),
        Value::Optional(Some(payload)) => Value::Optional(Some(Arc::new(as_key(payload)))),
        Value::Fields(fields) => Value::Fields(fields.iter().map(as_key).collect()),
        other => other.clone(),
    }
}

fn checked(position: i64, length: usize) -> Result<usize, Stop> {
    let in_range = usize::try_from(position).ok().filter(|&position| position < length);
    in_range.ok_or_else(|| (Fault::IndexOutOfRange, vec![Value::Int(position), Value::Int(length as i64)]))
}

fn sort_order<R: Real>(a: &Value<R>, b: &Value<R>, descending: &[bool]) -> Ordering {
    let (Value::Fields(a), Value::Fields(b)) = (a, b) else { unreachable!("only tuples are sorted") };
    let orders = a
        .iter()
        .zip(b.iter())
        .zip(descending)
        .map(|((a, b), &descending)| if descending { b.cmp(a) } else { a.cmp(b) });
    orders.fold(Ordering::Equal, Ordering::then)
}

fn detail<R: Real>(value: &Value<R>) -> Value {
    match value {
        Value::Bool(value) => Value::Bool(*value),
        Value::Int(value) => Value::Int(*value),
        Value::Real(value) => Value::Real(value.to_f64()),
        Value::Text(value) => Value::Text(value.clone()),
        _ => unreachable!("the details of a fault are scalars"),
    }
}
