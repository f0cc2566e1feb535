//! Compiles terms and compares outcomes.

use rw_ir::{Failure, Program, Statistics, TermId, Terms, Value};
use rw_lower::{CompileError, Compiled, Module, Tuning};

use crate::table::Table;

pub type Outcome = Result<Value, Failure>;
pub type BackEnd = (&'static str, fn(&Module) -> Result<Compiled, CompileError>);

pub const LLVM: BackEnd = ("llvm", rw_backend_llvm::compile);
pub const C: BackEnd = ("c", strict_c);
pub const BACK_ENDS: [BackEnd; 2] = [LLVM, C];

/// Compiles with `$CC` or `cc`, for which any warning is an error.
fn strict_c(module: &Module) -> Result<Compiled, CompileError> {
    rw_backend_c::compile_with(module, &["-Wall", "-Wextra", "-Werror"])
}

pub fn placed(terms: Terms, root: TermId) -> Program {
    let mut program = Program { terms, root };
    rw_ir::place(&mut program);
    program
}

pub fn compiled(back_end: BackEnd, program: &Program, statistics: &dyn Statistics, tuning: Tuning) -> Compiled {
    back_end.1(&rw_lower::lower(program, statistics, tuning)).unwrap_or_else(|error| panic!("{error}"))
}

/// Whether two values differ at most by this share of each real.
pub fn close(a: &Value, b: &Value, share: f64) -> bool {
    let all = |a: &[Value], b: &[Value]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| close(a, b, share));
    match (a, b) {
        (Value::Real(x), Value::Real(y)) => a == b || (y.is_finite() && (x - y).abs() <= share * y.abs()),
        (Value::Optional(Some(a)), Value::Optional(Some(b))) => close(a, b, share),
        (Value::Variant(i, a), Value::Variant(j, b)) => i == j && close(a, b, share),
        (Value::Fields(a), Value::Fields(b)) => all(a, b),
        (Value::List(a), Value::List(b)) => all(a, b),
        (Value::Dict(a), Value::Dict(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| close(a, b, share))
        }
        _ => a == b,
    }
}

/// Where a program has several faults, either may be met first.
pub fn agree(found: &Outcome, expected: &Outcome) -> bool {
    match (found, expected) {
        (Ok(found), Ok(expected)) => close(found, expected, 1e-12),
        _ => found.is_err() && expected.is_err(),
    }
}

/// Checks a program with at most one fault on every back end, and that threads change no bit.
#[track_caller]
pub fn check(program: &Program, statistics: &dyn Statistics, tuning: Tuning, tables: &[Table]) {
    let expected: Vec<_> = tables.iter().map(|table| rw_interp::run(program, table)).collect();
    let message = |outcome: &Outcome| outcome.as_ref().err().map(Failure::message);
    for back_end in BACK_ENDS {
        let compiled = compiled(back_end, program, statistics, tuning);
        for (table, expected) in tables.iter().zip(&expected) {
            let found = compiled.run(table, 1);
            let same = agree(&found, expected) && message(&found) == message(expected);
            assert!(same, "{} with {} rows:\n{found:?}\nis not\n{expected:?}", back_end.0, table.rows);
            assert_eq!(format!("{found:?}"), format!("{:?}", compiled.run(table, 8)));
        }
    }
}
