//! Range-check elimination in the CFG. [`range_checks`] decides what can go, and this finds the loops and copies them.
//!
//! A loop is a list of blocks, and what comes before its header in the buffer is invariant. The analysis reads the graph
//! where it is. Only if it finds something is there a copy, which leaves checks out, and emits some loops twice.

use std::marker::PhantomData;

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::range_checks::{
    self, Budgets, ENTRY_CONDITIONS, Event, EventId, Findings, Group, INNER_LOOPS, LoopView, Outline, Place,
    Replacement, Round, Slot, Step, Test,
};
use shoreline_ir_core::{
    AliasSet, BlockId, Effects, Inputs, Likelihood, Meter, Operator, PassInfo, Switches, Table, Value, View,
};

use super::loop_versioning::{self, LiveOuts, Versioning};
use super::{Folding, Tables, Variables};
use crate::assembler::{Assembler, Label, Reducer};
use crate::copier;
use crate::graph::{Graph, OpId, is_leaf};
use crate::loop_forest::LoopForest;
use crate::{Outcome, Pass, Run, Survey};

type Stack = Versioning<WithoutChecks<Variables<Folding>>>;

/// A loop that is emitted twice.
struct Versioned {
    /// From its header on.
    blocks: Vec<BlockId>,
    findings: Findings,
}

#[derive(Default)]
pub struct RangeCheckEliminationPass {
    budgets: Budgets,
    is_folded: bool,
    /// The nearest event that dominates the end of each block.
    last_events: Table<BlockId, EventId>,
    /// In the order of their headers.
    versioned: Vec<Versioned>,
    /// What takes the place of each operation, in the blocks that are being copied.
    replacements: Table<OpId, Option<Replacement>>,
    /// The values of the latest test.
    slots: Table<Slot, OpId>,
}

impl Pass for RangeCheckEliminationPass {
    const INFO: &PassInfo = &standard::RANGE_CHECK_ELIMINATION;

    fn configure(&mut self, switches: &Switches) {
        self.budgets = Budgets::new(switches);
        self.is_folded = switches.constant_folding;
    }

    fn has_work(&self, function: &Survey) -> bool {
        function.graph.has_loops() && function.may_contain(range_checks::ACCESSES)
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        let mut has_copied_nest: bool = false;
        let both = |pass: &mut Self, graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
            tables.loops.compute(graph);
            has_copied_nest = pass.analyse(Round::Nests, graph, tables, meter);
            has_copied_nest || pass.analyse(Round::Loops, graph, tables, meter)
        };
        run.analyse_and_write(self, both, write)?;
        if has_copied_nest {
            let again = |pass: &mut Self, graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
                tables.loops.compute(graph);
                pass.analyse(Round::Loops, graph, tables, meter)
            };
            run.analyse_and_write(self, again, write)?;
        }
        Ok(())
    }
}

impl RangeCheckEliminationPass {
    /// Returns whether any check can go.
    fn analyse(&mut self, round: Round, graph: &Graph, tables: &mut Tables, meter: &mut Meter) -> bool {
        let loops: &LoopForest = &tables.loops;
        self.last_events.reset(graph.block_count(), EventId::NONE);
        let mut proved: Vec<(Value, Replacement)> = Vec::new();
        for group in range_checks::groups(round, graph.blocks(), |it| loops.header(it), |it| graph.dominator(it)) {
            let (outline, own): (Outline, Vec<BlockId>) =
                (self.outline(graph, loops, &group, round, meter), group.blocks);
            if outline.has_checks() {
                let mut view: Sight<'_> =
                    Sight { graph, header: own[0], inner: &outline.inner, overwritten: loops.writes(own[0]) };
                let findings: Findings = range_checks::analyse(&mut view, &outline, meter);
                proved.extend(&findings.proved);
                self.versioned.extend((!findings.tested.is_empty()).then(|| Versioned { blocks: own, findings }));
            }
        }
        if proved.is_empty() && self.versioned.is_empty() {
            return false;
        }
        self.replacements.reset(graph.len(), None);
        proved.into_iter().for_each(|(check, replacement)| self.replacements[OpId(check.0)] = Some(replacement));
        tables.live_outs.find(graph, self.versioned.iter().map(|versioned| &versioned.blocks[..]));
        // A test looks through sums, and so may need a value of an earlier loop that nothing else uses after it.
        for step in self.versioned.iter().flat_map(|versioned| versioned.findings.test.steps.iter()) {
            if let Step::Existing(value) = *step {
                tables.live_outs.add_use(OpId(value.0));
            }
        }
        meter.side_tables(self.replacements.bytes() + self.last_events.bytes());
        true
    }

