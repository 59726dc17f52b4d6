//! Tagging and checked operators as operations on bits.

use super::Exit;
use crate::Opcode::{self, *};
use crate::layout::value;
use crate::rules::shorthand::{Build, Match};
use crate::{Assembler, Likelihood, Type};

pub fn tagging<A: Assembler>(asm: &mut A, opcode: Opcode, a: A::Value) -> A::Value {
    let is_narrow: bool = matches!(opcode, TagInt32 | TagBoolean);
    let bits: A::Value = asm.convert(if is_narrow { ExtendU } else { Bitcast }, Type::I64, a);
    let tagged: A::Value = match opcode {
        UntagInt32 => return asm.convert(Wrap, Type::I32, bits),
        IsInt32 => {
            let below: A::Value = asm.constant(Type::I64, value::INT32_TAG - 1);
            return asm.apply(LtU, below, bits);
        }
        IsNumber | IsCell => {
            let (mask, test) = if opcode == IsCell { (value::NOT_CELL_MASK, Eq) } else { (value::INT32_TAG, Ne) };
            let masked: A::Value = asm.apply_immediate(And, bits, mask);
            return asm.apply_immediate(test, masked, 0);
        }
        TagInt32 => asm.apply_immediate(Or, bits, value::INT32_TAG),
        TagBoolean => asm.apply_immediate(Or, bits, value::FALSE),
        TagFloat64 if asm.unit().has_any_nan && asm.opcode(a) != ConvertS => {
            let (is_no_nan, usual) = (asm.apply(FLe, a, a), asm.constant(Type::I64, f64::NAN.to_bits()));
            let safe: A::Value = asm.select(is_no_nan, bits, usual);
            asm.apply_immediate(Add, safe, value::DOUBLE_OFFSET)
        }
        TagFloat64 => asm.apply_immediate(Add, bits, value::DOUBLE_OFFSET),
        _ => unreachable!("{opcode:?} is not about tags"),
    };
    asm.convert(Bitcast, Type::Tagged, tagged)
}

pub fn check<A: Assembler>(asm: &mut A, opcode: Opcode, exit: Exit<A::Value>, a: A::Value) -> A::Value {
    if opcode == CheckExactInt32 {
        // Comparing bits tells -0 from 0, and NaN from everything.
        let integer: A::Value = asm.convert(TruncateRaw, Type::I32, a);
        let back: A::Value = asm.convert(ConvertS, Type::F64, integer);
        let [before, after] = [a, back].map(|double| asm.convert(Bitcast, Type::I64, double));
        let differs: A::Value = asm.apply(Ne, before, after);
        exit.take_if(asm, differs, true);
        return integer;
    }
    let untag = |asm: &mut A| {
        let is_int32: A::Value = tagging(asm, IsInt32, a);
        exit.take_if(asm, is_int32, false);
        tagging(asm, UntagInt32, a)
    };
    if opcode == CheckInt32 {
        return untag(asm);
    }
    // Where only integers have been seen the check is a `CheckInt32`, so here a double has the straight path. Unboxing
    // takes what lies below the doubles round to the top, and one comparison tells them from all else.
    let bits: A::Value = asm.convert(Bitcast, Type::I64, a);
    let unboxed: A::Value = asm.apply_immediate(Add, bits, value::DOUBLE_OFFSET.wrapping_neg());
    let is_double: A::Value = asm.apply_immediate(LtU, unboxed, value::INT32_TAG - value::DOUBLE_OFFSET);
    let from_int32 = |asm: &mut A| {
        let integer: A::Value = untag(asm);
        asm.convert(ConvertS, Type::F64, integer)
    };
    asm.if_else(is_double, Likelihood::Likely, |asm| asm.convert(Bitcast, Type::F64, unboxed), from_int32)
}

/// Leaves for a zero divisor, for -0, for overflow and for a fraction.
pub fn quotient<A: Assembler>(asm: &mut A, exit: Exit<A::Value>, a: A::Value, b: A::Value) -> A::Value {
    let is_not_positive: A::Value = asm.apply_immediate(LtS, b, 1);
    let check_negative = |asm: &mut A| {
        exit.take_if(asm, b, false);
        exit.take_if(asm, a, false);
        let [is_least, is_minus_one] =
            [(a, 1 << 31), (b, u64::MAX)].map(|(side, bits)| asm.apply_immediate(Eq, side, bits));
        let overflows: A::Value = asm.apply(And, is_least, is_minus_one);
        exit.take_if(asm, overflows, true);
        b
    };
    let b: A::Value = asm.if_else(is_not_positive, Likelihood::Unlikely, check_negative, |_| b);
    let result: A::Value = asm.apply(QuotientS, a, b);
    let product: A::Value = asm.apply(Mul, result, b);
    let has_fraction: A::Value = asm.apply(Ne, product, a);
    exit.take_if(asm, has_fraction, true);
    result
}

/// The result has the sign of `a`, so it is -0 when `a` is a negative multiple of `b`.
pub fn remainder<A: Assembler>(asm: &mut A, exit: Exit<A::Value>, a: A::Value, b: A::Value) -> A::Value {
    exit.take_if(asm, b, false);
    let [a_is_negative, b_is_negative] = [a, b].map(|side| asm.apply_immediate(LtS, side, 0));
    let minus_b: A::Value = asm.negate(b);
    let modulus: A::Value = asm.select(b_is_negative, minus_b, b);
    let negative = |asm: &mut A| {
        let minus_a: A::Value = asm.negate(a);
        let magnitude: A::Value = asm.apply(ModuloU, minus_a, modulus);
        exit.take_if(asm, magnitude, false);
        asm.negate(magnitude)
    };
    asm.if_else(a_is_negative, Likelihood::Unlikely, negative, |asm| asm.apply(ModuloU, a, modulus))
}
