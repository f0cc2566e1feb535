//! Loops, folds and comprehensions: unrolled if the count has a bound, and otherwise functions of the count.

use rustc_hash::FxHashMap;
use rw_ir::Type;
use z3::DeclKind;
use z3::ast::{Ast, Bool, Dynamic, Int};

use super::eval::Evaluated;
use super::{Evaluator, List, Outcome, Symbolic, Unsupported};
use crate::logic::{and, any, choose, int, less, or, substituted, truth, unknown, unknowns_in};

/// Where there is no limit, a larger count is treated as if it were unknown.
const MOST_UNROLLED: usize = 64;
/// Likewise for a loop that carries a collection, whose formula can double at each step.
const MOST_UNROLLED_WITH_COLLECTIONS: usize = 6;

/// A scalar function that is defined by recursion on its first argument, a count.
pub struct Recurrence {
    /// The definitions mention no other variables.
    parameters: Vec<Dynamic>,
    initial: Dynamic,
    /// The value at the count after the first parameter.
    next: Dynamic,
}

impl Recurrence {
    /// What the function is at these arguments, in terms of the count before.
    pub fn unfolded(&self, arguments: &[Dynamic]) -> Dynamic {
        let count = Symbolic::Scalar(arguments[0].clone()).int();
        let before = [&[(&count - int(1)).into()], &arguments[1..]].concat();
        let [next, initial] = [&self.next, &self.initial].map(|term| substituted(term, &self.parameters, &before));
        choose(&less(&int(0), &count), &next, &initial)
    }
}

#[derive(Default)]
pub(crate) struct Recurrences {
    by_function: FxHashMap<String, Recurrence>,
    /// Loops with the same equations are the same function.
    names: FxHashMap<(Type, Vec<Dynamic>), String>,
    open_loops: usize,
    ranges: FxHashMap<Dynamic, Option<(i64, i64)>>,
}

impl Recurrences {
    pub fn of(&self, application: &Dynamic) -> Option<&Recurrence> {
        self.by_function.get(&application.decl().name())
    }

    /// The least and greatest values of an int, where its form shows them.
    fn range(&mut self, term: &Dynamic) -> Option<(i64, i64)> {
        if let Some(range) = self.ranges.get(term) {
            return *range;
        }
        type Join = fn((i64, i64), (i64, i64)) -> Option<(i64, i64)>;
        let mut joined = |skipped: usize, join: Join| {
            let mut ranges = term.children().into_iter().skip(skipped).map(|operand| self.range(&operand));
            let first = ranges.next()??;
            ranges.try_fold(first, |so_far, range| join(so_far, range?))
        };
        let range = match term.safe_decl().ok()?.kind() {
            DeclKind::ANUM => term.as_int()?.as_i64().map(|value| (value, value)),
            DeclKind::ITE => joined(1, |a, b| Some((a.0.min(b.0), a.1.max(b.1)))),
            DeclKind::ADD => joined(0, |a, b| Some((a.0.checked_add(b.0)?, a.1.checked_add(b.1)?))),
            DeclKind::SUB => joined(0, |a, b| Some((a.0.checked_sub(b.1)?, a.1.checked_sub(b.0)?))),
            DeclKind::MUL => joined(0, |a, b| {
                let ends = [a.0.checked_mul(b.0)?, a.0.checked_mul(b.1)?, a.1.checked_mul(b.0)?, a.1.checked_mul(b.1)?];
                Some((ends.into_iter().min()?, ends.into_iter().max()?))
            }),
            _ => None,
        };
        self.ranges.insert(term.clone(), range);
        range
    }
}

/// What the loops inside a step can depend on.
#[derive(Clone, Copy)]
pub(super) enum Sees {
    Index,
    State,
}

type Step<'s, 'a> = &'s mut dyn FnMut(&mut Evaluator<'a>, &Int, &Symbolic) -> Evaluated;

impl<'a> Evaluator<'a> {
    /// How far to unroll a count, if at all.
    pub(super) fn bound(&mut self, count: &Int) -> Option<usize> {
        let most = self.recurrences.range(&count.into()).map(|(_, most)| usize::try_from(most).unwrap_or(0));
        match (most, self.limit) {
            (_, None) => most.filter(|&most| most <= MOST_UNROLLED),
            (Some(_), _) => most,
            (None, Some(limit)) => {
                self.within_limit.push(count.le(int(limit)));
                Some(limit)
            }
        }
    }

