//! Where the time of a run went.

use std::time::Instant;

use rw_data::{Spent, Tables};
use serde::Serialize;

/// In seconds. No time is counted twice, and none between the first phase and the last is left out.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Timings {
    /// Decoding files, and nothing else.
    pub load: f64,
    /// Parsing, checking and rewriting.
    pub optimize: f64,
    /// Choosing layouts and generating machine code.
    pub codegen: f64,
    /// All other work on the data: statistics, key encoding, indexes and the program itself.
    pub execute: f64,
}

impl std::ops::AddAssign for Timings {
    fn add_assign(&mut self, other: Timings) {
        self.load += other.load;
        self.optimize += other.optimize;
        self.codegen += other.codegen;
        self.execute += other.execute;
    }
}

/// Times consecutive phases. Any of them may touch the data, so that time is taken out of each.
pub(crate) struct Stopwatch {
    start: Instant,
    spent: Spent,
}

impl Stopwatch {
    pub fn start() -> Stopwatch {
        Stopwatch { start: Instant::now(), spent: Spent::default() }
    }

    /// Ends the last phase, which is the run itself.
    pub fn finish(mut self, tables: &Tables, optimize: f64, codegen: f64) -> Timings {
        let execute = self.lap(tables) + tables.spent().statistics.as_secs_f64();
        Timings { load: tables.spent().decoding.as_secs_f64(), optimize, codegen, execute }
    }

    /// The seconds since the last lap, less those that went into decoding and statistics.
    pub fn lap(&mut self, tables: &Tables) -> f64 {
        let last = std::mem::replace(self, Stopwatch { start: Instant::now(), spent: tables.spent() });
        let on_data = (self.spent.decoding + self.spent.statistics) - (last.spent.decoding + last.spent.statistics);
        (self.start - last.start).saturating_sub(on_data).as_secs_f64()
    }
}
