//! A progress bar for long loads and loops.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use rw_runtime::{Activity, Control, Progress};

/// Quicker work shows no bar.
const DELAY: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);

/// Does some work that has this control. If it is slow and standard error is a terminal, its progress is drawn there,
/// on a line that is cleared before this returns.
pub fn with_progress_bar<T>(control: &Control, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    thread::scope(|scope| {
        let (_working, ended) = mpsc::channel();
        // If there is no thread for the bar, the work goes on without one.
        thread::Builder::new().spawn_scoped(scope, move || draw(control, &ended)).ok();
        work()
    })
}

fn draw(control: &Control, ended: &Receiver<()>) {
    let goes_on_after = |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
    if !goes_on_after(DELAY) {
        return;
    }
    let bar = ProgressBar::no_length().with_elapsed(DELAY);
    loop {
        let progress = control.progress();
        bar.set_style(ProgressStyle::with_template(template(progress)).expect("the templates are well formed"));
        bar.update(|state| {
            state.set_len(progress.and_then(|progress| progress.total).unwrap_or(0));
            state.set_pos(progress.map_or(0, |progress| progress.done));
        });
        if !goes_on_after(REDRAW) {
            return bar.finish_and_clear();
        }
    }
}

fn template(progress: Option<Progress>) -> &'static str {
    match progress.map(|progress| (progress.activity, progress.total)) {
        None => "{spinner} working {elapsed}",
        Some((Activity::Loading, None)) => "{spinner} loading {elapsed}",
        Some((Activity::Loading, Some(_))) => "{spinner} loading {elapsed} {wide_bar} {percent}%",
        Some((Activity::Running, None)) => "{spinner} running {elapsed}, {human_pos} steps",
        Some((Activity::Running, Some(_))) => "{spinner} running {elapsed} {wide_bar} {human_pos} of {human_len} steps",
    }
}
