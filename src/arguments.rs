//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Arg, Args, Parser, ValueEnum};
use clap_complete::Shell;
use rw_driver::{ByteSize, Cpu, Locations, Options};

use crate::examples;
use crate::models::{Predict, Train};
use crate::reading::Reading;

const MOST_THREADS: usize = 1024;

/// Compiles analytics and machine learning, written as the mathematics reads, to fast machine code.
#[derive(Parser)]
#[command(name = "rw", version, after_help = examples::ALL)]
pub enum Command {
    /// Run a program, or a library from `rw compile`, and print its result
    #[command(after_help = examples::RUN)]
    Run(Run),
    /// Join tables, fit a model to them, and print a summary of it
    #[command(after_help = examples::TRAIN)]
    #[command(mut_arg("params", |set| set.help("A value for an option of the model, such as depth=6")))]
    Train(Train),
    /// Apply a model from `rw train` to each row of a table
    #[command(after_help = examples::PREDICT, mut_arg("params", |set| set.hide(true)))]
    Predict(Predict),
    /// Answer expressions and commands at a prompt, or from a script on standard input
    #[command(after_help = examples::REPL)]
    Repl(Repl),
    /// Check a program against its tables, and print the type of its result
    #[command(after_help = examples::CHECK)]
    Check(Check),
    /// Show how a program is optimised, step by step
    #[command(after_help = examples::EXPLAIN)]
    Explain(Explain),
    /// Compile a program to a library for C, which runs without rw
    #[command(after_help = examples::COMPILE)]
    Compile(Compile),
    /// Prove a program's rules and check its plan, or with no program prove the rules of rw itself
    #[command(after_help = examples::PROVE, mut_args(with_program_only))]
    Prove(Prove),
    /// Check rw itself, by comparing its optimiser and back ends with the interpreter on random programs
    #[command(after_help = examples::FUZZ)]
    Fuzz(Fuzz),
    /// Print the script with which a shell completes rw's commands and options
    #[command(after_help = examples::COMPLETIONS)]
    Completions { shell: Shell },
    /// The process in which `rw fuzz` runs its programs
    #[command(hide = true)]
    FuzzWorker,
}

#[derive(Args)]
pub struct Input {
    /// The folder that holds the tables, as NAME.csv, NAME.parquet and the like
    #[arg(long, value_name = "DIR", default_value = ".")]
    data: PathBuf,
    /// The file or folder for one table, or - for standard input
    #[arg(long = "table", value_name = "NAME=PATH", value_parser = assignment)]
    tables: Vec<(String, String)>,
    /// A value for a `param`
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    params: Vec<(String, String)>,
    /// Text that stands for a missing value in CSV and TSV files
    #[arg(long = "null", value_name = "TEXT", allow_negative_numbers = true)]
    nulls: Vec<String>,
    /// What every random draw is a function of
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many threads to use, which changes no result [default: one for each core]
    #[arg(long, value_name = "N", value_parser = thread_count)]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    reading: Reading,
    /// The most memory for tables and values, as in 500MB or 2GB [default: most of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = memory_size)]
    memory_limit: Option<ByteSize>,
}

#[derive(Args)]
pub struct Check {
    /// The program's file
    pub program: PathBuf,
    #[command(flatten)]
    pub input: Input,
}

#[derive(Args)]
pub struct Prove {
    /// The program's file
    pub program: Option<PathBuf>,
    #[command(flatten)]
    pub input: Input,
}

#[derive(Args)]
pub struct Planning {
    #[command(flatten)]
    input: Input,
    /// -O0 turns rewriting off
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 1, value_parser = clap::value_parser!(u8).range(0..=1))]
    level: u8,
    /// Leave out a rule or a stage, which changes no result
    #[arg(long = "disable", value_name = "NAME")]
    disabled: Vec<String>,
    /// Plan as if a table had this many rows, which changes no result
    #[arg(long, value_name = "NAME=N", value_parser = row_count)]
    assume_rows: Vec<(String, u64)>,
    /// What executes the plan
    #[arg(long, value_enum, default_value_t = Backend::Auto)]
    backend: Backend,
}

