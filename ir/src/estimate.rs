//! Expected sizes of terms, from the statistics of the tables.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::{Clause, ColumnId, Mark, Monoid, Op, Prim, Role, Statistics, TermId, Terms, Type, Var};

/// A count or length about which nothing is known.
const UNKNOWN_SIZE: f64 = 1000.0;
/// The values of such a part of a composite key. Keys that are paired with others tend to be coarse.
pub const UNKNOWN_PART: f64 = 8.0;
/// A collection that takes less work than this to reach is a variable, or a part of one.
const IN_PLACE: f64 = 8.0;
/// The steps of a `while` loop.
const UNKNOWN_STEPS: f64 = 100.0;
/// The share of rows that pass a test about which nothing is known.
const UNKNOWN_SHARE: f64 = 0.5;

/// Works on placed and unplaced terms alike. It remembers its answers, so use one with one arena.
pub struct Estimator<'a> {
    pub statistics: &'a dyn Statistics,
    sizes: RefCell<FxHashMap<TermId, f64>>,
    origins: RefCell<FxHashMap<TermId, Origin>>,
    works: RefCell<FxHashMap<TermId, f64>>,
}

/// The term that gives a value, and how many evaluations of it are combined in that value.
#[derive(Clone, Copy)]
struct Origin {
    term: TermId,
    combined: f64,
}

impl<'a> Estimator<'a> {
    pub fn new(statistics: &'a dyn Statistics) -> Self {
        Estimator { statistics, sizes: RefCell::default(), origins: RefCell::default(), works: RefCell::default() }
    }

    /// The expected value of an int, or the expected length of a collection.
    pub fn size(&self, terms: &Terms, term: TermId) -> f64 {
        remembered(&self.sizes, term, || {
            if let Some(length) = terms.ty(term).length() {
                return length as f64;
            }
            let Origin { term, combined } = self.origin(terms, term);
            let size = |term| self.size(terms, term);
            let own = match terms.view(term) {
                (Op::Int(value), _) => *value as f64,
                (Op::Rows(table), _) => self.statistics.row_count(*table) as f64,
                (Op::Zero(_) | Op::Identity(..) | Op::Fail(..), _) => 0.0,
                (Op::Var(var), _) => self.trips(terms, *var) / 2.0,
                (Op::List(_), elements) => elements.len() as f64,
                (Op::Entry, &[key, _]) => return combined.min(self.distinct(terms, key)),
                (Op::Len | Op::Build(..) | Op::Items | Op::Sort(_) | Op::Replace | Op::Insert, args) => size(args[0]),
                (Op::Prim(Prim::Add) | Op::Combine(_), &[a, b]) => size(a) + size(b),
                (Op::Prim(Prim::Sub), &[a, b]) => (size(a) - size(b)).max(1.0),
                (Op::Prim(Prim::Mul), &[a, b]) => size(a) * size(b),
                (Op::Prim(Prim::FloorDiv), &[a, b]) => (size(a) / size(b).max(1.0)).floor(),
                (Op::Prim(Prim::Min), &[a, b]) => size(a).min(size(b)),
                (Op::Prim(Prim::Max), &[a, b]) | (Op::If, &[_, a, b]) => size(a).max(size(b)),
                _ => UNKNOWN_SIZE,
            };
            own * combined
        })
    }

    /// How many values a variable takes each time that its binder runs.
    pub fn trips(&self, terms: &Terms, var: Var) -> f64 {
        match terms.role(var) {
            Role::Index { count } => self.size(terms, count),
            Role::Step { count } | Role::State { count, .. } => {
                count.map_or(UNKNOWN_STEPS, |count| self.size(terms, count))
            }
            Role::Let { .. } => 1.0,
        }
    }

    /// The column that a scalar is read from, if it is unchanged on the way.
    pub fn column(&self, terms: &Terms, term: TermId) -> Option<ColumnId> {
        if let Op::Cell(column) = terms.op(self.origin(terms, term).term) { Some(*column) } else { None }
    }

    /// The term that a value comes from, looking through variables, projections and collections.
    pub fn definition(&self, terms: &Terms, term: TermId) -> TermId {
        self.origin(terms, term).term
    }

    /// How many different values a key takes.
    pub fn distinct(&self, terms: &Terms, key: TermId) -> f64 {
        self.distinct_or(terms, key, UNKNOWN_SIZE)
    }

    /// Likewise for one part of a composite key.
    pub fn distinct_part(&self, terms: &Terms, part: TermId) -> f64 {
        self.distinct_or(terms, part, UNKNOWN_PART)
    }

