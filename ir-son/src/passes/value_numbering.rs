//! Global value numbering: one hash table over the whole graph, since a pure node has no place and so no scope.
//!
//! Nothing is ever taken out. An entry whose node has changed or died simply matches no query.

use shoreline_ir_core::{Opcode, Operator, Type, View, hash_operation};

use crate::graph::{DEAD, Graph, NodeId, Storage};

#[derive(Clone, Copy)]
struct Entry {
    hash: u32,
    node: NodeId,
}

const EMPTY: Entry = Entry { hash: 0, node: DEAD };

/// Where a node that was not found would go.
pub struct Vacancy {
    slot: usize,
    hash: u32,
}

#[derive(Default)]
pub struct ValueNumbers {
    entries: Vec<Entry>,
    used: usize,
}

impl ValueNumbers {
    /// Empties the table, and sizes it for a function of so many operations.
    pub fn reset(&mut self, operations: usize) {
        self.entries.clear();
        self.entries.resize(operations.max(16).next_power_of_two(), EMPTY);
        self.used = 0;
    }

    #[inline]
    fn probe(&self, hash: u32, is_match: impl Fn(NodeId) -> bool) -> Result<NodeId, Vacancy> {
        let mask: usize = self.entries.len() - 1;
        let mut slot: usize = hash as usize & mask;
        loop {
            let entry: Entry = self.entries[slot];
            if entry.node == DEAD {
                return Err(Vacancy { slot, hash });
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
        let hash: u32 = hash_operation(op, inputs.iter().map(|input| u64::from(input.0)));
        self.probe(hash, |node| graph.op(node) == op && graph.inputs(node).iter().eq(inputs))
    }

    #[inline]
    pub fn insert(&mut self, Vacancy { slot, hash }: Vacancy, node: NodeId) {
        self.entries[slot] = Entry { hash, node };
        self.used += 1;
        if self.used * 4 > self.entries.len() * 3 {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        let larger: Vec<Entry> = vec![EMPTY; self.entries.len() * 2];
        for entry in std::mem::replace(&mut self.entries, larger).into_iter().filter(|entry| entry.node != DEAD) {
            if let Err(vacancy) = self.probe(entry.hash, |_| false) {
                self.entries[vacancy.slot] = entry;
            }
        }
    }

    /// The one node of a constant. Constants are shared whatever the switches say.
    #[inline]
    pub fn constant<S: Storage>(&mut self, graph: &mut Graph<S>, ty: Type, bits: u64) -> NodeId {
        let hash: u32 = hash_operation(Operator::new(Opcode::Const, ty), [bits]);
        self.probe(hash, |node| graph.bits(node) == Some(bits) && graph.op(node).ty == ty).unwrap_or_else(|vacancy| {
            let node: NodeId = graph.add_constant(ty, bits);
            self.insert(vacancy, node);
            node
        })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.entries.as_slice())
    }
}
