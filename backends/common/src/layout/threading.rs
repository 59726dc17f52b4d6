//! Jump threading, after allocation: no register moves on the way, so any edge can be shortened.
//!
//! A block that would only jump is skipped. So is a test of a register that the jump has just set to a constant: that
//! is how short-circuit conditions arrive, and every `goto` of a function that was compiled to a dispatch loop. The few
//! instructions before such a test are repeated at the jump.

use shoreline_ir_core::{BlockId, Table};

use crate::allocate::{Allocation, Move, Place};
use crate::lir::{Lir, SiteId};
use crate::registers::Reg;
use crate::{Allocated, Instruction, Role, Target};

/// How many empty blocks may lie between a jump and the test that it decides.
const MAX_STEPS: usize = 3;
/// The most instructions and moves that a block may have to be emitted more than once.
const MAX_REPEATED: usize = 8;

#[derive(Clone, Copy)]
pub struct Thread {
    /// Where the block's `Goto` leads.
    pub successor: BlockId,
    /// A block to repeat on the way there, up to its test.
    pub repeated: BlockId,
    /// A register that the `Goto` need not set, since only the skipped test read it.
    pub unread: Reg,
    /// The block that a jump to this one goes to: itself, unless it is skipped.
    pub target: BlockId,
    /// Whether a jump arrives here past the test in its predecessor.
    pub is_shortcut_target: bool,
    /// Whether the block does nothing but trap. Jumps to it go to the function's one stub for that trap.
    pub only_traps: bool,
    is_resolved: bool,
}

#[derive(Default)]
pub struct Threading {
    pub blocks: Table<BlockId, Thread>,
    path: Vec<BlockId>,
}

/// Where a jump is sure to go after the test that it decides. The fields are those of [`Thread`].
struct Shortcut {
    successor: BlockId,
    repeated: BlockId,
    unread: Reg,
}

impl Threading {
    pub(super) fn analyse<T: Target>(&mut self, allocated: &Allocated<'_, T>) {
        let Allocated { function, lir, allocation } = *allocated;
        let scheduled = function.scheduled;
        self.blocks.clear();
        self.blocks.extend(scheduled.blocks().map(|target| Thread {
            successor: BlockId::NONE,
            repeated: BlockId::NONE,
            unread: Reg::NONE,
            target,
            is_shortcut_target: false,
            only_traps: false,
            is_resolved: true,
        }));
        for ((block, body), flow) in scheduled.blocks().zip(lir.blocks.iter()).zip(function.flow.blocks.iter()) {
            let insts = body.insts.range();
            let mut successor: BlockId = flow.join;
            if successor == BlockId::NONE {
                let role: Role = lir.insts[insts.end - 1].role();
                if role != Role::Goto {
                    self.blocks[block].only_traps = role == Role::Trap && insts.len() == 1 && block != BlockId(0);
                    continue;
                }
                successor = scheduled.successors(block)[0];
            }
            let moves: &[Move] = allocation.moves_before(insts.end - 1);
            if moves.iter().any(|step| matches!(step, Move::Copy { from: Place::Constant(_), .. }))
                && let Some(shortcut) = allocated.shortcut(moves, successor)
            {
                successor = shortcut.successor;
                self.blocks[block].repeated = shortcut.repeated;
                self.blocks[block].unread = shortcut.unread;
                self.blocks[successor].is_shortcut_target = true;
            }
            let thread = &mut self.blocks[block];
            thread.successor = successor;
            let is_empty = insts.len() == 1
                && thread.repeated == BlockId::NONE
                && moves.len() == usize::from(thread.unread.is_some());
            thread.is_resolved = !is_empty || block == BlockId(0) || flow.header == block;
        }
        for block in scheduled.blocks().rev() {
            if !self.blocks[block].is_resolved {
                self.resolve(block);
            }
        }
    }

    /// Follows a chain of empty blocks. If it runs into itself, the block where it does so stays, as an endless loop.
    #[inline]
    fn resolve(&mut self, mut block: BlockId) {
        while !std::mem::replace(&mut self.blocks[block].is_resolved, true) {
            self.path.push(block);
            block = self.blocks[block].successor;
        }
        let target = self.blocks[block].target;
        while let Some(skipped) = self.path.pop() {
            self.blocks[skipped].target = target;
        }
    }
}

/// Whether `block` is short, and has no exit or call whose tables would have to be repeated with it.
pub fn is_repeatable<T: Target>(lir: &Lir<T>, allocation: &Allocation, block: BlockId) -> bool {
    let insts = lir.blocks[block].insts.range();
    insts.len() <= MAX_REPEATED
        && insts.clone().map(|position| 1 + allocation.moves_before(position).len()).sum::<usize>() <= MAX_REPEATED
        && lir.insts[insts].iter().all(|inst| inst.site == SiteId::NONE)
}

impl<T: Target> Allocated<'_, T> {
    fn is_only_terminator(&self, block: BlockId) -> bool {
        let insts = self.lir.blocks[block].insts.range();
        insts.len() == 1 && self.allocation.moves_before(insts.start).is_empty()
    }

    /// Whether anything before the terminator of `block` writes `reg`.
    fn overwrites(&self, block: BlockId, reg: Reg) -> bool {
        let insts = self.lir.blocks[block].insts.range();
        let mut moves = insts.clone().flat_map(|position| self.allocation.moves_before(position));
        moves.any(|step| step.writes(Place::Reg(reg)))
            || (self.lir.insts[insts.start..insts.end - 1].iter())
                .any(|inst| inst.out == reg || inst.temp == reg || inst.destroyed().contains(reg))
    }

    /// The shortcut of a jump to `block` after `moves`.
    #[inline(never)]
    fn shortcut(&self, moves: &[Move], mut block: BlockId) -> Option<Shortcut> {
        for _ in 0..MAX_STEPS {
            if self.lir.terminator(block).role() != Role::Goto || !self.is_only_terminator(block) {
                break;
            }
            block = self.function.scheduled.successors(block)[0];
        }
        let test: &T::Inst = self.lir.terminator(block);
        let slot: usize = test.deciding_operand()?;
        let tested = Place::Reg(test.regs[slot]);
        let last_write: usize = moves.iter().rposition(|step| step.writes(tested))?;
        let Move::Copy { from: Place::Constant(value), .. } = moves[last_write] else { return None };
        if !is_repeatable(self.lir, self.allocation, block) || self.overwrites(block, test.regs[slot]) {
            return None;
        }
        let taken: usize = test.successor_for(self.function.scheduled.code.constant(value)?, self.function.unit);
        let is_bare: bool = self.is_only_terminator(block);
        // The emitter leaves out every move to an unread register, so none may serve another move.
        let is_unread: bool = is_bare
            && test.kills.contains(slot)
            && !moves[..last_write].iter().any(|step| step.writes(tested))
            && !moves[last_write..].iter().any(|step| step.reads(tested));
        Some(Shortcut {
            successor: self.function.scheduled.successors(block)[taken],
            repeated: if is_bare { BlockId::NONE } else { block },
            unread: if is_unread { test.regs[slot] } else { Reg::NONE },
        })
    }
}
