//! Register allocation: what an allocator must deliver, and the parts that allocators share.

mod backtracking;
mod check;
mod count;
mod kept;
mod linear_scan;
mod live_sets;
mod liveness;
mod parallel_copy;

pub use backtracking::Regalloc2;
pub(crate) use check::check;
pub(crate) use count::count;
pub use linear_scan::LinearScan;
use shoreline_ir_core::{Table, Type, Value, VerifyError};

use crate::lir::{Home, Lir};
use crate::registers::{Argument, Reg, RegSet};
use crate::{Function, Target};

/// A register allocator. A value holds its buffers.
pub trait Allocator {
    /// Overwrites `allocation`, and writes into `lir`:
    ///
    /// - the register of every operand, result and temporary, and of every operand of a site;
    /// - for each site that is not a call's, the registers that are live across it;
    /// - for each terminator, the operands whose registers no successor reads.
    fn allocate<T: Target>(
        &mut self,
        function: Function<'_>,
        lir: &mut Lir<T>,
        allocation: &mut Allocation,
    ) -> Result<(), VerifyError>;
}

/// Where a value is, once slots are assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    Reg(Reg),
    /// The number of a word above the stack pointer: an outgoing argument or a spill slot. A vector also takes the next.
    Stack(u32),
    Constant(Value),
}

impl Place {
    /// Empty unless it is a register.
    #[inline]
    pub fn registers(self) -> RegSet {
        match self {
            Place::Reg(reg) => RegSet::only(reg),
            Place::Stack(_) | Place::Constant(_) => RegSet::EMPTY,
        }
    }
}

impl From<Argument> for Place {
    #[inline]
    fn from(argument: Argument) -> Place {
        match argument {
            Argument::Reg(reg) => Place::Reg(reg),
            Argument::Stack(word) => Place::Stack(word),
        }
    }
}

/// How much of a place a move must carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// Only the low half of a word matters.
    Half,
    Word,
    /// Two words.
    Vector,
}

impl Size {
    #[inline]
    pub fn of(ty: Type) -> Size {
        match ty {
            Type::I32 => Size::Half,
            Type::Void | Type::I64 | Type::F32 | Type::F64 | Type::Tagged | Type::Ref => Size::Word,
            Type::V128 => Size::Vector,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Copy {
        to: Place,
        from: Place,
        size: Size,
    },
    /// Exchanges at least a whole word.
    Swap(Place, Place, Size),
}

impl Move {
    #[inline]
    pub fn reads(self, place: Place) -> bool {
        match self {
            Move::Copy { from, .. } => from == place,
            Move::Swap(a, b, _) => a == place || b == place,
        }
    }

    #[inline]
    pub fn writes(self, place: Place) -> bool {
        match self {
            Move::Copy { to, .. } => to == place,
            Move::Swap(a, b, _) => a == place || b == place,
        }
    }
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
    /// Whether the operands of labels say where their phis are. Only the checker asks.
    pub locates_phis: bool,
}

impl Allocation {
    #[inline]
    pub fn moves_before(&self, inst: usize) -> &[Move] {
        let (end, start): (u32, u32) = (self.move_starts[inst + 1], self.move_starts[inst]);
        if start == end { &[] } else { &self.moves[start as usize..end as usize] }
    }

    /// The place of an operand that was given `reg`, which may be none.
    #[inline]
    pub fn place<T: Target>(&self, lir: &Lir<T>, value: Value, reg: Reg) -> Place {
        match lir.homes[value] {
            _ if reg.is_some() => Place::Reg(reg),
            Home::Constant => Place::Constant(value),
            Home::Slot | Home::Pinned(_) => Place::Stack(self.slots[value]),
        }
    }
}
