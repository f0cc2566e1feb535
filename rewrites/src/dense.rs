//! Sums that are products of dense matrices.

use itertools::Itertools;
use rw_ir::{Clause, Extent, Kernel, Mark, Monoid, Op, Prim, Role, TermId, Type, Var};

use crate::Rewriter;
use crate::rewriter::MOST_CELLS;

/// A product with a shorter side than this is as fast in plain loops.
const LEAST_SIDE: f64 = 32.0;
/// With this many times more terms than rows, and at most this many rows, the sums are better kept in one scan.
const TALL: f64 = 4.0;
const MOST_SUMMED_IN_PLACE: f64 = 256.0;
/// The rows that are multiplied at once. Tiles run on separate threads.
const TILE_ROWS: i64 = 128;

/// A sum of a product over one index.
struct Contraction {
    var: Var,
    count: TermId,
    factors: Vec<TermId>,
}

struct SolutionEntry {
    solution: TermId,
    row: Var,
    width: TermId,
}

impl Rewriter<'_> {
    pub fn use_dense_kernels(&mut self, root: TermId) -> TermId {
        let solved = self.rewrite_hot(root, Self::solve_not_invert);
        self.rewrite_hot(solved, Self::matrix_product)
    }

    fn contraction(&mut self, term: TermId) -> Option<Contraction> {
        self.terms
            .comprehension(term)
            .filter(|fold| fold.monoid == Monoid::Add && *self.terms.ty(term) == Type::Real)?;
        let fold = self.terms.open_fold(term)?;
        let [(Clause::For(var), count)] = fold.clauses[..] else { return None };
        Some(Contraction { var, count, factors: self.operands_of(Prim::Mul, fold.body) })
    }

    fn matrix_product(&mut self, term: TermId) -> Option<TermId> {
        let Contraction { var, count, factors } = self.contraction(term)?;
        let mut enclosing = self.terms.free(count).to_vec();
        for &side in self.terms.free(term) {
            enclosing.extend(self.terms.bound_of(side).map_or(&[][..], |count| self.terms.free(count)));
        }
        let is_side = |&side: &Var| {
            matches!(self.terms.role(side), Role::Index { .. })
                && self.trips(side) >= LEAST_SIDE
                && !enclosing.contains(&side)
        };
        let mut sides = self.terms.free(term).iter().copied().filter(is_side).collect_vec();
        self.sort_by_nesting(&mut sides);
        let [column, row] = sides[..] else { return None };
        // Both operands are copied, which a sum over a long table is better without.
        let largest = self.trips(row) * self.trips(column).max(self.size(count));
        let is_tall = self.size(count) > TALL * self.trips(row) && self.trips(row) <= MOST_SUMMED_IN_PLACE;
        let (left, right): (Vec<_>, Vec<_>) = factors.iter().partition(|&&factor| self.terms.mentions(factor, row));
        if self.size(count) < LEAST_SIDE
            || is_tall
            || largest > MOST_CELLS
            || left.iter().any(|&factor| self.terms.mentions(factor, column))
        {
            return None;
        }
        let (left, right) = (self.chain(Prim::Mul, &left)?, self.chain(Prim::Mul, &right)?);
        let (rows, columns) = (self.count_of(row), self.count_of(column));
        let [one, most] = [1, TILE_ROWS].map(|value| self.terms.int(value));
        // The kernel takes no more rows than the shared side is long.
        let height = self.terms.prim(Prim::Min, &[count, most]);
        let height = self.terms.prim(Prim::Max, &[height, one]);
        let (tile, start, own_rows) = self.cut_into_blocks(rows, height);
        let within = self.terms.fresh_index(own_rows, "i");
        let offset = self.terms.var(within);
        let own_row = self.terms.prim(Prim::Add, &[start, offset]);
        let left = self.terms.substitute(left, &[(row, own_row)]);
        let header = self.terms.prim(Prim::IntToReal, &[own_rows]);
        let parts = [
            self.terms.add(Op::List(Extent::Any), &[header]),
            self.flattened(&[(Clause::For(within), own_rows), (Clause::For(var), count)], left),
            self.flattened(&[(Clause::For(column), columns), (Clause::For(var), count)], right),
        ];
        let entries = parts.into_iter().reduce(|a, b| self.terms.add(Op::Combine(Monoid::Concat), &[a, b]))?;
        let product = self.terms.add(Op::Dense(Kernel::Product), &[count, entries]);
        let products = self.tabulate(&[tile], product);
        self.name(products, "product");

        let (row, column) = (self.terms.var(row), self.terms.var(column));
        let [tile, offset] = [Prim::FloorDiv, Prim::Mod].map(|prim| self.terms.prim(prim, &[row, height]));
        let start = self.terms.prim(Prim::Mul, &[offset, columns]);
        let (tile, position) =
            (self.terms.add(Op::Index, &[products, tile]), self.terms.prim(Prim::Add, &[start, column]));
        let element = self.terms.add(Op::Index, &[tile, position]);
        let after = self.with_fallback(element, term);
        self.step("matrix_product", term, after)
    }

    fn flattened(&mut self, clauses: &[(Clause, TermId)], element: TermId) -> TermId {
        let single = self.terms.add(Op::List(Extent::Any), &[element]);
        self.terms.fold(Monoid::Concat, clauses, single)
    }

    /// A solution is linear in the right-hand side, so a vector can multiply that instead.
    fn solve_not_invert(&mut self, term: TermId) -> Option<TermId> {
        let Contraction { var, count, mut factors } = self.contraction(term)?;
        let entry_at = |(at, &factor)| Some((at, self.entry_of_solution(factor, var)?));
        let (at, SolutionEntry { solution, row, width }) = factors.iter().enumerate().find_map(entry_at)?;
        let position = self.terms.args(factors.remove(at))[1];
        let &[order, entries] = self.terms.args(solution) else { return None };
        let (Op::Combine(Monoid::Concat), &[matrix, right_sides]) = self.terms.view(entries) else { return None };
        if factors.iter().chain([&solution, &count, &width]).any(|&part| self.terms.mentions(part, row)) {
            return None;
        }
        let each = self.terms.fresh_index(order, "i");
        let each_row = self.terms.var(each);
        let position = self.terms.substitute(position, &[(row, each_row)]);
        factors.push(self.terms.add(Op::Index, &[right_sides, position]));
        let product = self.chain(Prim::Mul, &factors)?;
        let sum = self.terms.fold(Monoid::Add, &[(Clause::For(var), count)], product);
        let right_side = self.flattened(&[(Clause::For(each), order)], sum);
        let entries = self.terms.add(Op::Combine(Monoid::Concat), &[matrix, right_side]);
        let (solved, row) = (self.terms.add(Op::Dense(Kernel::Solve), &[order, entries]), self.terms.var(row));
        // A singular matrix has no solution to index, and the original then says so.
        let element = self.terms.add(Op::Index, &[solved, row]);
        let after = self.with_fallback(element, term);

        let square = self.terms.prim(Prim::Mul, &[order, order]);
        let shapes = [
            (count, order),
            (width, order),
            (self.terms.length(matrix), square),
            (self.terms.length(right_sides), square),
        ];
        let equal = shapes.map(|(a, b)| self.terms.prim(Prim::Eq, &[a, b]));
        let is_square = equal.into_iter().reduce(|a, b| self.terms.and(a, b))?;
        let original = self.terms.mark(Mark::Cold, term);
        let after = self.terms.if_else(is_square, after, original);
        self.step("solve_not_invert", term, after)
    }

    /// Reads `X[row * width + var]`, where `X` is a solution behind its checks.
    fn entry_of_solution(&self, entry: TermId, var: Var) -> Option<SolutionEntry> {
        let terms = &self.terms;
        let (Op::Index, &[mut solution, position]) = terms.view(entry) else { return None };
        // These are the checks of the shapes and of the result, which the rule makes again.
        while let (Op::If, &[_, a, b]) = terms.view(solution) {
            solution =
                [a, b].into_iter().filter(|&branch| !matches!(terms.op(branch), Op::Fail(..))).exactly_one().ok()?;
        }
        let (Op::Prim(Prim::Add), &[start, column]) = terms.view(position) else { return None };
        let (Op::Prim(Prim::Mul), &[row, width]) = terms.view(start) else { return None };
        let is_solution = *terms.op(solution) == Op::Dense(Kernel::Solve) && !terms.mentions(solution, var);
        let row = terms.as_var(row).filter(|&row| row != var && is_solution && terms.as_var(column) == Some(var))?;
        Some(SolutionEntry { solution, row, width })
    }
}
