//! One program with its tables.

use quickcheck::{Arbitrary, Gen};
use serde::{Deserialize, Serialize};

use crate::dice::Dice;
use crate::tables::{self, Table};
use crate::tree::Tree;

#[derive(Clone, Debug)]
pub struct Case {
    program: Tree,
    tables: Vec<Table>,
    /// Small tables repay few rewrites, so most cases are planned as if they were large.
    assumed_rows: Vec<(&'static str, u64)>,
    /// A C compiler takes longer than all the rest of a case, so few cases use one.
    uses_c: bool,
}

/// A case as a worker gets it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Job {
    pub source: String,
    /// Names and CSV.
    pub tables: Vec<(String, String)>,
    pub assumed_rows: Vec<(String, u64)>,
    pub uses_c: bool,
}

impl Arbitrary for Case {
    fn arbitrary(source: &mut Gen) -> Case {
        let mut dice = Dice(source);
        let tables = tables::arbitrary(&mut dice);
        let assume = |table: &Table| {
            let sizes = if table.name == "t" { [100_000, 10_000_000] } else { [100, 100_000] };
            (table.name, dice.pick(sizes))
        };
        let mut assumed_rows: Vec<_> = tables.iter().map(assume).collect();
        if dice.chance(20) {
            assumed_rows.clear();
        }
        let uses_c = dice.below(8) == 0;
        Case { program: crate::generate::program(dice, &tables), tables, assumed_rows, uses_c }
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Case>> {
        let mut smaller: Vec<_> =
            self.program.shrunk().into_iter().map(|program| Case { program, ..self.clone() }).collect();
        for (at, table) in self.tables.iter().enumerate() {
            smaller.extend(table.shrunk().into_iter().map(|table| {
                let mut case = self.clone();
                case.tables[at] = table;
                case
            }));
        }
        if !self.assumed_rows.is_empty() {
            smaller.push(Case { assumed_rows: Vec::new(), ..self.clone() });
        }
        Box::new(smaller.into_iter())
    }
}

impl Case {
    /// Only the tables that the program names are part of it.
    pub fn job(&self) -> Job {
        let program = self.program.to_string();
        let is_used = |table: &str| program.split(|c: char| !c.is_alphanumeric()).any(|word| word == table);
        let tables = || self.tables.iter().filter(|table| is_used(table.name));
        let assumed_rows = self.assumed_rows.iter().filter(|(name, _)| is_used(name));
        Job {
            source: tables().map(Table::declaration).collect::<String>() + &program + "\n",
            tables: tables().map(|table| (table.name.into(), table.csv())).collect(),
            assumed_rows: assumed_rows.map(|&(name, rows)| (name.into(), rows)).collect(),
            uses_c: self.uses_c,
        }
    }
}

impl Job {
    /// A file for `tests/cases`. `expectation` is its `expect` or `error` directive.
    pub fn test_file(&self, title: &str, expectation: &str) -> String {
        let mut header: Vec<String> = title.lines().enumerate().map(|(at, line)| indented(at > 0, line)).collect();
        for (name, csv) in &self.tables {
            header.push(format!("table {name}:"));
            header.extend(csv.lines().map(|line| indented(true, line)));
        }
        let arguments = self.assumed_rows.iter().map(|(name, rows)| format!(" --assume-rows {name}={rows}"));
        header.extend((!self.assumed_rows.is_empty()).then(|| format!("args:{}", arguments.collect::<String>())));
        header.push(expectation.into());
        header.iter().map(|line| format!("# {line}\n")).collect::<String>() + &self.source
    }
}

fn indented(is_continuation: bool, line: &str) -> String {
    format!("{}{line}", if is_continuation { "  " } else { "" })
}