    fn distinct_or(&self, terms: &Terms, key: TermId, unknown: f64) -> f64 {
        let key = self.definition(terms, self.looked_up_by(terms, key).unwrap_or(key));
        match terms.view(key) {
            _ if *terms.ty(key) == Type::Bool => 2.0,
            (Op::Tuple | Op::Record(_), parts @ [_, _, ..]) if parts.len() < 8 => {
                let combinations: f64 = parts.iter().map(|&part| self.distinct_part(terms, part)).product();
                combinations.min(self.evaluations(terms, terms.free(key))).max(1.0)
            }
            (Op::Cell(column), _) => self.statistics.column_statistics(*column).distinct,
            (Op::Var(var), _) => self.trips(terms, *var).max(1.0),
            (Op::Prim(Prim::Mod), &[_, divisor]) if terms.as_int(divisor).is_some() => {
                self.size(terms, divisor).max(1.0)
            }
            _ if terms.free(key).is_empty() => 1.0,
            (Op::Tuple | Op::Record(_) | Op::Prim(_), parts) if terms.loops(key) || parts.len() < 8 => {
                let combinations: f64 = parts.iter().map(|&part| self.distinct_or(terms, part, unknown)).product();
                combinations.min(self.evaluations(terms, terms.free(key))).max(1.0)
            }
            _ => self.evaluations(terms, terms.free(key)).clamp(1.0, unknown),
        }
    }

    /// The key by which a value was looked up in a dictionary, perhaps to be stored. The value takes no more values.
    fn looked_up_by(&self, terms: &Terms, value: TermId) -> Option<TermId> {
        match terms.view(value) {
            (Op::Get, &[_, key]) if matches!(terms.ty(value), Type::Optional(found) if found.is_scalar()) => Some(key),
            (Op::Unwrap | Op::At | Op::Otherwise, &[inner, ..]) | (Op::Build(..) | Op::Let { .. }, &[_, inner]) => {
                self.looked_up_by(terms, inner)
            }
            (Op::Var(var), _) if let Role::Let { value } = terms.role(*var) => self.looked_up_by(terms, value),
            _ => None,
        }
    }

    /// The share of rows for which a condition holds.
    pub fn selectivity(&self, terms: &Terms, condition: TermId) -> f64 {
        let share = |part| match terms.view(part) {
            (Op::Prim(Prim::Eq), &[a, b]) if a != b => 1.0 / self.distinct(terms, a).max(self.distinct(terms, b)),
            (Op::IsSome | Op::Prim(Prim::Eq | Prim::Ne), _) => 1.0,
            _ => UNKNOWN_SHARE,
        };
        terms.conjuncts(condition).into_iter().map(share).product()
    }

    /// How often each operand of a fold is evaluated, each time that the fold is. The last is the body's.
    pub fn passes(&self, terms: &Terms, clauses: &[Clause], operands: &[TermId]) -> Vec<f64> {
        let mut passes = vec![1.0];
        for (clause, &operand) in clauses.iter().zip(operands) {
            let factor =
                if *clause == Clause::If { self.selectivity(terms, operand) } else { self.size(terms, operand) };
            passes.push(passes[passes.len() - 1] * factor);
        }
        passes
    }

    /// How many combinations of values these variables take over the run. A state counts as its loop.
    pub fn evaluations(&self, terms: &Terms, vars: &[Var]) -> f64 {
        let mut all = vars.to_vec();
        let mut next = 0;
        while let Some(&var) = all.get(next) {
            let (Role::Index { count: source }
            | Role::State { initial: source, .. }
            | Role::Let { value: source }
            | Role::Step { count: Some(source) }) = terms.role(var)
            else {
                next += 1;
                continue;
            };
            let outer: Vec<_> = terms.free(source).iter().filter(|var| !all.contains(var)).copied().collect();
            all.extend(outer);
            next += 1;
        }
        let steps_with_state = |var: Var| match terms.role(var) {
            Role::Step { count } => {
                all.iter().any(|&other| matches!(terms.role(other), Role::State { count: own, .. } if own == count))
            }
            _ => false,
        };
        all.iter().filter(|&&var| !steps_with_state(var)).map(|&var| self.trips(terms, var).max(1.0)).product()
    }

