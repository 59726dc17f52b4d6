//! From text to the sea.
//!
//! The passes take for granted that the graph is one that the builder could have made. `edges` checks each node against
//! its neighbours, and `places` checks that every node can be scheduled.

mod edges;
mod places;

use shoreline_ir_core::text::{self, Error, Function, Operation};
use shoreline_ir_core::{Effects, Opcode, Operator, Table, Value};

use crate::graph::{Compact, DEAD, END, Graph, NodeId, START, Shape, Storage};
use places::Places;

/// The graph of a function, with its nodes in the order of the text.
pub fn read(function: &Function) -> Result<Graph<Compact>, Error> {
    edges::check(function)?;
    let roots: Vec<Value> = edges::roots(function)?;
    let places: Places = Places::check(function)?;
    let mut graph: Graph<Compact> = Graph::default();
    graph.reset(function.chained.is_some());
    let mut nodes: Table<Value, NodeId> = Table::default();
    for (value, operation) in function.operations.ids().zip(function.operations.iter()) {
        let (op, unset): (Operator, Vec<NodeId>) = (operation.op, vec![DEAD; operation.inputs().count()]);
        nodes.push(match (op.opcode, operation.bits) {
            (_, Some(bits)) => graph.add_constant(op.ty, bits),
            (Opcode::Start, _) => START,
            (Opcode::End, _) => END,
            (Opcode::Loop, _) => {
                graph.add(Operator::loop_bracket(op.opcode, places.loop_id(value)), Shape::MERGE, &unset)
            }
            (Opcode::Region | Opcode::MemoryPhi, _) => graph.add(op, Shape::MERGE, &unset),
            _ => graph.add(op, Shape::new(operation.memory.len(), !operation.control.is_empty()), &unset),
        });
    }
    for (&node, operation) in nodes.iter().zip(function.operations.iter()).filter(|&(&node, _)| node != END) {
        for (position, input) in operation.inputs().enumerate().filter(|&(_, input)| input != text::DEAD) {
            graph.set_input(node, position, nodes[input]);
        }
    }
    roots.into_iter().for_each(|root| graph.push_input(END, nodes[root]));
    Ok(graph)
}

/// Whether control goes no further.
fn is_exit(operation: &Operation) -> bool {
    operation.op.has(Effects::ENDS) && !is_fork(operation)
}

fn is_fork(operation: &Operation) -> bool {
    operation.op.opcode.is_fork()
}
