//! The compact layout: 32 bytes for a node with up to five edges, of which four may be inputs.
//!
//! Inputs fill the slots from the front, and uses from the back. Longer lists live in one pool. A use list holds users,
//! not edges, so removing an entry means searching for it. In the pool the search is cut short: an entry that is not found
//! stays behind, and readers skip such entries. Constants, which have the longest lists and never change, keep none.

use shoreline_ir_core::{Id, Opcode, Operator, Packed, Table, Type};

use super::storage::{NodeId, Shape, Storage};

const SLOTS: usize = 5;
const INLINE_INPUTS: usize = SLOTS - 1;
/// The input count of a node whose slots hold the start, length and capacity of a list in the pool.
const POOLED: u8 = INLINE_INPUTS as u8 + 1;
/// `counts` holds the number of inputs from this bit up, then `USES_POOLED`, then the number of uses.
const INPUT_COUNT_SHIFT: u32 = 29;
/// Set once the last slot is the start of a list in the pool: its length, its capacity, then the users.
const USES_POOLED: u32 = 1 << (INPUT_COUNT_SHIFT - 1);
const USE_LIST_HEADER: usize = 2;
const FIRST_CAPACITY: usize = 6;
/// How many entries at each end of a use list are searched.
const SEARCH_LIMIT: usize = 16;

#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Node {
    /// With the shape.
    op: Packed,
    slots: [NodeId; SLOTS],
    counts: u32,
}

const _: () = assert!(size_of::<Node>() == 32);

impl Node {
    #[inline]
    fn new(op: Operator, shape: Shape, count: u8, [a, b, c, d]: [NodeId; INLINE_INPUTS]) -> Node {
        Node { op: Packed::new(op, shape.0), slots: [a, b, c, d, d], counts: u32::from(count) << INPUT_COUNT_SHIFT }
    }

    #[inline]
    fn count(&self) -> u8 {
        (self.counts >> INPUT_COUNT_SHIFT) as u8
    }

    #[inline]
    fn set_count(&mut self, count: u8) {
        self.counts = (self.counts % (1 << INPUT_COUNT_SHIFT)) | (u32::from(count) << INPUT_COUNT_SHIFT);
    }

    #[inline]
    fn use_count(&self) -> usize {
        (self.counts % USES_POOLED) as usize
    }

    #[inline]
    fn has_pooled_uses(&self) -> bool {
        self.counts & USES_POOLED != 0
    }

    /// Whether the slots have room for one more input or use. They never do once the uses are pooled.
    #[inline]
    fn has_free_slot(&self) -> bool {
        let inputs: u32 = u32::from(self.count()).min(INLINE_INPUTS as u32);
        inputs + self.counts % (1 << INPUT_COUNT_SHIFT) < SLOTS as u32
    }

    #[inline]
    fn tracks_uses(&self) -> bool {
        !matches!(self.op.opcode(), Opcode::Const | Opcode::Dead)
    }
}

#[derive(Default)]
pub struct Compact {
    nodes: Table<NodeId, Node>,
    pool: Vec<NodeId>,
}

impl Compact {
    #[inline(always)]
    fn add_use(&mut self, definition: NodeId, user: NodeId) {
        let node: &mut Node = &mut self.nodes[definition];
        if !node.tracks_uses() {
            return;
        }
        if node.has_free_slot() {
            node.counts += 1;
            node.slots[SLOTS - node.use_count()] = user;
        } else {
            self.add_pooled_use(definition, user);
        }
    }

    /// Moves the uses out of the slots.
    #[inline]
    fn pool_uses(node: &mut Node, pool: &mut Vec<NodeId>) {
        let [a, b, c, d, e] = node.slots;
        let header: [NodeId; USE_LIST_HEADER] = [node.use_count(), FIRST_CAPACITY].map(NodeId::new);
        (node.slots[SLOTS - 1], node.counts) = (NodeId::new(pool.len()), node.counts | USES_POOLED);
        pool.extend_from_slice(&[header[0], header[1], e, d, c, b, a, NodeId::NONE]);
    }

