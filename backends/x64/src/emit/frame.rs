//! The stack frame, from high addresses to low:
//!
//! ```text
//! arguments on the stack
//! return address
//! frame pointer                  JavaScript only
//! callee-saved registers
//! the function's own context     if it calls other instances
//! spill slots
//! outgoing arguments             <- rsp
//! ```

use dynasmrt::{DynasmApi, dynasm};
use shoreline_ir_core::compiled::FrameLayout;
use shoreline_ir_core::layout::value::INT32_TAG;
use shoreline_ir_core::layout::{CONTEXT_STACK_LIMIT, STACK_OVERFLOW_HELPER};
use shoreline_ir_core::{Convention, TrapCode, Value, Width};

use super::Emitter;
use super::encode::Rm;
use super::exits::Stub;
use crate::STACK_SLACK;
use crate::lir::{Alu, Cond, Inst, Lir, Op, RIGHT};
use crate::registers::{self, CONTEXT, Encoding, NUMBER_TAG, RAX, RBP, RCX, RDI, RSP, Reg, RegSet};
use shoreline_backend_common::allocate::Allocation;

/// A frame up to this size may be built before the stack is checked, and a leaf's needs no check at all.
const SMALL_FRAME: i32 = STACK_SLACK as i32 / 4;

#[derive(Clone, Copy)]
pub struct Frame {
    convention: Convention,
    saved: RegSet,
    /// Below the saved registers.
    bytes: i32,
    /// Where the context is kept, from the stack pointer.
    pub context: i32,
}

impl Frame {
    pub fn new(convention: Convention, lir: &Lir, allocation: &Allocation) -> Frame {
        let is_script = convention == Convention::Script;
        let mut saved = allocation.written & registers::allocatable(convention) & registers::preserved(convention);
        if is_script {
            saved.insert(CONTEXT);
            saved.insert(if lir.notes.uses_number_tag { NUMBER_TAG } else { Reg::NONE });
        }
        let mut words = allocation.stack_words + u32::from(lir.notes.changes_context);
        if is_script || lir.notes.has_calls || (lir.has_vectors && words > 0) {
            words += (1 + u32::from(is_script) + saved.len() + words) % 2;
        }
        Frame { convention, saved, bytes: words as i32 * 8, context: allocation.stack_words as i32 * 8 }
    }

    /// How far the stack pointer is below the frame pointer, or below the return address if there is none.
    #[inline]
    pub fn depth(self) -> i32 {
        self.bytes + self.saved.len() as i32 * 8
    }

    /// For the unwinder, which meets only WebAssembly's frames.
    pub fn layout(self, lir: &Lir) -> Option<FrameLayout> {
        (self.convention == Convention::Wasm).then(|| FrameLayout {
            bytes: self.bytes as u32,
            saved: self.saved.iter().fold(0, |bits, reg| bits | 1 << reg.0),
            context: lir.notes.changes_context.then_some(self.context as u32),
        })
    }
}

impl Emitter<'_> {
    pub(super) fn prologue(&mut self) {
        let Frame { convention, saved, bytes, context } = self.frame;
        if convention == Convention::Script {
            dynasm!(self.asm.ops; .arch x64; push rbp; mov rbp, rsp);
        }
        saved.iter().for_each(|reg| self.asm.push(reg));
        if convention == Convention::Script {
            self.asm.mov(true, CONTEXT, Rm::Reg(RDI));
        }
        if saved.contains(NUMBER_TAG) {
            self.asm.mov_imm(NUMBER_TAG, INT32_TAG);
        }
        if bytes > SMALL_FRAME {
            self.asm.lea(true, RAX, Rm::at(RSP, -bytes));
            self.check_stack(RAX);
        }
        match bytes {
            0 => {}
            8 => self.asm.push(RAX),
            _ => self.asm.alu_imm(Alu::Sub, Width::U64, Rm::Reg(RSP), bytes),
        }
        if bytes <= SMALL_FRAME && self.lir.notes.has_calls {
            self.check_stack(RSP);
        }
        if self.lir.notes.changes_context {
            self.asm.store(Rm::at(RSP, context), CONTEXT);
        }
    }

    fn check_stack(&mut self, lowest: Reg) {
        let overflow = match self.frame.convention {
            Convention::Wasm => self.trap(TrapCode::StackOverflow),
            Convention::Script => self.stub(Stub::StackOverflow),
        };
        self.asm.alu(Alu::Cmp, true, lowest, Rm::at(CONTEXT, CONTEXT_STACK_LIMIT as i32));
        self.asm.jump_if(Cond::BELOW, overflow);
    }

    /// The frame may or may not have been built.
    pub(super) fn stack_overflow(&mut self) {
        dynasm!(self.asm.ops; .arch x64; and rsp, -16);
        self.asm.call_helper(STACK_OVERFLOW_HELPER);
        self.return_through_frame_pointer();
    }

    pub(super) fn parameter(&mut self, inst: &Inst) {
        let is_script = self.frame.convention == Convention::Script;
        if inst.op == Op::StackParameter {
            let word = Rm::at(RSP, self.frame.depth() + 8 * (1 + i32::from(is_script) + inst.parameter_word() as i32));
            if inst.width == Width::U128 {
                self.move_vector(false, inst.out, word)
            } else if inst.out.is_float() {
                self.asm.move_word(false, inst.out, word)
            } else {
                self.asm.mov(inst.wide, inst.out, word)
            }
        } else if is_script {
            self.clear_upper_half(inst);
        }
    }

    pub(super) fn return_(&mut self, inst: &Inst, result: Reg) {
        if inst.uses[RIGHT] != Value::NONE {
            self.copy_typed(self.function.unit.result, result, self.place(inst, RIGHT));
        }
        match self.frame.bytes {
            0 => {}
            8 => self.asm.pop(RCX),
            bytes => self.asm.alu_imm(Alu::Add, Width::U64, Rm::Reg(RSP), bytes),
        }
        self.restore_and_return();
    }

    /// Leaves the return address on top of the stack, and the arguments of a call in their registers.
    pub(super) fn drop_frame(&mut self) {
        if self.frame.bytes > 0 {
            self.asm.alu_imm(Alu::Add, Width::U64, Rm::Reg(RSP), self.frame.bytes);
        }
        self.frame.saved.iter_backwards().for_each(|reg| self.asm.pop(reg));
    }

    pub(super) fn return_through_frame_pointer(&mut self) {
        self.asm.lea(true, RSP, Rm::at(RBP, self.frame.bytes - self.frame.depth()));
        self.restore_and_return();
    }

    fn restore_and_return(&mut self) {
        self.frame.saved.iter_backwards().for_each(|reg| self.asm.pop(reg));
        if self.frame.convention == Convention::Script {
            self.asm.pop(RBP);
        }
        dynasm!(self.asm.ops; .arch x64; ret);
    }
}
