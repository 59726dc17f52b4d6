//! Vector instructions and moves, in their AVX forms where the processor has those.

use shoreline_backend_common::allocate::Place;
use shoreline_ir_core::vector::ONES;
use shoreline_ir_core::{Value, Width};

use super::Emitter;
use super::encode::{Code, Rm, extension};
use crate::lir::{Inst, LEFT, THIRD, Test};
use crate::registers::{Encoding as _, Reg, SCRATCH};
use crate::sse::{Encoding, Form, Sse};

const PTEST: Code = Code::x0f38(0x17).p66();

impl Emitter<'_> {
    /// `first` is the operand that only the AVX form names: otherwise it is none, or the same as `reg`.
    fn either_form(&mut self, code: Code, wide: bool, reg: Reg, first: Reg, rm: Rm) {
        if self.options.features.avx {
            self.asm.vex(code, wide, reg, first, rm);
        } else {
            self.asm.op(code, wide, reg, rm);
        }
    }

    /// `reg = reg op rm`.
    pub(super) fn in_place(&mut self, sse: Sse, reg: Reg, rm: Rm) {
        self.either_form(sse.encoding().code, false, reg, reg, rm);
    }

    /// As [`super::buffer::Buffer::move_vector`].
    pub(super) fn move_vector(&mut self, is_store: bool, reg: Reg, rm: Rm) {
        self.either_form(Code::x0f(0x10 | u8::from(is_store)), false, reg, Reg::NONE, rm);
    }

    /// Leaves the flags alone.
    pub(super) fn copy_vector(&mut self, to: Reg, from: Place) {
        let constant = |value: Value| self.lir.vector_constant(self.function, value);
        match from {
            Place::Reg(from) if from == to => {}
            Place::Reg(from) => self.either_form(Sse::Movaps.encoding().code, false, to, Reg::NONE, Rm::Reg(from)),
            Place::Constant(value) if constant(value) == Some(0) => self.in_place(Sse::Xorps, to, Rm::Reg(to)),
            Place::Constant(value) if constant(value) == Some(ONES) => self.in_place(Sse::Pcmpeqd, to, Rm::Reg(to)),
            Place::Constant(_) | Place::Stack(_) => {
                let from: Rm = self.rm(from);
                self.move_vector(false, to, from);
            }
        }
    }

    pub(super) fn copy_vector_to(&mut self, to: Place, from: Place) {
        if let Place::Reg(to) = to {
            return self.copy_vector(to, from);
        }
        let (slot, reg): (Rm, Reg) = (self.rm(to), from.registers().first().unwrap_or(SCRATCH));
        self.copy_vector(reg, from);
        self.move_vector(true, reg, slot);
    }

    /// One of the two is a register.
    pub(super) fn swap_vectors(&mut self, reg: Reg, other: Place) {
        self.copy_vector(SCRATCH, Place::Reg(reg));
        self.copy_vector(reg, other);
        self.copy_vector_to(other, Place::Reg(SCRATCH));
    }

    /// Without AVX, a whole vector in memory must be aligned. Only those of the constant pool are sure to be.
    fn vector_source(&mut self, inst: &Inst, source: Rm) -> Rm {
        if self.options.features.avx || inst.width != Width::U128 || matches!(source, Rm::Reg(_) | Rm::Label(_)) {
            return source;
        }
        self.move_vector(false, SCRATCH, source);
        Rm::Reg(SCRATCH)
    }

    pub(super) fn packed(&mut self, inst: &Inst, sse: Sse) {
        let Encoding { form, code, wide, .. } = sse.encoding();
        let (out, left, has_avx): (Reg, Reg, bool) = (inst.out, inst.regs[LEFT], self.options.features.avx);
        let is_tied: bool = match form {
            Form::Binary | Form::Commutative | Form::Shift(_) => !has_avx,
            Form::Fused | Form::Copy => true,
            Form::Unary | Form::Outward | Form::Blend => false,
        };
        if is_tied {
            self.copy_vector(out, self.place(inst, LEFT));
        }
        match form {
            Form::Copy => {}
            Form::Shift(digit) => {
                self.either_form(code, wide, extension(digit), out, Rm::Reg(if is_tied { out } else { left }))
            }
            Form::Outward => {
                let target: Rm = if inst.def == Value::NONE { self.memory(inst) } else { Rm::Reg(out) };
                self.either_form(code, wide, left, Reg::NONE, target);
            }
            Form::Unary | Form::Binary | Form::Commutative | Form::Blend | Form::Fused => {
                let source: Rm = self.source(inst);
                let source: Rm = self.vector_source(inst, source);
                self.either_form(code, wide, out, if form == Form::Fused { inst.regs[THIRD] } else { left }, source);
            }
        }
        if form == Form::Blend {
            self.asm.last_byte(inst.regs[THIRD].code() << 4);
        } else if inst.has_imm {
            self.asm.last_byte(inst.imm() as u8);
        }
    }

    pub(super) fn test_vector(&mut self, inst: &Inst, source: Rm) {
        if inst.test == Test::Vectors {
            let source: Rm = self.vector_source(inst, source);
            return self.either_form(PTEST, false, inst.regs[LEFT], Reg::NONE, source);
        }
        let equal: Sse = [Sse::Pcmpeqb, Sse::Pcmpeqw, Sse::Pcmpeqd, Sse::Pcmpeqq][inst.width.bytes().ilog2() as usize];
        self.in_place(Sse::Pxor, SCRATCH, Rm::Reg(SCRATCH));
        self.in_place(equal, SCRATCH, source);
        self.either_form(PTEST, false, SCRATCH, Reg::NONE, Rm::Reg(SCRATCH));
    }
}
