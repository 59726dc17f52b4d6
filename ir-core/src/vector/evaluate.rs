//! What each vector operator gives on constants.
//!
//! A relaxed operator has one meaning, which the backend keeps to on every processor, so it is folded like any other.
//! Only `VMulAdd` depends on the processor, and is folded only where that makes no difference.

use super::{Lanes, Pool, Rounding, Shuffle};
use crate::Opcode::{self, *};
use crate::{Operator, Type, rules};

/// Scalars among the inputs, and a scalar result, are zero-extended. `pool` holds the mask of a shuffle.
pub fn evaluate(op: Operator, inputs: &[u128], pool: &Pool) -> Option<u128> {
    let [a, b, c]: [u128; 3] = std::array::from_fn(|position| inputs.get(position).copied().unwrap_or(0));
    Some(match op.opcode {
        VAnd => a & b,
        VOr => a | b,
        VXor => a ^ b,
        VAndNot => a & !b,
        VSelect => a & b | !a & c,
        VAnyTrue => u128::from(a != 0),
        VShuffle => Shuffle::from_bits(pool.get(op.shuffle_mask())).apply(a, b),
        VMulAdd => multiply_add(op.lanes(), a, b, c)?,
        VAllTrue => u128::from(op.lanes().iter(a).all(|lane| lane != 0)),
        VBitmask => {
            op.lanes().iter(a).zip(0..).map(|(bits, lane)| u128::from(bits / op.lanes().sign_bit()) << lane).sum()
        }
        VExtract => u128::from(number(op.lanes(), a, op.lane()) as u64 & op.ty.mask()),
        VReplace => op.lanes().build(&|lane| if lane == op.lane() { b as u64 } else { op.lanes().get(a, lane) }),
        VSplat => op.lanes().splat(a as u64),
        VConvert => op.result_lanes().build(&|lane| convert(op, a, lane)),
        VBlend => op.lanes().build(&|lane| op.lanes().get(if number(op.lanes(), a, lane) < 0 { b } else { c }, lane)),
        VDot | VAddPairs | VExtendLow | VExtendHigh => op.lanes().wider().build(&|lane| widen(op, a, b, lane) as u64),
        _ if op.lanes().is_float() => {
            op.lanes().build(&|lane| float(op, op.lanes().get(a, lane), op.lanes().get(b, lane)))
        }
        _ => op.lanes().build(&|lane| integer(op, a, b, lane) as u64),
    })
}

/// One lane, with its sign if it has one.
fn number(lanes: Lanes, vector: u128, lane: usize) -> i128 {
    let bits: u64 = lanes.get(vector, lane);
    i128::from(bits) - if lanes.is_signed() { 2 * i128::from(bits & lanes.sign_bit()) } else { 0 }
}

fn saturate(lanes: Lanes, value: i128) -> i128 {
    let least: i128 = if lanes.is_signed() { -i128::from(lanes.sign_bit()) } else { 0 };
    value.clamp(least, least + i128::from(lanes.width().mask()))
}

fn integer(op: Operator, a: u128, b: u128, lane: usize) -> i128 {
    let lanes: Lanes = op.lanes();
    let (x, y): (i128, i128) = (number(lanes, a, lane), number(lanes, b, lane));
    match op.opcode {
        VAdd => x + y,
        VSub => x - y,
        VMul => x * y,
        VAddSat => saturate(lanes, x + y),
        VSubSat => saturate(lanes, x - y),
        VMin => x.min(y),
        VMax => x.max(y),
        VAverage => (x + y + 1) >> 1,
        VMulQ15 if op.is_relaxed() => (x * y + 0x4000) >> 15,
        VMulQ15 => saturate(lanes, (x * y + 0x4000) >> 15),
        VAbs => x.abs(),
        VPopcnt => lanes.get(a, lane).count_ones().into(),
        VShl => x << (b as u32 % lanes.bits()),
        VShr => x >> (b as u32 % lanes.bits()),
        VEq => -i128::from(x == y),
        VLt => -i128::from(x < y),
        VLe => -i128::from(x <= y),
        VNarrow => {
            let half: usize = lanes.count() / 2;
            saturate(lanes, number(lanes.wider(), if lane < half { a } else { b }, lane % half))
        }
        VSwizzle if y < 0 || (y >= 16 && !op.is_relaxed()) => 0,
        VSwizzle => number(lanes, a, y as usize % 16),
        _ => unreachable!("there is no `{op}`"),
    }
}

