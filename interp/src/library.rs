//! The operations on text, dates, draws and matrices. The runtime defines them, so every back end agrees.

use rw_ir::Value::{Bool, Int, Text};
use rw_ir::{Kernel, Prim, Value};
use rw_runtime::{algebra, calendar, random, text_functions};

use crate::Real;

/// The result, if the operation is one of these.
pub fn apply<R: Real>(prim: Prim, operands: &[Value<R>]) -> Option<Value<R>> {
    let real = |value| Value::Real(R::from_f64(value));
    Some(match (prim, operands) {
        (Prim::TextLength, [Text(text)]) => Int(text_functions::length(text)),
        (Prim::Lower, [Text(text)]) => Text(text.to_lowercase().into()),
        (Prim::Upper, [Text(text)]) => Text(text.to_uppercase().into()),
        (Prim::Trim, [Text(text)]) => Text(text.trim().into()),
        (Prim::Contains, [Text(text), Text(part)]) => Bool(text.contains(&**part)),
        (Prim::StartsWith, [Text(text), Text(part)]) => Bool(text.starts_with(&**part)),
        (Prim::EndsWith, [Text(text), Text(part)]) => Bool(text.ends_with(&**part)),
        (Prim::Like, [Text(text), Text(pattern)]) => Bool(text_functions::like(text, pattern)),
        (Prim::Append, [Text(a), Text(b)]) => Text(format!("{a}{b}").into()),
        (Prim::Substring, [Text(text), Int(start), Int(length)]) => {
            Text(text_functions::substring(text, *start, *length).into())
        }
        (Prim::IntToText, [Int(value)]) => Text(value.to_string().into()),
        (Prim::RealToText, [Value::Real(value)]) => Text(text_functions::real(value.to_f64()).into()),

        (Prim::DateToText, [Int(days)]) => Text(calendar::date(*days).to_string().into()),
        (Prim::TimestampToText, [Int(time)]) => Text(calendar::timestamp(*time).to_string().into()),
        (Prim::ParseTimestamp, [Text(text)]) => Int(calendar::parse_timestamp(text)),
        (Prim::Year, [Int(days)]) => Int(calendar::date(*days).year().into()),
        (Prim::Month, [Int(days)]) => Int(calendar::date(*days).month().into()),
        (Prim::Day, [Int(days)]) => Int(calendar::date(*days).day().into()),

        (Prim::Mix, [Int(key), Int(counter)]) => Int(random::mix(*key, *counter)),
        (Prim::Uniform, [Int(key)]) => real(random::uniform(*key)),
        (Prim::Normal, [Int(key)]) => real(random::normal(*key)),
        (Prim::Gamma, [Int(key), Value::Real(shape)]) => real(random::gamma(*key, shape.to_f64())),
        (Prim::Poisson, [Int(key), Value::Real(rate)]) => Int(random::poisson(*key, rate.to_f64())),
        (Prim::Binomial, [Int(key), Int(trials), Value::Real(p)]) => Int(random::binomial(*key, *trials, p.to_f64())),
        _ => return None,
    })
}

pub fn dense<R: Real>(kernel: Kernel, order: i64, entries: &[Value<R>]) -> Value<R> {
    let kernel = match kernel {
        Kernel::Solve => algebra::solve,
        Kernel::Cholesky => algebra::cholesky,
        Kernel::LogDet => algebra::log_determinant,
        Kernel::Eigh => algebra::symmetric_eigen,
        Kernel::Product => algebra::product,
    };
    let real = |entry: &Value<R>| if let Value::Real(entry) = entry { Some(entry.to_f64()) } else { None };
    let results = kernel(order as usize, &entries.iter().filter_map(real).collect::<Vec<_>>());
    Value::List(results.into_iter().map(|entry| Value::Real(R::from_f64(entry))).collect::<Vec<_>>().into())
}
