//! Linear scan on SSA form.
//!
//! The scan walks the blocks in order and knows what each register holds. It splits a value's interval wherever it
//! takes the register away, and gives it another at its next use. A block starts from the registers of its
//! predecessors rather than of the block before it, so lifetime holes need no list of inactive intervals, and an edge
//! costs time in proportion to the registers and phis, not to the live values.
//!
//! 1. [`super::liveness`]: where values die, how often they are used, and which registers they would like.
//! 2. [`scan`], with [`joins`] at merges and loop headers: a register for every operand, and the transfers between.
//!    Which register to give and which to take away is decided in [`choice`].
//! 3. [`slots`]: whether each spilled value is stored where it is defined or where it is evicted, and in which slot.
//! 4. [`resolve`]: the transfers as a sequence of moves.

mod choice;
mod joins;
mod resolve;
mod scan;
mod slots;

use shoreline_ir_core::{BlockId, Table, Value, VerifyError};

use super::liveness::Liveness;
use super::parallel_copy::ParallelCopy;
use super::{Allocation, Allocator};
use crate::lir::{Lir, Span};
use crate::registers::{Reg, RegSet};
use crate::{Function, Target};

/// A value in a register, or in its home if there is none.
#[derive(Clone, Copy, Debug)]
struct Located {
    value: Value,
    reg: Reg,
}

/// A copy that the scan asks for, before slots are known. The two values differ only for a phi and its input.
#[derive(Clone, Copy, Debug)]
struct Transfer {
    to: Located,
    from: Located,
}

impl Transfer {
    #[inline]
    fn of(value: Value, to: Reg, from: Reg) -> Transfer {
        Transfer { to: Located { value, reg: to }, from: Located { value, reg: from } }
    }
}

/// Moves before the instruction at `position`.
#[derive(Clone, Copy, Debug)]
struct Insertion {
    position: u32,
    /// `None` for passing the arguments of a call.
    transfer: Option<Transfer>,
}

/// The parallel copy before a block's `Goto`.
#[derive(Clone, Copy, Debug, Default)]
struct Edge {
    /// A part of [`Transfers::on_edges`].
    transfers: Span,
    /// Registers that the function may write, and in which the target expects nothing. For a fork, which has no transfers,
    /// all those in which no successor does.
    unused: RegSet,
    /// For a fork, whether any of its bare successors has transfers.
    has_busy_successor: bool,
}

/// What the scan decided.
#[derive(Default)]
struct Transfers {
    /// To be made one after the other.
    within_blocks: Vec<Insertion>,
    on_edges: Vec<Transfer>,
    edges: Table<BlockId, Edge>,
    /// The values that need a slot. Once they have them, in order of definition.
    spilled: Vec<Value>,
    /// Scratch for [`resolve`].
    stores: Vec<(u32, Value)>,
}

#[derive(Default)]
pub struct LinearScan {
    liveness: Liveness,
    joins: joins::Joins,
    transfers: Transfers,
    slots: slots::Slots,
    copy: ParallelCopy,
}

impl Allocator for LinearScan {
    fn allocate<T: Target>(
        &mut self,
        function: Function<'_>,
        lir: &mut Lir<T>,
        allocation: &mut Allocation,
    ) -> Result<(), VerifyError> {
        let LinearScan { liveness, joins, transfers, slots, copy } = self;
        liveness.analyse(function, lir);
        allocation.written = scan::scan(function, lir, liveness, joins, transfers);
        allocation.locates_phis = true;
        slots.assign(function, lir, liveness, &mut transfers.spilled, allocation);
        resolve::resolve(function, lir, &liveness.values, transfers, copy, allocation);
        Ok(())
    }
}
