//! Conditional constant propagation on integer ranges, refined by branches and guards.
//!
//! A forward walk sees everything that it needs but the back edges. So an analysis first finds the ranges of the loop
//! phis, optimistically: a block is unreachable and a phi empty until shown otherwise, and each nest of loops is walked
//! until no phi widens. The reducer then derives all other ranges as it copies, and rewrites by them.
//!
//! What a condition says of a value is a change in a snapshot table, so it lasts exactly as far as the condition dominates.

use std::marker::PhantomData;

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::range::{self, Range};
use shoreline_ir_core::{
    BlockId, Effects, Id, Meter, Opcode, Operator, PassInfo, Rule, SnapshotTable, State, Table, Type, View,
};

use super::divisions::SharedDivisions;
use super::lowering::LowerPass;
use super::variables::BlockStates;
use super::{Folding, KnownConditions, LoadReplacement, Lower, Simplify, Tables};
use crate::assembler::{Assembler, Reducer, Through};
use crate::graph::{Graph, OpId};
use crate::{Outcome, Pass, Run, Survey};

/// After this many walks of a nest, its loop phis are given up on, so that the cost stays linear.
const OPTIMISTIC_WALKS: u32 = 6;

type KnownRanges = LoadReplacement<Simplify<ConstantPropagation<KnownConditions>>>;
type AllAtOnce = LoadReplacement<Simplify<SharedDivisions<ConstantPropagation<Lower<KnownConditions>>>>>;

#[derive(Default)]
pub struct ConstantPropagationPass;

impl Pass for ConstantPropagationPass {
    const INFO: &PassInfo = &standard::CONSTANT_PROPAGATION;

    fn has_work(&self, _: &Survey) -> bool {
        true
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        let analyse = |_: &mut Self, graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
            tables.ranges.analyse(graph, meter);
            true
        };
        if does_all_at_once(&run.survey()) {
            run.analyse_and_copy::<AllAtOnce, _>(self, analyse).map(drop)
        } else {
            run.analyse_and_copy::<KnownRanges, _>(self, analyse).map(drop)
        }
    }
}

/// Whether the pass's copy also replaces the loads that the pass before found redundant, and does the lowering that
/// comes next. It can if no tags wait to cancel, and no types to be decided, before they are lowered.
pub fn does_all_at_once(function: &Survey) -> bool {
    !function.unit.has_tagged_values()
        && !function.may_contain(&[Opcode::IsNull, Opcode::IsType, Opcode::UntagI31])
        && function.at_next::<LowerPass>().is_some()
}

#[derive(Default)]
pub struct Ranges {
    /// The range of each value at the current position: of the input while analysing, of the output while copying.
    current: SnapshotTable<Range>,
    /// How many operations of the output have a range.
    ranged: usize,
    at_end: BlockStates,
    /// For each phi of the input, the join of what its edges have brought.
    incoming: Table<OpId, Range>,
    is_reached: Table<BlockId, bool>,
}

impl Ranges {
    /// Finds the ranges of the loop phis of `graph`.
    pub fn analyse(&mut self, graph: &Graph, meter: &mut Meter) {
        self.incoming.reset(graph.len(), Range::EMPTY);
        if !graph.has_loops() {
            return;
        }
        self.current.reset(graph.len(), Range::EMPTY);
        graph.leaves().iter().for_each(|&leaf| self.current.initialise(leaf.index(), self.evaluate(graph, leaf)));
        self.is_reached.reset(graph.block_count(), false);
        self.is_reached[BlockId(0)] = true;
        let end: BlockId = graph.blocks().filter_map(|block| graph.back_edge(block)).max().unwrap_or(BlockId(0));
        let mut first: BlockId = BlockId(0);
        while first <= end {
            let last: BlockId = graph.back_edge(first).unwrap_or(first);
            for walk in 0.. {
                let blocks = (first.0..=last.0).map(BlockId);
                if !blocks.fold(false, |widened, block| self.analyse_block(graph, block, walk, meter) | widened) {
                    break;
                }
            }
            first = BlockId(last.0 + 1);
        }
        // The reducer knows more than the analysis about the edges of a merge.
        for merge in graph.blocks().filter(|&block| graph.back_edge(block).is_none()) {
            graph.phis(merge).for_each(|phi| self.incoming[phi] = Range::EMPTY);
        }
    }

