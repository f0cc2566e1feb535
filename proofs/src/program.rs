//! The bounded check of a whole program: that its plan gives the same result on all tables up to a small size.

mod cases;
mod inputs;

use std::collections::BTreeSet;
use std::fmt;

use rw_ir::{Prim, Program, TermId};
use z3::Model;
use z3::ast::{Ast, Bool};

use crate::Counterexample;
use crate::counterexample::Case;
use crate::logic::{all, and, not, or, unknowns_in};
use crate::solver::{Answer, isolated};
use crate::symbolic::{Application, Evaluator, NoTables, Unsupported};
use cases::Cases;
use inputs::Pair;

const MOST_ROWS: usize = 3;
/// Where the data decides how long a loop runs, it is followed for this many steps.
const MOST_STEPS: usize = 4;

const FEWER_STEPS: &str = "if a `param` sets a number of steps or features, try a small one with `--set`";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Agreement {
    /// On all tables of at most this many rows, or on none if the program reads none.
    Checked {
        rows: Option<usize>,
    },
    /// The interpreter confirms it. The left side is the program, and the right side its plan.
    Differs(Counterexample),
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlanCheck {
    pub agreement: Agreement,
    /// What was not modelled, or why larger tables were not checked, one phrase each.
    pub limits: BTreeSet<String>,
}

impl fmt::Display for PlanCheck {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.agreement {
            Agreement::Checked { rows: None } => write!(out, "checked")?,
            Agreement::Checked { rows: Some(1) } => write!(out, "checked on all tables of up to 1 row")?,
            Agreement::Checked { rows: Some(rows) } => write!(out, "checked on all tables of up to {rows} rows")?,
            Agreement::Differs(Counterexample { values, left, right }) => {
                write!(out, "differs from the program")?;
                values.iter().try_for_each(|table| write!(out, "\n  {table}"))?;
                write!(out, "\n  as written: {left}\n  optimised:  {right}")?;
            }
            Agreement::Unknown(why) => write!(out, "unknown: {why}")?,
        }
        self.limits.iter().try_for_each(|limit| write!(out, "\n  {limit}"))
    }
}

/// Whether the plan has the value of `written`, a term of its own arena, wherever that has one.
pub fn check_plan(written: TermId, plan: &Program) -> PlanCheck {
    isolated(|| {
        let pair = Pair::new(&plan.terms, written, plan.root);
        let mut check = Check { pair: &pair, cases: Cases::new(), limits: BTreeSet::new(), has_value: false };
        PlanCheck { agreement: check.on_small_tables(), limits: check.limits }
    })
}

struct Check<'a> {
    pair: &'a Pair,
    cases: Cases,
    limits: BTreeSet<String>,
    /// Whether the program may have a value on some of the tables so far. Until then the check has shown nothing.
    has_value: bool,
}

impl Check<'_> {
    /// The smallest tables come first, for the simplest counterexample.
    fn on_small_tables(&mut self) -> Agreement {
        let tables = self.pair.tables.len();
        for rows in 0..=MOST_ROWS {
            match sizes(tables, rows).try_for_each(|sizes| self.on_tables_of(&sizes)) {
                Err(Agreement::Unknown(why)) if rows > 1 && self.has_value => {
                    self.limits.insert(format!("with {rows} rows, {why}"));
                    return Agreement::Checked { rows: Some(rows - 1) };
                }
                Err(agreement) => return agreement,
                Ok(()) => {}
            }
        }
        if !self.has_value {
            return Agreement::Unknown(format!("the program has no finite value on tables of up to {MOST_ROWS} rows"));
        }
        Agreement::Checked { rows: (tables > 0).then_some(MOST_ROWS) }
    }

    fn on_tables_of(&mut self, sizes: &[usize]) -> Result<(), Agreement> {
        let tables: Vec<_> = self.pair.tables.values().zip(sizes).map(|(table, &rows)| table.with_rows(rows)).collect();
        let (has_value, differs) = self.state(&tables).map_err(|unsupported| {
            let advice = if unsupported.0.contains("steps") { format!("; {FEWER_STEPS}") } else { String::new() };
            Agreement::Unknown(format!("{unsupported}{advice}"))
        })?;
        self.note_unknown_functions(&differs);
        match self.cases.satisfy(&and(&has_value, &differs)) {
            Answer::Impossible => {}
            Answer::Undecided => return Err(Agreement::Unknown(format!("the formulas are too large; {FEWER_STEPS}"))),
            Answer::Possible(model) => {
                let why =
                    "Z3 found a difference that the interpreter does not confirm, as a rounded constant can cause";
                return Err(self.replay(&tables, &model).unwrap_or(Agreement::Unknown(why.into())));
            }
        }
        self.has_value = self.has_value || !matches!(self.cases.satisfy(&has_value), Answer::Impossible);
        Ok(())
    }

    /// The conditions that the program has a value, and that the plan fails or has another.
    fn state(&mut self, tables: &[Application]) -> Result<(Bool, Bool), Unsupported> {
        let pair = self.pair;
        let mut within_limit = Vec::new();
        let mut evaluate = |root: TermId, undefined_reals_fail: bool| {
            let mut evaluator = Evaluator::new(&pair.terms, &NoTables, Some(MOST_STEPS));
            evaluator.undefined_reals_fail = undefined_reals_fail;
            for (table, contents) in pair.tables.values().zip(tables) {
                evaluator.supply(table.parameter, contents.result.clone());
            }
            let outcome = evaluator.eval(root);
            within_limit.append(&mut evaluator.within_limit);
            outcome
        };
        // A plan may compute `0 / 0` ahead of a test that discards it.
        let (written, plan) = (evaluate(pair.written, true)?, evaluate(pair.fast, false)?);
        let within_limit = all(within_limit);
        if within_limit.simplify().as_bool() != Some(true) {
            self.limits.insert(format!("loops whose length depends on the cells are followed for {MOST_STEPS} steps"));
        }
        Ok((and(&within_limit, &not(&written.fails)), or(&plan.fails, &not(&written.value.equals(&plan.value)))))
    }

    fn note_unknown_functions(&mut self, formula: &Bool) {
        let names: BTreeSet<_> = unknowns_in([formula.into()]).iter().map(|term| term.decl().name()).collect();
        let unknown = Prim::ALL.iter().filter(|prim| names.contains(&format!("#{prim:?}")));
        self.limits.extend(unknown.map(|prim| format!("`{}` is taken as an unknown function", prim.name())));
    }

    fn replay(&self, tables: &[Application], model: &Model) -> Option<Agreement> {
        let mut case = Case::read(&self.pair.terms, &[self.pair.written, self.pair.plan], tables, model)?;
        let (written, plan) = (case.close(self.pair.written)?, case.close(self.pair.plan)?);
        case.run(written)?;
        case.compare(written, plan).map(Agreement::Differs).or_else(|| {
            let fast = case.close(self.pair.fast)?;
            let hidden = case.compare(written, fast)?;
            Some(Agreement::Unknown(format!("a fast form is right only because of its fallback: {hidden}")))
        })
    }
}

/// Each way to give some tables their numbers of rows, of which the largest is `most`.
fn sizes(tables: usize, most: usize) -> impl Iterator<Item = Vec<usize>> {
    let next = move |sizes: &Vec<usize>| {
        let at = sizes.iter().position(|&rows| rows < most)?;
        Some([&vec![0; at], &[sizes[at] + 1][..], &sizes[at + 1..]].concat())
    };
    std::iter::successors(Some(vec![0; tables]), next).filter(move |sizes| most == 0 || sizes.contains(&most))
}
