//! Global value numbering: one table over the whole graph, since a pure node has no place and so no scope.
//!
//! Nothing is ever taken out. An entry whose node has changed or died simply matches no query.

use shoreline_ir_core::hash::{Entry, HashTable, NearTable, Slot};
use shoreline_ir_core::{ConstantTable, Id, Opcode, Operator, Type, View, hash_operation};

use crate::graph::{DEAD, Graph, NodeId, Storage};

impl Entry for NodeId {
    const VACANT: NodeId = DEAD;
}

#[derive(Default)]
pub struct ValueNumbers {
    near: NearTable<NodeId, NodeId>,
    others: HashTable<NodeId>,
    filled: usize,
    constants: ConstantTable,
}

impl ValueNumbers {
    /// Empties the table, and sizes it for a function of so many operations.
    pub fn reset(&mut self, operations: usize) {
        self.near.reset(0);
        self.others.reset((operations / 8).max(16).next_power_of_two());
        self.filled = 0;
        self.constants.reset(operations / 32);
    }

    /// A node with this operator and these inputs. If there is none, `new` is that node from now on, and may be the
    /// next one that the graph makes.
    #[inline]
    pub fn find_or_add<S: Storage>(
        &mut self,
        graph: &Graph<S>,
        op: Operator,
        inputs: &[NodeId],
        new: NodeId,
    ) -> Option<NodeId> {
        let is_equal = |&node: &NodeId| graph.op(node) == op && graph.inputs(node).iter().eq(inputs);
        for slot in self.near.slots(inputs) {
            if *slot == DEAD {
                *slot = new;
                return None;
            }
            if is_equal(slot) {
                return Some(*slot);
            }
        }
        let hash: u32 = hash_operation(op, inputs.iter().map(|input| u64::from(input.0)));
        let vacancy = match self.others.find(hash, |node| node == DEAD, |node| Some(node).filter(is_equal)) {
            Ok(equal) => return Some(equal),
            Err(vacancy) => vacancy,
        };
        self.others.fill(vacancy, new);
        self.filled += 1;
        if self.others.is_crowded(self.filled) {
            self.grow();
        }
        None
    }

    #[cold]
    fn grow(&mut self) {
        let old: HashTable<NodeId> = std::mem::take(&mut self.others);
        self.others.reset(2 * old.slots().len());
        for &Slot { hash, entry } in old.slots().iter().filter(|slot| slot.entry != DEAD) {
            if let Err(vacancy) = self.others.find::<()>(hash, |node| node == DEAD, |_| None) {
                self.others.fill(vacancy, entry);
            }
        }
    }

    /// The node of a constant. Constants are shared whatever the switches say.
    #[inline]
    pub fn constant<S: Storage>(&mut self, graph: &mut Graph<S>, ty: Type, bits: u64) -> NodeId {
        let known: Option<NodeId> = self.find_or_add_constant(graph, ty, bits, NodeId::new(graph.len()));
        known.unwrap_or_else(|| graph.add_constant(ty, bits))
    }

    /// Lets later constants be shared with `node`, if it is one.
    pub fn adopt_constant<S: Storage>(&mut self, graph: &Graph<S>, node: NodeId) {
        if let Some(bits) = graph.bits(node) {
            self.find_or_add_constant(graph, graph.op(node).ty, bits, node);
        }
    }

    #[inline]
    fn find_or_add_constant<S: Storage>(
        &mut self,
        graph: &Graph<S>,
        ty: Type,
        bits: u64,
        new: NodeId,
    ) -> Option<NodeId> {
        let hash: u32 = hash_operation(Operator::new(Opcode::Const, ty), [bits]);
        let is_same = |id: u32| graph.bits(NodeId(id)) == Some(bits) && graph.op(NodeId(id)).ty == ty;
        self.constants.find_or_add(hash, new.0, is_same).map(NodeId)
    }

    pub fn bytes(&self) -> usize {
        self.near.bytes() + self.constants.bytes() + self.others.bytes()
    }
}
