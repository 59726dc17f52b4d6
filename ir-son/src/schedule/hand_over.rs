//! Writes the schedule as `Scheduled`.

use shoreline_ir_core::{BlockId, Effects, Meter, Opcode, Operator, Origin, Scheduled, Table, Type, Value, View};

use crate::flow::{Block, Flow};
use crate::graph::{DEAD, Graph, NodeId, Storage};

#[derive(Default)]
pub struct HandOver {
    values: Table<NodeId, Value>,
    inputs: Vec<Value>,
    loop_phis: Vec<NodeId>,
}

impl HandOver {
    pub fn run<S: Storage>(
        &mut self,
        graph: &Graph<S>,
        flow: &Flow,
        sequence: &[NodeId],
        meter: &mut Meter,
        output: &mut Scheduled,
    ) {
        output.clear();
        self.values.reset(graph.len(), Value::NONE);
        let rank = |&block: &Block| BlockId(flow.blocks[block].rank);
        for (&block, nodes) in flow.order.iter().zip(sequence.split(|&node| node == DEAD)) {
            output.begin_block(flow.predecessors(block).iter().map(rank), flow.successors(block).iter().map(rank));
            for &node in nodes {
                meter.visit(|| graph.address(node));
                let op: Operator = graph.op(node);
                self.values[node] = match *graph.values(node) {
                    [] if op.opcode == Opcode::Const => output.code.push_constant(op.ty, graph.constant_bits(node)),
                    [a] if op.opcode == Opcode::Cast => self.values[a],
                    ref few @ ([a] | [a, _]) => {
                        output.code.push_few(op, few.len(), [self.values[a], self.values[few[few.len() - 1]]])
                    }
                    ref inputs => {
                        self.inputs.clear();
                        inputs.iter().for_each(|&input| self.inputs.push(self.values[input]));
                        output.code.push(op, &self.inputs)
                    }
                };
                if op.opcode == Opcode::Phi && flow.blocks[block].loop_header == block {
                    self.loop_phis.push(node);
                }
            }
            if !nodes.last().is_some_and(|&last| graph.op(last).has(Effects::ENDS)) {
                output.code.push(Operator::new(Opcode::Goto, Type::Void), &[]);
            }
        }
        for phi in self.loop_phis.drain(..) {
            output.code.inputs_mut(self.values[phi])[1] = self.values[graph.input(phi, 1)];
        }
        if meter.keeps_origins() {
            let written = sequence.iter().filter(|&&node| node != DEAD);
            written.for_each(|&node| output.origins.set(self.values[node], graph.origins.of(node)));
            // A `Goto` has no node, and takes the origin of the merge that it leads to.
            for block in &flow.order {
                let merge: Origin = flow
                    .successors(*block)
                    .first()
                    .map_or(Origin::NONE, |&next| graph.origins.of(flow.blocks[next].head));
                output.origins.fill(output.terminator(rank(block)), merge);
            }
        }
        meter.side_tables(self.values.bytes() + output.bytes());
    }
}
