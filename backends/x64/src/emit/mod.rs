//! Emission: allocated LIR to machine code.

mod allocation;
mod buffer;
mod bytes;
mod control;
mod encode;
mod exceptions;
mod exits;
mod float;
mod frame;
mod glue;
mod integer;
mod moves;
mod references;
mod tail_calls;
mod vector;

use std::collections::HashMap;

use buffer::{Buffer, Label, Mark};
use dynasmrt::{DynasmApi, dynasm};
pub(crate) use encode::Code;
use encode::Rm;
use exits::Stub;
use frame::Frame;
pub use glue::{entry_glue, host_call_glue};
use integer::Flags;
use shoreline_backend_common::layout::Layout;
use shoreline_backend_common::{Allocated, Function};
use shoreline_ir_core::compiled::{DeoptExit, Purpose};
use shoreline_ir_core::{BlockId, CompiledCode, TrapCode, Value};

use crate::lir::{BASE, INDEX, Inst, LEFT, Lir, MAX_SCALE, Op, RIGHT};
use crate::registers::{RSP, Reg};
use crate::{Options, X64};
use shoreline_backend_common::allocate::{Allocation, Move, Place};

/// The emitter's buffers, kept between functions.
#[derive(Default)]
pub struct Emission {
    buffer: Buffer,
    data: Data,
    stubs: Vec<(Label, Stub)>,
    stack: Vec<Value>,
}

/// Something that follows a function's instructions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Datum {
    Constant(u64),
    Vector([u8; 16]),
    /// The jump table of the switch that ends this block.
    Table(BlockId),
}

#[derive(Default)]
struct Data {
    in_order: Vec<(Label, Datum)>,
    labels: HashMap<Datum, Label>,
}

struct Emitter<'a> {
    function: Function<'a>,
    lir: &'a Lir,
    allocation: &'a Allocation,
    options: &'a Options,
    layout: &'a Layout,
    asm: &'a mut Buffer,
    data: &'a mut Data,
    stubs: &'a mut Vec<(Label, Stub)>,
    stack: &'a mut Vec<Value>,
    frame: Frame,
    traps: [Label; TrapCode::ALL.len()],
    exits: Vec<DeoptExit>,
    /// What the flags hold, and the offset up to which nothing has changed that.
    flags: (Flags, u32),
    /// The block being emitted, and the label of the one that comes next.
    block: BlockId,
    next: Label,
    /// Of the innermost loop around the latest block.
    header: BlockId,
    /// False after a repeated header, whose successors are also reached from the original.
    keeps_flags: bool,
    /// Whether to say what each instruction is for.
    explains: bool,
}

impl Emission {
    pub fn emit(&mut self, allocated: &Allocated<'_, X64>, layout: &Layout, options: &Options) -> CompiledCode {
        let Allocated { function, lir, allocation } = *allocated;
        let Emission { buffer, data, stubs, stack } = self;
        // A block's label has its number.
        buffer.reserve_labels(lir.blocks.len());
        let mut emitter = Emitter {
            function,
            lir,
            allocation,
            options,
            layout,
            asm: buffer,
            data,
            stubs,
            stack,
            frame: Frame::new(function.unit.convention, lir, allocation),
            traps: [Label::NONE; TrapCode::ALL.len()],
            exits: Vec::new(),
            flags: (Flags::Unknown, 0),
            block: BlockId(0),
            next: Label::NONE,
            header: BlockId::NONE,
            keeps_flags: false,
            explains: lir.selected_for.is_some(),
        };
        emitter.prologue();
        for (index, &block) in layout.order.iter().enumerate() {
            emitter.start_block(index);
            emitter.next = layout.order.get(index + 1).map_or(Label::NONE, |next| Label(next.0));
            emitter.body(block);
        }
        emitter.asm.end_loop();
        emitter.stubs();
        emitter.trap_stubs();
        emitter.data();
        let (frame, shared_states, deopt_exits) = (emitter.frame.layout(lir), emitter.shared_states(), emitter.exits);
        CompiledCode { deopt_exits, shared_states, frame, ..buffer.finish() }
    }
}

