//! What each operator gives on constants.

use crate::layout::{reference, value};
use crate::{Opcode, Operator, Type};

/// The zero-extended result of a unary or binary operator, or `None` if it traps or is not a function of its inputs.
pub fn evaluate(op: Operator, inputs: &[u64]) -> Option<u64> {
    let bits: u64 = match *inputs {
        [a] => unary(op, a)?,
        [a, b] if op.ty.is_float() => float_binary(op, a, b)?,
        [a, b] => binary(op, a, b)?,
        _ => return None,
    };
    Some(bits & op.ty.mask())
}

/// Every `F32` is exactly an `F64`, which is also wide enough that rounding a basic operation twice does no harm.
fn to_float(ty: Type, bits: u64) -> f64 {
    if ty == Type::F32 { f64::from(f32::from_bits(bits as u32)) } else { f64::from_bits(bits) }
}

/// Any NaN becomes the canonical one, which WebAssembly always allows.
fn from_float(ty: Type, value: f64) -> u64 {
    match (ty, value.is_nan()) {
        (Type::F32, true) => 0x7FC0_0000,
        (Type::F32, false) => u64::from((value as f32).to_bits()),
        (_, true) => 0x7FF8_0000_0000_0000,
        (_, false) => value.to_bits(),
    }
}

/// Keeps the sign and the top of the payload, as the processor does. WebAssembly would allow any quiet NaN, but
/// fuzzers, wasm-smith among them, count on these conversions giving the same bits everywhere.
fn resize_nan(ty: Type, bits: u64) -> u64 {
    const PAYLOAD: u64 = 0x3F_FFFF;
    const SHIFT: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    let kept: u64 = match ty {
        Type::F32 => (bits >> 32 & sign_bit(ty)) | (bits >> SHIFT & PAYLOAD),
        _ => (bits << 32 & sign_bit(ty)) | (bits & PAYLOAD) << SHIFT,
    };
    from_float(ty, f64::NAN) | kept
}

fn sign_bit(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

/// `value` truncated, if that fits `ty` as a signed or unsigned integer.
fn truncate(value: f64, ty: Type, signed: bool) -> Option<u64> {
    let half: f64 = sign_bit(ty) as f64;
    let (least, limit): (f64, f64) = if signed { (-half, half) } else { (0.0, 2.0 * half) };
    (value.trunc() >= least && value < limit).then_some(if signed { value as i64 as u64 } else { value as u64 })
}

fn unary(op: Operator, a: u64) -> Option<u64> {
    use Opcode::*;
    let ty: Type = op.ty;
    let operand = || -> f64 { to_float(op.operand_type(), a) };
    Some(match op.opcode {
        Clz => u64::from(a.leading_zeros() - (64 - ty.bits())),
        Ctz => u64::from(a.trailing_zeros().min(ty.bits())),
        Popcnt => u64::from(a.count_ones()),
        FAbs => a & !sign_bit(ty),
        FNeg => a ^ sign_bit(ty),
        FSqrt => from_float(ty, to_float(ty, a).sqrt()),
        FCeil => from_float(ty, to_float(ty, a).ceil()),
        FFloor => from_float(ty, to_float(ty, a).floor()),
        FTrunc => from_float(ty, to_float(ty, a).trunc()),
        FNearest => from_float(ty, to_float(ty, a).round_ties_even()),
        Wrap | ExtendU | Bitcast | UntagInt32 => a,
        ExtendS => Type::I32.signed(a) as u64,
        SignExtend => ((a << (64 - op.width().bits())) as i64 >> (64 - op.width().bits())) as u64,
        ConvertS if ty == Type::F32 => u64::from((op.operand_type().signed(a) as f32).to_bits()),
        ConvertS => (op.operand_type().signed(a) as f64).to_bits(),
        ConvertU if ty == Type::F32 => u64::from((a as f32).to_bits()),
        ConvertU => (a as f64).to_bits(),
        FResize if operand().is_nan() => resize_nan(ty, a),
        FResize => from_float(ty, operand()),
        TruncateRaw => truncate(operand(), ty, true).unwrap_or(sign_bit(ty)),
        TruncateS => truncate(operand(), ty, true)?,
        TruncateU => truncate(operand(), ty, false)?,
        SaturateS if ty == Type::I32 => operand() as i32 as u64,
        SaturateS => operand() as i64 as u64,
        SaturateU => (operand() as u64).min(ty.mask()),
        ToInt32 => value::to_int32(f64::from_bits(a)) as u64,
        IsNull => u64::from(a == 0),
        IsType if a == 0 => u64::from(op.tested_type().nullable),
        TagI31 => reference::from_i31(a as u32),
        UntagI31 => a & reference::I31_MASK,
        IsInt32 => u64::from(value::as_int32(a).is_some()),
        IsNumber => u64::from(value::as_number(a).is_some()),
        IsCell => u64::from(a & value::NOT_CELL_MASK == 0),
        TagInt32 => value::from_int32(a as i32),
        TagFloat64 => value::from_double(f64::from_bits(from_float(Type::F64, f64::from_bits(a)))),
        TagBoolean => value::FALSE | a,
        _ => return None,
    })
}

fn float_binary(op: Operator, a: u64, b: u64) -> Option<u64> {
    use Opcode::*;
    let (x, y): (f64, f64) = (to_float(op.ty, a), to_float(op.ty, b));
    let result: f64 = match op.opcode {
        FAdd => x + y,
        FSub => x - y,
        FMul => x * y,
        FDiv => x / y,
        FMin | FMax if x.is_nan() || y.is_nan() => f64::NAN,
        FMin => std::cmp::min_by(x, y, f64::total_cmp),
        FMax => std::cmp::max_by(x, y, f64::total_cmp),
        FCopySign => return Some(a & !sign_bit(op.ty) | b & sign_bit(op.ty)),
        _ => return None,
    };
    Some(from_float(op.ty, result))
}

fn binary(op: Operator, a: u64, b: u64) -> Option<u64> {
    use Opcode::*;
    let ty: Type = op.ty;
    let signed = |side: u64| -> i64 { op.operand_type().signed(side) };
    let float = |side: u64| -> f64 { to_float(op.operand_type(), side) };
    let count: u32 = b as u32 & ty.bits().wrapping_sub(1);
    Some(match op.opcode {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        MulHighS => ((i128::from(a as i64) * i128::from(b as i64)) >> 64) as u64,
        MulHighU => ((u128::from(a) * u128::from(b)) >> 64) as u64,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << count,
        ShrS => (ty.signed(a) >> count) as u64,
        ShrU => a >> count,
        Rotl => a << count | a.unbounded_shr(ty.bits() - count),
        Rotr => a >> count | a.unbounded_shl(ty.bits() - count),
        DivS | QuotientS if a == sign_bit(ty) && b == ty.mask() => return None,
        DivS | QuotientS => ty.signed(a).checked_div(ty.signed(b))? as u64,
        DivU | QuotientU => a.checked_div(b)?,
        RemS | ModuloS if b != 0 => ty.signed(a).wrapping_rem(ty.signed(b)) as u64,
        RemU | ModuloU => a.checked_rem(b)?,
        Eq => u64::from(a == b),
        Ne => u64::from(a != b),
        LtS => u64::from(signed(a) < signed(b)),
        LeS => u64::from(signed(a) <= signed(b)),
        LtU => u64::from(a < b),
        LeU => u64::from(a <= b),
        FEq => u64::from(float(a) == float(b)),
        FNe => u64::from(float(a) != float(b)),
        FLt => u64::from(float(a) < float(b)),
        FLe => u64::from(float(a) <= float(b)),
        _ => return None,
    })
}
