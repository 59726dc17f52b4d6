//! Giving a loop a twin, which is entered instead of it.
//!
//! Copying the nodes is easy once they are known: they are all that depends on the header, and whose earliest block is in
//! the loop. The work is in the uses after the loop, which may now come from either twin. Each exit becomes a Region of the
//! two. A use then looks up the dominator tree for the last block outside the loop. That is an exit, or a merge of ways
//! from several exits, and the value gets a phi there (Cytron and others' placement, found on demand as in HotSpot's C2).

use rustc_hash::{FxHashMap, FxHashSet};
use shoreline_ir_core::{AliasSet, EdgeKind, Opcode, Operator, Table, View, range_checks};
use smallvec::SmallVec;

use crate::editor::Editor;
use crate::flow::{Block, Flow};
use crate::graph::{END, Graph, NodeId, Storage, is_control, is_phi, value_phi};

/// The earliest block of each node, found on demand. A new control node stands in the block of the one that it is for.
#[derive(Default)]
pub struct Places {
    blocks: Table<NodeId, Block>,
    pending: Vec<NodeId>,
}

impl Places {
    pub fn reset(&mut self, nodes: usize) {
        self.blocks.reset(nodes, Block::NONE);
    }

    pub fn bytes(&self) -> usize {
        self.blocks.bytes()
    }

    pub fn put_control<S: Storage>(&mut self, graph: &Graph<S>, node: NodeId, block: Block) {
        if is_control(graph.op(node)) {
            self.blocks.resize(graph.len(), Block::NONE);
            self.blocks[node] = block;
        }
    }

    pub fn earliest<S: Storage>(&mut self, graph: &Graph<S>, flow: &Flow, root: NodeId) -> Block {
        self.blocks.resize(graph.len(), Block::NONE);
        self.pending.push(root);
        while let Some(&node) = self.pending.last() {
            let (op, inputs, waiting): (Operator, &[NodeId], usize) =
                (graph.op(node), graph.inputs(node), self.pending.len());
            if self.blocks[node] == Block::NONE && is_control(op) {
                self.blocks[node] = flow.block_of(node);
            } else if self.blocks[node] == Block::NONE {
                let inputs: &[NodeId] = if is_phi(op.opcode) { &inputs[inputs.len() - 1..] } else { inputs };
                self.pending.extend(inputs.iter().filter(|&&input| self.blocks[input] == Block::NONE));
                if self.pending.len() > waiting {
                    continue;
                }
                let deepest = inputs.iter().map(|&input| self.blocks[input]).max_by_key(|&it| flow.tree[it].depth);
                self.blocks[node] = deepest.unwrap_or(flow.order[0]);
            }
            self.pending.pop();
        }
        self.blocks[root]
    }
}

/// The nodes of a loop.
pub struct Body {
    pub header: Block,
    blocks: FxHashSet<Block>,
    /// In the order of their numbers.
    pub members: Vec<NodeId>,
    /// The twin of each member, which is itself until the loop is copied.
    twins: FxHashMap<NodeId, NodeId>,
    exits: Vec<Block>,
    /// The Region of each exit.
    regions: FxHashMap<Block, NodeId>,
    /// What stands for a member, as a value or as memory, from a block on.
    merged: FxHashMap<(NodeId, bool, Block), NodeId>,
    /// The phis at merges whose inputs are still the member.
    unfinished: Vec<(NodeId, Block)>,
}

