//! Jump threading, after allocation: no register moves on the way, so any edge can be shortened.
//!
//! A block that would only jump is skipped. So is a test of a register that the jump has just set to a constant: that
//! is how short-circuit conditions arrive, and every `goto` of a function that was compiled to a dispatch loop. The few
//! instructions before such a test are repeated at the jump.

use shoreline_ir_core::{BlockId, Table, Width};

use crate::allocate::{Allocation, Function, Move, Place};
use crate::lir::{Cond, INDEX, Inst, Lir, Op, RIGHT, Test};
use crate::registers::Reg;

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
    is_resolved: bool,
}

#[derive(Default)]
pub struct Threading {
    pub blocks: Table<BlockId, Thread>,
    path: Vec<BlockId>,
}

#[derive(Clone, Copy)]
struct Program<'a> {
    function: Function<'a>,
    lir: &'a Lir,
    allocation: &'a Allocation,
}

impl Threading {
    pub fn analyse(&mut self, function: Function<'_>, lir: &Lir, allocation: &Allocation) {
        let (program, scheduled) = (Program { function, lir, allocation }, function.scheduled);
        self.blocks.clear();
        self.blocks.extend(scheduled.blocks().map(|target| Thread {
            successor: BlockId::NONE,
            repeated: BlockId::NONE,
            unread: Reg::NONE,
            target,
            is_shortcut_target: false,
            is_resolved: true,
        }));
        for block in scheduled.blocks() {
            let insts = lir.blocks[block].insts.range();
            if lir.insts[insts.end - 1].op != Op::Goto {
                continue;
            }
            let (moves, mut successor) = (allocation.moves_before(insts.end - 1), scheduled.successors(block)[0]);
            if !moves.is_empty()
                && let Some(shortcut) = program.shortcut(moves, successor)
            {
                (successor, self.blocks[block].repeated, self.blocks[block].unread) = shortcut;
                self.blocks[successor].is_shortcut_target = true;
            }
            let thread = &mut self.blocks[block];
            thread.successor = successor;
            let is_empty = insts.len() == 1
                && thread.repeated == BlockId::NONE
                && moves.len() == usize::from(thread.unread.is_some());
            thread.is_resolved = !is_empty || block == BlockId(0) || function.flow.blocks[block].header == block;
        }
        scheduled.blocks().rev().for_each(|block| self.resolve(block));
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
pub fn is_repeatable(lir: &Lir, allocation: &Allocation, block: BlockId) -> bool {
    let insts = lir.blocks[block].insts.range();
    insts.len() <= MAX_REPEATED
        && insts.clone().map(|position| 1 + allocation.moves_before(position).len()).sum::<usize>() <= MAX_REPEATED
        && lir.insts[insts].iter().all(|inst| inst.site == Inst::NO_SITE)
}

impl Program<'_> {
    fn is_only_terminator(self, block: BlockId) -> bool {
        let insts = self.lir.blocks[block].insts.range();
        insts.len() == 1 && self.allocation.moves_before(insts.start).is_empty()
    }

    /// Whether anything before the terminator of `block` writes `reg`.
    fn overwrites(self, block: BlockId, reg: Reg) -> bool {
        let insts = self.lir.blocks[block].insts.range();
        let moves_into = |step: &Move| match *step {
            Move::Copy { to, .. } => to == Place::Reg(reg),
            Move::Swap(a, b) => [a, b].contains(&Place::Reg(reg)),
        };
        insts.clone().any(|position| self.allocation.moves_before(position).iter().any(moves_into))
            || (self.lir.insts[insts.start..insts.end - 1].iter())
                .any(|inst| inst.out == reg || inst.temp == reg || inst.clobbers().0.contains(reg))
    }

    /// Where a jump to `block` after `moves` is sure to go next: the `successor`, `repeated` and `unread` of its thread.
    fn shortcut(self, moves: &[Move], mut block: BlockId) -> Option<(BlockId, BlockId, Reg)> {
        for _ in 0..=MAX_STEPS {
            let (successors, is_bare) = (self.function.scheduled.successors(block), self.is_only_terminator(block));
            let inst = &self.lir.insts[self.lir.blocks[block].insts.end as usize - 1];
            let slot = match inst.op {
                Op::Goto if is_bare => {
                    block = successors[0];
                    continue;
                }
                Op::Branch if inst.has_imm && inst.test == Test::Compare => RIGHT,
                Op::Switch => INDEX,
                _ => return None,
            };
            let bits = moves.iter().find_map(|&step| match step {
                Move::Copy { to, from: Place::Constant(value), .. } if to == Place::Reg(inst.regs[slot]) => {
                    self.function.scheduled.code.constant(value)
                }
                _ => None,
            })?;
            if !is_repeatable(self.lir, self.allocation, block) || self.overwrites(block, inst.regs[slot]) {
                return None;
            }
            let successor = match inst.op {
                Op::Switch => self.function.unit.switch_tables[inst.imm as usize].successor(bits),
                _ => u32::from(!holds(inst, bits)),
            };
            let unread = if is_bare && inst.kills >> slot & 1 == 1 { inst.regs[slot] } else { Reg::NONE };
            return Some((successors[successor as usize], if is_bare { BlockId::NONE } else { block }, unread));
        }
        None
    }
}

/// Whether the comparison of `bits` with the instruction's immediate meets its condition.
fn holds(inst: &Inst, bits: u64) -> bool {
    let (left, right) =
        (if inst.width == Width::U64 { bits as i64 } else { i64::from(bits as i32) }, i64::from(inst.imm));
    let is_negated = inst.cond.0 & 1 == 1;
    is_negated
        != match inst.cond.negate_if(is_negated) {
            Cond::EQUAL => left == right,
            Cond::BELOW => (left as u64) < right as u64,
            Cond::BELOW_OR_EQUAL => left as u64 <= right as u64,
            Cond::LESS => left < right,
            _ => left <= right,
        }
}
