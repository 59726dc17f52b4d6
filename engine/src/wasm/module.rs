//! A compiled module.

use std::ops::Range;
use std::sync::Arc;

use shoreline_runtime_wasm::Executable;

use crate::executed::Counts;
use crate::{Executed, ExternType, Statistics};

/// Machine code for a module, ready to be instantiated in any number of stores on any thread. Clones share the code.
#[derive(Clone, Debug)]
pub struct Module {
    pub(super) executable: Arc<Executable>,
    pub(super) statistics: Statistics,
    pub(super) counts: Option<Arc<Counts>>,
}

impl Module {
    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    /// What its instances have executed, if it is from [`crate::Engine::compile_counting_checks`]. Instances that run
    /// on several threads at once may lose counts.
    pub fn executed(&self) -> Option<Executed> {
        self.counts.as_deref().map(Counts::read)
    }

    /// The machine code. It is position independent, and the same whatever the number of threads.
    pub fn code(&self) -> &[u8] {
        let padded = self.executable.code.bytes();
        &padded[padded.len() - self.statistics.code_bytes..]
    }

    /// The addresses of each function by its index, imports included, and then of the glue through which Rust calls.
    pub fn code_ranges(&self) -> Vec<Range<usize>> {
        let Executable { code, unwinding, .. } = &*self.executable;
        let starts = unwinding.starts.iter().map(|&start| code.address() + start as usize);
        let ends = starts.clone().skip(1).chain([code.address() + code.bytes().len()]);
        starts.zip(ends).map(|(start, end)| start..end).collect()
    }

    /// The module, name and type of each import.
    pub fn imports(&self) -> impl Iterator<Item = (&str, &str, ExternType)> {
        let info = &self.executable.info;
        info.imports.iter().map(|import| (import.module.as_str(), import.name.as_str(), info.type_of(import.entity)))
    }

    /// The name and type of each export.
    pub fn exports(&self) -> impl Iterator<Item = (&str, ExternType)> {
        let info = &self.executable.info;
        info.exports.iter().map(|export| (export.name.as_str(), info.type_of(export.entity)))
    }

    /// Whether it defines a struct or array type, and so has objects on the collected heap.
    pub fn uses_gc(&self) -> bool {
        self.executable.info.uses_gc
    }

    /// Whether instantiation runs a function.
    pub fn has_start_function(&self) -> bool {
        self.executable.info.start.is_some()
    }
}
