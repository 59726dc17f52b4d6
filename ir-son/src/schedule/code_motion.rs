//! Global code motion (Click, PLDI 1995): hoisting, sinking and cloning in one decision for each floating node.
//!
//! A node can go anywhere on the dominator path from its earliest block, the deepest of its inputs', to its latest, the
//! common dominator of its uses. It goes to the shallowest loop on that path, and as late as it can there. A load must
//! also come before whatever overwrites its memory: an anti-dependence, which the graph has no edge for.
//!
//! A floating node has no place in the source. So that hoisting and sinking can be turned off, its number stands in for
//! one: it was made after the blocks whose heads have lower numbers.

use shoreline_ir_core::{
    AliasSet, Counter, Effects, Id, Meter, Opcode, Operator, Rewriter, Rule, Table, index_type, motion,
};
use smallvec::SmallVec;

use crate::editor::Editor;
use crate::flow::{Block, Flow};
use crate::graph::{END, Graph, NodeId, Shape, Storage, is_control, is_phi};

/// A load whose memory has more overwriters than this stays in its earliest block, which is always safe.
const OVERWRITER_LIMIT: usize = 32;
/// A node is cloned only if it has at most this many uses.
const CLONE_LIMIT: usize = 4;

index_type!(OverwriterId, "w");

/// A store, call or phi input that ends the life of a memory state.
#[derive(Clone, Copy)]
struct Overwriter {
    block: Block,
    classes: AliasSet,
    next: OverwriterId,
}

#[derive(Clone, Copy)]
struct Place {
    /// A floating node's earliest block until it is placed. `Block::NONE` for a node that nothing needs.
    block: Block,
    latest: Block,
    overwriters: OverwriterId,
}

#[derive(Default)]
pub struct CodeMotion {
    places: Table<NodeId, Place>,
    overwriters: Table<OverwriterId, Overwriter>,
    /// The floating nodes, each after its inputs.
    floating: Vec<NodeId>,
    fixed: Vec<NodeId>,
    stack: Vec<(NodeId, usize, Block)>,
}

const UNPLACED: Place = Place { block: Block::NONE, latest: Block::NONE, overwriters: OverwriterId::NONE };

impl CodeMotion {
    #[inline]
    pub fn block_of(&self, node: NodeId) -> Block {
        self.places[node].block
    }

