//! Control flow: labels, the edges that wait on them, and the blocks that binding them opens.
//!
//! An edge carries the values for the phis at its label, so code can be emitted more than once, or lose predecessors,
//! without anybody patching a phi.

use shoreline_ir_core::{BlockId, Effects, Id, Likelihood, Opcode, Operator, Rule, Table, Type, View, index_type};

use super::{Assembler, LoopSource, Reducer};
use crate::graph::OpId;

index_type!(
    /// A place that forward edges go to. Binding it takes its edges, after which it can be used again.
    pub Label, "l"
);
index_type!(EdgeId, "e");

/// Where an edge goes, and where the values that it carries start in [`Labels::arguments`].
#[derive(Clone, Copy)]
pub struct Target {
    pub label: Label,
    pub arguments: u32,
}

impl From<Label> for Target {
    #[inline]
    fn from(label: Label) -> Target {
        Target { label, arguments: 0 }
    }
}

const GOTO: Operator = Operator::new(Opcode::Goto, Type::Void);

#[derive(Clone, Copy)]
struct Edge {
    from: BlockId,
    /// Which successor of `from` it is.
    successor: u32,
    /// Where its values start in [`Labels::arguments`].
    arguments: u32,
    /// The edge to the same label before it.
    previous: EdgeId,
}

#[derive(Default)]
pub struct Labels {
    last_edge: Table<Label, EdgeId>,
    edges: Table<EdgeId, Edge>,
    /// The values that edges carry.
    pub arguments: Vec<OpId>,
    /// The edges of the label that was bound last.
    incoming: Vec<Edge>,
    split: Vec<(BlockId, u32)>,
    phi_inputs: Vec<OpId>,
}

impl Labels {
    pub(super) fn reset(&mut self, count: usize) {
        self.last_edge.reset(count, EdgeId::NONE);
        self.edges.clear();
        self.arguments.clear();
    }

    #[inline]
    pub fn add(&mut self) -> Label {
        self.last_edge.add(EdgeId::NONE)
    }

    /// Makes labels in a row, and gives the first.
    pub(crate) fn add_many(&mut self, count: usize) -> Label {
        let first: usize = self.last_edge.len();
        self.last_edge.resize(first + count, EdgeId::NONE);
        Label::new(first)
    }

    #[inline]
    fn link(&mut self, Target { label, arguments }: Target, from: BlockId, successor: u32) {
        let edge: Edge = Edge { from, successor, arguments, previous: self.last_edge[label] };
        self.last_edge[label] = self.edges.add(edge);
    }

    /// The blocks that lead to the label that was bound last, from before critical edges were split.
    #[inline]
    pub fn sources(&self) -> impl ExactSizeIterator<Item = BlockId> {
        self.incoming.iter().map(|edge| edge.from)
    }

    pub(super) fn bytes(&self) -> usize {
        self.last_edge.bytes() + self.edges.bytes() + size_of_val(self.arguments.as_slice())
    }
}

