//! Short ways to write expressions of the loop IR, which fold the constants that lowering itself introduces.

use std::ops::Not;
use std::sync::Arc;

use crate::code::{Binary, Callee, Expr, Local, Ty, Unary};

impl From<Local> for Expr {
    fn from(local: Local) -> Expr {
        Expr::Local(local)
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Expr {
        expr.clone()
    }
}

impl From<i64> for Expr {
    fn from(value: i64) -> Expr {
        Expr::Int(value)
    }
}

impl From<f64> for Expr {
    fn from(value: f64) -> Expr {
        Expr::Real(value)
    }
}

/// A size or position.
pub(crate) fn int(value: usize) -> Expr {
    Expr::Int(value as i64)
}

impl Not for Expr {
    type Output = Expr;

    fn not(self) -> Expr {
        match &self {
            Expr::Bool(value) => Expr::Bool(!value),
            Expr::Unary(Unary::Not, operand) => (**operand).clone(),
            Expr::Binary(Binary::Equal, operands) => Expr::Binary(Binary::NotEqual, operands.clone()),
            Expr::Binary(Binary::NotEqual, operands) => Expr::Binary(Binary::Equal, operands.clone()),
            _ => self.unary(Unary::Not),
        }
    }
}

macro_rules! binaries {
    ($($name:ident $op:ident,)*) => {
        $(pub(crate) fn $name(&self, other: impl Into<Expr>) -> Expr { self.binary(Binary::$op, other) })*
    };
}

impl Expr {
    binaries! {
        plus Add, minus Subtract, times Multiply, over Divide, and And, or Or, xor Xor,
        shifted_left ShiftLeft, shifted_right ShiftRight,
        equals Equal, differs NotEqual, less Less, at_most LessOrEqual, below Below,
    }

    pub(crate) fn zero(ty: Ty) -> Expr {
        match ty {
            Ty::Bool => Expr::Bool(false),
            Ty::Int => Expr::Int(0),
            Ty::Real => Expr::Real(0.0),
            Ty::Address => Expr::Null,
        }
    }

    /// Whether it is as cheap to repeat as a variable.
    pub(crate) fn is_atom(&self) -> bool {
        self.operands().is_empty()
    }

    /// Whether it may be evaluated where the program would not reach it.
    pub(crate) fn is_safe(&self) -> bool {
        let risky = match self {
            Expr::Load(..) | Expr::Call(Callee::Routine(_), ..) | Expr::Unary(Unary::Truncate, _) => true,
            Expr::Binary(Binary::Divide | Binary::Remainder, operands) => {
                !matches!(operands[1], Expr::Int(1..)) && self.ty() == Ty::Int
            }
            _ => false,
        };
        !risky && self.operands().iter().all(Expr::is_safe)
    }

    /// The variable that an address is an offset from.
    pub(crate) fn base(&self) -> Option<Local> {
        match self {
            Expr::Local(local) => Some(*local),
            Expr::Offset(operands) => operands[0].base(),
            _ => None,
        }
    }

    pub(crate) fn unary(&self, op: Unary) -> Expr {
        match (op, self) {
            (Unary::BoolToInt, Expr::Bool(value)) => Expr::Int(i64::from(*value)),
            (Unary::IntToReal, Expr::Int(value)) => Expr::Real(*value as f64),
            _ => Expr::Unary(op, Arc::new(self.clone())),
        }
    }

