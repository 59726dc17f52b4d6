//! The JSON that `node --trace-turbo` writes. The sea becomes TurboFan's `graph` phases, and the CFG becomes
//! `turboshaft_graph` phases.
//!
//! Operators keep their own names, except those that Turbolizer acts on. Above all it must know the phis and loops: it
//! ranks each node below its inputs, and never finishes on a cycle that it does not recognise.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use shoreline_backend_x64 as backend;
use shoreline_ir_core::{EdgeKind, Effects, Opcode, Operator, Snapshot, SnapshotNode, Type, Width};

use super::positions::Positions;
use super::{FunctionDump, edge_name, label};

pub(super) fn render(function: &FunctionDump) -> String {
    let observed = function.observed.as_ref().expect("the engine keeps sources");
    let positions: Positions = Positions::new(&function.name, observed);
    let mut phases = Vec::new();
    let mut runs: HashMap<&str, u32> = HashMap::new();
    for snapshot in &function.snapshots {
        // Phases are looked up by name.
        let phase: &str = snapshot.phase.name();
        let run: u32 = *runs.entry(phase).and_modify(|run| *run += 1).or_insert(1);
        let name: String = if run == 1 { phase.into() } else { format!("{phase} {run}") };
        if snapshot.blocks.is_empty() {
            phases.push(graph(&name, snapshot, &positions));
        } else {
            phases.extend([turboshaft_graph(&name, snapshot, &positions), turboshaft_properties(snapshot)]);
        }
    }
    let assembly: String = backend::disassemble(&function.code);
    phases.push(json!({ "name": "disassembly", "type": "disassembly", "blockIdToOffset": {}, "data": assembly }));
    let document = json!({
        "function": positions.sources["-1"],
        "phases": phases,
        "nodePositions": {},
        "sources": positions.sources,
        "inlinings": positions.inlinings,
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
    snapshot.nodes.iter().flat_map(move |node| {
        let inputs = node.inputs.iter().filter(|(input, _)| present.contains(input)).enumerate();
        inputs.map(|(position, &(input, kind))| (node.id, position, input, kind)).collect::<Vec<_>>()
    })
}

/// The column of `opinfo` that counts an edge: value, effect or control.
fn column(kind: EdgeKind) -> usize {
    match kind {
        EdgeKind::Effect => 1,
        EdgeKind::Control => 2,
        _ => 0,
    }
}

/// TurboFan's name for a node, where that decides its place or its colour.
fn turbofan_opcode(node: &SnapshotNode) -> &'static str {
    match (node.operator.opcode, node.operator.ty) {
        (Opcode::MemoryPhi, _) => "EffectPhi",
        (Opcode::Region, _) => "Merge",
        (Opcode::Param, _) => "Parameter",
        (Opcode::Const, Type::I32) => "Int32Constant",
        (Opcode::Const, Type::I64) => "Int64Constant",
        (Opcode::Const, Type::F32) => "Float32Constant",
        (Opcode::Const, Type::F64) => "Float64Constant",
        (Opcode::Const, _) => "Constant",
        (Opcode::JsBinary, _) => "JSBinary",
        (opcode, _) => opcode.name(),
    }
}

fn graph(name: &str, snapshot: &Snapshot, positions: &Positions) -> Value {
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
            "opcode": turbofan_opcode(node),
            "control": node.is_control,
            "opinfo": format!("{v} v {eff} eff {ctrl} ctrl in, {v_out} v {eff_out} eff {ctrl_out} ctrl out"),
        })
    };
    let edge = |(user, index, input, kind)| json!({ "source": input, "target": user, "index": index, "type": edge_name(kind) });
    let (nodes, edges): (Value, Value) =
        (snapshot.nodes.iter().map(|it| positions.add(it, node(it))).collect(), edges(snapshot).map(edge).collect());
    json!({ "name": name, "type": "graph", "data": { "nodes": nodes, "edges": edges } })
}

