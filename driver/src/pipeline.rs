//! The phases from source text to a result, in order.

use std::{panic, thread};

use rw_data::Tables;
use rw_data::output::{self, Format};
use rw_ir::{Estimator, Program, Type, Value};
use rw_rewrites::Report;
use rw_syntax::Sources;

use crate::host::Files;
use crate::timings::Stopwatch;
use crate::{Backend, Blame, Error, Explanation, Options, Source, Timings};

/// Every phase recurses over terms. Only the pages that are touched take memory.
const STACK_BYTES: usize = 512 << 20;
/// The interpreter does about this much estimated work in the time that LLVM takes for a small plan.
const WORK_WORTH_COMPILING: f64 = 1e6;

#[derive(Clone, Debug)]
pub struct Outcome {
    pub value: Value,
    pub ty: Type,
    pub timings: Timings,
}

impl Outcome {
    /// The value as text, ending in a newline.
    pub fn render(&self, format: Format) -> String {
        output::render(&self.value, &self.ty, format)
    }
}

/// Checks a program against the schemas of its tables, and gives the type of its result.
pub fn check(source: &Source, options: &Options) -> Result<Type, Error> {
    on_big_stack(|| Ok(elaborate(source, options)?.0.result_type().clone()))
}

/// Plans a program without running it, and records how.
pub fn explain(source: &Source, options: &Options) -> Result<Explanation, Error> {
    on_big_stack(|| {
        let (program, tables, _) = elaborate(source, options)?;
        let (plan, report) = optimise(program, &tables, options, &rw_rewrites::Options { record_steps: true });
        let layout = match options.backend {
            Backend::Interpreter => Vec::new(),
            _ => rw_lower::lower(&plan, &tables).decisions,
        };
        Ok(Explanation::new(&plan, report, layout))
    })
}

pub fn run(source: &Source, options: &Options) -> Result<Outcome, Error> {
    on_big_stack(|| {
        let mut stopwatch = Stopwatch::start();
        let (program, tables, sources) = elaborate(source, options)?;
        let (plan, _) = optimise(program, &tables, options, &rw_rewrites::Options::default());
        let is_compiled = match options.backend {
            Backend::Auto => Estimator::new(&tables).work(&plan.terms, plan.root) > WORK_WORTH_COMPILING,
            named => named == Backend::Llvm,
        };
        let optimize = stopwatch.lap(&tables);

        let compiled = is_compiled.then(|| rw_backend_llvm::compile(&rw_lower::lower(&plan, &tables))).transpose()?;
        let codegen = stopwatch.lap(&tables);

        let inputs = tables.load(plan.columns())?;
        let result = match &compiled {
            Some(compiled) => compiled.run(&inputs, options.threads.get()),
            None => rw_interp::run(&plan, &inputs),
        };
        let execute = stopwatch.lap(&tables) + tables.spent().statistics.as_secs_f64();

        let timings = Timings { load: tables.spent().decoding.as_secs_f64(), optimize, codegen, execute };
        let value = result.map_err(|failure| Error::stopped(&failure, sources))?;
        Ok(Outcome { value, ty: plan.result_type().clone(), timings })
    })
}

/// The typed program, the tables that it has opened, and the files that it came from.
fn elaborate(source: &Source, options: &Options) -> Result<(Program, Tables, Sources), Error> {
    let mut tables = Tables::new(options.locations.clone(), options.nulls.clone(), options.threads)?;
    let mut sources = Sources::new();
    let main = sources.add(&*source.name, &*source.text);
    let program =
        match rw_syntax::elaborate(&mut sources, main, &mut Files::new(&mut tables, options.seed), &options.params) {
            Ok(program) => program,
            Err(error) => return Err(Error::rejected(error, sources)),
        };
    let is_declared = |name: &str| program.terms.schemas().iter().any(|schema| *schema.name == *name);
    if let Some((name, _)) = options.locations.files.iter().find(|(name, _)| !is_declared(name)) {
        let nearest = rw_syntax::did_you_mean(name, program.terms.schemas().iter().map(|schema| &*schema.name));
        return Err(Error::new(
            Blame::Call,
            format!("a file is given for `{name}`, but the program has no such table"),
            nearest,
        ));
    }
    Ok((program, tables, sources))
}

/// Gives a placed program, rewritten or not.
fn optimise(
    mut program: Program,
    tables: &Tables,
    options: &Options,
    rewriting: &rw_rewrites::Options,
) -> (Program, Report) {
    if options.rewrite {
        return rw_rewrites::optimise(program, tables, rewriting);
    }
    rw_ir::place(&mut program);
    (program, Report::default())
}

fn on_big_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    thread::scope(|scope| {
        let compiler = thread::Builder::new().name("compiler".into()).stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let compiler =
            compiler.map_err(|cause| Error::new(Blame::Program, format!("cannot start a thread: {cause}"), None))?;
        compiler.join().unwrap_or_else(|bug| panic::resume_unwind(bug))
    })
}
