//! Conditions, `if`, `??` and `match`.

use rw_ir::{Op, Prim, Span, TermId, Type};

use super::builtins::PRELUDE;
use super::stop::shown;
use super::widen::{is_number, widest};
use super::{Elaborator, Outcome, Scope, Value};
use crate::ast::{Arm, Expr};
use crate::{Diagnostic, did_you_mean};

pub struct Test {
    pub term: TermId,
    /// Whether the code that it rules out is there for other types, and so is not looked at.
    selects_by_type: bool,
}

impl Elaborator<'_> {
    pub(super) fn test(&mut self, scope: &Scope, condition: &Expr) -> Outcome<Test> {
        let before = self.type_tests;
        let term = self.term(scope, condition)?;
        let term = self.at(condition.span, |this| this.scalar(term, &Type::Bool))?;
        let selects_by_type = self.type_tests != before || self.unrolled > 0 || condition.span.file == PRELUDE;
        Ok(Test { term, selects_by_type })
    }

    /// Looks at code that a test rules out, for its type and for misspelt names.
    pub(super) fn ruled_out<T>(
        &mut self,
        test: &Test,
        work: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<Option<T>> {
        if test.selects_by_type {
            return Ok(None);
        }
        match work(self) {
            Err(mut stop) if stop.cause.is_whatever_the_types() => {
                stop.further.retain(|(cause, _)| cause.is_whatever_the_types());
                Err(stop)
            }
            result => Ok(result.ok()),
        }
    }

    pub(super) fn not(&mut self, condition: TermId) -> TermId {
        match self.terms.view(condition) {
            (Op::Prim(Prim::Not), &[inner]) => inner,
            _ => self.prim(Prim::Not, &[condition]),
        }
    }

    pub(super) fn and(&mut self, a: TermId, b: TermId) -> TermId {
        if self.terms.as_bool(b) == Some(false) { b } else { self.terms.and(a, b) }
    }

    pub(super) fn or(&mut self, a: TermId, b: TermId) -> TermId {
        match self.terms.as_bool(b) {
            Some(decides) => {
                if decides {
                    b
                } else {
                    a
                }
            }
            None => self.terms.or(a, b),
        }
    }

    /// `a and b`, or if `stops_on` is true `a or b`.
    pub(super) fn connective(&mut self, scope: &Scope, a: &Expr, b: &Expr, stops_on: bool) -> Outcome<TermId> {
        let a = self.test(scope, a)?;
        if self.terms.as_bool(a.term) == Some(stops_on) {
            self.ruled_out(&a, |this| this.test(scope, b))?;
            return Ok(a.term);
        }
        let goes_on = if stops_on { self.not(a.term) } else { a.term };
        let b = self.assuming(goes_on, |this| this.test(scope, b))?.term;
        Ok(if stops_on { self.or(a.term, b) } else { self.and(a.term, b) })
    }

    /// `if condition then a else b`, widened to one type.
    pub(super) fn choose(&mut self, condition: TermId, a: TermId, b: TermId) -> Outcome<TermId> {
        let mut branches = self.unify(&[a, b], "the branches")?;
        // Only a failure by itself can be given a type later.
        if self.terms.as_bool(condition).is_none() && branches.iter().any(|&branch| self.is_untyped_failure(branch)) {
            branches = self.widen_all(&branches, &Type::Int)?;
        }
        Ok(self.terms.if_else(condition, branches[0], branches[1]))
    }

    pub(super) fn conditional(&mut self, scope: &Scope, condition: &Expr, branches: [&Expr; 2]) -> Outcome<Value> {
        let test = self.test(scope, condition)?;
        if let Some(holds) = self.terms.as_bool(test.term) {
            let [taken, other] = if holds { branches } else { [branches[1], branches[0]] };
            let taken = self.value(scope, taken)?;
            if let Value::Term(failure) = taken
                && self.is_untyped_failure(failure)
                && let Ok(other) = self.term(scope, other)
            {
                return Ok(self.widen(failure, &self.ty(other))?.into());
            }
            return match (&taken, self.ruled_out(&test, |this| this.value(scope, other))?) {
                (&Value::Term(taken), Some(Value::Term(other))) => Ok(self.as_wide_as(taken, other)?.into()),
                _ => Ok(taken),
            };
        }
        let fails = self.not(test.term);
        let a = self.assuming(test.term, |this| this.term(scope, branches[0]))?;
        let b = self.assuming(fails, |this| this.term(scope, branches[1]))?;
        self.check_alike("branches of this `if`", &[(a, branches[0].span), (b, branches[1].span)])?;
        Ok(self.choose(test.term, a, b)?.into())
    }

    /// A number, widened as it would be if `other` could take its place.
    fn as_wide_as(&mut self, term: TermId, other: TermId) -> Outcome<TermId> {
        match widest(self.terms.ty(term), self.terms.ty(other)).filter(is_number) {
            Some(ty) => self.widen(term, &ty),
            None => Ok(term),
        }
    }

    /// Checks that terms share a type, and points at two that do not.
    pub(super) fn check_alike(&self, what: &str, parts: &[(TermId, Span)]) -> Outcome<()> {
        let terms: Vec<_> = parts.iter().map(|&(term, _)| term).collect();
        let Err((_, position)) = self.common_type(&terms) else { return Ok(()) };
        let (odd, odd_span) = parts[position];
        let clashes = |&&(term, _): &&(TermId, Span)| widest(self.terms.ty(term), self.terms.ty(odd)).is_none();
        let (other, other_span) = *parts.iter().find(clashes).unwrap_or(&parts[0]);
        let described = |term| format!("this has type {}", shown(self.terms.ty(term)));
        let error = Diagnostic::error(format!("the {what} have different types"))
            .label(self.place(odd_span), described(odd))
            .secondary(self.place(other_span), described(other));
        Err(error.help("to mix types, tag each one, as in `@number(1)` and `@word(\"a\")`").into())
    }

    pub(super) fn coalesce(&mut self, scope: &Scope, value: &Expr, default: &Expr) -> Outcome<TermId> {
        let optional = self.term(scope, value)?;
        let (present, payload) = self.open_optional(optional);
        let absent = self.not(present);
        let fallback = self.assuming(absent, |this| this.term(scope, default))?;
        if payload == optional {
            return self.as_wide_as(payload, fallback);
        }
        self.check_alike("two sides of `??`", &[(payload, value.span), (fallback, default.span)]).map_err(
            |mut stop| {
                stop.diagnostic.help =
                    Some("the default stands in for the missing value, so it needs that type".into());
                stop
            },
        )?;
        self.choose(present, payload, fallback)
    }

    pub(super) fn matching(&mut self, scope: &Scope, subject: &Expr, arms: &[Arm]) -> Outcome<TermId> {
        let variant = self.term(scope, subject)?;
        self.at(subject.span, |this| this.require_present(variant))?;
        let tags = match self.ty(variant) {
            Type::Variant(tags) => tags,
            Type::Never => return Ok(variant),
            _ => {
                return Err(self
                    .at(subject.span, |this| this.expected("a variant such as `@leaf(1)`", variant))
                    .into());
            }
        };
        let mut open: Vec<_> = (0..tags.len()).collect();
        let (mut tests, mut results) = (Vec::new(), Vec::new());
        for arm in arms {
            let fits = |&position: &usize| arm.tag.as_ref().is_none_or(|tag| tag.name == tags[position].0);
            // An arm that no value can reach has no payload to be typed with.
            let Some(position) = open.iter().copied().find(fits) else { continue };
            let covered: Vec<_> = open.extract_if(.., |position| fits(position)).collect();
            let covered: Vec<_> = covered.into_iter().map(|tag| self.terms.add(Op::HasTag(tag), &[variant])).collect();
            let test = self.combine_all(&rw_ir::Monoid::Any, &covered);
            let mut inner = scope.clone();
            if let Some(pattern) = &arm.payload {
                let payload = self.terms.add(Op::Payload(position), &[variant]);
                self.bind(&mut inner, pattern, payload.into())?;
            }
            tests.push(test);
            results.push((self.assuming(test, |this| this.term(&inner, &arm.body))?, arm.body.span));
        }
        if let Some(&missing) = open.first() {
            let (tag, payload) = &tags[missing];
            let written = arms.iter().filter_map(|arm| arm.tag.as_ref()).map(|tag| &*tag.name);
            let strays = written.filter(|&name| tags.iter().all(|(tag, _)| &**tag != name));
            let slip = strays.into_iter().find(|stray| did_you_mean(stray, [&**tag]).is_some());
            let pattern = if payload.is_unit() { "" } else { "(x)" };
            let error = Diagnostic::error(format!("this `match` does not cover `@{tag}`"))
                .label(self.place(subject.span), format!("this may be {}", shown(self.terms.ty(variant))))
                .help(format!("add the arm `@{tag}{pattern} => …`, or `_ => …` for all the others"))
                .maybe_help(slip.map(|slip| format!("did you mean `@{tag}` in the arm for `@{slip}`?")));
            return Err(error.into());
        }
        self.check_alike("arms of this `match`", &results)?;
        let results: Vec<_> = results.into_iter().map(|(term, _)| term).collect();
        let mut results = self.unify(&results, "the arms")?;
        let last = results.pop().unwrap_or(variant);
        results.into_iter().zip(tests).try_rfold(last, |rest, (result, test)| self.choose(test, result, rest))
    }
}
