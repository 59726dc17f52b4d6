//! Throwing and catching, which add no instruction to a call that returns.
//!
//! To the allocators a `Catch` is a branch after an ordinary call. That is true to what happens, because the unwinder
//! gives back all that the call would have preserved. It goes to the call's *landing*, which repeats the moves that
//! were put between the two, and then takes the second way.

use shoreline_backend_common::allocate::{Move, Place};
use shoreline_ir_core::layout::CONTEXT_THROW;
use shoreline_ir_core::{BlockId, Value};

use super::Emitter;
use super::buffer::{Label, Mark};
use super::encode::Rm;
use super::exits::Stub;
use crate::lir::{Inst, Op, RIGHT};
use crate::registers::{CONTEXT, RDI};

impl<'a> Emitter<'a> {
    /// The moves after the call at `position`, unless they only store its result.
    fn moves_of_landing(&self, position: usize) -> &'a [Move] {
        let call: &Inst = &self.lir.insts[position];
        match self.allocation.moves_before(position + 1) {
            [Move::Copy { to: Place::Stack(_), from, .. }]
                if call.def != Value::NONE && *from == Place::Reg(call.out) =>
            {
                &[]
            }
            moves => moves,
        }
    }

    /// The call at `position` has just been emitted, and a `Catch` follows it.
    pub(super) fn note_landing(&mut self, position: usize) {
        let label: Label = match self.moves_of_landing(position) {
            [] => self.target(self.function.scheduled.successors(self.block)[1]),
            _ => self.stub(Stub::Landing(self.block)),
        };
        self.asm.mark(Mark::Landing(label));
    }

    pub(super) fn landing(&mut self, block: BlockId) {
        let call: usize = self.lir.blocks[block].insts.end as usize - 2;
        self.moves_of_landing(call).iter().for_each(|&step| self.step(step));
        let handler: Label = self.target(self.function.scheduled.successors(block)[1]);
        self.asm.jump(handler);
    }

    pub(super) fn catch(&mut self, position: usize) {
        assert!(matches!(self.lir.insts[position - 1].op, Op::Call(..)), "a Catch must directly follow its call");
        let next: Label = self.target(self.function.scheduled.successors(self.block)[0]);
        self.jump(next);
    }

    /// The routine does not return, and needs no aligned stack. Its return address tells it where to start.
    pub(super) fn throw(&mut self, inst: &Inst) {
        self.copy(true, RDI, self.place(inst, RIGHT));
        self.asm.call(Rm::at(CONTEXT, CONTEXT_THROW as i32));
    }
}