    pub(super) fn build(
        &mut self,
        count: &Int,
        ty: &Type,
        mut element: impl FnMut(&mut Self, &Int) -> Evaluated,
    ) -> Evaluated {
        let Some(most) = self.bound(count) else {
            let position = Int::fresh_const("#position");
            let Outcome { value, fails } = element(self, &position)?;
            let fails = self.at_any_step(count, &position, &fails)?;
            return Ok(Outcome { value: List::formula(count.clone(), position, value), fails });
        };
        self.spend(most)?;
        let (mut elements, mut failures) = (Vec::new(), Vec::new());
        for position in (0..most).map(int) {
            let Outcome { value, fails } = element(self, &position)?;
            elements.push(value);
            failures.push(and(&less(&position, count), &fails));
        }
        let value =
            if most == 0 { List::repeated(Symbolic::zero(ty), 0) } else { List::listed(count.clone(), elements) };
        Ok(Outcome { value, fails: any(failures) })
    }

    pub(super) fn iterate(
        &mut self,
        count: &Int,
        initial: Symbolic,
        ty: &Type,
        sees: Sees,
        step: Step<'_, 'a>,
    ) -> Evaluated {
        let can_double = self.limit.is_none() && matches!(sees, Sees::State) && initial.has_collections();
        let most = self.bound(count).filter(|&most| !can_double || most <= MOST_UNROLLED_WITH_COLLECTIONS);
        let Some(most) = most else { return self.recur(count, &initial, ty, sees, step) };
        self.spend(most)?;
        (0..most).map(int).try_fold(initial.into(), |now: Outcome, position| {
            let next = step(self, &position, &now.value)?.or_failing(&now.fails);
            Ok(Outcome::choose(&less(&position, count), &next, &now))
        })
    }

    /// Whether a condition holds for some value of the variable `index` below the count.
    pub(super) fn at_any_step(&mut self, count: &Int, index: &Int, condition: &Bool) -> Result<Bool, Unsupported> {
        if condition.simplify().as_bool() == Some(false) {
            return Ok(truth(false));
        }
        let found = self.recur(count, &truth(false).into(), &Type::Bool, Sees::Index, &mut |_, at, so_far| {
            Ok(Symbolic::from(or(&so_far.bool(), &substituted(condition, &[index.into()], &[at.into()]))).into())
        })?;
        Ok(found.value.bool())
    }

    /// The state as a function of the count and of every variable that the steps mention. A trial step finds those.
    pub(super) fn recur(
        &mut self,
        count: &Int,
        initial: &Symbolic,
        ty: &Type,
        sees: Sees,
        step: Step<'_, 'a>,
    ) -> Evaluated {
        let index = Int::fresh_const("#step");
        let mut positions = vec![Dynamic::from(&index)];
        let (trial, opened) = match sees {
            Sees::Index => ("#fold".to_string(), 0),
            Sees::State => (format!("#loop{}", self.recurrences.open_loops), 1),
        };
        self.recurrences.open_loops += opened;
        let tried = step(self, &index, &Symbolic::to_be_defined(&trial, &positions, ty));
        self.recurrences.open_loops -= opened;
        let initial = initial.leaves(0, &mut positions);
        let equations = [initial.clone(), tried?.value.leaves(0, &mut positions)].concat();
        let mut variables = unknowns_in(equations.clone());
        variables.retain(|variable| variable.is_const() && !positions.contains(variable));

        let parameters = |count: &Int| [&[count.into()], variables.as_slice()].concat();
        let own = parameters(&index);
        let numbered =
            own.iter().enumerate().map(|(at, own)| unknown(&format!("#parameter{at}"), &[], &own.get_sort()));
        let numbered: Vec<_> = numbered.collect();
        let form = equations.iter().map(|equation| substituted(equation, &own, &numbered)).collect();
        let unused = format!("#state{}", self.recurrences.names.len());
        let name = self.recurrences.names.entry((ty.clone(), form)).or_insert(unused).clone();

        let state = Symbolic::to_be_defined(&name, &own, ty);
        let next = step(self, &index, &state)?;
        let leaves = state.leaves(0, &mut positions).into_iter().zip(initial).zip(next.value.leaves(0, &mut positions));
        for ((leaf, initial), next) in leaves {
            let recurrence = Recurrence { parameters: leaf.children(), initial, next };
            self.recurrences.by_function.entry(leaf.decl().name()).or_insert(recurrence);
        }
        let fails = self.at_any_step(count, &index, &next.fails)?;
        Ok(Outcome { value: Symbolic::to_be_defined(&name, &parameters(count), ty), fails })
    }
}
