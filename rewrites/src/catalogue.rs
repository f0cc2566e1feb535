//! The named rules, read from the files in `rules/`, one for each stage, and the inverses and laws that fusion uses.

use std::sync::LazyLock;

use rw_ir::{FileId, Stage, Terms};
use rw_syntax::ast::{self, StatementKind};

const FILES: [(Stage, &str); 8] = [
    (Stage::Simplify, include_str!("../rules/simplify.rw")),
    (Stage::Normalise, include_str!("../rules/normalise.rw")),
    (Stage::Schedule, include_str!("../rules/schedule.rw")),
    (Stage::Factorise, include_str!("../rules/factorise.rw")),
    (Stage::Memoise, include_str!("../rules/memoise.rw")),
    (Stage::Specialise, include_str!("../rules/specialise.rw")),
    (Stage::Aggregate, include_str!("../rules/aggregate.rw")),
    (Stage::Hoist, include_str!("../rules/hoist.rw")),
];

/// The text of the inverses from which fusion derives its repairs.
pub const INVERSES: &str = include_str!("../rules/inverses.rw");
/// The text of the laws by which a repair passes through a reduction.
pub const REPAIRS: &str = include_str!("../rules/repairs.rw");

/// The last comment line of a rule whose text states its law, but does not drive its matching.
const BUILT_IN_RUST: &str = "Built in Rust.";

#[derive(Debug)]
pub struct Rule {
    pub stage: Stage,
    pub law: ast::Rule,
    /// The law as it is written.
    pub text: &'static str,
}

impl Rule {
    pub fn name(&self) -> &str {
        &self.law.name.name
    }

    /// What the rule is for, in one sentence.
    pub fn summary(&self) -> &str {
        self.law.doc.lines().next().unwrap_or_default().trim()
    }

    pub fn is_built_in_rust(&self) -> bool {
        self.law.doc.trim_end().ends_with(BUILT_IN_RUST)
    }
}

/// All the rules, by stage.
pub fn catalogue() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| FILES.into_iter().flat_map(read).collect());
    &RULES
}

/// An arena whose laws are those of [`catalogue`], in the same order.
pub fn catalogue_laws() -> Terms {
    laws_of(catalogue())
}

/// An arena whose laws are those of [`REPAIRS`].
pub fn repair_laws() -> Terms {
    laws_of(&read((Stage::Aggregate, REPAIRS)).collect::<Vec<_>>())
}

/// An arena whose inverses are those of [`INVERSES`]. They are read on first use.
pub fn built_in_inverses() -> &'static Terms {
    static TERMS: LazyLock<Terms> = LazyLock::new(|| {
        rw_syntax::elaborate_inverses(&parsed(INVERSES)).expect("the built-in inverses are well typed")
    });
    &TERMS
}

fn laws_of(rules: &[Rule]) -> Terms {
    elaborated(rules.iter().map(|rule| &rule.law))
}

/// An arena with these laws. Those that the optimiser matches by their text have only sums and products, so they hold
/// for ints too, and are there a second time for those.
pub(crate) fn laws_for_any_numbers<'r>(rules: impl Iterator<Item = &'r Rule> + Clone) -> Terms {
    let for_ints =
        rules.clone().filter(|rule| !rule.is_built_in_rust()).map(|rule| rule.text.replace("real", "int") + "\n");
    let for_ints = parsed(&for_ints.collect::<String>()).statements;
    let for_ints = for_ints
        .iter()
        .filter_map(|statement| if let StatementKind::Rule(law) = &statement.kind { Some(&**law) } else { None });
    elaborated(rules.map(|rule| &rule.law).collect::<Vec<_>>().into_iter().chain(for_ints))
}

fn elaborated<'r>(laws: impl Iterator<Item = &'r ast::Rule>) -> Terms {
    rw_syntax::elaborate_laws(laws).expect("the built-in rules are well typed")
}

fn parsed(file: &str) -> ast::Module {
    rw_syntax::parse(FileId::default(), file).expect("the built-in rules parse")
}

pub(crate) fn rule_named(name: &str) -> &'static Rule {
    catalogue().iter().find(|rule| rule.name() == name).expect("each rule that is applied states its law")
}

fn read((stage, file): (Stage, &'static str)) -> impl Iterator<Item = Rule> {
    parsed(file).statements.into_iter().filter_map(move |statement| {
        let StatementKind::Rule(law) = statement.kind else { return None };
        Some(Rule { stage, law: *law, text: &file[statement.span.start as usize..statement.span.end as usize] })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_is_a_well_typed_law() {
        let faults =
            catalogue().iter().filter_map(|rule| Some((rule.name(), rw_syntax::elaborate_laws([&rule.law]).err()?)));
        assert_eq!(faults.collect::<Vec<_>>(), []);
        let terms = catalogue_laws();
        assert!(terms.laws.iter().map(|law| &*law.name).eq(catalogue().iter().map(Rule::name)));
        assert!(terms.laws.iter().all(|law| terms.ty(law.left) == terms.ty(law.right)));
    }
}
