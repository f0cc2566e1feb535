//! The interactive shell: a thin face of [`rw_driver::Workspace`], for a terminal or for a script on standard input.

mod commands;
mod completion;
mod inputs;
mod pieces;
mod shell;
mod terminal;

use std::io::{self, BufRead, IsTerminal, Read};
use std::path::Path;

use rw_driver::{Blame, Error, Options, on_big_stack};
use rw_syntax::{MAX_SOURCE_BYTES, check_source_size};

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
    loop {
        let mut line = Vec::new();
        io::stdin().lock().take(MAX_SOURCE_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
        check_source_size(inputs.pending().len() + line.len()).map_err(|why| Error::new(Blame::Program, why, None))?;
        let whole = match line.is_empty() {
            false => inputs.feed(String::from_utf8_lossy(&line).trim_end_matches('\n')),
            true => Vec::from_iter(inputs.take()),
        };
        if whole.iter().try_for_each(|input| shell.answer(input)).is_break() || line.is_empty() {
            break;
        }
    }
    Ok(!shell.has_failed())
}
