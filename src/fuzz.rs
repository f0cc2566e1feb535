//! `rw fuzz`.

use std::fs;
use std::io::{self, Write};
use std::process::Command;

use rw_driver::{Blame, Error, Options};
use rw_fuzz::{Campaign, Finding};

use crate::arguments::Fuzz;

pub fn fuzz(arguments: &Fuzz) -> Result<(), Error> {
    let rw = std::env::current_exe()?;
    let worker = || {
        let mut command = Command::new(&rw);
        command.arg("fuzz-worker");
        command
    };
    let found = |Finding { seed, test_file }| match &arguments.output {
        Some(folder) => {
            fs::create_dir_all(folder).and_then(|()| fs::write(folder.join(format!("seed_{seed}.rw")), test_file))
        }
        None => writeln!(io::stdout(), "{test_file}"),
    };
    let campaign = Campaign {
        seed: arguments.seed,
        programs: arguments.programs,
        most_findings: arguments.findings.get(),
        workers: arguments.threads.unwrap_or(Options::default().threads),
        worker: &worker,
    };
    let summary = campaign.run(&found)?;
    crate::write(&summary.to_string(), None)?;
    match summary.faults() {
        0 => Ok(()),
        faults => Err(Error::new(Blame::Program, format!("{faults} of the programs showed a fault in rw"), None)),
    }
}
