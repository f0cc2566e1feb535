//! The table of operations on scalars.

use serde::{Deserialize, Serialize};

use crate::{Risk, Type};

/// The types that an operation takes and gives.
enum Signature {
    /// This many operands, all ints or all reals, and a result of the same type.
    Numeric(usize),
    /// Two scalars of one type, and a bool.
    Comparison,
    Exact(&'static [Type], Type),
}

macro_rules! prims {
    ($($(#[$doc:meta])* $prim:ident $name:literal $signature:expr, $risk:ident;)*) => {
        /// An operation on scalars. Reals follow IEEE 754.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Prim { $($(#[$doc])* $prim,)* }

        impl Prim {
            pub const ALL: &[Prim] = &[$(Prim::$prim,)*];

            /// Its operator or function name in the language.
            pub fn name(self) -> &'static str {
                match self { $(Prim::$prim => $name,)* }
            }

            fn signature(self) -> Signature {
                use {Signature::*, Type::*};
                match self { $(Prim::$prim => $signature,)* }
            }

            /// How it can fail when it gives this type. Arithmetic on reals cannot.
            pub fn risk(self, result: &Type) -> Risk {
                if *result == Type::Real && matches!(self.signature(), Signature::Numeric(_)) {
                    return Risk::None;
                }
                match self { $(Prim::$prim => Risk::$risk,)* }
            }
        }
    };
}

prims! {
    Add "+" Numeric(2), Overflow;
    Sub "-" Numeric(2), Overflow;
    Mul "*" Numeric(2), Overflow;
    Div "/" Exact(&[Real, Real], Real), None;
    /// Floors, as in Python. For reals, `floor(a / b)` where `b` is zero.
    FloorDiv "//" Numeric(2), Fault;
    /// Has the sign of the divisor, as in Python. For reals, `nan` where that is zero.
    Mod "%" Numeric(2), Fault;
    Pow "**" Numeric(2), Fault;
    Neg "-" Numeric(1), Overflow;
    Abs "abs" Numeric(1), Overflow;
    /// `nan` if either operand is, and the first of equals.
    Min "min" Numeric(2), None;
    Max "max" Numeric(2), None;

    Eq "==" Comparison, None;
    Ne "!=" Comparison, None;
    /// Text compares by code point, and `false` is less than `true`.
    Lt "<" Comparison, None;
    Le "<=" Comparison, None;
    Not "not" Exact(&[Bool], Bool), None;

    BoolToInt "int" Exact(&[Bool], Int), None;
    IntToReal "real" Exact(&[Int], Real), None;
    /// Truncates. Fails with `NotAnInt` on what is not finite, and with `Overflow` on what does not fit.
    RealToInt "int" Exact(&[Real], Int), Fault;
    Floor "floor" Exact(&[Real], Real), None;
    Ceil "ceil" Exact(&[Real], Real), None;
    /// Halves go to the even neighbour.
    Round "round" Exact(&[Real], Real), None;

    Sqrt "sqrt" Exact(&[Real], Real), None;
    Exp "exp" Exact(&[Real], Real), None;
    Log "log" Exact(&[Real], Real), None;
    Log1p "log1p" Exact(&[Real], Real), None;
    Expm1 "expm1" Exact(&[Real], Real), None;
    Sin "sin" Exact(&[Real], Real), None;
    Cos "cos" Exact(&[Real], Real), None;
    Tan "tan" Exact(&[Real], Real), None;
    Asin "asin" Exact(&[Real], Real), None;
    Acos "acos" Exact(&[Real], Real), None;
    Atan "atan" Exact(&[Real], Real), None;
    Atan2 "atan2" Exact(&[Real, Real], Real), None;
    Tanh "tanh" Exact(&[Real], Real), None;
    Erf "erf" Exact(&[Real], Real), None;
    Lgamma "lgamma" Exact(&[Real], Real), None;

    /// In code points.
    TextLength "len" Exact(&[Text], Int), None;
    Lower "lower" Exact(&[Text], Text), None;
    Upper "upper" Exact(&[Text], Text), None;
    Trim "trim" Exact(&[Text], Text), None;
    Contains "contains" Exact(&[Text, Text], Bool), None;
    StartsWith "starts_with" Exact(&[Text, Text], Bool), None;
    EndsWith "ends_with" Exact(&[Text, Text], Bool), None;
    Like "like" Exact(&[Text, Text], Bool), None;
    Append "concat" Exact(&[Text, Text], Text), None;
    /// Of a start and a length, which count as 0 if they are negative.
    Substring "substr" Exact(&[Text, Int, Int], Text), None;
    IntToText "int_text" Exact(&[Int], Text), None;
    RealToText "real_text" Exact(&[Real], Text), None;

    DateToText "date_text" Exact(&[Date], Text), None;
    TimestampToText "timestamp_text" Exact(&[Timestamp], Text), None;
    /// Gives microseconds, or the least int for text that is not a timestamp.
    ParseTimestamp "parse_timestamp" Exact(&[Text], Int), None;
    Year "year" Exact(&[Date], Int), None;
    Month "month" Exact(&[Date], Int), None;
    Day "day" Exact(&[Date], Int), None;

    /// Derives a key from a key and a counter. The draws below are pure functions of a key and their parameters.
    Mix "mix" Exact(&[Int, Int], Int), None;
    Uniform "unit_uniform" Exact(&[Int], Real), None;
    Normal "unit_normal" Exact(&[Int], Real), None;
    Gamma "unit_gamma" Exact(&[Int, Real], Real), None;
    Poisson "poisson_count" Exact(&[Int, Real], Int), None;
    Binomial "binomial_count" Exact(&[Int, Int, Real], Int), None;
}

impl Prim {
    /// The types of the operands, or none if it takes more than one choice of types.
    pub fn operands(self) -> &'static [Type] {
        if let Signature::Exact(operands, _) = self.signature() { operands } else { &[] }
    }

    /// The type of the result, or `None` if the operation does not take these operands.
    pub fn result(self, operands: &[&Type]) -> Option<Type> {
        let alike = operands.windows(2).all(|pair| pair[0] == pair[1]);
        match self.signature() {
            Signature::Numeric(arity) => {
                (operands.len() == arity && alike && matches!(operands[0], Type::Int | Type::Real))
                    .then(|| operands[0].clone())
            }
            Signature::Comparison => (operands.len() == 2 && alike && operands[0].is_scalar()).then_some(Type::Bool),
            Signature::Exact(wanted, result) => wanted.iter().eq(operands.iter().copied()).then_some(result),
        }
    }
}
