//! The meaning of each operator.

use rustc_hash::FxHashMap;
use rw_ir::{Clause, ColumnId, Extent, Kernel, Monoid, Name, Op, TableId, TermId, Terms, Type, Var};
use z3::ast::{Bool, Int};

use super::iterate::{Recurrences, Sees};
use super::monoids::{combine, identity, is_settled};
use super::{Dict, List, Symbolic, Unsupported, apply, prims, solve_kernel};
use crate::logic::{and, any, choose, folded, in_range, int, not, or, truth};

/// How many terms one evaluator may compute.
const FUEL: u64 = 200_000;

#[derive(Clone, Debug)]
pub struct Outcome {
    /// It means nothing where the term fails.
    pub value: Symbolic,
    /// Ints never overflow here.
    pub fails: Bool,
}

impl From<Symbolic> for Outcome {
    fn from(value: Symbolic) -> Outcome {
        Outcome { value, fails: truth(false) }
    }
}

impl Outcome {
    pub(super) fn or_failing(self, fails: &Bool) -> Outcome {
        Outcome { fails: or(fails, &self.fails), value: self.value }
    }

    pub(super) fn choose(condition: &Bool, then: &Outcome, otherwise: &Outcome) -> Outcome {
        let value = Symbolic::choose(condition, &then.value, &otherwise.value);
        Outcome { value, fails: choose(condition, &then.fails, &otherwise.fails) }
    }

    /// Both fail, or neither does and the values are equal. See [`Symbolic::equals`].
    pub fn agrees_with(&self, other: &Outcome) -> Bool {
        choose(&self.fails, &other.fails, &and(&not(&other.fails), &self.value.equals(&other.value)))
    }
}

/// The inputs of a program.
pub trait Tables {
    fn rows(&self, table: TableId) -> Result<Int, Unsupported>;
    /// `ty` is the column's type. The row may be out of range, and then any value will do.
    fn cell(&self, column: ColumnId, row: &Int, ty: &Type) -> Result<Symbolic, Unsupported>;
}

pub struct NoTables;

impl Tables for NoTables {
    fn rows(&self, _: TableId) -> Result<Int, Unsupported> {
        Err(Unsupported("tables"))
    }

    fn cell(&self, _: ColumnId, _: &Int, _: &Type) -> Result<Symbolic, Unsupported> {
        Err(Unsupported("tables"))
    }
}

/// Tables of any size, with any contents.
pub struct UnknownTables;

impl Tables for UnknownTables {
    fn rows(&self, table: TableId) -> Result<Int, Unsupported> {
        let rows = Symbolic::unknown(&format!("#{table:?}"), &[], &Type::list(Type::unit(), Extent::Any), None);
        Ok(rows.list().length.clone())
    }

    fn cell(&self, column: ColumnId, row: &Int, ty: &Type) -> Result<Symbolic, Unsupported> {
        Ok(Symbolic::unknown(&format!("#{column:?}"), &[row.into()], ty, None))
    }
}

/// One use of an [`Op::Given`].
pub struct Application {
    pub name: Name,
    pub arguments: Vec<Symbolic>,
    pub result: Symbolic,
}

pub struct Evaluator<'a> {
    terms: &'a Terms,
    tables: &'a dyn Tables,
    /// The size at which given collections, and counts with no bound, are cut off.
    pub(super) limit: Option<usize>,
    /// Whether a real with no value, such as `1 / 0` or `log(0)`, is a failure. Otherwise it is an unknown real.
    pub undefined_reals_fail: bool,
    /// Whether sums of any length are [taken apart](super::linear). It needs undefined reals to fail.
    pub(crate) takes_sums_apart: bool,
    /// The conditions under which nothing was cut off. The outcomes mean nothing elsewhere.
    pub within_limit: Vec<Bool>,
    pub applications: Vec<Application>,
    pub(crate) recurrences: Recurrences,
    /// Each with a stamp. Later bindings have higher stamps, so the highest of a term's variables identifies them all.
    bindings: FxHashMap<Var, (Outcome, u64)>,
    supplied: FxHashMap<TermId, Outcome>,
    kept: FxHashMap<TermId, (u64, Outcome)>,
    clock: u64,
    fuel: u64,
}

