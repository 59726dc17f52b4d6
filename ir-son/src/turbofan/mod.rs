//! TurboFan's way of optimising a sea: phases of reducers that share one traversal, and carry their state along the control
//! and effect chains. `docs/v8.md` sets each phase beside V8's.
//!
//! Only the V8-style models use this.

mod abstract_state;
mod field_lists;
mod field_maps;
mod graph_reducer;
mod path_state;
mod persistent;
mod phases;

pub use graph_reducer::{GraphReducer, Reducers};
pub use phases::TURBOFAN_PHASES;
