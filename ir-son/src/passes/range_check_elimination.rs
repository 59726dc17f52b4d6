//! Range-check elimination in the sea. [`range_checks`] decides what can go, and this finds the loops and edits them.
//!
//! A loop's control nodes say what its branches and checks are. Any other node is in the loop if its earliest block is, so
//! what is invariant is outside already. A check that goes leaves what hung on it to the control before it.
//!
//! The loops are taken from the last to the first. What is copied and added on the way then lies after the loops that are
//! still to come, or inside them, and one analysis of the flow serves all.

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::range_checks::{
    self, Budgets, ENTRY_CONDITIONS, Event, EventId, Findings, Group, INNER_LOOPS, LoopView, Outline, Place,
    Replacement, Round, Slot, Step, Test,
};
use shoreline_ir_core::{
    AliasSet, Id, Inputs, Likelihood, Opcode, Operator, PassInfo, Rewriter, Switches, Table, Value, View,
};

use super::loop_versioning::{Body, Places};
use crate::editor::{Editor, Memories};
use crate::flow::{Block, Flow};
use crate::graph::{DEAD, Graph, NodeId, Shape, Storage, is_phi};
use crate::{Outcome, Pass, Run, Survey};

#[derive(Default)]
pub struct RangeCheckElimination {
    budgets: Budgets,
    is_folded: bool,
    places: Places,
    /// The nearest event that dominates the end of each block.
    last_events: Table<Block, EventId>,
}

impl Pass for RangeCheckElimination {
    const INFO: &PassInfo = &standard::RANGE_CHECK_ELIMINATION;

    fn configure(&mut self, switches: &Switches) {
        self.budgets = Budgets::new(switches);
        self.is_folded = switches.constant_folding;
    }

    fn has_work(&self, function: &Survey) -> bool {
        function.may_contain(&[Opcode::Loop]) && function.may_contain(range_checks::ACCESSES)
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        let mut has_copied_nest: bool = false;
        run.optimise(|editor, shared| {
            has_copied_nest = self.eliminate(editor, &mut shared.flow, Round::Nests);
            if !has_copied_nest {
                self.eliminate(editor, &mut shared.flow, Round::Loops);
            }
        })?;
        if has_copied_nest {
            run.simplify()?;
            run.optimise(|editor, shared| _ = self.eliminate(editor, &mut shared.flow, Round::Loops))?;
        }
        Ok(())
    }
}

