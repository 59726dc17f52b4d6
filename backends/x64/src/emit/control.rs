//! Jumps, branches, switches and calls.

use shoreline_ir_core::layout::value::EXCEPTION;
use shoreline_ir_core::layout::{CONTEXT_HELPERS, CONTEXT_MEMORY_BASE};
use shoreline_ir_core::{BlockId, CallFlags, Convention, SwitchTable, Value, Width};

use super::buffer::{Buffer, Label, Mark};
use super::encode::{Code, Rm, extension};
use super::exits::Stub;
use super::integer::Flags;
use super::{Datum, Emitter};
use crate::link::SEGMENT_PREAMBLE;
use crate::lir::{Alu, Callee, Cond, INDEX, Inst, Op};
use crate::registers::{CALL_TARGET, CONTEXT, MEMORY_BASE, RAX, RDI, RSP};
use shoreline_backend_common::layout::{Thread, is_repeatable};

/// A switch with at least this many successors is taken for an interpreter's.
const MIN_HANDLERS: usize = 8;
/// A switch with at most this many runs of equal cases is a chain of comparisons.
const MAX_COMPARED_RUNS: usize = 3;

impl Buffer {
    pub(super) fn load_memory_base(&mut self) {
        self.mov(true, MEMORY_BASE, Rm::at(CONTEXT, CONTEXT_MEMORY_BASE as i32));
    }

    /// The arguments after the context are in place.
    pub(super) fn call_helper(&mut self, helper: u32) {
        self.mov(true, RDI, Rm::Reg(CONTEXT));
        self.mov(true, RAX, Rm::at(CONTEXT, CONTEXT_HELPERS as i32));
        self.call(Rm::at(RAX, helper as i32 * 8));
    }
}

impl<'a> Emitter<'a> {
    /// The label of the code that `block` leads to.
    #[inline(always)]
    pub(super) fn target(&mut self, block: BlockId) -> Label {
        let block: BlockId = self.layout.target(block);
        if self.layout.threads.blocks[block].only_traps
            && let Op::Trap(code) = self.lir.terminator(block).op
        {
            return self.trap(code);
        }
        Label(block.0)
    }

    #[inline]
    pub(super) fn jump(&mut self, label: Label) {
        if label != self.next {
            self.asm.jump(label);
        }
    }

    /// A jump back to a short header repeats the header instead. That rotates a loop whose exit test comes first, and
    /// gives each handler of an interpreter its own dispatch.
    pub(super) fn goto(&mut self) {
        let Thread { successor, repeated, .. } = self.layout.threads.blocks[self.block];
        if repeated != BlockId::NONE {
            self.lead_up(repeated);
        }
        let (target, label) = (self.layout.target(successor), self.target(successor));
        if target <= self.block && label != self.next && self.is_worth_repeating(target) {
            (self.flags.0, self.keeps_flags) = (Flags::Unknown, false);
            self.body(target);
        } else {
            self.jump(label);
        }
    }

    fn is_worth_repeating(&self, header: BlockId) -> bool {
        let successors = self.function.scheduled.successors(header);
        let is_fitting = match self.lir.terminator(header).op {
            Op::Branch => successors.iter().any(|&successor| Label(self.layout.target(successor).0) == self.next),
            Op::Switch => successors.len() >= MIN_HANDLERS && !self.function.flow.blocks[self.block].is_cold,
            _ => false,
        };
        is_fitting && is_repeatable(self.lir, self.allocation, header)
    }

    pub(super) fn branch(&mut self, inst: &Inst) {
        let successors = self.function.scheduled.successors(self.block);
        let (mut taken, mut other, mut cond) = (self.target(successors[0]), self.target(successors[1]), inst.cond);
        self.test(inst);
        // If neither follows, the likelier one gets the first jump.
        let frequency = |number: usize| self.function.flow.blocks[successors[number]].frequency;
        if taken == self.next || (other != self.next && frequency(1) > frequency(0)) {
            (taken, other, cond) = (other, taken, cond.negate_if(true));
        }
        if taken != other {
            self.asm.jump_if(cond, taken);
        }
        self.jump(other);
    }

