//! Programs as they are written. Nothing here is resolved or typed.

use std::path::Path;
use std::sync::Arc;

use rw_ir::{Name, Span};

#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    pub statements: Vec<Statement>,
    /// The whole file.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Table {
        name: Ident,
        columns: Vec<Typed>,
    },
    Param {
        name: Ident,
        default: Expr,
    },
    Use(ModulePath),
    Let {
        pattern: Pattern,
        value: Expr,
    },
    Var {
        name: Ident,
        value: Expr,
    },
    /// `target = value`, or with an operator `target += value`.
    Assign {
        target: Expr,
        operator: Option<Arithmetic>,
        value: Expr,
    },
    For {
        pattern: Pattern,
        source: Expr,
        body: Vec<Statement>,
    },
    While {
        condition: Expr,
        body: Vec<Statement>,
    },
    /// An `else if` is an `otherwise` of one statement.
    If {
        condition: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Function {
        name: Ident,
        function: Arc<Function>,
    },
    Rule(Box<Rule>),
    Inverse(Box<Inverse>),
    Expr(Expr),
}

/// What a `use` names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ModulePath {
    /// `use std.linear`: at least one part.
    Library(Vec<Name>),
    /// `use "util.rw"`
    File(Name),
}

impl ModulePath {
    /// The name that the module's members are reached by.
    pub fn name(&self) -> Name {
        match self {
            ModulePath::Library(parts) => parts.last().cloned().unwrap_or_default(),
            ModulePath::File(file) => Path::new(&**file).file_stem().unwrap_or_default().to_string_lossy().into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub body: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub pattern: Pattern,
    pub default: Option<Expr>,
}

/// `rule name(parameters): left => right where condition`
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// The comment lines right above the rule, without their `#`, joined by newlines.
    pub doc: String,
    pub name: Ident,
    pub parameters: Vec<Typed>,
    pub left: Expr,
    pub right: Expr,
    pub condition: Option<Expr>,
}

/// `inverse function(parameters) = body where condition`
#[derive(Clone, Debug, PartialEq)]
pub struct Inverse {
    pub function: Ident,
    pub parameters: Vec<Typed>,
    pub body: Expr,
    pub condition: Option<Expr>,
}

/// `name: type`
#[derive(Clone, Debug, PartialEq)]
pub struct Typed {
    pub name: Ident,
    pub ty: TypeExpr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TypeExpr {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    /// `real`, `T` or `dict[K, V]`.
    Named(Name, Vec<TypeExpr>),
    Optional(Box<TypeExpr>),
    Tuple(Vec<TypeExpr>),
    Record(Vec<Typed>),
    /// `fn(parameters) -> result`
    Function(Vec<TypeExpr>, Box<TypeExpr>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PatternKind {
    Wildcard,
    Name(Name),
    Tuple(Vec<Pattern>),
}

impl Pattern {
    /// The name that the pattern binds, if it is just a name.
    pub fn name(&self) -> Option<&Name> {
        match &self.kind {
            PatternKind::Name(name) => Some(name),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Null,
    Bool(bool),
    Int(i64),
    Real(f64),
    Text(Name),
    Name(Name),

    Tuple(Vec<Expr>),
    Record(Vec<RecordItem>),
    List(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    /// `@tag` or `@tag(payload)`.
    Tag(Ident, Option<Box<Expr>>),

    /// `e for …` as an argument, or in round brackets.
    Generator(Arc<Generator>),
    /// `[e for …]`
    ListOf(Arc<Generator>),
    /// `{k: v for …}`. The generator's element is the tuple `(k, v)`.
    DictOf(Arc<Generator>),

    Field(Box<Expr>, Ident),
    Index(Box<Expr>, Box<Expr>),
    Slice {
        list: Box<Expr>,
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
    },
    Call(Box<Expr>, Vec<Argument>),

    Negate(Box<Expr>),
    Arithmetic(Arithmetic, Box<Expr>, Box<Expr>),
    /// `a < b <= c`: the first operand, then at least one more.
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    /// `is not null` is the [`ExprKind::Not`] of this.
    IsNull(Box<Expr>),
    /// `a ?? b`
    Coalesce(Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),

    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Match(Box<Expr>, Vec<Arm>),
    /// `do { … }`, or a function's body in braces.
    Block(Vec<Statement>),
    Lambda(Arc<Function>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum RecordItem {
    Field(Ident, Expr),
    /// `...x`
    Spread(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub name: Option<Ident>,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Generator {
    pub element: Expr,
    /// The first is a [`Clause::For`].
    pub clauses: Vec<Clause>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Clause {
    For(Pattern, Expr),
    If(Expr),
    Let(Pattern, Expr),
}

/// `@tag(payload) => body`. `_ => body` has no tag.
#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    pub tag: Option<Ident>,
    pub payload: Option<Pattern>,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    Mod,
    Pow,
    MatMul,
}

impl Arithmetic {
    pub fn symbol(self) -> &'static str {
        match self {
            Arithmetic::Add => "+",
            Arithmetic::Sub => "-",
            Arithmetic::Mul => "*",
            Arithmetic::Div => "/",
            Arithmetic::FloorDiv => "//",
            Arithmetic::Mod => "%",
            Arithmetic::Pow => "**",
            Arithmetic::MatMul => "@",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    In,
    NotIn,
}
