use rw_interp::{Real, Word, int_arithmetic, operate};
use rw_ir::{Monoid, Value};

use super::*;

fn verdict(name: &str, definitions: &Definitions) -> Verdict {
    OperatorLaw::all().find(|law| law.name == name).expect("a law of that name").prove_of(definitions)
}

#[track_caller]
fn counterexample(name: &str, definitions: &Definitions) -> String {
    match verdict(name, definitions) {
        Verdict::Refuted(case) => case.values.join(", "),
        other => panic!("{name} is not refuted: {other:?}"),
    }
}

#[test]
fn the_interpreter_obeys_every_law() {
    for law in OperatorLaw::all() {
        let verdict = law.prove();
        assert!(matches!(verdict, Verdict::Proved | Verdict::Checked { .. }), "{}: {verdict:?}", law.name);
    }
}

#[test]
fn truncating_division_is_refuted() {
    let int_arithmetic = |prim, operands: &[AnyWord]| match (prim, operands) {
        (Prim::FloorDiv, [a, b]) if *b > 0.into() => Ok(a.truncating_div(b).0),
        _ => int_arithmetic(prim, operands),
    };
    let wrong = Definitions { int_arithmetic, ..INTERPRETER };
    assert!(counterexample("division_floors", &wrong).starts_with("a = -"));
    counterexample("remainder_follows_divisor", &wrong);
}

#[test]
fn unnoticed_overflows_are_refuted() {
    let int_arithmetic = |prim, operands: &[AnyWord]| match (prim, operands) {
        (Prim::Neg, [a]) => Ok(AnyWord::from(0).wrapping_sub(a)),
        (Prim::Add, [a, b]) => Ok(a.wrapping_add(b)),
        (Prim::Mul, [a, b]) => Ok(a.wide_mul(b).1),
        _ => int_arithmetic(prim, operands),
    };
    let wrong = Definitions { int_arithmetic, ..INTERPRETER };
    assert_eq!(counterexample("int_negate_exact_or_overflows", &wrong), format!("a = {}", i64::MIN));
    counterexample("int_add_exact_or_overflows", &wrong);
    counterexample("int_multiply_exact_or_overflows", &wrong);
}

#[test]
fn a_key_order_in_which_nan_equals_everything_is_refuted() {
    let key_order = |a: &AnyValue, b: &AnyValue| match (a, b) {
        (Value::Optional(Some(a)), Value::Optional(Some(b))) if values::is_nan(a) || values::is_nan(b) => {
            Ordering::Equal
        }
        _ => a.cmp(b),
    };
    assert!(counterexample("key_order_is_total", &Definitions { key_order, ..INTERPRETER }).contains("nan"));
}

#[test]
fn a_minimum_that_drops_nan_is_refuted() {
    let operate = |op: &Op, ty: &Type, operands: Vec<AnyValue>| match op {
        Op::Prim(Prim::Min) => Ok(operands[0].clone().min(operands[1].clone())),
        _ => operate(op, ty, operands),
    };
    assert!(counterexample("min_is_least_or_nan", &Definitions { operate, ..INTERPRETER }).contains("nan"));
}

#[test]
fn a_sum_of_dictionaries_that_overwrites_is_refuted() {
    let operate = |op: &Op, ty: &Type, operands: Vec<AnyValue>| match (op, &operands[..]) {
        (Op::Combine(Monoid::ByKey(_)), [Value::Dict(a), Value::Dict(b)]) => {
            let entries = a.iter().chain(b.iter()).map(|(key, value)| (key.clone(), value.clone()));
            Ok(Value::Dict(entries.collect::<std::collections::BTreeMap<_, _>>().into()))
        }
        _ => operate(op, ty, operands),
    };
    let wrong = Definitions { operate, ..INTERPRETER };
    counterexample("dictionary_sum_is_monoid", &wrong);
    counterexample("lookup_distributes_over_sum", &wrong);
}

#[test]
fn a_definition_beyond_the_model_is_not_proved() {
    let operate = |op: &Op, ty: &Type, operands: Vec<AnyValue>| {
        numbers::AnyReal::from_int(1).to_f64();
        operate(op, ty, operands)
    };
    let unknown = verdict("reals_are_semiring", &Definitions { operate, ..INTERPRETER });
    assert_eq!(unknown, Verdict::Unknown("rounding is not modelled".into()));
}

/// The model of the machine is trusted by every law of ints, so it is compared with the machine.
#[test]
fn words_in_the_solver_behave_as_words_in_the_processor() {
    let edges = [i64::MIN, -7, -2, 1, 3, 1 << 32, i64::MAX];
    for (a, b) in edges.into_iter().flat_map(|a| edges.map(|b| (a, b))) {
        fn results<W: Word>(a: W, b: W) -> [W; 6] {
            let ((high, low), (quotient, remainder)) = (a.wide_mul(&b), a.truncating_div(&b));
            [a.wrapping_add(&b), a.wrapping_sub(&b), high, low, quotient, remainder]
        }
        let agree = || results::<AnyWord>(a.into(), b.into()) == results(a, b).map(AnyWord::from);
        assert_eq!(paths::on_every_path(agree), Verdict::Proved, "{a}, {b}");
    }
}
