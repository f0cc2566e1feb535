//! What all the passes share: the terms, the estimates and the record of steps.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use rw_ir::{
    Clause, Comprehension, Estimator, Extent, Hoisted, Mark, Monoid, Name, Op, Prim, Program, Risk, Statistics, TermId,
    Terms, Type, Var,
};

use crate::catalogue::rule_named;
use crate::derivation::{Journal, Use};
use crate::{Options, Report};

pub(crate) type Clauses = [(Clause, TermId)];

/// The longest list of features that is taken apart element by element.
const MOST_FEATURES: i64 = 4096;
/// The most cells in a table that a rule adds.
pub(crate) const MOST_CELLS: f64 = (1 << 24) as f64;

pub(crate) struct Rewriter<'a> {
    pub terms: Terms,
    pub estimator: Estimator<'a>,
    pub report: Report,
    pub simplified: FxHashMap<TermId, TermId>,
    /// What the pass that is running has made of each term so far.
    pub rewritten: FxHashMap<TermId, TermId>,
    /// `None` unless steps are recorded.
    pub journal: Option<Journal>,
    pub disabled: BTreeSet<Name>,
    /// How many of the laws in `terms` the program states. Any others are from the catalogue.
    pub own_laws: usize,
    /// The names that the program itself gives.
    written_names: FxHashSet<Name>,
    /// How often each name has been given by a rule.
    given_names: FxHashMap<Name, usize>,
}

impl<'a> Rewriter<'a> {
    pub fn new(terms: Terms, statistics: &'a dyn Statistics, options: &Options) -> Self {
        let (report, simplified, rewritten) = Default::default();
        Rewriter {
            given_names: FxHashMap::default(),
            own_laws: terms.laws.len(),
            written_names: terms.named().map(|(_, name)| name.clone()).collect(),
            terms,
            estimator: Estimator::new(statistics),
            report,
            simplified,
            rewritten,
            journal: options.record_steps.then(Journal::default),
            disabled: options.disabled.clone(),
        }
    }

    pub fn allows(&self, rule: &str) -> bool {
        !self.disabled.contains(rule)
    }

    /// Records a use of a rule and gives `after`, unless the rule is disabled.
    pub fn step(&mut self, rule: &str, before: TermId, after: TermId) -> Option<TermId> {
        self.allows(rule).then_some(())?;
        self.terms.inherit_name(after, before);
        self.show(rule, before, after);
        Some(after)
    }

    /// Only records a use.
    pub fn show(&mut self, rule: &str, before: TermId, after: TermId) {
        if let Some(journal) = &mut self.journal {
            journal.record(Use::new(rule_named(rule).stage, rule, before, after));
        }
    }

    /// Names a term that has no name, with a number if another has this one.
    pub fn name(&mut self, term: TermId, base: &str) {
        if self.terms.term_name(term).is_none() {
            let uses = self.given_names.entry(base.into()).or_insert(usize::from(self.written_names.contains(base)));
            *uses += 1;
            self.terms.name_term(term, if *uses == 1 { base.into() } else { format!("{base}{uses}").into() });
        }
    }

    /// Records that the whole program is now `root`, and gives it.
    pub fn reach(&mut self, root: TermId) -> TermId {
        self.journal.iter_mut().for_each(|journal| journal.reach(root));
        root
    }

    /// Runs `explore` without recording its steps, since its result may not be used.
    pub fn unrecorded<T>(&mut self, explore: impl FnOnce(&mut Self) -> T) -> T {
        let journal = self.journal.take();
        let result = explore(self);
        self.journal = journal;
        result
    }

    /// Runs `make` so that the terms that it makes point at the source of `original`.
    pub fn at_source_of<T>(&mut self, original: TermId, make: impl FnOnce(&mut Self) -> T) -> T {
        let span = self.terms.span_of(original);
        let outer = std::mem::replace(&mut self.terms.span, span);
        let made = make(self);
        self.terms.span = outer;
        made
    }

    pub fn place(&mut self, root: TermId) -> TermId {
        let (placed, hoisted) = self.placed(root);
        self.journal.iter_mut().for_each(|journal| journal.hoisted.clone_from(&hoisted));
        placed
    }

    /// The estimated work of a program, if it were placed as it is.
    pub fn cost(&mut self, root: TermId) -> f64 {
        let (placed, _) = self.placed(root);
        self.estimator.work(&self.terms, placed)
    }

