//! One function as a page that needs nothing else. Its scripts, in `page/`, draw it from the data that is written here.
//!
//! Names and source reach the page only as strings of that data, and the scripts only ever make text nodes of them.

use std::collections::HashMap;

use serde_json::{Value, json};
use shoreline::extend::ir::text::print;
use shoreline::extend::ir::{EdgeKind, Effects, Opcode, Snapshot, SnapshotNode};
use shoreline::inspect::{Compilation, Instruction, Place, Role, Source};

use super::function::Comparison;
use super::text;

const BODY: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPT: &str = concat!(
    include_str!("page/model.js"),
    include_str!("page/layout.js"),
    include_str!("page/scene.js"),
    include_str!("page/excerpt.js"),
    include_str!("page/drawing.js"),
    include_str!("page/list.js"),
    include_str!("page/panes.js"),
    include_str!("page/page.js"),
);

/// An input is one number: its kind, and this many times its distance from its user.
const EDGE_KINDS: i64 = 4;
/// Stands for no place, block or step.
const NONE: i64 = -1;

pub fn render(comparison: &Comparison) -> String {
    let mut labels: Labels = Labels::default();
    let sides: Vec<Value> = (0..2).map(|side| labels.side(comparison, side)).collect();
    let (source, places): (Vec<Value>, Vec<[i64; 4]>) = source(&comparison.source);
    let equals = comparison.source.equals.iter().filter(|(_, places)| places.len() > 1);
    let data: Value = json!({
        "title": comparison.title,
        "subtitle": comparison.subtitle,
        "method": comparison.method,
        "time": comparison.total.values,
        "counts": comparison.counts(),
        "phases": comparison.phases,
        "source": source,
        "places": places,
        "equals": equals.map(|(opcode, places)| json!([opcode.name(), places])).collect::<Value>(),
        "labels": labels.list,
        "sides": sides,
    });
    // Without a `<`, no string can end the element.
    let data: String = data.to_string().replace('<', "\\u003c");
    format!(
        "{BODY}<style>\n{STYLE}</style>\n<script id=\"data\" type=\"application/json\">{data}</script>\n\
         <script>\n\"use strict\";\n{SCRIPT}</script>\n"
    )
}

fn number(index: Option<usize>) -> i64 {
    index.map_or(NONE, |index| index as i64)
}

/// The lines of all listings, each after a heading that has no label; and each place's heading, line, column and call.
fn source(source: &Source) -> (Vec<Value>, Vec<[i64; 4]>) {
    let (mut lines, mut headings): (Vec<Value>, Vec<usize>) = (Vec::new(), Vec::new());
    for listing in &source.listings {
        headings.push(lines.len());
        lines.push(json!([null, text::heading(listing)]));
        lines.extend(listing.rows.iter().map(|row| json!([row.label, text::row_text(row)])));
    }
    let place = |&Place { listing, row, column, call, .. }: &Place| -> [i64; 4] {
        [Some(headings[listing]), Some(headings[listing] + 1 + row), Some(column), call].map(number)
    };
    (lines, source.places.iter().map(place).collect())
}

/// The operators that occur, each written once: its text, its family, and whether a node of it has a name.
#[derive(Default)]
struct Labels {
    list: Vec<(String, &'static str, bool)>,
    numbers: HashMap<(String, &'static str, bool), usize>,
}

impl Labels {
    fn side(&mut self, comparison: &Comparison, side: usize) -> Value {
        let compilation: &Compilation = &comparison.compilations[side];
        let (mut graphs, mut steps): (Vec<Value>, Vec<Value>) = (Vec::new(), Vec::new());
        for (step, time) in compilation.steps.iter().zip(&comparison.times[side]) {
            // A phase that changes nothing shares the graph of the one before.
            let graph: Option<Value> = step.graph.as_ref().map(|graph| self.graph(graph, compilation));
            graphs.extend(graph.filter(|graph| graphs.last() != Some(graph)));
            let size: Option<usize> = step.graph.as_ref().map(|graph| graph.nodes.len());
            steps.push(json!({ "phase": step.phase, "time": time, "size": size, "graph": graphs.len().max(1) - 1 }));
        }
        let code: Vec<Value> = compilation.instructions.iter().map(instruction).collect();
        json!({ "name": comparison.sides[side].name, "graphs": graphs, "steps": steps, "code": code })
    }

    /// A node is a run of numbers: its id and its place, each less the one before; its label; and its inputs, after their
    /// count. A block is its number of nodes, its predecessors and its successors.
    fn graph(&mut self, graph: &Snapshot, compilation: &Compilation) -> Value {
        let (mut numbers, mut sizes): (Vec<i64>, Vec<usize>) = (Vec::new(), vec![0; graph.blocks.len()]);
        let (mut last_id, mut last_place): (i64, i64) = (0, 0);
        for node in &graph.nodes {
            let (id, place): (i64, i64) = (node.id.into(), number(compilation.place(node)));
            numbers.extend([id - last_id, place - last_place, self.label(node) as i64, node.inputs.len() as i64]);
            numbers.extend(node.inputs.iter().map(|&(input, kind)| (id - i64::from(input)) * EDGE_KINDS + edge(kind)));
            node.block.iter().for_each(|&block| sizes[block as usize] += 1);
            (last_id, last_place) = (id, place);
        }
        let blocks =
            graph.blocks.iter().zip(sizes).map(|(block, size)| json!([size, block.predecessors, block.successors]));
        json!({ "nodes": numbers, "blocks": blocks.collect::<Value>() })
    }

    fn label(&mut self, node: &SnapshotNode) -> usize {
        let label = (print::label(node.operator, node.constant).to_string(), family(node), text::is_named(node));
        *self.numbers.entry(label).or_insert_with_key(|label| {
            self.list.push(label.clone());
            self.list.len() - 1
        })
    }
}

fn edge(kind: EdgeKind) -> i64 {
    match kind {
        EdgeKind::Value => 0,
        EdgeKind::Context | EdgeKind::FrameState => 1,
        EdgeKind::Effect => 2,
        EdgeKind::Control => 3,
    }
}

/// It decides a node's colour and its place in the drawing. `joint` is what only one IR needs to say.
fn family(node: &SnapshotNode) -> &'static str {
    use Opcode::*;
    match node.operator.opcode {
        Const => "constant",
        Phi => "phi",
        Start | End | Region | Loop | Proj | Goto | MemoryPhi | Fence => "joint",
        opcode if opcode.is_frame_description() => "state",
        _ if node.operator.has(Effects::ENDS) => "control",
        _ if node.operator.is_call() => "call",
        _ if node.operator.has(Effects::READS.with(Effects::WRITES).with(Effects::ALLOCATES)) => "memory",
        _ if node.operator.has(Effects::TRAPS.with(Effects::DEOPTS)) => "check",
        _ => "pure",
    }
}

fn instruction(instruction: &Instruction) -> Value {
    let role: &str = match instruction.role {
        Role::Operation => "",
        Role::Copy => "copy",
        Role::Function => "shared",
    };
    json!([
        instruction.offset,
        instruction.text,
        role,
        instruction.block.map_or(NONE, i64::from),
        instruction.operations
    ])
}
