//! Well-typed programs, rich in what the optimiser works on: sums over joins, group-bys, nested sums and loops.
//!
//! Invariant: every production gives source of exactly the [`Kind`] asked for, and brackets it if it needs them.

mod clauses;
mod collections;
mod matrices;
mod scalars;
mod statements;

use crate::dice::Dice;
use crate::tables::Table;
use crate::tree::{Kind, Tree};

/// How deep generators may nest. The reference run takes time exponential in this.
const MOST_LOOPS: usize = 3;

/// A weight, and a way to make source that may find nothing in scope to make it from.
type Production = (usize, fn(&mut Generator<'_>, &Kind) -> Option<Tree>);

struct Generator<'a> {
    dice: Dice<'a>,
    tables: &'a [Table],
    /// The real columns that the list `F` names.
    features: Vec<&'static str>,
    /// Variables and their fields, innermost last.
    scope: Vec<(String, Kind)>,
    /// The variables in scope that hold a row with all the features.
    feature_rows: Vec<String>,
    names: usize,
    /// How many more levels of productions there may be.
    depth: usize,
    loops: usize,
}

pub fn program(mut dice: Dice<'_>, tables: &[Table]) -> Tree {
    let features = dice.pick([&["x", "y"][..], &["x", "a"], &["a", "x", "b"], &["y", "a", "c"]]).to_vec();
    let depth = dice.pick([2, 3, 3, 4]);
    Generator { dice, tables, features, scope: Vec::new(), feature_rows: Vec::new(), names: 0, depth, loops: 0 }
        .program()
}

impl Generator<'_> {
    fn expression(&mut self, kind: &Kind) -> Tree {
        if self.depth == 0 || (self.loops > 0 && self.dice.chance(25)) {
            return self.leaf(kind);
        }
        self.depth -= 1;
        let productions = [scalars::productions(kind), collections::productions(kind), scalars::OF_ANY_KIND].concat();
        let tree = self.produce(&productions, kind).unwrap_or_else(|| self.leaf(kind));
        self.depth += 1;
        tree
    }

    fn produce(&mut self, productions: &[Production], kind: &Kind) -> Option<Tree> {
        let weighted: Vec<_> =
            productions.iter().flat_map(|&(weight, make)| std::iter::repeat_n(make, weight)).collect();
        (0..4).find_map(|_| {
            let make = self.dice.any(&weighted)?;
            self.scoped(|inner| make(inner, kind))
        })
    }

    /// Fills a template with expressions of the given kinds.
    fn fill<const N: usize>(&mut self, kind: &Kind, template: &str, operands: [&Kind; N]) -> Option<Tree> {
        Some(Tree::new(kind, template, operands.map(|operand| self.expression(operand))))
    }

    /// Fills one of several templates.
    fn fill_any<const N: usize>(&mut self, kind: &Kind, templates: &[&str], operands: [&Kind; N]) -> Option<Tree> {
        let template = self.dice.any(templates)?;
        self.fill(kind, template, operands)
    }

    fn leaf(&mut self, kind: &Kind) -> Tree {
        if self.dice.chance(88)
            && let Some(variable) = self.variable(kind)
        {
            return variable;
        }
        let (template, parts): (&str, Vec<&Kind>) = match kind {
            Kind::Int => (self.dice.pick(["0", "1", "1", "2", "3", "(-1)"]), vec![]),
            Kind::Real => (self.dice.pick(["0.0", "0.5", "1.0", "2.0", "0.25", "(-1.5)"]), vec![]),
            Kind::Text => (self.dice.pick(["\"a\"", "\"b\"", "\"\"", "\"k1\""]), vec![]),
            Kind::Bool => self.dice.pick([("($ < $)", vec![&Kind::Real; 2]), ("($ <= $)", vec![&Kind::Int; 2])]),
            Kind::Optional(payload) => ("(if $ then $ else null)", vec![&Kind::Bool, payload]),
            Kind::Pair(first, second) => ("($, $)", vec![first, second]),
            Kind::List(element) => ("[$, $, $]", vec![element; 3]),
            Kind::Dict(key, value) => ("sum({$: $} for _ in range(2))", vec![key, value]),
            Kind::Vector => ("[$, $]", vec![&Kind::Real; 2]),
            Kind::Weights => ("{f: $ for f in F}", vec![&Kind::Real]),
            _ => ("(if $ then @some($) else @none)", vec![&Kind::Bool, &Kind::Real]),
        };
        Tree::new(kind, template, parts.into_iter().map(|part| self.leaf(part)).collect::<Vec<_>>())
    }

    /// Something of this kind that is in scope, more often from the inner half.
    fn variable(&mut self, kind: &Kind) -> Option<Tree> {
        if *kind == Kind::Real
            && self.dice.chance(60)
            && let Some(feature) = self.variable(&Kind::Feature)
        {
            let holders = [self.feature_rows.clone(), self.names_of(&Kind::Weights)].concat();
            return Some(Tree::leaf(kind, format!("{}[{feature}]", self.dice.any(&holders)?)));
        }
        let names = self.names_of(kind);
        let first = if self.dice.chance(30) { names.len() / 2 } else { 0 };
        Some(Tree::leaf(kind, self.dice.any(&names[first..])?))
    }

    fn names_of(&self, kind: &Kind) -> Vec<String> {
        self.scope.iter().filter(|(_, own)| own == kind).map(|(name, _)| name.clone()).collect()
    }

    /// Something in scope whose kind passes a test.
    fn variable_where(&mut self, test: impl Fn(&Kind) -> bool) -> Option<(String, Kind)> {
        self.dice.any(&self.scope.iter().filter(|(_, kind)| test(kind)).cloned().collect::<Vec<_>>())
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// Brings a new variable into scope.
    fn bind(&mut self, prefix: &str, kind: &Kind) -> String {
        let name = self.fresh(prefix);
        self.scope.push((name.clone(), kind.clone()));
        name
    }

    /// Makes something whose variables are out of scope afterwards.
    fn scoped<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let (scope, feature_rows, loops) = (self.scope.len(), self.feature_rows.len(), self.loops);
        let made = make(self);
        self.scope.truncate(scope);
        self.feature_rows.truncate(feature_rows);
        self.loops = loops;
        made
    }

    fn scalar_kind(&mut self) -> Kind {
        self.dice.pick([Kind::Int, Kind::Int, Kind::Real, Kind::Real, Kind::Text])
    }

    fn number_kind(&mut self) -> Kind {
        self.dice.pick([Kind::Int, Kind::Real, Kind::Real])
    }

    fn key_kind(&mut self) -> Kind {
        match self.dice.below(12) {
            0 | 1 => Kind::Pair(Kind::Int.into(), self.scalar_kind().into()),
            2 => self.dice.pick([Kind::Bool, Kind::Real, Kind::Int.optional()]),
            3 | 4 => Kind::Text,
            _ => Kind::Int,
        }
    }

    /// A kind that has `+`.
    fn summable_kind(&mut self) -> Kind {
        match self.dice.below(16) {
            0 => Kind::Pair(self.number_kind().into(), self.number_kind().into()),
            1 => self.dice.pick([Kind::Vector, Kind::Weights]),
            2 | 3 => Kind::Dict(self.key_kind().into(), self.summable_kind().into()),
            _ => self.number_kind(),
        }
    }

    fn any_kind(&mut self) -> Kind {
        match self.dice.below(16) {
            0..=2 => self.any_kind().list(),
            3..=5 => Kind::Dict(self.key_kind().into(), self.summable_kind().into()),
            6 => self.dice.pick([Kind::Bool, Kind::Text, Kind::Variant, Kind::Real.optional()]),
            7 => Kind::Weights,
            _ => self.summable_kind(),
        }
    }
}
