//! The operations on scalars.

use rw_ir::{Fault, Prim, TermId, Type};
use rw_runtime::{Routine, abi};

use crate::code::{Binary, Expr, Unary};
use crate::lowerer::Lowerer;
use crate::order::real_beats;

/// Powers up to this are written as products.
const MOST_FACTORS: i64 = 4;

impl Lowerer<'_> {
    pub fn prim(&mut self, prim: Prim, term: TermId) -> Expr {
        let args = self.terms.args(term);
        let operands: Vec<_> = args.iter().map(|&arg| self.word(arg)).collect();
        let (ty, a) = (self.terms.ty(args[0]), &operands[0]);
        let routine = match prim {
            Prim::Eq => return a.equals(&operands[1]),
            Prim::Ne => return a.differs(&operands[1]),
            Prim::Lt | Prim::Le => {
                let (a, b) = (a.as_word(), operands[1].as_word());
                let (a, b) = if *ty == Type::Text { self.text_order(a, b) } else { (a, b) };
                return if prim == Prim::Lt { a.less(b) } else { a.at_most(b) };
            }
            Prim::Not => return !a.clone(),
            Prim::BoolToInt => return a.unary(Unary::BoolToInt),
            Prim::IntToReal => return a.unary(Unary::IntToReal),
            Prim::RealToInt => return self.truncate(a.clone(), term),
            Prim::Add | Prim::Sub | Prim::Mul | Prim::FloorDiv | Prim::Mod | Prim::Pow | Prim::Neg | Prim::Abs
                if *ty == Type::Int =>
            {
                return self.int_arithmetic(prim, operands, term);
            }
            Prim::Min if *ty == Type::Int => return a.binary(Binary::Min, &operands[1]),
            Prim::Max if *ty == Type::Int => return a.binary(Binary::Max, &operands[1]),
            Prim::Min | Prim::Max => {
                let (a, b) = (self.define("a", a.clone()), self.define("b", operands[1].clone()));
                return real_beats(&b, &a, prim == Prim::Min).select(b, a);
            }
            Prim::Add => return a.plus(&operands[1]),
            Prim::Sub => return a.minus(&operands[1]),
            Prim::Mul => return a.times(&operands[1]),
            Prim::Div => return a.over(&operands[1]),
            Prim::Neg => return a.unary(Unary::Negate),
            Prim::Abs => return a.unary(Unary::Abs),
            Prim::Floor => return a.unary(Unary::Floor),
            Prim::Ceil => return a.unary(Unary::Ceil),
            Prim::Round => return a.unary(Unary::Round),
            Prim::Sqrt => return a.unary(Unary::Sqrt),
            Prim::Exp => return self.exp(a.clone()),
            Prim::Log => return self.log(a.clone()),
            Prim::Pow => match (1..=MOST_FACTORS).find(|&factors| operands[1] == Expr::Real(factors as f64)) {
                Some(factors) => {
                    let base = self.define("base", a.clone());
                    return (1..factors).fold(base.clone(), |power, _| power.times(&base));
                }
                None => Routine::Pow,
            },
            Prim::FloorDiv => Routine::FloorDiv,
            Prim::Mod => Routine::Mod,
            Prim::Log1p => Routine::Log1p,
            Prim::Expm1 => Routine::Expm1,
            Prim::Sin => Routine::Sin,
            Prim::Cos => Routine::Cos,
            Prim::Tan => Routine::Tan,
            Prim::Asin => Routine::Asin,
            Prim::Acos => Routine::Acos,
            Prim::Atan => Routine::Atan,
            Prim::Atan2 => Routine::Atan2,
            Prim::Tanh => Routine::Tanh,
            Prim::Erf => Routine::Erf,
            Prim::Lgamma => Routine::Lgamma,
            Prim::Contains => return self.call(Routine::Contains, "found", &operands).differs(0),
            Prim::StartsWith => return self.call(Routine::StartsWith, "found", &operands).differs(0),
            Prim::EndsWith => return self.call(Routine::EndsWith, "found", &operands).differs(0),
            Prim::Like => return self.call(Routine::Like, "found", &operands).differs(0),
            Prim::TextLength => Routine::TextLength,
            Prim::Lower => Routine::Lower,
            Prim::Upper => Routine::Upper,
            Prim::Trim => Routine::Trim,
            Prim::Append => Routine::Append,
            Prim::Substring => Routine::Substring,
            Prim::IntToText => Routine::IntToText,
            Prim::RealToText => Routine::RealToText,
            Prim::DateToText => Routine::DateToText,
            Prim::TimestampToText => Routine::TimestampToText,
            Prim::ParseTimestamp => Routine::ParseTimestamp,
            Prim::Year => Routine::Year,
            Prim::Month => Routine::Month,
            Prim::Day => Routine::Day,
            Prim::Mix => return self.mix(a.clone(), &operands[1]),
            Prim::Uniform => return self.uniform(a.clone()),
            Prim::Normal => Routine::Normal,
            Prim::Gamma => Routine::Gamma,
            Prim::Poisson => Routine::Poisson,
            Prim::Binomial => Routine::Binomial,
        };
        let result = self.call(routine, "t", &operands);
        if *self.terms.ty(term) == Type::Text {
            self.fail_if(result.equals(abi::NO_TEXT), Fault::OutOfMemory, &[], term);
        }
        result
    }

    /// `Add`, `Subtract` or `Multiply` on ints, which fails if the result does not fit.
    pub fn checked(&mut self, op: Binary, a: Expr, b: Expr, term: TermId) -> Expr {
        let (overflows, wrapping) = match op {
            Binary::Add => (Binary::AddOverflows, Binary::WrappingAdd),
            Binary::Subtract => (Binary::SubtractOverflows, Binary::WrappingSubtract),
            _ => (Binary::MultiplyOverflows, Binary::WrappingMultiply),
        };
        let (a, b) = (self.define("a", a), self.define("b", b));
        self.fail_if(a.binary(overflows, &b), Fault::Overflow, &[], term);
        a.binary(wrapping, b)
    }

    fn int_arithmetic(&mut self, prim: Prim, mut operands: Vec<Expr>, term: TermId) -> Expr {
        let a = operands.remove(0);
        let (op, a, b) = match (prim, operands.pop()) {
            (Prim::Add, Some(b)) => (Binary::Add, a, b),
            (Prim::Sub, Some(b)) => (Binary::Subtract, a, b),
            (Prim::Mul, Some(b)) => (Binary::Multiply, a, b),
            (Prim::Pow, Some(b)) => return self.int_power(a, b, term),
            (_, Some(b)) => return self.floor_division(prim, a, b, term),
            (_, None) => (Binary::Subtract, Expr::Int(0), self.define("a", a)),
        };
        let result =
            if self.exact_bounds(term).fits() { a.binary(op, &b) } else { self.checked(op, a, b.clone(), term) };
        if prim == Prim::Abs { result.binary(Binary::Max, b) } else { result }
    }

    /// A `FloorDiv` or a `Mod`.
    fn floor_division(&mut self, prim: Prim, a: Expr, b: Expr, term: TermId) -> Expr {
        let [dividends, divisors] = [0, 1].map(|at| self.bounds(self.terms.args(term)[at]));
        let (a, mut b) = (self.define("dividend", a), self.define("divisor", b));
        if divisors.allows(0) {
            self.fail_if(b.equals(0), Fault::DivisionByZero, &[], term);
        }
        if b == Expr::Int(0) {
            return b;
        }
        if dividends.allows(i64::MIN) && divisors.allows(-1) {
            // The machine traps on both the quotient and the remainder of these two.
            let traps = a.equals(i64::MIN).and(b.equals(-1));
            if prim == Prim::FloorDiv {
                self.fail_if(traps.clone(), Fault::Overflow, &[], term);
            }
            b = self.define("divisor", traps.select(1, b));
        }
        let remainder = self.define("remainder", a.binary(Binary::Remainder, &b));
        let rounded_up = match (dividends.low >= 0, divisors.low >= 0) {
            (true, true) => Expr::Bool(false),
            (false, true) => remainder.less(0),
            _ => remainder.differs(0).and(remainder.xor(&b).less(0)),
        };
        if prim == Prim::Mod {
            remainder.plus(rounded_up.select(b, 0))
        } else {
            a.over(b).plus(rounded_up.select(-1, 0))
        }
    }

    fn int_power(&mut self, base: Expr, exponent: Expr, term: TermId) -> Expr {
        let (base, exponent) = (self.define("base", base), self.define("exponent", exponent));
        if let Expr::Int(factors @ 1..=MOST_FACTORS) = exponent {
            return (1..factors)
                .fold(base.clone(), |power, _| self.checked(Binary::Multiply, power, base.clone(), term));
        }
        self.fail_if(exponent.less(0), Fault::NegativeExponent, &[], term);
        let power = self.call(Routine::IntPower, "power", &[base.clone(), exponent]);
        let power = self.define("power", power);
        self.fail_if(power.equals(0).and(base.differs(0)), Fault::Overflow, &[], term);
        power
    }

    fn truncate(&mut self, real: Expr, term: TermId) -> Expr {
        let (real, least) = (self.variable("real", real).into(), i64::MIN as f64);
        self.rarely(!Expr::Real(least).at_most(&real).and(Expr::less(&real, -least)), |this| {
            this.fail_if(real.unary(Unary::Abs).less(f64::INFINITY), Fault::Overflow, &[], term);
            this.fail(Fault::NotAnInt, vec![(real.clone(), Type::Real)], term);
        });
        real.unary(Unary::Truncate)
    }
}
