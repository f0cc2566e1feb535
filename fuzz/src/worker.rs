//! The process that runs cases, from both sides. Each message is a line of JSON.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use serde::Serialize;

use crate::case::Job;
use crate::judge::{Event, Phase, Symptom, Verdict, judge};

/// A phase that takes longer than this has hung.
const PATIENCE: Duration = Duration::from_secs(60);

/// Judges the cases on standard input until it ends.
pub fn serve() -> io::Result<()> {
    for line in io::stdin().lines() {
        let job = serde_json::from_str(&line?)?;
        // If the campaign has gone, sending the verdict fails too.
        let judged = || judge(&job, &mut |event| drop(send(&mut io::stdout(), &event)));
        send(&mut io::stdout(), &Event::Ends(rw_driver::on_big_stack(judged)??))?;
    }
    Ok(())
}

fn send(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    out.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

/// All that is known of a case once it has been tried.
pub struct Trial {
    pub verdict: Verdict,
    /// The last that started.
    pub phase: Phase,
    pub expectation: String,
    pub rules: BTreeSet<String>,
    pub operators: BTreeSet<String>,
}

/// Starts a process when it needs one, and another if that dies.
pub struct Worker<'a> {
    command: &'a (dyn Fn() -> Command + Sync),
    process: Option<Process>,
}

struct Process {
    child: Child,
    jobs: ChildStdin,
    events: Receiver<String>,
    errors: File,
}

impl<'a> Worker<'a> {
    pub fn new(command: &'a (dyn Fn() -> Command + Sync)) -> Worker<'a> {
        Worker { command, process: None }
    }

    pub fn try_job(&mut self, job: &Job) -> io::Result<Trial> {
        let mut process = self.process.take().map_or_else(|| Process::start((self.command)()), Ok)?;
        send(&mut process.jobs, job)?;
        let (mut phase, mut expectation) = (Phase::Check, String::from("expect: as written"));
        let (mut rules, mut operators) = Default::default();
        let verdict = loop {
            match process.events.recv_timeout(PATIENCE) {
                Ok(line) => match serde_json::from_str(&line)? {
                    Event::Starts(next) => phase = next,
                    Event::Expects(directive) => expectation = directive,
                    Event::Uses { rules: fired, operators: run } => (rules, operators) = (fired, run),
                    Event::Ends(verdict) => {
                        self.process = Some(process);
                        break verdict;
                    }
                },
                Err(RecvTimeoutError::Timeout) if phase == Phase::Naive => break Verdict::TooSlow,
                Err(RecvTimeoutError::Timeout) => {
                    break Verdict::Fault { symptom: Symptom::Hang, detail: format!("no answer in {PATIENCE:?}") };
                }
                Err(RecvTimeoutError::Disconnected) => {
                    break Verdict::Fault { symptom: Symptom::Crash, detail: process.last_words()? };
                }
            }
        };
        Ok(Trial { verdict, phase, expectation, rules, operators })
    }
}

impl Process {
    fn start(mut command: Command) -> io::Result<Process> {
        let errors = tempfile::tempfile()?;
        command.env("RUST_BACKTRACE", "0").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.try_clone()?);
        let mut child = command.spawn()?;
        let (jobs, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let (sender, events) = channel();
        thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Process { child, jobs, events, errors })
    }

    /// What it said as it died, or else how it died.
    fn last_words(&mut self) -> io::Result<String> {
        let (status, mut said) = (self.child.wait()?, Vec::new());
        self.errors.rewind()?;
        self.errors.read_to_end(&mut said)?;
        let said = String::from_utf8_lossy(&said);
        // A panic starts with its thread's number, which is different each time.
        let said = said.split_once("panicked at ").map_or(&*said, |(_, place)| place);
        let lines: Vec<_> = said.trim().lines().take_while(|line| !line.starts_with("note:")).take(5).collect();
        Ok(if lines.is_empty() { status.to_string() } else { lines.join("\n") })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only if it has already gone.
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
