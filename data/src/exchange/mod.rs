//! Tables in memory, which cross the Arrow C Data Interface as struct arrays with one child for each column.

mod export;
mod import;

pub use arrow_array::ffi::{FFI_ArrowArray as ArrowArray, FFI_ArrowSchema as ArrowSchema};

pub use self::export::Exported;
pub use self::import::{Conformed, Imported};
