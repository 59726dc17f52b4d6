//! Arithmetic on lanes.

use shoreline_ir_core::vector::{Lanes, Rounding};
use shoreline_ir_core::{Opcode, Operator, Value};

use super::logic::Predicate;
use super::{Selector, by_precision, by_width};
use crate::lir;
use crate::sse::{Sse, Sse::*};

/// The instruction that does all of an operation on two vectors.
fn instruction(opcode: Opcode, lanes: Lanes) -> Sse {
    use Opcode::*;
    let float = |single: Sse, double: Sse| by_precision(lanes, single, double);
    match (opcode, lanes.is_signed()) {
        (VAdd, _) if lanes.is_float() => float(Addps, Addpd),
        (VSub, _) if lanes.is_float() => float(Subps, Subpd),
        (VMul, _) if lanes.is_float() => float(Mulps, Mulpd),
        (VMin, _) if lanes.is_float() => float(Minps, Minpd),
        (VMax, _) if lanes.is_float() => float(Maxps, Maxpd),
        (VDiv, _) => float(Divps, Divpd),
        (VAdd, _) => by_width(lanes, [Paddb, Paddw, Paddd, Paddq]),
        (VSub, _) => by_width(lanes, [Psubb, Psubw, Psubd, Psubq]),
        (VMul, _) if lanes == Lanes::I16 => Pmullw,
        (VMul, _) if lanes == Lanes::I32 => Pmulld,
        (VAddSat, true) => by_width(lanes, [Paddsb, Paddsw]),
        (VAddSat, false) => by_width(lanes, [Paddusb, Paddusw]),
        (VSubSat, true) => by_width(lanes, [Psubsb, Psubsw]),
        (VSubSat, false) => by_width(lanes, [Psubusb, Psubusw]),
        (VMin, true) => by_width(lanes, [Pminsb, Pminsw, Pminsd]),
        (VMin, false) => by_width(lanes, [Pminub, Pminuw, Pminud]),
        (VMax, true) => by_width(lanes, [Pmaxsb, Pmaxsw, Pmaxsd]),
        (VMax, false) => by_width(lanes, [Pmaxub, Pmaxuw, Pmaxud]),
        (VAverage, _) => by_width(lanes, [Pavgb, Pavgw]),
        (VDot, _) => by_width(lanes, [Pmaddubsw, Pmaddwd]),
        (VNarrow, true) => by_width(lanes, [Packsswb, Packssdw]),
        (VNarrow, false) => by_width(lanes, [Packuswb, Packusdw]),
        _ => unreachable!("no one instruction is {opcode:?} of {lanes:?}"),
    }
}

fn is_nan(lanes: Lanes, bits: u64) -> bool {
    if lanes == Lanes::F32 { f32::from_bits(bits as u32).is_nan() } else { f64::from_bits(bits).is_nan() }
}

