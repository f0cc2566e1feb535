//! A program as files that can be used without rw.

use std::fs;
use std::path::Path;

use rw_data::output::write_whole;
use rw_library::Description;
use rw_linker::{HEADER_MARK, Linker};
use rw_lower::Cpu;

use crate::machine_code::{C, LLVM};
use crate::session::Purpose;
use crate::{Backend, Blame, Error, Options, Session, Source, on_big_stack};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emit {
    /// A shared library and its header.
    Library,
    /// The same for static linking: an object file and its header.
    Object,
    /// The program alone, as LLVM IR or C.
    Source,
}

/// Writes a program to `output`, for any tables that have the columns and types of those that it is planned on.
/// [`Backend::Auto`] means LLVM.
pub fn compile(source: &Source, options: &Options, emit: Emit, cpu: Cpu, output: &Path) -> Result<(), Error> {
    let generator = match options.backend {
        Backend::Auto | Backend::Llvm => LLVM,
        Backend::C => C,
        Backend::Interpreter => {
            let help = "use `--backend llvm` or `--backend c`".into();
            return Err(Error::new(Blame::Call, "the interpreter compiles nothing", Some(help)));
        }
    };
    on_big_stack(|| {
        let session = Session::open_for(Purpose::Library, source, options)?;
        let (plan, _) = session.plan(session.planning());
        let module = session.lower(&plan);
        if emit == Emit::Source {
            return write(output, (generator.source)(&module, cpu)?.as_bytes());
        }
        let description = Description::new(&plan, &module.interface, |span| session.place(span));
        let linker = Linker { objects: &(generator.objects)(&module, cpu)?, description: &description, output };
        let (header_path, header) = linker.header();
        check_header_path(&header_path, output)?;
        write(output, &if emit == Emit::Library { linker.shared_library()? } else { linker.object()? })?;
        write(&header_path, header.as_bytes())
    })?
}

/// The user did not name the header, so it must not replace a file of theirs.
fn check_header_path(header: &Path, output: &Path) -> Result<(), Error> {
    if header != output && fs::read(header).ok().is_none_or(|text| text.starts_with(HEADER_MARK.as_bytes())) {
        return Ok(());
    }
    let message = format!("the header would replace {}, which is not a header from rw", header.display());
    Err(Error::new(Blame::Call, message, Some("give `-o` another name".into())))
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    write_whole(path, bytes)
        .map_err(|cause| Error::new(Blame::Program, format!("cannot write to {}: {cause}", path.display()), None))
}