pub(super) type Evaluated = Result<Outcome, Unsupported>;

impl<'a> Evaluator<'a> {
    pub fn new(terms: &'a Terms, tables: &'a dyn Tables, limit: Option<usize>) -> Self {
        Evaluator {
            terms,
            tables,
            limit,
            undefined_reals_fail: false,
            takes_sums_apart: false,
            within_limit: Vec::new(),
            applications: Vec::new(),
            recurrences: Recurrences::default(),
            bindings: FxHashMap::default(),
            supplied: FxHashMap::default(),
            kept: FxHashMap::default(),
            clock: 0,
            fuel: FUEL,
        }
    }

    /// Makes a term stand for this value from now on.
    pub fn supply(&mut self, term: TermId, value: Symbolic) {
        self.kept.clear();
        self.supplied.insert(term, value.into());
    }

    /// A variable that nothing binds stands for any value of its type.
    pub fn eval(&mut self, term: TermId) -> Evaluated {
        if let Some(outcome) = self.supplied.get(&term) {
            return Ok(outcome.clone());
        }
        let stamps = self.terms.free(term).iter().filter_map(|var| self.bindings.get(var));
        let now = stamps.map(|(_, stamp)| *stamp).max().unwrap_or(0);
        if let Some((_, outcome)) = self.kept.get(&term).filter(|(stamp, _)| *stamp == now) {
            return Ok(outcome.clone());
        }
        self.spend(1)?;
        let outcome = self.compute(term)?;
        self.kept.insert(term, (now, outcome.clone()));
        Ok(outcome)
    }

    pub(super) fn spend(&mut self, steps: usize) -> Result<(), Unsupported> {
        self.fuel = self.fuel.checked_sub(steps as u64).ok_or(Unsupported("so many steps"))?;
        Ok(())
    }

    fn with<T>(&mut self, var: Var, value: impl Into<Outcome>, body: impl FnOnce(&mut Self) -> T) -> T {
        self.clock += 1;
        let shadowed = self.bindings.insert(var, (value.into(), self.clock));
        let result = body(self);
        match shadowed {
            Some(binding) => self.bindings.insert(var, binding),
            None => self.bindings.remove(&var),
        };
        result
    }

    fn in_step(&mut self, (index, step): (Var, &Int), (state, value): (Var, &Symbolic), term: TermId) -> Evaluated {
        self.with(index, Symbolic::from(step.clone()), |this| this.with(state, value.clone(), |this| this.eval(term)))
    }

    fn branch(&mut self, test: TermId, mut side: impl FnMut(&mut Self, bool) -> Evaluated) -> Evaluated {
        let test = self.eval(test)?;
        let condition = test.value.bool();
        let taken = match condition.as_bool() {
            Some(known) => side(self, known)?,
            None => Outcome::choose(&condition, &side(self, true)?, &side(self, false)?),
        };
        Ok(taken.or_failing(&test.fails))
    }

