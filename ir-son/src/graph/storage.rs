//! What the sea needs of a node layout. The middle end is compiled once for each, so neither pays for the other.

use shoreline_ir_core::{Operator, Type, index_type};

index_type!(
    /// A node. Those of the builder are numbered in source order.
    pub NodeId, "n"
);

/// How a node's inputs divide into kinds. Values come first, then effects, then control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape(pub(super) u8);

impl Shape {
    /// The other bits count the inputs that are not values.
    const CONTROL: u8 = 0x80;
    const NO_VALUES: u8 = 0x7f;

    /// Values only.
    pub const FLOATING: Shape = Shape(0);
    /// Values, and one control.
    pub const ANCHORED: Shape = Shape::new(0, true);
    /// Any number of controls; or, for a `MemoryPhi`, any number of effects and one control.
    pub const MERGE: Shape = Shape(Shape::NO_VALUES | Shape::CONTROL);

    #[inline]
    pub const fn new(effects: usize, has_control: bool) -> Shape {
        Shape(effects as u8 + if has_control { Shape::CONTROL + 1 } else { 0 })
    }

    #[inline]
    pub const fn has_control(self) -> bool {
        self.0 & Shape::CONTROL != 0
    }

    /// How many of `inputs` are values.
    #[inline]
    pub const fn value_count(self, inputs: usize) -> usize {
        let others: usize = if self.0 == Shape::MERGE.0 { usize::MAX } else { (self.0 & !Shape::CONTROL) as usize };
        inputs.saturating_sub(others)
    }
}

/// Nodes with their inputs and use lists. Every change to an input keeps the use lists right.
#[expect(clippy::len_without_is_empty, reason = "a graph always has Start and End")]
pub trait Storage: Default {
    fn clear(&mut self);
    fn len(&self) -> usize;
    fn add(&mut self, op: Operator, shape: Shape, inputs: &[NodeId]) -> NodeId;
    fn add_constant(&mut self, ty: Type, bits: u64) -> NodeId;

    fn operator(&self, node: NodeId) -> Operator;
    fn set_operator(&mut self, node: NodeId, op: Operator);
    /// Makes a node dead, with no inputs.
    fn kill(&mut self, node: NodeId);
    fn shape(&self, node: NodeId) -> Shape;
    fn set_shape(&mut self, node: NodeId, shape: Shape);
    /// The bits of a node that is a constant.
    fn constant_bits(&self, node: NodeId) -> u64;

    fn inputs(&self, node: NodeId) -> &[NodeId];
    #[inline]
    fn is_newer_than_inputs(&self, node: NodeId) -> bool {
        self.inputs(node).iter().all(|&input| input < node)
    }
    fn set_input(&mut self, node: NodeId, position: usize, input: NodeId);
    fn push_input(&mut self, node: NodeId, input: NodeId);
    /// Drops the inputs from `len` on.
    fn truncate_inputs(&mut self, node: NodeId, len: usize);

    /// Each node that has `node` as an input, at least once. A layout need not list those of constants and dead nodes.
    fn users(&self, node: NodeId) -> impl Iterator<Item = NodeId>;
    fn use_count(&self, node: NodeId) -> usize;

    /// Where the node lies in its arena, in bytes.
    fn address(&self, node: NodeId) -> usize;
    fn bytes(&self) -> usize;
}
