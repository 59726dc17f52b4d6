//! Whether each node of a text has the edges that its operator needs, from nodes that can give them.

use std::ops::RangeInclusive;

use shoreline_ir_core::text::{DEAD, Error, Function, Operation};
use shoreline_ir_core::{AliasClass, Effects, Opcode, Operator, Value, require_at};

use super::{is_exit, is_fork};
use crate::graph::{is_control, is_merge, is_phi};

const FOREIGN: &str = "belongs to the CFG's text, and the pipeline's IR is the sea";
const ANY_NUMBER: usize = usize::MAX;

pub fn check(function: &Function) -> Result<(), Error> {
    for block in function.blocks.iter() {
        require_at!(block.line, block.label.is_none(), "the label {block} {FOREIGN}");
    }
    function.operations.iter().try_for_each(|node| check_counts(node, function.chained.is_some()))?;
    function.operations.iter().try_for_each(|node| check_sources(function, node))
}

/// The inputs of End, which the text may leave out.
pub fn roots(function: &Function) -> Result<Vec<Value>, Error> {
    let nodes = &function.operations;
    let is_root = |node: &Operation| is_exit(node) || node.op.opcode == Opcode::Loop;
    let roots: Vec<Value> = nodes.ids().filter(|&value| is_root(&nodes[value])).collect();
    let Some(end) = only(function, Opcode::End)?.map(|end| &nodes[end]) else { return Ok(roots) };
    let mut listed: Vec<Value> = end.control.clone();
    listed.sort_unstable();
    require_at!(end.line, listed == roots, "`End` must list each exit and each loop once; or leave its line out");
    Ok(end.control.clone())
}

/// The one Start or End.
pub fn only(function: &Function, opcode: Opcode) -> Result<Option<Value>, Error> {
    let mut found = function.operations.ids().filter(|&value| function.operations[value].op.opcode == opcode);
    let first: Option<Value> = found.next();
    let second: Option<usize> = found.next().map(|second| function.operations[second].line);
    require_at!(second.unwrap_or_default(), second.is_none(), "this is a second `{}`", opcode.name());
    Ok(first)
}

/// How many inputs of memory an operator takes.
fn memory_inputs(op: Operator, is_chained: bool) -> RangeInclusive<usize> {
    let slices: usize = if is_chained { 1 } else { AliasClass::COUNT };
    match op.opcode {
        Opcode::MemoryPhi => 1..=ANY_NUMBER,
        Opcode::Start | Opcode::End | Opcode::Region | Opcode::Loop | Opcode::Proj => 0..=0,
        Opcode::Branch | Opcode::Switch | Opcode::Catch => 0..=0,
        _ if op.has(Effects::ENDS) => 0..=slices,
        _ if op.is_call() => 1..=slices,
        _ if op.has(Effects::READS.with(Effects::WRITES)) || (is_chained && op.has(Effects::ORDERED)) => 1..=1,
        _ => 0..=0,
    }
}

fn control_inputs(op: Operator) -> RangeInclusive<usize> {
    match op.opcode {
        Opcode::End => 0..=ANY_NUMBER,
        Opcode::Region => 1..=ANY_NUMBER,
        Opcode::Loop => 2..=2,
        Opcode::Start => 0..=0,
        _ if op.is_pure() && !is_phi(op.opcode) => 0..=0,
        _ => 1..=1,
    }
}

fn check_counts(node: &Operation, is_chained: bool) -> Result<(), Error> {
    let &Operation { line, op, .. } = node;
    require_at!(line, op.opcode != Opcode::Goto && node.successors.is_empty(), "a jump to a label {FOREIGN}");
    let has_no_values: bool = matches!(op.opcode, Opcode::End | Opcode::Region | Opcode::Loop | Opcode::MemoryPhi);
    require_at!(line, !has_no_values || node.values.is_empty(), "`{op}` takes no values: write `memory` or `control`");
    for (keyword, found, allowed) in [
        ("memory", node.memory.len(), memory_inputs(op, is_chained)),
        ("control", node.control.len(), control_inputs(op)),
    ] {
        let wanted: String = match (*allowed.start(), *allowed.end()) {
            (least, ANY_NUMBER) => format!("{least} or more"),
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least} to {most}"),
        };
        require_at!(line, allowed.contains(&found), "`{op}` takes {wanted} inputs after `{keyword}`, and has {found}");
    }
    Ok(())
}

fn gives_memory(node: &Operation, is_chained: bool) -> bool {
    matches!(node.op.opcode, Opcode::Start | Opcode::MemoryPhi)
        || node.op.has(Effects::WRITES)
        || node.op.is_call()
        || (is_chained && !node.memory.is_empty() && !is_exit(node))
}

fn check_sources(function: &Function, node: &Operation) -> Result<(), Error> {
    let &Operation { line, op, .. } = node;
    let sources = |inputs: &[Value]| -> Vec<&Operation> {
        inputs.iter().filter(|&&input| input != DEAD).map(|&input| &function.operations[input]).collect()
    };
    for source in sources(&node.memory) {
        require_at!(line, gives_memory(source, function.chained.is_some()), "{source} gives no memory");
    }
    let controls: Vec<&Operation> = sources(&node.control);
    if is_phi(op.opcode) {
        let edges: Option<usize> =
            controls.iter().find(|merge| is_merge(merge.op.opcode)).map(|merge| merge.control.len());
        require_at!(line, edges.is_some(), "the control of the phi {node} must be a `Region` or `Loop`");
        let is_complete: bool = edges == Some(node.values.len() + node.memory.len());
        require_at!(line, is_complete, "the phi {node} needs one input for each of those of {}", controls[0]);
    } else if op.opcode == Opcode::Proj {
        let fork: &Operation = controls[0];
        require_at!(
            line,
            is_fork(fork),
            "the control of a `Proj` must be a `Branch`, `Switch` or `Catch`, and is {fork}"
        );
        let number: u32 = op.successor();
        require_at!(line, number < function.unit.successors(fork.op), "{fork} has no successor {number}");
    } else if op.opcode == Opcode::Catch {
        let call: &Operation = controls[0];
        let is_call: bool = call.op.opcode.may_throw();
        require_at!(line, is_call, "the control of a `Catch` must be a `Call` or `CallIndirect`, and is {call}");
    } else if op.opcode != Opcode::End {
        for source in controls {
            require_at!(line, !is_fork(source), "only a `Proj` can follow {source}");
            let goes_on: bool = is_control(source.op) && !is_exit(source) && source.op.opcode != Opcode::End;
            require_at!(line, goes_on, "{source} gives no control");
        }
    }
    Ok(())
}
