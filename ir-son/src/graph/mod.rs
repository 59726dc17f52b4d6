//! The graph: nodes, and the kinds of edge between them.
//!
//! | A node that is | has as inputs | and is placed |
//! |---|---|---|
//! | pure | values | anywhere |
//! | a safe load | values, memory, control | at or below its control, or before the loops around that |
//! | a field load that hangs on a Cast | the Cast, memory, control | as a safe load, but at or below the Cast |
//! | guarded: any other field load, a machine division, a Cast | values, perhaps memory, control | at or below its control |
//! | pinned: a store, a load that may trap | values, memory, control | between its control and the next |
//! | control: a guard, call, branch, merge or exit | values, perhaps memory, control | on the control chain |
//!
//! A node is its own output of every kind: a call is a value, a memory state and a control, and each user's slot says
//! which it means. The first four kinds die with their last use. A pinned node lives as long as its control does, which
//! is how an unused load still traps, and why nothing that may trap crosses a guard, a call or a store to a global.
//!
//! With one effect chain, every load, store, guard and call takes the last one as its memory and is the next one's.

mod compact;
mod origins;
mod storage;
mod text;
mod verify;
mod wide;

use std::ops::{Deref, DerefMut};

pub use compact::Compact;
use shoreline_ir_core::{EdgeKind, Effects, Id, Opcode, Operator, Origins, Type, View};
pub use storage::{NodeId, Shape, Storage};
pub use wide::Wide;

/// The input that stands for unreachable code.
pub const DEAD: NodeId = NodeId(0);
pub const START: NodeId = NodeId(1);
/// Its inputs are the exits and loops. Those that die are not taken out.
pub const END: NodeId = NodeId(2);

#[derive(Default)]
pub struct Graph<S> {
    storage: S,
    /// Whether effects form one chain rather than a value for each alias class.
    pub is_chained: bool,
    /// Nodes below this came from the builder, so their numbers give their order in the source.
    pub source_nodes: usize,
    /// Changes whenever a control node is added, removed or rewired.
    pub control_version: u64,
    pub origins: Origins<NodeId>,
}

impl<S> Deref for Graph<S> {
    type Target = S;

    #[inline]
    fn deref(&self) -> &S {
        &self.storage
    }
}

impl<S> DerefMut for Graph<S> {
    #[inline]
    fn deref_mut(&mut self) -> &mut S {
        &mut self.storage
    }
}

/// Whether an operator's nodes are on the control chain.
#[inline]
pub fn is_control(op: Operator) -> bool {
    op.has(Effects::ORDERED.with(Effects::ENDS))
}

#[inline]
pub fn is_phi(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Phi | Opcode::MemoryPhi)
}

#[inline]
pub fn value_phi(ty: Type) -> Operator {
    Operator::new(Opcode::Phi, ty)
}

#[inline]
pub fn is_merge(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Region | Opcode::Loop)
}

impl<S: Storage> Graph<S> {
    /// Leaves only the dead node, Start and End.
    pub fn reset(&mut self, is_chained: bool) {
        self.storage.clear();
        self.origins.clear();
        self.is_chained = is_chained;
        self.control_version += 1;
        self.add(Operator::new(Opcode::Dead, Type::Void), Shape::FLOATING, &[]);
        self.add(Operator::new(Opcode::Start, Type::Void), Shape::FLOATING, &[]);
        self.add(Operator::new(Opcode::End, Type::Void), Shape::MERGE, &[]);
    }

    /// Every node that exists now, dead ones included.
    #[inline]
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<S> {
        (0..self.len()).map(NodeId::new)
    }

    #[inline]
    pub fn op(&self, node: NodeId) -> Operator {
        self.storage.operator(node)
    }

    #[inline]
    pub fn opcode(&self, node: NodeId) -> Opcode {
        self.op(node).opcode
    }

    #[inline]
    pub fn is_dead(&self, node: NodeId) -> bool {
        self.opcode(node) == Opcode::Dead
    }

    /// The value, context and frame-state inputs: those of the operator table.
    #[inline(always)]
    pub fn values(&self, node: NodeId) -> &[NodeId] {
        let inputs: &[NodeId] = self.inputs(node);
        &inputs[..self.shape(node).value_count(inputs.len())]
    }

    /// The memory inputs of a node that does not merge control.
    #[inline(always)]
    pub fn effects(&self, node: NodeId) -> &[NodeId] {
        let (inputs, shape): (&[NodeId], Shape) = (self.inputs(node), self.shape(node));
        &inputs[shape.value_count(inputs.len())..inputs.len() - usize::from(shape.has_control())]
    }

    /// The first memory input, or [`DEAD`].
    #[inline]
    pub fn effect(&self, node: NodeId) -> NodeId {
        self.effects(node).first().copied().unwrap_or(DEAD)
    }

    /// The control input of a node that does not merge control, or [`DEAD`].
    #[inline]
    pub fn control(&self, node: NodeId) -> NodeId {
        if self.shape(node).has_control() { self.inputs(node).last().copied().unwrap_or(DEAD) } else { DEAD }
    }

    /// The first position, from `start` on, at which `user` has `input`.
    #[inline]
    pub fn find_input(&self, user: NodeId, input: NodeId, start: usize) -> Option<usize> {
        // Comparing a whole chunk without a branch lets vector instructions search a wide phi.
        const CHUNK: usize = 16;
        let lacks = |chunk: &&[NodeId; CHUNK]| chunk.iter().fold(true, |lacks, &other| lacks & (other != input));
        let inputs: &[NodeId] = self.inputs(user);
        let skipped = || CHUNK * inputs[start..].as_chunks().0.iter().take_while(lacks).count();
        let start: usize = if inputs.len() < CHUNK { start } else { start + skipped() };
        (start..inputs.len()).find(|&position| inputs[position] == input)
    }

    /// Value, effect or control.
    #[inline]
    pub fn kind(&self, node: NodeId, position: usize) -> EdgeKind {
        let (count, shape): (usize, Shape) = (self.inputs(node).len(), self.shape(node));
        if position < shape.value_count(count) {
            EdgeKind::Value
        } else if (shape.has_control() && position + 1 == count)
            || (shape == Shape::MERGE && self.opcode(node) != Opcode::MemoryPhi)
        {
            EdgeKind::Control
        } else {
            EdgeKind::Effect
        }
    }

    /// Whether a node stays exactly at its control, as long as that lives.
    #[inline]
    pub fn is_fixed(&self, op: Operator) -> bool {
        op.has(Effects::REQUIRED) || (self.is_chained && op.has(Effects::READS))
    }

    /// The value and memory phis of a merge. One may come more than once.
    pub fn phis(&self, merge: NodeId) -> impl Iterator<Item = NodeId> {
        self.users(merge).filter(|&user| is_phi(self.opcode(user)))
    }
}

impl<S: Storage> View for Graph<S> {
    type Value = NodeId;

    #[inline]
    fn operator(&self, node: NodeId) -> Operator {
        self.op(node)
    }

    #[inline]
    fn input(&self, node: NodeId, position: usize) -> NodeId {
        self.inputs(node)[position]
    }

    #[inline]
    fn bits(&self, node: NodeId) -> Option<u64> {
        (self.opcode(node) == Opcode::Const).then(|| self.constant_bits(node))
    }
}
