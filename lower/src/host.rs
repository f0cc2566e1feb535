//! Runs a compiled program: hands it the columns, and takes back its result or its failure.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use rw_ir::{Column, ColumnId, Failure, Fault, Inputs, Name, Span, Storage, TableId, Type, Value, Values};
use rw_runtime::abi::{INTERRUPTED, Word};
use rw_runtime::{EntryPoint, Run, Texts, Watch};
use serde::{Deserialize, Serialize};

use crate::feed::{Scan, Streams};
use crate::form::Form;
use crate::read::Reader;

/// What a column with no rows points to, so that a load that was hoisted out of a loop over them is harmless.
static NO_ROWS: Word = 0;

/// A word that generated code finds in its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Input {
    Rows(TableId),
    Values(ColumnId, Storage),
    Valid(ColumnId),
}

impl Input {
    pub fn column(self) -> Option<ColumnId> {
        match self {
            Input::Rows(_) => None,
            Input::Values(column, _) | Input::Valid(column) => Some(column),
        }
    }
}

/// A place in generated code that can fail.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Site {
    pub fault: Fault,
    pub details: Vec<Type>,
    pub span: Span,
}

/// What the caller of a module's entry point must know.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interface {
    pub(crate) inputs: Vec<Input>,
    /// The literal texts, by id.
    pub(crate) texts: Vec<Name>,
    /// Site `n` is at position `n - 1`.
    pub(crate) sites: Vec<Site>,
    scans: Vec<Scan>,
    result: Type,
}

impl Interface {
    pub(crate) fn new(result: Type) -> Interface {
        Interface { inputs: Vec::new(), texts: vec!["".into()], sites: Vec::new(), scans: Vec::new(), result }
    }

    /// The number of a new scan. Those of a whole column are one, so that it is loaded once.
    pub(crate) fn scan(&mut self, inputs: Vec<Input>, is_whole: bool) -> usize {
        let scan = Scan { inputs, is_whole };
        self.scans.iter().position(|known| is_whole && *known == scan).unwrap_or_else(|| {
            self.scans.push(scan);
            self.scans.len() - 1
        })
    }

    /// Where in the source a run can fail.
    pub fn failure_spans(&self) -> impl Iterator<Item = Span> {
        self.sites.iter().map(|site| site.span)
    }
}

/// What machine code must run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cpu {
    /// This machine's, with all its features.
    Host,
    /// Any of this machine's architecture.
    Baseline,
}

/// Why a back end could not compile a module.
#[derive(Clone, Debug)]
pub struct CompileError(pub String);

impl fmt::Display for CompileError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for CompileError {}

/// A program in machine code, from either back end.
pub struct Compiled {
    interface: Interface,
    entry: EntryPoint,
    _code: Box<dyn Any>,
}

/// An input of one run.
enum Source<'data> {
    Word(Word),
    Text(&'data [i64], &'data str),
}

fn stopped(message: &str) -> Failure {
    Failure { fault: Fault::Stated { message: message.into(), help: None }, details: Vec::new(), span: Span::default() }
}

/// The failure of an operation that has no place in the source.
fn out_of_memory(operation: &str) -> Failure {
    Failure { fault: Fault::OutOfMemory, details: vec![Value::Text(operation.into())], span: Span::default() }
}

fn address_of<'data, T>(values: &'data [T], needed: usize) -> Option<Source<'data>> {
    let address =
        if values.is_empty() { (&raw const NO_ROWS).expose_provenance() } else { values.as_ptr().expose_provenance() };
    (values.len() >= needed).then_some(Source::Word(address as Word))
}