fn widen(op: Operator, a: u128, b: u128, lane: usize) -> i128 {
    let left = |lane: usize| number(op.lanes(), a, lane);
    let dot = |right: Lanes| [2 * lane, 2 * lane + 1].map(|lane| left(lane) * number(right, b, lane)).iter().sum();
    match op.opcode {
        VExtendLow => left(lane),
        VExtendHigh => left(lane + op.lanes().count() / 2),
        VAddPairs => left(2 * lane) + left(2 * lane + 1),
        VDot if op.lanes() == Lanes::U8 => saturate(Lanes::I16, dot(Lanes::I8)),
        VDot => dot(op.lanes()),
        _ => unreachable!("`{op}` does not widen"),
    }
}

fn scalar(op: Operator, inputs: &[u64]) -> u64 {
    rules::evaluate(op, inputs).expect("it is a function of its inputs")
}

fn float(op: Operator, x: u64, y: u64) -> u64 {
    let ty: Type = op.lanes().scalar();
    let apply = |opcode: Opcode, inputs: &[u64]| scalar(Operator::new(opcode, ty), inputs);
    let holds = |opcode: Opcode, x: u64, y: u64| scalar(Operator::compare(opcode, ty), &[x, y]);
    match op.opcode {
        VAdd => apply(FAdd, &[x, y]),
        VSub => apply(FSub, &[x, y]),
        VMul => apply(FMul, &[x, y]),
        VDiv => apply(FDiv, &[x, y]),
        VMin if op.is_relaxed() => [y, x][holds(FLt, x, y) as usize],
        VMax if op.is_relaxed() => [y, x][holds(FLt, y, x) as usize],
        VMin => apply(FMin, &[x, y]),
        VMax => apply(FMax, &[x, y]),
        VSqrt => apply(FSqrt, &[x]),
        VRound => match op.rounding() {
            Rounding::Nearest => apply(FNearest, &[x]),
            Rounding::Down => apply(FFloor, &[x]),
            Rounding::Up => apply(FCeil, &[x]),
            Rounding::TowardsZero => apply(FTrunc, &[x]),
        },
        VEq => holds(FEq, x, y).wrapping_neg(),
        VLt => holds(FLt, x, y).wrapping_neg(),
        VLe => holds(FLe, x, y).wrapping_neg(),
        _ => unreachable!("there is no `{op}`"),
    }
}

fn convert(op: Operator, a: u128, lane: usize) -> u64 {
    let (from, to): (Lanes, Lanes) = (op.lanes(), op.result_lanes());
    let opcode: Opcode = match (from, to) {
        _ if lane >= from.count() => return 0,
        _ if op.is_relaxed() => TruncateRaw,
        (Lanes::I32, _) => ConvertS,
        (Lanes::U32, _) => ConvertU,
        (_, Lanes::I32) => SaturateS,
        (_, Lanes::U32) => SaturateU,
        _ => FResize,
    };
    scalar(Operator::convert(opcode, from.scalar(), to.scalar()), &[from.get(a, lane)])
}

/// `None` if rounding the product changes the result.
fn multiply_add(lanes: Lanes, a: u128, b: u128, c: u128) -> Option<u128> {
    let operands = |lane: usize| [a, b, c].map(|vector| lanes.get(vector, lane));
    let apply = |opcode: Opcode, x: u64, y: u64| scalar(Operator::new(opcode, lanes.scalar()), &[x, y]);
    let in_two_steps: u128 = lanes.build(&|lane| {
        let [x, y, z]: [u64; 3] = operands(lane);
        apply(FAdd, apply(FMul, x, y), z)
    });
    let fused: u128 = lanes.build(&|lane| {
        if lanes == Lanes::F32 {
            let [x, y, z]: [f32; 3] = operands(lane).map(|bits| f32::from_bits(bits as u32));
            x.mul_add(y, z).to_bits().into()
        } else {
            let [x, y, z]: [f64; 3] = operands(lane).map(f64::from_bits);
            x.mul_add(y, z).to_bits()
        }
    });
    (fused == in_two_steps).then_some(fused)
}
