//! Prints the loop IR as LLVM IR, and compiles that for this machine.
//!
//! Functions are compiled in *units*: one for all those of low effort, which are not optimised, and one for each of the
//! others, so that they can be compiled side by side.

mod expression;
mod jit;
mod machine;
mod statement;
mod unit;

use inkwell::context::Context;
use inkwell::support::get_llvm_version;
use inkwell::targets::FileType;
use rayon::prelude::*;
use rw_lower::code::{Code, Effort, FunctionId};
pub use rw_lower::{CompileError, Compiled};
use rw_lower::{Cpu, Module};

use crate::jit::Jit;
use crate::machine::Machine;
use crate::unit::Unit;

pub fn compile(module: &Module) -> Result<Compiled, CompileError> {
    // SAFETY: the objects are this module's.
    unsafe { load(module, &objects(module, Cpu::Host)?) }
}

/// All that decides what [`objects`] gives for this machine, besides the module.
pub fn target() -> Result<String, CompileError> {
    Ok(format!("LLVM {:?} {:?}", get_llvm_version(), Machine::new(Cpu::Host, Effort::Low)?.attributes))
}

/// Object files that define the entry point, and need the runtime's routines from a linker.
pub fn objects(module: &Module, cpu: Cpu) -> Result<Vec<Vec<u8>>, CompileError> {
    let compile = |(effort, functions): (Effort, Vec<FunctionId>)| {
        let (context, machine) = (Context::create(), Machine::new(cpu, effort)?);
        let unit = optimised(&context, &module.code, &functions, &machine)?;
        Ok(machine.target.write_to_memory_buffer(&unit, FileType::Object).map_err(error)?.as_slice().to_vec())
    };
    units(&module.code).into_par_iter().with_max_len(1).map(compile).collect()
}

/// # Safety
/// The [`objects`] are those of this module, for this machine.
pub unsafe fn load(module: &Module, objects: &[Vec<u8>]) -> Result<Compiled, CompileError> {
    let jit = Jit::link(objects)?;
    let entry = jit.entry_point()?;
    // SAFETY: the JIT holds the code of this module, and keeps it until it is dropped.
    Ok(unsafe { Compiled::new(module.interface.clone(), entry, Box::new(jit)) })
}

/// The optimised LLVM IR, as the text of one module.
pub fn source(module: &Module, cpu: Cpu) -> Result<String, CompileError> {
    let context = Context::create();
    let whole = context.create_module("rw");
    for (effort, functions) in units(&module.code) {
        whole
            .link_in_module(optimised(&context, &module.code, &functions, &Machine::new(cpu, effort)?)?)
            .map_err(error)?;
    }
    Ok(whole.to_string())
}

fn error(cause: impl ToString) -> CompileError {
    CompileError(format!("LLVM failed: {}", cause.to_string()))
}

fn units(code: &Code) -> Vec<(Effort, Vec<FunctionId>)> {
    let with =
        |effort| (0..code.functions.len()).filter(move |&at| code.functions[at].effort == effort).map(FunctionId);
    let optimised = with(Effort::High).map(|function| (Effort::High, vec![function]));
    optimised.chain([(Effort::Low, with(Effort::Low).collect())]).collect()
}

fn optimised<'ctx>(
    context: &'ctx Context,
    code: &Code,
    functions: &[FunctionId],
    machine: &Machine,
) -> Result<inkwell::module::Module<'ctx>, CompileError> {
    let unit = Unit::print(context, code, functions, machine).map_err(error)?;
    if cfg!(debug_assertions) {
        unit.verify().map_err(error)?;
    }
    machine.optimise(&unit)?;
    Ok(unit)
}
