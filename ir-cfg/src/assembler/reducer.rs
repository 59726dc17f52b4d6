//! What a reducer is. A stack of them is a type, such as `Simplify<ValueNumbering<Emit>>`, so calls between them are
//! static and inline away.

use shoreline_ir_core::bytecode::LoopId;
use shoreline_ir_core::{BlockId, Operator};

use super::Assembler;
use crate::copier;
use crate::graph::OpId;
use crate::reducers::Tables;

/// What a loop of the output is made from.
#[derive(Clone, Copy)]
pub enum LoopSource {
    Bytecode(LoopId),
    /// The loop of the input graph with this header.
    Graph(BlockId),
}

/// One layer of a phase. Each hook passes on to the next layer unless it is overridden.
///
/// `S` is the whole stack, through which a reducer sends what it emits. A reducer's state is in its pass, or in [`Tables`].
pub trait Reducer {
    type Next: Reducer;

    /// Before the first operation, of about `size`.
    #[inline]
    fn start(asm: &mut Assembler, size: usize) {
        Self::Next::start(asm, size);
    }

    /// The size of the stack's tables.
    fn bytes(tables: &Tables) -> usize {
        Self::Next::bytes(tables)
    }

    /// An operation on its way to the output. Returns its value.
    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        Self::Next::reduce::<S>(asm, op, inputs)
    }

    /// A phi of a merge, whose inputs differ.
    #[inline]
    fn phi(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        Self::Next::phi(asm, op, inputs)
    }

    /// A simpler condition for a branch, and whether it is the opposite.
    #[inline]
    fn strip_condition(asm: &mut Assembler, condition: OpId) -> (OpId, bool) {
        Self::Next::strip_condition(asm, condition)
    }

    /// Which way a branch on `condition` goes, if that is known. The answer will be acted on.
    #[inline]
    fn decide<S: Reducer>(asm: &mut Assembler, condition: OpId) -> Option<bool> {
        Self::Next::decide::<S>(asm, condition)
    }

    /// Whether an integer is known not to be negative here.
    #[inline]
    fn is_non_negative(asm: &mut Assembler, value: OpId) -> bool {
        Self::Next::is_non_negative(asm, value)
    }

    /// A block other than the entry or a loop header has begun. Only phis may be emitted.
    #[inline]
    fn enter<S: Reducer>(asm: &mut Assembler) {
        Self::Next::enter::<S>(asm);
    }

    /// The current block is about to end, and has successors.
    #[inline]
    fn leave(asm: &mut Assembler) {
        Self::Next::leave(asm);
    }

    /// A loop header has begun. Only loop phis may be emitted.
    #[inline]
    fn enter_loop(asm: &mut Assembler, source: LoopSource) {
        Self::Next::enter_loop(asm, source);
    }

    /// The innermost loop is about to close. This point may be unreachable.
    #[inline]
    fn leave_loop(asm: &mut Assembler) {
        Self::Next::leave_loop(asm);
    }

    /// Copying: an operation of the input graph, other than the phi of a merge or loop.
    #[inline]
    fn copy_operation<S: Reducer>(asm: &mut Assembler, old: OpId) {
        Self::Next::copy_operation::<S>(asm, old);
    }

    /// Copying: whether `block`, which only splits an edge to a merge, must be visited. If not, the edge goes straight
    /// to the merge.
    #[inline]
    fn visits_edge(asm: &Assembler, block: BlockId) -> bool {
        Self::Next::visits_edge(asm, block)
    }

    /// Copying: the value that the current block gives to the input graph's `phi`, whose input was `old`.
    #[inline]
    fn copy_argument(asm: &mut Assembler, phi: OpId, old: OpId) -> OpId {
        Self::Next::copy_argument(asm, phi, old)
    }

    /// Copying: `old` has become `new`. If it is a phi, all the phis of its block have been emitted.
    #[inline]
    fn define(asm: &mut Assembler, old: OpId, new: OpId) {
        Self::Next::define(asm, old, new);
    }
}

/// The bottom of every stack, which appends what reaches it.
pub struct Emit;

impl Reducer for Emit {
    type Next = Emit;

    fn start(_: &mut Assembler, _: usize) {}

    fn bytes(_: &Tables) -> usize {
        0
    }

    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        asm.append(op, inputs)
    }

    #[inline]
    fn phi(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        asm.output.push_phi(op.ty, inputs)
    }

    #[inline]
    fn strip_condition(_: &mut Assembler, condition: OpId) -> (OpId, bool) {
        (condition, false)
    }

    #[inline]
    fn decide<S: Reducer>(_: &mut Assembler, _: OpId) -> Option<bool> {
        None
    }

    #[inline]
    fn is_non_negative(_: &mut Assembler, _: OpId) -> bool {
        false
    }

    #[inline]
    fn enter<S: Reducer>(_: &mut Assembler) {}

    #[inline]
    fn leave(_: &mut Assembler) {}

    #[inline]
    fn enter_loop(_: &mut Assembler, _: LoopSource) {}

    #[inline]
    fn leave_loop(_: &mut Assembler) {}

    #[inline]
    fn copy_operation<S: Reducer>(asm: &mut Assembler, old: OpId) {
        copier::copy_operation::<S>(asm, old);
    }

    #[inline]
    fn visits_edge(_: &Assembler, _: BlockId) -> bool {
        false
    }

    #[inline]
    fn copy_argument(asm: &mut Assembler, _: OpId, old: OpId) -> OpId {
        asm.map(old)
    }

    #[inline]
    fn define(asm: &mut Assembler, old: OpId, new: OpId) {
        asm.workspace.copier.mapping[old] = new;
    }
}
