//! Prints expressions, with the brackets that C needs and those that compilers ask for.

use rw_ir::Storage;
use rw_lower::code::{Binary, Callee, Expr, Local, Ty, Unary};

use crate::file::{Printer, constant_name, int_literal};

/// How loosely an expression binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Primary,
    Prefix,
    Product,
    Sum,
    Comparison,
    Loose,
}

/// Whether C would compute an int in 32 bits, because it is made of small literals.
fn is_narrow(expr: &Expr) -> bool {
    match expr {
        Expr::Int(value) => i32::try_from(*value).is_ok(),
        Expr::Select(operands) => operands[1..].iter().all(is_narrow),
        _ => false,
    }
}

fn real_literal(value: f64) -> String {
    match value {
        f64::INFINITY => "(double)INFINITY".into(),
        f64::NEG_INFINITY => "-(double)INFINITY".into(),
        _ if value.is_nan() => "(double)NAN".into(),
        _ => format!("{value:?}"),
    }
}

impl Printer<'_> {
    pub fn name(&mut self, local: Local) -> String {
        self.names.of(local, &self.code.names[local.id])
    }

    pub fn expression(&mut self, expr: &Expr) -> String {
        self.at_most(Level::Loose, expr)
    }

    fn at_most(&mut self, limit: Level, expr: &Expr) -> String {
        let (text, level) = self.bare(expr);
        if level > limit { format!("({text})") } else { text }
    }

    pub fn callee(&mut self, callee: Callee) -> String {
        match callee {
            Callee::Routine(routine) => {
                self.uses.routines.insert(routine);
                routine.signature().symbol.into()
            }
            Callee::Function(id) => {
                self.uses.functions.insert(id.0);
                self.code.functions[id.0].name.clone()
            }
        }
    }

    pub fn call<'e>(&mut self, function: &str, arguments: impl IntoIterator<Item = &'e Expr>) -> String {
        let arguments: Vec<_> = arguments.into_iter().map(|argument| self.expression(argument)).collect();
        format!("{function}({})", arguments.join(", "))
    }

    /// The word at an address, as something to read or assign.
    pub fn word(&mut self, address: &Expr, ty: Ty) -> String {
        let member = match ty {
            Ty::Bool | Ty::Int => 'i',
            Ty::Real => 'r',
            Ty::Address => 'p',
        };
        let (base, offset) =
            if let Expr::Offset(operands) = address { (&operands[0], &operands[1]) } else { (address, &Expr::Int(0)) };
        format!("{}[{}].{member}", self.at_most(Level::Primary, base), self.expression(offset))
    }

    fn bare(&mut self, expr: &Expr) -> (String, Level) {
        let primary = match expr {
            Expr::Bool(value) => value.to_string(),
            Expr::Int(value) => return (int_literal(*value), if *value < 0 { Level::Prefix } else { Level::Primary }),
            Expr::Real(value) => return (real_literal(*value), Level::Prefix),
            Expr::Null => return ("(rw_word *)0".into(), Level::Prefix),
            Expr::Local(local) => self.name(*local),
            Expr::Constant(id) => {
                self.uses.constants.insert(*id);
                constant_name(self.code, *id)
            }
            Expr::Function(id) => {
                return (format!("(rw_function){}", self.callee(Callee::Function(*id))), Level::Prefix);
            }
            Expr::Offset(operands) => return self.infix("+", Level::Sum, operands),
            Expr::Load(ty, address) => self.word(address, *ty),
            Expr::Flag(address) => self.call("rw_flag", [&**address]),
            Expr::Cell(storage, operands) => {
                let function = match storage {
                    Storage::Bits => "rw_bit_at",
                    Storage::Int32 | Storage::Text => "rw_int32_at",
                    Storage::Int64 => "rw_int64_at",
                    Storage::Real64 => "rw_real_at",
                };
                self.call(function, &**operands)
            }
            Expr::Unary(op, operand) => return self.unary(*op, operand),
            Expr::Binary(op, operands) => return self.binary(*op, operands),
            Expr::Select(operands) => {
                let [condition, then, otherwise] =
                    operands.each_ref().map(|part| self.at_most(Level::Comparison, part));
                return (format!("{condition} ? {then} : {otherwise}"), Level::Loose);
            }
            Expr::MultiplyAdd(operands) => self.call("rw_multiply_add", &**operands),
            Expr::Call(callee, _, arguments) => {
                let function = self.callee(*callee);
                self.call(&function, &**arguments)
            }
        };
        (primary, Level::Primary)
    }

    fn unary(&mut self, op: Unary, operand: &Expr) -> (String, Level) {
        let mut prefixed = |prefix: &str| (format!("{prefix}{}", self.at_most(Level::Primary, operand)), Level::Prefix);
        let function = match op {
            Unary::Not => return prefixed("!"),
            Unary::Negate => return prefixed("-"),
            Unary::Truncate => return prefixed("(int64_t)"),
            Unary::IntToReal => return prefixed("(double)"),
            Unary::BoolToInt => "rw_one_if",
            Unary::Abs => "fabs",
            Unary::Sqrt => "sqrt",
            Unary::Floor => "floor",
            Unary::Ceil => "ceil",
            Unary::Round => "rint",
            Unary::RealToBits => "rw_to_bits",
            Unary::BitsToReal => "rw_from_bits",
        };
        (self.call(function, [operand]), Level::Primary)
    }

    fn binary(&mut self, op: Binary, operands: &[Expr; 2]) -> (String, Level) {
        let of_bools = operands[1].ty() == Ty::Bool;
        let mut infix = |symbol, level| self.infix(symbol, level, operands);
        let function = match op {
            Binary::Add => return infix("+", Level::Sum),
            Binary::Subtract => return infix("-", Level::Sum),
            Binary::Multiply => return infix("*", Level::Product),
            Binary::Divide => return infix("/", Level::Product),
            Binary::Remainder => return infix("%", Level::Product),
            Binary::And => return infix(if of_bools { "&&" } else { "&" }, Level::Loose),
            Binary::Or => return infix(if of_bools { "||" } else { "|" }, Level::Loose),
            Binary::Xor => return infix("^", Level::Loose),
            Binary::Equal => return infix("==", Level::Comparison),
            Binary::NotEqual => return infix("!=", Level::Comparison),
            Binary::Less => return infix("<", Level::Comparison),
            Binary::LessOrEqual => return infix("<=", Level::Comparison),
            Binary::WrappingAdd => "rw_wrapping_add",
            Binary::WrappingSubtract => "rw_wrapping_subtract",
            Binary::WrappingMultiply => "rw_wrapping_multiply",
            Binary::AddOverflows => "rw_add_overflows",
            Binary::SubtractOverflows => "rw_subtract_overflows",
            Binary::MultiplyOverflows => "rw_multiply_overflows",
            Binary::ShiftLeft => "rw_shift_left",
            Binary::ShiftRight => "rw_shift_right",
            Binary::Min => "rw_min",
            Binary::Max => "rw_max",
            Binary::Below => "rw_below",
        };
        (self.call(function, operands), Level::Primary)
    }

    fn infix(&mut self, symbol: &str, level: Level, [a, b]: &[Expr; 2]) -> (String, Level) {
        let (left, right) = match (level, b.ty()) {
            (Level::Product, _) => (Level::Product, Level::Prefix),
            (Level::Sum, _) => (Level::Sum, Level::Product),
            (Level::Comparison, Ty::Bool) => (Level::Primary, Level::Primary),
            (Level::Comparison, _) => (Level::Sum, Level::Sum),
            (_, Ty::Bool) => (Level::Comparison, Level::Comparison),
            _ => (Level::Prefix, Level::Prefix),
        };
        let left = if is_narrow(a) && is_narrow(b) && level != Level::Comparison {
            format!("(int64_t){}", self.at_most(Level::Primary, a))
        } else {
            self.at_most(left, a)
        };
        (format!("{left} {symbol} {}", self.at_most(right, b)), level)
    }
}
