//! The graph: operations in execution order in one append-only buffer, and the blocks that divide it.
//!
//! An operation knows roughly how often it is used, but not by whom. Blocks obey the contract of `Scheduled`.
//! *Leaves* (constants, parameters and the context) belong to no block, wherever they lie: they are available everywhere.

mod blocks;
mod origins;
mod text;
mod verify;

use blocks::Block;
use shoreline_ir_core::{
    BlockId, Effects, Id, Level, Opcode, OpcodeSet, Operator, Origins, Packed, Table, Type, View, index_type,
};

index_type!(
    /// An operation, and the value that it gives.
    pub OpId, "v"
);

/// Operations with more inputs than this keep them in the pool.
const INLINE: usize = 2;
const INPUT_COUNT_MASK: u8 = 3;
/// The operation stays even when it is unused.
const REQUIRED: u8 = 4;
const ONE_USE: u8 = 8;

#[derive(Clone, Copy)]
struct Operation {
    /// With the number of inputs in the low two bits, then [`REQUIRED`], then the number of uses. Both numbers saturate.
    op: Packed,
    /// The inputs, padded with the first operation; or their start and length in the pool; or the halves of a constant.
    payload: [OpId; INLINE],
}

const _: () = assert!(size_of::<Operation>() == 16);

impl Operation {
    #[inline]
    fn inputs<'a>(&'a self, pool: &'a [OpId]) -> &'a [OpId] {
        let inline: Option<&[OpId]> = self.payload.get(..(self.op.extra() & INPUT_COUNT_MASK) as usize);
        inline.unwrap_or_else(|| &pool[self.payload[0].index()..][..self.payload[1].index()])
    }

    #[inline]
    fn add_use(&mut self) {
        self.op.set_extra(self.op.extra().checked_add(ONE_USE).unwrap_or(self.op.extra()));
    }

    #[inline]
    fn is_unused(&self) -> bool {
        self.op.extra() < REQUIRED
    }
}

impl OpId {
    /// Where the operation lies in its buffer, in bytes.
    pub fn offset(self) -> usize {
        self.index() * size_of::<Operation>()
    }
}

#[inline]
pub fn is_leaf(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Const | Opcode::Param | Opcode::Context)
}

/// One function.
#[derive(Default)]
pub struct Graph {
    operations: Table<OpId, Operation>,
    pool: Vec<OpId>,
    blocks: Table<BlockId, Block>,
    edges: Vec<BlockId>,
    leaves: Vec<OpId>,
    loop_count: usize,
    has_idle_phis: bool,
    opcodes: OpcodeSet,
    /// While counters are on, the loads that a pass has taken out of a loop, in order.
    pub(crate) raised_loads: Vec<OpId>,
    pub origins: Origins<OpId>,
}

impl Graph {
    pub fn clear(&mut self) {
        self.operations.clear();
        self.pool.clear();
        self.blocks.clear();
        self.edges.clear();
        self.leaves.clear();
        self.has_idle_phis = false;
        self.raised_loads.clear();
        self.origins.clear();
        (self.loop_count, self.opcodes) = (0, OpcodeSet::default());
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.operations.len()
    }

    pub fn is_empty(&self) -> bool {
        self.operations.is_empty()
    }

    /// The id that the next operation will have.
    #[inline]
    pub fn next_id(&self) -> OpId {
        OpId::new(self.len())
    }

    #[inline]
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = OpId> + use<> {
        self.operations.ids()
    }

    pub fn leaves(&self) -> &[OpId] {
        &self.leaves
    }

    /// False only if the graph has none of `opcodes`.
    pub fn may_contain(&self, opcodes: &[Opcode]) -> bool {
        opcodes.iter().any(|&opcode| self.opcodes.contains(opcode))
    }

    /// False only if the graph has no operator of `level`.
    pub fn may_have_level(&self, level: Level) -> bool {
        self.opcodes.has_level(level)
    }

    /// Appends an operation other than a leaf or phi to the last block.
    #[inline(always)]
    pub fn push(&mut self, op: Operator, inputs: &[OpId]) -> OpId {
        let payload: [OpId; INLINE] = match *inputs {
            [] => [OpId(0); INLINE],
            [a] => [self.used(a), OpId(0)],
            [a, b] => [self.used(a), self.used(b)],
            _ => self.push_to_pool(inputs),
        };
        self.opcodes.insert(op.opcode);
        if op.has(Effects::WRITES.with(Effects::CALLS)) {
            self.note_writes(op.overwrites());
        }
        let counts: u8 = inputs.len().min(INLINE + 1) as u8 | (u8::from(op.has(Effects::REQUIRED)) * REQUIRED);
        self.operations.add(Operation { op: Packed::new(op, counts), payload })
    }

    /// Appends a `Goto`, or a terminator that has one input, without a look at the operator.
    #[inline(always)]
    fn push_jump(&mut self, op: Operator, input: Option<OpId>) -> OpId {
        let payload: [OpId; INLINE] = [input.map_or(OpId(0), |input| self.used(input)), OpId(0)];
        self.opcodes.insert(op.opcode);
        self.operations.add(Operation { op: Packed::new(op, REQUIRED | u8::from(input.is_some())), payload })
    }

    #[inline(always)]
    fn used(&mut self, id: OpId) -> OpId {
        self.operations[id].add_use();
        id
    }

