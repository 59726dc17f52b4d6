//! Tail calls, in a convention that does nothing for them: the caller owns the arguments on the stack, and expects
//! its context back.
//!
//! A callee that stays in the instance, and whose arguments fit where ours are, is simply jumped to. Any other needs a
//! caller that has more room and restores its own context. A *relay* is such a caller: an ordinary call from a frame
//! that has nothing left to do but return. The no-operation at its return address says how much room it has.
//!
//! ```text
//!     is the instruction at our return address a relay's, with room enough?
//!     yes: move the arguments up, drop the frame, jump
//!     no:  call; nop [rax + room]; restore the context; return
//! ```
//!
//! So a chain of tail calls keeps a frame only for a relay with more room than the one before it. Room comes in powers of
//! two, which allows a dozen at most. Each return matches a call, and to the unwinder a relay is like any frame.

use dynasmrt::{DynasmApi, dynasm};
use shoreline_ir_core::Width;

use super::Emitter;
use super::buffer::{Label, Mark};
use super::encode::{Code, Rm, extension};
use crate::lir::{Alu, Callee, Cond, Inst, Shift};
use crate::registers::{CALL_TARGET, MEMORY_BASE, RSP, SCRATCH, parameter_words};

/// The three bytes of `nop [rax + byte]`. Padding has the byte 0, and a relay one more than the logarithm of its room.
const NOP_WITH_BYTE: u32 = 0x40_1F_0F;

impl Emitter<'_> {
    /// The arguments are in place for an ordinary call.
    pub(super) fn tail_call(&mut self, inst: &Inst, callee: Callee) {
        let Some(words) = inst.relay_words(parameter_words(self.function.unit)) else {
            return self.jump_to_callee(inst, callee);
        };
        let (room, relay): (u32, Label) = (words.ilog2() + 1, self.asm.new_label());
        // The memory base is the one register that is free here, since the callee's context has it too.
        self.asm.mov(true, MEMORY_BASE, Rm::at(RSP, self.frame.depth()));
        self.asm.mov(false, MEMORY_BASE, Rm::at(MEMORY_BASE, 0));
        // With the room in the lowest byte, one comparison tests the instruction and the room.
        self.asm.op(Code::plain(0xC1), false, extension(Shift::Rol as u8), Rm::Reg(MEMORY_BASE));
        self.asm.byte(8);
        self.asm.alu_imm(Alu::Sub, Width::U32, Rm::Reg(MEMORY_BASE), (NOP_WITH_BYTE << 8 | room) as i32);
        self.asm.alu_imm(Alu::Cmp, Width::U32, Rm::Reg(MEMORY_BASE), 256 - room as i32);
        self.asm.load_memory_base();
        self.asm.jump_if(Cond::ABOVE_OR_EQUAL, relay);
        self.jump_to_callee(inst, callee);
        self.asm.bind(relay);
        self.call_instruction(inst, callee);
        self.asm.ops.push_u32(room << 24 | NOP_WITH_BYTE);
        self.restore_context();
        self.drop_frame();
        dynasm!(self.asm.ops; .arch x64; ret);
    }

    fn jump_to_callee(&mut self, inst: &Inst, callee: Callee) {
        for offset in (0..inst.stack_words() as i32).map(|word| 8 * word) {
            self.asm.move_word(false, SCRATCH, Rm::at(RSP, offset));
            self.asm.move_word(true, SCRATCH, Rm::at(RSP, self.frame.depth() + 8 + offset));
        }
        self.drop_frame();
        if callee == Callee::Function {
            self.asm.byte(0xE9);
            self.asm.field(Mark::Call(inst.callee_index()));
        } else {
            self.asm.op(Code::plain(0xFF), false, extension(4), Rm::Reg(CALL_TARGET));
        }
    }
}