    fn compute(&mut self, term: TermId) -> Evaluated {
        let terms = self.terms;
        let ((op, args), ty) = (terms.view(term), terms.ty(term));
        match op {
            Op::Var(var) => Ok(match self.bindings.get(var) {
                Some((outcome, _)) => outcome.clone(),
                None => Symbolic::unknown(&format!("#{var:?}"), &[], ty, self.limit).into(),
            }),
            Op::If => self.branch(args[0], |this, taken| this.eval(args[if taken { 1 } else { 2 }])),
            Op::Otherwise => {
                let attempt = self.eval(args[0])?;
                if attempt.fails.as_bool() == Some(false) {
                    return Ok(attempt);
                }
                Ok(Outcome::choose(&attempt.fails, &self.eval(args[1])?, &attempt.value.clone().into()))
            }
            Op::Let { var, deferred } => {
                let value = self.eval(args[0])?;
                let fails = if *deferred { truth(false) } else { value.fails.clone() };
                Ok(self.with(*var, value, |this| this.eval(args[1]))?.or_failing(&fails))
            }
            Op::Build(var, _) => {
                let count = self.eval(args[0])?;
                let element =
                    |this: &mut Self, at: &Int| this.with(*var, Symbolic::from(at.clone()), |this| this.eval(args[1]));
                Ok(self.build(&count.value.int(), terms.ty(args[1]), element)?.or_failing(&count.fails))
            }
            Op::Fold(monoid, clauses) => self.fold(monoid, ty, clauses, args),
            Op::Loop { index, state } => {
                let (count, initial) = (self.eval(args[0])?, self.eval(args[1])?);
                let last =
                    self.iterate(&count.value.int(), initial.value, ty, Sees::State, &mut |this, step, value| {
                        this.in_step((*index, step), (*state, value), args[2])
                    })?;
                Ok(last.or_failing(&or(&count.fails, &initial.fails)))
            }
            Op::While { index, state } => {
                let limit = self.limit.ok_or(Unsupported("`while` loops of any length"))?;
                let (mut now, mut running, mut undecided) = (self.eval(args[0])?, truth(true), 0);
                for step in (0..).map(int) {
                    self.spend(1)?;
                    let test = self.in_step((*index, &step), (*state, &now.value), args[1])?;
                    now = now.or_failing(&and(&running, &test.fails));
                    running = and(&running, &test.value.bool());
                    undecided += usize::from(running.as_bool().is_none());
                    if running.as_bool() == Some(false) || undecided > limit {
                        break;
                    }
                    let next = self.in_step((*index, &step), (*state, &now.value), args[2])?.or_failing(&now.fails);
                    now = Outcome::choose(&running, &next, &now);
                }
                self.within_limit.push(not(&running));
                Ok(now)
            }
            _ => {
                let operands = args.iter().map(|&arg| self.eval(arg)).collect::<Result<Vec<_>, _>>()?;
                let (values, fails): (Vec<_>, Vec<_>) = operands.into_iter().map(|o| (o.value, o.fails)).unzip();
                Ok(self.strict(op, ty, values)?.or_failing(&any(fails)))
            }
        }
    }

    fn fold(&mut self, monoid: &Monoid, ty: &Type, clauses: &[Clause], args: &[TermId]) -> Evaluated {
        let rest = |this: &mut Self| this.fold(monoid, ty, &clauses[1..], &args[1..]);
        match clauses.first() {
            None => self.eval(args[0]),
            Some(Clause::If) => {
                self.branch(args[0], |this, taken| if taken { rest(this) } else { Ok(identity(monoid, ty).into()) })
            }
            Some(Clause::For(var)) => {
                let count = self.eval(args[0])?;
                if self.takes_sums_apart && *monoid == Monoid::Add && self.bound(&count.value.int()).is_none() {
                    let position = Int::fresh_const("#term");
                    let term = self.with(*var, Symbolic::from(position.clone()), rest)?;
                    return Ok(self.linear_sum(&count.value.int(), &position, &term, ty)?.or_failing(&count.fails));
                }
                let mut step = |this: &mut Self, at: &Int, so_far: &Symbolic| {
                    let term = this.with(*var, Symbolic::from(at.clone()), rest)?;
                    let fails = and(&not(&is_settled(monoid, so_far)), &term.fails);
                    Ok(combine(monoid, ty, so_far, &term.value)?.or_failing(&fails))
                };
                let total = self.iterate(&count.value.int(), identity(monoid, ty), ty, Sees::Index, &mut step)?;
                Ok(total.or_failing(&count.fails))
            }
        }
    }

