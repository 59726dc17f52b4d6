//! The control-flow graph that lies in the sea: basic blocks, loops, an order for them, and dominators.
//!
//! Blocks are found backwards from End. They are ordered topologically, each loop's together, and otherwise as in the
//! source. The dominator tree has skew-binary jump pointers (Myers, 1983), so that a common dominator takes logarithmic
//! time however deep the tree is.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use shoreline_ir_core::bytecode::LoopId;
use shoreline_ir_core::{Id, Meter, Opcode, Table, Unit, index_type};

use crate::graph::{END, Graph, NodeId, START, Storage};

index_type!(
    /// A basic block, numbered as it was found.
    pub Block, "b"
);

/// A range of one of the pools.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    len: u32,
}

impl Span {
    #[inline]
    fn of<T>(self, pool: &[T]) -> &[T] {
        &pool[self.start as usize..][..self.len as usize]
    }
}

#[derive(Clone, Copy)]
pub struct BlockInfo {
    pub head: NodeId,
    controls: Span,
    predecessors: Span,
    successors: Span,
    /// The header of the innermost loop that holds the block, which for a header is itself.
    pub loop_header: Block,
    /// For a header, that of the loop around its own.
    outer_header: Block,
    loop_depth: u32,
    /// Its place in [`Flow::order`].
    pub rank: u32,
    /// How many of its dominators, itself included, are an arm of a branch.
    pub arms: u32,
}

/// A block's place in the dominator tree, apart from the rest because queries touch nothing else.
#[derive(Clone, Copy)]
pub struct TreeNode {
    pub parent: Block,
    jump: Block,
    pub preorder: u32,
    size: u32,
    pub depth: u32,
}

/// A block that may be placed: its loop depth, its place in the source, its head, and itself.
/// They are one number, which is highest for the block that should go first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ready(u128);

impl Ready {
    /// Below every block.
    const NONE: Ready = Ready(0);

    #[inline]
    fn new(depth: u32, source: NodeId, head: NodeId, block: Block) -> Ready {
        Ready([depth, !source.0, !head.0, block.0].into_iter().fold(0, |all, part| all << 32 | u128::from(part)))
    }

    #[inline]
    fn source_and_block(self) -> (NodeId, Block) {
        (NodeId(!((self.0 >> 64) as u32)), Block(self.0 as u32))
    }
}

#[derive(Default)]
pub struct Flow {
    version: u64,
    pub blocks: Table<Block, BlockInfo>,
    pub tree: Table<Block, TreeNode>,
    /// The entry comes first.
    pub order: Vec<Block>,
    /// For each control node, its block and its place in `controls`.
    places: Table<NodeId, (Block, u32)>,
    controls: Vec<NodeId>,
    edges: Vec<Block>,
    tails: Vec<NodeId>,
    headers: Vec<(Reverse<LoopId>, Block)>,
    stack: Vec<Block>,
    counts: Table<Block, u32>,
    outermost: Table<Block, Block>,
    ready: BinaryHeap<Ready>,
}

impl Flow {
    /// Brings the analysis up to date. The graph must be simplified, so that no merge has a dead input.
    pub fn update<S: Storage>(&mut self, graph: &Graph<S>, unit: &Unit, meter: &mut Meter) {
        if std::mem::replace(&mut self.version, graph.control_version) != graph.control_version {
            self.find_blocks(graph, unit, meter);
            self.find_edges(graph);
            self.find_loops();
            self.find_order(graph);
            self.number_tree();
        }
        meter.side_tables(self.blocks.bytes() + self.tree.bytes() + self.places.bytes());
    }

    #[inline]
    pub fn block_of(&self, control: NodeId) -> Block {
        self.places[control].0
    }

    /// A key that orders control nodes so that each comes after those that dominate it.
    #[inline]
    pub fn position(&self, control: NodeId) -> (u32, u32) {
        let (block, place) = self.places[control];
        (self.tree[block].preorder, place)
    }

    /// The control nodes of a block, from its head on.
    #[inline]
    pub fn controls(&self, block: Block) -> &[NodeId] {
        self.blocks[block].controls.of(&self.controls)
    }