fn turboshaft_graph(name: &str, snapshot: &Snapshot, positions: &Positions) -> Value {
    // Blocks must be numbered without gaps.
    let mut ids: Vec<u32> = snapshot.blocks.iter().map(|block| block.id).collect();
    ids.sort_unstable();
    let number = |block: &u32| ids.binary_search(block).ok();
    let nodes = snapshot.nodes.iter().map(|node| {
        let title: &str = if integer(node).is_some() { "Constant" } else { node.operator.opcode.name() };
        let (block, effects) = (node.block.as_ref().and_then(number), properties(node.operator));
        positions.add(node, json!({ "id": node.id, "title": title, "block_id": block, "op_effects": effects }))
    });
    let edges = edges(snapshot).map(|(user, _, input, _)| json!({ "source": input, "target": user }));
    let blocks = snapshot.blocks.iter().map(|block| {
        let merge_or_block = if block.predecessors.len() > 1 { "MERGE" } else { "BLOCK" };
        let kind = if block.is_loop_header { "LOOP" } else { merge_or_block };
        let predecessors: Vec<usize> = block.predecessors.iter().filter_map(number).collect();
        json!({ "id": number(&block.id), "type": kind, "predecessors": predecessors })
    });
    let (nodes, edges, blocks): (Value, Value, Value) = (nodes.collect(), edges.collect(), blocks.collect());
    json!({ "name": name, "type": "turboshaft_graph", "data": { "nodes": nodes, "edges": edges, "blocks": blocks } })
}

/// Turboshaft's nodes carry only their opcode, and get their parameters from a phase that follows. Those of
/// `Load`, `Store` and `Constant` are parsed, and must be in V8's form.
fn turboshaft_properties(snapshot: &Snapshot) -> Value {
    let types: HashMap<u32, Type> = snapshot.nodes.iter().map(|node| (node.id, node.operator.ty)).collect();
    let entries = snapshot.nodes.iter().filter_map(|node| {
        let op: Operator = node.operator;
        let access = |ty: Type, last: &str| {
            format!("[raw, unaligned, protected, {}, {last}, offset: {}]", in_memory(ty, op.width()), op.offset())
        };
        let parameters: String = match op.opcode {
            Opcode::Load => access(op.ty, in_register(op.ty)),
            Opcode::Store => access(*types.get(&node.inputs.last()?.0)?, "NoWriteBarrier"),
            _ => integer(node).or_else(|| label(node).strip_prefix(op.opcode.name()).map(String::from))?,
        };
        (!parameters.is_empty()).then(|| json!({ "key": node.id, "value": parameters }))
    });
    json!({ "name": "Properties", "type": "turboshaft_custom_data", "data_target": "operations", "data": entries.collect::<Value>() })
}

/// The parameters of a constant that Turbolizer can show in place of its uses.
fn integer(node: &SnapshotNode) -> Option<String> {
    let ty: Type = node.operator.ty;
    let bits: u64 = node.constant.filter(|_| matches!(ty, Type::I32 | Type::I64))?;
    Some(format!("[{}: {}]", in_register(ty).to_lowercase(), ty.signed(bits)))
}

fn in_register(ty: Type) -> &'static str {
    match ty {
        Type::I32 | Type::Void => "Word32",
        Type::I64 => "Word64",
        Type::F32 => "Float32",
        Type::F64 => "Float64",
        Type::Tagged | Type::Ref => "Tagged",
        Type::V128 => "Simd128",
    }
}

fn in_memory(ty: Type, width: Width) -> &'static str {
    match (ty, width) {
        (Type::F32 | Type::F64 | Type::V128, _) => in_register(ty),
        (_, Width::U8) => "Uint8",
        (_, Width::S8) => "Int8",
        (_, Width::U16) => "Uint16",
        (_, Width::S16) => "Int16",
        (_, Width::U32) => "Uint32",
        (_, Width::S32) => "Int32",
        (_, Width::U64) => "Uint64",
        (_, Width::U128) => in_register(Type::V128),
    }
}
