//! The `rw` command.

mod arguments;
mod examples;
mod fuzz;
mod models;
mod output;
mod reading;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;
use rw_driver::{Blame, Encoding, Error, Library, Session, Source, on_big_stack, printable, report, with_progress_bar};
use serde::Serialize;

use crate::arguments::{Check, Command, Compile, Explain, ExplanationFormat, Prove, Repl, Run};
use crate::output::{Output, write};

#[global_allocator]
static ALLOCATOR: rw_driver::CountingAllocator = rw_driver::CountingAllocator;

fn main() -> ExitCode {
    let is_bare = std::env::args_os().len() == 1 && io::stdin().is_terminal();
    let outcome = match if is_bare { Command::parse_from(["rw", "repl"]) } else { Command::parse() } {
        Command::Run(arguments) => run(&arguments),
        Command::Train(arguments) => models::train(&arguments),
        Command::Predict(arguments) => models::predict(&arguments),
        Command::Repl(Repl { running, .. }) if running.options().locations.reads_standard_input() => {
            let message = "the shell reads its commands from standard input, so no table can come from there";
            Err(Error::new(Blame::Call, message.to_owned(), Some("give `--table` a file".into())))
        }
        Command::Repl(Repl { program, running }) => match rw_repl::run(running.options(), program.as_deref()) {
            Ok(false) => return ExitCode::FAILURE,
            outcome => outcome.map(drop),
        },
        Command::Check(arguments) => check(&arguments),
        Command::Explain(arguments) => explain(&arguments),
        Command::Compile(arguments) => compile(&arguments),
        Command::Prove(arguments) => prove(&arguments),
        Command::Fuzz(arguments) => fuzz::fuzz(&arguments),
        Command::Completions { shell } => completions(shell),
        Command::FuzzWorker => rw_fuzz::serve().map_err(Error::from),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    error.report();
    ExitCode::from(match error.blame {
        Blame::Program => 1,
        Blame::Call => 2,
    })
}

fn run(arguments: &Run) -> Result<(), Error> {
    let (program, options) = (&arguments.program, arguments.running.options());
    let encoding = arguments.results.encoding()?;
    let output = Output::open(arguments.results.output.file.as_deref())?.suiting(encoding)?;
    let timings = if Library::is_at(program) {
        let Encoding::Text(format) = encoding else {
            let help = "run the program itself for any other format".into();
            return Err(Error::new(
                Blame::Call,
                "a compiled library gives only table, json and csv".to_owned(),
                Some(help),
            ));
        };
        // SAFETY: the user asks to run this file's code.
        let (text, timings) =
            with_progress_bar(&options.control, || unsafe { Library::open(program) }?.run(&options, format))?;
        output.write(|out| out.write_all(text.as_bytes()))?;
        timings
    } else {
        let outcome = with_progress_bar(&options.control, || rw_driver::run(&read(program)?, &options))?;
        output.write(|out| encoding.write(&outcome.value, &outcome.ty, out))?;
        outcome.timings
    };
    if arguments.results.timings {
        report(&json_line(&timings));
    }
    Ok(())
}

fn check(arguments: &Check) -> Result<(), Error> {
    let ty = rw_driver::check(&read(&arguments.program)?, &arguments.input.options())?;
    write(&format!("{ty}\n"), None)
}

fn explain(arguments: &Explain) -> Result<(), Error> {
    let (source, options, format) = (read(&arguments.program)?, arguments.planning.options(), arguments.format());
    let output = Output::open(arguments.output.file.as_deref())?;
    let explain = || {
        let session = Session::open(&source, &options)?;
        let mut explanation = session.explain();
        explanation.analysis = arguments.analyze.then(|| session.analyze()).transpose()?;
        explanation.code =
            (format == ExplanationFormat::Html).then(|| session.generated_code(options.backend)).transpose()?;
        Ok::<_, Error>(explanation)
    };
    let explanation = with_progress_bar(&options.control, || on_big_stack(explain))??;
    let text = match format {
        ExplanationFormat::Summary => printable(&explanation.summary_text()).into_owned(),
        ExplanationFormat::Text => printable(&explanation.to_string()).into_owned(),
        ExplanationFormat::Json => json_line(&explanation),
        ExplanationFormat::Html => {
            explanation.html(&arguments.program.file_name().unwrap_or_default().to_string_lossy())
        }
    };
    output.write(|out| out.write_all(text.as_bytes()))
}

fn compile(arguments: &Compile) -> Result<(), Error> {
    let (source, options) = (read(&arguments.program)?, arguments.planning.options());
    rw_driver::compile(&source, &options, arguments.emit(), arguments.cpu(), &arguments.output)
}

fn prove(arguments: &Prove) -> Result<(), Error> {
    let found = match &arguments.program {
        Some(program) => rw_driver::prove(&read(program)?, &arguments.input.options())?,
        None => rw_driver::prove_built_in()?,
    };
    write(&found.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"), None)?;
    rw_driver::require_proved(&found)
}

fn completions(shell: Shell) -> Result<(), Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "rw", &mut script);
    write(&String::from_utf8_lossy(&script), None)
}

fn read(program: &Path) -> Result<Source, Error> {
    Source::read(program).map_err(|cause| {
        let blame = if cause.kind() == io::ErrorKind::FileTooLarge { Blame::Program } else { Blame::Call };
        Error::new(blame, format!("cannot read the program {}: {cause}", program.display()), None)
    })
}

fn json_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string") + "\n"
}
