//! One program with its tables, and each phase that can be applied to it.

use std::path::Path;

use rw_data::{Shelf, Tables};
use rw_ir::{ColumnId, ColumnStatistics, Estimator, Failure, Fault, Program, Span, Statistics, TableId, TermId, Value};
use rw_lower::{Compiled, Cpu, Module};
use rw_proofs::{PlanCheck, check_plan};
use rw_rewrites::Report;
use rw_runtime::Watch;
use rw_syntax::{Sources, did_you_mean};

use crate::claims::Proved;
use crate::host::Files;
use crate::machine_code::{C, LLVM};
use crate::{Backend, Blame, Code, Error, Options, Source, claims};

/// The interpreter does about this much estimated work in the time that LLVM takes for a small plan.
const WORK_WORTH_COMPILING: f64 = 5e5;
/// A library's tables may be a sample, so its plan is made for a largest table of at least this many rows.
const LIBRARY_ROWS: u64 = 1_000_000;

/// A checked program. Use it within [`on_big_stack`](crate::on_big_stack).
pub struct Session<'a> {
    purpose: Purpose,
    options: &'a Options,
    sources: Sources,
    tables: Tables,
    program: Program,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Planning {
    AsWritten,
    Optimised,
    /// Optimised, with each step in the report.
    Recorded,
}

/// Which data the plan will meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The tables at hand.
    Run,
    /// Any with their columns and types.
    Library,
}

impl<'a> Session<'a> {
    /// Parses a program, opens the tables and modules that it names, and checks it against them.
    /// Its rules and inverses are proved.
    pub fn open(source: &Source, options: &'a Options) -> Result<Session<'a>, Error> {
        Session::open_for(Purpose::Run, source, options)
    }

    pub(crate) fn open_for(purpose: Purpose, source: &Source, options: &'a Options) -> Result<Session<'a>, Error> {
        let mut sources = Sources::new();
        let main = sources.add(&*source.name, &*source.text);
        let session = Session::elaborate(purpose, options, sources, &Shelf::default(), |sources, files| {
            rw_syntax::elaborate(sources, main, files, &options.params)
        })?;
        let tables: Vec<_> = session.program.terms.schemas().iter().map(|schema| &*schema.name).collect();
        check_table_names(&tables, options)?;
        session.check_disabled_names()?;
        session.check_doubts()?;
        session.with_claims_proved(&Proved::default())
    }

    /// Refuses a plan that needs a column which could be read in two ways, even if it is not to be run.
    fn check_doubts(&self) -> Result<(), Error> {
        let doubt_in = |program: &Program| program.columns().into_iter().find_map(|column| self.tables.doubt(column));
        let doubt = doubt_in(&self.program).and_then(|_| doubt_in(&self.plan(self.planning()).0));
        doubt.map_or(Ok(()), |doubt| Err(doubt.into()))
    }

    /// Its rules and inverses are still to be proved.
    pub(crate) fn elaborate(
        purpose: Purpose,
        options: &'a Options,
        mut sources: Sources,
        shelf: &Shelf,
        elaborate: impl FnOnce(&mut Sources, &mut Files) -> Result<Program, rw_syntax::Error>,
    ) -> Result<Session<'a>, Error> {
        let mut tables = Tables::new(options.locations.clone(), options.nulls.clone(), options.threads)?
            .sharing(shelf)
            .limited(options.memory_limit.0)
            .watched(&options.control);
        let outcome = elaborate(&mut sources, &mut Files::new(&mut tables, purpose, options.seed));
        Error::if_interrupted(&options.control)?;
        match outcome {
            Ok(program) => Ok(Session { purpose, options, sources, tables, program }),
            Err(error) => Err(Error::rejected(error, sources)),
        }
    }

    pub(crate) fn with_claims_proved(self, proved: &Proved) -> Result<Session<'a>, Error> {
        let unproved = claims::unproved(&self.program.terms, proved);
        if !unproved.is_empty() {
            return Err(Error::rejected(rw_syntax::Error::Program(unproved), self.sources));
        }
        Ok(self)
    }

    pub(crate) fn into_sources(self) -> Sources {
        self.sources
    }

    /// The planning that the options ask for.
    pub fn planning(&self) -> Planning {
        if self.options.rewrite { Planning::Optimised } else { Planning::AsWritten }
    }

