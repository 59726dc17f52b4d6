//! Null checks, and the tests of references that take more than one comparison. Those jump past their last comparison
//! with flags that give the answer already.

use shoreline_ir_core::layout::reference::{I31_TAG, OBJECT_DESCRIPTOR};
use shoreline_ir_core::{TrapCode, Value, Width};

use super::Emitter;
use super::buffer::{Label, Mark};
use super::encode::Rm;
use super::integer::Flags;
use crate::lir::{Alu, BASE, Cond, Inst, NoAddress, Op, RIGHT, Test};
use crate::registers::{CONTEXT, Reg};

impl Emitter<'_> {
    pub(super) fn null_check(&mut self, inst: &Inst, code: TrapCode) {
        self.asm.mark(Mark::Trap(code));
        if inst.uses[BASE] != Value::NONE {
            self.asm.alu_imm(Alu::Cmp, Width::U8, Rm::at(inst.regs[BASE], 0), 0);
        }
    }

    pub(super) fn test_reference(&mut self, inst: &Inst) {
        let (reference, done): (Reg, Label) = (inst.regs[RIGHT], self.asm.new_label());
        let compare_with = |this: &mut Self, imm: i32| this.asm.alu_imm(Alu::Cmp, Width::U64, Rm::Reg(reference), imm);
        match (inst.test, inst.op) {
            (Test::Descriptor(NoAddress::Faults), Op::TrapIf(code)) => self.asm.mark(Mark::Trap(code)),
            (Test::Descriptor(NoAddress::PassesIfNull), _) => {
                self.asm.sized(0x84, Width::U64, reference, Rm::Reg(reference));
                self.asm.jump_if(Cond::LESS_OR_EQUAL, done);
            }
            (Test::Descriptor(_), _) => {
                compare_with(self, 1);
                self.asm.jump_if(Cond::LESS, done);
            }
            (Test::NullOrI31, _) => {
                compare_with(self, 0);
                self.asm.jump_if(Cond::EQUAL, done);
            }
            // Only null is below one, read as unsigned, and it is less too.
            (Test::NullOrHost, _) => {
                compare_with(self, 1);
                self.asm.jump_if(Cond::BELOW, done);
            }
            (test, _) => unreachable!("{test:?} is no test of a reference"),
        }
        if let Test::Descriptor(_) = inst.test {
            self.asm.mov(true, inst.temp, Rm::at(reference, OBJECT_DESCRIPTOR as i32));
            if inst.display_entry() != 0 {
                self.asm.mov(true, inst.temp, Rm::at(inst.temp, inst.display_entry() as i32));
            }
            self.asm.alu(Alu::Cmp, true, inst.temp, Rm::at(CONTEXT, inst.disp));
        } else {
            compare_with(self, I31_TAG as i32);
        }
        self.asm.bind(done);
        self.flags.0 = Flags::Unknown;
    }
}
