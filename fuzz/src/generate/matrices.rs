//! Statements that fill, change and multiply matrices by position.

use super::Generator;
use crate::tree::Kind::{self, Bool, Int, Real, Removable};
use crate::tree::Tree;

impl Generator<'_> {
    /// A matrix, a loop that changes it, and perhaps a product. Gives what to put in the result too.
    pub(super) fn matrix(&mut self) -> (Tree, Option<String>) {
        let (name, rows, columns) = (self.fresh("m"), self.dice.pick([1, 3, 33]), self.dice.pick([2, 5, 35]));
        let statements = self.scoped(|inner| {
            let (i, j) = (inner.bind("i", &Int), inner.bind("i", &Int));
            inner.loops += 2;
            let (down, across) = (format!("for {i} in range({rows})"), format!("for {j} in range({columns})"));
            let initial = inner.cell(&i, &j);
            let mut statements =
                vec![Tree::new(&Removable, format!("var {name} = [[$ {across}] {down}]\n"), [initial])];

            let cell = format!("{name}[{i}][{j}]");
            // Reading the cell itself allows a comprehension, and reading its neighbour does not.
            let reads = [cell.clone(), cell.clone(), format!("{name}[0][0]"), format!("real(len({name}[{i}]))")];
            inner.scope.extend(reads.map(|read| (read, Real)));
            let change = inner.cell_change(&cell, &i, &j);
            let loops = inner.dice.pick([[&down, &across], [&down, &across], [&across, &down]]);
            statements.push(Tree::new(&Removable, format!("{} {{ {} {{ $ }} }}\n", loops[0], loops[1]), [change]));
            statements
        });
        let whole = Tree::new(&Removable, "$", [Tree::sequence(statements)]);
        let result = self.dice.pick(["#", "#", "# @ transpose(#)", "transpose(#) @ #", "[sum(row) for row in #]"]);
        (whole, Some(result.replace('#', &name)))
    }

    /// A square matrix whose side is a table's length, times a vector.
    pub(super) fn table_by_table(&mut self) -> (Tree, Option<String>) {
        let name = self.fresh("m");
        let (rows, cell) = self.scoped(|inner| {
            inner.loops += 2;
            let columns = inner.tables[0].columns.clone();
            ([inner.bind_row(&columns), inner.bind_row(&columns)], inner.shallow(|inner| inner.expression(&Real)))
        });
        let template = format!("let {name} = [[sum($ for _ in range(2)) for {} in t] for {} in t]\n", rows[0], rows[1]);
        let result = self.dice.pick(["# @ [r.x for r in t]", "(# @ #) @ [r.y for r in t]"]);
        (Tree::new(&Removable, template, [cell]), Some(result.replace('#', &name)))
    }

    /// A real that depends on both positions and on the data, so that nothing folds it away.
    fn cell(&mut self, i: &str, j: &str) -> Tree {
        let term = self.shallow(|inner| inner.expression(&Real));
        Tree::new(&Real, format!("($ + ({i} * 3 + {j} + len(t)) % 5)"), [term])
    }

    fn cell_change(&mut self, cell: &str, i: &str, j: &str) -> Tree {
        let operator = self.dice.pick(["=", "+=", "+=", "-="]);
        match self.dice.below(4) {
            0 => {
                let rows = self.source();
                Tree::new(&Kind::Other, format!("$ {{ {cell} {operator} $ }}"), [rows, self.cell(i, j)])
            }
            1 => {
                Tree::new(&Kind::Other, format!("if $ {{ {cell} {operator} $ }}"), [self.leaf(&Bool), self.cell(i, j)])
            }
            _ => Tree::new(&Kind::Other, format!("{cell} {operator} $"), [self.cell(i, j)]),
        }
    }
}
