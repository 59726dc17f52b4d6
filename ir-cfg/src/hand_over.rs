//! From the graph to `Scheduled`, and back for the hybrid pipeline.

use shoreline_ir_core::bytecode::LoopId;
use shoreline_ir_core::{BlockId, Effects, Meter, Opcode, Operator, Scheduled, Table, Value, View};

use crate::graph::{Graph, OpId, is_leaf};

#[derive(Default)]
pub struct HandOver {
    values: Table<OpId, Value>,
    inputs: Vec<Value>,
    loop_phis: Vec<OpId>,
}

impl HandOver {
    /// Writes the graph block by block, with the leaves at its entry.
    pub fn write(&mut self, graph: &Graph, drops_unused: bool, meter: &mut Meter, out: &mut Scheduled) {
        out.clear();
        self.values.reset(graph.len(), Value::NONE);
        for block in graph.blocks() {
            out.begin_block(graph.predecessors(block).iter().copied(), graph.successors(block).iter().copied());
            if block == BlockId(0) {
                self.write_leaves(graph, meter, out);
            }
            for id in graph.operations(block).filter(|&id| !graph.is_skipped(id, drops_unused)) {
                meter.visit(|| id.offset());
                let (op, inputs): (Operator, &[OpId]) = (graph.operator(id), graph.inputs(id));
                self.values[id] = match *inputs {
                    [only] if op.opcode == Opcode::Phi => self.values[only],
                    [a] => out.code.push(op, &[self.values[a]]),
                    [a, b] => {
                        if b >= id {
                            self.loop_phis.push(id);
                        }
                        out.code.push(op, &[self.values[a], self.values[b]])
                    }
                    _ => {
                        self.inputs.clear();
                        self.inputs.extend(inputs.iter().map(|&input| self.values[input]));
                        out.code.push(op, &self.inputs)
                    }
                };
            }
        }
        for id in self.loop_phis.drain(..) {
            out.code.inputs_mut(self.values[id])[1] = self.values[graph.input(id, 1)];
        }
        meter.side_tables(graph.bytes() + self.values.bytes());
    }

    fn write_leaves(&mut self, graph: &Graph, meter: &mut Meter, out: &mut Scheduled) {
        for &leaf in graph.leaves().iter().filter(|&&leaf| !graph.is_unused(leaf)) {
            meter.visit(|| leaf.offset());
            self.values[leaf] = match graph.bits(leaf) {
                Some(bits) => out.code.push_constant(graph.ty(leaf), bits),
                None => out.code.push(graph.operator(leaf), &[]),
            };
        }
    }
}

/// Makes `graph` the same function as `scheduled`. Operations and blocks keep their numbers.
pub fn take_over(scheduled: &Scheduled, meter: &mut Meter, graph: &mut Graph) {
    graph.clear();
    let mut inputs: Vec<OpId> = Vec::new();
    // A block with several successors is the only predecessor of each, so one number for each block is enough.
    let mut successor_number: Table<BlockId, u32> = Table::default();
    successor_number.reset(scheduled.block_count(), 0);
    for block in scheduled.blocks() {
        let (predecessors, successors): (&[BlockId], &[BlockId]) =
            (scheduled.predecessors(block), scheduled.successors(block));
        let is_header: bool = scheduled.back_edge(block).is_some();
        if is_header {
            graph.begin_loop(predecessors[0], LoopId::NONE);
        } else {
            graph.begin_block(predecessors.iter().map(|&from| (from, successor_number[block])));
        }
        for value in scheduled.values(block) {
            meter.visit(|| OpId(value.0).offset());
            let op: Operator = scheduled.code.operator(value);
            inputs.clear();
            inputs.extend(scheduled.code.inputs(value).iter().map(|input| OpId(input.0)));
            if op.has(Effects::ENDS) {
                graph.end_block(op, &inputs, successors.len());
            } else if is_leaf(op.opcode) {
                graph.push_leaf(op, scheduled.code.constant(value).unwrap_or(0));
            } else if op.opcode == Opcode::Phi {
                graph.push_phi(op.ty, if is_header { &inputs[..1] } else { &inputs });
            } else {
                graph.push(op, &inputs);
            }
        }
        (0..).zip(successors).for_each(|(number, &successor)| successor_number[successor] = number);
        if let &[header] = successors
            && header <= block
        {
            graph.add_back_edge(block, header);
            for phi in graph.phis(header) {
                graph.complete_loop_phi(phi, OpId(scheduled.code.inputs(Value(phi.0))[1].0));
            }
        }
    }
}