/// Gives `None` if a column is not as the program was compiled for.
fn source(input: Input, inputs: &dyn Inputs) -> Option<Source<'_>> {
    let column = match input {
        Input::Rows(table) => return Some(Source::Word(inputs.rows(table) as Word)),
        Input::Values(column, _) | Input::Valid(column) => column,
    };
    let (Column { values, valid }, rows) = (inputs.column(column), inputs.rows(column.table));
    match (input, values) {
        (Input::Valid(_), _) => address_of(valid?, rows.div_ceil(8)),
        (Input::Values(_, Storage::Bits), Values::Bits(bits)) => address_of(bits, rows.div_ceil(8)),
        (Input::Values(_, Storage::Int32), Values::Int32(values)) => address_of(values, rows),
        (Input::Values(_, Storage::Int64), Values::Int64(values)) => address_of(values, rows),
        (Input::Values(_, Storage::Real64), Values::Real64(values)) => address_of(values, rows),
        (Input::Values(_, Storage::Text), Values::Text { .. }) if rows == 0 => address_of::<Word>(&[], 0),
        (Input::Values(_, Storage::Text), Values::Text { offsets, text }) => {
            Some(Source::Text(offsets.get(..=rows)?, text))
        }
        _ => None,
    }
}

impl Compiled {
    /// # Safety
    /// `entry` is the entry point of the module that has this interface, and stays valid for as long as `code` lives.
    pub unsafe fn new(interface: Interface, entry: EntryPoint, code: Box<dyn Any>) -> Compiled {
        Compiled { interface, entry, _code: code }
    }

    /// The columns that must be loaded for a run. It streams the others that it reads.
    pub fn loaded_columns(&self) -> impl Iterator<Item = ColumnId> {
        self.interface.inputs.iter().filter_map(|input| input.column())
    }

    /// Runs it on this many threads, where 0 means one for each core.
    pub fn run(&self, inputs: &dyn Inputs, threads: usize) -> Result<Value, Failure> {
        self.run_watched(inputs, threads, &Watch::default())
    }

    /// Likewise, so that it can be interrupted, followed and measured.
    pub fn run_watched(&self, inputs: &dyn Inputs, threads: usize, watch: &Watch) -> Result<Value, Failure> {
        let sources: Option<Vec<_>> = self.interface.inputs.iter().map(|&input| source(input, inputs)).collect();
        let (sources, streams) = sources
            .zip(Streams::new(&self.interface.scans, inputs, &watch.memory))
            .ok_or_else(|| stopped("a column is not of the type that the program was compiled for"))?;
        let (interface, entry) = (&self.interface, self.entry);
        Run::on_threads(threads, || execute(interface, entry, &sources, streams, watch))
            .ok_or_else(|| stopped("the system cannot start this many threads"))?
    }
}

fn execute(
    interface: &Interface,
    entry: EntryPoint,
    sources: &[Source],
    streams: Streams,
    watch: &Watch,
) -> Result<Value, Failure> {
    let texts = Texts::new(&watch.memory);
    for text in &interface.texts {
        texts.intern(text);
    }
    let (mut words, mut encoded) = (Vec::new(), Vec::new());
    for source in sources {
        if watch.control.is_interrupted() {
            return Err(Failure::interruption());
        }
        words.push(match *source {
            Source::Word(word) => word,
            Source::Text(offsets, text) => {
                let ids =
                    texts.encode(offsets, text).ok_or_else(|| out_of_memory("loading the texts of the tables"))?;
                encoded.push_mut(ids).as_ptr().expose_provenance() as Word
            }
        });
    }
    let run = Run::new(texts, words, watch.clone()).fed_by(Arc::new(streams));
    let mut result = vec![0; Form::of(&interface.result).words().max(1)];
    // SAFETY: the inputs are those that the interface lists, with enough rows, and the result has room for its type.
    let (site, details) = run.with_context(|context| (unsafe { entry(context, result.as_mut_ptr()) }, context.details));
    if site == INTERRUPTED {
        return Err(Failure::interruption());
    }
    let mut reader = Reader::new(&run.texts, &watch.memory);
    let Some(Site { fault, details: types, span }) = (site as usize).checked_sub(1).map(|at| &interface.sites[at])
    else {
        // SAFETY: the program wrote a value of this type, whose blocks live as long as the run.
        let value = unsafe { reader.value(result.as_ptr(), &interface.result) };
        return value.ok_or_else(|| out_of_memory("reading the result out"));
    };
    // SAFETY: each detail is a scalar of one word.
    let details = details.iter().zip(types).filter_map(|(word, ty)| unsafe { reader.value(word, ty) }).collect();
    Err(Failure { fault: fault.clone(), details, span: *span })
}
