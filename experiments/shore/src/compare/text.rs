//! One function for a terminal: a table of its phases, its source, and both graphs after each phase, side by side.

use std::iter::successors;

use shoreline::extend::ir::text::print;
use shoreline::extend::ir::{EdgeKind, Snapshot, SnapshotBlock, SnapshotNode, Type};
use shoreline::inspect::{Compilation, Listing, Role, Row, Source};

use super::function::Comparison;
use crate::names;

/// A longer line of the left side goes on in the next.
const MAX_COLUMN_CHARS: usize = 80;
const MAX_CALLEE_CHARS: usize = 80;

#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Right,
}

#[derive(Clone, Copy)]
pub struct TimeUnit {
    pub name: &'static str,
    per_second: f64,
}

impl TimeUnit {
    /// For a table whose largest time is this.
    pub fn for_seconds(largest: f64) -> TimeUnit {
        if largest < 0.01 {
            TimeUnit { name: "µs", per_second: 1e6 }
        } else {
            TimeUnit { name: "ms", per_second: 1e3 }
        }
    }

    pub fn number(self, seconds: f64) -> String {
        format!("{:.*}", if self.per_second > 1e3 { 1 } else { 2 }, seconds * self.per_second)
    }
}

pub fn ratio(a: f64, b: f64) -> String {
    if b > 0.0 { format!("{:.2}", a / b) } else { String::new() }
}