    fn add_pooled_use(&mut self, definition: NodeId, user: NodeId) {
        let node: &mut Node = &mut self.nodes[definition];
        if !node.has_pooled_uses() {
            Compact::pool_uses(node, &mut self.pool);
        }
        node.counts += 1;
        let mut start: usize = node.slots[SLOTS - 1].index();
        let len: usize = self.pool[start].index();
        if len == self.pool[start + 1].index() {
            start = relocate(&mut self.pool, start, USE_LIST_HEADER + len, USE_LIST_HEADER + 2 * len);
            self.pool[start + 1] = NodeId::new(2 * len);
            node.slots[SLOTS - 1] = NodeId::new(start);
        }
        self.pool[start] = NodeId::new(len + 1);
        self.pool[start + USE_LIST_HEADER + len] = user;
    }

    #[cold]
    fn has_input(&self, user: NodeId, input: NodeId) -> bool {
        self.inputs(user).contains(&input)
    }

    #[inline]
    fn remove_use(&mut self, definition: NodeId, user: NodeId) {
        let node: &mut Node = &mut self.nodes[definition];
        if !node.tracks_uses() {
            return;
        }
        if node.has_pooled_uses() {
            let start: usize = node.slots[SLOTS - 1].index();
            remove_pooled(&mut self.pool[start..], user);
        } else {
            let list: &mut [NodeId] = &mut node.slots[SLOTS - (node.counts % USES_POOLED) as usize..];
            let position: usize = list.iter().position(|&listed| listed == user).expect("the slots hold every use");
            list[position] = list[0];
        }
        node.counts -= 1;
    }
}

/// Takes `user` out of the use list at the start of `pool`, if it is near one end.
fn remove_pooled(pool: &mut [NodeId], user: NodeId) {
    let len: usize = pool[0].index();
    let list: &mut [NodeId] = &mut pool[USE_LIST_HEADER..][..len];
    let last: usize = len.saturating_sub(SEARCH_LIMIT);
    let near_end: Option<usize> = list[last..].iter().rposition(|&listed| listed == user).map(|found| last + found);
    if let Some(position) = near_end.or_else(|| list[..last.min(SEARCH_LIMIT)].iter().position(|&it| it == user)) {
        list[position] = list[len - 1];
        pool[0].0 -= 1;
    }
}

/// Copies a list to the end of the pool, with room for `capacity` entries, and gives its new start.
#[inline(never)]
fn relocate(pool: &mut Vec<NodeId>, start: usize, len: usize, capacity: usize) -> usize {
    let new_start: usize = pool.len();
    pool.extend_from_within(start..start + len);
    pool.resize(new_start + capacity, NodeId::NONE);
    new_start
}

impl Storage for Compact {
    fn clear(&mut self) {
        self.nodes.clear();
        self.pool.clear();
    }

    #[inline]
    fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    fn add(&mut self, op: Operator, shape: Shape, inputs: &[NodeId]) -> NodeId {
        let node: Node = if inputs.len() <= INLINE_INPUTS {
            let slots: [NodeId; INLINE_INPUTS] = match *inputs {
                [a] => [a; INLINE_INPUTS],
                [a, b] => [a, b, b, b],
                [a, b, c] => [a, b, c, c],
                [a, b, c, d] => [a, b, c, d],
                _ => [NodeId::NONE; INLINE_INPUTS],
            };
            Node::new(op, shape, inputs.len() as u8, slots)
        } else {
            let slots: [NodeId; INLINE_INPUTS] = [self.pool.len(), inputs.len(), inputs.len(), 0].map(NodeId::new);
            self.pool.extend_from_slice(inputs);
            Node::new(op, shape, POOLED, slots)
        };
        let id: NodeId = self.nodes.add(node);
        for &input in inputs {
            self.add_use(input, id);
        }
        id
    }

    #[inline]
    fn add_constant(&mut self, ty: Type, bits: u64) -> NodeId {
        let slots: [NodeId; INLINE_INPUTS] = [bits as u32, (bits >> 32) as u32, 0, 0].map(NodeId);
        self.nodes.add(Node::new(Operator::new(Opcode::Const, ty), Shape::FLOATING, 0, slots))
    }

    #[inline]
    fn operator(&self, node: NodeId) -> Operator {
        self.nodes[node].op.operator()
    }

    #[inline]
    fn set_operator(&mut self, node: NodeId, op: Operator) {
        let node: &mut Node = &mut self.nodes[node];
        node.op = Packed::new(op, node.op.extra());
    }

    #[inline]
    fn kill(&mut self, node: NodeId) {
        self.truncate_inputs(node, 0);
        self.nodes[node] =
            Node::new(Operator::new(Opcode::Dead, Type::Void), Shape::FLOATING, 0, [NodeId::NONE; INLINE_INPUTS]);
    }

