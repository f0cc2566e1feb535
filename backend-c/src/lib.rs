//! Prints the loop IR as C11, and compiles that with the system's compiler.

mod expression;
mod file;
mod names;
mod statement;
mod workshop;

use std::process::Command;

use libloading::Library;
use rw_lower::code::Code;
pub use rw_lower::{CompileError, Compiled};
use rw_lower::{Cpu, Module};
use rw_runtime::EntryPoint;
pub use workshop::{Workshop, compiler};

const FLAGS: [&str; 8] = [
    "-std=c11",
    "-O3",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fopenmp-simd",
    "-DRW_OPENMP_SIMD",
    "-fPIC",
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
    // SAFETY: the files are this module's.
    unsafe { load(module, &build(module, flags)?) }
}

/// All that decides what [`build`] gives, besides its arguments: the command, its version and the CPU's features.
pub fn target() -> Result<String, CompileError> {
    let mut cc = optimising_compiler(Cpu::Host);
    let command = format!("{cc:?}");
    Ok(command + &Workshop::new()?.run(cc.args(["-dM", "-E", "-x", "c", "/dev/null"]))?)
}

/// The files that [`load`] takes: one shared library.
pub fn build(module: &Module, flags: &[&str]) -> Result<Vec<Vec<u8>>, CompileError> {
    let workshop = Workshop::new()?;
    workshop.write("program.c", source(module).as_bytes())?;
    workshop.run(optimising_compiler(Cpu::Host).args(flags).args([
        "-shared",
        "program.c",
        "-o",
        "program.so",
        "-lm",
    ]))?;
    Ok(vec![workshop.read("program.so")?])
}

/// # Safety
/// The files are those that [`build`] gave for this module.
pub unsafe fn load(module: &Module, files: &[Vec<u8>]) -> Result<Compiled, CompileError> {
    let workshop = Workshop::new()?;
    let path = workshop.write("program.so", &files.concat())?;
    let routines: Vec<_> = file::print(&module.code).routines.iter().map(|routine| routine.address()).collect();
    // SAFETY: the library runs nothing when it is loaded, has both functions with these signatures, wants these
    // routines, and lives as long as the result.
    let link = || unsafe {
        let library = Library::new(&path)?;
        library.get::<unsafe extern "C" fn(*const *const ())>(file::LINK)?(routines.as_ptr());
        let entry = *library.get::<EntryPoint>(Code::ENTRY)?;
        Ok(Compiled::new(module.interface.clone(), entry, Box::new(library)))
    };
    link().map_err(|cause: libloading::Error| CompileError(format!("cannot load the compiled C: {cause}")))
}

/// Object files that define the entry point, and need the runtime's routines from a linker.
pub fn objects(module: &Module, cpu: Cpu) -> Result<Vec<Vec<u8>>, CompileError> {
    let (workshop, file) = (Workshop::new()?, file::print(&module.code));
    workshop.write("program.c", file.text.as_bytes())?;
    workshop.write("link.c", file::link_on_load(&file.routines).as_bytes())?;
    workshop.run(optimising_compiler(cpu).args(["-c", "program.c", "link.c"]))?;
    ["program.o", "link.o"].into_iter().map(|name| workshop.read(name)).collect()
}

fn optimising_compiler(cpu: Cpu) -> Command {
    let tuning: &[&str] = if cpu == Cpu::Host { &["-march=native"] } else { &[] };
    compiler(&[&FLAGS, tuning].concat())
}