    fn outline(
        &mut self,
        graph: &Graph,
        loops: &LoopForest,
        group: &Group<BlockId>,
        round: Round,
        meter: &mut Meter,
    ) -> Outline {
        let (own, header): (&[BlockId], BlockId) = (&group.blocks, group.blocks[0]);
        let is_own = |block: &BlockId| group.is_whole || loops.header(*block) == Some(header);
        let mut outline: Outline = Outline::default();
        let (mut size, mut has_elements): (u32, bool) = (0, false);
        for &block in own {
            let outwards = |&inner: &BlockId| loops.header(inner).map(|header| graph.dominator(header));
            let dominators = std::iter::successors((block != header).then(|| graph.dominator(block)), outwards);
            let mut last: EventId =
                dominators.take(INNER_LOOPS).find(is_own).map_or(EventId::NONE, |it| self.last_events[it]);
            if let Some(outcome) = entry_condition(graph, block) {
                last = outline.events.add((Event::Branch(outcome), last));
            }
            for id in graph.operations(block).filter(|&id| !graph.is_skipped(id, true)) {
                meter.visit(|| id.offset());
                let op: Operator = graph.operator(id);
                size += range_checks::size(op);
                has_elements |= op.is_element_access();
                outline.has_raw_elements |= range_checks::is_raw_access(graph, id);
                outline.has_calls |= op.is_call();
                if op.is_check() {
                    last = outline.events.add((Event::Check(Value(id.0)), last));
                }
            }
            self.last_events[block] = last;
        }
        let last_of = |header: BlockId| graph.back_edge(header).map(|last| self.last_events[last]);
        outline.last = last_of(header);
        outline.inner.extend(own[1..].iter().filter_map(|&block| Some((block.0, last_of(block)?))));
        outline.is_folded = self.is_folded;
        outline.may_copy = group.is_whole && has_elements && size <= self.budgets.of(round);
        if outline.has_checks() {
            outline.entry = entry_conditions(graph, header);
        }
        outline
    }
}

fn entry_condition(graph: &Graph, block: BlockId) -> Option<range_checks::Outcome> {
    graph
        .entry_condition(block)
        .map(|(condition, holds)| range_checks::Outcome { condition: Value(condition.0), holds })
}

fn entry_conditions(graph: &Graph, header: BlockId) -> Vec<range_checks::Outcome> {
    let dominators = std::iter::successors(Some(header), |&it| (it != BlockId(0)).then(|| graph.dominator(it)));
    let outcomes = dominators.skip(1).take(ENTRY_CONDITIONS).flat_map(|block| {
        let guards = graph.operations(block).rev().filter(|&id| graph.operator(id).has(Effects::ORDERED));
        let outcome = |id: OpId| {
            let op: Operator = graph.operator(id);
            op.opcode
                .can_be_negated()
                .then(|| range_checks::Outcome { condition: Value(graph.input(id, 0).0), holds: op.is_negated() })
        };
        guards.map(outcome).chain([entry_condition(graph, block)])
    });
    outcomes.take(range_checks::ENTRY_OPERATIONS).flatten().take(ENTRY_CONDITIONS).collect()
}

