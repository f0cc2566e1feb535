//! Productions for lists, dictionaries and other structures.

use super::{Generator, MOST_LOOPS, Production};
use crate::tree::Kind::{self, Int, Real};
use crate::tree::Tree;

pub(super) fn productions(kind: &Kind) -> &'static [Production] {
    match kind {
        Kind::Optional(_) => OPTIONALS,
        Kind::Pair(..) => PAIRS,
        Kind::List(_) => LISTS,
        Kind::Dict(..) => DICTIONARIES,
        Kind::Vector => VECTORS,
        Kind::Weights => WEIGHTS,
        _ => &[],
    }
}

const OPTIONALS: &[Production] = &[
    (8, |g, kind| g.variable(kind)),
    (4, |g, kind| {
        let Kind::Optional(payload) = kind else { return None };
        let (key, _, dict) = g.dictionary(Some(payload));
        Some(Tree::new(kind, "get($, $)", [dict, g.expression(&key)]))
    }),
];

const PAIRS: &[Production] = &[
    (16, |g, kind| {
        let Kind::Pair(first, second) = kind else { return None };
        g.fill(kind, "($, $)", [first, second])
    }),
    (8, |g, kind| if is_summable(kind) { g.aggregate(kind, "sum($$)", kind) } else { None }),
];

const LISTS: &[Production] = &[
    (30, |g, kind| g.over(kind, "[$$]", [element(kind)?])),
    (6, |g, kind| g.per_threshold(kind)),
    (2, |g, kind| g.fill(kind, "concat($, $)", [kind, kind])),
    (2, |g, kind| g.fill_any(kind, &["take($, 2)", "take($, 5)", "$[1:3]"], [kind])),
    (4, |g, kind| {
        let is_sortable = matches!(element(kind)?, Int | Real | Kind::Text);
        if is_sortable { g.fill_any(kind, &["sort($)", "sort($, descending = true)"], [kind]) } else { None }
    }),
    (4, |g, kind| {
        let value = element(kind).filter(|value| is_summable(value))?;
        Some(Tree::new(kind, "values($)", [g.dictionary(Some(value)).2]))
    }),
];

const DICTIONARIES: &[Production] = &[
    (24, |g, kind| {
        let Kind::Dict(key, value) = kind else { return None };
        g.over(kind, "sum({$: $}$)", [key, value])
    }),
    (8, |g, kind| g.per_group(kind)),
    (8, |g, kind| g.per_key(kind)),
    (3, |g, kind| g.fill_any(kind, &["($ + $)", "($ - $)"], [kind, kind])),
    (1, |g, kind| g.fill(kind, "($ * $)", [kind, &Int])),
];

const VECTORS: &[Production] = &[
    (10, |g, kind| g.fill(kind, "[$, $]", [&Real, &Real])),
    (4, |g, kind| g.fill_any(kind, &["($ + $)", "($ - $)", "($ * $)"], [kind, kind])),
    (3, |g, kind| g.fill(kind, "($ * $)", [&Real, kind])),
    // The matrix is far from singular, and the division marks the result as rounded.
    (2, |g, kind| g.fill(kind, "(inv([[5.0, 1.0], [real($ % 3), 2.0]]) @ [real($ % 7), 1.0] / 3)", [&Int, &Int])),
    (8, |g, kind| g.aggregate(kind, "([0.0, 0.0] + sum($$))", kind)),
];

const WEIGHTS: &[Production] = &[
    (20, |g, kind| g.over_features(kind, "{#: $$}")),
    (3, |g, kind| g.fill_any(kind, &["($ + $)", "($ - $)"], [kind, kind])),
    (2, |g, kind| g.fill(kind, "($ * $)", [&Real, kind])),
    (4, |g, kind| g.aggregate(kind, "sum($$)", kind)),
];

fn element(list: &Kind) -> Option<&Kind> {
    if let Kind::List(element) = list { Some(element) } else { None }
}

fn is_summable(kind: &Kind) -> bool {
    match kind {
        Kind::Pair(first, second) => is_summable(first) && is_summable(second),
        other => matches!(other, Int | Real | Kind::Vector | Kind::Weights | Kind::Dict(..)),
    }
}

impl Generator<'_> {
    /// A value for each group of some rows.
    fn per_group(&mut self, kind: &Kind) -> Option<Tree> {
        let (Kind::Dict(key, value), true) = (kind, self.loops < MOST_LOOPS) else { return None };
        let (rows, columns) = self.rows();
        let (row, by) = self.scoped(|inner| (inner.bind_row(&columns), inner.leaf(key)));
        let (name, members) = (self.bind("k", key), self.bind("g", &Kind::Rows(columns)));
        let template = format!("{{{name}: $ for {name}, {members} in items(group($, {row} => $))}}");
        Some(Tree::new(kind, template, [self.expression(value), rows, by]))
    }

    /// A sum over the rows on one side of each of many thresholds, which repeat and are in no order.
    fn per_threshold(&mut self, kind: &Kind) -> Option<Tree> {
        let total = element(kind).filter(|total| self.loops == 0 && is_summable(total))?;
        let (rows, columns) = self.rows();
        let row = self.bind_row(&columns);
        self.loops += 2;
        let (operator, cut) = (self.dice.pick(["<", "<=", ">", ">="]), self.fresh("cut"));
        let (negation, scale) = (self.dice.pick(["", "", "not "]), self.dice.pick(["1", "0.25", "0.5"]));
        let cuts = format!("[(i * 7 % 17 - 4) * {scale} for i in range(20)]");
        let template = format!("[sum($ for {row} in $ if {negation}$ {operator} {cut}) for {cut} in {cuts}]");
        let tested = self.number_kind();
        Some(Tree::new(kind, template, [self.expression(total), rows, self.leaf(&tested)]))
    }

    /// A value for each key of a set, which is often a subquery on that key.
    fn per_key(&mut self, kind: &Kind) -> Option<Tree> {
        let Kind::Dict(key, value) = kind else { return None };
        let keys = self.shallow(|inner| inner.over(&Kind::Other, "set($$)", [key]))?;
        let name = self.bind("k", key);
        Some(Tree::new(kind, format!("{{{name}: $ for {name} in $}}"), [self.expression(value), keys]))
    }
}
