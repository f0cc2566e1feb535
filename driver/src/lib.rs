//! The rw compiler as a library: [`check`], [`explain`], [`run`] or [`compile`] a program. A [`Session`] takes it one
//! phase at a time.
//!
//! ```
//! use rw_driver::{Format, Options, Source, run};
//!
//! let source = Source::new("squares.rw", "sum(i * i for i in range(4))");
//! let outcome = run(&source, &Options::default())?;
//! assert_eq!(outcome.render(Format::Json), "14\n");
//! # Ok::<(), rw_driver::Error>(())
//! ```

mod agreement;
mod analysis;
mod claims;
mod compile;
mod error;
mod explanation;
mod exploration;
mod host;
mod library;
mod machine_code;
mod memory;
mod options;
mod page;
mod pipeline;
mod progress;
mod proofs;
mod report;
mod session;
mod source;
mod standard;
mod timings;
mod whereabouts;
mod workspace;

pub use agreement::Comparison;
pub use analysis::{Analysis, MeasuredLoop};
pub use bytesize::ByteSize;
pub use compile::{Emit, compile};
pub use error::{Blame, Error};
pub use explanation::{Code, Explanation, ShownStep, Summary, steps_text};
pub use library::Library;
pub use options::{Backend, Options};
pub use page::render_page;
pub use pipeline::{Outcome, check, explain, on_big_stack, run};
pub use progress::with_progress_bar;
pub use proofs::{Finding, Findings, Standing, prove, prove_built_in, require_proved};
pub use report::{report, wants_colour};
pub use rw_cache::user_folder as user_cache;
pub use rw_data::output::{Destination, Encoding, Format, printable, write_whole};
pub use rw_data::{Locations, Setting};
pub use rw_ir::Stage;
pub use rw_lower::{Cpu, Tuning};
pub use rw_rewrites::{JoinEdge, JoinTree, JoinedTable, Rule, catalogue as rules};
pub use rw_runtime::{Activity, Control, CountingAllocator, Progress};
pub use session::{Planning, Session};
pub use source::Source;
pub use standard::standard_modules;
pub use timings::Timings;
pub use workspace::{Expression, OpenTable, Workspace};