    /// The operations in one evaluation of a placed term. For an unplaced one it is an upper bound.
    pub fn work(&self, terms: &Terms, term: TermId) -> f64 {
        remembered(&self.works, term, || {
            let (op, args) = terms.view(term);
            let work = |at: usize| self.work(terms, args[at]);
            1.0 + match op {
                Op::Mark(Mark::Cold) => 0.0,
                Op::Fold(_, clauses) => {
                    self.passes(terms, clauses, args).iter().enumerate().map(|(at, passes)| passes * work(at)).sum()
                }
                Op::Build(var, _) => work(0) + self.trips(terms, *var) * work(1),
                Op::Loop { index, .. } => work(0) + work(1) + self.trips(terms, *index) * work(2),
                Op::While { .. } => work(0) + UNKNOWN_STEPS * (work(1) + work(2)),
                // These change a variable's collection in place.
                Op::Replace | Op::Insert => (0..args.len()).map(work).sum(),
                Op::Combine(_) if work(0) < IN_PLACE => work(0) + work(1) + self.size(terms, args[1]),
                _ => (0..args.len()).map(work).sum::<f64>() + if op.loops() { self.size(terms, term) } else { 0.0 },
            }
        })
    }

    fn origin(&self, terms: &Terms, term: TermId) -> Origin {
        remembered(&self.origins, term, || self.follow(terms, term).unwrap_or(Origin { term, combined: 1.0 }))
    }

    fn follow(&self, terms: &Terms, term: TermId) -> Option<Origin> {
        let scaled = |term, factor: f64| {
            let origin = self.origin(terms, term);
            Some(Origin { combined: origin.combined * factor, ..origin })
        };
        match terms.view(term) {
            (Op::Var(var), _) => match terms.role(*var) {
                Role::Let { value } => scaled(value, 1.0),
                Role::State { initial, .. } if !matches!(terms.op(initial), Op::Zero(_) | Op::Int(_)) => {
                    scaled(initial, 1.0)
                }
                _ => None,
            },
            (
                Op::Let { .. } | Op::Loop { .. } | Op::While { .. } | Op::Cast(_) | Op::Mark(_) | Op::Some | Op::Unwrap,
                [.., value],
            )
            | (Op::Otherwise, [value, _]) => scaled(*value, 1.0),
            (Op::If, &[condition, value, none]) if matches!(terms.op(none), Op::Identity(..)) => {
                // Only a sum's size is worth the statistics of the columns tested.
                let counted = matches!(terms.ty(term), Type::Int | Type::List(..) | Type::Dict(..));
                scaled(value, if counted { self.selectivity(terms, condition) } else { 1.0 })
            }
            (Op::If, &[_, value, none]) if matches!(terms.op(none), Op::Zero(_) | Op::Fail(..)) => scaled(value, 1.0),
            (Op::Fold(monoid, clauses), args @ [.., body]) => {
                let chooses =
                    matches!(monoid, Monoid::Min | Monoid::Max | Monoid::MinBy | Monoid::MaxBy | Monoid::Each(_));
                scaled(*body, if chooses { 1.0 } else { self.passes(terms, clauses, args).pop()? })
            }
            (Op::Field(position), &[whole]) => {
                if let (Op::At, &[items, _]) = terms.view(self.definition(terms, whole))
                    && let (Op::Items, &[dict]) = terms.view(self.definition(terms, items))
                {
                    return self.entry_part(terms, dict, *position);
                }
                let Origin { term: whole, combined } = self.origin(terms, whole);
                let (Op::Tuple | Op::Record(_), fields) = terms.view(whole) else { return None };
                scaled(fields[*position], combined)
            }
            (Op::At | Op::Index, &[list, _]) => match terms.view(self.definition(terms, list)) {
                (Op::Build(..), &[_, element]) | (Op::List(_), &[element, ..]) => scaled(element, 1.0),
                _ => None,
            },
            (Op::Get, &[dict, _]) => self.entry_part(terms, dict, 1),
            _ => None,
        }
    }

    /// The origin of a dictionary's keys (part 0) or values (part 1).
    fn entry_part(&self, terms: &Terms, dict: TermId, part: usize) -> Option<Origin> {
        let Origin { term: entry, combined } = self.origin(terms, dict);
        let (Op::Entry, parts) = terms.view(entry) else { return None };
        let origin = self.origin(terms, parts[part]);
        let per_key = if part == 0 { 1.0 } else { (combined / self.size(terms, dict).max(1.0)).max(1.0) };
        Some(Origin { combined: origin.combined * per_key, ..origin })
    }
}

fn remembered<T: Copy>(memo: &RefCell<FxHashMap<TermId, T>>, term: TermId, compute: impl FnOnce() -> T) -> T {
    if let Some(&known) = memo.borrow().get(&term) {
        return known;
    }
    let value = compute();
    memo.borrow_mut().insert(term, value);
    value
}
