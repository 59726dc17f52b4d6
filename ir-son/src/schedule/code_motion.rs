//! Global code motion (Click, PLDI 1995): hoisting, sinking and cloning in one decision for each floating node.
//!
//! A node can go anywhere on the dominator path from its earliest block, the deepest of its inputs', to its latest, the
//! common dominator of its uses. It goes to the shallowest loop on that path, and as late as it can there. A load must
//! also come before whatever overwrites its memory: an anti-dependence, which the graph has no edge for.
//!
//! A floating node has no place in the source. So that hoisting and sinking can be turned off, its number stands in for
//! one: it was made after the blocks whose heads have lower numbers.

use std::iter::successors;

use shoreline_ir_core::motion::{self, MOST_LOOPS};
use shoreline_ir_core::{AliasSet, Counter, Effects, Id, Meter, Opcode, Operator, Rewriter, Rule, Table, index_type};
use smallvec::SmallVec;

use crate::editor::Editor;
use crate::flow::{Block, Flow};
use crate::graph::{END, Graph, NodeId, Shape, Storage, is_control, is_phi};

/// A load whose memory has more overwriters than this stays in its earliest block, which is always safe.
const OVERWRITER_LIMIT: usize = 32;
/// A node that the source computed before a branch is cloned only if it has at most this many uses.
const CLONE_LIMIT: usize = 4;
/// Clones move down the dominator tree one level at a time, which is quadratic in their uses. Once those of one node have
/// passed this many uses, each use that no other dominates gets its clone at once.
const GRADUAL_CLONE_LIMIT: usize = 4096;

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
    users: Vec<NodeId>,
    /// The uses of a node that may be cloned: the preorder number of the block, the block, the user and its input.
    uses: Vec<(u32, Block, NodeId, usize)>,
    passed_uses: usize,
    has_catches: bool,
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
        self.has_catches = editor.state.opcodes.contains(Opcode::JumpIfThrown);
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
            let others: usize = self.floating.len();
            self.passed_uses = 0;
            self.place(editor, flow, node);
            while self.floating.len() > others
                && let Some(clone) = self.floating.pop()
            {
                self.place(editor, flow, clone);
            }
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
                self.find_earliest(editor.graph, editor.meter, flow, input, editor.switches.hoist);
            }
            self.add_use(flow, input, block_of_use(position));
        }
        let classes: AliasSet = if op.opcode == Opcode::MemoryPhi { op.merged_classes() } else { op.writes() };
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
    fn find_earliest<S: Storage>(
        &mut self,
        graph: &Graph<S>,
        meter: &mut Meter,
        flow: &Flow,
        root: NodeId,
        hoists: bool,
    ) {
        let entry: Block = flow.order[0];
        let (mut node, mut position, mut earliest): (NodeId, usize, Block) = (root, 0, entry);
        loop {
            match graph.inputs(node).get(position).map(|&input| (input, self.block_of(input))) {
                Some((input, Block::NONE)) => {
                    self.stack.push((node, position, earliest));
                    (node, position, earliest) = (input, 0, entry);
                }
                Some((input, mut block)) => {
                    if self.has_catches && position < graph.values(node).len() && is_caught(graph, flow, input, block) {
                        // Such a call gives its value only on the way on which it has returned.
                        block = flow.successors(block)[0];
                    }
                    if hoists && position + 1 == graph.inputs(node).len() && is_safe_load(graph, node) {
                        let preheaders = successors(Some(block), |&inner| flow.outside_loop(inner, earliest));
                        block = preheaders.take(1 + MOST_LOOPS).last().unwrap_or(block);
                    }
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
        let may_clone: bool = editor.switches.clone && editor.graph.use_count(node) > 1 && op.is_pure();
        if may_clone && flow.outside_loop(latest, earliest).is_none() && self.clone_into_branches(editor, flow, node) {
            return;
        }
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
        self.places[node].block = block;
        if editor.meter.options().count && op.has(Effects::READS) {
            editor.meter.count(Counter::LoadsMoved, usize::from(block != flow.block_of(editor.graph.control(node))));
        }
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
        for (seen, overwriter) in successors(first, |last| self.overwriters.get(last.next.index())).enumerate() {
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

    /// Gives each branch that uses `node` a copy of its own, to be placed in its turn, if some path from its latest block
    /// would not need it.
    ///
    /// A node that the source computed only inside branches is there because value numbering shared it among them, and
    /// that is always undone. Any other must be cheap, and have few uses.
    fn clone_into_branches<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, node: NodeId) -> bool {
        let (graph, op, place): (&Graph<S>, Operator, Place) = (editor.graph, editor.graph.op(node), self.places[node]);
        let was_inside: bool = node.index() < graph.source_nodes && flow.controls(place.latest).last() < Some(&node);
        let is_cheap: bool = motion::is_worth_cloning(op) && graph.use_count(node) <= CLONE_LIMIT;
        if !(was_inside || is_cheap) || flow.successors(place.latest).len() < 2 {
            return false;
        }
        self.uses.clear();
        self.users.clear();
        self.users.extend(graph.users(node).filter(|&user| self.places[user].block != Block::NONE));
        self.users.sort_unstable();
        self.users.dedup();
        for &user in &self.users {
            let home: Block = self.places[user].block;
            for position in successors(graph.find_input(user, node, 0), |last| graph.find_input(user, node, last + 1)) {
                let block: Block =
                    if graph.opcode(user) == Opcode::Phi { flow.predecessors(home)[position] } else { home };
                let (here, there) = (&flow.blocks[place.latest], &flow.blocks[block]);
                if block == place.latest
                    || (!was_inside && (there.arms == here.arms || there.loop_header != here.loop_header))
                {
                    return false;
                }
                self.uses.push((flow.tree[block].preorder, block, user, position));
            }
        }
        self.uses.sort_unstable();
        let is_used_in =
            |&arm: &Block| self.uses.binary_search_by_key(&flow.tree[arm].preorder, |entry| entry.0).is_ok();
        if flow.successors(place.latest).iter().all(is_used_in) || !editor.allow(Rule::Clone) {
            return false;
        }
        let inputs: SmallVec<[NodeId; 4]> = SmallVec::from_slice(editor.graph.inputs(node));
        let is_gradual: bool = self.passed_uses <= GRADUAL_CLONE_LIMIT;
        self.passed_uses += self.uses.len();
        let (mut copy, mut branch): (NodeId, Block) = (node, Block::NONE);
        for index in 0..self.uses.len() {
            let (_, block, user, position) = self.uses[index];
            if branch == Block::NONE || !flow.dominates(branch, block) {
                if branch != Block::NONE {
                    copy = editor.graph.add(op, Shape::FLOATING, &inputs);
                    editor.meter.count(Counter::Clones, 1);
                    self.places.push(place);
                }
                branch = if is_gradual { flow.ancestor(block, flow.tree[place.latest].depth + 1) } else { block };
                if editor.meter.keeps_origins() {
                    let last: NodeId = flow.controls(block).last().copied().unwrap_or(flow.blocks[block].head);
                    editor.graph.place_clone_origin(copy, user, last, editor.meter.equal_origins());
                }
                self.places[copy].latest = FLOATING;
                self.floating.push(copy);
            }
            editor.graph.set_input(user, position, copy);
            self.add_use(flow, copy, block);
        }
        true
    }
}

/// Whether `node`, which is in `block`, is a call with a `Catch`.
fn is_caught<S: Storage>(graph: &Graph<S>, flow: &Flow, node: NodeId, block: Block) -> bool {
    matches!(*flow.controls(block), [.., call, last] if call == node && graph.opcode(last) == Opcode::Catch)
}

/// Whether a node's control is only where the source had it, so that it may rise out of loops. A guarded load
/// that hangs on a Cast is then held by that.
#[inline]
fn is_safe_load<S: Storage>(graph: &Graph<S>, node: NodeId) -> bool {
    let op: Operator = graph.op(node);
    op.has(Effects::READS) && (!op.has(Effects::GUARDED) || graph.op(graph.inputs(node)[0]).makes_safe(op))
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
    for left in 0.. {
        let Some(preheader) = flow.outside_loop(block, earliest) else { break };
        let was_outside: bool = node < flow.blocks[flow.blocks[block].loop_header].head;
        if left == MOST_LOOPS {
            return if was_outside { earliest } else { block };
        }
        if !(was_outside || (motion::is_worth_hoisting(editor.graph.op(node)) && editor.allow(Rule::Hoist))) {
            break;
        }
        block = preheader;
    }
    block
}