    /// Returns whether the block's back edge widened a phi.
    fn analyse_block(&mut self, graph: &Graph, block: BlockId, walk: u32, meter: &mut Meter) -> bool {
        if !self.is_reached[block] {
            return false;
        }
        if block != BlockId(0) {
            self.enter(graph, block);
        }
        for id in graph.operations(block).filter(|&id| !graph.is_skipped(id, true)) {
            meter.visit(|| id.offset());
            let op: Operator = graph.operator(id);
            match op.opcode {
                Opcode::Phi => {
                    if walk >= OPTIMISTIC_WALKS && graph.back_edge(block).is_some() {
                        self.incoming[id] = Range::full(op.ty);
                    }
                    self.current.initialise(id.index(), self.incoming[id]);
                }
                Opcode::TrapIf | Opcode::DeoptIf => self.assume(graph, graph.input(id, 0), op.is_negated()),
                _ if op.ty == Type::Void => {}
                _ => self.current.initialise(id.index(), self.evaluate(graph, id)),
            }
        }
        self.at_end.record(block, self.current.state());
        self.follow_edges(graph, block)
    }

    fn follow_edges(&mut self, graph: &Graph, block: BlockId) -> bool {
        let (terminator, successors): (OpId, &[BlockId]) = (graph.terminator(block), graph.successors(block));
        let op: Operator = graph.operator(terminator);
        let only: Option<usize> = match op.opcode {
            Opcode::Branch => self.get(graph.input(terminator, 0)).truth().map(|holds| usize::from(!holds)),
            _ => None,
        };
        only.map_or(successors, |only| &successors[only..=only]).iter().for_each(|&next| self.is_reached[next] = true);
        let mut is_widened: bool = false;
        if op.opcode == Opcode::Goto {
            for (phi, value) in graph.outgoing(block).filter(|&(phi, _)| !graph.is_unused(phi)) {
                let (old, new): (Range, Range) = (self.incoming[phi], self.get(value));
                if old.join(new) != old {
                    let is_back_edge: bool = successors[0] <= block;
                    self.incoming[phi] = if is_back_edge { old.widen(new, graph.ty(phi)) } else { old.join(new) };
                    is_widened |= is_back_edge;
                }
            }
        }
        is_widened
    }

    #[inline]
    fn get(&self, value: OpId) -> Range {
        self.current.get(value.index())
    }

    /// The ranges of up to three `inputs`, and how many those are.
    #[inline]
    fn of_inputs(&self, inputs: &[OpId]) -> ([Range; 3], usize) {
        match *inputs {
            [] => ([Range::EMPTY; 3], 0),
            [a] => ([self.get(a), Range::EMPTY, Range::EMPTY], 1),
            [a, b] => ([self.get(a), self.get(b), Range::EMPTY], 2),
            [a, b, c, ..] => ([self.get(a), self.get(b), self.get(c)], 3),
        }
    }

    #[inline]
    fn evaluate(&self, graph: &Graph, id: OpId) -> Range {
        let op: Operator = graph.operator(id);
        match op.opcode {
            Opcode::Const => Range::constant(op.ty, graph.leaf_bits(id)),
            Opcode::Phi => Range::full(op.ty),
            _ if op.ty == Type::Void => Range::full(op.ty),
            _ if op.has(Effects::READS.with(Effects::CALLS)) => range::transfer(op, &[]),
            _ => {
                let (ranges, count) = self.of_inputs(graph.inputs(id));
                range::transfer(op, &ranges[..count])
            }
        }
    }

    /// Gives a range to the operations that were emitted since the last call. The position must not have changed.
    #[inline]
    fn catch_up(&mut self, graph: &Graph) {
        while self.ranged < graph.len() {
            self.push(self.evaluate(graph, OpId::new(self.ranged)));
        }
    }

    #[inline]
    fn push(&mut self, range: Range) {
        self.current.push(range);
        self.ranged += 1;
    }

    #[inline]
    fn enter(&mut self, graph: &Graph, block: BlockId) {
        let known: State = self.at_end.get(graph.dominator(block));
        self.current.restore(if self.current.is_overdrawn() { State::INITIAL } else { known });
        if let Some((condition, holds)) = graph.entry_condition(block) {
            self.assume(graph, condition, holds);
        }
    }

    fn assume(&mut self, graph: &Graph, condition: OpId, holds: bool) {
        let op: Operator = graph.operator(condition);
        let narrow = |ranges: &mut Ranges, value: OpId, range: Range| {
            if graph.opcode(value) != Opcode::Const {
                ranges.current.set(value.index(), range);
            }
        };
        narrow(self, condition, self.get(condition).narrow_condition(holds));
        if let (true, &[left, right]) = (op.has(Effects::COMPARES), graph.inputs(condition)) {
            let refined: (Range, Range) = range::refine(op, holds, self.get(left), self.get(right));
            narrow(self, left, refined.0);
            narrow(self, right, refined.1);
        }
    }
}

