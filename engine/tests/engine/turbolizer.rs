//! Dumps, against the rules by which Turbolizer loads and lays out a file.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;
use shoreline::DumpFormat;

use crate::engine;

const MODULE: &str = r#"(memory 1) (func (export "<b>&") (param i32 i32) (result f64)
  (loop
    (i32.store8 (local.get 0) (i32.const -7))
    (if (local.get 1) (then (loop
      (f32.store offset=8 (local.get 1) (f32.const 1))
      (br_if 0 (local.tee 1 (i32.wrap_i64 (i64.load16_s offset=2 (local.get 1))))))))
    (if (i32.const 0) (then (loop (br_if 0 (local.tee 1 (i32.add (local.get 1) (i32.const 1)))))))
    (br_if 0 (local.tee 0 (i32.load offset=4 (local.get 0)))))
  (f64.load (local.get 1)))"#;

fn dump(pipeline: &str) -> Value {
    serde_json::from_str(&engine(pipeline).dump(MODULE.as_bytes(), None, DumpFormat::Turbolizer).unwrap()).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

fn distinct<'a>(items: &'a Value, key: &str) -> BTreeSet<&'a str> {
    list(items).iter().map(|item| item[key].as_str().unwrap()).collect()
}

/// The edges into each node, in order. Both ends of every edge must exist.
fn inputs(graph: &Value) -> HashMap<u64, Vec<&Value>> {
    let mut inputs: HashMap<_, _> = list(&graph["nodes"]).iter().map(|node| (number(&node["id"]), vec![])).collect();
    for edge in list(&graph["edges"]) {
        assert!(inputs.contains_key(&number(&edge["source"])));
        inputs.get_mut(&number(&edge["target"])).unwrap().push(edge);
    }
    inputs
}

/// The layout ranks everything below these inputs, and ends only if they form no cycle.
fn assert_acyclic(mut above: HashMap<u64, Vec<u64>>) {
    while !above.is_empty() {
        let ranked = above.iter().find(|(_, inputs)| inputs.iter().all(|input| !above.contains_key(input)));
        above.remove(&{ *ranked.expect("a cycle is not recognised").0 });
    }
}

fn check_sea(graph: &Value) {
    let (inputs, mut above) = (inputs(graph), HashMap::new());
    let opcodes: HashMap<_, _> =
        list(&graph["nodes"]).iter().map(|node| (number(&node["id"]), node["opcode"].as_str().unwrap())).collect();
    for (id, edges) in inputs {
        assert!(edges.iter().zip(0..).all(|(edge, index)| edge["index"] == index));
        let sources: Vec<_> = edges.iter().map(|edge| number(&edge["source"])).collect();
        let forward = match opcodes[&id] {
            "Phi" | "EffectPhi" => {
                assert!(matches!(opcodes[sources.last().unwrap()], "Loop" | "Merge"));
                &sources[sources.len() - 1..]
            }
            "Loop" => &sources[..1],
            _ => &sources[..],
        };
        above.insert(id, forward.to_vec());
    }
    assert_acyclic(above);
}

fn check_cfg(graph: &Value, properties: &Value) {
    let mut above = HashMap::new();
    for block in list(&graph["blocks"]) {
        let forward = if block["type"] == "LOOP" { 1 } else { usize::MAX };
        above.insert(number(&block["id"]), list(&block["predecessors"]).iter().take(forward).map(number).collect());
    }
    assert!((0..above.len() as u64).all(|id| above.contains_key(&id)));
    assert_eq!((&properties["name"], &properties["data_target"]), (&"Properties".into(), &"operations".into()));
    let inputs = inputs(graph);
    for node in list(&graph["nodes"]) {
        assert!(above.contains_key(&number(&node["block_id"])));
        let expected_inputs = match node["title"].as_str().unwrap() {
            "Constant" => 0,
            "Load" => 1,
            "Store" => 2,
            _ => continue,
        };
        assert_eq!(inputs[&number(&node["id"])].len(), expected_inputs);
        assert!(list(&properties["data"]).iter().any(|entry| entry["key"] == node["id"]));
    }
    assert_acyclic(above);
}

#[test]
fn every_phase_can_be_loaded_and_laid_out() {
    for pipeline in ["son", "son-noopt", "son-turbofan", "cfg", "cfg-noopt", "cfg-turboshaft", "hybrid"] {
        let document = dump(pipeline);
        assert_eq!(document["function"]["functionName"], "&lt;b&gt;&amp;");
        let (phases, mut names) = (list(&document["phases"]), BTreeSet::new());
        for (i, phase) in phases.iter().enumerate() {
            match phase["type"].as_str().unwrap() {
                "graph" => check_sea(&phase["data"]),
                "turboshaft_graph" => check_cfg(&phase["data"], &phases[i + 1]),
                "turboshaft_custom_data" | "disassembly" => continue,
                other => panic!("{other}"),
            }
            assert!(names.insert(phase["name"].as_str().unwrap()), "{pipeline}");
        }
        assert!(names.contains("build"));
    }
}

#[test]
fn the_sea_has_turbofans_loops_and_kinds_of_edge() {
    let document = dump("son");
    let graph = &document["phases"][0]["data"];
    let known = ["Start", "Loop", "Merge", "Phi", "EffectPhi", "Parameter", "Int32Constant"];
    assert!(distinct(&graph["nodes"], "opcode").is_superset(&known.into()));
    assert_eq!(distinct(&graph["edges"], "type"), ["control", "effect", "value"].into());
}

#[test]
fn the_cfg_has_turboshafts_loops_and_properties() {
    let document = dump("cfg");
    assert!(distinct(&document["phases"][0]["data"]["blocks"], "type").contains("LOOP"));
    let properties = distinct(&document["phases"][1]["data"], "value");
    for expected in [
        "[raw, unaligned, protected, Uint32, Word32, offset: 4]",
        "[raw, unaligned, protected, Int16, Word64, offset: 2]",
        "[raw, unaligned, protected, Float64, Float64, offset: 0]",
        "[raw, unaligned, protected, Uint8, NoWriteBarrier, offset: 0]",
        "[raw, unaligned, protected, Float32, NoWriteBarrier, offset: 8]",
        "[word32: -7]",
    ] {
        assert!(properties.contains(expected), "{expected} is not among {properties:?}");
    }
}

#[test]
fn a_node_points_into_the_text_of_the_function_that_it_was_inlined_from() {
    for (pipeline, key) in [("son", "opcode"), ("cfg", "title")] {
        let text = engine(pipeline).dump(crate::inspect::MODULE.as_bytes(), Some("main"), DumpFormat::Turbolizer);
        let document: Value = serde_json::from_str(&text.unwrap()).unwrap();
        let node = list(&document["phases"][0]["data"]["nodes"]).iter().find(|node| node[key] == "Popcnt").unwrap();
        let (mut position, mut found) = (&node["sourcePosition"], Vec::new());
        while !position.is_null() {
            let inlining = &document["inlinings"][position["inliningId"].to_string()];
            let source = &document["sources"][inlining["sourceId"].as_i64().unwrap_or(-1).to_string()];
            let text = &source["sourceText"].as_str().unwrap()[number(&position["scriptOffset"]) as usize..];
            found.push((source["functionName"].as_str().unwrap(), text.lines().next().unwrap()));
            position = &inlining["inliningPosition"];
        }
        assert_eq!(found, [("count", "i32.popcnt"), ("twice", "call 0"), ("main", "call 1")]);
    }
}
