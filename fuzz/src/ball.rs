//! Reals that know how far a correct optimiser could move them.
//!
//! Rounding may change, but a comparison can turn any change into a different program path. The reference run uses
//! these numbers to tell whether the language fixes its result at all, and to what tolerance.

use std::cell::Cell;
use std::cmp::Ordering;

use rw_interp::Real;
use rw_ir::{KeyOrder, Prim};

/// The relative error allowed to one inexact operation, in whatever form it is computed.
const ROUNDING: f64 = 1e-12;
/// Multiples of `1 / EXACT_SCALE` up to `EXACT_LIMIT` have bits to spare, so they add up exactly in any order.
const EXACT_SCALE: f64 = (1 << 16) as f64;
const EXACT_LIMIT: f64 = (1 << 26) as f64;

thread_local! {
    static HAS_DOUBTED: Cell<bool> = const { Cell::new(false) };
}

/// The result of some work on balls, unless it depended on how they round.
pub fn if_determined<T>(work: impl FnOnce() -> T) -> Option<T> {
    HAS_DOUBTED.set(false);
    let result = work();
    (!HAS_DOUBTED.get()).then_some(result)
}

fn doubt_if(is_in_doubt: bool) {
    HAS_DOUBTED.set(HAS_DOUBTED.get() || is_in_doubt);
}

#[derive(Clone, Copy, Debug)]
pub struct Ball {
    pub centre: f64,
    /// Infinite for a value that is sure to be non-finite, but may be any of the three.
    radius: f64,
}

impl Ball {
    pub fn contains(self, value: f64) -> bool {
        match self.radius {
            0.0 => self.centre.key_order(&value).is_eq(),
            f64::INFINITY => !value.is_finite(),
            // Terms that cancel exactly as written may meet an inexact one first in another order.
            radius => (value - self.centre).abs() <= radius + 1e-9,
        }
    }

    fn is_vague(self) -> bool {
        self.radius == f64::INFINITY
    }

    fn ends(self) -> [f64; 2] {
        [self.centre - self.radius, self.centre + self.radius]
    }

    fn doubt_if_near(self, other: Ball) {
        let reach = self.radius + other.radius;
        doubt_if(reach == f64::INFINITY || (reach > 0.0 && (self.centre - other.centre).abs() <= reach));
    }

    /// The ball around a result that holds the results at the ends of the operands' balls.
    fn around(centre: f64, others: impl Iterator<Item = f64>, rounding: f64) -> Ball {
        let mut radius: f64 = 0.0;
        for other in others {
            doubt_if(other.is_finite() != centre.is_finite());
            radius = radius.max((other - centre).abs());
        }
        Ball { centre, radius: if centre.is_finite() { radius + rounding } else { f64::INFINITY } }
    }
}

pub fn is_short(value: f64) -> bool {
    value.abs() <= EXACT_LIMIT && (value * EXACT_SCALE).fract() == 0.0
}

impl Real for Ball {
    fn from_f64(value: f64) -> Ball {
        Ball { centre: value, radius: 0.0 }
    }

    /// An int may be summed before it is converted, or after.
    fn from_int(value: i64) -> Ball {
        let centre = value as f64;
        Ball { centre, radius: if value.unsigned_abs() < 1 << 53 { 0.0 } else { ROUNDING * centre.abs() } }
    }

    fn to_f64(&self) -> f64 {
        self.centre
    }

    fn truncate(&self) -> Option<i64> {
        doubt_if(self.ends().iter().any(|end| end.truncate() != self.centre.truncate()));
        self.centre.truncate()
    }

    fn unary(prim: Prim, a: &Ball) -> Ball {
        let centre = f64::unary(prim, &a.centre);
        if matches!(prim, Prim::Neg | Prim::Abs) {
            return Ball { centre, ..*a };
        }
        doubt_if(a.is_vague());
        let is_exact = matches!(prim, Prim::Floor | Prim::Ceil | Prim::Round);
        let rounding = if is_exact { 0.0 } else { ROUNDING * (centre.abs() + f64::MIN_POSITIVE) };
        Ball::around(centre, a.ends().iter().map(|end| f64::unary(prim, end)), rounding)
    }

    fn binary(prim: Prim, a: &Ball, b: &Ball) -> Ball {
        let centre = f64::binary(prim, &a.centre, &b.centre);
        let is_ring = matches!(prim, Prim::Add | Prim::Sub | Prim::Mul);
        if !is_ring {
            doubt_if(prim != Prim::Div && a.is_vague());
            b.doubt_if_near(Ball::from_f64(0.0));
        }
        // Overflow on the way may differ.
        doubt_if(centre.abs() > 1e290 && a.centre.is_finite() && b.centre.is_finite() && b.centre != 0.0);
        let is_exact = [a.centre, b.centre, centre].into_iter().all(is_short)
            && match prim {
                Prim::Div => is_short(1.0 / b.centre),
                Prim::Pow => b.centre.fract() == 0.0 && b.centre >= 0.0,
                _ => is_ring,
            };
        let scale = if matches!(prim, Prim::Add | Prim::Sub) { a.centre.abs() + b.centre.abs() } else { centre.abs() };
        let corners = a.ends().into_iter().flat_map(|a| b.ends().map(|b| f64::binary(prim, &a, &b)));
        Ball::around(centre, corners, if is_exact { 0.0 } else { ROUNDING * scale })
    }

    fn is_nan(&self) -> bool {
        doubt_if(self.is_vague());
        self.centre.is_nan()
    }
}

impl PartialEq for Ball {
    fn eq(&self, other: &Ball) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Ball {
    fn partial_cmp(&self, other: &Ball) -> Option<Ordering> {
        self.doubt_if_near(*other);
        self.centre.partial_cmp(&other.centre)
    }
}

impl KeyOrder for Ball {
    fn key_order(&self, other: &Ball) -> Ordering {
        self.doubt_if_near(*other);
        self.centre.key_order(&other.centre)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(prim: Prim, a: f64, b: f64) -> Ball {
        Ball::binary(prim, &Ball::from_f64(a), &Ball::from_f64(b))
    }

    #[test]
    fn short_sums_and_products_allow_no_difference() {
        let product = apply(Prim::Mul, 1.25, -3.0);
        assert!(product.contains(-3.75) && !product.contains((-3.75f64).next_up()));
        assert_eq!(if_determined(|| product == Ball::from_f64(-3.75)), Some(true));
    }

    #[test]
    fn a_rounded_value_allows_rounding_and_decides_no_tie() {
        let third = apply(Prim::Div, 1.0, 3.0);
        assert!(third.contains(0.333_333_333_333_3) && !third.contains(0.333_333));
        assert_eq!(if_determined(|| third < Ball::from_f64(0.5)), Some(true));
        assert_eq!(if_determined(|| third < apply(Prim::Div, 2.0, 6.0)), None);
    }

    #[test]
    fn a_computed_non_finite_value_may_be_any_but_not_finite() {
        let infinite = apply(Prim::Add, f64::INFINITY, 1.0);
        assert!(infinite.contains(f64::NAN) && !infinite.contains(0.0));
        assert_eq!(if_determined(|| infinite > Ball::from_f64(0.0)), None);
    }
}