/// The first row has the heads. A column with nothing under its head is left out.
pub fn table<const N: usize>(rows: &[[String; N]], aligns: [Align; N]) -> String {
    let is_used = |&column: &usize| rows[1..].iter().any(|row| !row[column].is_empty());
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let columns: Vec<(usize, usize)> = (0..N).filter(is_used).map(|column| (column, width(column))).collect();
    let line = |row: &[String; N]| -> String {
        let cell = |&(column, width): &(usize, usize)| match aligns[column] {
            Align::Left => format!("  {:width$}", row[column]),
            Align::Right => format!("  {:>width$}", row[column]),
        };
        columns.iter().map(cell).collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// The title, and the table of phases and totals.
pub fn summary(comparison: &Comparison) -> String {
    let Comparison { title, subtitle, method, sides: [a, b], times, total, .. } = comparison;
    let unit: TimeUnit = TimeUnit::for_seconds(total.values[0].max(total.values[1]));
    let heads = |what: &str| [a, b].map(|side| format!("{} {what}", side.name));
    let row = |name: &str, [x, y]: [String; 2], [m, n]: [String; 2]| [name.into(), x, y, m, n];
    let mut rows: Vec<[String; 5]> = vec![row("", heads(unit.name), heads("count"))];
    for &(phase, steps) in &comparison.phases {
        let time = |side: usize| steps[side].map_or("-".into(), |step| unit.number(times[side][step]));
        let size = |side: usize| comparison.graph(side, steps[side]).map(|graph| graph.nodes.len().to_string());
        rows.push(row(phase, [0, 1].map(time), [0, 1].map(|side| size(side).unwrap_or_default())));
    }
    rows.push(row("all phases", total.values.map(|time| unit.number(time)), Default::default()));
    rows.extend(comparison.counts().map(|(name, both)| row(name, Default::default(), both.map(|it| it.to_string()))));
    use Align::{Left, Right};
    let table: String = table(&rows, [Left, Right, Right, Right, Right]);
    format!("{title}\n{subtitle}\n{method} A phase's count is of the operations after it.\n\n{table}")
}

pub fn render(comparison: &Comparison) -> String {
    let mut text: String = summary(comparison);
    for listing in &comparison.source.listings {
        text += &format!("\n== source of {}\n", heading(listing));
        let width: usize = listing.rows.iter().map(|row| row.label.len()).max().unwrap_or(0);
        text.extend(listing.rows.iter().map(|row| format!("{:>width$}  {}\n", row.label, row_text(row))));
    }
    let mut section = |title: &str, columns: [Vec<String>; 2]| {
        text += &format!("\n== {title}\n{}", side_by_side(comparison, columns));
    };
    let mut latest: [Vec<String>; 2] = Default::default();
    for &(phase, steps) in &comparison.phases {
        let graphs: [Option<&Snapshot>; 2] = [0, 1].map(|side| comparison.graph(side, steps[side]));
        let column = |side: usize| -> Vec<String> {
            let lines = |graph| graph_lines(graph, &comparison.compilations[side], &comparison.source);
            match graphs[side].map(lines) {
                None => vec!["(does not run)".into()],
                Some(lines) if lines == latest[side] => vec!["(no change)".into()],
                Some(lines) => {
                    latest[side].clone_from(&lines);
                    lines
                }
            }
        };
        if graphs.iter().any(Option::is_some) {
            section(phase, [0, 1].map(column));
        }
    }
    section("machine code", [0, 1].map(|side| code_lines(&comparison.compilations[side], &comparison.source)));
    text
}

pub fn heading(listing: &Listing) -> String {
    let name: String = names::readable(&listing.name);
    if listing.file.is_empty() { name } else { format!("{name} in {}", names::readable(&listing.file)) }
}

pub fn row_text(row: &Row) -> String {
    match &row.callee {
        Some(name) => format!("{}  ;; {}", row.text, names::shortened(&names::readable(name), MAX_CALLEE_CHARS)),
        None => row.text.clone(),
    }
}

fn side_by_side(comparison: &Comparison, [left, right]: [Vec<String>; 2]) -> String {
    let [a, b]: [&String; 2] = comparison.sides.each_ref().map(|side| &side.name);
    let width: usize = left.iter().chain([a]).map(|line| line.chars().count()).max().unwrap_or(0).min(MAX_COLUMN_CHARS);
    let mut wrapped: Vec<String> = Vec::new();
    for line in left.iter().map(|line| line.chars().collect::<Vec<char>>()) {
        wrapped.extend(line.chunks(width).map(String::from_iter));
    }
    let line = |left: &str, right: &str| format!("{left:width$} │ {right}").trim_end().to_owned() + "\n";
    let cell = |column: &[String], row: usize| column.get(row).cloned().unwrap_or_default();
    let rows = (0..wrapped.len().max(right.len())).map(|row| line(&cell(&wrapped, row), &cell(&right, row)));
    [line(a, b)].into_iter().chain(rows).collect()
}

/// Such as `  @12>3`: line 3 of the function that is inlined at line 12.
fn remark(source: &Source, place: Option<usize>) -> String {
    let chain = successors(place, |&place| source.places[place].call);
    let mut labels: Vec<&str> = chain.map(|place| source.row(place).label.as_str()).collect();
    labels.reverse();
    if labels.is_empty() { String::new() } else { format!("  @{}", labels.join(">")) }
}

fn graph_lines(graph: &Snapshot, compilation: &Compilation, source: &Source) -> Vec<String> {
    let line = |node: &SnapshotNode| operation(node) + &remark(source, compilation.place(node));
    if graph.blocks.is_empty() {
        return graph.nodes.iter().map(line).collect();
    }
    let (mut nodes, mut lines) = (graph.nodes.iter().peekable(), Vec::new());
    for block in &graph.blocks {
        lines.push(block_heading(block));
        while let Some(node) = nodes.next_if(|node| node.block == Some(block.id)) {
            lines.push(format!("  {}", line(node)));
        }
    }
    lines
}

fn block_heading(block: &SnapshotBlock) -> String {
    let list = |word: &str, blocks: &[u32]| -> String {
        let names = print::list(blocks.iter().map(|block| format!("b{block}")));
        if blocks.is_empty() { String::new() } else { format!(" {word} {names}") }
    };
    let kind: &str = if block.is_loop_header { " loop" } else { "" };
    format!("b{}:{kind}{}{}", block.id, list("from", &block.predecessors), list("to", &block.successors))
}

/// Whether other operations can name it.
pub fn is_named(node: &SnapshotNode) -> bool {
    node.block.is_none() || node.operator.ty != Type::Void || node.operator.opcode.is_frame_description()
}

fn operation(node: &SnapshotNode) -> String {
    let prefix: char = if node.block.is_none() { 'n' } else { 'v' };
    let mut text: String = if is_named(node) { format!("{prefix}{} = ", node.id) } else { String::new() };
    text += &print::label(node.operator, node.constant).to_string();
    let mut group: Option<&str> = None;
    for &(input, kind) in &node.inputs {
        let word: &str = match kind {
            EdgeKind::Value | EdgeKind::Context | EdgeKind::FrameState => " ",
            EdgeKind::Effect => " memory ",
            EdgeKind::Control => " control ",
        };
        text += &format!("{}{prefix}{input}", if group.replace(word) == Some(word) { ", " } else { word });
    }
    text
}

fn code_lines(compilation: &Compilation, source: &Source) -> Vec<String> {
    let nodes: &[SnapshotNode] = &compilation.handed_over().nodes;
    let mut lines: Vec<String> = Vec::new();
    for instruction in &compilation.instructions {
        lines.extend(instruction.block.map(|block| format!("b{block}:")));
        let place: Option<usize> =
            instruction.operations.first().and_then(|&id| compilation.place(&nodes[id as usize]));
        let why: String = if instruction.role == Role::Copy { "  (allocator)".into() } else { remark(source, place) };
        lines.push(format!("{:6x}  {}{why}", instruction.offset, instruction.text));
    }
    lines
}
