//! The shell on a terminal: editing, history, colours and Ctrl-C.

use std::borrow::Cow;
use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::history::FileHistory;
use rustyline::{Behavior, ColorMode, CompletionType, Config, Context, Editor};
use rw_driver::{Error, Workspace, printable, report};

use crate::commands;
use crate::completion::{Completion, complete};
use crate::inputs::{Input, Inputs};
use crate::pieces::{DECLARATIONS, Kind, pieces};
use crate::shell::{Done, Shell};

const HISTORY_ENTRIES: usize = 10_000;
const BOLD: u8 = 1;
const FAINT: u8 = 2;
const GREEN: u8 = 32;
const YELLOW: u8 = 33;
const MAGENTA: u8 = 35;
const CYAN: u8 = 36;

pub fn converse(mut shell: Shell, program: Option<&Path>) -> Done {
    let control = shell.state.workspace.options.control.clone();
    ctrlc::set_handler(move || control.interrupt()).map_err(io::Error::other)?;
    report(concat!("rw ", env!("CARGO_PKG_VERSION"), ". Type `:help` for the commands, and Ctrl-D to leave.\n"));
    shell.start(program)?;

    let mut editor = editor().map_err(failure)?;
    // The shell works without a history, so a file that cannot be read or written is no fault.
    let history = history_file();
    history.as_ref().map(|file| editor.load_history(file));
    let mut inputs = Inputs::default();
    while !shell.has_ended() {
        let prompt = match &shell.state.stepper {
            _ if !inputs.pending().is_empty() => "... ".into(),
            Some(stepper) => format!("step {}> ", stepper.place()),
            None => "rw> ".to_owned(),
        };
        editor.set_helper(Some(Helper { workspace: shell.state.workspace.clone(), earlier: inputs.pending().into() }));
        let mut whole: Vec<Input> = Vec::new();
        match editor.readline(&(&prompt, coloured(&prompt, BOLD))) {
            Ok(lines) => {
                whole.extend(lines.split('\n').flat_map(|line| inputs.feed(line)));
                whole.extend(inputs.take_whole());
            }
            Err(ReadlineError::Interrupted) => {
                inputs.take();
                shell.state.stepper = None;
            }
            Err(ReadlineError::Eof) => match inputs.take() {
                Some(unfinished) => whole.push(unfinished),
                None => break,
            },
            Err(cause) => return Err(failure(cause)),
        }
        for input in whole {
            let is_steering = shell.state.stepper.is_some() && input.text.len() == 1;
            if !is_steering && editor.add_history_entry(input.text.trim_end()).map_err(failure)? {
                history.as_ref().map(|file| editor.append_history(file));
            }
            if shell.answer(&input).is_break() {
                inputs.take();
                break;
            }
        }
    }
    Ok(())
}

fn failure(cause: ReadlineError) -> Error {
    io::Error::other(format!("cannot use the terminal: {cause}")).into()
}

fn editor() -> rustyline::Result<Editor<Helper, FileHistory>> {
    let config = Config::builder()
        .behavior(Behavior::PreferTerm)
        .color_mode(if rw_driver::wants_colour() { ColorMode::Enabled } else { ColorMode::Disabled })
        .completion_type(CompletionType::List)
        .completion_show_all_if_ambiguous(true)
        .max_history_size(HISTORY_ENTRIES)?;
    Editor::with_config(config.build())
}

fn history_file() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = chosen.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("rw");
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
    Some(folder.join("history"))
}

fn coloured(text: &str, code: u8) -> String {
    format!("\x1b[{code}m{text}\x1b[0m")
}

struct Helper {
    workspace: Workspace,
    /// The lines of this input before the one being edited.
    earlier: String,
}

impl rustyline::Helper for Helper {}
impl rustyline::validate::Validator for Helper {}
impl rustyline::hint::Hinter for Helper {
    type Hint = String;
}

impl Completer for Helper {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        let (before, after) = line.split_at(cursor);
        let pair = |word: String| Pair { display: word.clone(), replacement: word };
        if before.trim().is_empty() {
            return Ok((cursor, vec![pair("  ".into())]));
        }
        match complete(&self.workspace, &format!("{}\n{before}", self.earlier), after) {
            Completion::Words(typed, words) => Ok((cursor - typed, words.into_iter().map(pair).collect())),
            Completion::Path => {
                let (start, mut paths) = FilenameCompleter::new().complete_path(line, cursor)?;
                paths.retain(|path| printable(&path.replacement) == path.replacement);
                Ok((start, paths))
            }
        }
    }
}

impl Highlighter for Helper {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let (mut shown, mut code) = (String::new(), line);
        if let Some((name, _)) = commands::split(line) {
            let (command, rest) = line.split_at(line.len() - line.trim_start().len() + 1 + name.len());
            (shown, code) = (coloured(command, CYAN), rest);
            if commands::code_in(line).is_empty() {
                return (shown + rest).into();
            }
        }
        for (position, piece) in pieces(code).into_iter().enumerate() {
            shown += &match piece.kind {
                Kind::Keyword => coloured(piece.text, MAGENTA),
                Kind::Name if position == 0 && DECLARATIONS.contains(&piece.text) => coloured(piece.text, MAGENTA),
                Kind::Literal => coloured(piece.text, YELLOW),
                Kind::Text | Kind::UnclosedText => coloured(piece.text, GREEN),
                Kind::Comment => coloured(piece.text, FAINT),
                Kind::Name | Kind::Space | Kind::Symbol => piece.text.into(),
            };
        }
        shown.into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}
