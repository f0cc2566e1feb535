//! Comparing results.

use serde_json::Value;

/// The first place where a result is not as expected. The tolerance is relative, except for an expected zero.
pub fn difference(expected: &Value, actual: &Value, tolerance: f64, path: &str) -> Option<String> {
    let is_same = match (expected, actual) {
        (Value::Object(expected), Value::Object(actual)) if expected.keys().eq(actual.keys()) => {
            let mut fields = expected.iter().zip(actual.values());
            return fields.find_map(|((key, a), b)| difference(a, b, tolerance, &format!("{path}.{key}")));
        }
        (Value::Array(expected), Value::Array(actual)) if expected.len() == actual.len() => {
            let mut elements = expected.iter().zip(actual).enumerate();
            return elements.find_map(|(at, (a, b))| difference(a, b, tolerance, &format!("{path}[{at}]")));
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() => a
            .as_f64()
            .zip(b.as_f64())
            .is_some_and(|(a, b)| (a - b).abs() <= tolerance * if a == 0.0 { 1.0 } else { a.abs().max(b.abs()) }),
        _ => expected == actual,
    };
    (!is_same).then(|| format!("{path}: expected {expected}, got {actual}"))
}