    pub fn run<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow) {
        self.places.reset(editor.graph.len(), UNPLACED);
        self.overwriters.clear();
        self.fixed.clear();
        for node in editor.graph.ids() {
            let op: Operator = editor.graph.op(node);
            if (editor.graph.is_fixed(op) && node != END) || is_phi(op.opcode) {
                self.places[node].block = flow.block_of(if is_control(op) { node } else { editor.graph.control(node) });
                if !matches!(op.opcode, Opcode::Proj | Opcode::Region | Opcode::Loop) {
                    self.fixed.push(node);
                }
            }
        }
        for index in 0..self.fixed.len() {
            self.use_inputs(editor, flow, self.fixed[index]);
        }
        while let Some(node) = self.floating.pop() {
            self.place(editor, flow, node);
        }
        editor.meter.side_tables(self.places.bytes() + self.overwriters.bytes());
    }

    /// Notes where a fixed node needs its inputs, and which memory it overwrites.
    fn use_inputs<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, node: NodeId) {
        let (op, block): (Operator, Block) = (editor.graph.op(node), self.block_of(node));
        editor.visit(node);
        let block_of_use = |position: usize| if is_phi(op.opcode) { flow.predecessors(block)[position] } else { block };
        for (position, &input) in editor.graph.values(node).iter().enumerate() {
            if self.block_of(input) == Block::NONE {
                self.find_earliest(editor.graph, editor.meter, flow, input);
            }
            self.add_use(flow, input, block_of_use(position));
        }
        let classes: AliasSet =
            if op.opcode == Opcode::MemoryPhi { AliasSet::from_summary(op.imm) } else { op.writes() };
        if classes != AliasSet::EMPTY && !editor.graph.is_chained {
            for (position, &memory) in editor.graph.effects(node).iter().enumerate() {
                let next: OverwriterId = self.places[memory].overwriters;
                self.places[memory].overwriters =
                    self.overwriters.add(Overwriter { block: block_of_use(position), classes, next });
            }
        }
    }

    /// Only floating nodes have a latest block.
    #[inline]
    fn add_use(&mut self, flow: &Flow, node: NodeId, block: Block) {
        let place: &mut Place = &mut self.places[node];
        if place.latest == FLOATING {
            place.latest = block;
        } else if place.latest != Block::NONE && place.latest != block {
            place.latest = flow.common_dominator(place.latest, block);
        }
    }

    /// Gives `root`, and the floating nodes below it, their earliest blocks.
    fn find_earliest<S: Storage>(&mut self, graph: &Graph<S>, meter: &mut Meter, flow: &Flow, root: NodeId) {
        let entry: Block = flow.order[0];
        let (mut node, mut position, mut earliest): (NodeId, usize, Block) = (root, 0, entry);
        loop {
            match graph.inputs(node).get(position).map(|&input| (input, self.block_of(input))) {
                Some((input, Block::NONE)) => {
                    self.stack.push((node, position, earliest));
                    (node, position, earliest) = (input, 0, entry);
                }
                Some((_, block)) => {
                    earliest = if flow.tree[block].depth > flow.tree[earliest].depth { block } else { earliest };
                    position += 1;
                }
                None => {
                    meter.visit(|| graph.address(node));
                    self.places[node].block = earliest;
                    // Constants and parameters stay in the entry block. The backend makes them where they are used.
                    if position > 0 {
                        self.places[node].latest = FLOATING;
                        self.floating.push(node);
                    }
                    let Some(user) = self.stack.pop() else { return };
                    (node, position, earliest) = user;
                }
            }
        }
    }

    /// Places a node whose users are all placed.
    fn place<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, node: NodeId) {
        editor.visit(node);
        let (op, Place { block: earliest, mut latest, .. }) = (editor.graph.op(node), self.places[node]);
        if op.has(Effects::READS) && latest != earliest {
            latest = self.before_overwriters(editor, flow, node, earliest, latest);
        }
        let mut block: Block = latest;
        if block != earliest {
            if flow.blocks[block].head > node && !editor.allow(Rule::Sink) {
                while block != earliest && flow.blocks[block].head > node {
                    block = flow.tree[block].parent;
                }
            }
            block = out_of_loops(editor, flow, node, earliest, block);
        }
        if block == latest
            && editor.switches.clone
            && editor.graph.use_count(node) > 1
            && motion::is_worth_cloning(op)
            && self.clone_into_branches(editor, flow, node)
        {
            return;
        }
        self.settle(editor, flow, node, block);
    }

    #[inline]
    fn settle<S: Storage>(&mut self, editor: &Editor<'_, S>, flow: &Flow, node: NodeId, block: Block) {
        self.places[node].block = block;
        editor.graph.values(node).iter().for_each(|&input| self.add_use(flow, input, block));
    }

    fn before_overwriters<S: Storage>(
        &self,
        editor: &mut Editor<'_, S>,
        flow: &Flow,
        load: NodeId,
        earliest: Block,
        mut latest: Block,
    ) -> Block {
        let first: Option<&Overwriter> =
            self.overwriters.get(self.places[editor.graph.effect(load)].overwriters.index());
        for (seen, overwriter) in
            std::iter::successors(first, |last| self.overwriters.get(last.next.index())).enumerate()
        {
            editor.meter.count(Counter::EffectEdges, 1);
            if seen == OVERWRITER_LIMIT {
                return earliest;
            }
            // Only one that the earliest block dominates, and that comes before the latest, can lie between them. A
            // loop could bring it round again, but would then have a phi in front, which overwrites the memory first.
            if overwriter.classes.contains(editor.graph.op(load).alias_class())
                && flow.dominates(earliest, overwriter.block)
                && flow.blocks[overwriter.block].rank < flow.blocks[latest].rank
            {
                latest = flow.common_dominator(latest, overwriter.block);
            }
        }
        latest
    }

    /// Gives each branch that uses `node` a copy of its own, if some path from its latest block would not need it.
    /// This undoes value numbering where that made a computation partly dead.
    fn clone_into_branches<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, node: NodeId) -> bool {
        let (graph, latest) = (&*editor.graph, self.places[node].latest);
        if graph.use_count(node) > CLONE_LIMIT {
            return false;
        }
        let mut uses: SmallVec<[(u32, Block, NodeId, usize); CLONE_LIMIT]> = SmallVec::new();
        for user in graph.users(node).filter(|&user| self.block_of(user) != Block::NONE) {
            for position in (0..graph.values(user).len()).filter(|&position| graph.inputs(user)[position] == node) {
                let home: Block = self.block_of(user);
                let block: Block =
                    if graph.opcode(user) == Opcode::Phi { flow.predecessors(home)[position] } else { home };
                let (here, there) = (&flow.blocks[latest], &flow.blocks[block]);
                if there.arms == here.arms || there.loop_header != here.loop_header {
                    return false;
                }
                uses.push((flow.tree[block].preorder, block, user, position));
            }
        }
        let is_used_in = |arm: &Block| uses.iter().any(|&(_, block, ..)| block == *arm);
        if flow.successors(latest).iter().all(is_used_in) || !editor.allow(Rule::Clone) {
            return false;
        }
        uses.sort_unstable();
        let inputs: SmallVec<[NodeId; 2]> = SmallVec::from_slice(editor.graph.inputs(node));
        let (op, mut copy): (Operator, NodeId) = (editor.graph.op(node), node);
        self.settle(editor, flow, node, uses[0].1);
        for (_, block, user, position) in uses {
            if !flow.dominates(self.block_of(copy), block) {
                copy = editor.graph.add(op, Shape::FLOATING, &inputs);
                editor.meter.count(Counter::Clones, 1);
                editor.changed();
                self.places.push(UNPLACED);
                self.settle(editor, flow, copy, block);
            }
            editor.graph.set_input(user, position, copy);
        }
        true
    }
}

/// The latest block of a floating node that has no use yet.
const FLOATING: Block = Block(u32::MAX - 1);

/// Lifts a node out of each loop around `block` that does not also hold its earliest block.
fn out_of_loops<S: Storage>(
    editor: &mut Editor<'_, S>,
    flow: &Flow,
    node: NodeId,
    earliest: Block,
    mut block: Block,
) -> Block {
    loop {
        let header: Block = flow.blocks[block].loop_header;
        if header == Block::NONE || flow.tree[header].depth <= flow.tree[earliest].depth {
            return block;
        }
        let was_outside: bool = node < flow.blocks[header].head;
        if !(was_outside || (motion::is_worth_hoisting(editor.graph.op(node)) && editor.allow(Rule::Hoist))) {
            return block;
        }
        block = flow.tree[header].parent;
    }
}
