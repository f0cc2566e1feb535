//! A sum over the coordinates of each pair, such as the distance from each row to each centre, runs a tile at a time.
//!
//! One such sum alone waits on memory and ends by adding up a vector. A tile adds a few coordinates to the sums of many
//! pairs at once, from a transposed copy that stays in the cache. The terms themselves are as written.

use itertools::Itertools;
use rw_ir::{Clause, Comprehension, Extent, Mark, Monoid, Op, Prim, Role, TermId, Type, Var};

use crate::Rewriter;
use crate::aggregate::Scan;
use crate::rewriter::MOST_CELLS;

const TILE_ROWS: i64 = 32;
/// The coordinates that are added to a sum each time that it is read.
const JAMMED: i64 = 8;
const LANES: i64 = 8;
/// With fewer partners than this, a tile's vectors are too short.
const FEWEST_PARTNERS: f64 = 16.0;
const FEWEST_ROWS: f64 = 1000.0;

/// A sum over `coordinate`, whose term is arithmetic on values of the row and values of the partner.
struct PairSum {
    partner: Var,
    coordinate: Var,
    body: TermId,
    of_row: Vec<TermId>,
    of_partner: Vec<TermId>,
}

impl Rewriter<'_> {
    pub fn tile_pairs(&mut self, root: TermId) -> TermId {
        self.rewrite_hot(root, Self::tile_scan)
    }

    fn tile_scan(&mut self, term: TermId) -> Option<TermId> {
        (self.terms.op(term).binders().len() == 1 && self.steps(term) >= FEWEST_ROWS).then_some(())?;
        let (fold, scan) = self.open_scan(term).filter(|(fold, _)| !fold.monoid.stops_early())?;
        let [(Clause::For(row), count)] = fold.clauses[..] else { return None };
        // Only what each row is sure to reach is worth computing for all of them.
        let is_reached = |part| self.terms.mentions(part, row) && *self.terms.op(part) != Op::Mark(Mark::Cold);
        let branches = rw_ir::Branches::of(&self.terms, fold.body, |_, _| true);
        let mut parts = self.terms.reachable_through(fold.body, is_reached);
        parts.retain(|&part| is_reached(part) && branches.around(part) == Some(Default::default()));
        let (sum, pairs) = parts.iter().find_map(|&part| Some((part, self.pair_sum(part, row, &scan)?)))?;
        let skips_partners = |fold: Comprehension| {
            let is_selective =
                fold.monoid.stops_early() || fold.clauses.iter().any(|(clause, _)| *clause == Clause::If);
            is_selective && fold.variables().contains(&pairs.partner)
        };
        if parts.iter().filter_map(|&part| self.terms.comprehension(part)).any(skips_partners) {
            return None;
        }

        let height = self.terms.int(TILE_ROWS);
        let (block, start, rows) = self.cut_into_blocks(count, height);
        let within = self.terms.fresh_index(rows, "row");
        let offset = self.terms.var(within);
        let own_row = self.terms.prim(Prim::Add, &[start, offset]);
        let tile = self.tile(&pairs, (row, own_row), within);
        self.name(tile, "tile");
        let (sums, partner) = (self.terms.add(Op::Index, &[tile, offset]), self.terms.var(pairs.partner));
        let read = self.terms.add(Op::Index, &[sums, partner]);
        let body = self.replace(fold.body, row, sum, read);
        let body = self.terms.substitute(body, &[(row, own_row)]);
        let blocks = (Clause::For(block), self.count_of(block));
        let after = if matches!(self.terms.op(term), Op::Build(..)) {
            let part = self.terms.add(Op::Build(within, Extent::Any), &[rows, body]);
            let list = self.terms.fold(Monoid::Concat, &[blocks], part);
            self.terms.add(Op::Cast(self.terms.ty(term).clone()), &[list])
        } else {
            self.close(&Comprehension { clauses: vec![blocks, (Clause::For(within), rows)], body, ..fold })
        };
        // With no coordinates there is no tile to read.
        let after = self.with_fallback(after, term);
        self.step("tile_pairs", term, after)
    }

    fn pair_sum(&mut self, term: TermId, row: Var, scan: &Scan) -> Option<PairSum> {
        let is_inner = |var: &Var| *var != row && !scan.outer.contains(var);
        let partner = self.terms.free(term).iter().copied().filter(is_inner).exactly_one().ok()?;
        let Role::Index { count: partners } = self.terms.role(partner) else { return None };
        (*self.terms.ty(term) == Type::Real).then_some(())?;
        let sum = self.terms.open_fold(term).filter(|sum| sum.monoid == Monoid::Add)?;
        let [(Clause::For(coordinate), count)] = sum.clauses[..] else { return None };
        let is_fixed = |count| self.terms.free(count).iter().all(|var| scan.outer.contains(var));
        let fits = self.size(partners) * self.size(count) <= MOST_CELLS && self.size(partners) >= FEWEST_PARTNERS;
        (is_fixed(partners) && is_fixed(count) && fits).then_some(())?;

        let is_mixed = |part| self.terms.mentions(part, row) && self.terms.mentions(part, partner);
        let (mut of_row, mut of_partner) = (Vec::new(), Vec::new());
        for part in self.terms.reachable_through(sum.body, is_mixed) {
            let is_number = *self.terms.ty(part) == Type::Real;
            match (self.terms.mentions(part, row), self.terms.mentions(part, partner)) {
                (true, true) if matches!(self.terms.op(part), Op::Prim(_)) => {}
                (true, false) if is_number => of_row.push(part),
                (false, true) if is_number => of_partner.push(part),
                (false, false) => {}
                _ => return None,
            }
        }
        (is_mixed(sum.body) && !self.may_run_long(sum.body, &[row, partner, coordinate])).then_some(PairSum {
            partner,
            coordinate,
            body: sum.body,
            of_row,
            of_partner,
        })
    }

    /// The sums for each row of a block and each partner. The scan's row is given in terms of `within`.
    fn tile(&mut self, pairs: &PairSum, row: (Var, TermId), within: Var) -> TermId {
        let PairSum { coordinate, .. } = *pairs;
        // The last partner is repeated to fill a vector.
        let (partners, [one, lanes]) = (self.count_of(pairs.partner), [1, LANES].map(|value| self.terms.int(value)));
        let (vector, ..) = self.cut_into_blocks(partners, lanes);
        let padded = self.computed(Prim::Mul, &[self.count_of(vector), lanes]);
        let partner = self.terms.fresh_index(padded, "partner");
        let (position, last) = (self.terms.var(partner), self.computed(Prim::Sub, &[partners, one]));
        let position = self.terms.prim(Prim::Min, &[position, last]);
        let mut reads = Vec::new();
        for &value in &pairs.of_row {
            let own = self.terms.substitute(value, &[row]);
            let table = self.tabulate(&[within, coordinate], own);
            reads.push((value, self.look_up(table, &[within, coordinate])));
        }
        for &value in &pairs.of_partner {
            let own = self.terms.substitute(value, &[(pairs.partner, position)]);
            let table = self.tabulate(&[coordinate, partner], own);
            self.name(table, "transposed");
            reads.push((value, self.look_up(table, &[coordinate, partner])));
        }
        let body = self.rewrite(
            pairs.body,
            |terms, part| terms.mentions_any(part, &[row.0, pairs.partner]),
            |_, original, _| reads.iter().find(|&&(value, _)| value == original).map(|&(_, read)| read),
        );

        let (count, jammed) = (self.count_of(coordinate), self.terms.int(JAMMED));
        let [whole, left] = [Prim::FloorDiv, Prim::Mod].map(|prim| self.computed(prim, &[count, jammed]));
        let (zero, rest) = (self.terms.int(0), self.computed(Prim::Mul, &[whole, jammed]));
        // A known remainder is one more jammed step.
        let (steps, width) =
            self.terms.as_int(left).filter(|&left| left > 0).map_or((left, 1), |left| (self.terms.int(1), left));
        let parts = [(zero, whole, JAMMED), (rest, steps, width)].map(|(first, steps, width)| {
            let step = self.terms.fresh_index(steps, "step");
            let (position, size) = (self.terms.var(step), self.terms.int(width));
            let start = self.computed(Prim::Mul, &[position, size]);
            let start = self.computed(Prim::Add, &[first, start]);
            let term_at = |offset| {
                let offset = self.terms.int(offset);
                let own = self.computed(Prim::Add, &[start, offset]);
                self.terms.substitute(body, &[(coordinate, own)])
            };
            let terms = (0..width).map(term_at).collect_vec();
            let sum = self.chain(Prim::Add, &terms).expect("a step has a coordinate");
            let sums = [partner, within].into_iter().fold(sum, |element, var| {
                let count = self.count_of(var);
                self.terms.add(Op::Build(var, Extent::Any), &[count, element])
            });
            self.terms.fold(Monoid::Add.each().each(), &[(Clause::For(step), steps)], sums)
        });
        self.terms.add(Op::Combine(Monoid::Add.each().each()), &parts)
    }
}
