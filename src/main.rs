//! The `rw` command.

mod arguments;
mod fuzz;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use rw_driver::{Blame, Error, Library, Source, Standing, printable, write_whole};
use serde::Serialize;

use crate::arguments::{Command, Compile, Explain, ExplanationFormat, Input, Prove, Run};

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(arguments) => run(&arguments),
        Command::Check(arguments) => check(&arguments),
        Command::Explain(arguments) => explain(&arguments),
        Command::Compile(arguments) => compile(&arguments),
        Command::Prove(arguments) => prove(&arguments),
        Command::Fuzz(arguments) => fuzz::fuzz(&arguments),
        Command::FuzzWorker => rw_fuzz::serve().map_err(Error::from),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    report(&error.render(colour));
    ExitCode::from(match error.blame {
        Blame::Program => 1,
        Blame::Call => 2,
    })
}

fn run(arguments: &Run) -> Result<(), Error> {
    let (program, options) = (&arguments.planning.input.program, arguments.options());
    let (text, timings) = if Library::is_at(program) {
        // SAFETY: the user asks to run this file's code.
        unsafe { Library::open(program) }?.run(&options, arguments.format())?
    } else {
        let outcome = rw_driver::run(&read(program)?, &options)?;
        (outcome.render(arguments.format()), outcome.timings)
    };
    write(&text, arguments.output.file.as_deref())?;
    if arguments.timings {
        report(&json_line(&timings));
    }
    Ok(())
}

fn check(arguments: &Input) -> Result<(), Error> {
    let ty = rw_driver::check(&read(&arguments.program)?, &arguments.options())?;
    write(&format!("{ty}\n"), None)
}

fn explain(arguments: &Explain) -> Result<(), Error> {
    let planning = &arguments.planning;
    let explanation = rw_driver::explain(&read(&planning.input.program)?, &planning.options())?;
    let text = match arguments.format {
        ExplanationFormat::Summary => printable(&explanation.summary_text()).into_owned(),
        ExplanationFormat::Text => printable(&explanation.to_string()).into_owned(),
        ExplanationFormat::Json => json_line(&explanation),
    };
    write(&text, arguments.output.file.as_deref())
}

fn compile(arguments: &Compile) -> Result<(), Error> {
    let (source, options) = (read(&arguments.planning.input.program)?, arguments.planning.options());
    rw_driver::compile(&source, &options, arguments.emit(), arguments.cpu(), &arguments.output)
}

fn prove(arguments: &Prove) -> Result<(), Error> {
    let found = match &arguments.input {
        Some(input) => rw_driver::prove(&read(&input.program)?, &input.options())?,
        None => rw_driver::prove_built_in()?,
    };
    write(&found.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"), None)?;
    let count = |standing| found.iter().map(|findings| findings.count(standing)).sum::<usize>();
    match (count(Standing::Refuted), count(Standing::Unknown)) {
        (0, 0) => Ok(()),
        (refuted, unknown) => Err(Error::new(
            Blame::Program,
            format!("not everything is proved: {refuted} refuted, {unknown} unknown"),
            None,
        )),
    }
}

fn read(program: &Path) -> Result<Source, Error> {
    Source::read(program).map_err(|cause| {
        Error::new(Blame::Call, format!("cannot read the program {}: {cause}", program.display()), None)
    })
}

/// Writes to a file, or else to standard output. A reader that has stopped reading is no fault.
fn write(text: &str, file: Option<&Path>) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    let written = match file {
        Some(path) => write_whole(path, text),
        None if stdout.is_terminal() => stdout.write_all(printable(text).as_bytes()),
        None => stdout.write_all(text.as_bytes()),
    };
    match written.and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            let target = file.map_or("standard output".into(), Path::to_string_lossy);
            Err(Error::new(Blame::Program, format!("cannot write to {target}: {cause}"), None))
        }
        _ => Ok(()),
    }
}

/// If standard error is closed, there is nowhere left to say so.
fn report(text: &str) {
    io::stderr().write_all(text.as_bytes()).ok();
}

fn json_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string") + "\n"
}
