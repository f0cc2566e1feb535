//! The state of a conversation, and the answer to each input.
//!
//! Invariant: an input works on a copy of the state, which is kept only if it succeeds.

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::path::Path;

use rw_data::output::{Room, render_within};
use rw_driver::{Blame, Error, Expression, Options, Source, Timings, Workspace, printable, report, with_progress_bar};
use terminal_size::{Height, Width, terminal_size_of};

use crate::commands::{self, Stepper, load};
use crate::inputs::Input;

const MOST_ROWS: usize = 40;
const LEAST_ROWS: usize = 5;
/// For the input, a table's header, the note of what is cut and the next prompt.
const LINES_AROUND_ROWS: usize = 6;

pub type Done = Result<(), Error>;

#[derive(Clone)]
pub struct State {
    pub workspace: Workspace,
    /// The last expression, which commands use if they are given none.
    pub current: Option<Expression>,
    /// The rules that `:apply` has applied to it, and the number of steps that they took.
    pub applied: (Vec<String>, usize),
    pub stepper: Option<Stepper>,
    /// How many rows to show, if that is not left to the terminal's height.
    pub rows: Option<usize>,
    pub has_ended: bool,
    /// What diagnostics call the input at hand.
    input_name: String,
    said: String,
}

impl State {
    /// Adds whole lines to the answer.
    pub fn say(&mut self, text: impl AsRef<str>) {
        self.said.extend([text.as_ref().trim_end_matches('\n'), "\n"]);
    }

    /// Adds the definitions in some text, and makes current the expression that it ends in, if any.
    pub fn add(&mut self, text: &str) -> Result<Option<Expression>, Error> {
        let result = self.workspace.add_and_run(&Source::new(&self.input_name, text))?;
        result.iter().for_each(|result| self.choose(result));
        Ok(result)
    }

    pub fn choose(&mut self, expression: &Expression) {
        (self.current, self.applied) = (Some(expression.clone()), Default::default());
    }

    /// The expression that a command is given, or else the last one.
    pub fn expression(&mut self, text: &str) -> Result<Expression, Error> {
        match crate::pieces::tokens(text).is_empty() {
            true => {
                self.current.clone().ok_or_else(|| fault("there is no expression yet", "write one after the command"))
            }
            false => {
                self.add(text)?.ok_or_else(|| fault("this is not an expression", "give definitions by themselves"))
            }
        }
    }

    /// Computes an expression and shows its value. Of an input table, only the rows that are shown are read out. A
    /// function has no value, so its text is shown.
    pub fn show(&mut self, expression: &Expression) -> Result<Timings, Error> {
        if let Some(function) = self.workspace.function_named_by(expression).map(String::from) {
            self.say(function);
            return Ok(Timings::default());
        }
        let room = self.room();
        let rows = self.workspace.table_named_by(expression)?.map_or(0, |table| table.rows as usize);
        let further_rows = rows.saturating_sub(room.rows);
        let shown = if further_rows > 0 { &expression.head(room.rows as i64) } else { expression };
        let outcome = self.workspace.run(shown)?;
        self.said += &render_within(&outcome.value, &outcome.ty, room, further_rows);
        Ok(outcome.timings)
    }

    pub fn room(&self) -> Room {
        let (width, rows) = match terminal_size_of(io::stdout()) {
            Some((Width(width), Height(height))) => {
                (width.into(), usize::from(height).saturating_sub(LINES_AROUND_ROWS))
            }
            None => (usize::MAX, MOST_ROWS),
        };
        Room { width, rows: self.rows.unwrap_or(rows.clamp(LEAST_ROWS, MOST_ROWS)) }
    }

    fn answer(&mut self, text: &str) -> Done {
        if self.stepper.is_some() && commands::steer(self, text.trim()) {
            return Ok(());
        }
        match commands::split(text) {
            Some((name, argument)) => (commands::find(name)?.run)(self, argument),
            None if crate::pieces::tokens(text).is_empty() => Ok(()),
            None => match self.meant_command(text.trim()) {
                Some(name) => (commands::find(name)?.run)(self, ""),
                None => self.add(text)?.map_or(Ok(()), |result| self.show(&result).map(drop)),
            },
        }
    }

    /// What newcomers try first, unless they have given the word a meaning.
    fn meant_command(&self, word: &str) -> Option<&'static str> {
        let command = match word {
            "help" | "?" => "help",
            "exit" | "quit" | "exit()" | "quit()" => "quit",
            _ => return None,
        };
        (!self.workspace.names().contains(word.trim_end_matches("()"))).then_some(command)
    }
}

pub fn fault(message: impl Into<String>, help: impl Into<String>) -> Error {
    Error::new(Blame::Program, message, Some(help.into()))
}

pub struct Shell {
    pub state: State,
    has_failed: bool,
}

impl Shell {
    pub fn new(options: Options) -> Shell {
        let state = State {
            workspace: Workspace::new(options),
            current: None,
            applied: Default::default(),
            stepper: None,
            rows: None,
            has_ended: false,
            input_name: "options".into(),
            said: String::new(),
        };
        Shell { state, has_failed: false }
    }

    /// Loads what the command line names. The program comes first, so that it draws as it does in `rw run`.
    pub fn start(&mut self, program: Option<&Path>) -> Done {
        let load = |state: &mut State| {
            if let Some(path) = program {
                load::path(state, path)?;
                state.workspace.check_params()?;
            }
            let declared = state.workspace.names();
            let mut files = state.workspace.options.locations.files.clone();
            files.retain(|(name, _)| !declared.contains(name.as_str()));
            files.iter().try_for_each(|(name, path)| load::table(state, name, path))?;
            if state.workspace.options.disabled.is_empty() {
                return Ok(());
            }
            state.workspace.open_rules()?.check_disabled_names()
        };
        self.attempt(|state| load(state).inspect_err(|_| state.said.clear()))
    }

    /// Breaks if the inputs that came with this one are not wanted: after Ctrl-C, or at the end.
    pub fn answer(&mut self, input: &Input) -> ControlFlow<()> {
        self.state.input_name = format!("input {}", input.line);
        let done = self.attempt(|state| state.answer(&input.text));
        self.has_failed |= done.is_err();
        match done {
            Err(error) if error.is_interruption() => {
                // This covers the terminal's echo of Ctrl-C.
                report("\rInterrupted.\n");
                return ControlFlow::Break(());
            }
            Err(error) => error.report(),
            Ok(()) => {}
        }
        if self.has_ended() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn attempt(&mut self, work: impl FnOnce(&mut State) -> Done) -> Done {
        let mut next = self.state.clone();
        let control = next.workspace.options.control.clone();
        control.reset();
        let done = with_progress_bar(&control, || work(&mut next));
        // Work that cannot stop half way may have run to its end regardless.
        Error::if_interrupted(&control).inspect_err(|_| control.reset())?;
        let said = std::mem::take(&mut next.said);
        if done.is_ok() {
            self.state = next;
        }
        let mut stdout = io::stdout().lock();
        match stdout.write_all(printable(&said).as_bytes()).and_then(|()| stdout.flush()) {
            Ok(()) => done,
            Err(cause) => {
                self.state.has_ended = !stdout.is_terminal();
                if cause.kind() == io::ErrorKind::BrokenPipe { done } else { Err(cause.into()) }
            }
        }
    }

    pub fn has_ended(&self) -> bool {
        self.state.has_ended
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed
    }
}
