//! What elaboration asks of the world. This crate does no I/O.

use rw_ir::{ColumnId, Inputs, Name, Schema, Type};

use crate::Diagnostic;
use crate::ast::ModulePath;

pub trait Host {
    /// The schema of an input, in which the `declared` columns have their declared types.
    ///
    /// It is called once per distinct name, and tables are numbered in the order of the calls that succeed.
    fn table(&mut self, name: &str, declared: &[(Name, Type)]) -> Result<Schema, HostError>;

    /// The schema of the table of the elements of a list column, which is numbered like any other.
    fn elements(&mut self, _list: ColumnId) -> Option<Schema> {
        None
    }

    /// The module that a `use` names. `importer` is the name of the file that has the `use`.
    fn module(&mut self, path: &ModulePath, importer: &str) -> Result<ModuleSource, HostError>;

    /// The data, with these columns decoded, if it is at hand. It is only used to question a natural join.
    fn read(&mut self, _columns: &[ColumnId]) -> Option<Box<dyn Inputs + '_>> {
        None
    }

    /// The cell that gave a column a type that its user may not expect.
    fn remark(&self, _column: ColumnId) -> Option<HostError> {
        None
    }

    /// What every random draw is a function of.
    fn seed(&self) -> u64 {
        0
    }
}

/// The host of text that stands alone.
pub(crate) struct Nothing;

impl Host for Nothing {
    fn table(&mut self, name: &str, _: &[(Name, Type)]) -> Result<Schema, HostError> {
        Err(HostError { message: format!("there is no table `{name}` here"), help: None })
    }

    fn module(&mut self, _: &ModulePath, _: &str) -> Result<ModuleSource, HostError> {
        Err(HostError { message: "there are no modules here".into(), help: None })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ModuleSource {
    /// Shown in messages. Modules of one name are one module, and are elaborated once.
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct HostError {
    pub message: String,
    pub help: Option<String>,
}

/// Why a program was not elaborated.
#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// A fault in the program or its data.
    Program(Vec<Diagnostic>),
    /// A fault in the call: a value for no `param`, or one that does not fit its `param`.
    Usage(Diagnostic),
}
