//! Conditional constant propagation over [the type lattice](shoreline_ir_core::lattice), refined by branches and guards.
//!
//! A forward walk sees everything that it needs but the back edges. So an analysis first finds the types of the loop
//! phis, optimistically: a block is unreachable and a phi empty until shown otherwise, and each nest of loops is walked
//! until no phi widens. The reducer then derives all other types as it copies, and rewrites by them.

use std::marker::PhantomData;

use shoreline_ir_core::lattice::{self, ValueSet};
use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{
    BlockId, Effects, Id, Meter, Opcode, Operator, PassInfo, Reduction, Rule, Table, Type, Unit, View,
};

use super::divisions::SharedDivisions;
use super::guarded_loads::GuardedLoads;
use super::lowering::LowerPass;
use super::narrowing::Narrowing;
use super::{Folding, KnownConditions, LoadReplacement, Lower, Simplify, Tables};
use crate::assembler::{Assembler, Reducer, Through};
use crate::graph::{Graph, OpId};
use crate::{Outcome, Pass, Run, Survey};

/// After this many walks of a nest, its loop phis are given up on, so that the cost stays linear.
const OPTIMISTIC_WALKS: u32 = 6;

type KnownTypes = GuardedLoads<LoadReplacement<Simplify<ConstantPropagation<KnownConditions>>>>;
type AllAtOnce = LoadReplacement<Simplify<SharedDivisions<ConstantPropagation<Lower<KnownConditions>>>>>;

#[derive(Default)]
pub struct ConstantPropagationPass;

impl Pass for ConstantPropagationPass {
    const INFO: &PassInfo = &standard::CONSTANT_PROPAGATION;

    fn has_work(&self, _: &Survey) -> bool {
        true
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        let unit: &Unit = &run.function.unit;
        let analyse = |_: &mut Self, graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
            tables.types.analyse(graph, unit, meter);
            true
        };
        if does_all_at_once(&run.survey()) {
            run.analyse_and_copy::<AllAtOnce, _>(self, analyse).map(drop)
        } else {
            run.analyse_and_copy::<KnownTypes, _>(self, analyse).map(drop)
        }
    }
}

/// Whether the pass's copy also replaces the loads that the pass before found redundant, and does the lowering that
/// comes next. It can if no tags wait to cancel, no types to be decided and no loads to be hoisted by them.
pub fn does_all_at_once(function: &Survey) -> bool {
    let has_types: bool =
        function.unit.has_tagged_values() || function.may_contain(&[Opcode::IsNull, Opcode::IsType, Opcode::UntagI31]);
    let may_hoist: bool = function.unit.has_contracts() && function.graph.has_loops();
    !has_types && !may_hoist && function.at_next::<LowerPass>().is_some()
}

#[derive(Default)]
pub struct Types {
    /// Those of the input while analysing, and of the output while copying.
    pub known: Narrowing,
    /// How many operations of the output have a type.
    typed: usize,
    /// For each phi of the input, the join of what its edges have brought.
    incoming: Table<OpId, ValueSet>,
    is_reached: Table<BlockId, bool>,
}

