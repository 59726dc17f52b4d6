//! From the graph to `Scheduled`, and back for the hybrid pipeline.

use shoreline_ir_core::{BlockId, Effects, Id, Meter, Opcode, Operator, Scheduled, Table, Value, View};

use crate::graph::{Graph, OpId, is_leaf};
use crate::reducers::{Arrival, Placement};

#[derive(Default)]
pub struct HandOver {
    /// What each operation has become. For a phi that is not written yet, where its inputs start in `arguments`.
    values: Table<OpId, Value>,
    arguments: Vec<Value>,
    clones: Vec<Value>,
    inputs: Vec<Value>,
}

impl HandOver {
    /// Writes the graph block by block, with the leaves at its entry and with the moves that `placement` has planned.
    pub fn write(
        &mut self,
        graph: &Graph,
        placement: Option<&Placement>,
        drops_unused: bool,
        meter: &mut Meter,
        out: &mut Scheduled,
    ) {
        out.clear();
        self.arguments.clear();
        self.values.reset(graph.len(), Value::NONE);
        self.clones.resize(placement.map_or(0, Placement::clone_count), Value::NONE);
        for block in graph.blocks() {
            out.begin_block(graph.predecessors(block).iter().copied(), graph.successors(block).iter().copied());
            if block == BlockId(0) {
                self.write_leaves(graph, meter, out);
            }
            for id in graph.operations(block) {
                if let Some(placement) = placement {
                    placement.arrivals(id).for_each(|arrival| self.receive(graph, arrival, meter, out));
                    if placement.is_moved(id) {
                        continue;
                    }
                }
                match graph.few_inputs(id) {
                    _ if graph.is_skipped(id, drops_unused) => {}
                    Some((inputs, count)) if (graph.opcode(id) != Opcode::Phi) & !meter.is_watching_visits() => {
                        self.values[id] =
                            out.code.push_few(graph.operator(id), count, inputs.map(|it| self.values[it]));
                    }
                    _ => self.write_operation(graph, id, meter, out),
                }
            }
            if graph.opcode(graph.terminator(block)) == Opcode::Goto {
                self.write_arguments(graph, block, drops_unused, out);
            }
        }
        meter.side_tables(graph.bytes() + self.values.bytes());
    }

    fn receive(&mut self, graph: &Graph, arrival: Arrival, meter: &mut Meter, out: &mut Scheduled) {
        match arrival {
            Arrival::Write(id) => self.write_operation(graph, id, meter, out),
            Arrival::Clone(id, clone) => {
                self.write_operation(graph, id, meter, out);
                self.clones[clone as usize] = self.values[id];
            }
            Arrival::Select(id, clone) => self.values[id] = self.clones[clone as usize],
        }
    }

    #[inline(never)]
    fn write_operation(&mut self, graph: &Graph, id: OpId, meter: &mut Meter, out: &mut Scheduled) {
        if meter.is_watching_visits() {
            watch_visit(graph, id, meter, out);
        }
        let (op, inputs): (Operator, &[OpId]) = (graph.operator(id), graph.inputs(id));
        self.values[id] = match *inputs {
            [] => out.code.push(op, &[]),
            [only] if op.opcode == Opcode::Phi && self.values[id] == Value::NONE => self.values[only],
            _ if op.opcode == Opcode::Phi => self.write_phi(op, id, inputs.len(), out),
            [a] => out.code.push(op, &[self.values[a]]),
            [a, b] => out.code.push(op, &[self.values[a], self.values[b]]),
            _ => {
                self.inputs.clear();
                self.inputs.extend(inputs.iter().map(|&input| self.values[input]));
                out.code.push(op, &self.inputs)
            }
        };
    }

    /// A phi of one input is that input.
    fn write_phi(&mut self, op: Operator, phi: OpId, count: usize, out: &mut Scheduled) -> Value {
        match &self.arguments[self.values[phi].index()..][..count] {
            &[only] => only,
            inputs => out.code.push(op, inputs),
        }
    }

    /// Gives the phis of the next block their values now, while each cloned operation stands for the right clone.
    #[inline]
    fn write_arguments(&mut self, graph: &Graph, block: BlockId, drops_unused: bool, out: &mut Scheduled) {
        let position: usize = graph.position(block);
        for (phi, value) in graph.outgoing(block).filter(|&(phi, _)| !graph.is_skipped(phi, drops_unused)) {
            if graph.successors(block)[0] <= block {
                out.code.inputs_mut(self.values[phi])[position] = self.values[value];
                continue;
            }
            if self.values[phi] == Value::NONE {
                self.values[phi] = Value::new(self.arguments.len());
                graph.inputs(phi).iter().for_each(|_| self.arguments.push(Value::NONE));
            }
            self.arguments[self.values[phi].index() + position] = self.values[value];
        }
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

#[cold]
fn watch_visit(graph: &Graph, id: OpId, meter: &mut Meter, out: &mut Scheduled) {
    meter.visit(|| id.offset());
    if meter.keeps_origins() {
        out.origins.begin(out.code.len(), graph.origins.of(id));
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
            graph.begin_loop(predecessors[0]);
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
    if meter.keeps_origins() {
        scheduled.code.values().for_each(|value| graph.origins.set(OpId(value.0), scheduled.origins.of(value)));
    }
}