impl Selector<'_> {
    pub(super) fn simple(&mut self, opcode: Opcode, lanes: Lanes, a: Value, b: Value) -> Value {
        self.binary_of(instruction(opcode, lanes), a, b)
    }

    pub(super) fn multiply_lanes(&mut self, lanes: Lanes, a: Value, b: Value) -> Value {
        // The lanes that both factors were widened from, if they were.
        let [left, right]: [Operator; 2] = [a, b].map(|factor| self.code.operator(factor));
        let narrow = |op: Operator| matches!(op.opcode, Opcode::VExtendLow | Opcode::VExtendHigh).then(|| op.lanes());
        let narrow: Option<Lanes> = narrow(left).filter(|&from| narrow(right) == Some(from) && from.wider() == lanes);
        let is_foldable = |factor: Value| self.foldable(factor, left.opcode).is_some();
        match narrow {
            Some(from @ (Lanes::I32 | Lanes::U32)) => {
                let [a, b]: [Value; 2] = [a, b].map(|factor| self.low_halves(factor));
                self.binary_of(if from.is_signed() { Pmuldq } else { Pmuludq }, a, b)
            }
            Some(from @ (Lanes::I16 | Lanes::U16)) if is_foldable(a) && is_foldable(b) => {
                let (a, b): (Value, Value) = (self.input(a, 0), self.input(b, 0));
                let low: Value = self.binary_of(Pmullw, a, b);
                let high: Value = self.binary_of(if from.is_signed() { Pmulhw } else { Pmulhuw }, a, b);
                self.binary_of(if left.opcode == Opcode::VExtendLow { Punpcklwd } else { Punpckhwd }, low, high)
            }
            _ if lanes == Lanes::I64 => self.multiply_words(a, b),
            _ => self.simple(Opcode::VMul, lanes, a, b),
        }
    }

    /// A vector whose 64-bit lanes have the same low halves as those of the extension `wide`.
    fn low_halves(&mut self, wide: Value) -> Value {
        match self.foldable(wide, Opcode::VExtendHigh) {
            Some(_) => self.unary_with(Pshufd, self.input(wide, 0), 0b11_11_10_10),
            None => wide,
        }
    }

    /// Long multiplication in digits of 32 bits.
    fn multiply_words(&mut self, a: Value, b: Value) -> Value {
        let high_halves: Option<u128> = self.known(b).map(|bits| bits >> 32 & Lanes::U64.splat(u32::MAX.into()));
        let a_high: Value = self.shift_by(PsrlqBy, a, 32);
        let mut cross: Value = self.binary_of(Pmuludq, a_high, b);
        if high_halves != Some(0) {
            let b_high: Value = match high_halves {
                Some(bits) => self.lir.add_vector_constant(bits),
                None => self.shift_by(PsrlqBy, b, 32),
            };
            let other: Value = self.binary_of(Pmuludq, b_high, a);
            cross = self.binary_of(Paddq, cross, other);
        }
        let (high, low): (Value, Value) = (self.shift_by(PsllqBy, cross, 32), self.binary_of(Pmuludq, a, b));
        self.binary_of(Paddq, low, high)
    }

    /// Only the product of -1 and -1 overflows, and nothing else gives the least number.
    pub(super) fn multiply_fractions(&mut self, is_relaxed: bool, a: Value, b: Value) -> Value {
        let product: Value = self.binary_of(Pmulhrsw, a, b);
        if is_relaxed {
            return product;
        }
        let overflows: Value = self.binary_constant(Pcmpeqw, product, Lanes::I16.splat(Lanes::I16.sign_bit()));
        self.binary_of(Pxor, product, overflows)
    }

    pub(super) fn multiply_add(&mut self, lanes: Lanes, a: Value, b: Value, c: Value) -> Value {
        let is_negated: bool = self.foldable(a, Opcode::VXor).is_some()
            && self.known(self.input(a, 1)) == Some(lanes.splat(lanes.sign_bit()));
        let a: Value = if is_negated { self.input(a, 0) } else { a };
        if !self.features.avx2 {
            let product: Value = self.simple(Opcode::VMul, lanes, a, b);
            return self.simple(if is_negated { Opcode::VSub } else { Opcode::VAdd }, lanes, c, product);
        }
        let (single, double) = if is_negated { (Vfnmadd231ps, Vfnmadd231pd) } else { (Vfmadd231ps, Vfmadd231pd) };
        self.ternary_of(by_precision(lanes, single, double), c, b, a)
    }

    /// The processor's minimum and maximum give their second operand if either is a NaN or both are zeros. So each is
    /// taken both ways round, and the two results are merged: differing zeros by their signs, and anything else into a
    /// NaN whose payload is then cleared.
    pub(super) fn float_extreme(&mut self, opcode: Opcode, lanes: Lanes, a: Value, b: Value) -> Value {
        let is_ordinary = |bits: u64| !is_nan(lanes, bits) && bits != lanes.sign_bit();
        if let Some(limits) = self.known(b).filter(|&limits| lanes.iter(limits).all(is_ordinary)) {
            // Adding -0 quietens a NaN and changes nothing else. Adding 0 also makes the maximum of 0 and -0 right.
            let is_floor = |lane: usize| opcode == Opcode::VMax && lanes.get(limits, lane) == 0;
            let zeros: u128 = lanes.build(&|lane| if is_floor(lane) { 0 } else { lanes.sign_bit() });
            let extreme: Value = self.simple(opcode, lanes, b, a);
            return self.binary_constant(instruction(Opcode::VAdd, lanes), extreme, zeros);
        }
        let (first, second): (Value, Value) = (self.simple(opcode, lanes, a, b), self.simple(opcode, lanes, b, a));
        let (merged, unordered): (Value, Value) = if opcode == Opcode::VMin {
            let merged: Value = self.binary_of(Orps, first, second);
            let unordered: Value = self.compare_floats(Predicate::Unordered, lanes, second, merged);
            (self.binary_of(Orps, merged, unordered), unordered)
        } else {
            let difference: Value = self.binary_of(Xorps, second, first);
            let merged: Value = self.binary_of(Orps, first, difference);
            let merged: Value = self.simple(Opcode::VSub, lanes, merged, difference);
            (merged, self.compare_floats(Predicate::Unordered, lanes, difference, merged))
        };
        let (shift, sign_to_quiet_bit): (Sse, u32) = if lanes == Lanes::F32 { (PsrldBy, 10) } else { (PsrlqBy, 13) };
        let payload: Value = self.shift_by(shift, unordered, sign_to_quiet_bit);
        self.binary_of(Andnps, payload, merged)
    }

    pub(super) fn add_pairs(&mut self, lanes: Lanes, a: Value) -> Value {
        match lanes {
            Lanes::I8 => self.constant_binary(Pmaddubsw, lanes.splat(1), a),
            Lanes::U8 => self.binary_constant(Pmaddubsw, a, lanes.splat(1)),
            Lanes::I16 => self.binary_constant(Pmaddwd, a, lanes.splat(1)),
            _ => {
                let odd: Value = self.shift_by(PsrldBy, a, 16);
                let even: Value = self.binary_constant(Pand, a, Lanes::U32.splat(0xffff));
                self.binary_of(Paddd, even, odd)
            }
        }
    }

    pub(super) fn absolute(&mut self, lanes: Lanes, a: Value) -> Value {
        if lanes != Lanes::I64 {
            return self.unary_of(by_width(lanes, [Pabsb, Pabsw, Pabsd]), a);
        }
        let signs: Value = self.spread_signs(lanes, a);
        let flipped: Value = self.binary_of(Pxor, a, signs);
        self.binary_of(Psubq, flipped, signs)
    }

    pub(super) fn round_lanes(&mut self, lanes: Lanes, rounding: Rounding, a: Value) -> Value {
        let mode: lir::Rounding = match rounding {
            Rounding::Nearest => lir::Rounding::Nearest,
            Rounding::Down => lir::Rounding::Down,
            Rounding::Up => lir::Rounding::Up,
            Rounding::TowardsZero => lir::Rounding::TowardsZero,
        };
        self.unary_with(by_precision(lanes, Roundps, Roundpd), a, mode as u8)
    }

    /// Looks each half of a byte up in a table.
    pub(super) fn count_bits(&mut self, a: Value) -> Value {
        let table: Value = self.lir.add_vector_constant(Lanes::U8.build(&|index| index.count_ones().into()));
        let [high, low]: [Value; 2] = [self.shift_by(PsrlwBy, a, 4), a].map(|bytes| {
            let indices: Value = self.binary_constant(Pand, bytes, Lanes::U8.splat(0xf));
            self.binary_of(Pshufb, table, indices)
        });
        self.binary_of(Paddb, high, low)
    }
}
