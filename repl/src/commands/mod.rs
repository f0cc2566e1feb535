//! The table of commands, from which their help and their completion come too.

mod inspect;
pub mod load;
mod rules;
mod settings;
mod steps;

use rw_driver::Error;
use rw_syntax::did_you_mean;

pub use self::rules::{rule_names, stage_names};
pub use self::settings::BACKENDS;
pub use self::steps::{Stepper, steer};
use crate::pieces::is_word;
use crate::shell::{Done, State, fault};

/// What follows a command's name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    Code,
    RuleOrCode,
    RulesOrStages,
    Path,
    Backend,
    Command,
}

pub struct Command {
    pub name: &'static str,
    usage: &'static str,
    pub takes: Takes,
    pub run: fn(&mut State, &str) -> Done,
    /// The first line is for the list of all commands.
    help: &'static str,
}

const fn command(
    (name, usage): (&'static str, &'static str),
    takes: Takes,
    run: fn(&mut State, &str) -> Done,
    help: &'static str,
) -> Command {
    Command { name, usage, takes, run, help }
}

#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    command(("load", "[NAME =] PATH"), Takes::Path, load::load, "Load a program, a table or a folder of tables
A table is named after its file, unless NAME is given. With NAME, a folder holds
the parts of one table. A program's result becomes the last expression.
  :load sales.csv
  :load t = 2024/sales.parquet
  :load model.rw"),
    command(("tables", "[NAME]"), Takes::Code, load::tables, "List the tables, or the columns of one
  :tables sales"),
    command(("run", "[EXPR]"), Takes::Code, inspect::run, "Show the value, such as a loaded program's result"),
    command(("type", "[EXPR]"), Takes::Code, inspect::ty, "Show the type, and compute nothing
  :type [s.units for s in sales]"),
    command(("time", "[EXPR]"), Takes::Code, inspect::time, "Show the value, and the time of each phase"),
    command(("steps", "[--all] [EXPR]"), Takes::Code, steps::steps, "Show the steps from the expression to its plan
Runs of trivial steps are folded, unless --all is given.
  :steps sum(2 * s.units for s in sales)"),
    command(("step", "[EXPR]"), Takes::Code, steps::step, "Go through the steps one at a time
Enter, `n` or `:step` goes forward, and `b` or `:back` goes back.
`q` or any other input stops."),
    command(("back", ""), Takes::Nothing, steps::back, "Go back one step of :step"),
    command(("plan", "[EXPR]"), Takes::Code, inspect::plan, "Show the optimised program"),
    command(("cost", "[EXPR]"), Takes::Code, inspect::cost, "Show the estimated work and the scans of each table
The unit of work is about one arithmetic operation."),
    command(("explain", "[EXPR]"), Takes::Code, inspect::explain, "Show all that `rw explain` does"),
    command(("ir", "[EXPR]"), Takes::Code, inspect::ir, "Show what the optimiser starts from
Functions are inlined, constants are computed, and nothing is rewritten yet."),
    command(("llvm", "[EXPR]"), Takes::Code, inspect::llvm, "Show the plan as LLVM IR"),
    command(("c", "[EXPR]"), Takes::Code, inspect::c, "Show the plan as C"),
    command(("egraph", "[-o FILE] [EXPR]"), Takes::Code, inspect::egraph, "Give the e-graph, for Graphviz
  :egraph -o graph.dot sum(2 * s.units for s in sales)"),
    command(("rules", "[RULE | STAGE]"), Takes::RulesOrStages, rules::rules, "List the rules, or show the law of one
  :rules factorise"),
    command(("disable", "[NAME]…"), Takes::RulesOrStages, rules::disable, "Turn off rules or stages, or list those that are off
  :disable factorise"),
    command(("enable", "[NAME]…"), Takes::RulesOrStages, rules::enable, "Turn on rules or stages, or with no name all
  :enable factorise"),
    command(("apply", "RULE [EXPR]"), Takes::RuleOrCode, steps::apply, "Apply one rule
A further :apply goes on from the result, until another expression is given."),
    command(("why", "[A == B]"), Takes::Code, steps::why, "Show the chain of rules from A to B
  :why sum(2 * s.units for s in sales) == 2 * sum(s.units for s in sales)"),
    command(("prove", "[RULE | EXPR]"), Takes::RuleOrCode, inspect::prove, "Prove a rule, or check a plan or A == B with Z3
A rule is proved for all sizes. It may be named, or written out without being
kept. A plan, or an equation, is checked on all small tables.
  :prove rule twice(a: int): a + a => 2 * a"),
    command(("check", "[EXPR]"), Takes::Code, inspect::check, "Compare every back end with the interpreter
The reference is the expression as written, which may be slow on large tables."),
    command(("backend", "[NAME]"), Takes::Backend, settings::backend, "Show or choose the back end: auto, llvm, c or interp"),
    command(("rows", "[N | all | auto]"), Takes::Nothing, settings::rows, "Show or choose how many rows of a result to print"),
    command(("help", "[COMMAND]"), Takes::Command, help, "List the commands, or describe one"),
    command(("quit", ""), Takes::Nothing, settings::quit, "Leave, as Ctrl-D does"),
];

/// The name and the argument, if an input is a command.
pub fn split(input: &str) -> Option<(&str, &str)> {
    let rest = input.trim_start().strip_prefix(':')?;
    let (name, argument) = rest.split_at(rest.find(|c| !is_word(c)).unwrap_or(rest.len()));
    Some((name, argument.trim()))
}

/// The part of an input that is written in rw.
pub fn code_in(input: &str) -> &str {
    match split(input) {
        None => input,
        Some((name, argument)) => match find(name) {
            Ok(Command { takes: Takes::Code | Takes::RuleOrCode, .. }) => argument,
            _ => "",
        },
    }
}

/// A name may be cut short while it stays unique. `:t` is `:type`, and `:l` is `:load`.
pub fn find(written: &str) -> Result<&'static Command, Error> {
    let name = match written {
        "" => "help",
        "t" => "type",
        "l" => "load",
        "exit" => "quit",
        name => name,
    };
    let starting: Vec<_> = COMMANDS.iter().filter(|own| own.name.starts_with(name)).collect();
    let names: Vec<_> = starting.iter().map(|own| format!(":{}", own.name)).collect();
    let help = match (starting.iter().find(|own| own.name == name), &starting[..]) {
        (Some(command), _) | (None, [command]) => return Ok(command),
        (None, []) => did_you_mean(name, COMMANDS.iter().map(|own| own.name)).map(|help| help.replacen('`', "`:", 1)),
        (None, _) => Some(format!("did you mean `{}`?", names.join("` or `"))),
    };
    Err(fault(format!("there is no command `:{written}`"), help.unwrap_or("`:help` lists the commands".into())))
}

/// The first word, and the rest.
fn first_word(argument: &str) -> (&str, &str) {
    let (first, rest) = argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
    (first, rest.trim_start())
}

fn help(state: &mut State, name: &str) -> Done {
    if !name.is_empty() {
        let Command { name, usage, help, .. } = find(name.trim_start_matches(':'))?;
        state.say(format!("{}\n{help}", format!(":{name} {usage}").trim_end()));
        return Ok(());
    }
    state.say(
        "Type an expression to see its value, or a definition to keep it.\nWithout EXPR, a command uses the last one.",
    );
    state.say("");
    for Command { name, usage, help, .. } in COMMANDS {
        state.say(format!("{:25} {}", format!(":{name} {usage}"), help.lines().next().unwrap_or_default()));
    }
    state.say("\nTab completes, Ctrl-R searches the history, and Ctrl-C stops a computation.");
    Ok(())
}
