//! Terms in rw's own syntax, with the user's names. The text is for people: it leaves out what is long or never runs.

mod loops;
mod operators;

use pretty::RcDoc;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Program, TermId, Terms, Var};

type Doc = RcDoc<'static>;

const WIDTH: usize = 110;
/// The operators shown of one term.
const TERM_BUDGET: usize = 60;
/// The elements shown of one list.
const ELEMENTS_SHOWN: usize = 6;

/// A real as the language writes it.
pub fn real(value: f64) -> String {
    if value.is_nan() { "nan".into() } else { format!("{value:?}") }
}

/// One line for a term of the graph. Parts that the user named are shown by name.
pub fn term(terms: &Terms, term: TermId) -> String {
    Printer::new(terms, Some(term), TERM_BUDGET).expression(term).pretty(usize::MAX / 2).to_string()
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
}

impl<'a> Printer<'a> {
    fn new(terms: &'a Terms, subject: Option<TermId>, budget: usize) -> Self {
        let taken = terms.schemas().iter().map(|schema| schema.name.to_string()).collect();
        Printer { terms, subject, budget, names: FxHashMap::default(), taken }
    }

    fn name(&mut self, var: Var) -> String {
        if let Some(name) = self.names.get(&var) {
            return name.clone();
        }
        let base = self.terms.var_name(var).to_string();
        let numbered = (2..).map(|number| format!("{base}{number}"));
        let name = std::iter::once(base.clone()).chain(numbered).find(|name| !self.taken.contains(name));
        let name = name.unwrap_or_default();
        self.taken.insert(name.clone());
        self.names.insert(var, name.clone());
        name
    }

    /// Frees the names of variables whose scope has ended.
    fn release(&mut self, vars: impl IntoIterator<Item = Var>) {
        for name in vars.into_iter().filter_map(|var| self.names.remove(&var)) {
            self.taken.remove(&name);
        }
    }

    fn expression(&mut self, term: TermId) -> Doc {
        self.operand(term, Grip::Open)
    }

    fn operand(&mut self, term: TermId, least: Grip) -> Doc {
        let is_part = self.subject.is_some_and(|subject| subject != term);
        if let Some(name) = self.terms.term_name(term).filter(|_| is_part && self.terms.loops(term)) {
            return text(name.as_ref());
        }
        if self.budget == 0 && !self.terms.args(term).is_empty() {
            return text("…");
        }
        self.budget = self.budget.saturating_sub(1);
        let (doc, grip) = self.operator(term);
        if grip < least { text("(").append(doc.nest(1)).append(")") } else { doc }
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

fn is_word(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric()) && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn field_name(name: &str) -> String {
    if is_word(name) { name.into() } else { format!("{name:?}") }
}

fn selector(name: &str) -> String {
    if is_word(name) { format!(".{name}") } else { format!("[{name:?}]") }
}
