//! Prints statements. The builder is always at the end of an open block, which may be unreachable.

use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::llvm_sys::core::{LLVMMDNodeInContext2, LLVMMetadataAsValue, LLVMSetFastMathFlags};
use inkwell::llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
use inkwell::llvm_sys::{LLVMFastMathAllowContract, LLVMFastMathAllowReassoc};
use inkwell::values::{AsValueRef, BasicValue, BasicValueEnum, InstructionValue, MetadataValue};
use rw_lower::code::{Binary, Expr, For, Local, Reduction, Statement, Ty};

use crate::unit::{Printed, Unit};

const WORD_BYTES: u32 = 8;
/// The odds against a rare branch.
const RARE_ODDS: u64 = 2000;

impl<'ctx> Unit<'_, 'ctx> {
    pub fn statements(&mut self, body: &[Statement]) -> Printed<()> {
        body.iter().try_for_each(|statement| self.statement(statement))
    }

    fn current(&self) -> BasicBlock<'ctx> {
        self.builder.get_insert_block().expect("a function is being printed")
    }

    /// A new block, right after the current one.
    fn block(&self, name: &str) -> BasicBlock<'ctx> {
        self.context.insert_basic_block_after(self.current(), name)
    }

    /// Prints a body in its block, and goes on to another.
    fn arm(&mut self, block: BasicBlock<'ctx>, body: &[Statement], next: BasicBlock<'ctx>) -> Printed<()> {
        self.builder.position_at_end(block);
        self.statements(body)?;
        self.builder.build_unconditional_branch(next).map(drop)
    }

    pub fn annotate(&self, instruction: Option<InstructionValue<'ctx>>, kind: &str, node: Option<MetadataValue<'ctx>>) {
        if let Some((instruction, node)) = instruction.zip(node) {
            instruction.set_metadata(node, self.context.get_kind_id(kind)).expect("the metadata is a node");
        }
    }

    fn set(&mut self, local: Local, value: BasicValueEnum<'ctx>) -> Printed<()> {
        if let Some(&variable) = self.variables.get(&local) {
            return self.builder.build_store(variable, value).map(drop);
        }
        if value.as_instruction_value().is_some() && value.get_name().is_empty() {
            value.set_name(&self.name(local));
        }
        self.values.insert(local, value);
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Printed<()> {
        match statement {
            Statement::Define(local, value) | Statement::Assign(local, value) => {
                let value = self.expression(value)?;
                self.set(*local, value)?;
            }
            Statement::Reduce(local, reduction, term) => self.reduce(*local, *reduction, term)?,
            Statement::Store { address, value } => {
                let (address, word) = (self.address(address)?, self.expression(value)?);
                self.describe_access(Some(self.builder.build_store(address, word)?), Some(value.ty()));
            }
            Statement::Copy { to, from, words } => {
                let (to, from, bytes) = (self.address(to)?, self.address(from)?, *words as i64 * i64::from(WORD_BYTES));
                self.builder.build_memcpy(to, WORD_BYTES, from, WORD_BYTES, self.word(bytes))?;
            }
            Statement::Clear { address, words } => {
                let (address, words) = (self.address(address)?, self.int(words)?);
                let bytes = self.builder.build_int_mul(words, self.word(WORD_BYTES.into()), "")?;
                self.builder.build_memset(address, WORD_BYTES, self.context.i8_type().const_zero(), bytes)?;
            }
            Statement::Prefetch { address, words } => {
                let (base, words) = (self.address(address)?, self.int(words)?);
                // SAFETY: without `inbounds`, any offset is allowed.
                let address = unsafe { self.builder.build_gep(self.context.i64_type(), base, &[words], "") }?;
                let [read, nearest, data] = [0, 3, 1].map(|code| self.context.i32_type().const_int(code, false).into());
                self.intrinsic("llvm.prefetch", &[self.ty(Ty::Address)], &[address.into(), read, nearest, data])?;
            }
            Statement::Call { result, callee, arguments } => {
                let (callee, arguments) = (self.callee(*callee), self.arguments(arguments)?);
                let value = self.builder.build_call(callee, &arguments, "")?.try_as_basic_value().basic();
                result.zip(value).map_or(Ok(()), |(local, value)| self.set(local, value))?;
            }
            Statement::If { condition, rare, then, otherwise } => self.branch(condition, *rare, then, otherwise)?,
            Statement::For(each) => self.for_loop(each)?,
            Statement::Repeat(body) => {
                let (after, step) = (self.block("never"), self.block("repeat"));
                self.builder.build_unconditional_branch(step)?;
                self.arm(step, body, step)?;
                self.builder.position_at_end(after);
            }
            Statement::Block(label, body) => {
                let after = self.block("done");
                self.labels.insert(*label, after);
                self.arm(self.current(), body, after)?;
                self.builder.position_at_end(after);
            }
            Statement::Exit(label) => {
                self.builder.build_unconditional_branch(self.labels[label])?;
                self.builder.position_at_end(self.block("never"));
            }
            Statement::Return(value) => {
                let value = self.expression(value)?;
                self.builder.build_return(Some(&value))?;
                self.builder.position_at_end(self.block("never"));
            }
        }
        Ok(())
    }

    fn reduce(&mut self, local: Local, reduction: Reduction, term: &Expr) -> Printed<()> {
        let (so_far, term) = (self.expression(&Expr::Local(local))?, self.expression(term)?);
        let total = if local.ty == Ty::Real {
            let op = if reduction == Reduction::Add { Binary::Add } else { Binary::Multiply };
            let total = self.real_binary(op, so_far.into_float_value(), term.into_float_value())?;
            // SAFETY: one operand is a load, so the total is a floating-point instruction and not a constant.
            unsafe { LLVMSetFastMathFlags(total.as_value_ref(), LLVMFastMathAllowReassoc | LLVMFastMathAllowContract) };
            total
        } else {
            let op = match reduction {
                Reduction::Add => Binary::WrappingAdd,
                Reduction::Multiply => Binary::WrappingMultiply,
                Reduction::Max => Binary::Max,
                Reduction::Or => Binary::Or,
            };
            self.int_binary(op, so_far.into_int_value(), term.into_int_value())?.into()
        };
        self.set(local, total)
    }

    fn branch(&mut self, condition: &Expr, rare: bool, then: &[Statement], otherwise: &[Statement]) -> Printed<()> {
        let (condition, after) = (self.int(condition)?, self.block("after"));
        let second = if otherwise.is_empty() { after } else { self.block("else") };
        let first = self.block("then");
        let branch = self.builder.build_conditional_branch(condition, first, second)?;
        let [taken, not_taken] = [1, RARE_ODDS].map(|weight| self.context.i32_type().const_int(weight, false).into());
        let weights =
            || self.context.metadata_node(&[self.context.metadata_string("branch_weights").into(), taken, not_taken]);
        self.annotate(Some(branch), "prof", rare.then(weights));
        self.arm(first, then, after)?;
        if second != after {
            self.arm(second, otherwise, after)?;
        }
        self.builder.position_at_end(after);
        Ok(())
    }

    fn for_loop(&mut self, each: &For) -> Printed<()> {
        let (start, end, before) = (self.int(&each.start)?, self.int(&each.end)?, self.current());
        let (after, step) = (self.block("after"), self.block("step"));
        self.builder.build_conditional_branch(
            self.builder.build_int_compare(IntPredicate::SLT, start, end, "")?,
            step,
            after,
        )?;
        self.builder.position_at_end(step);
        let index = self.builder.build_phi(self.context.i64_type(), &self.name(each.index))?;
        self.values.insert(each.index, index.as_basic_value());
        let identity = each.independent.then(|| self.loop_identity());
        let outer = std::mem::replace(&mut self.independent_loop, identity);
        self.statements(&each.body)?;
        self.independent_loop = outer;
        let next = self.builder.build_int_nsw_add(index.as_basic_value().into_int_value(), self.word(1), "")?;
        index.add_incoming(&[(&start, before), (&next, self.current())]);
        let goes_on = self.builder.build_int_compare(IntPredicate::SLT, next, end, "")?;
        let latch = self.builder.build_conditional_branch(goes_on, step, after)?;
        self.annotate(Some(latch), "llvm.loop", identity);
        self.builder.position_at_end(after);
        Ok(())
    }

    /// A node that begins with itself, and so equals no other.
    fn loop_identity(&self) -> MetadataValue<'ctx> {
        let context = self.context.raw();
        // SAFETY: all the nodes are of this context, and replacing the temporary one frees it.
        unsafe {
            let itself = LLVMTemporaryMDNode(context, std::ptr::null_mut(), 0);
            let mut operands = [itself];
            let node = LLVMMDNodeInContext2(context, operands.as_mut_ptr(), operands.len());
            LLVMMetadataReplaceAllUsesWith(itself, node);
            MetadataValue::new(LLVMMetadataAsValue(context, node))
        }
    }
}
