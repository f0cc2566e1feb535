//! The phases from source text to a result, in order.

use std::{io, panic, thread};

use rw_data::output::{self, Format};
use rw_ir::{Type, Value};
use rw_syntax::STACK_BYTES;

use crate::timings::Stopwatch;
use crate::{Error, Explanation, Options, Session, Source, Timings};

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

pub fn run(source: &Source, options: &Options) -> Result<Outcome, Error> {
    on_big_stack(|| {
        let stopwatch = Stopwatch::start();
        Session::open(source, options)?.run(stopwatch)
    })?
}

impl Session<'_> {
    /// The stopwatch was started before the session was opened.
    pub(crate) fn run(&self, mut stopwatch: Stopwatch) -> Result<Outcome, Error> {
        let tables = self.tables();
        let (plan, _) = self.plan(self.planning());
        let optimize = stopwatch.lap(tables);

        let compiled = self.compile(&plan, self.options().backend)?;
        let codegen = stopwatch.lap(tables);

        let value = self.execute(&plan, compiled.as_ref())?.map_err(|failure| self.diagnose(&failure))?;
        let timings = stopwatch.finish(tables, optimize, codegen);
        Ok(Outcome { value, ty: plan.result_type().clone(), timings })
    }
}

/// Checks a program against the schemas of its tables, and gives the type of its result.
pub fn check(source: &Source, options: &Options) -> Result<Type, Error> {
    on_big_stack(|| Ok(Session::open(source, options)?.program().result_type().clone()))?
}

/// Plans a program without running it, and records how.
pub fn explain(source: &Source, options: &Options) -> Result<Explanation, Error> {
    on_big_stack(|| Ok(Session::open(source, options)?.explain()))?
}

/// Does some work on a thread with the stack that a [`Session`] needs, since every phase recurses over terms.
pub fn on_big_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    rw_runtime::fit_allocator_to_cap();
    thread::scope(|scope| {
        let compiler =
            thread::Builder::new().name("compiler".into()).stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        Ok(compiler.join().unwrap_or_else(|bug| panic::resume_unwind(bug)))
    })
}
