//! Cranelift's allocator, regalloc2, behind the same LIR: the check that no finding hangs on an allocator of our own.
//!
//! 1. [`commute`]: which operand a two-address instruction overwrites. The linear scan decides that as it goes, and
//!    regalloc2 expects its caller to have.
//! 2. [`input`]: the LIR as regalloc2's instructions, operands and constraints.
//! 3. regalloc2's backtracking allocator.
//! 4. [`output`]: its allocations and edits as registers, slots and moves.
//! 5. [`live_registers`]: what slow paths must save and jump threading may drop, which regalloc2 does not report.

mod commute;
mod input;
mod live_registers;
mod output;

use regalloc2::{Ctx, MachineEnv, PReg, PRegSet, RegAllocError, RegClass, RegallocOptions};
use shoreline_ir_core::{Convention, VerifyError};

use super::liveness::Liveness;
use super::parallel_copy::ParallelCopy;
use super::{Allocation, Allocator};
use crate::lir::Lir;
use crate::registers::{Reg, RegSet};
use crate::{Function, Target};

#[derive(Default)]
pub struct Regalloc2 {
    liveness: Liveness,
    input: input::Input,
    context: Ctx,
    copy: ParallelCopy,
    live_registers: live_registers::LiveRegisters,
}

impl Allocator for Regalloc2 {
    fn allocate<T: Target>(
        &mut self,
        function: Function<'_>,
        lir: &mut Lir<T>,
        allocation: &mut Allocation,
    ) -> Result<(), VerifyError> {
        let Regalloc2 { liveness, input, context, copy, live_registers } = self;
        liveness.analyse(function, lir);
        commute::commute(lir, liveness);
        input.describe(function, lir);
        let machine: MachineEnv = machine::<T>(function.unit.convention);
        let options = RegallocOptions { validate_ssa: cfg!(debug_assertions), ..RegallocOptions::default() };
        if let Err(error) = regalloc2::run_with_ctx(input, &machine, &options, context) {
            // A run that ends early leaves its context unfit for another.
            *context = Ctx::default();
            return Err(VerifyError(match error {
                RegAllocError::TooManyOperands => {
                    "regalloc2 takes at most 65,536 operands, with those of a frame state, in one instruction".into()
                }
                other => format!("regalloc2 refused the function: {other}"),
            }));
        }
        output::apply(function, input, &context.output, copy, lir, allocation);
        live_registers.annotate(function, lir, allocation);
        Ok(())
    }
}

/// As Cranelift describes a machine: a callee-saved register is a second choice, since it must be saved.
fn machine<T: Target>(convention: Convention) -> MachineEnv {
    let by_class = |regs: RegSet| [pregs::<T>(regs & T::GENERAL), pregs::<T>(regs & T::FLOAT), PRegSet::empty()];
    let scratch = |class: RegSet| (T::SCRATCH & class).first().map(preg::<T>);
    MachineEnv {
        preferred_regs_by_class: by_class(T::allocatable(convention) - T::preserved(convention)),
        non_preferred_regs_by_class: by_class(T::allocatable(convention) & T::preserved(convention)),
        scratch_by_class: [scratch(T::GENERAL), scratch(T::FLOAT), None],
        fixed_stack_slots: Vec::new(),
    }
}

#[inline]
fn class(is_float: bool) -> RegClass {
    if is_float { RegClass::Float } else { RegClass::Int }
}

#[inline]
fn preg<T: Target>(reg: Reg) -> PReg {
    PReg::new(reg.index(), class(T::FLOAT.contains(reg)))
}

#[inline]
fn pregs<T: Target>(regs: RegSet) -> PRegSet {
    regs.iter().map(preg::<T>).collect()
}