    #[inline]
    fn shape(&self, node: NodeId) -> Shape {
        Shape(self.nodes[node].op.extra())
    }

    fn set_shape(&mut self, node: NodeId, shape: Shape) {
        self.nodes[node].op.set_extra(shape.0);
    }

    #[inline]
    fn constant_bits(&self, node: NodeId) -> u64 {
        let [low, high, ..] = self.nodes[node].slots;
        u64::from(low.0) | u64::from(high.0) << 32
    }

    #[inline]
    fn inputs(&self, node: NodeId) -> &[NodeId] {
        let node: &Node = &self.nodes[node];
        match node.slots[..INLINE_INPUTS].get(..usize::from(node.count())) {
            Some(inputs) => inputs,
            None => &self.pool[node.slots[0].index()..][..node.slots[1].index()],
        }
    }

    /// All slots are compared at once, since a loop over so few would be mispredicted.
    #[inline(always)]
    fn is_newer_than_inputs(&self, id: NodeId) -> bool {
        let node: &Node = &self.nodes[id];
        if node.count() == POOLED {
            return self.inputs(id).iter().all(|&input| input < id);
        }
        let newer: u32 = (0..INLINE_INPUTS).fold(0, |newer, slot| newer | u32::from(node.slots[slot] >= id) << slot);
        newer.trailing_zeros() >= u32::from(node.count())
    }

    #[inline]
    fn set_input(&mut self, id: NodeId, position: usize, input: NodeId) {
        let node: &mut Node = &mut self.nodes[id];
        let slot: &mut NodeId = if node.count() == POOLED {
            &mut self.pool[node.slots[0].index() + position]
        } else {
            &mut node.slots[position]
        };
        let old: NodeId = std::mem::replace(slot, input);
        if old != input {
            self.remove_use(old, id);
            self.add_use(input, id);
        }
    }

    fn push_input(&mut self, id: NodeId, input: NodeId) {
        let node: &mut Node = &mut self.nodes[id];
        let count: u8 = node.count();
        if usize::from(count) < INLINE_INPUTS {
            if !node.has_free_slot() && !node.has_pooled_uses() {
                Compact::pool_uses(node, &mut self.pool);
            }
            node.slots[usize::from(count)] = input;
            node.set_count(count + 1);
        } else {
            if count != POOLED {
                let start: usize = self.pool.len();
                self.pool.extend_from_slice(&node.slots[..INLINE_INPUTS]);
                node.slots[..3].copy_from_slice(&[start, INLINE_INPUTS, INLINE_INPUTS].map(NodeId::new));
                node.set_count(POOLED);
            }
            let [mut start, len, mut capacity, ..] = node.slots.map(NodeId::index);
            if len == capacity {
                capacity *= 2;
                start = relocate(&mut self.pool, start, len, capacity);
            }
            self.pool[start + len] = input;
            node.slots[..3].copy_from_slice(&[start, len + 1, capacity].map(NodeId::new));
        }
        self.add_use(input, id);
    }

    #[inline]
    fn truncate_inputs(&mut self, id: NodeId, len: usize) {
        for position in len..self.inputs(id).len() {
            self.remove_use(self.inputs(id)[position], id);
        }
        let node: &mut Node = &mut self.nodes[id];
        if node.count() == POOLED { node.slots[1] = NodeId::new(len) } else { node.set_count(len as u8) }
    }

    #[inline]
    fn users(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let node: &Node = &self.nodes[id];
        let list: &[NodeId] = if !node.has_pooled_uses() {
            &node.slots[SLOTS - node.use_count()..]
        } else {
            let start: usize = node.slots[SLOTS - 1].index();
            &self.pool[start + USE_LIST_HEADER..][..self.pool[start].index()]
        };
        let is_exact: bool = list.len() == self.use_count(id);
        list.iter().copied().filter(move |&user| is_exact || self.has_input(user, id))
    }

    #[inline]
    fn use_count(&self, node: NodeId) -> usize {
        self.nodes[node].use_count()
    }

    #[inline]
    fn address(&self, node: NodeId) -> usize {
        node.index() * size_of::<Node>()
    }

    fn bytes(&self) -> usize {
        self.nodes.bytes() + size_of_val(self.pool.as_slice())
    }
}
