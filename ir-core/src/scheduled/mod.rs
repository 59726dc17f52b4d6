//! `Scheduled`: blocks of ordered SSA operations, which either middle end hands to the backend.
//!
//! - Block 0 is the entry. Every block is reachable, and every edge but a back edge goes to a later block.
//! - A loop header has two predecessors: the entry, and then the back edge. The blocks of a loop lie between its header
//!   and its back edge, perhaps among some that only leave it, and these ranges nest.
//! - No edge is critical: each successor of a `Branch`, `Switch` or `Catch` has that one predecessor.
//! - Nothing stands between a `Catch` and its call.
//! - Phis come first in their block, and a terminator last. A `Const`, `Param` or `Context` may stand anywhere that
//!   dominates its uses, and more than once.
//! - Operators are of [`crate::Level::Machine`], except on the way from the sea to the CFG in the hybrid pipeline.

mod verify;

use std::fmt;

pub use verify::{VerifyError, check_inputs};

use crate::text::print;
use crate::{Census, Id, Instructions, Opcode, Origins, Table, Value, index_type};

index_type!(
    /// A basic block.
    pub BlockId, "b"
);

#[derive(Clone, Copy, Debug)]
struct Block {
    first: Value,
    /// Where its predecessors start in `edges`, where its successors do, and where those end.
    edges: [u32; 3],
}

/// One function, ready for instruction selection. Its [`crate::Unit`] is that of its `Bytecode`.
#[derive(Clone, Debug, Default)]
pub struct Scheduled {
    pub code: Instructions,
    /// A middle end need not fill it in.
    pub origins: Origins<Value>,
    blocks: Table<BlockId, Block>,
    edges: Vec<BlockId>,
}

impl Scheduled {
    pub fn clear(&mut self) {
        self.code.clear();
        self.origins.clear();
        self.blocks.clear();
        self.edges.clear();
    }

    /// Starts the next block. The operations pushed to `code` from now on belong to it.
    #[inline]
    pub fn begin_block(
        &mut self,
        predecessors: impl IntoIterator<Item = BlockId>,
        successors: impl IntoIterator<Item = BlockId>,
    ) -> BlockId {
        let start: u32 = self.edges.len() as u32;
        // `extend` takes longer to start than a block's one or two edges take to push.
        predecessors.into_iter().for_each(|block| self.edges.push(block));
        let middle: u32 = self.edges.len() as u32;
        successors.into_iter().for_each(|block| self.edges.push(block));
        self.blocks.add(Block { first: self.code.next_value(), edges: [start, middle, self.edges.len() as u32] })
    }

    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + use<> {
        self.blocks.ids()
    }

    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        let [start, end, _] = self.blocks[block].edges;
        &self.edges[start as usize..end as usize]
    }

    #[inline]
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        let [_, start, end] = self.blocks[block].edges;
        &self.edges[start as usize..end as usize]
    }

    /// The block that jumps back to `block`, if that is a loop header.
    #[inline]
    pub fn back_edge(&self, block: BlockId) -> Option<BlockId> {
        self.predecessors(block).last().copied().filter(|&last| last >= block)
    }

    #[inline]
    pub fn first(&self, block: BlockId) -> Value {
        self.blocks[block].first
    }

    #[inline]
    pub fn terminator(&self, block: BlockId) -> Value {
        Value(self.blocks.get(block.index() + 1).map_or(self.code.next_value(), |next| next.first).0 - 1)
    }

    /// The operations of a block, from its phis to its terminator.
    #[inline]
    pub fn values(&self, block: BlockId) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<> {
        (self.first(block).0..self.terminator(block).0 + 1).map(Value)
    }

    /// Counts as the sea does: an operation floats if it is a function of its inputs.
    pub fn census(&self) -> Census {
        let mut census: Census = Census { bytes: self.bytes(), ..Census::default() };
        for op in self.code.values().map(|value| self.code.operator(value)) {
            census.add(op, !op.is_pure() || op.opcode == Opcode::Phi);
        }
        census
    }

    pub fn bytes(&self) -> usize {
        self.code.bytes() + self.blocks.bytes() + size_of_val(self.edges.as_slice())
    }
}

impl fmt::Display for Scheduled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.blocks().try_for_each(|block| {
            let operations = self.values(block).map(|value| self.code.display(value));
            print::block(f, block, self.predecessors(block), None, operations, self.successors(block))
        })
    }
}
