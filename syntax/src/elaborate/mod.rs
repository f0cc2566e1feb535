//! Syntax trees to the IR: functions are inlined, static values folded, and `var`s turned into loop state.
//!
//! Invariants: a term that is handed around has only fresh variables free, so terms mix without capture; operands are
//! checked before a node is made, so making it cannot panic; and `terms.span` is always a place in the user's text.

mod arithmetic;
mod branches;
mod builtins;
mod calls;
mod compare;
mod constants;
mod declarations;
mod dictionaries;
mod expression;
mod generator;
mod inputs;
mod laws;
mod limits;
mod lists;
mod lookup;
mod loops;
mod missing;
mod recovery;
mod scope;
mod statements;
mod stop;
mod unknown;
mod widen;

use rustc_hash::FxHashMap;
use rw_ir::{Clause, FileId, Program, Span, TermId, Terms, Var};

use crate::host::Nothing;
use crate::{Error, Host, Sources, ast, parse};
pub use builtins::public_names;
use constants::Constants;
use declarations::Declared;
pub use limits::STACK_BYTES;
use limits::{Budget, with_stack};
use missing::Guards;
use scope::{Scope, Value};
use stop::{Outcome, Stop};

/// The program in the file `main`. `params` are the `NAME` and `VALUE` of each `--set`.
///
/// The modules that it uses are added to `sources`, against which diagnostics and failures are rendered.
pub fn elaborate(
    sources: &mut Sources,
    main: FileId,
    host: &mut dyn Host,
    params: &[(String, String)],
) -> Result<Program, Error> {
    with_stack(|| {
        let module = parse(main, sources.text(main)).map_err(Error::Program)?;
        elaborate_module(sources, &module, host, params)
    })
}

/// Likewise, for statements that are already parsed. They may come from several of the `sources`.
pub fn elaborate_module(
    sources: &mut Sources,
    module: &ast::Module,
    host: &mut dyn Host,
    params: &[(String, String)],
) -> Result<Program, Error> {
    with_stack(|| {
        let mut elaborator = Elaborator::new(sources, host, params);
        let root = elaborator.program(module).map_err(|stop| stop.into_error())?;
        Ok(Program { terms: elaborator.terms, root })
    })
}

/// An arena with one law for each of these rules, which stand alone.
///
/// Unlike in a program, a right side may have parameters of its own, for whoever applies the rule to choose.
pub fn elaborate_laws<'r>(rules: impl IntoIterator<Item = &'r ast::Rule>) -> Result<Terms, Error> {
    with_stack(|| {
        let (mut sources, mut host) = (Sources::default(), Nothing);
        let mut elaborator = Elaborator::new(&mut sources, &mut host, &[]);
        for rule in rules {
            let law = elaborator.at(rule.name.span, |this| this.law(&Scope::default(), rule));
            elaborator.terms.laws.push(law.map_err(|stop| stop.into_error())?);
        }
        Ok(elaborator.terms)
    })
}

/// An arena with the inverses that a file of functions and inverses states.
pub fn elaborate_inverses(module: &ast::Module) -> Result<Terms, Error> {
    with_stack(|| {
        let (mut sources, mut host) = (Sources::default(), Nothing);
        let mut elaborator = Elaborator::new(&mut sources, &mut host, &[]);
        elaborator.statements(&mut Scope::default(), &module.statements, true).map_err(|stop| stop.into_error())?;
        Ok(elaborator.terms)
    })
}

struct Elaborator<'a> {
    terms: Terms,
    sources: &'a mut Sources,
    host: &'a mut dyn Host,
    params: &'a [(String, String)],
    declared: Declared,
    constants: Constants,
    guards: Guards,
    budget: Budget,
    /// A hash of the seed and of the calls that lead here.
    call_path: u64,
    /// The position of each enclosing generator and loop. With the call path, they make the key of a draw.
    positions: Vec<TermId>,
    /// How many of the enclosing loops are unrolled.
    unrolled: usize,
    /// How often `is_numeric` has been called, to tell the conditions that depend on it.
    type_tests: usize,
    /// The variables of rolled loops whose bodies might be well typed only element by element.
    uneven: Vec<Var>,
    /// The reads `x[f]` that turned ints into reals to keep the loop over `f` rolled.
    widened: FxHashMap<TermId, Var>,
    /// Collections that are either empty or of a known shape.
    shaped: FxHashMap<TermId, lists::Shaped>,
    /// The clause and the element that go through each list at each depth of loops.
    scans: FxHashMap<(TermId, usize), ((Clause, TermId), TermId)>,
}

impl<'a> Elaborator<'a> {
    fn new(sources: &'a mut Sources, host: &'a mut dyn Host, params: &'a [(String, String)]) -> Self {
        Elaborator {
            terms: Terms::default(),
            call_path: host.seed(),
            sources,
            host,
            params,
            declared: Declared::default(),
            constants: Constants::default(),
            guards: Guards::default(),
            budget: Budget::default(),
            positions: Vec::new(),
            unrolled: 0,
            type_tests: 0,
            uneven: Vec::new(),
            widened: FxHashMap::default(),
            shaped: FxHashMap::default(),
            scans: FxHashMap::default(),
        }
    }

    /// Where a place is reported: a place in the prelude stands for the call that led there.
    fn place(&self, span: Span) -> Span {
        if span.file == builtins::PRELUDE { self.terms.span } else { span }
    }

    /// Runs `work` so that its terms and errors belong to `span`.
    fn at<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        let inner = self.place(span);
        let outer = std::mem::replace(&mut self.terms.span, inner);
        let result = work(self);
        self.terms.span = outer;
        result
    }

    fn ty(&self, term: TermId) -> rw_ir::Type {
        self.terms.ty(term).clone()
    }
}
