//! Floating-point instructions.
//!
//! AVX forms serve where a third operand saves a copy. They mix freely with SSE here, since no code touches the upper
//! half of a 256-bit register.

use shoreline_ir_core::Width;

use super::buffer::Label;
use super::encode::{Code, Rm};
use super::exits::Stub;
use super::{Datum, Emitter};
use crate::lir::{Alu, Cond, FloatOp, Inst, LEFT, Op, RIGHT, Rounding};
use crate::registers::{Reg, SCRATCH};
use shoreline_backend_common::allocate::Place;

const ANDPS: Code = Code::x0f(0x54);
const ORPS: Code = Code::x0f(0x56);
const XORPS: Code = Code::x0f(0x57);

impl Emitter<'_> {
    pub(super) fn float_binary(&mut self, inst: &Inst, op: FloatOp) {
        let (code, source) = (Code::scalar(op as u8, inst.wide), self.source(inst));
        if self.options.features.avx {
            self.asm.vex(code, false, inst.out, inst.regs[LEFT], source);
        } else {
            self.tie(inst);
            self.asm.op(code, false, inst.out, source);
        }
    }

    /// These keep part of their result's register, and must not wait for whatever wrote that last.
    fn merging(&mut self, code: Code, out: Reg, input: Reg) {
        if self.options.features.avx {
            self.asm.vex(code, false, out, input, Rm::Reg(input));
        } else {
            self.copy(true, out, Place::Reg(input));
            self.asm.op(code, false, out, Rm::Reg(out));
        }
    }

    pub(super) fn float_unary(&mut self, inst: &Inst, op: FloatOp) {
        self.merging(Code::scalar(op as u8, inst.wide), inst.out, inst.regs[LEFT]);
    }

    pub(super) fn round(&mut self, inst: &Inst, mode: Rounding) {
        self.merging(Code::x0f3a(0x0A | u8::from(inst.wide)).p66(), inst.out, inst.regs[LEFT]);
        self.asm.byte(mode as u8);
    }

    /// The processor's minimum and maximum are right unless the operands are equal, as two zeros are, or unordered.
    pub(super) fn min_max(&mut self, inst: &Inst, is_max: bool) {
        let (out, right, wide, resume) = (inst.out, inst.regs[RIGHT], inst.wide, self.asm.new_label());
        self.tie(inst);
        self.asm.op(Code::packed(0x2E, wide), false, out, Rm::Reg(right));
        let slow: Label = self.stub(Stub::MinMax { out, right, wide, is_max, resume });
        self.asm.jump_if(Cond::EQUAL, slow);
        let op: FloatOp = if is_max { FloatOp::Max } else { FloatOp::Min };
        self.asm.op(Code::scalar(op as u8, wide), false, out, Rm::Reg(right));
        self.asm.bind(resume);
    }

    /// The flags say whether the operands are equal or unordered.
    pub(super) fn min_max_slowly(&mut self, out: Reg, right: Reg, wide: bool, is_max: bool, resume: Label) {
        let unordered: Label = self.asm.new_label();
        self.asm.jump_if(Cond::PARITY, unordered);
        self.asm.op(if is_max { ANDPS } else { ORPS }, false, out, Rm::Reg(right));
        self.asm.jump(resume);
        self.asm.bind(unordered);
        self.asm.op(Code::scalar(FloatOp::Add as u8, wide), false, out, Rm::Reg(right));
        self.asm.jump(resume);
    }

    pub(super) fn change_sign(&mut self, inst: &Inst) {
        let (out, left, sign): (Reg, Reg, u128) = (inst.out, inst.regs[LEFT], 1 << (inst.width.bits() - 1));
        if inst.op == Op::CopySign && inst.regs[RIGHT] == out {
            return;
        }
        let (code, mask): (Code, u128) = if inst.op == Op::FloatNeg { (XORPS, sign) } else { (ANDPS, sign - 1) };
        let mask: Rm = Rm::Label(self.datum(Datum::Vector(mask.to_le_bytes())));
        if self.options.features.avx && left.is_some() {
            self.asm.vex(code, false, out, left, mask);
        } else {
            self.tie(inst);
            self.asm.op(code, false, out, mask);
        }
        if inst.op == Op::CopySign {
            // `andnps` leaves the sign of the right operand.
            self.asm.move_word(false, SCRATCH, mask);
            self.asm.op(Code::x0f(0x55), false, SCRATCH, Rm::Reg(inst.regs[RIGHT]));
            self.asm.op(ORPS, false, out, Rm::Reg(SCRATCH));
        }
    }

    pub(super) fn convert_to_float(&mut self, inst: &Inst) {
        let source = self.source(inst);
        self.asm.op(XORPS, false, inst.out, Rm::Reg(inst.out));
        self.asm.op(Code::scalar(0x2A, inst.wide), inst.width == Width::U64, inst.out, source);
    }

    pub(super) fn truncate(&mut self, inst: &Inst) {
        self.asm.op(Code::scalar(0x2C, inst.wide), inst.width == Width::U64, inst.out, Rm::Reg(inst.regs[LEFT]));
    }

    /// A 64-bit conversion serves unless it gives the least integer, the only one that overflows on subtracting 1.
    pub(super) fn truncate_to_int32(&mut self, inst: &Inst) {
        let (out, input, resume) = (inst.out, inst.regs[LEFT], self.asm.new_label());
        self.asm.op(Code::scalar(0x2C, true), true, out, Rm::Reg(input));
        self.asm.alu_imm(Alu::Cmp, Width::U64, Rm::Reg(out), 1);
        let slow = self.stub(Stub::ToInt32 { out, input, resume });
        self.asm.jump_if(Cond::OVERFLOW, slow);
        self.asm.bind(resume);
        self.asm.mov(false, out, Rm::Reg(out));
    }
}