#[derive(Args)]
pub struct Running {
    #[command(flatten)]
    planning: Planning,
    /// Neither read nor write the compile cache, like RW_CACHE=off
    #[arg(long)]
    no_cache: bool,
}

#[derive(Args)]
pub struct Output {
    /// Write to this file, whole or not at all, instead of standard output
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    pub file: Option<PathBuf>,
}

#[derive(Args)]
pub struct Run {
    /// The program's file
    pub program: PathBuf,
    #[command(flatten)]
    pub running: Running,
    #[command(flatten)]
    pub results: Results,
}

#[derive(Args)]
pub struct Results {
    #[command(flatten)]
    pub output: Output,
    /// The form of the result [default: as the ending of -o says, or else table]
    #[arg(long, value_enum)]
    format: Option<ResultFormat>,
    /// End standard error with the seconds spent in each phase, as JSON
    #[arg(long)]
    pub timings: bool,
}

#[derive(Args)]
pub struct Repl {
    /// A program to load first
    pub program: Option<PathBuf>,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Args)]
pub struct Explain {
    /// The program's file
    pub program: PathBuf,
    #[command(flatten)]
    pub planning: Planning,
    #[command(flatten)]
    pub output: Output,
    /// The form of the explanation [default: as the ending of -o says, or else text]
    #[arg(long, value_enum)]
    format: Option<ExplanationFormat>,
    /// Also run the plan, and give the measured rows and times of its loops
    #[arg(long)]
    pub analyze: bool,
}

#[derive(Args)]
pub struct Compile {
    /// The program's file
    pub program: PathBuf,
    #[command(flatten)]
    pub planning: Planning,
    /// The file to write. For libNAME.so, the header is NAME.h and the function is NAME_run
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value_t = Emit::Lib)]
    emit: Emit,
    /// Generate code for any CPU of this architecture, instead of using all the features of this one
    #[arg(long)]
    portable: bool,
}

#[derive(Args)]
pub struct Fuzz {
    /// The seed of the first program; each of the others has the next
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// How many programs to try
    #[arg(long, value_name = "N", default_value_t = 1000)]
    pub programs: u64,
    /// Stop after this many faults
    #[arg(long, value_name = "N", default_value = "1")]
    pub findings: NonZeroUsize,
    /// How many programs to try at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = thread_count)]
    pub threads: Option<NonZeroUsize>,
    /// Write each fault as a test file in this folder, instead of printing it
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Backend {
    /// LLVM, unless the plan is too small to repay compiling
    Auto,
    /// Machine code for this CPU
    Llvm,
    /// C, compiled with `cc`, or with the command in the variable CC
    C,
    /// The reference interpreter
    Interp,
}

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    /// A shared library and its header
    Lib,
    /// An object file that holds the runtime too, and its header
    Object,
    /// The program alone, as LLVM IR or C
    Source,
}

