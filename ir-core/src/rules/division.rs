//! Division by a constant as multiplication by its reciprocal (Granlund and Montgomery, PLDI 1994).
//!
//! For a divisor `d` and `m = floor(2^k / d) + 1`, `x * m >> k` is `x / d` whenever `x` times the error `m * d - 2^k`
//! stays below `2^k`. Each function takes the least costly `k` for which that holds for every `x`.

use super::shorthand::{Build, Outcome, to_built};
use super::{Rewriter, Rule};
use crate::Opcode::*;
use crate::{Operator, Type};

pub fn by_constant<R: Rewriter>(r: &mut R, op: Operator, x: R::Value, divisor: u64) -> Outcome<R> {
    let is_signed: bool = matches!(op.opcode, DivS | RemS | QuotientS | ModuloS);
    let is_remainder: bool = matches!(op.opcode, RemS | RemU | ModuloS | ModuloU);
    let signed_divisor: i64 = op.ty.signed(divisor);
    if divisor == 0 || (op.opcode == DivS && signed_divisor == -1) {
        return None;
    }
    let magnitude: u64 = if is_signed { signed_divisor.unsigned_abs() } else { divisor };
    let rule: Rule = match (magnitude.is_power_of_two(), is_remainder) {
        (true, _) => Rule::DivideByPowerOfTwo,
        (false, false) => Rule::DivideByConstant,
        (false, true) => Rule::RemainderByConstant,
    };
    to_built(r, rule, |r| {
        if is_remainder && !is_signed && magnitude.is_power_of_two() {
            return r.apply_immediate(And, x, magnitude - 1);
        }
        let quotient: R::Value =
            if is_signed { signed(r, op.ty, x, magnitude) } else { unsigned(r, op.ty, x, magnitude) };
        if is_remainder {
            let product: R::Value = r.apply_immediate(Mul, quotient, magnitude);
            r.apply(Sub, x, product)
        } else if is_signed && signed_divisor < 0 {
            r.negate(quotient)
        } else {
            quotient
        }
    })
}

/// The multiplier for `2^k / divisor`, and whether it is exact for every `x` up to `2^bits`.
fn reciprocal(divisor: u64, k: u32, bits: u32) -> (u128, bool) {
    let multiplier: u128 = (1 << k) / u128::from(divisor) + 1;
    (multiplier, multiplier * u128::from(divisor) - (1 << k) < 1 << (k - bits))
}

fn unsigned<R: Rewriter>(r: &mut R, ty: Type, x: R::Value, divisor: u64) -> R::Value {
    let log: u32 = divisor.ilog2();
    if divisor.is_power_of_two() {
        return r.apply_immediate(ShrU, x, u64::from(log));
    }
    let (multiplier, is_exact) = reciprocal(divisor, ty.bits() + log, ty.bits());
    if ty == Type::I32 {
        let wide: R::Value = r.convert(ExtendU, Type::I64, x);
        let quotient: R::Value = if is_exact {
            let product: R::Value = r.apply_immediate(Mul, wide, multiplier as u64);
            r.apply_immediate(ShrU, product, u64::from(32 + log))
        } else {
            r.apply_immediate(MulHighU, wide, u64::MAX / divisor + 1)
        };
        return r.convert(Wrap, Type::I32, quotient);
    }
    let scaled: R::Value = if is_exact {
        r.apply_immediate(MulHighU, x, multiplier as u64)
    } else {
        // The multiplier needs 65 bits. Its top bit adds `x`, and averaging keeps that sum from overflowing.
        let low_bits: u128 = (((2 << log) - u128::from(divisor)) << 64) / u128::from(divisor) + 1;
        let high: R::Value = r.apply_immediate(MulHighU, x, low_bits as u64);
        let difference: R::Value = r.apply(Sub, x, high);
        let half: R::Value = r.apply_immediate(ShrU, difference, 1);
        r.apply(Add, half, high)
    };
    r.apply_immediate(ShrU, scaled, u64::from(log))
}

fn signed<R: Rewriter>(r: &mut R, ty: Type, x: R::Value, divisor: u64) -> R::Value {
    if divisor == 1 {
        return x;
    }
    let (log, width): (u32, u32) = (divisor.ilog2(), ty.bits());
    let sign: R::Value = r.apply_immediate(ShrS, x, u64::from(width - 1));
    if divisor.is_power_of_two() {
        let bias: R::Value = r.apply_immediate(ShrU, sign, u64::from(width - log));
        let biased: R::Value = r.apply(Add, x, bias);
        return r.apply_immediate(ShrS, biased, u64::from(log));
    }
    let fits: bool = reciprocal(divisor, width - 1 + log, width - 1).1;
    let k: u32 = width + log - u32::from(fits);
    let multiplier: u64 = reciprocal(divisor, k, width - 1).0 as u64;
    let rounded_down: R::Value = if ty == Type::I32 {
        let wide: R::Value = r.convert(ExtendS, Type::I64, x);
        let product: R::Value = r.apply_immediate(Mul, wide, multiplier);
        let shifted: R::Value = r.apply_immediate(ShrS, product, u64::from(k));
        r.convert(Wrap, Type::I32, shifted)
    } else {
        // A multiplier that does not fit is read as 2^64 too little.
        let high: R::Value = r.apply_immediate(MulHighS, x, multiplier);
        let corrected: R::Value = if fits { high } else { r.apply(Add, high, x) };
        r.apply_immediate(ShrS, corrected, u64::from(k - 64))
    };
    r.apply(Sub, rounded_down, sign)
}
