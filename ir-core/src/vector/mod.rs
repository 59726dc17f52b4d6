//! 128-bit vectors: their lanes, the pool of their constants, and what each operator gives on constants.
//!
//! A vector is a `u128` whose lane 0 is the lowest.

mod evaluate;
mod lanes;
mod pool;
mod shuffle;

pub use evaluate::evaluate;
pub use lanes::{Lanes, Rounding};
pub use pool::Pool;
pub use shuffle::Shuffle;

/// Every bit set.
pub const ONES: u128 = u128::MAX;