    /// The graph does not say where a `let` was written, so without `hoist` what the user named may still leave a loop.
    fn placed(&mut self, root: TermId) -> (TermId, Vec<Hoisted>) {
        let mut program = Program { terms: std::mem::take(&mut self.terms), root };
        let may_leave =
            |name: Option<&Name>| self.allows("hoist") || name.is_some_and(|name| self.written_names.contains(name));
        let hoisted = rw_ir::place_sparingly(&mut program, &may_leave);
        self.terms = program.terms;
        (program.root, hoisted)
    }

    pub fn size(&self, term: TermId) -> f64 {
        self.estimator.size(&self.terms, term)
    }

    pub fn trips(&self, var: Var) -> f64 {
        self.estimator.trips(&self.terms, var).max(1.0)
    }

    /// How often each clause is reached, and last the body, in one evaluation of a fold.
    pub fn passes(&self, clauses: &Clauses) -> Vec<f64> {
        let (kinds, operands): (Vec<_>, Vec<_>) = clauses.iter().copied().unzip();
        self.estimator.passes(&self.terms, &kinds, &operands)
    }

    /// The number of values of a variable that ranges over a short list of known length, such as a model's features.
    pub fn feature_count(&self, var: Var) -> Option<usize> {
        let count = self.terms.bound_of(var)?;
        self.terms.as_int(count).filter(|count| (1..=MOST_FEATURES).contains(count)).map(|count| count as usize)
    }

    pub fn close(&mut self, fold: &Comprehension) -> TermId {
        self.terms.fold(fold.monoid.clone(), &fold.clauses, fold.body)
    }

    /// The clauses and body of what [`Self::close`] gave, which is just the body if there were no clauses.
    pub fn reopen(&mut self, closed: TermId, monoid: &Monoid, had_clauses: bool) -> (Vec<(Clause, TermId)>, TermId) {
        let fold = if had_clauses { self.terms.open_fold(closed) } else { None };
        fold.filter(|fold| fold.monoid == *monoid).map_or((Vec::new(), closed), |fold| (fold.clauses, fold.body))
    }

    pub fn number(&mut self, value: i64, ty: &Type) -> TermId {
        if *ty == Type::Int { self.terms.int(value) } else { self.terms.real(value as f64) }
    }

    pub fn is_one(&self, term: TermId) -> bool {
        self.terms.is_identity(&Monoid::Mul, term)
    }

    /// The number of terms of a fold, as an int or a real.
    pub fn count(&mut self, clauses: &Clauses, ty: &Type) -> TermId {
        let one = self.number(1, ty);
        let count = self.terms.fold(Monoid::Add, clauses, one);
        self.count_without_loop(count).unwrap_or(count)
    }

    /// A monoid's identity, as a literal where there is one.
    pub fn identity(&mut self, monoid: &Monoid, ty: &Type) -> TermId {
        match monoid {
            Monoid::Mul => self.number(1, ty),
            Monoid::All => self.terms.bool(true),
            Monoid::Fields(_) | Monoid::Each(_) => self.terms.identity(monoid, ty.clone()),
            _ => self.terms.zero(ty.clone()),
        }
    }

    /// The operands of a chain of one operator, such as the factors of a product.
    pub fn operands_of(&self, prim: Prim, term: TermId) -> Vec<TermId> {
        let (mut pending, mut found) = (vec![term], Vec::new());
        while let Some(term) = pending.pop() {
            match self.terms.view(term) {
                // Repeated squaring shares its operands, and would otherwise give exponentially many.
                (Op::Prim(own), &[a, b]) if *own == prim && found.len() + pending.len() < MOST_FEATURES as usize => {
                    pending.extend([b, a]);
                }
                _ => found.push(term),
            }
        }
        found
    }

    pub fn chain(&mut self, prim: Prim, operands: &[TermId]) -> Option<TermId> {
        operands.iter().copied().reduce(|a, b| self.terms.prim(prim, &[a, b]))
    }

    /// One key from the values that are compared.
    pub fn key(&mut self, parts: &[TermId]) -> TermId {
        match parts {
            [] => self.terms.int(0),
            [single] => *single,
            _ => self.terms.tuple(parts),
        }
    }

    /// The tests that keep `nan` out of a dictionary whose keys stand for `==`, under which it matches nothing.
    pub fn not_nan_filters(&mut self, keys: &[TermId]) -> Vec<(Clause, TermId)> {
        let reals: Vec<_> = keys.iter().filter(|&&key| *self.terms.ty(key) == Type::Real).collect();
        reals.into_iter().map(|&key| (Clause::If, self.terms.prim(Prim::Eq, &[key, key]))).collect()
    }

