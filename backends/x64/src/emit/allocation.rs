//! Allocation: bumping a cursor, zeroing the cell, and the call for when the cursor has no room.

use shoreline_ir_core::layout::allocation::GRANULE;
use shoreline_ir_core::layout::reference::OBJECT_DESCRIPTOR;
use shoreline_ir_core::layout::{ALLOCATE_HELPER, CURSOR_BYTES, MAX_INLINE_ALLOCATION, context_allocation_cursor};
use shoreline_ir_core::{Convention, Width};

use super::Emitter;
use super::buffer::Label;
use super::encode::Rm;
use super::exits::Stub;
use crate::lir::{Alu, Cond, Inst, LEFT, NewCell};
use crate::registers::{self, CONTEXT, FLOAT, RAX, RSI, RSP, Reg, RegSet, SCRATCH};
use crate::sse::Sse;

impl Emitter<'_> {
    pub(super) fn allocate(&mut self, position: usize) {
        let inst: &Inst = &self.lir.insts[position];
        if self.options.inline_allocation && !self.function.flow.blocks[self.block].is_cold {
            let resume: Label = self.asm.new_label();
            let slow: Label = self.stub(Stub::Allocate { position, resume });
            self.bump_cursor(inst, slow);
            self.zero_cell(inst);
            self.asm.bind(resume);
        } else {
            self.allocate_slowly(inst);
        }
        if self.function.unit.convention == Convention::Wasm {
            self.asm.mov(true, inst.temp, Rm::at(CONTEXT, inst.disp));
            self.asm.store(Rm::at(inst.out, OBJECT_DESCRIPTOR as i32), inst.temp);
        }
    }

    /// A cursor and its limit take as many bytes as the step between sizes, so a size is also the offset of its cursor.
    fn bump_cursor(&mut self, inst: &Inst, slow: Label) {
        let (size, bytes): (Reg, i32) = (inst.regs[LEFT], inst.new_cell().bytes.into());
        let first: i32 = match self.function.unit.convention {
            Convention::Script => context_allocation_cursor(GRANULE) as i32,
            Convention::Wasm => -(CURSOR_BYTES as i32),
        };
        let disp: i32 = first - GRANULE as i32 + bytes;
        let [cursor, limit] = [disp, disp + 8].map(|disp| Rm::Memory { base: CONTEXT, index: size, scale: 0, disp });
        if size.is_some() {
            self.asm.alu_imm(Alu::Cmp, Width::U64, Rm::Reg(size), MAX_INLINE_ALLOCATION as i32);
            self.asm.jump_if(Cond::ABOVE, slow);
        }
        self.asm.mov(true, inst.out, cursor);
        self.asm.lea(true, inst.temp, Rm::Memory { base: inst.out, index: size, scale: 0, disp: bytes });
        self.asm.alu(Alu::Cmp, true, inst.temp, limit);
        self.asm.jump_if(Cond::ABOVE, slow);
        self.asm.store(cursor, inst.temp);
    }

    /// The temporary points to the end of the cell.
    fn zero_cell(&mut self, inst: &Inst) {
        let cell: NewCell = inst.new_cell();
        if cell.is_short() && cell.unwritten == 0 {
            return;
        }
        self.in_place(Sse::Xorps, SCRATCH, Rm::Reg(SCRATCH));
        if cell.is_short() {
            for granule in (0..=cell.unwritten.ilog2()).filter(|granule| cell.unwritten >> granule & 1 == 1) {
                self.move_vector(true, SCRATCH, Rm::at(inst.out, (granule * GRANULE) as i32));
            }
            return;
        }
        let again: Label = self.asm.new_label();
        self.asm.bind(again);
        self.asm.alu_imm(Alu::Sub, Width::U64, Rm::Reg(inst.temp), GRANULE as i32);
        self.move_vector(true, SCRATCH, Rm::at(inst.temp, 0));
        self.asm.alu(Alu::Cmp, true, inst.temp, Rm::Reg(inst.out));
        self.asm.jump_if(Cond::ABOVE, again);
    }

    /// The live registers go on the stack, where the collector sees them. So do those in which WebAssembly's callers
    /// may keep values, and which a helper does not preserve.
    pub(super) fn allocate_slowly(&mut self, inst: &Inst) {
        let promised: RegSet = registers::preserved(self.function.unit.convention) - RegSet::only(inst.out);
        let live: RegSet = (self.lir.sites[inst.site].live | promised) - registers::preserved(Convention::Script);
        let (general, floats): (RegSet, RegSet) = (live - FLOAT, live & FLOAT);
        let padding: i32 = 8 * (general.len() as i32 % 2);
        let bytes: i32 = 16 * floats.len() as i32 + padding;
        general.iter().for_each(|reg| self.asm.push(reg));
        self.move_stack_pointer(-bytes, inst.temp);
        self.move_floats(true, floats);
        match inst.regs[LEFT] {
            Reg::NONE => self.asm.mov_imm(RSI, inst.new_cell().bytes.into()),
            size => self.asm.mov(true, RSI, Rm::Reg(size)),
        }
        self.asm.call_helper(ALLOCATE_HELPER);
        if inst.out != RAX {
            self.asm.mov(true, inst.out, Rm::Reg(RAX));
        }
        self.move_floats(false, floats);
        self.move_stack_pointer(bytes, inst.temp);
        general.iter_backwards().for_each(|reg| self.asm.pop(reg));
    }

    /// `spare` may be overwritten, with what it held when the stack grew.
    fn move_stack_pointer(&mut self, bytes: i32, spare: Reg) {
        match bytes {
            0 => {}
            -8 => self.asm.push(spare),
            8 => self.asm.pop(spare),
            _ => self.asm.lea(true, RSP, Rm::at(RSP, bytes)),
        }
    }

    /// Moves whole registers to or from the top of the stack.
    fn move_floats(&mut self, is_store: bool, regs: RegSet) {
        for (reg, offset) in regs.iter().zip((0..).step_by(16)) {
            self.move_vector(is_store, reg, Rm::at(RSP, offset));
        }
    }
}
