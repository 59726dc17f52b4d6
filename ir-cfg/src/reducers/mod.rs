//! The optimisations. Each file has a twin of the same name among the sea of nodes' passes, but for `variables`, and for
//! `idle_phis`, whose work its worklist does.

mod branch_elimination;
mod check_elimination;
mod code_motion;
pub mod constant_propagation;
pub mod dead_code;
mod divisions;
pub mod escape_analysis;
mod guarded_loads;
mod idle_phis;
pub mod inlining;
mod load_elimination;
pub mod loop_peeling;
pub mod loop_unrolling;
mod loop_versioning;
pub mod lowering;
mod narrowing;
pub mod phi_untagging;
mod range_check_elimination;
mod simplify;
pub mod store_elimination;
mod value_numbering;
pub mod variables;

pub use branch_elimination::BranchElimination;
pub use code_motion::{Arrival, Placement};
pub use load_elimination::{LoadElimination, LoadReplacement};
pub use lowering::{Lower, Specialise};
use shoreline_ir_core::PassEntry;
pub use simplify::Simplify;
pub use value_numbering::ValueNumbering;
pub use variables::Variables;

use crate::assembler::Emit;
use crate::entry;
use crate::loop_forest::LoopForest;

/// The passes that a pipeline can list.
pub const ALL: &[PassEntry] = &[
    entry::<branch_elimination::BranchEliminationPass>(),
    entry::<check_elimination::CheckEliminationPass>(),
    entry::<constant_propagation::ConstantPropagationPass>(),
    entry::<dead_code::DeadCodePass>(),
    entry::<escape_analysis::EscapeAnalysisPass>(),
    entry::<inlining::InliningPass>(),
    entry::<load_elimination::LoadEliminationPass>(),
    entry::<lowering::LowerPass>(),
    entry::<lowering::SpecialisePass>(),
    entry::<phi_untagging::PhiUntaggingPass>(),
    entry::<range_check_elimination::RangeCheckEliminationPass>(),
    entry::<store_elimination::StoreEliminationPass>(),
];

/// The bottom of every stack that optimises, and all that the pure operations emitted by the shared rules go through.
/// One stack for them keeps one copy of the rules in the instruction cache.
pub type Folding = Simplify<ValueNumbering<Emit>>;
type KnownConditions = BranchElimination<ValueNumbering<Emit>>;
/// Folding, value numbering and branch elimination.
pub type CleanUp = Simplify<KnownConditions>;
pub type KnownMemory = Simplify<LoadElimination<KnownConditions>>;

/// The state of the built-in reducers and analyses, which the stacks of several passes share. A pass whose reducer runs
/// in no other stack can keep its state in itself instead.
#[derive(Default)]
pub struct Tables {
    pub(crate) variables: variables::Values,
    pub(crate) numbers: value_numbering::Numbers,
    pub(crate) conditions: branch_elimination::Conditions,
    pub(crate) types: constant_propagation::Types,
    pub(crate) guarded_loads: guarded_loads::Loads,
    pub(crate) memory: load_elimination::Memory,
    pub(crate) redundant_loads: load_elimination::RedundantLoads,
    pub(crate) representations: phi_untagging::Representations,
    pub(crate) escapes: escape_analysis::Escapes,
    pub(crate) liveness: dead_code::Liveness,
    pub(crate) live_outs: loop_versioning::LiveOuts,
    pub(crate) divisions: divisions::Divisions,
    pub(crate) idle_phis: idle_phis::IdlePhis,
    pub(crate) placement: Placement,
    pub(crate) loops: LoopForest,
}
