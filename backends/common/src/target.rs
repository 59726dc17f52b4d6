//! What a processor's backend provides.

use std::fmt::Debug;
use std::ops::DerefMut;

use shoreline_ir_core::{CompiledCode, Convention, Unit};

use crate::layout::Layout;
use crate::lir::{Lir, Operands};
use crate::registers::{Reg, RegSet};
use crate::{Allocated, Function, Options};

/// A processor: its registers, and the stages before and after allocation. A value holds those stages' buffers.
pub trait Target: Default {
    type Inst: Instruction;
    /// The instruction-set extensions that code may use.
    type Features: Copy;
    /// What selection tells emission about the whole function.
    type Notes: Default;

    /// The two classes of registers.
    const GENERAL: RegSet;
    const FLOAT: RegSet;
    /// Never allocated, so that any instruction or move may destroy them.
    const SCRATCH: RegSet;

    /// The registers that a function of this convention may give to values.
    fn allocatable(convention: Convention) -> RegSet;

    /// The registers that a call of this convention leaves alone.
    fn preserved(convention: Convention) -> RegSet;

    /// Fills `lir`, which is empty but for its notes.
    fn select(&mut self, function: Function<'_>, features: Self::Features, lir: &mut Lir<Self>);

    fn emit(
        &mut self,
        allocated: &Allocated<'_, Self>,
        layout: &Layout,
        options: &Options<Self::Features>,
    ) -> CompiledCode;

    #[inline]
    fn class(is_float: bool) -> RegSet {
        if is_float { Self::FLOAT } else { Self::GENERAL }
    }

    /// Every register of each class that has one in `regs`.
    #[inline]
    fn classes_of(regs: RegSet) -> RegSet {
        let if_met = |class: RegSet| if (class & regs).is_empty() { RegSet::EMPTY } else { class };
        if_met(Self::GENERAL) | if_met(Self::FLOAT)
    }
}

/// The kinds of instruction that allocation and layout tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Ordinary,
    /// Defines a parameter in the fixed register in which it arrives. These come first in the function.
    Parameter,
    /// Has no operands but those of its site. The allocator's moves put the arguments in place.
    Call,
    /// Has no operands but its block's outgoing ones.
    Goto,
    /// Chooses between two successors, and writes no register.
    Branch,
    Return,
    /// Traps unconditionally.
    Trap,
}

/// An operand that the instruction needs in one register, and copies there itself if it is elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedOperand {
    pub slot: usize,
    pub reg: Reg,
    /// Whether the instruction only reads the register, so that nothing but the copy destroys it.
    pub is_only_read: bool,
}

/// A target's instruction: its [`Operands`], and the constraints that follow from its operation.
pub trait Instruction: Copy + Debug + DerefMut<Target = Operands> {
    fn role(&self) -> Role;

    /// The registers that it may destroy besides its result and temporaries. No operand but the fixed one may be there.
    fn clobbers(&self) -> RegSet;

    fn fixed_operand(&self) -> Option<FixedOperand>;

    /// A quick test that holds of every instruction with clobbers or a fixed operand, and so of every call.
    fn is_constrained(&self) -> bool;

    /// Whether this instruction, whose result is tied, can write any register without a copy when all its operands are
    /// in registers.
    fn has_untied_form(&self) -> bool;

    /// Whether its deoptimisation exit can restore the left operand from the result. The result may then overwrite that
    /// operand even if the frame state names it.
    fn can_be_undone(&self) -> bool;

    /// Whether operand `slot`, which may be read from its home, may be when it is a constant too.
    fn accepts_constant(&self, slot: usize) -> bool;

    /// For a terminator whose choice of successor depends on one operand alone, that operand.
    fn deciding_operand(&self) -> Option<usize>;

    /// The number of the successor that it takes when its deciding operand is `bits`.
    fn successor_for(&self, bits: u64, unit: &Unit) -> usize;

    /// The registers among its clobbers that it does destroy, now that its operands have their places.
    #[inline]
    fn destroyed(&self) -> RegSet {
        match self.fixed_operand() {
            Some(FixedOperand { slot, reg, is_only_read: true }) if self.regs[slot] == reg => {
                self.clobbers() - RegSet::only(reg)
            }
            Some(_) | None => self.clobbers(),
        }
    }
}