impl RangeCheckElimination {
    /// Returns whether it has copied anything.
    fn eliminate<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &mut Flow, round: Round) -> bool {
        flow.update(editor.graph, &editor.function.unit, editor.meter);
        let header = |block: Block| Some(flow.blocks[block].loop_header).filter(|&header| header != Block::NONE);
        let groups: Vec<Group<Block>> =
            range_checks::groups(round, flow.order.iter().copied(), header, |it| flow.tree[it].parent);
        if groups.is_empty() {
            return false;
        }
        self.places.reset(editor.graph.len());
        self.last_events.reset(flow.blocks.len(), EventId::NONE);
        editor.meter.side_tables(self.places.bytes() + self.last_events.bytes());
        let mut has_copied: bool = false;
        for Group { blocks: own, is_whole } in groups.into_iter().rev() {
            let mut outline: Outline = self.outline(editor, flow, &own, is_whole);
            if !outline.has_checks() {
                continue;
            }
            let body: Option<Body> =
                is_whole.then(|| Body::find(editor, flow, &mut self.places, &own, self.budgets.of(round))).flatten();
            let members = || body.iter().flat_map(|body| &body.members).copied();
            let ops = || members().map(|node| editor.graph.op(node));
            outline.has_raw_elements = members().any(|node| range_checks::is_raw_access(editor.graph, node));
            outline.is_folded = self.is_folded;
            outline.may_copy = ops().any(|op| op.is_element_access());
            outline.has_calls = ops().any(|op| op.is_call());
            outline.entry = entry_conditions(editor.graph, flow, own[0]);
            let overwritten: AliasSet = ops().fold(AliasSet::EMPTY, |all, op| all.union(op.overwrites()));
            let mut view: Sight<'_, S> =
                Sight { graph: editor.graph, flow, places: &mut self.places, header: own[0], overwritten };
            let findings: Findings = range_checks::analyse(&mut view, &outline, editor.meter);
            has_copied |= !findings.tested.is_empty();
            match body.filter(|_| !findings.tested.is_empty()) {
                Some(body) => self.version(editor, flow, body, &findings),
                None => findings
                    .proved
                    .iter()
                    .for_each(|&(check, it)| replace(editor, NodeId(check.0), it, &Table::default())),
            }
        }
        has_copied
    }

    /// `own` are the blocks of a [`Group`].
    fn outline<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        flow: &Flow,
        own: &[Block],
        is_whole: bool,
    ) -> Outline {
        let (header, mut outline): (Block, Outline) = (own[0], Outline::default());
        for &block in own {
            let outwards = |&inner: &Block| flow.tree.get(flow.blocks[inner].loop_header.index()).map(|it| it.parent);
            let dominators = std::iter::successors((block != header).then(|| flow.tree[block].parent), outwards);
            let dominator: Option<Block> =
                dominators.take(INNER_LOOPS).find(|&it| is_whole || flow.blocks[it].loop_header == header);
            let mut last: EventId = dominator.map_or(EventId::NONE, |dominator| self.last_events[dominator]);
            for &control in flow.controls(block) {
                editor.visit(control);
                if editor.graph.op(control).is_check() {
                    last = outline.events.add((Event::Check(Value(control.0)), last));
                } else if let Some(outcome) = outcome(editor.graph, control) {
                    last = outline.events.add((Event::Branch(outcome), last));
                }
            }
            self.last_events[block] = last;
        }
        let last_of = |header: Block| self.last_events[flow.predecessors(header)[1]];
        outline.last = Some(last_of(header));
        outline
            .inner
            .extend(own[1..].iter().filter(|&&it| flow.blocks[it].loop_header == it).map(|&it| (it.0, last_of(it))));
        outline
    }

    /// Puts the test before the loop, and leads its failures to a copy that keeps the tested checks.
    fn version<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, mut body: Body, findings: &Findings) {
        let header: NodeId = flow.blocks[body.header].head;
        body.copy(editor, flow, &mut self.places);
        let first_new: usize = editor.graph.len();
        editor.control = editor.graph.input(header, 0);
        let (slots, failures) = emit_test(editor, &body, &findings.test);
        let failed: NodeId = editor.add_region(&failures);
        editor.set_input(header, 0, editor.control);
        editor.set_input(body.copy_of(header), 0, failed);
        for new in editor.graph.ids().skip(first_new) {
            self.places.put_control(editor.graph, new, flow.predecessors(body.header)[0]);
            editor.enqueue(new);
        }
        for &(check, replacement) in &findings.proved {
            replace(editor, body.copy_of(NodeId(check.0)), replacement, &slots);
        }
        for &(old, replacement) in findings.proved.iter().chain(&findings.tested) {
            replace(editor, NodeId(old.0), replacement, &slots);
        }
    }
}

/// What holds from `control` on, if it is a guard or the arm of a branch.
fn outcome<S: Storage>(graph: &Graph<S>, control: NodeId) -> Option<range_checks::Outcome> {
    let (op, before): (Operator, NodeId) = (graph.op(control), graph.control(control));
    let (tester, holds): (NodeId, bool) = match op.opcode {
        Opcode::TrapIf | Opcode::DeoptIf => (control, op.is_negated()),
        Opcode::Proj if graph.opcode(before) == Opcode::Branch => (before, op.successor() == 0),
        _ => return None,
    };
    Some(range_checks::Outcome { condition: Value(graph.input(tester, 0).0), holds })
}

fn entry_conditions<S: Storage>(graph: &Graph<S>, flow: &Flow, header: Block) -> Vec<range_checks::Outcome> {
    let dominators = std::iter::successors(Some(header), |&it| (it != flow.order[0]).then(|| flow.tree[it].parent));
    let controls = dominators.skip(1).take(ENTRY_CONDITIONS).flat_map(|block| flow.controls(block).iter().rev());
    let nearest = controls.take(range_checks::ENTRY_OPERATIONS);
    nearest.filter_map(|&control| outcome(graph, control)).take(ENTRY_CONDITIONS).collect()
}

