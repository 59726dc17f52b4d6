//! Constant expressions, which the runtime evaluates for each instance.

use shoreline_ir_core::{Opcode, Operator as Ir, Type};
use wasmparser::{ConstExpr, Operator};

/// A constant expression.
#[derive(Clone, Debug)]
pub enum Constant {
    /// A number's bits, zero-extended, or zero for a null reference.
    Bits(u64),
    /// The lowest byte first.
    Vector([u8; 16]),
    Global(u32),
    Function(u32),
    /// More than one instruction.
    Expression(Box<[Step]>),
}

/// An instruction of a constant expression, on a stack of values. The numbers are indices of types.
#[derive(Clone, Debug)]
pub enum Step {
    /// Never an expression.
    Push(Constant),
    /// A pure operator on one or two values.
    Apply(Ir),
    NewStruct(u32),
    NewDefaultStruct(u32),
    NewArray(u32),
    NewDefaultArray(u32),
    NewFixedArray {
        ty: u32,
        length: u32,
    },
}

impl Constant {
    /// Reads an expression that is valid.
    pub(crate) fn read(expression: &ConstExpr) -> wasmparser::Result<Constant> {
        let mut reader = expression.get_operators_reader();
        let first: Option<Step> = step(reader.read()?);
        if let Some(Step::Push(only)) = &first
            && reader.is_end_then_eof()
        {
            return Ok(only.clone());
        }
        let mut steps: Vec<Step> = first.into_iter().collect();
        while !reader.is_end_then_eof() {
            steps.extend(step(reader.read()?));
        }
        Ok(Constant::Expression(steps.into()))
    }

    /// The functions that it makes references to.
    pub(crate) fn functions(&self) -> impl Iterator<Item = u32> {
        let steps: &[Step] = if let Constant::Expression(steps) = self { steps } else { &[] };
        let pushed = steps.iter().filter_map(|step| if let Step::Push(pushed) = step { Some(pushed) } else { None });
        pushed.chain([self]).filter_map(|leaf| if let Constant::Function(index) = *leaf { Some(index) } else { None })
    }
}

/// `None` for an instruction that changes only a type.
fn step(operator: Operator) -> Option<Step> {
    let bits = |bits: u64| Step::Push(Constant::Bits(bits));
    let apply = |opcode: Opcode, ty: Type| Step::Apply(Ir::new(opcode, ty));
    Some(match operator {
        Operator::I32Const { value } => bits((value as u32).into()),
        Operator::I64Const { value } => bits(value as u64),
        Operator::F32Const { value } => bits(value.bits().into()),
        Operator::F64Const { value } => bits(value.bits()),
        Operator::V128Const { value } => Step::Push(Constant::Vector(*value.bytes())),
        Operator::RefNull { .. } => bits(0),
        Operator::RefFunc { function_index } => Step::Push(Constant::Function(function_index)),
        Operator::GlobalGet { global_index } => Step::Push(Constant::Global(global_index)),
        Operator::I32Add => apply(Opcode::Add, Type::I32),
        Operator::I32Sub => apply(Opcode::Sub, Type::I32),
        Operator::I32Mul => apply(Opcode::Mul, Type::I32),
        Operator::I64Add => apply(Opcode::Add, Type::I64),
        Operator::I64Sub => apply(Opcode::Sub, Type::I64),
        Operator::I64Mul => apply(Opcode::Mul, Type::I64),
        Operator::RefI31 => apply(Opcode::TagI31, Type::Ref),
        Operator::StructNew { struct_type_index } => Step::NewStruct(struct_type_index),
        Operator::StructNewDefault { struct_type_index } => Step::NewDefaultStruct(struct_type_index),
        Operator::ArrayNew { array_type_index } => Step::NewArray(array_type_index),
        Operator::ArrayNewDefault { array_type_index } => Step::NewDefaultArray(array_type_index),
        Operator::ArrayNewFixed { array_type_index: ty, array_size: length } => Step::NewFixedArray { ty, length },
        Operator::AnyConvertExtern | Operator::ExternConvertAny => return None,
        operator => unreachable!("validation refuses {operator:?}"),
    })
}
