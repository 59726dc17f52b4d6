//! Decides branches and guards from those that dominate them, removes repeated checks, and places Casts.
//!
//! One walk down the dominator tree keeps, for each value, a stack of what is known about it. Only control nodes and
//! phis have a place, so only their operands can be refined: where an operand depends on a value that a dominating
//! guard compared, the expression is copied over a Cast of that value, for constant propagation to type.
//!
//! ```text
//! Branch (i < n)                 Branch (i < n)
//!   CheckedAdd i, 1       =>       CheckedAdd Cast[<](i, n), 1
//! ```

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::range::{self, Comparison};
use shoreline_ir_core::references::Question;
use shoreline_ir_core::{
    Effects, Id, Opcode, Operator, PassInfo, Rewriter, Rule, Table, Type, Unit, View, index_type, rules,
};
use smallvec::SmallVec;

use super::cast::Cast;
use super::constant_propagation::ConstantPropagation;
use super::simplify::{replace_and_propagate, take_successor};
use crate::editor::Editor;
use crate::flow::{Block, Flow};
use crate::graph::{Graph, NodeId, Shape, Storage};
use crate::{Outcome, Pass, Run, Survey};

/// How many of the latest facts about a value are consulted.
const FACT_LIMIT: usize = Question::MOST_FACTS;
/// How far below an operand a refined value is looked for.
const CAST_DEPTH: u32 = 2;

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
}

impl Facts {
    fn walk<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, place_casts: bool) {
        self.latest.reset(editor.graph.len(), FactId::NONE);
        self.facts.clear();
        flow.preorder(&mut self.blocks);
        for index in 0..self.blocks.len() {
            let block: Block = self.blocks[index];
            for &control in flow.controls(block) {
                editor.visit(control);
                self.control(editor, flow, block, control, place_casts);
            }
            if let &[header] = flow.successors(block)
                && place_casts
                && flow.blocks[header].loop_header == header
            {
                self.refine_loop_phis(editor, flow, block, header);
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
                    self.learn(editor.graph, block, node, editor.graph.input(branch, 0), op.successor() == 0);
                }
                return;
            }
            Opcode::Branch | Opcode::TrapIf | Opcode::DeoptIf => {
                if let Some(holds) = self.truth(editor.graph, editor.unit(), flow, block, editor.graph.input(node, 0))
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
        let subject: NodeId = subject(editor.graph, node);
        if place_casts {
            for position in 0..editor.graph.values(node).len().min(2) {
                self.refine_input(editor, flow, block, node, position);
            }
        }
        match op.opcode {
            Opcode::TrapIf | Opcode::DeoptIf => self.learn(editor.graph, block, node, first, op.is_negated()),
            _ if op.is_check() => self.record(editor.graph, subject, Knowledge::Check, node, block),
            _ => {}
        }
    }

    fn record<S: Storage>(
        &mut self,
        graph: &Graph<S>,
        value: NodeId,
        knowledge: Knowledge,
        control: NodeId,
        block: Block,
    ) {
        if graph.opcode(value) != Opcode::Const {
            self.latest.resize(graph.len(), FactId::NONE);
            self.latest[value] = self.facts.add(Fact { knowledge, control, block, previous: self.latest[value] });
        }
    }

    fn learn<S: Storage>(&mut self, graph: &Graph<S>, block: Block, control: NodeId, condition: NodeId, holds: bool) {
        let knowledge: Knowledge = Knowledge::Condition { condition, holds };
        self.record(graph, without_casts(graph, condition), knowledge, control, block);
        if let Some(Comparison { left, right, .. }) = comparison(graph, condition) {
            self.record(graph, left, knowledge, control, block);
            self.record(graph, right, knowledge, control, block);
        } else if Question::is_test(graph.opcode(condition)) {
            self.record(graph, graph.input(condition, 0), knowledge, control, block);
        }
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

    /// Decides a test of a reference from the other tests of it.
    #[inline(never)]
    fn type_truth<S: Storage>(
        &mut self,
        graph: &Graph<S>,
        unit: &Unit,
        flow: &Flow,
        block: Block,
        asked: NodeId,
    ) -> Option<bool> {
        let mut question: Question = Question::new(&unit.types, graph.op(asked));
        self.facts(flow, block, graph.input(asked, 0)).find_map(|fact| match fact.knowledge {
            Knowledge::Condition { condition, holds } if Question::is_test(graph.opcode(condition)) => {
                question.learn(graph.op(condition), holds)
            }
            _ => None,
        })
    }

    fn truth<S: Storage>(
        &mut self,
        graph: &Graph<S>,
        unit: &Unit,
        flow: &Flow,
        block: Block,
        asked: NodeId,
    ) -> Option<bool> {
        if Question::is_test(graph.opcode(asked))
            && let Some(holds) = self.type_truth(graph, unit, flow, block, asked)
        {
            return Some(holds);
        }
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

    /// Refines what flows into a loop's phis, which is what bounds its counters.
    fn refine_loop_phis<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, block: Block, header: Block) {
        let position: usize = usize::from(flow.predecessors(header)[1] == block);
        let is_integer = |&phi: &NodeId| editor.graph.op(phi).ty.is_integer();
        for phi in editor.graph.phis(flow.blocks[header].head).filter(is_integer).collect::<SmallVec<[NodeId; 16]>>() {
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
        if !op.ty.is_integer() || op.opcode == Opcode::Const {
            return value;
        }
        let mut result: NodeId = value;
        if depth > 0 && editor.graph.shape(value) == Shape::FLOATING && editor.graph.inputs(value).len() <= 3 {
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
            let (cast, other): (Cast, NodeId) = match comparison(editor.graph, condition) {
                _ if without_casts(editor.graph, condition) == value => (
                    Cast { comparison: Operator::compare(Opcode::Ne, Type::I32), holds, is_left: true },
                    editor.constant(Type::I32, 0),
                ),
                Some(Comparison { op, left, right }) if left == value || right == value => {
                    let is_left: bool = left == value;
                    (Cast { comparison: op, holds, is_left }, editor.graph.input(condition, usize::from(is_left)))
                }
                _ => continue,
            };
            result = editor.add(cast.operator(), Shape::ANCHORED, &[result, other, fact.control]);
        }
        result
    }
}

pub fn without_casts<S: Storage>(graph: &Graph<S>, mut value: NodeId) -> NodeId {
    while graph.opcode(value) == Opcode::Cast {
        value = graph.input(value, 0);
    }
    value
}

/// A condition as a comparison of the values themselves, if it compares integers or tagged bits.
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