impl Body {
    /// `own` are all its blocks, from the header on. `None` if it is larger than `budget`.
    pub fn find<S: Storage>(
        editor: &mut Editor<'_, S>,
        flow: &Flow,
        places: &mut Places,
        own: &[Block],
        budget: u32,
    ) -> Option<Body> {
        let header: Block = own[0];
        let blocks: FxHashSet<Block> = own.iter().copied().collect();
        let is_own = |block: Block| blocks.contains(&block);
        let mut members: Vec<NodeId> = vec![flow.blocks[header].head];
        let mut twins: FxHashMap<NodeId, NodeId> = members.iter().map(|&node| (node, node)).collect();
        let (mut searched, mut size): (usize, u32) = (0, 0);
        while let Some(&node) = members.get(searched) {
            editor.visit(node);
            size = Some(size + range_checks::size(editor.graph.op(node))).filter(|&size| size <= budget)?;
            for user in editor.graph.users(node).filter(|&user| user != END) {
                if is_own(places.earliest(editor.graph, flow, user)) && twins.insert(user, user).is_none() {
                    members.push(user);
                }
            }
            searched += 1;
        }
        members.sort_unstable();
        let exits: Vec<Block> =
            own.iter().flat_map(|&block| flow.successors(block)).copied().filter(|&to| !is_own(to)).collect();
        Some(Body {
            header,
            blocks,
            members,
            twins,
            exits,
            regions: FxHashMap::default(),
            merged: FxHashMap::default(),
            unfinished: Vec::new(),
        })
    }

    pub fn contains(&self, node: NodeId) -> bool {
        self.twins.contains_key(&node)
    }

    pub fn copy_of(&self, node: NodeId) -> NodeId {
        self.twins.get(&node).copied().unwrap_or(node)
    }

