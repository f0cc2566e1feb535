//! What a library from `rw compile` carries besides its program: the runtime, and the way in and out for C.
//!
//! The structs here are those of `linker/src/types.h`.

mod call;
mod description;
mod result;
mod tree;

pub use call::{Table, rw_library_run};
pub use description::{Description, VERSION};
pub use result::{FORMATS, Outcome};
