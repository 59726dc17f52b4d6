//! The allocator's moves. A stack word is always written whole, so that a 32-bit value stays zero-extended there.

use shoreline_ir_core::{Type, Width};

use super::Emitter;
use super::encode::{Code, Rm, extension};
use crate::lir::{Inst, LEFT};
use crate::registers::{Encoding, Reg, SCRATCH};
use shoreline_backend_common::allocate::{Move, Place, Size};

const MOVAPS: Code = Code::x0f(0x28);
const XORPS: Code = Code::x0f(0x57);

impl Emitter<'_> {
    #[inline]
    pub(super) fn step(&mut self, step: Move) {
        match step {
            Move::Copy { to: Place::Reg(to), from: Place::Reg(from), size } if !to.is_float() && to != from => {
                self.asm.mov(size == Size::Word, to, Rm::Reg(from));
            }
            _ => self.any_step(step),
        }
    }

    fn any_step(&mut self, step: Move) {
        match step {
            Move::Copy { to, from, size: Size::Vector } => self.copy_vector_to(to, from),
            Move::Copy { to: Place::Reg(to), from, size } => self.copy(size == Size::Word, to, from),
            Move::Copy { to, from, .. } => self.copy_to_stack(to, from),
            Move::Swap(Place::Stack(a), Place::Stack(b), Size::Vector) => {
                (0..2)
                    .for_each(|word| self.step(Move::Swap(Place::Stack(a + word), Place::Stack(b + word), Size::Word)));
            }
            Move::Swap(Place::Reg(reg), other, Size::Vector) | Move::Swap(other, Place::Reg(reg), Size::Vector) => {
                self.swap_vectors(reg, other);
            }
            Move::Swap(Place::Reg(a), Place::Reg(b), _) if !a.is_float() => {
                self.asm.op(Code::plain(0x87), true, a, Rm::Reg(b))
            }
            Move::Swap(Place::Reg(reg), other, _) | Move::Swap(other, Place::Reg(reg), _) => {
                if reg.is_float() {
                    self.copy(true, SCRATCH, Place::Reg(reg))
                } else {
                    self.move_bits(true, SCRATCH, reg)
                }
                self.copy(true, reg, other);
                self.step(Move::Copy { to: other, from: Place::Reg(SCRATCH), size: Size::Word });
            }
            Move::Swap(a, b, _) => {
                self.copy(true, SCRATCH, a);
                let (to, from) = (self.rm(a), self.rm(b));
                self.asm.op(Code::plain(0xFF), false, extension(6), from);
                self.asm.op(Code::plain(0x8F), false, extension(0), to);
                self.copy_to_stack(b, Place::Reg(SCRATCH));
            }
        }
    }

    /// A copy of a value of any type. It may destroy the flags if that is an integer.
    #[inline]
    pub(super) fn copy_typed(&mut self, ty: Type, to: Reg, from: Place) {
        if ty == Type::V128 { self.copy_vector(to, from) } else { self.copy(ty != Type::I32, to, from) }
    }

    /// A copy of a scalar. It may destroy the flags.
    pub(super) fn copy(&mut self, wide: bool, to: Reg, from: Place) {
        match from {
            Place::Reg(from) if from == to => {}
            Place::Reg(from) if to.is_float() => self.asm.op(MOVAPS, false, to, Rm::Reg(from)),
            Place::Constant(value) if !to.is_float() => match self.bits(value) {
                0 => self.asm.zero(to),
                bits => self.asm.mov_imm(to, bits),
            },
            Place::Constant(value) if self.bits(value) == 0 => self.asm.op(XORPS, false, to, Rm::Reg(to)),
            _ => {
                let from = self.rm(from);
                if to.is_float() { self.asm.move_word(false, to, from) } else { self.asm.mov(wide, to, from) }
            }
        }
    }

    fn copy_to_stack(&mut self, to: Place, from: Place) {
        let to = self.rm(to);
        match from {
            Place::Reg(reg) => self.asm.move_word(true, reg, to),
            Place::Constant(value) if let Ok(imm) = i32::try_from(self.bits(value) as i64) => {
                self.asm.sized_imm(0xC6, 0, Width::U64, to, imm);
            }
            _ => {
                self.copy(true, SCRATCH, from);
                self.asm.move_word(true, SCRATCH, to);
            }
        }
    }

    /// Brings the left operand of a two-address instruction into the result's register.
    #[inline]
    pub(super) fn tie(&mut self, inst: &Inst) {
        if inst.out != inst.regs[LEFT] {
            self.copy(inst.wide, inst.out, self.place(inst, LEFT));
        }
    }

    /// Between a general and a float register.
    pub(super) fn move_bits(&mut self, wide: bool, to: Reg, from: Reg) {
        if to.is_float() {
            self.asm.op(Code::x0f(0x6E).p66(), wide, to, Rm::Reg(from));
        } else {
            self.asm.op(Code::x0f(0x7E).p66(), wide, from, Rm::Reg(to));
        }
    }

    /// System V leaves the upper half of a 32-bit argument or result undefined.
    pub(super) fn clear_upper_half(&mut self, inst: &Inst) {
        if self.function.scheduled.code.ty(inst.def) == Type::I32 {
            self.asm.mov(false, inst.out, Rm::Reg(inst.out));
        }
    }
}
