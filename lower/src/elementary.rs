//! `exp` and `log` without branches or tables, so that the loops around them vectorise. Both are within one unit in
//! the last place or so.

use std::f64::consts::LOG2_E;

use crate::code::{Binary, Callee, Effort, Expr, FunctionId, Unary};
use crate::lowerer::Lowerer;

/// The leading bits of log 2, whose product with any exponent is exact, and the rest.
const LN_2_HIGH: f64 = f64::from_bits(0x3fe6_2e42_fee0_0000);
const LN_2_LOW: f64 = f64::from_bits(0x3dea_39ef_3579_3c76);
const MANTISSA_BITS: i64 = 52;
const EXPONENT_BIAS: i64 = 1023;
const TWO_TO_52: f64 = (1i64 << MANTISSA_BITS) as f64;
/// `exp` within half of log 2, to a tenth of a unit in the last place: `1 + r`, and a Chebyshev fit of the rest.
const EXP_COEFFICIENTS: [f64; 12] = [
    1.0,
    1.0,
    0.5000000000000001,
    0.16666666666666669,
    0.04166666666662413,
    0.008333333333330062,
    0.0013888888917213717,
    0.00019841269863053618,
    2.4801521295954376e-5,
    2.7557268459997064e-6,
    2.7620088445409746e-7,
    2.510038549551032e-8,
];
/// FreeBSD's polynomial in `s * s` for `log((1 + s) / (1 - s)) / s - 2`, less its first factor.
const LOG_COEFFICIENTS: [u64; 7] = [
    0x3fe5_5555_5555_5593,
    0x3fd9_9999_9997_fa04,
    0x3fd2_4924_9422_9359,
    0x3fcc_71c5_1d8e_78af,
    0x3fc7_4664_96cb_03de,
    0x3fc3_9a09_d078_c69f,
    0x3fc2_f112_df3e_5244,
];

impl Lowerer<'_> {
    /// Calls a pure function of scalars, which is written the first time.
    pub fn call_inline<const N: usize>(
        &mut self,
        name: &'static str,
        arguments: [(&str, Expr); N],
        body: impl FnOnce(&mut Self, [Expr; N]) -> Expr,
    ) -> Expr {
        if !self.inline_functions.contains_key(name) {
            let parameters = arguments.each_ref().map(|(name, argument)| self.local(name, argument.ty()));
            let function = self.function(name.into(), Effort::Inline, parameters.into(), |this| {
                body(this, parameters.map(Expr::Local))
            });
            self.inline_functions.insert(name, FunctionId(self.code.functions.len()));
            self.code.functions.push(function);
        }
        let id = self.inline_functions[name];
        Expr::Call(
            Callee::Function(id),
            self.code.functions[id.0].result,
            arguments.map(|(_, argument)| argument).into(),
        )
    }

    /// A polynomial, with its lowest coefficient first.
    fn horner(&mut self, x: &Expr, coefficients: &[f64]) -> Expr {
        let (&highest, lower) = coefficients.split_last().expect("a polynomial has a coefficient");
        let sum = self.variable("sum", highest);
        for &coefficient in lower.iter().rev() {
            self.assign(sum, Expr::Real(coefficient).plus_fused(x.times(sum)));
        }
        sum.into()
    }

    pub fn exp(&mut self, x: Expr) -> Expr {
        self.call_inline("rw_exp", [("x", x)], |this, [x]| {
            // Beyond these the result is 0 or infinite. A `nan` passes through.
            let x = this.define("capped", Expr::Real(710.0).less(&x).select(710.0, &x));
            let x = this.define("clamped", x.less(-746.0).select(-746.0, &x));
            // Adding this rounds to a whole number, which is left in the low bits with the bias of two exponents.
            let rounder = 1.5 * TWO_TO_52 + (2 * EXPONENT_BIAS) as f64;
            let rounded = this.define("rounded", Expr::Real(rounder).plus_fused(x.times(LOG2_E)));
            let whole = this.define("whole", rounded.minus(rounder));
            let rest = this.define("rest", x.plus_fused(whole.times(-LN_2_HIGH)).plus_fused(whole.times(-LN_2_LOW)));
            let power = this.horner(&rest, &EXP_COEFFICIENTS);
            // Two factors reach the subnormals and infinity, where one would not.
            let both = this.define("exponents", rounded.unary(Unary::RealToBits));
            let first = this.define("half", both.shifted_left(MANTISSA_BITS - 1).and(f64::INFINITY.to_bits() as i64));
            let second = both.shifted_left(MANTISSA_BITS).binary(Binary::WrappingSubtract, &first);
            power.times(first.unary(Unary::BitsToReal)).times(second.unary(Unary::BitsToReal))
        })
    }

    pub fn log(&mut self, x: Expr) -> Expr {
        self.call_inline("rw_log", [("x", x)], |this, [x]| {
            let subnormal = this.define("subnormal", x.less(f64::MIN_POSITIVE));
            // The mantissa is taken between the square roots of 1/2 and 2.
            let (one, root_of_half) = (1f64.to_bits() as i64, 0x3fe6_a09e_0000_0000);
            let bits = subnormal.select(x.times(TWO_TO_52), &x).unary(Unary::RealToBits);
            let bits = this.define("bits", bits.binary(Binary::WrappingAdd, one - root_of_half));
            let exponent = bits.shifted_right(MANTISSA_BITS).or(TWO_TO_52.to_bits() as i64).unary(Unary::BitsToReal);
            let bias = TWO_TO_52 + EXPONENT_BIAS as f64;
            let exponent = this.define("exponent", exponent.minus(subnormal.select(bias + MANTISSA_BITS as f64, bias)));
            let mantissa = bits.and((1 << MANTISSA_BITS) - 1).plus(root_of_half).unary(Unary::BitsToReal);
            let f = this.define("f", mantissa.minus(1.0));
            let (s, half_square) =
                (this.define("s", f.over(f.plus(2.0))), this.define("half_square", f.times(&f).times(0.5)));
            let square = this.define("square", s.times(&s));
            let tail = this.horner(&square, &LOG_COEFFICIENTS.map(f64::from_bits)).times(square);
            let small = exponent.times(LN_2_LOW).plus_fused(s.times(half_square.plus_fused(tail)));
            let result = this.define("result", small.minus(half_square).plus(f).plus_fused(exponent.times(LN_2_HIGH)));
            let special = x.equals(0.0).select(f64::NEG_INFINITY, x.less(0.0).select(f64::NAN, &x));
            Expr::Real(0.0).less(&x).and(x.less(f64::INFINITY)).select(result, special)
        })
    }
}
