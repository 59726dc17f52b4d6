//! The JSON that `node --trace-turbo` writes. The sea becomes TurboFan's `graph` phases, and the CFG becomes
//! `turboshaft_graph` phases.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use shoreline_ir_core::{EdgeKind, Effects, Operator, Snapshot, SnapshotNode};

use super::{FunctionDump, edge_name, label};

pub(super) fn render(function: &FunctionDump) -> String {
    let mut phases = Vec::new();
    for snapshot in &function.snapshots {
        if snapshot.blocks.is_empty() {
            phases.push(graph(snapshot));
        } else {
            phases.extend([turboshaft_graph(snapshot), turboshaft_properties(snapshot)]);
        }
    }
    phases.push(
        json!({ "name": "disassembly", "type": "disassembly", "blockIdToOffset": {}, "data": function.assembly }),
    );
    let source = json!({
        "sourceId": -1,
        "functionName": function.name,
        "sourceName": function.name,
        "sourceText": function.bytecode,
        "startPosition": 0,
        "endPosition": function.bytecode.len(),
    });
    let document = json!({
        "function": source,
        "phases": phases,
        "nodePositions": {},
        "sources": { "-1": source },
        "inlinings": {},
        "bytecodeSources": {},
    });
    format!("{document}\n")
}

fn properties(op: Operator) -> String {
    let properties = [
        ("Commutative", op.has(Effects::COMMUTES)),
        ("Idempotent", op.is_pure()),
        ("NoRead", !op.has(Effects::READS.with(Effects::CALLS))),
        ("NoWrite", !op.has(Effects::WRITES.with(Effects::CALLS))),
        ("NoThrow", !op.has(Effects::TRAPS.with(Effects::CALLS))),
        ("NoDeopt", !op.has_frame_state()),
    ];
    properties.iter().filter(|(_, holds)| *holds).map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
}

/// Each input whose definition is in the picture: the user, the input's position, the definition and the kind.
fn edges(snapshot: &Snapshot) -> impl Iterator<Item = (u32, usize, u32, EdgeKind)> {
    let present: HashSet<u32> = snapshot.nodes.iter().map(|node| node.id).collect();
    let all = snapshot.nodes.iter().flat_map(|node| {
        node.inputs.iter().enumerate().map(|(position, &(input, kind))| (node.id, position, input, kind))
    });
    all.filter(move |(_, _, input, _)| present.contains(input))
}

/// The column of `opinfo` that counts an edge: value, effect or control.
fn column(kind: EdgeKind) -> usize {
    match kind {
        EdgeKind::Effect => 1,
        EdgeKind::Control => 2,
        _ => 0,
    }
}

fn graph(snapshot: &Snapshot) -> Value {
    let mut outputs = HashMap::<u32, [u8; 3]>::new();
    edges(snapshot).for_each(|(_, _, input, kind)| outputs.entry(input).or_default()[column(kind)] = 1);
    let node = |node: &SnapshotNode| {
        let mut inputs = [0; 3];
        node.inputs.iter().for_each(|&(_, kind)| inputs[column(kind)] += 1);
        let ([v, eff, ctrl], [v_out, eff_out, ctrl_out]) = (inputs, outputs.get(&node.id).copied().unwrap_or_default());
        json!({
            "id": node.id,
            "label": label(node),
            "title": label(node),
            "live": true,
            "properties": properties(node.operator),
            "opcode": node.operator.opcode.name(),
            "control": node.is_control,
            "opinfo": format!("{v} v {eff} eff {ctrl} ctrl in, {v_out} v {eff_out} eff {ctrl_out} ctrl out"),
        })
    };
    let edge = |(user, index, input, kind)| json!({ "source": input, "target": user, "index": index, "type": edge_name(kind) });
    let (nodes, edges): (Value, Value) =
        (snapshot.nodes.iter().map(node).collect(), edges(snapshot).map(edge).collect());
    json!({ "name": snapshot.phase.name(), "type": "graph", "data": { "nodes": nodes, "edges": edges } })
}

fn turboshaft_graph(snapshot: &Snapshot) -> Value {
    let nodes = snapshot.nodes.iter().map(|node| {
        let (title, effects) = (node.operator.opcode.name(), properties(node.operator));
        json!({ "id": node.id, "title": title, "block_id": node.block, "op_effects": effects })
    });
    let edges = edges(snapshot).map(|(user, _, input, _)| json!({ "source": input, "target": user }));
    let blocks = snapshot.blocks.iter().map(|block| {
        let merge_or_block = if block.predecessors.len() > 1 { "MERGE" } else { "BLOCK" };
        let kind = if block.is_loop_header { "LOOP" } else { merge_or_block };
        json!({ "id": block.id, "type": kind, "predecessors": block.predecessors })
    });
    let (nodes, edges, blocks): (Value, Value, Value) = (nodes.collect(), edges.collect(), blocks.collect());
    json!({ "name": snapshot.phase.name(), "type": "turboshaft_graph", "data": { "nodes": nodes, "edges": edges, "blocks": blocks } })
}

/// Turboshaft's nodes carry only their opcode, and get their parameters from a phase that follows.
fn turboshaft_properties(snapshot: &Snapshot) -> Value {
    let entries = snapshot.nodes.iter().filter_map(|node| {
        let label = label(node);
        let parameters = label.strip_prefix(node.operator.opcode.name()).filter(|rest| !rest.is_empty())?;
        Some(json!({ "key": node.id, "value": parameters }))
    });
    json!({ "name": "Properties", "type": "turboshaft_custom_data", "data_target": "operations", "data": entries.collect::<Value>() })
}
