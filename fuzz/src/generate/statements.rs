//! Whole programs: bindings, loops over `var`s, and a result.

use super::Generator;
use crate::tree::Kind::{self, Bool, Int, Real, Removable};
use crate::tree::Tree;

impl Generator<'_> {
    pub(super) fn program(&mut self) -> Tree {
        let features = Tree::leaf(&Removable, format!("let F = {:?}\n", self.features));
        let (mut statements, mut fields) = (vec![features], Vec::new());
        for _ in 0..self.dice.pick([0, 0, 1, 1, 2, 3]) {
            let (statement, state) = match self.dice.below(19) {
                0..=3 => (self.value_binding(), None),
                4..=6 => (self.rows_binding(), None),
                7..=9 => self.mutation(),
                10 | 11 => self.matrix(),
                12 => self.table_by_table(),
                13 => self.scan_with_state(),
                14 | 15 => self.dependent_reductions(),
                _ => self.descent(),
            };
            statements.push(statement);
            fields.extend(state.map(|name| Tree::leaf(&Removable, format!("{name}, "))));
        }
        for _ in 0..self.dice.pick([1, 1, 2, 3]) {
            let kind = self.any_kind();
            fields.push(Tree::new(&Removable, "$, ", [self.expression(&kind)]));
        }
        statements.push(Tree::new(&Kind::Other, "(0, $)", [Tree::sequence(fields)]));
        Tree::sequence(statements)
    }

    fn value_binding(&mut self) -> Tree {
        let kind = self.any_kind();
        let value = self.expression(&kind);
        Tree::new(&Removable, format!("let {} = $\n", self.bind("a", &kind)), [value])
    }

    fn rows_binding(&mut self) -> Tree {
        let (rows, columns) = if self.dice.chance(50) { self.feature_join() } else { self.derived_rows() };
        Tree::new(&Removable, format!("let {} = $\n", self.bind("Q", &Kind::Rows(columns))), [rows])
    }

    /// A `var` and a loop that changes it. Gives what to put in the result too.
    fn mutation(&mut self) -> (Tree, Option<String>) {
        let kind = self.summable_kind();
        let initial = self.shallow(|inner| inner.expression(&kind));
        let state = self.bind("s", &kind);
        let alias = self.dice.chance(25).then(|| format!("let {} = {state}\n", self.bind("a", &kind)));
        let mut statements =
            vec![Tree::new(&Removable, format!("var {state} = $; var {state}_changes = 0\n"), [initial])];
        statements.extend(alias.map(|alias| Tree::leaf(&Removable, alias)));
        statements.push(self.scoped(|inner| inner.repetition(&state, &kind)));
        (Tree::new(&Removable, "$", [Tree::sequence(statements)]), Some(format!("{state}, {state}_changes")))
    }

    fn repetition(&mut self, state: &str, kind: &Kind) -> Tree {
        let head = match self.dice.below(4) {
            0 => {
                let step = self.bind("i", &Int);
                let template = format!("var {step} = 0\nwhile {step} < 3 and $ {{\n  {step} += 1\n");
                Tree::new(&Kind::Other, template, [self.leaf(&Bool)])
            }
            1 => {
                let clause = self.source();
                self.loops += 1;
                Tree::new(&Kind::Other, "$ {\n", [clause])
            }
            _ => {
                let (step, count) = (self.bind("i", &Int), self.dice.pick([0, 2, 3, 3]));
                Tree::leaf(&Kind::Other, format!("for {step} in range({count}) {{\n"))
            }
        };
        let body = (0..self.dice.pick([1, 1, 2])).map(|_| self.assignment(state, kind)).collect();
        Tree::new(&Removable, "$$}\n", [head, Tree::sequence(body)])
    }

    fn assignment(&mut self, state: &str, kind: &Kind) -> Tree {
        let operator = self.dice.pick(["=", "+=", "-="]);
        let (target, value) = match kind {
            Kind::Dict(key, value) if self.dice.chance(60) => (format!("{state}[{}]", self.leaf(key)), &**value),
            Kind::Vector if self.dice.chance(60) => (format!("{state}[{} % 2]", self.leaf(&Int)), &Real),
            _ => (state.to_owned(), kind),
        };
        let counting = if self.dice.chance(30) { format!("; {state}_changes += 1") } else { String::new() };
        let plain = Tree::new(&Removable, format!("  {target} {operator} ${counting}\n"), [self.expression(value)]);
        if self.dice.chance(25) {
            Tree::new(&Removable, "  if $ {\n  $  }\n", [self.leaf(&Bool), plain])
        } else {
            plain
        }
    }

    /// Loops over two tables that change a list and a running maximum where their keys match.
    fn scan_with_state(&mut self) -> (Tree, Option<String>) {
        let (list, best) = (self.fresh("s"), self.fresh("s"));
        let (rows, operands) = self.scoped(|inner| {
            inner.loops += 2;
            let columns = inner.tables[0].columns.clone();
            ([inner.bind_row(&columns), inner.bind_row(&columns)], [inner.leaf(&Real), inner.leaf(&Int)])
        });
        let ([outer, inner], key) = (rows, self.dice.pick(["k", "j", "x"]));
        let test = self.dice.pick(["==", "==", "<"]);
        let template = format!(
            "var {list} = [r.y for r in t]; var {best} = 0.0\nfor {outer} in t {{ for {inner} in t {{\n  \
             if {outer}.{key} {test} {inner}.{key} {{ {list}[0] = $; {best} = max({best}, {list}[$ % len(t)]) }}\n}} }}\n"
        );
        (Tree::new(&Removable, template, operands), Some(format!("{list}, {best}")))
    }

    /// A reduction, and another over the same rows that needs it.
    fn dependent_reductions(&mut self) -> (Tree, Option<String>) {
        let (first, second) = (self.fresh("a"), self.fresh("a"));
        let (row, other) = (self.fresh("r"), self.leaf(&Real));
        let rows = format!("for {row} in t{}", self.dice.pick(["", "", &format!(" if {row}.n > 1")]));
        let earlier = self.dice.pick(["mean(# @)", "max((# @), default = 0.0)", "sum(# @)"]);
        let mapper = self.dice.pick([
            "(# - ~) ** 2",
            "(# - ~) ** 3",
            "exp(# - ~)",
            "exp(~ - #) * (# - ~)",
            "# / ~",
            "abs(# - ~)",
        ]);
        let later =
            self.dice.pick(["sum((^) * $ @)", "sum(^ + $ @)", "min((^ @), default = $)", "max((^ @), default = $)"]);
        let template = format!("let {first} = {earlier}\nlet {second} = {}\n", later.replace('^', mapper));
        let template = template.replace('#', &format!("{row}.x")).replace('@', &rows).replace('~', &first);
        (Tree::new(&Removable, template, [other]), Some(second))
    }

    /// Gradient descent over a join, with random terms in place of its label and weights.
    fn descent(&mut self) -> (Tree, Option<String>) {
        let (rows, columns) = self.feature_join();
        let initial = self.leaf(&Kind::Weights);
        let theta = self.bind("theta", &Kind::Weights);
        let (row, [label, weight], filter) = self.scoped(|inner| {
            let row = inner.bind_row(&columns);
            inner.loops += 2;
            inner.shallow(|inner| {
                let weight = if inner.dice.chance(30) { inner.leaf(&Real) } else { Tree::leaf(&Real, "1.0") };
                let filter = if inner.dice.chance(30) { inner.fill(&Removable, " if $", [&Bool]) } else { None };
                (row, [inner.expression(&Real), weight], Tree::sequence(Vec::from_iter(filter)))
            })
        });
        let steps = self.dice.pick([1, 3, 8]);
        let residual = format!("(sum({theta}[g] * {row}[g] for g in F{}) - $)", self.dice.pick(["", "", " if g != f"]));
        let residual = if self.dice.chance(25) {
            format!("(if {row}.x < {row}.y then {residual} else {theta}[f])")
        } else {
            residual
        };
        let gradient = format!("sum({residual} * $ * {row}[f] for {row} in $$)");
        let template = format!(
            "var {theta} = $\nfor _ in range({steps}) {{\n  {theta} = {{f: {theta}[f] - {gradient} / 64 for f in F}}\n}}\n"
        );
        (Tree::new(&Removable, template, [initial, label, weight, rows, filter]), Some(theta))
    }
}
