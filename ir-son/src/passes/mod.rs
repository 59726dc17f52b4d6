//! The optimisations. `ir-cfg/src/reducers` has the same ones under the same names.

pub mod branch_elimination;
mod cast;
mod check_elimination;
pub mod compaction;
pub mod constant_propagation;
pub mod dead_code;
mod divisions;
pub mod escape_analysis;
mod guarded_loads;
pub mod inlining;
pub mod load_elimination;
pub mod loop_copy;
pub mod loop_peeling;
pub mod loop_unrolling;
mod loop_versioning;
pub mod lowering;
mod memory_threading;
mod narrowing;
mod overflow_checks;
pub mod phi_untagging;
mod range_check_elimination;
pub mod simplify;
pub mod store_elimination;
pub mod value_numbering;

use shoreline_ir_core::PassEntry;

use crate::entry;

/// The passes that a pipeline can list.
pub const ALL: &[PassEntry] = &[
    entry::<branch_elimination::BranchElimination>(),
    entry::<check_elimination::CheckElimination>(),
    entry::<constant_propagation::ConstantPropagation>(),
    entry::<dead_code::DeadCode>(),
    entry::<escape_analysis::EscapeAnalysis>(),
    entry::<inlining::Inlining>(),
    entry::<load_elimination::LoadElimination>(),
    entry::<lowering::Lower>(),
    entry::<lowering::Specialise>(),
    entry::<phi_untagging::PhiUntagging>(),
    entry::<range_check_elimination::RangeCheckElimination>(),
    entry::<store_elimination::StoreElimination>(),
];
