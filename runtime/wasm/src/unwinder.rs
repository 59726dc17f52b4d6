//! Takes an exception from its `Throw` to the nearest call that has a landing.
//!
//! Frames have no frame pointer. A return address names its function, whose frame has the same size at every call, and
//! so leads to the next return address. On the way the registers that each frame saved are put back, as its epilogue
//! would have done. The walk ends at the glue through which Rust called, so it never crosses a frame of the host's.

use std::rc::Rc;

use shoreline_frontend_wasm::layout::TRANSFER_EXCEPTION;
use shoreline_ir_core::compiled::{FrameLayout, Landing};
use shoreline_ir_core::layout::CONTEXT_MEMORY_BASE;
use shoreline_runtime_code::machine::{self, Registers};

use crate::call::{self, Unwind};
use crate::instance::InstanceState;
use crate::object::Cell;
use crate::{Executable, Trap};

/// What the unwinder reads of a module. Offsets count from the start of its code, and ascend.
#[derive(Debug, Default)]
pub struct UnwindTable {
    /// Where each function and each piece of glue starts.
    pub starts: Vec<u32>,
    /// The frame of each of those.
    pub frames: Vec<Option<FrameLayout>>,
    pub landings: Vec<Landing>,
}

impl UnwindTable {
    fn frame(&self, return_offset: u32) -> Option<FrameLayout> {
        self.frames[self.starts.partition_point(|&start| start < return_offset) - 1]
    }

    fn landing(&self, return_offset: u32) -> Option<u32> {
        let index: usize = self.landings.binary_search_by_key(&return_offset, |landing| landing.return_offset).ok()?;
        Some(self.landings[index].landing_offset)
    }
}

pub(crate) fn throw_routine() -> usize {
    machine::throw_routine!(throw)
}

/// # Safety
/// Only the routine may call this, when generated code has called that.
unsafe extern "C" fn throw(exception: Cell, registers: &mut Registers) -> ! {
    // SAFETY: generated code is running, and the registers are its innermost frame's. Nothing here needs dropping.
    unsafe {
        let instances: &[Rc<InstanceState>] = call::instances();
        let Some(landing) = find_landing(instances, registers) else {
            call::unwind(Unwind::Trap(Trap::UncaughtException(crate::tags::describe(instances, exception))))
        };
        instances[0].transfer[TRANSFER_EXCEPTION as usize / 8].set(exception.0 as u64);
        *registers.memory_base() = read(*registers.context() + CONTEXT_MEMORY_BASE as usize);
        machine::land(registers, landing)
    }
}

/// Gives the address of the landing, and leaves `registers` as its frame had them.
///
/// # Safety
/// The stack pointer must be at a return address into the code of one of `instances`.
unsafe fn find_landing(instances: &[Rc<InstanceState>], registers: &mut Registers) -> Option<usize> {
    // A `Throw` may be the last instruction of all.
    let holds = |executable: &Executable, address: usize| executable.code.offset_of(address - 1).is_some();
    let mut executable: &Executable = &instances[instances.len() - 1].executable;
    // SAFETY: each frame is as its layout says, so all these words are on the stack.
    unsafe {
        loop {
            let address: usize = pop(registers);
            if !holds(executable, address) {
                executable = instances.iter().map(|it| &*it.executable).find(|other| holds(other, address))?;
            }
            let offset: u32 = (address - executable.code.address()) as u32;
            let FrameLayout { bytes, mut saved, context } = executable.unwinding.frame(offset)?;
            if let Some(slot) = context {
                *registers.context() = read(*registers.stack_pointer() + slot as usize);
            }
            if let Some(landing) = executable.unwinding.landing(offset) {
                if executable.uses_segment {
                    machine::set_segment(read(*registers.context() + CONTEXT_MEMORY_BASE as usize));
                }
                return Some(executable.address(landing));
            }
            *registers.stack_pointer() += bytes as usize;
            while let Some(number) = saved.checked_ilog2() {
                let word: usize = pop(registers);
                registers.set(number, word);
                saved ^= 1 << number;
            }
        }
    }
}

/// # Safety
/// `address` must be that of a word.
unsafe fn read(address: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { (address as *const usize).read() }
}

/// # Safety
/// The stack pointer must be within the stack.
unsafe fn pop(registers: &mut Registers) -> usize {
    let top: usize = *registers.stack_pointer();
    *registers.stack_pointer() = top + size_of::<usize>();
    // SAFETY: the caller's promise.
    unsafe { read(top) }
}
