//! Generators. A loop stays rolled unless its body can only be typed once per element.

use std::rc::Rc;

use rw_ir::{Clause, Extent, Monoid, Op, Prim, Span, TermId, Type};

use super::constants::has_text;
use super::dictionaries::is_dictionary;
use super::missing::has_optional;
use super::stop::Cause;
use super::widen::names_in;
use super::{Elaborator, Outcome, Scope, Value};
use crate::ast::{self, Expr, Generator, Pattern};

/// A generator with its clauses elaborated and its variables still free. Each reduction of it binds them.
pub struct Stream {
    nest: Nest,
    /// One for each copy of the element that unrolling has made.
    pub leaves: Vec<Leaf>,
}

pub struct Leaf {
    pub value: Value,
    pub span: Span,
    /// The element of each `for` clause.
    pub elements: Vec<Value>,
}

struct Nest {
    clauses: Vec<(Clause, TermId)>,
    inside: Inside,
}

enum Inside {
    Leaf(usize),
    Sequence(Vec<Nest>),
}

impl Nest {
    fn leaf(position: usize) -> Nest {
        Nest { clauses: Vec::new(), inside: Inside::Leaf(position) }
    }

    fn sequence(mut parts: Vec<Nest>) -> Nest {
        parts.retain(|part| !matches!(&part.inside, Inside::Sequence(inner) if inner.is_empty()));
        Nest { clauses: Vec::new(), inside: Inside::Sequence(parts) }
    }

    fn under(mut self, clauses: impl IntoIterator<Item = (Clause, TermId)>) -> Nest {
        self.clauses.splice(0..0, clauses);
        self
    }

    fn is_written_out(&self) -> bool {
        self.clauses.is_empty()
            && match &self.inside {
                Inside::Leaf(_) => true,
                Inside::Sequence(parts) => parts.iter().all(Nest::is_written_out),
            }
    }
}

impl Stream {
    pub fn written(values: impl IntoIterator<Item = (Value, Span)>) -> Stream {
        let leaves: Vec<_> =
            values.into_iter().map(|(value, span)| Leaf { value, span, elements: Vec::new() }).collect();
        Stream { nest: Nest::sequence((0..leaves.len()).map(Nest::leaf).collect()), leaves }
    }

    pub fn single(clauses: Vec<(Clause, TermId)>, element: TermId, span: Span) -> Stream {
        let leaves = vec![Leaf { value: element.into(), span, elements: Vec::new() }];
        Stream { nest: Nest::leaf(0).under(clauses), leaves }
    }

    /// Whether its elements are just its leaves.
    pub fn is_written_out(&self) -> bool {
        self.nest.is_written_out()
    }
}

/// How a loop is elaborated.
pub enum Iteration<T> {
    Rolled(T),
    Unrolled(Vec<Value>),
}

/// What the clauses of one generator share.
struct Expansion<'a> {
    element: &'a Expr,
    leaves: Vec<Leaf>,
    elements: Vec<Value>,
}

