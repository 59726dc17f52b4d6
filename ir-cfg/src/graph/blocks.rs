//! Blocks, their edges, and the dominator tree, which grows with them.
//!
//! A block is added once all its forward predecessors exist, so its dominator is their common ancestor. Each block
//! also points at a distant ancestor, as in Myers's random-access stack, which makes that query logarithmic.

use shoreline_ir_core::{AliasSet, BlockId, Id, Opcode, Operator, Type};

use super::{Graph, OpId, Operation};

#[derive(Clone, Copy)]
pub(super) struct Block {
    first: OpId,
    after_phis: OpId,
    terminator: OpId,
    /// Start and length in `edges`.
    predecessors: (u32, u32),
    successors: (u32, u32),
    dominator: BlockId,
    jump: BlockId,
    depth: u32,
    /// The block that jumps back to it, or [`BlockId::NONE`].
    back_edge: BlockId,
    /// Its place among the predecessors of its only successor.
    position: u32,
    writes: AliasSet,
}

impl Graph {
    /// Starts a block. Each incoming edge is a block, and which of its successors the new one is.
    #[inline]
    pub fn begin_block(&mut self, incoming: impl IntoIterator<Item = (BlockId, u32)>) -> BlockId {
        let (id, start): (BlockId, usize) = (BlockId::new(self.blocks.len()), self.edges.len());
        let mut dominator: BlockId = id;
        for (position, (from, successor)) in incoming.into_iter().enumerate() {
            dominator = if position == 0 { from } else { self.common_dominator(dominator, from) };
            self.edges.push(from);
            self.connect(from, successor, id, position as u32);
        }
        let (jump, depth): (BlockId, u32) = self.blocks.get(dominator.index()).map_or((id, 0), |parent| {
            let near: &Block = &self.blocks[parent.jump];
            let is_balanced: bool = parent.depth - near.depth == near.depth - self.blocks[near.jump].depth;
            (if is_balanced { near.jump } else { dominator }, parent.depth + 1)
        });
        self.blocks.add(Block {
            first: self.next_id(),
            after_phis: self.next_id(),
            terminator: OpId::NONE,
            predecessors: (start as u32, (self.edges.len() - start) as u32),
            successors: (0, 0),
            dominator,
            jump,
            depth,
            back_edge: BlockId::NONE,
            position: 0,
            writes: AliasSet::EMPTY,
        })
    }

    /// Starts a loop header. It stays an ordinary block if [`Graph::add_back_edge`] is never called.
    pub fn begin_loop(&mut self, entry: BlockId) -> BlockId {
        let header: BlockId = self.begin_block([(entry, 0)]);
        self.edges.push(BlockId::NONE);
        header
    }

    pub fn add_back_edge(&mut self, from: BlockId, header: BlockId) {
        let (start, length) = &mut self.blocks[header].predecessors;
        self.edges[*start as usize + 1] = from;
        *length = 2;
        self.blocks[header].back_edge = from;
        self.connect(from, 0, header, 1);
        self.loop_count += 1;
    }

    #[inline]
    fn connect(&mut self, from: BlockId, successor: u32, to: BlockId, position: u32) {
        let source: &mut Block = &mut self.blocks[from];
        source.position = position;
        self.edges[(source.successors.0 + successor) as usize] = to;
    }

    /// Ends the last block. Its successors are filled in as they begin.
    pub fn end_block(&mut self, terminator: Operator, inputs: &[OpId], successors: usize) {
        let id: OpId = self.push(terminator, inputs);
        self.end_with(id, successors);
    }

    /// As [`Graph::end_block`], for a terminator that has successors.
    #[inline(always)]
    pub fn end_with_jump(&mut self, terminator: Operator, input: Option<OpId>, successors: usize) {
        let id: OpId = self.push_jump(terminator, input);
        self.end_with(id, successors);
    }

    #[inline(always)]
    fn end_with(&mut self, id: OpId, successors: usize) {
        let start: usize = self.edges.len();
        (0..successors).for_each(|_| self.edges.push(BlockId::NONE));
        let block: &mut Block = self.blocks.last_mut().expect("a block is open");
        (block.terminator, block.successors) = (id, (start as u32, successors as u32));
    }

    /// Takes back the `Goto` that ends `block` if nothing has followed it, so that the block goes on.
    #[inline]
    pub fn reopen(&mut self, block: BlockId) -> bool {
        let terminator: OpId = self.terminator(block);
        let can: bool = terminator.index() + 1 == self.len() && self.opcode(terminator) == Opcode::Goto;
        if can {
            self.operations.pop();
            self.edges.pop();
        }
        can
    }

