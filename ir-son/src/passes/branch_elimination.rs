//! Decides branches and guards from those that dominate them, removes repeated checks, and places Casts.
//!
//! One walk down the dominator tree keeps, for each value, a stack of what is known about it. Only control nodes and
//! phis have a place, so only their operands can be refined: where an operand depends on a value that a dominating
//! guard compared, the expression is copied over a Cast of that value, for constant propagation to type.
//! References, tagged values and shapes have few tests and many merges, and get [their Casts](super::narrowing) at once.
//!
//! ```text
//! Branch (i < n)                 Branch (i < n)
//!   CheckedAdd i, 1       =>       CheckedAdd Cast[<](i, n), 1
//! ```

use shoreline_ir_core::contract::Need;
use shoreline_ir_core::lattice::Lattice;
use shoreline_ir_core::passes::standard;
use shoreline_ir_core::range::{self, Comparison};
use shoreline_ir_core::{
    CastKind, Effects, Id, Opcode, Operator, PassInfo, Rewriter, Rule, Table, Type, View, index_type, rules,
};
use smallvec::SmallVec;

use super::cast;
use super::constant_propagation::ConstantPropagation;
use super::guarded_loads::{Candidate, GuardedLoads};
use super::narrowing::Narrowing;
use super::simplify::{replace_and_propagate, take_successor};
use crate::editor::Editor;
use crate::flow::{Block, Flow};
use crate::graph::{Graph, NodeId, Shape, Storage};
use crate::{Outcome, Pass, Run, Survey};

/// How many of the latest comparisons and checks of a value are consulted, which keeps a ladder of them linear.
const FACT_LIMIT: usize = 8;
/// How far below an operand a refined value is looked for.
const CAST_DEPTH: u32 = 2;
/// The phis of a merge with more edges are not refined, since each edge would search them all.
const WIDEST_MERGE: usize = 32;

index_type!(FactId, "f");

#[derive(Clone, Copy)]
enum Knowledge {
    /// The outcome of a condition, which is the value or compares it.
    Condition { condition: NodeId, holds: bool },
    /// The control node is a check of the value.
    Check,
}

#[derive(Clone, Copy)]
struct Fact {
    knowledge: Knowledge,
    /// Where it became known.
    control: NodeId,
    block: Block,
    previous: FactId,
}

#[derive(Default)]
pub struct BranchElimination;

impl Pass for BranchElimination {
    const INFO: &PassInfo = &standard::BRANCH_ELIMINATION;

    fn has_work(&self, function: &Survey) -> bool {
        // The walk that places Casts for constant propagation does this work too.
        !(function.switches.casts && function.is_next::<ConstantPropagation>())
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        eliminate_branches(run, false)
    }
}

pub fn eliminate_branches<S: Storage>(run: &mut Run<'_, S>, place_casts: bool) -> Outcome {
    run.phase(standard::BRANCH_ELIMINATION.phase(), |editor, shared| {
        shared.flow.update(editor.graph, &editor.function.unit, editor.meter);
        shared.facts.walk(editor, &shared.flow, place_casts);
    })
}

/// What the walk knows.
#[derive(Default)]
pub struct Facts {
    latest: Table<NodeId, FactId>,
    facts: Table<FactId, Fact>,
    blocks: Vec<Block>,
    /// The branches and guards whose condition is known. They change control, so they wait until the walk is over.
    decided: Vec<(NodeId, bool)>,
    /// Constant propagation takes up the function in this before it asks for Casts.
    pub(super) lattice: Lattice,
    /// Whether this walk places Casts, in a function that has objects.
    narrows: bool,
    narrowing: Narrowing,
    pub(super) loads: GuardedLoads,
}

