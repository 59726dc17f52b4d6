//! Comparisons of lanes, the masks that they give, and what chooses or branches by those.

use shoreline_backend_common::lir::{Output, SlotSet};
use shoreline_ir_core::vector::{Lanes, ONES};
use shoreline_ir_core::{Opcode, Operator, Type, Value, Width};

use super::{Selector, by_precision, by_width};
use crate::lir::{Cond, FloatOp, Inst, LEFT, Op, RIGHT, THIRD, Test};
use crate::sse::{Sse, Sse::*};

/// Through how many bitwise operations a mask is recognised.
const MASK_DEPTH: u32 = 2;

/// The immediates of `cmpps` and `cmppd`.
#[derive(Clone, Copy)]
pub(super) enum Predicate {
    Equal = 0,
    Less = 1,
    LessOrEqual = 2,
    Unordered = 3,
    NotEqual = 4,
    Ordered = 7,
}

impl Selector<'_> {
    pub(super) fn compare_floats(&mut self, predicate: Predicate, lanes: Lanes, a: Value, b: Value) -> Value {
        self.binary_with(by_precision(lanes, Cmpps, Cmppd), a, b, predicate as u8)
    }

    /// The processor compares integers only for equality and for the signed "greater".
    pub(super) fn compare_lanes(&mut self, opcode: Opcode, lanes: Lanes, a: Value, b: Value) -> Value {
        use Opcode::*;
        let equal: Sse = by_width(lanes, [Pcmpeqb, Pcmpeqw, Pcmpeqd, Pcmpeqq]);
        let greater: Sse = by_width(lanes, [Pcmpgtb, Pcmpgtw, Pcmpgtd, Pcmpgtq]);
        let has_constant: bool = self.known(a).or(self.known(b)).is_some();
        match opcode {
            VEq if lanes.is_float() => self.compare_floats(Predicate::Equal, lanes, a, b),
            VLt if lanes.is_float() => self.compare_floats(Predicate::Less, lanes, a, b),
            VLe if lanes.is_float() => self.compare_floats(Predicate::LessOrEqual, lanes, a, b),
            VEq => self.binary_of(equal, a, b),
            VLt if lanes.is_signed() => self.binary_of(greater, b, a),
            VLt if has_constant => {
                let signs: u128 = lanes.splat(lanes.sign_bit());
                let [a, b]: [Value; 2] = [a, b].map(|side| match self.known(side) {
                    Some(bits) => self.lir.add_vector_constant(bits ^ signs),
                    None => self.binary_constant(Pxor, side, signs),
                });
                self.binary_of(greater, b, a)
            }
            VLe if lanes != Lanes::I64 => {
                let (extreme, side): (Opcode, Value) = if self.known(a).is_some() { (VMax, b) } else { (VMin, a) };
                let extreme: Value = self.simple(extreme, lanes, a, b);
                self.binary_of(equal, extreme, side)
            }
            _ => {
                let opposite: Value = self.compare_lanes(if opcode == VLt { VLe } else { VLt }, lanes, b, a);
                self.invert(opposite)
            }
        }
    }

    pub(super) fn exclusive_or(&mut self, a: Value, b: Value) -> Value {
        match self.foldable(a, Opcode::VEq) {
            Some(equality) if equality.lanes().is_float() && self.known(b) == Some(ONES) => {
                self.compare_floats(Predicate::NotEqual, equality.lanes(), self.input(a, 0), self.input(a, 1))
            }
            _ => self.binary_of(Pxor, a, b),
        }
    }

    /// Fills each lane with its top bit.
    pub(super) fn spread_signs(&mut self, lanes: Lanes, a: Value) -> Value {
        match lanes.bits() {
            8 => self.constant_binary(Pcmpgtb, 0, a),
            16 => self.shift_by(PsrawBy, a, 15),
            32 => self.shift_by(PsradBy, a, 31),
            _ => self.constant_binary(Pcmpgtq, 0, a),
        }
    }

    /// The bits in each lane of `value` that is sure to be all ones or all zeros, or 0 if there is no such division.
    fn mask_bits(&self, value: Value, depth: u32) -> u32 {
        use Opcode::*;
        let op: Operator = self.code.operator(value);
        let fills_with_sign = || {
            let count: Option<u64> = self.code.constant(self.input(value, 1));
            op.lanes().is_signed() && count == Some(u64::from(op.lanes().bits() - 1))
        };
        match op.opcode {
            VEq | VLt | VLe => op.lanes().bits(),
            VShr if fills_with_sign() => op.lanes().bits(),
            Const if self.known(value) == Some(ONES) => Width::U128.bits(),
            VAnd | VOr | VXor | VAndNot if depth > 0 => {
                self.mask_bits(self.input(value, 0), depth - 1).min(self.mask_bits(self.input(value, 1), depth - 1))
            }
            _ => 0,
        }
    }

    pub(super) fn select_bits(&mut self, mask: Value, a: Value, b: Value) -> Value {
        match self.mask_bits(mask, MASK_DEPTH) {
            32.. if self.features.avx => self.ternary_of(Vblendvps, b, a, mask),
            8.. if self.features.avx => self.ternary_of(Vpblendvb, b, a, mask),
            _ => self.merge_bits(mask, a, b),
        }
    }

    fn merge_bits(&mut self, mask: Value, a: Value, b: Value) -> Value {
        let (chosen, others): (Value, Value) = (self.binary_of(Pand, a, mask), self.binary_of(Pandn, mask, b));
        self.binary_of(Por, chosen, others)
    }

    pub(super) fn blend(&mut self, lanes: Lanes, mut mask: Value, a: Value, b: Value) -> Value {
        let reads_top_bits: bool = self.features.avx && lanes != Lanes::I16;
        if !reads_top_bits && self.mask_bits(mask, MASK_DEPTH) < lanes.bits() {
            mask = self.spread_signs(lanes, mask);
        }
        if !self.features.avx {
            return self.merge_bits(mask, a, b);
        }
        self.ternary_of(by_width(lanes, [Vpblendvb, Vpblendvb, Vblendvps, Vblendvpd]), b, a, mask)
    }

    /// A selection between scalar floats by a comparison of such floats, if it can do without a jump.
    #[inline(never)]
    pub(in crate::select) fn select_float(&mut self, value: Value, ty: Type) -> Option<Inst> {
        let [condition, if_true, if_false]: [Value; 3] = [0, 1, 2].map(|position| self.input(value, position));
        let comparison: Operator = self.code.operator(condition);
        let predicate: Predicate = match comparison.opcode {
            Opcode::FEq => Predicate::Equal,
            Opcode::FNe => Predicate::NotEqual,
            Opcode::FLt => Predicate::Less,
            Opcode::FLe => Predicate::LessOrEqual,
            _ => return None,
        };
        let (a, b): (Value, Value) = self.pair(condition);
        if comparison.operand_type() != ty || !self.is_in_same_loop(condition) {
            return None;
        }
        let same =
            |x: Value, y: Value| x == y || self.code.constant(x).is_some_and(|x| self.code.constant(y) == Some(x));
        let extreme: Option<FloatOp> = match comparison.opcode {
            Opcode::FLt if same(a, if_true) && same(b, if_false) => Some(FloatOp::Min),
            Opcode::FLt if same(b, if_true) && same(a, if_false) => Some(FloatOp::Max),
            _ => None,
        };
        if let Some(extreme) = extreme {
            let mut inst: Inst = Inst::new(Op::FloatBinary(extreme), ty, value);
            (inst.uses[LEFT], inst.uses[RIGHT]) = (if_true, if_false);
            if !self.features.avx {
                self.tie(&mut inst, if_true, Output::Tied);
            }
            return Some(inst);
        }
        if !self.features.avx {
            return None;
        }
        // Only the lowest lane matters, so the mask is as much a scalar as the others.
        let lanes: Lanes = if ty == Type::F32 { Lanes::F32 } else { Lanes::F64 };
        let mut compare: Inst = self.packed(by_precision(lanes, Cmpps, Cmppd), a, b);
        compare.set_imm(predicate as i32);
        compare.def = self.lir.add_value(ty);
        let mut blend: Inst = self.packed(by_precision(lanes, Vblendvps, Vblendvpd), if_false, if_true);
        (blend.def, blend.uses[THIRD]) = (value, compare.def);
        // Selection runs backwards.
        self.push(&blend);
        Some(compare)
    }

    pub(super) fn bitmask(&mut self, lanes: Lanes, a: Value) -> Value {
        let a: Value = if lanes == Lanes::I16 { self.binary_constant(Packsswb, a, 0) } else { a };
        self.append(self.packed(by_width(lanes, [Pmovmskb, Pmovmskb, Movmskps, Movmskpd]), Value::NONE, a), Type::I32)
    }

    #[inline]
    pub(in crate::select) fn is_vector_test(&self, value: Value) -> bool {
        matches!(self.code.opcode(value), Opcode::VAnyTrue | Opcode::VAllTrue)
    }

    /// Makes the condition of `inst` that the `VAnyTrue` or `VAllTrue` holds.
    pub(in crate::select) fn vector_test(&mut self, inst: &mut Inst, test: Value) {
        let (op, vector): (Operator, Value) = (self.code.operator(test), self.input(test, 0));
        let is_any: bool = op.opcode == Opcode::VAnyTrue;
        (inst.test, inst.width, inst.from_home) = (Test::Vectors, Width::U128, SlotSet::EMPTY);
        if is_any {
            let is_and: bool = self.foldable(vector, Opcode::VAnd).is_some();
            (inst.uses[LEFT], inst.uses[RIGHT]) = if is_and { self.pair(vector) } else { (vector, vector) };
            inst.cond = Cond::NOT_EQUAL;
        } else if self.mask_bits(vector, MASK_DEPTH) >= op.lanes().bits() {
            (inst.uses[LEFT], inst.uses[RIGHT]) = (vector, self.lir.add_vector_constant(ONES));
            inst.cond = Cond::BELOW;
        } else {
            (inst.test, inst.width, inst.cond) = (Test::Lanes, op.lanes().width(), Cond::EQUAL);
            inst.uses[RIGHT] = vector;
        }
        if self.known(inst.uses[RIGHT]).is_some() {
            inst.from_home.insert(RIGHT);
        }
    }
}
