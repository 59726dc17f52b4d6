//! Shifts of lanes. The processor has none of bytes, and no signed one of 64 bits.

use shoreline_backend_common::lir::Output;
use shoreline_ir_core::vector::Lanes;
use shoreline_ir_core::{Type, Value};

use super::{Selector, by_width};
use crate::lir::{Alu, Inst, Op};
use crate::sse::Sse::*;

/// How far to shift: less than the width of a lane.
#[derive(Clone, Copy)]
enum Count {
    Known(u32),
    /// In the low half of a vector.
    In(Value),
}

impl Selector<'_> {
    pub(super) fn shift_lanes(&mut self, is_left: bool, lanes: Lanes, a: Value, count: Value) -> Value {
        let count: Count = self.count(lanes, count);
        match (is_left, lanes, count) {
            (_, _, Count::Known(0)) => a,
            (true, _, Count::Known(1)) => self.binary_of(by_width(lanes, [Paddb, Paddw, Paddd, Paddq]), a, a),
            (false, Lanes::I8 | Lanes::I64, Count::Known(count)) if count == lanes.bits() - 1 => {
                self.spread_signs(lanes, a)
            }
            (false, Lanes::I8, Count::In(count)) => self.shift_signed_bytes(a, count),
            (false, Lanes::I8 | Lanes::I64, _) => {
                // Flipping the bit that the sign has moved to, and subtracting it, extends it.
                let unsigned: Lanes = if lanes == Lanes::I8 { Lanes::U8 } else { Lanes::U64 };
                let shifted: Value = self.shift_unsigned(false, unsigned, a, count);
                let sign: Value = self.shifted_constant(unsigned, lanes.sign_bit(), count);
                let flipped: Value = self.binary_of(Pxor, shifted, sign);
                self.binary_of(by_width(lanes, [Psubb, Psubw, Psubd, Psubq]), flipped, sign)
            }
            (false, Lanes::I16, Count::Known(count)) => self.shift_by(PsrawBy, a, count),
            (false, Lanes::I32, Count::Known(count)) => self.shift_by(PsradBy, a, count),
            (false, Lanes::I16, Count::In(count)) => self.binary_of(Psraw, a, count),
            (false, Lanes::I32, Count::In(count)) => self.binary_of(Psrad, a, count),
            _ => self.shift_unsigned(is_left, lanes, a, count),
        }
    }

    fn count(&mut self, lanes: Lanes, count: Value) -> Count {
        if let Some(known) = self.code.constant(count) {
            return Count::Known(known as u32 % lanes.bits());
        }
        let mut mask: Inst = Inst::new(Op::Alu(Alu::And), Type::I32, Value::NONE);
        self.tie(&mut mask, count, Output::Tied);
        mask.set_imm(lanes.bits() as i32 - 1);
        let masked: Value = self.append(mask, Type::I32);
        Count::In(self.unary_of(MovdIn, masked))
    }

    /// Bytes are shifted in pairs, without the bits that would cross from one to the other.
    fn shift_unsigned(&mut self, is_left: bool, lanes: Lanes, a: Value, count: Count) -> Value {
        if lanes.bits() == 8 {
            let kept: Value = self.shifted_constant(Lanes::U8, 0xff, count);
            let a: Value = if is_left { self.binary_of(Pand, a, kept) } else { a };
            let shifted: Value = self.shift_unsigned(is_left, Lanes::U16, a, count);
            return if is_left { shifted } else { self.binary_of(Pand, shifted, kept) };
        }
        let size: usize = lanes.bytes().ilog2() as usize - 1;
        match (is_left, count) {
            (true, Count::Known(count)) => self.shift_by([PsllwBy, PslldBy, PsllqBy][size], a, count),
            (false, Count::Known(count)) => self.shift_by([PsrlwBy, PsrldBy, PsrlqBy][size], a, count),
            (true, Count::In(count)) => self.binary_of([Psllw, Pslld, Psllq][size], a, count),
            (false, Count::In(count)) => self.binary_of([Psrlw, Psrld, Psrlq][size], a, count),
        }
    }

    /// `bits >> count` in every lane of `U8` or `U64`.
    fn shifted_constant(&mut self, lanes: Lanes, bits: u64, count: Count) -> Value {
        match count {
            Count::Known(count) => self.lir.add_vector_constant(lanes.splat(bits >> count)),
            Count::In(count) if lanes == Lanes::U64 => self.constant_binary(Psrlq, lanes.splat(bits), count),
            Count::In(count) => {
                let wide: Value = self.constant_binary(Psrlw, Lanes::U16.splat(bits), count);
                self.binary_of(Packuswb, wide, wide)
            }
        }
    }

    /// Each byte is shifted down from the top of a lane of 16 bits.
    fn shift_signed_bytes(&mut self, a: Value, count: Value) -> Value {
        let count: Value = self.binary_constant(Paddq, count, 8);
        let [low, high]: [Value; 2] = [Punpcklbw, Punpckhbw].map(|unpack| {
            let doubled: Value = self.binary_of(unpack, a, a);
            self.binary_of(Psraw, doubled, count)
        });
        self.binary_of(Packsswb, low, high)
    }
}
