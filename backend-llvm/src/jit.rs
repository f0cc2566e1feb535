//! Links object files with the runtime, in this process. Inkwell does not wrap ORC, so this uses its C API.

use std::ffi::{CStr, CString};
use std::ptr::null_mut;

use inkwell::llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::orc2::lljit::{
    LLVMOrcCreateLLJIT, LLVMOrcDisposeLLJIT, LLVMOrcLLJITAddObjectFile, LLVMOrcLLJITGetMainJITDylib,
    LLVMOrcLLJITLookup, LLVMOrcLLJITMangleAndIntern, LLVMOrcLLJITRef,
};
use inkwell::llvm_sys::orc2::{
    LLVMJITEvaluatedSymbol, LLVMJITSymbolFlags, LLVMJITSymbolGenericFlags, LLVMOrcAbsoluteSymbols,
    LLVMOrcCSymbolMapPair, LLVMOrcJITDylibDefine,
};
use rw_lower::CompileError;
use rw_lower::code::Code;
use rw_runtime::{EntryPoint, Routine};

use crate::error;

/// Owns linked code.
pub(crate) struct Jit(LLVMOrcLLJITRef);

/// # Safety
/// The outcome comes straight from LLVM.
unsafe fn check(outcome: LLVMErrorRef) -> Result<(), CompileError> {
    if outcome.is_null() {
        return Ok(());
    }
    // SAFETY: taking the message consumes the error, and the message is copied before it is freed.
    unsafe {
        let message = LLVMGetErrorMessage(outcome);
        let copy = error(CStr::from_ptr(message).to_string_lossy());
        LLVMDisposeErrorMessage(message);
        Err(copy)
    }
}

impl Jit {
    pub fn link(objects: &[Vec<u8>]) -> Result<Jit, CompileError> {
        // SAFETY: each handle is live where it is used, and ORC takes over the names and buffers that it is given.
        unsafe {
            let mut handle = null_mut();
            check(LLVMOrcCreateLLJIT(&mut handle, null_mut()))?;
            let (jit, library) = (Jit(handle), LLVMOrcLLJITGetMainJITDylib(handle));
            let mut symbols = Vec::new();
            for routine in Routine::ALL {
                let name = CString::new(routine.signature().symbol).map_err(error)?;
                let exported = LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported as u8;
                let flags = LLVMJITSymbolFlags { GenericFlags: exported, TargetFlags: 0 };
                symbols.push(LLVMOrcCSymbolMapPair {
                    Name: LLVMOrcLLJITMangleAndIntern(handle, name.as_ptr()),
                    Sym: LLVMJITEvaluatedSymbol { Address: routine.address().expose_provenance() as u64, Flags: flags },
                });
            }
            check(LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(symbols.as_mut_ptr(), symbols.len())))?;
            for object in objects {
                let buffer =
                    LLVMCreateMemoryBufferWithMemoryRangeCopy(object.as_ptr().cast(), object.len(), c"unit".as_ptr());
                check(LLVMOrcLLJITAddObjectFile(handle, library, buffer))?;
            }
            Ok(jit)
        }
    }

    pub fn entry_point(&self) -> Result<EntryPoint, CompileError> {
        let (name, mut address) = (CString::new(Code::ENTRY).map_err(error)?, 0);
        // SAFETY: the JIT is live, and lowering gives the function of this name the signature of an entry point.
        unsafe {
            check(LLVMOrcLLJITLookup(self.0, &mut address, name.as_ptr()))?;
            Ok(std::mem::transmute::<*const (), EntryPoint>(std::ptr::with_exposed_provenance(address as usize)))
        }
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        // SAFETY: nothing uses the JIT after this. If it cannot be freed, it is only leaked.
        let _ = unsafe { check(LLVMOrcDisposeLLJIT(self.0)) };
    }
}
