//! Register allocation: linear scan on SSA form.
//!
//! The scan walks the blocks in order and knows what each register holds. It splits a value's interval wherever it
//! takes the register away, and gives it another at its next use. A block starts from the registers of its
//! predecessors rather than of the block before it, so lifetime holes need no list of inactive intervals, and an edge
//! costs time in proportion to the registers and phis, not to the live values.
//!
//! 1. [`liveness`]: where values die, how often they are used, and which registers they would like.
//! 2. [`scan`], with [`joins`] at merges and loop headers: a register for every operand, and the transfers between.
//! 3. [`slots`]: whether each spilled value is stored where it is defined or where it is evicted, and in which slot.
//! 4. [`resolve`]: the transfers as a sequence of moves.
//! 5. [`check`], when verifying: a proof that every operand is where its instruction reads it.

pub mod check;
mod joins;
mod live_sets;
mod liveness;
mod parallel_copy;
mod resolve;
mod scan;
mod slots;

use shoreline_ir_core::{BlockId, Counter, Meter, Scheduled, Table, Unit, Value};

use crate::flow::Flow;
use crate::lir::{Home, Lir, Span};
use crate::registers::{Reg, RegSet};

/// Where a value is, once slots are assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    Reg(Reg),
    /// The number of a word above the stack pointer: an outgoing argument or a spill slot.
    Stack(u32),
    Constant(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Only the low half matters unless it is `wide`.
    Copy {
        to: Place,
        from: Place,
        wide: bool,
    },
    Swap(Place, Place),
}

/// What the allocator adds to the registers that it writes into the LIR.
#[derive(Default)]
pub struct Allocation {
    moves: Vec<Move>,
    /// For each instruction, where the moves before it start; and then where the last ones end.
    move_starts: Vec<u32>,
    /// The stack word of each spilled value.
    pub slots: Table<Value, u32>,
    /// Outgoing arguments and spill slots.
    pub stack_words: u32,
    /// Every register that the function or its callees may change.
    pub written: RegSet,
}

impl Allocation {
    #[inline]
    pub fn moves_before(&self, inst: usize) -> &[Move] {
        &self.moves[self.move_starts[inst] as usize..self.move_starts[inst + 1] as usize]
    }

    /// The place of an operand that was given `reg`, which may be none.
    #[inline]
    pub fn place(&self, lir: &Lir, value: Value, reg: Reg) -> Place {
        match lir.homes[value] {
            _ if reg.is_some() => Place::Reg(reg),
            Home::Constant => Place::Constant(value),
            _ => Place::Stack(self.slots[value]),
        }
    }

    fn count(&self, meter: &mut Meter) {
        for step in &self.moves {
            match *step {
                Move::Copy { from: Place::Constant(_), .. } => {}
                Move::Copy { to: Place::Stack(_), .. } => meter.count(Counter::Spills, 1),
                Move::Copy { from: Place::Stack(_), .. } => meter.count(Counter::Reloads, 1),
                _ => meter.count(Counter::Moves, 1),
            }
        }
    }
}

/// A copy that the scan asks for, before slots are known. A missing register stands for the value's home.
#[derive(Clone, Copy, Debug)]
struct Transfer {
    to: (Value, Reg),
    from: (Value, Reg),
}

/// What the scan decided.
#[derive(Default)]
struct Transfers {
    /// One after the other, each before the instruction with this number.
    within_blocks: Vec<(u32, Transfer)>,
    on_edges: Vec<Transfer>,
    /// For each block, its part of `on_edges`: a parallel copy before its `Goto`.
    edges: Table<BlockId, Span>,
    /// The values that need a slot.
    spilled: Vec<Value>,
}

/// What every stage reads.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub scheduled: &'a Scheduled,
    pub unit: &'a Unit,
    pub flow: &'a Flow,
}

#[derive(Default)]
pub struct Allocator {
    liveness: liveness::Liveness,
    joins: joins::Joins,
    transfers: Transfers,
    slots: slots::Slots,
    copy: parallel_copy::ParallelCopy,
}

impl Allocator {
    pub fn allocate(&mut self, function: Function<'_>, lir: &mut Lir, allocation: &mut Allocation, meter: &mut Meter) {
        let Allocator { liveness, joins, transfers, slots, copy } = self;
        liveness.analyse(function, lir);
        allocation.written = scan::scan(function, lir, liveness, joins, transfers);
        slots.assign(function, lir, liveness, &mut transfers.spilled, allocation);
        resolve::resolve(function, lir, &liveness.values, transfers, copy, allocation);
        if meter.options().count {
            allocation.count(meter);
        }
    }
}