#[derive(Clone, Copy, ValueEnum)]
enum ResultFormat {
    /// Aligned and rounded, for people
    Table,
    /// One JSON value, with every digit
    Json,
    /// A header and rows, with every digit
    Csv,
    /// The same, with tabs between the cells
    Tsv,
    /// A JSON object on each line
    Jsonl,
    /// A Parquet file
    Parquet,
    /// An Arrow IPC file
    Arrow,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ExplanationFormat {
    /// The join trees, the scans, what was hoisted, the layouts, and what was not optimised
    Summary,
    /// Also the steps and the plan
    Text,
    /// One JSON value, with every step
    Json,
    /// One page that needs no other file, with a stepper, charts and the generated code
    Html,
}

impl Input {
    pub fn options(&self) -> Options {
        let defaults = Options::default();
        let files = self.tables.iter().map(|(name, path)| (name.clone(), path.into())).collect();
        Options {
            locations: Locations { folder: self.data.clone(), files, settings: self.reading.settings() },
            nulls: self.nulls.clone(),
            params: self.params.clone(),
            seed: self.seed,
            threads: self.threads.unwrap_or(defaults.threads),
            memory_limit: self.memory_limit.unwrap_or(defaults.memory_limit),
            ..defaults
        }
    }
}

impl Planning {
    pub fn options(&self) -> Options {
        let backend = match self.backend {
            Backend::Auto => rw_driver::Backend::Auto,
            Backend::Llvm => rw_driver::Backend::Llvm,
            Backend::C => rw_driver::Backend::C,
            Backend::Interp => rw_driver::Backend::Interpreter,
        };
        let (assumed_rows, disabled) = (self.assume_rows.clone(), self.disabled.clone());
        Options { rewrite: self.level > 0, backend, assumed_rows, disabled, ..self.input.options() }
    }
}

impl Compile {
    pub fn emit(&self) -> rw_driver::Emit {
        match self.emit {
            Emit::Lib => rw_driver::Emit::Library,
            Emit::Object => rw_driver::Emit::Object,
            Emit::Source => rw_driver::Emit::Source,
        }
    }

    pub fn cpu(&self) -> Cpu {
        if self.portable { Cpu::Baseline } else { Cpu::Host }
    }
}

impl Running {
    pub fn options(&self) -> Options {
        Options { cache: rw_driver::user_cache().filter(|_| !self.no_cache), ..self.planning.options() }
    }
}

impl Output {
    /// The format that the file's ending names.
    fn format<F: ValueEnum>(&self) -> Option<F> {
        F::from_str(self.file.as_ref()?.extension()?.to_str()?, true).ok()
    }
}

impl Explain {
    pub fn format(&self) -> ExplanationFormat {
        self.format.or_else(|| self.output.format()).unwrap_or(ExplanationFormat::Text)
    }
}

impl Results {
    pub fn encoding(&self) -> Result<rw_driver::Encoding, rw_driver::Error> {
        use rw_driver::{Blame, Encoding, Error, Format};
        Ok(match (self.format, &self.output.file) {
            (Some(ResultFormat::Table), _) | (None, None) => Encoding::Text(Format::Table),
            (Some(ResultFormat::Json), _) => Encoding::Text(Format::Json),
            (Some(ResultFormat::Csv), _) => Encoding::Text(Format::Csv),
            (Some(ResultFormat::Tsv), _) => Encoding::Tsv,
            (Some(ResultFormat::Jsonl), _) => Encoding::JsonLines,
            (Some(ResultFormat::Parquet), _) => Encoding::Parquet,
            (Some(ResultFormat::Arrow), _) => Encoding::Arrow,
            (None, Some(file)) => Encoding::of(file).ok_or_else(|| {
                let help = "end the name in .parquet or .arrow, or in .csv, .tsv, .jsonl, .json or .txt, which .gz or \
                            .zst may follow; or give `--format`";
                let message = format!("the ending of {} is not that of a format that rw writes", file.display());
                Error::new(Blame::Call, message, Some(help.into()))
            })?,
        })
    }
}

fn with_program_only(argument: Arg) -> Arg {
    if argument.is_positional() { argument } else { argument.requires("program") }
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

fn row_count(text: &str) -> Result<(String, u64), &'static str> {
    let (table, rows) = assignment(text)?;
    Ok((table, rows.parse().map_err(|_| "expected a whole number of rows after `=`")?))
}

fn memory_size(text: &str) -> Result<ByteSize, &'static str> {
    let size = text.parse().ok().filter(|&size| size >= ByteSize::mb(1));
    size.ok_or("expected a size of at least 1MB, with its unit, as in 500MB or 2GB")
}

fn thread_count(text: &str) -> Result<NonZeroUsize, String> {
    let count = text.parse().ok().filter(|count: &NonZeroUsize| count.get() <= MOST_THREADS);
    count.ok_or_else(|| format!("expected a number from 1 to {MOST_THREADS}"))
}
