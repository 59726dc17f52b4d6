//! The optimisations. `ir-cfg/src/reducers` has the same ones under the same names.

pub mod branch_elimination;
mod cast;
pub mod compaction;
pub mod constant_propagation;
pub mod dead_code;
pub mod escape_analysis;
pub mod load_elimination;
pub mod load_elimination_chain;
pub mod loop_copy;
pub mod loop_peeling;
pub mod loop_unrolling;
pub mod lowering;
pub mod phi_untagging;
pub mod simplify;
pub mod store_elimination;
pub mod value_numbering;
