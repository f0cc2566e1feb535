//! A user at a terminal: keys go in through a pseudo-terminal, and an emulator shows what they would see.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use rexpect::process::{PtyProcess, WaitStatus};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::{ENDLESS, Folder, assert_has, tour};

const PATIENCE: Duration = Duration::from_secs(120);
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";
const UP: &str = "\x1b[A";

struct Terminal {
    process: PtyProcess,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
}

impl Terminal {
    fn start(command: Command, rows: u16, columns: u16) -> Terminal {
        let mut process = PtyProcess::new(command).unwrap();
        process.set_kill_timeout(Some(1000));
        let keyboard = process.get_file_handle().unwrap();
        tcsetwinsize(&keyboard, Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        let (mut screen, (sender, output)) = (process.get_file_handle().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = screen.read(&mut bytes) {
                sender.send(bytes[..count].to_vec()).ok();
            }
        });
        let emulator = vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0);
        Terminal { process, keyboard, output, emulator }
    }

    /// Bare `rw`, at its first prompt.
    fn shell(folder: &Folder, rows: u16, columns: u16) -> Terminal {
        let mut terminal = Terminal::start(folder.rw(""), rows, columns);
        terminal.until_line("rw>");
        terminal
    }

    fn press(&mut self, keys: &str) -> &mut Terminal {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Gives the screen once it is as wanted.
    #[track_caller]
    fn until(&mut self, is_wanted: impl Fn(&str) -> bool) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let screen = self.emulator.screen().contents();
            if is_wanted(screen.trim_end()) {
                return screen;
            }
            let bytes = self.output.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            self.emulator.process(&bytes.unwrap_or_else(|cause| panic!("{cause}, with the screen:\n{screen}")));
        }
    }

    #[track_caller]
    fn until_line(&mut self, last: &str) -> String {
        self.until(|screen| screen.lines().last() == Some(last))
    }

    /// Types a line on a cleared screen, and gives what stands between it and the next prompt.
    #[track_caller]
    fn enter(&mut self, line: &str) -> String {
        self.press("\x0c").until(|screen| screen.lines().count() == 1);
        let is_prompt =
            |line: &str| line == "rw>" || line == "..." || (line.starts_with("step ") && line.ends_with('>'));
        self.press(line).press("\r");
        let screen = self.until(|screen| screen.rsplit_once('\n').is_some_and(|(_, last)| is_prompt(last)));
        let lines: Vec<_> = screen.lines().collect();
        lines[1..lines.len() - 1].join("\n")
    }

    fn status(&mut self) -> i32 {
        self.output.iter().for_each(|bytes| self.emulator.process(&bytes));
        let WaitStatus::Exited(_, status) = self.process.wait().unwrap() else { panic!("a signal ended it") };
        status
    }
}

#[test]
fn every_command_answers() {
    let folder = Folder::new();
    let mut terminal = Terminal::shell(&folder, 500, 120);
    for (input, phrase) in tour() {
        assert_has(&terminal.enter(&input), &[phrase]);
    }
    assert_has(&terminal.enter("oops"), &["unknown name"]);
    assert_eq!(terminal.press(":quit\r").status(), 0);
}

#[test]
fn ctrl_c_stops_a_computation_and_keeps_the_state() {
    let folder = Folder::new();
    let mut terminal = Terminal::shell(&folder, 24, 100);
    terminal.enter("rule twice(a: int): a + a => 2 * a; var kept = 42");
    for backend in ["interp", "llvm", "c"] {
        terminal.enter(&format!(":backend {backend}"));
        terminal.press(&format!("kept = 0; {ENDLESS}\r")).until(|screen| screen.contains("running"));
        let screen = terminal.press(CTRL_C).until_line("rw>");
        assert!(screen.contains("\nInterrupted.") && !screen.contains("running"), "{screen}");
        assert_eq!(terminal.enter("kept"), "42");
    }
    assert_eq!(terminal.press(CTRL_D).status(), 0);
}

