//! Generators, and the rows that they range over.

use super::{Generator, MOST_LOOPS};
use crate::tree::{Kind, Tree};

type Columns = Vec<(String, Kind)>;

const JOINS: [&[&str]; 9] = [
    &["t", "u"],
    &["t", "u"],
    &["u", "t"],
    &["v", "t"],
    &["u", "w"],
    &["t", "u", "v"],
    &["t", "u", "w"],
    &["w", "u", "t"],
    &["t", "u", "v", "w"],
];

impl Generator<'_> {
    /// Fills a template whose last hole is the clauses of a generator, in whose scope the others are.
    pub(super) fn over<const N: usize>(&mut self, kind: &Kind, template: &str, bodies: [&Kind; N]) -> Option<Tree> {
        self.scoped(|inner| {
            let clauses = inner.clauses()?;
            let mut parts = Vec::from(bodies.map(|body| inner.expression(body)));
            parts.push(clauses);
            Some(Tree::new(kind, template, parts))
        })
    }

    /// The clauses of a generator. Their variables stay in scope.
    pub(super) fn clauses(&mut self) -> Option<Tree> {
        let mut clauses = self.for_clause()?;
        while self.dice.chance(35) {
            let more = match self.dice.below(9) {
                0..=2 => self.for_clause().map(|clauses| Tree::new(&Kind::Removable, "$", [Tree::sequence(clauses)])),
                3 => self.let_clause(),
                4 => self.narrowing_clause(),
                5 => self.guarded_clauses(),
                _ => self.shallow(|inner| inner.fill(&Kind::Removable, " if $", [&Kind::Bool])),
            };
            clauses.extend(more);
        }
        Some(Tree::sequence(clauses))
    }

    /// Makes something with at most one level of productions.
    pub(super) fn shallow<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.depth;
        self.depth = depth.min(1);
        let made = make(self);
        self.depth = depth;
        made
    }

    /// A `for`, often with tests that tie its variable to an outer one.
    fn for_clause(&mut self) -> Option<Vec<Tree>> {
        if self.loops >= MOST_LOOPS {
            return None;
        }
        let outer = self.scope.len();
        let mut clauses = vec![self.source()];
        self.loops += 1;
        let mut chance = 70;
        while self.dice.chance(chance) {
            clauses.extend(self.correlation(outer));
            chance = 15;
        }
        Some(clauses)
    }

    /// A `for` clause alone.
    pub(super) fn source(&mut self) -> Tree {
        let (pattern, template, source) = match self.dice.below(24) {
            0 | 1 => {
                let range = self.range();
                (self.bind("i", &Kind::Int), "$", range)
            }
            2 | 3 => {
                let element = self.scalar_kind();
                let list = self.shallow(|inner| inner.expression(&element.clone().list()));
                match self.dice.below(4) {
                    0 => {
                        (format!("{}, {}", self.bind("i", &Kind::Int), self.bind("e", &element)), "enumerate($)", list)
                    }
                    1 => (self.bind("e", &element), "set($)", list),
                    _ => (self.bind("e", &element), "$", list),
                }
            }
            4 | 5 => {
                let (key, value, dict) = self.dictionary(None);
                (format!("{}, {}", self.bind("k", &key), self.bind("e", &value)), "items($)", dict)
            }
            _ => {
                let (rows, columns) = self.rows();
                (self.bind_row(&columns), "$", rows)
            }
        };
        Tree::new(&Kind::Other, format!(" for {pattern} in {template}"), [source])
    }

    fn range(&mut self) -> Tree {
        let kind = Kind::Int.list();
        match self.dice.below(12) {
            // Enough for several threads and for the tails of vectorised loops.
            0 if self.loops == 0 => Tree::leaf(&kind, self.dice.pick(["range(515)", "range(40003)"])),
            1..=3 => Tree::new(&kind, "range($ % 5)", [self.leaf(&Kind::Int)]),
            _ => Tree::leaf(&kind, self.dice.pick(["range(0)", "range(3)", "range(4)", "range(-1, 2)", "range(19)"])),
        }
    }

    /// A dictionary with the kinds of its keys and values, from the scope if possible.
    pub(super) fn dictionary(&mut self, value: Option<&Kind>) -> (Kind, Kind, Tree) {
        let fits = |kind: &Kind| matches!(kind, Kind::Dict(_, own) if value.is_none_or(|value| **own == *value));
        if let Some((name, ref kind @ Kind::Dict(ref key, ref value))) = self.variable_where(fits) {
            return ((**key).clone(), (**value).clone(), Tree::leaf(kind, name));
        }
        let (key, value) = (self.key_kind(), value.cloned().unwrap_or_else(|| self.summable_kind()));
        let dict = self.shallow(|inner| inner.expression(&Kind::Dict(key.clone().into(), value.clone().into())));
        (key, value, dict)
    }

    /// A test between something from `outer` on in the scope and something before, of the same name if possible.
    fn correlation(&mut self, outer: usize) -> Option<Tree> {
        let column = |name: &str| name.split_once('.').map(|(_, column)| column.to_owned());
        let (before, after) = self.scope.split_at(outer);
        let is_comparable = |kind: &Kind| matches!(kind, Kind::Int | Kind::Real | Kind::Text | Kind::Optional(_));
        let pairs = after.iter().flat_map(|a| before.iter().map(move |b| (a, b)));
        let pairs: Vec<_> =
            pairs.filter(|(a, b)| a.1 == b.1 && is_comparable(&a.1)).map(|(a, b)| (&a.0, &b.0)).collect();
        let is_key = |name: &str| column(name).is_some_and(|column| ["k", "j", "p", "g"].contains(&&*column));
        let keys: Vec<_> = pairs.iter().filter(|(a, b)| is_key(a) && column(a) == column(b)).copied().collect();
        let (a, b) =
            if self.dice.chance(75) { self.dice.any(&keys) } else { None }.or_else(|| self.dice.any(&pairs))?;
        let operator = if self.dice.chance(78) { "==" } else { self.dice.pick(["<", "<=", "!="]) };
        let (a, b) = if self.dice.chance(50) { (a, b) } else { (b, a) };
        Some(Tree::leaf(&Kind::Removable, format!(" if {a} {operator} {b}")))
    }

    /// Two tests, of which the second would fail if it were moved above the first.
    fn guarded_clauses(&mut self) -> Option<Tree> {
        let (divisor, other) = (self.variable(&Kind::Int)?, self.variable(&Kind::Int)?);
        Some(Tree::leaf(&Kind::Removable, format!(" if {divisor} * {other} != 0 if 6 // {divisor} > 1")))
    }

    fn let_clause(&mut self) -> Option<Tree> {
        let kind = self.number_kind();
        let value = self.expression(&kind);
        Some(Tree::new(&Kind::Removable, format!(" let {} = $", self.bind("z", &kind)), [value]))
    }

    fn narrowing_clause(&mut self) -> Option<Tree> {
        let (name, Kind::Optional(payload)) = self.variable_where(|kind| matches!(kind, Kind::Optional(_)))? else {
            return None;
        };
        self.scope.extend(std::iter::repeat_n((name.clone(), *payload), 3));
        Some(Tree::leaf(&Kind::Removable, format!(" if {name} is not null")))
    }

    /// Brings a row variable's columns into scope.
    pub(super) fn bind_row(&mut self, columns: &Columns) -> String {
        let row = self.fresh("r");
        self.scope.extend(columns.iter().map(|(column, kind)| (format!("{row}.{column}"), kind.clone())));
        if self.features.iter().all(|feature| columns.contains(&(feature.to_string(), Kind::Real))) {
            self.feature_rows.push(row.clone());
        }
        row
    }

    pub(super) fn rows(&mut self) -> (Tree, Columns) {
        if self.dice.chance(60)
            && let Some((name, ref kind @ Kind::Rows(ref columns))) =
                self.variable_where(|kind| matches!(kind, Kind::Rows(_)))
        {
            return (Tree::leaf(kind, name), columns.clone());
        }
        match self.dice.below(20) {
            0 | 1 if self.loops < MOST_LOOPS => self.derived_rows(),
            2 if self.loops == 0 => self.left_join(),
            3..=11 if self.loops == 0 => {
                let names = self.dice.pick(JOINS);
                self.joined(names)
            }
            _ => {
                let name = self.dice.pick(["t", "t", "t", "u", "u", "v", "w"]);
                self.joined(&[name])
            }
        }
    }

    /// A join whose rows have all the features.
    pub(super) fn feature_join(&mut self) -> (Tree, Columns) {
        let has = |feature| self.features.contains(&feature);
        let names = [("t", true), ("u", has("a")), ("v", has("b") || !has("a")), ("w", has("c"))];
        self.joined(&names.into_iter().filter_map(|(name, is_needed)| is_needed.then_some(name)).collect::<Vec<_>>())
    }

    fn joined(&self, names: &[&str]) -> (Tree, Columns) {
        let mut columns = Columns::new();
        for column in self.tables.iter().filter(|table| names.contains(&table.name)).flat_map(|table| &table.columns) {
            if !columns.contains(column) {
                columns.push(column.clone());
            }
        }
        let source = if let [name] = names { name.to_string() } else { format!("join({})", names.join(", ")) };
        (Tree::leaf(&Kind::Rows(columns.clone()), source), columns)
    }

    fn left_join(&mut self) -> (Tree, Columns) {
        let (_, mut columns) = self.joined(&["t"]);
        columns.extend([("a".into(), Kind::Real.optional()), ("p".into(), Kind::Int.optional())]);
        (Tree::leaf(&Kind::Rows(columns.clone()), "left_join(t, u, on = [\"k\"])"), columns)
    }

    /// Rows that are filtered, extended, sorted or cut short.
    pub(super) fn derived_rows(&mut self) -> (Tree, Columns) {
        let (rows, mut columns) = self.rows();
        let kind = Kind::Rows(columns.clone());
        let tree = self.scoped(|inner| {
            let row = inner.bind_row(&columns);
            inner.loops += 1;
            let mut operand = |kind: &Kind| inner.shallow(|inner| inner.expression(kind));
            let [test, real, int] = [Kind::Bool, Kind::Real, Kind::Int].map(|kind| operand(&kind));
            match inner.dice.below(8) {
                0 => Tree::new(&kind, format!("sort($, by = {row} => $)"), [rows, int]),
                1 => Tree::new(&kind, "take($, 3)", [rows]),
                2..=4 => {
                    let column = inner.fresh("z");
                    columns.push((column.clone(), Kind::Real));
                    Tree::new(&kind, format!("[{{...{row}, {column} = $}} for {row} in $]"), [real, rows])
                }
                _ => Tree::new(&kind, format!("[{row} for {row} in $ if $]"), [rows, test]),
            }
        });
        (tree, columns)
    }
}