    /// Makes the twin. Both headers are left with the same entry.
    pub fn copy<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, places: &mut Places) {
        let uses: Vec<(NodeId, usize, Block)> = self.later_uses(editor.graph, flow, places);
        for &node in &self.members {
            editor.visit(node);
            let inputs: SmallVec<[NodeId; 8]> = SmallVec::from_slice(editor.graph.inputs(node));
            let twin: NodeId = editor.add(editor.graph.op(node), editor.graph.shape(node), &inputs);
            let block: Block = places.earliest(editor.graph, flow, node);
            places.put_control(editor.graph, twin, block);
            editor.meter.built(editor.graph.op(node));
            self.twins.insert(node, twin);
        }
        for &node in &self.members {
            let inputs: SmallVec<[NodeId; 8]> = editor.graph.inputs(node).iter().map(|&it| self.copy_of(it)).collect();
            editor.set_inputs(self.copy_of(node), &inputs);
            if editor.graph.opcode(node) == Opcode::Loop {
                editor.graph.push_input(END, self.copy_of(node));
            }
        }
        for position in 0..self.exits.len() {
            self.join_exit(editor, flow, places, self.exits[position]);
        }
        for (user, position, block) in uses {
            self.redirect(editor, flow, user, position, block);
        }
        while let Some((phi, merge)) = self.unfinished.pop() {
            for (position, &from) in flow.predecessors(merge).iter().enumerate() {
                self.redirect(editor, flow, phi, position, from);
            }
        }
    }

    /// The value and memory inputs, of nodes after the loop, that are members; each with the block that needs it.
    fn later_uses<S: Storage>(
        &self,
        graph: &Graph<S>,
        flow: &Flow,
        places: &mut Places,
    ) -> Vec<(NodeId, usize, Block)> {
        let users = self.members.iter().flat_map(|&node| graph.users(node));
        let mut users: Vec<NodeId> = users.filter(|&user| user != END && !self.contains(user)).collect();
        users.sort_unstable();
        users.dedup();
        let mut uses: Vec<(NodeId, usize, Block)> = Vec::new();
        for user in users {
            let home: Block = places.earliest(graph, flow, user);
            for (position, &input) in graph.inputs(user).iter().enumerate() {
                if self.contains(input) && graph.kind(user, position) != EdgeKind::Control {
                    // The phi of a later loop's exit has one input more than its block has predecessors.
                    let from: Option<&Block> =
                        flow.predecessors(home).get(position).filter(|_| is_phi(graph.opcode(user)));
                    uses.push((user, position, from.copied().unwrap_or(home)));
                }
            }
        }
        uses
    }

    fn join_exit<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, places: &mut Places, exit: Block) {
        let arm: NodeId = flow.blocks[exit].head;
        let users: SmallVec<[NodeId; 8]> = editor.graph.users(arm).collect();
        let twin: NodeId =
            editor.add_projection(self.copy_of(editor.graph.control(arm)), editor.graph.op(arm).successor());
        let region: NodeId = editor.add_region(&[arm, twin]);
        [twin, region].into_iter().for_each(|node| places.put_control(editor.graph, node, exit));
        for user in users {
            while let Some(position) = editor.graph.find_input(user, arm, 0) {
                editor.set_input(user, position, region);
            }
        }
        self.regions.insert(exit, region);
    }

    /// The highest dominator of `block` that lies after the loop.
    fn first_after(&self, flow: &Flow, block: Block) -> Block {
        let (mut inside, mut after): (u32, u32) = (flow.tree[self.header].depth, flow.tree[block].depth);
        while inside + 1 < after {
            let middle: u32 = inside.midpoint(after);
            let is_inside: bool = self.blocks.contains(&flow.ancestor(block, middle));
            *(if is_inside { &mut inside } else { &mut after }) = middle;
        }
        flow.ancestor(block, after)
    }

    /// Replaces an input that is a member with what stands for it in `block`.
    fn redirect<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        flow: &Flow,
        user: NodeId,
        position: usize,
        block: Block,
    ) {
        let (member, top): (NodeId, Block) = (editor.graph.input(user, position), self.first_after(flow, block));
        let merged: NodeId = match editor.graph.kind(user, position) {
            EdgeKind::Effect => self.phi(editor, flow, member, true, top),
            _ if editor.graph.opcode(member).is_frame_description() => self.describe(editor, flow, member, top),
            _ => self.phi(editor, flow, member, false, top),
        };
        editor.set_input(user, position, merged);
    }

    fn phi<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        flow: &Flow,
        member: NodeId,
        is_memory: bool,
        top: Block,
    ) -> NodeId {
        if let Some(&known) = self.merged.get(&(member, is_memory, top)) {
            return known;
        }
        let op: Operator = match editor.graph.op(member) {
            op if !is_memory => value_phi(op.ty),
            op if op.opcode == Opcode::MemoryPhi => op,
            _ if editor.graph.is_chained => Operator::memory_phi(AliasSet::CALL),
            op => Operator::memory_phi(op.writes()),
        };
        let phi: NodeId = match self.regions.get(&top) {
            Some(&region) => editor.add_phi(op, &[member, self.copy_of(member)], region),
            None => {
                let phi: NodeId =
                    editor.add_phi(op, &vec![member; flow.predecessors(top).len()], flow.blocks[top].head);
                self.unfinished.push((phi, top));
                phi
            }
        };
        editor.enqueue(phi);
        self.merged.insert((member, is_memory, top), phi);
        phi
    }

    /// A frame state can have no phi, so it is made again from the phis of its values.
    fn describe<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, root: NodeId, top: Block) -> NodeId {
        let mut pending: Vec<NodeId> = vec![root];
        while let Some(&state) = pending.last() {
            let mut inputs: SmallVec<[NodeId; 8]> = SmallVec::from_slice(editor.graph.inputs(state));
            let waiting: usize = pending.len();
            for input in &mut inputs {
                match self.merged.get(&(*input, false, top)) {
                    Some(&known) => *input = known,
                    None if !self.contains(*input) => {}
                    None if editor.graph.opcode(*input).is_frame_description() => pending.push(*input),
                    None => *input = self.phi(editor, flow, *input, false, top),
                }
            }
            if pending.len() == waiting {
                pending.pop();
                self.merged.entry((state, false, top)).or_insert_with(|| editor.place(editor.graph.op(state), &inputs));
            }
        }
        self.merged[&(root, false, top)]
    }
}
