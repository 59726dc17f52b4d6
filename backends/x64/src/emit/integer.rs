//! Integer instructions, memory accesses, and the tests that set the flags.

use dynasmrt::{DynasmApi, dynasm};
use shoreline_ir_core::{Type, Width};

use super::Emitter;
use super::encode::{Code, Rm, extension};
use crate::lir::{Alu, Cond, IF_FALSE, IF_TRUE, Inst, LEFT, Number, Op, RIGHT, Shift, Test};
use crate::registers::{Encoding, RAX, RCX, RDX, Reg, SCRATCH};
use shoreline_backend_common::allocate::Place;

/// What the flags are known to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flags {
    Unknown,
    /// Whether this register is zero.
    Zero(Reg, Width),
    /// A test of a register against another, or against the immediate if there is none.
    Tested(Test, Width, Reg, Reg, Number),
}

impl Emitter<'_> {
    pub(super) fn load(&mut self, inst: &Inst) {
        let source = self.source(inst);
        if inst.width == Width::U128 {
            self.move_vector(false, inst.out, source);
        } else if inst.out.is_float() {
            self.asm.op(Code::scalar(0x10, inst.wide), false, inst.out, source);
        } else {
            self.asm.extend(inst.width, inst.wide, inst.out, source);
        }
    }

    pub(super) fn store(&mut self, inst: &Inst) {
        let (memory, value) = (self.memory(inst), inst.regs[LEFT]);
        if inst.has_imm {
            self.asm.sized_imm(0xC6, 0, inst.width, memory, inst.imm());
        } else if inst.width == Width::U128 {
            self.move_vector(true, value, memory);
        } else if value.is_float() {
            self.asm.op(Code::scalar(0x11, inst.wide), false, value, memory);
        } else {
            self.asm.sized(0x88, inst.width, value, memory);
        }
    }

    pub(super) fn modify(&mut self, inst: &Inst, alu: Alu) {
        let memory = self.memory(inst);
        if inst.has_imm {
            self.asm.alu_imm(alu, inst.width, memory, inst.imm());
        } else {
            self.asm.sized((alu as u8) << 3, inst.width, inst.regs[LEFT], memory);
        }
    }

    pub(super) fn alu(&mut self, inst: &Inst, alu: Alu) {
        let [left, right, ..] = inst.regs;
        if alu == Alu::Add && left.is_some() && inst.out != left && (inst.has_imm || right.is_some()) {
            let disp: i32 = if inst.has_imm { inst.imm() } else { 0 };
            return self.asm.lea(inst.wide, inst.out, Rm::Memory { base: left, index: right, scale: 0, disp });
        }
        self.tie(inst);
        if alu == Alu::Add && inst.has_imm && inst.imm().unsigned_abs() == 1 {
            // `inc` and `dec` are a byte shorter.
            self.asm.op(Code::plain(0xFF), inst.wide, extension(u8::from(inst.imm() < 0)), Rm::Reg(inst.out));
        } else {
            self.combine(inst, alu);
        }
        self.flags = (Flags::Zero(inst.out, inst.width), self.asm.offset());
    }

    /// Combines the source or the immediate into the result's register.
    pub(super) fn combine(&mut self, inst: &Inst, alu: Alu) {
        if inst.has_imm {
            self.asm.alu_imm(alu, inst.width, Rm::Reg(inst.out), inst.imm());
        } else {
            let source = self.source(inst);
            self.asm.alu(alu, inst.wide, inst.out, source);
        }
    }

    pub(super) fn multiply(&mut self, inst: &Inst) {
        let source = self.source(inst);
        if !inst.has_imm {
            self.tie(inst);
            self.asm.op(Code::x0f(0xAF), inst.wide, inst.out, source);
        } else if let Ok(imm) = i8::try_from(inst.imm()) {
            self.asm.op(Code::plain(0x6B), inst.wide, inst.out, source);
            self.asm.ops.push_i8(imm);
        } else {
            self.asm.op(Code::plain(0x69), inst.wide, inst.out, source);
            self.asm.ops.push_i32(inst.imm());
        }
    }

    pub(super) fn multiply_high(&mut self, inst: &Inst, signed: bool) {
        self.copy(inst.wide, RAX, self.place(inst, LEFT));
        let source = self.source(inst);
        self.asm.op(Code::plain(0xF7), inst.wide, extension(4 + u8::from(signed)), source);
    }

    pub(super) fn divide(&mut self, inst: &Inst, signed: bool) {
        self.copy(inst.wide, RAX, self.place(inst, LEFT));
        match (signed, inst.wide) {
            (true, true) => dynasm!(self.asm.ops; .arch x64; cqo),
            (true, false) => dynasm!(self.asm.ops; .arch x64; cdq),
            (false, _) => self.asm.zero(RDX),
        }
        let source = self.source(inst);
        self.asm.op(Code::plain(0xF7), inst.wide, extension(6 + u8::from(signed)), source);
    }

    pub(super) fn negate(&mut self, inst: &Inst) {
        self.tie(inst);
        self.asm.op(Code::plain(0xF7), inst.wide, extension(if inst.op == Op::Neg { 3 } else { 2 }), Rm::Reg(inst.out));
    }

    pub(super) fn and_not(&mut self, inst: &Inst) {
        let source = self.source(inst);
        self.asm.vex(Code::x0f38(0xF2), inst.wide, inst.out, inst.regs[LEFT], source);
    }

    pub(super) fn shift(&mut self, inst: &Inst, shift: Shift) {
        let left = inst.regs[LEFT];
        if inst.has_imm && shift == Shift::Shl && (1..=3).contains(&inst.imm()) && left.is_some() && left != inst.out {
            return self.asm.lea(inst.wide, inst.out, Rm::indexed(Reg::NONE, left, inst.imm() as u8));
        }
        self.tie(inst);
        if inst.has_imm {
            self.shift_by(shift, inst.wide, inst.out, inst.imm() as u8);
        } else {
            self.copy(false, RCX, self.place(inst, RIGHT));
            self.asm.op(Code::plain(0xD3), inst.wide, extension(shift as u8), Rm::Reg(inst.out));
        }
    }

    fn shift_by(&mut self, shift: Shift, wide: bool, reg: Reg, count: u8) {
        self.asm.op(Code::plain(if count == 1 { 0xD1 } else { 0xC1 }), wide, extension(shift as u8), Rm::Reg(reg));
        if count != 1 {
            self.asm.byte(count);
        }
    }

    pub(super) fn free_shift(&mut self, inst: &Inst, shift: Shift) {
        let source = self.source(inst);
        let code = match shift {
            Shift::Shl => Code::x0f38(0xF7).p66(),
            Shift::Shr => Code::x0f38(0xF7).pf2(),
            Shift::Sar => Code::x0f38(0xF7).pf3(),
            Shift::Ror if source == Rm::Reg(inst.out) => {
                return self.shift_by(shift, inst.wide, inst.out, inst.imm() as u8);
            }
            Shift::Ror => Code::x0f3a(0xF0).pf2(),
            Shift::Rol => unreachable!("selection turns it into a rotation to the right"),
        };
        self.asm.vex(code, inst.wide, inst.out, inst.regs[LEFT], source);
        if inst.has_imm {
            self.asm.byte(inst.imm() as u8);
        }
    }

    pub(super) fn count_bits(&mut self, inst: &Inst) {
        let source = self.source(inst);
        let code = Code::x0f(match inst.op {
            Op::Popcnt => 0xB8,
            Op::Ctz => 0xBC,
            Op::Clz => 0xBD,
            op => unreachable!("{op:?} counts no bits"),
        });
        if self.options.features.bmi || inst.op == Op::Popcnt {
            return self.asm.op(code.pf3(), inst.wide, inst.out, source);
        }
        // `bsf` and `bsr` give the number of a bit, and nothing for zero.
        let (found, bits) = (self.asm.new_label(), inst.width.bits());
        self.asm.op(code, inst.wide, inst.out, source);
        self.asm.jump_if(Cond::NOT_EQUAL, found);
        self.asm.mov_imm(inst.out, u64::from(if inst.op == Op::Ctz { bits } else { 2 * bits - 1 }));
        self.asm.bind(found);
        if inst.op == Op::Clz {
            self.asm.alu_imm(Alu::Xor, Width::U32, Rm::Reg(inst.out), bits as i32 - 1);
        }
    }

    /// Sets the flags for the instruction's condition, unless they are set already.
    pub(super) fn test(&mut self, inst: &Inst) {
        let (left, source) = (inst.regs[LEFT], self.source(inst));
        let known = if self.flags.1 == self.asm.offset() { self.flags.0 } else { Flags::Unknown };
        let wanted = match source {
            Rm::Reg(right) => Flags::Tested(inst.test, inst.width, right, left, inst.number),
            _ => Flags::Unknown,
        };
        if wanted == known && known != Flags::Unknown {
            return;
        }
        let wide = inst.width == Width::U64;
        match (inst.test, inst.has_imm, source) {
            (Test::Compare, true, Rm::Reg(reg)) if inst.imm() == 0 => {
                if known == Flags::Zero(reg, inst.width) && inst.cond.is_equality() {
                    return;
                }
                self.asm.sized(0x84, inst.width, reg, source);
            }
            (Test::Compare, true, _) => self.asm.alu_imm(Alu::Cmp, inst.width, source, inst.imm()),
            (Test::Compare, false, _) => self.asm.alu(Alu::Cmp, wide, left, source),
            (Test::And, true, Rm::Reg(_)) if (0..256).contains(&inst.imm()) => {
                self.asm.sized_imm(0xF6, 0, Width::U8, source, inst.imm());
            }
            (Test::And, true, _) => self.asm.sized_imm(0xF6, 0, inst.width, source, inst.imm()),
            (Test::And, false, _) => self.asm.sized(0x84, inst.width, left, source),
            (Test::AnyOf, ..) => self.compare_with_each(source, inst.choices(&self.lir.notes)),
            (Test::Vectors | Test::Lanes, ..) => self.test_vector(inst, source),
            (Test::Descriptor(_) | Test::NullOrI31 | Test::NullOrHost, ..) => return self.test_reference(inst),
            (Test::Float, ..) => self.asm.op(Code::packed(0x2E, wide), false, left, source),
        }
        self.flags = (wanted, self.asm.offset());
    }

    /// Stops at the first that is equal.
    fn compare_with_each(&mut self, source: Rm, choices: &[i32]) {
        let found = self.asm.new_label();
        for (number, run) in choices.chunk_by(i32::eq).enumerate() {
            if number > 0 {
                self.asm.jump_if(Cond::EQUAL, found);
            }
            self.asm.alu_imm(Alu::Cmp, Width::U32, source, run[0]);
        }
        self.asm.bind(found);
    }

    pub(super) fn set(&mut self, inst: &Inst) {
        let out = inst.out;
        if let Cond::ORDERED_EQUAL | Cond::UNORDERED_OR_UNEQUAL = inst.cond {
            // `cmpeq` and `cmpneq` give a mask. Their predicate follows the operand, so that must not be in the pool.
            let (wide, source) = (inst.width == Width::U64, self.source(inst));
            let load = if let Rm::Reg(_) = source { Code::x0f(0x28) } else { Code::scalar(0x10, wide) };
            self.asm.op(load, false, SCRATCH, source);
            self.asm.op(Code::scalar(0xC2, wide), false, SCRATCH, Rm::Reg(inst.regs[LEFT]));
            self.asm.byte(if inst.cond == Cond::ORDERED_EQUAL { 0 } else { 4 });
            self.move_bits(false, out, SCRATCH);
            return self.asm.alu_imm(Alu::And, Width::U32, Rm::Reg(out), 1);
        }
        let is_operand = inst.regs.contains(&out);
        if !is_operand {
            self.asm.zero(out);
        }
        self.test(inst);
        self.asm.set_if(inst.cond, out);
        if is_operand {
            self.asm.extend(Width::U8, false, out, Rm::Reg(out));
        }
    }

    pub(super) fn select(&mut self, inst: &Inst) {
        let (out, if_true, if_false) = (inst.out, self.place(inst, IF_TRUE), self.place(inst, IF_FALSE));
        let ty: Type = self.function.scheduled.code.ty(inst.def);
        self.test(inst);
        let (cond, first, second) = if if_true == Place::Reg(out) {
            (inst.cond.negate_if(true), if_true, if_false)
        } else {
            (inst.cond, if_false, if_true)
        };
        match first {
            Place::Constant(value) if !out.is_float() => self.asm.mov_imm(out, self.bits(value)),
            _ => self.copy_typed(ty, out, first),
        }
        if out.is_float() {
            let done = self.asm.new_label();
            self.asm.jump_if(cond.negate_if(true), done);
            self.copy_typed(ty, out, second);
            self.asm.bind(done);
        } else {
            let second = self.rm(second);
            self.asm.move_if(cond, inst.wide, out, second);
        }
        // Another selection on the same condition often follows.
        match self.flags.0 {
            Flags::Tested(.., right, left, _) if right != out && left != out => self.flags.1 = self.asm.offset(),
            _ => self.flags.0 = Flags::Unknown,
        }
    }
}
