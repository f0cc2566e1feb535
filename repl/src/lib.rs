//! The interactive shell: a thin face of [`rw_driver::Workspace`], for a terminal or for a script on standard input.

mod commands;
mod completion;
mod inputs;
mod pieces;
mod shell;
mod terminal;

use std::io::{self, BufRead, IsTerminal};
use std::path::Path;

use rw_driver::{Error, Options, on_big_stack};

use crate::inputs::Inputs;
use crate::shell::Shell;

/// Loads the tables that the options name and the program, and answers inputs until they end. Gives `false` if they came
/// from a script and any of them failed.
pub fn run(options: Options, program: Option<&Path>) -> Result<bool, Error> {
    on_big_stack(|| {
        let mut shell = Shell::new(options);
        if io::stdin().is_terminal() {
            terminal::converse(shell, program).map(|()| true)
        } else {
            shell.start(program)?;
            follow_script(shell)
        }
    })?
}

fn follow_script(mut shell: Shell) -> Result<bool, Error> {
    let mut inputs = Inputs::default();
    let mut lines = io::stdin().lock().split(b'\n');
    loop {
        let line = lines.next().transpose()?;
        let whole = match &line {
            Some(line) => inputs.feed(&String::from_utf8_lossy(line)),
            None => Vec::from_iter(inputs.take()),
        };
        if whole.iter().try_for_each(|input| shell.answer(input)).is_break() || line.is_none() {
            break;
        }
    }
    Ok(!shell.has_failed())
}