impl Facts {
    pub(super) fn walk<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, place_casts: bool) {
        self.latest.reset(editor.graph.len(), FactId::NONE);
        self.facts.clear();
        self.narrows = place_casts && self.lattice.has_objects();
        if self.narrows {
            self.narrowing.reset(flow);
            self.loads.clear();
        }
        let loads_may_float: bool = self.narrows && !editor.graph.is_chained && editor.switches.hoist;
        flow.preorder(&mut self.blocks);
        for index in 0..self.blocks.len() {
            let block: Block = self.blocks[index];
            if self.narrows {
                self.narrowing.enter(editor, flow, block);
            }
            for &control in flow.controls(block) {
                editor.visit(control);
                self.control(editor, flow, block, control, place_casts);
                if loads_may_float && flow.blocks[block].loop_header != Block::NONE {
                    self.note_loads(editor, flow, block, control);
                }
            }
            if self.narrows {
                self.narrowing.leave(block);
            }
            if let &[merge] = flow.successors(block)
                && place_casts
                && flow.predecessors(merge).len() <= WIDEST_MERGE
            {
                self.refine_phis(editor, flow, block, merge);
            }
        }
        for (node, holds) in self.decided.drain(..) {
            match editor.graph.op(node) {
                op if op.opcode == Opcode::Dead => {}
                op if op.opcode == Opcode::Branch => take_successor(editor, node, u32::from(!holds)),
                op => editor.apply(node, rules::decide_guard(op, editor.graph.values(node), holds)),
            }
        }
        editor.meter.side_tables(self.latest.bytes() + self.facts.bytes());
        if self.narrows {
            editor.meter.side_tables(self.narrowing.bytes());
        }
    }

    fn control<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        flow: &Flow,
        block: Block,
        node: NodeId,
        place_casts: bool,
    ) {
        let op: Operator = editor.graph.op(node);
        match op.opcode {
            Opcode::Proj => {
                let branch: NodeId = editor.graph.control(node);
                if editor.graph.opcode(branch) == Opcode::Branch {
                    let condition: NodeId = without_casts(editor.graph, editor.graph.input(branch, 0));
                    self.learn(editor, block, node, condition, op.successor() == 0);
                }
                return;
            }
            Opcode::Branch | Opcode::TrapIf | Opcode::DeoptIf => {
                if let Some(holds) = self.truth(editor.graph, flow, block, editor.graph.input(node, 0))
                    && editor.allow(Rule::KnownCondition)
                {
                    return self.decided.push((node, holds));
                }
            }
            _ if op.is_check() => {
                if let Some(earlier) = self.equal_check(editor.graph, flow, block, node)
                    && editor.allow(Rule::RedundantCheck)
                {
                    return replace_and_propagate(editor, node, earlier);
                }
            }
            Opcode::Switch | Opcode::Return => {}
            _ => return,
        }
        let Some(&first) = editor.graph.values(node).first() else { return };
        if place_casts && op.opcode != Opcode::Checkpoint {
            for position in 0..editor.graph.values(node).len().min(2) {
                if editor.graph.op(editor.graph.input(node, position)).ty.is_integer() {
                    self.refine_input(editor, flow, block, node, position);
                }
            }
        }
        match op.opcode {
            Opcode::TrapIf | Opcode::DeoptIf => self.learn(editor, block, node, first, op.is_negated()),
            _ if op.is_check() => {
                self.record(editor.graph, subject(editor.graph, node), Knowledge::Check, node, block);
                if self.narrows {
                    self.narrowing.pass(editor, node);
                }
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn record<S: Storage>(
        &mut self,
        graph: &Graph<S>,
        value: NodeId,
        knowledge: Knowledge,
        control: NodeId,
        block: Block,
    ) {
        if graph.opcode(value) != Opcode::Const {
            if self.latest.len() <= value.index() {
                self.latest.resize(graph.len(), FactId::NONE);
            }
            self.latest[value] = self.facts.add(Fact { knowledge, control, block, previous: self.latest[value] });
        }
    }

    fn learn<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        block: Block,
        control: NodeId,
        condition: NodeId,
        holds: bool,
    ) {
        let (graph, knowledge): (&Graph<S>, Knowledge) = (editor.graph, Knowledge::Condition { condition, holds });
        self.record(graph, without_casts(graph, condition), knowledge, control, block);
        let compared: Option<[NodeId; 2]> = comparison(graph, condition).map(|it| [it.left, it.right]);
        compared.into_iter().flatten().for_each(|operand| self.record(graph, operand, knowledge, control, block));
        if self.narrows {
            let subject: Option<NodeId> = self.narrowing.assume(editor, &self.lattice, control, condition, holds);
            for value in compared.into_iter().flatten().chain(subject) {
                let op: Operator = editor.graph.op(value);
                if op.opcode == Opcode::LoadLength || self.lattice.is_shape(op) {
                    self.loads.companions.insert(without_casts(editor.graph, editor.graph.input(value, 0)), value);
                }
            }
        }
    }

    /// Notes the guarded loads that `control` holds, with the Casts on which they could hang instead.
    fn note_loads<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, block: Block, control: NodeId) {
        let graph: &Graph<S> = editor.graph;
        let is_held = |&user: &NodeId| {
            self.lattice.contract(graph.op(user)).needs != Need::Guards && graph.control(user) == control
        };
        let mut loads: SmallVec<[NodeId; 8]> = graph.users(control).filter(is_held).collect();
        loads.sort_unstable();
        loads.dedup();
        for load in loads {
            let candidate: Option<Candidate> = self.candidate(editor, flow, block, load);
            self.loads.candidates.extend(candidate);
        }
    }

    fn candidate<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        flow: &Flow,
        block: Block,
        load: NodeId,
    ) -> Option<Candidate> {
        let base: NodeId = without_casts(editor.graph, editor.graph.input(load, 0));
        let companion: Option<NodeId> = self.loads.companions.get(&base).copied();
        let (subject, index): (NodeId, Option<NodeId>) = match self.lattice.contract(editor.graph.op(load)).needs {
            Need::Shape(_) => (companion.filter(|&shape| self.lattice.is_shape(editor.graph.op(shape)))?, None),
            Need::Element(_) => {
                let (graph, op): (&Graph<S>, Operator) = (editor.graph, Operator::compare(Opcode::LtU, Type::I32));
                let length: NodeId = companion.filter(|&length| graph.opcode(length) == Opcode::LoadLength)?;
                let asked: Comparison<NodeId> = Comparison { op, left: graph.input(load, 1), right: length };
                let shows = |fact: &Fact| match fact.knowledge {
                    Knowledge::Condition { condition, holds } => comparison(graph, condition)
                        .is_some_and(|known| range::implies(known, holds, asked, false) == Some(true)),
                    Knowledge::Check => false,
                };
                let guard: NodeId = self.facts(flow, block, length).filter(shows).last()?.control;
                (base, Some(editor.add(Operator::cast(op, true, true), Shape::ANCHORED, &[asked.left, length, guard])))
            }
            Need::Guards | Need::Object(_) | Need::Cell => (base, None),
        };
        Some(Candidate { load, evidence: self.narrowing.name(subject), index })
    }

    /// The fact about `value` that holds in `block` and comes before `newer`, or the latest one. Those from parts of the
    /// tree that the walk has left are dropped on the way.
    #[inline]
    fn next_fact(&mut self, flow: &Flow, block: Block, value: NodeId, newer: Option<FactId>) -> Option<FactId> {
        let mut next: FactId =
            newer.map_or(self.latest.get(value.index()).copied(), |newer| Some(self.facts[newer].previous))?;
        while !flow.dominates(self.facts.get(next.index())?.block, block) {
            next = self.facts[next].previous;
            *newer.map_or(&mut self.latest[value], |newer| &mut self.facts[newer].previous) = next;
        }
        Some(next)
    }

    /// The latest facts about `value` that hold in `block`, newest first.
    #[inline]
    fn facts(&mut self, flow: &Flow, block: Block, value: NodeId) -> impl Iterator<Item = Fact> {
        let mut last: Option<FactId> = None;
        (0..FACT_LIMIT).map_while(move |_| {
            last = self.next_fact(flow, block, value, last);
            last.map(|fact| self.facts[fact])
        })
    }

    fn truth<S: Storage>(&mut self, graph: &Graph<S>, flow: &Flow, block: Block, asked: NodeId) -> Option<bool> {
        let question: Option<Comparison<NodeId>> = comparison(graph, asked);
        let operand: Option<NodeId> = question
            .map(|Comparison { left, right, .. }| if graph.opcode(left) == Opcode::Const { right } else { left });
        [Some(asked), operand].into_iter().flatten().find_map(|value| {
            self.facts(flow, block, value).find_map(|fact| match fact.knowledge {
                Knowledge::Condition { condition, holds } if without_casts(graph, condition) == asked => Some(holds),
                Knowledge::Condition { condition, holds } => {
                    range::implies(comparison(graph, condition)?, holds, question?, false)
                }
                Knowledge::Check => None,
            })
        })
    }

    fn equal_check<S: Storage>(
        &mut self,
        graph: &Graph<S>,
        flow: &Flow,
        block: Block,
        check: NodeId,
    ) -> Option<NodeId> {
        let is_equal = |earlier: NodeId| {
            graph.op(earlier).check_key() == graph.op(check).check_key()
                && operands(graph, earlier).eq(operands(graph, check))
        };
        let checks =
            self.facts(flow, block, subject(graph, check)).filter(|fact| matches!(fact.knowledge, Knowledge::Check));
        checks.map(|fact| fact.control).find(|&earlier| is_equal(earlier))
    }

    /// Refines what flows from `block` into the phis of `merge`. At a loop, that is what bounds its counters.
    fn refine_phis<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, block: Block, merge: Block) {
        let Some(position) = flow.predecessors(merge).iter().position(|&from| from == block) else { return };
        let may_narrow = |&phi: &NodeId| match editor.graph.op(phi).ty {
            Type::Ref | Type::Tagged => self.narrows,
            ty => ty.is_integer(),
        };
        let mut phis: SmallVec<[NodeId; 16]> = SmallVec::new();
        editor.graph.phis(flow.blocks[merge].head).filter(may_narrow).for_each(|phi| phis.push(phi));
        for &phi in &phis {
            self.refine_input(editor, flow, block, phi, position);
        }
    }

    fn refine_input<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        flow: &Flow,
        block: Block,
        node: NodeId,
        position: usize,
    ) {
        let input: NodeId = editor.graph.input(node, position);
        let refined: NodeId = self.refined(editor, flow, block, input, CAST_DEPTH);
        if refined != input {
            editor.set_input(node, position, refined);
        }
    }

    /// `value`, over Casts for all that is known in `block` about it and about what it is computed from.
    fn refined<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        flow: &Flow,
        block: Block,
        value: NodeId,
        depth: u32,
    ) -> NodeId {
        let op: Operator = editor.graph.op(value);
        if self.narrows && self.lattice.is_narrowed(op) {
            return self.narrowing.name(value);
        }
        if !op.ty.is_integer() || op.opcode == Opcode::Const {
            return value;
        }
        let mut result: NodeId = value;
        if self.narrows
            && let Some(test) = cast::test(&self.lattice, editor.graph, value)
        {
            // A test of an operand that still has its own name is typed as any other node is.
            let subject: NodeId = self.narrowing.name(test.subject);
            if !editor.graph.inputs(value).contains(&subject) {
                let outcome: Operator = Operator::cast_of(CastKind::Outcome, op.ty, false);
                result = editor.add(outcome, Shape::ANCHORED, &[value, subject, flow.blocks[block].head]);
            }
        } else if depth > 0
            && editor.graph.shape(value) == Shape::FLOATING
            && editor.graph.inputs(value).len() <= 3
            && op.opcode.pinned_check().is_none()
        {
            let (mut inputs, count, mut is_refined) = ([value; 3], editor.graph.inputs(value).len(), false);
            for (position, input) in inputs.iter_mut().enumerate().take(count) {
                let original: NodeId = editor.graph.input(value, position);
                *input = self.refined(editor, flow, block, original, depth - 1);
                is_refined |= *input != original;
            }
            if is_refined {
                result = editor.add(op, Shape::FLOATING, &inputs[..count]);
            }
        }
        if self.next_fact(flow, block, value, None).is_none() {
            return result;
        }
        for fact in self.facts(flow, block, value).collect::<SmallVec<[Fact; FACT_LIMIT]>>().into_iter().rev() {
            let Knowledge::Condition { condition, holds } = fact.knowledge else { continue };
            let (cast, other): (Operator, NodeId) = match comparison(editor.graph, condition) {
                _ if without_casts(editor.graph, condition) == value => (
                    Operator::cast(Operator::compare(Opcode::Ne, Type::I32), holds, true),
                    editor.constant(Type::I32, 0),
                ),
                Some(Comparison { op, left, right }) if left == value || right == value => {
                    let is_left: bool = left == value;
                    (Operator::cast(op, holds, is_left), editor.graph.input(condition, usize::from(is_left)))
                }
                _ => continue,
            };
            result = editor.add(cast, Shape::ANCHORED, &[result, other, fact.control]);
        }
        result
    }
}

