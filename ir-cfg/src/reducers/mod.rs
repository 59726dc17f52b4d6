//! The optimisations. Each file has a twin of the same name among the sea of nodes' passes, but for `variables`.

mod branch_elimination;
mod code_motion;
mod constant_propagation;
mod dead_code;
mod escape_analysis;
mod load_elimination;
pub mod loop_peeling;
pub mod loop_unrolling;
mod lowering;
mod phi_untagging;
mod simplify;
mod store_elimination;
mod value_numbering;
pub mod variables;

pub use branch_elimination::BranchElimination;
pub use code_motion::{Arrival, Placement};
pub use constant_propagation::ConstantPropagation;
pub use dead_code::DeadBranches;
pub use escape_analysis::ScalarReplacement;
pub use load_elimination::{LoadElimination, LoadReplacement};

pub use lowering::{Lower, Specialise};
pub use phi_untagging::PhiUntagging;
pub use simplify::Simplify;
pub use value_numbering::ValueNumbering;
pub use variables::Variables;

use crate::assembler::Emit;
use crate::loop_forest::LoopForest;

/// The bottom of every stack that optimises, and all that the pure operations emitted by the shared rules go through.
/// One stack for them keeps one copy of the rules in the instruction cache.
pub type Folding = Simplify<ValueNumbering<Emit>>;

/// The state of every reducer and analysis, kept from function to function.
#[derive(Default)]
pub struct Tables {
    pub variables: variables::Values,
    pub numbers: value_numbering::Numbers,
    pub conditions: branch_elimination::Conditions,
    pub ranges: constant_propagation::Ranges,
    pub memory: load_elimination::Memory,
    pub redundant_loads: load_elimination::RedundantLoads,
    pub overwritten: store_elimination::Overwritten,

    pub representations: phi_untagging::Representations,
    pub escapes: escape_analysis::Escapes,
    pub liveness: dead_code::Liveness,
    pub placement: Placement,
    pub loops: LoopForest,
}
