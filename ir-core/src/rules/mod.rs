//! The one set of rewrite rules, written against a small view of a graph.

mod rule;

pub use rule::Rule;
use smallvec::SmallVec;

use crate::{Likelihood, Operator, Type, Unit};

/// What the rules may see of an IR. Inputs are those of the operator table: no control and no memory.
pub trait View {
    /// A node or operation. A value that was made earlier should compare as less.
    type Value: Copy + Ord;

    fn operator(&self, value: Self::Value) -> Operator;
    fn input(&self, value: Self::Value, position: usize) -> Self::Value;
    /// The zero-extended bits of `value`, if it is a constant.
    fn bits(&self, value: Self::Value) -> Option<u64>;
}

/// What the rules may do to an IR.
pub trait Rewriter: View {
    fn unit(&self) -> &Unit;
    /// `rule.is_enabled(switches) && meter.step(rule)`.
    fn allow(&mut self, rule: Rule) -> bool;
    /// `bits` are zero-extended.
    fn constant(&mut self, ty: Type, bits: u64) -> Self::Value;
    /// Makes an operation at the current position, through the IR's folding and value numbering. Rules emit only pure
    /// ones, and lowerings any. The result means nothing if the operator's type is `Void`.
    fn emit(&mut self, op: Operator, inputs: &[Self::Value]) -> Self::Value;
}

/// What lowerings may do besides: add control flow. They may go on emitting after a guard that always fails.
pub trait Assembler: Rewriter {
    /// Emits a diamond, and gives the phi of what its two arms give. The arms neither read nor write memory.
    fn if_else(
        &mut self,
        condition: Self::Value,
        likelihood: Likelihood,
        then: impl FnOnce(&mut Self) -> Self::Value,
        otherwise: impl FnOnce(&mut Self) -> Self::Value,
    ) -> Self::Value;
}

/// The inputs of a rewritten operation.
pub type Inputs<V> = SmallVec<[V; 4]>;

/// What should take the place of an operation.
pub enum Reduction<V> {
    /// This value. Whatever else the operation did is not needed.
    Value(V),
    /// Nothing: a guard that always passes.
    Remove,
    /// This operation, at the same position, which should be reduced in its turn. It may have fewer effects. A guard
    /// that always fails becomes a `Trap` or `Deopt`, which ends the block.
    Become(Operator, Inputs<V>),
}
