//! JavaScript's binary operators, specialised on their feedback.

use super::Exit;
use crate::Opcode::{self, *};
use crate::rules::shorthand::Build;
use crate::{Assembler, CallFlags, JsOperation, Likelihood, NumberHint, Operator, Type};

pub fn binary<A: Assembler>(asm: &mut A, op: Operator, a: A::Value, b: A::Value, state: A::Value) -> A::Value {
    let (operation, hint, (helper, reason)) = (op.js_operation(), op.number_hint(), op.helper_and_reason());
    if hint == NumberHint::Any {
        return asm.emit(Operator::call_out(CallHelper, Type::Tagged, helper, CallFlags::Throwing), &[a, b, state]);
    }
    let exit: Exit<A::Value> = Exit { reason, state };
    let (check, ty): (Opcode, Type) =
        if hint == NumberHint::Number { (CheckNumber, Type::F64) } else { (CheckInt32, Type::I32) };
    let [a, b] = [a, b].map(|side| asm.emit(Operator::deoptimising(check, ty, reason), &[side, state]));
    let is_integer: bool = ty == Type::I32;
    let stays_int32: bool = hint == NumberHint::Int32;
    let mut compare = |integer: Opcode, float: Opcode, left: A::Value, right: A::Value| {
        let holds: A::Value = asm.apply(if is_integer { integer } else { float }, left, right);
        asm.convert(TagBoolean, Type::Tagged, holds)
    };
    match operation {
        JsOperation::Less => compare(LtS, FLt, a, b),
        JsOperation::LessOrEqual => compare(LeS, FLe, a, b),
        JsOperation::Greater => compare(LtS, FLt, b, a),
        JsOperation::GreaterOrEqual => compare(LeS, FLe, b, a),
        JsOperation::Equal => compare(Eq, FEq, a, b),
        JsOperation::And => bitwise(asm, And, hint, exit, [a, b]),
        JsOperation::Or => bitwise(asm, Or, hint, exit, [a, b]),
        JsOperation::Xor => bitwise(asm, Xor, hint, exit, [a, b]),
        JsOperation::Shl => bitwise(asm, Shl, hint, exit, [a, b]),
        JsOperation::ShrS => bitwise(asm, ShrS, hint, exit, [a, b]),
        JsOperation::ShrU => bitwise(asm, ShrU, hint, exit, [a, b]),
        JsOperation::Add if stays_int32 => integer_arithmetic(asm, CheckedAdd, exit, a, b),
        JsOperation::Sub if stays_int32 => integer_arithmetic(asm, CheckedSub, exit, a, b),
        JsOperation::Mul if stays_int32 => integer_arithmetic(asm, CheckedMul, exit, a, b),
        JsOperation::Div if stays_int32 => integer_arithmetic(asm, CheckedDiv, exit, a, b),
        JsOperation::Mod if stays_int32 => integer_arithmetic(asm, CheckedMod, exit, a, b),
        JsOperation::Add => float_arithmetic(asm, Operator::new(FAdd, Type::F64), is_integer, [a, b]),
        JsOperation::Sub => float_arithmetic(asm, Operator::new(FSub, Type::F64), is_integer, [a, b]),
        JsOperation::Mul => float_arithmetic(asm, Operator::new(FMul, Type::F64), is_integer, [a, b]),
        JsOperation::Div => float_arithmetic(asm, Operator::new(FDiv, Type::F64), is_integer, [a, b]),
        JsOperation::Mod => float_arithmetic(asm, Operator::call_pure(Type::F64, helper), is_integer, [a, b]),
    }
}

fn float_arithmetic<A: Assembler>(asm: &mut A, op: Operator, are_integers: bool, sides: [A::Value; 2]) -> A::Value {
    let sides: [A::Value; 2] =
        sides.map(|side| if are_integers { asm.convert(ConvertS, Type::F64, side) } else { side });
    let result: A::Value = asm.emit(op, &sides);
    asm.convert(TagFloat64, Type::Tagged, result)
}

fn bitwise<A: Assembler>(
    asm: &mut A,
    opcode: Opcode,
    hint: NumberHint,
    exit: Exit<A::Value>,
    sides: [A::Value; 2],
) -> A::Value {
    let [a, b] =
        sides.map(|side| if hint == NumberHint::Number { asm.convert(ToInt32, Type::I32, side) } else { side });
    let result: A::Value = asm.apply(opcode, a, b);
    let may_be_large: bool = opcode == ShrU && asm.bits(b).is_none_or(|count| count % 32 == 0);
    if may_be_large && hint != NumberHint::Int32 {
        let wide: A::Value = asm.convert(ExtendU, Type::I64, result);
        let double: A::Value = asm.convert(ConvertS, Type::F64, wide);
        return asm.convert(TagFloat64, Type::Tagged, double);
    }
    if may_be_large {
        let is_large: A::Value = asm.apply_immediate(LtS, result, 0);
        exit.take_if(asm, is_large, true);
    }
    asm.convert(TagInt32, Type::Tagged, result)
}

fn integer_arithmetic<A: Assembler>(
    asm: &mut A,
    opcode: Opcode,
    exit: Exit<A::Value>,
    a: A::Value,
    b: A::Value,
) -> A::Value {
    let mut result: A::Value = asm.emit(Operator::deoptimising(opcode, Type::I32, exit.reason), &[a, b, exit.state]);
    // Zero times a negative number is -0, which a square or a positive factor rules out.
    if opcode == CheckedMul && a != b && ![a, b].iter().any(|&side| asm.bits(side).is_some_and(|bits| bits as i32 > 0))
    {
        let product: A::Value = result;
        let check_signs = |asm: &mut A| {
            let signs: A::Value = asm.apply(Or, a, b);
            let is_negative: A::Value = asm.apply_immediate(LtS, signs, 0);
            exit.take_if(asm, is_negative, true);
            product
        };
        result = asm.if_else(product, Likelihood::Likely, |_| product, check_signs);
    }
    asm.convert(TagInt32, Type::Tagged, result)
}
