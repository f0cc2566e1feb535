//! Whether each back end gives what a program means.

use rw_ir::{Failure, Value};

use crate::{Backend, Error, Planning, Session};

/// Reals may differ by this much of the larger, or of 1 where one of them is zero.
const TOLERANCE: f64 = 1e-9;

/// How a back end's run of the plan compares with the interpreter's run of the program as written.
#[derive(Clone, Debug, PartialEq)]
pub enum Comparison {
    Same,
    /// With the greatest relative difference between two reals.
    Rounded(f64),
    /// With the first difference, in words.
    Differs(String),
}

impl Session<'_> {
    /// Runs the plan on each back end. A program that fails as written is an error, since it has no result to compare.
    pub fn compare_backends(&self, backends: &[Backend]) -> Result<Vec<Comparison>, Error> {
        let (written, _) = self.plan(Planning::AsWritten);
        let meaning = self.execute(&written, None)?.map_err(|failure| self.diagnose(&failure))?;
        let (plan, _) = self.plan(self.planning());
        let run = |&backend| self.execute(&plan, self.compile(&plan, backend)?.as_ref());
        backends.iter().map(|backend| Ok(compare(&meaning, run(backend)?))).collect()
    }
}

fn compare(meaning: &Value, outcome: Result<Value, Failure>) -> Comparison {
    let outcome = outcome.map_err(|failure| format!("it stops: {}", failure.message()));
    match outcome.and_then(|value| distance(meaning, &value)) {
        Ok(0.0) => Comparison::Same,
        Ok(distance) => Comparison::Rounded(distance),
        Err(difference) => Comparison::Differs(difference),
    }
}

/// The greatest relative difference between reals, or else the first difference that is not rounding.
fn distance(expected: &Value, found: &Value) -> Result<f64, String> {
    fn greatest<'a>(mut pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Result<f64, String> {
        pairs.try_fold(0.0, |most, (a, b)| Ok(distance(a, b)?.max(most)))
    }
    match (expected, found) {
        _ if expected == found => Ok(0.0),
        (Value::Real(a), Value::Real(b)) if !a.is_finite() && !b.is_finite() => Ok(0.0),
        (Value::Real(a), Value::Real(b)) => {
            let scale = if *a == 0.0 || *b == 0.0 { 1.0 } else { a.abs().max(b.abs()) };
            Some((a - b).abs() / scale).filter(|apart| *apart <= TOLERANCE).ok_or(format!("{b:?} in place of {a:?}"))
        }
        (Value::Optional(Some(a)), Value::Optional(Some(b))) => distance(a, b),
        (Value::Variant(tag, a), Value::Variant(other, b)) if tag == other => distance(a, b),
        (Value::Fields(a), Value::Fields(b)) => greatest(a.iter().zip(b.iter())),
        (Value::List(a), Value::List(b)) if a.len() == b.len() => greatest(a.iter().zip(b.iter())),
        (Value::Dict(a), Value::Dict(b)) if a.len() == b.len() => {
            greatest(a.keys().zip(b.keys()).chain(a.values().zip(b.values())))
        }
        (Value::List(a), Value::List(b)) => Err(format!("{} elements in place of {}", b.len(), a.len())),
        (Value::Dict(a), Value::Dict(b)) => Err(format!("{} keys in place of {}", b.len(), a.len())),
        (Value::Int(a), Value::Int(b)) => Err(format!("{b} in place of {a}")),
        (Value::Bool(a), Value::Bool(b)) => Err(format!("{b} in place of {a}")),
        (Value::Text(a), Value::Text(b)) => Err(format!("{b:?} in place of {a:?}")),
        _ => Err("another tag, or a value that is missing on one side".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rounding_is_forgiven() {
        let list = |reals: &[f64]| Value::List(reals.iter().map(|&real| Value::Real(real)).collect::<Vec<_>>().into());
        let against = |found| compare(&list(&[1.0, f64::NAN]), Ok(list(found)));
        assert_eq!(against(&[1.0, f64::INFINITY]), Comparison::Same);
        assert!(matches!(against(&[1.0 + 1e-12, f64::NAN]), Comparison::Rounded(_)));
        assert_eq!(against(&[1.001, f64::NAN]), Comparison::Differs("1.001 in place of 1.0".into()));
        assert_eq!(against(&[1.0, 2.0]), Comparison::Differs("2.0 in place of NaN".into()));
        assert_eq!(against(&[1.0]), Comparison::Differs("1 elements in place of 2".into()));
    }
}
