//! Comprehensions, loops and `let`s.

use pretty::RcDoc;

use super::{Doc, Printer, bracketed, text};
use crate::{Clause, Extent, Monoid, Op, TermId, Var};

impl Printer<'_> {
    pub(super) fn binder(&mut self, term: TermId) -> Doc {
        match self.terms.op(term) {
            Op::Build(..) => self.comprehension(None, term),
            Op::Fold(monoid, _) => self.comprehension(Some(monoid), term),
            _ => block("do", self.statements(term)),
        }
    }

    /// A term as the statements of a block.
    pub(super) fn statements(&mut self, mut term: TermId) -> Doc {
        let (mut lines, mut bound) = (Vec::new(), Vec::new());
        while let (&Op::Let { var, .. }, &[value, body]) = self.terms.view(term) {
            lines.extend(self.binding(var, value));
            bound.push(var);
            term = body;
        }
        if matches!(self.terms.op(term), Op::Loop { .. } | Op::While { .. }) {
            self.bind(term);
        }
        match self.terms.view(term) {
            (&Op::Loop { index, state }, &[count, initial, next]) => {
                lines.extend(self.repetition(state, initial, |printer| printer.range(index, count), next));
                bound.extend([index, state]);
            }
            (&Op::While { index, state }, &[initial, condition, next]) => {
                let head = |printer: &mut Self| text("while ").append(printer.expression(condition));
                lines.extend(self.repetition(state, initial, head, next));
                bound.extend([index, state]);
            }
            _ => lines.push(self.expression(term)),
        }
        self.release(bound);
        RcDoc::intersperse(lines, separator())
    }

    fn repetition(
        &mut self,
        state: Var,
        initial: TermId,
        head: impl FnOnce(&mut Self) -> Doc,
        next: TermId,
    ) -> [Doc; 3] {
        let initial = self.expression(initial);
        let name = self.name(state);
        let head = head(self);
        let step = text(format!("{name} = ")).append(self.expression(next));
        [text(format!("var {name} = ")).append(initial), head.append(block("", step)), text(name)]
    }

    /// A cell reads better in place than under a name.
    fn binding(&mut self, var: Var, value: TermId) -> Option<Doc> {
        if let (Op::Cell(_), &[row]) = self.terms.view(value)
            && self.terms.as_var(row).is_some()
        {
            let cell = self.expression(value).pretty(usize::MAX / 2).to_string();
            self.names.insert(var, cell);
            return None;
        }
        Some(text(format!("let {} = ", self.name(var))).append(self.expression(value)))
    }

    pub(super) fn range(&mut self, var: Var, count: TermId) -> Doc {
        let source = match self.terms.op(count) {
            Op::Rows(table) => text(self.terms.schema(*table).name.as_ref()),
            _ => self.call("range", &[count]),
        };
        text(format!("for {} in ", self.name(var))).append(source)
    }

    /// Starts the scope of a binder's variables, and gives its clauses.
    pub(super) fn enter(&mut self, binder: TermId) -> Vec<Doc> {
        self.bind(binder);
        let clauses = match self.terms.view(binder) {
            (&Op::Build(var, _), args) => vec![(Clause::For(var), args[0])],
            _ => self.terms.comprehension(binder).map(|fold| fold.clauses).unwrap_or_default(),
        };
        let (mut docs, mut rest) = (Vec::new(), &clauses[..]);
        while let Some((&(clause, operand), after)) = rest.split_first() {
            if let Some((doc, after)) = self.over_join(binder, rest) {
                docs.push(doc);
                rest = after;
                continue;
            }
            docs.push(match clause {
                Clause::For(var) => self.over_list(binder, var, operand).unwrap_or_else(|| self.range(var, operand)),
                Clause::If => text("if ").append(self.expression(operand)),
            });
            rest = after;
        }
        docs
    }

    /// Placement takes a fold apart into nested terms, which read better as clauses again.
    fn comprehension(&mut self, monoid: Option<&Monoid>, whole: TermId) -> Doc {
        let terms = self.terms;
        let (mut clauses, mut bound, mut body) = (Vec::new(), Vec::new(), whole);
        loop {
            body = match terms.view(body) {
                (&Op::Let { var, .. }, &[value, rest]) => {
                    clauses.extend(self.binding(var, value));
                    bound.push(var);
                    rest
                }
                (Op::If, &[condition, rest, none]) if monoid.is_some_and(|monoid| terms.is_identity(monoid, none)) => {
                    clauses.push(text("if ").append(self.expression(condition)));
                    rest
                }
                (op, &[.., rest])
                    if body == whole
                        || (self.subject.is_none() && matches!(op, Op::Fold(own, _) if Some(own) == monoid)) =>
                {
                    clauses.extend(self.enter(body));
                    bound.extend(op.binders().into_iter().map(|(var, _)| var));
                    rest
                }
                _ => break,
            };
        }
        if let Op::Build(var, Extent::Keys(_)) = *terms.op(whole)
            && self.features(var).is_some()
        {
            clauses.insert(0, text(format!("{}: ", self.name(var))).append(self.expression(body)));
            self.release(bound);
            return bracketed("{", RcDoc::intersperse(clauses, RcDoc::line()), "}");
        }
        let (open, element, close) = match (monoid, terms.view(body)) {
            (None, _) => ("[".into(), body, "]"),
            (Some(Monoid::Concat), (Op::List(Extent::Any), &[element])) => ("[".into(), element, "]"),
            (Some(monoid), _) => (format!("{}(", reduction(monoid)), body, ")"),
        };
        clauses.insert(0, self.expression(element));
        self.release(bound);
        bracketed(&open, RcDoc::intersperse(clauses, RcDoc::line()), close)
    }
}

/// Ends a statement.
fn separator() -> Doc {
    RcDoc::hardline().flat_alt("; ")
}

fn block(head: &str, content: Doc) -> Doc {
    text(format!("{head} {{")).append(RcDoc::line().append(content).nest(2)).append(RcDoc::line()).append("}").group()
}

/// What the language calls a fold with this monoid.
pub(super) fn reduction(monoid: &Monoid) -> &'static str {
    match monoid {
        Monoid::Add => "sum",
        Monoid::Mul => "prod",
        Monoid::Any => "any",
        Monoid::All => "all",
        Monoid::Min => "min",
        Monoid::Max => "max",
        Monoid::MinBy => "argmin",
        Monoid::MaxBy => "argmax",
        Monoid::Concat => "concat",
        Monoid::Disjoint => "dict",
        Monoid::ByKey(inner) if **inner == Monoid::Concat => "group",
        Monoid::Each(inner) | Monoid::ByKey(inner) => reduction(inner),
        Monoid::Fields(fields) => {
            let first = fields.first().map_or("sum", reduction);
            if fields.iter().all(|field| reduction(field) == first) { first } else { "reduce_each" }
        }
    }
}
