//! The named rules, read from the files in `rules/`, one for each stage.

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
    rw_syntax::elaborate_laws(catalogue().iter().map(|rule| &rule.law)).expect("the built-in rules are well typed")
}

pub(crate) fn rule_named(name: &str) -> &'static Rule {
    catalogue().iter().find(|rule| rule.name() == name).expect("each rule that is applied states its law")
}

fn read((stage, file): (Stage, &'static str)) -> impl Iterator<Item = Rule> {
    let module = rw_syntax::parse(FileId::default(), file).expect("the built-in rules parse");
    module.statements.into_iter().filter_map(move |statement| {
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
