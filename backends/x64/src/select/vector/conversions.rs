//! Conversions of lanes. The processor converts only signed integers, and gives the least one for what does not fit.

use shoreline_ir_core::vector::{Lanes, Rounding};
use shoreline_ir_core::{Opcode, Operator, Value};

use super::logic::Predicate;
use super::{Selector, by_width};
use crate::sse::Sse::*;

/// A double of this size has the unit in its last place, so the low bits of its sum with an integer are that integer.
const TWO_TO_THE_52: f64 = (1u64 << 52) as f64;
const TWO_TO_THE_31: f32 = (1u32 << 31) as f32;

fn singles(value: f32) -> u128 {
    Lanes::F32.splat(value.to_bits().into())
}

fn doubles(value: f64) -> u128 {
    Lanes::F64.splat(value.to_bits())
}

impl Selector<'_> {
    /// The operand for an instruction that reads only the low half of `vector`. An extending load puts a double there.
    fn low_half(&self, vector: Value) -> Value {
        match self.foldable(vector, Opcode::VReplace) {
            Some(op) if op.lanes() == Lanes::F64 && op.lane() == 0 => self.input(vector, 1),
            _ => vector,
        }
    }

    pub(super) fn extend_low(&mut self, lanes: Lanes, a: Value) -> Value {
        let choices = if lanes.is_signed() { [Pmovsxbw, Pmovsxwd, Pmovsxdq] } else { [Pmovzxbw, Pmovzxwd, Pmovzxdq] };
        self.unary_of(by_width(lanes, choices), self.low_half(a))
    }

    pub(super) fn extend_high(&mut self, lanes: Lanes, a: Value) -> Value {
        if !lanes.is_signed() {
            return self.binary_constant(by_width(lanes, [Punpckhbw, Punpckhwd, Punpckhdq]), a, 0);
        }
        let high: Value = self.unary_with(Pshufd, a, 0b11_10_11_10);
        self.extend_low(lanes, high)
    }

    pub(super) fn convert_lanes(&mut self, op: Operator, a: Value) -> Value {
        use Lanes::*;
        match (op.lanes(), op.result_lanes()) {
            (I32, F32) => self.unary_of(Cvtdq2ps, a),
            (I32, F64) => self.unary_of(Cvtdq2pd, self.low_half(a)),
            (F32, F64) => self.unary_of(Cvtps2pd, self.low_half(a)),
            (F64, F32) => self.unary_of(Cvtpd2ps, a),
            (F32, I32) if op.is_relaxed() => self.unary_of(Cvttps2dq, a),
            (F64, I32) if op.is_relaxed() => self.unary_of(Cvttpd2dq, a),
            (U32, F32) => self.unsigned_to_singles(a),
            (U32, F64) => {
                let biased: Value = self.binary_constant(Punpckldq, a, U32.splat(TWO_TO_THE_52.to_bits() >> 32));
                self.binary_constant(Subpd, biased, doubles(TWO_TO_THE_52))
            }
            (F32, I32) => {
                let (saturated, ordered) =
                    (self.truncate_upwards(a), self.compare_floats(Predicate::Ordered, F32, a, a));
                self.binary_of(Pand, saturated, ordered)
            }
            (F32, U32) => self.singles_to_unsigned(a),
            (F64, I32) => {
                // The limit is zero for a NaN, and the minimum with a NaN is the second operand.
                let ordered: Value = self.compare_floats(Predicate::Ordered, F64, a, a);
                let limit: Value = self.binary_constant(Andps, ordered, doubles(i32::MAX.into()));
                let limited: Value = self.binary_of(Minpd, a, limit);
                self.unary_of(Cvttpd2dq, limited)
            }
            (F64, U32) => self.doubles_to_unsigned(a),
            _ => unreachable!("there is no `{op}`"),
        }
    }

    /// Each half converts exactly, so only their sum is rounded.
    fn unsigned_to_singles(&mut self, a: Value) -> Value {
        let halves: [Value; 2] =
            [self.shift_by(PsrldBy, a, 16), self.binary_constant(Pand, a, Lanes::U32.splat(0xffff))];
        let [high, low]: [Value; 2] = halves.map(|half| self.unary_of(Cvtdq2ps, half));
        let scaled: Value = self.binary_constant(Mulps, high, singles(65536.0));
        self.binary_of(Addps, scaled, low)
    }

    /// Truncates singles, and gives the greatest integer for those that are too large.
    fn truncate_upwards(&mut self, a: Value) -> Value {
        let limit: Value = self.lir.add_vector_constant(singles(TWO_TO_THE_31));
        let overflows: Value = self.compare_floats(Predicate::LessOrEqual, Lanes::F32, limit, a);
        let truncated: Value = self.unary_of(Cvttps2dq, a);
        self.binary_of(Pxor, truncated, overflows)
    }

    /// From 2^31 on a conversion gives just that, to which the excess is added.
    fn singles_to_unsigned(&mut self, a: Value) -> Value {
        let natural: Value = self.binary_constant(Maxps, a, 0);
        let truncated: Value = self.unary_of(Cvttps2dq, natural);
        let excess: Value = self.binary_constant(Subps, natural, singles(TWO_TO_THE_31));
        let excess: Value = self.truncate_upwards(excess);
        let excess: Value = self.binary_constant(Pmaxsd, excess, 0);
        self.binary_of(Paddd, truncated, excess)
    }

    fn doubles_to_unsigned(&mut self, a: Value) -> Value {
        let natural: Value = self.binary_constant(Maxpd, a, 0);
        let limited: Value = self.binary_constant(Minpd, natural, doubles(u32::MAX.into()));
        let whole: Value = self.round_lanes(Lanes::F64, Rounding::TowardsZero, limited);
        let biased: Value = self.binary_constant(Addpd, whole, doubles(TWO_TO_THE_52));
        let zero: Value = self.lir.add_vector_constant(0);
        self.binary_with(Shufps, biased, zero, 0b10_00_10_00)
    }
}
