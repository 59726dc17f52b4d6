//! Rules for the operators that move lanes: into a vector, out of one, and between vectors.
//!
//! A shuffle of one input names it twice, and its mask reads only the first.

use super::shorthand::{Build, Match, Outcome, to_built, to_operation, to_value};
use super::vector::{bits, constant};
use super::{Inputs, Reduction, Rewriter, Rule};
use crate::Opcode::*;
use crate::vector::{Lanes, Shuffle};
use crate::{Operator, Type, Width};

/// Through how many shuffles and replacements a lane is followed: enough for a vector that is built byte by byte.
const MOST_STEPS: usize = 17;

fn mask_of<R: Rewriter>(r: &R, shuffle: Operator) -> Shuffle {
    Shuffle::from_bits(r.unit().vectors.get(shuffle.shuffle_mask()))
}

pub fn to_shuffle<R: Rewriter>(r: &mut R, rule: Rule, mask: Shuffle, a: R::Value, b: R::Value) -> Outcome<R> {
    let op = |r: &R| Operator::shuffle(r.unit().vectors.add(mask.to_bits()));
    r.allow(rule).then(|| Reduction::Become(op(r), Inputs::from_slice(&[a, b])))
}

/// Follows the lane back to the scalar that it was made from, or to the vector that first had it.
pub fn extract<R: Rewriter>(r: &mut R, op: Operator, start: R::Value) -> Outcome<R> {
    let (lanes, mut vector, mut lane): (Lanes, R::Value, usize) = (op.lanes(), start, op.lane());
    for _ in 0..MOST_STEPS {
        let maker: Operator = r.operator(vector);
        let is_alike: bool = maker.has_lanes() && maker.lanes().bytes() == lanes.bytes();
        match maker.opcode {
            VSplat if is_alike => return to_lane(r, lanes, r.input(vector, 0)),
            VReplace if is_alike && maker.lane() == lane => return to_lane(r, lanes, r.input(vector, 1)),
            VReplace if is_alike => vector = r.input(vector, 0),
            VShuffle if let Some(source) = mask_of(r, maker).source_of(lanes.bytes(), lane) => {
                (vector, lane) = (r.input(vector, source / lanes.count()), source % lanes.count());
            }
            _ if vector == start => return None,
            _ => return to_operation(r, Rule::KnownLane, Operator::on_lane(VExtract, lanes, lane), &[vector]),
        }
    }
    None
}

/// What `scalar` is after a stay in a lane.
fn to_lane<R: Rewriter>(r: &mut R, lanes: Lanes, scalar: R::Value) -> Outcome<R> {
    to_built(r, Rule::KnownLane, |r| match lanes {
        Lanes::I8 => r.emit(Operator::sign_extend(Type::I32, Width::S8), &[scalar]),
        Lanes::I16 => r.emit(Operator::sign_extend(Type::I32, Width::S16), &[scalar]),
        Lanes::U8 | Lanes::U16 => r.apply_immediate(And, scalar, lanes.width().mask()),
        _ if r.ty(scalar) == lanes.scalar() => scalar,
        _ => r.convert(Bitcast, lanes.scalar(), scalar),
    })
}

/// The vector and the lane that `scalar` was taken from, if that is as wide as `lanes`.
fn origin<R: Rewriter>(r: &R, lanes: Lanes, scalar: R::Value) -> Option<(R::Value, usize)> {
    let op: Operator = r.operator(scalar);
    (op.opcode == VExtract && op.lanes().bytes() == lanes.bytes()).then(|| (r.input(scalar, 0), op.lane()))
}

pub fn splat<R: Rewriter>(r: &mut R, op: Operator, scalar: R::Value) -> Outcome<R> {
    let (vector, lane) = origin(r, op.lanes(), scalar)?;
    to_shuffle(r, Rule::LaneToShuffle, Shuffle::of_lanes(op.lanes().bytes(), &|_| lane), vector, vector)
}

pub fn replace<R: Rewriter>(r: &mut R, op: Operator, vector: R::Value, scalar: R::Value) -> Outcome<R> {
    let lanes: Lanes = op.lanes();
    if r.operator(vector) == op {
        return to_operation(r, Rule::RedundantReplace, op, &[r.input(vector, 0), scalar]);
    }
    // Moving one narrow lane between two vectors is no cheaper as a shuffle.
    let (source, lane) = origin(r, lanes, scalar).filter(|&(source, _)| source == vector || lanes.bits() >= 32)?;
    let mask: Shuffle = Shuffle::of_lanes(lanes.bytes(), &|to| if to == op.lane() { lanes.count() + lane } else { to });
    to_shuffle(r, Rule::LaneToShuffle, mask, vector, source)
}

/// Two shuffles are combined only if one input is left. Any shuffle of one input is one instruction, while one of two
/// inputs may cost more than the pair.
pub fn shuffle<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value) -> Outcome<R> {
    let mask: Shuffle = mask_of(r, op);
    let source = |byte: u8| -> (R::Value, u8) {
        let (input, byte): (R::Value, u8) = (if byte < Shuffle::SECOND { a } else { b }, byte % Shuffle::SECOND);
        if r.opcode(input) != VShuffle {
            return (input, byte);
        }
        let inner: u8 = mask_of(r, r.operator(input)).0[usize::from(byte)];
        (r.input(input, usize::from(inner / Shuffle::SECOND)), inner % Shuffle::SECOND)
    };
    if r.opcode(a) == VShuffle || r.opcode(b) == VShuffle {
        let sources: [(R::Value, u8); 16] = mask.0.map(source);
        let only: R::Value = sources[0].0;
        if r.opcode(only) != VShuffle && sources.iter().all(|&(input, _)| input == only) {
            return to_shuffle(r, Rule::CombineShuffles, Shuffle(sources.map(|(_, byte)| byte)), only, only);
        }
    }
    let only: R::Value = if a == b { a } else { [a, b][mask.only_input()?] };
    let maker: Operator = r.operator(only);
    let keeps_lanes = |lanes: Lanes| (0..lanes.count()).all(|lane| mask.source_of(lanes.bytes(), lane).is_some());
    if mask.of_first() == Shuffle::IDENTITY || (maker.opcode == VSplat && keeps_lanes(maker.lanes())) {
        return to_value(r, Rule::SimplifyShuffle, only);
    }
    if a != b || mask != mask.of_first() {
        return to_shuffle(r, Rule::SimplifyShuffle, mask.of_first(), only, only);
    }
    None
}

/// With constant indices, it shuffles its bytes with zeros.
pub fn swizzle<R: Rewriter>(r: &mut R, op: Operator, bytes: R::Value, indices: R::Value) -> Outcome<R> {
    let limit: u8 = if op.is_relaxed() { 0x80 } else { Shuffle::SECOND };
    let choose = |index: u8| if index < limit { index % Shuffle::SECOND } else { Shuffle::SECOND };
    let mask: Shuffle = Shuffle(bits(r, indices)?.to_le_bytes().map(choose));
    let zero: R::Value = constant(r, Type::V128, 0);
    to_shuffle(r, Rule::ConstantMask, mask, bytes, zero)
}