impl Elaborator<'_> {
    pub(super) fn generator(&mut self, scope: &Scope, generator: &Generator) -> Outcome<Stream> {
        let mut expansion = Expansion { element: &generator.element, leaves: Vec::new(), elements: Vec::new() };
        let nest = self.clauses(scope, &generator.clauses, &mut expansion)?;
        Ok(Stream { nest, leaves: expansion.leaves })
    }

    fn clauses(&mut self, scope: &Scope, clauses: &[ast::Clause], out: &mut Expansion) -> Outcome<Nest> {
        self.metered(|this| match clauses.split_first() {
            None => {
                let value = this.value(scope, out.element)?;
                let elements = out.elements.iter().map(|element| this.refine(element.clone())).collect();
                out.leaves.push(Leaf { value, span: this.place(out.element.span), elements });
                Ok(Nest::leaf(out.leaves.len() - 1))
            }
            Some((ast::Clause::Let(pattern, value), rest)) => {
                let (value, mut scope) = (this.value(scope, value)?, scope.clone());
                this.bind_named(&mut scope, pattern, value)?;
                this.clauses(&scope, rest, out)
            }
            Some((ast::Clause::If(condition), rest)) => this.filter(scope, condition, rest, out),
            Some((ast::Clause::For(pattern, source), rest)) => {
                let value = this.value(scope, source)?;
                this.for_clause(scope, pattern, (&value, source.span), rest, out)
            }
        })
    }

    fn filter(&mut self, scope: &Scope, condition: &Expr, rest: &[ast::Clause], out: &mut Expansion) -> Outcome<Nest> {
        let (test, made) = (self.test(scope, condition)?, out.leaves.len());
        let mut inside = |this: &mut Self| this.assuming(test.term, |this| this.clauses(scope, rest, out));
        // What no element passes still gives the result its type, if it has one.
        let nest = match self.terms.as_bool(test.term) {
            Some(false) => self.ruled_out(&test, inside)?,
            _ => Some(inside(self)?),
        };
        let Some(nest) = nest else {
            out.leaves.truncate(made);
            return Ok(Nest::sequence(Vec::new()));
        };
        Ok(nest.under(self.conjuncts(test.term).into_iter().map(|part| (Clause::If, part))))
    }

    fn for_clause(
        &mut self,
        scope: &Scope,
        pattern: &Pattern,
        source: (&Value, Span),
        rest: &[ast::Clause],
        out: &mut Expansion,
    ) -> Outcome<Nest> {
        let made = out.leaves.len();
        let elements = match self.iterate(source, |this, list| this.rolled_clause(scope, pattern, list, rest, out))? {
            Iteration::Rolled(nest) => return Ok(nest),
            Iteration::Unrolled(elements) => elements,
        };
        out.leaves.truncate(made);
        let parts = self.unroll(elements, |this, element| this.for_element(scope, pattern, element, rest, out))?;
        Ok(Nest::sequence(parts))
    }

    fn rolled_clause(
        &mut self,
        scope: &Scope,
        pattern: &Pattern,
        list: TermId,
        rest: &[ast::Clause],
        out: &mut Expansion,
    ) -> Outcome<Nest> {
        let (clause, element) = self.scan(list, index_name(pattern));
        let position = clause.0.variable().map_or(element, |var| self.terms.var(var));
        // A filter on a list of names is applied now, so that what is left is again a list of names.
        if let [ast::Clause::If(condition), after @ ..] = rest
            && self.is_closed(list)
            && has_text(self.terms.ty(element))
            && !has_optional(self.terms.ty(element))
        {
            let mut inner = scope.clone();
            self.bind(&mut inner, pattern, element.into())?;
            let test = self.in_loop(position, clause.1, |this| this.test(&inner, condition))?.term;
            let kept = Stream::single(vec![clause, (Clause::If, test)], element, self.terms.span);
            let kept = self.collect(&kept, &[element])?;
            let kept = self.fold(kept);
            if matches!(self.terms.op(kept), Op::List(_)) {
                return self.for_clause(scope, pattern, (&kept.into(), self.terms.span), after, out);
            }
        }
        let nest = self.in_loop(position, clause.1, |this| this.for_element(scope, pattern, element.into(), rest, out));
        Ok(nest?.under([clause]))
    }

    /// A clause over a list, and its element. Scans of one table at one depth are never in scope together, so they
    /// share a variable and a row. Otherwise a scan for each of many columns would take quadratic time to elaborate.
    fn scan(&mut self, list: TermId, name: &str) -> ((Clause, TermId), TermId) {
        let key = (list, self.positions.len());
        let scan = self.scans.get(&key).copied().unwrap_or_else(|| self.each(list, name));
        // A loop that may be unrolled is told from the others by the age of its variable.
        if self.terms.as_int(scan.0.1).is_none() {
            self.scans.insert(key, scan);
        }
        scan
    }

    fn for_element(
        &mut self,
        scope: &Scope,
        pattern: &Pattern,
        element: Value,
        rest: &[ast::Clause],
        out: &mut Expansion,
    ) -> Outcome<Nest> {
        let mut scope = scope.clone();
        self.bind(&mut scope, pattern, element.clone())?;
        out.elements.push(element);
        let nest = self.clauses(&scope, rest, out);
        out.elements.pop();
        nest
    }

    /// Tries a loop over a collection rolled. Gives its elements instead if the types demand it.
    pub(super) fn iterate<T>(
        &mut self,
        (source, span): (&Value, Span),
        rolled: impl FnOnce(&mut Self, TermId) -> Outcome<T>,
    ) -> Outcome<Iteration<T>> {
        if let Some(elements) = self.mixed_elements(source)? {
            return Ok(Iteration::Unrolled(elements));
        }
        let list = self.at(span, |this| this.iterable(source))?;
        if self.terms.ty(list).element() == Some(&Type::Never) {
            return Ok(Iteration::Unrolled(Vec::new()));
        }
        let first_own = self.terms.variable_count();
        let result = rolled(self, list);
        let is_uneven = self.uneven.extract_if(.., |var| var.index() >= first_own).count() > 0;
        let stop = match result {
            Ok(done) => return Ok(Iteration::Rolled(done)),
            Err(stop) => stop,
        };
        let helps = match stop.cause {
            Cause::Unroll(var) => var.index() >= first_own,
            Cause::Types => is_uneven,
            Cause::Text | Cause::Echo | Cause::Limit | Cause::Usage => false,
        };
        let count = self.length(list);
        let count = self.unrollable(count).filter(|_| helps).ok_or(stop)?;
        let element = |position| {
            let position = self.terms.int(position as i64);
            self.element(list, position).into()
        };
        Ok(Iteration::Unrolled((0..count).map(element).collect()))
    }

    /// The elements of a collection that cannot be a list, because they share no type.
    fn mixed_elements(&mut self, source: &Value) -> Outcome<Option<Vec<Value>>> {
        let parts = match source {
            Value::Stream(stream) if stream.is_written_out() && source.has_functions() => {
                return Ok(Some(stream.leaves.iter().map(|leaf| leaf.value.clone()).collect()));
            }
            Value::Stream(stream) if stream.is_written_out() => self.leaf_terms(stream)?,
            Value::Term(term) if matches!(self.terms.ty(*term), Type::Tuple(_)) => self.fields(*term),
            _ => return Ok(None),
        };
        Ok(self.common_type(&parts).is_err().then(|| parts.into_iter().map(Value::Term).collect()))
    }

    /// Runs `work` on the body of a rolled loop.
    pub(super) fn in_loop<T>(&mut self, position: TermId, count: TermId, work: impl FnOnce(&mut Self) -> T) -> T {
        let runs = self.is_positive(count);
        self.positions.push(position);
        let result = self.assuming(runs, work);
        self.positions.pop();
        result
    }

    pub(super) fn unroll<T>(
        &mut self,
        elements: Vec<Value>,
        mut body: impl FnMut(&mut Self, Value) -> Outcome<T>,
    ) -> Outcome<Vec<T>> {
        self.unrolled += 1;
        let step = |(position, element)| {
            self.positions.push(self.terms.int(position as i64));
            let result = self.metered(|this| body(this, element));
            self.positions.pop();
            result
        };
        let results = elements.into_iter().enumerate().map(step).collect();
        self.unrolled -= 1;
        results
    }

    /// The list that a `for` goes through: of a dictionary, its keys.
    pub(super) fn iterable(&mut self, source: &Value) -> Outcome<TermId> {
        let term = self.term_of(source)?;
        self.require_present(term)?;
        match self.ty(term) {
            ty if is_dictionary(&ty) => self.part_of_items(term, 0),
            Type::List(..) => Ok(self.fold(term)),
            Type::Never => Ok(self.empty_list(Type::Never)),
            Type::Tuple(_) => {
                let parts = self.fields(term);
                self.list_of(&parts)
            }
            // A dictionary whose values differ in type is a record.
            Type::Record(fields) => {
                let mut names = names_in(&fields);
                names.sort();
                Ok(self.text_list(&names))
            }
            ty => {
                let help = (ty == Type::Int).then_some("to count up to a number, use `range(n)`");
                Err(self.expected("a collection", term).maybe_help(help).into())
            }
        }
    }

    /// A generator, or the elements of a collection as one.
    pub(super) fn stream_of(&mut self, source: &Value) -> Outcome<Rc<Stream>> {
        if let Value::Stream(stream) = source {
            return Ok(stream.clone());
        }
        let list = self.iterable(source)?;
        if self.terms.ty(list).element() == Some(&Type::Never) {
            return Ok(Rc::new(Stream::written([])));
        }
        let (clause, element) = self.each(list, "x");
        Ok(Rc::new(Stream::single(vec![clause], element, self.terms.span)))
    }

    pub(super) fn leaf_terms(&mut self, stream: &Stream) -> Outcome<Vec<TermId>> {
        stream.leaves.iter().map(|leaf| self.at(leaf.span, |this| this.term_of(&leaf.value))).collect()
    }

    /// The list of a stream, with these terms for its leaves.
    pub(super) fn collect(&mut self, stream: &Stream, leaves: &[TermId]) -> Outcome<TermId> {
        if stream.is_written_out() || leaves.is_empty() {
            return self.list_of(leaves);
        }
        let leaves = self.elements_alike(leaves, "the elements of this list")?;
        if let (&[(Clause::For(var), _)], Inside::Leaf(_)) = (&stream.nest.clauses[..], &stream.nest.inside) {
            return self.close_build(var, leaves[0]);
        }
        let singles: Vec<_> = leaves.iter().map(|&leaf| self.terms.add(Op::List(Extent::Any), &[leaf])).collect();
        Ok(self.reduce(stream, &Monoid::Concat, &singles))
    }

    /// The fold of a stream, with these terms for its leaves. There is at least one, and the monoid combines them.
    pub(super) fn reduce(&mut self, stream: &Stream, monoid: &Monoid, leaves: &[TermId]) -> TermId {
        self.reduce_nest(&stream.nest, monoid, leaves)
    }

    fn reduce_nest(&mut self, nest: &Nest, monoid: &Monoid, leaves: &[TermId]) -> TermId {
        let body = match &nest.inside {
            Inside::Leaf(position) => leaves[*position],
            Inside::Sequence(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.reduce_nest(part, monoid, leaves)).collect();
                self.combine_all(monoid, &parts)
            }
        };
        if nest.clauses.iter().any(|(clause, _)| *clause != Clause::If) {
            return self.terms.fold(monoid.clone(), &nest.clauses, body);
        }
        let nothing = self.terms.identity(monoid, self.ty(body));
        nest.clauses.iter().rfold(body, |body, &(_, test)| self.terms.if_else(test, body, nothing))
    }

    /// One or more terms combined in order, as a balanced tree.
    pub(super) fn combine_all(&mut self, monoid: &Monoid, parts: &[TermId]) -> TermId {
        if let [only] = parts {
            return *only;
        }
        let (first, second) = parts.split_at(parts.len().div_ceil(2));
        let (a, b) = (self.combine_all(monoid, first), self.combine_all(monoid, second));
        match monoid {
            Monoid::Add => self.prim(Prim::Add, &[a, b]),
            Monoid::Mul => self.prim(Prim::Mul, &[a, b]),
            Monoid::Any => self.or(a, b),
            Monoid::All => self.and(a, b),
            _ => self.terms.add(Op::Combine(monoid.clone()), &[a, b]),
        }
    }

    /// How many elements a stream has.
    pub(super) fn count(&mut self, stream: &Stream) -> TermId {
        match (&stream.nest.clauses[..], &stream.nest.inside) {
            _ if stream.leaves.is_empty() => self.terms.int(0),
            (&[(Clause::For(_), count)], Inside::Leaf(_)) => count,
            _ => {
                let ones = vec![self.terms.int(1); stream.leaves.len()];
                let count = self.reduce(stream, &Monoid::Add, &ones);
                self.fold(count)
            }
        }
    }
}

pub fn index_name(pattern: &Pattern) -> &str {
    match &pattern.kind {
        ast::PatternKind::Name(name) => name,
        ast::PatternKind::Tuple(parts) => parts.first().map_or("i", index_name),
        ast::PatternKind::Wildcard => "i",
    }
}
