//! Many cases, shared among workers.

use std::collections::HashSet;
use std::io;
use std::num::NonZeroUsize;
use std::process::Command;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::{panic, thread};

use quickcheck::{Arbitrary, Gen};

use crate::case::Case;
use crate::judge::{Phase, Symptom, Verdict};
use crate::summary::Summary;
use crate::worker::{Trial, Worker};

/// Shrinking one case stops after this many trials.
const MOST_SHRINKS: usize = 1500;

pub struct Campaign<'a> {
    /// That of the first case. Each of the others has the next, so any case can be run again alone.
    pub seed: u64,
    pub programs: u64,
    /// No further case is started after this many findings.
    pub most_findings: usize,
    pub workers: NonZeroUsize,
    /// Gives a command that calls [`serve`](crate::serve).
    pub worker: &'a (dyn Fn() -> Command + Sync),
}

/// A case that shows a fault, shrunk.
pub struct Finding {
    pub seed: u64,
    /// A file for `tests/cases`.
    pub test_file: String,
}

impl Campaign<'_> {
    pub fn run(&self, found: &(dyn Fn(Finding) -> io::Result<()> + Sync)) -> io::Result<Summary> {
        let (started, findings) = (AtomicU64::new(0), AtomicUsize::new(0));
        let work = || {
            let (mut worker, mut summary) = (Worker::new(self.worker), Summary::default());
            while findings.load(Ordering::Relaxed) < self.most_findings
                && let position = started.fetch_add(1, Ordering::Relaxed)
                && position < self.programs
            {
                let seed = self.seed.wrapping_add(position);
                let case = Case::arbitrary(&mut Gen::from_size_and_seed(1, seed));
                let trial = worker.try_job(&case.job())?;
                summary.record(&trial);
                if let Verdict::Fault { .. } = trial.verdict {
                    findings.fetch_add(1, Ordering::Relaxed);
                    let (case, trial) = shrink(case, trial, &mut worker)?;
                    found(Finding { seed, test_file: case.job().test_file(&title(seed, &trial), &trial.expectation) })?;
                }
            }
            Ok(summary)
        };
        thread::scope(|scope| {
            let threads: Vec<_> = (0..self.workers.get()).map(|_| scope.spawn(work)).collect();
            let mut summaries =
                threads.into_iter().map(|thread| thread.join().unwrap_or_else(|bug| panic::resume_unwind(bug)));
            summaries.try_fold(Summary::default(), |total, summary: io::Result<Summary>| Ok(total.merge(summary?)))
        })
    }
}

/// Takes smaller cases with the same fault for as long as there are any.
fn shrink(mut case: Case, mut trial: Trial, worker: &mut Worker<'_>) -> io::Result<(Case, Trial)> {
    let mut tried = HashSet::new();
    // Candidates before the last one taken have failed once in a larger case, so they come last.
    let mut resume = 0;
    // Each try at a hang takes a minute, and shrinking makes programs that deserve to be rejected.
    'smaller: while !matches!(trial.verdict, Verdict::Fault { symptom: Symptom::Hang | Symptom::Rejected, .. }) {
        let candidates: Vec<_> = case.shrink().collect();
        for at in (resume..candidates.len()).chain(0..resume.min(candidates.len())) {
            let job = candidates[at].job();
            if tried.len() < MOST_SHRINKS && tried.insert(job.clone()) {
                let outcome = worker.try_job(&job)?;
                if fault(&outcome) == fault(&trial) {
                    (case, trial, resume) = (candidates[at].clone(), outcome, at);
                    continue 'smaller;
                }
            }
        }
        break;
    }
    Ok((case, trial))
}

/// What tells one fault from another. A crash must stay at its place.
fn fault(trial: &Trial) -> Option<(Phase, Symptom, Option<&str>)> {
    let Verdict::Fault { symptom, detail } = &trial.verdict else { return None };
    Some((trial.phase, *symptom, detail.lines().next().filter(|_| *symptom == Symptom::Crash)))
}

fn title(seed: u64, trial: &Trial) -> String {
    let mut title = format!("Found by `rw fuzz --seed {seed} --programs 1`");
    if let Verdict::Fault { symptom, detail } = &trial.verdict {
        title += &format!(": {symptom:?} in {:?}.\n{detail}", trial.phase);
    }
    title
}