    fn switch_table(&self, block: BlockId) -> &'a SwitchTable {
        self.function.unit.switch_table_at(self.lir.terminator(block).switch_table())
    }

    pub(super) fn switch(&mut self, inst: &Inst) {
        let (table, successors) = (self.switch_table(self.block), self.function.scheduled.successors(self.block));
        let (index, default) = (inst.regs[INDEX], self.target(successors[table.default as usize]));
        let runs = || table.cases.chunk_by(u32::eq);
        if successors.len() < MIN_HANDLERS && runs().nth(MAX_COMPARED_RUNS).is_none() {
            let mut end = 0;
            for run in runs() {
                end += run.len() as i32;
                let target = self.target(successors[run[0] as usize]);
                self.asm.alu_imm(Alu::Cmp, Width::U32, Rm::Reg(index), end);
                self.asm.jump_if(Cond::BELOW, target);
            }
            return self.jump(default);
        }
        let (label, base, entry) = (self.datum(Datum::Table(self.block)), inst.temp, inst.out);
        self.asm.alu_imm(Alu::Cmp, Width::U32, Rm::Reg(index), table.cases.len() as i32);
        self.asm.jump_if(Cond::ABOVE_OR_EQUAL, default);
        self.asm.lea(true, base, Rm::Label(label));
        self.asm.extend(Width::S32, true, entry, Rm::indexed(base, index, 2));
        self.asm.alu(Alu::Add, true, entry, Rm::Reg(base));
        self.asm.op(Code::plain(0xFF), false, extension(4), Rm::Reg(entry));
    }

    pub(super) fn jump_table(&mut self, table: Label, block: BlockId) {
        for &case in &self.switch_table(block).cases {
            let target = self.target(self.function.scheduled.successors(block)[case as usize]);
            self.asm.field(Mark::TableEntry { table, target });
        }
    }

    pub(super) fn call(&mut self, position: usize, callee: Callee, flags: CallFlags) {
        let inst = &self.lir.insts[position];
        let changes_context: bool = callee == Callee::Indirect { changes_context: true };
        if changes_context {
            self.asm.load_memory_base();
        }
        self.asm.forget_loop();
        self.call_instruction(inst, callee);
        if matches!(self.lir.insts[position + 1].op, Op::Catch) {
            self.note_landing(position);
        }
        if changes_context {
            self.restore_context();
        }
        if flags != CallFlags::Plain {
            let exit = self.stub(Stub::Exit(position));
            self.asm.mark(Mark::LazyExit(exit));
            if flags == CallFlags::Throwing {
                self.asm.alu_imm(Alu::Cmp, Width::U64, Rm::Reg(RAX), EXCEPTION as i32);
                self.asm.jump_if(Cond::EQUAL, exit);
            }
        }
        if inst.def != Value::NONE && callee.convention() == Convention::Script {
            self.clear_upper_half(inst);
        }
    }

    #[inline]
    pub(super) fn call_instruction(&mut self, inst: &Inst, callee: Callee) {
        match callee {
            Callee::Function => {
                self.asm.byte(0xE8);
                self.asm.field(Mark::Call(inst.callee_index()));
            }
            Callee::Indirect { .. } => self.asm.call(Rm::Reg(CALL_TARGET)),
            Callee::Helper => self.asm.call_helper(inst.callee_index()),
            Callee::Code => {
                self.asm.mov(true, RDI, Rm::Reg(CONTEXT));
                self.asm.call(Rm::Reg(CALL_TARGET));
            }
        }
    }

    pub(super) fn restore_context(&mut self) {
        self.asm.mov(true, CONTEXT, Rm::at(RSP, self.frame.context));
        self.asm.load_memory_base();
        if self.options.features.uses_segment(self.function.unit.is_closed) {
            self.asm.ops.extend(SEGMENT_PREAMBLE);
        }
    }
}
