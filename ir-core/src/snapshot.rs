//! A picture of either IR after a phase, from which the dumps are drawn.

use crate::{Opcode, Operator, Origin, Phase, Scheduled};

/// What an edge carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeKind {
    Value,
    Context,
    FrameState,
    Effect,
    Control,
}

impl EdgeKind {
    /// The kind of an input that is neither effect nor control, which its definition decides.
    pub fn of_definition(opcode: Opcode) -> EdgeKind {
        match opcode {
            Opcode::Context => EdgeKind::Context,
            Opcode::FrameState | Opcode::StateValues => EdgeKind::FrameState,
            _ => EdgeKind::Value,
        }
    }
}

#[derive(Clone, Debug)]
pub struct SnapshotNode {
    pub id: u32,
    pub operator: Operator,
    /// The bits of a constant.
    pub constant: Option<u64>,
    pub inputs: Vec<(u32, EdgeKind)>,
    /// `None` in the sea.
    pub block: Option<u32>,
    /// Whether it is on the sea's control chain.
    pub is_control: bool,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct SnapshotBlock {
    pub id: u32,
    pub is_loop_header: bool,
    pub predecessors: Vec<u32>,
    pub successors: Vec<u32>,
}

/// One function after one phase.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub phase: Phase,
    /// The IR's own text form.
    pub text: String,
    pub nodes: Vec<SnapshotNode>,
    /// Empty in the sea.
    pub blocks: Vec<SnapshotBlock>,
}

impl Scheduled {
    pub fn snapshot(&self, phase: Phase) -> Snapshot {
        let mut snapshot: Snapshot = Snapshot { phase, text: self.to_string(), nodes: Vec::new(), blocks: Vec::new() };
        for block in self.blocks() {
            snapshot.blocks.push(SnapshotBlock {
                id: block.0,
                is_loop_header: self.back_edge(block).is_some(),
                predecessors: self.predecessors(block).iter().map(|predecessor| predecessor.0).collect(),
                successors: self.successors(block).iter().map(|successor| successor.0).collect(),
            });
            snapshot.nodes.extend(self.values(block).map(|value| {
                SnapshotNode {
                    id: value.0,
                    operator: self.code.operator(value),
                    constant: self.code.constant(value),
                    inputs: (self.code.inputs(value).iter())
                        .map(|&input| (input.0, EdgeKind::of_definition(self.code.opcode(input))))
                        .collect(),
                    block: Some(block.0),
                    is_control: false,
                    origin: self.origins.of(value),
                }
            }));
        }
        snapshot
    }
}
