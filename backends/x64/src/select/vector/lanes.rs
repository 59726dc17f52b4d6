//! Scalars into vectors and out of them. With their loads and stores fused, these are the accesses to single lanes.

use shoreline_ir_core::vector::Lanes;
use shoreline_ir_core::{Opcode, Operator, Type, Value, Width};

use super::{Selector, by_width};
use crate::lir::{Inst, LEFT, Op, RIGHT};
use crate::sse::{Sse, Sse::*};

/// Makes `insertps` clear all lanes but the first.
const CLEAR_UPPER_LANES: u8 = 0b1110;

impl Selector<'_> {
    /// Whether the instructions for `lanes` that read a float register or memory can read `scalar`.
    fn is_near(&self, lanes: Lanes, scalar: Value) -> bool {
        lanes.is_float() || self.is_fusible(scalar, lanes.width())
    }

    pub(super) fn splat(&mut self, lanes: Lanes, scalar: Value) -> Value {
        let is_near: bool = self.is_near(lanes, scalar);
        if lanes.bits() == 64 || self.features.avx2 {
            let source: Value =
                if is_near { scalar } else { self.unary_of(by_width(lanes, [MovdIn, MovdIn, MovdIn, MovqIn]), scalar) };
            return self.unary_of(by_width(lanes, [Vpbroadcastb, Vpbroadcastw, Vbroadcastss, Movddup]), source);
        }
        let first: Value = match lanes {
            Lanes::F32 if !self.is_fusible(scalar, Width::U32) => scalar,
            Lanes::I8 | Lanes::I16 if is_near => {
                let zero: Value = self.lir.add_vector_constant(0);
                self.replace(lanes, 0, zero, scalar)
            }
            _ => self.unary_of(MovdIn, scalar),
        };
        match lanes {
            Lanes::I8 => self.binary_constant(Pshufb, first, 0),
            Lanes::I16 => self.binary_constant(Pshufb, first, lanes.splat(0x0100)),
            _ => self.unary_with(Pshufd, first, 0),
        }
    }

    /// A float keeps whatever lies above it in its register.
    pub(super) fn extract(&mut self, lanes: Lanes, lane: usize, vector: Value) -> Value {
        match lanes {
            Lanes::F32 | Lanes::F64 if lane == 0 => vector,
            Lanes::F32 => self.unary_with(Pshufd, vector, lane as u8),
            Lanes::F64 => self.unary_with(Pshufd, vector, 0b11_10_11_10),
            Lanes::I8 | Lanes::I16 => {
                let width: Width = if lanes == Lanes::I8 { Width::S8 } else { Width::S16 };
                let mut extension: Inst = Inst { width, ..Inst::new(Op::Load, Type::I32, Value::NONE) };
                extension.uses[RIGHT] = self.append(self.outward(lanes, lane, vector), Type::I32);
                self.append(extension, Type::I32)
            }
            _ => self.append(self.outward(lanes, lane, vector), lanes.scalar()),
        }
    }

    /// The instruction that writes a lane to a general register or to memory.
    fn outward(&self, lanes: Lanes, lane: usize, vector: Value) -> Inst {
        if lane == 0 && lanes.bits() >= 32 {
            return self.packed(if lanes.bits() == 32 { MovdOut } else { MovqOut }, vector, Value::NONE);
        }
        let mut inst: Inst = self.packed(by_width(lanes, [Pextrb, Pextrw, Pextrd, Pextrq]), vector, Value::NONE);
        inst.set_imm(lane as i32);
        inst
    }

    pub(super) fn replace(&mut self, lanes: Lanes, lane: usize, vector: Value, scalar: Value) -> Value {
        let (is_loaded, lane): (bool, u8) = (self.is_fusible(scalar, lanes.width()), lane as u8);
        let clears: bool = lane == 0 && self.known(vector) == Some(0);
        match lanes {
            Lanes::I32 | Lanes::F32 if clears && (is_loaded || lanes == Lanes::I32) => self.unary_of(MovdIn, scalar),
            Lanes::I64 if clears => self.unary_of(MovqIn, scalar),
            Lanes::F32 if clears => self.binary_with(InsertpsLane, scalar, scalar, CLEAR_UPPER_LANES),
            Lanes::F64 if clears => self.unary_of(Movq, scalar),
            Lanes::F32 => self.binary_with(Insertps, vector, scalar, lane << 4),
            Lanes::F64 if lane == 1 => self.binary_of(Movhps, vector, scalar),
            Lanes::F64 if is_loaded => self.binary_of(MovlpsLoad, vector, scalar),
            Lanes::F64 => self.binary_with(Blendps, vector, scalar, 0b0011),
            _ => {
                let insert: Sse = by_width(lanes, [Pinsrb, Pinsrw, Pinsrd, Pinsrq]);
                self.binary_with(insert, vector, scalar, lane)
            }
        }
    }

    /// The store of a vector or of one of its lanes, as yet without its address.
    pub(in crate::select) fn vector_store(&self, stored: Value, width: Width) -> Option<Inst> {
        if width == Width::U128 {
            let mut inst: Inst = Inst::new(Op::Store, Type::V128, Value::NONE);
            inst.uses[LEFT] = stored;
            return Some(inst);
        }
        let op: Operator = self.foldable(stored, Opcode::VExtract).filter(|op| op.lanes().width() == width)?;
        Some(match (width, op.lane()) {
            (Width::U64, 1) => self.packed(MovhpsStore, self.input(stored, 0), Value::NONE),
            (_, lane) => self.outward(op.lanes(), lane, self.input(stored, 0)),
        })
    }
}
