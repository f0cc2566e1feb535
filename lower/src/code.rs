//! The loop IR: a small, structured, imperative language that every back end prints as it stands.
//!
//! Memory is an array of 64-bit words, each of which is only ever read with the type that it was written with.
//! Expressions are pure, and a [`Local`] is in scope from its definition to the end of the enclosing body.

use std::collections::BTreeSet;
use std::sync::Arc;

use rw_ir::{Name, Storage};
use rw_runtime::Routine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ty {
    /// Never in memory, where a bool is an int.
    Bool,
    Int,
    Real,
    /// Of a word or of a function.
    Address,
}

/// A variable. Functions that share one each have a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Local {
    /// Its position in [`Code::names`].
    pub id: usize,
    pub ty: Ty,
}

/// A position in [`Code::functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub usize);

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Bool(bool),
    Int(i64),
    Real(f64),
    Null,
    Local(Local),
    /// The address of one of [`Code::constants`].
    Constant(usize),
    Function(FunctionId),
    /// An address, and a number of words after it.
    Offset(Arc<[Expr; 2]>),
    Load(Ty, Arc<Expr>),
    /// Whether the word at an address is set. Another thread may set it, so it is read anew each time.
    Flag(Arc<Expr>),
    /// The address of an input column and a row: a bool, an int or a real. A text is stored as an `Int32`.
    Cell(Storage, Arc<[Expr; 2]>),
    Unary(Unary, Arc<Expr>),
    Binary(Binary, Arc<[Expr; 2]>),
    /// A condition and two values, both of which are safe to evaluate.
    Select(Arc<[Expr; 3]>),
    /// `a * b + c` on reals, rounded once or twice.
    MultiplyAdd(Arc<[Expr; 3]>),
    /// A call of a function that touches no memory.
    Call(Callee, Ty, Arc<[Expr]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Routine(Routine),
    Function(FunctionId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Not,
    /// Of a real, as are the five after it.
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    /// Halves go to the even neighbour.
    Round,
    BoolToInt,
    IntToReal,
    /// Of a real whose whole part fits.
    Truncate,
    RealToBits,
    BitsToReal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    /// Of reals, or of ints whose result fits. So are the three after it; `Divide` truncates ints.
    Add,
    Subtract,
    Multiply,
    Divide,
    /// What `Divide` leaves of two ints.
    Remainder,
    WrappingAdd,
    WrappingSubtract,
    WrappingMultiply,
    AddOverflows,
    SubtractOverflows,
    MultiplyOverflows,
    /// Of two bools or two ints, as are the two after it. Both operands are evaluated.
    And,
    Or,
    Xor,
    ShiftLeft,
    /// Shifts zeros in.
    ShiftRight,
    /// Of two ints, as is `Max`.
    Min,
    Max,
    /// With a `nan`, only `NotEqual` holds.
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    /// `Less` on ints that are read as unsigned.
    Below,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Define(Local, Expr),
    Assign(Local, Expr),
    /// Combines a value into a variable, in any order with the other values of the enclosing loop.
    Reduce(Local, Reduction, Expr),
    Store {
        address: Expr,
        value: Expr,
    },
    /// The two ranges are the same or do not overlap.
    Copy {
        to: Expr,
        from: Expr,
        words: usize,
    },
    Clear {
        address: Expr,
        words: Expr,
    },
    /// Of the word at an offset from an address, which need not be valid. It is for reading, so threads can share the line.
    Prefetch {
        address: Expr,
        words: Expr,
    },
    /// Defines `result`.
    Call {
        result: Option<Local>,
        callee: Callee,
        arguments: Vec<Expr>,
    },
    If {
        condition: Expr,
        /// Whether the condition seldom holds.
        rare: bool,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    For(For),
    /// Runs its body until that exits.
    Repeat(Vec<Statement>),
    Block(Label, Vec<Statement>),
    /// Goes on after the enclosing block of this label.
    Exit(Label),
    Return(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// Of reals, or of ints whose total fits.
    Add,
    /// Of reals.
    Multiply,
    /// Of ints.
    Max,
    /// Of bools.
    Or,
}

/// A loop from `start` up to `end`, which the body does not change.
#[derive(Clone, Debug)]
pub struct For {
    pub index: Local,
    pub start: Expr,
    pub end: Expr,
    /// Whether no step touches memory that another writes.
    pub independent: bool,
    pub body: Vec<Statement>,
}

/// How much compile time a function deserves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    Low,
    High,
    /// A pure function that belongs inside the loops that call it.
    Inline,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// An identifier that no other function has.
    pub name: String,
    pub effort: Effort,
    pub parameters: Vec<Local>,
    pub result: Ty,
    /// Arrays on the stack: the variable that holds the address of each, and its words.
    pub slots: Vec<(Local, usize)>,
    /// It ends with a `Return`.
    pub body: Vec<Statement>,
}

/// Words that never change.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    /// What it is for, as an identifier.
    pub purpose: &'static str,
    pub words: Vec<i64>,
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    /// Each comes after those that it mentions. The last is an [`EntryPoint`](rw_runtime::EntryPoint).
    pub functions: Vec<Function>,
    pub constants: Vec<Constant>,
    /// The name of each variable: any text, and not unique.
    pub names: Vec<Name>,
    /// Whether a call may put other rows where the cells of a column were. If not, those never change.
    pub reuses_columns: bool,
    /// The functions that would repay optimising, but are too long for it.
    pub overlong: Vec<String>,
}

impl Code {
    /// The name of the last function.
    pub const ENTRY: &str = "rw_main";
}

impl Expr {
    pub fn ty(&self) -> Ty {
        use {Binary::*, Unary::*};
        match self {
            Expr::Bool(_) | Expr::Flag(_) | Expr::Cell(Storage::Bits, _) | Expr::Unary(Not, _) => Ty::Bool,
            Expr::Real(_) | Expr::Cell(Storage::Real64, _) | Expr::MultiplyAdd(_) => Ty::Real,
            Expr::Int(_) | Expr::Cell(..) | Expr::Unary(BoolToInt | Truncate | RealToBits, _) => Ty::Int,
            Expr::Unary(..) => Ty::Real,
            Expr::Null | Expr::Constant(_) | Expr::Function(_) | Expr::Offset(_) => Ty::Address,
            Expr::Local(Local { ty, .. }) | Expr::Load(ty, _) | Expr::Call(_, ty, _) => *ty,
            Expr::Binary(AddOverflows | SubtractOverflows | MultiplyOverflows, _) => Ty::Bool,
            Expr::Binary(Equal | NotEqual | Less | LessOrEqual | Below, _) => Ty::Bool,
            Expr::Binary(_, operands) => operands[1].ty(),
            Expr::Select(operands) => operands[1].ty(),
        }
    }

    pub fn operands(&self) -> &[Expr] {
        match self {
            Expr::Load(_, operand) | Expr::Flag(operand) | Expr::Unary(_, operand) => std::slice::from_ref(operand),
            Expr::Offset(operands) | Expr::Cell(_, operands) | Expr::Binary(_, operands) => &**operands,
            Expr::Select(operands) | Expr::MultiplyAdd(operands) => &**operands,
            Expr::Call(_, _, operands) => operands,
            _ => &[],
        }
    }

    fn add_locals(&self, locals: &mut impl Extend<Local>) {
        if let Expr::Local(local) = self {
            locals.extend([*local]);
        }
        self.operands().iter().for_each(|operand| operand.add_locals(locals));
    }
}

impl Statement {
    /// The expressions that it evaluates itself.
    pub(crate) fn operands(&self) -> Vec<&Expr> {
        use Statement::*;
        match self {
            Define(_, value) | Assign(_, value) | Reduce(_, _, value) | Return(value) => vec![value],
            Store { address: a, value: b } | Copy { to: a, from: b, .. } => vec![a, b],
            Clear { address, words } | Prefetch { address, words } => vec![address, words],
            Call { arguments, .. } => arguments.iter().collect(),
            If { condition, .. } => vec![condition],
            For(each) => vec![&each.start, &each.end],
            Repeat(_) | Block(..) | Exit(_) => Vec::new(),
        }
    }

    /// The lists of statements that it holds.
    pub(crate) fn bodies(&self) -> impl Iterator<Item = &[Statement]> {
        let bodies = match self {
            Statement::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Statement::For(For { body, .. }) | Statement::Repeat(body) | Statement::Block(_, body) => {
                [Some(body), None]
            }
            _ => [None, None],
        };
        bodies.into_iter().flatten().map(Vec::as_slice)
    }

    /// Adds the variables in its operands.
    pub(crate) fn add_reads(&self, locals: &mut impl Extend<Local>) {
        self.operands().into_iter().for_each(|operand| operand.add_locals(locals));
    }
}

/// Visits statements and all those inside them, in order.
pub fn walk<'a>(body: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in body {
        visit(statement);
        statement.bodies().for_each(|body| walk(body, visit));
    }
}

/// The variables in the expressions of a body.
pub fn locals_read(body: &[Statement]) -> BTreeSet<Local> {
    let mut read = BTreeSet::new();
    walk(body, &mut |statement| statement.add_reads(&mut read));
    read
}

/// The variables that come into scope within a body.
pub fn locals_defined(body: &[Statement]) -> BTreeSet<Local> {
    let mut defined = BTreeSet::new();
    walk(body, &mut |statement| {
        if let Statement::Define(local, _)
        | Statement::For(For { index: local, .. })
        | Statement::Call { result: Some(local), .. } = statement
        {
            defined.insert(*local);
        }
    });
    defined
}