impl Emitter<'_> {
    fn start_block(&mut self, index: usize) {
        let (block, flow) = (self.layout.order[index], &self.function.flow.blocks);
        let header = flow[block].header;
        if std::mem::replace(&mut self.header, header) != header {
            self.asm.end_loop();
            if header != BlockId::NONE
                && !flow[block].is_cold
                && !flow[header].has_inner_loop
                && flow[header].frequency >= 1.0
            {
                self.explain(Purpose::Function);
                self.asm.start_loop();
            }
        }
        self.asm.bind(Label(block.0));
        self.explain(Purpose::Block(block));
        let follows_predecessor = || self.keeps_flags && self.function.scheduled.predecessors(block) == [self.block];
        if self.flags.1 == self.asm.offset()
            && (!follows_predecessor() || self.layout.threads.blocks[block].is_shortcut_target)
        {
            self.flags.0 = Flags::Unknown;
        }
        self.keeps_flags = true;
    }

    #[inline]
    fn explain(&mut self, purpose: Purpose) {
        if self.explains {
            self.asm.explain(purpose);
        }
    }

    /// Says that the next bytes are for the operation that the instruction at `position` was selected for.
    #[cold]
    fn explain_instruction(&mut self, position: usize) {
        if let Some(values) = &self.lir.selected_for {
            let value: Value = values[position];
            self.asm.explain(if value == Value::NONE { Purpose::Function } else { Purpose::Operation(value) });
        }
    }

    fn body(&mut self, block: BlockId) {
        self.block = block;
        self.instructions(block, true);
    }

    /// Everything in `block` but its terminator.
    fn lead_up(&mut self, block: BlockId) {
        self.instructions(block, false);
    }

    fn instructions(&mut self, block: BlockId, with_terminator: bool) {
        let positions = self.lir.blocks[block].insts.range();
        let last: usize = positions.end - 1;
        for position in positions {
            let moves: &[Move] = self.allocation.moves_before(position);
            if !moves.is_empty() {
                let unread: Reg = if position == last { self.layout.threads.blocks[block].unread } else { Reg::NONE };
                self.steps(moves, unread);
            }
            if position < last || with_terminator {
                self.instruction(position, &self.lir.insts[position]);
            }
        }
    }

    /// Makes `moves`, but for those to `unread`.
    #[inline(never)]
    fn steps(&mut self, moves: &[Move], unread: Reg) {
        for &step in moves {
            if !matches!(step, Move::Copy { to: Place::Reg(to), .. } if to == unread) {
                self.explain(Purpose::Copies);
                self.step(step);
            }
        }
    }

    #[inline(always)]
    fn instruction(&mut self, position: usize, inst: &Inst) {
        if self.explains {
            self.explain_instruction(position);
        }
        match inst.op {
            Op::Parameter | Op::StackParameter => self.parameter(inst),
            Op::Load => self.load(inst),
            Op::Store => self.store(inst),
            Op::Modify(alu) => self.modify(inst, alu),
            Op::Alu(alu) => self.alu(inst, alu),
            Op::Lea => self.asm.lea(inst.wide, inst.out, address(inst)),
            Op::Mul => self.multiply(inst),
            Op::MulHigh { signed } => self.multiply_high(inst, signed),
            Op::Divide { signed } => self.divide(inst, signed),
            Op::Neg | Op::Not => self.negate(inst),
            Op::AndNot => self.and_not(inst),
            Op::Shift(shift) => self.shift(inst, shift),
            Op::FreeShift(shift) => self.free_shift(inst, shift),
            Op::Clz | Op::Ctz | Op::Popcnt => self.count_bits(inst),
            Op::Set => self.set(inst),
            Op::Select => self.select(inst),

            Op::FloatBinary(op) => self.float_binary(inst, op),
            Op::FloatUnary(op) => self.float_unary(inst, op),
            Op::Round(mode) => self.round(inst, mode),
            Op::MinMax { is_max } => self.min_max(inst, is_max),
            Op::Abs | Op::FloatNeg | Op::CopySign => self.change_sign(inst),
            Op::ToFloat => self.convert_to_float(inst),
            Op::Truncate => self.truncate(inst),
            Op::ToInt32 => self.truncate_to_int32(inst),
            Op::MoveBits => self.move_bits(inst.wide, inst.out, inst.regs[LEFT]),
            Op::Packed(sse) => self.packed(inst, sse),

            Op::Call(callee, flags) => self.call(position, callee, flags),
            Op::Allocate => self.allocate(position),
            Op::TrapIf(code) => {
                let trap = self.trap(code);
                self.test(inst);
                self.asm.jump_if(inst.cond, trap);
            }
            Op::NullCheck(code) => self.null_check(inst, code),
            Op::DeoptIf | Op::Checked(_) | Op::CheckedMul | Op::Deopt => self.check(position),
            Op::Goto => self.goto(),
            Op::Branch => self.branch(inst),
            Op::Switch => self.switch(inst),
            Op::Return(result) => self.return_(inst, result),
            Op::Catch => self.catch(position),
            Op::Throw => self.throw(inst),
            Op::TailCall(callee) => self.tail_call(inst, callee),
            Op::Trap(code) => self.trap_here(code),
        }
    }

    #[inline]
    fn place(&self, inst: &Inst, slot: usize) -> Place {
        self.allocation.place(self.lir, inst.uses[slot], inst.regs[slot])
    }

    /// A place as an operand. A constant is read from the pool.
    #[inline]
    fn rm(&mut self, place: Place) -> Rm {
        match place {
            Place::Reg(reg) => Rm::Reg(reg),
            Place::Stack(word) => Rm::at(RSP, word as i32 * 8),
            Place::Constant(value) => self.constant_operand(value),
        }
    }

    fn constant_operand(&mut self, value: Value) -> Rm {
        match self.lir.vector_constant(self.function, value) {
            Some(bits) => Rm::Label(self.datum(Datum::Vector(bits.to_le_bytes()))),
            None => self.pooled(self.bits(value)),
        }
    }

    #[inline(always)]
    fn source(&mut self, inst: &Inst) -> Rm {
        if inst.regs[RIGHT].is_some() {
            Rm::Reg(inst.regs[RIGHT])
        } else if inst.uses[RIGHT] == Value::NONE {
            self.memory(inst)
        } else {
            self.source_at_home(inst)
        }
    }

    #[inline(never)]
    fn source_at_home(&mut self, inst: &Inst) -> Rm {
        self.rm(self.place(inst, RIGHT))
    }

    /// The address of an access.
    #[inline(always)]
    fn memory(&mut self, inst: &Inst) -> Rm {
        if inst.temp.is_some() { self.memory_through_temporary(inst) } else { address(inst) }
    }

    /// The temporary takes an offset that is too large for a displacement, or half the stride of an array of vectors.
    #[cold]
    fn memory_through_temporary(&mut self, inst: &Inst) -> Rm {
        if inst.scale > MAX_SCALE {
            self.asm.lea(true, inst.temp, Rm::indexed(inst.regs[INDEX], inst.regs[INDEX], 0));
            return Rm::Memory { base: inst.regs[BASE], index: inst.temp, scale: MAX_SCALE, disp: inst.disp };
        }
        self.asm.mov_imm(inst.temp, u64::from(inst.disp as u32));
        self.asm.lea(true, inst.temp, Rm::indexed(inst.temp, inst.regs[INDEX], 0));
        Rm::indexed(inst.regs[BASE], inst.temp, 0)
    }

    #[inline]
    fn bits(&self, constant: Value) -> u64 {
        self.function.scheduled.code.constant(constant).expect("only constants have no place")
    }

    fn pooled(&mut self, bits: u64) -> Rm {
        Rm::Label(self.datum(Datum::Constant(bits)))
    }

    fn datum(&mut self, datum: Datum) -> Label {
        *self.data.labels.entry(datum).or_insert_with(|| {
            let label = self.asm.new_label();
            self.data.in_order.push((label, datum));
            label
        })
    }

    /// The function's one stub for a kind of trap.
    #[inline(never)]
    fn trap(&mut self, code: TrapCode) -> Label {
        if self.traps[code as usize] == Label::NONE {
            self.traps[code as usize] = self.asm.new_label();
        }
        self.traps[code as usize]
    }

    fn trap_here(&mut self, code: TrapCode) {
        self.asm.mark(Mark::Trap(code));
        dynasm!(self.asm.ops; .arch x64; ud2);
    }

    fn trap_stubs(&mut self) {
        for index in 0..self.data.in_order.len() {
            if let (_, Datum::Table(block)) = self.data.in_order[index] {
                self.function.scheduled.successors(block).iter().for_each(|&successor| _ = self.target(successor));
            }
        }
        for (label, &code) in self.traps.into_iter().zip(TrapCode::ALL).filter(|&(label, _)| label != Label::NONE) {
            self.asm.bind(label);
            self.trap_here(code);
        }
    }

    fn data(&mut self) {
        self.asm.mark(Mark::Data);
        while let Some((label, datum)) = self.data.in_order.pop() {
            self.data.labels.remove(&datum);
            if let Datum::Vector(_) = datum {
                self.asm.align();
            }
            self.asm.bind(label);
            match datum {
                Datum::Constant(bits) => self.asm.ops.push_u64(bits),
                Datum::Vector(bytes) => self.asm.ops.extend(bytes),
                Datum::Table(block) => self.jump_table(label, block),
            }
        }
    }
}

#[inline]
fn address(inst: &Inst) -> Rm {
    let Inst { scale, disp, .. } = *inst;
    let (base, index): (Reg, Reg) = (inst.regs[BASE], inst.regs[INDEX]);
    if inst.wraps { Rm::Wrapping { base, index, scale, disp } } else { Rm::Memory { base, index, scale, disp } }
}