/// Copies the graph. The blocks of a loop that is emitted twice come together, ahead of any that only leave it.
fn write(asm: &mut Assembler) {
    let mut versioned = std::mem::take(&mut asm.pass::<RangeCheckEliminationPass>().versioned).into_iter().peekable();
    copier::begin_copy::<Stack>(asm);
    for block in asm.input.blocks().skip(1) {
        if let Some(Versioned { blocks, findings }) = versioned.next_if(|next| next.blocks[0] == block) {
            loop_versioning::copy_twice::<Stack>(asm, &blocks, |asm, failed| {
                if let Some(failed) = failed {
                    emit_test(asm, &findings.test, failed);
                }
                let replacements = &mut asm.pass::<RangeCheckEliminationPass>().replacements;
                findings.tested.iter().for_each(|&(old, it)| replacements[OpId(old.0)] = failed.and(Some(it)));
            });
        } else if !asm.tables.live_outs.is_copied_twice(block) {
            copier::copy_next::<Stack>(asm, block);
        }
    }
    asm.finish::<Stack>();
}

fn emit_test(asm: &mut Assembler, test: &Test, failed: Label) {
    let mut slots: Table<Slot, OpId> = Table::default();
    for step in test.steps.iter() {
        let values = |inputs: &[Slot]| inputs.iter().map(|&input| slots[input]).collect::<Inputs<OpId>>();
        let value: OpId = match *step {
            Step::Existing(value) => LiveOuts::map::<Stack>(asm, OpId(value.0)),
            Step::Constant(ty, bits) => asm.constant(ty, bits),
            Step::Compute(op, ref inputs) => asm.emit::<Stack>(op, &values(inputs)),
            Step::Load(original, ref inputs) => {
                asm.emit::<Stack>(asm.input.operator(OpId(original.0)), &values(inputs))
            }
            Step::Fail(condition) => {
                let passed: Label = asm.workspace.labels.add();
                asm.branch::<Stack>(slots[condition], Likelihood::UnlikelyCheck, [failed.into(), passed.into()]);
                asm.bind::<Stack>(passed);
                OpId::NONE
            }
            Step::Unused => OpId::NONE,
        };
        slots.push(value);
    }
    asm.pass::<RangeCheckEliminationPass>().slots = slots;
}

/// Makes the pass's replacements.
struct WithoutChecks<N>(PhantomData<N>);

impl<N: Reducer> Reducer for WithoutChecks<N> {
    type Next = N;

    fn copy_operation<S: Reducer>(asm: &mut Assembler, old: OpId) {
        let Some(replacement) = asm.pass::<RangeCheckEliminationPass>().replacements[old] else {
            return N::copy_operation::<S>(asm, old);
        };
        asm.visit(old, |asm| {
            asm.is_changed = true;
            let new: OpId = match replacement {
                Replacement::Nothing => return,
                Replacement::Unchecked(op) => {
                    let inputs: [OpId; 2] = [0, 1].map(|position| asm.map(asm.input.input(old, position)));
                    asm.emit::<S>(op, &inputs)
                }
                Replacement::Hoisted(slot) => asm.pass::<RangeCheckEliminationPass>().slots[slot],
            };
            S::define(asm, old, new);
        });
    }
}

/// The graph as it looks from one loop.
struct Sight<'a> {
    graph: &'a Graph,
    header: BlockId,
    inner: &'a [(u32, EventId)],
    overwritten: AliasSet,
}

impl LoopView for Sight<'_> {
    fn operator(&self, value: Value) -> Operator {
        self.graph.operator(OpId(value.0))
    }

    fn input(&self, value: Value, position: usize) -> Option<Value> {
        self.graph.inputs(OpId(value.0)).get(position).map(|input| Value(input.0))
    }

    fn bits(&self, value: Value) -> Option<u64> {
        self.graph.bits(OpId(value.0))
    }

    fn place(&mut self, value: Value) -> Place {
        let id: OpId = OpId(value.0);
        if id < self.graph.first(self.header) || is_leaf(self.graph.opcode(id)) {
            Place::Before
        } else if id < self.graph.after_phis(self.header) {
            Place::Header
        } else {
            let has_phi = |header: BlockId| (self.graph.first(header)..self.graph.after_phis(header)).contains(&id);
            self.inner
                .iter()
                .find(|inner| has_phi(BlockId(inner.0)))
                .map_or(Place::Inside, |inner| Place::Inner(inner.0))
        }
    }

    fn is_unchanged(&self, load: Value) -> bool {
        !self.overwritten.contains(self.operator(load).alias_class())
    }
}
