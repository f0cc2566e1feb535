//! What generated code calls: memory, dictionaries, sorting, text and threads.
//!
//! Everything crosses the boundary as 64-bit words, through the C functions that [`Routine`] lists. The layouts that
//! generated code reads directly are in [`abi`].

pub mod abi;
pub mod algebra;
mod blocks;
pub mod calendar;
mod caps;
mod carries;
mod control;
mod dictionary;
mod feed;
mod heap;
mod memory;
pub mod numbers;
mod parallel;
pub mod random;
mod routines;
mod run;
mod sorting;
pub mod text_functions;
mod texts;

pub use caps::fit_allocator_to_cap;
pub use control::{Activity, Control, Meter, Progress, Reading, Watch};
pub use dictionary::Dictionary;
pub use feed::{Feed, Window};
pub use memory::{Budget, CountingAllocator, Gauge, Lease};
pub use routines::{Kind, Routine, Signature};
pub use run::{Context, EntryPoint, Run};
pub use texts::{Ids, Texts};
