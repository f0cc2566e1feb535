//! Prints some functions as one LLVM module, with the declarations and constants that they need.

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::{Linkage, Module};
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum};
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, FunctionValue, MetadataValue, PointerValue};
use rustc_hash::{FxHashMap, FxHashSet};
use rw_lower::code::{Callee, Code, Effort, FunctionId, Label, Local, Statement, Ty, walk};
use rw_lower::identifier;

use crate::machine::Machine;

const LINE_WORDS: usize = 8;

pub(crate) type Printed<T> = Result<T, BuilderError>;

pub(crate) struct Unit<'a, 'ctx> {
    pub context: &'ctx Context,
    pub module: Module<'ctx>,
    pub builder: Builder<'ctx>,
    pub code: &'a Code,
    machine: &'a Machine,
    /// The functions that are yet to be defined here.
    pending: Vec<FunctionId>,
    constants: FxHashMap<usize, PointerValue<'ctx>>,

    /// The variables of the current function that change, each with its place on the stack.
    pub variables: FxHashMap<Local, PointerValue<'ctx>>,
    /// Those that do not.
    pub values: FxHashMap<Local, BasicValueEnum<'ctx>>,
    pub labels: FxHashMap<Label, BasicBlock<'ctx>>,
    /// The identity of the enclosing loop, if its steps are independent.
    pub independent_loop: Option<MetadataValue<'ctx>>,
}

impl<'a, 'ctx> Unit<'a, 'ctx> {
    pub fn print(
        context: &'ctx Context,
        code: &'a Code,
        functions: &[FunctionId],
        machine: &'a Machine,
    ) -> Printed<Module<'ctx>> {
        let module = context.create_module("rw");
        module.set_triple(&machine.target.get_triple());
        module.set_data_layout(&machine.target.get_target_data().get_data_layout());
        let (constants, variables, values, labels) = Default::default();
        let (builder, pending) = (context.create_builder(), functions.to_vec());
        let mut unit = Unit {
            context,
            module,
            builder,
            code,
            machine,
            pending,
            constants,
            variables,
            values,
            labels,
            independent_loop: None,
        };
        while let Some(function) = unit.pending.pop() {
            unit.define(function)?;
        }
        Ok(unit.module)
    }

    pub fn ty(&self, ty: Ty) -> BasicTypeEnum<'ctx> {
        match ty {
            Ty::Bool => self.context.bool_type().into(),
            Ty::Int => self.context.i64_type().into(),
            Ty::Real => self.context.f64_type().into(),
            Ty::Address => self.context.ptr_type(AddressSpace::default()).into(),
        }
    }

    pub fn name(&self, local: Local) -> String {
        identifier(&self.code.names[local.id])
    }

    fn mark(&self, function: FunctionValue, attribute: &str) {
        let attribute = self.context.create_enum_attribute(Attribute::get_named_enum_kind_id(attribute), 0);
        function.add_attribute(AttributeLoc::Function, attribute);
    }

    /// The declaration of a function or a routine.
    pub fn callee(&mut self, callee: Callee) -> FunctionValue<'ctx> {
        let (name, parameters, result): (&str, Vec<_>, _) = match callee {
            Callee::Routine(routine) => {
                let signature = routine.signature();
                (
                    signature.symbol,
                    signature.parameters.iter().copied().map(Ty::of).collect(),
                    signature.result.map(Ty::of),
                )
            }
            Callee::Function(id) => {
                let function = &self.code.functions[id.0];
                (&function.name, function.parameters.iter().map(|local| local.ty).collect(), Some(function.result))
            }
        };
        if let Some(declared) = self.module.get_function(name) {
            return declared;
        }
        let parameters: Vec<BasicMetadataTypeEnum> = parameters.into_iter().map(|ty| self.ty(ty).into()).collect();
        let ty = match result {
            Some(result) => self.ty(result).fn_type(&parameters, false),
            None => self.context.void_type().fn_type(&parameters, false),
        };
        let declared = self.module.add_function(name, ty, None);
        self.mark(declared, "nounwind");
        match callee {
            // With the value 0, `memory` says that the function touches none.
            Callee::Routine(routine) if routine.signature().is_pure() => {
                ["memory", "willreturn"].into_iter().for_each(|attribute| self.mark(declared, attribute));
            }
            Callee::Function(id) if self.code.functions[id.0].effort == Effort::Inline => {
                declared.set_linkage(Linkage::Internal);
                self.mark(declared, "alwaysinline");
                self.pending.push(id);
            }
            _ => {}
        }
        declared
    }

    /// Calls an intrinsic that is overloaded on these types.
    pub fn intrinsic(
        &self,
        name: &str,
        overloads: &[BasicTypeEnum<'ctx>],
        arguments: &[BasicMetadataValueEnum<'ctx>],
    ) -> Printed<Option<BasicValueEnum<'ctx>>> {
        let declared = Intrinsic::find(name).and_then(|intrinsic| intrinsic.get_declaration(&self.module, overloads));
        let call = self.builder.build_call(declared.expect("LLVM has the intrinsics named here"), arguments, "")?;
        Ok(call.try_as_basic_value().basic())
    }

    pub fn constant(&mut self, id: usize) -> PointerValue<'ctx> {
        *self.constants.entry(id).or_insert_with(|| {
            let (constant, word) = (&self.code.constants[id], self.context.i64_type());
            let words: Vec<_> = constant.words.iter().map(|&bits| word.const_int(bits as u64, false)).collect();
            let words = word.const_array(&words);
            let global = self.module.add_global(words.get_type(), None, constant.purpose);
            global.set_initializer(&words);
            global.set_constant(true);
            global.set_linkage(Linkage::Private);
            global.as_pointer_value()
        })
    }

    fn define(&mut self, id: FunctionId) -> Printed<()> {
        let (function, declared) = (&self.code.functions[id.0], self.callee(Callee::Function(id)));
        // A large frame must touch its pages in order, or it could step over the stack's guard page.
        for (key, value) in self.machine.attributes.into_iter().chain([("probe-stack", "inline-asm")]) {
            declared.add_attribute(AttributeLoc::Function, self.context.create_string_attribute(key, value));
        }
        self.builder.position_at_end(self.context.append_basic_block(declared, "entry"));
        (self.variables, self.values) = Default::default();
        for (&local, value) in function.parameters.iter().zip(declared.get_param_iter()) {
            value.set_name(&self.name(local));
            self.values.insert(local, value);
        }
        for &(local, words) in &function.slots {
            let slot =
                self.builder.build_alloca(self.context.i64_type().array_type(words as u32), &self.name(local))?;
            // A vector that straddles two cache lines takes twice as long to read or write.
            if let Some(array) = slot.as_instruction().filter(|_| words >= LINE_WORDS) {
                array.set_alignment(8 * LINE_WORDS as u32).expect("a power of two is an alignment");
            }
            self.values.insert(local, slot.into());
        }
        let (mut changing, mut seen) = (Vec::new(), FxHashSet::default());
        walk(&function.body, &mut |statement| {
            if let Statement::Assign(local, _) | Statement::Reduce(local, ..) = statement {
                changing.extend(seen.insert(*local).then_some(*local));
            }
        });
        for local in changing {
            self.variables.insert(local, self.builder.build_alloca(self.ty(local.ty), &self.name(local))?);
        }
        self.statements(&function.body)?;
        self.builder.build_unreachable().map(drop)
    }
}
