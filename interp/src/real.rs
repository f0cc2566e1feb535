//! What the interpreter needs of the reals.

use std::fmt::Debug;

use rw_ir::{KeyOrder, Prim};

pub trait Real: Clone + Debug + PartialOrd + KeyOrder {
    fn from_f64(value: f64) -> Self;
    fn from_int(value: i64) -> Self;
    fn to_f64(&self) -> f64;
    /// The whole part, if it fits.
    fn truncate(&self) -> Option<i64>;
    fn unary(prim: Prim, a: &Self) -> Self;
    fn binary(prim: Prim, a: &Self, b: &Self) -> Self;

    fn is_nan(&self) -> bool {
        self.partial_cmp(self).is_none()
    }
}

impl Real for f64 {
    fn from_f64(value: f64) -> f64 {
        value
    }

    fn from_int(value: i64) -> f64 {
        value as f64
    }

    fn to_f64(&self) -> f64 {
        *self
    }

    fn truncate(&self) -> Option<i64> {
        (i64::MIN as f64..-(i64::MIN as f64)).contains(self).then_some(*self as i64)
    }

    fn unary(prim: Prim, &a: &f64) -> f64 {
        match prim {
            Prim::Neg => -a,
            Prim::Abs => a.abs(),
            Prim::Floor => a.floor(),
            Prim::Ceil => a.ceil(),
            Prim::Round => a.round_ties_even(),
            Prim::Sqrt => a.sqrt(),
            Prim::Exp => a.exp(),
            Prim::Log => a.ln(),
            Prim::Log1p => a.ln_1p(),
            Prim::Expm1 => a.exp_m1(),
            Prim::Sin => a.sin(),
            Prim::Cos => a.cos(),
            Prim::Tan => a.tan(),
            Prim::Asin => a.asin(),
            Prim::Acos => a.acos(),
            Prim::Atan => a.atan(),
            Prim::Tanh => a.tanh(),
            Prim::Erf => libm::erf(a),
            Prim::Lgamma => libm::lgamma(a),
            _ => unreachable!("{prim:?} does not take a real to a real"),
        }
    }

    fn binary(prim: Prim, &a: &f64, &b: &f64) -> f64 {
        match prim {
            Prim::Add => a + b,
            Prim::Sub => a - b,
            Prim::Mul => a * b,
            Prim::Div => a / b,
            Prim::FloorDiv if b == 0.0 => (a / b).floor(),
            // Dividing what is left after the remainder keeps `a == (a // b) * b + a % b`, as in Python.
            Prim::FloorDiv => ((a - a % b) / b - f64::from(signs_differ(a % b, b))).round(),
            Prim::Mod if signs_differ(a % b, b) => a % b + b,
            Prim::Mod => (a % b).copysign(b),
            Prim::Pow => a.powf(b),
            Prim::Atan2 => a.atan2(b),
            _ => unreachable!("{prim:?} does not take two reals to a real"),
        }
    }
}

fn signs_differ(remainder: f64, divisor: f64) -> bool {
    remainder != 0.0 && (remainder < 0.0) != (divisor < 0.0)
}
