//! Terms in rw's own syntax, with the user's names. The text is for people: it leaves out what is long or never runs.

mod loops;
mod operators;
mod rows;

use pretty::RcDoc;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Mark, Op, Program, TermId, Terms, Var};
use rows::Rows;

type Doc = RcDoc<'static>;

const WIDTH: usize = 110;
const EXCERPT_WIDTH: usize = 100;
/// The operators shown of one term, in a line and in an excerpt.
const TERM_BUDGET: usize = 60;
const EXCERPT_BUDGET: usize = 160;
/// The elements shown of one list.
const ELEMENTS_SHOWN: usize = 6;

/// A real as the language writes it.
pub fn real(value: f64) -> String {
    if value.is_nan() { "nan".into() } else { format!("{value:?}") }
}

/// One line for a term of the graph. Parts that the user named are shown by name.
pub fn term(terms: &Terms, term: TermId) -> String {
    let mut printer = Printer::new(terms, Some(term), TERM_BUDGET);
    printer.rows = Rows::new(terms, Joins::ByName);
    printer.expression(term).pretty(usize::MAX / 2).to_string()
}

/// A term's own operator, with only the operands that are leaves.
pub fn operator(terms: &Terms, term: TermId) -> String {
    match terms.op(term) {
        Op::Mark(mark @ (Mark::Atom | Mark::Polynomial)) => format!("{mark:?}").to_lowercase(),
        _ => Printer::new(terms, Some(term), 1).expression(term).pretty(usize::MAX / 2).to_string(),
    }
}

/// How the clauses of a join that the user has named are shown.
#[derive(Clone, Copy, PartialEq)]
pub enum Joins {
    /// As in `for x in Q`.
    ByName,
    WrittenOut,
}

pub struct Excerpt {
    pub text: String,
    /// The parts that are shown by name.
    pub named: Vec<TermId>,
}

/// Some lines for a part of an unplaced program, in the names that the loops around it give.
pub fn excerpt(terms: &Terms, part: TermId, program: TermId, joins: Joins) -> Excerpt {
    let mut printer = Printer::new(terms, Some(part), EXCERPT_BUDGET);
    printer.rows = Rows::new(terms, joins);
    for binder in binders_around(terms, part, program) {
        printer.enter(binder);
    }
    printer.budget = EXCERPT_BUDGET;
    printer.named.clear();
    Excerpt { text: printer.expression(part).pretty(EXCERPT_WIDTH).to_string(), named: printer.named }
}

/// The head of a loop, as in `for i in range(10)`.
pub fn loop_head(terms: &Terms, var: Var) -> String {
    let Some(count) = terms.bound_of(var) else { return "while …".into() };
    let mut printer = Printer::new(terms, Some(count), TERM_BUDGET);
    printer.range(var, count).pretty(usize::MAX / 2).to_string()
}

/// The binders on one way from a program to a part of it, outermost first.
fn binders_around(terms: &Terms, part: TermId, program: TermId) -> Vec<TermId> {
    let mut towards = FxHashMap::from_iter([(part, part)]);
    for term in terms.reachable_through(program, |term| term > part) {
        if let Some(&next) = terms.args(term).iter().find(|arg| towards.contains_key(arg)) {
            towards.insert(term, next);
        }
    }
    let way = std::iter::successors(Some(program), |term| towards.get(term).copied()).take_while(|&term| term != part);
    let binds = |&term: &TermId| terms.op(term).binders().iter().any(|&(var, _)| terms.mentions(part, var));
    let mut around: Vec<_> = way.filter(binds).collect();
    // An inner binder of the same variables hides an outer one.
    let all = around.clone();
    around.retain(|&outer| {
        !all.iter().any(|&inner| inner < outer && terms.op(inner).binders() == terms.op(outer).binders())
    });
    around
}

/// A placed program.
pub fn program(program: &Program) -> String {
    Printer::new(&program.terms, None, usize::MAX).statements(program.root).pretty(WIDTH).to_string()
}

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Grip {
    Open,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Coalesce,
    Sign,
    Power,
    Atom,
}

struct Printer<'a> {
    terms: &'a Terms,
    /// The term being shown, if its named parts are to be abbreviated.
    subject: Option<TermId>,
    budget: usize,
    names: FxHashMap<Var, String>,
    taken: FxHashSet<String>,
    /// The variables that those in scope were written as.
    written: FxHashMap<Var, Var>,
    /// The names that inner binders hide, innermost last.
    hidden: Vec<(Var, String)>,
    rows: Rows,
    named: Vec<TermId>,
}

