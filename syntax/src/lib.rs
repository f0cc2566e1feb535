//! The surface language: text to syntax trees, and syntax trees to the IR.

pub mod ast;
mod diagnostic;
mod elaborate;
mod host;
mod parse;

pub use ast::ModulePath;
pub use diagnostic::{Diagnostic, Label, Sources, did_you_mean};
pub use elaborate::{STACK_BYTES, elaborate, elaborate_inverses, elaborate_laws, elaborate_module, public_names};
pub use host::{Error, Host, HostError, ModuleSource};
pub use parse::{KEYWORDS, MAX_SOURCE_BYTES, check_source_size, parse};