/// Emits the test at the editor's position. Gives the node of each step, and the controls on which it has failed.
fn emit_test<S: Storage>(editor: &mut Editor<'_, S>, body: &Body, test: &Test) -> (Table<Slot, NodeId>, Vec<NodeId>) {
    let mut slots: Table<Slot, NodeId> = Table::default();
    let mut failures: Vec<NodeId> = Vec::new();
    for step in test.steps.iter() {
        let nodes = |inputs: &[Slot]| inputs.iter().map(|&input| slots[input]).collect::<Inputs<NodeId>>();
        let node: NodeId = match *step {
            Step::Existing(value) => NodeId(value.0),
            Step::Constant(ty, bits) => editor.constant(ty, bits),
            Step::Compute(op, ref inputs) => editor.emit(op, &nodes(inputs)),
            Step::Load(original, ref inputs) => {
                // A loop phi's first input is the memory before the loop.
                let mut memory: NodeId = NodeId(original.0);
                while body.contains(memory) {
                    memory = editor.graph.effect(memory);
                }
                editor.memories = Memories::from_slice(&[memory]);
                editor.place(editor.graph.op(NodeId(original.0)), &nodes(inputs))
            }
            Step::Fail(condition) => {
                let op: Operator = Operator::branch(Likelihood::UnlikelyCheck);
                let branch: NodeId = editor.add(op, Shape::ANCHORED, &[slots[condition], editor.control]);
                editor.control = editor.add_projection(branch, 1);
                failures.push(editor.add_projection(branch, 0));
                DEAD
            }
            Step::Unused => DEAD,
        };
        slots.push(node);
    }
    (slots, failures)
}

fn replace<S: Storage>(
    editor: &mut Editor<'_, S>,
    node: NodeId,
    replacement: Replacement,
    slots: &Table<Slot, NodeId>,
) {
    editor.visit(node);
    editor.changed();
    let value: NodeId = match replacement {
        Replacement::Nothing => DEAD,
        Replacement::Unchecked(op) => editor.emit(op, &[editor.graph.input(node, 0), editor.graph.input(node, 1)]),
        Replacement::Hoisted(slot) => slots[slot],
    };
    editor.replace(node, value);
}

/// The graph as it looks from one loop.
struct Sight<'a, S> {
    graph: &'a Graph<S>,
    flow: &'a Flow,
    places: &'a mut Places,
    header: Block,
    overwritten: AliasSet,
}

impl<S: Storage> LoopView for Sight<'_, S> {
    fn operator(&self, value: Value) -> Operator {
        self.graph.op(NodeId(value.0))
    }

    fn input(&self, value: Value, position: usize) -> Option<Value> {
        self.graph.values(NodeId(value.0)).get(position).map(|input| Value(input.0))
    }

    fn bits(&self, value: Value) -> Option<u64> {
        self.graph.bits(NodeId(value.0))
    }

    fn place(&mut self, value: Value) -> Place {
        let node: NodeId = NodeId(value.0);
        let block: Block = self.places.earliest(self.graph, self.flow, node);
        if !self.flow.dominates(self.header, block) {
            Place::Before
        } else if is_phi(self.graph.opcode(node)) && self.flow.blocks[block].loop_header == block {
            if block == self.header { Place::Header } else { Place::Inner(block.0) }
        } else {
            Place::Inside
        }
    }

    /// A load on one effect chain does not move.
    fn is_unchanged(&self, load: Value) -> bool {
        !self.graph.is_chained && !self.overwritten.contains(self.operator(load).alias_class())
    }

    /// A load that hangs on a Cast stays in its loop until it is scheduled.
    fn is_safe_before(&mut self, load: Value) -> bool {
        let base: NodeId = self.graph.input(NodeId(load.0), 0);
        self.graph.op(base).makes_safe(self.operator(load))
            && self.place(Value(self.graph.control(base).0)) == Place::Before
    }
}
