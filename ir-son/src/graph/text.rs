//! The sea as text, as a snapshot for the dumps, and as counts for the meter.

use std::fmt;

use shoreline_ir_core::switches::VisitOrder;
use shoreline_ir_core::text::print;
use shoreline_ir_core::{Census, EdgeKind, Id, Opcode, Phase, Snapshot, SnapshotNode, View, Walk};

use super::{DEAD, END, Graph, NodeId, START, Shape, Storage, is_control};
use crate::worklist::Worklist;

impl<S: Storage> Graph<S> {
    /// The nodes that are neither dead nor unused constants.
    pub fn live_nodes(&self) -> impl Iterator<Item = NodeId> {
        let mut is_used: Vec<bool> = vec![false; self.len()];
        self.ids().flat_map(|node| self.inputs(node)).for_each(|input| is_used[input.index()] = true);
        self.ids()
            .filter(move |&node| !self.is_dead(node) && (is_used[node.index()] || self.opcode(node) != Opcode::Const))
    }

    /// A value phi counts as pinned: it has a control input.
    pub fn census(&self, order: VisitOrder) -> Census {
        let mut census: Census = Census { bytes: self.bytes(), ..Census::default() };
        let mut worklist: Worklist = Worklist::default();
        worklist.reset_to(order, 0);
        for node in self.live_nodes() {
            worklist.push(node);
            census.add(self.op(node), self.shape(node) != Shape::FLOATING || is_control(self.op(node)));
        }
        let visited = std::iter::from_fn(|| worklist.pop(self)).filter(|&node| !self.is_dead(node));
        let inputs = |node: NodeId| self.inputs(node).iter().filter(|&&input| !self.is_dead(input));
        let visits = visited.map(|node| (self.address(node), inputs(node).map(|&input| self.address(input))));
        Census { dead: self.len() - census.pinned - census.floating - 1, walk: Walk::through(visits), ..census }
    }

    fn typed_inputs(&self, node: NodeId) -> impl Iterator<Item = (NodeId, EdgeKind)> {
        let inputs = self.inputs(node).iter().enumerate().filter(|&(_, &input)| !self.is_dead(input));
        inputs.map(move |(position, &input)| match self.kind(node, position) {
            EdgeKind::Value => (input, EdgeKind::of_definition(self.opcode(input))),
            kind => (input, kind),
        })
    }

    /// The text with the nodes numbered afresh, and so without gaps.
    pub fn renumbered(&self) -> impl fmt::Display {
        let mut names: Vec<NodeId> = vec![DEAD; self.len()];
        self.live_nodes().zip(START.0..).for_each(|(node, number)| names[node.index()] = NodeId(number));
        fmt::from_fn(move |f| self.write(f, |node| names[node.index()]))
    }

    /// A line for each node, such as `n7 = Load.i32[U32 +0] n4 memory n1 control n6`.
    fn write(&self, f: &mut fmt::Formatter<'_>, name: impl Fn(NodeId) -> NodeId) -> fmt::Result {
        if self.is_chained {
            writeln!(f, "chained")?;
        }
        for node in self.live_nodes() {
            write!(f, "{} = {}", name(node), print::label(self.op(node), self.bits(node)))?;
            let mut group: Option<EdgeKind> = None;
            let inputs = self.inputs(node).iter().enumerate();
            for (position, &input) in inputs.filter(|&(_, &input)| node != END || !self.is_dead(input)) {
                let kind: EdgeKind = self.kind(node, position);
                f.write_str(match kind {
                    _ if group.replace(kind) == Some(kind) => ", ",
                    EdgeKind::Value | EdgeKind::Context | EdgeKind::FrameState => " ",
                    EdgeKind::Effect => " memory ",
                    EdgeKind::Control => " control ",
                })?;
                if self.is_dead(input) { f.write_str("dead") } else { write!(f, "{}", name(input)) }?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    pub fn snapshot(&self, phase: Phase) -> Snapshot {
        let describe = |node: NodeId| SnapshotNode {
            id: node.0,
            operator: self.op(node),
            constant: self.bits(node),
            inputs: self.typed_inputs(node).map(|(input, kind)| (input.0, kind)).collect(),
            block: None,
            is_control: is_control(self.op(node)),
            origin: self.origins.of(node),
        };
        Snapshot { phase, text: self.to_string(), nodes: self.live_nodes().map(describe).collect(), blocks: Vec::new() }
    }
}

impl<S: Storage> fmt::Display for Graph<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, |node| node)
    }
}
