//! The one set of rewrite rules, written against a small view of a graph.
//!
//! A rule looks a fixed distance into its inputs, and gives what should stand in an operation's place. It emits only
//! operations that are simpler than the one it rewrites, so rewriting ends and never recurses on the input's depth.

mod comparison;
mod conversion;
mod division;
mod evaluate;
mod float;
mod integer;
mod known;
mod lanes;
mod references;
mod rule;
pub(crate) mod shorthand;
mod statement;
mod tagging;
mod vector;

pub use comparison::strip_condition;
pub use conversion::is_seen_through;
pub use evaluate::evaluate;
pub use rule::Rule;
use smallvec::SmallVec;
pub use statement::decide_guard;

use crate::{Effects, Likelihood, Opcode, Operator, Type, Unit, vector_opcodes};

/// What the rules may see of an IR. Inputs are those of the operator table: no control and no memory.
pub trait View {
    /// A node or operation. A value that was made earlier should compare as less.
    type Value: Copy + Ord;

    fn operator(&self, value: Self::Value) -> Operator;
    fn input(&self, value: Self::Value, position: usize) -> Self::Value;
    /// The zero-extended bits of `value`, if it is a constant.
    fn bits(&self, value: Self::Value) -> Option<u64>;

    /// The inputs of a phi, in an IR where they may be equal operations that value numbering could not share. A loop's
    /// phi has only one until its back edge is known.
    fn unshared_inputs(&self, _phi: Self::Value) -> &[Self::Value] {
        &[]
    }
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

/// Applies the first rule that matches an operation, which is no phi, and no terminator but a tail call.
#[inline]
pub fn reduce<R: Rewriter>(r: &mut R, op: Operator, inputs: &[R::Value]) -> Option<Reduction<R::Value>> {
    use Opcode::*;
    match (op.opcode, inputs) {
        (Load, &[index]) => statement::load(r, op, index),
        (Store | StoreElement, _) => statement::store(r, op, inputs),
        (TrapIf | DeoptIf, _) => statement::guard(r, op, inputs),
        (FrameState | StateValues | VirtualField, _) => tagging::frame_state(r, op, inputs),
        (CheckInt32 | CheckNumber | CheckExactInt32, &[value, state]) => tagging::check(r, op, value, state),
        (CheckedAdd | CheckedSub | CheckedMul, &[a, b, _]) => tagging::checked_arithmetic(r, op, a, b),
        (Select, &[condition, a, b]) => comparison::select(r, op, condition, a, b),
        (vector_opcodes!(), _) => vector::reduce(r, op, inputs),
        (IsNull | IsType, &[a]) => references::test(r, op, a).or_else(|| known::test(r, op, a)),
        (LoadField | LoadLength, &[base]) => known::load(r, op, base, 0),
        (LoadElement, &[base, index]) => known::load(r, op, base, r.bits(index)?),
        (CallIndirect | TailCallIndirect, [code, _, arguments @ ..]) => known::call(r, op, *code, arguments),
        (AllocateSized, &[size]) => references::allocate(r, op, size),
        (Cast | CallPure, _) => None,
        _ if op.has(Effects::READS.with(Effects::WRITES).with(Effects::CALLS).with(Effects::ENDS)) => None,
        (_, &[a]) => unary(r, op, a),
        (_, &[a, b]) => binary(r, op, a, b),
        _ => None,
    }
}

fn unary<R: Rewriter>(r: &mut R, op: Operator, a: R::Value) -> Option<Reduction<R::Value>> {
    use Opcode::*;
    if let Some(bits) = r.bits(a) {
        return shorthand::to_constant(r, Rule::Evaluate, op.ty, evaluate(op, &[bits])?);
    }
    match op.opcode {
        FAbs | FNeg => float::sign(r, op, a),
        IsInt32 | IsNumber | IsCell | UntagInt32 => tagging::inspect(r, op, a),
        UntagI31 => references::untag(r, a),
        _ => conversion::reduce(r, op, a),
    }
}

fn binary<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value) -> Option<Reduction<R::Value>> {
    use Opcode::*;
    let (left, right): (Option<u64>, Option<u64>) = (r.bits(a), r.bits(b));
    if let (Some(left), Some(right)) = (left, right) {
        return shorthand::to_constant(r, Rule::Evaluate, op.ty, evaluate(op, &[left, right])?);
    }
    // A constant goes to the right, and otherwise the older value to the left, so that equal operations look equal.
    if op.has(Effects::COMMUTES) && right.is_none() && (left.is_some() || a > b) {
        return shorthand::to_operation(r, Rule::Commute, op, &[b, a]);
    }
    match op.opcode {
        Add => integer::add(r, op, a, b, right),
        Sub => integer::subtract(r, op, a, b, right),
        Mul => integer::multiply(r, op, a, right?),
        And | Or | Xor => integer::bitwise(r, op, a, b, right),
        Shl | ShrS | ShrU | Rotl | Rotr => integer::shift(r, op, a, b, right),
        DivS | DivU | RemS | RemU | QuotientS | QuotientU | ModuloS | ModuloU => {
            division::by_constant(r, op, a, right?)
        }
        Eq | Ne if op.operand_type() == Type::Tagged => tagging::identity(r, op, a, b),
        Eq | Ne if op.operand_type() == Type::Ref => {
            references::identity(r, op, a, b).or_else(|| known::identity(r, op, a, b))
        }
        Eq | Ne => comparison::equality(r, op, a, b, right),
        LtS | LeS | LtU | LeU => comparison::order(r, op, a, b),
        FEq | FNe | FLt | FLe => float::compare(r, op, a, b),
        FMul | FDiv => float::scale(r, op, a, right?),
        _ => None,
    }
}
