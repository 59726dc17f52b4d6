//! A compiled module, as the engine hands it over.

use shoreline_frontend_wasm::{ModuleInfo, Segment};
use shoreline_ir_core::TrapCode;
use shoreline_runtime_code::CodeMemory;

use crate::{Trap, UnwindTable};

/// Position-independent code that any number of instances share. Offsets count from the start of `code`.
#[derive(Debug)]
pub struct Executable {
    pub info: ModuleInfo,
    pub data: Vec<Segment<u8>>,
    pub code: CodeMemory,
    /// Where a call through each function's record goes. For an import, this is a stub that calls the host.
    pub functions: Vec<u32>,
    /// For each type that a function called from Rust may have, where its entry glue starts.
    pub entries: Vec<Option<u32>>,
    /// In order, the instructions that trap on purpose, and the null checks that are left to the next access. Faults
    /// in memory 0 are known by the address instead.
    pub traps: Vec<(u32, TrapCode)>,
    pub unwinding: UnwindTable,
    /// Whether the code expects the segment to start at its memory.
    pub uses_segment: bool,
    /// Whether the store is to collect at every allocation, once this code has made one.
    pub stress_collection: bool,
}

impl Executable {
    pub(crate) fn address(&self, offset: u32) -> usize {
        self.code.address() + offset as usize
    }

    pub(crate) fn trap_at(&self, offset: usize) -> Option<Trap> {
        let index = self.traps.binary_search_by_key(&offset, |&(site, _)| site as usize).ok()?;
        Some(self.traps[index].1.into())
    }

    /// That of the check which has left its work to the access at `offset`.
    pub(crate) fn null_trap_before(&self, offset: usize) -> Option<Trap> {
        let index: usize = self.traps.partition_point(|&(site, _)| site as usize <= offset).checked_sub(1)?;
        Some(self.traps[index].1.into())
    }
}
