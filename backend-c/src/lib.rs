//! Prints the loop IR as C11, and compiles that with the system's compiler.

mod expression;
mod file;
mod names;
mod statement;

use std::path::Path;
use std::process::Command;

use libloading::Library;
use rw_lower::Module;
use rw_lower::code::Code;
pub use rw_lower::{CompileError, Compiled};
use rw_runtime::EntryPoint;

const FLAGS: [&str; 10] = [
    "-std=c11",
    "-O3",
    "-march=native",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fopenmp-simd",
    "-DRW_OPENMP_SIMD",
    "-fPIC",
    "-shared",
];

/// The program as one C file.
pub fn source(module: &Module) -> String {
    file::print(&module.code).text
}

/// Compiles with the command in `$CC`, or else with `cc`.
pub fn compile(module: &Module) -> Result<Compiled, CompileError> {
    compile_with(module, &[])
}

/// Likewise, with further flags.
pub fn compile_with(module: &Module, flags: &[&str]) -> Result<Compiled, CompileError> {
    let command = std::env::var("CC").unwrap_or_default();
    let mut words = command.split_whitespace();
    let compiler = words.next().unwrap_or("cc");
    let unwritable = |cause| CompileError(format!("cannot write the C code to a temporary folder: {cause}"));
    let (file, folder) = (file::print(&module.code), tempfile::tempdir().map_err(unwritable)?);
    let [source, library] = ["program.c", "program.so"].map(|name| folder.path().join(name));
    std::fs::write(&source, &file.text).map_err(unwritable)?;
    let output = Command::new(compiler)
        .args(FLAGS)
        .args(words)
        .args(flags)
        .arg(source)
        .arg("-o")
        .arg(&library)
        .arg("-lm")
        .output();
    let output = output.map_err(|cause| {
        CompileError(format!(
            "cannot run the C compiler `{compiler}`: {cause}; install gcc or clang, or name one in CC"
        ))
    })?;
    if !output.status.success() {
        return Err(CompileError(format!("`{compiler}` failed:\n{}", String::from_utf8_lossy(&output.stderr))));
    }
    let routines: Vec<_> = file.routines.iter().map(|routine| routine.address()).collect();
    // SAFETY: the library was just compiled from this module's file, which wants these routines.
    unsafe { load(module, &library, &routines) }
        .map_err(|cause| CompileError(format!("cannot load the compiled C: {cause}")))
}

/// # Safety
/// The library is that of the module, and its link function takes these routines.
unsafe fn load(module: &Module, path: &Path, routines: &[*const ()]) -> Result<Compiled, libloading::Error> {
    // SAFETY: the library runs nothing when it is loaded, has both functions with these signatures, and lives as long
    // as the result.
    unsafe {
        let library = Library::new(path)?;
        library.get::<unsafe extern "C" fn(*const *const ())>(file::LINK)?(routines.as_ptr());
        let entry = *library.get::<EntryPoint>(Code::ENTRY)?;
        Ok(Compiled::new(module.interface.clone(), entry, Box::new(library)))
    }
}