    /// In the order of the merge's inputs.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.blocks[block].predecessors.of(&self.edges)
    }

    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.blocks[block].successors.of(&self.edges)
    }

    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.tree[b].preorder.wrapping_sub(self.tree[a].preorder) < self.tree[a].size
    }

    #[inline]
    pub fn common_dominator(&self, mut a: Block, b: Block) -> Block {
        while !self.dominates(a, b) {
            let TreeNode { parent, jump, .. } = self.tree[a];
            a = if self.dominates(jump, b) { parent } else { jump };
        }
        a
    }

    /// The dominator of `block` at a depth in the tree.
    #[inline]
    pub fn ancestor(&self, mut block: Block, depth: u32) -> Block {
        while self.tree[block].depth > depth {
            let TreeNode { parent, jump, .. } = self.tree[block];
            block = if self.tree[jump].depth >= depth { jump } else { parent };
        }
        block
    }

    /// The block before the innermost loop around `block`, unless that loop also holds its dominator `limit`.
    #[inline]
    pub fn outside_loop(&self, block: Block, limit: Block) -> Option<Block> {
        let header: &TreeNode = self.tree.get(self.blocks[block].loop_header.index())?;
        (header.depth > self.tree[limit].depth).then_some(header.parent)
    }

    /// The blocks in a preorder of the dominator tree.
    pub fn preorder(&self, blocks: &mut Vec<Block>) {
        blocks.clear();
        blocks.resize(self.blocks.len(), Block::NONE);
        self.tree.ids().for_each(|block| blocks[self.tree[block].preorder as usize] = block);
    }

    fn find_blocks<S: Storage>(&mut self, graph: &Graph<S>, unit: &Unit, meter: &mut Meter) {
        self.places.reset(graph.len(), (Block::NONE, 0));
        self.blocks.clear();
        self.controls.clear();
        self.headers.clear();
        let mut edges: u32 = 0;
        let roots = graph.inputs(END).iter().filter(|&&root| !graph.is_dead(root));
        self.tails
            .extend(roots.map(|&root| if graph.opcode(root) == Opcode::Loop { graph.inputs(root)[1] } else { root }));
        while let Some(tail) = self.tails.pop() {
            if self.block_of(tail) != Block::NONE {
                continue;
            }
            let (block, start): (Block, usize) = (Block::new(self.blocks.len()), self.controls.len());
            let mut head: NodeId = tail;
            self.controls.push(head);
            while !matches!(graph.opcode(head), Opcode::Start | Opcode::Region | Opcode::Loop | Opcode::Proj) {
                head = graph.control(head);
                self.controls.push(head);
            }
            self.controls[start..].reverse();
            for (place, &control) in self.controls.iter().enumerate().skip(start) {
                meter.visit(|| graph.address(control));
                self.places[control] = (block, place as u32);
            }
            graph.inputs(head).iter().for_each(|&input| self.tails.push(input));
            if graph.opcode(head) == Opcode::Loop {
                self.headers.push((Reverse(graph.op(head).loop_id()), block));
            }
            let successors: u32 = unit.successors(graph.op(tail));
            let predecessors: Span = Span { start: edges, len: graph.inputs(head).len() as u32 };
            let successors: Span = Span { start: predecessors.start + predecessors.len, len: successors };
            edges = successors.start + successors.len;
            let controls: Span = Span { start: start as u32, len: (self.controls.len() - start) as u32 };
            let (loop_header, outer_header): (Block, Block) = (Block::NONE, Block::NONE);
            self.blocks.push(BlockInfo {
                head,
                controls,
                predecessors,
                successors,
                loop_header,
                outer_header,
                loop_depth: 0,
                rank: 0,
                arms: 0,
            });
        }
        self.edges.resize(edges as usize, Block::NONE);
    }

    fn find_edges<S: Storage>(&mut self, graph: &Graph<S>) {
        for block in self.blocks.ids() {
            let BlockInfo { head, predecessors, .. } = self.blocks[block];
            let successor: u32 = if graph.opcode(head) == Opcode::Proj { graph.op(head).successor() } else { 0 };
            for (slot, &input) in (predecessors.start as usize..).zip(graph.inputs(head)) {
                let predecessor: Block = self.block_of(input);
                self.edges[slot] = predecessor;
                self.edges[(self.blocks[predecessor].successors.start + successor) as usize] = block;
            }
        }
    }

    /// Walks back from each back edge, inner loops first: they have the higher numbers in the `Bytecode`.
    fn find_loops(&mut self) {
        self.headers.sort_unstable();
        self.outermost.reset(self.blocks.len(), Block::NONE);
        for index in 0..self.headers.len() {
            let header: Block = self.headers[index].1;
            self.blocks[header].loop_header = header;
            self.stack.push(self.predecessors(header)[1]);
            while let Some(reached) = self.stack.pop() {
                let block: Block = self.outermost_so_far(reached);
                if block == header {
                    continue;
                }
                self.outermost[block] = header;
                let info: &mut BlockInfo = &mut self.blocks[block];
                *(if info.loop_header == block { &mut info.outer_header } else { &mut info.loop_header }) = header;
                info.predecessors.of(&self.edges).iter().for_each(|&before| self.stack.push(before));
            }
        }
        for &(_, header) in self.headers.iter().rev() {
            self.blocks[header].loop_depth = self.depth_of(self.blocks[header].outer_header) + 1;
        }
    }

    /// The header of the outermost loop known to hold `block`, or else the block: union-find with path halving.
    fn outermost_so_far(&mut self, mut block: Block) -> Block {
        while self.outermost[block] != Block::NONE {
            let above: Block = self.outermost[block];
            if self.outermost[above] != Block::NONE {
                self.outermost[block] = self.outermost[above];
            }
            block = self.outermost[block];
        }
        block
    }

    #[inline]
    fn depth_of(&self, header: Block) -> u32 {
        self.blocks.get(header.index()).map_or(0, |info| info.loop_depth)
    }

    /// Takes, of the blocks whose forward predecessors are all placed, the one in the deepest open loop that comes first
    /// in the source. A block that a pass made stands where its predecessor did.
    fn find_order<S: Storage>(&mut self, graph: &Graph<S>) {
        self.counts.clear();
        let forward_edges =
            |(block, info): (Block, &BlockInfo)| info.predecessors.len - u32::from(info.loop_header == block);
        self.counts.extend(self.blocks.ids().zip(self.blocks.iter()).map(forward_edges));
        let entry: Block = self.block_of(START);
        self.tree.reset(self.blocks.len(), TreeNode { parent: entry, jump: entry, preorder: 0, size: 1, depth: 0 });
        self.order.clear();
        // The best of the blocks that have just become ready usually goes next, and so need not pass through the heap.
        let mut best: Ready = Ready::new(0, START, START, entry);
        while let Some(first) = self.take_first(std::mem::replace(&mut best, Ready::NONE)) {
            let (source, block): (NodeId, Block) = first.source_and_block();
            self.blocks[block].rank = self.order.len() as u32;
            self.order.push(block);
            if block != entry {
                self.attach(block);
            }
            for &successor in self.blocks[block].successors.of(&self.edges) {
                self.counts[successor] = self.counts[successor].wrapping_sub(1);
                if self.counts[successor] == 0 {
                    let BlockInfo { head, loop_header, outer_header, .. } = self.blocks[successor];
                    let depth: u32 = self.depth_of(if loop_header == successor { outer_header } else { loop_header });
                    let source: NodeId = if head.index() < graph.source_nodes { head } else { source };
                    let ready: Ready = Ready::new(depth, source, head, successor);
                    if best != Ready::NONE {
                        self.ready.push(best.min(ready));
                    }
                    best = best.max(ready);
                }
            }
        }
    }

    #[inline(always)]
    fn take_first(&mut self, best: Ready) -> Option<Ready> {
        match self.ready.peek() {
            _ if best == Ready::NONE => self.ready.pop(),
            Some(&top) if top > best => self.ready.peek_mut().map(|mut top| std::mem::replace(&mut *top, best)),
            _ => Some(best),
        }
    }

    /// Hangs a block in the dominator tree, below what its forward predecessors have in common.
    #[inline]
    fn attach(&mut self, block: Block) {
        let predecessors: &[Block] = self.predecessors(block);
        let forward: &[Block] = if self.blocks[block].loop_header == block { &predecessors[..1] } else { predecessors };
        let parent: Block = forward[1..].iter().fold(forward[0], |a, &b| self.meet(a, b));
        self.blocks[block].arms = self.blocks[parent].arms + u32::from(predecessors.len() == 1);
        let [above, once] = [parent, self.tree[parent].jump].map(|ancestor| self.tree[ancestor]);
        let is_even: bool = above.depth - once.depth == once.depth - self.tree[once.jump].depth;
        self.tree[block] = TreeNode {
            parent,
            jump: if is_even { once.jump } else { parent },
            depth: above.depth + 1,
            ..self.tree[block]
        };
    }

    /// The common dominator while the tree is growing, and so has no preorder yet.
    #[inline(never)]
    fn meet(&self, a: Block, b: Block) -> Block {
        let depth: u32 = self.tree[a].depth.min(self.tree[b].depth);
        let (mut left, mut right): (Block, Block) = (self.ancestor(a, depth), self.ancestor(b, depth));
        while left != right {
            let (a, b): (TreeNode, TreeNode) = (self.tree[left], self.tree[right]);
            (left, right) = if a.jump == b.jump { (a.parent, b.parent) } else { (a.jump, b.jump) };
        }
        left
    }

    fn number_tree(&mut self) {
        for &block in self.order[1..].iter().rev() {
            let TreeNode { parent, size, .. } = self.tree[block];
            self.tree[parent].size += size;
        }
        self.counts.reset(self.blocks.len(), 1);
        for &block in &self.order[1..] {
            let TreeNode { parent, size, .. } = self.tree[block];
            self.tree[block].preorder = self.tree[parent].preorder + self.counts[parent];
            self.counts[parent] += size;
        }
    }
}