    /// Whether a plan that evaluates more of a fold than is written could fail where the fold does not.
    pub fn is_risky(&self, fold: TermId) -> bool {
        let (op, args) = self.terms.view(fold);
        self.terms.risk(fold) == Risk::Fault || self.terms.own_risk(op, args, self.terms.ty(fold)) != Risk::None
    }

    /// Whether a term might not end, or nearly not, for values of these variables that the program does not give it.
    /// No fallback can catch that, so such a term is only evaluated where it is written.
    pub fn may_run_long(&self, term: TermId, vars: &[Var]) -> bool {
        let is_long = |part| matches!(self.terms.op(part), Op::While { .. }) || self.terms.is_unbounded(part);
        self.dependent_parts(term, vars).into_iter().any(is_long)
    }

    /// Whether a fold's clauses and body may be evaluated on more rows than it reaches.
    pub fn may_read_more(&self, fold: &Comprehension) -> bool {
        let rows = fold.variables();
        let is_safe = |(clause, operand): &(Clause, TermId)| {
            let is_long = clause
                .variable()
                .is_some_and(|_| self.terms.mentions_any(*operand, &rows) && *self.terms.op(*operand) != Op::Len);
            !is_long && !self.may_run_long(*operand, &rows)
        };
        fold.clauses.iter().all(is_safe) && !self.may_run_long(fold.body, &rows)
    }

    /// The expected steps of a term's own loop.
    pub fn steps(&self, term: TermId) -> f64 {
        match self.terms.op(term).binders().as_slice() {
            [] => self.size(term),
            binders => binders.iter().map(|&(var, _)| self.trips(var)).product(),
        }
    }

    /// `attempt`, and if that fails, `original`: so only the errors of the original are seen.
    pub fn with_fallback(&mut self, attempt: TermId, original: TermId) -> TermId {
        let fallback = self.terms.mark(Mark::Cold, original);
        self.terms.add(Op::Otherwise, &[attempt, fallback])
    }

    /// Lists of `element`, nested over these index variables, the first outermost.
    pub fn tabulate(&mut self, vars: &[Var], element: TermId) -> TermId {
        vars.iter().rfold(element, |element, &var| {
            let count = self.count_of(var);
            let extent = self.terms.as_int(count).map_or(Extent::Any, |count| Extent::Fixed(count as usize));
            self.terms.add(Op::Build(var, extent), &[count, element])
        })
    }

    /// The count of an outer index variable. The variable itself still names the count as it was before this pass.
    pub fn count_of(&self, var: Var) -> TermId {
        let count = self.terms.bound_of(var).expect("an index has a count");
        self.rewritten.get(&count).copied().unwrap_or(count)
    }

    /// Cuts some rows into blocks of a positive size. Gives a variable over the blocks, and each one's start and length.
    pub fn cut_into_blocks(&mut self, rows: TermId, size: TermId) -> (Var, TermId, TermId) {
        let one = self.terms.int(1);
        let rest = self.computed(Prim::Sub, &[size, one]);
        let padded = self.terms.prim(Prim::Add, &[rows, rest]);
        let count = self.terms.prim(Prim::FloorDiv, &[padded, size]);
        let var = self.terms.fresh_index(count, "block");
        let position = self.terms.var(var);
        let start = self.terms.prim(Prim::Mul, &[position, size]);
        let remaining = self.terms.prim(Prim::Sub, &[rows, start]);
        (var, start, self.terms.prim(Prim::Min, &[size, remaining]))
    }

    pub fn look_up(&mut self, table: TermId, vars: &[Var]) -> TermId {
        vars.iter().fold(table, |list, &var| {
            let position = self.terms.var(var);
            self.terms.at(list, position)
        })
    }

    /// Sorts variables so that each comes after those that its count mentions, and else the longest is innermost.
    pub fn sort_by_nesting(&self, vars: &mut [Var]) {
        vars.sort_by_cached_key(|&var| {
            let mut enclosing = vec![var];
            self.terms.add_enclosing_variables(&mut enclosing);
            (enclosing.len(), self.trips(var) as u64, var)
        });
    }
}

/// The rough cost of one operator, in additions.
pub(crate) fn operator_work(op: &Op) -> f64 {
    use Prim::*;
    match op {
        Op::Prim(Add | Sub | Mul | Neg | Abs | Min | Max | Eq | Ne | Lt | Le | Not) | Op::If | Op::Index => 1.0,
        Op::Prim(BoolToInt | IntToReal) => 0.5,
        Op::Prim(Div | Sqrt | Floor | Ceil | Round | RealToInt) => 4.0,
        Op::Prim(_) | Op::Get | Op::Entry => 20.0,
        _ => 0.0,
    }
}
