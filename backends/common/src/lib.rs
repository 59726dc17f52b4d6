//! Internal to Shoreline: the part of the backend that no processor owns. Nothing here is a stable interface; embed
//! `shoreline` instead.
//!
//! ```text
//! Scheduled ─ Target::select ─ LIR ─ Allocator ─ Layout ─ Target::emit ─ CompiledCode
//! ```
//!
//! What is generic over the [`Target`] is compiled in the target's crate. The small functions that it calls here
//! carry `#[inline]`, since nothing else lets them be inlined from one crate into another.

pub mod allocate;
pub mod flow;
pub mod frame_state;
pub mod layout;
pub mod lir;
pub mod registers;
mod target;

use allocate::{Allocation, Allocator, LinearScan, Regalloc2};
use flow::Flow;
use layout::Layout;
use lir::Lir;
use shoreline_ir_core::{CompiledCode, Meter, Phase, Scheduled, Unit, VerifyError, switches};
pub use target::{FixedOperand, Instruction, Role, Target};

/// What a compilation may assume of the processor, and the choices that it leaves open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options<Features> {
    pub features: Features,
    pub allocator: switches::Allocator,
    /// Bump the cursor in line, and call the runtime only when it runs out.
    pub inline_allocation: bool,
}

/// The function being compiled, as every stage reads it.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub scheduled: &'a Scheduled,
    pub unit: &'a Unit,
    pub flow: &'a Flow,
}

/// A function whose operands all have their places.
pub struct Allocated<'a, T: Target> {
    pub function: Function<'a>,
    pub lir: &'a Lir<T>,
    pub allocation: &'a Allocation,
}

/// One worker's backend. It keeps its buffers between functions, and its output does not depend on their past.
#[derive(Default)]
pub struct Backend<T: Target> {
    target: T,
    flow: Flow,
    lir: Lir<T>,
    linear_scan: LinearScan,
    /// Made when it is first asked for.
    regalloc2: Option<Box<Regalloc2>>,
    allocation: Allocation,
    layout: Layout,
}

impl<T: Target> Backend<T> {
    /// # Errors
    ///
    /// If the meter asks for verification and the allocation checker finds a bug, or the function is past a limit of
    /// regalloc2.
    pub fn compile(
        &mut self,
        scheduled: &Scheduled,
        unit: &Unit,
        options: &Options<T::Features>,
        meter: &mut Meter,
    ) -> Result<CompiledCode, VerifyError> {
        let Backend { target, flow, lir, linear_scan, regalloc2, allocation, layout } = self;
        meter.phase(Phase::Select, |meter| {
            flow.analyse(scheduled);
            lir.reset(scheduled);
            lir.selected_for = meter.keeps_origins().then(Vec::new);
            lir.shares_states = options.allocator == switches::Allocator::LinearScan;
            target.select(Function { scheduled, unit, flow }, options.features, lir);
        });
        let function = Function { scheduled, unit, flow };
        meter.phase(Phase::Allocate, |meter| {
            match options.allocator {
                switches::Allocator::LinearScan => linear_scan.allocate(function, lir, allocation)?,
                switches::Allocator::Regalloc2 => {
                    regalloc2.get_or_insert_default().allocate(function, lir, allocation)?
                }
            }
            if meter.options().count {
                allocate::count(lir, allocation, meter);
            }
            Ok::<(), VerifyError>(())
        })?;
        let allocated = Allocated { function, lir, allocation };
        if meter.options().verify {
            allocate::check(&allocated)
                .map_err(|error| VerifyError(format!("after {}: {error}", Phase::Allocate.name())))?;
        }
        Ok(meter.phase(Phase::Emit, |_| {
            layout.arrange(&allocated);
            target.emit(&allocated, layout, options)
        }))
    }
}
