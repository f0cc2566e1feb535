//! The host's CPU, and the passes that optimise for it.

use std::sync::LazyLock;

use inkwell::OptimizationLevel;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, InitializationConfig, RelocMode, Target, TargetMachine};
use rw_lower::code::Effort;
use rw_lower::{CompileError, Cpu};

use crate::error;

/// Lowering has already inlined, hoisted and fused, so a few of LLVM's passes do the work of `default<O3>` in a small
/// part of its time.
const PASSES: &str = "always-inline,function(sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,\
    loop-mssa(loop-rotate,licm,simple-loop-unswitch),loop-unroll<O2;no-partial;no-runtime;no-peeling;full-unroll-max=8>,\
    sroa,gvn,simplifycfg,loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg,slp-vectorizer,early-cse,\
    loop-mssa(licm),simplifycfg)";

const BASELINE: &str = if cfg!(target_arch = "x86_64") { "x86-64" } else { "generic" };

/// The name and the features of the CPU.
static CPU: LazyLock<Result<(String, String), String>> = LazyLock::new(|| {
    Target::initialize_native(&InitializationConfig::default())?;
    Ok((TargetMachine::get_host_cpu_name().to_string(), TargetMachine::get_host_cpu_features().to_string()))
});

pub(crate) struct Machine {
    pub target: TargetMachine,
    effort: Effort,
    /// What each function needs for the optimiser to use the whole CPU.
    pub attributes: [(&'static str, &'static str); 2],
}

impl Machine {
    pub fn new(cpu: Cpu, effort: Effort) -> Result<Machine, CompileError> {
        let (name, features) = CPU.as_ref().map_err(error)?;
        let (cpu, features) = if cpu == Cpu::Host { (&**name, &**features) } else { (BASELINE, "") };
        let triple = TargetMachine::get_default_triple();
        let level = if effort == Effort::Low { OptimizationLevel::None } else { OptimizationLevel::Default };
        let target = Target::from_triple(&triple)
            .map_err(error)?
            .create_target_machine(&triple, cpu, features, level, RelocMode::PIC, CodeModel::Small)
            .ok_or_else(|| error(format!("it cannot generate code for {cpu}")))?;
        Ok(Machine { target, effort, attributes: [("target-cpu", cpu), ("target-features", features)] })
    }

    pub fn optimise(&self, module: &Module) -> Result<(), CompileError> {
        if self.effort == Effort::Low {
            return Ok(());
        }
        module.run_passes(PASSES, &self.target, PassBuilderOptions::create()).map_err(error)
    }
}
