//! What the allocators and the layout must know of each instruction.

use shoreline_backend_common::{FixedOperand, Instruction, Role};
use shoreline_ir_core::{Unit, Value, Width};

use crate::lir::{Alu, Cond, INDEX, Inst, LEFT, Op, RIGHT, Test};
use crate::registers::{self, FLOAT, GENERAL, RAX, RCX, RDX, RegSet};

impl Instruction for Inst {
    #[inline]
    fn role(&self) -> Role {
        match self.op {
            Op::Parameter => Role::Parameter,
            Op::Call(..) | Op::TailCall(_) => Role::Call,
            Op::Goto => Role::Goto,
            Op::Branch => Role::Branch,
            Op::Return(_) => Role::Return,
            Op::Trap(_) => Role::Trap,
            _ => Role::Ordinary,
        }
    }

    #[inline]
    fn clobbers(&self) -> RegSet {
        match self.op {
            Op::Divide { .. } | Op::MulHigh { .. } => const { RegSet::of([RAX, RDX]) },
            Op::Shift(_) if !self.has_imm => const { RegSet::of([RCX]) },
            Op::Call(callee, _) | Op::TailCall(callee) => (GENERAL | FLOAT) - registers::preserved(callee.convention()),
            _ => RegSet::EMPTY,
        }
    }

    #[inline]
    fn fixed_operand(&self) -> Option<FixedOperand> {
        match self.op {
            Op::Divide { .. } | Op::MulHigh { .. } => Some(FixedOperand { slot: LEFT, reg: RAX, is_only_read: false }),
            Op::Shift(_) if !self.has_imm => Some(FixedOperand { slot: RIGHT, reg: RCX, is_only_read: true }),
            Op::Return(reg) if self.uses[RIGHT] != Value::NONE => {
                Some(FixedOperand { slot: RIGHT, reg, is_only_read: true })
            }
            _ => None,
        }
    }

    #[inline]
    fn is_constrained(&self) -> bool {
        let is_always: bool =
            matches!(self.op, Op::Divide { .. } | Op::MulHigh { .. } | Op::Call(..) | Op::TailCall(_) | Op::Return(_));
        is_always | (matches!(self.op, Op::Shift(_)) & !self.has_imm)
    }

    /// An addition becomes `lea`, unless it reads memory.
    #[inline]
    fn has_untied_form(&self) -> bool {
        matches!(self.op, Op::Alu(Alu::Add)) && (self.has_imm || self.uses[RIGHT] != Value::NONE)
    }

    #[inline]
    fn can_be_undone(&self) -> bool {
        matches!(self.op, Op::Checked(_))
    }

    /// No scalar instruction has room for both a reference to the constant pool and an immediate.
    #[inline]
    fn accepts_constant(&self, slot: usize) -> bool {
        slot != RIGHT || !self.has_imm || matches!(self.op, Op::Packed(_))
    }

    #[inline]
    fn deciding_operand(&self) -> Option<usize> {
        match self.op {
            Op::Branch if self.has_imm && self.test == Test::Compare => Some(RIGHT),
            Op::Switch => Some(INDEX),
            _ => None,
        }
    }

    fn successor_for(&self, bits: u64, unit: &Unit) -> usize {
        if self.op == Op::Switch {
            return unit.switch_table_at(self.switch_table()).successor(bits) as usize;
        }
        let left: i64 = if self.width == Width::U64 { bits as i64 } else { i64::from(bits as i32) };
        usize::from(!holds(self.cond, left, i64::from(self.imm())))
    }
}

fn holds(cond: Cond, left: i64, right: i64) -> bool {
    let is_negated: bool = cond.0 & 1 == 1;
    let unnegated: bool = match cond.negate_if(is_negated) {
        Cond::EQUAL => left == right,
        Cond::BELOW => (left as u64) < right as u64,
        Cond::BELOW_OR_EQUAL => left as u64 <= right as u64,
        Cond::LESS => left < right,
        Cond::LESS_OR_EQUAL => left <= right,
        other => unreachable!("{other:?} is no comparison of integers"),
    };
    unnegated != is_negated
}
