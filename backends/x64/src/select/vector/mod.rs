//! Vector operations. Each becomes a short sequence of instructions, with values of its own between them, so the
//! allocator finds their registers and the emitter knows only single instructions.
//!
//! A sequence is written forwards, as nested calls that each append an instruction and give its value. Loads are fused
//! afterwards, into whichever instruction is alone in reading them.

mod arithmetic;
mod conversions;
mod lanes;
mod logic;
mod shifts;
mod shuffles;

use shoreline_backend_common::Function;
use shoreline_backend_common::lir::{Output, SlotSet};
use shoreline_ir_core::vector::{Lanes, ONES, Shuffle};
use shoreline_ir_core::{Id, Opcode, Operator, Type, Value, Width};

use super::Selector;
use crate::lir::{Inst, LEFT, Op, RIGHT, THIRD};
use crate::sse::{Encoding, Form, Sse, Sse::*};

/// The one of `choices` for lanes of 8, 16, 32 or 64 bits.
fn by_width<const N: usize>(lanes: Lanes, choices: [Sse; N]) -> Sse {
    choices[lanes.bytes().ilog2() as usize]
}

fn by_precision(lanes: Lanes, single: Sse, double: Sse) -> Sse {
    if lanes == Lanes::F32 { single } else { double }
}

