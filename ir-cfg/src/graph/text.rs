//! The graph as text, as a snapshot for the dumps, and as counts.

use std::fmt;

use shoreline_ir_core::text::print;
use shoreline_ir_core::{
    BlockId, Census, EdgeKind, Opcode, Operator, Phase, Snapshot, SnapshotBlock, SnapshotNode, View, Walk,
};

use super::{Graph, OpId, is_leaf};

impl Graph {
    /// What a reader sees in a block: the leaves are shown in the entry, and what the next copy drops is not shown.
    fn shown(&self, block: BlockId, drops_unused: bool) -> impl Iterator<Item = OpId> {
        let leaves: &[OpId] = if block == BlockId(0) { self.leaves() } else { &[] };
        (leaves.iter().copied().filter(|&leaf| !self.is_unused(leaf)))
            .chain(self.operations(block).filter(move |&id| !self.is_skipped(id, drops_unused)))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, drops_unused: bool) -> fmt::Result {
        self.blocks().try_for_each(|block| {
            let line = |id: OpId| print::operation(id, self.operator(id), self.bits(id), self.inputs(id));
            let (operations, dominator) = (self.shown(block, drops_unused).map(line), Some(self.dominator(block)));
            print::block(f, block, self.predecessors(block), dominator, operations, self.successors(block))
        })
    }

    pub fn snapshot(&self, phase: Phase, drops_unused: bool) -> Snapshot {
        let text: String = fmt::from_fn(|f| self.write(f, drops_unused)).to_string();
        let mut snapshot: Snapshot = Snapshot { phase, text, nodes: Vec::new(), blocks: Vec::new() };
        for block in self.blocks() {
            snapshot.blocks.push(SnapshotBlock {
                id: block.0,
                is_loop_header: self.back_edge(block).is_some(),
                predecessors: self.predecessors(block).iter().map(|predecessor| predecessor.0).collect(),
                successors: self.successors(block).iter().map(|successor| successor.0).collect(),
            });
            snapshot.nodes.extend(self.shown(block, drops_unused).map(|id| {
                SnapshotNode {
                    id: id.0,
                    operator: self.operator(id),
                    constant: self.bits(id),
                    inputs: (self.inputs(id).iter())
                        .map(|&input| (input.0, EdgeKind::of_definition(self.opcode(input))))
                        .collect(),
                    block: Some(block.0),
                    is_control: false,
                    origin: self.origins.of(id),
                }
            }));
        }
        snapshot
    }

    pub fn census(&self, drops_unused: bool) -> Census {
        let is_dead =
            |id: OpId| if is_leaf(self.opcode(id)) { self.is_unused(id) } else { self.is_skipped(id, drops_unused) };
        let visit = |id: OpId| (id.offset(), self.inputs(id).iter().map(|input| input.offset()));
        let walk: Walk = Walk::through(self.ids().filter(|&id| !is_dead(id)).map(visit));
        let mut census: Census = Census { bytes: self.bytes(), walk, ..Census::default() };
        for id in self.ids() {
            let op: Operator = self.operator(id);
            if is_dead(id) {
                census.dead += 1;
            } else {
                census.add(op, !op.is_pure() || op.opcode == Opcode::Phi);
            }
        }
        census
    }
}
