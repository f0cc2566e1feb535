//! The state of one lowering.

use rustc_hash::FxHashMap;
use rw_ir::{ColumnId, Estimator, Program, Statistics, TermId, Terms, Var};
use rw_runtime::abi;

use crate::code::{Code, Constant, Effort, Expr, FunctionId, Label, Local, Statement, Ty};
use crate::dictionary::Table;
use crate::expr::int;
use crate::form::Form;
use crate::grouping::Grouping;
use crate::host::{Input, Interface};
use crate::streaming::Window;
use crate::val::Val;
use crate::variables::{Binding, Early};
use crate::{Decision, Module, Tuning};

pub(crate) struct Lowerer<'a> {
    pub terms: &'a Terms,
    pub estimator: Estimator<'a>,
    pub tuning: Tuning,
    /// The loop of each meter.
    pub measured: &'a [TermId],
    pub streamed: &'a [ColumnId],

    pub code: Code,
    pub interface: Interface,
    pub decisions: Vec<Decision>,
    pub constants: FxHashMap<Constant, usize>,
    pub inline_functions: FxHashMap<&'static str, FunctionId>,
    /// The variable of each of the interface's inputs.
    inputs: Vec<Local>,
    /// The first parameter of every function that is not pure.
    pub context: Local,
    pub labels: usize,
    pub draft: Draft,
    pub surroundings: Surroundings,

    pub bindings: FxHashMap<Var, Binding>,
    /// Terms that may yet be evaluated, or whose borrowed values are in use. Nothing that they read may be moved.
    pub pinned: Vec<TermId>,
    pub early: Vec<Early>,
    pub updating: FxHashMap<TermId, bool>,
    /// Dictionaries whose boxes were read before the enclosing loops.
    pub tables: Vec<(TermId, Table)>,
    /// What the open folds keep in registers, by the first variable of the part of the state that it stands for.
    pub groupings: FxHashMap<Local, Grouping>,
    pub ranks: FxHashMap<Local, Local>,
    /// The most steps that each short loop takes without a poll, by its index.
    pub unpolled: FxHashMap<Local, f64>,
    /// The variable of each open `Fold` or `Build`, and what it reads of streamed tables.
    pub windows: Vec<(Var, Vec<Window>)>,
}

/// The function being written.
pub(crate) struct Draft {
    pub effort: Effort,
    /// The innermost open body.
    pub body: Vec<Statement>,
    pub slots: Vec<(Local, usize)>,
    /// The references to release when the open bodies end.
    pub temporaries: Vec<Expr>,
    /// Where a failure goes, and the variable that takes its site. With none, it is returned.
    pub handler: Option<(Label, Local)>,
}

impl Draft {
    pub fn new(effort: Effort) -> Draft {
        Draft { effort, body: Vec::new(), slots: Vec::new(), temporaries: Vec::new(), handler: None }
    }
}

/// What encloses the term being lowered, across functions.
#[derive(Clone, Copy, Default)]
pub(crate) struct Surroundings {
    pub cold: bool,
    /// Whether a loop already keeps every thread busy.
    pub parallel: bool,
    /// Whether a `Fold` or `Build` repeats it.
    pub repeated: bool,
    /// Whether a loop of any kind does.
    pub looped: bool,
}

impl<'a> Lowerer<'a> {
    pub fn new(program: &'a Program, statistics: &'a dyn Statistics, tuning: Tuning) -> Self {
        Lowerer {
            terms: &program.terms,
            estimator: Estimator::new(statistics),
            tuning,
            measured: &[],
            streamed: &[],
            code: Code { names: vec!["context".into()], ..Code::default() },
            interface: Interface::new(program.result_type().clone()),
            decisions: Vec::new(),
            constants: FxHashMap::default(),
            inline_functions: FxHashMap::default(),
            inputs: Vec::new(),
            context: Local { id: 0, ty: Ty::Address },
            labels: 0,
            draft: Draft::new(Effort::Low),
            surroundings: Surroundings::default(),
            bindings: FxHashMap::default(),
            pinned: Vec::new(),
            early: Vec::new(),
            updating: FxHashMap::default(),
            tables: Vec::new(),
            groupings: FxHashMap::default(),
            ranks: FxHashMap::default(),
            unpolled: FxHashMap::default(),
            windows: Vec::new(),
        }
    }

    pub fn into_module(mut self, root: TermId) -> Module {
        let result = self.local("result", Ty::Address);
        let entry = self.function(Code::ENTRY.into(), Effort::Low, vec![self.context, result], |this| {
            let body = this.scope(|this| this.write(root, &Val::Stored(result.into(), this.form(root))));
            let words = Expr::from(this.context).offset(abi::CONTEXT_INPUTS).load(Ty::Address);
            let words = this.define("inputs", words);
            for (at, input) in this.inputs.clone().into_iter().enumerate() {
                this.emit(Statement::Define(input, words.offset(int(at)).load(input.ty)));
            }
            this.draft.body.extend(body);
            Expr::Int(0)
        });
        self.code.functions.push(entry);
        Module { code: self.code, interface: self.interface, decisions: self.decisions }
    }

    pub fn form(&self, term: TermId) -> Form {
        Form::of(self.terms.ty(term))
    }

    /// A row count, or the address of a column.
    pub fn input(&mut self, input: Input) -> Expr {
        if let Some(at) = self.interface.inputs.iter().position(|&known| known == input) {
            return self.inputs[at].into();
        }
        let local = self.input_local(input);
        self.interface.inputs.push(input);
        self.inputs.push(local);
        local.into()
    }

    pub fn input_local(&mut self, input: Input) -> Local {
        match input {
            Input::Rows(table) => self.local(&format!("{}_rows", self.terms.schema(table).name), Ty::Int),
            Input::Values(column, _) => self.local(&format!("{}_column", self.terms.column(column).name), Ty::Address),
            Input::Valid(column) => self.local(&format!("{}_valid", self.terms.column(column).name), Ty::Address),
        }
    }

    pub fn decide(&mut self, rule: &'static str, term: TermId, detail: String) {
        if !self.surroundings.cold {
            self.decisions.push(Decision { rule, term, detail });
        }
    }
}
