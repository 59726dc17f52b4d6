//! The scheduler: a block for every node, an order within each block, and the result written as `Scheduled`.

pub mod block_order;
pub mod code_motion;
pub mod hand_over;
