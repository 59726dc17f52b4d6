//! Which loop each block is in, and what each loop writes.
//!
//! A block is in a loop if it can reach the back edge without passing the header; blocks that only leave are not.
//! Inner loops are flooded first and then stand for all their blocks, so the cost is almost linear.

use shoreline_ir_core::{AliasSet, BlockId, Table};

use crate::graph::Graph;

#[derive(Default)]
pub struct LoopForest {
    /// The header of each block's innermost loop. A header is in its own loop.
    innermost: Table<BlockId, BlockId>,
    /// A union-find forest, whose roots are the outermost headers so far.
    outer: Table<BlockId, BlockId>,
    writes: Table<BlockId, AliasSet>,
    pending: Vec<BlockId>,
}

impl LoopForest {
    pub fn compute(&mut self, graph: &Graph) {
        self.innermost.reset(graph.block_count(), BlockId::NONE);
        if !graph.has_loops() {
            return;
        }
        self.outer.clear();
        self.outer.extend(graph.blocks());
        self.writes.clear();
        self.writes.extend(graph.blocks().map(|block| graph.writes(block)));
        for header in graph.blocks().rev() {
            let Some(last) = graph.back_edge(header) else { continue };
            self.innermost[header] = header;
            self.pending.push(last);
            while let Some(next) = self.pending.pop() {
                let block: BlockId = self.outermost(next);
                if block != header {
                    self.outer[block] = header;
                    self.writes[header] = self.writes[header].union(self.writes[block]);
                    if self.innermost[block] == BlockId::NONE {
                        self.innermost[block] = header;
                    }
                    graph.predecessors(block).iter().for_each(|&before| self.pending.push(before));
                }
            }
        }
    }

    fn outermost(&mut self, mut block: BlockId) -> BlockId {
        while self.outer[block] != block {
            self.outer[block] = self.outer[self.outer[block]];
            block = self.outer[block];
        }
        block
    }

    /// The header of the innermost loop that `block` is in.
    #[inline]
    pub fn header(&self, block: BlockId) -> Option<BlockId> {
        Some(self.innermost[block]).filter(|&header| header != BlockId::NONE)
    }

    /// The alias classes that the loop at `header` may change.
    #[inline]
    pub fn writes(&self, header: BlockId) -> AliasSet {
        self.writes[header]
    }

    pub fn bytes(&self) -> usize {
        self.innermost.bytes() + self.outer.bytes() + self.writes.bytes()
    }
}
