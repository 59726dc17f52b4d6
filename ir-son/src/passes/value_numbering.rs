//! Global value numbering: one table over the whole graph, since a pure node has no place and so no scope.
//!
//! Nothing is ever taken out. An entry whose node has changed or died simply matches no query.

use shoreline_ir_core::{ConstantTable, Id, NEAR_SLOTS, Opcode, Operator, Table, Type, View, hash_operation};

use crate::graph::{DEAD, Graph, NodeId, Storage};

#[derive(Clone, Copy)]
struct Entry {
    hash: u32,
    node: NodeId,
}

const EMPTY: Entry = Entry { hash: 0, node: DEAD };

/// Where a node that was not found would go.
pub enum Vacancy {
    Near { key: NodeId, slot: usize },
    Hashed { hash: u32, slot: usize },
}

#[derive(Default)]
pub struct ValueNumbers {
    /// The nodes that are filed under each node.
    near: Table<NodeId, [NodeId; NEAR_SLOTS]>,
    entries: Vec<Entry>,
    used: usize,
    constants: ConstantTable,
}

impl ValueNumbers {
    /// Empties the table, and sizes it for a function of so many operations.
    pub fn reset(&mut self, operations: usize) {
        self.entries.clear();
        self.near.clear();
        self.entries.resize((operations / 8).max(16).next_power_of_two(), EMPTY);
        self.used = 0;
        self.constants.reset(operations / 32);
    }

    #[inline]
    fn probe(&self, hash: u32, is_match: impl Fn(NodeId) -> bool) -> Result<NodeId, Vacancy> {
        let mask: usize = self.entries.len() - 1;
        let mut slot: usize = hash as usize & mask;
        loop {
            let entry: Entry = self.entries[slot];
            if entry.node == DEAD {
                return Err(Vacancy::Hashed { hash, slot });
            }
            if entry.hash == hash && is_match(entry.node) {
                return Ok(entry.node);
            }
            slot = (slot + 1) & mask;
        }
    }

    /// A node with this operator and these inputs.
    #[inline]
    pub fn find<S: Storage>(&self, graph: &Graph<S>, op: Operator, inputs: &[NodeId]) -> Result<NodeId, Vacancy> {
        let is_equal = |node: NodeId| graph.op(node) == op && graph.inputs(node).iter().eq(inputs);
        let key: NodeId = inputs.iter().copied().max().unwrap_or(DEAD);
        for (slot, &node) in self.near.get(key.index()).unwrap_or(&[DEAD; NEAR_SLOTS]).iter().enumerate() {
            if node == DEAD {
                return Err(Vacancy::Near { key, slot });
            }
            if is_equal(node) {
                return Ok(node);
            }
        }
        self.probe(hash_operation(op, inputs.iter().map(|input| u64::from(input.0))), is_equal)
    }

    #[inline]
    pub fn insert(&mut self, vacancy: Vacancy, node: NodeId) {
        match vacancy {
            Vacancy::Near { key, slot } => {
                if self.near.len() <= key.index() {
                    self.near.resize(key.index() + key.index() / 8 + 32, [DEAD; NEAR_SLOTS]);
                }
                self.near[key][slot] = node;
            }
            Vacancy::Hashed { hash, slot } => {
                self.entries[slot] = Entry { hash, node };
                self.used += 1;
                if self.used * 4 > self.entries.len() * 3 {
                    self.grow();
                }
            }
        }
    }

    #[cold]
    fn grow(&mut self) {
        let larger: Vec<Entry> = vec![EMPTY; self.entries.len() * 2];
        for entry in std::mem::replace(&mut self.entries, larger).into_iter().filter(|entry| entry.node != DEAD) {
            if let Err(Vacancy::Hashed { slot, .. }) = self.probe(entry.hash, |_| false) {
                self.entries[slot] = entry;
            }
        }
    }

    /// The node of a constant. Constants are shared whatever the switches say.
    #[inline]
    pub fn constant<S: Storage>(&mut self, graph: &mut Graph<S>, ty: Type, bits: u64) -> NodeId {
        let hash: u32 = hash_operation(Operator::new(Opcode::Const, ty), [bits]);
        let is_same = |id: u32| graph.bits(NodeId(id)) == Some(bits) && graph.op(NodeId(id)).ty == ty;
        let known: Option<u32> = self.constants.find_or_add(hash, graph.len() as u32, is_same);
        known.map_or_else(|| graph.add_constant(ty, bits), NodeId)
    }

    pub fn bytes(&self) -> usize {
        self.near.bytes() + self.constants.bytes() + size_of_val(self.entries.as_slice())
    }
}
