//! Functions: for terms that deserve another effort than their surroundings, and for the parts of split loops.
//!
//! A function gets the variables that it reads from outside in a *frame*, and gives 0 or the site of a failure.

use std::collections::BTreeSet;
use std::mem::replace;

use rw_ir::{Mark, Op, TermId};
use rw_runtime::Routine;

use crate::code::{
    Binary, Callee, Effort, Expr, Function, FunctionId, Local, Statement, Ty, locals_defined, locals_read, walk,
};
use crate::expr::int;
use crate::lowerer::{Draft, Lowerer};
use crate::prune::prune;
use crate::tuning::Split;
use crate::val::Val;

const LONGEST_IDENTIFIER: usize = 40;
/// The time that LLVM and C compilers take to optimise a function grows with the square of its length.
const MOST_OPTIMISED_STATEMENTS: usize = 4000;
/// It grows faster with the length of one body, such as a step that copies a very wide row.
const MOST_IN_ONE_BODY: usize = 1500;
/// Merging a state costs about this much for each word.
const MERGE_WORK: f64 = 8.0;

/// The ASCII letters and digits of a text, with `_` for all else. It may be empty, or begin with a digit.
pub fn identifier(text: &str) -> String {
    text.chars().take(LONGEST_IDENTIFIER).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

/// The variables that a function reads but does not have.
fn captures(function: &Function) -> BTreeSet<Local> {
    let mut own = locals_defined(&function.body);
    own.extend(function.slots.iter().map(|(slot, _)| slot).chain(&function.parameters));
    &locals_read(&function.body) - &own
}

impl Lowerer<'_> {
    /// Writes a function, whose body gives the value to return.
    pub fn function(
        &mut self,
        name: String,
        effort: Effort,
        parameters: Vec<Local>,
        body: impl FnOnce(&mut Self) -> Expr,
    ) -> Function {
        let outer = replace(&mut self.draft, Draft::new(effort));
        let mut result = Expr::Null;
        let mut body = self.scope(|this| result = body(this));
        body.push(Statement::Return(result.clone()));
        let slots = replace(&mut self.draft, outer).slots;
        let mut function = Function { name, effort, parameters, result: result.ty(), slots, body };
        prune(&mut function);
        let (mut statements, mut longest) = (0, function.body.len());
        walk(&function.body, &mut |statement| {
            statements += 1;
            longest = statement.bodies().map(<[_]>::len).fold(longest, usize::max);
        });
        if effort == Effort::High && (statements > MOST_OPTIMISED_STATEMENTS || longest > MOST_IN_ONE_BODY) {
            function.effort = Effort::Low;
            self.code.overlong.push(function.name.clone());
        }
        function
    }

    /// Writes a function for a term, which takes the context, a frame and these parameters.
    fn closure<const N: usize>(
        &mut self,
        (purpose, term): (&str, TermId),
        effort: Effort,
        parameters: [(&str, Ty); N],
        body: impl FnOnce(&mut Self, [Expr; N]),
    ) -> Function {
        let subject = match self.terms.args(term).first().map(|&count| self.terms.op(count)) {
            Some(Op::Rows(table)) => &self.terms.schema(*table).name,
            _ => self.name_of(term, "loop"),
        };
        let (frame, own) = (self.local("frame", Ty::Address), parameters.map(|(name, ty)| self.local(name, ty)));
        let parameters = [self.context, frame].into_iter().chain(own).collect();
        self.function(format!("{purpose}_{}", identifier(subject)), effort, parameters, |this| {
            body(this, own.map(Expr::Local));
            Expr::Int(0)
        })
    }

    /// Adds functions that share a frame to the code, and fills that frame.
    fn with_frame<const N: usize>(&mut self, functions: [Function; N]) -> (Expr, [FunctionId; N]) {
        let captured = functions.each_ref().map(captures);
        let all: Vec<_> = BTreeSet::from_iter(captured.iter().flatten().copied()).into_iter().collect();
        let mut captured = captured.into_iter();
        let ids = functions.map(|mut function| {
            let (frame, own) = (Expr::from(function.parameters[1]), captured.next().unwrap_or_default());
            let used = all.iter().enumerate().filter(|(_, local)| own.contains(local));
            let loads = used.map(|(at, &local)| Statement::Define(local, frame.offset(int(at)).load(local.ty)));
            function.body.splice(0..0, loads);
            function.name = format!("{}_{}", function.name, self.code.functions.len());
            self.code.functions.push(function);
            FunctionId(self.code.functions.len() - 1)
        });
        let words: Vec<_> = all.into_iter().map(Expr::Local).collect();
        (if words.is_empty() { Expr::Null } else { self.spill("frame", &words) }, ids)
    }

    /// The owned value of a term, from a function of its own.
    pub fn outline(&mut self, term: TermId, effort: Effort) -> Val {
        let (form, outer) = (self.form(term), self.surroundings);
        let cold = *self.terms.op(term) == Op::Mark(Mark::Cold);
        self.surroundings.cold |= cold;
        let purpose = if cold { "fallback" } else { "compute" };
        let function = self.closure((purpose, term), effort, [("result", Ty::Address)], |this, [result]| {
            this.pinning(&[term], |this| this.write(term, &Val::Stored(result, form.clone())));
        });
        self.surroundings = outer;
        let (frame, [function]) = self.with_frame([function]);
        let (result, site) = (self.slot("result", form.words()), self.local("failure", Ty::Int));
        let arguments = vec![self.context.into(), frame, result.clone()];
        self.emit(Statement::Call { result: Some(site), callee: Callee::Function(function), arguments });
        self.propagate(site.into());
        self.settle(self.name_of(term, "result"), &Val::Stored(result, form.clone()), &form, false)
    }

    /// The function that runs some steps of a split loop, and may write their state.
    fn step(&mut self, term: TermId, split: Split, body: impl FnOnce(&mut Self, (Expr, Expr), Expr)) -> Function {
        let detail = format!("up to {} parts, each of at least {} steps", split.most_parts, split.grain);
        self.decide("threads", term, detail);
        let (effort, outer) = (self.effort_for(term), self.surroundings);
        self.surroundings.parallel = split.keeps_threads_busy;
        let parameters = [("start", Ty::Int), ("end", Ty::Int), ("state", Ty::Address)];
        let step = self
            .closure(("step", term), effort, parameters, |this, [start, end, state]| body(this, (start, end), state));
        self.surroundings = outer;
        step
    }

    /// Runs a loop that has no state in parts.
    pub fn in_parts(&mut self, term: TermId, split: Split, count: Expr, body: impl FnOnce(&mut Self, (Expr, Expr))) {
        let step = self.step(term, split, |this, range, _| body(this, range));
        let (frame, [step]) = self.with_frame([step]);
        let arguments = [Expr::Function(step), frame, count, int(split.grain), int(split.most_parts)];
        let site = self.call(Routine::ParallelFor, "failure", &arguments);
        self.propagate(site);
    }

    /// How many merges of a fold's states are expected over the run.
    fn merges(&self, fold: TermId, split: Split) -> f64 {
        let steps = self.estimator.size(self.terms, self.terms.args(fold)[0]);
        let parts = (steps / split.further_grain as f64).clamp(2.0, split.most_parts as f64);
        parts * self.estimator.evaluations(self.terms, self.terms.free(fold))
    }

    /// The owned value of a fold, from the merged states of its parts.
    pub fn fold_in_parts(&mut self, term: TermId, split: Split, count: Expr, tally: Option<Expr>) -> Val {
        let (form, monoid) = (self.form(term), self.fold_parts(term).0);
        let stored = |address: Expr| Val::Stored(address, form.clone());
        let step = self.step(term, split, |this, range, state| {
            let total = this.fold_range(term, range, tally.clone(), None);
            this.put(&stored(state), &total);
        });
        let is_heavy = MERGE_WORK * split.state_words * self.merges(term, split) >= self.tuning.optimised_work;
        let effort = if is_heavy { step.effort } else { Effort::Low };
        let states = [("earlier", Ty::Address), ("later", Ty::Address)];
        let merge = self.closure(("merge", term), effort, states, |this, [earlier, later]| {
            this.absorb(&stored(later.clone()), &this.sink(monoid, term, stored(earlier), tally));
            this.release(&stored(later));
        });
        let (frame, functions) = self.with_frame([step, merge]);
        let ([step, merge], state) = (functions.map(Expr::Function), self.slot("state", form.words()));
        let repaid = count.over(int(split.further_grain)).binary(Binary::Max, 2);
        let (grain, most_parts) = (int(split.grain), repaid.binary(Binary::Min, int(split.most_parts)));
        let arguments = [step, frame, count, grain, most_parts, merge, state.clone(), int(form.words())];
        let site = self.call(Routine::ParallelFold, "failure", &arguments);
        self.propagate(site);
        self.settle(self.name_of(term, "total"), &stored(state), &form, false)
    }
}
