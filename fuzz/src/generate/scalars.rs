//! Productions for numbers, bools and text, and those that suit any kind.

use super::{Generator, Production};
use crate::tree::Kind::{self, Bool, Int, Real, Text};
use crate::tree::Tree;

pub(super) fn productions(kind: &Kind) -> &'static [Production] {
    match kind {
        Int => INTS,
        Real => REALS,
        Bool => BOOLS,
        Text => TEXTS,
        _ => &[],
    }
}

pub(super) const OF_ANY_KIND: &[Production] = &[
    (3, |g, kind| g.fill(kind, "(if $ then $ else $)", [&Bool, kind, kind])),
    (3, |g, kind| g.variable(kind)),
    (1, |g, kind| g.reduction(kind)),
];

const INTS: &[Production] = &[
    (12, |g, _| g.fill_any(&Int, &["($ + $)", "($ - $)", "($ * $)", "($ * $)"], [&Int, &Int])),
    (14, |g, _| g.aggregate(&Int, "sum($$)", &Int)),
    (5, |g, _| g.aggregate(&Int, "len([$$])", &Int)),
    (1, |g, _| g.aggregate(&Int, "sum($$)", &Bool).map(|count| Tree::new(&Int, "(0 + $)", [count]))),
    (1, |g, _| g.aggregate(&Int, "len(set($$))", &Int)),
    (1, |g, _| g.aggregate(&Int, "prod($ % 3$)", &Int)),
    (1, |g, _| g.aggregate(&Int, "min([$$], default = 0)", &Int)),
    (1, |g, _| g.aggregate(&Int, "max([$$], default = 0)", &Int)),
    (1, |g, _| g.aggregate(&Int, "argmin([$$], default = -1)", &Real)),
    (1, |g, _| g.aggregate(&Int, "argmax([$$], default = -1)", &Int)),
    (3, |g, _| g.fill_any(&Int, &["($ % 3)", "($ // 2)", "($ % (-2))", "(-$)", "abs($)", "($ ** 2)"], [&Int])),
    (1, |g, _| g.fill_any(&Int, &["min($, $)", "max($, $)", "($ // $)"], [&Int, &Int])),
    (1, |g, _| g.fill_any(&Int, &["floor($)", "ceil($)", "round($)", "int($)"], [&Real])),
    (1, |g, _| g.fill(&Int, "len($)", [&Text])),
    (1, |g, _| g.fill(&Int, "($ * $)", [&Bool, &Int])),
    (1, |g, _| Some(Tree::new(&Int, "len($)", [g.dictionary(None).2]))),
    (2, |g, _| g.guarded_division()),
    (1, |g, _| {
        g.fill_any(&Int, &["month(date(\"2013-01-31\") + $ % 99)", "weekday(date(\"1969-12-30\") + $ % 9)"], [&Int])
    }),
    (1, |g, _| g.fill_any(&Int, &["poisson(2.0)", "binomial(5, 0.5)", "categorical([1.0, 2.0])"], [])),
    (2, |g, _| g.fill(&Int, "($ ?? $)", [&Int.optional(), &Int])),
    (4, |g, kind| g.lookup(kind)),
    (1, |g, kind| g.guarded_index(kind)),
];

const REALS: &[Production] = &[
    (22, |g, _| g.fill_any(&Real, &["($ + $)", "($ - $)", "($ * $)", "($ * $)"], [&Real, &Real])),
    (2, |g, _| g.fill_any(&Real, &["($ * $)", "($ + $)"], [&Real, &Int])),
    (20, |g, _| g.aggregate(&Real, "sum($$)", &Real)),
    (4, |g, _| g.over_features(&Real, "sum($$)")),
    (2, |g, _| g.aggregate(&Real, "mean($$)", &Real)),
    (1, |g, _| {
        let template = g.dice.pick(["variance($$)", "prod($$)", "min([$$], default = 0.0)"]);
        g.aggregate(&Real, template, &Real)
    }),
    (2, |g, _| g.aggregate(&Real, "max([$$], default = 0.0)", &Real)),
    (3, |g, _| g.fill(&Real, "(($ - $) ** 2)", [&Real, &Real])),
    (3, |g, _| g.fill_any(&Real, &["(-$)", "abs($)", "($ / 2)", "($ ** 2)"], [&Real])),
    (2, |g, _| {
        g.fill_any(&Real, &["exp($ / 8)", "sqrt(abs($))", "tanh($)", "log(1 + abs($))", "sin($)", "($ % 2)"], [&Real])
    }),
    (2, |g, _| g.fill_any(&Real, &["($ / $)", "min($, $)", "max($, $)"], [&Real, &Real])),
    (1, |g, _| g.fill(&Real, "real($)", [&Int])),
    (1, |g, _| g.fill_any(&Real, &["dot($, $)", "($ @ $)"], [&Kind::Vector, &Kind::Vector])),
    (1, |g, _| g.fill(&Real, "(if $ then $ else 0.0)", [&Bool, &Real])),
    (2, |g, _| g.fill(&Real, "($ ?? $)", [&Real.optional(), &Real])),
    (1, |g, _| g.matching()),
    (1, |g, _| g.fill(&Real, "sum(e * e for e in concat($, $))", [&Real.list(), &Real.list()])),
    (3, |g, _| g.sum_of_predictions()),
    (1, |g, _| g.fill_any(&Real, &["uniform(0.0, 1.0)", "normal(0.0, 1.0)"], [])),
    (1, |g, _| g.fill(&Real, "median(concat([0.0], $))", [&Real.list()])),
    (1, |g, _| g.over(&Real, "max([($, $)$], default = (0, 0.0))[1]", [&Int, &Real])),
    (5, |g, kind| g.lookup(kind)),
    (1, |g, kind| g.guarded_index(kind)),
];

