//! JavaScript's checks, and the out-of-line code behind them and other instructions.
//!
//! An exit pushes its number and joins the function's one deoptimisation tail. That saves the registers which any
//! exit names into an array of words, indexed by [`Reg`] (`rax` is 0), and calls the runtime.

use dynasmrt::{DynasmApi, dynasm};
use shoreline_ir_core::compiled::{DeoptExit, DeoptItem, Location, Purpose};
use shoreline_ir_core::layout::DEOPTIMISE_HELPER;
use shoreline_ir_core::{BlockId, Value};

use super::Emitter;
use super::buffer::Label;
use super::encode::Rm;
use crate::lir::{Alu, Cond, Inst, LEFT, Op};
use crate::registers::{R8, RAX, RCX, RDX, RSP, Reg, RegSet, SCRATCH};
use shoreline_backend_common::frame_state;
use shoreline_backend_common::lir::{Operand, Span};

/// Code that is emitted after all blocks. A number is the position of an instruction.
#[derive(Clone, Copy)]
pub enum Stub {
    Exit(usize),
    Allocate {
        position: usize,
        resume: Label,
    },
    ToInt32 {
        out: Reg,
        input: Reg,
        resume: Label,
    },
    MinMax {
        out: Reg,
        right: Reg,
        wide: bool,
        is_max: bool,
        resume: Label,
    },
    StackOverflow,
    /// For the call that ends this block.
    Landing(BlockId),
}

impl Emitter<'_> {
    pub(super) fn stub(&mut self, stub: Stub) -> Label {
        let label = self.asm.new_label();
        self.stubs.push((label, stub));
        label
    }

    pub(super) fn check(&mut self, position: usize) {
        let (inst, exit) = (&self.lir.insts[position], self.stub(Stub::Exit(position)));
        if inst.op == Op::Deopt {
            return self.asm.jump(exit);
        }
        match inst.op {
            Op::Checked(alu) => {
                self.tie(inst);
                self.combine(inst, alu);
            }
            Op::CheckedMul => self.multiply(inst),
            _ => self.test(inst),
        }
        self.asm.jump_if(if inst.op == Op::DeoptIf { inst.cond } else { Cond::OVERFLOW }, exit);
    }

    pub(super) fn stubs(&mut self) {
        let (tail, mut named) = (self.asm.new_label(), RegSet::only(RAX));
        for index in 0..self.stubs.len() {
            let (label, stub) = self.stubs[index];
            self.asm.bind(label);
            match stub {
                Stub::Exit(position) | Stub::Allocate { position, .. } if self.explains => {
                    self.explain_instruction(position)
                }
                _ => self.explain(Purpose::Function),
            }
            match stub {
                Stub::Exit(position) => {
                    named |= self.exit(&self.lir.insts[position]);
                    self.asm.jump(tail);
                }
                Stub::Allocate { position, resume } => {
                    self.allocate_slowly(&self.lir.insts[position]);
                    self.asm.jump(resume);
                }
                Stub::ToInt32 { out, input, resume } => {
                    self.truncate_slowly(out, input);
                    self.asm.jump(resume);
                }
                Stub::MinMax { out, right, wide, is_max, resume } => {
                    self.min_max_slowly(out, right, wide, is_max, resume)
                }
                Stub::Landing(block) => self.landing(block),
                Stub::StackOverflow => self.stack_overflow(),
            }
        }
        self.stubs.clear();
        self.explain(Purpose::Function);
        if !self.exits.is_empty() {
            self.deoptimise(tail, named);
        }
    }

    /// Returns the registers that its frame state names.
    fn exit(&mut self, inst: &Inst) -> RegSet {
        if let Op::Checked(alu) = inst.op
            && inst.out == inst.regs[LEFT]
        {
            self.combine(inst, if alu == Alu::Add { Alu::Sub } else { Alu::Add });
        }
        match i8::try_from(self.exits.len()) {
            Ok(number) => dynasm!(self.asm.ops; .arch x64; push BYTE number),
            Err(_) => dynasm!(self.asm.ops; .arch x64; push DWORD self.exits.len() as i32),
        }
        let site = self.lir.sites[inst.site];
        let state = self.describe(site.frame_state, site.state);
        self.exits.push(DeoptExit { reason: site.reason, state });
        self.lir.list(site.state).iter().fold(RegSet::EMPTY, |named, operand| named | RegSet::only(operand.reg))
    }

    /// The tables of the shared states.
    pub(super) fn shared_states(&mut self) -> Vec<Vec<DeoptItem>> {
        self.lir.shared_states.iter().map(|state| self.describe(state.value, state.kept)).collect()
    }

    fn describe(&mut self, root: Value, operands: Span) -> Vec<DeoptItem> {
        let locate = |operand: Operand| match operand.reg {
            Reg::NONE => Location::Frame(self.allocation.slots[operand.value] as i32 * 8 - self.frame.depth()),
            reg => Location::Register(reg.0),
        };
        frame_state::describe(
            &self.function.scheduled.code,
            self.lir,
            root,
            self.lir.list(operands),
            self.stack,
            locate,
        )
    }

    fn deoptimise(&mut self, tail: Label, named: RegSet) {
        const REGISTERS: i32 = 32;
        // One word more keeps the stack aligned below the exit's number.
        const BYTES: i32 = 8 * (REGISTERS + 1);
        self.asm.bind(tail);
        dynasm!(self.asm.ops; .arch x64; sub rsp, BYTES);
        named.iter().for_each(|reg| self.asm.move_word(true, reg, Rm::at(RSP, 8 * i32::from(reg.0))));
        dynasm!(self.asm.ops; .arch x64; mov esi, [rsp + BYTES]; mov rdx, rbp; mov rcx, rsp);
        self.asm.lea(true, R8, Rm::Label(tail));
        self.asm.call_helper(DEOPTIMISE_HELPER);
        self.return_through_frame_pointer();
    }

    /// ToInt32 of a NaN or a number of at least 2^63: the low bits of its mantissa, shifted by its exponent.
    fn truncate_slowly(&mut self, out: Reg, input: Reg) {
        const BIAS_AND_MANTISSA_BITS: i32 = 1023 + 52;
        [RAX, RCX, RDX].into_iter().for_each(|reg| self.asm.push(reg));
        self.move_bits(true, RDX, input);
        dynasm!(self.asm.ops
            ; .arch x64
            ; lea rcx, [rdx + rdx]
            ; shr rcx, 53
            ; sub ecx, BIAS_AND_MANTISSA_BITS
            ; cmp ecx, 32
            ; sbb eax, eax
            ; and eax, edx
            ; shl eax, cl
            ; sar rdx, 63
            ; xor eax, edx
            ; sub eax, edx
        );
        self.move_bits(false, SCRATCH, RAX);
        [RDX, RCX, RAX].into_iter().for_each(|reg| self.asm.pop(reg));
        self.move_bits(false, out, SCRATCH);
    }
}