    /// The operators that need all their operands. `ty` is the type of the result.
    fn strict(&mut self, op: &Op, ty: &Type, operands: Vec<Symbolic>) -> Evaluated {
        let checked = |value: Symbolic, list: &List, position: &Symbolic| {
            Ok(Outcome { value, fails: not(&in_range(&position.int(), &list.length)) })
        };
        let entry = |key: &Symbolic, value: &Symbolic| {
            let Type::Dict(key_type, value_type) = ty else { unreachable!("terms are well typed") };
            Dict::listed(key_type, value_type, vec![(key.clone(), Symbolic::some(value.clone()))])
        };
        let value = match (op, operands.as_slice()) {
            (Op::Bool(value), _) => truth(*value).into(),
            (Op::Int(value), _) => Int::from_i64(*value).into(),
            (Op::Real(bits), _) => prims::real(f64::from_bits(*bits))?.into(),
            (Op::Text(text), _) => Symbolic::text(text),
            (Op::Zero(_), _) => Symbolic::zero(ty),
            (Op::Given(name, _), _) => {
                if operands.iter().any(Symbolic::has_collections) {
                    return Err(Unsupported("unknown functions of lists or dictionaries"));
                }
                let arguments: Vec<_> = operands.iter().flat_map(Symbolic::scalars).collect();
                let result = Symbolic::unknown(name, &arguments, ty, self.limit);
                self.applications.push(Application { name: name.clone(), arguments: operands, result: result.clone() });
                result
            }
            (Op::Rows(table), _) => self.tables.rows(*table)?.into(),
            (Op::Cell(column), [row]) => self.tables.cell(*column, &row.int(), ty)?,
            (Op::Prim(prim), _) => {
                let outcome = apply(*prim, &operands, ty);
                return Ok(if *ty == Type::Real && !self.undefined_reals_fail {
                    outcome.value.into()
                } else {
                    outcome
                });
            }
            (Op::Cast(_) | Op::Mark(_), [value]) => value.clone(),
            (Op::Fail(..), _) => return Ok(Outcome { value: Symbolic::zero(ty), fails: truth(true) }),
            (Op::Tuple | Op::Record(_), _) => Symbolic::tuple(operands),
            (Op::Field(position), [whole]) => whole.fields()[*position].clone(),
            (Op::Some, [payload]) => Symbolic::some(payload.clone()),
            (Op::IsSome, [optional]) => optional.is_some().into(),
            (Op::Unwrap, [optional]) => optional.payload().clone(),
            (Op::Tag(tag, _), [payload]) => Symbolic::tagged(*tag, payload, ty),
            (Op::HasTag(tag), [variant]) => folded(variant.fields()[0].int().eq(int(*tag))).into(),
            (Op::Payload(tag), [variant]) => variant.fields()[tag + 1].clone(),
            (Op::List(_), _) => List::listed(int(operands.len()), operands),
            (Op::Len, [Symbolic::List(list)]) => list.length.clone().into(),
            (Op::Len, [dict]) => dict.dict().items()?.list().length.clone().into(),
            (Op::At, [list, position]) => list.list().at(&position.int()),
            (Op::Index, [Symbolic::List(list), position]) => return checked(list.at(&position.int()), list, position),
            (Op::Replace, [Symbolic::List(list), position, value]) => {
                return checked(list.replace(&position.int(), value), list, position);
            }
            (Op::Sort(descending), [list]) => list.list().sort(descending)?,
            (Op::Dense(Kernel::Solve), [order, reals]) => {
                let most = self.bound(&order.int()).ok_or(Unsupported("linear systems of any size"))?;
                solve_kernel::solve(&order.int(), most, reals.list())?
            }
            (Op::Dense(_), _) => return Err(Unsupported("dense matrix kernels")),
            (Op::Entry, [key, value]) => entry(key, value),
            (Op::Get, [dict, key]) => dict.dict().get(key),
            (Op::Insert, [dict, key, value]) => {
                dict.dict().merge(entry(key, value).dict(), |old, new| Symbolic::choose(&new.is_some(), new, old))
            }
            (Op::Items, [dict]) => dict.dict().items()?,
            (Op::Combine(monoid), [a, b]) => {
                // A loop could double a list at each step. After an unknown length, any element can be anywhere.
                if let (Monoid::Concat, Symbolic::List(a), Symbolic::List(b)) = (monoid, a, b) {
                    let join = if a.length.as_i64().is_some() { usize::saturating_add } else { usize::saturating_mul };
                    self.spend(a.capacity_with(b, join).unwrap_or(0))?;
                }
                return combine(monoid, ty, a, b);
            }
            (Op::Identity(monoid, _), _) => identity(monoid, ty),
            _ => unreachable!("{op:?} does not take these operands"),
        };
        Ok(value.into())
    }
}
