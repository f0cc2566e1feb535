//! The random bits of the runtime, written inline so that the loops around them vectorise.

use crate::code::{Binary, Expr, Unary};
use crate::lowerer::Lowerer;

/// The constants of SplitMix64: its step, and the shift and multiplier of each round.
const STEP: u64 = 0x9e37_79b9_7f4a_7c15;
const ROUNDS: [(i64, u64); 2] = [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb)];
const LAST_SHIFT: i64 = 31;

impl Lowerer<'_> {
    fn scramble(&mut self, seed: Expr) -> Expr {
        self.call_inline("rw_scramble", [("seed", seed)], |this, [seed]| {
            let mut bits = this.define("bits", seed.binary(Binary::WrappingAdd, STEP as i64));
            for (shift, multiplier) in ROUNDS {
                let mixed = bits.xor(bits.shifted_right(shift)).binary(Binary::WrappingMultiply, multiplier as i64);
                bits = this.define("bits", mixed);
            }
            bits.xor(bits.shifted_right(LAST_SHIFT))
        })
    }

    pub fn mix(&mut self, key: Expr, counter: &Expr) -> Expr {
        let key = self.scramble(key);
        self.scramble(key.xor(counter))
    }

    /// The top 52 bits, as the middle of one of as many equal parts of the unit interval.
    pub fn uniform(&mut self, key: Expr) -> Expr {
        let from_one_to_two = self.scramble(key).shifted_right(12).or(1f64.to_bits() as i64).unary(Unary::BitsToReal);
        from_one_to_two.minus(1.0 - f64::EPSILON / 2.0)
    }
}
