//! The bounded check of whole programs, on plans that the optimiser makes and on wrong ones.

use rw_ir::{
    ColumnId, ColumnSchema, ColumnStatistics, Mark, Name, Op, Prim, Program, Schema, Statistics, Storage, TableId, Type,
};
use rw_proofs::{Agreement, PlanCheck, check_plan};
use rw_syntax::ast::ModulePath;
use rw_syntax::{Host, HostError, ModuleSource, Sources};

const TABLES: &str = "table sales { item: int, units: real }\ntable items { item: int, price: real, name: string }\n";

/// Tables with the columns that are declared: many sales, and fewer items.
struct Shop;

impl Host for Shop {
    fn table(&mut self, name: &str, declared: &[(Name, Type)]) -> Result<Schema, HostError> {
        let column = |(name, ty): &(Name, Type)| {
            let storage = match ty {
                Type::Int => Storage::Int64,
                Type::Text => Storage::Text,
                _ => Storage::Real64,
            };
            ColumnSchema { name: name.clone(), ty: ty.clone(), storage, missing: 0, nesting: Default::default() }
        };
        Ok(Schema { name: name.into(), columns: declared.iter().map(column).collect() })
    }

    fn module(&mut self, _: &ModulePath, _: &str) -> Result<ModuleSource, HostError> {
        Err(HostError { message: "no modules".into(), help: None })
    }
}

impl Statistics for Shop {
    fn row_count(&self, table: TableId) -> u64 {
        if table.0 == 0 { 10_000_000 } else { 10_000 }
    }

    fn column_statistics(&self, _: ColumnId) -> ColumnStatistics {
        ColumnStatistics { distinct: 1000.0, range: None, run_length: 1.0 }
    }
}

fn elaborated(text: &str) -> Program {
    let mut sources = Sources::new();
    let main = sources.add("test.rw", format!("{TABLES}{text}"));
    rw_syntax::elaborate(&mut sources, main, &mut Shop, &[]).unwrap()
}

/// The check of the optimiser's plan, and whether that plan uses a rule.
fn check_optimised(text: &str, rule: &str) -> (PlanCheck, bool) {
    let program = elaborated(text);
    let written = program.root;
    let (plan, report) =
        rw_rewrites::optimise(program, &Shop, &rw_rewrites::Options { record_steps: true, ..Default::default() });
    (check_plan(written, &plan), report.steps.iter().any(|step| &*step.rule == rule))
}

/// Checks the second expression as if it were a plan for the first.
fn check_pair(written: &str, plan: &str) -> PlanCheck {
    let Program { terms, root } = elaborated(&format!("({written}, {plan})"));
    let &[written, root] = terms.args(root) else { panic!("a pair") };
    check_plan(written, &Program { terms, root })
}

fn descent(steps: usize) -> String {
    format!(
        "let Q = join(sales, items)
         var w = 0.0
         for _ in range({steps}) {{ w = w - 0.25 * sum((w * x.price - x.units) * x.price for x in Q) }}
         w"
    )
}

#[test]
fn a_sum_that_is_pushed_below_a_join_checks_out() {
    let (check, is_pushed) = check_optimised("sum(x.units * x.price for x in join(sales, items))", "push_down");
    assert!(is_pushed);
    assert_eq!(check.to_string(), "checked on all tables of up to 3 rows");
}

#[test]
fn a_short_gradient_descent_checks_out() {
    let (check, is_factored) = check_optimised(&descent(3), "factor_out");
    assert!(is_factored);
    assert!(matches!(check.agreement, Agreement::Checked { rows: Some(2..) }), "{check}");
}

#[test]
fn a_long_descent_asks_for_fewer_steps() {
    let (check, _) = check_optimised(&descent(100_000), "factor_out");
    assert!(matches!(&check.agreement, Agreement::Unknown(why) if why.contains("--set")), "{check}");
}

#[test]
fn a_plan_that_takes_a_key_to_be_unique_yields_the_tables() {
    let check = check_pair(
        "sum(x.units for x in join(sales, items))",
        "sum(s.units for s in sales if any(i.item == s.item for i in items))",
    );
    let Agreement::Differs(case) = &check.agreement else { panic!("{check}") };
    let rows: Vec<_> = case.values.iter().map(|table| (&table[..5], table.matches("item =").count())).collect();
    assert_eq!(rows, [("items", 2), ("sales", 1)]);
    assert_ne!(case.left, case.right);
}

#[test]
fn a_plan_that_fails_where_the_program_does_not_differs() {
    let check = check_pair("sum(6 // s.item for s in sales if s.item != 0)", "sum(6 // s.item for s in sales)");
    let Agreement::Differs(case) = &check.agreement else { panic!("{check}") };
    assert_eq!(case.values, ["sales = [{item = 0}]"]);
    assert_eq!((&*case.left, &*case.right), ("0", "undefined"));
}

#[test]
fn a_fallback_does_not_excuse_a_wrong_fast_form() {
    let Program { mut terms, root: written } = elaborated("sum(s.units for s in sales)");
    let (never, fast) = (terms.prim(Prim::Lt, &[written, written]), terms.prim(Prim::Neg, &[written]));
    let fallback = terms.mark(Mark::Cold, written);
    let root = terms.intern(Op::If, &[never, fast, fallback]);
    let check = check_plan(written, &Program { terms, root });
    assert!(
        check.to_string().starts_with("unknown: a fast form is right only because of its fallback: with sales = "),
        "{check}"
    );
}

#[test]
fn what_is_not_modelled_is_named() {
    let check = check_pair("sum(len(i.name) for i in items)", "sum(len(upper(i.name)) for i in items)");
    assert!(matches!(check.agreement, Agreement::Unknown(_)), "{check}");
    assert!(check.limits.contains("`upper` is taken as an unknown function"), "{check}");

    let determinant = "logdet([[real(len(items))]])";
    assert!(check_pair(determinant, determinant).to_string().contains("dense matrix kernels"));

    let counted = "sum(i * i for s in sales for i in range(s.item))";
    assert!(check_pair(counted, counted).to_string().contains("followed for 4 steps"));
}

#[test]
fn a_program_that_never_has_a_value_is_not_called_checked() {
    let check = check_pair("sales[7].units", "1.0");
    assert!(matches!(check.agreement, Agreement::Unknown(_)), "{check}");
}
