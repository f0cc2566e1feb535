//! Arithmetic that is too long to generate inline.

/// Python's `a % b`, which has the sign of `b`. It is `nan` where `b` is zero.
pub fn floor_mod(a: f64, b: f64) -> f64 {
    let remainder = a % b;
    if remainder == 0.0 {
        0f64.copysign(b)
    } else if (remainder < 0.0) != (b < 0.0) {
        remainder + b
    } else {
        remainder
    }
}

/// Python's `a // b`. It is `a / b` where `b` is zero.
pub fn floor_div(a: f64, b: f64) -> f64 {
    if b == 0.0 {
        return a / b;
    }
    // Flooring `a / b` would be wrong where that rounds up to a whole number, as `1 / 0.1` does.
    let remainder = a % b;
    let borrow = if remainder != 0.0 && (remainder < 0.0) != (b < 0.0) { 1.0 } else { 0.0 };
    let quotient = (a - remainder) / b - borrow;
    if quotient == 0.0 { 0f64.copysign(a / b) } else { quotient.round() }
}

/// `base ** exponent` for an exponent that is not negative, or `None` if it does not fit.
pub fn int_power(base: i64, exponent: i64) -> Option<i64> {
    // Beyond 64 only the powers of -1, 0 and 1 fit, and for those only the parity counts.
    base.checked_pow(exponent.min(64 + exponent % 2) as u32)
}
