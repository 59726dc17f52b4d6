//! Internal to Shoreline: the x86-64 backend, from `Scheduled` to `CompiledCode`. Nothing here is a stable interface;
//! embed `shoreline` instead.

mod constraints;
mod disassemble;
mod emit;
mod features;
mod link;
mod lir;
mod registers;
mod select;
mod sse;

pub use disassemble::{disassemble, listing};
pub use emit::{entry_glue, host_call_glue};
pub use features::Features;
pub use link::{FILLER, FUNCTION_ALIGNMENT, SEGMENT_PREAMBLE, relocate};
use shoreline_backend_common::layout::Layout;
use shoreline_backend_common::registers::RegSet;
use shoreline_backend_common::{Allocated, Function, Target};
use shoreline_ir_core::{CompiledCode, Convention, Meter, Scheduled, Unit, VerifyError};

/// How far below the context's stack limit compiled code may write before it notices.
pub const STACK_SLACK: usize = 4096;

pub type Options = shoreline_backend_common::Options<Features>;

/// The common backend for this processor. It is no mere alias, so that the generic stages are compiled here, where the
/// instructions' constraints can be inlined into them, and not in each crate that calls them.
#[derive(Default)]
pub struct Backend(shoreline_backend_common::Backend<X64>);

impl Backend {
    /// # Errors
    ///
    /// As [`shoreline_backend_common::Backend::compile`].
    pub fn compile(
        &mut self,
        scheduled: &Scheduled,
        unit: &Unit,
        options: &Options,
        meter: &mut Meter,
    ) -> Result<CompiledCode, VerifyError> {
        self.0.compile(scheduled, unit, options, meter)
    }
}

#[derive(Default)]
pub struct X64 {
    selection: select::Selection,
    emission: emit::Emission,
}

impl Target for X64 {
    type Inst = lir::Inst;
    type Features = Features;
    type Notes = lir::Notes;

    const GENERAL: RegSet = registers::GENERAL;
    const FLOAT: RegSet = registers::FLOAT;
    const SCRATCH: RegSet = RegSet::of([registers::SCRATCH]);

    #[inline]
    fn allocatable(convention: Convention) -> RegSet {
        registers::allocatable(convention)
    }

    #[inline]
    fn preserved(convention: Convention) -> RegSet {
        registers::preserved(convention)
    }

    fn select(&mut self, function: Function<'_>, features: Features, lir: &mut lir::Lir) {
        self.selection.select(function, features, lir);
    }

    fn emit(&mut self, allocated: &Allocated<'_, X64>, layout: &Layout, options: &Options) -> CompiledCode {
        self.emission.emit(allocated, layout, options)
    }
}
