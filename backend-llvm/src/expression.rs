//! Prints expressions.

use inkwell::values::{
    BasicMetadataValueEnum, BasicValue, BasicValueEnum, FloatValue, InstructionValue, IntValue, PointerValue,
};
use inkwell::{FloatPredicate, IntPredicate};
use rw_ir::Storage;
use rw_lower::code::{Binary, Callee, Expr, Ty, Unary};

use crate::unit::{Printed, Unit};

impl<'ctx> Unit<'_, 'ctx> {
    /// An int or a bool.
    pub fn int(&mut self, expr: &Expr) -> Printed<IntValue<'ctx>> {
        Ok(self.expression(expr)?.into_int_value())
    }

    pub fn address(&mut self, expr: &Expr) -> Printed<PointerValue<'ctx>> {
        Ok(self.expression(expr)?.into_pointer_value())
    }

    pub fn word(&self, value: i64) -> IntValue<'ctx> {
        self.context.i64_type().const_int(value as u64, true)
    }

    pub fn arguments(&mut self, arguments: &[Expr]) -> Printed<Vec<BasicMetadataValueEnum<'ctx>>> {
        arguments.iter().map(|argument| Ok(self.expression(argument)?.into())).collect()
    }

    pub fn expression(&mut self, expr: &Expr) -> Printed<BasicValueEnum<'ctx>> {
        Ok(match expr {
            Expr::Bool(value) => self.context.bool_type().const_int(u64::from(*value), false).into(),
            Expr::Int(value) => self.word(*value).into(),
            Expr::Real(value) => self.context.f64_type().const_float(*value).into(),
            Expr::Null => self.ty(Ty::Address).const_zero(),
            Expr::Local(local) => match self.variables.get(local) {
                Some(&variable) => self.builder.build_load(self.ty(local.ty), variable, "")?,
                None => self.values[local],
            },
            Expr::Constant(id) => self.constant(*id).into(),
            Expr::Function(id) => self.callee(Callee::Function(*id)).as_global_value().as_pointer_value().into(),
            Expr::Offset(operands) => {
                let (base, words) = (self.address(&operands[0])?, self.int(&operands[1])?);
                // SAFETY: lowering only offsets an address within its block.
                unsafe { self.builder.build_in_bounds_gep(self.context.i64_type(), base, &[words], "") }?.into()
            }
            Expr::Load(ty, address) => {
                let address = self.address(address)?;
                let value = self.builder.build_load(self.ty(*ty), address, "")?;
                self.describe_access(value.as_instruction_value(), Some(*ty));
                value
            }
            Expr::Flag(address) => self.flag(address)?.into(),
            Expr::Cell(storage, operands) => self.cell(*storage, operands)?,
            Expr::Unary(op, operand) => self.unary(*op, operand)?,
            Expr::Binary(op, operands) => match (self.expression(&operands[0])?, self.expression(&operands[1])?) {
                (BasicValueEnum::FloatValue(a), BasicValueEnum::FloatValue(b)) => self.real_binary(*op, a, b)?,
                (BasicValueEnum::PointerValue(a), BasicValueEnum::PointerValue(b)) => {
                    let predicate = if *op == Binary::Equal { IntPredicate::EQ } else { IntPredicate::NE };
                    self.builder.build_int_compare(predicate, a, b, "")?.into()
                }
                (a, b) => self.int_binary(*op, a.into_int_value(), b.into_int_value())?.into(),
            },
            Expr::Select(operands) => {
                let (condition, then, otherwise) =
                    (self.int(&operands[0])?, self.expression(&operands[1])?, self.expression(&operands[2])?);
                self.builder.build_select(condition, then, otherwise, "")?
            }
            Expr::MultiplyAdd(operands) => {
                let operands = self.arguments(&**operands)?;
                self.function_of("llvm.fmuladd", Ty::Real, &operands)?
            }
            Expr::Call(callee, _, arguments) => {
                let (callee, arguments) = (self.callee(*callee), self.arguments(arguments)?);
                self.builder.build_call(callee, &arguments, "")?.try_as_basic_value().unwrap_basic()
            }
        })
    }

    /// Calls an intrinsic that gives a value, and is overloaded on one type.
    pub fn function_of(
        &self,
        name: &str,
        ty: Ty,
        arguments: &[BasicMetadataValueEnum<'ctx>],
    ) -> Printed<BasicValueEnum<'ctx>> {
        Ok(self.intrinsic(name, &[self.ty(ty)], arguments)?.expect("the intrinsic gives a value"))
    }

    /// Tells the optimiser what a load or store cannot alias: a word of another type, or anything if it has none.
    pub fn describe_access(&self, access: Option<InstructionValue<'ctx>>, ty: Option<Ty>) {
        let context = self.context;
        let (kind, description) = match ty {
            Some(ty) => {
                let root = context.metadata_node(&[context.metadata_string("rw").into()]);
                let name = context.metadata_string(&format!("{ty:?}"));
                let ty = context.metadata_node(&[name.into(), root.into(), self.word(0).into()]);
                ("tbaa", context.metadata_node(&[ty.into(), ty.into(), self.word(0).into()]))
            }
            None => ("invariant.load", context.metadata_node(&[])),
        };
        self.annotate(access, kind, Some(description));
        // The C API cannot make the access groups that are the newer way to say this.
        self.annotate(access, "llvm.mem.parallel_loop_access", self.independent_loop);
    }

    /// The load is volatile rather than atomic, which would keep other loads from moving past it.
    fn flag(&mut self, address: &Expr) -> Printed<IntValue<'ctx>> {
        let address = self.address(address)?;
        let word = self.builder.build_load(self.ty(Ty::Int), address, "flag")?;
        if let Some(load) = word.as_instruction_value() {
            load.set_volatile(true).expect("a load can be volatile");
        }
        self.builder.build_int_compare(IntPredicate::NE, word.into_int_value(), self.word(0), "")
    }

    fn cell(&mut self, storage: Storage, [column, row]: &[Expr; 2]) -> Printed<BasicValueEnum<'ctx>> {
        let (column, row, byte) = (self.address(column)?, self.int(row)?, self.context.i8_type());
        let (ty, position) = match storage {
            Storage::Bits => (byte.into(), self.builder.build_right_shift(row, self.word(3), false, "")?),
            Storage::Int32 | Storage::Text => (self.context.i32_type().into(), row),
            Storage::Int64 => (self.ty(Ty::Int), row),
            Storage::Real64 => (self.ty(Ty::Real), row),
        };
        let builder = &self.builder;
        // SAFETY: a row is in range by construction.
        let value = builder.build_load(ty, unsafe { builder.build_in_bounds_gep(ty, column, &[position], "") }?, "")?;
        // No store is of a bool, so a cell with that type is changed only by calls.
        self.describe_access(value.as_instruction_value(), self.code.reuses_columns.then_some(Ty::Bool));
        Ok(match storage {
            Storage::Bits => {
                let bit = builder.build_int_truncate(builder.build_and(row, self.word(7), "")?, byte, "")?;
                let shifted = builder.build_right_shift(value.into_int_value(), bit, false, "")?;
                builder.build_int_truncate(shifted, self.context.bool_type(), "")?.into()
            }
            Storage::Int32 | Storage::Text => {
                builder.build_int_s_extend(value.into_int_value(), self.context.i64_type(), "")?.into()
            }
            Storage::Int64 | Storage::Real64 => value,
        })
    }

    fn unary(&mut self, op: Unary, operand: &Expr) -> Printed<BasicValueEnum<'ctx>> {
        let operand = self.expression(operand)?;
        let (builder, int, real) = (&self.builder, self.context.i64_type(), self.context.f64_type());
        let of_real = |name| self.function_of(name, Ty::Real, &[operand.into()]);
        Ok(match op {
            Unary::Not => builder.build_not(operand.into_int_value(), "")?.into(),
            Unary::Negate => builder.build_float_neg(operand.into_float_value(), "")?.into(),
            Unary::Abs => of_real("llvm.fabs")?,
            Unary::Sqrt => of_real("llvm.sqrt")?,
            Unary::Floor => of_real("llvm.floor")?,
            Unary::Ceil => of_real("llvm.ceil")?,
            Unary::Round => of_real("llvm.rint")?,
            Unary::BoolToInt => builder.build_int_z_extend(operand.into_int_value(), int, "")?.into(),
            Unary::IntToReal => builder.build_signed_int_to_float(operand.into_int_value(), real, "")?.into(),
            Unary::Truncate => builder.build_float_to_signed_int(operand.into_float_value(), int, "")?.into(),
            Unary::RealToBits => builder.build_bit_cast(operand, int, "")?,
            Unary::BitsToReal => builder.build_bit_cast(operand, real, "")?,
        })
    }

    pub fn real_binary(&self, op: Binary, a: FloatValue<'ctx>, b: FloatValue<'ctx>) -> Printed<BasicValueEnum<'ctx>> {
        let builder = &self.builder;
        let compare = |predicate| builder.build_float_compare(predicate, a, b, "");
        Ok(match op {
            Binary::Add => builder.build_float_add(a, b, "")?.into(),
            Binary::Subtract => builder.build_float_sub(a, b, "")?.into(),
            Binary::Multiply => builder.build_float_mul(a, b, "")?.into(),
            Binary::Divide => builder.build_float_div(a, b, "")?.into(),
            Binary::Equal => compare(FloatPredicate::OEQ)?.into(),
            Binary::NotEqual => compare(FloatPredicate::UNE)?.into(),
            Binary::Less => compare(FloatPredicate::OLT)?.into(),
            Binary::LessOrEqual => compare(FloatPredicate::OLE)?.into(),
            _ => unreachable!("{op:?} does not take reals"),
        })
    }

    pub fn int_binary(&self, op: Binary, a: IntValue<'ctx>, b: IntValue<'ctx>) -> Printed<IntValue<'ctx>> {
        let builder = &self.builder;
        let compare = |predicate| builder.build_int_compare(predicate, a, b, "");
        let intrinsic = |name| self.function_of(name, Ty::Int, &[a.into(), b.into()]);
        let overflows =
            |name| Ok(builder.build_extract_value(intrinsic(name)?.into_struct_value(), 1, "")?.into_int_value());
        match op {
            Binary::Add => builder.build_int_nsw_add(a, b, ""),
            Binary::Subtract => builder.build_int_nsw_sub(a, b, ""),
            Binary::Multiply => builder.build_int_nsw_mul(a, b, ""),
            Binary::Divide => builder.build_int_signed_div(a, b, ""),
            Binary::Remainder => builder.build_int_signed_rem(a, b, ""),
            Binary::WrappingAdd => builder.build_int_add(a, b, ""),
            Binary::WrappingSubtract => builder.build_int_sub(a, b, ""),
            Binary::WrappingMultiply => builder.build_int_mul(a, b, ""),
            Binary::AddOverflows => overflows("llvm.sadd.with.overflow"),
            Binary::SubtractOverflows => overflows("llvm.ssub.with.overflow"),
            Binary::MultiplyOverflows => overflows("llvm.smul.with.overflow"),
            Binary::And => builder.build_and(a, b, ""),
            Binary::Or => builder.build_or(a, b, ""),
            Binary::Xor => builder.build_xor(a, b, ""),
            Binary::ShiftLeft => builder.build_left_shift(a, b, ""),
            Binary::ShiftRight => builder.build_right_shift(a, b, false, ""),
            Binary::Min => Ok(intrinsic("llvm.smin")?.into_int_value()),
            Binary::Max => Ok(intrinsic("llvm.smax")?.into_int_value()),
            Binary::Equal => compare(IntPredicate::EQ),
            Binary::NotEqual => compare(IntPredicate::NE),
            Binary::Less => compare(IntPredicate::SLT),
            Binary::LessOrEqual => compare(IntPredicate::SLE),
            Binary::Below => compare(IntPredicate::ULT),
        }
    }
}
