//! Syntax trees to the IR.

use rw_ir::{FileId, Program};

use crate::{Diagnostic, Error, Host, Sources, parse};

/// The program in the file `main`. `params` are the `NAME` and `VALUE` of each `--set`.
///
/// The modules that it uses are added to `sources`, against which diagnostics and failures are rendered.
pub fn elaborate(
    sources: &mut Sources,
    main: FileId,
    _host: &mut dyn Host,
    _params: &[(String, String)],
) -> Result<Program, Error> {
    let module = parse(main, sources.text(main)).map_err(Error::Program)?;
    Err(Error::Program(vec![Diagnostic::error("this program can be parsed but not run").label(module.span, "")]))
}
