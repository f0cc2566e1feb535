//! What catches failures does not catch an interruption.

use rw_ir::{Clause, Fault, Monoid, Op, Prim, Program, Role, TermId, Terms};
use rw_lower::Tuning;
use rw_runtime::Watch;

use crate::check::{BACK_ENDS, compiled};
use crate::scalars::UNKNOWN;
use crate::table::Table;

/// Checks a placed program that `around` makes of an endless sum, and of a number to give instead.
#[track_caller]
fn is_interrupted(around: impl Fn(&mut Terms, TermId, TermId) -> TermId) {
    let mut terms = Terms::default();
    let (count, instead) = (terms.int(1 << 60), terms.real(7.0));
    let var = terms.fresh_index(count, "i");
    let position = terms.var(var);
    let addend = terms.prim(Prim::IntToReal, &[position]);
    let sum = terms.fold(Monoid::Add, &[(Clause::For(var), count)], addend);
    let root = around(&mut terms, sum, instead);
    let (program, table, watch) = (Program { terms, root }, Table::new(0, 0), Watch::default());
    watch.control.interrupt();
    assert_eq!(rw_interp::run_watched(&program, &table, &watch, &[]).unwrap_err().fault, Fault::Interrupted);
    for back_end in BACK_ENDS {
        let outcome = compiled(back_end, &program, &UNKNOWN, Tuning::default()).run_watched(&table, 2, &watch);
        assert_eq!(outcome.unwrap_err().fault, Fault::Interrupted);
    }
}

#[test]
fn a_fallback_does_not_run() {
    is_interrupted(|terms, sum, instead| terms.intern(Op::Otherwise, &[sum, instead]));
}

#[test]
fn a_deferred_let_does_not_wait_to_be_read() {
    is_interrupted(|terms, sum, instead| {
        let var = terms.fresh(Role::Let { value: sum }, "unread".into());
        terms.intern(Op::Let { var, deferred: true }, &[sum, instead])
    });
}
