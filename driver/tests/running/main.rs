//! Interruption, progress, measured runs and the whereabouts of failures, through the library's API.

mod analysis;
mod interruption;
mod whereabouts;

use std::fs;
use std::num::NonZeroUsize;

use rw_driver::{Backend, Locations, Options, Source};
use tempfile::TempDir;

const BACKENDS: [Backend; 3] = [Backend::Interpreter, Backend::Llvm, Backend::C];

/// A folder of CSV tables.
struct Folder(TempDir);

impl Folder {
    fn with(tables: &[(&str, &str)]) -> Folder {
        let folder = TempDir::new().unwrap();
        tables.iter().for_each(|(name, text)| fs::write(folder.path().join(format!("{name}.csv")), text).unwrap());
        Folder(folder)
    }

    fn options(&self, backend: Backend, threads: usize) -> Options {
        Options { locations: Locations::folder(self.0.path()), ..options(backend, threads) }
    }
}

fn options(backend: Backend, threads: usize) -> Options {
    Options { backend, threads: NonZeroUsize::new(threads).unwrap(), ..Options::default() }
}

fn source(text: &str) -> Source {
    Source::new("main.rw", text)
}

fn csv(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    [header.to_owned()].into_iter().chain((0..rows).map(row)).map(|line| line + "\n").collect()
}