impl Assembler<'_> {
    /// Ends the current block, and returns it.
    #[inline(always)]
    fn leave<S: Reducer>(&mut self, terminator: Operator, input: Option<OpId>, successors: usize) -> BlockId {
        S::leave(self);
        self.output.end_with_jump(terminator, input, successors);
        std::mem::replace(&mut self.block, BlockId::NONE)
    }

    /// Appends an operation as it is.
    #[inline]
    pub(super) fn append(&mut self, op: Operator, inputs: &[OpId]) -> OpId {
        if op.has(Effects::ENDS) {
            self.output.end_block(op, inputs, 0);
            self.block = BlockId::NONE;
            return OpId::NONE;
        }
        self.output.push(op, inputs)
    }

    pub fn goto<S: Reducer>(&mut self, target: Target) {
        if self.is_reachable() {
            let from: BlockId = self.leave::<S>(GOTO, None, 1);
            self.workspace.labels.link(target, from, 0);
        }
    }

    pub(super) fn goto_with<S: Reducer>(&mut self, label: Label, argument: OpId) {
        self.workspace.labels.arguments.push(argument);
        self.goto::<S>(Target { label, arguments: self.workspace.labels.arguments.len() as u32 - 1 });
    }

    /// Goes to the first target if `condition` holds, else to the second.
    pub fn branch<S: Reducer>(&mut self, condition: OpId, mut likelihood: Likelihood, mut targets: [Target; 2]) {
        if !self.is_reachable() {
            return;
        }
        let (condition, is_negated): (OpId, bool) = S::strip_condition(self, condition);
        if is_negated {
            targets.reverse();
            likelihood = likelihood.opposite();
        }
        if let Some(holds) = S::decide::<S>(self, condition) {
            return self.goto::<S>(targets[usize::from(!holds)]);
        }
        let from: BlockId = self.leave::<S>(Operator::branch(likelihood), Some(condition), 2);
        self.workspace.labels.link(targets[0], from, 0);
        self.workspace.labels.link(targets[1], from, 1);
    }

    /// Ends the block with a `Switch`. `target` gives that of each successor, and may emit only leaves.
    pub fn switch<S: Reducer>(&mut self, op: Operator, index: OpId, target: impl Fn(&mut Self, usize) -> Target) {
        let table = self.unit.switch_table(op);
        if let Some(bits) = self.output.bits(index)
            && self.allow(Rule::ConstantBranch)
        {
            let only: Target = target(self, table.successor(bits) as usize);
            return self.goto::<S>(only);
        }
        let from: BlockId = self.leave::<S>(op, Some(index), table.successors as usize);
        for successor in 0..table.successors {
            let next: Target = target(self, successor as usize);
            self.workspace.labels.link(next, from, successor);
        }
    }

    /// Ends the block, whose last operation is a call, with a `Catch`. `target` is as for a switch.
    pub fn catch<S: Reducer>(&mut self, target: impl Fn(&mut Self, usize) -> Target) {
        let from: BlockId = self.leave::<S>(Operator::new(Opcode::Catch, Type::Void), None, 2);
        for successor in 0..2 {
            let next: Target = target(self, successor as usize);
            self.workspace.labels.link(next, from, successor);
        }
    }

    /// Goes on at `label`, and returns whether any edge leads there. The current block must have ended.
    pub fn bind<S: Reducer>(&mut self, label: Label) -> bool {
        debug_assert!(!self.is_reachable());
        let Labels { last_edge, edges, incoming, split, .. } = &mut self.workspace.labels;
        let mut next: EdgeId = std::mem::replace(&mut last_edge[label], EdgeId::NONE);
        incoming.clear();
        while next != EdgeId::NONE {
            incoming.push(edges[next]);
            next = edges[next].previous;
        }
        self.block = match **incoming {
            [] => return false,
            [edge] if self.output.reopen(edge.from) => {
                self.block = edge.from;
                return true;
            }
            [edge] => self.output.begin_block([(edge.from, edge.successor)]),
            _ => {
                incoming.reverse();
                for edge in incoming.iter() {
                    let mut source: BlockId = edge.from;
                    if self.output.opcode(self.output.terminator(source)) != Opcode::Goto {
                        source = self.output.begin_block([(source, edge.successor)]);
                        self.output.end_with_jump(GOTO, None, 1);
                    }
                    split.push((source, 0));
                }
                self.output.begin_block(split.drain(..))
            }
        };
        self.workspace.scope.enter(self.output, self.block);
        S::enter::<S>(self);
        true
    }

    /// The phi of the arguments at `position` on the edges of the label that was just bound.
    pub fn merge_argument<S: Reducer>(&mut self, position: usize) -> OpId {
        let Labels { incoming, arguments, phi_inputs, .. } = &mut self.workspace.labels;
        let mut inputs: Vec<OpId> = std::mem::take(phi_inputs);
        inputs.clear();
        incoming.iter().for_each(|edge| inputs.push(arguments[edge.arguments as usize + position]));
        let phi: OpId = self.phi::<S>(&inputs);
        self.workspace.labels.phi_inputs = inputs;
        phi
    }

    /// Merges one value from each predecessor. Only phis may have been emitted since the label was bound.
    #[inline]
    pub fn phi<S: Reducer>(&mut self, inputs: &[OpId]) -> OpId {
        if inputs.iter().all(|&input| input == inputs[0]) {
            self.is_changed = true;
            return inputs[0];
        }
        S::phi(self, Operator::new(Opcode::Phi, self.output.ty(inputs[0])), inputs)
    }

    /// Falls into a new loop, and returns its header.
    pub fn begin_loop<S: Reducer>(&mut self, source: LoopSource) -> BlockId {
        let entry: BlockId = self.leave::<S>(GOTO, None, 1);
        self.block = self.output.begin_loop(entry);
        self.workspace.scope.enter(self.output, self.block);
        S::enter_loop(self, source);
        self.block
    }

    /// A phi at the loop header just begun, to be completed at the back edge.
    pub fn loop_phi(&mut self, entry: OpId) -> OpId {
        self.output.push_phi(self.output.ty(entry), &[entry])
    }

    /// Closes the innermost loop, with a back edge if this point is reachable.
    pub fn end_loop<S: Reducer>(&mut self, header: BlockId) {
        S::leave_loop(self);
        if self.is_reachable() {
            let from: BlockId = self.leave::<S>(GOTO, None, 1);
            self.output.add_back_edge(from, header);
        }
    }
}

impl Label {
    /// The label of a block of the input graph, or of a label of the `Bytecode`.
    #[inline]
    pub fn of(place: impl Id) -> Label {
        Label::new(place.index())
    }
}
