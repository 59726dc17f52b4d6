//! WebAssembly's divisions and conversions, whose checks the machine does not make.

use crate::Opcode::*;
use crate::rules::shorthand::{Build, Match};
use crate::{Assembler, Likelihood, Operator, TrapCode, Type};

fn trap_if<A: Assembler>(asm: &mut A, condition: A::Value, when: bool, code: TrapCode) {
    asm.emit(Operator::trapping(TrapIf, code).negate_if(!when), &[condition]);
}

pub fn division<A: Assembler>(asm: &mut A, op: Operator, a: A::Value, b: A::Value) -> A::Value {
    let is_zero: A::Value = asm.apply_immediate(Eq, b, 0);
    trap_if(asm, is_zero, true, TrapCode::DivideByZero);
    match op.opcode {
        DivU => asm.apply(QuotientU, a, b),
        RemU => asm.apply(ModuloU, a, b),
        DivS => {
            let is_minus_one: A::Value = asm.apply_immediate(Eq, b, u64::MAX);
            let negate = |asm: &mut A| {
                let overflows: A::Value = asm.apply_immediate(Eq, a, 1 << (op.ty.bits() - 1));
                trap_if(asm, overflows, true, TrapCode::IntegerOverflow);
                asm.negate(a)
            };
            asm.if_else(is_minus_one, Likelihood::Unlikely, negate, |asm| asm.apply(QuotientS, a, b))
        }
        RemS => {
            let is_minus_one: A::Value = asm.apply_immediate(Eq, b, u64::MAX);
            asm.if_else(
                is_minus_one,
                Likelihood::Unlikely,
                |asm| asm.constant(op.ty, 0),
                |asm| asm.apply(ModuloS, a, b),
            )
        }
        _ => unreachable!("{op} is not a division"),
    }
}

/// Whether the float `a` is above the least integer of `op` after truncation, and whether it is below the greatest.
/// Both are false of NaN.
fn bounds<A: Assembler>(asm: &mut A, op: Operator, is_signed: bool, a: A::Value) -> (A::Value, A::Value) {
    let (from, half): (Type, f64) = (op.operand_type(), (1u64 << (op.ty.bits() - 1)) as f64);
    // Only a double has values between the least `I32` and one less.
    let (comparison, lower) = match (is_signed, from, op.ty) {
        (false, ..) => (FLt, -1.0),
        (true, Type::F64, Type::I32) => (FLt, -half - 1.0),
        (true, ..) => (FLe, -half),
    };
    let [lower, upper] = [lower, if is_signed { half } else { 2.0 * half }].map(|bound| asm.float(from, bound));
    (asm.apply(comparison, lower, a), asm.apply(FLt, a, upper))
}

/// The truncation of a float that is in range.
fn truncate_in_range<A: Assembler>(asm: &mut A, to: Type, is_signed: bool, a: A::Value) -> A::Value {
    if is_signed {
        return asm.convert(TruncateRaw, to, a);
    }
    let small: A::Value = asm.convert(TruncateRaw, Type::I64, a);
    if to == Type::I32 {
        return asm.convert(Wrap, to, small);
    }
    // From 2^63 up, `small` is exactly the top bit, and the rest comes from `a - 2^63`.
    let half: A::Value = asm.float(asm.ty(a), (1u64 << 63) as f64);
    let excess: A::Value = asm.apply(FSub, a, half);
    let large: A::Value = asm.convert(TruncateRaw, to, excess);
    let is_large: A::Value = asm.apply_immediate(ShrS, small, 63);
    let rest: A::Value = asm.apply(And, large, is_large);
    asm.apply(Or, small, rest)
}

pub fn truncation<A: Assembler>(asm: &mut A, op: Operator, a: A::Value) -> A::Value {
    let is_signed: bool = op.opcode == TruncateS;
    let is_nan: A::Value = asm.apply(FNe, a, a);
    trap_if(asm, is_nan, true, TrapCode::InvalidConversion);
    if op.ty == Type::I32 {
        // Whatever does not fit in 64 bits gives their least integer, which does not fit in 32 either.
        let wide: A::Value = asm.convert(TruncateRaw, Type::I64, a);
        let narrow: A::Value = asm.convert(Wrap, Type::I32, wide);
        let extended: A::Value = asm.convert(if is_signed { ExtendS } else { ExtendU }, Type::I64, narrow);
        let fits: A::Value = asm.apply(Eq, wide, extended);
        trap_if(asm, fits, false, TrapCode::IntegerOverflow);
        return narrow;
    }
    let (is_above, is_below) = bounds(asm, op, is_signed, a);
    trap_if(asm, is_above, false, TrapCode::IntegerOverflow);
    trap_if(asm, is_below, false, TrapCode::IntegerOverflow);
    truncate_in_range(asm, op.ty, is_signed, a)
}

/// Without branches, so that it stays pure.
pub fn saturation<A: Assembler>(asm: &mut A, op: Operator, a: A::Value) -> A::Value {
    let is_signed: bool = op.opcode == SaturateS;
    let (is_above, is_below) = bounds(asm, op, is_signed, a);
    let truncated: A::Value = truncate_in_range(asm, op.ty, is_signed, a);
    let [zero, greatest] = [0, op.ty.mask() >> u32::from(is_signed)].map(|bits| asm.constant(op.ty, bits));
    let capped: A::Value = asm.select(is_below, truncated, greatest);
    // The machine saturates a signed result downwards by itself, which leaves only NaN.
    let is_valid: A::Value = if is_signed { asm.apply(FLe, a, a) } else { is_above };
    asm.select(is_valid, capped, zero)
}

pub fn unsigned_to_float<A: Assembler>(asm: &mut A, op: Operator, a: A::Value) -> A::Value {
    if op.operand_type() == Type::I32 {
        let wide: A::Value = asm.convert(ExtendU, Type::I64, a);
        return asm.convert(ConvertS, op.ty, wide);
    }
    // A value with its top bit set is halved, keeping the lost bit for rounding, and doubled afterwards.
    let is_large: A::Value = asm.apply_immediate(LtS, a, 0);
    let [half, odd] = [ShrU, And].map(|opcode| asm.apply_immediate(opcode, a, 1));
    let sticky: A::Value = asm.apply(Or, half, odd);
    let fitting: A::Value = asm.select(is_large, sticky, a);
    let converted: A::Value = asm.convert(ConvertS, op.ty, fitting);
    let doubled: A::Value = asm.apply(FAdd, converted, converted);
    asm.select(is_large, doubled, converted)
}