#[inline]
pub fn without_casts<S: Storage>(graph: &Graph<S>, mut value: NodeId) -> NodeId {
    while graph.opcode(value) == Opcode::Cast {
        value = graph.input(value, 0);
    }
    value
}

/// A condition as a comparison of the values themselves, if it compares integers or tagged bits.
#[inline]
pub fn comparison<S: Storage>(graph: &Graph<S>, condition: NodeId) -> Option<Comparison<NodeId>> {
    let op: Operator = graph.op(condition);
    let &[left, right] = graph.inputs(condition) else { return None };
    (op.has(Effects::COMPARES) && !op.operand_type().is_float()).then(|| Comparison {
        op,
        left: without_casts(graph, left),
        right: without_casts(graph, right),
    })
}

/// The inputs of a check, without its frame state.
fn operands<S: Storage>(graph: &Graph<S>, check: NodeId) -> impl Iterator<Item = NodeId> {
    let values = graph.values(check).iter().filter(|&&value| graph.opcode(value) != Opcode::FrameState);
    values.map(|&value| without_casts(graph, value))
}

/// The operand under which a check is filed.
fn subject<S: Storage>(graph: &Graph<S>, check: NodeId) -> NodeId {
    operands(graph, check).find(|&value| graph.opcode(value) != Opcode::Const).unwrap_or(check)
}