impl<'a> Printer<'a> {
    fn new(terms: &'a Terms, subject: Option<TermId>, budget: usize) -> Self {
        let taken = terms.schemas().iter().map(|schema| schema.name.to_string()).collect();
        let (names, written, hidden, rows, named) = Default::default();
        Printer { terms, subject, budget, names, taken, written, hidden, rows, named }
    }

    fn name(&mut self, var: Var) -> String {
        if let Some(name) = self.names.get(&var) {
            return name.clone();
        }
        self.call_by(var, self.terms.var_name(self.as_written(var)))
    }

    fn as_written(&self, var: Var) -> Var {
        self.written.get(&var).copied().unwrap_or(var)
    }

    /// Starts the scope of a binder's variables.
    fn bind(&mut self, binder: TermId) {
        for (position, (var, _)) in self.terms.op(binder).binders().into_iter().enumerate() {
            self.hidden.extend(self.names.remove(&var).map(|name| (var, name)));
            self.written.insert(var, self.terms.written_variable(binder, position));
        }
    }

    /// Gives a variable this name, with a number if it is taken.
    fn call_by(&mut self, var: Var, base: &str) -> String {
        let numbered = (2..).map(|number| format!("{base}{number}"));
        let name = std::iter::once(base.to_owned()).chain(numbered).find(|name| !self.taken.contains(name));
        let name = name.unwrap_or_default();
        self.taken.insert(name.clone());
        self.names.insert(var, name.clone());
        name
    }

    /// Frees the names of variables whose scope has ended.
    fn release(&mut self, vars: impl IntoIterator<Item = Var>) {
        for var in vars {
            self.rows.forget(var);
            if let Some(name) = self.names.remove(&var) {
                self.taken.remove(&name);
            }
            let outer = self.hidden.iter().rposition(|(own, _)| *own == var);
            self.names.extend(outer.map(|at| self.hidden.remove(at)));
        }
    }

    fn expression(&mut self, term: TermId) -> Doc {
        self.operand(term, Grip::Open)
    }

    fn operand(&mut self, term: TermId, least: Grip) -> Doc {
        let (doc, grip) = self.gripped(term);
        if grip < least { text("(").append(doc.nest(1)).append(")") } else { doc }
    }

    fn gripped(&mut self, term: TermId) -> (Doc, Grip) {
        let is_part = self.subject.is_some_and(|subject| subject != term);
        // An element of a named list has no loop of its own, and a name that it was given elsewhere would mislead.
        let has_loop = self.terms.loops(term) && !matches!(self.terms.op(term), Op::At | Op::Index);
        if let Some(name) = self.terms.term_name(term).filter(|_| is_part && has_loop) {
            self.named.extend((!self.named.contains(&term)).then_some(term));
            return (text(name.as_ref()), Grip::Atom);
        }
        if let Some(read) = self.read_of_row(term) {
            return (text(read), Grip::Atom);
        }
        if self.budget == 0 && !self.terms.args(term).is_empty() {
            return (text("…"), Grip::Atom);
        }
        self.budget = self.budget.saturating_sub(1);
        self.operator(term)
    }

    fn expressions(&mut self, terms: &[TermId]) -> Vec<Doc> {
        terms.iter().map(|&term| self.expression(term)).collect()
    }

    fn call(&mut self, function: &str, args: &[TermId]) -> Doc {
        listed(&format!("{function}("), self.expressions(args), ")")
    }
}

fn text(content: impl Into<String>) -> Doc {
    RcDoc::text(content.into())
}

/// On one line if it fits, and else indented between the brackets.
fn bracketed(open: &str, content: Doc, close: &str) -> Doc {
    text(open).append(RcDoc::line_().append(content).nest(2)).append(RcDoc::line_()).append(text(close)).group()
}

fn listed(open: &str, items: Vec<Doc>, close: &str) -> Doc {
    bracketed(open, RcDoc::intersperse(items, text(",").append(RcDoc::line())), close)
}

/// A short list reads better on a line that is too long than with a line for each element.
fn unbroken_if_short(doc: Doc) -> Doc {
    let line = doc.pretty(usize::MAX / 2).to_string();
    if line.len() <= WIDTH / 2 { text(line) } else { doc }
}

fn is_word(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric()) && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn field_name(name: &str) -> String {
    if is_word(name) { name.into() } else { format!("{name:?}") }
}

fn selector(name: &str) -> String {
    if is_word(name) { format!(".{name}") } else { format!("[{name:?}]") }
}