    /// The plan as C for [`Backend::C`], and otherwise as LLVM IR.
    pub fn generated_code(&self, backend: Backend) -> Result<Code, Error> {
        let (generator, language) = if backend == Backend::C { (C, "C") } else { (LLVM, "LLVM IR") };
        let text = (generator.source)(&self.lower(&self.plan(self.planning()).0), Cpu::Host)?;
        Ok(Code { language: language.into(), text })
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn options(&self) -> &Options {
        self.options
    }

    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// Gives a placed program.
    pub fn plan(&self, planning: Planning) -> (Program, Report) {
        let mut program = self.program.clone();
        if planning == Planning::AsWritten {
            rw_ir::place(&mut program);
            return (program, Report::default());
        }
        let (record_steps, disabled) = (planning == Planning::Recorded, self.disabled_rules());
        let optimised =
            |program, disabled| rw_rewrites::optimise(program, self, &rw_rewrites::Options { record_steps, disabled });
        let best = optimised(program, disabled);
        if self.purpose == Purpose::Library || self.can_hold_what_cannot_stream(&best.0) {
            return best;
        }
        // The numbers of rows are of no use without the table, so the rows that pass a filter are copied instead.
        let disabled = self.disabled_rules().into_iter().chain(["keep_row_numbers".into()]).collect();
        Some(optimised(self.program.clone(), disabled))
            .filter(|(plan, _)| self.can_hold_what_cannot_stream(plan))
            .unwrap_or(best)
    }

    /// Checks the plan for the tables at hand, then the one for large tables if that differs. Each comes with its name.
    pub fn check_plans(mut self) -> Vec<(&'static str, PlanCheck)> {
        let (at_hand, _) = self.plan(Planning::Optimised);
        self.purpose = Purpose::Library;
        let (large, _) = self.plan(Planning::Optimised);
        let mut plans = vec![("the plan", &at_hand)];
        if rw_ir::print::program(&large) != rw_ir::print::program(&at_hand) {
            plans.push(("the plan for large tables", &large));
        }
        plans.into_iter().map(|(name, plan)| (name, check_plan(self.program.root, plan))).collect()
    }

    pub fn lower(&self, plan: &Program) -> Module {
        self.lower_measured(plan, &[])
    }

    fn lower_measured(&self, plan: &Program, measured: &[TermId]) -> Module {
        let streamed = if self.purpose == Purpose::Run { self.streaming(plan, true).columns } else { Vec::new() };
        rw_lower::lower_measured(plan, self, self.tuning(), measured, &streamed)
    }

    /// Gives `None` if the plan is to be interpreted.
    pub fn compile(&self, plan: &Program, backend: Backend) -> Result<Option<Compiled>, Error> {
        self.compile_measured(plan, backend, &[])
    }

    /// Likewise, with a meter for each of these loops.
    pub(crate) fn compile_measured(
        &self,
        plan: &Program,
        backend: Backend,
        measured: &[TermId],
    ) -> Result<Option<Compiled>, Error> {
        Error::if_interrupted(&self.options.control)?;
        let generator = match backend {
            Backend::Interpreter => return Ok(None),
            Backend::Auto
                if Estimator::new(&self.tables).work(&plan.terms, plan.root) < WORK_WORTH_COMPILING
                    && self.streaming(plan, true).columns.is_empty() =>
            {
                return Ok(None);
            }
            Backend::Auto | Backend::Llvm => LLVM,
            Backend::C => C,
        };
        let compiled = generator.compile(&self.lower_measured(plan, measured), self.options.cache.as_deref());
        Error::if_interrupted(&self.options.control)?;
        Ok(Some(compiled?))
    }

    /// Loads the columns that a plan reads, which may fail, and runs its compiled form or else interprets it.
    pub fn execute(&self, plan: &Program, compiled: Option<&Compiled>) -> Result<Result<Value, Failure>, Error> {
        self.execute_watched(plan, compiled, &self.watch(), &[])
    }

    /// What watches a run that has no meters.
    pub(crate) fn watch(&self) -> Watch {
        Watch { control: self.options.control.clone(), memory: self.tables.budget().clone(), ..Watch::default() }
    }

    /// Likewise, with a meter for each of these loops.
    pub(crate) fn execute_watched(
        &self,
        plan: &Program,
        compiled: Option<&Compiled>,
        watch: &Watch,
        measured: &[TermId],
    ) -> Result<Result<Value, Failure>, Error> {
        let inputs = self.tables.load(compiled.map_or_else(|| plan.columns(), |code| code.loaded_columns().collect()));
        Error::if_interrupted(&watch.control)?;
        let outcome = match compiled {
            Some(compiled) => compiled.run_watched(&inputs?, self.options.threads.get(), watch),
            None => rw_interp::run_watched(plan, &inputs?, watch, measured),
        };
        watch.control.end();
        let stream_error = self.tables.take_stream_error();
        Error::if_interrupted(&watch.control)?;
        match (outcome, stream_error) {
            // A stream ends a run as an interruption does, so that no fallback hides its error.
            (Err(Failure { fault: Fault::Interrupted, .. }), Some(error)) => Err(error.into()),
            (outcome, _) => Ok(outcome),
        }
    }

    /// A failure, with its place in the source, and the rows and steps at which it came.
    pub fn diagnose(&self, failure: &Failure) -> Error {
        let (whereabouts, sources) = (self.whereabouts(failure), self.sources.clone());
        match (Error::if_interrupted(&self.options.control), whereabouts) {
            (Err(interruption), _) => interruption,
            (_, Some(whereabouts)) => Error::stopped_at(&whereabouts, sources),
            (_, None) => Error::stopped(failure, sources),
        }
    }

    /// As in `model.rw:3:14`. The folder is left out, since it means nothing on another machine.
    pub(crate) fn place(&self, span: Span) -> Option<String> {
        let before = self.sources.text(span.file).get(..span.start as usize).filter(|_| span.start < span.end)?;
        let (line, column) = (before.split('\n').count(), before.rsplit('\n').next()?.chars().count() + 1);
        Some(format!("{}:{line}:{column}", Path::new(self.sources.name(span.file)).file_name()?.display()))
    }

    /// The rows of a table for which the options assume nothing. A library's tables keep their proportions.
    fn expected_rows(&self, table: TableId) -> u64 {
        match (self.purpose, self.tables.row_count(table)) {
            (Purpose::Run, rows) => rows,
            (Purpose::Library, 0) => LIBRARY_ROWS,
            (Purpose::Library, rows) => {
                let all = (0..).map(TableId).take(self.program.terms.schemas().len());
                rows * LIBRARY_ROWS.div_ceil(all.map(|table| self.tables.row_count(table)).fold(rows, u64::max))
            }
        }
    }
}

/// The statistics of the tables, at the sizes that the options assume.
impl Statistics for Session<'_> {
    fn row_count(&self, table: TableId) -> u64 {
        let name = &*self.program.terms.schema(table).name;
        let assumed = self.options.assumed_rows.iter().rfind(|(own, _)| own == name);
        assumed.map_or_else(|| self.expected_rows(table), |&(_, rows)| rows)
    }

    /// A column whose values are all different is taken to stay so, and any other to have shown all its values.
    fn column_statistics(&self, column: ColumnId) -> ColumnStatistics {
        let seen = self.tables.column_statistics(column);
        let (rows, assumed) = (self.tables.row_count(column.table) as f64, self.row_count(column.table).max(1) as f64);
        ColumnStatistics { distinct: if seen.distinct >= rows { assumed } else { seen.distinct.min(assumed) }, ..seen }
    }
}

/// An option for a table that is not there would otherwise be ignored, and a slip in its name go unseen.
pub(crate) fn check_table_names(tables: &[&str], options: &Options) -> Result<(), Error> {
    let declared = || tables.iter().copied();
    let with_files = options.locations.files.iter().map(|(name, _)| name);
    let with_settings = options.locations.settings.iter().filter_map(|(name, _)| name.as_ref());
    let mut named = with_files.chain(with_settings).chain(options.assumed_rows.iter().map(|(name, _)| name));
    match named.find(|name| !declared().any(|table| table == *name)) {
        Some(name) => {
            let message = format!("an option names the table `{name}`, which the program does not declare");
            Err(Error::new(Blame::Call, message, did_you_mean(name, declared())))
        }
        None => Ok(()),
    }
}