impl Types {
    /// Finds the types of the loop phis of `graph`.
    pub fn analyse(&mut self, graph: &Graph, unit: &Unit, meter: &mut Meter) {
        let tests_references: bool = graph.may_contain(&[Opcode::IsNull, Opcode::IsType]);
        self.known.lattice.reset(unit, tests_references, graph.ids().map(|id| graph.operator(id)));
        self.incoming.reset(graph.len(), ValueSet::EMPTY);
        if !graph.has_loops() {
            return;
        }
        self.known.current.reset(graph.len(), ValueSet::EMPTY);
        self.known.has_all_uses = !self.known.lattice.has_objects();
        graph.leaves().iter().for_each(|&leaf| self.define(graph, leaf));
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
            graph.phis(merge).for_each(|phi| self.incoming[phi] = ValueSet::EMPTY);
        }
    }

    /// Returns whether the block's back edge widened a phi.
    fn analyse_block(&mut self, graph: &Graph, block: BlockId, walk: u32, meter: &mut Meter) -> bool {
        if !self.is_reached[block] {
            return false;
        }
        if block != BlockId(0) {
            let sources = graph.predecessors(block).iter().copied().filter(|&source| self.is_reached[source]);
            self.known.enter(graph, block, sources);
        }
        for id in graph.operations(block).filter(|&id| !graph.is_skipped(id, true)) {
            meter.visit(|| id.offset());
            let op: Operator = graph.operator(id);
            match op.opcode {
                Opcode::Phi => {
                    if walk >= OPTIMISTIC_WALKS && graph.back_edge(block).is_some() {
                        self.incoming[id] = ValueSet::full(op.ty);
                    }
                    self.known.current.initialise(id.index(), self.incoming[id]);
                }
                _ if op.ty == Type::Void => {}
                _ => self.define(graph, id),
            }
            if op.has(Effects::ORDERED) {
                self.known.pass(graph, op, graph.inputs(id));
            }
        }
        self.known.leave(block);
        self.follow_edges(graph, block)
    }

    fn follow_edges(&mut self, graph: &Graph, block: BlockId) -> bool {
        let (terminator, successors): (OpId, &[BlockId]) = (graph.terminator(block), graph.successors(block));
        let op: Operator = graph.operator(terminator);
        let only: Option<usize> = match op.opcode {
            Opcode::Branch => {
                self.known.of_condition(graph, graph.input(terminator, 0)).truth().map(|holds| usize::from(!holds))
            }
            _ => None,
        };
        only.map_or(successors, |only| &successors[only..=only]).iter().for_each(|&next| self.is_reached[next] = true);
        let mut is_widened: bool = false;
        if op.opcode == Opcode::Goto {
            for (phi, value) in graph.outgoing(block).filter(|&(phi, _)| !graph.is_unused(phi)) {
                let (old, new): (ValueSet, ValueSet) = (self.incoming[phi], self.known.get(value));
                if !new.is_within(old) {
                    let is_back_edge: bool = successors[0] <= block;
                    self.incoming[phi] = if is_back_edge { old.widen(new, graph.ty(phi)) } else { old.join(new) };
                    is_widened |= is_back_edge;
                }
            }
        }
        is_widened
    }

    #[inline]
    fn define(&mut self, graph: &Graph, id: OpId) {
        let known: ValueSet = self.known.evaluate(graph, id);
        self.known.current.initialise(id.index(), known);
    }

    /// Gives a type to the operations that were emitted since the last call. The position must not have changed.
    #[inline(always)]
    fn catch_up(&mut self, graph: &Graph) {
        if self.typed < graph.len() {
            self.type_new_operations(graph);
        }
    }

    #[inline(never)]
    fn type_new_operations(&mut self, graph: &Graph) {
        while self.typed < graph.len() {
            self.push(self.known.evaluate(graph, OpId::new(self.typed)));
        }
    }

    #[inline]
    fn push(&mut self, known: ValueSet) {
        self.known.current.push(known);
        self.typed += 1;
    }
}

/// Needs [`Types::analyse`] to have run on the input.
pub struct ConstantPropagation<N>(PhantomData<N>);

/// The type of a value of the output, here.
#[inline]
pub fn type_of(asm: &mut Assembler, value: OpId) -> ValueSet {
    asm.tables.types.catch_up(asm.output);
    asm.tables.types.known.get(value)
}

fn reduce_by_types(asm: &mut Assembler, op: Operator, inputs: &[OpId], result: ValueSet) -> Option<Reduction<OpId>> {
    let (types, count) = asm.tables.types.known.of_inputs(asm.output, op, inputs);
    lattice::reduce(&mut Through::<Folding>::new(asm), op, inputs, &types[..count], result)
}

