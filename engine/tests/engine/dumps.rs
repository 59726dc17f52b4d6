//! The formats of `Engine::dump`.

use std::collections::BTreeSet;

use serde_json::Value;
use shoreline::{DumpFormat, Error};

use crate::engine;

const MODULE: &str = r#"(memory 1) (func (export "other"))
  (func (export "say \"hi\"\\") (param i32)
    (loop (i32.store (local.get 0) (i32.const 7)) (br_if 0 (local.tee 0 (i32.load offset=4 (local.get 0))))))"#;

fn dump(pipeline: &str, format: DumpFormat) -> String {
    engine(pipeline).dump(MODULE.as_bytes(), Some("1"), format).unwrap()
}

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

fn distinct<'a>(list: &'a Value, key: &str) -> BTreeSet<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

#[test]
fn text_goes_from_bytecode_to_machine_code() {
    for pipeline in ["son", "cfg"] {
        let text = dump(pipeline, DumpFormat::Text);
        let titles: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("== say \"hi\"\\: ")).collect();
        assert_eq!((&titles[..2], titles.last()), (&["bytecode", "build"][..], Some(&"machine code")));
        assert!(text.ends_with(&dump(pipeline, DumpFormat::Asm)) && text.contains("ret"));
    }
}

#[test]
fn dot_escapes_names() {
    for pipeline in ["son", "cfg"] {
        let dot = dump(pipeline, DumpFormat::Dot);
        assert!(dot.starts_with("digraph {") && dot.contains(r#"label = "say \"hi\"\\: build""#), "{dot}");
    }
}

#[test]
fn the_sea_is_a_turbofan_graph_with_typed_edges() {
    let document: Value = serde_json::from_str(&dump("son", DumpFormat::Turbolizer)).unwrap();
    assert_eq!(keys(&document), ["function", "phases", "nodePositions", "sources", "inlinings", "bytecodeSources"]);
    let (phase, graph) = (&document["phases"][0], &document["phases"][0]["data"]);
    assert_eq!(phase["type"], "graph");
    assert_eq!(keys(&graph["nodes"][0]), ["id", "label", "title", "live", "properties", "opcode", "control", "opinfo"]);
    assert_eq!(keys(&graph["edges"][0]), ["source", "target", "index", "type"]);
    assert_eq!(distinct(&graph["edges"], "type"), ["control", "effect", "value"].into());
}

#[test]
fn the_cfg_is_a_turboshaft_graph() {
    let document: Value = serde_json::from_str(&dump("cfg", DumpFormat::Turbolizer)).unwrap();
    let (phase, graph) = (&document["phases"][0], &document["phases"][0]["data"]);
    assert_eq!(phase["type"], "turboshaft_graph");
    assert_eq!(keys(&graph["nodes"][0]), ["id", "title", "block_id", "op_effects"]);
    assert_eq!(keys(&graph["blocks"][0]), ["id", "type", "predecessors"]);
    assert!(distinct(&graph["blocks"], "type").contains("LOOP"));
}

#[test]
fn a_function_is_found_by_name_or_index() {
    let asm = |function| engine("cfg").dump(MODULE.as_bytes(), function, DumpFormat::Asm);
    assert_eq!(asm(Some("other")).unwrap() + &asm(Some("1")).unwrap(), asm(None).unwrap());
    assert!(matches!(asm(Some("2")), Err(Error::Export(_))));
}
