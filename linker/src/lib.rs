//! Links a compiled program with the runtime, into a library or an object file for C.
//!
//! The tools run in a temporary folder, on files of fixed names.

mod text;

use std::path::{Path, PathBuf};
use std::process::Command;

use rw_backend_c::{Workshop, compiler};
use rw_library::Description;
use rw_lower::CompileError;
pub use text::{DESCRIPTION_SYMBOL, HEADER_MARK, RUN_SYMBOL, VERSION_SYMBOL};

static RUNTIME: &[u8] = rw_embed::library_object!();

/// What Rust's standard library needs of the system.
const SYSTEM_LIBRARIES: [&str; 3] = ["-lm", "-lpthread", "-ldl"];

/// A program, as the object files of a back end, and the file that it is to be linked into.
pub struct Linker<'a> {
    pub objects: &'a [Vec<u8>],
    pub description: &'a Description,
    pub output: &'a Path,
}

impl Linker<'_> {
    /// The header's path, which is beside the output, and its text.
    pub fn header(&self) -> (PathBuf, String) {
        let path = self.output.with_file_name(text::stem(self.output) + ".h");
        (path, text::header(&self.function(), self.description))
    }

    pub fn shared_library(&self) -> Result<Vec<u8>, CompileError> {
        let (workshop, objects) = self.prepare()?;
        let exported = [&self.function(), VERSION_SYMBOL, DESCRIPTION_SYMBOL, RUN_SYMBOL].join("; ");
        workshop.write("exports.map", format!("{{ global: {exported}; local: *; }};\n").as_bytes())?;
        let mut cc = compiler(&["-shared"]);
        // The runtime's threads end after a call has returned, so the code must never be unloaded.
        cc.arg("-Wl,--version-script=exports.map,--gc-sections,-Bsymbolic,-z,defs,-z,nodelete,-z,noexecstack");
        workshop.run(cc.args(objects).args(SYSTEM_LIBRARIES).args(["-o", "linked"]))?;
        workshop.read("linked")
    }

    /// Only the program's function is global, so that several such files can be linked together.
    pub fn object(&self) -> Result<Vec<u8>, CompileError> {
        let (workshop, objects) = self.prepare()?;
        workshop.run(Command::new("ld").args(["-r", "--force-group-allocation", "-o", "linked"]).args(objects))?;
        workshop.run(Command::new("objcopy").args(["--keep-global-symbol", &self.function(), "linked"]))?;
        workshop.read("linked")
    }

    fn function(&self) -> String {
        text::function_name(self.output)
    }

    /// Writes every object file, and gives their names.
    fn prepare(&self) -> Result<(Workshop, Vec<String>), CompileError> {
        let workshop = Workshop::new()?;
        workshop.write("exports.c", text::exports(&self.function(), self.description).as_bytes())?;
        workshop.run(compiler(&["-std=c11", "-fPIC"]).args(["-c", "exports.c"]))?;
        let mut names = vec!["exports.o".to_owned()];
        for (at, object) in self.objects.iter().map(Vec::as_slice).chain([RUNTIME]).enumerate() {
            workshop.write(names.push_mut(format!("part{at}.o")), object)?;
        }
        Ok((workshop, names))
    }
}