    pub(crate) fn binary(&self, op: Binary, other: impl Into<Expr>) -> Expr {
        use Expr::{Bool, Int};
        let other = other.into();
        match (op, self, &other) {
            (Binary::Add, Int(a), Int(b)) => Int(a.wrapping_add(*b)),
            (Binary::Add, Expr::Binary(Binary::Add, sum), Int(b))
                if let Int(a) = sum[1]
                    && let Some(both) = a.checked_add(*b) =>
            {
                sum[0].plus(both)
            }
            (Binary::Multiply, Int(a), Int(b)) => Int(a.wrapping_mul(*b)),
            (Binary::Equal | Binary::LessOrEqual, a, b) if a == b && a.ty() != Ty::Real => Bool(true),
            (Binary::NotEqual | Binary::Less | Binary::Below, a, b) if a == b && a.ty() != Ty::Real => Bool(false),
            (Binary::Equal, Int(a), Int(b)) => Bool(a == b),
            (Binary::NotEqual, Int(a), Int(b)) => Bool(a != b),
            (Binary::Less, Int(a), Int(b)) => Bool(a < b),
            (Binary::Below, Int(a), Int(b)) => Bool((*a as u64) < *b as u64),
            (Binary::Below, _, Int(0)) => Bool(false),
            (Binary::Multiply | Binary::WrappingMultiply, Int(0), _) | (Binary::Multiply, _, Int(0)) => Int(0),
            (Binary::And, Bool(false), _) | (Binary::And, _, Bool(false)) => Bool(false),
            (Binary::Or, Bool(true), _) | (Binary::Or, _, Bool(true)) => Bool(true),
            (Binary::Add | Binary::WrappingAdd | Binary::Xor, Int(0), kept)
            | (Binary::Add, kept, Int(0))
            | (Binary::Multiply, kept, Int(1))
            | (Binary::And, Bool(true), kept)
            | (Binary::And, kept, Bool(true))
            | (Binary::Or, Bool(false), kept)
            | (Binary::Or, kept, Bool(false)) => kept.clone(),
            _ => Expr::Binary(op, Arc::new([self.clone(), other])),
        }
    }

    pub(crate) fn select(&self, then: impl Into<Expr>, otherwise: impl Into<Expr>) -> Expr {
        match (self, then.into(), otherwise.into()) {
            (Expr::Bool(true), kept, _) | (Expr::Bool(false), _, kept) => kept,
            (_, then, Expr::Bool(false)) => self.and(then),
            (_, Expr::Bool(true), otherwise) => self.or(otherwise),
            (_, then, otherwise) => Expr::Select(Arc::new([self.clone(), then, otherwise])),
        }
    }

    /// The sum of reals, in which a product may be fused.
    pub(crate) fn plus_fused(&self, addend: impl Into<Expr>) -> Expr {
        match addend.into() {
            Expr::Binary(Binary::Multiply, factors) if self.ty() == Ty::Real => {
                Expr::MultiplyAdd(Arc::new([factors[0].clone(), factors[1].clone(), self.clone()]))
            }
            addend => self.plus(addend.with_products_fused()),
        }
    }

    /// A sum of reals, with each product after its first term fused. The order of the additions stays.
    fn with_products_fused(self) -> Expr {
        match &self {
            Expr::Binary(Binary::Add, terms) if self.ty() == Ty::Real => {
                terms[0].clone().with_products_fused().plus_fused(&terms[1])
            }
            _ => self,
        }
    }

    pub(crate) fn is_nan(&self) -> Expr {
        self.differs(self)
    }

    pub(crate) fn is_null(&self) -> Expr {
        self.equals(Expr::Null)
    }

    pub(crate) fn offset(&self, words: impl Into<Expr>) -> Expr {
        match (self, words.into()) {
            (_, Expr::Int(0)) => self.clone(),
            (Expr::Offset(operands), words) => operands[0].offset(operands[1].plus(words)),
            (_, words) => Expr::Offset(Arc::new([self.clone(), words])),
        }
    }

    /// The word at this address.
    pub(crate) fn load(&self, ty: Ty) -> Expr {
        match ty {
            Ty::Bool => self.load(Ty::Int).differs(0),
            _ => Expr::Load(ty, Arc::new(self.clone())),
        }
    }

    /// A bool as the int that stands for it in memory, and anything else as it is.
    pub(crate) fn as_word(&self) -> Expr {
        if self.ty() == Ty::Bool { self.unary(Unary::BoolToInt) } else { self.clone() }
    }
}