impl Selector<'_> {
    #[inline(never)]
    pub(super) fn vector(&mut self, value: Value, op: Operator) {
        let start: usize = self.lir.insts.len();
        let result: Value = self.expand(value, op);
        if self.lir.insts[start..].last().is_none_or(|last| last.def != result) {
            self.unary_in_place(Movaps, result);
        }
        self.lir.insts[start..].reverse();
        self.lir.insts[start].def = value;
        for position in start..self.lir.insts.len() {
            let mut inst: Inst = self.lir.insts[position];
            let source: Value = inst.uses[RIGHT];
            let reads = || self.lir.insts[start..].iter().flat_map(|inst| inst.uses).filter(|&used| used == source);
            let has_room: bool = inst.from_home.contains(RIGHT) && inst.uses[THIRD] == Value::NONE;
            if has_room && self.is_fusible(source, inst.width) && reads().count() == 1 {
                inst.uses[RIGHT] = Value::NONE;
                self.fuse(&mut inst, source);
                self.lir.insts[position] = inst;
            }
            self.need(inst.uses);
        }
    }

    fn expand(&mut self, value: Value, op: Operator) -> Value {
        use Opcode::*;
        let count: usize = self.code.inputs(value).len();
        let [a, b, c]: [Value; 3] = [0, 1, 2].map(|position| self.input(value, position.min(count - 1)));
        match op.opcode {
            VAdd | VSub | VDiv | VAddSat | VSubSat | VAverage | VDot | VNarrow => {
                self.simple(op.opcode, op.lanes(), a, b)
            }
            VMul => self.multiply_lanes(op.lanes(), a, b),
            VMulAdd => self.multiply_add(op.lanes(), a, b, c),
            VMulQ15 => self.multiply_fractions(op.is_relaxed(), a, b),
            VMin | VMax if op.lanes().is_float() && !op.is_relaxed() => self.float_extreme(op.opcode, op.lanes(), a, b),
            VMin | VMax => self.simple(op.opcode, op.lanes(), a, b),
            VAddPairs => self.add_pairs(op.lanes(), a),
            VAbs => self.absolute(op.lanes(), a),
            VSqrt => self.unary_of(by_precision(op.lanes(), Sqrtps, Sqrtpd), a),
            VRound => self.round_lanes(op.lanes(), op.rounding(), a),
            VPopcnt => self.count_bits(a),
            VShl | VShr => self.shift_lanes(op.opcode == VShl, op.lanes(), a, b),
            VEq | VLt | VLe => self.compare_lanes(op.opcode, op.lanes(), a, b),
            VAnd => self.binary_of(Pand, a, b),
            VOr => self.binary_of(Por, a, b),
            VXor => self.exclusive_or(a, b),
            VAndNot => self.binary_of(Pandn, b, a),
            VSelect => self.select_bits(a, b, c),
            VBlend => self.blend(op.lanes(), a, b, c),
            VExtendLow => self.extend_low(op.lanes(), a),
            VExtendHigh => self.extend_high(op.lanes(), a),
            VConvert => self.convert_lanes(op, a),
            VSplat => self.splat(op.lanes(), a),
            VExtract => self.extract(op.lanes(), op.lane(), a),
            VReplace => self.replace(op.lanes(), op.lane(), a, b),
            VShuffle => self.shuffle(Shuffle::from_bits(self.unit.vectors.get(op.shuffle_mask())), a, b),
            VSwizzle => self.swizzle(op.is_relaxed(), a, b),
            VAnyTrue | VAllTrue => {
                let mut inst: Inst = Inst::new(Op::Set, Type::I32, Value::NONE);
                self.vector_test(&mut inst, value);
                self.append(inst, Type::I32)
            }
            VBitmask => self.bitmask(op.lanes(), a),
            _ => unreachable!("{op} is not an operator on vectors"),
        }
    }

    /// Ends the sequence so far with `inst`, and gives its result.
    fn append(&mut self, mut inst: Inst, ty: Type) -> Value {
        inst.def = self.lir.add_value(ty);
        self.lir.insts.push(inst);
        inst.def
    }

    /// An instruction with the constraints of its form. An operand that it lacks is none.
    fn packed(&self, sse: Sse, mut left: Value, mut right: Value) -> Inst {
        let Encoding { form, reads, .. } = sse.encoding();
        let mut inst: Inst = Inst::new(Op::Packed(sse), Type::V128, Value::NONE);
        let suits_memory = |value: Value| self.known(value).is_some() || self.is_fusible(value, Width::U128);
        if form == Form::Commutative && suits_memory(left) && !suits_memory(right) {
            (left, right) = (right, left);
        }
        (inst.uses[LEFT], inst.uses[RIGHT]) = (left, right);
        inst.width = reads.unwrap_or(Width::U128);
        // A scalar can stand for a vector whose other lanes do not matter, but not in its slot.
        let fills = |value: Value, width: Width| value != Value::NONE && self.type_of(value).bits() >= width.bits();
        if !reads.is_some_and(|width| fills(right, width)) {
            inst.from_home = SlotSet::EMPTY;
        }
        inst.output = match form {
            Form::Commutative if !self.features.avx => Output::Commutative,
            Form::Binary | Form::Shift(_) if !self.features.avx => Output::Tied,
            Form::Fused | Form::Copy => Output::Tied,
            Form::Unary | Form::Binary | Form::Commutative | Form::Shift(_) | Form::Outward | Form::Blend => {
                Output::Any
            }
        };
        if inst.output != Output::Any && fills(left, Width::U128) {
            inst.from_home.insert(LEFT);
        }
        inst
    }

    fn binary_of(&mut self, sse: Sse, left: Value, right: Value) -> Value {
        self.append(self.packed(sse, left, right), Type::V128)
    }

    fn binary_with(&mut self, sse: Sse, left: Value, right: Value, imm: u8) -> Value {
        let mut inst: Inst = self.packed(sse, left, right);
        inst.set_imm(imm.into());
        self.append(inst, Type::V128)
    }

    /// `left op constant`.
    fn binary_constant(&mut self, sse: Sse, left: Value, constant: u128) -> Value {
        let right: Value = self.lir.add_vector_constant(constant);
        self.binary_of(sse, left, right)
    }

    /// `constant op right`.
    fn constant_binary(&mut self, sse: Sse, constant: u128, right: Value) -> Value {
        let left: Value = self.lir.add_vector_constant(constant);
        self.binary_of(sse, left, right)
    }

    fn ternary_of(&mut self, sse: Sse, left: Value, right: Value, third: Value) -> Value {
        let mut inst: Inst = self.packed(sse, left, right);
        inst.uses[THIRD] = third;
        self.append(inst, Type::V128)
    }

    fn unary_of(&mut self, sse: Sse, source: Value) -> Value {
        self.binary_of(sse, Value::NONE, source)
    }

    fn unary_with(&mut self, sse: Sse, source: Value, imm: u8) -> Value {
        self.binary_with(sse, Value::NONE, source, imm)
    }

    fn unary_in_place(&mut self, sse: Sse, left: Value) -> Value {
        self.binary_of(sse, left, Value::NONE)
    }

    fn shift_by(&mut self, sse: Sse, left: Value, count: u32) -> Value {
        self.binary_with(sse, left, Value::NONE, count as u8)
    }

    fn invert(&mut self, vector: Value) -> Value {
        self.binary_constant(Pxor, vector, ONES)
    }

    fn type_of(&self, value: Value) -> Type {
        self.lir.ty(self.code, value)
    }

    /// The bits of `value`, if it is a constant vector.
    fn known(&self, value: Value) -> Option<u128> {
        let function: Function<'_> = Function { scheduled: self.function, unit: self.unit, flow: self.flow };
        (value != Value::NONE).then(|| self.lir.vector_constant(function, value))?
    }

    /// Whether `value` is a load of `width` that will be fused if one instruction reads it.
    fn is_fusible(&self, value: Value, width: Width) -> bool {
        value.index() < self.code.len() && self.can_fuse_as(value, width)
    }

    /// The operator of `value`, if it is an `opcode` that nothing else uses.
    fn foldable(&self, value: Value, opcode: Opcode) -> Option<Operator> {
        (value.index() < self.code.len() && self.can_fold(value, opcode, false)).then(|| self.code.operator(value))
    }
}