    fn push_to_pool(&mut self, inputs: &[OpId]) -> [OpId; INLINE] {
        let start: OpId = OpId::new(self.pool.len());
        let operations: &mut [Operation] = &mut self.operations;
        self.pool.extend(inputs.iter().inspect(|input| operations[input.index()].add_use()));
        [start, OpId::new(inputs.len())]
    }

    /// Appends a leaf. `bits` are those of a constant, and otherwise zero.
    #[inline]
    pub fn push_leaf(&mut self, op: Operator, bits: u64) -> OpId {
        let payload: [OpId; INLINE] = [OpId(bits as u32), OpId((bits >> 32) as u32)];
        self.leaves.push(self.next_id());
        self.operations.add(Operation { op: Packed::new(op, 0), payload })
    }

    /// Gives a loop phi, which so far has only its entry value, the value from the back edge.
    pub fn complete_loop_phi(&mut self, phi: OpId, value: OpId) {
        let operation: &mut Operation = &mut self.operations[phi];
        debug_assert_eq!(operation.op.extra() & INPUT_COUNT_MASK, 1);
        operation.op.set_extra(operation.op.extra() + 1);
        operation.payload[1] = value;
        self.used(value);
        self.has_idle_phis |= self.is_idle(phi);
    }

    /// Whether a loop phi plainly keeps its entry value.
    #[inline]
    pub fn is_idle(&self, phi: OpId) -> bool {
        matches!(*self.inputs(phi), [entry, back] if back == phi || back == entry)
    }

    pub fn has_idle_phis(&self) -> bool {
        self.has_idle_phis
    }

    /// Makes it plain that a loop phi keeps its entry value.
    pub fn make_idle(&mut self, phi: OpId) {
        self.operations[phi].payload[1] = self.used(phi);
    }

    /// Blanks out an operation that gives no value. The next copy drops it.
    pub fn kill(&mut self, id: OpId) {
        let operation: &mut Operation = &mut self.operations[id];
        operation.op = Packed::new(Operator::new(Opcode::Dead, Type::Void), 0);
    }

    #[inline]
    pub fn opcode(&self, id: OpId) -> Opcode {
        self.operations[id].op.opcode()
    }

    #[inline]
    pub fn ty(&self, id: OpId) -> Type {
        self.operations[id].op.ty()
    }

    #[inline]
    pub fn inputs(&self, id: OpId) -> &[OpId] {
        self.operations[id].inputs(&self.pool)
    }

    /// Up to two inputs and how many those are, if there are no more. The others are some operation of the graph.
    #[inline]
    pub fn few_inputs(&self, id: OpId) -> Option<([OpId; INLINE], usize)> {
        let Operation { op, payload } = self.operations[id];
        let count: usize = usize::from(op.extra() & INPUT_COUNT_MASK);
        (count <= INLINE).then_some((payload, count))
    }

    /// Whether it may stand anywhere that its inputs and its memory allow.
    #[inline]
    pub fn can_move(&self, id: OpId) -> bool {
        let op: Packed = self.operations[id].op;
        (op.extra() & REQUIRED == 0) & !is_leaf(op.opcode()) & (op.opcode() != Opcode::Phi)
    }

    /// The bits with which a leaf was made.
    #[inline]
    pub fn leaf_bits(&self, id: OpId) -> u64 {
        let [low, high] = self.operations[id].payload;
        u64::from(low.0) | u64::from(high.0) << 32
    }

    /// How often the value is used, counting users that are themselves dead. It saturates at 31.
    #[inline]
    pub fn uses(&self, id: OpId) -> u8 {
        self.operations[id].op.extra() / ONE_USE
    }

    /// Counts the uses that `user` makes, and reports each input after `position` that was unused until now.
    #[inline(always)]
    pub fn use_inputs(&mut self, user: OpId, position: OpId, mut revive: impl FnMut(OpId)) {
        let (operation, operations): (Operation, &mut [Operation]) = (self.operations[user], &mut self.operations);
        for &input in operation.inputs(&self.pool) {
            let used: &mut Operation = &mut operations[input.index()];
            if input > position && used.is_unused() {
                revive(input);
            }
            used.add_use();
        }
    }

    pub fn clear_uses(&mut self) {
        self.operations.iter_mut().for_each(|operation| operation.op.set_extra(operation.op.extra() % ONE_USE));
    }

    /// Whether nothing uses the operation, and it need not run.
    #[inline]
    pub fn is_unused(&self, id: OpId) -> bool {
        self.operations[id].is_unused()
    }

    /// Whether a walk that copies the graph passes over the operation. Leaves are copied before all others.
    #[inline]
    pub fn is_skipped(&self, id: OpId, drops_unused: bool) -> bool {
        let operation: &Operation = &self.operations[id];
        (is_leaf(operation.op.opcode()) | operation.is_unused())
            && (drops_unused || is_leaf(operation.op.opcode()) || operation.op.opcode() == Opcode::Dead)
    }

    pub fn bytes(&self) -> usize {
        self.operations.bytes()
            + self.blocks.bytes()
            + size_of::<u32>() * (self.pool.len() + self.edges.len() + self.leaves.len())
    }
}

impl View for Graph {
    type Value = OpId;

    #[inline]
    fn operator(&self, id: OpId) -> Operator {
        self.operations[id].op.operator()
    }

    #[inline]
    fn input(&self, id: OpId, position: usize) -> OpId {
        self.inputs(id)[position]
    }

    #[inline]
    fn bits(&self, id: OpId) -> Option<u64> {
        (self.opcode(id) == Opcode::Const).then(|| self.leaf_bits(id))
    }
}