#[test]
fn ctrl_c_at_the_prompt_drops_the_input() {
    let folder = Folder::new();
    let mut terminal = Terminal::shell(&folder, 24, 80);
    terminal.enter("[1,");
    terminal.press("2").until_line("... 2");
    terminal.press(CTRL_C).until_line("rw>");
    assert_eq!(terminal.enter("3"), "3");
}

#[test]
fn an_input_of_several_lines_is_one_entry_of_a_lasting_history() {
    let folder = Folder::new();
    let mut terminal = Terminal::shell(&folder, 24, 80);
    terminal.enter("sum([20,");
    assert_eq!(terminal.enter("22])"), "42");
    assert_eq!(terminal.press(CTRL_D).status(), 0);
    assert_eq!(Terminal::shell(&folder, 24, 80).enter(UP), "22])\n42");
}

#[test]
fn pasted_lines_and_lines_typed_ahead_are_all_answered() {
    let folder = Folder::new();
    let mut terminal = Terminal::shell(&folder, 24, 80);
    assert!(terminal.enter("\x1b[200~let a = 5\ra + 1\ra + 2\x1b[201~").ends_with("\n6\n7"));
    terminal.press("a * 100\ra * 200\r").until(|screen| screen.contains("\n500\n") && screen.contains("\n1000\n"));
}

#[test]
fn tab_completes() {
    let folder = Folder::new();
    folder.write("other.csv", "unit_cost\n1\n");
    let mut terminal = Terminal::shell(&folder, 24, 80);
    for input in [":load sales.csv", ":load other.csv", "let priced = [{...s, worth = 1} for s in sales]"] {
        terminal.enter(input);
    }
    for (keys, line) in [
        (":tab\t", ":tables"),
        (":load sal\t", ":load sales.csv"),
        (":load t = oth\t", ":load t = other.csv"),
        (":apply factor_o\t", ":apply factor_out"),
        (":disable normal\t", ":disable normalise"),
        (":backend i\t", ":backend interp"),
        (":type len(pri\t", ":type len(priced"),
        ("varia\t", "variance"),
        ("sum(x.wo\t", "sum(x.worth"),
        ("[1 for x in sales if x.un\t", "[1 for x in sales if x.units"),
        ("[1 for x in take(other, 1) if x[\"un\t", "[1 for x in take(other, 1) if x[\"unit_cost"),
    ] {
        terminal.press(keys).until_line(&format!("rw> {line}"));
        terminal.press(CTRL_C).until_line("rw>");
    }
}

#[test]
fn input_is_highlighted_unless_colour_is_declined() {
    let folder = Folder::new();
    for no_colour in ["", "1"] {
        let mut command = folder.rw("repl");
        command.env("NO_COLOR", no_colour);
        let mut terminal = Terminal::start(command, 24, 80);
        terminal.until_line("rw>");
        terminal.press("let a").until_line("rw> let a");
        let colour = |column| terminal.emulator.screen().cell(1, column).unwrap().fgcolor();
        assert_eq!(colour(4) != colour(8), no_colour.is_empty());
    }
}

#[test]
fn a_result_fits_the_terminal() {
    let folder = Folder::new();
    let mut terminal = Terminal::shell(&folder, 12, 44);
    terminal.enter("let long = concat('0123456789', '0123456789', '0123456789', '0123456789')");
    terminal.enter("let t = [{n = i, text = long, more = long, last = 1} for i in range(50)]");
    let table = terminal.enter("t");
    assert_has(&table, &["n  text\n", "5  012345678901234567890123456…\n… 44 more rows and 2 more columns: more, la…"]);
}

#[test]
fn a_long_run_has_a_progress_bar_only_on_a_terminal() {
    let folder = Folder::new();
    folder.write("endless.rw", ENDLESS);
    let mut terminal = Terminal::start(folder.rw("run endless.rw"), 24, 80);
    let mut piped = folder.rw("run endless.rw").stderr(std::process::Stdio::piped()).spawn().unwrap();
    terminal.until(|screen| screen.contains("running 2s"));
    piped.kill().unwrap();
    assert_eq!(piped.wait_with_output().unwrap().stderr, b"");
}
