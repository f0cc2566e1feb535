//! A costly term that placement cannot hoist, because it depends on an inner loop's position, goes in a table that
//! placement can.

use rustc_hash::{FxHashMap, FxHashSet};
use rw_ir::{Clause, Mark, Op, Risk, Role, TermId, Var};

use crate::Rewriter;
use crate::rewriter::MOST_CELLS;

/// A table must save this many times its own work, and each cell this much.
const SAVING: f64 = 2.0;
const LEAST_WORK: f64 = 12.0;
const SHORT: f64 = 64.0;
/// A table that saves this many times its own work is made however large it is.
const AT_ANY_SIZE: f64 = 1000.0;

/// A loop around a term.
#[derive(Clone, Copy)]
struct Level {
    var: Var,
    /// How often its body is reached each time that it runs.
    turns: f64,
}

struct Memo {
    done: FxHashMap<(TermId, Vec<Var>), TermId>,
    /// Only these get tables. A fallback is entered all the same, or it would keep a second copy of each that it reads.
    hot: FxHashSet<TermId>,
}

impl Rewriter<'_> {
    pub fn memoise(&mut self, root: TermId) -> TermId {
        let result =
            self.memoise_within(root, &[], &mut Memo { done: FxHashMap::default(), hot: self.hot_terms(root) });
        self.rewritten.clear();
        result
    }

    fn memoise_within(&mut self, term: TermId, around: &[Level], memo: &mut Memo) -> TermId {
        if !self.terms.loops(term) {
            return term;
        }
        // Placement takes the term out of the loops inside the last one that it depends on.
        let around =
            &around[..around.iter().rposition(|level| self.terms.mentions(term, level.var)).map_or(0, |at| at + 1)];
        let key = (term, around.iter().map(|level| level.var).collect());
        if let Some(&done) = memo.done.get(&key) {
            return done;
        }
        let result = match self.table_for(term, around) {
            Some((outside, vars)) if memo.hot.contains(&term) && !self.is_wrapping(term) => {
                let inside = vars.iter().map(|&var| Level { var, turns: self.trips(var) });
                let levels: Vec<_> = around[..outside].iter().copied().chain(inside).collect();
                let element = self.memoise_within(term, &levels, memo);
                self.at_source_of(term, |this| this.looked_up(element, &vars))
            }
            _ => self.memoise_operands(term, around, memo),
        };
        memo.done.insert(key, result);
        self.rewritten.insert(term, result);
        result
    }

    /// Whether a term is only a wrapping for its parts, which are better tabulated by themselves.
    fn is_wrapping(&self, term: TermId) -> bool {
        let op = self.terms.op(term);
        let is_constructor = matches!(op, Op::If | Op::Tuple | Op::Record(_) | Op::Entry | Op::List(_));
        (is_constructor && !self.terms.ty(term).is_scalar()) || *op == Op::Mark(Mark::Cold) || self.is_quick(term)
    }

    /// A short list, or a fold with only tests, takes no longer to make than to read back.
    fn is_quick(&self, term: TermId) -> bool {
        match self.terms.op(term) {
            // A value for each row of a table is made to be read at one row, however few there are.
            Op::Build(..) => {
                self.steps(term) <= SHORT && !matches!(self.terms.op(self.terms.args(term)[0]), Op::Rows(_))
            }
            Op::Fold(_, clauses) => clauses.iter().all(|clause| *clause == Clause::If),
            _ => false,
        }
    }

    fn memoise_operands(&mut self, term: TermId, around: &[Level], memo: &mut Memo) -> TermId {
        let (binders, mut args) = (self.terms.op(term).binders(), self.terms.args(term).to_vec());
        let clauses = self.terms.comprehension(term).map(|fold| fold.clauses).unwrap_or_default();
        let (mut levels, outer) = (around.to_vec(), around.len());
        for (at, arg) in args.iter_mut().enumerate() {
            for &(var, _) in binders.iter().filter(|&&(_, from)| from == at) {
                let is_state = matches!(self.terms.role(var), Role::State { .. });
                levels.push(Level { var, turns: if is_state { 1.0 } else { self.trips(var) } });
            }
            let test =
                at.checked_sub(1).and_then(|before| clauses.get(before)).filter(|(clause, _)| *clause == Clause::If);
            if let (Some(&(_, test)), Some(level)) = (test, levels[outer..].last_mut()) {
                level.turns *= self.estimator.selectivity(&self.terms, test);
            }
            *arg = self.memoise_within(*arg, &levels, memo);
        }
        self.terms.with_args(term, &args)
    }

    /// How many loops a term's table would stay inside, and the variables that index it.
    fn table_for(&self, term: TermId, around: &[Level]) -> Option<(usize, Vec<Var>)> {
        let mut needed = self.terms.free(term).to_vec();
        self.terms.add_enclosing_variables(&mut needed);
        let is_needed = |at: usize| {
            let is_shadowed = around[at + 1..].iter().any(|inner| inner.var == around[at].var);
            needed.contains(&around[at].var) && !is_shadowed
        };
        let is_index = |at: usize| matches!(self.terms.role(around[at].var), Role::Index { .. });
        let first_free = (0..around.len()).rfind(|&at| is_needed(at) && !is_index(at)).map_or(0, |at| at + 1);
        (first_free..around.len()).filter(|&outside| !is_needed(outside)).find_map(|outside| {
            let vars: Vec<_> = (outside..around.len()).filter(|&at| is_needed(at)).map(|at| around[at].var).collect();
            let cells: f64 = vars.iter().map(|&var| self.trips(var)).product();
            let evaluations: f64 = around[outside..].iter().map(|level| level.turns).product();
            let each = if self.terms.ty(term).is_scalar() { 1.0 } else { self.size(term) };
            let fits =
                cells * each <= MOST_CELLS || (vars.len() == 1 && each == 1.0) || evaluations >= AT_ANY_SIZE * cells;
            let pays = evaluations >= SAVING * cells && self.work_given(term, &vars) >= LEAST_WORK;
            let is_safe = !self.dependent_parts(term, &vars).into_iter().any(|part| self.terms.is_unbounded(part));
            (fits && pays && is_safe).then_some((outside, vars))
        })
    }

    /// The work in a term's loops, without what is hoisted out of the loops over these variables.
    fn work_given(&self, term: TermId, vars: &[Var]) -> f64 {
        let loops = self
            .dependent_parts(term, vars)
            .into_iter()
            .filter(|&part| self.terms.op(part).loops() && !self.is_quick(part));
        let work = |part| {
            let own: Vec<_> = self.terms.op(part).binders().into_iter().map(|(var, _)| var).collect();
            let inside = self.terms.args(part).last().map_or(0, |&body| self.dependent_parts(body, &own).len());
            self.steps(part) * inside.max(1) as f64
        };
        loops.map(work).sum()
    }

    fn looked_up(&mut self, term: TermId, vars: &[Var]) -> TermId {
        let table = self.tabulate(vars, term);
        self.name(table, "memo");
        let mut lookup = self.look_up(table, vars);
        if self.terms.risk(term) != Risk::None {
            lookup = self.with_fallback(lookup, term);
        }
        self.step("memoise", term, lookup).unwrap_or(term)
    }
}