const BOOLS: &[Production] = &[
    (20, |g, _| {
        let operand = if g.dice.chance(15) { g.number_kind().optional() } else { g.scalar_kind() };
        g.fill_any(&Bool, &["($ < $)", "($ <= $)", "($ > $)", "($ >= $)", "($ == $)", "($ != $)"], [&operand, &operand])
    }),
    (5, |g, _| g.fill_any(&Bool, &["($ and $)", "($ or $)"], [&Bool, &Bool])),
    (2, |g, _| g.fill(&Bool, "(not $)", [&Bool])),
    (2, |g, _| g.aggregate(&Bool, "any($$)", &Bool)),
    (1, |g, _| g.aggregate(&Bool, "all($$)", &Bool)),
    (1, |g, _| g.fill_any(&Bool, &["($ is null)", "($ is not null)"], [&Real.optional()])),
    (1, |g, _| g.fill_any(&Bool, &["($ in $)", "($ not in $)"], [&Int, &Int.list()])),
    (1, |g, _| {
        g.fill_any(
            &Bool,
            &["contains($, $)", "starts_with($, $)", "ends_with($, $)", "like($, concat($, \"%\"))"],
            [&Text, &Text],
        )
    }),
    (2, |g, _| {
        let (key, _, dict) = g.dictionary(None);
        Some(Tree::new(&Bool, "($ in $)", [g.expression(&key), dict]))
    }),
];

const TEXTS: &[Production] = &[
    (8, |g, kind| g.variable(kind)),
    (2, |g, _| g.fill_any(&Text, &["upper($)", "lower($)", "trim($)", "substr($, 0, 1)"], [&Text])),
    (1, |g, _| g.fill(&Text, "concat($, $)", [&Text, &Text])),
    (1, |g, _| g.fill(&Text, "string($)", [&Int])),
    (2, |g, _| g.aggregate(&Text, "max([$$], default = \"\")", &Text)),
];

impl Generator<'_> {
    /// A reduction of one generator, which is rarer inside another.
    pub(super) fn aggregate(&mut self, kind: &Kind, template: &str, body: &Kind) -> Option<Tree> {
        if self.loops > 0 && self.dice.chance(45) { None } else { self.over(kind, template, [body]) }
    }

    /// Fills a template with a real and the clause that it ranges over the features in.
    pub(super) fn over_features(&mut self, kind: &Kind, template: &str) -> Option<Tree> {
        let feature = self.bind("f", &Kind::Feature);
        let clause = Tree::leaf(&Kind::Other, format!(" for {feature} in F"));
        Some(Tree::new(kind, template.replace('#', &feature), [self.expression(&Real), clause]))
    }

    /// A sum that cannot be pushed through its join, because a function stands between it and the features.
    fn sum_of_predictions(&mut self) -> Option<Tree> {
        let (rows, columns) = (self.loops == 0).then(|| self.feature_join())?;
        let (weights, row) = (self.leaf(&Kind::Weights), self.bind_row(&columns));
        let link = self.dice.pick(["tanh", "abs"]);
        let term = self.dice.pick(["$[f] * #[f]", "(#[f] - $[f]) ** 2"]).replace('#', &row);
        self.loops += 2;
        let template = format!("sum({link}(sum({term} for f in F)) * $ for {row} in $)");
        Some(Tree::new(&Real, template, [weights, self.expression(&Real), rows]))
    }

    fn reduction(&mut self, kind: &Kind) -> Option<Tree> {
        let element = self.number_kind();
        let (list, initial) = (self.expression(&element.clone().list()), self.leaf(kind));
        let (state, next) = (self.bind("s", kind), self.bind("e", &element));
        self.loops += 1;
        // A state that feeds itself twice could double in size at each step.
        let step = matches!(kind, Int | Real | Bool).then(|| self.shallow(|inner| inner.expression(kind)))?;
        Some(Tree::new(kind, format!("reduce($, $, ({state}, {next}) => $)"), [list, initial, step]))
    }

    fn lookup(&mut self, kind: &Kind) -> Option<Tree> {
        let (key, _, dict) = self.dictionary(Some(kind));
        Some(Tree::new(kind, "$[$]", [dict, self.expression(&key)]))
    }

    /// What would fail if it were moved out of its test.
    fn guarded_division(&mut self) -> Option<Tree> {
        let (divisor, operator) = (self.variable(&Int)?, self.dice.pick(["//", "%"]));
        self.fill(&Int, &format!("(if {divisor} != 0 then $ {operator} {divisor} else $)"), [&Int, &Int])
    }

    fn guarded_index(&mut self, kind: &Kind) -> Option<Tree> {
        let (list, at) = (self.variable(&kind.clone().list())?, self.variable(&Int)?);
        self.fill(kind, &format!("(if 0 <= {at} < len({list}) then {list}[{at}] else $)"), [kind])
    }

    fn matching(&mut self) -> Option<Tree> {
        let (subject, otherwise) = (self.expression(&Kind::Variant), self.expression(&Real));
        let payload = self.bind("e", &Real);
        let parts = [subject, self.expression(&Real), otherwise];
        Some(Tree::new(&Real, format!("(match $ {{ @some({payload}) => $, _ => $ }})"), parts))
    }
}
