//! Whether the control of a text is a reducible graph, and every node has a place in it.
//!
//! A node's place is the control node after which it can first be used: itself, its control, or for a floating node the
//! deepest of its inputs' places. A node in unreachable code has none, and is not checked further. The first
//! simplification removes it, and until then can only replace it with what lies before it, since there are no cycles.

use shoreline_ir_core::bytecode::LoopId;
use shoreline_ir_core::text::{DEAD, Error, Function, Operation};
use shoreline_ir_core::{Dominance, Opcode, Table, Value, require_at};

use super::{edges, is_exit, is_fork};
use crate::graph::{is_control, is_phi};

pub struct Places<'a> {
    function: &'a Function,
    start: Value,
    dominance: Dominance<Value>,
    places: Table<Value, Option<Value>>,
    /// For each control node, the lowest number that a loop below it can have.
    next_loop: Table<Value, u32>,
}

impl Places<'_> {
    pub fn check(function: &Function) -> Result<Places<'_>, Error> {
        let nodes: &Table<Value, Operation> = &function.operations;
        let no_start = || Error::Malformed { line: function.line, message: "nothing has the control `start`".into() };
        let start: Value = edges::only(function, Opcode::Start)?.ok_or_else(no_start)?;
        let is_in_loop = |node: &Operation| nodes[node.control[0]].op.opcode == Opcode::Loop;
        let order: Vec<Value> = function.definitions_first(|node, position| {
            position == 1 && (node.op.opcode == Opcode::Loop || (is_phi(node.op.opcode) && is_in_loop(node)))
        })?;
        let on_chain =
            nodes.ids().filter(|&value| is_control(nodes[value].op) && nodes[value].op.opcode != Opcode::End);
        let flow: Vec<(Value, Value)> = on_chain
            .flat_map(|to| nodes[to].control.iter().filter(|&&from| from != DEAD).map(move |&from| (from, to)))
            .collect();
        let dominance: Dominance<Value> = Dominance::new(nodes.len(), start, flow.iter().copied());
        let mut places: Places =
            Places { function, start, dominance, places: Table::default(), next_loop: Table::default() };
        places.places.reset(nodes.len(), None);
        places.next_loop.reset(nodes.len(), 0);
        places.check_successors(&flow)?;
        order.into_iter().try_for_each(|value| places.place(value))?;
        nodes.ids().try_for_each(|value| places.check_uses(value))?;
        Ok(places)
    }

    /// The number in the text, raised if need be so that an inner loop's is the higher.
    pub fn loop_id(&self, header: Value) -> LoopId {
        LoopId(self.next_loop[header] - 1)
    }

    fn check_successors(&self, flow: &[(Value, Value)]) -> Result<(), Error> {
        let nodes: &Table<Value, Operation> = &self.function.operations;
        let mut successors: Table<Value, Vec<(u32, Value)>> = Table::default();
        successors.reset(nodes.len(), Vec::new());
        for &(from, to) in flow {
            successors[from].push((if is_fork(&nodes[from]) { nodes[to].op.successor() } else { 0 }, to));
        }
        for (value, node) in nodes.ids().zip(nodes.iter()) {
            let found: &mut Vec<(u32, Value)> = &mut successors[value];
            found.sort_unstable();
            for &[(way, first), (other_way, second)] in found.array_windows() {
                let (first, second): (&Operation, &Operation) = (&nodes[first], &nodes[second]);
                require_at!(second.line, way != other_way, "control goes from {node} both to {first} and to {second}");
            }
            if is_fork(node) {
                let expected: usize = self.function.unit.successors(node.op) as usize;
                require_at!(
                    node.line,
                    found.len() == expected,
                    "{node} needs a `Proj` for each of its {expected} ways"
                );
            } else if self.dominance.is_reachable(value) && !is_exit(node) {
                require_at!(
                    node.line,
                    !found.is_empty(),
                    "control stops at {node}, without a `Return`, `Trap` or `Deopt`"
                );
            }
        }
        Ok(())
    }

    /// The inputs have their places, but for back edges.
    fn place(&mut self, value: Value) -> Result<(), Error> {
        let node: &Operation = &self.function.operations[value];
        self.places[value] = if is_control(node.op) {
            let above: u32 = self.dominance.parent(value).map_or(0, |parent| self.next_loop[parent]);
            let is_loop: bool = node.op.opcode == Opcode::Loop;
            self.next_loop[value] = if is_loop { above.max(node.op.loop_id().0) + 1 } else { above };
            self.dominance.is_reachable(value).then_some(value)
        } else if floats(node) {
            self.deepest_input(node)?
        } else {
            self.places[node.control[0]]
        };
        Ok(())
    }

    fn deepest_input(&self, node: &Operation) -> Result<Option<Value>, Error> {
        let mut deepest: Value = self.start;
        for input in node.inputs() {
            let Some(place) = self.places[input] else { return Ok(None) };
            if !self.dominance.dominates(place, deepest) {
                require_at!(
                    node.line,
                    self.dominance.dominates(deepest, place),
                    "no place has all the inputs of {node}"
                );
                deepest = place;
            }
        }
        Ok(Some(deepest))
    }

    fn check_uses(&self, value: Value) -> Result<(), Error> {
        let nodes: &Table<Value, Operation> = &self.function.operations;
        let node: &Operation = &nodes[value];
        let is_reachable = |control: Value| control != DEAD && self.dominance.is_reachable(control);
        if node.op.opcode == Opcode::Loop && is_reachable(node.control[1]) {
            let comes_round: bool = self.dominance.dominates(value, node.control[1]);
            require_at!(node.line, comes_round, "the back edge of {node} can be reached without passing it");
        }
        if floats(node) {
            return Ok(());
        }
        for (position, &input) in node.values.iter().chain(&node.memory).enumerate() {
            let control: Value = node.control[0];
            let at: Value = if is_phi(node.op.opcode) { nodes[control].control[position] } else { control };
            if is_reachable(at) {
                require_at!(
                    node.line,
                    input != DEAD,
                    "input {} of {node} is `dead`, but its edge is not",
                    position + 1
                );
                let is_ready: bool = self.places[input].is_some_and(|place| self.dominance.dominates(place, at));
                require_at!(node.line, is_ready, "{} does not dominate its use", nodes[input]);
            }
        }
        Ok(())
    }
}

/// Whether a node's place follows from all its inputs. A Cast may refine what is computed below its control.
fn floats(node: &Operation) -> bool {
    node.control.is_empty() || node.op.opcode == Opcode::Cast
}
