//! Graphviz. The sea is drawn node by node, and the CFG block by block.

use std::collections::HashMap;

use petgraph::dot::{Config, Dot};
use petgraph::graph::DiGraph;
use shoreline_ir_core::{EdgeKind, Snapshot};

use super::{FunctionDump, label};

/// A label, which petgraph escapes, and further attributes.
struct Styled(String, &'static str);

impl std::fmt::Display for Styled {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

type Picture = DiGraph<Styled, Styled>;

pub(super) fn render(function: &FunctionDump) -> String {
    let draw = |snapshot: &Snapshot| {
        let mut picture = if snapshot.blocks.is_empty() { sea(snapshot) } else { blocks(snapshot) };
        picture
            .add_node(Styled(format!("{}: {}", function.name, snapshot.phase.name()), "shape=plaintext fontsize=20"));
        let config: &[Config] = &[];
        Dot::with_attr_getters(&picture, config, &|_, edge| edge.weight().1.into(), &|_, (_, node)| node.1.into())
            .to_string()
    };
    function.snapshots.iter().map(draw).collect()
}

fn sea(snapshot: &Snapshot) -> Picture {
    let (mut picture, mut drawn) = (Picture::new(), HashMap::new());
    for node in &snapshot.nodes {
        let style = if node.is_control { "shape=box style=filled fillcolor=lightyellow" } else { "" };
        drawn.insert(node.id, picture.add_node(Styled(format!("{}: {}", node.id, label(node)), style)));
    }
    for node in &snapshot.nodes {
        for (position, (input, kind)) in node.inputs.iter().enumerate() {
            let style = match kind {
                EdgeKind::Value => "",
                EdgeKind::Context | EdgeKind::FrameState => "color=gray style=dotted",
                EdgeKind::Effect => "color=blue style=dashed",
                EdgeKind::Control => "color=red style=bold",
            };
            if let Some(&definition) = drawn.get(input) {
                picture.add_edge(definition, drawn[&node.id], Styled(position.to_string(), style));
            }
        }
    }
    picture
}

fn blocks(snapshot: &Snapshot) -> Picture {
    let (mut picture, mut drawn) = (Picture::new(), HashMap::new());
    for block in &snapshot.blocks {
        let style = if block.is_loop_header { "shape=box style=bold" } else { "shape=box" };
        drawn.insert(block.id, picture.add_node(Styled(format!("b{}\n", block.id), style)));
    }
    for node in &snapshot.nodes {
        if let Some(&block) = node.block.and_then(|block| drawn.get(&block)) {
            let inputs: Vec<_> = node.inputs.iter().map(|(input, _)| format!(" v{input}")).collect();
            picture[block].0 += &format!("v{} = {}{}\n", node.id, label(node), inputs.join(","));
        }
    }
    for block in &snapshot.blocks {
        for &predecessor in block.predecessors.iter().filter_map(|predecessor| drawn.get(predecessor)) {
            picture.add_edge(predecessor, drawn[&block.id], Styled(String::new(), ""));
        }
    }
    picture
}