impl<N: Reducer> Reducer for ConstantPropagation<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        asm.tables.types.known.current.reset(0, ValueSet::EMPTY);
        (asm.tables.types.typed, asm.tables.types.known.has_all_uses) = (0, false);
        N::start(asm, size);
    }

    fn bytes(tables: &Tables) -> usize {
        tables.types.known.current.bytes() + tables.types.incoming.bytes() + N::bytes(tables)
    }

    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        const OPAQUE: Effects = Effects::READS.with(Effects::WRITES).with(Effects::CALLS).with(Effects::ENDS);
        if op.has(OPAQUE) || op.opcode.is_frame_description() {
            return N::reduce::<S>(asm, op, inputs);
        }
        asm.tables.types.catch_up(asm.output);
        let known: &Narrowing = &asm.tables.types.known;
        let result: ValueSet = match *inputs {
            [a, b] if known.lattice.is_arithmetic(op) => known.get(a).combine(op, known.get(b)),
            _ => known.of_operation(asm.output, op, inputs),
        };
        if (lattice::may_reduce(op.opcode) | result.as_constant(op.ty).is_some())
            && let Some(reduction) = reduce_by_types(asm, op, inputs, result)
        {
            return asm.apply::<S>(op.ty, reduction);
        }
        let id: OpId = N::reduce::<S>(asm, op, inputs);
        if id.index() == asm.tables.types.typed && asm.output.operator(id) == op {
            asm.tables.types.push(result);
        }
        if op.has(Effects::ORDERED) && asm.is_reachable() {
            asm.tables.types.known.pass(asm.output, op, inputs);
        }
        id
    }

    #[inline]
    fn decide<S: Reducer>(asm: &mut Assembler, condition: OpId) -> Option<bool> {
        // The comparison may be older than what is now known of its operands.
        asm.tables.types.catch_up(asm.output);
        let known: &Narrowing = &asm.tables.types.known;
        let is_old: bool = condition.index() + 1 < asm.output.len();
        let is_comparison: bool = is_old && asm.output.operator(condition).has(Effects::COMPARES);
        let again = || known.of_operation(asm.output, asm.output.operator(condition), asm.output.inputs(condition));
        let again = || is_comparison.then(again)?.truth();
        let truth: Option<bool> = known.of_condition(asm.output, condition).truth().or_else(again);
        truth.filter(|_| asm.allow(Rule::RangeBranch)).or_else(|| N::decide::<S>(asm, condition))
    }

    #[inline]
    fn is_non_negative(asm: &mut Assembler, value: OpId) -> bool {
        type_of(asm, value).range().is_non_negative()
    }

    #[inline]
    fn enter<S: Reducer>(asm: &mut Assembler) {
        asm.tables.types.known.enter(asm.output, asm.block, asm.workspace.labels.sources());
        N::enter::<S>(asm);
    }

    #[inline]
    fn leave(asm: &mut Assembler) {
        asm.tables.types.catch_up(asm.output);
        asm.tables.types.known.leave(asm.block);
        N::leave(asm);
    }

    /// The branch may say something about the values that the edge carries, or about an object.
    #[inline]
    fn visits_edge(asm: &Assembler, block: BlockId) -> bool {
        asm.input.outgoing(block).next().is_some()
            || asm.tables.types.known.lattice.has_objects()
            || N::visits_edge(asm, block)
    }

    #[inline]
    fn copy_argument(asm: &mut Assembler, phi: OpId, old: OpId) -> OpId {
        let new: OpId = N::copy_argument(asm, phi, old);
        let known: ValueSet = type_of(asm, new);
        let incoming: &mut ValueSet = &mut asm.tables.types.incoming[phi];
        *incoming = incoming.join(known);
        new
    }

    #[inline]
    fn define(asm: &mut Assembler, old: OpId, mut new: OpId) {
        if asm.input.opcode(old) == Opcode::Phi && asm.is_new_phi(new) {
            let (ty, known): (Type, ValueSet) = (asm.input.ty(old), asm.tables.types.incoming[old]);
            match known.as_constant(ty) {
                Some(bits) if asm.allow(Rule::RangeConstant) => new = asm.constant(ty, bits),
                _ if known.is_empty() => {}
                _ => {
                    asm.tables.types.catch_up(asm.output);
                    asm.tables.types.known.current.initialise(new.index(), known);
                }
            }
        }
        N::define(asm, old, new);
    }
}
