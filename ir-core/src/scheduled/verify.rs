//! Checks a `Scheduled` against its contract, with dominators that neither IR computed.

use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{BlockId, Scheduled};
use crate::{Effects, Id, Input, Level, Opcode, Operator, Table, Type, Unit, Value};

/// A broken invariant of an IR: always a bug in the compiler.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct VerifyError(pub String);

/// Returns a [`VerifyError`] with the formatted message unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::VerifyError(format!($($message)+)));
        }
    };
}

/// Checks the number and types of an operation's inputs, given as their operators, against the operator table.
pub fn check_inputs(op: Operator, inputs: &[Operator]) -> Result<(), VerifyError> {
    let expected: &[Input] = op.opcode.inputs();
    let fixed: usize = expected.iter().take_while(|&&input| input != Input::Rest).count();
    require!(inputs.len() == fixed || (inputs.len() > fixed && fixed < expected.len()), "{op} has inputs {inputs:?}");
    for (position, input) in inputs.iter().enumerate() {
        let fits: bool = match expected.get(position).unwrap_or(&Input::Rest) {
            _ if op.has_frame_state() && position + 1 == inputs.len() => input.opcode == Opcode::FrameState,
            Input::Same => input.ty == op.ty,
            Input::Rest if op.opcode == Opcode::Phi => input.ty == op.ty,
            Input::Operand => input.ty == op.operand_type(),
            Input::I32 => input.ty == Type::I32,
            Input::I64 => input.ty == Type::I64,
            Input::F64 => input.ty == Type::F64,
            Input::Tagged => input.ty == Type::Tagged,
            Input::Base => matches!(input.ty, Type::I64 | Type::Tagged),
            Input::State => input.opcode == Opcode::FrameState,
            Input::Any | Input::Rest => {
                input.ty != Type::Void || (op.opcode.is_frame_description() && input.opcode.is_frame_description())
            }
        };
        require!(fits, "input {position} of {op} is {input}");
    }
    Ok(())
}

impl Scheduled {
    /// Checks structure, types and dominance, and that no operator is above `level`.
    pub fn verify(&self, unit: &Unit, level: Level) -> Result<(), VerifyError> {
        require!(self.block_count() > 0 && self.predecessors(BlockId(0)).is_empty(), "there is no entry block");
        self.verify_edges(unit)?;
        let spans: Table<BlockId, (u32, u32)> = self.dominator_spans()?;
        let mut block_of: Table<Value, BlockId> = Table::default();
        self.blocks().for_each(|block| block_of.extend(self.values(block).map(|_| block)));
        for block in self.blocks() {
            let mut in_phis: bool = true;
            for value in self.values(block) {
                let (op, inputs): (Operator, &[Value]) = (self.code.operator(value), self.code.inputs(value));
                let is_phi: bool = op.opcode == Opcode::Phi;
                in_phis &= is_phi;
                require!(op.opcode.level() <= level, "{value}: {op} was not lowered");
                require!(op.has(Effects::ENDS) == (value == self.terminator(block)), "{value}: {op} is out of place");
                require!(!is_phi || (in_phis && inputs.len() == self.predecessors(block).len()), "{value}: bad phi");
                for (position, &input) in inputs.iter().enumerate() {
                    require!(input.index() < self.code.len(), "{value}: input {position} of {op} is missing");
                    let user: BlockId = if is_phi { self.predecessors(block)[position] } else { block };
                    let (outer, inner): ((u32, u32), (u32, u32)) = (spans[block_of[input]], spans[user]);
                    let dominates: bool = outer.0 <= inner.0 && inner.0 < outer.0 + outer.1;
                    require!(dominates && (is_phi || input < value), "{input} does not dominate its use by {value}");
                }
                let operators: Vec<Operator> = inputs.iter().map(|&input| self.code.operator(input)).collect();
                check_inputs(op, &operators).map_err(|error| VerifyError(format!("{value}: {error}")))?;
                if op.opcode == Opcode::Return {
                    require!(operators.first().map_or(Type::Void, |op| op.ty) == unit.result, "{value}: wrong result");
                }
            }
        }
        Ok(())
    }

    fn verify_edges(&self, unit: &Unit) -> Result<(), VerifyError> {
        let (mut outgoing, mut incoming): (Vec<[BlockId; 2]>, Vec<[BlockId; 2]>) = (Vec::new(), Vec::new());
        let mut loop_ends: Vec<BlockId> = Vec::new();
        for block in self.blocks() {
            require!(self.first(block).0 <= self.terminator(block).0, "{block} is empty");
            let (predecessors, successors): (&[BlockId], &[BlockId]) =
                (self.predecessors(block), self.successors(block));
            let terminator: Operator = self.code.operator(self.terminator(block));
            let expected: u32 = unit.successors(terminator);
            require!(successors.len() == expected as usize, "{block} has the wrong number of successors");
            for &successor in successors {
                require!(successor.index() < self.block_count(), "{block} goes to a missing block");
                require!(expected == 1 || self.predecessors(successor).len() == 1, "{block} has a critical edge");
                require!(successor > block || self.back_edge(successor) == Some(block), "{block} goes backwards");
            }
            while loop_ends.pop_if(|end| *end < block).is_some() {}
            if let Some(end) = self.back_edge(block) {
                require!(predecessors.len() == 2 && predecessors[0] < block, "loop {block} needs one entry");
                require!(loop_ends.last().is_none_or(|&outer| end < outer), "loop {block} overlaps another");
                loop_ends.push(end);
            }
            outgoing.extend(successors.iter().map(|&successor| [block, successor]));
            incoming.extend(predecessors.iter().map(|&predecessor| [predecessor, block]));
        }
        outgoing.sort_unstable();
        incoming.sort_unstable();
        require!(outgoing == incoming, "predecessors and successors disagree");
        Ok(())
    }

    /// Each block's number in a preorder of the dominator tree, and the size of its subtree.
    fn dominator_spans(&self) -> Result<Table<BlockId, (u32, u32)>, VerifyError> {
        let mut graph: DiGraph<(), ()> = DiGraph::new();
        for _ in self.blocks() {
            graph.add_node(());
        }
        for block in self.blocks() {
            graph.extend_with_edges(self.successors(block).iter().map(|successor| (block.0, successor.0)));
        }
        let tree = dominators::simple_fast(&graph, NodeIndex::new(0));
        let mut parents: Vec<(BlockId, BlockId)> = Vec::new();
        for block in self.blocks().skip(1) {
            let parent: Option<NodeIndex> = tree.immediate_dominator(NodeIndex::new(block.index()));
            let parent: BlockId = parent.map_or(BlockId::NONE, |parent| BlockId::new(parent.index()));
            require!(parent < block, "{block} is unreachable, or comes before its dominator");
            parents.push((block, parent));
        }
        let mut spans: Table<BlockId, (u32, u32)> = Table::default();
        spans.reset(self.block_count(), (0, 1));
        for &(block, parent) in parents.iter().rev() {
            spans[parent].1 += spans[block].1;
        }
        let mut used: Vec<u32> = vec![1; self.block_count()];
        for &(block, parent) in &parents {
            spans[block].0 = spans[parent].0 + used[parent.index()];
            used[parent.index()] += spans[block].1;
        }
        Ok(spans)
    }
}
