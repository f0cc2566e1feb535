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

mod claims;
mod compile;
mod error;
mod explanation;
mod host;
mod library;
mod machine_code;
mod options;
mod pipeline;
mod proofs;
mod session;
mod source;
mod timings;

pub use compile::{Emit, compile};
pub use error::{Blame, Error};
pub use explanation::{Explanation, ShownStep};
pub use library::Library;
pub use options::{Backend, Options};
pub use pipeline::{Outcome, check, explain, on_big_stack, run};
pub use proofs::{Finding, Findings, Standing, prove, prove_built_in};
pub use rw_cache::user_folder as user_cache;
pub use rw_data::Locations;
pub use rw_data::output::{Format, printable, write_whole};
pub use rw_lower::Cpu;
pub use session::{Planning, Session};
pub use source::Source;
pub use timings::Timings;