/// Needs [`Ranges::analyse`] to have run on the input.
pub struct ConstantPropagation<N>(PhantomData<N>);

/// The range of a value of the output, here.
#[inline]
fn range_of(asm: &mut Assembler, value: OpId) -> Range {
    asm.tables.ranges.catch_up(asm.output);
    asm.tables.ranges.get(value)
}

impl<N: Reducer> Reducer for ConstantPropagation<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        asm.tables.ranges.current.reset(0, Range::EMPTY);
        asm.tables.ranges.ranged = 0;
        N::start(asm, size);
    }

    fn bytes(tables: &Tables) -> usize {
        tables.ranges.current.bytes() + tables.ranges.incoming.bytes() + N::bytes(tables)
    }

    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        const OPAQUE: Effects = Effects::READS.with(Effects::WRITES).with(Effects::CALLS).with(Effects::ENDS);
        if op.has(OPAQUE) || op.opcode.is_frame_description() {
            return N::reduce::<S>(asm, op, inputs);
        }
        asm.tables.ranges.catch_up(asm.output);
        let (ranges, count) = asm.tables.ranges.of_inputs(inputs);
        let result: Range = range::transfer(op, &ranges[..count]);
        if (range::may_reduce(op.opcode) || result.as_constant(op.ty).is_some())
            && let Some(reduction) = range::reduce(&mut Through::<Folding>::new(asm), op, inputs, &ranges[..count])
        {
            return asm.apply::<S>(op.ty, reduction);
        }
        let id: OpId = N::reduce::<S>(asm, op, inputs);
        if id.index() == asm.tables.ranges.ranged && asm.output.operator(id) == op {
            asm.tables.ranges.push(result);
        }
        if matches!(op.opcode, Opcode::TrapIf | Opcode::DeoptIf) && asm.is_reachable() {
            asm.tables.ranges.assume(asm.output, inputs[0], op.is_negated());
        }
        id
    }

    #[inline]
    fn decide<S: Reducer>(asm: &mut Assembler, condition: OpId) -> Option<bool> {
        // The comparison may be older than what is now known of its operands.
        let own: Range = range_of(asm, condition);
        let is_old: bool = condition.index() + 1 < asm.output.len();
        let is_comparison: bool = is_old && asm.output.operator(condition).has(Effects::COMPARES);
        let truth =
            own.truth().or_else(|| is_comparison.then(|| asm.tables.ranges.evaluate(asm.output, condition))?.truth());
        truth.filter(|_| asm.allow(Rule::RangeBranch)).or_else(|| N::decide::<S>(asm, condition))
    }

    #[inline]
    fn is_non_negative(asm: &mut Assembler, value: OpId) -> bool {
        range_of(asm, value).is_non_negative()
    }

    #[inline]
    fn enter<S: Reducer>(asm: &mut Assembler) {
        asm.tables.ranges.enter(asm.output, asm.block);
        N::enter::<S>(asm);
    }

    #[inline]
    fn leave(asm: &mut Assembler) {
        let ranges: &mut Ranges = &mut asm.tables.ranges;
        ranges.catch_up(asm.output);
        ranges.at_end.record(asm.block, ranges.current.state());
        N::leave(asm);
    }

    /// The branch may say something about the values that the edge carries.
    #[inline]
    fn visits_edge(asm: &Assembler, block: BlockId) -> bool {
        asm.input.outgoing(block).next().is_some() || N::visits_edge(asm, block)
    }

    #[inline]
    fn copy_argument(asm: &mut Assembler, phi: OpId, old: OpId) -> OpId {
        let new: OpId = N::copy_argument(asm, phi, old);
        let range: Range = range_of(asm, new);
        let incoming: &mut Range = &mut asm.tables.ranges.incoming[phi];
        *incoming = incoming.join(range);
        new
    }

    #[inline]
    fn define(asm: &mut Assembler, old: OpId, mut new: OpId) {
        if asm.input.opcode(old) == Opcode::Phi && asm.is_new_phi(new) {
            let (ty, range): (Type, Range) = (asm.input.ty(old), asm.tables.ranges.incoming[old]);
            match range.as_constant(ty) {
                Some(bits) if asm.allow(Rule::RangeConstant) => new = asm.constant(ty, bits),
                _ if range.is_empty() => {}
                _ => {
                    asm.tables.ranges.catch_up(asm.output);
                    asm.tables.ranges.current.initialise(new.index(), range);
                }
            }
        }
        N::define(asm, old, new);
    }
}