    #[inline]
    pub(super) fn note_writes(&mut self, writes: AliasSet) {
        let block: &mut Block = self.blocks.last_mut().expect("a block is open");
        block.writes = block.writes.union(writes);
    }

    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        self.blocks.ids()
    }

    pub fn has_loops(&self) -> bool {
        self.loop_count > 0
    }

    #[inline]
    pub fn first(&self, block: BlockId) -> OpId {
        self.blocks[block].first
    }

    #[inline]
    pub fn terminator(&self, block: BlockId) -> OpId {
        self.blocks[block].terminator
    }

    /// The operations of a block from its phis to its terminator, and the leaves that lie among them.
    #[inline]
    pub fn operations(&self, block: BlockId) -> impl DoubleEndedIterator<Item = OpId> + use<> {
        (self.first(block).0..self.terminator(block).0 + 1).map(OpId)
    }

    #[inline]
    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = OpId> + use<> {
        (self.first(block).0..self.after_phis(block).0).map(OpId)
    }

    #[inline]
    pub fn after_phis(&self, block: BlockId) -> OpId {
        self.blocks[block].after_phis
    }

    /// Appends a phi to the last block, which has nothing but phis so far.
    #[inline]
    pub fn push_phi(&mut self, ty: Type, inputs: &[OpId]) -> OpId {
        let phi: OpId = self.push(Operator::new(Opcode::Phi, ty), inputs);
        let block: &mut Block = self.blocks.last_mut().expect("a block is open");
        debug_assert_eq!(block.after_phis, phi);
        block.after_phis.0 += 1;
        phi
    }

    /// Whether the block does nothing but go on to a merge that is not a loop header.
    #[inline]
    pub fn only_splits_edge(&self, block: BlockId) -> bool {
        self.first(block) == self.terminator(block)
            && self.opcode(self.first(block)) == Opcode::Goto
            && self.back_edge(self.successors(block)[0]).is_none()
    }

    /// The place of a block that ends in a `Goto` among the predecessors of its successor.
    #[inline]
    pub fn position(&self, block: BlockId) -> usize {
        self.blocks[block].position as usize
    }

    /// The phis of the block that `block` goes to, each with the value that `block` gives it.
    #[inline]
    pub fn outgoing(&self, block: BlockId) -> impl Iterator<Item = (OpId, OpId)> {
        let position: usize = self.position(block);
        self.phis(self.successors(block)[0]).map(move |phi| (phi, self.inputs(phi)[position]))
    }

    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        let (start, length) = self.blocks[block].predecessors;
        &self.edges[start as usize..][..length as usize]
    }

    #[inline]
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        let (start, length) = self.blocks[block].successors;
        &self.edges[start as usize..][..length as usize]
    }

    /// The block that jumps back to `block`, if that is a loop header.
    #[inline]
    pub fn back_edge(&self, block: BlockId) -> Option<BlockId> {
        Some(self.blocks[block].back_edge).filter(|&last| last != BlockId::NONE)
    }

    /// The condition of the branch that is the only way into `block`, and whether it holds there.
    #[inline]
    pub fn entry_condition(&self, block: BlockId) -> Option<(OpId, bool)> {
        let Block { predecessors: (_, 1), dominator, .. } = self.blocks[block] else { return None };
        let from: &Block = &self.blocks[dominator];
        let Operation { op, payload: [condition, _] } = self.operations[from.terminator];
        (op.opcode() == Opcode::Branch).then(|| (condition, self.edges[from.successors.0 as usize] == block))
    }

    /// The alias classes that the block may change.
    #[inline]
    pub fn writes(&self, block: BlockId) -> AliasSet {
        self.blocks[block].writes
    }

    /// The immediate dominator. That of the entry is itself.
    #[inline]
    pub fn dominator(&self, block: BlockId) -> BlockId {
        self.blocks[block].dominator
    }

    #[inline]
    pub fn depth(&self, block: BlockId) -> u32 {
        self.blocks[block].depth
    }

    /// The dominator of `block` that is at most `depth` below the entry.
    #[inline]
    pub fn dominator_at(&self, mut block: BlockId, depth: u32) -> BlockId {
        while self.depth(block) > depth {
            let Block { dominator, jump, .. } = self.blocks[block];
            block = if self.depth(jump) >= depth { jump } else { dominator };
        }
        block
    }

    pub fn common_dominator(&self, a: BlockId, b: BlockId) -> BlockId {
        if self.dominator(b) == a || self.dominator(b) == self.dominator(a) && a != b {
            return self.dominator(b);
        }
        let (mut a, mut b): (BlockId, BlockId) =
            (self.dominator_at(a, self.depth(b)), self.dominator_at(b, self.depth(a)));
        while a != b {
            let (left, right): (&Block, &Block) = (&self.blocks[a], &self.blocks[b]);
            (a, b) = if left.jump == right.jump { (left.dominator, right.dominator) } else { (left.jump, right.jump) };
        }
        a
    }
}
